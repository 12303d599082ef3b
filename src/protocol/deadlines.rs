//! The limits that functions are given, and what they hand to the waits below them.

use rustc_hash::FxHashSet;

use super::Model;
use super::timers::Timer;
use crate::analysis::{Following, Point, Reach, Tracer, certain};
use crate::hir::Func;
use crate::ir::Op;
use crate::knowledge::{Effect, Family, Ty, names};
use crate::syntax::tree::Operator;

/// A limit that a function is given.
pub struct Budget<'p> {
    /// The parameter's local, or the read of its field.
    pub given: Point<'p>,
    /// The waits that get a constant in its place.
    pub ignored_by: Vec<(Point<'p>, f64)>,
    /// The waits that get all of it after another has, each with that other.
    pub spent_again_by: Vec<(Point<'p>, Point<'p>)>,
}

impl Budget<'_> {
    /// How often one call can spend it, if that is a number.
    pub fn times(&self) -> Option<usize> {
        let earlier = |site: &Point| {
            self.spent_again_by.iter().find(|(own, _)| own.site() == site.site()).map(|(_, earlier)| *earlier)
        };
        let chains = self.spent_again_by.iter().map(|(site, first)| {
            (site != first)
                .then(|| std::iter::successors(Some(*site), |it| earlier(it).filter(|next| next.id < it.id)).count())
        });
        chains.collect::<Option<Vec<_>>>()?.into_iter().max()
    }
}

