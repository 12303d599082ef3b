//! Passes the entry of a store or item that was renamed or moved to the finding that it has now.

use std::path::Path;

use rustc_hash::{FxHashMap, FxHashSet};

use super::matching::{MAX_NAMESAKES_GONE, Pair};
use super::{Baseline, Entry};
use crate::base::Role;
use crate::driver::subjects::{Declaration, Subjects};
use crate::rules::{Finding, Fingerprint, Rule, Runs};
use crate::workspace::package_name_at;

/// What has become of the subject of an entry that accepts no finding.
enum Fate<'a> {
    Gone,
    /// It is still declared, perhaps in a package with a new name.
    Present(Vec<&'a Declaration>),
}

/// How a finding can follow from an entry, the surest first.
#[derive(Clone, Copy)]
enum Kinship {
    SameSubject,
    /// The field holds a struct now, and the store is a field of that.
    Wrapped,
    SameFile,
}

impl Baseline {
    /// Each entry passes to one finding at most.
    pub(super) fn pass_on(&self, findings: &[Finding], subjects: &Subjects, pairs: &mut [Option<Pair>]) {
        let mut new: FxHashMap<&str, Vec<(usize, String)>> = FxHashMap::default();
        let mut accepted: FxHashMap<_, FxHashSet<&str>> = FxHashMap::default();
        for (index, finding) in findings.iter().enumerate().filter(|(_, it)| it.rule.runs != Runs::Always) {
            match pairs[index] {
                Some(pair) => {
                    _ = accepted.entry(finding.identity()).or_default().insert(&self.entries[pair.entry()].file)
                }
                None => new.entry(finding.rule.name).or_default().push((index, self.file_of(finding))),
            }
        }
        let taken: FxHashSet<_> = pairs.iter().flatten().map(|pair| pair.entry()).collect();
        let free =
            self.entries.iter().enumerate().filter(|(at, it)| !taken.contains(at) && new.contains_key(&*it.rule));
        let fate = |entry: &Entry| {
            // Another module's store of the same name, which has an entry of its own, is not this one.
            let others = |package: &str| {
                let files = accepted.get(&(entry.rule.as_str(), package, entry.subject.as_str()));
                files.map_or(0, |files| files.iter().filter(|file| **file != entry.file).count())
            };
            fate_of(entry, &self.locate(entry), subjects, others)
        };
        let mut free: Vec<_> = free.filter_map(|(at, entry)| Some((at, entry, fate(entry)?))).collect();
        for kinship in [Kinship::SameSubject, Kinship::Wrapped, Kinship::SameFile] {
            free.retain(|(at, entry, fate)| {
                let candidates = new[&*entry.rule].iter().filter(|(index, _)| pairs[*index].is_none());
                let heirs = candidates.filter(|(index, file)| kinship.holds(entry, fate, &findings[*index], file));
                // Of two, one stays new. It should be the one that is.
                let likeness = |(index, file): &&(usize, String)| {
                    strsim::sorensen_dice(&entry.subject, &findings[*index].subject)
                        + strsim::sorensen_dice(&entry.file, file)
                };
                let heir = heirs.rev().max_by(|a, b| likeness(a).total_cmp(&likeness(b))).map(|(index, _)| *index);
                heir.map(|index| pairs[index] = Some(Pair::Inherited(*at))).is_none()
            });
        }
    }
}

impl Kinship {
    fn holds(self, entry: &Entry, fate: &Fate, finding: &Finding, file: &str) -> bool {
        match (self, fate) {
            (Kinship::SameSubject, Fate::Gone) => finding.subject == entry.subject,
            (Kinship::SameSubject, Fate::Present(own)) => {
                finding.subject == entry.subject && own.iter().any(|it| it.package == finding.package)
            }
            (Kinship::Wrapped, Fate::Present(own)) => own.iter().any(|it| it.parts.contains(&finding.subject)),
            (Kinship::SameFile, Fate::Gone) => file == entry.file,
            (Kinship::Wrapped, Fate::Gone) | (Kinship::SameFile, Fate::Present(_)) => false,
        }
    }
}

/// `None` if the run did not look where the subject was.
fn fate_of<'a>(entry: &Entry, file: &Path, subjects: &'a Subjects, others: impl Fn(&str) -> usize) -> Option<Fate<'a>> {
    let role = if Rule::named(&entry.rule).ok()?.reads_tests() { Role::Test } else { Role::Production };
    let declared = || subjects.declarations(&entry.subject).iter().filter(move |it| it.role <= role);
    let is_home = |package: &str| {
        let mut series = Fingerprint::series((&entry.rule, package, &entry.subject)).take(MAX_NAMESAKES_GONE);
        series.any(|it| it == entry.fingerprint)
    };
    let owners = subjects.owners(file);
    let is_unread = |package: String| is_home(&package) && !subjects.has_package(&package);
    if owners.is_empty() && (file.exists() || package_name_at(file).is_some_and(is_unread)) {
        return None;
    }
    let home = declared().map(|it| &it.package).chain(owners).find(|package| is_home(package));
    // If its package has no trace, the one that has its file now may be the same under another name.
    let own: Vec<_> =
        declared().filter(|it| home.map_or(owners.contains(&it.package), |home| it.package == *home)).collect();
    Some(if own.len() > home.map_or(0, |home| others(home)) { Fate::Present(own) } else { Fate::Gone })
}
