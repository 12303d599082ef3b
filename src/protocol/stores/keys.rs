//! Keys that can come again while an earlier request waits.

use super::{Fact, Put, Shape, Store};
use crate::analysis::{Point, Reach, Tracer};
use crate::hir::Field;
use crate::ir::{Key, Op};
use crate::knowledge::{Effect, Family, Ty, Types};
use crate::syntax::outline::Passing;

const TORN: &str = "it is read and written in two steps, and another task can come between them";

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
                let is_torn = !source.ty().is_in_cell && is_read_apart(source) && stores.any(is_open);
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
