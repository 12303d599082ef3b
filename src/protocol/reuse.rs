//! Whether a source is used again after an exchange on it has been given up.

use super::{Exchange, Model};
use crate::analysis::{Event, Next, Path, Point, Reach, Summary, Walk};
use crate::base::some_and_all;
use crate::hir::FnId;
use crate::ir::Op;
use crate::knowledge::{Case, Effect, Reading};
use crate::syntax::outline::Passing;
use rustc_hash::FxHashSet;

impl<'p> Model<'p> {
    /// The way from giving up to the next use of the source, if nothing on it or before the write sets things right.
    pub(super) fn way_to_reuse(
        &'p self,
        exchange: &Exchange<'p>,
        start: Point<'p>,
        walk: impl FnOnce(&mut dyn FnMut(Event<'p>) -> Next) -> Walk<'p>,
    ) -> Walk<'p> {
        if exchange.compares_reply()
            || self.drains_first(exchange)
            || exchange.read.stack().chain([exchange.step]).any(|it| has_drop_guard(it) || is_marked_meanwhile(it))
        {
            return None;
        }
        let owners = owners_of(exchange.read.operand(0));
        let writes = Summary::new(|it: Point| it.site() == exchange.write.anchor().site());
        // Asking the same question until one answer comes is harmless.
        let is_retry = owners.contains(&start.anchor().function().id)
            && start.anchor().loops().next().is_some_and(|head| !start.repeats(&[Case::Ok], head));
        let is_again = |step: Point<'p>| writes.holds(step);
        let is_own_read = |step: Point<'p>| exchange.read.stack().any(|it| it.site() == step.site());
        walk(&mut |event| match event {
            Event::Step(step) if is_again(step) && !is_retry && !is_remade(exchange.read.operand(0), step) => {
                Next::Found
            }
            Event::Step(step)
                if step == start
                    || is_again(step)
                    || is_own_read(step)
                    || *step.op() == Op::Panic
                    || self.resets.holds(step) =>
            {
                Next::Stop
            }
            Event::Step(step)
                if *step.op() == Op::Exit && step.routine().is_none() && owners.contains(&step.function().id) =>
            {
                Next::Stop
            }
            Event::Step(_) => Next::Go,
            Event::End(exit) if exit.routine().is_none() && exit.function().name() != "main" => Next::Found,
            Event::End(_) if exchange.source.field().is_some() && !start.holds().is_empty() => Next::Found,
            Event::End(_) => Next::Stop,
        })
    }

    /// Whether what is left of earlier replies is read, or dealt with, before the request is written.
    pub(super) fn drains_first(&'p self, exchange: &Exchange<'p>) -> bool {
        let earlier = || exchange.write.stack().flat_map(|step| step.steps().take_while(move |it| it.id < step.id));
        let is_drain = |read: &Point<'p>| {
            read.stack().any(|it| it.loops().any(|head| !head.encloses(exchange.step)))
                || read.is(Effect::Read(Reading::Ready))
        };
        let is_flush = |it: Point<'p>| {
            matches!(it.op(), Op::Foreign { is_method: true })
                && it.name().contains("clear")
                && it.operand(0).places(Reach::Frames).contains(&exchange.source)
        };
        earlier().any(is_flush)
            || self
                .any_reads
                .all(earlier().filter(|it| !self.writes.holds(*it)))
                .iter()
                .filter(|it| is_drain(it))
                .any(|it| it.operand(0).places(Reach::Frames).contains(&exchange.source))
    }
}

/// Whether a value with a `drop` of its own is alive there, which can mark the source when the exchange is cut off.
pub(super) fn has_drop_guard(step: Point) -> bool {
    let has_drop =
        |it: Point| it.ty().declared().is_some_and(|id| it.analysis().program.type_def(id).implements("Drop"));
    let is_guard = |it: Point| {
        matches!(it.op(), Op::Local { scope_end } if *scope_end >= step.id)
            && matches!(it.operand(0).core().op(), Op::Make { .. } | Op::Call(_))
            && it.users().all(|it| it.field().is_none() || it.users().all(|it| it.effect().is_none()))
    };
    step.steps().take_while(|it| it.id < step.id).any(|it| is_guard(it) && has_drop(it))
}

/// Whether a field is set before a step and set again after it, and is tested first: what is cut off there leaves a mark.
fn is_marked_meanwhile(step: Point) -> bool {
    let sets = |it: Point<'_>| (*it.op() == Op::Assign).then(|| it.operand(0).core().field().map(|it| it.id)).flatten();
    let is_tested = |mark: Point| {
        step.causes().any(|test| test.made_from(Reach::Frames, |it| it.field().map(|it| it.id) == sets(mark)).is_some())
    };
    let mut marks = step.steps().filter(|it| sets(*it).is_some() && it.dominates(step));
    marks.any(|mark| step.steps().any(|it| sets(it) == sets(mark) && step.dominates(it)) && is_tested(mark))
}

/// The functions at whose end the source is dropped.
pub(super) fn owners_of(source: Point) -> FxHashSet<FnId> {
    let mut owners = FxHashSet::default();
    let ends = source.trace(Path::new(), Reach::Callers, |it, _| {
        let is_owned = it.passing() == Some(Passing::Value) && !it.ty().is_shared;
        owners.extend(is_owned.then(|| it.function().id));
        let is_constructor =
            matches!(it.op(), Op::Call(_)) && it.callees().all(|it| !it.function().decl().has_receiver);
        !(is_constructor || it.is(Effect::Take) || matches!(it.op(), Op::Item(_)))
    });
    let makers: Vec<_> = ends.filter(|(it, _)| !matches!(it.op(), Op::Parameter(_) | Op::Item(_))).collect();
    owners.extend(makers.into_iter().map(|(it, _)| it.anchor().function().id));
    owners
}

/// Whether the source is made anew in the loop that leads back to `step`.
pub(super) fn is_remade<'p>(source: Point<'p>, step: Point<'p>) -> bool {
    let ends = source.trace(Path::new(), Reach::Callers, |it, _| {
        !matches!(it.op(), Op::Call(_)) || it.callees().any(|it| it.function().decl().has_receiver)
    });
    some_and_all(ends, |(end, _)| {
        let head = end.loops().chain(end.anchor().loops()).next();
        !matches!(end.op(), Op::Parameter(_))
            && head.is_some_and(|head| head.encloses(step) || head.function() != step.function())
    })
}
