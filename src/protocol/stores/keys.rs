//! Keys that can come again while an earlier request waits.

use super::{Fact, Put, Shape, Store};
use crate::analysis::{Point, Reach, Summary, Tracer};
use crate::hir::Field;
use crate::ir::{Key, Op};
use crate::knowledge::{Effect, Family, Ty};

impl<'p> Store<'p> {
    /// The step that makes a key which can come again while an earlier request waits, and why it can.
    pub fn repeating_key(&'p self, put: &'p Put<'p>) -> Option<(Point<'p>, &'static str)> {
        let key = put.key().filter(|_| self.shape == Shape::Map)?.core();
        let repeats = self.fact(Fact::KeyCanRepeat(key), || self.fault_in(key).is_some());
        repeats.then(|| self.fault_in(key)).flatten().filter(|_| !self.is_checked_free(put) && !self.is_serialised(put))
    }

    fn fault_in(&'p self, key: Point<'p>) -> Option<(Point<'p>, &'static str)> {
        let is_state = |it: Point| match it.op() {
            Op::Field(Key::Field(_)) => {
                it.ty().is_atomic || ((is_part_of_self(it) || it.ty().is_locked) && is_changed(it))
            }
            op => matches!(op, Op::Item(_)) && it.is_changeable(),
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
        let is_one_byte = |ty: &Ty| source.analysis().types().inside_newtypes(ty).is(Family::Number(8));
        let is_narrow = || is_one_byte(counter.ty()) || (is_one_byte(&self.key_type()) && counter.is_counter());
        match source.op() {
            Op::Effect(Effect::Length) if self.is_access(source) => {
                Some("the number of entries falls when a reply comes")
            }
            Op::Effect(Effect::InUnits(nanos)) if *nanos >= 1_000_000 => {
                Some("two requests can be made in one tick of this clock")
            }
            Op::Update(_) | Op::Field(Key::Field(_)) if is_narrow() => Some("it has 8 bits, and wraps"),
            Op::Item(_) | Op::Field(Key::Field(_)) if is_torn(source) && !self.is_on_dispatcher(source) => {
                Some("it is read and written in two steps, and another task can come between them")
            }
            Op::Update(_) if self.is_shared && is_cloned_by_hand(counter) => Some("each clone counts for itself"),
            Op::Field(_) if self.is_shared && is_cloned_with_owner(source) => Some("each clone counts for itself"),
            _ => None,
        }
    }
}

/// Whether a counter that others can reach is read, and given its next value in a step of its own, with no lock around both.
fn is_torn<'p>(read: Point<'p>) -> bool {
    let ty = read.ty();
    let sets = Summary::new(|it: Point<'p>| *it.op() == Op::Assign && it.operand(0).core().op() == read.op());
    let is_next = |write: Point<'p>| write.counts_up() || write.operand(1).depends_on(read);
    let is_open = |first: Point<'p>, last: Point<'p>| {
        let is_on_guard =
            |call: Point<'p>| call != first && call.operand(0).comes_from(Reach::Frames, |it| it.is(Effect::Lock));
        let is_locked =
            |step: Point<'p>| is_on_guard(step) || step.holds().iter().any(|it| step != first || it.lasts_until(last));
        let waits = |it: Point| *it.op() == Op::Await || it.is(Effect::Race) || it.is(Effect::Join);
        // No other thread has a cell, so another task can get at it only where this one waits.
        (!ty.is_in_cell || first.steps_until(last.id).any(waits)) && !first.is_always_under(is_locked)
    };
    let is_torn_at = |step: Point<'p>| {
        let mut writes = step.steps().filter(|it| *it != step && sets.all([*it].into_iter()).into_iter().any(is_next));
        (read.item().is_some() || ty.is_shared || step.function().shares_receiver())
            && writes.any(|it| if it.id < step.id { is_open(it, step) } else { is_open(step, it) })
    };
    read.is_changeable() && (ty.is_atomic || read.changes().is_empty()) && read.stack().any(is_torn_at)
}

/// Whether a derived `clone` copies a counter along with a way to the store. One that can be cloned alone is no handle.
fn is_cloned_with_owner<'p>(read: Point<'p>) -> bool {
    let Some(counter) = read.field() else { return false };
    let leads_to_store = |it: Field<'p>| {
        let ty = read.analysis().types().field(it);
        ty.is_shared || ty.is(Family::Sender) || ty.declared().is_some()
    };
    counter.owner().decl().traits.iter().any(|it| it == "Clone")
        && counter.owner().fields().filter(|it| *it != counter).any(leads_to_store)
        && !read.ty().is_shared
        && read.operand(0).core().is_receiver()
        && is_changed(read)
}

/// Whether a `clone` starts a counter of its own from this one.
fn is_cloned_by_hand<'p>(read: Point<'p>) -> bool {
    let is_copy = |it: &Point<'p>| it.function().trait_name() == Some("Clone") && it.core().field() == read.field();
    !read.ty().is_shared && read.field().is_some_and(|it| read.analysis().writes(it).iter().any(is_copy))
}

fn is_part_of_self(read: Point) -> bool {
    std::iter::successors(Some(read), |it| it.field().map(|_| it.operand(0).core())).any(Point::is_receiver)
}

/// For a read of a field, whether its function changes that field.
fn is_changed(read: Point) -> bool {
    read.all().filter(|it| it.field() == read.field()).any(|it| !it.changes().is_empty())
}
