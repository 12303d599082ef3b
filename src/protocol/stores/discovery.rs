//! Finds stores by their types, and their accesses by where their values go.

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Shape, Store};
use crate::analysis::{Flow, Following, Part, Path, Place, Point, Reach, TOO_LARGE, Use};
use crate::base::{Range, Reason};
use crate::hir::{Field, FieldId, FnId, TypeDef, TypeId};
use crate::ir::{Id, Key, Op};
use crate::knowledge::{Effect, Family, Head, Ty};
use crate::protocol::Model;
use crate::protocol::resolvers::Resolver;
use crate::syntax::ParsedFile;
use crate::syntax::outline::{Passing, TypeKind};

/// Fewer fields than this are not worth waking another thread for.
const FIELDS_IN_A_BATCH: usize = 512;

/// A container of resolvers in a type.
#[derive(Clone)]
pub(super) struct Found {
    pub path: Path,
    pub shape: Shape,
    pub element: Ty,
}

pub(super) struct Discovery<'p> {
    pub model: &'p Model<'p>,
    /// How many fields have each type.
    holders: FxHashMap<TypeId, usize>,
    /// What is already known to be another name for a store.
    pub fields: FxHashSet<(FieldId, Path)>,
    locals: FxHashSet<(FnId, Id)>,
    stores: Vec<Store<'p>>,
    /// The items that could not be read, each with its package.
    unreadable: Vec<(usize, &'p ParsedFile, Range)>,
}

pub fn find<'p>(model: &'p Model<'p>) -> Vec<Store<'p>> {
    let (program, types) = (model.analysis.program, model.analysis.types());
    let fields: Vec<_> = program.fields().filter(|it| it.is_production()).collect();
    fields.par_iter().with_min_len(FIELDS_IN_A_BATCH).for_each(|it| _ = types.field(*it));
    let mut holders = FxHashMap::default();
    fields.iter().filter_map(|it| types.field(*it).declared()).for_each(|it| *holders.entry(it).or_default() += 1);
    let (claimed, locals, stores) = Default::default();
    let unreadable = program.members().flat_map(|(package, _, member)| {
        member.file.outline.problems.iter().map(move |it| (package, &*member.file, it.extent))
    });
    let mut discovery = Discovery { model, holders, fields: claimed, locals, stores, unreadable: unreadable.collect() };

    let (mut held, wrapped): (Vec<_>, Vec<_>) = fields
        .iter()
        .copied()
        .filter(|it| !discovery.inside(types.field(*it), &mut Vec::new()).is_empty())
        .partition(|it| !discovery.is_wrapper(it.owner()));
    // Of two names for one store, the one that is written first is its own.
    held.sort_by_cached_key(|it| (it.decl().ty.passing() == Passing::Exclusive, it.location()));
    model.analysis.prepare_uses(&held);
    held.iter().for_each(|it| discovery.consider(Place::Field(*it)));
    let statics = program.functions().filter(|it| it.is_constant() && it.is_production());
    statics.for_each(|it| discovery.consider(Place::Static(it)));
    discovery.locals(&fields, &held).into_iter().for_each(|it| discovery.consider(Place::Local(it)));
    wrapped.into_iter().for_each(|it| discovery.consider(Place::Field(it)));
    discovery.queues_of_records(&fields);

    let mut stores = discovery.stores;
    stores.sort_by_cached_key(|it| it.place.location());
    stores
}

impl<'p> Discovery<'p> {
    /// A type whose container is a different store in each place that holds it.
    pub(super) fn is_wrapper(&self, ty: TypeDef<'p>) -> bool {
        let types = self.model.analysis.types();
        let containers =
            || ty.fields().map(|it| types.field(it)).filter(|it| it.family().is_some_and(Family::is_container));
        let is_held_twice = self.holders.get(&ty.id) > Some(&1) && ty.fields().len() == 1;
        ty.kind() == TypeKind::Struct
            && (containers().any(Ty::is_generic)
                || (ty.implements("Deref") && (containers().next().is_some() || ty.fields().len() == 1))
                || is_held_twice)
    }

