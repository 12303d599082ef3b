//! Which locks and permits are held at a point.

use super::{Fate, Following, Path, Point, Reach};
use crate::ir::{Key, Op};
use crate::knowledge::{Case, Effect, Family};

/// A lock or a permit, and the local that keeps it.
#[derive(Clone, Copy)]
pub struct Hold<'p> {
    pub taken: Point<'p>,
    pub guard: Point<'p>,
}

impl<'p> Hold<'p> {
    pub fn lasts_until(self, point: Point<'p>) -> bool {
        self.guard.is_alive_at(point)
    }

    /// Whether the local may be without it: it is taken on some ways only, or the outcome of a try is not looked at.
    pub fn may_be_empty(self) -> bool {
        let ends = self
            .guard
            .trace(Path::new(), Reach::Frames, |it, _| !matches!(it.op(), Op::Unwrap(_) | Op::Wrap(Case::None)));
        let is_unchecked = |it: Point| it.name().starts_with("try_") && self.guard.users().next().is_none();
        ends.into_iter().any(|(end, _)| *end.op() == Op::Wrap(Case::None) || is_unchecked(end))
    }
}

impl<'p> Point<'p> {
    /// For a local, whether it has its value when a step of its function runs.
    pub fn is_alive_at(self, step: Point<'p>) -> bool {
        let is_in_scope = matches!(self.op(), Op::Local { scope_end } if step.id <= *scope_end);
        let is_dropped = || self.users().any(|it| it.is(Effect::Drop) && it.dominates(step));
        let is_left_behind = |routine: Point<'p>| {
            let is_captured = matches!(routine.op(), Op::Routine(entry) if self.users().any(|it| (*entry..routine.id).contains(&it.id)));
            let is_returned = || {
                let uses = routine.flow(Following::Downward).uses;
                uses.iter().any(|it| it.user == self.to(self.exit().id) && !it.path.contains(&Key::Output))
            };
            !is_captured && (routine.fate() == Fate::Spawned && !routine.is_joined() || is_returned())
        };
        let own = Some(step).filter(|it| matches!(it.op(), Op::Routine(_)));
        let mut routines = std::iter::successors(own.or(step.routine()), |it| it.routine())
            .take_while(|it| matches!(it.op(), Op::Routine(entry) if *entry > self.id));
        self.dominates(step) && is_in_scope && !is_dropped() && !routines.any(is_left_behind)
    }

    /// Those that its own function took and, for a closure or a future, those of the helpers that run it.
    pub fn holds(self) -> Vec<Hold<'p>> {
        let is_handed_on = (matches!(self.op(), Op::Routine(_)) || self.ty().is(Family::Future))
            && self.users().any(|it| matches!(it.op(), Op::Call(_)));
        let uses = if is_handed_on { self.flow(Following::Downward).uses } else { Vec::new() };
        let runners = uses.into_iter().map(|it| it.user).filter(|it| matches!(it.op(), Op::Await | Op::Invoke));
        let helpers = runners.flat_map(|it| it.stack().take_while(|it| it.caller() != self.caller()));
        helpers.chain([self]).flat_map(Point::own_holds).collect()
    }

    fn own_holds(self) -> Vec<Hold<'p>> {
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
            Op::Field(key) => matches!(key, Key::Nth(_)),
            Op::Copy | Op::Effect(_) | Op::Parameter(_) | Op::Item(_) => false,
            _ => true,
        };
        self.trace(Path::new(), Reach::Frames, |it, _| keeps(it))
            .into_iter()
            .find(|(end, path)| is_hold(*end) && !path.iter().any(|it| matches!(it, Key::Nth(_))))
            .map(|(end, _)| end)
    }
}
