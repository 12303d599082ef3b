//! How long the constant timeouts and sleeps under a timer can take, one after another.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Model;
use super::timers::Timer;
use crate::analysis::{Event, Fate, Following, Fuel, Next, Point, Reach, certain};
use crate::ir::Op;
use crate::knowledge::{Case, Effect, Family};
use crate::syntax::tree::Operator;

#[derive(Clone)]
pub struct Term<'p> {
    pub at: Point<'p>,
    /// In seconds.
    pub each: f64,
    pub times: u64,
    timer: Option<Timer<'p>>,
    /// The point in time that it waits until. Steps that share one count once.
    deadline: Option<Point<'p>>,
}

impl<'p> Term<'p> {
    /// What is waited for.
    pub fn name(&self) -> &'p str {
        let Some(timer) = self.timer else { return "sleep" };
        timer.subject.work().first().map_or("wait", |it| if it.name().is_empty() { "step" } else { it.name() })
    }
}

/// The terms of one way through some code, last first.
#[derive(Clone, Default)]
struct Way<'p>(Option<Rc<(Term<'p>, f64, Way<'p>)>>);

impl<'p> Way<'p> {
    fn total(&self) -> f64 {
        self.0.as_ref().map_or(0.0, |it| it.1)
    }

    fn terms(&self) -> Vec<Term<'p>> {
        let mut terms: Vec<_> =
            std::iter::successors(self.0.as_ref(), |it| it.2.0.as_ref()).map(|it| it.0.clone()).collect();
        terms.reverse();
        terms
    }

    fn then(self, term: Term<'p>) -> Way<'p> {
        let is_counted = term.deadline.is_some() && self.terms().iter().any(|it| it.deadline == term.deadline);
        let total = self.total() + term.each * term.times as f64;
        if is_counted || term.each <= 0.0 { self } else { Way(Some(Rc::new((term, total, self)))) }
    }

    fn longer(self, other: Way<'p>) -> Way<'p> {
        if other.total() > self.total() { other } else { self }
    }
}

pub struct Overrun<'p> {
    pub site: Point<'p>,
    pub allowed: f64,
    pub total: f64,
    pub terms: Vec<Term<'p>>,
}

impl<'p> Model<'p> {
    pub fn overruns(&'p self) -> Vec<Overrun<'p>> {
        let mut sum = Sum { model: self, ways: FxHashMap::default(), fuel: Fuel::default() };
        let overrun =
            |timer: &Timer<'p>| {
                let allowed = timer.limit().constant().filter(|it| *it > 0.0)?;
                sum.fuel = Fuel::default();
                // A timer is not inside itself, though a reused variable or a call on a trait can lead back to it.
                let others =
                    sum.of_future(timer.subject).terms().into_iter().filter(|it| it.at.site() != timer.site().site());
                let way = others.fold(Way::default(), Way::then);
                let (total, terms) = (way.total(), way.terms());
                // One longer wait with nothing after it is only being cut short.
                let has_later_step =
                    terms.len() > 1 || terms.first().is_some_and(|it| it.times > 1 || it.timer.is_some_and(has_sequel));
                // So is a helper that others call too, and whose one step is already longer.
                let is_capped = terms.iter().any(|it| it.each > allowed && self.is_called_by_others(it.at, *timer));
                let is_open_ended = timer.branch.is_some() && timer.at.loops().next().is_some();
                // Nobody looks at the outcome of a period of grace.
                let is_grace = timer.branch.is_none()
                    && timer.site().users().all(|it| *it.op() == Op::Await && it.users().next().is_none());
                (has_later_step && !is_grace && !is_capped && !is_open_ended && total >= allowed - 1e-9)
                    .then(|| Overrun { site: timer.site(), allowed, total, terms })
            };
        certain(self.timers(), overrun)
    }
}

impl<'p> Model<'p> {
    /// Whether a function on the way from a timer to a step has another caller.
    fn is_called_by_others(&'p self, step: Point<'p>, timer: Timer<'p>) -> bool {
        let (mut is_shared, own) = (false, timer.at.anchor().function());
        step.open().climb(|it| {
            is_shared |= it.function() != own && it.routine().is_none() && it.starters().len() > 1;
            !is_shared && it.function() != own
        });
        is_shared
    }
}

/// Whether more is waited for in its own routine after it fires.
fn has_sequel(timer: Timer) -> bool {
    let is_other_wait = |step: Point| *step.op() == Op::Await && step.operand(0).core().site() != timer.site().site();
    let way = timer.after_firing(|event| match event {
        Event::Step(step) if step.entry() == timer.site().entry() && is_other_wait(step) => Next::Found,
        Event::Step(step) if timer.at.stack().any(|it| it.entry() == step.entry()) && step != timer.site().exit() => {
            Next::Go
        }
        _ => Next::Stop,
    });
    way.is_some()
}