    pub(super) fn inside(&self, ty: &Ty, open: &mut Vec<TypeId>) -> Vec<Found> {
        let (model, element) = (self.model, ty.element());
        let here = |shape, element| vec![Found { path: Path::new(), shape, element }];
        let under = |key, all: Vec<Found>| {
            all.into_iter().map(move |it| Found { path: it.path.iter().copied().chain([key]).collect(), ..it })
        };
        let declared = ty.declared().map(|it| model.analysis.program.type_def(it));
        match ty.family() {
            Some(Family::Queue | Family::Fifo) if model.resolver_in(&element).is_some() => here(Shape::Queue, element),
            Some(Family::Map | Family::Slab) if model.resolver_in(&element).is_some() => here(Shape::Map, element),
            Some(family) if family.is_container() => under(Key::Element, self.inside(&element, open)).collect(),
            Some(Family::Receiver) if self.is_bare_resolver(&element) => here(Shape::Channel, element),
            _ if ty.head == Head::Tuple && !ty.is_optional() => (0..)
                .zip(ty.arguments())
                .flat_map(|(index, part)| under(Key::Nth(index), self.inside(part, open)))
                .collect(),
            _ if (ty.is_optional() || declared.is_some_and(|it| it.kind() == TypeKind::Enum))
                && model.resolver_in(ty).is_some() =>
            {
                here(Shape::Slot, ty.clone())
            }
            _ => {
                let Some(wrapper) = declared.filter(|it| !open.contains(&it.id) && self.is_wrapper(*it)) else {
                    return Vec::new();
                };
                open.push(wrapper.id);
                let parts = wrapper.fields().flat_map(|it| {
                    under(Key::Field(it.id), self.inside(&model.analysis.types().field_of(ty, it), open))
                });
                let found = parts.collect();
                open.pop();
                found
            }
        }
    }

    /// A channel of commands is an actor's inbox, and no store.
    fn is_bare_resolver(&self, ty: &Ty) -> bool {
        let is_enum = ty.declared().is_some_and(|it| self.model.analysis.program.type_def(it).kind() == TypeKind::Enum);
        !is_enum && (ty.is(Family::Sender) || self.model.resolver_in(ty) >= Some(Resolver::Callback))
    }

    fn consider(&mut self, place: Place<'p>) {
        for found in self.inside(self.model.analysis.type_of(place), &mut Vec::new()) {
            let is_claimed = match place {
                Place::Field(field) => self.fields.contains(&(field.id, found.path.clone())),
                Place::Local(local) => self.locals.contains(&local.site()),
                Place::Static(_) => false,
            };
            if !is_claimed {
                self.add(place, found);
            }
        }
    }

