//! How tests depend on the wall clock, and the constants that hold timeouts.

use super::Model;
use crate::analysis::{Fate, Following, Point, Reach};
use crate::hir::Func;
use crate::ir::{Literal, Op};
use crate::knowledge::names::{self, Concept};
use crate::knowledge::{Case, Effect, Family, Reading};
use crate::syntax::outline::Clock;
use crate::syntax::tree::Operator;

#[derive(Clone, Copy)]
pub struct Test<'p> {
    model: &'p Model<'p>,
    entry: Point<'p>,
    clock: Clock,
}

/// A constant time, and the call or field that a test gives it to.
#[derive(Clone, Copy)]
pub struct Timing<'p> {
    pub at: Point<'p>,
    value: Point<'p>,
    pub time: f64,
    /// Whoever runs `at` sits through it.
    is_in_place: bool,
}

impl<'p> Timing<'p> {
    fn of(at: Point<'p>, value: Point<'p>) -> Option<Timing<'p>> {
        let unit = if matches!(value.ty().family(), Some(Family::Number(_))) {
            names::unit_of(at.name()).or(names::unit_of(value.name()))?
        } else {
            1.0
        };
        Some(Timing {
            at,
            value,
            time: value.constant().filter(|it| *it > 0.0)? * unit,
            is_in_place: at.is(Effect::Sleep),
        })
    }

    /// No paused clock stops it.
    pub fn blocks_thread(self) -> bool {
        is_blocking(self.at)
    }
}

impl<'p> Model<'p> {
    pub fn tests(&'p self) -> impl Iterator<Item = Test<'p>> {
        self.analysis.program.functions().filter(|it| it.role() <= crate::base::Role::Test).filter_map(|function| {
            let (clock, entry) = (function.decl().test_clock?, self.analysis.entry(function.id)?);
            Some(Test {
                model: self,
                entry,
                clock: if entry.all().any(|it| it.is(Effect::PauseClock)) { Clock::Paused } else { clock },
            })
        })
    }

    /// The production constants that limit a wait, or are named so and used.
    pub fn timeout_constants(&'p self) -> Vec<Func<'p>> {
        let (analysis, types) = (&self.analysis, self.analysis.types());
        let limits = self.timers().iter().flat_map(|it| it.limit().numbers(Reach::Frames).constants);
        let named = analysis.program.functions().filter(|it| {
            it.is_constant()
                && it.is_production()
                && names::TIME_LIMIT.is_in(it.name())
                && !analysis.uses_of(*it).is_empty()
        });
        let holds_time =
            |it: &Func<'p>| types.signature(*it).output.is(Family::Duration) || names::unit_of(it.name()).is_some();
        let mut constants: Vec<_> = limits.chain(named).filter(holds_time).collect();
        constants.sort_by_key(|it| it.id);
        constants.dedup();
        constants
    }

    /// Whether a constant has a value of its own, and no comment that says where it comes from.
    pub fn is_unexplained(&'p self, constant: Func<'p>) -> bool {
        let numbers = self.analysis.entry(constant.id).map(|it| it.exit().numbers(Reach::Frames));
        numbers.is_some_and(|it| it.most().is_some() && it.constants.is_empty())
            && crate::knowledge::reason_in(constant.comments(), &[constant.name()]).is_none()
    }
}

impl<'p> Test<'p> {
    fn sleeps(self) -> impl Iterator<Item = Point<'p>> {
        let is_raced = |it: Point| it.flow(Following::Downward).uses.iter().any(|it| it.user.is(Effect::Race));
        self.entry.all().filter(move |it| {
            it.is(Effect::Sleep)
                && (self.clock == Clock::Wall || is_blocking(*it))
                && !is_polling(*it)
                && !is_raced(*it)
        })
    }

    /// The sleeps of the test's own task that take real time, each with the assertion that follows it.
    pub fn sleeps_before_assertions(self) -> Vec<(Point<'p>, Point<'p>)> {
        let is_own = |it: &Point| it.routine().is_none_or(|it| it.users().any(|it| it.is(Effect::BlockOn)));
        let assertion = |sleep: Point<'p>| {
            let mut later = sleep.steps_until(sleep.exit().id).take_while(|it| !it.is(Effect::Sleep));
            later
                .find(|it| *it.op() == Op::Panic && it.name().starts_with("assert"))
                .filter(|it| !asserts_nothing_happened(*it))
        };
        self.sleeps().filter(is_own).filter_map(|sleep| Some((sleep, assertion(sleep)?))).collect()
    }

