//! Where entries come out, and what for.

use rustc_hash::FxHashSet;

use super::{Shape, Store};
use crate::analysis::{Flow, Following, Point, Reach, Use};
use crate::ir::Op;
use crate::knowledge::{Case, Effect, End, Family, Ty, names};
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
    pub(super) is_from_peer: bool,
    pub(super) flow: Flow<'p>,
}

impl Take<'_> {
    pub fn removes(&self) -> bool {
        matches!(self.at.effect(), Some(Effect::Pop(_) | Effect::Remove | Effect::Take | Effect::Clear | Effect::Read(_)))
    }

    pub fn end(&self) -> Option<End> {
        if let Pick::Position(end) = self.pick { Some(end) } else { None }
    }

    pub fn answers(&self) -> bool {
        matches!(self.purpose, Purpose::Reply | Purpose::Acknowledgement)
    }
}

impl<'p> Store<'p> {
    pub fn takes(&'p self) -> &'p [Take<'p>] {
        self.takes.get_or_init(|| {
            let buckets = self.outer_accesses.iter().filter(|it| it.is(Effect::Remove));
            let mut takes: Vec<_> = self.accesses.iter().filter_map(|it| self.take(*it)).collect();
            for index in 0..takes.len() {
                // An entry that is completed where it lies, and then dropped, is taken for that reply.
                let is_its_look = |it: &&Take<'p>| it.at.is(Effect::Peek) && it.answers() && it.pick == takes[index].pick && it.at.precedes(takes[index].at);
                if let Some(look) = Some(&takes[index]).filter(|it| it.purpose == Purpose::Discard && it.removes() && it.end().is_some()).and_then(|_| takes.iter().find(is_its_look)) {
                    let (purpose, inputs, is_from_peer) = (look.purpose, look.inputs.clone(), look.is_from_peer);
                    (takes[index].purpose, takes[index].inputs, takes[index].is_from_peer) = (purpose, inputs, is_from_peer);
                }
            }
            // A queue that is taken out whole goes on being followed as the store.
            takes.extend(buckets.filter(|_| self.accesses.iter().all(|it| matches!(it.effect(), Some(Effect::Push(_))))).filter_map(|it| self.take(*it)));
            takes
        })
    }

    /// The takes that are on a completion path.
    pub fn replies(&'p self) -> impl Iterator<Item = &'p Take<'p>> {
        self.takes().iter().filter(|it| it.answers())
    }

    fn take(&'p self, at: Point<'p>) -> Option<Take<'p>> {
        let pick = match (at.op(), at.effect()) {
            (_, Some(Effect::Pop(end))) => Pick::Position(end),
            (_, Some(Effect::Read(_) | Effect::Peek)) => Pick::Position(if at.name().contains("back") || at.name().contains("last") { End::Back } else { End::Front }),
            (_, Some(Effect::Remove)) if self.shape == Shape::Queue && at.last_operand().constant() == Some(0.0) => Pick::Position(End::Front),
(_, Some(Effect::Remove | Effect::Get | Effect::Entry)) => Pick::Key(at.last_operand()),
            (_, Some(Effect::Take | Effect::Clear | Effect::Scan | Effect::Advance)) | (Op::Unwrap(Case::Ok) | Op::Field(_), _) => Pick::Any,
            _ => return None,
        };
        let flow = self.flow_of(at);
        let completions = flow.uses.iter().filter(|it| self.completes(it)).map(|it| it.user).collect();
        let mut take = Take { at, pick, purpose: Purpose::Discard, completions, inputs: Vec::new(), is_from_peer: false, flow };
        take.purpose = self.purpose_of(&mut take);
        take.is_from_peer = take.answers() && take.inputs.iter().any(|it| self.model.is_from_peer(*it, at));
        Some(take)
    }