struct Sum<'p> {
    model: &'p Model<'p>,
    ways: FxHashMap<Point<'p>, Way<'p>>,
    fuel: Fuel,
}

impl<'p> Sum<'p> {
    fn of_future(&mut self, future: Point<'p>) -> Way<'p> {
        let work = future.work();
        // What a timeout or a race wraps is counted by that.
        let wrapped: FxHashSet<_> =
            work.iter().filter(|it| it.effect().is_some()).flat_map(|it| it.operands()).map(Point::core).collect();
        let outermost = work.iter().filter(|it| !wrapped.contains(it));
        outermost.fold(Way::default(), |way, step| way.longer(self.of_step(*step)))
    }

    fn of_step(&mut self, step: Point<'p>) -> Way<'p> {
        let term = |at: Point<'p>, limit: Point<'p>, timer| {
            let deadline = limit.made_from(Reach::Frames, |it| it.is(Effect::Now));
            Way::default().then(Term { at, each: limit.constant().unwrap_or_default(), times: 1, timer, deadline })
        };
        match (step.op(), self.model.timers_at(step).first()) {
            _ if !self.fuel.burn() => Way::default(),
            (_, Some(timer)) => term(timer.site(), timer.limit(), Some(*timer)),
            (Op::Effect(Effect::Sleep), _) => term(step, step.last_operand(), None),
            (Op::Effect(Effect::Join), _) if step.operand(0).ty().is(Family::Tasks) => {
                let tasks = step.operand(0).core().flow(Following::Downward);
                // What an earlier join has waited for has been running since.
                let earlier = tasks.acting().filter(|it| it.is(Effect::Join) && *it != step && it.dominates(step));
                let since = earlier.max_by_key(|it| it.id);
                let is_new = |it: &Point<'p>| since.is_none_or(|join| join.precedes(*it));
                let pushed: Vec<_> =
                    tasks.acting().filter(|it| matches!(it.effect(), Some(Effect::Push(_)))).filter(is_new).collect();
                pushed.into_iter().fold(Way::default(), |way, it| way.longer(self.of_future(it.last_operand())))
            }
            (Op::Effect(Effect::Join), _) => {
                step.branches().into_iter().fold(Way::default(), |way, (_, it)| way.longer(self.of_future(it)))
            }
            (Op::Routine(entry), _) => self.of_routine(step.to(*entry)),
            // A timer cannot cut a blocking call short, so none is looked into.
            _ if !step.ty().is(Family::Future) => Way::default(),
            _ => step.callees().fold(Way::default(), |way, entry| way.longer(self.of_routine(entry))),
        }
    }

    fn of_routine(&mut self, entry: Point<'p>) -> Way<'p> {
        // Without a time or a fixed case among its arguments, a routine takes as long whoever calls it.
        let takes_time = |it: Point| {
            it.fixed_case().is_some()
                || it.ty().is(Family::Duration)
                || it.ty().is(Family::Instant)
                || matches!(
                    it.ty().family(),
                    Some(Family::Number(_) | Family::Future | Family::Handler | Family::Callback)
                )
        };
        let entry = if entry.is_nothing() && entry.caller().is_some_and(|it| !it.operands().any(takes_time)) {
            entry.open()
        } else {
            entry
        };
        if let Some(known) = self.ways.get(&entry) {
            return known.clone();
        }
        self.ways.insert(entry, Way::default());
        let (mut ways, mut longest): (FxHashMap<_, Way>, _) = (FxHashMap::default(), Way::default());
        let mut closed = FxHashSet::default();
        for step in entry.steps() {
            let is_ruled_out =
                matches!(step.op(), Op::When(holds) if step.operand(0).fixed_case() == Some(Case::Bool(!holds)));
            if is_ruled_out || closed.contains(&step.node().guard) {
                closed.insert(step.id);
                continue;
            }
            // A loop is left after its last whole turn.
            let turns =
                step.node().before.iter().map(|it| step.to(*it).node().turn).filter(|it| *it > step.node().turn);
            let before = step.node().before.iter().copied().chain(turns).filter_map(|it| ways.get(&it).cloned());
            let mut way = before.fold(Way::default(), Way::longer);
            if is_run_in_place(step) {
                let times = |term: &Term<'p>| {
                    let runs_in = |head| match turns_of(head).unwrap_or(1) {
                        turns @ 2.. if skips_a_turn(step, head) || skips_a_turn(term.at, head) => turns - 1,
                        turns => turns,
                    };
                    let turns = step.loops().filter(|_| !step.is(Effect::Join)).map(runs_in);
                    if term.deadline.is_some() { 1 } else { turns.fold(term.times, u64::saturating_mul) }
                };
                way = self
                    .of_step(step)
                    .terms()
                    .into_iter()
                    .fold(way, |way, it| way.then(Term { times: times(&it), ..it }));
            }
            let slot = if let Op::Next(head) = step.op() { *head } else { step.id };
            longest = longest.longer(way.clone());
            let known = ways.remove(&slot).unwrap_or_default();
            ways.insert(slot, way.longer(known));
        }
        self.ways.insert(entry, longest.clone());
        longest
    }
}

/// Whether a step takes its time where it stands, and not as part of a timeout, a race or another task.
fn is_run_in_place(step: Point) -> bool {
    let takes_time =
        matches!(step.op(), Op::Routine(_) | Op::Effect(Effect::Sleep | Effect::Timeout | Effect::Race | Effect::Join))
            || (matches!(step.op(), Op::Call(_)) && step.ty().is(Family::Future));
    let is_wrapped = || {
        step.users().all(|it| *it.op() != Op::Await)
            && step.flow(Following::Downward).uses.iter().any(|it| {
                it.path.len() <= 1
                    && !it.path.contains(&crate::ir::Key::Output)
                    && matches!(
                        it.user.effect(),
                        Some(Effect::Timeout | Effect::Race | Effect::Join | Effect::Push(_) | Effect::Spawn)
                    )
            })
    };
    let is_future = step.ty().family().is_some_and(Family::is_future) && step.name() != "select!";
    takes_time && step.fate() == Fate::Here && !(is_future && is_wrapped())
}

/// Whether a test of the loop's counter decides about a step, as about a pause that is left out before the first try.
fn skips_a_turn<'p>(step: Point<'p>, head: Point<'p>) -> bool {
    // A count, or a flag that the first turn always changes.
    let tells_turn = |change: Point<'p>| {
        let is_on_own_value = change.causes().next() == Some(change.operand(0));
        let is_flag =
            matches!(change.operand(1).op(), Op::Literal(_)) && (is_on_own_value || head.always_passes(change));
        head.encloses(change) && (is_flag || matches!(change.op(), Op::Update(_)))
    };
    let changes = |it: Point<'p>| it.assignments().filter(move |change| it.id < head.id && tells_turn(*change));
    let is_counter =
        |it: Point<'p>| (it.is(Effect::Advance) && it.loops().next() == Some(head)) || changes(it).next().is_some();
    // A `while` makes its test before it counts, and that is how it comes to have its number of turns.
    let is_bound = |test: Point<'p>| {
        head.operands().len() == 0 && head.encloses(test) && changes(test.operand(0)).any(|it| it.id > test.id)
    };
    let guarded = step.stack().filter(|it| head.covers(*it));
    let tests = guarded
        .flat_map(Point::causes)
        .filter(|it| matches!(it.op(), Op::Binary(_) | Op::Local { .. } | Op::Parameter(_)));
    tests.filter(|it| !is_bound(*it)).any(|it| it.made_from(Reach::Frames, is_counter).is_some())
}

