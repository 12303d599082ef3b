//! Closures: as values, or lowered in place where it is plain that they are called.

use super::builder::Builder;
use super::calls::{Argument, Arguments};
use super::graph::{Id, Ids, NOTHING, Op};
use crate::knowledge::{Family, Ty};
use crate::syntax::tree::{Kind, NodeId};

impl Builder<'_, '_> {
    /// Whether a `let` only names a closure, which is then lowered at each use as if it were written there.
    pub fn names_closure(&mut self, value: NodeId, pattern: NodeId) -> bool {
        let (Kind::Closure, Kind::Bind(local)) = (&self.body.node(value).kind, &self.body.node(pattern).kind) else {
            return false;
        };
        // Closures that use each other could double the graph at each level.
        let mut inside = vec![value];
        while let Some(node) = inside.pop() {
            if self.written_as(node) != node || (node != value && self.is_bound_closure(node)) {
                return false;
            }
            inside.extend(self.body.children(node));
        }
        self.closures.insert(*local, value);
        true
    }

    fn is_bound_closure(&self, node: NodeId) -> bool {
        let node = self.body.node(node);
        node.kind == Kind::Closure && self.body.node(node.parent).kind == Kind::Let
    }

    /// For the name of a closure, the closure. Else the node itself.
    pub fn written_as(&self, node: NodeId) -> NodeId {
        match self.body.node(node).kind {
            Kind::Local(local) => self.closures.get(&local).copied().unwrap_or(node),
            _ => node,
        }
    }

    pub fn closure(&mut self, node: NodeId, expected: &Ty) -> Id {
        self.callable(node, expected, |it, inputs| it.parameters_and_body(node, inputs))
    }

    /// Whether a path such as `Vec::clear` is given where a closure is expected.
    pub fn is_library_function(&self, node: NodeId, expected: &Ty) -> bool {
        let Kind::Path(path) = &self.body.node(node).kind else { return false };
        matches!(expected.family(), Some(Family::Callback | Family::Handler))
            && self.resolve(path).functions().is_empty()
    }

    /// The closure that such a path is short for.
    pub fn closure_calling(&mut self, path: NodeId, expected: &Ty) -> Id {
        self.callable(path, expected, |it, inputs| {
            let parameters: Ids =
                (0..).zip(inputs).map(|(index, ty)| it.add(Op::Parameter(index), &[], ty.clone())).collect();
            it.apply(Argument::Written(path), &parameters)
        })
    }

    fn callable(&mut self, node: NodeId, expected: &Ty, inside: impl FnOnce(&mut Self, &[Ty]) -> Id) -> Id {
        let (outer, inputs) = (std::mem::replace(&mut self.range, self.body.node(node).range), expected.argument(0));
        let entry = self.routine(false, |it| inside(it, inputs.arguments()));
        let result = self.nodes.last().map(|exit| exit.ty.clone()).unwrap_or_default();
        let family = if expected.is(Family::Callback) { Family::Callback } else { Family::Handler };
        let closure = self.add(Op::Routine(entry), &[], Ty::library(family, [inputs, result]));
        self.range = outer;
        closure
    }

    /// Calls a closure or a function that is given to a library, in place.
    pub fn apply(&mut self, callee: Argument, inputs: &[Id]) -> Id {
        let (body, arguments) = (self.body, inputs.iter().map(|it| Argument::Lowered(*it)));
        let written = if let Argument::Written(node) = callee {
            let node = self.written_as(node);
            Some((&body.node(node).kind, body.children(node)))
        } else {
            None
        };
        match written {
            Some((Kind::Closure, [patterns @ .., inside])) => self.scoped(|it| {
                let outer = (std::mem::take(&mut it.returns), std::mem::replace(&mut it.is_inlined, true));
                for (index, &pattern) in patterns.iter().enumerate() {
                    // A map's `retain` gets as two what its iterator gives as a pair.
                    let input = match inputs {
                        [pair] if patterns.len() > 1 => it.nth(*pair, index as u32),
                        _ => inputs.get(index).copied().unwrap_or(NOTHING),
                    };
                    it.pattern(pattern, input, None);
                }
                let value = it.value(*inside);
                let (own, early) = (it.arm(value), std::mem::replace(&mut it.returns, outer.0));
                it.is_inlined = outer.1;
                it.merge(early.into_iter().chain(own))
            }),
            Some((Kind::Path(path), _)) => {
                let takes_two = self.resolve(path).functions().iter().any(|it| it.decl().parameters.len() == 2);
                match inputs {
                    [pair] if takes_two => {
                        let parts = [0, 1].map(|index| Argument::Lowered(self.nth(*pair, index)));
                        self.call_path(path, parts.into_iter().collect(), None)
                    }
                    _ => self.call_path(path, arguments.collect(), None),
                }
            }
            _ => {
                let operands = self.lower_all(&std::iter::once(callee).chain(arguments).collect::<Arguments>());
                self.add(Op::Invoke, &operands, self.ty(operands[0]).element())
            }
        }
    }
}
