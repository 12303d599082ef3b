//! Whether a put can come while its place is still taken.

use super::owners::has_new_owner;
use super::{Put, Shape, Store};
use crate::analysis::{Event, Fate, Following, Next, Place, Point, Reach};
use crate::ir::Op;
use crate::knowledge::{Effect, Family};
use crate::syntax::outline::Passing;

impl<'p> Store<'p> {
    /// Whether a put can replace an entry whose caller still waits.
    pub fn may_overwrite(&'p self, put: &'p Put<'p>) -> bool {
        let is_one_place =
            self.shape == Shape::Slot || (self.shape == Shape::Map && put.key().is_some_and(|it| self.is_kind(it)));
        let old = if *put.at.op() == Op::Assign {
            (1..=2).map(|back| put.at.to(put.at.id.saturating_sub(back))).find(|it| it.is(Effect::Take))
        } else {
            Some(put.at)
        };
        is_one_place
            && !old.is_some_and(is_examined)
            && self.is_awaited(put)
            && self.is_refilled(put)
            && !self.is_serialised(put)
            && !self.replies().any(|it| self.checks_id(it))
    }

    /// Whether a put can come again while the place is taken: it is not in a constructor, and does not look first.
    pub(super) fn is_refilled(&'p self, put: &Put<'p>) -> bool {
        let is_constructor = |step: Point<'p>| {
            let (function, types) = (step.function(), self.model.analysis.types());
            let output = &types.signature(function).output;
            let made = output.declared().or(output.element().declared());
            step.routine().is_none()
                && step.loops().next().is_none()
                && !function.decl().has_receiver
                && made.is_some()
                && made == function.owner().map(|it| it.id)
        };
        !self.is_checked_free(put)
            && !put.at.is_always_under(is_constructor)
            && !self.is_fresh_local_at(put)
            && !has_new_owner(put.at)
    }

    /// Whether it is a local that is made anew, or looked at, on every way from a put to this one.
    fn is_fresh_local_at(&'p self, put: &Put<'p>) -> bool {
        let Place::Local(local) = self.place else { return false };
        let leads_here = |earlier: &Put<'p>| {
            earlier.at.entry() != local.entry()
                || earlier
                    .at
                    .walk(&[], |event| match event {
                        Event::Step(step) if step == put.at => Next::Found,
                        Event::Step(step) if step != local && *step.op() != Op::Exit => Next::Go,
                        _ => Next::Stop,
                    })
                    .is_some()
        };
        !self.puts().iter().any(leads_here)
    }

    pub(in crate::protocol) fn is_checked_free(&'p self, put: &Put<'p>) -> bool {
        let is_old =
            |it: Point<'p>| self.is_access(it) || self.accesses.iter().any(|access| access.site() == it.site());
        let looks = super::cleanup::among(
            self.accesses
                .iter()
                .copied()
                .filter(|it| !matches!(it.op(), Op::Assign | Op::Effect(Effect::Insert | Effect::Length))),
        );

        let is_taken_first = |step: Point<'p>| {
            step.steps().any(|it| {
                it.dominates(step)
                    && it != step
                    && it.node().turn == step.node().turn
                    && looks.holds(it)
                    && (it.effect().is_none() || is_examined(it))
            })
        };
        let is_flag = |it: Point<'p>| {
            it.ty().is(Family::Bool) && it.field().is_some_and(|field| it.steps().any(|step| step.assigns(field)))
        };
        let is_old = |it: Point<'p>| is_old(it) || is_flag(it);
        put.at.operand(0).ty().is(Family::Entry)
            || put.at.is_always_under(|step| {
                is_taken_first(step) || step.causes().any(|it| it.made_from(Reach::Frames, is_old).is_some())
            })
    }

    /// Whether each requester keeps others out until it has its reply.
    pub(in crate::protocol) fn is_serialised(&'p self, put: &'p Put<'p>) -> bool {
        let keeps_others_out = |step: Point<'p>| has_self_to_itself(step) || !step.holds().is_empty();
        let mut waits = self.waits_on(put).peekable();
        let is_borrowed_on =
            |exit: Point<'p>| has_self_to_itself(exit) && exit.function().decl().output.name().is_empty();
        waits.peek().is_some()
            && waits.all(|it| {
                if *it.at.op() == Op::Exit { is_borrowed_on(it.at) } else { it.at.is_always_under(keeps_others_out) }
            })
            || self.is_read_before_next_put(put)
    }

    /// Whether the task that puts takes no other request until it has completed this one.
    fn is_read_before_next_put(&'p self, put: &Put<'p>) -> bool {
        let (takes, mut is_looped) = (super::cleanup::among(self.removals()), false);
        let again = put.at.walk(&[], |event| match event {
            Event::Step(step) if takes.holds(step) => Next::Stop,
            Event::Step(step) if step.site() == put.at.site() || put.at.is_under(step) => Next::Found,
            Event::Step(step) => {
                is_looped |= step.node().turn != 0;
                if matches!(step.op(), Op::Next(_)) && step.function() != put.at.function() {
                    Next::Found
                } else {
                    Next::Go
                }
            }
            Event::End(_) => Next::Found,
        });
        is_looped && again.is_none()
    }
}

/// Whether more is done with a value than to drop it.
fn is_examined(value: Point) -> bool {
    value.flow(Following::Parts).uses.iter().any(|it| !it.user.is(Effect::Drop) && it.path.is_empty())
}

/// Whether its function has `self`, and nothing else can use that meanwhile.
pub(super) fn has_self_to_itself(step: Point) -> bool {
    let function = step.function();
    let is_exclusive = function.decl().has_receiver && function.decl().parameters[0].ty.passing() == Passing::Exclusive;
    let is_spawned = std::iter::successors(step.routine(), |it| it.routine()).any(|it| it.fate() == Fate::Spawned);
    is_exclusive && !is_spawned && !function.owner().is_some_and(|it| it.implements("Clone"))
}
