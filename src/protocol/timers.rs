//! Timeouts in every spelling: a wrapper, a wait with its own limit, or a race against a sleep.

use rustc_hash::FxHashSet;

use super::Model;
use super::resolvers::Resolver;
use crate::analysis::{Event, Next, Path, Point, Reach, Walk};
use crate::ir::{Key, Op};
use crate::knowledge::{Case, Effect, Family, Ty, case_named, names};

#[derive(Clone, Copy, PartialEq)]
pub struct Timer<'p> {
    /// The timeout or the race.
    pub at: Point<'p>,
    /// The future that it limits.
    pub subject: Point<'p>,
    /// What counts the time: the timeout itself, or the sleep.
    pub clock: Point<'p>,
    /// The clock's place in a race.
    pub branch: Option<u32>,
}

/// A timer on a wait whose resolver is out of sight.
pub struct LooseTimer {
    pub package: usize,
    pub resolver: Resolver,
    /// What the wait gives, if its type can tell.
    pub payload: Option<Ty>,
}

impl<'p> Timer<'p> {
    pub fn of_timeout(at: Point<'p>) -> Timer<'p> {
        Timer { at, subject: at.operand(0), clock: at, branch: None }
    }

    pub fn limit(self) -> Point<'p> {
        self.clock.last_operand()
    }

    /// The step from which its time counts.
    pub fn start(self) -> Point<'p> {
        let now = || self.limit().made_from(Reach::Frames, |it| it.is(Effect::Now));
        self.limit().ty().is(Family::Instant).then(now).flatten().unwrap_or(self.clock)
    }

    /// Where a reader sees it: a helper that times any future stands for its call.
    pub fn site(self) -> Point<'p> {
        let (mut site, mut subject) = (self.at, self.subject);
        while let (Some(call), Some(index)) = (site.caller(), subject.own_parameter()) {
            let ty = site.to(0).parameter(index).map(Point::ty);
            if !ty.is_some_and(|it| {
                it.is_open()
                    || it.is(Family::Future)
                    || it.is(Family::Handler)
                    || it.is(Family::Callback)
                    || (index == 0 && site.function().own_trait().is_some())
            }) {
                break;
            }
            (site, subject) = (call, call.operand(index));
        }
        site
    }

    /// Looks for a way on from where it fires.
    pub fn after_firing(self, visit: impl FnMut(Event<'p>) -> Next) -> Walk<'p> {
        match self.branch {
            Some(index) => self.at.walk(&[Case::Nth(index)], visit),
            None if self.at.name().starts_with("recv") => self.at.walk(&[Case::Err, case_named("Timeout")], visit),
            None => self.at.walk(&[Case::Err], visit),
        }
    }
}

impl<'p> Point<'p> {
    /// The steps whose work a future is.
    pub(super) fn work(self) -> Vec<Point<'p>> {
        let is_work = |it: Point| matches!(it.op(), Op::Call(_) | Op::Routine(_));
        let (mut found, mut pending, mut seen) = (Vec::new(), vec![self], FxHashSet::default());
        while let Some(future) = pending.pop() {
            for (origin, path) in future.trace(Path::new(), Reach::Frames, |it, path| !(is_work(it) && path.is_empty()))
            {
                match origin.op() {
                    _ if path.iter().any(|it| *it != Key::Result) || !seen.insert(origin) => {}
                    Op::Effect(Effect::Timeout | Effect::Race | Effect::Join)
                    | Op::Make { .. }
                    | Op::Foreign { .. } => {
                        found.push(origin);
                        pending.extend(origin.operands().filter(|it| {
                            it.ty().is_open()
                                || it.ty().family().is_some_and(|it| it.is_future() || it == Family::Queue)
                        }));
                    }
                    _ => found.push(origin),
                }
            }
        }
        found
    }

    /// The parameter of its own function that it is, or is a call of.
    pub(super) fn own_parameter(self) -> Option<usize> {
        let is_own = |it: Point| {
            matches!(it.op(), Op::Parameter(_)) && it.entry().is_nothing() && it.function() == self.function()
        };
        let mut ends = self
            .trace(Path::new(), Reach::Frames, |it, _| !is_own(it) && !matches!(it.op(), Op::Call(_) | Op::Field(_)));
        ends.find_map(
            |(end, _)| {
                if let Op::Parameter(index) = end.op() { is_own(end).then_some(*index as usize) } else { None }
            },
        )
    }

    /// The futures of a race, each with its place.
    pub(super) fn branches(self) -> Vec<(u32, Point<'p>)> {
        let list =
            Some(self.operand(0).core()).filter(|it| self.operands().len() == 1 && matches!(it.op(), Op::Make { .. }));
        (0..).zip(list.unwrap_or(self).operands()).filter(|(_, it)| !it.is_nothing()).collect()
    }
}

