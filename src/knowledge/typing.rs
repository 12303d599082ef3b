//! From types as they are written to what they mean.

use std::sync::OnceLock;

use super::families::{Known, known};
use super::{Family, Head, Ty, Vocabulary, names};
use crate::base::Name;
use crate::hir::{AliasId, Field, Func, Functions, ImplId, Namespace, Program, ScopeId, Target, TypeDef};
use crate::syntax::outline::{FunctionKind, Generic, TypeExpr, TypeKind, Word};

/// The names that one type may look up. Aliases can double its size at each step.
const FUEL: usize = 256;

type Arguments = smallvec::SmallVec<[Ty; 2]>;

pub struct Types<'p> {
    pub program: &'p Program<'p>,
    pub vocabulary: &'p Vocabulary,
    fields: Vec<OnceLock<Ty>>,
    signatures: Vec<OnceLock<Box<Signature>>>,
}

pub struct Signature {
    pub parameters: Vec<Ty>,
    /// A future, for an `async fn`.
    pub output: Ty,
}

/// Where a type is written.
#[derive(Clone, Copy)]
struct Context<'a> {
    scope: ScopeId,
    generics: [&'a [Generic]; 2],
    within: Option<ImplId>,
}

impl<'p> Types<'p> {
    pub fn new(program: &'p Program<'p>, vocabulary: &'p Vocabulary) -> Self {
        let fields = program.fields().map(|_| OnceLock::new()).collect();
        let signatures = (0..program.function_count()).map(|_| OnceLock::new()).collect();
        Types { program, vocabulary, fields, signatures }
    }

    pub fn field(&self, field: Field<'p>) -> &Ty {
        let context = Context { scope: field.scope(), generics: [&field.owner().decl().generics, &[]], within: None };
        self.fields[field.id.index()].get_or_init(|| self.read(&field.decl().ty, context, &mut { FUEL }))
    }

    /// In one instance of its owner.
    pub fn field_of(&self, owner: &Ty, field: Field<'p>) -> Ty {
        let generics = field.owner().decl().generics.iter().map(|it| Word::of(&it.name));
        self.field(field).substitute(&generics.zip(owner.arguments().iter().cloned()).collect::<Vec<_>>())
    }

    pub fn signature(&self, function: Func<'p>) -> &Signature {
        self.signatures[function.id.index()].get_or_init(|| {
            let (decl, read) = (function.decl(), |ty| self.written_in(function, ty));
            let output =
                if decl.kind == FunctionKind::Async { read(&decl.output).future() } else { read(&decl.output) };
            Box::new(Signature { parameters: decl.parameters.iter().map(|it| read(&it.ty)).collect(), output })
        })
    }

    pub fn written_in(&self, function: Func<'p>, ty: &TypeExpr) -> Ty {
        self.read(ty, self.context_of(function), &mut { FUEL })
    }

    /// The same for a path without arguments.
    pub fn named_in(&self, function: Func<'p>, path: &[Name]) -> Ty {
        self.named(path, &[], self.context_of(function), &mut { FUEL }).unwrap_or_default()
    }

