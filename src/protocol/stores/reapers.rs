//! What takes entries out by their age.

use rustc_hash::FxHashSet;

use super::{Fact, Put, Store};
use crate::analysis::{Following, Point, Reach, Use};
use crate::base::some_and_all;
use crate::hir::Field;
use crate::ir::Op;
use crate::knowledge::{Effect, Family};

impl<'p> Store<'p> {
    /// A step that takes entries out by their age.
    pub(in crate::protocol) fn reaper(&'p self) -> Option<Point<'p>> {
        let by_entry = self
            .takes()
            .iter()
            .filter(|it| !it.answers() || !it.removes())
            .find(|take| take.flow.uses.iter().any(|it| tests_age(it, take.at)))
            .map(|it| it.at);
        let replies: FxHashSet<_> = self.replies_from_peer().map(|it| it.at).collect();
        let is_timed = |it: &Point<'p>| {
            (!replies.contains(it) && (self.is_timed_removal(*it) || self.is_timed_clearing(*it)))
                || (it.is(Effect::Remove) && self.is_by_sleeper(*it))
        };
        by_entry.or_else(|| self.removals().find(is_timed)).filter(|it| self.is_in_use(*it))
    }

    /// A removal of one key that a clock brings about.
    fn is_timed_removal(&'p self, removal: Point<'p>) -> bool {
        let is_clock = |it: Point<'p>| {
            it.ty().is(Family::Timer)
                || (matches!(it.op(), Op::Binary(op) if op.is_ordering())
                    && it.operands().any(|it| it.ty().is(Family::Instant) || it.core().is(Effect::Elapsed)))
        };
        // A clock that starts requests does not end them.
        let callers =
            || removal.anchor().parents().into_iter().filter(|_| !self.waits().is_requester(removal.anchor()));

        matches!(removal.effect(), Some(Effect::Remove | Effect::Take | Effect::Pop(_)))
            && (removal.operands().skip(1).any(|key| {
                self.fact(Fact::ComesFromClock(key.core()), || key.made_from(Reach::Callers, is_clock).is_some())
            }) || removal.stack().chain(callers()).any(|step| {
                self.follows_one_sleep(step)
                    || step.causes().take(2).any(|it| is_clock(it) || it.operands().any(is_clock))
            }))
    }

    /// A removal of all entries on each tick, or once their owner is old. A heartbeat turns on more than the clock.
    fn is_timed_clearing(&'p self, removal: Point<'p>) -> bool {
        let is_look = |test: Point<'p>| match test.op() {
            Op::Binary(_) => {
                self.is_access(test.operand(0).core()) && test.operand(1).constant().is_some_and(|it| it <= 1.0)
            }
            _ => self.is_access(test),
        };
        let is_tick = |it: Point<'p>| it.core().is(Effect::Tick);
        let is_by_clock = |step: Point<'p>| {
            let head = step.loops().next();
            let mut tests = step.guards().filter(|(it, _)| !is_look(*it) && head.is_none_or(|head| head.encloses(*it)));
            match tests.next() {
                Some((test, holds)) => Some(
                    is_tick(test.cause()) || test.origins(Reach::Frames).any(|it| self.says_owner_is_old(it, holds)),
                ),
                None => head.map(|it| it.steps_until(step.id).any(|it| is_tick(it) && it.dominates(step))),
            }
        };
        // A sweep may take all out too, but looks for those that have gone, and puts the others back.
        let is_put_back = || {
            let puts = |it: &&Point| matches!(it.op(), Op::Assign | Op::Effect(Effect::Insert | Effect::Push(_)));
            self.accesses.iter().filter(puts).any(|it| removal.precedes(*it))
        };
        matches!(removal.effect(), Some(Effect::Clear | Effect::Take))
            && removal.above(is_by_clock) == Some(true)
            && !is_put_back()
            && !self.flow_of(removal).uses.iter().any(|it| it.user.is(Effect::IsGone))
    }

    /// Whether a test, with this result, says that much time has passed since a moment that the store's owner never resets.
    fn says_owner_is_old(&'p self, test: Point<'p>, holds: bool) -> bool {
        let Some((_, mut age)) = test.ordered(holds) else { return false };
        while matches!(age.core().effect(), Some(Effect::InUnits(_))) {
            age = age.core().operand(0);
        }
        let since = age.core().last_operand().core();
        let is_fixed =
            |field: Field<'p>| self.model.analysis.reads(field).into_iter().all(|it| it.changes().is_empty());
        let own = since.field().filter(|it| Some(it.owner()) == self.place.field().map(Field::owner));
        age.core().is(Effect::Elapsed) && !since.ty().is_locked && own.is_some_and(is_fixed)
    }

    /// Whether a task that only sleeps first removes the key that was put. The replies may use the same helper.
    fn is_by_sleeper(&'p self, removal: Point<'p>) -> bool {
        let only_sleeps = |it: Point<'p>| {
            self.follows_one_sleep(it) && it.is_in_spawned_task() && self.model.any_reads.within(it.entry()).is_none()
        };
        let mut is_found = false;
        removal.anchor().climb(|it| {
            let is_aside = it.loops().next().is_some() || self.waits().is_wait_in(it);
            is_found |= !is_aside && only_sleeps(it);
            !is_aside && !is_found
        });
        let parts = |key: Point<'p>| key.operands().filter(move |_| matches!(key.op(), Op::Make { .. })).chain([key]);
        let mut keys = self.puts().iter().filter_map(Put::key).map(Point::core).flat_map(parts);
        is_found && keys.any(|it| it.goes_into([removal.last_operand()]))
    }

    fn follows_one_sleep(&self, step: Point<'p>) -> bool {
        let is_awaited_sleep = |it: Point| it.is(Effect::Sleep) && it.users().any(|it| *it.op() == Op::Await);
        // The summary spares a long routine a scan for each of its steps.
        step.loops().next().is_none()
            && self.model.sleeps.within(step.entry()).is_some()
            && step.steps().any(|it| is_awaited_sleep(it) && it.dominates(step))
    }

    /// A clean-up that nothing calls does nothing.
    pub(super) fn is_in_use(&'p self, step: Point<'p>) -> bool {
        let anchor = step.anchor();
        let does_more = || {
            self.puts()
                .iter()
                .map(|it| it.at)
                .chain(self.replies().map(|it| it.at))
                .any(|it| it.anchor().function() == anchor.function())
        };
        !anchor.starters().is_empty()
            || anchor.function().trait_name().is_some()
            || anchor.loops().any(|it| {
                it.turn().any(|it| *it.op() == Op::Await || matches!(it.effect(), Some(Effect::Sleep | Effect::Race)))
            })
            || does_more()
    }
}

