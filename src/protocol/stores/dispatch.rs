//! The loops that read replies and complete a store's waiters, and what happens when they end or block.

use rustc_hash::FxHashSet;

use super::cleanup::among;
use super::{Purpose, Store};
use crate::analysis::{Event, Fate, Next, Point, Summary, Walk};

use crate::ir::Op;
use crate::knowledge::{Case, Effect};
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
        self.dispatchers.get_or_init(|| {
            let mut found: Vec<Dispatcher> = Vec::new();
            for take in self.replies() {
                take.at.climb(|step| {
                    let in_loop = |head: Point<'p>| {
                        let feeds = |read: &Point<'p>| {
                            self.model.reads.holds(*read)
                                && step.causes().chain(step.operands()).any(|it| it.depends_on(*read))
                        };
                        let mut reads: Vec<_> = head
                            .steps_until(step.id)
                            .filter(|it| *it != step && !matches!(it.op(), Op::Routine(_)))
                            .collect();
                        reads.retain(feeds);
                        Some(Dispatcher { head, read: *reads.first()?, take: take.at })
                    };
                    let own = step.loops().find_map(in_loop);
                    found.extend(own.filter(|it| found.iter().all(|known| known.head.site() != it.head.site())));
                    own.is_none() && take.inputs.iter().any(|it| matches!(it, Input::Read(_)))
                });
            }
            found
        })
    }

    pub fn is_on_dispatcher(&'p self, step: Point<'p>) -> bool {
        let is_its_task = |it: Point<'p>| {
            self.dispatchers().iter().any(|own| {
                own.head.entry().site() == it.entry().site()
                    || own.head.above(|up| up.loops().find(|head| head.encloses(it))).is_some()
            })
        };
        step.above(|it| is_its_task(it).then_some(())).is_some()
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

    /// The way out of a dispatcher, after its source has ended, that leaves the waiters where they are.
    pub fn stranding_exit(&'p self) -> Option<[Point<'p>; 3]> {
        let replies: FxHashSet<_> = self.replies().map(|it| it.at).collect();
        let is_drain = |it: &Point<'p>| !it.is(Effect::Remove) && !replies.contains(it);
        let completing = self
            .takes()
            .iter()
            .filter(|it| it.purpose == Purpose::Drain || it.purpose == Purpose::Move)
            .map(|it| it.at);
        let drains = self.with_messages(self.removals().filter(is_drain).chain(completing));
        let guards = self.guard_types(drains.iter().copied());
        let has_guard = Summary::new(|it: Point| {
            matches!(it.op(), Op::Local { .. })
                && it.ty().declared().is_some_and(|it| guards.contains(&it))
                && !it.ty().is_shared
        });
        let is_supervised = drains.iter().any(|it| it.function().trait_name() != Some("Drop"));
        let (drain, model) = (among(drains.iter().copied()), self.model);
        let mut exits = Vec::new();
        for dispatcher in self.dispatchers().iter().filter(|it| {
            it.head
                .above(|up| {
                    up.steps()
                        .find(|it| *it.op() != Op::Exit && matches!(it.op(), Op::Local { .. }) && has_guard.holds(*it))
                })
                .is_none()
        }) {
            let head = dispatcher.head;
            let is_owner = self.puts().iter().all(|it| self.is_on_dispatcher(it.at)) || !self.is_shared;
            let is_awaited = || {
                head.climb(|_| true)
                    .into_iter()
                    .flat_map(Point::starters)
                    .any(|it| it.fate() != Fate::Here && it.users().flat_map(Point::users).next().is_some())
            };
            let read = dispatcher.read;
            let start = read
                .flow(crate::analysis::Following::Downward)
                .acting()
                .find(|it| *it.op() == Op::Output)
                .unwrap_or(read);
            for outcome in [&[Case::Err][..], &[Case::Ok, Case::Err]] {
                let way = start.walk(outcome, |event| match event {
                    Event::Step(step) if step == head || drain.holds(step) => Next::Stop,
                    Event::Step(step)
                        if head.encloses(step)
                            && (*step.op() == Op::Panic || step.site() == dispatcher.take.anchor().site()) =>
                    {
                        Next::Stop
                    }
                    // It may be telling whoever does fail them.
                    Event::Step(step)
                        if is_supervised
                            && (model.resets.holds(step)
                                || model.writes.holds(step)
                                || matches!(step.op(), Op::Foreign { is_method: true }) && !head.encloses(step)) =>
                    {
                        Next::Stop
                    }
                    Event::Step(step) if step.is(Effect::Connect) && !head.encloses(step) && !is_owner => Next::Found,
                    Event::Step(_) => Next::Go,
                    Event::End(_) if is_owner || (is_supervised && is_awaited()) => Next::Stop,
                    Event::End(_) => Next::Found,
                });
                if let Walk::Found(steps) = way {
                    let is_jump = |it: &&Point<'p>| matches!(it.op(), Op::Break | Op::Return) && head.encloses(**it);
                    let exit = steps.iter().find(is_jump).copied().unwrap_or(head);
                    let is_on_purpose = exit
                        .causes()
                        .take(1)
                        .any(|it| !it.depends_on(read) && crate::protocol::exchanges::is_shutdown(it));
                    exits.extend((!is_on_purpose).then(|| [read, exit, steps.last().copied().unwrap_or(exit)]));
                }
            }
        }
        exits.into_iter().min_by_key(|it| it[1].location())
    }

    /// The steps by which a dispatcher comes to wait for a reply that only it could deliver: its own first, the wait last.
    pub fn waits_of_dispatcher(&'p self) -> Vec<Vec<Point<'p>>> {
        let (mut found, mut seen, takes) = (Vec::new(), FxHashSet::default(), among(self.replies().map(|it| it.at)));
        let mut ways: Vec<Vec<Point<'p>>> =
            self.waits().points.iter().filter(|_| !self.dispatchers().is_empty()).map(|it| vec![*it]).collect();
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
                // A call that could go to several impls may never go to this one.
                let is_certain = |it: &Point| !matches!(it.op(), Op::Call(targets) if targets.len() > 1);
                ways.extend(
                    step.parents()
                        .into_iter()
                        .filter(is_certain)
                        .map(|it| std::iter::once(it).chain(way.iter().copied()).collect()),
                );
            }
        }
        found
    }
}