impl<'p> Model<'p> {
    pub fn budgets(&'p self) -> Vec<Budget<'p>> {
        let (analysis, types) = (&self.analysis, self.analysis.types());
        let is_time = |ty: &Ty, name: &str| {
            let ty = types.inside_newtypes(ty);
            matches!(ty.family(), Some(Family::Duration | Family::Instant | Family::Number(_)))
                && (names::TIME_LIMIT.is_in(name) || (ty.is(Family::Duration) && names::BUDGET.is_in(name)))
        };
        let given_to = |function: Func<'p>| {
            let own = function.decl().parameters.iter().enumerate().filter(|(index, it)| {
                let name = function.parameter_name(*index);
                (names::TIME_LIMIT.is_in(name) || names::BUDGET.is_in(name))
                    && is_time(&types.written_in(function, &it.ty), name)
            });
            own.filter_map(|(index, _)| analysis.entry(function.id)?.parameter(index)?.first_local(&[]))
                .collect::<Vec<_>>()
        };
        let parameters = analysis.program.functions().filter(|it| it.is_production()).flat_map(given_to);
        let fields = analysis.program.fields().filter(|it| it.is_production() && is_time(types.field(*it), it.name()));
        let is_of_parameter = |read: &Point<'p>| {
            matches!(read.operand(0).core().op(), Op::Parameter(_))
                && !read.operand(0).core().is_receiver()
                && read.operand(0).core().routine().is_none()
        };
        let mut in_fields: Vec<_> = fields.flat_map(|it| analysis.reads(it)).filter(is_of_parameter).collect();
        in_fields.dedup_by(|a, b| a.function() == b.function() && a.field() == b.field());
        let is_for_whole = |it: &Point| !names::REPEATED.is_in(it.name()) && !names::IDLE.is_in(it.name());
        certain(parameters.chain(in_fields).filter(is_for_whole), |it| self.budget(it))
    }

    fn budget(&'p self, given: Point<'p>) -> Option<Budget<'p>> {
        let is_given = |it: Point<'p>| {
            it == given || (given.field().is_some() && it.field() == given.field() && it.function() == given.function())
        };
        let own_steps = given.all().filter(|it| {
            std::iter::successors(it.routine(), |it| it.routine()).all(|it| it.fate() == crate::analysis::Fate::Here)
        });
        let timers: Vec<(Point<'p>, Timer<'p>)> =
            own_steps.flat_map(|step| self.limited_waits(step).into_iter().map(move |it| (step, it))).collect();
        let uses = |timer: &Timer<'p>| timer.limit().made_from(Reach::Frames, is_given).is_some();
        let is_deadline = self.analysis.types().inside_newtypes(given.ty()).is(Family::Instant);
        let gets_all = |timer: &Timer<'p>| uses(timer) && is_whole(timer.limit(), &is_given) && !is_deadline;
        let covered: FxHashSet<_> =
            timers.iter().filter(|(_, it)| uses(it)).flat_map(|(_, it)| it.subject.work()).collect();
        let is_covered =
            |step: Point<'p>| covered.contains(&step) || step.routine().is_some_and(|it| covered.contains(&it));
        let full: Vec<_> = timers.iter().filter(|(step, it)| gets_all(it) && !is_covered(*step)).collect();
        let is_served = |step: Point<'p>| step.loops().any(|head| head.operands().len() == 0);

        let again = |(index, (step, timer)): (usize, &&(Point<'p>, Timer<'p>))| {
            let is_repeated = step.loops().next().is_some_and(|head| self.is_one_call(*timer, *step, head));
            let earlier =
                full[..index].iter().rev().filter(|(_, other)| other.start() != timer.start()).map(|(it, _)| *it).find(
                    |it| {
                        it != step
                            && it.entry() == step.entry()
                            && !is_served(*step)
                            && it.shares_way_with(*step)
                            && !are_concurrent(*it, *step)
                    },
                );
            Some((*step, earlier.or(is_repeated.then_some(*step))?))
        };
        let mut spent_again_by: Vec<_> = full.iter().enumerate().filter_map(again).collect();
        spent_again_by.dedup();
        // A wait that comes before the limited one prepares for it, and one after that has run out tidies up.
        let is_used_up = |step: Point<'p>| {
            let follows_expiry = |limited: Point<'p>| {
                step.guards().any(|(test, holds)| {
                    test.outcome(holds).is_some_and(|(value, failed)| failed && value.depends_on(limited))
                        || test.operand(0) == limited
                })
            };
            timers.iter().any(|(limited, it)| uses(it) && (limited.id > step.id || follows_expiry(*limited)))
        };
        // With more to its name, a limit that no timer here gets is meant for something else.
        let is_for_this_call = names::split(given.name()).next().is_some_and(|it| names::TIME_LIMIT.has(it))
            || timers.iter().any(|(_, it)| uses(it));
        let constant = |(step, timer): &(Point<'p>, Timer<'p>)| {
            let seconds = timer.limit().constant().filter(|_| is_for_this_call)?;
            let is_own_choice =
                timer.limit().origins(Reach::Frames).all(|it| it.caller().is_none() || it.function().is_constant())
                    || timer.limit().made_from(Reach::Frames, |it| it.name() == "unwrap_or").is_some();
            let is_aside = || {
                step.loops().next().is_some()
                    || step.guards().any(|(test, holds)| has_expired(test, holds, &is_given))
                    || is_used_up(*step)
                    || is_covered(*step)
                    || uses(timer)
                    || step.operands().any(|it| it.made_from(Reach::Frames, is_given).is_some())
                    || timer.limit().is_named_as_repeated()
            };
            (is_own_choice && !is_aside()).then_some((*step, seconds))
        };
        let mut ignored_by: Vec<_> = timers.iter().filter_map(constant).collect();
        ignored_by.dedup_by_key(|(step, _)| *step);
        Some(Budget { given, ignored_by, spent_again_by })
    }

    /// The timers that a step is, or that the function it calls sets.
    fn limited_waits(&'p self, step: Point<'p>) -> Vec<Timer<'p>> {
        let takes_time = |call: Point<'p>| {
            call.callees().any(|it| {
                self.analysis.types().signature(it.function()).parameters.iter().any(|it| it.is(Family::Duration))
            })
        };
        // A twin that only supplies the time, itself or through others that only forward to it.
        let forwarded = |call: &Point<'p>| {
            call.callees().filter(|entry| entry.caller() == Some(*call)).find_map(|entry| {
                let mut calls = entry.steps().filter(|it| matches!(it.op(), Op::Call(_)));
                calls.next().filter(|it| it.operand(0).core().is_receiver() && calls.next().is_none())
            })
        };
        match step.op() {
            Op::Call(_) if std::iter::successors(Some(step), forwarded).any(takes_time) => self
                .timing
                .all([step].into_iter())
                .into_iter()
                .filter(|it| {
                    it.is(Effect::Timeout)
                        && !is_setting(*it)
                        && it.stack().take_while(|it| *it != step).all(|it| it.loops().next().is_none())
                })
                .map(Timer::of_timeout)
                .take(1)
                .collect(),
            _ => self.timers_at(step).into_iter().take(1).filter(|it| !is_setting(it.at)).collect(),
        }
    }

    /// Whether the turns of a loop are steps towards one result, and not each a piece of work of its own.
    fn is_one_call(&'p self, timer: Timer<'p>, step: Point<'p>, head: Point<'p>) -> bool {
        let is_put_by =
            step.ty().is(Family::Future) && step.users().any(|it| matches!(it.effect(), Some(Effect::Push(_))));
        let start = timer.start();
        let is_made_each_turn = head.covers(start) && (start == timer.clock || start.precedes(timer.at)) && !is_put_by;
        let is_finite = step.loops().all(|it| it.operands().len() > 0);
        let connects = timer.subject.work().iter().any(|it| it.is(Effect::Connect));
        let gathers = || !head.turn().any(|it| self.writes.holds(it)) && timer.subject.is_read();
        is_made_each_turn
            && ((timer.subject.is(Effect::Park) && self.leaves_or_tests(timer))
                || (is_finite && (connects || gathers())))
    }

    fn leaves_or_tests(&'p self, timer: Timer<'p>) -> bool {
        timer.at.users().next().is_some()
            && timer.at.flow(Following::Parts).uses.iter().any(|it| it.user.name() == "timed_out")
    }
}

