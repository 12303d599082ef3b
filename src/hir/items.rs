//! The tables of a program's items, in the order of its packages and files.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::names::{Names, Namespace, Nesting, ScopeId, Target};
use super::{FieldId, FnId, Package, TypeId};
use crate::base::Role;
use crate::syntax::outline::{self, Alias, Function, Impl, ScopeKind, TypeDecl, TypeExpr, TypeKind, Word};
use crate::syntax::{Member, Mount};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct AliasId(pub usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ImplId(pub(super) usize);

/// Where an item is declared.
#[derive(Clone, Copy)]
pub struct Home<'f> {
    pub package: usize,
    pub member: &'f Member,
    pub scope: ScopeId,
}

pub struct FnItem<'f> {
    pub decl: &'f Function,
    pub home: Home<'f>,
    /// Its place in its file's outline.
    pub index: usize,
    pub body_scope: ScopeId,
    pub in_impl: Option<ImplId>,
}

pub struct TypeItem<'f> {
    pub decl: &'f TypeDecl,
    pub home: Home<'f>,
    pub fields: std::ops::Range<u32>,
    pub impls: Vec<ImplId>,
}

pub struct FieldItem<'f> {
    pub decl: &'f outline::Field,
    pub owner: TypeId,
    pub variant: usize,
}

pub struct ImplItem<'f> {
    pub decl: &'f Impl,
    pub scope: ScopeId,
    pub owner: Option<TypeId>,
    /// If the program declares it.
    pub implemented: Option<TypeId>,
    pub functions: SmallVec<[FnId; 4]>,
}

pub struct FileItem {
    pub scopes: Vec<ScopeId>,
}

#[derive(Default)]
pub struct Items<'f> {
    pub names: Names<'f>,
    pub files: Vec<Vec<FileItem>>,
    pub functions: Vec<FnItem<'f>>,
    pub types: Vec<TypeItem<'f>>,
    pub fields: Vec<FieldItem<'f>>,
    /// Those with a `default =` in an attribute.
    pub defaulted: Vec<FieldId>,
    pub aliases: Vec<(&'f Alias, ScopeId)>,
    pub impls: Vec<ImplItem<'f>>,
    pub functions_by_name: FxHashMap<&'f str, SmallVec<[FnId; 4]>>,
    pub fields_by_name: FxHashMap<&'f str, SmallVec<[FieldId; 4]>>,
    /// Under a type, its own functions. Under a trait, those that it declares and those that implement it.
    pub methods: FxHashMap<(TypeId, Word), SmallVec<[FnId; 4]>>,
}

impl<'f> Items<'f> {
    pub fn new(packages: &'f [Package]) -> Self {
        let mut items = Items::default();
        let outlines = || packages.iter().flat_map(|it| &it.members).map(|it| &it.file.outline);
        let functions = outlines().map(|it| it.functions.len()).sum();
        items.functions.reserve(functions);
        items.methods.reserve(functions);
        items.names.reserve(outlines().flat_map(|it| &it.scopes).map(|it| it.imports.len()).sum(), functions);
        for (index, package) in packages.iter().enumerate() {
            items.files.push(Vec::new());
            package.members.iter().for_each(|member| items.add_file(index, member));
        }
        for (index, package) in packages.iter().enumerate() {
            for (owner, renamed) in
                package.dependencies.iter().map(|(it, name)| (*it, name.as_deref())).chain([(index, None)])
            {
                let library = packages[owner].members.iter().zip(&items.files[owner]).find_map(|(member, file)| {
                    match &member.mount {
                        Mount::Root { library: Some(name) } => Some((renamed.unwrap_or(name), file.scopes[0])),
                        _ => None,
                    }
                });
                library.into_iter().for_each(|(name, root)| items.names.add_library(index, name, root));
            }
        }
        items.names.finish();
        items.attach_impls();
        items
    }

    fn add_file(&mut self, package: usize, member: &'f Member) {
        let outline = &member.file.outline;
        let scopes = self.add_scopes(package, member);
        let home = |scope: usize| Home { package, member, scope: scopes[scope] };
        outline.types.iter().for_each(|decl| self.add_type(decl, home(decl.scope)));
        for alias in &outline.aliases {
            self.names.define(
                scopes[alias.scope],
                &alias.name,
                Namespace::Types,
                Target::Alias(AliasId(self.aliases.len())),
            );
            self.aliases.push((alias, scopes[alias.scope]));
            self.names.add_rename(alias.ty.name(), &alias.name);
        }
        let first_impl = self.impls.len();
        let impls = outline.impls.iter().map(|decl| ImplItem {
            decl,
            scope: scopes[decl.scope],
            owner: None,
            implemented: None,
            functions: SmallVec::new(),
        });
        self.impls.extend(impls);
        for (index, decl) in outline.functions.iter().enumerate() {
            let (id, name) = (FnId(self.functions.len() as u32), decl.declared.name.as_str());
            if decl.in_impl.is_none() {
                self.names.define(scopes[decl.home], name, Namespace::Values, Target::Function(id));
            }
            self.functions_by_name.entry(name).or_default().push(id);
            let in_impl = decl.in_impl.map(|it| ImplId(first_impl + it));
            in_impl.into_iter().for_each(|it| self.impls[it.0].functions.push(id));
            self.functions.push(FnItem { decl, home: home(decl.home), index, body_scope: scopes[decl.scope], in_impl });
        }
        self.files[package].push(FileItem { scopes });
    }

