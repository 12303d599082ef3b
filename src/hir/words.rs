//! From a word to the functions that hold it, so that only those need be parsed.

use std::ops::Range;
use std::sync::OnceLock;

use rustc_hash::FxHashMap;

use super::{FnId, Func, Package, Program};
use crate::syntax::outline::{Occurrence, Query, Usages};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Loading {
    #[default]
    OnDemand,
    /// Every body holds every word. It is slow, and shows that the index loses nothing.
    Everything,
}

pub struct WordIndex {
    loading: Loading,
    /// In buckets by the key's low bits, and in each by function.
    postings: Vec<(Occurrence, FnId)>,
    /// Where each bucket starts, and then where the last ends.
    buckets: Vec<u32>,
    /// The same for each package's functions.
    packages: Vec<u32>,
    macros: OnceLock<MacroWords>,
}

struct MacroWords {
    /// By a word's key, the calls of the macros that bring it into a body.
    bringing: FxHashMap<u32, Vec<(Occurrence, Query)>>,
    /// The functions that call one of the program's own, in order.
    callers: Vec<FnId>,
}

impl MacroWords {
    /// Adds the calls of the macros that bring one of the words, at any remove.
    fn add_bringers(&self, queries: &mut Vec<Query>) {
        let given = queries.len();
        for next in 0.. {
            let Some(&query) = queries.get(next) else { break };
            for (word, call) in self.bringing.get(&query.key).into_iter().flatten() {
                if (query.usages | Usages::MACRO_ARGUMENT).has(*word) && !queries[given..].contains(call) {
                    queries.push(*call);
                }
            }
        }
    }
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
        let (mut buckets, mut postings) = (vec![0; count + 1], vec![(Occurrence::default(), FnId(0)); total]);
        files.iter().flat_map(|it| it.1).for_each(|(word, _)| buckets[bucket(word.key(), count)] += 1);
        (1..=count).for_each(|index| buckets[index] += buckets[index - 1]);
        for (first, words) in files.into_iter().rev() {
            for &(word, function) in words.iter().rev() {
                let end = &mut buckets[bucket(word.key(), count)];
                *end -= 1;
                postings[*end as usize] = (word, FnId(first + function));
            }
        }
        WordIndex { loading, postings, buckets, packages, macros: OnceLock::new() }
    }

    /// Among some functions, in order.
    fn find<'a>(&'a self, query: Query, among: Range<u32>, macro_callers: &'a [FnId]) -> impl Iterator<Item = FnId> {
        let at = bucket(query.key, self.buckets.len() - 1);
        let all = &self.postings[self.buckets[at] as usize..self.buckets[at + 1] as usize];
        let fits = move |(word, function): &&(Occurrence, FnId)| {
            let is_given_to_macro =
                || Usages::MACRO_ARGUMENT.has(*word) && macro_callers.binary_search(function).is_ok();
            word.key() == query.key && (query.usages.has(*word) || is_given_to_macro())
        };
        let [start, end] = [among.start, among.end].map(|id| all.partition_point(|(_, function)| function.0 < id));
        all[start..end].iter().filter(fits).map(|(_, function)| *function)
    }
}

fn bucket(key: u32, count: usize) -> usize {
    key as usize & (count - 1)
}

impl Program<'_> {
    pub fn loading(&self) -> Loading {
        self.words.loading
    }

    /// The functions of these packages that hold one of the words, or call a macro that does, in order.
    pub fn functions_with(&self, mut queries: Vec<Query>, packages: &[usize]) -> Vec<FnId> {
        if self.words.loading == Loading::Everything {
            let is_wanted = |it: &Func| packages.contains(&it.package()) && it.role() <= self.indexed;
            return self.functions().filter(|it| !queries.is_empty() && is_wanted(it)).map(|it| it.id).collect();
        }
        let (macros, mut found) = (self.macro_words(), Vec::new());
        macros.add_bringers(&mut queries);
        for run in packages.chunk_by(|a, b| a + 1 == *b) {
            let among = self.words.packages[run[0]]..self.words.packages[run[run.len() - 1] + 1];
            queries.iter().for_each(|it| found.extend(self.words.find(*it, among.clone(), &macros.callers)));
        }
        if queries.len() > 1 {
            found.sort_unstable();
        }
        found.dedup();
        found
    }

    fn macro_words(&self) -> &MacroWords {
        self.words.macros.get_or_init(|| {
            let (mut bringing, mut calls) = (FxHashMap::<_, Vec<_>>::default(), Vec::new());
            let all = self.members().flat_map(|(_, _, member)| &member.file.outline.macros);
            for rules in all.filter(|it| it.is_expanded()) {
                let words = rules.words();
                for call in self.spellings(&rules.name).into_iter().map(|it| Usages::MACRO.of(it)) {
                    words.iter().for_each(|word| bringing.entry(word.key()).or_default().push((*word, call)));
                    calls.push(call);
                }
            }
            bringing.values_mut().for_each(Vec::dedup);
            calls.sort_unstable();
            calls.dedup();
            let mut callers: Vec<_> = calls.into_iter().flat_map(|it| self.words.find(it, 0..u32::MAX, &[])).collect();
            callers.sort_unstable();
            MacroWords { bringing, callers }
        })
    }
}

impl Func<'_> {
    /// Whether it holds a word, or calls a macro that does.
    pub fn has(self, query: Query) -> bool {
        let (index, macros, mut queries) = (&self.program.words, self.program.macro_words(), vec![query]);
        macros.add_bringers(&mut queries);
        let holds = |query| index.find(query, self.id.0..self.id.0 + 1, &macros.callers).next().is_some();
        if index.loading == Loading::Everything {
            self.role() <= self.program.indexed
        } else {
            queries.into_iter().any(holds)
        }
    }
}
