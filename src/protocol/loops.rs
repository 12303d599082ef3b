//! Races that a loop runs again and again, and what that does to their timers and reads.

use rustc_hash::FxHashSet;

use super::Model;
use super::reuse::has_drop_guard;
use super::timers::Timer;
use crate::analysis::{Event, Next, Point, Reach, Summary, certain};
use crate::ir::Op;
use crate::knowledge::{Case, Effect, Family, Reading, names};

pub struct Starved<'p> {
    pub timer: Timer<'p>,
    /// The timer, or the call in the loop that makes it.
    pub site: Point<'p>,
    /// What wins the race, and so starts the timer again.
    pub rival: Point<'p>,
}

impl<'p> Point<'p> {
    /// Whether a loop goes on to another turn after this step has turned out so.
    pub(super) fn repeats(self, outcome: &[Case], head: Point<'p>) -> bool {
        if head.encloses(self) || !head.covers(self) {
            return self.walk(outcome, next_turn(head)).is_some();
        }
        // What a helper has done or gives back may well be what ends its caller's loop.
        let is_exit =
            |it: &Point| matches!(it.op(), Op::Break | Op::Return) && *it.operand(0).op() != Op::Wrap(Case::Err);
        let exit_tests: Vec<_> = head.turn().filter(is_exit).map(|it| it.to(it.node().guard).operand(0)).collect();
        let mut comes_back = |event| match event {
            Event::Step(step) if self.is_under(step) => Next::Found,
            Event::Step(step) if head.covers(step) => Next::Go,
            _ => Next::Stop,
        };
        self.walk_guessing(outcome, &|when| !exit_tests.contains(&when.operand(0)), &mut comes_back).is_some()
    }

    /// Whether any name that it is computed from says that it is meant to start again.
    pub(super) fn is_named_as_repeated(self) -> bool {
        self.made_from(Reach::Callers, |it| {
            !it.is_receiver()
                && !matches!(it.op(), Op::Effect(_))
                && (names::REPEATED.is_in(it.name())
                    || names::IDLE.is_in(it.name())
                    || names::HEARTBEAT.is_in(it.name()))
        })
        .is_some()
    }

    /// Whether it is a point in time, or what is left until one.
    pub(super) fn is_deadline(self) -> bool {
        self.made_from(Reach::Frames, |it| {
            it.is(Effect::Elapsed) || it.ty().is(Family::Instant) || matches!(it.op(), Op::Update(_))
        })
        .is_some()
    }
}

impl<'p> Timer<'p> {
    /// Its site, or else the call that leads to it, that is in a loop.
    pub(super) fn step_in_loop(self) -> Option<Point<'p>> {
        self.site().stack().find(|it| it.loops().next().is_some())
    }

    /// The loop that makes it anew, with its whole time, on each turn.
    pub(super) fn restarting_loop(self) -> Option<Point<'p>> {
        let step = self.step_in_loop()?;
        let head = step.loops().next()?;
        let is_fresh = |time: Point<'p>| match time.ty().is(Family::Instant) {
            true => time
                .origins(Reach::Frames)
                .all(|it| head.covers(it) && it.precedes(self.at) && it.operands().any(|it| it.core().is(Effect::Now))),
            false => !time.is_deadline(),
        };
        Some(head).filter(|head| {
            self.clock.stack().any(|it| head.encloses(it) && it.id <= step.id)
                && self.clock.effect().is_some()
                && is_fresh(self.limit())
        })
    }
}

impl<'p> Model<'p> {
    /// Whether no way leads to another turn of a loop after a timer in it fires.
    pub(super) fn leaves_loop(&'p self, timer: Timer<'p>, head: Point<'p>) -> bool {
        timer.after_firing(next_turn(head)).is_none()
    }

    /// Whether the same wait is always taken up again after a timer fires, with nothing changed.
    pub(super) fn only_paces(&'p self, timer: Timer<'p>) -> bool {
        let Some(head) = timer.at.loops().next() else { return false };
        let waited = timer.subject.core();
        let waited = if waited.is_read() { waited.operand(0).core() } else { waited };
        let ends = |event| match event {
            Event::Step(step) if step == timer.at => Next::Stop,
            Event::Step(step)
                if head.encloses(step)
                    && !self.resets.holds(step)
                    && !matches!(step.op(), Op::Update(_) | Op::Assign | Op::Panic) =>
            {
                Next::Go
            }
            _ => Next::Found,
        };
        waited.id < head.id && timer.after_firing(ends).is_none()
    }

