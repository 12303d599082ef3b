//! What a path means in a scope, through imports, renames, re-exports, globs and dependencies.

use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};

use rustc_hash::{FxHashMap, FxHashSet};

use super::{AliasId, FnId, Spellings, TypeId};
use crate::base::Name;
use crate::syntax::outline::Import;

/// The look-ups that one path may take. Globs that import each other could take very many.
const FUEL: usize = 4096;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ScopeId(u32);

/// A name that some scope holds.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Symbol(u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Namespace {
    Types,
    Values,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Target {
    Module(ScopeId),
    Type(TypeId),
    Alias(AliasId),
    /// Also a struct, as a constructor or a pattern.
    Variant(TypeId, usize),
    Function(FnId),
    /// Outside the program, under its full path.
    Foreign(Arc<[Name]>),
}

#[derive(Clone, Copy)]
pub enum Nesting<'f> {
    /// Of a crate in this package.
    Root(usize),
    Module(ScopeId, &'f str),
    Block(ScopeId),
}

struct Scope<'f> {
    nesting: Nesting<'f>,
    root: ScopeId,
    package: usize,
    /// The first of the modules that `cfg` gives this one's path.
    first_twin: ScopeId,
    /// Its place in a walk of all scopes, and then those of the scopes in it.
    interval: Range<u32>,
    globs: Vec<&'f [Name]>,
    glob_targets: Vec<Target>,
    /// What each name that was asked for means here.
    members: Mutex<FxHashMap<(Symbol, Namespace), Option<Target>>>,
}

#[derive(Default)]
pub struct Names<'f> {
    scopes: Vec<Scope<'f>>,
    items: FxHashMap<(ScopeId, Symbol, Namespace), Target>,
    imports: FxHashMap<(ScopeId, Symbol), &'f [Name]>,
    /// For each package, the crates that it can name.
    libraries: FxHashMap<usize, Vec<(&'f str, ScopeId)>>,
    variants: FxHashMap<(TypeId, Symbol), usize>,
    /// A name that is not here, such as `Vec`, needs no search through globs.
    symbols: FxHashMap<&'f str, Symbol>,
    has_all_globs: bool,
    renames: FxHashMap<&'f str, Vec<&'f str>>,
    /// The names of the types and modules that something is imported from.
    pub opened: FxHashSet<&'f str>,
}

/// The imports being resolved, and the work left.
struct Search {
    open: Vec<(ScopeId, Symbol)>,
    fuel: usize,
}

impl Search {
    fn new() -> Self {
        Search { open: Vec::new(), fuel: FUEL }
    }
}

impl<'f> Names<'f> {
    pub fn reserve(&mut self, imports: usize, items: usize) {
        self.imports.reserve(imports);
        self.items.reserve(items);
        self.symbols.reserve(items);
    }

    pub fn add_scope(&mut self, nesting: Nesting<'f>) -> ScopeId {
        let id = ScopeId(self.scopes.len() as u32);
        let (root, package) = match nesting {
            Nesting::Root(package) => (id, package),
            Nesting::Block(parent) | Nesting::Module(parent, _) => {
                (self.scope(parent).root, self.scope(parent).package)
            }
        };
        if let Nesting::Module(parent, name) = nesting {
            self.define(parent, name, Namespace::Types, Target::Module(id));
        }
        let (globs, glob_targets, members) = Default::default();
        self.scopes.push(Scope {
            nesting,
            root,
            package,
            first_twin: id,
            interval: 0..1,
            globs,
            glob_targets,
            members,
        });
        id
    }

    pub fn add_imports(&mut self, scope: ScopeId, imports: &'f [Import]) {
        for import in imports {
            match import {
                Import::Glob(path) => {
                    self.opened.extend(path.last().map(Name::as_str));
                    self.scopes[scope.0 as usize].globs.push(path)
                }
                Import::Named { name, path } => {
                    self.opened.extend(path.iter().rev().nth(1).map(Name::as_str));
                    let symbol = self.intern(name);
                    self.imports.entry((scope, symbol)).or_insert(path);
                    if let Some(own) = path.last().filter(|own| *own != name && name != "_") {
                        self.add_rename(own, name);
                    }
                }
            }
        }
    }

    pub fn add_rename(&mut self, own: &'f str, other: &'f str) {
        let others = self.renames.entry(own).or_default();
        others.extend(Some(other).filter(|it| !others.contains(it)));
    }

    pub fn spellings<'a>(&'a self, name: &'a str) -> Spellings<'a> {
        let (mut all, mut seen, mut next) = (Spellings::from_slice(&[name]), FxHashSet::default(), 0);
        while let Some(&own) = all.get(next) {
            all.extend(
                self.renames.get(own).into_iter().flatten().copied().filter(|it| *it != name && seen.insert(*it)),
            );
            next += 1;
        }
        all
    }