    fn context_of(&self, function: Func<'p>) -> Context<'p> {
        let outer = function.in_impl().map_or(&[][..], |it| &self.program.implementation(it).0.generics);
        let generics = [&function.decl().generics[..], outer];
        Context { scope: function.body_scope(), generics, within: function.in_impl() }
    }

    pub fn alias(&self, id: AliasId) -> Ty {
        let (alias, scope) = self.program.alias(id);
        self.read(&alias.ty, Context { scope, generics: [&alias.generics, &[]], within: None }, &mut { FUEL })
    }

    /// The field that a name means on a value of unknown type: the only one that the user can see.
    pub fn field_called(&self, name: &str, user: Func<'p>) -> Option<Field<'p>> {
        let is_visible = |it: &Field| {
            self.program.can_see(user.package(), it.package())
                && it.owner().role() <= user.role()
                && it.is_visible_to(user)
        };
        let mut all =
            self.program.fields_named(name).filter(|it| it.owner().kind() == TypeKind::Struct).filter(is_visible);
        all.next().filter(|_| all.next().is_none() && !name.starts_with(|it: char| it.is_ascii_digit()))
    }

    /// The same for a method that takes so many arguments, with its receiver.
    pub fn methods_called(&self, name: &str, count: usize, user: Func<'p>) -> Functions<'p> {
        if super::is_library_method(name) { Functions::new() } else { self.sole_methods(name, count, user, |_| true) }
    }

    /// The wanted methods that the user can see, if they all belong to one type or trait.
    pub fn sole_methods(
        &self,
        name: &str,
        count: usize,
        user: Func<'p>,
        is_wanted: impl Fn(&Func<'p>) -> bool,
    ) -> Functions<'p> {
        let all = (self.program.functions_named(name))
            .filter(|it| it.decl().has_receiver && it.decl().parameters.len() == count && it.role() <= user.role())
            .filter(|it| is_wanted(it) && self.program.can_see(user.package(), it.package()) && it.is_visible_to(user));
        let (home, mut first) = (|it: Func<'p>| it.own_trait().or(it.owner()).map(|it| it.id), None);
        all.map(|it| (*first.get_or_insert(home(it)) == home(it)).then_some(it))
            .collect::<Option<_>>()
            .unwrap_or_default()
    }

    /// What an instance of `owner` dereferences to.
    pub fn target_of(&self, owner: TypeDef<'p>, instance: &Ty) -> Option<Ty> {
        let deref = owner.methods("deref").find(|it| it.trait_name() == Some("Deref"))?;
        let (signature, mut bound) = (self.signature(deref), Vec::new());
        signature.parameters.first()?.bind(instance, &mut bound);
        Some(signature.output.substitute(&bound))
    }

    /// What a type is under any structs that have no other field.
    pub fn inside_newtypes<'a>(&'a self, ty: &'a Ty) -> &'a Ty {
        let mut seen = Vec::new();
        let inner = |it: &&'a Ty| {
            let id = it.declared().filter(|it| !seen.contains(it))?;
            seen.push(id);
            Some(self.field(self.program.type_def(id).sole_field()?))
        };
        std::iter::successors(Some(ty), inner).last().unwrap_or(ty)
    }

    fn read(&self, ty: &TypeExpr, context: Context, fuel: &mut usize) -> Ty {
        match ty {
            TypeExpr::Unknown => Ty::default(),
            TypeExpr::Tuple(parts) => Ty::new(Head::Tuple, parts.iter().map(|it| self.read(it, context, fuel))),
            TypeExpr::Slice(element) => Ty::library(Family::Queue, [self.read(element, context, fuel)]),
            TypeExpr::Borrowed(_, inner) => self.read(inner, context, fuel),
            TypeExpr::Bounds(bounds) => self.best_of(bounds, context, fuel),
            TypeExpr::Named(path, arguments) => {
                let Some(left) = fuel.checked_sub(1) else { return Ty::default() };
                *fuel = left;
                self.named(path, arguments, context, fuel).unwrap_or_default()
            }
        }
    }

    fn best_of(&self, bounds: &[TypeExpr], context: Context, fuel: &mut usize) -> Ty {
        let all = bounds.iter().map(|it| self.read(it, context, fuel)).filter(|it| !it.is_open());
        all.min_by_key(|it| it.head.is_foreign()).unwrap_or_default()
    }

    fn named(&self, path: &[Name], written: &[TypeExpr], context: Context, fuel: &mut usize) -> Option<Ty> {
        let first = path.first()?;
        if first == "Self" {
            let (block, scope) = self.program.implementation(context.within?);
            let associated = |name| block.associated_types.iter().find(|(own, _)| own == name).map(|(_, ty)| ty);
            let ty = path.get(1).map_or(Some(&block.self_ty), associated)?;
            return Some(self.read(ty, Context { scope, ..context }, fuel));
        }
        if let Some(generic) = context.generics.into_iter().flatten().find(|it| it.name == *first) {
            // A bound may name its own parameter.
            let bound = self.best_of(&generic.bounds, context, &mut (*fuel).min(FUEL / 32));
            let own = || Ty::new(Head::Parameter(Word::of(first)), Some(bound.clone()).filter(|it| !it.is_open()));
            return Some(if path.len() == 1 { own() } else { bound.element() });
        }
        let arguments: Arguments = written.iter().map(|it| self.read(it, context, fuel)).collect();
        match self.program.resolve(context.scope, path, Namespace::Types) {
            Some((Target::Type(id), [])) => Some(Ty::new(Head::Declared(id), arguments)),
            Some((Target::Alias(id), [])) => {
                let (alias, scope) = self.program.alias(id);
                let ty = self.read(&alias.ty, Context { scope, generics: [&alias.generics, &[]], within: None }, fuel);
                // Of a type that is out of sight, the program's own name for it says more.
                let is_named = ty.head.is_foreign() && names::RESOLVER.ends(&alias.name);
                let ty = if is_named { Ty { head: Head::foreign(&alias.name), ..ty } } else { ty };
                Some(
                    ty.substitute(
                        &alias.generics.iter().map(|it| Word::of(&it.name)).zip(arguments).collect::<Vec<_>>(),
                    ),
                )
            }
            Some((Target::Foreign(full), _)) => self.foreign(&full, arguments),
            Some(_) => None,
            None => self.foreign(path, arguments),
        }
    }

    fn foreign(&self, path: &[Name], mut arguments: Arguments) -> Option<Ty> {
        if self.vocabulary.is_resolver_type(path) {
            return Some(Ty::library(Family::Oneshot, arguments));
        }
        let first = arguments.first().cloned().unwrap_or_default();
        Some(match known(path) {
            Some(Known::Is(Family::Connection)) if first.declared().is_some() || first.head.is_foreign() => {
                Ty::library(Family::Connection, [])
            }
            Some(Known::Is(family)) => Ty::library(family, arguments),
            Some(Known::Atomic(family)) => Ty { is_atomic: true, ..Ty::library(family, []) },
            Some(Known::Deque) => Ty { is_deque: true, ..Ty::library(Family::Queue, arguments) },
            Some(Known::Wrapper) => first,
            Some(Known::Optional) => first.wrapped(),
            Some(Known::Shared) => Ty { is_shared: true, ..first },
            Some(Known::Locked) => Ty { is_locked: true, ..arguments.pop().unwrap_or_default() },
            Some(Known::Celled) => Ty { is_locked: true, is_in_cell: true, ..first },
            Some(Known::Marker) => return None,
            None => Ty::new(Head::foreign(path.last()?), arguments),
        })
    }
}