impl<'p> Model<'p> {
    /// The sleep that a future comes down to, if it does nothing but sleep.
    pub(super) fn sleep_in(&'p self, future: Point<'p>) -> Option<Point<'p>> {
        let is_time = |it: Point| it.ty().is(Family::Duration) || it.ty().is(Family::Instant);
        let sleep = |work: Point<'p>| match work.op() {
            Op::Effect(Effect::Sleep) => Some(work),
            // A channel that delivers once, when its time is up.
            Op::Effect(Effect::Read(_)) if work.operand(0).ty().is(Family::Timer) => self.sleep_in(work.operand(0)),
            // A future that is made from nothing but a time.
            Op::Foreign { .. }
                if is_time(work.last_operand())
                    && work.operands().len() <= 2
                    && !work.operand(0).ty().is(Family::Future) =>
            {
                Some(work)
            }
            Op::Call(_) | Op::Routine(_) if !self.reads.holds(work) && !self.writes.holds(work) => {
                let inner = work
                    .runs()
                    .into_iter()
                    .flat_map(Point::steps)
                    .filter(|it| *it.op() == Op::Await)
                    .map(|it| it.operand(0));
                let captured =
                    inner.filter(|it| it.core().id < work.id || work.callees().next().is_some()).flat_map(Point::work);
                let own = self.timing.all([work].into_iter()).into_iter().chain(captured);
                Some(own.collect::<Vec<_>>())
                    .filter(|all| !all.iter().any(|it| it.is(Effect::Timeout)))?
                    .into_iter()
                    .find(|it| {
                        it.is(Effect::Sleep)
                            && (it
                                .stack()
                                .take_while(|it| it.entry() != work.entry())
                                .all(|it| it.loops().next().is_none()))
                    })
                    .or(is_time(work.last_operand()).then_some(work))
            }
            _ => None,
        };
        future.work().into_iter().find_map(sleep).or(future.ty().is(Family::Timer).then_some(future))
    }

    /// The timer that a race puts on one of its futures.
    pub(super) fn timer_in_race(&'p self, race: Point<'p>, own: usize) -> Option<Timer<'p>> {
        let branches = race.branches();
        let subject = if race.operands().len() == 1 { race.operand(0) } else { race.operand(own) };
        let others = branches.into_iter().filter(|(_, it)| *it != subject);
        others.into_iter().find_map(|(index, future)| {
            Some(Timer { at: race, subject, clock: self.sleep_in(future)?, branch: Some(index) })
        })
    }

    /// A call out of sight that is given a future and a time, or that says what it is.
    pub(super) fn foreign_timer(&self, call: Point<'p>, position: usize) -> Option<Timer<'p>> {
        let is_timer = call.operands().any(|it| it.ty().is(Family::Duration)) || names::TIME_LIMIT.is_in(call.name());
        is_timer.then(|| Timer { subject: call.operand(position), ..Timer::of_timeout(call) })
    }

    /// Those of production code. One in a helper that times any future is there once for each call.
    pub fn timers(&'p self) -> &'p [Timer<'p>] {
        self.timers.list(|| {
            let analysis = &self.analysis;
            let timeouts = analysis.effects(&analysis.holding_effects(|it| it == Effect::Timeout), Effect::Timeout);
            let raced = self.races().into_iter().flat_map(|race| self.timers_at(race));
            timeouts.into_iter().map(Timer::of_timeout).chain(raced).flat_map(|it| self.instances(it)).collect()
        })
    }

    pub(super) fn loose_timers(&'p self) -> &'p [LooseTimer] {
        let is_promise = |ty: &Ty| {
            let mut fields = ty.declared().into_iter().flat_map(|it| self.analysis.program.type_def(it).fields());
            fields.any(|it| self.resolver_in(self.analysis.types().field(it)) == Some(Resolver::Promise))
        };
        let loose = |timer: &Timer<'p>| {
            let is_wrapper = |it: Point| it.ty().is_open() || it.ty().is(Family::Future);
            let mut origins = timer.subject.trace(Path::new(), Reach::Frames, |it, _| is_wrapper(it));
            let subject = origins.next().map_or(timer.subject, |it| it.0);
            let receiver = if subject.core().is_read() { subject.core().operand(0) } else { subject };
            let (resolver, payload) = match receiver.ty().family() {
                _ if receiver.is(Effect::Park) || is_promise(receiver.ty()) => (Resolver::Promise, None),
                Some(Family::OneshotReceiver) => (Resolver::Oneshot, Some(receiver.ty().element())),
                Some(Family::Receiver) => (Resolver::Sender, Some(receiver.ty().element())),
                _ => return None,
            };
            let is_loose = resolver == Resolver::Promise || receiver.channels().is_empty();
            is_loose.then(|| LooseTimer { package: timer.at.anchor().function().package(), resolver, payload })
        };
        self.loose_timers.get(|| self.timers().iter().filter_map(loose).collect())
    }

    /// Those of production code.
    pub(super) fn races(&'p self) -> Vec<Point<'p>> {
        self.analysis.effects(&self.analysis.holding_effects(|it| it == Effect::Race), Effect::Race)
    }

    pub(super) fn timers_at(&'p self, step: Point<'p>) -> Vec<Timer<'p>> {
        match step.effect() {
            Some(Effect::Timeout) => vec![Timer::of_timeout(step)],
            Some(Effect::Race) => {
                let waits = step.branches().into_iter().filter(|(_, it)| self.sleep_in(*it).is_none());
                waits.filter_map(|(index, _)| self.timer_in_race(step, index as usize)).collect()
            }
            _ => Vec::new(),
        }
    }

    fn instances(&'p self, timer: Timer<'p>) -> Vec<Timer<'p>> {
        let (mut found, mut pending) = (Vec::new(), vec![timer]);
        while let Some(current) = pending.pop() {
            let is_given =
                |it: &Point| matches!(it.op(), Op::Parameter(_)) && it.caller().is_none() && it.routine().is_none();
            let is_helper = current.subject.work().iter().any(is_given);
            let callers = if is_helper { self.analysis.callers(current.at.anchor().function()) } else { Vec::new() };
            found.extend(callers.is_empty().then_some(current));
            let callers =
                callers.into_iter().filter(|it| current.at.stack().all(|own| own.function() != it.function()));
            for at in callers.filter_map(|it| current.at.called_from(it)) {
                pending.extend(self.timers_at(at).into_iter().find(|it| it.subject.id == timer.subject.id));
            }
        }
        found
    }
}
