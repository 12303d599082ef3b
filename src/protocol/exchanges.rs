//! A write, and the read of its reply from a source that every request shares.

use std::rc::Rc;

use rustc_hash::FxHashSet;

use super::Model;
use super::events::{is_iteration, is_own_work};
use super::timers::Timer;
use crate::analysis::{Event, Flow, Following, Next, Path, Place, Point, Reach, Summary, certain};
use crate::hir::Field;
use crate::ir::Op;
use crate::knowledge::{Case, Effect, Family};

#[derive(Clone, Copy)]
pub struct Exchange<'p> {
    pub write: Point<'p>,
    pub read: Point<'p>,
    /// The step that leads to the read, in the function that also writes.
    pub step: Point<'p>,
    pub source: Place<'p>,
}

/// An exchange that is given up while its reply may still come.
pub struct Abandoned<'p> {
    pub exchange: Exchange<'p>,
    pub site: Point<'p>,
    /// The socket option, if that is what limits the read.
    pub option: Option<Point<'p>>,
}

pub type Writes<'p> = Rc<[(Point<'p>, Vec<Place<'p>>)]>;

pub fn is_reset(step: Point) -> bool {
    let target = step.operand(0);
    let is_state = || !matches!(target.op(), Op::Local { .. }) || target.ty().family().is_some_and(Family::is_source);
    let is_scratch = || matches!(target.core().effect(), Some(Effect::New(_))) && target.core().shares_turn_with(step);
    match step.op() {
        Op::Assign => is_state(),
        Op::Update(_) => is_state() && !is_statistic(target.core()),
        Op::Effect(Effect::Close | Effect::Connect | Effect::Abort) => true,
        Op::Effect(Effect::Take | Effect::Remove | Effect::Clear) => !is_scratch(),
        Op::Foreign { is_method: true } => step.users().next().is_none() && is_tested_first(target.core()),
        _ => false,
    }
}

/// Whether a read is of a field that counts something, and that no code acts on.
fn is_statistic(read: Point) -> bool {
    let decides =
        |it: Point| matches!(it.op(), Op::Binary(_) | Op::Range { .. } | Op::Foreign { .. }) || it.effect().is_some();
    let Some(field) = read.field().filter(|_| matches!(read.ty().family(), Some(Family::Number(_)))) else {
        return false;
    };
    let reads = read.analysis().reads(field).into_iter();
    !field.owner().implements("PartialEq")
        && !reads.flat_map(|it| it.flow(Following::Parts).uses).any(|it| decides(it.user))
}

/// Whether a read is of a field, of a type that is out of sight, which can make its function give up beforehand.
fn is_tested_first(read: Point) -> bool {
    let asks = |test: Point| test.operands().len() == 1 && test.operand(0).core().field() == read.field();
    read.field().is_some() && read.ty().head.is_foreign() && read.guards().any(|(test, _)| asks(test))
}

impl<'p> Exchange<'p> {
    /// Whether something of the reply is compared with something that varies, or is looked up.
    pub(super) fn compares_reply(&self) -> bool {
        let is_reply = |value: Point<'p>| value.depends_on(self.read);
        let is_variable = |value: Point<'p>| {
            value
                .ingredients(Reach::Frames, |_| true)
                .iter()
                .any(|it| matches!(it.op(), Op::Parameter(_) | Op::Effect(Effect::Fresh)))
                || value.fresh_source().is_some()
        };
        let decides = |step: Point<'p>| match step.op() {
            Op::Binary(operator) if operator.is_equality() || operator.is_ordering() => {
                let (a, b) = (step.operand(0), step.operand(1));
                let is_size = |it: Point| it.core().is(Effect::Length);
                !is_size(a)
                    && !is_size(b)
                    && [(a, b), (b, a)]
                        .into_iter()
                        .any(|(reply, own)| is_reply(reply) && !is_reply(own) && is_variable(own))
            }
            Op::Effect(Effect::Remove | Effect::Get) => {
                step.operand(0).ty().is(Family::Map) && is_reply(step.last_operand())
            }
            _ => false,
        };
        let helpers = |step: Point<'p>| if step.operands().any(is_reply) { step.runs() } else { Vec::new() };
        let mut routines = self.read.stack().chain([self.step]).flat_map(Point::all);
        routines.any(|step| {
            decides(step)
                || (matches!(step.op(), Op::Call(_))
                    && step.operands().len() > 1
                    && helpers(step).into_iter().flat_map(Point::steps).any(decides))
        })
    }
}

