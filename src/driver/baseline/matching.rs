//! Which entry accepts which finding.

use std::path::Path;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Baseline, Entry};
use crate::driver::subjects::Subjects;
use crate::rules::{Finding, Fingerprint, Runs};

/// An entry does not name its package, so it is found by trying occurrence numbers, this far past today's last.
pub const MAX_NAMESAKES_GONE: usize = 64;

/// The index of the entry that accepts a finding.
#[derive(Clone, Copy)]
pub enum Pair {
    Own(usize),
    /// Its subject was renamed or moved.
    Inherited(usize),
}

impl Pair {
    pub fn entry(self) -> usize {
        let (Pair::Own(index) | Pair::Inherited(index)) = self;
        index
    }
}

impl Baseline {
    /// In the order of the findings.
    pub fn pair(&self, findings: &[Finding], subjects: &Subjects) -> Vec<Option<Pair>> {
        let listed: FxHashMap<_, _> = self.entries.iter().enumerate().map(|(at, it)| (it.fingerprint, at)).collect();
        let mut namesakes: FxHashMap<_, Vec<usize>> = FxHashMap::default();
        for (index, finding) in findings.iter().enumerate().filter(|(_, it)| it.rule.runs != Runs::Always) {
            namesakes.entry(finding.identity()).or_default().push(index);
        }
        let mut pairs = vec![None; findings.len()];
        // Namesakes are numbered in order, so a number shifts when one comes or goes. The file tells them apart.
        for (identity, group) in namesakes {
            let fingerprints = Fingerprint::series(identity).take(group.len() + MAX_NAMESAKES_GONE);
            let mut free: Vec<_> = fingerprints.filter_map(|it| listed.get(&it).copied()).collect();
            for &index in &group {
                let file = self.file_of(&findings[index]);
                pairs[index] =
                    free.iter().position(|&it| self.entries[it].file == file).map(|at| Pair::Own(free.remove(at)));
            }
            let moved: Vec<_> = group.iter().filter(|&&index| pairs[index].is_none()).zip(free).collect();
            moved.into_iter().for_each(|(&index, entry)| pairs[index] = Some(Pair::Own(entry)));
        }
        self.pass_on(findings, subjects, &mut pairs);
        pairs
    }

    /// Lists the findings that are shown, in place of the entries that this run could have found again.
    pub fn update(
        &mut self,
        findings: &[Finding],
        subjects: &Subjects,
        is_shown: impl Fn(&Finding) -> bool,
        was_checked: impl Fn(&Path, &str) -> bool,
    ) {
        let replaced =
            findings.iter().zip(self.pair(findings, subjects)).filter_map(|(it, entry)| entry.filter(|_| is_shown(it)));
        let kept = self.entries_but(replaced).into_iter().filter(|it| !was_checked(&self.locate(it), &it.rule));
        let mut entries: Vec<_> = kept.cloned().collect();
        let mut taken: FxHashSet<_> = entries.iter().map(|entry| entry.fingerprint).collect();
        for finding in findings.iter().filter(|it| it.rule.runs != Runs::Always && is_shown(it)) {
            let mut own_first = std::iter::once(finding.fingerprint).chain(Fingerprint::series(finding.identity()));
            let fingerprint = own_first.find(|it| taken.insert(*it));
            entries.extend(fingerprint.map(|fingerprint| Entry { fingerprint, ..Entry::of(finding, &self.folder) }));
        }
        entries.sort();
        self.entries = entries;
    }

    pub fn entries_but(&self, paired: impl Iterator<Item = Pair>) -> Vec<&Entry> {
        let left_out: FxHashSet<_> = paired.map(Pair::entry).collect();
        self.entries.iter().enumerate().filter(|(at, _)| !left_out.contains(at)).map(|(_, entry)| entry).collect()
    }
}
