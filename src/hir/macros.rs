//! Which `macro_rules!` a name means.

use rustc_hash::FxHashMap;

use super::Package;
use crate::syntax::ParsedFile;
use crate::syntax::outline::MacroRules;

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
        Macros { packages, by_name }
    }

    /// The file's own, or else its package's, or else a dependency's.
    pub fn find(&self, package: usize, file: &'f ParsedFile, name: &str) -> Option<&'f MacroRules> {
        let mut near = std::iter::once(package).chain(self.packages[package].dependencies.iter().map(|it| it.0));
        let own = file.outline.macros.iter().find(|it| it.name == name);
        own.or_else(|| near.find_map(|package| self.by_name.get(&(package, name)).copied()))
    }
}
