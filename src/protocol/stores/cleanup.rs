//! What takes an entry out when its waiter has given up.

use rustc_hash::FxHashSet;

use super::puts::key_of;
use super::{Purpose, Shape, Store, Take};
use crate::analysis::{Event, Fate, Next, Path, Point, Reach, Summary, Walk};
use crate::base::some_and_all;
use crate::hir::{FnId, TypeId};
use crate::ir::{Id, Literal, Op};
use crate::knowledge::{Effect, Family};
use crate::protocol::events::Input;
use crate::protocol::timers::Timer;

/// Whether a step is, or runs, one of some known steps.
pub type Among<'p> = Summary<'p, Box<dyn Fn(Point) -> bool>>;

pub(super) fn among<'p>(points: impl IntoIterator<Item = Point<'p>>) -> Among<'p> {
    let sites: FxHashSet<(FnId, Id)> =
        points.into_iter().flat_map(|it| [it.stack().last().unwrap_or(it), it.anchor()]).map(Point::site).collect();
    Summary::new(Box::new(move |it: Point| sites.contains(&it.site())))
}

impl<'p> Store<'p> {
    /// The steps that remove an entry, or tell the store's task to.
    pub(super) fn cleanup(&'p self) -> &'p Among<'p> {
        self.known.cleanup.get(|| {
            let steps = self.with_messages(self.removals());
            // Code that cannot wait for a lock spawns the removal.
            let starters = steps.iter().filter(|it| it.loops().next().is_none()).flat_map(|it| it.anchor().starters());
            let spawns: Vec<_> = starters.filter(|it| it.fate() == Fate::Spawned).collect();
            among(self.with_looks(steps).into_iter().chain(spawns))
        })
    }