    /// The timers that are meant to fire, and that other events keep from it.
    pub fn starved_timers(&'p self) -> Vec<Starved<'p>> {
        let starved = |race: Point<'p>| {
            let (head, branches) = (race.nearest_loop()?, race.branches());
            let timer_of = |(index, future): &(u32, Point<'p>)| {
                let awaited = future
                    .core()
                    .runs()
                    .into_iter()
                    .filter(|it| it.caller() == race.caller())
                    .flat_map(Point::steps)
                    .filter(|it| *it.op() == Op::Await);
                match awaited
                    .map(|it| it.operand(0))
                    .chain([*future])
                    .map(Point::core)
                    .find(|it| it.is(Effect::Timeout) && it.entry() == race.entry())
                {
                    Some(timeout) => Some((*index, Timer::of_timeout(timeout))),
                    None => Some((
                        *index,
                        Timer { at: race, subject: *future, clock: self.sleep_in(*future)?, branch: Some(*index) },
                    )),
                }
            };
            let mut timers = branches.iter().filter_map(timer_of).filter(|(_, it)| it.restarting_loop() == Some(head));
            timers.find_map(|(own, timer)| {
                let rivals: Vec<_> = branches
                    .iter()
                    .filter(|(index, it)| {
                        *index != own && race.repeats(&[Case::Nth(*index)], head) && !super::exchanges::is_shutdown(*it)
                    })
                    .collect();
                let is_faster = |future: Point<'p>| {
                    let period = future
                        .core()
                        .operand(0)
                        .origins(Reach::Anywhere)
                        .find(|it| it.is(Effect::Interval))
                        .map(|it| it.last_operand().constant());
                    match (period, timer.limit().constant()) {
                        (Some(Some(period)), Some(limit)) => period < limit,
                        (Some(Some(period)), None) => period < 1.0,
                        _ => false,
                    }
                };
                let proof = rivals.iter().find(|(_, it)| it.core().is(Effect::Tick) && is_faster(*it));
                let is_meant_to_fire = || {
                    timer.branch.is_some()
                        && timer.limit().made_from(Reach::Callers, |it| names::IDLE.is_in(it.name())).is_none()
                        && self.does_chore(race, own, head)
                };
                let traffic = || {
                    rivals
                        .iter()
                        .find(|(_, it)| it.work().into_iter().any(|it| self.reads.holds(it)))
                        .filter(|_| is_meant_to_fire())
                };
                let site = timer.clock.stack().find(|it| it.function() == race.function() || head.encloses(*it))?;
                Some(Starved { timer, site, rival: proof.or_else(traffic)?.1 })
            })
        };
        let has_timer = |it: &Point<'p>| it.loops().next().is_some() || !self.timers_at(*it).is_empty();
        certain(self.races().into_iter().filter(has_timer).flat_map(|it| self.in_its_loop(it)), starved)
    }

    /// A step as the loop sees it that it is in, or whose turn is all that its function is for.
    pub(super) fn in_its_loop(&'p self, step: Point<'p>) -> Vec<Point<'p>> {
        step.in_callers(|it| match it.anchor() {
            _ if it.loops().next().is_some() => Next::Found,
            // Each item of a `for` is a piece of work of its own.
            top if top.loops().next().is_some_and(|head| head.operands().len() > 0) => Next::Stop,
            top if top.loops().next().is_some() => Next::Found,
            top if !self.follows_write(top) && top.starters().len() == 1 => Next::Go,
            _ => Next::Stop,
        })
    }

    /// Whether a branch drops entries by their age, or sends a heartbeat, and no other part of the loop does.
    fn does_chore(&'p self, race: Point<'p>, branch: u32, head: Point<'p>) -> bool {
        let after = |branch: u32| {
            let mut steps = Vec::new();
            race.walk(&[Case::Nth(branch)], |event| match event {
                Event::Step(step) if !race.is_under(step) && head.covers(step) => {
                    steps.extend(race.stack().any(|it| it.entry() == step.entry()).then_some(step));
                    Next::Go
                }
                _ => Next::Stop,
            });
            steps
        };
        let others = race.branches().into_iter().filter(|(index, _)| *index != branch);
        let others: FxHashSet<_> = others.flat_map(|(index, _)| after(index)).collect();
        let is_sweep = |it: Point<'p>| {
            it.is(Effect::Retain)
                && it
                    .last_operand()
                    .made_from(Reach::Frames, |it| {
                        it.is(Effect::Elapsed) || it.is(Effect::Now) || it.is(Effect::IsGone)
                    })
                    .is_some()
        };
        let is_reaper = |it: Point<'p>| {
            self.stores()
                .iter()
                .any(|store| store.is_access(it) && store.reaper().is_some_and(|own| own.site() == it.site()))
        };
        let is_constant = |message: Point<'p>| {
            message
                .made_from(Reach::Frames, |it| matches!(it.op(), Op::Parameter(_) | Op::Field(_) | Op::Effect(_)))
                .is_none()
        };
        let is_heartbeat = |it: Point<'p>| match it.op() {
            Op::Effect(Effect::Send) => {
                it.last_operand().made_from(Reach::Frames, |it| names::HEARTBEAT.is_in(it.name())).is_some()
                    || (it.operand(0).ty().is(Family::Connection)
                        && is_constant(it.last_operand())
                        && race.repeats(&[Case::Nth(branch)], head))
            }
            Op::Call(_) => names::HEARTBEAT.is_in(it.name()) && self.writes.holds(it),
            _ => false,
        };
        let chores = Summary::new(|it: Point<'p>| is_sweep(it) || is_heartbeat(it) || is_reaper(it));
        let is_done_each_turn = |level: Point<'p>| {
            let mut beside = level.steps().filter(|it| head.covers(*it) && it.node().guard == level.node().guard);
            beside.any(|it| it != level && chores.holds(it))
        };
        after(branch).into_iter().any(|it| !others.contains(&it) && chores.holds(it))
            && !race.stack().any(is_done_each_turn)
    }

    /// The races in which a read that keeps what it has so far can lose, while the loop reads on: the race, the read
    /// and the rival.
    pub fn torn_reads(&'p self) -> Vec<[Point<'p>; 3]> {
        let replaces = Summary::new(|it: Point| it.is(Effect::Close) || it.is(Effect::Connect));
        let torn = |race: Point<'p>| {
            let (head, branches) = (race.nearest_loop()?, race.branches());
            branches.iter().filter(|(_, future)| head.covers(future.core())).find_map(|(own, future)| {
                let work = future.work().into_iter().filter(|it| head.covers(*it));
                let read = self
                    .reads
                    .all(work)
                    .into_iter()
                    .find(|it| loses_data(*it, race, head) && !it.stack().any(has_drop_guard))?;
                let goes_on = |(index, it): &&(u32, Point<'p>)| {
                    index != own
                        && !super::exchanges::is_shutdown(*it)
                        && race.repeats(&[Case::Nth(*index)], head)
                        && race
                            .walk(&[Case::Nth(*index)], |event| match event {
                                Event::Step(step) if race.is_under(step) => Next::Found,
                                Event::Step(step) if head.covers(step) && !replaces.holds(step) => Next::Go,
                                _ => Next::Stop,
                            })
                            .is_some()
                };
                Some([race, read, branches.iter().find(goes_on)?.1]).filter(|_| race.repeats(&[Case::Nth(*own)], head))
            })
        };
        certain(self.races().into_iter().flat_map(|it| self.in_its_loop(it)), torn)
    }
}

