//! The one classifier: what a store's entries are waiting for.

use super::takes::Purpose;
use super::{Pick, Put, Shape, Store, Take};
use crate::analysis::{Fate, Following, Point, Reach};
use crate::base::Reason;
use crate::knowledge::{Effect, Family, names};
use crate::protocol::events::Input;
use crate::protocol::resolvers::Resolver;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum StoreRole {
    /// Each waits for a peer's answer to its own request.
    Replies,
    /// Each waits for the result of its own work in this process.
    Results,
    Jobs,
    Interchangeable,
    Subscriptions,
    Signals,
    /// It holds no resolvers.
    Records,
    Unknown,
}

impl StoreRole {
    pub fn word(self) -> &'static str {
        match self {
            StoreRole::Replies => "replies",
            StoreRole::Results => "results",
            StoreRole::Jobs => "jobs",
            StoreRole::Interchangeable => "interchangeable",
            StoreRole::Subscriptions => "subscriptions",
            StoreRole::Signals => "signals",
            StoreRole::Records => "records",
            StoreRole::Unknown => "unknown",
        }
    }
}

impl<'p> Store<'p> {
    pub fn role(&'p self) -> (StoreRole, Reason) {
        *self.role.get_or_init(|| self.classify())
    }

    /// False for what only its type suggests, such as a field that keeps a long-lived sender.
    pub fn is_worth_listing(&'p self) -> bool {
        match self.role().0 {
            StoreRole::Replies | StoreRole::Results => true,
            StoreRole::Records => false,
            _ => self.resolver >= Some(Resolver::Promise) && self.shape != Shape::Channel,
        }
    }

    fn classify(&'p self) -> (StoreRole, Reason) {
        use StoreRole::*;
        let has = |purpose| self.takes().iter().any(|it| it.purpose == purpose);
        if self.resolver.is_none() {
            return (Records, "it holds no resolvers");
        }
        if self.is_for_streams() {
            return (Subscriptions, "its senders are kept for many messages");
        }
        if self.is_signal() {
            return (Signals, "it tells a task to stop, and no caller waits on it for an answer");
        }
        if self.replies().next().is_none() {
            return match () {
                _ if has(Purpose::Job) || has(Purpose::Move) => (Jobs, "entries are taken out to be run or sent"),
                _ if self.shares_one_reply() => (Replies, "a peer's one reply is given to every waiter"),
                _ if has(Purpose::Drain) => (Interchangeable, "every waiter gets the same value"),
                _ if self.is_completed_out_of_sight() => (Replies, "nothing in sight completes it, and only a reply could be meant"),
                _ => (Unknown, "nothing in sight gives its entries a reply"),
            };
        }
        let (has_request, is_acknowledged) = (self.puts().iter().any(|it| self.has_request(it)), !has(Purpose::Reply));
        if self.shape != Shape::Map && !has_request && (is_acknowledged || self.replies().any(|it| self.has_stock(it))) && !self.is_told_by_name() {
            return (Interchangeable, "no request goes out for a waiter, so any of them may have what comes");
        }
        if is_acknowledged && (has(Purpose::Move) || has(Purpose::Job)) {
            return (Jobs, "entries are taken out to be run or sent");
        }
        match self.replies().any(|it| it.is_from_peer && !self.is_own_task(it)) || (has_request && self.is_told_by_name()) {
            true => (Replies, "what a peer sends completes its entries"),
            false => (Results, "work in this process completes its entries"),
        }
    }

    /// An acknowledgement in a handler that nothing in sight calls, of a store that nothing in sight fills.
    fn is_told_by_name(&'p self) -> bool {
        let is_handler = |it: &Take<'p>| it.inputs.is_empty() && it.at.starters().is_empty() && it.at.function().trait_name().is_none();
        self.puts().iter().any(|it| self.has_request(it)) && self.replies().any(is_handler)
    }

    fn is_for_streams(&'p self) -> bool {
        match self.resolver {
            Some(Resolver::Sender) => {
                let is_consumed = self.replies().any(|it| it.removes() || self.removals().any(|removal| removal.function() == it.at.function() && it.completions.iter().any(|it| it.dominates(removal))));
                let waits = self.waits();
                let is_read_once = !waits.points.is_empty() && !waits.is_streamed;
                waits.is_streamed || !(is_read_once || (is_consumed && !waits.is_handed_out_whole))
            }
            _ => false,
        }
    }

