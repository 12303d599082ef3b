//! The loops that read replies and complete a store's waiters, and what happens when they block.

use rustc_hash::FxHashSet;

use super::cleanup::among;
use super::{Store, Take};
use crate::analysis::{Fate, Point};
use crate::ir::Op;
use crate::knowledge::Effect;
use crate::protocol::events::Input;

#[derive(Clone, Copy, PartialEq)]
pub struct Dispatcher<'p> {
    pub head: Point<'p>,
    /// The step of the loop that reads a reply, or whose code does.
    pub read: Point<'p>,
    pub take: Point<'p>,
}

impl<'p> Store<'p> {
    pub fn dispatchers(&'p self) -> &'p [Dispatcher<'p>] {
        self.known.dispatchers.get(|| {
            let mut found: Vec<Dispatcher> = Vec::new();
            for take in self.replies() {
                take.at.climb(|step| {
                    let of = |head, read| Dispatcher { head, read, take: take.at };
                    let in_loop = |head: Point<'p>| Some(of(head, self.read_for(take, head, step)?));
                    // A whole turn may be in one helper.
                    let in_caller = || {
                        let read = self.model.in_its_loop(self.read_for(take, step.entry(), step)?.open()).pop()?;
                        Some(of(read.nearest_loop()?, read))
                    };
                    let own = if step.loops().next().is_some() { step.loops().find_map(in_loop) } else { in_caller() };
                    found.extend(own.filter(|it| found.iter().all(|known| known.head.site() != it.head.site())));
                    own.is_none() && take.inputs.iter().any(|it| matches!(it, Input::Read(_)))
                });
            }
            found
        })
    }

    /// The step after `start` that reads what a later one, on the way to a take, acts on.
    fn read_for(&'p self, take: &Take<'p>, start: Point<'p>, step: Point<'p>) -> Option<Point<'p>> {
        let feeds = |read: &Point<'p>| {
            self.model.reads.holds(*read) && step.causes().chain(step.operands()).any(|it| it.depends_on(*read))
        };
        let earlier = start.steps_until(step.id).filter(|it| *it != step && !matches!(it.op(), Op::Routine(_)));
        let reads: Vec<_> = earlier.filter(feeds).collect();
        let brings_reply = |read: &&Point<'p>| {
            let mut inputs = take.inputs.iter().filter_map(|it| it.point());
            inputs.any(|input| input.stack().any(|it| it.site() == read.site()))
        };
        reads.iter().find(brings_reply).or(reads.first().filter(|_| start.turn_end().is_some())).copied()
    }

    pub fn is_on_dispatcher(&'p self, step: Point<'p>) -> bool {
        step.above(|it| self.is_beside_dispatcher(it).then_some(())).is_some()
    }

    /// The same, and no other task can run it.
    pub(super) fn is_only_on_dispatcher(&'p self, step: Point<'p>) -> bool {
        let mut is_exposed = false;
        let is_under = step.is_always_under(|it| {
            let is_there = self.is_beside_dispatcher(it);
            is_exposed |= !is_there && it.is_exposed();
            is_there
        });
        is_under && !is_exposed
    }

    fn is_beside_dispatcher(&'p self, step: Point<'p>) -> bool {
        self.dispatchers().iter().any(|own| {
            own.head.entry().site() == step.entry().site()
                || own.head.above(|up| up.loops().find(|head| head.encloses(step))).is_some()
        })
    }

    /// Whether a waiter reads and dispatches replies until it has its own.
    pub(super) fn reads_its_own_reply(&'p self) -> bool {
        let takes = among(self.replies().map(|it| it.at));
        self.puts().iter().any(|put| {
            put.at.anchor().steps().any(|it| {
                it.id > put.at.anchor().id
                    && takes.holds(it)
                    && !self.takes().iter().any(|take| take.at.anchor() == it && !take.answers())
            })
        })
    }

    /// The steps by which a dispatcher comes to wait for a reply that only it could deliver: its own first, the wait last.
    pub fn waits_of_dispatcher(&'p self) -> Vec<Vec<Point<'p>>> {
        let (mut found, mut seen, takes) = (Vec::new(), FxHashSet::default(), among(self.replies().map(|it| it.at)));
        let mut ways: Vec<Vec<Point<'p>>> = self
            .waits()
            .points
            .iter()
            .filter(|it| !self.dispatchers().is_empty() && !it.name().starts_with("poll"))
            .map(|it| vec![*it])
            .collect();
        while let Some(way) = ways.pop() {
            let step = way[0];
            let is_raced = step
                .users()
                .any(|it| it.is(Effect::Race) || it.is(Effect::Join) || matches!(it.effect(), Some(Effect::Push(_))));
            let also_dispatches = || {
                step.steps().any(|it| {
                    it != step && takes.holds(it) && self.dispatchers().iter().all(|own| !own.head.encloses(it))
                })
            };
            if !seen.insert(step) || is_raced || (step.is(Effect::Race) && way.len() == 1 && takes.holds(step)) {
                continue;
            }
            if self
                .dispatchers()
                .iter()
                .any(|it| it.head.encloses(step) && it.head.entry().site() == step.entry().site())
            {
                found.extend(
                    (!step.is(Effect::Race)
                        && self.dispatchers().iter().all(|it| !step.depends_on(it.read) || *step.op() != Op::Await))
                    .then_some(way),
                );
            } else if !also_dispatches() {
                let is_waited_for =
                    |it: &Point| (it.fate() == Fate::Here || it.is_joined()) && !it.has_several_targets();
                ways.extend(
                    step.starters()
                        .into_iter()
                        .filter(is_waited_for)
                        .map(|it| std::iter::once(it).chain(way.iter().copied()).collect()),
                );
            }
        }
        found
    }
}