    /// What is done with the entry that an access gives.
    pub(super) fn flow_of(&self, access: Point<'p>) -> Flow<'p> {
        let is_of_interest = |ty: &Ty| self.model.may_hold_resolver(ty) || ty.is(Family::Instant) || (ty.declared().is_some() && self.resolver == Some(Resolver::Promise));
        Flow::of_interest(vec![(access, Default::default())], Following::Parts, &is_of_interest)
    }

    fn completes(&self, used: &Use<'p>) -> bool {
        let (user, ty) = (used.user, used.user.operand(0).ty());
        let is_beside_oneshot = ty.is(Family::Sender) && self.resolver >= Some(Resolver::Promise) && !self.is_of_variants();
let is_resolver = ty.is_open() || (self.model.resolver_in(ty).is_some() && !is_beside_oneshot);
        let is_promise = || self.resolver == Some(Resolver::Promise) && ty.is(Family::Waker);
        used.position == 0
            && used.path.is_empty()
            && match user.op() {
                Op::Effect(Effect::Send) => is_resolver,
                Op::Invoke => is_resolver || ty.is(Family::Handler),
                Op::Assign => self.resolver == Some(Resolver::Promise) && user.operand(0).ty().is_optional() && !is_promise(),
                Op::Foreign { is_method: true } => user.operands().len() > 1 && matches!(self.model.resolver_in(ty), Some(Resolver::Named | Resolver::Oneshot)),
                _ => false,
            }
    }

    /// Whether entries are of several sorts, each with a resolver of its own.
    pub(super) fn is_of_variants(&self) -> bool {
        self.element.declared().is_some_and(|it| self.model.analysis.program.type_def(it).decl().variants.len() > 1)
    }

    fn purpose_of(&'p self, take: &mut Take<'p>) -> Purpose {
        let (model, at) = (self.model, take.at);
        let keeps = |it: &&Use<'p>| model.may_hold_resolver(it.user.operand(it.position).ty()) || !it.path.is_empty();
        let is_moved = |it: &Use| it.position > 0 && (matches!(it.user.effect(), Some(Effect::Push(_) | Effect::Insert | Effect::Send | Effect::Spawn)) || *it.user.op() == Op::Assign);
        let moves = || take.flow.uses.iter().filter(keeps).any(|it| is_moved(it) && !self.is_access(it.user));
        if (self.shape == Shape::Channel || take.completions.iter().all(|it| is_failure(it.payload()))) && take.removes() && moves() {
            return Purpose::Move;
        }
        if take.completions.is_empty() {
            let escapes = take.removes() && take.flow.uses.iter().filter(keeps).any(|it| *it.user.op() == Op::Exit);
return if escapes { Purpose::Escape } else { Purpose::Discard };
        }
        let is_entry = |it: Point<'p>| it.site() == at.site();
        let values = || take.completions.iter().map(|it| it.payload());
        if take.completions.iter().all(|it| self.runs_as_job(take, *it)) {
return Purpose::Job;
}
if take.completions.iter().all(|it| self.serves_all(take, *it)) {
return Purpose::Drain;
}
        let given: Vec<_> = self.inputs_of(values(), at);
        let by_key = if let Pick::Key(key) = take.pick { Some(key) } else { None };
        let has_value = !given.is_empty();
        take.inputs = if has_value { given } else { self.inputs_of(by_key.into_iter(), at) };
        if !has_value {
            take.inputs.extend(at.triggers(self.model, is_entry));
        }
        let is_later = |it: &Input<'p>| matches!(it, Input::Read(read) if read.stack().any(|it| at.dominates(it)));
        let is_computed = |value: Point<'p>| {
            let call = value.core();
            matches!(call.op(), Op::Call(_) | Op::Foreign { is_method: true }) && call.operand(0).depends_on(at)
        };
        let is_positional = !matches!(take.pick, Pick::Key(_)) && !self.element.is(Family::Oneshot) && !self.element.is(Family::Sender);
        let is_read = take.inputs.iter().any(|it| matches!(it, Input::Read(_)));
        if is_positional && has_value && self.shape != Shape::Slot && take.inputs.iter().all(is_later) || (is_positional && !is_read && values().all(is_computed)) {
            Purpose::Job
        } else if values().all(is_failure) && !has_value && (take.inputs.is_empty() || self.follows_failure(at)) {
            Purpose::Failure
        } else if has_value {
            Purpose::Reply
        } else if take.inputs.is_empty() && values().any(|it| it.depends_on(at)) {
            Purpose::Job
        } else {
            Purpose::Acknowledgement
        }
    }

