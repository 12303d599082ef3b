//! Senders that are kept for many messages, and are no resolvers.

use super::{Put, Shape, Store, Take};
use crate::analysis::{Point, Reach};
use crate::base::some_and_all;
use crate::ir::Op;
use crate::knowledge::{Case, Effect, Family};
use crate::protocol::events::Input;
use crate::protocol::resolvers::Resolver;

impl<'p> Store<'p> {
    pub(super) fn is_for_streams(&'p self) -> bool {
        match self.resolver {
            Some(Resolver::Sender) => {
                // A sender that is only ever borrowed must be for one reply by how it is waited on.
                let is_removed = |take: &Take<'p>| self.uses_up(take);
                let is_put_back = |take: &'p Take<'p>| {
                    self.puts_back(take).any(|put| take.completions.iter().any(|it| it.precedes(put)))
                };
                let is_withdrawn = |removal: Point<'p>| {
                    let mut steps = removal.anchor().parents().into_iter().chain([removal.anchor()]);
                    steps.any(|it| self.waits().is_requester(it)) && self.is_withdrawal(removal)
                };
                let is_single = || self.waits().is_read_once && !self.waits().is_streamed;
                let is_kept_for_one = || is_single() && self.removals().any(is_withdrawn);
                // Most senders are for streams, and this tells without asking what each take is for.
                let is_never_used_up = || {
                    let completing: Vec<_> =
                        self.takes_without_purpose().filter(|it| !it.completions.is_empty()).collect();
                    completing.is_empty() || !(completing.iter().any(is_removed) || is_kept_for_one())
                };
                // What has a source of its own is a live object, and no request.
                self.model.contains(&self.element, &[Family::Receiver, Family::Connection])
                    || !self.may_answer_once()
                    || is_never_used_up()
                    || self.replies().any(is_put_back)
                    || some_and_all(self.replies(), |it| self.starts_forwarder(it))
                    || match self.replies().all(is_removed) {
                        true => {
                            self.waits().is_streamed
                                && !self.waits().is_read_once
                                && self.replies().any(|it| it.end().is_none())
                        }
                        false => !is_kept_for_one(),
                    }
            }
            _ => {
                self.shape == Shape::Slot
                    && self.element.is_optional()
                    && self.model.contains(&self.element, &[Family::Sender])
                    && self.replies().any(|it| self.puts_back(it).next().is_some())
            }
        }
    }

    /// Whether the entry that a take completes leaves the store, and not just because that failed.
    fn uses_up(&'p self, take: &Take<'p>) -> bool {
        let follows = |removal: Point<'p>| take.completions.iter().any(|it| it.precedes(removal));
        take.removes() || self.removals().any(|it| follows(it) && !self.follows_failure(it))
    }

    /// Whether a caller takes out an entry that it has put in itself.
    fn is_withdrawal(&'p self, removal: Point<'p>) -> bool {
        let puts = self.putting();
        let follows_put = |step: Point<'p>| {
            let mut levels = std::iter::successors(Some(step), |it| it.routine());
            levels.any(|step| step.steps().any(|it| it.id < step.id && puts.holds(it) && it.shares_way_with(step)))
        };
        removal.anchor().parents().into_iter().chain([removal.anchor()]).any(follows_put)
    }

    /// Whether a sender is taken out for a loop that sends on it again and again, unasked.
    fn starts_forwarder(&'p self, take: &Take<'p>) -> bool {
        let forwards = |step: Point<'p>| {
            let mut open_ended = step.loops().filter(|head| head.operands().len() == 0);
            open_ended.any(|head| !head.covers(take.at) && step.repeats(&[Case::Ok], head))
        };
        // An answer may come in many parts too.
        take.completions.iter().any(|it| it.stack().any(forwards)) && !self.is_asked_for()
    }

    /// Whether its entries are services or sessions, which only have a resolver somewhere in them.
    pub(super) fn keeps_live_objects(&'p self) -> bool {
        // What can be cloned is not for one use, even if it is taken out to be shut down.
        let is_clone = |put: &Put<'p>| put.value.comes_from(Reach::Frames, |it| *it.op() == Op::Copy);
        let is_for_one_use =
            || self.replies().any(|it| self.uses_up(it)) || self.removals().any(|it| self.is_withdrawal(it));
        !self.model.is_plain_entry(&self.element, &mut Vec::new())
            && self.puts().iter().all(|it| it.channels.is_empty())
            && (self.puts().iter().any(is_clone) || !is_for_one_use())
    }

    /// Whether entries leave one by one, and it is not plain that their senders are used again. This reads little code.
    pub(super) fn may_answer_once(&'p self) -> bool {
        let is_sent_on = |it: Point<'p>| self.flow_of(it).acting().any(|it| it.is(Effect::Send));
        let is_made_at_put =
            |put: &Put<'p>| put.channels.iter().any(|it| it.anchor().function() == put.at.anchor().function());
        let mut removals =
            self.removals().filter(|it| !matches!(it.effect(), Some(Effect::Retain | Effect::Clear) | None));
        let is_beside_send = |it: Point<'p>| it.steps().any(|step| step.is(Effect::Send) && step.dominates(it));
        removals.any(|it| is_sent_on(it) || is_beside_send(it) || self.puts().iter().any(is_made_at_put))
    }

    pub(super) fn puts_back(&'p self, take: &'p Take<'p>) -> impl Iterator<Item = Point<'p>> {
        take.flow
            .uses
            .iter()
            .filter(|it| it.position > 0 && (self.is_access(it.user) || *it.user.op() == Op::Assign))
            .map(|it| it.user)
    }

    /// Whether a put moves an entry on that something from a peer has picked by its key.
    pub(super) fn follows_reply(&'p self, put: &Put<'p>) -> bool {
        let is_picked = |it: Point<'p>| {
            it.is(Effect::Remove)
                && !self.is_access(it)
                && it.last_operand().inputs(self.model, |_| false).iter().any(|it| matches!(it, Input::Read(_)))
        };
        let is_after_pick = || {
            self.resolver == Some(Resolver::Sender) && put.at.steps().any(|it| it.dominates(put.at) && is_picked(it))
        };
        (put.value.made_from(Reach::Frames, is_picked).is_some() || is_after_pick()) && !self.has_request(put)
    }
}
