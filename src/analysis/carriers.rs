//! Which bodies can have a value of a type. Types come only from declarations, so such a body names the type, or a
//! field, variant or function that is declared with it. Any other body's `.send(..)` or `.inner` is something else's.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::Analysis;
use crate::hir::{Field, FnId, Func, ImplId, Program, TypeDef};
use crate::syntax::outline::{Generic, TypeExpr, Word};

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
        for field in program.fields() {
            add(Declaration::Field(field), &mut bounds(&field.owner().decl().generics).chain([&field.decl().ty]));
        }
        for id in program.impls() {
            let block = program.implementation(id).0;
            let associated = block.associated_types.iter().map(|(_, ty)| ty);
            add(Declaration::Impl(id), &mut bounds(&block.generics).chain(associated).chain([&block.self_ty]));
        }
        Declarations(by_name)
    }
}

fn bounds(generics: &[Generic]) -> impl Iterator<Item = &TypeExpr> {
    generics.iter().flat_map(|it| &it.bounds)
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

impl<'p> Analysis<'p> {
    /// Sorted.
    pub(super) fn carriers(&'p self, ty: TypeDef<'p>) -> Rc<[FnId]> {
        self.carriers.get(ty.id, || {
            let declarations = self.declarations.get_or_init(|| Declarations::new(self.program));
            let (program, home) = (self.program, Some(ty.package()));
            let sees_it = |package| program.can_see(package, ty.package());
            let (mut names, mut next) = (vec![ty.name()], 0);
            let (mut words, mut found) = (Vec::new(), Vec::new());
            let mut sources: Vec<Func> = Vec::new();
            while let Some(&name) = names.get(next) {
                next += 1;
                let mut more = program.other_names(name).to_vec();
                for declaration in declarations.0.get(name).into_iter().flatten() {
                    match *declaration {
                        Declaration::Alias(alias) => more.push(alias),
                        Declaration::Field(field) if sees_it(field.package()) => {
                            words.push(Word::field(field.name()));
                            words.extend(self.spellings(field.variant_name()));
                            found.extend(field.owner().impls().iter().flat_map(|it| program.functions_in(*it)));
                        }
                        Declaration::Field(_) => {}
                        Declaration::Impl(id) => {
                            let generics = &program.implementation(id).0.generics;
                            let is_own = |name: &str| name == "Self" || generics.iter().any(|it| it.name == name);
                            let own = program.functions_in(id).filter(|it| sees_it(it.package()));
                            found.extend(own.clone());
                            sources.extend(own.filter(|it| is_declared_with(*it, is_own)));
                        }
                    }
                }
                let naming = self.holding([Word::plain(name)], home).into_iter().map(|it| program.function(it));
                found.extend(naming.clone());
                sources.extend(naming.filter(|it| is_declared_with(*it, |own| own == name)));
                for source in sources.drain(..) {
                    match source.owner() {
                        // These run without being named.
                        Some(owner) if matches!(source.name(), "deref" | "poll") => more.push(owner.name()),
                        Some(owner) if !source.decl().has_receiver && source.own_trait().is_none() => {
                            words.extend(self.spellings(owner.name()));
                            found.extend(owner.impls().iter().flat_map(|it| program.functions_in(*it)));
                        }
                        _ => {
                            words.extend(self.spellings(source.name()).into_iter().chain([Word::method(source.name())]))
                        }
                    }
                }
                for other in more {
                    names.extend(Some(other).filter(|it| !names.contains(it)));
                }
            }
            words.sort_unstable();
            words.dedup();
            let mut found: Vec<_> = found.into_iter().map(|it| it.id).chain(self.holding(words, home)).collect();
            found.sort_unstable();
            found.dedup();
            found.into()
        })
    }
}
