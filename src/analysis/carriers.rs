//! Which bodies can have a value of a type. Types come only from declarations, so such a body names the type, or a
//! field, variant or function that is declared with it. Any other body's `.send(..)` or `.inner` is something else's.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::candidates::Meant;
use super::{Analysis, union};
use crate::hir::{Field, FnId, Func, ImplId, Loading, Program, TypeDef, TypeId};
use crate::knowledge;
use crate::syntax::outline::{Generic, Impl, TypeExpr, TypeKind, Usages};

#[derive(Clone, Copy)]
enum Declaration<'p> {
    Alias(&'p str),
    Field(Field<'p>),
    Impl(ImplId),
}

/// By each name in their types. Signatures need no place here: their words are indexed with their bodies.
pub struct Declarations<'p>(FxHashMap<&'p str, Vec<Declaration<'p>>>);

impl<'p> Declarations<'p> {
    fn new(program: &'p Program<'p>) -> Self {
        let mut by_name: FxHashMap<_, Vec<_>> = FxHashMap::default();
        let mut add = |declaration, types: &mut dyn Iterator<Item = &'p TypeExpr>| {
            types.for_each(|ty| ty.each_name(&mut |name| by_name.entry(name).or_default().push(declaration)));
        };
        for (alias, _) in program.aliases().map(|it| program.alias(it)) {
            add(Declaration::Alias(&alias.name), &mut bounds(&alias.generics).chain([&alias.ty]));
        }
        for field in program.fields().filter(|it| it.role() <= program.indexed) {
            add(Declaration::Field(field), &mut bounds(&field.owner().decl().generics).chain([&field.decl().ty]));
        }
        for id in program.impls() {
            add(Declaration::Impl(id), &mut heading(program.implementation(id).0));
        }
        Declarations(by_name)
    }
}

fn bounds(generics: &[Generic]) -> impl Iterator<Item = &TypeExpr> {
    generics.iter().flat_map(|it| &it.bounds)
}

fn heading(block: &Impl) -> impl Iterator<Item = &TypeExpr> {
    bounds(&block.generics).chain(block.associated_types.iter().map(|(_, ty)| ty)).chain([&block.self_ty])
}

fn mentions(block: &Impl, name: &str) -> usize {
    let mut count = 0;
    heading(block).for_each(|ty| ty.each_name(&mut |it| count += usize::from(it == name)));
    count
}

/// Whether a call can give its caller a type by a name that passes the test: as its result, or as a hint for an argument.
fn is_declared_with(function: Func, is_wanted: impl Fn(&str) -> bool) -> bool {
    let (decl, mut is_found) = (function.decl(), false);
    let parameters = decl.parameters.iter().skip(usize::from(decl.has_receiver)).map(|it| &it.ty);
    for ty in parameters.chain(bounds(&decl.generics)).chain([&decl.output]) {
        ty.each_name(&mut |name| is_found |= is_wanted(name));
    }
    is_found
}

struct Search<'p> {
    analysis: &'p Analysis<'p>,
    home: usize,
    /// The type, and those that give it without being asked by name.
    types: Vec<TypeId>,
    /// Their names, and those of aliases, that are yet to be followed.
    pending: Vec<&'p str>,
    /// The names followed since `types` last grew.
    followed: FxHashSet<&'p str>,
    found: Vec<FnId>,
}

impl<'p> Analysis<'p> {
    /// Sorted.
    pub(super) fn carriers(&'p self, ty: TypeDef<'p>) -> Rc<[FnId]> {
        self.carriers.get(ty.id, || {
            // The search would come to the same, in quadratic time.
            if self.program.loading() == Loading::Everything {
                return self.naming(ty);
            }
            let (types, pending, followed, found) = Default::default();
            let mut search = Search { analysis: self, home: ty.package(), types, pending, followed, found };
            search.add_type(ty);
            while let Some(name) = search.pending.pop() {
                if search.followed.insert(name) {
                    search.follow(name);
                }
            }
            union(search.found).into()
        })
    }
}