    pub fn add_library(&mut self, user: usize, name: &'f str, root: ScopeId) {
        self.libraries.entry(user).or_default().push((name, root));
    }

    pub fn add_variant(&mut self, ty: TypeId, name: &'f str, index: usize) {
        let symbol = self.intern(name);
        self.variants.insert((ty, symbol), index);
    }

    fn intern(&mut self, name: &'f str) -> Symbol {
        let next = Symbol(self.symbols.len() as u32);
        *self.symbols.entry(name).or_insert(next)
    }

    fn symbol(&self, name: &str) -> Option<Symbol> {
        self.symbols.get(name).copied()
    }

    /// The first definition of a name stands for its `cfg` twins.
    pub fn define(&mut self, scope: ScopeId, name: &'f str, namespace: Namespace, target: Target) {
        let symbol = self.intern(name);
        self.items.entry((scope, symbol, namespace)).or_insert(target);
    }

    pub fn child_module(&self, parent: ScopeId, name: &str) -> Option<ScopeId> {
        match self.items.get(&(parent, self.symbol(name)?, Namespace::Types)) {
            Some(Target::Module(module)) => Some(*module),
            _ => None,
        }
    }

    pub fn first_twin(&self, scope: ScopeId) -> ScopeId {
        self.scope(scope).first_twin
    }

