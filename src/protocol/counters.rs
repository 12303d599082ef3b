//! Numbers that differ from one request to the next.

use crate::analysis::{Point, Reach};
use crate::hir::Field;
use crate::ir::Op;
use crate::knowledge::{Effect, Family};
use crate::syntax::tree::Operator;

impl<'p> Point<'p> {
    pub(super) fn counts_up(self) -> bool {
        self.increment().is_some()
    }

    /// What a step adds to a number, as `n += 1` and `n = n + 1` do.
    pub(super) fn increment(self) -> Option<Point<'p>> {
        let sum = if *self.op() == Op::Assign { self.operand(1).core() } else { self };
        let adds =
            matches!((self.op(), sum.op()), (Op::Update(Operator::Add), _) | (Op::Assign, Op::Binary(Operator::Add)));
        adds.then(|| sum.operand(1))
    }

    /// For a number that is named, whether it is behind a lock or is an atomic.
    pub(super) fn is_changeable(self) -> bool {
        self.ty().is_locked || (self.ty().is_atomic && matches!(self.op(), Op::Field(_) | Op::Item(_)))
    }

    /// Whether it is a local, a field or a static that is counted up, here or elsewhere.
    pub(super) fn is_counter(self) -> bool {
        let reads = |field: Field<'p>| {
            // What a generic pointer stands for is another number in each place.
            let is_pointee = self.analysis().types().field(field).is_generic() && field.owner().implements("DerefMut");
            if matches!(self.ty().family(), Some(Family::Number(_))) && !is_pointee {
                self.analysis().reads(field)
            } else {
                self.steps().filter(|it| it.field() == Some(field)).collect()
            }
        };
        let statics = self
            .item()
            .filter(|_| self.is_changeable())
            .into_iter()
            .flat_map(|it| self.analysis().uses_of(it).to_vec());
        let changes = self.field().into_iter().flat_map(reads).chain(statics).flat_map(Point::changes);
        self.assignments().chain(changes).any(Point::counts_up)
    }

    /// The step that makes it differ from request to request.
    pub(super) fn fresh_source(self) -> Option<Point<'p>> {
        let is_fresh = |it: Point<'p>| it.counts_up() || it.is(Effect::Fresh) || it.is_counter();
        let mut found = None;
        // An id is made by arithmetic and by small helpers, and not from what is read or from a whole message.
        let enters = |call: Point<'p>| {
            !call.ty().is(Family::Future) || matches!(call.ty().element().family(), Some(Family::Number(_)))
        };
        self.ingredients_through(Reach::Callers, &enters, &mut |it| {
            found = found.or_else(|| is_fresh(it).then_some(it));
            found.is_none()
                && !it.is_read()
                && !it.is_receiver()
                && !matches!(it.op(), Op::Make { .. } if it.operands().len() > 2)
        });
        found
    }
}
