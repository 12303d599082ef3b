//! A group of packages as one program: its items, what its names mean, and which bodies hold a word.

mod handles;
mod items;
mod macros;
mod names;
mod words;

use rustc_hash::FxHashMap;

pub use self::handles::{Field, FieldId, FnId, Func, TypeDef, TypeId};
use self::items::Items;
pub use self::items::{AliasId, ImplId};
pub use self::macros::Macros;
pub use self::names::{Namespace, ScopeId, Target};
pub use self::words::Loading;
use self::words::WordIndex;
use crate::base::{Name, Range, Role};
use crate::syntax::outline::{Alias, Impl};
use crate::syntax::{Member, ParsedFile};

pub type Spellings<'p> = smallvec::SmallVec<[&'p str; 2]>;
pub type Functions<'p> = smallvec::SmallVec<[Func<'p>; 2]>;

/// The files of one package, or of one loose crate.
pub struct Package {
    pub name: String,
    pub members: Vec<Member>,
    /// By their place in the program, with the names that renamed ones go by.
    pub dependencies: Vec<(usize, Option<Name>)>,
}

pub struct Program<'f> {
    pub packages: &'f [Package],
    /// The code that questions may reach.
    pub indexed: Role,
    items: Items<'f>,
    macros: Macros<'f>,
    words: WordIndex,
    /// For each package, itself and those that depend on it at any remove, in order.
    dependents: Vec<Vec<usize>>,
}

impl<'f> Program<'f> {
    pub fn new(packages: &'f [Package], indexed: Role, loading: Loading) -> Self {
        let (items, words) = rayon::join(|| Items::new(packages), || WordIndex::new(packages, loading));
        let macros = Macros::new(packages);
        Program { packages, indexed, items, macros, words, dependents: dependents(packages) }
    }

    pub fn functions(&self) -> impl Iterator<Item = Func<'_>> {
        (0..self.function_count()).map(|id| self.function(FnId(id as u32)))
    }

    pub fn function_count(&self) -> usize {
        self.items.functions.len()
    }

    pub fn function(&self, id: FnId) -> Func<'_> {
        Func { program: self, id }
    }

    pub fn types(&self) -> impl Iterator<Item = TypeDef<'_>> {
        (0..self.items.types.len()).map(|id| self.type_def(TypeId(id as u32)))
    }

    pub fn type_def(&self, id: TypeId) -> TypeDef<'_> {
        TypeDef { program: self, id }
    }

    pub fn fields(&self) -> impl ExactSizeIterator<Item = Field<'_>> {
        (0..self.items.fields.len()).map(|id| self.field(FieldId(id as u32)))
    }

    /// Those with a `default =` in an attribute.
    pub fn defaulted_fields(&self) -> impl Iterator<Item = Field<'_>> {
        self.items.defaulted.iter().map(|it| self.field(*it))
    }

    pub fn field(&self, id: FieldId) -> Field<'_> {
        Field { program: self, id }
    }

    pub fn aliases(&self) -> impl ExactSizeIterator<Item = AliasId> + use<> {
        (0..self.items.aliases.len()).map(AliasId)
    }

    pub fn alias(&self, id: AliasId) -> (&'f Alias, ScopeId) {
        self.items.aliases[id.0]
    }

    pub fn impls(&self) -> impl Iterator<Item = ImplId> + use<> {
        (0..self.items.impls.len()).map(ImplId)
    }

    pub fn functions_in(&self, id: ImplId) -> impl Iterator<Item = Func<'_>> + Clone {
        self.items.impls[id.0].functions.iter().map(|&it| self.function(it))
    }

    pub fn implementation(&self, id: ImplId) -> (&'f Impl, ScopeId) {
        (self.items.impls[id.0].decl, self.items.impls[id.0].scope)
    }

    /// Of any type, or of none.
    pub fn functions_named(&self, name: &str) -> impl Iterator<Item = Func<'_>> {
        self.items.functions_by_name.get(name).into_iter().flatten().map(|&id| self.function(id))
    }

    pub fn fields_named(&self, name: &str) -> impl Iterator<Item = Field<'_>> {
        self.items.fields_by_name.get(name).into_iter().flatten().map(|&id| self.field(id))
    }

    /// A name, and those that `use .. as` and `type` give to things of that name, at any remove.
    pub fn spellings<'a>(&'a self, name: &'a str) -> Spellings<'a> {
        self.items.names.spellings(name)
    }

    /// What a path means, and the names left after that, such as `new` in `Client::new`. `None` means that it leads
    /// out of the program as it is written.
    pub fn resolve<'a>(&self, scope: ScopeId, path: &'a [Name], of: Namespace) -> Option<(Target, &'a [Name])> {
        self.items.names.resolve(scope, path, of)
    }

    pub fn module_name(&self, scope: ScopeId) -> &'f str {
        self.items.names.module_name(scope)
    }

    /// Each file, with its package and its place in it.
    pub fn members(&self) -> impl Iterator<Item = (usize, usize, &'f Member)> + use<'f> {
        let packages = self.packages.iter().enumerate();
        packages.flat_map(|(package, it)| it.members.iter().enumerate().map(move |(at, member)| (package, at, member)))
    }

    /// The innermost scope around a place in a file.
    pub fn scope_at(&self, package: usize, member: usize, at: Range) -> ScopeId {
        let file: &ParsedFile = &self.packages[package].members[member].file;
        let inner = file.outline.scopes.iter().rposition(|scope| scope.extent.contains(at));
        self.items.files[package][member].scopes[inner.unwrap_or(0)]
    }

    /// A package, and those that can name its items.
    pub fn dependents(&self, package: usize) -> &[usize] {
        &self.dependents[package]
    }

    pub fn can_see(&self, user: usize, owner: usize) -> bool {
        user == owner || self.dependents[owner].binary_search(&user).is_ok()
    }
}

fn dependents(packages: &[Package]) -> Vec<Vec<usize>> {
    let mut direct: FxHashMap<usize, Vec<usize>> = FxHashMap::default();
    for (user, package) in packages.iter().enumerate() {
        package.dependencies.iter().for_each(|(owner, _)| direct.entry(*owner).or_default().push(user));
    }
    let closure = |owner: usize| {
        let (mut is_user, mut pending) = (vec![false; packages.len()], vec![owner]);
        while let Some(next) = pending.pop() {
            if !std::mem::replace(&mut is_user[next], true) {
                pending.extend(direct.get(&next).into_iter().flatten());
            }
        }
        (0..packages.len()).filter(|&it| is_user[it]).collect()
    };
    (0..packages.len()).map(closure).collect()
}
