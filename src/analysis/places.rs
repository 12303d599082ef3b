//! The field, static or local that a value is kept in, through locks, guards, clones and accessors.

use super::{Path, Point, Reach};
use crate::base::Location;
use crate::hir::{Field, Func};
use crate::ir::{Key, Op};
use crate::knowledge::{Effect, Ty};

#[derive(Clone, Copy, PartialEq)]
pub enum Place<'p> {
    Field(Field<'p>),
    Static(Func<'p>),
    /// Also a parameter, or a value without a name.
    Local(Point<'p>),
}

impl<'p> Place<'p> {
    pub fn name(self) -> &'p str {
        match self {
            Place::Field(field) if field.name().starts_with(|it: char| it.is_ascii_digit()) => field.variant_name(),
            Place::Field(field) => field.name(),
            Place::Static(item) => item.name(),
            Place::Local(local) => local.name(),
        }
    }

    /// With its type or function. Baselines store it.
    pub fn full_name(self) -> String {
        match self {
            Place::Field(field) => field.full_name(),
            Place::Static(item) => item.full_name(),
            Place::Local(local) => format!("{}.{}", local.function().full_name(), local.name()),
        }
    }

    pub fn location(self) -> Location {
        match self {
            Place::Field(field) => field.location(),
            Place::Static(item) => item.location(),
            Place::Local(local) => local.location(),
        }
    }

    pub fn package(self) -> usize {
        match self {
            Place::Field(field) => field.package(),
            Place::Static(item) => item.package(),
            Place::Local(local) => local.function().package(),
        }
    }

    pub fn field(self) -> Option<Field<'p>> {
        if let Place::Field(field) = self { Some(field) } else { None }
    }
}

impl<'p> super::Analysis<'p> {
    /// Where a place's value is read.
    pub fn values_of(&'p self, place: Place<'p>) -> Vec<Point<'p>> {
        match place {
            Place::Field(field) => self.reads(field),
            Place::Static(item) => self.uses_of(item).to_vec(),
            Place::Local(local) => vec![local],
        }
    }

    pub fn type_of(&'p self, place: Place<'p>) -> &'p Ty {
        match place {
            Place::Field(field) => self.types().field(field),
            Place::Static(item) => &self.types().signature(item).output,
            Place::Local(local) => local.ty(),
        }
    }
}

impl<'p> Point<'p> {
    /// A value in a container counts as the container.
    pub fn places(self, reach: Reach) -> Vec<Place<'p>> {
        let is_named = |it: Point| matches!(it.op(), Op::Item(_)) || it.field().is_some();
        let ends =
            self.trace(Path::new(), reach, |it, _| !is_named(it) && !matches!(it.effect(), Some(Effect::New(_))));
        let mut places = Vec::new();
        for (end, path) in ends {
            let place = match (end.field(), end.op()) {
                (Some(field), _) => Place::Field(field),
                (_, Op::Item(item)) => Place::Static(self.analysis().program.function(*item)),
                _ => Place::Local(end.first_local(&path).unwrap_or(end).open()),
            };
            places.extend(Some(place).filter(|it| !places.contains(it)));
        }
        places
    }

    /// The first local that a part of it is bound to.
    pub fn first_local(self, path: &[Key]) -> Option<Point<'p>> {
        if matches!(self.op(), Op::Local { .. }) {
            return Some(self);
        }
        self.users().filter(|it| it.operand(0) == self || *it.op() == Op::Merge).find_map(|user| match user.op() {
            Op::Field(key) => path.contains(key).then(|| user.first_local(path))?,
            Op::Unwrap(case) if case.is_failure() => None,
            op if op.is_transparent() || matches!(op, Op::Await | Op::Unwrap(_) | Op::Wrap(_) | Op::Merge) => {
                user.first_local(path)
            }
            _ => None,
        })
    }
}
