//! Branches, loops and `select!`.

use super::builder::{Arm, Builder, Target};
use super::graph::{Id, NOTHING, Op};
use crate::base::Name;
use crate::knowledge::{Case, Effect, Family, Head, Reading, Ty};
use crate::syntax::tree::{Kind, NodeId, Operator};

impl Builder<'_, '_> {
    /// `None` if the node does not steer.
    pub fn control(&mut self, node: NodeId) -> Option<Id> {
        let body = self.body;
        Some(match (&body.node(node).kind, body.children(node)) {
            (Kind::Block { has_tail }, statements) => self.scoped(|it| it.block(statements, *has_tail)),
            (Kind::Let | Kind::Binary(Operator::And | Operator::Or), _) => {
                let failures = self.condition(node);
                let otherwise = self.aside(failures, |it| it.flag(false));
                let flag = self.flag(true);
                self.rejoin(flag, otherwise)
            }
            // A macro's flag leaves only one branch.
            (Kind::If, &[test, then, _]) if body.node(test).kind == Kind::Bool(true) => self.value(then),
            (Kind::If, &[test, _, otherwise]) if body.node(test).kind == Kind::Bool(false) => self.value(otherwise),
            (Kind::If, &[test, then, otherwise]) => {
                let (failures, value) = self.scoped(|it| (it.condition(test), it.value(then)));
                let other = self.aside(failures, |it| it.value(otherwise));
                self.rejoin(value, other)
            }
            (Kind::Match, &[scrutinee, ref arms @ ..]) => self.scoped(|it| it.match_arms(scrutinee, arms)),
            (Kind::Select, branches) => self.select(branches),
            (Kind::Labelled(label), &[inner]) => self.repetition(inner, Some(label.clone())),
            (Kind::Loop | Kind::While | Kind::For, _) => self.repetition(node, None),
            (Kind::Break(label), value) => {
                let value = self.values(value).pop().unwrap_or(NOTHING);
                let value = self.add(Op::Break, &[value], self.ty(value).clone());
                let arm = self.arm(value);
                self.target(label.as_ref()).into_iter().for_each(|target| target.breaks.extend(arm));
                NOTHING
            }
            (Kind::Continue(label), _) => {
                let head = self.target(label.as_ref()).and_then(|target| target.head);
                head.into_iter().for_each(|head| self.next_turn(head));
                NOTHING
            }
            _ => return None,
        })
    }

    /// Joins the way here with another.
    pub fn rejoin(&mut self, value: Id, other: Option<Arm>) -> Id {
        let own = self.arm(value);
        self.merge(own.into_iter().chain(other))
    }

    fn block(&mut self, statements: &[NodeId], has_tail: bool) -> Id {
        let mut last = NOTHING;
        for (index, &statement) in statements.iter().enumerate() {
            let is_tail = has_tail && index + 1 == statements.len();
            match (&self.body.node(statement).kind, self.body.children(statement)) {
                (Kind::Let, &[value, pattern, otherwise]) if !is_tail => self.binding(value, pattern, otherwise),
                _ => last = self.value(statement),
            }
        }
        if has_tail { last } else { NOTHING }
    }

    fn binding(&mut self, value: NodeId, pattern: NodeId, otherwise: NodeId) {
        if self.names_closure(value, pattern) {
            return;
        }
        let (value, mut failures) = (self.value(value), Vec::new());
        self.pattern(pattern, value, Some(&mut failures).filter(|_| self.body.node(otherwise).kind != Kind::Absent));
        self.aside(failures, |it| it.value(otherwise));
    }

    /// Goes on where it holds, and gives the ways on which it does not.
    pub fn condition(&mut self, node: NodeId) -> Vec<Arm> {
        let (body, mut failures) = (self.body, Vec::new());
        match (&body.node(node).kind, body.children(node)) {
            (Kind::Absent, _) => {}
            (Kind::Let, &[value, pattern, _]) => {
                let value = self.value(value);
                self.pattern(pattern, value, Some(&mut failures));
            }
            (Kind::Binary(Operator::And), both) => both.iter().for_each(|it| failures.extend(self.condition(*it))),
            (Kind::Binary(Operator::Or), &[left, right]) => {
                let first = self.condition(left);
                let second = self.aside(first, |it| {
                    failures = it.condition(right);
                    NOTHING
                });
                self.rejoin(NOTHING, second);
            }
            (Kind::Not, &[inner]) => {
                let holds = self.condition(inner);
                failures.extend(self.arm(NOTHING));
                self.merge(holds);
            }
            _ => {
                let test = self.value(node);
                failures.extend(self.split(test));
            }
        }
        failures
    }

    fn match_arms(&mut self, scrutinee: NodeId, arms: &[NodeId]) -> Id {
        let (value, mut results) = (self.value(scrutinee), Vec::new());
        for &arm in arms {
            let (&[pattern, guard, body], mut failures) = (self.body.children(arm), Vec::new()) else { continue };
            self.scoped(|it| {
                it.pattern(pattern, value, Some(&mut failures));
                failures.extend(it.condition(guard));
                let result = it.value(body);
                results.extend(it.arm(result));
            });
            self.merge(failures);
        }
        self.merge(results)
    }

