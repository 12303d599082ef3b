//! Signs that a waiter's answer comes from a task of this process.

use rustc_hash::FxHashSet;

use super::{Put, Store, Take};
use crate::analysis::{Fate, Point, Reach};
use crate::base::some_and_all;
use crate::ir::Op;
use crate::knowledge::{Effect, Family};
use crate::protocol::events::Input;

impl<'p> Store<'p> {
    /// Whether what completes an entry is a task that was started for it.
    pub(super) fn is_own_task(&'p self, take: &Take<'p>, inputs: &[Input<'p>]) -> bool {
        let reporters = inputs.iter().flat_map(|input| match input {
            Input::Read(read) if read.operand(0).ty().is(Family::Receiver) => self.model.senders(*read, take.at),
            _ => Some(take.at.variant_guards().into_iter().flat_map(Point::makers).collect::<Vec<_>>())
                .filter(|it| !it.is_empty())
                .unwrap_or(vec![take.at]),
        });
        let is_started_at_put = |reporter: Point<'p>| {
            let spawns =
                reporter.climb(|_| true).into_iter().flat_map(Point::starters).filter(|it| it.fate() == Fate::Spawned);
            let is_near = |spawn: Point<'p>| {
                let mut puts = self.puts().iter().map(|it| it.at.anchor());
                puts.any(|put| spawn.above(|it| it.shares_turn_with(put).then_some(())).is_some())
            };
            reporter.above(|it| it.loops().find(|head| head.turn().any(|it| self.model.reads.holds(it)))).is_none()
                && spawns.into_iter().any(is_near)
        };
        // A guard that reports when it is dropped speaks for whoever holds it.
        some_and_all(reporters.filter(|it| it.function().trait_name() != Some("Drop")), is_started_at_put)
    }

    /// Whether the next entry is taken before anything is read, and a task of this process only then works on its answer.
    pub(super) fn starts_work(&'p self, take: &Take<'p>) -> bool {
        let levels = || take.at.stack().chain([take.at.anchor()]);
        let is_later_wait = |it: Point<'p>| {
            *it.op() == Op::Await
                && levels().any(|own| it.stack().any(|it| own.dominates(it)))
                && self.model.any_reads.holds(it.operand(0).core())
                && !levels().any(|own| own == it.operand(0).core())
        };
        let is_first = |step: Point<'p>| {
            let mut earlier = step.loops().next().unwrap_or(step.entry()).steps_until(step.id);
            !earlier.any(|it| it != step && it.dominates(step) && self.model.reads.holds(it))
        };
        take.end().is_some()
            && take.inputs.contains(&Input::Task)
            && levels().all(is_first)
            && take.completions.iter().any(|it| it.payload().made_from(Reach::Frames, is_later_wait).is_some())
    }

    /// Whether a step sends nothing but the very message that completes its entries.
    pub(super) fn reports_to_itself(&'p self, write: Point<'p>) -> bool {
        let takes = self.takes().iter().filter(|it| !it.completions.is_empty());
        let reports: Vec<_> = takes.flat_map(|it| it.at.messages()).map(Point::site).collect();
        self.model.writes.all([write].into_iter()).iter().all(|it| reports.contains(&it.last_operand().core().site()))
    }

    pub(super) fn is_keyed_by_task(&'p self) -> bool {
        let is_spawn = |it: Point| it.is(Effect::Spawn) || it.operand(0).ty().is(Family::Tasks);
        let mut seen = FxHashSet::default();
        self.puts().iter().filter_map(Put::key).filter(|it| seen.insert(it.core())).any(|it| {
            it.ingredients_through(Reach::Callers, &|_| false, &mut |it| {
                !is_spawn(it) && !it.is_read() && !it.is_receiver()
            })
            .into_iter()
            .any(is_spawn)
        })
    }
}