    /// These removals, and the looks at the store that skip one only when it has nothing to remove.
    pub(super) fn with_looks(&'p self, removals: Vec<Point<'p>>) -> Vec<Point<'p>> {
        let look = |removal: &Point<'p>| {
            let (test, _) = removal.guards().next()?;
            let look = match test.op() {
                Op::Is(_) => test.operand(0).core(),
                Op::Binary(_) if test.operand(1).constant().is_some_and(|it| it <= 1.0) => test.operand(0).core(),
                _ => test,
            };
            let look = if look.is(Effect::Search) { look.operand(0).core() } else { look };
            let is_look = matches!(
                look.effect()?,
                Effect::Scan
                    | Effect::IsEmpty
                    | Effect::Length
                    | Effect::Contains
                    | Effect::Entry
                    | Effect::Get
                    | Effect::Peek
            );
            (is_look && self.is_access(look) && self.is_access(*removal)).then_some(look)
        };
        removals.iter().filter_map(look).chain(removals.iter().copied()).collect()
    }

    /// These steps, and the building or sending of each message that leads to one of them.
    pub(super) fn with_messages(&'p self, steps: impl Iterator<Item = Point<'p>>) -> Vec<Point<'p>> {
        let (mut found, replies): (Vec<_>, FxHashSet<_>) =
            (steps.collect(), self.replies_from_peer().map(|it| it.at).collect());
        for step in found.clone().into_iter().filter(|it| !self.waits().is_requester(it.anchor())) {
            let triggers = if replies.contains(&step) { Vec::new() } else { step.triggers(self.model, |_| false) };
            let reads =
                triggers.into_iter().filter_map(|it| if let Input::Read(read) = it { Some(read) } else { None });
            let sends = reads
                .filter(|it| it.operand(0).ty().is(Family::Receiver))
                .flat_map(|read| self.model.senders(read, step));
            found.extend(sends.chain(step.messages()));
        }
        found
    }

    /// The types whose `drop` leads to one of these steps.
    pub(super) fn guard_types(&'p self, steps: impl IntoIterator<Item = Point<'p>>) -> Vec<TypeId> {
        let (mut found, mut seen) = (Vec::new(), FxHashSet::default());
        for step in steps {
            let mut pending = vec![step];
            // A `drop` cannot wait, so it may spawn the removal.
            while let Some(step) = pending.pop() {
                let tops = step.climb(|it| {
                    let function = it.function();
                    found.extend(
                        function
                            .owner()
                            .filter(|_| matches!(function.trait_name(), Some("Drop" | "PinnedDrop")))
                            .map(|it| it.id),
                    );
                    !self.waits().is_requester(it)
                });
                pending.extend(tops.into_iter().filter_map(Point::routine).filter(|it| seen.insert(*it)));
            }
        }
        found
    }

    /// A drop guard, a sweep or a reaper: whatever happens to a waiter, its entry goes.
    pub fn standing_cleanup(&'p self) -> Option<Point<'p>> {
        let sweep = self.takes().iter().find(|it| {
            !it.answers() && it.flow.uses.iter().any(|it| it.user.is(Effect::IsGone)) && self.is_in_use(it.at)
        });
        let guard = || {
            let types = self.guard_types(self.with_messages(self.removals()));
            let makes = Summary::new(
                |it: Point| matches!(it.op(), Op::Make { variant: Some((ty, _)), .. } if types.contains(ty)),
            );
            let requesters = self
                .puts()
                .iter()
                .flat_map(|it| it.channels.iter().chain([&it.at]))
                .flat_map(|it| it.stack())
                .chain(self.waits().points.iter().copied());
            let is_inline = |it: Point| it.function().trait_name() == Some("Drop");
            let by_closure = || {
                self.removals().find(|it| {
                    it.routine().is_some_and(|it| it.fate() == Fate::Elsewhere)
                        && self.waits().is_requester(it.anchor())
                })
            };
            requesters
                .filter(|it| !types.is_empty() && !is_inline(*it))
                .find_map(|it| makes.within(it.entry()))
                .or_else(by_closure)
                // The guard is with a caller to whom the trail is lost.
                .or_else(|| self.removals().next().filter(|_| !types.is_empty() && self.waits().lost.is_some()))
        };
        let is_started_at_put = |spawn: Point<'p>| {
            spawn.fate() == Fate::Spawned
                && self
                    .puts()
                    .iter()
                    .any(|it| it.at.anchor().function() == spawn.function() && it.at.anchor().shares_way_with(spawn))
        };
        let watchdog = || {
            self.removals().find(|it| {
                it.loops().next().is_none()
                    && it.anchor().routine().is_some_and(is_started_at_put)
                    && self.model.timing.within(it.anchor().entry()).is_some()
                    && !self.waits().is_wait_in(it.anchor())
            })
        };
        // The library reports each request that it gives up.
        let on_library_failure = || {
            let is_by_key =
                |it: &&Take<'p>| it.at.is(Effect::Remove) && (it.purpose != Purpose::Reply || it.only_fails());
            self.takes().iter().find(is_by_key).filter(|_| self.is_keyed_by_timed_request()).map(|it| it.at)
        };
        sweep.map(|it| it.at).or_else(|| self.reaper()).or_else(guard).or_else(watchdog).or_else(on_library_failure)
    }

    /// For each timer, the way on from it that leaves the entry behind.
    pub fn ways_past_cleanup(&'p self) -> Vec<(Timer<'p>, Walk<'p>)> {
        let (cleanup, puts) =
            (self.cleanup(), among(self.puts().iter().flat_map(|it| it.channels.iter().copied().chain([it.at]))));
        let way = |timer: Timer<'p>| {
            if self.dies_with(timer) {
                return None;
            }
            timer.after_firing(|event| match event {
                Event::Step(step)
                    if step == timer.at || *step.op() == Op::Panic || cleanup.holds(step) && !puts.holds(step) =>
                {
                    Next::Stop
                }
                Event::Step(step) if gives_up_connection(step) => Next::Stop,
                Event::Step(step) if *step.op() == Op::Exit && self.is_owned_by(timer, step) => Next::Stop,
                Event::Step(step) if puts.holds(step) && !self.is_put_again(timer, step) => Next::Found,
                Event::Step(_) => Next::Go,
                Event::End(_) => Next::Found,
            })
        };
        self.waits().timers().filter(|it| !matches!(it.at.op(), Op::Make { .. })).map(|it| (it, way(it))).collect()
    }

    /// Whether a step is part of a retry that replaces the entry, since its key is the same on each turn.
    fn is_put_again(&'p self, timer: Timer<'p>, step: Point<'p>) -> bool {
        let Some(head) = timer.site().nearest_loop() else { return false };
        let varies = |it: Point<'p>| {
            let is_plain = it.op().is_transparent()
                || matches!(it.op(), Op::Make { .. } | Op::Literal(_) | Op::Item(_) | Op::Parameter(_));
            it.assignments().next().is_some() || (head.covers(it) && !is_plain)
        };
        let is_same = |key: Point<'p>| key.made_from(Reach::Frames, varies).is_none();
        let puts = Summary::new(|it: Point<'p>| self.puts().iter().any(|put| put.at.site() == it.site()));
        let has_same_key = |at| key_of(at).is_some_and(is_same);
        self.shape == Shape::Map && head.covers(step) && some_and_all(puts.all(head.turn()).into_iter(), has_same_key)
    }

    /// Whether the store is made inside the timed work, and so dropped with it.
    fn dies_with(&'p self, timer: Timer<'p>) -> bool {
        let Some(owner) = self.place.field().map(|it| it.owner().id) else { return false };
        let makes = Summary::new(|it: Point| {
            matches!(it.op(), Op::Make { variant: Some((ty, _)), .. } if *ty == owner) || it.is(Effect::Connect)
        });
        timer.subject.work().into_iter().any(|it| it.ty().is(Family::Future) && makes.holds(it))
    }

    /// Whether the function that ends here owns the client that the timed call was made on.
    fn is_owned_by(&'p self, timer: Timer<'p>, exit: Point<'p>) -> bool {
        let clients = timer
            .subject
            .work()
            .into_iter()
            .filter(|it| matches!(it.op(), Op::Call(_)) && it.function() == exit.function());
        let is_made_here = |call: Point<'p>| {
            let mut ends = call.operand(0).trace(Path::new(), Reach::Frames, |it, _| !matches!(it.op(), Op::Call(_)));
            call.operands().len() > 0
                && call.operand(0).ty().family().is_none()
                && ends.all(|(end, _)| {
                    matches!(end.op(), Op::Call(_)) && end.callees().all(|it| !it.function().decl().has_receiver)
                })
        };
        exit.routine().is_none() && clients.into_iter().any(is_made_here)
    }

    /// The timers after which the waiter's entry is taken out of a queue or a slot, with nothing else given up.
    pub fn misaligning_timers(&'p self) -> Vec<Timer<'p>> {
        let others: FxHashSet<_> = self
            .takes()
            .iter()
            .filter(|it| !matches!(it.purpose, Purpose::Discard | Purpose::Failure))
            .map(|it| it.at)
            .collect();
        let is_own = |it: &Point<'p>| !it.is(Effect::Clear) && !others.contains(it);
        let (removal, model) = (among(self.removals().filter(is_own)), self.model);
        // A guard's `drop` is part of the way on from the timer.
        let does_more = |it: Point<'p>| !removal.holds(it) && (model.resets.holds(it) || model.writes.holds(it));
        let guards = self.guard_types(self.removals().filter(is_own).filter(|it| !it.anchor().steps().any(does_more)));
        let has_guard = |step: Point<'p>| {
            let is_guard = |it: Point<'p>| it.ty().declared().is_some_and(|it| guards.contains(&it));
            !guards.is_empty()
                && step.steps().any(|it| is_guard(it) && it.is_alive_at(step) && it.users().next().is_none())
        };
        let removes = |timer: &Timer<'p>| {
            let (mut removes, mut gives_up) = (timer.at.stack().any(has_guard), false);
            timer.after_firing(|event| match event {
                Event::Step(step) if timer.at.stack().any(|it| it.entry() == step.entry()) => {
                    removes |= removal.holds(step);
                    gives_up |= does_more(step);
                    if matches!(step.op(), Op::Next(_)) { Next::Stop } else { Next::Go }
                }

                _ => Next::Stop,
            });
            let is_last = timer.at.loops().next().is_some_and(|head| model.leaves_loop(*timer, head));
            (removes
                || (self.shape == Shape::Slot
                    && self.waits().points.contains(&timer.at)
                    && self.puts().iter().any(|it| self.is_refilled(it))))
                && !is_last
                && !gives_up
        };
        let found: Vec<_> = self.waits().timers().filter(removes).collect();
        if found.is_empty() || self.replies().any(|it| self.checks_id(it)) { Vec::new() } else { found }
    }
}

/// Whether a step, or the helper that it calls, closes something or raises a flag that says that it is broken.
pub(super) fn gives_up_connection(step: Point) -> bool {
    let raises_flag = |it: Point| {
        *it.op() == Op::Assign
            && it.operand(0).core().field().is_some()
            && matches!(it.operand(1).op(), Op::Literal(Literal::Bool(_)))
    };
    Summary::new(|it: Point| raises_flag(it) || it.is(Effect::Close) || it.is(Effect::Abort)).holds(step)
}
