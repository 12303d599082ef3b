//! Which `macro_rules!` a name means.

use rustc_hash::FxHashMap;

use super::Package;
use crate::syntax::ParsedFile;
use crate::syntax::outline::{Import, MacroRules};

pub struct Macros<'f> {
    packages: &'f [Package],
    by_name: FxHashMap<(usize, &'f str), &'f MacroRules>,
}

impl<'f> Macros<'f> {
    pub fn new(packages: &'f [Package]) -> Self {
        let mut by_name = FxHashMap::default();
        for (index, package) in packages.iter().enumerate() {
            for rules in package.members.iter().flat_map(|member| &member.file.outline.macros) {
                by_name.entry((index, rules.name.as_str())).or_insert(rules);
            }
        }
        let mut macros = Macros { packages, by_name };
        macros.add_renames();
        macros
    }

    /// The names that `use .. as` gives, at any remove.
    fn add_renames(&mut self) {
        let mut pending = Vec::new();
        for (index, package) in self.packages.iter().enumerate() {
            for file in package.members.iter().map(|it| &*it.file) {
                for import in file.outline.scopes.iter().flat_map(|it| &it.imports) {
                    if let Import::Named { name, path } = import {
                        pending.extend(path.last().filter(|own| *own != name).map(|own| (index, file, own, name)));
                    }
                }
            }
        }
        loop {
            let before = pending.len();
            pending.retain(|&(package, file, own, name)| {
                let rules = self.find(package, file, own);
                rules.map(|it| self.by_name.entry((package, name.as_str())).or_insert(it)).is_none()
            });
            if pending.len() == before {
                break;
            }
        }
    }

    /// The file's own, or else its package's, or else a dependency's.
    pub fn find(&self, package: usize, file: &'f ParsedFile, name: &str) -> Option<&'f MacroRules> {
        let mut near = std::iter::once(package).chain(self.packages[package].dependencies.iter().map(|it| it.0));
        let own = file.outline.macros.iter().find(|it| it.name == name);
        own.or_else(|| near.find_map(|package| self.by_name.get(&(package, name)).copied()))
    }
}