/// Whether a part of the entry that an access gives is waited for, or is compared with the time.
fn tests_age<'p>(used: &Use<'p>, entry: Point<'p>) -> bool {
    let value = used.user.operand(used.position);
    let is_with_clock = |comparison: Point<'p>| {
        let is_clock = |it: Point| it.ty().is(Family::Instant) || it.is(Effect::Elapsed);
        let mut is_found = false;
        comparison.ingredients(Reach::Frames, |it| {
            is_found |= is_clock(it);
            !is_found && it.site() != entry.site()
        });
        is_found
    };
    match used.user.op() {
        Op::Effect(Effect::Sleep | Effect::Timeout) => value.ty().is(Family::Instant),
        Op::Effect(Effect::Read(_)) | Op::Await => value.ty().is(Family::Timer),
        _ => comparisons_after(used.user).into_iter().any(|it| !only_logs(it) && is_with_clock(it)),
    }
}

/// The tests of size that a step is, or that its result goes into through arithmetic.
fn comparisons_after(step: Point<'_>) -> Vec<Point<'_>> {
    let (mut found, mut pending, mut seen) = (Vec::new(), vec![step], FxHashSet::default());
    while let Some(step) = pending.pop() {
        match step.op() {
            Op::Binary(operator) if operator.is_equality() => {}
            Op::Binary(operator) if operator.is_ordering() => found.push(step),
            Op::Foreign { .. } if step.name() == "is_zero" => found.push(step),
            Op::Binary(_) | Op::Effect(Effect::Elapsed | Effect::InUnits(_)) => {
                let users = step.flow(Following::Parts).uses.into_iter().map(|it| it.user);
                pending.extend(users.filter(|it| seen.insert(it.site())));
            }
            _ => {}
        }
    }
    found
}

/// Whether nothing turns on a test but a line in the log, which is a call that has lost its arguments.
fn only_logs(test: Point) -> bool {
    let is_idle = |it: Point| *it.op() == Op::Foreign { is_method: false } && it.operands().len() == 0;
    let is_empty = |when: Point| when.steps_until(when.exit().id).filter(|it| it.node().guard == when.id).all(is_idle);
    some_and_all(test.users(), |it| matches!(it.op(), Op::When(_)) && is_empty(it))
}
