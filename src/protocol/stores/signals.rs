//! Senders that tell a task to stop, and owe nobody an answer.

use rustc_hash::FxHashSet;

use super::{Purpose, Shape, Store};
use crate::analysis::{Event, Next, Point, Reach};
use crate::base::some_and_all;
use crate::ir::Op;
use crate::knowledge::{Case, Effect, names};
use crate::protocol::events::Input;
use crate::protocol::exchanges::is_shutdown;

impl<'p> Store<'p> {
    pub(super) fn is_signal(&'p self) -> bool {
        let is_watched = || {
            some_and_all(self.waits().points.iter(), |it| it.is(Effect::Race) || it.is_in_spawned_task())
                && !self.is_read_from_wire()
        };
        !self.has_take_for(Purpose::Reply)
            && !self.has_take_for(Purpose::Job)
            && (self.is_named_as_signal()
                || (self.shape == Shape::Slot && (is_watched() || self.waits().is_only_polled))
                || (!self.is_read_from_wire() && self.ends_other_work()))
    }

    fn is_named_as_signal(&'p self) -> bool {
        let is_named = |it: Point| names::SHUTDOWN.is_in(it.name());
        let is_passed = |it: Point| matches!(it.op(), Op::Local { .. } | Op::Parameter(_) | Op::Wrap(_));
        let is_given_so = |value: Point<'p>| {
            let mut ends = value.trace(Default::default(), Reach::Frames, |it, _| is_passed(it) && !is_named(it));
            ends.any(|(it, _)| is_named(it))
        };
        let element = self.element.declared().map(|it| self.model.analysis.program.type_def(it).name());
        let mut payloads = self.replies().flat_map(|it| &it.completions).map(|it| it.payload().core());
        element.into_iter().chain([self.name()]).any(|it| names::SHUTDOWN.is_in(it))
            || self.puts().iter().any(|it| is_given_so(it.value))
            || (payloads.any(is_named) && self.waits().hops.is_empty())
    }

    /// Whether each wait is only raced against work, which does not need it to end, or nothing is asked for.
    fn ends_other_work(&'p self) -> bool {
        let has_work = |race: Point<'p>| race.branches().iter().filter(|(_, it)| !is_shutdown(*it)).count() > 1;
        let is_beside_work =
            |race: Point<'p>| race.loops().next().is_some() || (race.is_in_spawned_task() && has_work(race));
        let is_signal_in = |race| self.ends_well_without_it(race) || (is_beside_work(race) && !self.is_asked_for());
        self.waits().timers().next().is_none()
            && self.races().is_some_and(|it| some_and_all(it.into_iter(), is_signal_in))
    }

    /// Whether a race's routine can finish, with no failure, when a branch wins that reads something else.
    fn ends_well_without_it(&'p self, race: Point<'p>) -> bool {
        let is_other_work = |step: Point<'p>| match step.is_read() {
            true => Input::Read(step).is_wire(),
            false => self.model.reads.holds(step) && !step.runs().into_iter().any(|it| self.waits().is_wait_in(it)),
        };
        let goes_well = |event| match event {
            Event::Step(step) if step == race.exit() => Next::Found,
            Event::Step(step) if step == race || *step.op() == Op::Panic => Next::Stop,
            Event::Step(step) if matches!(step.op(), Op::Wrap(case) if case.is_failure()) => Next::Stop,
            _ => Next::Go,
        };
        let mut others = race.branches().into_iter().filter(|(_, it)| !is_shutdown(*it));
        others.any(|(index, it)| {
            it.work().into_iter().any(is_other_work) && race.walk(&[Case::Nth(index)], goes_well).is_some()
        })
    }

    /// The races that its waits are in, if each is in one before it comes to the code that stores its sender.
    fn races(&'p self) -> Option<Vec<Point<'p>>> {
        let (waits, mut races, mut seen) = (self.waits(), Vec::new(), FxHashSet::default());
        let mut pending: Vec<_> = self.puts().iter().flat_map(|it| self.waits_on(it)).collect();
        pending.retain(|it| *it.at.op() != Op::Exit);
        while let Some(hop) = pending.pop() {
            if hop.at.is(Effect::Race) {
                races.push(hop.at);
            } else if hop.is_top || self.putting().within(hop.at.entry()).is_some() {
                return None;
            } else {
                pending.extend(hop.above.iter().filter(|it| seen.insert(**it)).map(|it| &waits.hops[*it]));
            }
        }
        Some(races)
    }
}
