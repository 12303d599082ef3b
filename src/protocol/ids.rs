//! Request ids: whether they are fresh, and whether replies are matched by them.

use std::cell::LazyCell;

use rustc_hash::FxHashSet;

use super::stores::{Fact, Pick, Purpose, Put, Take};
use super::{Exchange, Model, Shape, Store};
use crate::analysis::{Following, Point, Reach, Tracer, certain};
use crate::hir::{Field, TypeDef};
use crate::ir::{Key, Op};
use crate::knowledge::{Effect, Family, Ty, Types, names};
use crate::syntax::outline::Passing;
use crate::syntax::tree::Operator;

const TORN: &str = "it is read and written in two steps, and another task can come between them";

pub struct IgnoredId<'p> {
    pub sent: Point<'p>,
    pub returned: Field<'p>,
}

impl<'p> Point<'p> {
    fn counts_up(self) -> bool {
        *self.op() == Op::Update(Operator::Add)
            || (*self.op() == Op::Assign && matches!(self.operand(1).core().op(), Op::Binary(Operator::Add)))
    }

    /// For a number that is named, whether it is behind a lock or is an atomic.
    pub(super) fn is_changeable(self) -> bool {
        let declared = self.field().map(|it| &it.decl().ty).or(self.item().map(|it| &it.decl().output));
        self.ty().is_locked || declared.is_some_and(|it| it.name().starts_with("Atomic"))
    }

    /// Whether it is a local, a field or a static that is counted up, here or elsewhere.
    pub(super) fn is_counter(self) -> bool {
        let reads = |field: Field<'p>| {
            // What a generic pointer stands for is another number in each place.
            let is_pointee = self.analysis().types().field(field).is_generic() && field.owner().implements("DerefMut");
            if matches!(self.ty().family(), Some(Family::Number(_))) && !is_pointee {
                self.analysis().reads(field)
            } else {
                self.steps().filter(|it| it.field() == Some(field)).collect()
            }
        };
        let statics = self
            .item()
            .filter(|_| self.is_changeable())
            .into_iter()
            .flat_map(|it| self.analysis().uses_of(it).to_vec());
        let changes = self.field().into_iter().flat_map(reads).chain(statics).flat_map(Point::changes);
        self.assignments().chain(changes).any(Point::counts_up)
    }

    /// The step that makes it differ from request to request.
    pub(super) fn fresh_source(self) -> Option<Point<'p>> {
        let is_fresh = |it: Point<'p>| it.counts_up() || it.is(Effect::Fresh) || it.is_counter();
        let mut found = None;
        // An id is made by arithmetic and by small helpers, and not from what is read or from a whole message.
        let enters = |call: Point<'p>| {
            !call.ty().is(Family::Future) || matches!(call.ty().element().family(), Some(Family::Number(_)))
        };
        self.ingredients_through(Reach::Callers, &enters, &mut |it| {
            found = found.or_else(|| is_fresh(it).then_some(it));
            found.is_none()
                && !it.is_read()
                && !it.is_receiver()
                && !matches!(it.op(), Op::Make { .. } if it.operands().len() > 2)
        });
        found
    }
}