    pub fn module_name(&self, scope: ScopeId) -> &'f str {
        match self.scope(self.module_of(scope)).nesting {
            Nesting::Module(_, name) => name,
            Nesting::Root(_) | Nesting::Block(_) => "",
        }
    }

    /// Whether `scope` can name what is private to `home`.
    pub fn is_within(&self, scope: ScopeId, home: ScopeId) -> bool {
        self.scope(self.module_of(home)).interval.contains(&self.scope(scope).interval.start)
    }

    pub fn variant(&self, ty: TypeId, name: &str) -> Option<usize> {
        self.variants.get(&(ty, self.symbol(name)?)).copied()
    }

    /// Call once, after everything is defined.
    pub fn finish(&mut self) {
        self.number_scopes();
        for index in 0..self.scopes.len() {
            if let Nesting::Module(parent, name) = self.scopes[index].nesting
                && let Some(first) = self.child_module(self.first_twin(parent), name)
            {
                self.scopes[index].first_twin = first;
            }
        }
        self.resolve_globs();
    }

    /// A parent comes before its children.
    fn number_scopes(&mut self) {
        let parent = |scope: &Scope| match scope.nesting {
            Nesting::Module(parent, _) | Nesting::Block(parent) => Some(parent.0 as usize),
            Nesting::Root(_) => None,
        };
        let mut sizes = vec![1; self.scopes.len()];
        for (index, scope) in self.scopes.iter().enumerate().rev() {
            parent(scope).into_iter().for_each(|it| sizes[it] += sizes[index]);
        }
        let (mut free_inside, mut free_outside) = (vec![0; sizes.len()], 0);
        for (index, scope) in self.scopes.iter_mut().enumerate() {
            let free = parent(scope).map_or(&mut free_outside, |it| &mut free_inside[it]);
            scope.interval = *free..*free + sizes[index];
            *free = scope.interval.end;
            free_inside[index] = scope.interval.start + 1;
        }
    }

    fn resolve_globs(&mut self) {
        // One glob can bring in the module that another names.
        for _ in 0..2 {
            for index in 0..self.scopes.len() {
                let resolve =
                    |path: &&'f [Name]| self.import(ScopeId(index as u32), path, Namespace::Types, &mut Search::new());
                self.scopes[index].glob_targets = self.scopes[index].globs.iter().filter_map(resolve).collect();
            }
        }
        self.has_all_globs = true;
    }

    pub fn resolve<'a>(&self, scope: ScopeId, path: &'a [Name], namespace: Namespace) -> Option<(Target, &'a [Name])> {
        let search = &mut Search::new();
        self.walk(scope, path, namespace, search).or_else(|| {
            // `$crate`, in a dependency's macro.
            let rest = path.split_first().filter(|(first, _)| *first == "crate")?.1;
            self.libraries_of(scope).iter().find_map(|(_, root)| self.walk(*root, rest, namespace, search))
        })
    }

    fn walk<'a>(
        &self,
        scope: ScopeId,
        path: &'a [Name],
        namespace: Namespace,
        search: &mut Search,
    ) -> Option<(Target, &'a [Name])> {
        let namespace_before = |rest: &[Name]| if rest.is_empty() { namespace } else { Namespace::Types };
        let (first, mut rest) = path.split_first()?;
        let mut target = match first.as_str() {
            "crate" => Target::Module(self.scope(scope).root),
            "self" => Target::Module(self.module_of(scope)),
            "super" => Target::Module(self.parent_module(scope)?),
            name => self
                .lexical(scope, name, namespace_before(rest), search)
                .or_else(|| self.library(scope, name).filter(|_| !rest.is_empty()))?,
        };
        while let Some((name, after)) = rest.split_first() {
            target = match &target {
                Target::Module(module) if name == "super" => Target::Module(self.parent_module(*module)?),
                Target::Module(module) => self.member(*module, self.symbol(name)?, namespace_before(after), search)?,
                Target::Foreign(prefix) => return Some((Target::Foreign([prefix, rest].concat().into()), &[])),
                Target::Type(ty) => match self.variant(*ty, name) {
                    Some(index) => Target::Variant(*ty, index),
                    None => break,
                },
                _ => break,
            };
            rest = after;
        }
        Some((target, rest))
    }

    fn libraries_of(&self, scope: ScopeId) -> &[(&'f str, ScopeId)] {
        self.libraries.get(&self.scope(scope).package).map_or(&[], Vec::as_slice)
    }

    fn library(&self, scope: ScopeId, name: &str) -> Option<Target> {
        self.libraries_of(scope).iter().find(|(own, _)| *own == name).map(|(_, root)| Target::Module(*root))
    }

    fn lexical(&self, mut scope: ScopeId, name: &str, of: Namespace, search: &mut Search) -> Option<Target> {
        let name = self.symbol(name)?;
        loop {
            match (self.member(scope, name, of, search), self.scope(scope).nesting) {
                (None, Nesting::Block(parent)) => scope = parent,
                (found, _) => return found,
            }
        }
    }

    fn member(&self, scope: ScopeId, name: Symbol, of: Namespace, search: &mut Search) -> Option<Target> {
        // Inside an import, the answer depends on which others are open.
        if !self.has_all_globs || !search.open.is_empty() {
            return self.search(scope, name, of, search);
        }
        let mut members = self.scope(scope).members.lock().unwrap_or_else(PoisonError::into_inner);
        members.entry((name, of)).or_insert_with(|| self.search(scope, name, of, &mut Search::new())).clone()
    }

    fn search(&self, scope: ScopeId, name: Symbol, of: Namespace, search: &mut Search) -> Option<Target> {
        let own = self.own(scope, name, of, search);
        if own.is_some() || self.scope(scope).glob_targets.is_empty() {
            return own;
        }
        let (mut pending, mut seen) = (vec![scope], FxHashSet::default());
        while let Some(scope) = pending.pop() {
            for glob in &self.scope(scope).glob_targets {
                let found = match *glob {
                    Target::Type(ty) => self.variants.get(&(ty, name)).map(|index| Target::Variant(ty, *index)),
                    Target::Module(module) if seen.insert(module) => {
                        pending.push(module);
                        self.own(module, name, of, search)
                    }
                    _ => None,
                };
                if found.is_some() || search.fuel == 0 {
                    return found;
                }
            }
        }
        None
    }

    /// What a scope defines or imports by name.
    fn own(&self, scope: ScopeId, name: Symbol, of: Namespace, search: &mut Search) -> Option<Target> {
        search.fuel = search.fuel.checked_sub(1)?;
        if let Some(target) = self.items.get(&(scope, name, of)) {
            return Some(target.clone());
        }
        let path = self.imports.get(&(scope, name)).filter(|_| !search.open.contains(&(scope, name)))?;
        search.open.push((scope, name));
        let target = self.import(scope, path, of, search);
        search.open.pop();
        target
    }

    fn import(&self, scope: ScopeId, path: &[Name], of: Namespace, search: &mut Search) -> Option<Target> {
        if matches!(path.first()?.as_str(), "std" | "core" | "alloc") {
            return Some(Target::Foreign(path.into()));
        }
        // Edition 2015 starts imports at the crate's root.
        let starts = [scope, self.scope(scope).root];
        let mut find = |of| starts.iter().find_map(|&start| self.walk(start, path, of, search));
        if let Some((target, [])) = find(of) {
            return Some(target);
        }
        if let (Some(library), [_]) = (self.library(scope, &path[0]), path) {
            return Some(library);
        }
        let other = if of == Namespace::Types { Namespace::Values } else { Namespace::Types };
        match find(other) {
            Some((Target::Foreign(_), _)) | None => Some(Target::Foreign(path.into())),
            Some(_) => None,
        }
    }

    fn scope(&self, id: ScopeId) -> &Scope<'f> {
        &self.scopes[id.0 as usize]
    }

    fn module_of(&self, mut scope: ScopeId) -> ScopeId {
        while let Nesting::Block(parent) = self.scope(scope).nesting {
            scope = parent;
        }
        scope
    }

    fn parent_module(&self, scope: ScopeId) -> Option<ScopeId> {
        match self.scope(self.module_of(scope)).nesting {
            Nesting::Module(parent, _) => Some(self.module_of(parent)),
            Nesting::Root(_) | Nesting::Block(_) => None,
        }
    }
}
