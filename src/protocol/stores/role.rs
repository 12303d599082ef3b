//! The one classifier: what a store's entries are waiting for.

use super::pools::is_overheard;
use super::purpose::is_failure;
use super::takes::Purpose;
use super::{Pick, Put, Shape, Store, Take};
use crate::analysis::{Point, Reach};
use crate::base::{Reason, some_and_all};
use crate::ir::Op;
use crate::knowledge::{Effect, Family, Ty, names};
use crate::protocol::events::Input;
use crate::protocol::exchanges::is_shutdown;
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
        *self.role.get(|| self.classify())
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
        if self.place.field().is_some_and(|it| names::TEST_SUPPORT.is_in(it.owner().name())) {
            return (Jobs, "it is named as support for tests");
        }
        if self.is_inbox() {
            return (Jobs, "it is an inbox, which is read before anything that could be a reply");
        }
        if self.shape == Shape::Slot && self.is_part_of_message() {
            return (Jobs, "each message has one of its own");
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
                _ if self.is_completed_out_of_sight() => {
                    (Replies, "nothing in sight completes it, and only a reply could be meant")
                }
                _ => (Unknown, "nothing in sight gives its entries a reply"),
            };
        }
        if self.keeps_live_objects() {
            return (Unknown, "its entries stay when they answer, and none is seen to come in with a resolver");
        }
        let (has_request, is_acknowledged) = (self.puts().iter().any(|it| self.has_request(it)), !has(Purpose::Reply));
        let is_unasked = !self.puts().is_empty() && !self.puts().iter().any(|it| self.may_have_request(it));
        let is_handed = self.replies().flat_map(|it| &it.inputs).all(|it| matches!(it, Input::Handed(_)));
        let is_connection = |ty: &Ty| {
            ty.is(Family::Connection)
                || ty.is(Family::Stream)
                || ty.declared().is_some_and(|it| self.model.analysis.program.type_def(it).implements("AsyncRead"))
        };
        let payloads = self.model.payloads(&self.element, &mut Vec::new());
        let hands_out_connections = || payloads.iter().any(|it| self.model.contains(it, &[Family::Connection]));
        let is_told_of_arrival = || {
            self.replies_from_peer()
                .any(|it| !it.inputs.contains(&Input::Task) && (!is_handed || !it.at.variant_guards().is_empty()))
        };
        let only_fails = self
            .replies()
            .filter(|it| it.purpose == Purpose::Reply)
            .flat_map(|it| &it.completions)
            .all(|it| is_failure(it.payload()));
        // That a peer can make a waiter fail, by going away, does not say who answers it.
        let gives_answer = |take: &Take<'p>| {
            only_fails || take.purpose == Purpose::Reply || !take.completions.iter().all(|it| is_failure(it.payload()))
        };
        match () {
            _ if some_and_all(payloads.iter(), |it| it.is(Family::Oneshot)) && !self.is_read_from_wire() => {
                (Signals, "what its entries are given is a question, which they answer themselves")
            }
            _ if self.shape != Shape::Map && payloads.iter().any(is_connection) => {
                (Interchangeable, "waiters get whatever connection comes")
            }
            _ if self.shape != Shape::Map
                && !self.is_read_from_wire()
                && (hands_out_connections() || (!has_request && self.replies().any(|it| self.has_stock(it)))) =>
            {
                (Interchangeable, "waiters get whatever resource comes free")
            }
            _ if is_acknowledged && self.replies().all(|it| self.checks_out(it)) => {
                (Interchangeable, "it keeps its user's things, and only says when one is taken out again")
            }
            _ if !has_request && names::SUBSCRIPTION.is_in(self.name()) => {
                (Subscriptions, "no request goes out for a waiter, and it is named as a list of listeners")
            }
            _ if some_and_all(self.puts().iter(), |it| self.follows_reply(it)) => {
                (Subscriptions, "its entries are stored once a peer has acknowledged them")
            }
            _ if (is_acknowledged || only_fails) && (has(Purpose::Move) || has(Purpose::Job)) => {
                (Jobs, "entries are taken out to be run or sent")
            }
            _ if self.shape == Shape::Slot && is_unasked && !is_acknowledged => {
                (Results, "no request goes out for a waiter")
            }
            _ if is_handed
                && !has_request
                && self.puts().iter().all(|it| it.at.function().decl().output.name() == "Poll")
                && self.replies().all(|it| it.at.is_exposed())
                && !self.puts().is_empty() =>
            {
                (Results, "its entries come in as questions, which the program's own user answers")
            }
            _ if self.resolver == Some(Resolver::Sender)
                && is_acknowledged
                && is_handed
                && self.waits().hops.is_empty()
                && !is_told_of_arrival() =>
            {
                (Subscriptions, "nothing shows that its senders are for one reply")
            }
            _ if self.shape != Shape::Map && !has_request && self.replies().all(|it| is_overheard(it)) => {
                (Interchangeable, "what a waiter gets also goes to listeners, so it is an event and nobody's reply")
            }
            _ if self.shape != Shape::Map && is_unasked => {
                (Interchangeable, "no request goes out for a waiter, so any of them may have what comes")
            }
            _ if is_acknowledged && has_request && !self.waits().hops.is_empty() && self.is_told_by_handler() => {
                (Replies, "a handler that nothing in sight calls completes its entries")
            }
            _ if is_acknowledged && !has_request && !is_told_of_arrival() => {
                (Signals, "its entries are told to go on or to stop, and get no answer")
            }
            _ if is_handed
                && !has_request
                && self.shape == Shape::Slot
                && self.resolver == Some(Resolver::Callback) =>
            {
                (Signals, "it is a hook that no request goes with")
            }
            _ if self.replies().all(|it| self.starts_work(it)) => {
                (Jobs, "each entry is taken out first, and its answer is worked out for it")
            }
            _ if self.replies_from_peer().any(|it| gives_answer(it) && !self.is_own_task(it, &it.inputs))
                && !self.is_keyed_by_task() =>
            {
                (Replies, "what a peer sends completes its entries")
            }
            _ => (Results, "work in this process completes its entries"),
        }
    }

    /// Whether its owner travels through a queue, or is a new copy at each put.
    fn is_part_of_message(&'p self) -> bool {
        let is_in_copy = |put: &Put<'p>| {
            let owner = put.at.operand(0).operand(0);
            matches!(owner.op(), Op::Local { .. })
                && *owner.operand(0).op() == Op::Copy
                && !owner.ty().is_shared
                && !self.is_shared
        };
        self.place.field().is_some_and(|it| self.model.is_queued(it.owner()))
            || some_and_all(self.puts().iter(), is_in_copy)
    }

    fn is_read_from_wire(&'p self) -> bool {
        self.replies().flat_map(|it| &it.inputs).any(|it| it.is_wire())
    }

    fn is_inbox(&'p self) -> bool {
        // The first test spares most channels the search for what each take is for.
        self.shape == Shape::Channel
            && !self.element.is(Family::Oneshot)
            && (!self.accesses.iter().any(|it| self.follows_other_read(*it))
                || some_and_all(self.replies(), |it| !self.follows_other_read(it.at)))
    }

    fn follows_other_read(&'p self, read: Point<'p>) -> bool {
        let follows = |step: Point<'p>| {
            let is_rival = |it: Point<'p>| it.users().any(|race| race.is(Effect::Race) && race.id > step.id);
            let mut earlier = step.steps().take_while(|it| it.id < step.id);
            earlier.any(|it| it.dominates(step) && !is_rival(it) && self.model.any_reads.holds(it))
        };
        let mut is_on_task = true;
        let own_task = read.stack().take_while(|it| std::mem::replace(&mut is_on_task, !it.parents().is_empty()));
        let is_handed_reply = || {
            read.starters().is_empty() && read.loops().next().is_none() && read.function().decl().parameters.len() > 1
        };
        read.is_read() && (own_task.chain(read.anchor().parents()).any(follows) || is_handed_reply())
    }

    fn is_told_by_handler(&'p self) -> bool {
        self.replies()
            .any(|it| it.inputs.is_empty() && it.at.starters().is_empty() && it.at.function().trait_name().is_none())
    }

    fn is_signal(&'p self) -> bool {
        if self.takes().iter().any(|it| matches!(it.purpose, Purpose::Reply | Purpose::Job)) {
            return false;
        }
        let waits = self.waits();
        let is_watched = some_and_all(waits.points.iter(), |it| it.is(Effect::Race) || it.is_in_spawned_task())
            && !self.is_read_from_wire();
        let mut given = Vec::new();
        for put in self.puts() {
            put.value.retrace(Reach::Frames, |it, _| {
                given.push(it.name());
                matches!(it.op(), Op::Local { .. } | Op::Parameter(_) | Op::Wrap(_))
            });
        }
        let payloads = self.replies().flat_map(|it| &it.completions).map(|it| it.payload().core().name());
        let mut names = given
            .into_iter()
            .chain([self.name()])
            .chain(self.element.declared().map(|it| self.model.analysis.program.type_def(it).name()))
            .chain(payloads.filter(|_| waits.hops.is_empty()));
        let ends_other_work = || {
            let has_work = |race: Point<'p>| race.branches().iter().filter(|(_, it)| !is_shutdown(*it)).count() > 1;
            let is_beside_work =
                |it: Point<'p>| it.loops().next().is_some() || (it.is_in_spawned_task() && has_work(it));
            some_and_all(waits.points.iter(), |it| it.is(Effect::Race) && is_beside_work(*it))
                && waits.timers().next().is_none()
                && !self.puts().iter().any(|it| self.has_request(it))
        };
        names.any(|it| names::SHUTDOWN.is_in(it))
            || (self.shape == Shape::Slot && (is_watched || waits.is_only_polled))
            || (is_watched && ends_other_work())
    }

    /// Whether a request goes out for its waiters, and what a peer answers is given to them all.
    fn shares_one_reply(&'p self) -> bool {
        let gives_reply = |take: &Take<'p>| {
            let is_answer = |value: Point<'p>| {
                let inputs = value.inputs(self.model, |it| it == take.at);
                inputs.iter().any(|it| self.model.is_from_peer(*it, take.at)) && !self.is_own_task(take, &inputs)
            };
            take.purpose == Purpose::Drain
                && take.completions.iter().map(|it| it.last_operand()).any(|it| !is_failure(it) && is_answer(it))
                && !self.follows_failure(take.at)
        };
        self.shape == Shape::Queue
            && self.holds_plain_replies()
            && self.takes().iter().any(gives_reply)
            && self.puts().iter().all(|it| self.requests(it).iter().any(|it| !self.reports_to_itself(it.write)))
    }

    fn is_completed_out_of_sight(&'p self) -> bool {
        let is_only_filled = self.takes().iter().all(|it| it.purpose == Purpose::Discard && !it.removes());
        let escapes = self.takes().iter().any(|it| it.purpose == Purpose::Escape && matches!(it.pick, Pick::Key(_)));
        self.place.field().is_some()
            && self.holds_plain_replies()
            && matches!(self.shape, Shape::Map | Shape::Queue)
            && (is_only_filled || escapes)
    }

    /// Bare oneshots that carry data.
    fn holds_plain_replies(&self) -> bool {
        self.element.is(Family::Oneshot) && !self.element.element().is_unit()
    }

    /// Whether only a person can end its waits, which takes as long as it takes.
    pub fn waits_for_person(&'p self) -> bool {
        let payload = self.element.element().declared().map(|it| self.model.analysis.program.type_def(it).name());

        let is_named_so = payload.into_iter().chain([self.name()]).any(|it| names::PERSON.is_in(it));
        is_named_so && !self.is_read_from_wire()
    }
}