impl<'p> Model<'p> {
    /// The fields of the types that a reply has, or is a part of.
    fn fields_of_reply(&'p self, reply: &[Point<'p>], user: Point<'p>) -> Vec<Field<'p>> {
        let (program, types) = (self.analysis.program, self.analysis.types());
        let owners = reply.iter().filter_map(|it| {
            it.field().map(|it| it.owner().id).or(it.ty().declared()).or(it.ty().element().declared())
        });
        let mut owners: Vec<_> = owners.collect();
        owners.sort_unstable();
        owners.dedup();
        // What holds a resolver is the entry, and no reply.
        let is_reply = |it: &TypeDef<'p>| {
            program.can_see(user.function().package(), it.package())
                && it.fields().all(|it| self.resolver_in(types.field(it)).is_none())
        };
        owners.into_iter().map(|it| program.type_def(it)).filter(is_reply).flat_map(TypeDef::fields).collect()
    }

    /// One of a reply's fields that brings back a fresh id among what is sent, and that nothing uses.
    fn ignored_id(&'p self, sent: &[Point<'p>], fields: &[Field<'p>]) -> Option<IgnoredId<'p>> {
        let is_compared = |id: Point<'p>| {
            let mut uses = id.flow(Following::Parts).uses.into_iter();
            uses.any(|it| it.path.is_empty() && matches!(it.user.op(), Op::Binary(op) if op.is_equality()))
        };
        // Names are compared first, since the other questions can read much code.
        sent.iter().find_map(|&member| {
            let is_its_twin = |it: &&Field<'p>| {
                let are_ids = || names::IDENTITY.ends(it.name()) && names::IDENTITY.ends(member.name());
                (it.name() == member.name() || are_ids()) && !self.analysis.types().field(**it).is(Family::Bool)
            };
            let returned = *fields.iter().find(is_its_twin)?;
            let is_ignored = member.fresh_source().is_some()
                && !fields.iter().filter(is_its_twin).any(|it| self.decides_something(*it))
                && !is_compared(member);
            is_ignored.then_some(IgnoredId { sent: member, returned })
        })
    }

    /// Whether more is done with a field than to print it or send it on.
    fn decides_something(&'p self, field: Field<'p>) -> bool {
        let decides = |it: Point| {
            matches!(it.op(), Op::Binary(_) | Op::Foreign { .. } | Op::Exit | Op::Invoke)
                || it.effect().is_some_and(|it| it != Effect::Send)
        };
        let prints = |it: &Point| matches!(it.function().trait_name(), Some("Display" | "Debug" | "Serialize"));
        self.deciding_fields.get(field.id, || {
            let reads = self.analysis.reads(field).into_iter().filter(|it| !prints(it));
            reads.flat_map(|it| it.flow(Following::Parts).uses).any(|it| decides(it.user) && it.user.name() != "format")
        })
    }

    /// The fields and locals of what these writes send that could be ids.
    fn scalars_sent_by(&'p self, writes: &[Point<'p>]) -> Vec<Point<'p>> {
        let (mut members, mut seen) = (Vec::new(), FxHashSet::default());
        for write in writes.iter().filter(|it| seen.insert(it.site())) {
            write.last_operand().ingredients_through(
                Reach::Callers,
                &|call| call.ty().declared().is_some(),
                &mut |it| {
                    members.extend(Some(it).filter(|it| {
                        *it.op() == Op::Member || matches!(it.op(), Op::Local { .. }) && names::IDENTITY.ends(it.name())
                    }));
                    !it.is_receiver() && !it.is_read()
                },
            );
        }
        members.sort_by_key(|it| *it.op() != Op::Member);
        let is_scalar = |it: &Point| matches!(it.ty().family(), Some(Family::Number(_) | Family::Text) | None);
        let mut seen = FxHashSet::default();
        members.retain(|it| seen.insert(it.site()) && is_scalar(it));
        members
    }

    /// The takes that pick a waiter without the id that its request was sent with.
    pub fn ids_ignored_by(&'p self, store: &'p Store<'p>) -> Vec<(&'p Take<'p>, IgnoredId<'p>)> {
        let is_blind = |take: &&'p Take<'p>| match take.pick {
            Pick::Key(key) => store.is_kind(key),
            Pick::Position(_) | Pick::Any => store.shape != Shape::Map && !store.checks_id(take),
        };
        let takes =
            store.replies().filter(|it| it.removes() && (store.shape != Shape::Slot || it.purpose == Purpose::Reply));
        let sent = LazyCell::new(|| {
            let requests = store.puts().iter().flat_map(|it| store.requests(it)).map(|it| it.write);
            self.scalars_sent_by(&self.writes.all(requests))
        });
        let ignored = |take: &'p Take<'p>| {
            let fields =
                Some(self.fields_of_reply(&self.reply_of(take), take.at.anchor())).filter(|it| !it.is_empty())?;
            Some((take, self.ignored_id(&sent, &fields)?))
        };
        takes.filter(is_blind).filter_map(ignored).collect()
    }

    /// The values that the reply of a take is, or is a part of.
    fn reply_of(&'p self, take: &'p Take<'p>) -> Vec<Point<'p>> {
        let mut reply = Vec::new();
        let values = take
            .completions
            .iter()
            .map(|it| it.last_operand())
            .chain(take.at.causes())
            .chain(take.at.operands().skip(1));
        for value in values {
            value.ingredients_through(Reach::Callers, &|_| false, &mut |it| {
                let is_reply = it != take.at && !it.is_receiver() && !it.operand(0).core().is_receiver();
                reply.extend(
                    is_reply
                        .then_some(it)
                        .filter(|it| matches!(it.op(), Op::Parameter(_) | Op::Unwrap(_) | Op::Await | Op::Field(_))),
                );
                is_reply && !it.is_read()
            });
        }
        reply
    }

    /// The exchanges whose requester takes the next message, although both it and the request carry an id.
    pub fn blind_exchanges(&'p self) -> Vec<(Exchange<'p>, IgnoredId<'p>)> {
        let blind = |read: Point<'p>| {
            let is_parsed = |it: &Point<'p>| {
                matches!(it.op(), Op::Local { .. }) && it.ty().declared().is_some() && it.depends_on(read)
            };
            let names = read.flow(Following::Parts).locals.into_iter();
            let names = names.filter(|it| it.function() == read.anchor().function());
            let reply: Vec<_> = names.chain(read.anchor().steps().filter(is_parsed)).chain([read]).collect();
            let fields = Some(self.fields_of_reply(&reply, read.anchor())).filter(|it| !it.is_empty())?;
            let exchange = self.exchange_of(read)?;
            let id = self.ignored_id(&self.scalars_sent_by(&[exchange.write]), &fields)?;
            (!exchange.compares_reply()).then_some((exchange, id))
        };
        certain(self.counted_reads(), blind)
    }

    /// The reads of a source whose owner could count requests.
    fn counted_reads(&'p self) -> impl Iterator<Item = Point<'p>> {
        let (analysis, types) = (&self.analysis, self.analysis.types());
        let has_source =
            move |it: &Field<'p>| types.field(*it).family().is_some_and(Family::is_source) && it.is_production();
        let has_counter = move |it: &Field<'p>| {
            it.owner().fields().any(|it| matches!(types.field(it).family(), Some(Family::Number(_))))
        };
        let sources =
            analysis.program.fields().filter(has_source).filter(has_counter).flat_map(move |it| analysis.reads(it));
        let users = sources.flat_map(|it| it.flow(Following::Downward).uses).map(|it| it.user);
        users.filter(move |it| it.is_read() && self.reads.holds(*it))
    }
}