    pub(super) fn add(&mut self, holder: Place<'p>, Found { path, shape, element }: Found) {
        let (model, analysis) = (self.model, &self.model.analysis);
        let (seeds, aliases) = self.names_for(holder, shape, &path);
        let flow = Flow::of(seeds, Following::Place);
        // A container that is built up in a local and then moved into a store is that store.
        let is_store = |it: &(FieldId, Path)| {
            self.fields.contains(it) && !analysis.types().field(analysis.program.field(it.0)).is_generic()
        };
        if matches!(holder, Place::Local(_)) && flow.fields.iter().any(is_store) {
            return;
        }
        let is_access = |it: &Point| match it.effect() {
            Some(Effect::Read(_)) => shape == Shape::Channel,
            Some(Effect::Send | Effect::IsGone) => false,
            Some(_) => true,
            None => {
                matches!(it.op(), Op::Assign)
                    || (shape == Shape::Slot
                        && (matches!(it.op(), Op::Is(_) | Op::Unwrap(_))
                            || (it.field().is_some()
                                && !element.is_optional()
                                && model.resolver_in(it.ty()).is_some())))
            }
        };
        // A local that was given the value is no name for the place.
        let rebinds = |it: &Point<'p>| {
            *it.op() == Op::Assign
                && matches!(it.operand(0).op(), Op::Local { .. })
                && holder != Place::Local(it.operand(0))
        };
        let mut accesses: Vec<_> = flow.acting().filter(is_access).filter(|it| !rebinds(it)).collect();
        accesses.sort_by_key(|it| it.site());
        if shape == Shape::Slot && !accesses.iter().any(|it| *it.op() == Op::Assign) {
            return;
        }
        let outer = flow
            .uses
            .iter()
            .filter(|it| it.position == 0 && it.path.last() == Some(&Key::Element) && it.user.effect().is_some());
        let inner_fields = path
            .iter()
            .enumerate()
            .filter_map(|(at, key)| if let Key::Field(id) = key { Some((*id, Path::from(&path[..at]))) } else { None });
        let innermost = inner_fields.clone().next().map(|(id, _)| analysis.program.field(id));
        let mut types = aliases
            .iter()
            .map(|it| analysis.types().field(it.0))
            .chain([analysis.type_of(holder)])
            .chain(innermost.map(|it| analysis.types().field(it)));
        let is_shared =
            types.any(|it| it.is_locked || it.is_shared) || accesses.iter().any(|it| is_reached_in_common(*it));
        self.fields.extend(
            aliases.iter().map(|(it, own)| (it.id, own.clone())).chain(flow.fields.iter().cloned()).chain(inner_fields),
        );
        self.locals.extend(flow.locals.iter().map(|it| it.site()));
        // A wrapper that holds only this store is named for what is in it, as it would be without the wrapper's generics.
        let is_sole = |it: &Field| {
            self.holders.get(&it.owner().id) <= Some(&1)
                && !it.owner().implements("Deref")
                && !analysis.types().field(*it).is_generic()
        };
        let place = innermost.filter(is_sole).map_or(holder, Place::Field);
        let unseen = flow.is_cut_short.then_some(TOO_LARGE).or_else(|| self.unreadable_use(place));
        let is_given_away = |it: &Use| {
            matches!(it.user.op(), Op::Foreign { is_method } if !is_method || it.position > 0)
                && it.path.is_empty()
                && *it.user.operand(it.position).op() == Op::Lend
        };
        let unseen =
            unseen.or(flow.uses.iter().any(is_given_away).then_some("it is lent to code that is out of sight"));
        let (puts, takes, role, waits, dispatchers, cleanup, completions, locations, requesting_steps, facts) =
            Default::default();
        let (resolver, outer_accesses) = (model.resolver_in(&element), outer.map(|it| it.user).collect());
        if !accesses.is_empty() || matches!(place, Place::Field(_)) {
            self.stores.push(Store {
                model,
                place,
                shape,
                element,
                resolver,
                is_shared,
                accesses,
                outer_accesses,
                unseen,
                puts,
                takes,
                role,
                waits,
                dispatchers,
                cleanup,
                completions,
                entry_time_limit: Default::default(),
                putting: Default::default(),
                locations,
                requesting_steps,
                facts,
            });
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
            let mut ends = Vec::new();
            for value in analysis.writes(field) {
                ends.extend(value.trace(own.clone(), Reach::Callers, &mut is_same));
            }
            for other in ends
                .into_iter()
                .filter(|(_, inner)| path.starts_with(inner))
                .filter_map(|(end, inner)| Some((end.field()?, inner)))
            {
                if !fields.contains(&other) && (other.0.owner() != field.owner() || !self.is_wrapper(field.owner())) {
                    seeds.extend(analysis.reads(other.0).into_iter().map(|it| (it, other.1.clone())));
                    fields.push(other);
                }
            }
        }
        (seeds, fields)
    }

    fn unreadable_use(&self, place: Place<'p>) -> Option<Reason> {
        let (program, name) = (self.model.analysis.program, place.name());
        let visible = self.unreadable.iter().filter(|(package, ..)| program.can_see(*package, place.package()));
        let mut lost = visible.map(|(_, file, extent)| (*file, *extent));
        let mut in_bodies =
            self.model.analysis.graphs.problems().map(|(function, problem)| (function.file(), problem.extent));
        let has_name = |(file, extent): (&ParsedFile, _)| file.names_in(extent).any(|it| it == name);
        (lost.any(has_name) || in_bodies.any(has_name)).then_some("code that names it could not be read")
    }
}

/// Whether an access goes through a lock, or through a borrow that others can have too.
fn is_reached_in_common(access: Point) -> bool {
    let is_common = |it: Point| {
        let is_shared_self = it.is_receiver() && it.function().decl().parameters[0].ty.passing() == Passing::Shared;
        it.is(Effect::Lock) || (is_shared_self && matches!(access.effect(), Some(Effect::Insert | Effect::Push(_))))
    };
    access.operand(0).comes_from(Reach::Frames, is_common)
}