    fn select(&mut self, branches: &[NodeId]) -> Id {
        let parts: Vec<_> =
            branches.iter().filter_map(|it| <[NodeId; 4]>::try_from(self.body.children(*it)).ok()).collect();
        let futures: Vec<_> = parts
            .iter()
            .map(|[future, _, precondition, _]| (self.value(*precondition), self.value(*future)).1)
            .collect();
        let race = self.effect(Effect::Race, "select!", &futures, Ty::default());
        let (from, mut results) = (self.at, Vec::new());
        for (index, (&[_, pattern, _, body], future)) in parts.iter().zip(futures).enumerate() {
            self.at = from;
            let test = self.add(Op::Is(Case::Nth(index as u32)), &[race], Ty::default());
            self.add(Op::When(true), &[test], Ty::default());
            let output = self.add(Op::Output, &[future], self.output_of(self.ty(future)));
            self.scoped(|it| {
                // A pattern that fails only disables its branch.
                it.pattern(pattern, output, Some(&mut Vec::new()));
                let result = it.value(body);
                results.extend(it.arm(result));
            });
        }
        self.merge(results)
    }

    fn repetition(&mut self, node: NodeId, label: Option<Name>) -> Id {
        let body = self.body;
        self.range = body.node(node).range;
        match (&body.node(node).kind, body.children(node)) {
            (Kind::Loop, &[inside]) => self.repeat(label, &[], |it| (it.value(inside), Vec::new()).1),
            (Kind::While, &[test, inside]) => {
                let items = self.iterator_in(test);
                self.repeat(label, items.as_slice(), |it| {
                    let mut ends = it.condition(test);
                    if items.is_none() {
                        let leave = |it: &mut Self| (it.add(Op::Break, &[NOTHING], Ty::default()), NOTHING).1;
                        ends = ends.into_iter().filter_map(|end| it.aside([end], leave)).collect();
                    }
                    it.value(inside);
                    ends
                })
            }
            (Kind::For, &[items, pattern, inside]) => {
                let items = self.value(items);
                self.each(label, items, |it, item| {
                    it.pattern(pattern, item, None);
                    it.value(inside);
                })
            }
            _ => {
                self.targets.push(Target { label, head: None, breaks: Vec::new() });
                let value = self.value(node);
                let (own, breaks) = (self.arm(value), self.targets.pop().into_iter().flat_map(|it| it.breaks));
                self.merge(breaks.chain(own))
            }
        }
    }

    /// The iterator that a `while let` goes through, as a `for` would.
    fn iterator_in(&self, test: NodeId) -> Option<Id> {
        let first_of = |node: NodeId| self.body.children(node).first().map(|it| (*it, &self.body.node(*it).kind));
        let (call, Kind::Method(name)) = first_of(test)? else { return None };
        let (_, Kind::Local(local)) = first_of(call)? else { return None };
        Some(self.locals[local.0 as usize]).filter(|it| name == "next" && self.ty(*it).is(Family::Iterator))
    }

    /// `turn` gives the ways on which the loop ends by itself.
    pub fn repeat(&mut self, label: Option<Name>, over: &[Id], turn: impl FnOnce(&mut Self) -> Vec<Arm>) -> Id {
        let head = self.add(Op::Loop { end: NOTHING }, over, Ty::default());
        let outer = std::mem::replace(&mut self.turn, head);
        self.targets.push(Target { label, head: Some(head), breaks: Vec::new() });
        let ends = self.scoped(turn);
        self.next_turn(head);
        self.nodes[head as usize].op = Op::Loop { end: self.nodes.len() as Id - 1 };
        self.turn = outer;
        let breaks = self.targets.pop().into_iter().flat_map(|it| it.breaks);
        self.merge(ends.into_iter().chain(breaks))
    }

    pub fn each(&mut self, label: Option<Name>, items: Id, turn: impl FnOnce(&mut Self, Id)) -> Id {
        let items = self.coerce(items, |it| it.family().is_some());
        self.repeat(label, &[items], |it| {
            let effect = match it.ty(items).family() {
                Some(Family::Connection) => Effect::Read(Reading::Line),
                Some(Family::Receiver | Family::Stream) => Effect::Read(Reading::Message),
                _ => Effect::Advance,
            };
            let next = it.effect(effect, "", &[items], item_of(it.ty(items)).wrapped());
            let end = it.split_on(Case::Ok, next);
            let item = it.unwrap(Case::Ok, next);
            turn(it, item);
            end.into_iter().collect()
        })
    }

    fn next_turn(&mut self, head: Id) {
        if self.at.is_some() {
            self.add(Op::Next(head), &[], Ty::default());
        }
        self.at = None;
    }

    fn target(&mut self, label: Option<&Name>) -> Option<&mut Target> {
        self.targets.iter_mut().rfind(|it| if label.is_some() { it.label.as_ref() == label } else { it.head.is_some() })
    }

    pub fn question_mark(&mut self, value: Id) -> Id {
        let failure = self.split_on(Case::Ok, value);
        self.aside(failure, |it| {
            let error = it.unwrap(Case::Err, value);
            let failed = it.wrap(Case::Err, error);
            it.leave(failed)
        });
        self.unwrap(Case::Ok, value)
    }
}

/// What going through a value gives.
pub fn item_of(items: &Ty) -> Ty {
    match items.family() {
        Some(Family::Map | Family::Slab) => Ty::new(Head::Tuple, [items.argument(0), items.element()]),
        Some(family) if family.is_container() || family.is_source() || family == Family::Iterator => items.element(),
        _ if items.is_optional() => items.clone().unwrapped(),
        _ => Ty::default(),
    }
}
