//! Senders that tell a task to stop, and owe nobody an answer.

use rustc_hash::FxHashSet;

use super::{Purpose, Shape, Store};
use crate::analysis::{Point, Reach};
use crate::base::some_and_all;
use crate::ir::Op;
use crate::knowledge::{Effect, names};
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

    /// Whether each wait is only raced against other work, and nothing is asked for.
    fn ends_other_work(&'p self) -> bool {
        let is_other_work = |step: Point<'p>| {
            !step.is_read()
                && self.model.reads.holds(step)
                && !step.runs().into_iter().any(|it| self.waits().is_wait_in(it))
        };
        let is_beside_work = |race: Point<'p>| {
            let futures = || race.branches().into_iter().map(|(_, it)| it).filter(|it| !is_shutdown(*it));
            race.loops().next().is_some()
                || (race.is_in_spawned_task() && futures().count() > 1)
                || futures().flat_map(Point::work).any(is_other_work)
        };
        self.waits().timers().next().is_none()
            && self.races().is_some_and(|it| some_and_all(it.into_iter(), is_beside_work))
            && !self.is_asked_for()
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
