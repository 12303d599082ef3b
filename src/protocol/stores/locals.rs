//! The locals and parameters that may be stores.

use super::Shape;
use super::discovery::Discovery;
use crate::analysis::{Point, Reach, union};
use crate::hir::{Field, FnId};
use crate::ir::{Key, Op};
use crate::knowledge::{self, Effect, Family, Meaning, Ty};
use crate::protocol::resolvers::Resolver;
use crate::syntax::outline::Usages;

impl<'p> Discovery<'p> {
    /// The locals and parameters that may be stores: those of functions that both name a resolver and fill or empty something.
    pub(super) fn locals(&self, fields: &[Field<'p>], stores: &[Field<'p>]) -> Vec<Point<'p>> {
        let (model, analysis) = (self.model, &self.model.analysis);
        let (program, types) = (analysis.program, analysis.types());
        let carries = |ty: &Ty| model.resolver_in(ty).max(model.resolver_in(&ty.element())) >= Some(Resolver::Sender);
        let mut names = vec!["oneshot", "Sender", "SyncSender", "FnOnce", "sync_channel"];
        names.extend(
            program.aliases().filter(|it| carries(&types.alias(*it))).map(|it| program.alias(it).0.name.as_str()),
        );
        let mut functions = analysis.holding(names.into_iter().map(|it| Usages::PATH.of(it)), None);
        for &field in fields.iter().filter(|it| carries(types.field(**it))) {
            functions.extend(match types.field(field).is(Family::Receiver) {
                true => analysis.using_field(field).to_vec(),
                false => analysis.using_variant(field.owner(), field.variant()),
            });
            if model.resolver_in(types.field(field)).is_some() {
                functions.extend(analysis.naming(field.owner()).iter());
            }
        }
        // Whoever takes entries from a store has them without naming their type.
        functions.extend(stores.iter().flat_map(|it| analysis.using_field(*it).to_vec()));
        let mut functions = union(functions);
        let moves = |it| match it {
            Meaning::Does(effect) | Meaning::If(effect) => is_move(effect),
            other => matches!(other, Meaning::Replace | Meaning::Swap | Meaning::DoesToLast(Effect::Spawn)),
        };
        let hands_on = ["spawn", "loop", "while"].map(|it| (it, Usages::PATH));
        let moving = knowledge::calls_with(moves).chain(hands_on).map(|(name, usages)| usages.of(name));
        let moving = analysis.holding(moving, None);
        let has_wrapper = |it: &FnId| {
            types
                .signature(program.function(*it))
                .parameters
                .iter()
                .any(|it| !self.inside(it, &mut Vec::new()).is_empty())
        };
        functions.retain(|it| {
            program.function(*it).is_production() && (moving.binary_search(it).is_ok() || has_wrapper(it))
        });
        // The words only rule bodies out. What decides is the graph, so that no verdict turns on what was parsed.
        let keeps_busy = |it: Point| match it.op() {
            Op::Effect(effect) => is_move(*effect) || *effect == Effect::Spawn,
            op => matches!(op, Op::Loop { .. }) && it.operands().len() == 0,
        };
        let entries = analysis.entries(&functions).into_iter();
        let all = entries.filter(|it| it.all().any(keeps_busy) || has_wrapper(&it.function().id)).flat_map(Point::all);
        let mut locals: Vec<_> =
            all.filter(|it| matches!(it.op(), Op::Local { .. }) && self.is_own_container(*it)).collect();
        locals.sort_by_key(|it| matches!(it.operand(0).core().op(), Op::Parameter(_)));
        locals
    }

    /// Not a view of something else, nor the entries that were just taken from it.
    pub(super) fn is_own_container(&self, local: Point<'p>) -> bool {
        let Some(found) = self.inside(local.ty(), &mut Vec::new()).pop() else { return false };
        let start = local.operand(0).core();
        match (found.shape, start.op()) {
            // What starts as a message that was just read, and is never empty, is the job in hand.
            (Shape::Slot, _) if !local.ty().is_shared => {
                let outlasts_turn = |it: Point<'p>| it.loops().any(|head| head.id > local.id && it.repeats(&[], head));
                local.assignments().any(outlasts_turn)
                    && (local.ty().is_optional() || !start.origins(Reach::Frames).any(Point::is_read))
            }
            (Shape::Channel, Op::Field(Key::Nth(_))) => true,
            (_, Op::Parameter(_)) => {
                !start.is_receiver()
                    && start.routine().is_none()
                    && self.model.analysis.callers(start.function()).is_empty()
            }
            (_, op) => {
                matches!(
                    op,
                    Op::Effect(Effect::New(_)) | Op::Foreign { is_method: false } | Op::Wrap(_) | Op::Make { .. }
                ) || (matches!(op, Op::Call(_)) && start.operands().len() == 0)
            }
        }
    }
}

fn is_move(effect: Effect) -> bool {
    matches!(effect, Effect::Push(_) | Effect::Insert | Effect::Pop(_) | Effect::Remove | Effect::Take | Effect::Entry)
}
