//! Which locks and permits are held at a point.

use super::{Path, Point, Reach};
use crate::ir::Op;
use crate::knowledge::Effect;

/// A lock or a permit, and the local that keeps it.
#[derive(Clone, Copy)]
pub struct Hold<'p> {
    pub taken: Point<'p>,
    pub guard: Point<'p>,
}

impl<'p> Hold<'p> {
    pub fn lasts_until(self, point: Point<'p>) -> bool {
        let is_in_scope = matches!(self.guard.op(), Op::Local { scope_end } if point.id <= *scope_end);
        let is_dropped = || self.guard.users().any(|it| it.is(Effect::Drop) && it.dominates(point));
        self.guard.dominates(point) && is_in_scope && !is_dropped()
    }
}

impl<'p> Point<'p> {
    /// Those that its own function took.
    pub fn holds(self) -> Vec<Hold<'p>> {
        let guards = self.analysis().guards.get(self.function().id, || {
            let locals = self.open().all().filter(|it| matches!(it.op(), Op::Local { .. }));
            locals.filter_map(|local| Some((local.id, local.taken_by()?))).collect()
        });
        let holds = guards.iter().map(|&(guard, taken)| Hold {
            guard: self.to(guard),
            taken: if taken.caller().is_none() && taken.function() == self.function() {
                self.to(taken.id)
            } else {
                taken
            },
        });
        holds.filter(|it| it.lasts_until(self)).collect()
    }

    fn taken_by(self) -> Option<Point<'p>> {
        let is_hold = |it: Point| matches!(it.effect(), Some(Effect::Lock | Effect::Acquire));
        // What is read or copied through a guard does not keep it, and neither does a result of a known type.
        let keeps = |it: Point| match it.op() {
            Op::Call(_) => {
                it.ty().element().declared().or(it.ty().declared()).is_none()
                    || it.callees().any(|entry| entry.steps().any(is_hold))
            }
            Op::Copy | Op::Field(_) | Op::Effect(_) | Op::Parameter(_) | Op::Item(_) => false,
            _ => true,
        };
        self.trace(Path::new(), Reach::Frames, |it, _| keeps(it))
            .into_iter()
            .map(|(end, _)| end)
            .find(|it| is_hold(*it))
    }
}