impl<'p> Search<'p> {
    fn follow(&mut self, name: &'p str) {
        let (analysis, program, home) = (self.analysis, self.analysis.program, self.home);
        let declarations = analysis.declarations.get_or_init(|| Declarations::new(program));
        self.pending.extend(program.spellings(name).into_iter().filter(|it| !self.followed.contains(it)));
        for declaration in declarations.0.get(name).into_iter().flatten() {
            match *declaration {
                Declaration::Alias(alias) => self.pending.push(alias),
                Declaration::Field(field) if analysis.types().field(field).has(&self.types) => self.add_field(field),
                Declaration::Field(_) => {}
                Declaration::Impl(id) => self.add_impl(id, name),
            }
        }
        let wanted: Vec<_> = self.types.iter().map(|it| Meant::Type(*it)).chain([Meant::AnyAlias]).collect();
        for id in analysis.writing(name, Usages::PATH, home, &wanted) {
            self.add_function(program.function(id), |own| own == name);
        }
    }

    fn add_type(&mut self, ty: TypeDef<'p>) {
        if !self.types.contains(&ty.id) {
            self.types.push(ty.id);
            self.pending.push(ty.name());
            self.followed.clear();
        }
    }

    fn add_impl(&mut self, id: ImplId, name: &str) {
        let (program, home) = (self.analysis.program, self.home);
        let block = program.implementation(id).0;
        let mut functions = program.functions_in(id).filter(|it| program.can_see(it.package(), home)).peekable();
        let is_namesake = |it: TypeDef| it.name() == name && !self.types.contains(&it.id);
        // A wrapper may be named after what it wraps, and then has the name twice.
        if functions.peek().and_then(|it| it.owner()).is_some_and(is_namesake) && mentions(block, name) <= 1 {
            return;
        }
        let is_own = |name: &str| name == "Self" || block.generics.iter().any(|it| it.name == name);
        functions.for_each(|it| self.add_function(it, is_own));
    }

    fn add_field(&mut self, field: Field<'p>) {
        let (analysis, program, owner) = (self.analysis, self.analysis.program, field.owner());
        self.found.extend(analysis.using_variant(owner, field.variant()));
        if owner.kind() == TypeKind::Struct {
            let mut users = analysis.holding([Usages::FIELD.of(field.name())], Some(field.package()));
            analysis.keep_allowed(&mut users, |user| field.is_visible_to(user));
            self.found.extend(users);
        }
        self.found.extend(owner.impls().iter().flat_map(|it| program.functions_in(*it)).map(|it| it.id));
    }

    /// With its callers, if its signature has a name that stands for the type.
    fn add_function(&mut self, function: Func<'p>, is_wanted: impl Fn(&str) -> bool) {
        let analysis = self.analysis;
        self.found.push(function.id);
        if !is_declared_with(function, is_wanted) {
            return;
        }
        // Whoever implements a trait has its provided methods, but is no carrier of it.
        let is_ours = function.owner().is_some_and(|it| it.kind() != TypeKind::Trait && self.types.contains(&it.id));
        match function.owner() {
            // These run without being named.
            Some(owner) if matches!(function.name(), "deref" | "poll") => self.add_type(owner),
            // Who calls it on a receiver of known type, or by that type's name, is a carrier already.
            Some(_) if is_ours && function.own_trait().is_none_or(|it| self.types.contains(&it.id)) => {
                let (name, count) = (function.name(), function.decl().parameters.len());
                let is_plain_to = |user: &FnId| {
                    analysis.types().methods_called(name, count, analysis.program.function(*user)).contains(&function)
                };
                if !knowledge::is_library_method(name) {
                    self.found.extend(analysis.calling_as_method(function).into_iter().filter(is_plain_to));
                }
            }
            _ => self
                .found
                .extend(analysis.with_path_to(function).into_iter().chain(analysis.calling_as_method(function))),
        }
    }
}
