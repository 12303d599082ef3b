//! What a completion path does when there is no waiter, or the waiter has gone.

use rustc_hash::FxHashSet;

use super::{Pick, Store, Take};
use crate::analysis::{Dependence, Event, Fate, Memo, Next, Path, Point, Reach};
use crate::ir::{Key, Op};
use crate::knowledge::{Case, Effect, Family};
use crate::protocol::resolvers::Resolver;

impl<'p> Store<'p> {
    /// The panics that a reply without a waiter leads to.
    pub fn stray_reply_panics(&'p self) -> Vec<Point<'p>> {
        let replies: Vec<_> = self.replies().collect();
        let functions: FxHashSet<_> = replies.iter().map(|it| it.at.anchor().function().id).collect();
        let is_near = |step: Point<'p>| {
            functions.contains(&step.anchor().function().id)
                && replies.iter().any(|it| {
                    it.at.anchor().function() == step.anchor().function()
                        && step.anchor().shares_way_with(it.at.anchor())
                })
        };
        let looks =
            self.accesses.iter().copied().filter(|it| {
                matches!(it.effect(), Some(Effect::Peek | Effect::Get | Effect::Contains)) && is_near(*it)
            });
        let searches = replies.iter().filter_map(|it| {
            if let Pick::Key(key) = it.pick { key.made_from(Reach::Frames, |it| it.is(Effect::Search)) } else { None }
        });
        let buckets = self
            .outer_accesses
            .iter()
            .copied()
            .filter(|it| matches!(it.effect(), Some(Effect::Remove | Effect::Get)) && is_near(*it));
        let lookups = replies.iter().map(|it| it.at).chain(looks).chain(searches).chain(buckets);
        // A panic further down must be in a helper that is given the result itself.
        let is_own = |lookup: Point<'p>, panic: Point<'p>| {
            panic.guards().next().is_some_and(|(test, _)| test.depends_on(lookup))
                && panic.stack().count() <= lookup.stack().count() + 1
                || panic.caller().is_none()
        };
        let panics = |lookup: Point<'p>| {
            let miss = if lookup.is(Effect::Contains) { Case::Bool(false) } else { Case::None };
            consequences(lookup, miss, |it| *it.op() == Op::Panic)
                .into_iter()
                .filter(move |it| is_own(lookup, *it) && !self.is_known_to_hit(lookup, *it))
        };
        let mut seen = FxHashSet::default();
        lookups.filter(|it| seen.insert((it.site(), it.anchor().site()))).flat_map(panics).collect()
    }

    fn is_known_to_hit(&'p self, lookup: Point<'p>, panic: Point<'p>) -> bool {
        let is_check = |it: Point<'p>| {
            it.site() != lookup.site()
                && (self.is_access(it)
                    || (self.shape == super::Shape::Slot && self.accesses.iter().any(|own| own.site() == it.site())))
        };
        let is_bucket = self.outer_accesses.contains(&lookup);
        let outer_checks = self.outer_accesses.iter().filter(|it| is_bucket && **it != lookup);
        let checks = Dependence::on(self.accesses.iter().filter(|it| is_check(**it)).chain(outer_checks).copied());
        let is_checked = |step: Point<'p>| step.causes().any(|it| checks.holds(it));
        let is_found_key = !lookup.is(Effect::Search)
            && lookup.operands().skip(1).any(|it| it.made_from(Reach::Callers, is_check).is_some());
        is_found_key
            || lookup.is_always_under(is_checked)
            || (panic.function() != lookup.function() && panic.is_always_under(is_checked))
            || self.puts().iter().any(|it| it.at.dominates(lookup))
    }

    /// Where a completion that fails ends the dispatcher.
    pub fn gone_waiter_exits(&'p self) -> Vec<Point<'p>> {
        let leaves = |it: Point<'p>| {
            matches!(it.op(), Op::Return | Op::Break)
                && self
                    .dispatchers()
                    .iter()
                    .any(|own| own.head.encloses(it) && own.head.entry().site() == it.entry().site())
        };
        let is_for_all = |take: &&Take<'p>| {
            !take.at.is_in_spawned_task()
                || take.at.above(|it| it.loops().next()).is_some()
                || take.at.starters().is_empty()
        };
        let has_own_task = |it: &Point<'p>| {
            it.anchor().routine().is_some_and(|it| it.fate() == Fate::Spawned) && it.anchor().loops().next().is_none()
        };
        let own = self.replies().filter(is_for_all).flat_map(|take| {
            take.completions
                .iter()
                .copied()
                .filter(move |it| it.anchor().entry() == take.at.anchor().entry() || !has_own_task(it))
        });
        // A stored closure runs on the task that takes it out.
        let callbacks = self
            .puts()
            .iter()
            .filter(|_| self.resolver == Some(Resolver::Callback))
            .flat_map(|it| it.value.routines().to_vec());
        let in_callbacks = callbacks.flat_map(Point::steps).filter(|it| it.operand(0).ty().is(Family::Oneshot));
        let looks_first = |send: Point<'p>| {
            let is_its_test =
                |test: Point<'p>| test.is(Effect::IsGone) && test.operand(0).core() == send.operand(0).core();
            let look = send.guards().find(|(test, holds)| !holds && is_its_test(*test));
            look.is_some_and(|(test, _)| test.steps_until(send.id).all(|it| *it.op() != Op::Await))
        };
        let completions = own.chain(in_callbacks).filter(|it| it.is(Effect::Send) && !looks_first(*it));
        completions.flat_map(|it| consequences(it, Case::Err, |it| *it.op() == Op::Panic || leaves(it))).collect()
    }

    /// A wait that can be given up: it is timed, raced, or in a future that any caller may drop.
    pub fn impatient_wait(&'p self) -> Option<Point<'p>> {
        let waits = self.waits();
        let is_droppable = |it: Point<'p>| {
            it.is_exposed() && (it.is_async() || (*it.op() == Op::Exit && !it.ty().is(Family::Receiver)))
        };
        let exposed =
            || waits.hops.iter().map(|it| it.at).find(|it| is_droppable(*it) && it.function().name() != "main");
        // A thread cannot be dropped midway, and one that withdraws its entry first leaves none to complete.
        let is_tidy = || {
            waits.hops.iter().all(|it| !it.at.is_async())
                && self.ways_past_cleanup().iter().all(|(_, way)| way.is_none())
        };
        waits.timers().next().filter(|_| !is_tidy()).map(|it| it.site()).or(waits.race).or_else(exposed)
    }
}

