//! From a word to the functions that hold it, so that only those need be parsed.

use std::sync::OnceLock;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::{FnId, Package, Program};
use crate::syntax::outline::Word;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Loading {
    #[default]
    OnDemand,
    /// Every body holds every word. It is slow, and shows that the index loses nothing.
    Everything,
}

pub struct WordIndex {
    loading: Loading,
    /// For each package, sorted.
    postings: Vec<Vec<(Word, FnId)>>,
    /// The macros that bring each word into the bodies that call them.
    in_macros: OnceLock<FxHashMap<Word, Vec<Word>>>,
}

impl WordIndex {
    pub fn new(packages: &[Package], loading: Loading) -> Self {
        let counts = packages.iter().map(|it| it.members.iter().map(|it| it.file.outline.functions.len() as u32).sum());
        let firsts: Vec<_> = counts.scan(0, |next, count: u32| Some(std::mem::replace(next, *next + count))).collect();
        let postings = packages.par_iter().zip(firsts).map(|(package, first)| postings(package, first)).collect();
        WordIndex { loading, postings, in_macros: OnceLock::new() }
    }
}

/// `first` is the number of the package's first function.
fn postings(package: &Package, mut first: u32) -> Vec<(Word, FnId)> {
    let outlines = || package.members.iter().map(|member| &member.file.outline);
    let mut all = Vec::with_capacity(outlines().map(|it| it.words.len()).sum());
    for outline in outlines() {
        all.extend(outline.words.iter().map(|&(word, function)| (word, FnId(first + function))));
        first += outline.functions.len() as u32;
    }
    all.par_sort_unstable_by_key(|(word, _)| *word);
    all
}

impl Program<'_> {
    /// The functions of a package that hold the word, or call a macro that does, in order.
    pub fn functions_with(&self, word: Word, package: usize) -> Vec<FnId> {
        if self.words.loading == Loading::Everything {
            let all = self.functions().filter(|it| it.package() == package && it.role() <= self.indexed);
            return all.map(|it| it.id).collect();
        }
        let (mut words, mut found, postings) = (vec![word], Vec::new(), &self.words.postings[package]);
        for next in 0.. {
            let Some(&word) = words.get(next) else { break };
            let from = &postings[postings.partition_point(|(own, _)| *own < word)..];
            found.extend(from.iter().take_while(|(own, _)| *own == word).map(|(_, function)| *function));
            for &name in self.macros_with(word) {
                if !words.contains(&name) {
                    words.push(name);
                }
            }
        }
        found.sort_unstable();
        found.dedup();
        found
    }

    fn macros_with(&self, word: Word) -> &[Word] {
        let by_word = self.words.in_macros.get_or_init(|| {
            let mut by_word: FxHashMap<_, Vec<Word>> = FxHashMap::default();
            for rules in self.members().flat_map(|(_, _, member)| &member.file.outline.macros) {
                rules
                    .words()
                    .into_iter()
                    .for_each(|word| by_word.entry(word).or_default().push(Word::plain(&rules.name)));
            }
            by_word.values_mut().for_each(Vec::dedup);
            by_word
        });
        by_word.get(&word).map_or(&[], Vec::as_slice)
    }
}
