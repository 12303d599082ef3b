//! Limits on each read that stand in for a limit on the whole reply.

use super::Model;
use super::timers::Timer;
use crate::analysis::{Event, Next, Point, Reach, Summary, certain};
use crate::base::some_and_all;
use crate::ir::Op;
use crate::knowledge::{Case, Effect, Family, Reading};

pub struct ReadLimit<'p> {
    pub site: Point<'p>,
    pub whole_read: Point<'p>,
}

impl<'p> Model<'p> {
    pub fn socket_read_limits(&'p self) -> Vec<ReadLimit<'p>> {
        let limit = |(option, uses): (Point<'p>, Vec<Point<'p>>)| {
            let is_rearmed = |it: &Point<'p>| it.is(Effect::ReadLimit) && it.last_operand().is_deadline();
            // A setter of the option offers just what its name says, and leaves the choice to its caller.
            let is_setter = option.last_operand().own_parameter().is_some()
                && option.function().decl().has_receiver
                && option.starters().is_empty()
                && option.steps().all(|it| !it.is_read());
            if is_setter || uses.iter().chain([&option]).any(is_rearmed) {
                return None;
            }
            let is_asked = uses.iter().any(|it| it.is(Effect::Send));
            let whole_read =
                uses.into_iter().find(|it| self.reads_whole_reply(*it, is_asked) && !has_deadline(*it, None))?;
            // Asked last, because it reads the callers.
            (!option.last_operand().is_named_as_repeated()).then_some(ReadLimit { site: option, whole_read })
        };
        certain(self.socket_limits(), limit)
    }

    fn reads_whole_reply(&'p self, read: Point<'p>, is_asked: bool) -> bool {
        let is_served = |head: Point<'p>| {
            head.turn().any(|it| self.writes.holds(it) && it.id > read.id) || !ends_with_result(read, &[read], head)
        };
        match (read.effect(), read.loops().next()) {
            (Some(Effect::Read(Reading::Whole)), None) => true,
            // A wrapper that is itself a reader is read to the end wherever it goes.
            (Some(Effect::Read(_)), None) if read.function().trait_name() == Some("Read") => {
                let analysis = &self.analysis;
                let whole = analysis.effects(
                    &analysis.holding_effects(|it| it == Effect::Read(Reading::Whole)),
                    Effect::Read(Reading::Whole),
                );
                whole.iter().any(|it| it.function().package() == read.function().package())
            }
            (Some(Effect::Read(Reading::Whole | Reading::Line | Reading::Message)), Some(head)) => {
                is_asked && !is_served(head) && !read.repeats(&[Case::Err], head) && !read.name().starts_with("recv")
            }
            _ => false,
        }
    }

    /// Timers that start again on each turn of a loop that waits for one reply.
    pub fn restarted_reply_timers(&'p self) -> Vec<ReadLimit<'p>> {
        let limit = |timer: &Timer<'p>| {
            let step = timer.step_in_loop()?;
            let head = timer.restarting_loop().filter(|it| it.operands().len() == 0)?;
            let whole_read = *self.reads.all(timer.subject.work().into_iter()).first()?;
            let failure = |event| match event {
                Event::Step(step)
                    if matches!(step.op(), Op::Wrap(case) if case.is_failure()) || *step.op() == Op::Panic =>
                {
                    Next::Found
                }
                Event::Step(step)
                    if step != head.exit()
                        && (head.encloses(step)
                            || step.function() != head.function()
                            || !matches!(step.op(), Op::When(_))) =>
                {
                    Next::Go
                }
                _ => Next::Stop,
            };
            let fails = self.leaves_loop(*timer, head) && timer.after_firing(failure).is_some();
            let asks_again = head
                .turn()
                .any(|it| self.writes.holds(it) && (it.dominates(step) || timer.subject.work().contains(&it)));
            let is_one_reply = fails && !asks_again && ends_with_result(step, &[whole_read], head);
            let is_bounded = || {
                has_deadline(step, Some(*timer)) || self.is_under_timer(head) || timer.limit().is_named_as_repeated()
            };
            let site = if timer.branch.is_some() && timer.site() == timer.at { timer.clock } else { timer.site() };
            (is_one_reply && !is_bounded()).then_some(ReadLimit { site, whole_read })
        };
        certain(self.timers(), |it| self.in_looping_callers(*it).iter().find_map(limit))
    }

    /// A timer as each loop sees it that calls a helper to make one timed read. Else the timer itself.
    fn in_looping_callers(&'p self, timer: Timer<'p>) -> Vec<Timer<'p>> {
        if timer.branch.is_some() || !timer.subject.work().iter().any(|it| it.is_read()) {
            return vec![timer];
        }
        let timeouts = timer.at.in_callers(|it| match Timer::of_timeout(it).step_in_loop() {
            Some(_) => Next::Found,
            None if self.follows_write(it.anchor()) => Next::Stop,
            None => Next::Go,
        });
        timeouts.into_iter().map(Timer::of_timeout).collect()
    }

    pub(super) fn is_under_timer(&'p self, step: Point<'p>) -> bool {
        let is_timed = |it: Point<'p>| {
            it.flow(crate::analysis::Following::Downward)
                .uses
                .iter()
                .any(|used| used.path.len() <= 1 && !self.timers_at(used.user).is_empty())
        };
        step.parents().into_iter().any(|it| it.above(|it| is_timed(it).then_some(())).is_some())
    }
}

