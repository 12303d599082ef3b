//! Where entries come out, and what for.

use super::purpose::is_failure;
use super::{Shape, Store};
use crate::analysis::{Flow, Following, Once, Point, Use};
use crate::ir::Op;
use crate::knowledge::{Case, Effect, End, Family, Ty};
use crate::protocol::events::Input;
use crate::protocol::resolvers::Resolver;

#[derive(Clone, Copy, PartialEq)]
pub enum Pick<'p> {
    Position(End),
    Key(Point<'p>),
    /// Whatever is in a slot, or each entry in turn.
    Any,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Purpose {
    /// It is given something that has just arrived.
    Reply,
    /// It is only told that something has.
    Acknowledgement,
    /// It is told that its request failed here.
    Failure,
    /// It is work to be done, and gets the result.
    Job,
    /// All get the same.
    Drain,
    Move,
    /// It goes to code that is out of sight.
    Escape,
    Discard,
}

pub struct Take<'p> {
    pub at: Point<'p>,
    pub pick: Pick<'p>,
    pub purpose: Purpose,
    /// The steps that give the resolver its value.
    pub completions: Vec<Point<'p>>,
    pub(super) inputs: Vec<Input<'p>>,
    /// Itself, or the look at its entry that completed it.
    answered_at: Point<'p>,
    is_from_peer: Once<bool>,
    pub(super) flow: Flow<'p>,
}

impl Take<'_> {
    pub fn removes(&self) -> bool {
        matches!(
            self.at.effect(),
            Some(Effect::Pop(_) | Effect::Remove | Effect::Take | Effect::Clear | Effect::Read(_))
        )
    }

    pub fn end(&self) -> Option<End> {
        if let Pick::Position(end) = self.pick { Some(end) } else { None }
    }

    /// Whether all that it can give its waiter is an error.
    pub(super) fn only_fails(&self) -> bool {
        self.completions.iter().all(|it| is_failure(it.payload()))
    }

    pub fn answers(&self) -> bool {
        matches!(self.purpose, Purpose::Reply | Purpose::Acknowledgement)
    }
}

impl<'p> Store<'p> {
    pub fn takes(&'p self) -> &'p [Take<'p>] {
        self.known.takes.get(|| {
            let mut takes: Vec<_> = self.takes_without_purpose().collect();
            for take in &mut takes {
                take.purpose = self.purpose_of(take);
            }
            for index in 0..takes.len() {
                // An entry that is completed where it lies, and then dropped, is taken for that reply.
                let is_its_look = |it: &&Take<'p>| {
                    it.at.is(Effect::Peek)
                        && it.answers()
                        && it.pick == takes[index].pick
                        && it.at.precedes(takes[index].at)
                };
                if let Some(look) = Some(&takes[index])
                    .filter(|it| it.purpose == Purpose::Discard && it.removes() && it.end().is_some())
                    .and_then(|_| takes.iter().find(is_its_look))
                {
                    (takes[index].purpose, takes[index].inputs, takes[index].answered_at) =
                        (look.purpose, look.inputs.clone(), look.answered_at);
                }
            }
            takes
        })
    }