impl<'p> Model<'p> {
    /// The exchange that a read ends, if a request to the same peer comes before it.
    pub(super) fn exchange_of(&'p self, read: Point<'p>) -> Option<Exchange<'p>> {
        let stream = read.operand(0);
        let source =
            *stream.places(Reach::Frames).first().filter(|_| !stream.ty().family().is_some_and(Family::is_future))?;
        let is_same_peer = |place: &Place<'p>| are_partners(self, *place, source);
        let may_lead_to_peer = |it: Point<'p>| {
            it.ty().is_open()
                || it.ty().declared().is_some()
                || it.ty().is(Family::Connection)
                || it.ty().is(Family::Sender)
                || it.ty().head.is_foreign()
        };
        let mut found = None;
        read.climb(|step| {
            let turn = step.loops().last();
            let may_write = |it: &Point<'p>| match it.op() {
                Op::Call(_) => it.operands().any(may_lead_to_peer),
                op => matches!(op, Op::Routine(_) | Op::Effect(Effect::Send)),
            };
            let earlier: Vec<_> = step.steps().take_while(|it| it.id < step.id).filter(may_write).collect();
            let write = earlier
                .into_iter()
                .rev()
                .filter(|it| it.dominates(step) || turn.is_none() && it.shares_way_with(step))
                .find_map(|it| self.writes_by(it).iter().rfind(|(_, to)| to.iter().any(is_same_peer)).map(|it| it.0));
            // A server's loop reads first, and writes only what it has read about.
            let is_answer = |write: &Point<'p>| turn.is_some() && write.last_operand().depends_on(read);
            found = found.or(write.filter(|it| !is_answer(it)).map(|write| Exchange { write, read, step, source }));
            found.is_none()
                && (step.caller().is_some()
                    || step.routine().is_some()
                    || (turn.is_none()
                        && !stream.ty().is(Family::Receiver)
                        && step.steps().all(|it| it.id >= step.id || !self.any_reads.holds(it))))
        });
        found
    }

    /// The writes that a step runs, each with where it can go.
    fn writes_by(&'p self, step: Point<'p>) -> Writes<'p> {
        let with_places = |write: Point<'p>| (write, write.operand(0).places(Reach::Frames));
        self.writes_by_step.get(step, || self.writes.all([step].into_iter()).into_iter().map(with_places).collect())
    }

    /// The exchanges that a timeout gives up, after which their source is used again.
    pub fn late_replies(&'p self) -> Vec<Abandoned<'p>> {
        let timed = certain(self.timers(), |timer| {
            let exchange = self.exchange_in(timer.subject)?;
            self.way_to_reuse(&exchange, timer.at, |visit| timer.after_firing(visit))?;
            Some(Abandoned { exchange, site: timer.site(), option: None })
        });
        let limited = self.socket_limits().into_iter().flat_map(|(option, uses)| {
            let reads = uses.into_iter().filter(|it| it.is_read()).flat_map(|it| self.in_each_caller(it));
            certain(reads, |read| {
                let exchange = self.exchange_of(read)?;
                self.way_to_reuse(&exchange, read, |visit| read.walk(&[Case::Err], visit))?;
                Some(Abandoned { exchange, site: exchange.step, option: Some(option) })
            })
        });
        timed.into_iter().chain(limited).collect()
    }

    /// A read as each function that calls its own sees it, unless its own also writes.
    fn in_each_caller(&'p self, read: Point<'p>) -> Vec<Point<'p>> {
        let is_asked = |read: Point<'p>| read.stack().chain([read.anchor()]).any(|it| self.follows_write(it));
        read.in_callers(|it| if is_asked(it) { Next::Found } else { Next::Go })
    }

    /// Whether its own routine writes before it.
    pub(super) fn follows_write(&self, step: Point<'p>) -> bool {
        step.steps().any(|it| it.id < step.id && self.writes.holds(it))
    }

    pub(super) fn exchange_in(&'p self, future: Point<'p>) -> Option<Exchange<'p>> {
        self.exchange_among(future.work())
    }

    fn exchange_among(&'p self, steps: Vec<Point<'p>>) -> Option<Exchange<'p>> {
        let reads = self.cancellable_reads.all(steps.into_iter());
        let mut seen = FxHashSet::default();
        let mut shared = reads.into_iter().filter(|it| {
            seen.insert(it.site()) && !is_iteration(*it) && !is_own_work(*it) && !is_made_for_one_reply(it.operand(0))
        });
        shared.find_map(|it| self.exchange_of(it))
    }

    /// Each limit on a socket's reads, with all that is done with that socket.
    pub(super) fn socket_limits(&'p self) -> Vec<(Point<'p>, Vec<Point<'p>>)> {
        let options =
            self.analysis.effects(&self.analysis.holding_effects(|it| it == Effect::ReadLimit), Effect::ReadLimit);
        let is_set = |it: &Point<'p>| it.last_operand().origins(Reach::Frames).next().is_some();
        let uses = |option: Point<'p>| {
            let values =
                option.operand(0).places(Reach::Callers).into_iter().flat_map(|it| self.analysis.values_of(it));
            Flow::of(values.map(|it| (it, Path::new())), Following::Value).acting().collect()
        };
        certain(options.into_iter().filter(is_set), |it| Some((it, uses(it))))
    }

    /// The exchanges that another branch of a race can cut off, after which their source is used again.
    pub fn cancelled_exchanges(&'p self) -> Vec<Abandoned<'p>> {
        let abandoned = |race: Point<'p>| {
            let branches = race.branches();
            branches.iter().filter(|(_, it)| race.loops().next().is_none_or(|head| head.encloses(it.core()))).find_map(
                |(own, future)| {
                    let exchange = self.exchange_in(*future).filter(|it| {
                        it.write
                            .stack()
                            .any(|it| future.work().iter().any(|work| *work == it || work.runs().contains(&it.entry())))
                    })?;
                    let mut rivals = branches
                        .iter()
                        .filter(|(index, it)| index != own && self.sleep_in(*it).is_none() && !is_shutdown(*it));
                    rivals.find_map(|(index, _)| {
                        self.way_to_reuse(&exchange, race, |visit| race.walk(&[Case::Nth(*index)], visit))
                    })?;
                    Some(Abandoned { exchange, site: race, option: None })
                },
            )
        };
        certain(self.races(), abandoned).into_iter().chain(self.aborted_exchanges()).collect()
    }

    /// The exchanges whose task is aborted by code that goes on to use their source.
    fn aborted_exchanges(&'p self) -> Vec<Abandoned<'p>> {
        let aborts = self.analysis.effects(&self.analysis.holding_effects(|it| it == Effect::Abort), Effect::Abort);
        let abandoned = |abort: Point<'p>| {
            let mut spawns = abort.operand(0).origins(Reach::Anywhere).filter(|it| it.is(Effect::Spawn));
            spawns.find_map(|spawn| {
                let is_shared =
                    |it: &Exchange<'p>| self.analysis.type_of(it.source).is_shared && it.step.loops().next().is_none();
                let entries = spawn.operand(0).work().into_iter().flat_map(Point::starts);
                let exchange = self.exchange_among(entries.flat_map(Point::steps).collect()).filter(is_shared)?;
                let uses_again = Summary::new(|it: Point<'p>| {
                    it.site() == spawn.site()
                        || (it.is(Effect::Send) && it.operand(0).places(Reach::Frames).contains(&exchange.source))
                });
                let way = abort.walk(&[], |event| match event {
                    Event::Step(step) if uses_again.holds(step) => Next::Found,
                    Event::Step(step) if !self.resets.holds(step) && *step.op() != Op::Exit => Next::Go,
                    _ => Next::Stop,
                });
                let is_harmless = || exchange.compares_reply() || self.drains_first(&exchange);
                (way.is_some() && !is_harmless()).then_some(Abandoned { exchange, site: abort, option: None })
            })
        };
        certain(aborts.into_iter().filter(|it| it.function().trait_name() != Some("Drop")), abandoned)
    }
}