/// Whether the loop can end, with success, because of what a read brought.
fn ends_with_result<'p>(read: Point<'p>, reads: &[Point<'p>], head: Point<'p>) -> bool {
    let is_failure = |it: Point| matches!(it.op(), Op::Wrap(case) if case.is_failure());
    let is_result = |exit: Point<'p>| {
        let value = exit.operand(0).core();
        let has_value = !(value.is_nothing() || (*value.op() == Op::Wrap(Case::Ok) && value.operand(0).is_nothing()));
        let is_on_content = || {
            exit.guards().next().is_some_and(|(test, holds)| {
                let may_be_of_read = (head.encloses(test) && exit.id > read.id) || test.depends_on(read);
                let is_failure = test.outcome(holds).is_some_and(|(_, failed)| failed);
                may_be_of_read && !is_failure && !test.operand(0).is(Effect::Race)
            })
        };
        !is_failure(value) && ((has_value && exit.id > read.id) || (is_on_content() && gathers_result(head)))
    };
    let exits = head.turn().filter(|it| matches!(it.op(), Op::Return | Op::Break));
    let counts = head.steps_until(read.id).filter(|it| {
        matches!(it.op(), Op::Binary(op) if op.is_ordering())
            && it.dominates(read)
            && it.operands().all(|it| it.field().is_none())
    });
    // So many whole messages, one on each turn, take no longer than so many limits.
    let is_of_messages = |count: Point<'p>| {
        let is_counted = |list: Point<'p>| {
            let is_step = |change: Point<'p>| {
                change.increment().and_then(Point::constant) == Some(1.0) && head.always_passes(change)
            };
            count.operands().map(Point::core).any(|it| {
                (it.is(Effect::Length) && it.operand(0).core() == list.core())
                    || some_and_all(it.assignments(), is_step)
            })
        };
        let keeps = |push: Point<'p>| {
            matches!(push.effect(), Some(Effect::Push(_)))
                && is_counted(push.operand(0))
                && !push.last_operand().ty().is(Family::Number(8))
                && head.always_passes(push)
        };
        reads.iter().all(|it| it.is(Effect::Read(Reading::Message)) && it.operands().len() == 1)
            && head.turn().any(keeps)
    };
    let is_counted = || counts.into_iter().any(|it| !is_of_messages(it));
    let is_buffer = |place| {
        reads.iter().any(|it| it.operands().len() > 1 && it.last_operand().places(Reach::Frames).contains(&place))
    };
    let is_on_buffer = || {
        let mut tests = read.causes().take_while(|it| head.encloses(*it));
        tests.any(|test| test.operands().flat_map(|it| it.places(Reach::Frames)).any(is_buffer))
    };
    exits.into_iter().any(is_result) || is_counted() || is_on_buffer()
}

/// Whether a loop fills something that is used once it is over, in a routine that gives a value back.
fn gathers_result<'p>(head: Point<'p>) -> bool {
    let fills = |it: &Point| match it.op() {
        Op::Call(_) | Op::Foreign { is_method: true } => it.operands().len() > 1,
        op => matches!(op, Op::Lend | Op::Assign | Op::Update(_) | Op::Effect(Effect::Push(_) | Effect::Insert)),
    };
    let end = head.turn_end().unwrap_or(head.id);
    let is_used_later = |place: Point<'p>| match place.op() {
        Op::Local { .. } => {
            place.users().any(|it| it.id > end) || (place.core().passing().is_some() && place.ty().is(Family::Queue))
        }
        _ => head.to(end).steps_until(head.exit().id).any(|it| it.op() == place.op()),
    };
    let can_hold_data = |it: &Point| it.ty().family().is_none_or(|it| it.is_container() || it == Family::Text);
    let mut filled = head.turn().filter(fills).map(|it| it.operand(0)).filter(can_hold_data).filter_map(whole_of);
    let is_value =
        |it: Point| !matches!(it.core().op(), Op::Wrap(case) if case.is_failure() || it.core().operand(0).is_nothing());
    head.exit().operands().any(|it| it.id > end && is_value(it)) && filled.any(is_used_later)
}

/// The local, or the field of `self`, that a place is a part of.
fn whole_of(part: Point<'_>) -> Option<Point<'_>> {
    let mut around = std::iter::successors(Some(part), |it| Some(it.operand(0)).filter(|it| !it.is_nothing()));
    let is_whole = |it: &Point| {
        matches!(it.op(), Op::Local { .. }) || (it.field().is_some() && it.operand(0).core().is_receiver())
    };
    around.find(is_whole).filter(|it| !it.core().is_receiver())
}

/// Whether a loop around it looks at the clock to decide whether to go on, other than to start this timer.
fn has_deadline<'p>(step: Point<'p>, timer: Option<Timer<'p>>) -> bool {
    let start = timer.and_then(|it| it.limit().made_from(Reach::Frames, |it| it.is(Effect::Now)));
    let clock = Summary::new(|it: Point<'p>| (it.is(Effect::Now) && Some(it) != start) || it.is(Effect::Elapsed));
    let checks = |head: Point<'p>| {
        head.turn().any(|it| {
            matches!(it.op(), Op::When(_))
                && it.operand(0).made_from(Reach::Frames, |it| !it.ty().is(Family::Future) && clock.holds(it)).is_some()
        })
    };
    step.above(|it| it.loops().find(|head| checks(*head)).map(drop)).is_some()
}
