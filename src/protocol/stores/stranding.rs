//! What becomes of the waiters when their dispatcher's source ends.

use rustc_hash::FxHashSet;

use super::cleanup::{Among, among};
use super::dispatch::Dispatcher;
use super::{Purpose, Store};
use crate::analysis::{Event, Fate, Flow, Following, Next, Place, Point, Reach, Summary, Walk};
use crate::hir::TypeId;
use crate::ir::{Key, Op};
use crate::knowledge::{Case, Effect, Family};
use crate::protocol::exchanges::is_shutdown;

/// What empties a store.
struct Drains<'p> {
    steps: Among<'p>,
    guards: Vec<TypeId>,
    /// Some are outside any `drop`, so whoever learns of the end may run them.
    is_supervised: bool,
}

impl<'p> Store<'p> {
    /// The way on from the end of a dispatcher's source that leaves the waiters where they are: the read, the exit
    /// and the last step.
    pub fn stranding_exit(&'p self) -> Option<[Point<'p>; 3]> {
        let drains = self.drains();
        let mut exits = Vec::new();
        for dispatcher in self.dispatchers().iter().filter(|it| !drains.guard(it.head) && !self.is_kept_open(it.read)) {
            let Dispatcher { head, read, .. } = *dispatcher;
            for outcome in [&[Case::Err][..], &[Case::Ok, Case::Err]] {
                let Some(steps) = self.way_past_drains(dispatcher, outcome, &drains) else { continue };
                let is_jump = |it: &&Point<'p>| {
                    head.encloses(**it)
                        && matches!(*it.op(), Op::Break | Op::Return | Op::Next(_))
                        && *it.op() != Op::Next(head.id)
                };
                let last = steps.last().copied().unwrap_or(head);
                let exit = steps.iter().find(is_jump).copied().unwrap_or(if head.encloses(last) { last } else { head });
                let is_on_purpose = exit.causes().take(1).any(|it| !it.depends_on(read) && is_shutdown(it));
                // A socket that has nothing more for now has not ended.
                let is_pause = exit
                    .guards()
                    .any(|(test, holds)| holds && test.operands().chain([test]).any(|it| it.name() == "WouldBlock"));
                exits.extend((!is_on_purpose && !is_pause).then_some([read, exit, last]));
            }
        }
        exits.into_iter().min_by_key(|it| it[1].location())
    }

    fn drains(&'p self) -> Drains<'p> {
        let replies: FxHashSet<_> = self.replies().map(|it| it.at).collect();
        let is_drain = |it: &Point<'p>| !it.is(Effect::Remove) && !replies.contains(it);
        let completing = self.takes().iter().filter(|it| matches!(it.purpose, Purpose::Drain | Purpose::Move));
        let is_scan = |it: Point<'p>| it.is(Effect::Scan) && self.is_access(it);
        let by_each_key = self
            .removals()
            .filter(|it| it.is(Effect::Remove) && !replies.contains(it))
            .filter_map(|it| it.loops().next()?.operand(0).made_from(Reach::Frames, is_scan));
        let steps = self.removals().filter(is_drain).chain(completing.map(|it| it.at)).chain(by_each_key);
        let steps = self.with_looks(self.with_messages(steps));
        Drains {
            guards: self.guard_types(steps.iter().copied()),
            is_supervised: steps.iter().any(|it| it.function().trait_name() != Some("Drop")),
            steps: among(steps),
        }
    }

    fn way_past_drains(&'p self, dispatcher: &Dispatcher<'p>, outcome: &[Case], drains: &Drains<'p>) -> Walk<'p> {
        let (Dispatcher { head, read, take }, model) = (*dispatcher, self.model);
        let is_owner = !self.is_shared || self.puts().iter().all(|it| self.is_only_on_dispatcher(it.at));
        let is_awaited = || {
            let mut starters = head.climb(|_| true).into_iter().flat_map(Point::starters);
            starters.any(|it| it.fate() != Fate::Here && it.users().flat_map(Point::users).next().is_some())
        };
        // It may be telling whoever does fail them.
        let may_tell = |step: Point<'p>| {
            let is_foreign = matches!(step.op(), Op::Foreign { is_method: true }) && !head.covers(step);
            drains.is_supervised && (model.resets.holds(step) || model.writes.holds(step) || is_foreign)
        };
        let connects = Summary::new(|it: Point| it.is(Effect::Connect));
        let replaces = Summary::new(|it: Point<'p>| self.is_replaced_at(it));
        let start = read.flow(Following::Downward).acting().find(|it| *it.op() == Op::Output).unwrap_or(read);
        start.walk(outcome, |event| match event {
            Event::Step(step)
                if step == head || drains.steps.holds(step) || may_tell(step) || self.is_made_at(step) =>
            {
                Next::Stop
            }
            Event::Step(step) if replaces.holds(step) => Next::Stop,
            Event::Step(step)
                if head.covers(step) && (*step.op() == Op::Panic || step.site() == take.anchor().site()) =>
            {
                Next::Stop
            }
            Event::Step(step) if connects.holds(step) => {
                if self.reads_on_untouched(step, head) {
                    Next::Found
                } else {
                    Next::Stop
                }
            }
            Event::Step(_) => Next::Go,
            Event::End(_) if is_owner || (drains.is_supervised && is_awaited()) => Next::Stop,
            Event::End(_) => Next::Found,
        })
    }

    /// Whether a dispatcher starts again after a reconnect, and nothing has failed the entries or sent them again.
    fn reads_on_untouched(&'p self, connect: Point<'p>, head: Point<'p>) -> bool {
        let goes_through = |it: &Point<'p>| {
            matches!(it.effect(), Some(Effect::Scan | Effect::Clear | Effect::Take | Effect::Retain))
                || *it.op() == Op::Assign
        };
        let (touches, restarts) = (among(self.accesses.iter().copied().filter(goes_through)), among([head]));
        let makes = Summary::new(|it: Point<'p>| self.is_made_at(it));
        let way = connect.walk(&[Case::Ok], |event| match event {
            Event::Step(step) if touches.holds(step) || makes.holds(step) => Next::Stop,
            Event::Step(step) if restarts.holds(step) => Next::Found,
            Event::Step(_) => Next::Go,
            Event::End(_) => Next::Stop,
        });
        !touches.holds(connect) && !makes.holds(connect) && way.is_some()
    }

    fn is_made_at(&self, step: Point<'p>) -> bool {
        match self.place {
            Place::Local(local) => local.site() == step.site(),
            Place::Field(field) => {
                matches!(step.op(), Op::Make { variant: Some((ty, _)), .. } if *ty == field.owner().id)
            }
            Place::Static(_) => false,
        }
    }

    /// Whether a step drops the whole value that holds it, and leaves another in its place.
    fn is_replaced_at(&self, step: Point<'p>) -> bool {
        let is_owner = |it: Point| self.place.field().is_some_and(|own| it.ty().declared() == Some(own.owner().id));
        (*step.op() == Op::Assign || step.is(Effect::Take)) && is_owner(step.operand(0))
    }

    /// Whether a read is of a channel whose sender the store's owner keeps, so that it ends only with that owner.
    fn is_kept_open(&'p self, read: Point<'p>) -> bool {
        let program = self.model.analysis.program;
        let keepers = |origin: Point<'p>| match origin.op() {
            Op::Effect(Effect::Channel(_)) => {
                let flow = Flow::of([(origin, [Key::Nth(0)].into_iter().collect())], Following::Value);
                flow.fields.iter().map(|(it, _)| program.field(*it).owner()).collect()
            }
            Op::Foreign { is_method: true } if origin.operand(0).ty().is(Family::Sender) => {
                Vec::from_iter(origin.operand(0).core().field().map(|it| it.owner()))
            }
            _ => Vec::new(),
        };
        let owner = match self.place {
            Place::Field(field) => Some(field.owner()),
            Place::Local(local) => local.function().owner(),
            Place::Static(_) => None,
        };
        let origins = || read.operand(0).trace(Default::default(), Reach::Anywhere, |it, _| !it.is_read());
        read.is_read() && origins().flat_map(|(it, _)| keepers(it)).any(|it| Some(it) == owner)
    }
}

impl<'p> Drains<'p> {
    /// Whether a value on the loop's task runs one of them when it is dropped.
    fn guard(&self, head: Point<'p>) -> bool {
        let is_guard = |it: Point<'p>| match it.op() {
            Op::Local { .. } => it.ty().declared().is_some_and(|it| self.guards.contains(&it)) && !it.ty().is_shared,
            Op::Routine(entry) => it.fate() == Fate::Elsewhere && self.steps.within(it.to(*entry)).is_some(),
            _ => false,
        };
        head.above(|up| up.steps().find(|it| is_guard(*it))).is_some()
    }
}
