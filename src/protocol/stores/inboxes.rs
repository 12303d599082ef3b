//! Resolvers that are on their way to whoever will work on them.

use super::{Put, Shape, Store};
use crate::analysis::Point;
use crate::base::some_and_all;
use crate::ir::Op;
use crate::knowledge::{Effect, Family};

impl<'p> Store<'p> {
    /// Whether its owner travels through a queue, or is a new copy at each put.
    pub(super) fn is_part_of_message(&'p self) -> bool {
        let is_in_copy = |put: &Put<'p>| {
            let owner = put.at.operand(0).operand(0);
            matches!(owner.op(), Op::Local { .. })
                && *owner.operand(0).op() == Op::Copy
                && !owner.ty().is_shared
                && !self.is_shared
        };
        self.place.field().is_some_and(|it| self.model.is_queued(it.owner()))
            || some_and_all(self.puts().iter(), is_in_copy)
    }

    pub(super) fn is_inbox(&'p self) -> bool {
        // The first test spares most channels the search for what each take is for.
        self.shape == Shape::Channel
            && !self.element.is(Family::Oneshot)
            && (!self.accesses.iter().any(|it| self.follows_other_read(*it))
                || some_and_all(self.replies(), |it| !self.follows_other_read(it.at)))
    }

    fn follows_other_read(&'p self, read: Point<'p>) -> bool {
        let follows = |step: Point<'p>| {
            let is_rival = |it: Point<'p>| it.users().any(|race| race.is(Effect::Race) && race.id > step.id);
            let mut earlier = step.steps().take_while(|it| it.id < step.id);
            earlier.any(|it| it.dominates(step) && !is_rival(it) && self.model.any_reads.holds(it))
        };
        let mut is_on_task = true;
        let own_task = read.stack().take_while(|it| std::mem::replace(&mut is_on_task, !it.parents().is_empty()));
        let is_handed_reply = || {
            read.starters().is_empty() && read.loops().next().is_none() && read.function().decl().parameters.len() > 1
        };
        read.is_read() && (own_task.chain(read.anchor().parents()).any(follows) || is_handed_reply())
    }
}