impl<'p> Store<'p> {
    /// The step that makes a key which can come again while an earlier request waits, and why it can.
    pub fn repeating_key(&'p self, put: &'p Put<'p>) -> Option<(Point<'p>, &'static str)> {
        let key = put.key().filter(|_| self.shape == Shape::Map)?.core();
        let repeats = self.fact(Fact::KeyCanRepeat(key), || self.fault_in(key).is_some());
        repeats.then(|| self.fault_in(key)).flatten().filter(|_| !self.is_checked_free(put) && !self.is_serialised(put))
    }

    fn fault_in(&'p self, key: Point<'p>) -> Option<(Point<'p>, &'static str)> {
        let is_state = |it: Point| {
            it.field().is_some_and(|field| is_part_of_self(it) || it.analysis().types().field(field).is_locked)
                && is_changed(it)
                || (it.item().is_some() && it.is_changeable())
        };
        let (mut first, mut pending, mut tracer) = (None, vec![key], Tracer::default());
        while let Some(value) = pending.pop().filter(|_| !tracer.is_cut_short()) {
            for (origin, _) in tracer.trace(value, Reach::Anywhere, |it, _| !is_state(it) && !it.is_read()) {
                match origin.op() {
                    Op::Literal(_) => {}
                    Op::Foreign { is_method: false } if origin.name() == "format" => pending.extend(origin.operands()),
                    Op::Binary(_) | Op::Make { .. } => pending.extend(origin.operands()),
                    // Only a key that is nothing but such numbers can be said to repeat.
                    _ => first = first.or(Some((origin, self.fault_of(origin)?))),
                }
            }
        }
        first
    }