/// Whether a timeout only goes into something that a library builds, and nothing waits under it here.
fn is_setting(timeout: Point) -> bool {
    let waits = |it: &Point| *it.op() == Op::Await || it.effect().is_some_and(|it| it != Effect::Timeout);
    let only_builds = || {
        let users = timeout.open().flow(Following::Downward).uses.into_iter().filter(|it| it.path.is_empty());
        let users: Vec<_> = users.map(|it| it.user).filter(|it| it.function() == timeout.function()).collect();
        users.iter().any(|it| it.name() == "build") && !users.iter().any(waits)
    };
    matches!(timeout.operand(0).core().op(), Op::Foreign { .. }) && only_builds()
}

/// Whether a test of the clock against the given limit, with this result, says that no time is left.
fn says_expired<'p>(test: Point<'p>, holds: bool, is_given: &dyn Fn(Point<'p>) -> bool) -> bool {
    test.ordered(holds).is_some_and(|(limit, clock)| {
        matches!(clock.core().effect(), Some(Effect::Now | Effect::Elapsed))
            && limit.made_from(Reach::Frames, is_given).is_some()
    })
}

/// The same, also where that test is in a helper.
fn has_expired<'p>(test: Point<'p>, holds: bool, is_given: &dyn Fn(Point<'p>) -> bool) -> bool {
    let Some((result, has_failed)) = test.outcome(holds) else {
        return test.origins(Reach::Frames).any(|it| says_expired(it, holds, is_given));
    };
    let gives_up =
        |call: Point<'p>| call.runs().into_iter().flat_map(Point::steps).any(|it| says_expired(it, true, is_given));
    has_failed && result.comes_from(Reach::Frames, gives_up)
}

/// Whether a time is the given one itself, perhaps in other units or as a point that far from now.
fn is_whole<'p>(time: Point<'p>, is_given: &dyn Fn(Point<'p>) -> bool) -> bool {
    let is_lent = |it: Point<'p>| it.ty().is(Family::Duration) && it.users().any(|it| *it.op() == Op::Lend);
    let (mut pending, mut tracer, mut is_found) = (vec![time], Tracer::default(), false);
    while let Some(time) = pending.pop() {
        for (end, _) in tracer
            .trace(time, Reach::Frames, |it, _| !is_given(it) && !is_lent(it) && it.extreme() != Some(Effect::Min))
        {
            match end.op() {
                _ if is_lent(end) => return false,
                _ if is_given(end) => is_found = true,
                Op::Effect(Effect::Time(_)) => pending.push(end.operand(0)),
                Op::Binary(Operator::Add) if end.operand(0).core().is(Effect::Now) => pending.push(end.operand(1)),
                Op::Binary(_) | Op::Update(_) if end.constant().is_none() => return false,
                _ => {}
            }
        }
    }
    is_found
}

fn are_concurrent<'p>(a: Point<'p>, b: Point<'p>) -> bool {
    let joins = |it: Point<'p>| {
        it.flow(Following::Downward)
            .uses
            .into_iter()
            .map(|it| it.user)
            .filter(|it| it.is(Effect::Join) || it.is(Effect::Race))
            .collect::<Vec<_>>()
    };
    joins(a).iter().any(|it| joins(b).contains(it))
}
