//! A type, with what only wraps it left out: `Arc<Mutex<Option<T>>>` is a `T` that is shared, locked and optional.

use std::sync::Arc;

use super::{Family, names};
use crate::hir::{Program, TypeId};
use crate::syntax::outline::{TypeKind, Word};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Head {
    #[default]
    Unknown,
    Declared(TypeId),
    Library(Family),
    /// Only its name can tell what it is for.
    Foreign {
        name: Word,
        is_named_as_resolver: bool,
    },
    Tuple,
    /// Its one argument, if any, is its bound.
    Parameter(Word),
}

impl Head {
    pub fn foreign(name: &str) -> Head {
        Head::Foreign { name: Word::of(name), is_named_as_resolver: names::RESOLVER.ends(name) }
    }

    pub fn is_foreign(self) -> bool {
        matches!(self, Head::Foreign { .. })
    }

    pub fn is_called(self, wanted: &str) -> bool {
        matches!(self, Head::Foreign { name, .. } if name == Word::of(wanted))
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Ty {
    pub head: Head,
    pub arguments: Option<Arc<[Ty]>>,
    /// How many `Option`s and `Result`s are around it.
    pub layers: u8,
    pub is_shared: bool,
    pub is_locked: bool,
    /// Its lock is a cell, which only one thread can reach.
    pub is_in_cell: bool,
    pub is_atomic: bool,
    /// A queue, and no vector or slice.
    pub is_deque: bool,
    /// It may be in one more `Result`, which is taken to be `Ok`: no verdict should turn on a poisoned lock.
    pub is_lock_result: bool,
}

impl Ty {
    pub fn new(head: Head, arguments: impl IntoIterator<Item = Ty>) -> Ty {
        let mut arguments = arguments.into_iter().peekable();
        Ty { head, arguments: arguments.peek().is_some().then(|| arguments.collect()), ..Ty::default() }
    }

    pub fn library(family: Family, arguments: impl IntoIterator<Item = Ty>) -> Ty {
        Ty::new(Head::Library(family), arguments)
    }

    pub fn future(self) -> Ty {
        Ty::library(Family::Future, [self])
    }

    pub fn wrapped(self) -> Ty {
        Ty { layers: self.layers.saturating_add(1), is_lock_result: false, ..self }
    }

    pub fn unwrapped(self) -> Ty {
        Ty { layers: self.layers.saturating_sub(u8::from(!self.is_lock_result)), is_lock_result: false, ..self }
    }

    pub fn is_optional(&self) -> bool {
        self.layers > 0
    }

    /// Itself, or the bound of a type parameter.
    fn bound(&self) -> &Ty {
        match (&self.head, self.arguments.as_deref()) {
            (Head::Parameter(_), Some([bound])) => bound,
            _ => self,
        }
    }

    pub fn family(&self) -> Option<Family> {
        if let Head::Library(family) = self.bound().head { Some(family) } else { None }
    }

    pub fn is(&self, family: Family) -> bool {
        self.family() == Some(family)
    }

    pub fn declared(&self) -> Option<TypeId> {
        if let Head::Declared(id) = self.bound().head { Some(id) } else { None }
    }

    pub fn arguments(&self) -> &[Ty] {
        self.bound().arguments.as_deref().unwrap_or_default()
    }

    pub fn argument(&self, index: usize) -> Ty {
        self.arguments().get(index).cloned().unwrap_or_default()
    }

    /// What a container holds, a channel carries or a future gives.
    pub fn element(&self) -> Ty {
        match self.family() {
            Some(Family::Map) => self.argument(1),
            Some(Family::Slab | Family::Entry | Family::Callback | Family::Handler) => {
                self.arguments().last().cloned().unwrap_or_default()
            }
            Some(_) => self.argument(0),
            None => Ty::default(),
        }
    }

    pub fn is_unit(&self) -> bool {
        self.head == Head::Tuple && self.arguments.is_none()
    }

    /// Nothing says what it is.
    pub fn is_open(&self) -> bool {
        matches!(self.bound().head, Head::Unknown | Head::Parameter(_))
    }

    /// Whether it is a type parameter, or a container of one.
    pub fn is_generic(&self) -> bool {
        let has_parts = self.head == Head::Tuple || self.family().is_some_and(Family::is_container);
        matches!(self.head, Head::Parameter(_)) || (has_parts && self.arguments().iter().any(Ty::is_generic))
    }

    /// Whether one of these types is in it, at any depth.
    pub fn has(&self, types: &[TypeId]) -> bool {
        matches!(self.head, Head::Declared(id) if types.contains(&id))
            || self.arguments.as_deref().unwrap_or_default().iter().any(|it| it.has(types))
    }

    pub fn is_like(&self, other: &Ty) -> bool {
        let (own, others) = (self.arguments(), other.arguments());
        self.head == other.head && own.len() == others.len() && own.iter().zip(others).all(|(a, b)| a.is_like(b))
    }

    /// False only if one value cannot have both types.
    pub fn may_be(&self, other: &Ty, program: &Program) -> bool {
        let is_vague = |it: &Ty| {
            it.is_open()
                || it.bound().head.is_foreign()
                || it.declared().is_some_and(|it| program.type_def(it).kind() == TypeKind::Trait)
        };
        match (self.family(), other.family()) {
            _ if is_vague(self) || is_vague(other) => true,
            (Some(own), Some(others)) if own.is_container() && others.is_container() => {
                self.element().may_be(&other.element(), program)
            }
            // One library type can be a view of another, as an entry is of its map.
            (Some(_), Some(_)) => true,
            _ => self.bound().head == other.bound().head,
        }
    }

    /// Itself, with what `other` knows better.
    pub fn or(self, other: &Ty) -> Ty {
        match (&self.head, self.arguments()) {
            (Head::Unknown, _) => Ty { layers: self.layers.max(other.layers), ..other.clone() },
            (_, own) if self.head == other.head && own.iter().all(Ty::is_open) && !other.arguments().is_empty() => {
                Ty { arguments: other.arguments.clone(), ..self }
            }
            _ => self,
        }
    }

    /// Learns what its type parameters stand for where `actual` takes its place.
    pub fn bind(&self, actual: &Ty, bound: &mut Vec<(Word, Ty)>) {
        if let Head::Parameter(name) = &self.head
            && actual.head != Head::Unknown
        {
            bound.push((*name, Ty { layers: actual.layers.saturating_sub(self.layers), ..actual.clone() }));
        }
        if self.bound().head == actual.bound().head {
            self.arguments().iter().zip(actual.arguments()).for_each(|(own, actual)| own.bind(actual, bound));
        }
    }

    fn has_parameter(&self) -> bool {
        matches!(self.head, Head::Parameter(_)) || self.arguments().iter().any(Ty::has_parameter)
    }

    pub fn substitute(&self, bound: &[(Word, Ty)]) -> Ty {
        let found = bound.iter().find(|(name, _)| matches!(&self.head, Head::Parameter(own) if own == name));
        match (found, &self.arguments) {
            (Some((_, ty)), _) if ty.head != Head::Unknown => Ty {
                layers: ty.layers.saturating_add(self.layers),
                is_shared: ty.is_shared || self.is_shared,
                is_locked: ty.is_locked || self.is_locked,
                is_in_cell: ty.is_in_cell || self.is_in_cell,
                ..ty.clone()
            },
            (_, Some(own)) if !bound.is_empty() && self.has_parameter() => {
                Ty { arguments: Some(own.iter().map(|it| it.substitute(bound)).collect()), ..self.clone() }
            }
            _ => self.clone(),
        }
    }
}
