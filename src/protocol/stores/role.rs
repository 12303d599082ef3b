//! The one classifier: what a store's entries are waiting for.

use super::pools::is_overheard;
use super::purpose::is_failure;
use super::takes::Purpose;
use super::{Pick, Shape, Store, Take};
use crate::analysis::Point;
use crate::base::{Reason, some_and_all};
use crate::knowledge::{Family, Ty, names};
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
        *self.known.role.get(|| self.classify())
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
        match () {
            _ if self.resolver.is_none() => (Records, "it holds no resolvers"),
            _ if self.place.field().is_some_and(|it| names::TEST_SUPPORT.is_in(it.owner().name())) => {
                (Jobs, "it is named as support for tests")
            }
            _ if self.is_inbox() => (Jobs, "it is an inbox, which is read before anything that could be a reply"),
            _ if self.shape == Shape::Slot && self.is_part_of_message() => (Jobs, "each message has one of its own"),
            _ if self.is_for_streams() => (Subscriptions, "its senders are kept for many messages"),
            _ if self.is_signal() => (Signals, "it tells a task to stop, and no caller waits on it for an answer"),
            _ if self.replies().next().is_none() => self.role_without_replies(),
            _ if self.keeps_live_objects() => {
                (Unknown, "its entries stay when they answer, and none is seen to come in with a resolver")
            }
            _ => self.role_by_payload().or_else(|| self.role_by_request()).unwrap_or_else(|| self.role_by_source()),
        }
    }

    fn role_without_replies(&'p self) -> (StoreRole, Reason) {
        use StoreRole::*;
        match () {
            _ if self.passes_entries_on() => (Jobs, "entries are taken out to be run or sent"),
            _ if self.shares_one_reply() => (Replies, "a peer's one reply is given to every waiter"),
            _ if self.has_take_for(Purpose::Drain) => (Interchangeable, "every waiter gets the same value"),
            _ if self.is_completed_out_of_sight() => {
                (Replies, "nothing in sight completes it, and only a reply could be meant")
            }
            _ => (Unknown, "nothing in sight gives its entries a reply"),
        }
    }

    /// Where what a waiter gets is no answer.
    fn role_by_payload(&'p self) -> Option<(StoreRole, Reason)> {
        use StoreRole::*;
        let (is_map, payloads) = (self.shape == Shape::Map, self.model.payloads(&self.element, &mut Vec::new()));
        let is_connection = |ty: &Ty| {
            ty.is(Family::Connection)
                || ty.is(Family::Stream)
                || ty.declared().is_some_and(|it| self.model.analysis.program.type_def(it).implements("AsyncRead"))
        };
        let hands_out_resources = || {
            payloads.iter().any(|it| self.model.contains(it, &[Family::Connection]))
                || (!self.is_asked_for() && self.replies().any(|it| self.has_stock(it)))
        };
        Some(match () {
            _ if some_and_all(payloads.iter(), |it| it.is(Family::Oneshot)) && !self.is_read_from_wire() => {
                (Signals, "what its entries are given is a question, which they answer themselves")
            }
            _ if !is_map && payloads.iter().any(is_connection) => {
                (Interchangeable, "waiters get whatever connection comes")
            }
            _ if !is_map && !self.is_read_from_wire() && hands_out_resources() => {
                (Interchangeable, "waiters get whatever resource comes free")
            }
            _ if self.is_only_acknowledged() && self.replies().all(|it| self.checks_out(it)) => {
                (Interchangeable, "it keeps its user's things, and only says when one is taken out again")
            }
            _ => return None,
        })
    }

    /// Where the request for a waiter, or the lack of one, decides. Each test asks for it last, since that reads most.
    fn role_by_request(&'p self) -> Option<(StoreRole, Reason)> {
        use StoreRole::*;
        let (is_map, is_slot) = (self.shape == Shape::Map, self.shape == Shape::Slot);
        let (is_acknowledged, is_handed) = (self.is_only_acknowledged(), self.is_only_handed());
        let is_polled_for = || {
            some_and_all(self.puts().iter(), |it| it.at.function().decl().output.name() == "Poll")
                && self.replies().all(|it| it.at.is_exposed())
        };
        let is_unawaited_sender = || self.resolver == Some(Resolver::Sender) && self.waits().hops.is_empty();
        let is_awaited = || !self.waits().hops.is_empty();
        Some(match () {
            _ if names::SUBSCRIPTION.is_in(self.name()) && !self.is_asked_for() => {
                (Subscriptions, "no request goes out for a waiter, and it is named as a list of listeners")
            }
            _ if some_and_all(self.puts().iter(), |it| self.follows_reply(it)) => {
                (Subscriptions, "its entries are stored once a peer has acknowledged them")
            }
            _ if self.passes_entries_on() && self.gives_no_data() => (Jobs, "entries are taken out to be run or sent"),
            _ if is_slot && !is_acknowledged && self.is_unasked() => (Results, "no request goes out for a waiter"),
            _ if is_handed && is_polled_for() && !self.is_asked_for() => {
                (Results, "its entries come in as questions, which the program's own user answers")
            }
            _ if is_acknowledged && is_handed && is_unawaited_sender() && !self.is_told_of_arrival() => {
                (Subscriptions, "nothing shows that its senders are for one reply")
            }
            _ if !is_map && self.replies().all(is_overheard) && !self.is_asked_for() => {
                (Interchangeable, "what a waiter gets also goes to listeners, so it is an event and nobody's reply")
            }
            _ if !is_map && self.is_unasked() => {
                (Interchangeable, "no request goes out for a waiter, so any of them may have what comes")
            }
            _ if is_acknowledged && self.is_told_by_handler() && is_awaited() && self.is_asked_for() => {
                (Replies, "a handler that nothing in sight calls completes its entries")
            }
            _ if is_acknowledged && !self.is_asked_for() && !self.is_told_of_arrival() => {
                (Signals, "its entries are told to go on or to stop, and get no answer")
            }
            _ if is_handed && is_slot && self.resolver == Some(Resolver::Callback) && !self.is_asked_for() => {
                (Signals, "it is a hook that no request goes with")
            }
            _ => return None,
        })
    }

    /// Each waiter is owed an answer of its own, so only who gives it is left to tell.
    fn role_by_source(&'p self) -> (StoreRole, Reason) {
        let gives_no_data = self.gives_no_data();
        // That a peer can make a waiter fail, by going away, does not say who answers it.
        let gives_answer = |take: &Take<'p>| gives_no_data || take.purpose == Purpose::Reply || !take.only_fails();
        if self.replies().all(|it| self.starts_work(it)) {
            (StoreRole::Jobs, "each entry is taken out first, and its answer is worked out for it")
        } else if self.replies_from_peer().any(|it| gives_answer(it) && !self.is_own_task(it, &it.inputs))
            && !self.is_keyed_by_task()
        {
            (StoreRole::Replies, "what a peer sends completes its entries")
        } else {
            (StoreRole::Results, "work in this process completes its entries")
        }
    }

    pub(super) fn has_take_for(&'p self, purpose: Purpose) -> bool {
        self.takes().iter().any(|it| it.purpose == purpose)
    }

    fn passes_entries_on(&'p self) -> bool {
        self.has_take_for(Purpose::Job) || self.has_take_for(Purpose::Move)
    }

    fn is_only_acknowledged(&'p self) -> bool {
        !self.has_take_for(Purpose::Reply)
    }

    /// Whether no waiter gets data, unless it is an error.
    fn gives_no_data(&'p self) -> bool {
        self.replies().filter(|it| it.purpose == Purpose::Reply).all(Take::only_fails)
    }

    /// Whether no read in sight leads to a reply.
    fn is_only_handed(&'p self) -> bool {
        self.replies().flat_map(|it| &it.inputs).all(|it| matches!(it, Input::Handed(_)))
    }

    pub(super) fn is_read_from_wire(&'p self) -> bool {
        self.replies().flat_map(|it| &it.inputs).any(|it| it.is_wire())
    }

    fn is_told_of_arrival(&'p self) -> bool {
        let is_message = |take: &Take<'p>| !self.is_only_handed() || !take.at.variant_guards().is_empty();
        self.replies_from_peer().any(|it| !it.inputs.contains(&Input::Task) && is_message(it))
    }

    fn is_told_by_handler(&'p self) -> bool {
        self.replies()
            .any(|it| it.inputs.is_empty() && it.at.starters().is_empty() && it.at.function().trait_name().is_none())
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
