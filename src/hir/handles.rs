//! Functions, types and fields, as small values that know their program.

use std::sync::Arc;

use super::items::{FieldItem, FnItem, Home, TypeItem};
use super::{ImplId, Program, ScopeId};
use crate::base::{Location, Range, Role};
use crate::syntax::comments::Comment;
use crate::syntax::outline::{
    self, Declared, Function, FunctionKind, Passing, Problem, TypeDecl, TypeKind, Visibility, Word,
};
use crate::syntax::tree::Body;
use crate::syntax::{Mount, ParsedFile};

macro_rules! handle {
    ($handle:ident, $id:ident) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $id(pub(super) u32);

        impl $id {
            pub fn index(self) -> usize {
                self.0 as usize
            }
        }

        #[derive(Clone, Copy)]
        pub struct $handle<'p> {
            pub program: &'p Program<'p>,
            pub id: $id,
        }

        impl PartialEq for $handle<'_> {
            fn eq(&self, other: &Self) -> bool {
                self.id == other.id
            }
        }

        impl<'p> $handle<'p> {
            pub fn name(self) -> &'p str {
                &self.declared().name
            }

            pub fn package(self) -> usize {
                self.home().package
            }

            pub fn is_production(self) -> bool {
                self.role() == Role::Production
            }

            /// Where it is declared.
            pub fn scope(self) -> ScopeId {
                self.home().scope
            }
        }
    };
}

handle!(Func, FnId);
handle!(TypeDef, TypeId);
handle!(Field, FieldId);

/// The comments above a declaration, or after its name.
fn comments_on<'p>(file: &'p ParsedFile, declared: &Declared) -> impl Iterator<Item = &'p Comment> + use<'p> {
    let line = |offset| file.locate(Range { start: offset, end: offset }).span.start.line;
    file.written().comments().on_lines(line(declared.start)..=line(declared.range.start))
}

impl<'p> Func<'p> {
    fn item(self) -> &'p FnItem<'p> {
        &self.program.items.functions[self.id.index()]
    }

    fn home(self) -> Home<'p> {
        self.item().home
    }

    fn declared(self) -> &'p Declared {
        &self.decl().declared
    }

    pub fn file(self) -> &'p ParsedFile {
        &self.home().member.file
    }

    pub fn decl(self) -> &'p Function {
        self.item().decl
    }

    pub fn location(self) -> Location {
        self.file().locate(self.declared().range)
    }

    pub fn comments(self) -> impl Iterator<Item = &'p Comment> {
        comments_on(self.file(), self.declared())
    }

    pub fn role(self) -> Role {
        self.decl().role.max(self.home().member.role)
    }

    pub fn is_constant(self) -> bool {
        self.decl().kind == FunctionKind::Constant
    }

    pub fn body_scope(self) -> ScopeId {
        self.item().body_scope
    }

    pub fn in_impl(self) -> Option<ImplId> {
        self.item().in_impl
    }

    /// The type or trait that it belongs to.
    pub fn owner(self) -> Option<TypeDef<'p>> {
        Some(self.program.type_def(self.program.items.impls[self.in_impl()?.0].owner?))
    }

    /// The trait that it implements, of this program or not.
    pub fn trait_name(self) -> Option<&'p str> {
        Some(self.program.implementation(self.in_impl()?).0.trait_path.as_ref()?.last()?)
    }

    pub fn own_trait(self) -> Option<TypeDef<'p>> {
        let implemented = self.program.items.impls[self.in_impl()?.0].implemented.map(|it| self.program.type_def(it));
        implemented.or(self.owner().filter(|it| it.kind() == TypeKind::Trait))
    }

    /// Baselines store it.
    pub fn full_name(self) -> String {
        self.owner().map_or_else(|| self.name().to_owned(), |owner| format!("{}::{}", owner.name(), self.name()))
    }

    /// The name of a parameter whose pattern is only that.
    pub fn parameter_name(self, index: usize) -> &'p str {
        let pattern = self.decl().parameters.get(index).map_or("", |it| it.pattern.of(self.file().text()));
        pattern.strip_prefix("mut ").unwrap_or(pattern)
    }

    /// Whether other calls can have its `self` at the same time.
    pub fn shares_receiver(self) -> bool {
        self.decl().has_receiver && self.decl().parameters[0].ty.passing() == Passing::Shared
    }

    /// Itself, and what other choices of `cfg` put in its place.
    pub fn twins(self) -> impl Iterator<Item = Func<'p>> {
        let module = move |it: Func| self.program.items.names.first_twin(it.scope());
        let own = module(self);
        let is_twin = move |it: &Func<'p>| {
            it.owner() == self.owner() && it.trait_name() == self.trait_name() && module(*it) == own
        };
        self.program.functions_named(self.name()).filter(move |it| it.role() <= self.role() && is_twin(it))
    }

    pub fn is_visible_to(self, user: Func) -> bool {
        self.decl().visibility > Visibility::Private || self.program.items.names.is_within(user.scope(), self.scope())
    }

    /// Whether no `mod` lines lead from a crate's root to its file, so that its module is a guess.
    pub fn is_unplaced(self) -> bool {
        let (members, mut member) = (&self.program.packages[self.package()].members, self.item().home.member);
        while let Mount::Module { parent, .. } | Mount::Included { parent, .. } = member.mount {
            member = &members[parent];
        }
        matches!(member.mount, Mount::Unreached { .. })
    }

    pub fn body(self) -> Result<Arc<Body>, Problem> {
        let (macros, package, file) = (&self.program.macros, self.package(), self.file());
        file.body(self.item().index, &move |name| macros.find(package, file, name))
    }
}

