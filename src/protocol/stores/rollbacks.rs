//! The ends that a queue's success path and error path take from.

use super::overwrites::has_self_to_itself;
use super::purpose::is_failure;
use super::{Purpose, Store, Take};
use crate::analysis::{Dependence, Path, Point, Reach, Summary};
use crate::base::some_and_all;
use crate::ir::Op;
use crate::knowledge::{Case, Effect, End};
use crate::syntax::tree::Operator;

impl<'p> Store<'p> {
    /// Where an error path pops: the pops of the success path, and those at the other end that nothing protects.
    pub fn pops_by_outcome(&'p self) -> [Vec<(Point<'p>, End)>; 2] {
        let mut pops = [Vec::new(), Vec::new()];
        let has = |effect| self.accesses.iter().any(|it| it.is(effect));
        if !(has(Effect::Pop(End::Back)) && (has(Effect::Pop(End::Front)) || has(Effect::Remove))) {
            return pops;
        }
        let is_emptying = |take: &Take<'p>| {
            let is_fed = |head: Point<'p>| head.turn().any(|it| self.model.reads.holds(it) || it.is(Effect::Advance));
            take.completions.is_empty() && take.at.loops().next().is_some_and(|head| !is_fed(head))
        };
        // A rollback may look at the length too, but no push follows it.
        let makes_room = |pop: Point<'p>| {
            let pushes =
                Summary::new(|it: Point<'p>| matches!(it.effect(), Some(Effect::Push(_))) && self.is_access(it));
            let is_before_push = |step: Point<'p>| {
                step.steps_until(step.exit().id).any(|it| pushes.holds(it) && step.shares_way_with(it))
            };
            self.is_eviction(pop) && pop.stack().chain([pop.anchor()]).any(is_before_push)
        };
        let fails = |take: &&Take<'p>| {
            some_and_all(take.completions.iter(), |it| is_failure(it.last_operand()))
                || (!some_and_all(take.completions.iter(), |it| *it.payload().core().op() == Op::Wrap(Case::Ok))
                    && self.follows_failure(take.at)
                    && !makes_room(take.at))
        };
        let is_pop = |it: &&Take<'p>| {
            // A record that is filed elsewhere has had its answer, but a resolver that moves on is still to get one.
            let moves_on = it.purpose == Purpose::Move && self.resolver.is_some();
            it.removes() && it.end().is_some() && !moves_on && !matches!(it.purpose, Purpose::Drain | Purpose::Job)
        };
        let (failures, others): (Vec<_>, Vec<_>) = self.takes().iter().filter(is_pop).partition(fails);
        // Each question is asked only if those before it leave a fault possible, since it can read much code.
        let succeeds = |it: &&Take<'p>| it.answers() || (self.resolver.is_none() && self.is_on_success(it.at));
        let successes = others.into_iter().filter(|it| !failures.is_empty() && !is_emptying(it)).filter(succeeds);
        pops[0].extend(successes.filter_map(|it| Some((it.at, it.end()?))));
        let is_at_other_end = |it: &&Take<'p>| pops[0].first().is_some_and(|(_, end)| Some(*end) != it.end());
        let is_safe = |it: &Take<'p>| is_emptying(it) || self.is_identified(it) || self.is_safe_rollback(it.at);
        let failures = failures.into_iter().filter(is_at_other_end).filter(|it| !is_safe(it));
        pops[1] = failures.filter_map(|it| Some((it.at, it.end()?))).collect();
        pops
    }

    /// Whether it runs because a result that arrived is a success.
    fn is_on_success(&self, step: Point<'p>) -> bool {
        let arrived = |value: Point<'p>| {
            !self.is_access(value.core()) && !value.inputs(self.model, |it| self.is_access(it)).is_empty()
        };
        let is_success = |(test, holds): (Point<'p>, bool)| match test.outcome(holds) {
            Some((value, failed)) => !failed && arrived(value),
            None => holds && matches!(test.op(), Op::Is(Case::Variant(..))) && arrived(test.operand(0)),
        };
        !self.is_eviction(step) && step.above(|it| it.guards().find(|it| is_success(*it))).is_some()
    }

    /// Whether a pop only keeps the queue within a bound.
    fn is_eviction(&self, pop: Point<'p>) -> bool {
        let is_length = |it: Point<'p>| it.core().is(Effect::Length) && self.is_access(it.core());
        let is_bound = |it: Point<'p>| it.constant().is_none_or(|it| it > 1.0);
        let is_full = |test: Point<'p>| {
            matches!(test.op(), Op::Binary(_))
                && [(0, 1), (1, 0)].into_iter().any(|(a, b)| is_length(test.operand(a)) && is_bound(test.operand(b)))
        };
        pop.stack().find_map(|it| it.guards().next()).is_some_and(|(test, _)| is_full(test))
    }

    /// Whether a pop runs only if the entry at its end has just been found equal to the one that is meant.
    fn is_identified(&'p self, pop: &Take<'p>) -> bool {
        let lock_of = |access: Point<'p>| {
            let mut ends = access.operand(0).trace(Path::new(), Reach::Frames, |it, _| !it.is(Effect::Lock));
            ends.find(|(it, _)| it.is(Effect::Lock)).map(|(it, _)| it)
        };
        let looks = self.takes().iter().filter(|it| it.at.is(Effect::Peek) && it.pick == pop.pick).map(|it| it.at);
        let entry = Dependence::on(looks.filter(|it| lock_of(*it) == lock_of(pop.at)));
        let is_meant = |it: Point<'p>| !entry.holds(it) && it.constant().is_none() && !self.is_kind(it);
        let is_match = |(test, holds): (Point<'p>, bool)| {
            let equality = Op::Binary(if holds { Operator::Equal } else { Operator::NotEqual });
            let mut comparisons = test.origins(Reach::Frames).filter(|it| *it.op() == equality);
            comparisons.any(|it| it.operands().any(|it| entry.holds(it)) && it.operands().any(is_meant))
        };
        pop.at.is_always_under(|step| step.guards().any(is_match))
    }

    /// Whether a pop undoes a put, and nothing else can have been put in between.
    fn is_safe_rollback(&'p self, pop: Point<'p>) -> bool {
        let puts = self.putting();
        let undoes = |step: Point<'p>| {
            let Some(put) = step.steps().filter(|it| it.dominates(step) && *it != step && puts.holds(*it)).last()
            else {
                return false;
            };
            let is_sole_writer = || {
                self.puts().iter().all(|it| {
                    it.at.is_in_spawned_task()
                        && it.at.above(|it| it.loops().next()).is_some_and(|head| head.encloses(put))
                })
            };
            !self.is_shared
                || has_self_to_itself(step)
                || put.is_always_under(|it| {
                    it.holds()
                        .into_iter()
                        .any(|hold| (it != put || hold.lasts_until(step)) && self.keeps_puts_out(hold.taken))
                })
                || is_sole_writer()
        };
        pop.is_always_under(undoes)
    }

    /// Whether every put needs this lock.
    fn keeps_puts_out(&'p self, lock: Point<'p>) -> bool {
        let own = lock.operand(0).places(Reach::Callers);
        let is_held = |step: Point<'p>| {
            step.holds().iter().any(|it| it.taken.operand(0).places(Reach::Callers).iter().any(|it| own.contains(it)))
        };
        self.is_locked_by(lock) || self.puts().iter().all(|it| it.at.is_always_under(is_held))
    }
}