fn next_turn<'p>(head: Point<'p>) -> impl Fn(Event<'p>) -> Next {
    move |event| match event {
        Event::Step(step) if step.site() == head.site() => Next::Found,
        Event::Step(step) if step.function() != head.function() || head.encloses(step) => Next::Go,
        _ => Next::Stop,
    }
}

fn loses_data<'p>(read: Point<'p>, race: Point<'p>, head: Point<'p>) -> bool {
    let outlives_turn = |value: Point<'p>| value.origins(Reach::Frames).all(|it| !head.covers(it));
    let is_awaited = read.caller() == race.caller() || read.users().any(|it| *it.op() == Op::Await);
    // A person types a line at a time, and no frames.
    let is_terminal = || {
        let is_stdin = |it: Point| it.name() == "stdin" && *it.op() == Op::Foreign { is_method: false };
        read.operand(0).origins(Reach::Callers).any(|it| is_stdin(it) || it.operands().any(|it| is_stdin(it.core())))
    };
    let keeps_part = match read.effect() {
        // tokio documents that `read_until` leaves what it has read in the buffer.
        Some(Effect::Read(Reading::Whole)) => read.name() != "read_until" || !outlives_turn(read.last_operand()),
        Some(Effect::Read(Reading::Exact)) => !matches!(read.name(), "read_u8" | "read_i8"),
        _ => false,
    };
    keeps_part && is_awaited && outlives_turn(read.operand(0)) && !is_terminal()
}