impl<'p> TypeDef<'p> {
    fn item(self) -> &'p TypeItem<'p> {
        &self.program.items.types[self.id.index()]
    }

    fn home(self) -> Home<'p> {
        self.item().home
    }

    fn declared(self) -> &'p Declared {
        &self.decl().declared
    }

    pub fn decl(self) -> &'p TypeDecl {
        self.item().decl
    }

    pub fn kind(self) -> TypeKind {
        self.decl().kind
    }

    pub fn role(self) -> Role {
        self.decl().role.max(self.home().member.role)
    }

    /// Of all its variants.
    pub fn fields(self) -> impl ExactSizeIterator<Item = Field<'p>> + Clone {
        self.item().fields.clone().map(move |id| self.program.field(FieldId(id)))
    }

    /// Of a struct that has no other.
    pub fn sole_field(self) -> Option<Field<'p>> {
        self.fields().next().filter(|_| self.kind() == TypeKind::Struct && self.fields().len() == 1)
    }

    pub fn field(self, variant: usize, name: &str) -> Option<Field<'p>> {
        self.fields().find(|field| field.variant() == variant && field.name() == name)
    }

    pub fn variant_named(self, name: &str) -> Option<usize> {
        self.program.items.names.variant(self.id, name)
    }

    /// Whether an import may bring its variants into a scope, where they need no prefix.
    pub fn is_opened(self) -> bool {
        let mut names = self.program.spellings(self.name()).into_iter().chain(["Self"]);
        names.any(|it| self.program.items.names.opened.contains(it))
    }

    pub fn impls(self) -> &'p [ImplId] {
        &self.item().impls
    }

    pub fn implements(self, name: &str) -> bool {
        let mut traits =
            self.impls().iter().filter_map(|it| self.program.implementation(*it).0.trait_path.as_ref()?.last());
        traits.any(|it| it == name) || self.decl().traits.iter().any(|it| it == name)
    }

    /// The traits of this program that it implements.
    pub fn traits(self) -> impl Iterator<Item = TypeDef<'p>> {
        self.impls()
            .iter()
            .filter_map(move |it| Some(self.program.type_def(self.program.items.impls[it.0].implemented?)))
    }

    /// For a trait, its own and those of every impl.
    pub fn methods(self, name: &str) -> impl Iterator<Item = Func<'p>> {
        let found = self.program.items.methods.get(&(self.id, Word::of(name))).into_iter().flatten();
        found.map(move |&id| self.program.function(id)).filter(move |it| it.name() == name)
    }
}

impl<'p> Field<'p> {
    fn item(self) -> &'p FieldItem<'p> {
        &self.program.items.fields[self.id.index()]
    }

    fn home(self) -> Home<'p> {
        self.owner().home()
    }

    fn declared(self) -> &'p Declared {
        &self.decl().declared
    }

    pub fn file(self) -> &'p ParsedFile {
        &self.home().member.file
    }

    pub fn decl(self) -> &'p outline::Field {
        self.item().decl
    }

    pub fn location(self) -> Location {
        self.file().locate(self.declared().range)
    }

    pub fn comments(self) -> impl Iterator<Item = &'p Comment> {
        comments_on(self.file(), self.declared())
    }

    pub fn owner(self) -> TypeDef<'p> {
        self.program.type_def(self.item().owner)
    }

    pub fn role(self) -> Role {
        self.owner().role()
    }

    /// Baselines store it. A tuple field goes by the name of its struct or variant.
    pub fn full_name(self) -> String {
        let is_named = !self.name().starts_with(|first: char| first.is_ascii_digit());
        format!("{}.{}", self.owner().name(), if is_named { self.name() } else { self.variant_name() })
    }

    pub fn variant(self) -> usize {
        self.item().variant
    }

    pub fn variant_name(self) -> &'p str {
        &self.owner().decl().variants[self.variant()].name
    }

    pub fn is_visible_to(self, user: Func) -> bool {
        self.decl().visibility > Visibility::Private || self.program.items.names.is_within(user.scope(), self.scope())
    }
}