    fn add_scopes(&mut self, package: usize, member: &'f Member) -> Vec<ScopeId> {
        let (declared, files) = (&member.file.outline.scopes, &self.files[package]);
        let own = match &member.mount {
            Mount::Root { .. } => self.names.add_scope(Nesting::Root(package)),
            Mount::Module { parent, scope, name } => {
                self.names.add_scope(Nesting::Module(files[*parent].scopes[*scope], name))
            }
            Mount::Included { parent, scope } => files[*parent].scopes[*scope],
            Mount::Unreached { modules } => {
                let root = files
                    .first()
                    .map(|it| it.scopes[0])
                    .unwrap_or_else(|| self.names.add_scope(Nesting::Root(package)));
                modules.iter().fold(root, |parent, name| {
                    self.names
                        .child_module(parent, name)
                        .unwrap_or_else(|| self.names.add_scope(Nesting::Module(parent, name)))
                })
            }
        };
        let mut scopes = Vec::with_capacity(declared.len());
        for scope in declared {
            let id = match &scope.kind {
                ScopeKind::File => own,
                ScopeKind::Module { parent, name, .. } => self.names.add_scope(Nesting::Module(scopes[*parent], name)),
                ScopeKind::Block { parent } => self.names.add_scope(Nesting::Block(scopes[*parent])),
            };
            self.names.add_imports(id, &scope.imports);
            scopes.push(id);
        }
        scopes
    }

    fn add_type(&mut self, decl: &'f TypeDecl, home: Home<'f>) {
        let (id, first) = (TypeId(self.types.len() as u32), self.fields.len() as u32);
        if decl.role < Role::Disabled {
            self.names.define(home.scope, &decl.declared.name, Namespace::Types, Target::Type(id));
        }
        if decl.kind == TypeKind::Struct {
            self.names.define(home.scope, &decl.declared.name, Namespace::Values, Target::Variant(id, 0));
        }
        for (variant, own) in decl.variants.iter().enumerate() {
            if decl.kind == TypeKind::Enum {
                self.names.add_variant(id, &own.name, variant);
            }
            for field in &own.fields {
                self.fields_by_name.entry(&field.declared.name).or_default().push(FieldId(self.fields.len() as u32));
                self.defaulted.extend(field.default.map(|_| FieldId(self.fields.len() as u32)));
                self.fields.push(FieldItem { decl: field, owner: id, variant });
            }
        }
        self.types.push(TypeItem { decl, home, fields: first..self.fields.len() as u32, impls: Vec::new() });
    }

    fn attach_impls(&mut self) {
        for index in 0..self.impls.len() {
            let ImplItem { decl, scope, .. } = self.impls[index];
            let is_blanket = decl.generics.iter().any(|it| it.name == decl.self_ty.name());
            let owner = self.declared_type(&decl.self_ty, scope, &mut Vec::new()).filter(|_| !is_blanket);
            let implemented =
                decl.trait_path.as_ref().and_then(|path| match self.names.resolve(scope, path, Namespace::Types)? {
                    (Target::Type(id), []) => Some(id),
                    _ => None,
                });
            owner.into_iter().for_each(|owner| self.types[owner.index()].impls.push(ImplId(index)));
            (self.impls[index].owner, self.impls[index].implemented) = (owner, implemented);
        }
        for (id, function) in self.functions.iter().enumerate() {
            let block = function.in_impl.map(|it| &self.impls[it.0]);
            for holder in block.into_iter().flat_map(|it| [it.owner, it.implemented]).flatten() {
                self.methods.entry((holder, Word::of(&function.decl.declared.name))).or_default().push(FnId(id as u32));
            }
        }
    }

    /// Through references, pointers and aliases.
    fn declared_type(&self, ty: &TypeExpr, scope: ScopeId, open: &mut Vec<AliasId>) -> Option<TypeId> {
        match ty {
            TypeExpr::Borrowed(_, inner) => self.declared_type(inner, scope, open),
            TypeExpr::Bounds(bounds) => self.declared_type(bounds.first()?, scope, open),
            TypeExpr::Named(path, arguments) => match self.names.resolve(scope, path, Namespace::Types) {
                Some((Target::Type(id), [])) => Some(id),
                Some((Target::Alias(alias), [])) if !open.contains(&alias) => {
                    open.push(alias);
                    self.declared_type(&self.aliases[alias.0].0.ty, self.aliases[alias.0].1, open)
                }
                _ if matches!(ty.name(), "Arc" | "Rc" | "Box") => self.declared_type(arguments.first()?, scope, open),
                _ => None,
            },
            _ => None,
        }
    }
}