/// The steps that are wanted, and that happen just because a value is in this case.
fn consequences<'p>(value: Point<'p>, case: Case, is_wanted: impl Fn(Point<'p>) -> bool) -> Vec<Point<'p>> {
    let mut found = Vec::new();
    let is_it = |operand: Point<'p>| {
        let goes_on = |it: Point<'p>, path: &Path| {
            it.site() != value.site()
                && !path.contains(&Key::Error)
                && !it.is_read()
                && (!matches!(it.op(), Op::Call(_)) || it.may_give(value) || it.operands().len() == 1)
        };
        operand
            .trace(Path::new(), Reach::Frames, goes_on)
            .any(|(end, path)| end.site() == value.site() && !path.contains(&Key::Error))
    };
    let mut decided = FxHashSet::default();
    value.walk_guessing(&[case], &|_| false, &mut |event| match event {
        Event::Step(step) if !matches!(step.op(), Op::Next(_)) => {
            decided.extend(matches!(step.op(), Op::When(_)).then(|| step.condition().0));
            Next::Go
        }
        _ => Next::Stop,
    });
    let (tests, dependence) = (Memo::default(), Dependence::on([value]));
    let is_tested = |test: Point<'p>| tests.get(test, || matches!(test.op(), Op::Is(_)) && is_it(test.operand(0)));
    let is_about = |test: Point<'p>| decided.contains(&test) || is_tested(test);
    // A test can be decided by something else on the way, such as a flag that is set whatever happens.
    let happens_anyway = |step: Point<'p>| {
        let reaches = |event| match event {
            Event::Step(it) if it == step => Next::Found,
            Event::Step(it) if !matches!(it.op(), Op::Next(_)) => Next::Go,
            _ => Next::Stop,
        };
        value.walk(case.opposite().as_slice(), reaches).is_some()
    };
    let is_assertion =
        |when: Point<'p>| when.graph().after(when.id).iter().any(|it| when.to(*it).name().starts_with("assert"));
    value.walk(&[case], |event| match event {
        Event::Step(step) if is_wanted(step) => {
            let own = step.guards().take(if step.name().starts_with("assert") { 2 } else { 1 });
            let mut guards = own.chain(step.stack().skip(1).flat_map(|it| it.guards().take(1)));
            let is_caused =
                guards.any(|(test, _)| is_tested(test) || (decided.contains(&test) && !happens_anyway(step)));
            found.extend(is_caused.then_some(step));
            Next::Stop
        }
        Event::Step(step)
            if matches!(step.op(), Op::When(_)) && !is_about(step.condition().0) && !is_assertion(step) =>
        {
            Next::Stop
        }
        Event::Step(step) if matches!(step.op(), Op::Next(_)) => Next::Stop,
        // A dispatcher that ends with an error has done its part.
        Event::Step(step)
            if *step.op() == Op::Return && step.loops().next().is_some() && step.function() != value.function() =>
        {
            Next::Stop
        }
        Event::Step(step) if *step.op() == Op::Exit && step.caller().is_none() && !dependence.holds(step) => Next::Stop,
        _ => Next::Go,
    });
    found
}
