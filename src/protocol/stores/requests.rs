//! The writes that a put's request goes out by, and their order.

use super::{Fact, Put, Store};
use crate::analysis::{Event, Flow, Following, Next, Path, Point, Reach, Summary};
use crate::base::some_and_all;
use crate::ir::{Key, Op};
use crate::knowledge::{Case, Effect, Family};
use crate::protocol::resolvers::Resolver;

/// A write near a put, in a function that runs both.
#[derive(Clone, Copy)]
pub struct Request<'p> {
    /// The step that is, or leads to, the write.
    pub write: Point<'p>,
    /// The same for the put.
    pub put: Point<'p>,
}

impl<'p> Store<'p> {
    /// Those of the nearest function on each way up that has any.
    pub(in crate::protocol) fn requests(&'p self, put: &Put<'p>) -> Vec<Request<'p>> {
        self.writes_near(put, |step| self.waits().first_after(step).is_none())
    }

    fn writes_near(&'p self, put: &Put<'p>, may_climb: impl Fn(Point<'p>) -> bool) -> Vec<Request<'p>> {
        let mut found = Vec::new();
        let answers = self
            .known
            .completions
            .get(|| self.takes().iter().flat_map(|it| &it.completions).map(|it| it.site()).collect());
        put.at.climb(|step| {
            let is_request = |it: &Point<'p>| {
                self.model.writes.witness(*it).is_some_and(|it| !answers.contains(&it.site()))
                    && self.is_for_same_message(*it, step)
            };
            let (count, writes) = (found.len(), self.waits().window(step).filter(is_request));
            found.extend(writes.map(|write| Request { write, put: step }));
            found.len() == count && may_climb(step) && step.loops().next().is_none()
        });
        found
    }

    /// Whether a step runs for each message that another is run for, and for no other.
    fn is_for_same_message(&self, step: Point<'p>, put: Point<'p>) -> bool {
        let is_variant = |(test, holds): &(Point, bool)| *holds && matches!(test.op(), Op::Is(Case::Variant(..)));
        let arm = put.guards().take_while(|(test, _)| test.id > step.id).find(is_variant);
        let is_for_first_waiter = || {
            let mut looks = self.accesses.iter().filter(|it| it.is(Effect::IsEmpty));
            let own = step.guards().next().map(|(test, _)| test).filter(|test| !put.guards().any(|it| it.0 == *test));
            own.is_some_and(|test| looks.any(|it| test.depends_on(*it)))
        };
        arm.is_none() && !is_for_first_waiter()
    }

    /// Whether a request is seen to go out for any waiter.
    pub(super) fn is_asked_for(&'p self) -> bool {
        self.fact(Fact::IsAskedFor, || self.puts().iter().any(|it| self.has_request(it)))
    }

    /// Whether it is sure that none does.
    pub(super) fn is_unasked(&'p self) -> bool {
        self.fact(Fact::IsUnasked, || some_and_all(self.puts().iter(), |it| !self.may_have_request(it)))
    }

    /// False only if all the code from its caller to its wait is in sight, and hands nothing on that could be a request.
    fn may_have_request(&'p self, put: &Put<'p>) -> bool {
        if self.has_request(put) {
            return true;
        }
        let is_data = |it: Point<'p>| {
            !it.core().is_receiver()
                && !matches!(it.core().op(), Op::Literal(_))
                && self.model.resolver_in(it.ty()).is_none()
        };
        let hands_on = |it: Point<'p>| {
            let is_own = matches!(it.op(), Op::Call(_)) && it.runs().is_empty();
            let is_step =
                matches!(it.op(), Op::Foreign { is_method: true } | Op::Effect(Effect::Push(_) | Effect::Insert))
                    || is_own
                    || (*it.op() == Op::Invoke && it.operand(0).core().field().is_some());
            is_step
                && !self.is_access(it)
                && it.operands().skip(1).any(is_data)
                && it.operand(0).made_from(Reach::Frames, |it| matches!(it.op(), Op::Parameter(_))).is_some()
        };
        let (others, mut is_found) = (Summary::new(hands_on), false);
        let tops = put.at.climb(|step| {
            let wait = self.waits().first_after(step);
            is_found |= self
                .waits()
                .window(step)
                .any(|it| it.node().turn == step.node().turn && self.is_for_same_message(it, step) && others.holds(it));
            wait.is_none() && step.loops().next().is_none()
        });
        let is_left_to_caller =
            |top: &Point<'p>| top.starters().is_empty() && self.model.writes.within(top.entry()).is_none();
        is_found || tops.iter().any(is_left_to_caller) || self.is_asked_for_elsewhere(put)
    }

    /// Whether the caller that hands the resolver over also writes the request itself.
    fn is_asked_for_elsewhere(&'p self, put: &Put<'p>) -> bool {
        let mut senders = self.requesters(put).into_iter().filter(|it| *it != put.at);
        senders.any(|send| self.waits().window(send.anchor()).any(|it| self.model.writes.holds(it)))
    }

    /// The steps by which callers hand a put's resolver over: the put, or the sending of it to the task that puts.
    pub(in crate::protocol) fn requesters(&'p self, put: &Put<'p>) -> Vec<Point<'p>> {
        let senders = put.channels.iter().map(|it| (*it, [Key::Nth(0)].into_iter().collect()));
        let sends = Flow::of(senders, Following::Parts)
            .uses
            .into_iter()
            .filter(|it| it.position > 0 && it.user.is(Effect::Send));
        Some(sends.map(|it| it.user).collect::<Vec<_>>()).filter(|it| !it.is_empty()).unwrap_or_else(|| vec![put.at])
    }

    /// A call through FFI counts too.
    pub(super) fn has_request(&'p self, put: &Put<'p>) -> bool {
        let is_foreign_call = |step: Point<'p>| {
            step.is(Effect::Unsafe) || step.runs().into_iter().flat_map(Point::steps).any(|it| it.is(Effect::Unsafe))
        };
        let calls_out = || self.waits().window(put.at.anchor()).any(is_foreign_call);
        !self.requests(put).is_empty() || calls_out()
    }

    /// The write that goes out before the put, where another task could already have the reply.
    pub fn early_request(&'p self, put: &Put<'p>) -> Option<Request<'p>> {
        let is_same_request = |write: Point<'p>| match put.key() {
            Some(key) => {
                let is_id = |it: Point| {
                    !matches!(it.op(), Op::Literal(_)) && !it.is_receiver() && it.function() == write.function()
                };
                let (mut ids, mut fields, mut is_its_result) = (Vec::new(), Vec::new(), false);
                key.ingredients(Reach::Callers, |it| {
                    is_its_result |= it.site() == write.site();
                    ids.extend(Some(it.site()).filter(|_| is_id(it) && matches!(it.op(), Op::Local { .. })));
                    fields.extend(
                        it.field().filter(|_| is_id(it) && matches!(it.ty().family(), Some(Family::Number(_)))),
                    );
                    !it.is_receiver()
                });
                let is_key = |it: Point<'p>| {
                    ids.contains(&it.site()) && !it.operand(0).is_receiver()
                        || it.field().is_some_and(|it| fields.contains(&it))
                };
                let is_stamped =
                    |it: Point<'p>| settings_of(it).into_iter().any(|it| it.made_from(Reach::Frames, is_key).is_some());
                let mut sent = write.operands().skip(1).chain([write]);
                is_its_result || sent.any(|it| it.made_from(Reach::Frames, |it| is_key(it) || is_stamped(it)).is_some())
            }
            None => self.is_queue(),
        };
        let done = |write: Point<'p>| {
            write
                .flow(Following::Downward)
                .acting()
                .find(|it| *it.op() == Op::Await && it.function() == write.function())
                .unwrap_or(write)
        };
        // An async helper does nothing until it is awaited.
        let stored = |put: Point<'p>| if put.callees().any(Point::is_async) { done(put) } else { put };
        let is_locked_across = |it: &Request<'p>| {
            it.write
                .above(|step| {
                    step.holds()
                        .into_iter()
                        .find(|hold| self.is_locked_by(hold.taken) && (step != it.write || hold.lasts_until(it.put)))
                })
                .is_some()
        };
        // The id ties a request to its put, also where a helper both puts and waits.
        let requests = if put.key().is_some() { self.writes_near(put, |_| true) } else { self.requests(put) };
        // Nothing else runs on its thread between two steps that do not wait.
        let is_one_thread = || {
            put.at
                .operand(0)
                .made_from(Reach::Frames, |it| it.is(Effect::Lock) && it.name().contains("borrow"))
                .is_some()
                && !put.at.anchor().is_async()
        };
        let is_open = || {
            (self.resolver != Some(Resolver::Sender) || self.waits().is_read_once)
                && !is_one_thread()
                && !self.is_on_dispatcher(put.at)
                && !self.fact(Fact::KeepsEarlyReplies, || self.keeps_early_replies())
                && !self.fact(Fact::ReadsItsOwnReply, || self.reads_its_own_reply())
        };
        let is_sent_later =
            |put: Point<'p>| requests.iter().any(|it| it.put == put && done(it.write).id > stored(put).id);
        requests.iter().copied().filter(|it| self.is_shared && !is_sent_later(it.put)).find(|it| {
            it.write.dominates(stored(it.put))
                && is_same_request(it.write)
                && !is_locked_across(it)
                && !is_lent_locked(put, it.write)
                && is_open()
        })
    }

    /// Whether a lock is the one that its accesses go through.
    pub(super) fn is_locked_by(&'p self, lock: Point<'p>) -> bool {
        let own = lock.operand(0).places(Reach::Callers);
        let guards = |access: Point<'p>| {
            let mut locks: Vec<_> = access
                .above(|it| Some(it.holds()).filter(|it| !it.is_empty()))
                .into_iter()
                .flatten()
                .map(|it| it.taken)
                .collect();
            access.operand(0).retrace(Reach::Frames, |it, _| {
                locks.extend(it.is(Effect::Lock).then_some(it));
                true
            });
            locks.into_iter().any(|it| it.operand(0).places(Reach::Callers).iter().any(|it| own.contains(it)))
        };
        let is_on_way = |access: &Point<'p>| access.operand(0).comes_from(Reach::Frames, |it| it.site() == lock.site());
        own.contains(&self.place) || self.accesses.iter().any(is_on_way) || self.replies().any(|it| guards(it.at))
    }

    /// Whether a reply that finds no waiter is stored.
    fn keeps_early_replies(&'p self) -> bool {
        let keeps = |event| match event {
            Event::Step(step) if matches!(step.effect(), Some(Effect::Insert | Effect::Push(_))) => Next::Found,
            Event::Step(step) if matches!(step.op(), Op::Next(_) | Op::Exit) => Next::Stop,
            _ => Next::Go,
        };
        self.replies().any(|it| it.at.walk(&[Case::None], keeps).is_some())
    }
}

/// What a local message is given after it is made: in its fields, or by methods that give nothing back.
fn settings_of(message: Point) -> Vec<Point> {
    let is_own = matches!(message.op(), Op::Local { .. }) && !message.operand(0).is_receiver();
    let users = message.users().filter(|it| is_own && it.operand(0) == message);
    let steps = users.flat_map(|user| match user.op() {
        Op::Field(_) => user.changes(),
        Op::Call(_) if user.users().next().is_none() => vec![user],
        _ => Vec::new(),
    });
    steps.flat_map(|it| it.operands().skip(1)).collect()
}

/// Whether the routine of a step is given the store from behind its lock.
fn is_lent_locked<'p>(put: &Put<'p>, step: Point<'p>) -> bool {
    let is_given = |it: Point| matches!(it.op(), Op::Parameter(_)) && it.entry().site() == step.entry().site();
    let is_lock = |it: Point| it.is(Effect::Lock);
    let mut ends = put.at.operand(0).trace(Path::new(), Reach::Callers, |it, _| !is_lock(it) && !is_given(it));
    ends.any(|(it, _)| is_given(it) && it.comes_from(Reach::Callers, is_lock))
}
