//! From a word to the functions that hold it, so that only those need be parsed.

use std::sync::OnceLock;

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
    /// In buckets by the word's low bits, and in each by package.
    postings: Vec<(Word, FnId)>,
    /// Where each bucket starts, and then where the last ends.
    buckets: Vec<u32>,
    /// The same for each package's functions.
    packages: Vec<u32>,
    /// The macros that bring each word into the bodies that call them.
    in_macros: OnceLock<FxHashMap<Word, Vec<Word>>>,
}

impl WordIndex {
    pub fn new(all: &[Package], loading: Loading) -> Self {
        let (mut packages, mut files, mut next) = (vec![0], Vec::new(), 0);
        for package in all {
            for outline in package.members.iter().map(|it| &it.file.outline) {
                files.push((next, &outline.words));
                next += outline.functions.len() as u32;
            }
            packages.push(next);
        }
        // A counting sort, since comparing this many would cost more than all the look-ups.
        let total: usize = files.iter().map(|(_, words)| words.len()).sum();
        let count = (total / 32).next_power_of_two();
        let (mut buckets, mut postings) = (vec![0; count + 1], vec![(Word::default(), FnId(0)); total]);
        files.iter().flat_map(|it| it.1).for_each(|(word, _)| buckets[bucket(*word, count)] += 1);
        (1..=count).for_each(|index| buckets[index] += buckets[index - 1]);
        for (first, words) in files.into_iter().rev() {
            for &(word, function) in words.iter().rev() {
                let end = &mut buckets[bucket(word, count)];
                *end -= 1;
                postings[*end as usize] = (word, FnId(first + function));
            }
        }
        WordIndex { loading, postings, buckets, packages, in_macros: OnceLock::new() }
    }

    /// The packages are in order.
    fn find(&self, word: Word, packages: &[usize], found: &mut Vec<FnId>) {
        let at = bucket(word, self.buckets.len() - 1);
        let mut rest = &self.postings[self.buckets[at] as usize..self.buckets[at + 1] as usize];
        for run in packages.chunk_by(|a, b| a + 1 == *b) {
            let (first, end) = (self.packages[run[0]], self.packages[run[run.len() - 1] + 1]);
            rest = &rest[rest.partition_point(|(_, function)| function.0 < first)..];
            let own = rest.iter().take_while(|(_, function)| function.0 < end);
            found.extend(own.filter(|(own, _)| *own == word).map(|(_, function)| *function));
        }
    }
}

fn bucket(word: Word, count: usize) -> usize {
    word.0 as usize & (count - 1)
}

impl Program<'_> {
    /// The functions of these packages that hold one of the words, or call a macro that does, in order.
    pub fn functions_with(&self, mut words: Vec<Word>, packages: &[usize]) -> Vec<FnId> {
        if self.words.loading == Loading::Everything {
            let is_wanted = |it: &super::Func| packages.contains(&it.package()) && it.role() <= self.indexed;
            return self.functions().filter(|it| !words.is_empty() && is_wanted(it)).map(|it| it.id).collect();
        }
        let (mut found, given) = (Vec::new(), words.len());
        for next in 0.. {
            let Some(&word) = words.get(next) else { break };
            self.words.find(word, packages, &mut found);
            for &name in self.macros_with(word) {
                if !words[given..].contains(&name) {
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
                let name = Word::plain(&rules.name);
                rules.words().into_iter().for_each(|word| by_word.entry(word).or_default().push(name));
            }
            by_word.values_mut().for_each(Vec::dedup);
            by_word
        });
        by_word.get(&word).map_or(&[], Vec::as_slice)
    }
}
