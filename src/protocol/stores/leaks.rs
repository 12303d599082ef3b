//! The entries that stay behind when their request cannot be sent.

use super::cleanup::gives_up_connection;
use super::{Put, Shape, Store};
use crate::analysis::{Event, Next, Point};
use crate::ir::Op;
use crate::knowledge::{Case, Effect, Family};

/// A step that can fail between a put and its wait, and the exit that it then takes.
#[derive(Clone, Copy)]
pub struct Leak<'p> {
    pub failing: Point<'p>,
    pub exit: Point<'p>,
}

impl<'p> Store<'p> {
    /// In a map, a leak matters only if the store is used again, and clean-up on another path shows that.
    pub fn outlives_failed_sends(&'p self) -> bool {
        let is_tidy =
            || self.ways_past_cleanup().iter().any(|(_, way)| way.is_none()) || self.standing_cleanup().is_some();
        self.is_shared && self.shape != Shape::Slot && (!self.is_keyed() || is_tidy())
    }

    /// The first one after a put that nothing makes good.
    pub fn leak(&'p self, put: &Put<'p>) -> Option<Leak<'p>> {
        let requests: Vec<_> = self.requests(put).into_iter().filter(|it| it.put.dominates(it.write)).collect();
        let stored = requests.first()?.put;
        let writes: Vec<_> = requests.iter().map(|it| it.write).filter(|it| stored.dominates(*it)).collect();
        let window: Vec<_> = self.waits().window(stored).filter(|it| stored.dominates(*it)).collect();
        let leak_at = |exit: Point<'p>| {
            let (test, _) =
                exit.guards().find(|(test, _)| matches!(test.op(), Op::Is(Case::Ok | Case::Err | Case::None)))?;
            let is_tested = |it: &&Point<'p>| it.dominates(test) && test.depends_on(**it);
            let prepares = |it: &&Point<'p>| {
                matches!(it.op(), Op::Call(_) | Op::Foreign { .. }) && writes.iter().any(|write| it.id < write.id)
            };
            let failing =
                *writes.iter().rfind(is_tested).or_else(|| window.iter().filter(prepares).rfind(is_tested))?;
            Some(Leak { failing, exit }).filter(|_| !self.ends_dispatcher(failing, exit) && !self.is_guarded(failing))
        };
        let end = self.waits().first_after(stored).unwrap_or(stored.exit());
        let exits = stored.steps_until(end.id).filter(|it| *it.op() == Op::Return && stored.dominates(*it));
        exits.filter_map(leak_at).find(|it| self.stays_after(*it, self.is_on_dispatcher(put.at)))
    }

    /// A channel of this process fails when whoever would have answered is gone for good, unless it is only full.
    fn ends_dispatcher(&'p self, failing: Point<'p>, exit: Point<'p>) -> bool {
        let can_be_full = |send: &Point| {
            send.name().starts_with("try_") && !exit.guards().any(|(it, holds)| holds && it.name() == "Closed")
        };
        let sends = self.model.writes.all([failing].into_iter());
        gives_up_connection(failing)
            || !sends.is_empty() && sends.iter().all(|it| it.operand(0).ty().is(Family::Sender) && !can_be_full(it))
    }

    /// A drop guard that is made after a step does nothing for it.
    fn is_guarded(&'p self, failing: Point<'p>) -> bool {
        self.standing_cleanup().is_some_and(|it| !(matches!(it.op(), Op::Make { .. }) && failing.dominates(it)))
    }

    fn stays_after(&'p self, leak: Leak<'p>, is_on_dispatcher: bool) -> bool {
        let mends = |step: Point<'p>| self.cleanup().holds(step) || step.is(Effect::Close) || *step.op() == Op::Panic;
        let to_exit = leak.failing.walk(&[], |event| match event {
            Event::Step(step) if step == leak.exit => Next::Found,
            Event::Step(step) if step.id < leak.exit.id && !mends(step) => Next::Go,
            _ => Next::Stop,
        });
        let onward = leak.exit.walk(&[Case::Err], |event| match event {
            Event::Step(step) if mends(step) => Next::Stop,
            Event::Step(step) if is_on_dispatcher && matches!(step.op(), Op::Next(_)) => Next::Found,
            Event::Step(_) => Next::Go,
            Event::End(_) if is_on_dispatcher => Next::Stop,
            Event::End(_) => Next::Found,
        });
        to_exit.and(onward).is_some()
    }
}
