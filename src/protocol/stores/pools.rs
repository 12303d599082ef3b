//! Signs that any waiter may have whatever comes, as in a pool.

use super::{Put, Store, Take};
use crate::analysis::{Following, Point, Reach};
use crate::ir::Op;
use crate::knowledge::{Effect, Head};

impl<'p> Store<'p> {
    /// Whether a take's function gives its caller the entry's contents, of a type that it knows nothing about.
    /// An outbox does that too, but writes its entries out itself.
    pub(super) fn checks_out(&'p self, take: &Take<'p>) -> bool {
        let anchor = take.at.anchor();
        let output = &self.model.analysis.types().signature(anchor.function()).output;
        let mut requests = self.puts().iter().flat_map(|it| self.requests(it));
        matches!(output.head, Head::Parameter(_))
            && anchor.exit().depends_on(take.at)
            && requests.all(|it| it.put.function().owner() != anchor.function().owner())
    }

    /// Whether the value that a waiter gets is kept for the next one when nobody waits.
    pub(super) fn has_stock(&'p self, take: &Take<'p>) -> bool {
        let is_stock = |it: Point<'p>| {
            matches!(it.effect(), Some(Effect::Push(_) | Effect::Insert | Effect::Pop(_))) && !self.is_access(it)
        };
        let is_kept = |value: Point<'p>| {
            let origins = value.origins(Reach::Frames).filter(|it| it.function() == value.function());
            origins.flat_map(|it| it.flow(Following::Parts).uses).any(|it| it.position > 0 && is_stock(it.user))
        };
        let is_taken_from_stock = |value: Point<'p>| {
            value.made_from(Reach::Frames, |it| matches!(it.effect(), Some(Effect::Pop(_))) && is_stock(it)).is_some()
        };
        let is_tried_first = |put: &Put<'p>| {
            put.at
                .above(|step| {
                    step.causes().find_map(|it| {
                        it.made_from(Reach::Frames, |it| {
                            matches!(it.effect(), Some(Effect::Pop(_) | Effect::Acquire))
                                && !self.is_access(it)
                                && it.function() == step.function()
                        })
                    })
                })
                .is_some()
        };
        take.completions.iter().map(|it| it.last_operand()).any(|it| is_kept(it) || is_taken_from_stock(it))
            || self.puts().iter().any(is_tried_first)
    }
}

/// Whether the value that a take gives its waiter is also given to each of a list of others.
pub(super) fn is_overheard(take: &Take) -> bool {
    take.completions.iter().any(|completion| {
        let mut whole = completion.payload().core();
        while matches!(whole.op(), Op::Field(_) | Op::Unwrap(_)) {
            whole = whole.operand(0).core();
        }
        let mut others = whole.flow(Following::Parts).uses.into_iter().filter(|it| it.position > 0).map(|it| it.user);
        others.any(|it| {
            let is_each =
                it.loops().next().is_some_and(|head| head.operands().len() > 0 && !head.encloses(*completion));
            (*it.op() == Op::Invoke || it.is(Effect::Send)) && is_each
        })
    })
}
