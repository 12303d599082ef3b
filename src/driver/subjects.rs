//! Whether the things that a baseline names are still in the code.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;

use super::directives::heading;
use crate::base::Role;
use crate::hir::{Field, Func, Namespace, Program, ScopeId, Target, TypeDef};
use crate::protocol::Written;
use crate::syntax::outline::{TypeExpr, TypeKind};

/// They hold one value, so what is inside them is still the field's own.
const POINTERS: [&str; 6] = ["Arc", "Rc", "Box", "Mutex", "RwLock", "RefCell"];

#[derive(Default)]
pub struct Subjects {
    declarations: FxHashMap<String, Vec<Declaration>>,
    /// The packages that have each file.
    owners: FxHashMap<PathBuf, Vec<String>>,
}

pub struct Declaration {
    pub package: String,
    pub role: Role,
    /// For a field, the fields of the structs that it holds, as subjects. A newtype moves a store there.
    pub parts: Vec<String>,
}

impl Subjects {
    pub fn find(program: &Program, directives: &[Written], wanted: &[&str]) -> Subjects {
        let mut subjects = Subjects::default();
        for (package, _, member) in program.members().filter(|it| !wanted.is_empty() && it.2.file.is_written()) {
            let owners = subjects.owners.entry(member.file.source.path.clone()).or_default();
            owners.push(program.packages[package].name.clone());
        }
        let mut types: FxHashMap<&str, Vec<TypeDef>> = FxHashMap::default();
        program.types().filter(|_| !wanted.is_empty()).for_each(|it| types.entry(it.name()).or_default().push(it));
        for &subject in wanted {
            let written = directives.iter().filter(|it| heading(&it.directive) == subject);
            let found =
                written.map(|it| (it.package, Role::Production, Vec::new())).chain(items(program, &types, subject));
            let declarations = found.filter_map(|(package, role, parts)| {
                Some(Declaration { package: program.packages.get(package)?.name.clone(), role, parts })
            });
            subjects.declarations.insert(subject.to_owned(), declarations.collect());
        }
        subjects
    }

    pub fn merge(&mut self, other: Subjects) {
        other.declarations.into_iter().for_each(|(key, all)| self.declarations.entry(key).or_default().extend(all));
        other.owners.into_iter().for_each(|(key, all)| self.owners.entry(key).or_default().extend(all));
    }

    pub fn declarations(&self, subject: &str) -> &[Declaration] {
        self.declarations.get(subject).map_or(&[], Vec::as_slice)
    }

    pub fn has_package(&self, name: &str) -> bool {
        self.owners.values().flatten().any(|it| it == name)
    }

    /// None, if the file was not read.
    pub fn owners(&self, file: &Path) -> &[String] {
        self.owners.get(file).map_or(&[], Vec::as_slice)
    }
}

/// A subject is `Type.field`, `function`, `Type::function`, or one of the last two with `.local`.
fn items(program: &Program, types: &FxHashMap<&str, Vec<TypeDef>>, subject: &str) -> Vec<(usize, Role, Vec<String>)> {
    let mut names = subject.split('.');
    let (item, inner) = (names.next().unwrap_or_default(), names.next());
    let fields =
        types.get(item).into_iter().flatten().flat_map(|it| it.fields()).filter(|it| it.full_name() == subject);
    let functions = program.functions_named(item.rsplit("::").next().unwrap_or(item));
    let functions = functions.filter(|it| it.full_name() == item && inner.is_none_or(|local| mentions(*it, local)));
    let fields = fields.map(|field| (field.package(), field.owner().role(), parts(field)));
    fields.chain(functions.map(|function| (function.package(), function.role(), Vec::new()))).collect()
}

fn mentions(function: Func, local: &str) -> bool {
    let decl = function.decl();
    let mut ranges = decl.parameters.iter().map(|it| it.pattern).chain(decl.body);
    ranges.any(|range| function.file().names_in(range).any(|name| name == local))
}

fn parts(field: Field) -> Vec<String> {
    let (mut pending, mut found) = (vec![field], Vec::new());
    while let Some(field) = pending.pop() {
        let held = held_struct(field.program, &field.decl().ty, field.scope());
        for inner in held.into_iter().flat_map(TypeDef::fields) {
            if !found.contains(&inner) {
                found.push(inner);
                pending.push(inner);
            }
        }
    }
    found.into_iter().map(Field::full_name).collect()
}

fn held_struct<'p>(program: &'p Program<'p>, mut ty: &'p TypeExpr, mut scope: ScopeId) -> Option<TypeDef<'p>> {
    let mut aliases = Vec::new();
    loop {
        let TypeExpr::Named(path, arguments) = ty else { return None };
        match program.resolve(scope, path, Namespace::Types) {
            _ if POINTERS.contains(&ty.name()) => ty = arguments.last()?,
            Some((Target::Type(id), [])) => {
                return Some(program.type_def(id)).filter(|it| it.kind() == TypeKind::Struct);
            }
            Some((Target::Alias(id), [])) if !aliases.contains(&id) => {
                aliases.push(id);
                let (alias, home) = program.alias(id);
                (ty, scope) = (&alias.ty, home);
            }
            _ => return None,
        }
    }
}
