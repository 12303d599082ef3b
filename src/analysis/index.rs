//! Where a function, field, variant or effect is used. Only the bodies that can use it are read.

use std::rc::Rc;

use super::{Analysis, Point, union};
use crate::hir::{Field, FnId, Func, TypeDef};
use crate::ir::{Key, Mention, Op};
use crate::knowledge::Effect;

impl<'p> Analysis<'p> {
    pub fn entries(&'p self, functions: &[FnId]) -> Vec<Point<'p>> {
        self.graphs.prepare(functions.iter().copied());
        functions.iter().filter_map(|it| self.entry(*it)).collect()
    }

    /// Those in production code.
    pub fn effects(&'p self, functions: &[FnId], effect: Effect) -> Vec<Point<'p>> {
        self.steps_in(functions).filter(|it| it.is(effect)).collect()
    }

    fn steps_in(&'p self, functions: &[FnId]) -> impl Iterator<Item = Point<'p>> + use<'p> {
        let production: Vec<_> =
            functions.iter().copied().filter(|it| self.program.function(*it).is_production()).collect();
        self.entries(&production).into_iter().flat_map(Point::all)
    }

    fn mentions(
        &'p self,
        mention: Mention,
        is_production: bool,
        candidates: impl FnOnce() -> Vec<FnId>,
    ) -> Rc<[Point<'p>]> {
        self.mentions.get(mention, || {
            let mut functions = candidates();
            // Tests neither mend nor break what they use.
            functions.retain(|it| !is_production || self.program.function(*it).is_production());
            let entries = self.entries(&functions).into_iter();
            entries.flat_map(|entry| entry.graph().mentioning(mention).map(move |id| entry.to(id))).collect()
        })
    }

    /// Its calls, and the places where it is named without being called.
    pub fn uses_of(&'p self, function: Func<'p>) -> Rc<[Point<'p>]> {
        self.mentions(Mention::Function(function.id), function.is_production(), || self.using(function))
    }

    pub fn callers(&'p self, function: Func<'p>) -> Vec<Point<'p>> {
        self.uses_of(function).iter().copied().filter(|it| matches!(it.op(), Op::Call(_))).collect()
    }

    /// The calls that fit a method, but whose receiver does not tell it from its namesakes.
    pub fn doubtful_callers(&'p self, method: Func<'p>) -> Vec<Point<'p>> {
        let fits = |call: &Point<'p>| {
            *call.op() == Op::Foreign { is_method: true }
                && call.name() == method.name()
                && call.operands().len() == method.decl().parameters.len()
                && call.operand(0).ty().is_open()
                && !is_built_elsewhere(call.operand(0))
                && method.is_visible_to(call.function())
        };
        self.steps_in(&self.calling_as_method(method)).filter(fits).collect()
    }

    /// Where it is built or matched.
    pub fn uses_of_variant(&'p self, ty: TypeDef<'p>, variant: usize) -> Rc<[Point<'p>]> {
        self.mentions(Mention::Variant(ty.id, variant as u32), ty.is_production(), || self.using_variant(ty, variant))
    }

    /// Reads at once, on every core, the bodies that will be needed for the uses of these fields.
    pub fn prepare_uses(&'p self, fields: &[Field<'p>]) {
        let users = union(fields.iter().flat_map(|it| self.using_field(*it).to_vec()));
        self.graphs.prepare(users.into_iter().filter(|it| self.program.function(*it).is_production()));
    }

    fn uses_of_field(&'p self, field: Field<'p>) -> Rc<[Point<'p>]> {
        self.mentions(Mention::Field(field.id), field.owner().is_production(), || self.using_field(field).to_vec())
    }

    pub fn reads(&'p self, field: Field<'p>) -> Vec<Point<'p>> {
        self.uses_of_field(field).iter().copied().filter(|it| matches!(it.op(), Op::Field(_))).collect()
    }

    /// The values that it is given, at first or later.
    pub fn writes(&'p self, field: Field<'p>) -> Vec<Point<'p>> {
        let written = |used: &Point<'p>| match used.op() {
            Op::Make { keys, .. } => {
                keys.iter().position(|it| *it == Key::Field(field.id)).map(|at| used.operand(at)).into_iter().collect()
            }
            _ => used
                .changes()
                .into_iter()
                .filter(|it| *it.op() == Op::Assign)
                .map(|it| it.operand(1))
                .collect::<Vec<_>>(),
        };
        self.uses_of_field(field).iter().flat_map(written).collect()
    }
}

/// Whether a chain of foreign calls starts at a foreign function, as a library's builder does.
fn is_built_elsewhere(value: Point) -> bool {
    let chain = std::iter::successors(Some(value.core()), |it| {
        (*it.op() == Op::Foreign { is_method: true }).then(|| it.operand(0).core())
    });
    chain.last().is_some_and(|it| *it.op() == Op::Foreign { is_method: false } && it.operands().len() > 0)
}

impl<'p> Point<'p> {
    /// The assignments and updates of this place in its function, also through guards and borrows.
    pub fn changes(self) -> Vec<Point<'p>> {
        let (mut found, mut views) = (Vec::new(), vec![self]);
        while let Some(view) = views.pop() {
            for user in view.users().filter(|it| it.operand(0) == view) {
                match user.op() {
                    // Assigning to a local gives the name another value, and leaves the place alone.
                    Op::Assign | Op::Update(_) if view == self || !matches!(view.op(), Op::Local { .. }) => {
                        found.push(user)
                    }
                    Op::Update(_) if !user.name().is_empty() => found.push(user),
                    Op::Copy if !user.ty().is_shared => {}
                    op if op.is_transparent() => views.push(user),
                    _ => {}
                }
            }
        }
        found
    }
}