pub(super) fn is_shutdown(future: Point) -> bool {
    future
        .made_from(Reach::Frames, |it| crate::knowledge::names::SHUTDOWN.is_in(it.name()) || it.name() == "ctrl_c")
        .is_some()
}

/// Whether two places can be the two directions of one conversation.
fn are_partners<'p>(model: &'p Model<'p>, a: Place<'p>, b: Place<'p>) -> bool {
    // Either may be under a type of its own.
    let owners = |field: Field<'p>| {
        let holders = field.owner().sole_field().into_iter().flat_map(|it| model.holders_of(it.owner().id));
        holders.map(|it| it.owner()).chain([field.owner()])
    };
    match (a, b) {
        (Place::Field(a), Place::Field(b)) => owners(a).any(|own| owners(b).any(|it| it == own)),
        (Place::Local(a), Place::Local(b)) => a.function() == b.function(),
        _ => a == b,
    }
}

fn is_made_for_one_reply(source: Point) -> bool {
    let is_made = |it: &Point| {
        matches!(it.effect(), Some(Effect::Channel(_)))
            || matches!(it.op(), Op::Foreign { .. })
                && !it.ty().is(Family::Connection)
                && source.ty().is(Family::Receiver)
    };
    let mut origins = source.trace(Path::new(), Reach::Frames, |it, _| !matches!(it.op(), Op::Item(_)));
    origins.any(|(it, _)| is_made(&it) && it.loops().count() >= source.loops().count())
}

impl<'p> Timer<'p> {
    /// The connection that it covers the making of, and the request on it.
    pub fn connect_then_request(self, model: &'p Model<'p>) -> Option<(Point<'p>, Point<'p>)> {
        let work = || self.subject.work().into_iter();
        let connect = *Summary::new(|it: Point| it.is(Effect::Connect)).all(work()).first()?;
        let is_on_it = |it: &Point<'p>| it.operand(0).depends_on(connect);
        Some((connect, model.writes.all(work()).into_iter().chain(model.reads.all(work())).find(is_on_it)?))
    }
}