    /// Each timeout that it sets, with the closest delay that runs against it.
    pub fn races(self) -> Vec<(Timing<'p>, Timing<'p>)> {
        let delays = self.delays();
        // The search for timeouts can cover all the code under test.
        if delays.is_empty() {
            return Vec::new();
        }
        let closest = |timeout: Timing<'p>| {
            let rivals = delays.iter().filter(|delay| self.runs_against(timeout, **delay));
            Some((
                timeout,
                *rivals.min_by(|a, b| (a.time - timeout.time).abs().total_cmp(&(b.time - timeout.time).abs()))?,
            ))
        };
        self.timeouts().into_iter().filter_map(closest).collect()
    }

    /// Where the times that it waits on are made from one of these constants.
    pub fn waits_on(self, constants: &[Func<'p>]) -> Vec<(Point<'p>, Func<'p>)> {
        let named = |step: Point<'p>| {
            let Op::Item(id) = step.op() else { return None };
            constants.iter().find(|it| it.id == *id && it.is_production() && step.function() == self.entry.function())
        };
        let mut uses = Vec::new();
        if self.entry.all().any(|it| named(it).is_some()) {
            for timing in self.timeouts().into_iter().chain(self.delays()) {
                timing.value.ingredients(Reach::Frames, |it| {
                    uses.extend(named(it).map(|constant| (it, *constant)));
                    !matches!(it.op(), Op::Item(_))
                });
            }
        }
        uses.sort_by_key(|(it, _)| it.id);
        uses.dedup();
        uses
    }

    fn runs_against(self, timeout: Timing<'p>, delay: Timing<'p>) -> bool {
        // The test's own pause comes before or after a wait, but a configured timeout goes on running through it.
        let is_wait = !self.model.timers_at(timeout.at).is_empty()
            || timeout.value.origins(Reach::Frames).all(|it| it.function() != self.entry.function());

        delay.at != timeout.at
            && !(is_wait && delay.is_in_place && delay.at.routine().is_none())
            && are_in_one_scenario(timeout, delay)
    }

    fn timeouts(self) -> Vec<Timing<'p>> {
        let steps = || self.entry.all().filter(|_| self.clock == Clock::Wall);
        let direct = steps()
            .flat_map(|it| self.model.timers_at(it).into_iter().take(1))
            .filter_map(|it| Timing::of(it.at, it.limit()));
        let mut found: Vec<_> =
            direct.chain(steps().flat_map(|it| self.given_times(it, names::TIME_LIMIT, Effect::Timeout))).collect();
        if found.is_empty() {
            // The code under test has a constant timeout of its own.
            let inner = |call: Point<'p>| {
                let own = call
                    .callees()
                    .filter(|it| it.function().is_production())
                    .flat_map(|it| self.model.timing.all(it.steps()));
                own.filter(|it| it.is(Effect::Timeout)).find_map(|it| Timing::of(call, it.last_operand()))
            };
            found.extend(steps().find_map(inner));
        }
        found
    }

    fn delays(self) -> Vec<Timing<'p>> {
        let direct = self.sleeps().filter_map(|it| Timing::of(it, it.last_operand()));
        let stubs = self.entry.all().filter(|_| self.clock == Clock::Wall);
        direct.chain(stubs.flat_map(|it| self.given_times(it, names::DELAY, Effect::Sleep))).collect()
    }

    /// The times that a call, field or assignment is given, for the purpose that its name or the callee's use shows.
    fn given_times(self, step: Point<'p>, concept: Concept, effect: Effect) -> Vec<Timing<'p>> {
        match step.op() {
            Op::Member if concept.is_in(step.name()) => Timing::of(step, step.operand(0)).into_iter().collect(),
            Op::Assign if concept.is_in(step.operand(0).name()) => {
                Timing::of(step.operand(0), step.operand(1)).into_iter().collect()
            }
            Op::Call(_) | Op::Foreign { .. } => {
                let is_stub = |it: &Point| !it.function().is_production();
                let is_given = |it: &Point<'p>| {
                    it.last_operand()
                        .made_from(Reach::Frames, |it| {
                            it.caller().is_none()
                                && it.ty().is(Family::Duration)
                                && step.operands().any(|own| own == it)
                        })
                        .is_some()
                };
                let inner = step.callees().flat_map(Point::all).filter(|it| it.is(effect) && !is_polling(*it));
                let used: Vec<_> = inner
                    .filter(|it| if effect == Effect::Sleep { is_stub(it) } else { is_given(it) })
                    .filter_map(|it| {
                        Some(Timing {
                            is_in_place: it.routine().is_none() && step.users().all(|it| *it.op() == Op::Await),
                            ..Timing::of(step, it.last_operand())?
                        })
                    })
                    .collect();
                let is_named = |index: usize| {
                    concept.is_in(step.name())
                        || step.callees().any(|it| concept.is_in(it.function().parameter_name(index)))
                };
                let named = step.operands().enumerate().filter(|(index, _)| used.is_empty() && is_named(*index));
                named.filter_map(|(_, it)| Timing::of(step, it)).collect::<Vec<_>>().into_iter().chain(used).collect()
            }
            _ => Vec::new(),
        }
    }
}

