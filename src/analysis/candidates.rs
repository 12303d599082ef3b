//! Which bodies can use an item or a library call, told without parsing them. Each list is sorted, and may hold
//! bodies too many, but none too few.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::Analysis;
use crate::base::Name;
use crate::hir::{Field, FnId, Func, Namespace, Target, TypeDef, TypeId};
use crate::knowledge::{self, Effect, Meaning};
use crate::syntax::outline::{Query, TypeKind, Usages};

/// So many bodies are parsed sooner than it is worked out which of them matter.
const FEW: usize = 4;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Meant {
    Function(FnId),
    Variant(TypeId, usize),
    Type(TypeId),
    AnyAlias,
}

impl Meant {
    fn namespace(self) -> Namespace {
        match self {
            Meant::Function(_) | Meant::Variant(..) => Namespace::Values,
            Meant::Type(_) | Meant::AnyAlias => Namespace::Types,
        }
    }
}

pub type ByMeaning = FxHashMap<Meant, Vec<FnId>>;

pub fn union(all: impl IntoIterator<Item = FnId>) -> Vec<FnId> {
    let mut all: Vec<_> = all.into_iter().collect();
    all.sort_unstable();
    all.dedup();
    all
}

impl<'p> Analysis<'p> {
    /// The functions that hold any of the words, among those that can see a package, or among all.
    pub fn holding(&self, queries: impl IntoIterator<Item = Query>, owner: Option<usize>) -> Vec<FnId> {
        let queries = queries.into_iter().collect();
        match owner {
            Some(owner) => self.program.functions_with(queries, self.program.dependents(owner)),
            None => self.program.functions_with(queries, &(0..self.program.packages.len()).collect::<Vec<_>>()),
        }
    }

