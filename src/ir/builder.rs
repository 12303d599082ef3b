//! The state of one lowering, and the ways to add to its graph.

use rustc_hash::FxHashMap;

use super::graph::{Graph, Id, Ids, Literal, NOTHING, Node, Op};
use crate::base::{Name, Range};
use crate::hir::Func;
use crate::knowledge::{Case, Effect, Family, Head, Ty, Types};
use crate::syntax::outline::FunctionKind;
use crate::syntax::tree::{Body, LocalId, NodeId};

/// The last node of a way, and the value that it brings.
pub type Arm = (Id, Id);

/// A loop or a labelled block.
pub struct Target {
    pub label: Option<Name>,
    pub head: Option<Id>,
    pub breaks: Vec<Arm>,
}

pub struct Builder<'p, 'b> {
    pub types: &'b Types<'p>,
    pub function: Func<'p>,
    pub body: &'b Body,
    pub nodes: Vec<Node>,
    /// The node that the next one follows, or `None` in code that cannot be reached.
    pub at: Option<Id>,
    /// The place of the syntax that is being lowered.
    pub range: Range,
    pub locals: Vec<Id>,
    pub in_scope: Vec<LocalId>,
    /// The locals that only name a closure.
    pub closures: FxHashMap<LocalId, NodeId>,
    /// The types that locals turned out to have, by where they are bound.
    pub hints: FxHashMap<Range, Ty>,
    pub is_hint_late: bool,
    pub routine: Id,
    pub turn: Id,
    pub targets: Vec<Target>,
    pub returns: Vec<Arm>,
    /// In a closure that is lowered where it is called, `return` only leaves the closure.
    pub is_inlined: bool,
}

pub fn lower<'p>(types: &Types<'p>, function: Func<'p>, body: &Body) -> Graph {
    let pass = |hints| {
        let (nodes, locals) = (Vec::with_capacity(body.nodes.len() * 3 / 2), vec![NOTHING; body.locals.len()]);
        let (in_scope, closures, targets, returns, is_hint_late, is_inlined) = Default::default();
        let (range, at, routine, turn) = (function.decl().declared.range, None, NOTHING, NOTHING);
        let mut builder = Builder {
            types,
            function,
            body,
            nodes,
            at,
            range,
            locals,
            in_scope,
            closures,
            hints,
            is_hint_late,
            routine,
            turn,
            targets,
            returns,
            is_inlined,
        };
        let parameters = &types.signature(function).parameters;
        builder
            .routine(function.decl().kind == FunctionKind::Async, |it| it.parameters_and_body(body.root(), parameters));
        builder
    };
    let first = pass(FxHashMap::default());
    // A local that starts empty may be used, higher up in a loop or by another name, before the line that shows what it holds.
    Graph::new(if first.is_hint_late { pass(first.hints).nodes } else { first.nodes })
}

impl Builder<'_, '_> {
    pub fn node(&self, id: Id) -> &Node {
        &self.nodes[id as usize]
    }

    pub fn ty(&self, id: Id) -> &Ty {
        &self.node(id).ty
    }

    pub fn add(&mut self, op: Op, operands: &[Id], ty: Ty) -> Id {
        self.add_after(self.at.into_iter().collect(), op, operands, ty)
    }

    pub fn named(&mut self, op: Op, name: &str, operands: &[Id], ty: Ty) -> Id {
        let id = self.add(op, operands, ty);
        self.nodes[id as usize].name = Name::new(name);
        id
    }

    pub fn effect(&mut self, effect: Effect, name: &str, operands: &[Id], ty: Ty) -> Id {
        self.named(Op::Effect(effect), name, operands, ty)
    }

    pub fn flag(&mut self, value: bool) -> Id {
        self.add(Op::Literal(Literal::Bool(value)), &[], Ty::library(Family::Bool, []))
    }

    fn add_after(&mut self, before: Ids, op: Op, operands: &[Id], ty: Ty) -> Id {
        let id = self.nodes.len() as Id;
        let common = before.iter().rev().copied().reduce(|a, b| self.common_dominator(a, b));
        let dominator = common.unwrap_or(self.routine);
        let guard = self
            .nodes
            .get(dominator as usize)
            .map_or(NOTHING, |it| if matches!(it.op, Op::When(_)) { dominator } else { it.guard });
        let (name, operands, range, routine, turn) =
            (Name::default(), Ids::from_slice(operands), self.range, self.routine, self.turn);
        self.at = common.map(|_| id);
        self.nodes.push(Node { op, name, operands, before, range, ty, routine, turn, dominator, guard });
        id
    }

    fn common_dominator(&self, mut a: Id, mut b: Id) -> Id {
        while a != b {
            (a, b) = (self.node(a.max(b)).dominator, a.min(b));
        }
        a
    }

    /// Ends the way here, with a value.
    pub fn arm(&mut self, value: Id) -> Option<Arm> {
        self.at.take().map(|at| (at, value))
    }

    pub fn merge(&mut self, arms: impl IntoIterator<Item = Arm>) -> Id {
        let (before, values): (Ids, Ids) = arms.into_iter().unzip();
        self.at = before.first().copied();
        match values[..] {
            [] => NOTHING,
            [only] => only,
            _ => self.add_after(before, Op::Merge, &values, self.joined(&values)),
        }
    }

    fn joined(&self, values: &[Id]) -> Ty {
        values.iter().filter(|it| **it != NOTHING).fold(Ty::default(), |ty, it| ty.or(self.ty(*it)))
    }