    fn fault_of(&'p self, source: Point<'p>) -> Option<&'static str> {
        let counter = if matches!(source.op(), Op::Update(_)) { source.operand(0).core() } else { source };
        let types = source.analysis().types();
        let is_narrow =
            is_one_byte(counter.ty(), types) || (is_one_byte(&self.key_type(), types) && counter.is_counter());
        match source.op() {
            Op::Effect(Effect::Length) if self.is_access(source) => {
                Some("the number of entries falls when a reply comes")
            }
            Op::Effect(Effect::InUnits(nanos)) if *nanos >= 1_000_000 => {
                Some("two requests can be made in one tick of this clock")
            }
            Op::Update(_) | Op::Field(Key::Field(_)) if is_narrow => Some("it has 8 bits, and wraps"),
            Op::Update(_) if self.is_shared && counter.field().is_some_and(|it| is_cloned_by_hand(it, counter)) => {
                Some("each clone counts for itself")
            }
            Op::Item(_) => {
                let mut stores =
                    source.steps().filter(|it| *it.op() == Op::Assign && it.operand(0).core().op() == source.op());
                let is_open =
                    |store: Point<'p>| store.counts_up() && !store.is_always_under(|it| !it.holds().is_empty());
                let is_torn = !source.ty().is_in_cell && source.changes().is_empty() && stores.any(is_open);
                (is_torn && !self.is_on_dispatcher(source)).then_some(TORN)
            }
            Op::Field(Key::Field(_)) => {
                let (field, function) = (source.field()?, source.function());
                let is_by_shared_borrow =
                    function.decl().has_receiver && function.decl().parameters[0].ty.passing() == Passing::Shared;
                let stores = source.steps().any(|it| it.assigns(field) && it.holds().is_empty());
                let is_atomic =
                    field.decl().ty.name().starts_with("Atomic") || source.users().any(|it| it.name() == "load");
                // A counter that can be cloned alone is no handle on the store.
                let leads_to_store = |it: Field<'p>| {
                    let ty = source.analysis().types().field(it);
                    ty.is_shared || ty.is(Family::Sender) || ty.declared().is_some()
                };
                let is_copied = field.owner().decl().traits.iter().any(|it| it == "Clone")
                    && field.owner().fields().filter(|it| *it != field).any(leads_to_store)
                    && !source.ty().is_shared
                    && is_changed(source);
                match () {
                    _ if stores
                        && (is_atomic || source.ty().is_locked)
                        && (is_by_shared_borrow || source.ty().is_shared)
                        && can_be_interrupted(source, field)
                        && (is_atomic || is_read_apart(source))
                        && !self.is_on_dispatcher(source) =>
                    {
                        Some(TORN)
                    }
                    _ if is_copied && self.is_shared && source.operand(0).core().is_receiver() => {
                        Some("each clone counts for itself")
                    }
                    _ => None,
                }
            }
            _ => None,
        }
    }
}

/// Also under a type of its own.
fn is_one_byte(ty: &Ty, types: &Types) -> bool {
    let fields: Vec<_> = ty.declared().into_iter().flat_map(|it| types.program.type_def(it).fields()).collect();
    ty.is(Family::Number(8)) || matches!(fields[..], [only] if types.field(only).is(Family::Number(8)))
}

/// Whether a `clone` starts a counter of its own from this one.
fn is_cloned_by_hand<'p>(counter: Field<'p>, read: Point<'p>) -> bool {
    let is_copy = |it: &Point<'p>| it.function().trait_name() == Some("Clone") && it.core().field() == Some(counter);
    !read.ty().is_shared && read.analysis().writes(counter).iter().any(is_copy)
}

/// No other thread has a cell, so another task can get at it only where this one waits.
fn can_be_interrupted<'p>(read: Point<'p>, counter: Field<'p>) -> bool {
    let later = || read.steps_until(read.exit().id);
    let waits = |it: Point| *it.op() == Op::Await || it.is(Effect::Race) || it.is(Effect::Join);
    !read.analysis().types().field(counter).is_in_cell
        || later().find(|it| it.assigns(counter)).is_some_and(|write| later().take_while(|it| *it != write).any(waits))
}

fn is_part_of_self(read: Point) -> bool {
    std::iter::successors(Some(read), |it| it.field().map(|_| it.operand(0).core())).any(Point::is_receiver)
}

/// For a read of a field, whether its function changes that field.
fn is_changed(read: Point) -> bool {
    read.all().filter(|it| it.field() == read.field()).any(|it| !it.changes().is_empty())
}

/// Whether the value is copied out, and not changed under the same guard.
fn is_read_apart(read: Point) -> bool {
    read.changes().is_empty()
}
