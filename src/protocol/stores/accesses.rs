//! Where a container goes, and so which steps act on it.

use super::Shape;
use super::discovery::{Discovery, Found};
use crate::analysis::{Flow, Part, Path, Place, Point, Reach, TOO_LARGE, Use};
use crate::base::Reason;
use crate::hir::{Field, FieldId};
use crate::ir::{Key, Op};
use crate::knowledge::Effect;
use crate::syntax::outline::Passing;

pub(super) struct Accesses<'p> {
    pub flow: Flow<'p>,
    /// The fields that it comes from, each with the way from the field to it.
    pub aliases: Vec<(Field<'p>, Path)>,
    /// In the order of their sites.
    pub steps: Vec<Point<'p>>,
}

impl<'p> Discovery<'p> {
    pub(super) fn accesses(&self, holder: Place<'p>, found: &Found) -> Accesses<'p> {
        let (seeds, aliases) = self.names_for(holder, found.shape, &found.path);
        let flow = Flow::of_place(seeds, &found.ty);
        // A local that was given the value is no name for the place.
        let rebinds = |it: &Point<'p>| {
            *it.op() == Op::Assign
                && matches!(it.operand(0).op(), Op::Local { .. })
                && holder != Place::Local(it.operand(0))
        };
        let mut steps: Vec<_> = flow.acting().filter(|it| self.is_access(*it, found) && !rebinds(it)).collect();
        steps.sort_by_key(|it| it.site());
        Accesses { flow, aliases, steps }
    }

    fn is_access(&self, step: Point<'p>, found: &Found) -> bool {
        match step.op() {
            Op::Effect(Effect::Read(_)) => found.shape == Shape::Channel,
            Op::Effect(Effect::Send | Effect::IsGone) => false,
            Op::Effect(_) | Op::Assign => true,
            _ if found.shape != Shape::Slot => false,
            Op::Is(_) | Op::Unwrap(_) => true,
            // The resolver in one of a state's variants.
            _ => step.field().is_some() && !found.ty.is_optional() && self.model.resolver_in(step.ty()).is_some(),
        }
    }

    /// The values that are the same container as a place, and the fields among them.
    fn names_for(&self, place: Place<'p>, shape: Shape, path: &Path) -> (Vec<Part<'p>>, Vec<(Field<'p>, Path)>) {
        let analysis = &self.model.analysis;
        let mut seeds: Vec<_> = analysis.values_of(place).into_iter().map(|it| (it, path.clone())).collect();
        let (mut fields, mut next, ty) =
            (Vec::from_iter(place.field().map(|it| (it, path.clone()))), 0, analysis.type_of(place));
        // In `Option<Arc<T>>` only the entry is shared: nobody can change a slot through a pointer without a lock.
        let is_handle = (ty.is_shared && (ty.is_locked || shape != Shape::Slot))
            || !path.is_empty()
            || place.field().is_some_and(|it| it.decl().ty.passing() != Passing::Value);
        while let Some((field, own)) = fields.get(next).cloned().filter(|_| is_handle || shape == Shape::Channel) {
            next += 1;
            // What is moved in from elsewhere, or wrapped, is not that other place.
            let mut is_same = |it: Point<'p>, inner: &Path| {
                if path.starts_with(inner)
                    && matches!(it.op(), Op::Local { .. })
                    && (it.ty().is_shared || !inner.is_empty())
                {
                    seeds.push((it, inner.clone()));
                }
                path.starts_with(inner)
                    && it.field().is_none()
                    && !it.is(Effect::Take)
                    && !matches!(it.op(), Op::Wrap(_))
            };
            // What a generic pointer points to is something else in each place.
            let is_pointee = |it: Field<'p>| analysis.types().field(it).is_generic() && it.owner().implements("Deref");
            let mut ends = Vec::new();
            for value in analysis.writes(field) {
                ends.extend(value.trace(own.clone(), Reach::Callers, &mut is_same));
            }
            for other in ends
                .into_iter()
                .filter(|(_, inner)| path.starts_with(inner))
                .filter_map(|(end, inner)| Some((end.field()?, inner)))
                .filter(|(it, _)| !is_pointee(*it))
            {
                if !fields.contains(&other) && (other.0.owner() != field.owner() || !self.is_wrapper(field.owner())) {
                    seeds.extend(analysis.reads(other.0).into_iter().map(|it| (it, other.1.clone())));
                    fields.push(other);
                }
            }
        }
        (seeds, fields)
    }
}

impl<'p> Accesses<'p> {
    /// Every field that is another name for it.
    pub fn fields(&self) -> impl Iterator<Item = (FieldId, Path)> {
        self.aliases.iter().map(|(it, path)| (it.id, path.clone())).chain(self.flow.fields.iter().cloned())
    }

    /// In a map of queues, the steps that act on the map.
    pub fn outer(&self) -> Vec<Point<'p>> {
        let is_outer = |it: &&Use| it.position == 0 && it.path.last() == Some(&Key::Element);
        self.flow.uses.iter().filter(is_outer).map(|it| it.user).filter(|it| it.effect().is_some()).collect()
    }

    /// Why some may be missing.
    pub fn doubt(&self) -> Option<Reason> {
        let is_given_away = |it: &Use| {
            matches!(it.user.op(), Op::Foreign { is_method } if !is_method || it.position > 0)
                && it.path.is_empty()
                && *it.user.operand(it.position).op() == Op::Lend
        };
        let lent = || self.flow.uses.iter().any(is_given_away).then_some("it is lent to code that is out of sight");
        self.flow.is_cut_short.then_some(TOO_LARGE).or_else(lent)
    }
}

/// Whether an access goes through a lock, or through a borrow that others can have too.
pub(super) fn is_reached_in_common(access: Point) -> bool {
    let is_common = |it: Point| {
        let is_shared_self = it.is_receiver() && it.function().shares_receiver();
        it.is(Effect::Lock) || (is_shared_self && matches!(access.effect(), Some(Effect::Insert | Effect::Push(_))))
    };
    access.operand(0).comes_from(Reach::Frames, is_common)
}
