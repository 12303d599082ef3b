//! Finds the fields, statics and locals that are stores, by their types.

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::accesses::is_reached_in_common;
use super::{Shape, Store};
use crate::analysis::{Path, Place};
use crate::base::{Range, Reason};
use crate::hir::{Field, FieldId, FnId, TypeDef, TypeId};
use crate::ir::{Id, Key, Op};
use crate::knowledge::{Family, Head, Ty};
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
    pub ty: Ty,
}

impl Found {
    /// The wrappers' fields on the way to it, innermost first, each with the rest of the way.
    fn inner_fields(&self) -> impl Iterator<Item = (FieldId, Path)> {
        self.path.iter().enumerate().filter_map(|(at, key)| match key {
            Key::Field(id) => Some((*id, Path::from(&self.path[..at]))),
            _ => None,
        })
    }
}

pub(super) struct Discovery<'p> {
    pub model: &'p Model<'p>,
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
    let (claimed, locals, stores) = Default::default();
    let unreadable = program.members().flat_map(|(package, _, member)| {
        member.file.outline.problems.iter().map(move |it| (package, &*member.file, it.extent))
    });
    let mut discovery = Discovery { model, fields: claimed, locals, stores, unreadable: unreadable.collect() };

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
        let is_held_twice = self.model.holders_of(ty.id).len() > 1 && ty.fields().len() == 1;
        ty.kind() == TypeKind::Struct
            && (containers().any(Ty::is_generic)
                || (ty.implements("Deref") && (containers().next().is_some() || ty.fields().len() == 1))
                || is_held_twice)
    }

    pub(super) fn inside(&self, ty: &Ty, open: &mut Vec<TypeId>) -> Vec<Found> {
        let (model, element) = (self.model, ty.element());
        let here = |shape| vec![Found { path: Path::new(), shape, ty: ty.clone() }];
        let under = |key, all: Vec<Found>| {
            all.into_iter().map(move |it| Found { path: it.path.iter().copied().chain([key]).collect(), ..it })
        };
        let declared = ty.declared().map(|it| model.analysis.program.type_def(it));
        match ty.family() {
            Some(Family::Queue | Family::Fifo) if model.resolver_in(&element).is_some() => here(Shape::Queue),
            Some(Family::Map | Family::Slab) if model.resolver_in(&element).is_some() => here(Shape::Map),
            Some(family) if family.is_container() => under(Key::Element, self.inside(&element, open)).collect(),
            Some(Family::Receiver) if self.is_bare_resolver(&element) => here(Shape::Channel),
            _ if ty.head == Head::Tuple && !ty.is_optional() => (0..)
                .zip(ty.arguments())
                .flat_map(|(index, part)| under(Key::Nth(index), self.inside(part, open)))
                .collect(),
            _ if (ty.is_optional() || model.is_enum(ty)) && model.resolver_in(ty).is_some() => here(Shape::Slot),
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
        !self.model.is_enum(ty) && (ty.is(Family::Sender) || self.model.resolver_in(ty) >= Some(Resolver::Callback))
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

    pub(super) fn add(&mut self, holder: Place<'p>, found: Found) {
        let (analysis, accesses) = (&self.model.analysis, self.accesses(holder, &found));
        let type_of = |id| analysis.types().field(analysis.program.field(id));
        // A container that is built up in a local and then moved into a store is that store.
        let is_store = |it: &(FieldId, Path)| self.fields.contains(it) && !type_of(it.0).is_generic();
        let is_moved_on = matches!(holder, Place::Local(_)) && accesses.flow.fields.iter().any(is_store);
        if is_moved_on || (found.shape == Shape::Slot && accesses.steps.iter().all(|it| *it.op() != Op::Assign)) {
            return;
        }
        self.fields.extend(accesses.fields().chain(found.inner_fields()));
        self.locals.extend(accesses.flow.locals.iter().map(|it| it.site()));

        let innermost = found.inner_fields().next().map(|(id, _)| analysis.program.field(id));
        let place = innermost.filter(|it| self.is_held_once(*it)).map_or(holder, Place::Field);
        if accesses.steps.is_empty() && place.field().is_none() {
            return;
        }
        let fields = accesses.aliases.iter().map(|it| it.0).chain(innermost);
        let mut types = fields.map(|it| type_of(it.id)).chain([analysis.type_of(holder)]);
        let is_shared =
            types.any(|it| it.is_locked || it.is_shared) || accesses.steps.iter().any(|it| is_reached_in_common(*it));
        let element = if found.shape == Shape::Slot { found.ty } else { found.ty.element() };
        self.stores.push(Store {
            model: self.model,
            place,
            shape: found.shape,
            resolver: self.model.resolver_in(&element),
            element,
            is_shared,
            unseen: self.unreadable_use(place).or_else(|| accesses.doubt()),
            outer_accesses: accesses.outer(),
            accesses: accesses.steps,
            known: Default::default(),
        });
    }

    /// A wrapper that holds only one store is named for what is in it, as it would be without the wrapper's generics.
    fn is_held_once(&self, inner: Field<'p>) -> bool {
        self.model.holders_of(inner.owner().id).len() <= 1
            && !inner.owner().implements("Deref")
            && !self.model.analysis.types().field(inner).is_generic()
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