    fn is_signal(&'p self) -> bool {
        let is_stop = |take: &Take<'p>| take.completions.iter().all(|it| it.last_operand().inputs(|_| false).is_empty());
        let waits = self.waits();
        let is_watched = !waits.points.is_empty() && waits.points.iter().all(|it| it.is(Effect::Race) || it.is_in_spawned_task());
        self.takes().iter().all(is_stop) && (names::SHUTDOWN.is_in(self.name()) || (self.shape == Shape::Slot && (is_watched || waits.is_only_polled)))
    }

    /// Whether the value that a waiter gets is kept for the next one when nobody waits.
    fn has_stock(&'p self, take: &Take<'p>) -> bool {
        let is_stock = |it: Point<'p>| matches!(it.effect(), Some(Effect::Push(_) | Effect::Insert | Effect::Pop(_))) && !self.is_access(it);
        let is_kept = |value: Point<'p>| {
            let origins = value.origins(Reach::Frames).into_iter().filter(|it| it.function() == value.function());
            origins.flat_map(|it| it.flow(Following::Parts).uses).any(|it| it.position > 0 && is_stock(it.user))
        };
        let is_taken_from_stock = |value: Point<'p>| value.made_from(Reach::Frames, |it| matches!(it.effect(), Some(Effect::Pop(_))) && is_stock(it)).is_some();
        let is_tried_first = |put: &Put<'p>| put.at.above(|step| step.causes().find_map(|it| it.made_from(Reach::Frames, |it| matches!(it.effect(), Some(Effect::Pop(_) | Effect::Acquire)) && !self.is_access(it) && it.function() == step.function()))).is_some();
        take.completions.iter().map(|it| it.last_operand()).any(|it| is_kept(it) || is_taken_from_stock(it) || it.ty().is(Family::Connection))
            || self.puts().iter().any(is_tried_first)
    }

    /// Whether what completes an entry is a task that was started for it.
    fn is_own_task(&'p self, take: &Take<'p>) -> bool {
        let reporters = take.inputs.iter().flat_map(|input| match input {
            Input::Read(read) if read.operand(0).ty().is(Family::Receiver) => self.model.senders(*read, take.at),
            _ => vec![take.at],
        });
        let is_started_at_put = |reporter: Point<'p>| {
            let spawns = reporter.climb(|_| true).into_iter().flat_map(Point::starters).filter(|it| it.fate() == Fate::Spawned);
            let is_near = |spawn: Point<'p>| self.puts().iter().any(|put| spawn.above(|it| (it.entry().site() == put.at.anchor().entry().site()).then_some(())).is_some());
            reporter.above(|it| it.loops().find(|head| head.turn().any(|it| it.is_read()))).is_none() && spawns.into_iter().any(is_near)
        };
        let reporters: Vec<_> = reporters.collect();
        !reporters.is_empty() && reporters.into_iter().all(is_started_at_put)
    }

    /// Whether a request goes out for its waiters, and what a peer answers is given to them all.
    fn shares_one_reply(&'p self) -> bool {
        let gives_reply = |take: &Take<'p>| {
            let values = || take.completions.iter().map(|it| it.last_operand());
            let is_answer = |value: Point<'p>| !super::takes::is_failure(value) && value.inputs(|it| it == take.at).into_iter().any(|it| self.model.is_from_peer(it, take.at));
            take.purpose == Purpose::Drain && values().any(is_answer) && !self.follows_failure(take.at) && !self.is_own_task(take)
        };
        self.shape == Shape::Queue && self.holds_plain_replies() && self.takes().iter().any(gives_reply) && self.puts().iter().any(|it| self.has_request(it))
    }

    fn is_completed_out_of_sight(&'p self) -> bool {
        let is_only_filled = self.takes().iter().all(|it| it.purpose == Purpose::Discard && !it.removes());
        let escapes = self.takes().iter().any(|it| it.purpose == Purpose::Escape && matches!(it.pick, Pick::Key(_)));
        self.place.field().is_some() && self.holds_plain_replies() && matches!(self.shape, Shape::Map | Shape::Queue) && (is_only_filled || escapes)
    }

    /// Bare oneshots that carry data.
    fn holds_plain_replies(&self) -> bool {
        self.element.is(Family::Oneshot) && !self.element.element().is_unit()
    }

    /// Whether only a person can end its waits, which takes as long as it takes.
    pub fn waits_for_person(&'p self) -> bool {
        let payload = self.element.element().declared().map(|it| self.model.analysis.program.type_def(it).name());
        let is_wire = |it: &Input| matches!(it, Input::Read(read) if read.operand(0).ty().is(Family::Connection));
        let is_named_so = payload.into_iter().chain([self.name()]).any(|it| names::PERSON.is_in(it));
        is_named_so && !self.replies().flat_map(|it| &it.inputs).any(is_wire)
    }
}