    /// Goes on where the test holds, and gives the way on which it does not.
    pub fn split(&mut self, test: Id) -> Option<Arm> {
        let from = self.at;
        self.add(Op::When(false), &[test], Ty::default());
        let otherwise = self.arm(NOTHING);
        self.at = from;
        self.add(Op::When(true), &[test], Ty::default());
        otherwise
    }

    pub fn split_on(&mut self, case: Case, value: Id) -> Option<Arm> {
        if self.ty(value).is_lock_result && case == Case::Ok {
            return None;
        }
        let test = self.add(Op::Is(case), &[value], Ty::library(Family::Bool, []));
        self.split(test)
    }

    /// Lowers `inside` on other ways, then comes back.
    pub fn aside(&mut self, ways: impl IntoIterator<Item = Arm>, inside: impl FnOnce(&mut Self) -> Id) -> Option<Arm> {
        let here = self.at;
        self.merge(ways);
        let arm = self.at.map(|_| inside(self)).and_then(|value| self.arm(value));
        self.at = here;
        arm
    }

    pub fn wrap(&mut self, case: Case, value: Id) -> Id {
        let ty = if case.is_failure() { Ty::default() } else { self.ty(value).clone() };
        self.add(Op::Wrap(case), &[value], ty.wrapped())
    }

    pub fn unwrap(&mut self, case: Case, value: Id) -> Id {
        match self.ty(value).clone() {
            ty if ty.is_lock_result && case == Case::Ok => self.add(Op::Pass, &[value], ty.unwrapped()),
            ty if matches!(case, Case::Ok | Case::Ready | Case::None) => {
                self.add(Op::Unwrap(case), &[value], ty.unwrapped())
            }
            ty if ty.is(Family::Entry) && case != Case::Err => self.add(Op::Unwrap(case), &[value], ty),
            _ => self.add(Op::Unwrap(case), &[value], Ty::default()),
        }
    }

    pub fn leave(&mut self, value: Id) -> Id {
        let value = self.add(if self.is_inlined { Op::Pass } else { Op::Return }, &[value], self.ty(value).clone());
        let arm = self.arm(value);
        self.returns.extend(arm);
        NOTHING
    }

    pub fn scoped<T>(&mut self, inside: impl FnOnce(&mut Self) -> T) -> T {
        let mark = self.in_scope.len();
        let result = inside(self);
        let scope_end = self.nodes.len() as Id - 1;
        for local in self.in_scope.drain(mark..) {
            let id = std::mem::replace(&mut self.locals[local.0 as usize], NOTHING);
            self.nodes[id as usize].op = Op::Local { scope_end };
        }
        result
    }

    /// Gives its entry.
    pub fn routine(&mut self, is_async: bool, inside: impl FnOnce(&mut Self) -> Id) -> Id {
        let (at, range, outer) = (self.at, self.range, (self.routine, self.turn, self.is_inlined));
        let (targets, returns) = (std::mem::take(&mut self.targets), std::mem::take(&mut self.returns));
        let entry = self.add(Op::Entry { exit: NOTHING, is_async }, &[], Ty::new(Head::Tuple, []));
        (self.at, self.routine, self.turn, self.is_inlined) = (Some(entry), entry, NOTHING, false);
        let own = &mut self.nodes[entry as usize];
        (own.before, own.routine, own.turn) = (Ids::new(), entry, NOTHING);
        let value = self.scoped(inside);
        let last = self.arm(value);
        let (before, values): (Ids, Ids) =
            std::mem::replace(&mut self.returns, returns).into_iter().chain(last).unzip();
        self.range = range;
        let exit = self.add_after(before, Op::Exit, &values, self.joined(&values));
        self.nodes[entry as usize].op = Op::Entry { exit, is_async };
        (self.at, self.targets, (self.routine, self.turn, self.is_inlined)) = (at, targets, outer);
        entry
    }

    pub fn future(&mut self, inside: impl FnOnce(&mut Self) -> Id) -> Id {
        let entry = self.routine(true, inside);
        let output = self.nodes.last().map(|exit| exit.ty.clone()).unwrap_or_default();
        self.add(Op::Routine(entry), &[], output.future())
    }

    /// `owner` is a function or a closure.
    pub fn parameters_and_body(&mut self, owner: NodeId, types: &[Ty]) -> Id {
        let Some((&body, patterns)) = self.body.children(owner).split_last() else { return NOTHING };
        let first = self.nodes.len() as Id;
        for (index, &pattern) in patterns.iter().enumerate() {
            self.range = self.body.node(pattern).range;
            self.add(Op::Parameter(index as u32), &[], types.get(index).cloned().unwrap_or_default());
        }
        patterns.iter().zip(first..).for_each(|(&pattern, value)| self.pattern(pattern, value, None));
        self.value(body)
    }

    /// Notes what a local holds, which its first value did not say.
    pub fn hint(&mut self, mut place: Id, ty: impl Fn(&Ty) -> Ty) {
        while self.node(place).op.is_transparent() {
            let Node { op, ty: own, range, operands, .. } = self.node(place);
            let (better, range, inner) = (own.clone().or(&ty(own)), *range, operands[0]);
            if matches!(op, Op::Local { .. }) && better != *own {
                self.is_hint_late |= self.turn > place || own.is_shared;
                self.hints.insert(range, better.clone());
                self.nodes[place as usize].ty = better;
            }
            place = inner;
        }
    }
}