    /// A name, and those that imports and aliases give it.
    pub fn spellings<'a>(&'a self, name: &'a str, usages: Usages) -> impl Iterator<Item = Query> {
        self.program.spellings(name).into_iter().map(move |it| usages.of(it))
    }

    /// The functions that may have such an effect in their own body.
    pub fn holding_effects(&self, is_wanted: impl Fn(Effect) -> bool) -> Vec<FnId> {
        let has_effect = |meaning| match meaning {
            Meaning::Does(effect) | Meaning::DoesToLast(effect) => is_wanted(effect),
            Meaning::Timed(_) => is_wanted(Effect::Timeout),
            Meaning::SleepFor(_) => is_wanted(Effect::Sleep),
            _ => false,
        };
        let listed = self.types().vocabulary.timeout_names().filter(|_| is_wanted(Effect::Timeout));
        let races = ["select", "select_biased"].into_iter().filter(|_| is_wanted(Effect::Race));
        let calls = (knowledge::calls_with(has_effect).map(|(name, usages)| (name as &str, usages)))
            .chain(listed.map(|it| (it, Usages::ANY)))
            .chain(races.map(|it| (it, Usages::MACRO)));
        self.holding(calls.flat_map(|(name, usages)| self.spellings(name, usages)), None)
    }

    /// Those that write one of a name's spellings so, unless that is sure to mean something else there.
    fn meaning(&self, name: &str, usages: Usages, home: usize, wanted: &[Meant]) -> Vec<FnId> {
        union(self.program.spellings(name).into_iter().flat_map(|it| self.writing(it, usages, home, wanted)))
    }

    /// The same for one spelling.
    pub(super) fn writing(&self, spelling: &str, usages: Usages, home: usize, wanted: &[Meant]) -> Vec<FnId> {
        let mut found = self.holding([(usages & Usages::QUALIFIED).of(spelling)], Some(home));
        for meant in wanted {
            let users = self.bare_users(spelling, usages & Usages::BARE, meant.namespace());
            found.extend(users.get(meant).into_iter().flatten());
        }
        union(found)
    }

    /// Sorted once for all the namesakes that may ask.
    fn bare_users(&self, name: &str, usages: Usages, namespace: Namespace) -> Rc<ByMeaning> {
        self.meanings.get((Name::new(name), usages, namespace), || {
            let (path, mut all) = ([Name::new(name)], ByMeaning::default());
            let scope = |user: &FnId| self.program.function(*user).body_scope();
            for users in self.holding([usages.of(name)], None).chunk_by(|a, b| scope(a) == scope(b)) {
                let meant = match self.program.resolve(scope(&users[0]), &path, namespace) {
                    Some((Target::Function(id), _)) => Meant::Function(id),
                    Some((Target::Variant(id, index), _)) => Meant::Variant(id, index),
                    Some((Target::Type(id), _)) => Meant::Type(id),
                    Some((Target::Alias(_), _)) => Meant::AnyAlias,
                    _ => continue,
                };
                all.entry(meant).or_default().extend(users);
            }
            Rc::new(all)
        })
    }

    /// Those that write a type's name, or that of an alias.
    pub fn naming(&self, ty: TypeDef<'p>) -> Rc<[FnId]> {
        let wanted = [Meant::Type(ty.id), Meant::AnyAlias];
        self.namers.get(ty.id, || self.meaning(ty.name(), Usages::PATH, ty.package(), &wanted).into())
    }

    /// Keeps those that can start a path with a type.
    fn keep_naming(&self, ty: TypeDef<'p>, functions: &mut Vec<FnId>) {
        let named = self.naming(ty);
        functions.retain(|it| named.binary_search(it).is_ok() || self.program.function(*it).owner() == Some(ty));
    }

    /// Keeps those from which privacy does not hide an item, and those whose module is not known.
    pub(super) fn keep_allowed(&self, functions: &mut Vec<FnId>, is_visible_to: impl Fn(Func<'p>) -> bool) {
        functions.retain(|it| {
            let user = self.program.function(*it);
            is_visible_to(user) || user.is_unplaced()
        });
    }

    /// Keeps those that can have a value of one of these types, and those in which a name alone is enough.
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

    /// Those that can call a function, or name it.
    pub fn using(&'p self, function: Func<'p>) -> Vec<FnId> {
        let (name, count) = (function.name(), function.decl().parameters.len());
        let mut calling = self.calling_as_method(function);
        let by_name = |user| self.types().methods_called(name, count, user).contains(&function);
        match (function.owner(), function.own_trait()) {
            (Some(owner), own) if owner.kind() != TypeKind::Trait => {
                self.keep_typed(&mut calling, [owner].into_iter().chain(own), by_name)
            }
            (None, None) => self.keep_typed(&mut calling, std::iter::empty(), by_name),
            _ => {}
        }
        union(self.with_path_to(function).into_iter().chain(calling))
    }

    /// On a receiver of any type.
    pub fn calling_as_method(&self, function: Func<'p>) -> Vec<FnId> {
        let count = function.decl().parameters.len().saturating_sub(1);
        let call = function.decl().has_receiver.then(|| Usages::method(count..=count).of(function.name()));
        let mut found = self.holding(call, Some(home_of(function)));
        self.keep_allowed(&mut found, |user| function.is_visible_to(user));
        found
    }

    pub fn with_path_to(&self, function: Func<'p>) -> Vec<FnId> {
        let (name, count, home) = (function.name(), function.decl().parameters.len(), home_of(function));
        let usages = if function.is_constant() { Usages::PATH } else { Usages::call(count..=count) | Usages::VALUE };
        let qualified = || self.holding([(usages & Usages::QUALIFIED).of(name)], Some(home));
        let mut found = match (function.in_impl(), function.owner(), function.own_trait()) {
            (None, ..) => self.meaning(name, usages, home, &[Meant::Function(function.id)]),
            (_, _, Some(_)) => qualified(),
            (_, Some(owner), None) => {
                let mut found = qualified();
                self.keep_naming(owner, &mut found);
                found
            }
            // No path is followed into an impl of a library's trait for a library's type.
            (_, None, None) => Vec::new(),
        };
        self.keep_allowed(&mut found, |user| function.is_visible_to(user));
        found
    }

    /// Those that can build or match a variant, or a struct.
    pub fn using_variant(&self, ty: TypeDef<'p>, variant: usize) -> Vec<FnId> {
        let (name, home) = (ty.decl().variants.get(variant).map_or("", |it| &it.name), ty.package());
        match ty.kind() {
            TypeKind::Struct => {
                let own = ty.impls().iter().flat_map(|it| self.program.functions_in(*it));
                let may_say_self = own.filter(|it| it.has(Usages::PATH.of("Self"))).map(|it| it.id);
                union(may_say_self.chain(self.naming(ty).iter().copied()))
            }
            _ if ty.is_opened() => self.meaning(name, Usages::PATH, home, &[Meant::Variant(ty.id, variant)]),
            _ => {
                let mut found = self.holding([Usages::QUALIFIED.of(name)], Some(home));
                self.keep_naming(ty, &mut found);
                found
            }
        }
    }

    /// Those that can read or write a field.
    pub fn using_field(&'p self, field: Field<'p>) -> Rc<[FnId]> {
        self.field_users.get(field.id, || self.find_using_field(field).into())
    }

    fn find_using_field(&'p self, field: Field<'p>) -> Vec<FnId> {
        let (owner, name, home) = (field.owner(), field.name(), Some(field.package()));
        let mut found = self.using_variant(owner, field.variant());
        if !name.starts_with(|it: char| it.is_ascii_digit()) {
            found.retain(|it| self.program.function(*it).has(Usages::VALUE.of(name)));
        }
        if owner.kind() == TypeKind::Struct {
            found.extend(self.holding([Usages::FIELD.of(name)], home));
            self.keep_allowed(&mut found, |user| field.is_visible_to(user));
            self.keep_typed(&mut found, [owner].into_iter(), |user| {
                self.types().field_called(name, user) == Some(field)
            });
        }
        // Whoever has the wrapper can reach its target without naming it.
        if owner.implements("DerefMut") {
            found.extend(self.carriers(owner).iter());
        }
        union(found)
    }
}

/// A trait's method can be called wherever the trait can be seen.
fn home_of(function: Func) -> usize {
    function.own_trait().map_or(function.package(), TypeDef::package)
}
