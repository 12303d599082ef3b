//! What a path in a body means.

use std::cell::OnceCell;

use super::builder::Builder;
use crate::base::Name;
use crate::hir::{Func, Functions, Namespace, Target, TypeDef};
use crate::knowledge::{Ty, Types};
use crate::syntax::outline::TypeKind;

pub struct Resolved<'p, 'b> {
    types: &'b Types<'p>,
    user: Func<'p>,
    path: &'b [Name],
    /// `None` for an associated item, and for what is out of sight and not imported.
    target: Option<Target>,
    owner: OnceCell<Ty>,
}

impl<'p, 'b> Builder<'p, 'b> {
    pub fn resolve<'a>(&self, path: &'a [Name]) -> Resolved<'p, 'a>
    where
        'b: 'a,
    {
        let found = self.types.program.resolve(self.function.body_scope(), path, Namespace::Values);
        let target = found.filter(|(_, rest)| rest.is_empty()).map(|(target, _)| target);
        Resolved { types: self.types, user: self.function, path, target, owner: OnceCell::new() }
    }
}

impl<'p> Resolved<'p, '_> {
    /// With its import spelt out, if it leads out of the program.
    pub fn full(&self) -> &[Name] {
        if let Some(Target::Foreign(full)) = &self.target { full } else { self.path }
    }

    /// The type that it starts with, if it is an associated item's.
    pub fn owner(&self) -> &Ty {
        self.owner.get_or_init(|| match self.path {
            [owner @ .., _] if owner.last().is_some_and(|it| it.starts_with(char::is_uppercase)) => {
                self.types.named_in(self.user, owner)
            }
            _ => Ty::default(),
        })
    }

    /// A struct counts as its one variant.
    pub fn variant(&self) -> Option<(TypeDef<'p>, usize)> {
        let (program, name) = (self.types.program, self.path.last().filter(|it| it.starts_with(char::is_uppercase))?);
        match self.target {
            Some(Target::Variant(ty, index)) => return Some((program.type_def(ty), index)),
            None if matches!(name.as_str(), "Some" | "None" | "Ok" | "Err") && self.path.len() == 1 => return None,
            Some(_) => return None,
            None => {}
        }
        let owner = self.owner().declared().map(|it| program.type_def(it));
        let in_enum = owner.and_then(|it| Some((it, it.variant_named(name)?)));
        let as_struct = || Some((program.type_def(self.types.named_in(self.user, self.path).declared()?), 0));
        in_enum.or_else(|| as_struct().filter(|(it, _)| it.kind() == TypeKind::Struct))
    }

    pub fn functions(&self) -> Functions<'p> {
        let program = self.types.program;
        match (&self.target, self.path.last()) {
            (Some(Target::Function(id)), _) => [program.function(*id)].into_iter().collect(),
            (None, Some(name)) => {
                self.owner().declared().map(|it| methods_of(program.type_def(it), name, self.user)).unwrap_or_default()
            }
            _ => Functions::new(),
        }
    }
}

/// Its own, or else those that its traits provide.
pub fn methods_of<'p>(owner: TypeDef<'p>, name: &str, user: Func<'p>) -> Functions<'p> {
    let mut own: Functions = owner.methods(name).filter(|it| it.role() <= user.role()).collect();
    if own.iter().any(|it| it.trait_name().is_none()) && owner.kind() != TypeKind::Trait {
        own.retain(|it| it.trait_name().is_none());
    }
    if own.is_empty() {
        own.extend(owner.traits().flat_map(|it| it.methods(name).filter(move |method| method.owner() == Some(it))));
    }
    own
}
