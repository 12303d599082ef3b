//! The places that keep resolvers until an event comes.

mod accesses;
mod cleanup;
mod discovery;
mod dispatch;
mod expiry;
mod failures;
mod inboxes;
mod keys;
mod leaks;
mod local_work;
mod locals;
mod overwrites;
mod owners;
mod pairing;
mod pools;
mod purpose;
mod puts;
mod reapers;
mod records;
mod requests;
mod role;
mod rollbacks;
mod signals;
mod stranding;
mod streams;
mod takes;
mod waits;

use rustc_hash::FxHashSet;

pub(super) use self::discovery::find;
pub use self::puts::Put;
pub use self::role::StoreRole;
pub use self::takes::{Pick, Purpose, Take};
use self::waits::Waits;
use super::Model;
use super::gates::Steps;
use super::resolvers::Resolver;
use crate::analysis::{Memo, Once, Place, Point};
use crate::base::{Location, Reason};
use crate::hir::FnId;
use crate::ir::{Id, Op};
use crate::knowledge::{Effect, Family, Ty};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Shape {
    Queue,
    /// A channel of resolvers.
    Channel,
    Map,
    Slot,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Fact<'p> {
    IsAskedFor,
    IsUnasked,
    KeepsEarlyReplies,
    ReadsItsOwnReply,
    LookComparesId,
    HasBucketPerRequest,
    IsSerial,
    MayBeTimedByName,
    ComesFromClock(Point<'p>),
    IsKind(Point<'p>),
    KeyCanRepeat(Point<'p>),
}

pub struct Store<'p> {
    model: &'p Model<'p>,
    pub place: Place<'p>,
    pub shape: Shape,
    element: Ty,
    /// `None` for a queue of request ids or records.
    resolver: Option<Resolver>,
    /// Tasks can reach it at the same time.
    pub(super) is_shared: bool,
    /// The steps that act on it.
    accesses: Vec<Point<'p>>,
    /// In a map of queues, those that act on the map.
    outer_accesses: Vec<Point<'p>>,
    /// Why some of its uses may be out of sight.
    pub unseen: Option<Reason>,
    known: Known<'p>,
}

/// What has been worked out about a store.
#[derive(Default)]
struct Known<'p> {
    puts: Once<Vec<Put<'p>>>,
    takes: Once<Vec<Take<'p>>>,
    role: Once<(StoreRole, Reason)>,
    waits: Once<Waits<'p>>,
    dispatchers: Once<Vec<dispatch::Dispatcher<'p>>>,
    cleanup: Once<cleanup::Among<'p>>,
    putting: Once<cleanup::Among<'p>>,
    completions: Once<FxHashSet<(FnId, Id)>>,
    entry_time_limit: Once<Option<Point<'p>>>,
    locations: Once<Vec<Location>>,
    requesting_steps: Once<Steps<'p>>,
    /// What many sites would each ask again.
    facts: Memo<Fact<'p>, bool>,
}

impl<'p> Store<'p> {
    pub fn name(&self) -> &'p str {
        self.place.name()
    }

    /// Where a directive can stand for it: its declaration, its takes and its puts.
    pub(super) fn locations(&'p self) -> &'p [Location] {
        self.known.locations.get(|| {
            let sites = self.takes().iter().map(|it| it.at).chain(self.puts().iter().map(|it| it.site));
            sites.map(Point::location).chain([self.place.location()]).collect()
        })
    }

    /// Its requesters, and every step that runs one.
    pub(super) fn requesting_steps(&'p self) -> &'p Steps<'p> {
        self.known.requesting_steps.get(|| {
            let (mut steps, mut seen) = (Vec::new(), FxHashSet::default());
            for requester in self.puts().iter().flat_map(|put| self.requesters(put)) {
                requester.climb(|step| {
                    let is_new = seen.insert(step);
                    steps.extend(is_new.then_some(step));
                    is_new
                });
            }
            Steps::new(steps)
        })
    }

    pub fn is_queue(&self) -> bool {
        matches!(self.shape, Shape::Queue | Shape::Channel)
    }

    /// A map, or a queue that is searched.
    pub fn is_keyed(&'p self) -> bool {
        self.shape == Shape::Map
            || (self.shape == Shape::Queue
                && self.replies().all(|it| it.end().is_none())
                && self.replies().next().is_some())
    }

    /// Of a map.
    pub(super) fn key_type(&self) -> Ty {
        self.accesses
            .iter()
            .map(|it| it.operand(0).ty())
            .find(|it| it.is(Family::Map))
            .map(|it| it.argument(0))
            .unwrap_or_default()
    }

    pub(super) fn dump(&'p self) -> String {
        let place = |it: Point| format!("{} {}", it.function().name(), it.location().span.start);
        let puts = self.puts().iter().map(|it| {
            let writes = self.requests(it).into_iter().filter_map(|it| self.model.writes.witness(it.write));
            format!(
                "  put {}: {} channels, untraced {}, requests {:?}\n",
                place(it.at),
                it.channels.len(),
                it.is_untraced,
                writes.map(place).collect::<Vec<_>>()
            )
        });
        let takes = self.takes().iter().map(|it| {
            let inputs: Vec<_> = it.inputs.iter().map(|it| it.point().map_or("a task".to_owned(), place)).collect();
            format!(
                "  {:?} {}: {:?}, from a peer {}, {inputs:?}\n",
                it.at.op(),
                place(it.at),
                it.purpose,
                self.replies_from_peer().any(|own| own.at == it.at)
            )
        });
        let hops = self
            .waits()
            .hops
            .iter()
            .map(|it| format!("  wait {}: timer {}, above {:?}\n", place(it.at), it.timer.is_some(), it.above));
        [format!("{}: {}\n", self.place.full_name(), self.role().1)]
            .into_iter()
            .chain(puts)
            .chain(takes)
            .chain(hops)
            .collect()
    }

    pub(super) fn fact(&self, fact: Fact<'p>, compute: impl FnOnce() -> bool) -> bool {
        self.known.facts.get(fact, compute)
    }

    /// Whether a point is one of its accesses, in any activation.
    pub(super) fn is_access(&self, point: Point<'p>) -> bool {
        matches!(point.op(), Op::Effect(_)) && self.accesses.binary_search_by_key(&point.site(), |it| it.site()).is_ok()
    }

    /// The steps that can take an entry out.
    fn removals(&self) -> impl Iterator<Item = Point<'p>> {
        let removes = |it: &Point| match it.op() {
            Op::Effect(effect) => matches!(
                effect,
                Effect::Pop(_) | Effect::Remove | Effect::Retain | Effect::Clear | Effect::Take | Effect::Read(_)
            ),
            op => {
                *op == Op::Assign
                    && (self.shape != Shape::Slot
                        || !self.model.may_hold_resolver(it.operand(1).core().operand(0).ty()))
            }
        };
        self.accesses.iter().chain(&self.outer_accesses).copied().filter(removes)
    }
}
