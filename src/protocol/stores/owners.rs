//! Whose field a put fills: that of something that lives on, or of something made for this one request.

use super::Store;
use crate::analysis::{Path, Point, Reach};
use crate::base::some_and_all;
use crate::hir::Field;
use crate::ir::Op;
use crate::syntax::outline::Passing;

impl<'p> Store<'p> {
    /// Whether a put fills in a value that a function is given and only hands on, as a builder or a request is.
    pub(super) fn is_staged(&'p self, put: Point<'p>) -> bool {
        let goes_on = |it: Point, _: &Path| {
            let is_lent = it.passing().is_none_or(|it| it == Passing::Exclusive);
            is_lent && !it.ty().is_shared && !matches!(it.op(), Op::Make { .. } | Op::Item(_))
        };
        let talks = |owner: Point<'p>| {
            [&self.model.reads, &self.model.writes].iter().any(|it| it.within(owner.entry()).is_some())
        };
        let owners = put.operand(0).trace(Path::new(), Reach::Callers, goes_on);
        some_and_all(owners, |(owner, path)| !path.is_empty() && is_handed_on(owner, put) && !talks(owner))
    }
}

/// Whether a function takes this parameter by value, runs the put once, and then gives the value away.
fn is_handed_on<'p>(parameter: Point<'p>, put: Point<'p>) -> bool {
    if parameter.passing() != Some(Passing::Value) || parameter.ty().is_shared {
        return false;
    }
    let mut step = None;
    put.climb(|it| {
        let is_once = it.loops().next().is_none();
        step = step.or((is_once && it.entry().site() == parameter.entry().site()).then_some(it));
        is_once && step.is_none()
    });
    let gives_away = |user: Point<'p>| match user.op() {
        Op::Exit => user.routine().is_none() && user.operands().any(|it| is_returned(it, parameter)),
        Op::Call(_) | Op::Foreign { .. } | Op::Effect(_) => user.operands().skip(1).any(|it| is_moved(it, parameter)),
        _ => false,
    };
    step.is_some_and(|step| parameter.to(step.id).steps_until(parameter.exit().id).any(gives_away))
        && !comes_back(parameter)
}

/// Whether a parameter is the state of a machine, which its caller keeps and passes in again.
fn comes_back(parameter: Point) -> bool {
    let Op::Parameter(index) = *parameter.op() else { return false };
    parameter.starters().into_iter().any(|call| {
        let is_kept = |it: Point| {
            it.field().is_some() || it.effect().is_some() || (it.site() == call.site() && call.loops().next().is_some())
        };
        call.operand(index as usize).comes_from(Reach::Frames, is_kept)
    })
}

fn is_returned<'p>(value: Point<'p>, parameter: Point<'p>) -> bool {
    value.comes_from(Reach::Frames, |it| it == parameter) && value.ty().head == parameter.ty().head
}

fn is_moved<'p>(value: Point<'p>, parameter: Point<'p>) -> bool {
    *value.op() != Op::Lend && value.core() == parameter
}

/// Whether a put fills a field of something that has just been made.
pub(super) fn has_new_owner<'p>(put: Point<'p>) -> bool {
    let (mut slot, step) = (None, put.anchor());
    let builds = |it: Point<'p>, slot: Option<Field<'p>>| {
        let own = slot.filter(|field| !it.analysis().types().field(*field).is_shared);
        matches!(it.op(), Op::Make { variant: Some((ty, _)), .. } if Some(*ty) == own.map(|it| it.owner().id))
    };
    let ends = put.operand(0).trace(Path::new(), Reach::Frames, |it, _| {
        slot = slot.or(it.field());
        !builds(it, slot)
    });
    let ends: Vec<_> = ends.map(|(end, _)| end).collect();
    some_and_all(ends.into_iter(), |it| builds(it, slot) && it.anchor().shares_turn_with(step))
}
