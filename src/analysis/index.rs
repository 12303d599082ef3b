//! Where a function, field, variant or effect is used. Only the bodies that hold its name are read.

use std::rc::Rc;

use super::{Analysis, Point};
use crate::hir::{Field, FnId, Func, TypeDef};
use crate::ir::{Key, Mention, Op};
use crate::knowledge::{self, Effect, Meaning};
use crate::syntax::outline::{TypeKind, Word};

/// So many bodies are parsed sooner than it is worked out which of them matter.
const FEW: usize = 4;

impl<'p> Analysis<'p> {
    /// The functions that hold any of the words, among those that can see a package, or among all. Sorted.
    pub fn holding(&self, words: impl IntoIterator<Item = Word>, owner: Option<usize>) -> Vec<FnId> {
        let words = words.into_iter().collect();
        match owner {
            Some(owner) => self.program.functions_with(words, self.program.dependents(owner)),
            None => self.program.functions_with(words, &(0..self.program.packages.len()).collect::<Vec<_>>()),
        }
    }

    pub fn entries(&'p self, functions: &[FnId]) -> Vec<Point<'p>> {
        self.graphs.prepare(functions);
        functions.iter().filter_map(|it| self.entry(*it)).collect()
    }

    /// A name in a path, and those that imports and aliases give it.
    pub fn spellings(&self, name: &str) -> Vec<Word> {
        self.program.other_names(name).iter().copied().chain([name]).map(Word::plain).collect()
    }

    /// The functions that may have such an effect in their own body.
    pub fn holding_effects(&self, is_wanted: impl Fn(Effect) -> bool) -> Vec<FnId> {
        let has_effect = |meaning| match meaning {
            Meaning::Does(effect) | Meaning::DoesToLast(effect) => is_wanted(effect),
            Meaning::Timed(_) => is_wanted(Effect::Timeout),
            Meaning::SleepFor(_) => is_wanted(Effect::Sleep),
            _ => false,
        };
        let mut names: Vec<_> = knowledge::names_with(has_effect).collect();
        names.extend(self.types().vocabulary.timeout_names().filter(|_| is_wanted(Effect::Timeout)));
        names.extend(["select", "select_biased"].into_iter().filter(|_| is_wanted(Effect::Race)));
        self.holding(
            names.into_iter().flat_map(|name| self.spellings(name).into_iter().chain([Word::method(name)])),
            None,
        )
    }

    /// Those in production code.
    pub fn effects(&'p self, functions: &[FnId], effect: Effect) -> Vec<Point<'p>> {
        let production: Vec<_> =
            functions.iter().copied().filter(|it| self.program.function(*it).is_production()).collect();
        self.entries(&production).into_iter().flat_map(Point::all).filter(|it| it.is(effect)).collect()
    }

    fn mentions(
        &'p self,
        mention: Mention,
        is_production: bool,
        candidates: impl FnOnce() -> Vec<FnId>,
    ) -> Rc<[Point<'p>]> {
        self.mentions.get(mention, || {
            let mut functions = candidates();
            // Tests neither mend nor break what they use.
            functions.retain(|it| !is_production || self.program.function(*it).is_production());
            let entries = self.entries(&functions).into_iter();
            entries.flat_map(|entry| entry.graph().mentioning(mention).map(move |id| entry.to(id))).collect()
        })
    }

    /// Its calls, and the places where it is named without being called.
    pub fn uses_of(&'p self, function: Func<'p>) -> Rc<[Point<'p>]> {
        self.mentions(Mention::Function(function.id), function.is_production(), || {
            let (name, decl) = (function.name(), function.decl());
            let home = function.own_trait().map_or(function.package(), TypeDef::package);
            let mut found = match (function.owner(), function.own_trait()) {
                (Some(owner), None) => self.naming(owner, owner.name(), self.holding(self.spellings(name), Some(home))),
                // No path is followed into an impl of a library's trait for a library's type.
                (None, None) if function.in_impl().is_some() => Vec::new(),
                _ => self.holding(self.spellings(name), Some(home)),
            };
            let mut calling = self.holding(decl.has_receiver.then(|| Word::method(name)), Some(home));
            let by_name = |user| self.types().methods_called(name, decl.parameters.len(), user).contains(&function);
            match (function.owner(), function.own_trait()) {
                (Some(owner), own) if owner.kind() != TypeKind::Trait => {
                    self.keep_typed(&mut calling, [owner].into_iter().chain(own), by_name)
                }
                (None, None) => self.keep_typed(&mut calling, std::iter::empty(), by_name),
                _ => {}
            }
            found.extend(calling);
            found.retain(|it| function.is_visible_to(self.program.function(*it)));
            found.sort_unstable();
            found.dedup();
            found
        })
    }

    pub fn callers(&'p self, function: Func<'p>) -> Vec<Point<'p>> {
        self.uses_of(function).iter().copied().filter(|it| matches!(it.op(), Op::Call(_))).collect()
    }

    /// Keeps the functions that can have a value of one of these types, and those in which a name alone is enough.
    fn keep_typed(
        &'p self,
        functions: &mut Vec<FnId>,
        types: impl Iterator<Item = TypeDef<'p>>,
        is_plain_to: impl Fn(Func<'p>) -> bool,
    ) {
        if functions.len() > FEW {
            let carriers: Vec<_> = types.map(|it| self.carriers(it)).collect();
            functions.retain(|it| {
                carriers.iter().any(|all| all.binary_search(it).is_ok()) || is_plain_to(self.program.function(*it))
            });
        }
    }

    /// Those among `functions` that can write a path with this name of a type or variant in it.
    fn naming(&self, ty: TypeDef<'p>, name: &str, mut functions: Vec<FnId>) -> Vec<FnId> {
        let named = self.holding(self.spellings(name), Some(ty.package()));
        functions.retain(|it| named.binary_search(it).is_ok() || self.program.function(*it).owner() == Some(ty));
        functions
    }

    /// Where it is built or matched.
    pub fn uses_of_variant(&'p self, ty: TypeDef<'p>, variant: usize) -> Rc<[Point<'p>]> {
        self.mentions(Mention::Variant(ty.id, variant as u32), ty.is_production(), || self.holding_variant(ty, variant))
    }

    fn holding_variant(&self, ty: TypeDef<'p>, variant: usize) -> Vec<FnId> {
        let name = ty.decl().variants.get(variant).map_or("", |it| &it.name);
        let own = (ty.kind() == TypeKind::Struct).then(|| Word::plain("Self"));
        let prefix = if ty.kind() == TypeKind::Enum && !ty.is_opened() { ty.name() } else { name };
        self.naming(ty, prefix, self.holding(self.spellings(name).into_iter().chain(own), Some(ty.package())))
    }

    fn uses_of_field(&'p self, field: Field<'p>) -> Rc<[Point<'p>]> {
        self.mentions(Mention::Field(field.id), field.owner().is_production(), || {
            let (owner, name, home) = (field.owner(), field.name(), Some(field.package()));
            let mut found = self.holding_variant(owner, field.variant());
            if !name.starts_with(|it: char| it.is_ascii_digit()) {
                let named = self.holding([Word::plain(name)], home);
                found.retain(|it| named.binary_search(it).is_ok());
            }
            if owner.kind() == TypeKind::Struct {
                found.extend(self.holding([Word::field(name)], home));
                found.retain(|it| field.is_visible_to(self.program.function(*it)));
                self.keep_typed(&mut found, [owner].into_iter(), |user| {
                    self.types().field_called(name, user) == Some(field)
                });
            }
            // Whoever has the wrapper can reach its target without naming it.
            if owner.implements("DerefMut") {
                found.extend(self.carriers(owner).iter());
            }
            found.sort_unstable();
            found.dedup();
            found
        })
    }

    pub fn reads(&'p self, field: Field<'p>) -> Vec<Point<'p>> {
        self.uses_of_field(field).iter().copied().filter(|it| matches!(it.op(), Op::Field(_))).collect()
    }

    /// The values that it is given, at first or later.
    pub fn writes(&'p self, field: Field<'p>) -> Vec<Point<'p>> {
        let written = |used: &Point<'p>| match used.op() {
            Op::Make { keys, .. } => {
                keys.iter().position(|it| *it == Key::Field(field.id)).map(|at| used.operand(at)).into_iter().collect()
            }
            _ => used
                .changes()
                .into_iter()
                .filter(|it| *it.op() == Op::Assign)
                .map(|it| it.operand(1))
                .collect::<Vec<_>>(),
        };
        self.uses_of_field(field).iter().flat_map(written).collect()
    }
}

impl<'p> Point<'p> {
    /// The assignments and updates of this place in its function, also through guards and borrows.
    pub fn changes(self) -> Vec<Point<'p>> {
        let (mut found, mut views) = (Vec::new(), vec![self]);
        while let Some(view) = views.pop() {
            for user in view.users().filter(|it| it.operand(0) == view) {
                match user.op() {
                    // Assigning to a local gives the name another value, and leaves the place alone.
                    Op::Assign | Op::Update(_) if view == self || !matches!(view.op(), Op::Local { .. }) => {
                        found.push(user)
                    }
                    Op::Update(_) if !user.name().is_empty() => found.push(user),
                    Op::Copy if !user.ty().is_shared => {}
                    op if op.is_transparent() => views.push(user),
                    _ => {}
                }
            }
        }
        found
    }
}