    /// To find out what a take is for can read much code.
    pub(super) fn takes_without_purpose(&'p self) -> impl Iterator<Item = Take<'p>> {
        // A queue that is taken out whole goes on being followed as the store.
        let is_only_pushed = self.accesses.iter().all(|it| matches!(it.effect(), Some(Effect::Push(_))));
        let buckets = self.outer_accesses.iter().filter(move |it| is_only_pushed && it.is(Effect::Remove));
        self.accesses.iter().chain(buckets).filter_map(|it| self.take(*it))
    }

    /// The takes that are on a completion path.
    pub fn replies(&'p self) -> impl Iterator<Item = &'p Take<'p>> {
        self.takes().iter().filter(|it| it.answers())
    }

    /// Those that something from outside this process brings about. This follows each message back to its senders.
    pub(super) fn replies_from_peer(&'p self) -> impl Iterator<Item = &'p Take<'p>> {
        self.replies().filter(|take| {
            let find = || take.inputs.iter().any(|it| self.model.is_from_peer(*it, take.answered_at));
            *take.is_from_peer.get(find)
        })
    }

    fn take(&'p self, at: Point<'p>) -> Option<Take<'p>> {
        let pick = match (at.op(), at.effect()) {
            (_, Some(Effect::Pop(end))) => Pick::Position(end),
            (_, Some(Effect::Read(_) | Effect::Peek)) => {
                Pick::Position(if at.name().contains("back") || at.name().contains("last") {
                    End::Back
                } else {
                    End::Front
                })
            }
            (_, Some(Effect::Remove)) if self.shape == Shape::Queue && at.last_operand().constant() == Some(0.0) => {
                Pick::Position(End::Front)
            }
            (_, Some(Effect::Remove | Effect::Get | Effect::Entry)) => Pick::Key(at.last_operand()),
            (_, Some(Effect::Take | Effect::Clear | Effect::Scan | Effect::Advance))
            | (Op::Unwrap(Case::Ok) | Op::Field(_), _) => Pick::Any,
            _ => return None,
        };
        // A queue of records is asked only about its ends.
        if self.resolver.is_none() && !matches!(pick, Pick::Position(_)) {
            return None;
        }
        let flow = self.flow_of(at);
        let completions = flow.uses.iter().filter(|it| self.completes(it)).map(|it| it.user).collect();
        let (inputs, is_from_peer) = Default::default();
        Some(Take { at, pick, purpose: Purpose::Discard, completions, inputs, answered_at: at, is_from_peer, flow })
    }

    /// What is done with the entry that an access gives.
    pub(super) fn flow_of(&self, access: Point<'p>) -> Flow<'p> {
        let is_stamp = |ty: &Ty| ty.declared().is_some() && !ty.is_shared;
        let is_of_interest = |ty: &Ty| {
            self.model.may_hold_resolver(ty)
                || ty.is(Family::Instant)
                || (is_stamp(ty) && self.model.contains(ty, &[Family::Instant]))
                || (ty.declared().is_some() && self.resolver == Some(Resolver::Promise))
        };
        Flow::of_interest(vec![(access, Default::default())], Following::Parts, &is_of_interest)
    }

    fn completes(&self, used: &Use<'p>) -> bool {
        let (user, ty) = (used.user, used.user.operand(0).ty());
        let is_beside_oneshot =
            ty.is(Family::Sender) && self.resolver >= Some(Resolver::Promise) && !self.is_of_variants();
        let is_resolver = ty.is_open() || (self.model.resolver_in(ty).is_some() && !is_beside_oneshot);
        let is_promise = || self.resolver == Some(Resolver::Promise) && ty.is(Family::Waker);
        used.position == 0
            && used.path.is_empty()
            && match user.op() {
                Op::Effect(Effect::Send) => is_resolver,
                Op::Invoke => is_resolver || ty.is(Family::Handler),
                Op::Assign => {
                    self.resolver == Some(Resolver::Promise) && user.operand(0).ty().is_optional() && !is_promise()
                }
                Op::Foreign { is_method: true } => {
                    user.operands().len() > 1
                        && matches!(self.model.resolver_in(ty), Some(Resolver::Named | Resolver::Oneshot))
                }
                _ => false,
            }
    }

    /// Whether entries are of several sorts, each with a resolver of its own.
    pub(super) fn is_of_variants(&self) -> bool {
        self.element.declared().is_some_and(|it| self.model.analysis.program.type_def(it).decl().variants.len() > 1)
    }
}

impl<'p> Point<'p> {
    /// For a completion, what the waiter gets. A promise keeps that in an `Option` of its own.
    pub(super) fn payload(self) -> Point<'p> {
        let value = self.last_operand();
        if *self.op() == Op::Assign && *value.op() == Op::Wrap(Case::Ok) { value.operand(0) } else { value }
    }
}