/// How often a loop runs, if constants say.
fn turns_of(head: Point) -> Option<u64> {
    let span = |from: Point, to: Point, is_inclusive: bool| {
        Some((to.constant()? - from.constant()?).max(0.0) as u64 + u64::from(is_inclusive))
    };
    let range = head.operand(0).core();
    if let Op::Range { inclusive } = range.op() {
        return span(range.operand(0), range.operand(1), *inclusive);
    }
    if let [list] = head.operand(0).origins(Reach::Frames).collect::<Vec<_>>()[..]
        && matches!(list.op(), Op::Make { variant: None, .. })
        && list.ty().is(Family::Queue)
    {
        return Some(list.operands().len() as u64).filter(|it| *it > 0);
    }
    head.turn().find_map(|test| {
        let counter = test.operand(0);
        let counts = |by| {
            counter.id < head.id && counter.assignments().any(|it| *it.op() == Op::Update(by) && head.encloses(it))
        };
        let is_counter = counts(Operator::Add);
        match test.op() {
            Op::Binary(Operator::Greater | Operator::NotEqual | Operator::Equal) if counts(Operator::Subtract) => {
                span(test.operand(1), counter.operand(0), false)
            }
            Op::Binary(Operator::Less | Operator::AtLeast | Operator::Equal) if is_counter => {
                span(counter.operand(0), test.operand(1), false)
            }
            Op::Binary(Operator::AtMost | Operator::Greater) if is_counter => {
                span(counter.operand(0), test.operand(1), true)
            }
            _ => None,
        }
    })
}