    /// As many as it takes to find one that is read from a connection.
    fn inputs_of(&'p self, values: impl Iterator<Item = Point<'p>>, entry: Point<'p>) -> Vec<Input<'p>> {
        let (mut found, mut seen) = (Vec::new(), FxHashSet::default());
        for value in values.filter(|it| seen.insert(it.site())) {
            found.extend(value.inputs(self.model, |it| it.site() == entry.site()));
            if found.iter().any(|it| it.is_wire()) {
                break;
            }
        }
        found
    }

    /// Whether the entry's own request is sent or worked on between the take and the completion.
    fn runs_as_job(&'p self, take: &Take<'p>, completion: Point<'p>) -> bool {
        let is_data = |it: &&Use<'p>| !take.completions.contains(&it.user) && it.path.is_empty() && self.model.resolver_in(it.user.operand(it.position).ty()).is_none();
        let sends = take.flow.uses.iter().filter(is_data).filter(|it| it.position > 0 && self.model.writes.holds(it.user));
        let is_before = |send: Point<'p>| send.precedes(completion);
        let is_worked_on = || !matches!(take.pick, Pick::Key(_)) && {
            let is_work = |it: Point<'p>| *it.op() == Op::Await && take.at.stack().chain(take.at.anchor().parents()).any(|own| it.stack().any(|it| own.dominates(it))) && it.operand(0).depends_on(take.at) && !it.operand(0).core().is_read();
            completion.last_operand().made_from(Reach::Frames, is_work).is_some()
        };
        sends.map(|it| it.user).any(is_before) || is_worked_on()
    }

    /// Whether a loop gives every entry the same, without reading anything new.
    fn serves_all(&'p self, take: &Take<'p>, completion: Point<'p>) -> bool {
let (at, is_entry) = (take.at, |it: Point<'p>| it.site() == take.at.site());
        match take.pick {
            Pick::Any if self.shape == Shape::Slot => false,
Pick::Any if take.removes() || is_failure(completion.payload()) => true,
            Pick::Any => {
                let is_chosen = |step: Point<'p>| step.causes().any(|it| matches!(it.op(), Op::Binary(_) | Op::Invoke | Op::Call(_) | Op::Foreign { .. }) && it.depends_on(at));
                !completion.stack().any(is_chosen)
            }
            Pick::Key(key) => take.at.anchor().loops().next().is_some() && key.made_from(Reach::Frames, |it| it.is(Effect::Scan) && self.is_access(it)).is_some() && key.made_from(Reach::Frames, |it| it.is(Effect::Search)).is_none(),
            Pick::Position(_) => take.at.stack().chain([take.at.anchor()]).chain(completion.stack()).filter_map(|it| it.loops().next()).next().is_some_and(|head| {
                let is_news = |it: Point<'p>| (it.is_read() || it.is(Effect::Advance) || matches!(it.effect(), Some(Effect::Pop(_)))) && !is_entry(it);
                let takes_each = head.turn().any(|it| is_entry(it) || take.at.stack().any(|call| call == it) || it == at.anchor());
                let is_fed = || head.turn().any(|it| is_news(it) || (!is_entry(it) && self.model.reads.holds(it)));
                let varies = || completion.last_operand().made_from(Reach::Frames, |it| head.encloses(it) && it.operands().any(|it| *it.op() == Op::Lend)).is_some();
                takes_each && !is_fed() && !varies()
            }),
        }
    }

    /// Whether it runs because something other than a lookup has failed.
    pub(super) fn follows_failure(&self, step: Point<'p>) -> bool {
        let failed = |(test, holds): (Point<'p>, bool)| {
            let named = (holds && matches!(test.op(), Op::Is(Case::Variant(..))) && names::FAILURE.is_in(test.name())).then_some(true);
            let outcome = test.outcome(holds).filter(|(value, _)| !value.origins(Reach::Frames).is_empty() && !self.is_access(value.core()));
            named.or(outcome.and_then(|(value, failed)| (failed && !is_lookup(value)).then_some(true)))
        };
        step.is_always_under(|it| it.guards().any(|guard| failed(guard).is_some()))
    }
}

impl<'p> Point<'p> {
    /// For a completion, what the waiter gets. A promise keeps that in an `Option` of its own.
    pub(super) fn payload(self) -> Point<'p> {
        let value = self.last_operand();
        if *self.op() == Op::Assign && *value.op() == Op::Wrap(Case::Ok) { value.operand(0) } else { value }
    }
}

fn is_lookup(value: Point) -> bool {
    matches!(value.core().effect(), Some(Effect::Get | Effect::Remove | Effect::Pop(_) | Effect::Peek | Effect::Advance | Effect::Search | Effect::Take))
}

/// Whether a value is an error on every way to it.
pub(super) fn is_failure(value: Point) -> bool {
    let is_error = |it: Point| matches!(it.op(), Op::Wrap(Case::Err)) || (matches!(it.op(), Op::Make { .. } | Op::Wrap(_)) && names::FAILURE.is_in(it.name()));
    let ends = value.trace(Default::default(), Reach::Callers, |it, path| !(path.is_empty() && matches!(it.op(), Op::Wrap(_))));
    !ends.is_empty() && ends.into_iter().all(|(end, path)| path.is_empty() && is_error(end))
}