fn is_blocking(sleep: Point) -> bool {
    sleep.is(Effect::Sleep)
        && sleep.users().all(|it| matches!(it.op(), Op::Exit | Op::Merge))
        && (sleep.fate() == Fate::Here)
}

fn is_polling(sleep: Point) -> bool {
    let is_read = |value: Point| {
        value.core().is_read() || (*value.core().op() == Op::Await && value.core().operand(0).core().is_read())
    };
    let is_end_of_source = |jump: Point| {
        let outcome = jump.guards().next().and_then(|(test, holds)| test.outcome(holds));
        *jump.op() == Op::Break && outcome.is_some_and(|(value, failed)| failed && is_read(value))
    };
    let is_for_each_item = |head: Point| {
        let jumps: Vec<_> = head.turn().filter(|it| matches!(it.op(), Op::Break | Op::Return)).collect();
        jumps.iter().all(|it| is_end_of_source(*it)) && (head.operands().len() > 0 || !jumps.is_empty())
    };
    !sleep.loops().all(is_for_each_item)
}

/// Only waiting can show that something does not happen.
fn asserts_nothing_happened(failure: Point) -> bool {
    let Some((test, fails_when)) = failure.guards().next() else { return false };
    let is_nothing = |it: Point| {
        matches!(it.core().op(), Op::Literal(Literal::Int(0) | Literal::Bool(false)) | Op::Wrap(Case::None))
            || it.made_from(Reach::Frames, |it| it.name() == "Empty").is_some()
    };
    let is_poll = || test.made_from(Reach::Frames, |it| it.is(Effect::Read(Reading::Ready))).is_some();
    match test.op() {
        Op::Binary(Operator::Equal) => !fails_when && test.operands().any(is_nothing),
        Op::Effect(Effect::IsEmpty) | Op::Is(Case::Pending) => !fails_when,
        Op::Is(case) if case.is_failure() => !fails_when && (test.name() != "is_err" || is_poll()),
        Op::Is(_) | Op::Binary(_) => test.name() == "Empty",
        _ => fails_when,
    }
}

/// One test often holds several scenarios, each in a bare block with locals of its own.
fn are_in_one_scenario<'p>(a: Timing<'p>, b: Timing<'p>) -> bool {
    let (first, last) = (a.at.id.min(b.at.id), a.at.id.max(b.at.id));
    let ends_between = |it: Point| matches!(it.op(), Op::Local { scope_end } if (first..last).contains(scope_end) && it.node().guard == a.at.to(first).node().guard && it.routine().is_none() && it.node().turn == 0 && it.id < first);
    !a.at.all().any(ends_between)
}
