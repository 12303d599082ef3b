//! Queues that hold no resolver, and may be taken from at both ends.

use rustc_hash::FxHashSet;

use super::Shape;
use super::discovery::{Discovery, Found};
use crate::analysis::{Analysis, Path, Place, Point, Reach};
use crate::hir::Field;
use crate::ir::{Key, Literal, Op};
use crate::knowledge::{Effect, End, Family, Ty};
use crate::syntax::outline::{Passing, Usages};

impl<'p> Discovery<'p> {
    pub(super) fn queues_of_records(&mut self, fields: &[Field<'p>]) {
        let (analysis, types) = (&self.model.analysis, self.model.analysis.types());
        let (shifted, popped) = (shifted_fields(analysis), popped_queues(analysis));
        let mut queues: Vec<_> = fields.iter().flat_map(|it| self.queues_in(*it)).collect();
        // A wrapper's queue is a store of its own only if no field that holds the wrapper has claimed it.
        queues.sort_by_cached_key(|(field, ..)| self.is_wrapper(field.owner()));
        for (field, queue, path) in queues {
            let ty = types.field(queue);
            // Another name for the same queue may be the one that is popped.
            let may_be_it = |(package, element): &(usize, Ty)| {
                analysis.program.can_see(*package, queue.package())
                    && (element.is_open() || ty.element().is_open() || element.head == ty.element().head)
            };
            let has_two_ends =
                shifted.contains(&field) || shifted.contains(&queue) || (ty.is_deque && popped.iter().any(may_be_it));
            if has_two_ends && !self.fields.contains(&(field.id, path.clone())) && !self.is_branch(queue) {
                self.add(Place::Field(field), Found { path, shape: Shape::Queue, ty: ty.clone() });
            }
        }
    }

    /// Whether a queue's elements own more of its kind, as the nodes of a tree do. Such data goes everywhere.
    fn is_branch(&self, queue: Field<'p>) -> bool {
        let (program, types) = (self.model.analysis.program, self.model.analysis.types());
        let is_owned = |it: &Field<'p>| it.decl().ty.passing() == Passing::Value && !types.field(*it).is_shared;
        let elements = types.field(queue).arguments().iter().filter(|it| is_owned(&queue) && !it.is_shared);
        let (mut pending, mut owned) = (Vec::from_iter(elements), FxHashSet::default());
        while let Some(ty) = pending.pop() {
            let fields = ty.declared().filter(|it| owned.insert(*it)).map(|it| program.type_def(it).fields());
            pending.extend(fields.into_iter().flatten().filter(is_owned).map(|it| types.field(it)));
        }
        owned.contains(&queue.owner().id)
    }

    /// The queues that a field is or wraps, each with that field and the way from it.
    fn queues_in(&self, field: Field<'p>) -> impl Iterator<Item = (Field<'p>, Field<'p>, Path)> + use<'p> {
        let analysis = &self.model.analysis;
        let declared = analysis.types().field(field).declared().map(|it| analysis.program.type_def(it));
        let inner = declared.filter(|it| self.is_wrapper(*it)).into_iter().flat_map(|it| it.fields());
        let all = inner.map(move |it| (field, it, Path::from_slice(&[Key::Field(it.id)])));
        all.chain([(field, field, Path::new())]).filter(|(_, it, _)| analysis.types().field(*it).is(Family::Queue))
    }
}

/// For each `pop_back`, its package and what the queue holds. A helper may be given a queue of anything.
fn popped_queues<'p>(analysis: &'p Analysis<'p>) -> Vec<(usize, Ty)> {
    let functions = analysis.holding([(Usages::method(0..=0) | by_path(1)).of("pop_back")], None);
    let pops = analysis.effects(&functions, Effect::Pop(End::Back)).into_iter().filter(|it| it.name() == "pop_back");
    let is_any = |place: Place<'p>| match place {
        Place::Local(local) => matches!(local.core().op(), Op::Parameter(_)),
        _ => analysis.type_of(place).is_generic(),
    };
    let element = |queue: Point<'p>| match queue.places(Reach::Frames).into_iter().any(is_any) {
        true => Ty::default(),
        false => queue.ty().element(),
    };
    pops.map(|it| (it.function().package(), element(it.operand(0)))).collect()
}

/// As in `Vec::remove(&mut queue, 0)`.
fn by_path(arguments: usize) -> Usages {
    Usages::call(arguments..=arguments) & Usages::QUALIFIED
}

/// The fields whose first element is removed by its index.
fn shifted_fields<'p>(analysis: &'p Analysis<'p>) -> Vec<Field<'p>> {
    let functions = analysis.holding([(Usages::METHOD_OF_NUMBER | by_path(2)).of("remove")], None);
    let is_first = |it: &Point<'p>| it.operand(0).ty().is(Family::Queue) && can_be_fixed_at_zero(it.last_operand());
    let removals = analysis.effects(&functions, Effect::Remove).into_iter().filter(is_first);
    let pops = analysis.effects(&functions, Effect::Pop(End::Front)).into_iter().filter(|it| it.name() == "remove");
    removals.chain(pops).flat_map(|it| it.operand(0).places(Reach::Callers)).filter_map(Place::field).collect()
}

/// An index that is computed from anything, or counted up, stands for no end.
fn can_be_fixed_at_zero(index: Point) -> bool {
    let mut ends =
        index.trace(Path::new(), Reach::Callers, |it, path| path.is_empty() && it.assignments().next().is_none());
    ends.any(|(end, _)| *end.op() == Op::Literal(Literal::Int(0)))
}
