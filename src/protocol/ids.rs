//! Request ids that replies bring back, and that nothing uses.

use std::cell::LazyCell;

use rustc_hash::FxHashSet;

use super::stores::{Pick, Purpose, Take};
use super::{Exchange, Model, Shape, Store};
use crate::analysis::{Following, Next, Point, Reach, certain};
use crate::hir::{Field, TypeDef};
use crate::ir::Op;
use crate::knowledge::{Effect, Family, names};

pub struct IgnoredId<'p> {
    pub sent: Point<'p>,
    pub returned: Field<'p>,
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
            let fields = Some(self.fields_read_by(read)).filter(|it| !it.is_empty())?;
            let exchange = self.exchange_of(read)?;
            // A request may go out in pieces, of which the last is only its end mark.
            let pieces = exchange.write.steps().filter(|it| it.is(Effect::Send) && it.dominates(exchange.write));
            let id = self.ignored_id(&self.scalars_sent_by(&pieces.collect::<Vec<_>>()), &fields)?;
            (!exchange.compares_reply()).then_some((exchange, id))
        };
        // A helper may leave it to its caller to say what the bytes are.
        let is_parsed_here = |read: Point<'p>| match self.fields_read_by(read).is_empty() {
            false => Next::Found,
            true if read.anchor().function().trait_name().is_none() && read.anchor().exit().depends_on(read) => {
                Next::Go
            }
            true => Next::Stop,
        };
        certain(self.counted_reads().flat_map(|it| it.in_callers(is_parsed_here)), blind)
    }

    /// The fields of the reply that a read gives, or is parsed into.
    fn fields_read_by(&'p self, read: Point<'p>) -> Vec<Field<'p>> {
        let is_parsed = |it: &Point<'p>| {
            let is_typed = matches!(it.op(), Op::Local { .. }) && it.ty().declared().is_some();
            (is_typed || it.field().is_some()) && it.depends_on(read)
        };
        let names = read.flow(Following::Parts).locals.into_iter();
        let names = names.filter(|it| it.function() == read.anchor().function());
        let reply: Vec<_> = names.chain(read.anchor().steps().filter(is_parsed)).chain([read]).collect();
        self.fields_of_reply(&reply, read.anchor())
    }

    /// The reads of a source whose owner could count requests.
    fn counted_reads(&'p self) -> impl Iterator<Item = Point<'p>> {
        let (analysis, types) = (&self.analysis, self.analysis.types());
        let has_source =
            move |it: &Field<'p>| types.field(*it).family().is_some_and(Family::is_source) && it.is_production();
        let has_counter = move |it: &Field<'p>| {
            it.owner()
                .fields()
                .any(|it| matches!(types.inside_newtypes(types.field(it)).family(), Some(Family::Number(_))))
        };
        let sources =
            analysis.program.fields().filter(has_source).filter(has_counter).flat_map(move |it| analysis.reads(it));
        let users = sources.flat_map(|it| it.flow(Following::Downward).uses).map(|it| it.user);
        users.filter(move |it| it.is_read() && self.reads.holds(*it))
    }
}
