//! Which findings are new: those that no baseline lists, and that the commit of `--since` does not have.

use std::path::{Path, PathBuf};

use super::analysis::Job;
use super::baseline::{Baseline, Entry, Lock, Pair};
use super::history::Snapshot;
use super::scope::Scope;
use super::sources::Sources;
use super::subjects::Subjects;
use super::{Options, Settings};
use crate::base::spelling::count;
use crate::base::{Failure, paths};
use crate::rules::Finding;
use crate::syntax::outline::Severity;
use crate::workspace::{Discovery, discover};

pub struct Gate<'a> {
    settings: &'a Settings,
    lists: Vec<(Source, Baseline)>,
}

enum Source {
    File(PathBuf),
    /// That of `--write-baseline`.
    Rewritten(PathBuf),
    Commit(String),
}

#[derive(Default)]
pub struct Sifted {
    pub new: Vec<Finding>,
    pub accepted: Vec<Finding>,
    pub stale: usize,
}

impl<'a> Gate<'a> {
    /// Reads all that it needs, so that a corrupt baseline or an unknown commit stops the run early.
    pub fn open(job: Job<'a>, discovery: &Discovery, notices: &mut Vec<Failure>) -> Result<Gate<'a>, Failure> {
        let mut lists = Vec::new();
        match &job.options.write_baseline {
            Some(path) => lists.push((Source::Rewritten(path.clone()), Baseline::read_or_empty(path)?)),
            None => {
                for path in job.settings.baselines() {
                    lists.push((Source::File(path.to_owned()), Baseline::read(path)?));
                }
            }
        }
        if let Some(reference) = job.options.since.as_ref().filter(|_| !discovery.named.is_empty()) {
            lists.push((Source::Commit(reference.clone()), at_commit(reference, job, discovery, notices)?));
        }
        Ok(Gate { settings: job.settings, lists })
    }

    pub fn subjects(&self) -> Vec<&str> {
        let mut all: Vec<_> = self.lists.iter().flat_map(|(_, it)| it.entries()).map(|it| &*it.subject).collect();
        all.sort_unstable();
        all.dedup();
        all
    }

    pub fn files(&self) -> impl Iterator<Item = &Path> {
        self.lists.iter().filter_map(|(source, _)| match source {
            Source::File(path) | Source::Rewritten(path) => Some(path.as_path()),
            Source::Commit(_) => None,
        })
    }

    pub fn apply(
        self,
        findings: Vec<Finding>,
        subjects: &Subjects,
        scope: &Scope,
        is_complete: bool,
        notices: &mut Vec<Failure>,
    ) -> Result<Sifted, Failure> {
        let (mut sifted, mut is_accepted) = (Sifted::default(), vec![false; findings.len()]);
        for (source, mut baseline) in self.lists {
            match &source {
                Source::Rewritten(path) if is_complete => {
                    baseline = rewrite(path, &findings, subjects, scope)?;
                    notices.push(Failure::new(
                        path,
                        format!("written, with {}", count(baseline.entries().len(), "finding")),
                    ));
                }
                Source::Rewritten(path) => {
                    notices.push(Failure::new(path, "not written, because the check is incomplete"))
                }
                Source::File(_) | Source::Commit(_) => {}
            }
            let pairs = baseline.pair(&findings, subjects);
            for ((finding, pair), is_accepted) in findings.iter().zip(&pairs).zip(&mut is_accepted) {
                let Some(pair) = pair else { continue };
                *is_accepted = true;
                if let (Pair::Inherited(entry), true) = (pair, scope.shows(finding)) {
                    notices.push(passed_on(&source, &baseline.entries()[*entry], finding));
                }
            }
            if let (Source::File(_), true) = (&source, is_complete) {
                for entry in baseline.entries_but(pairs.iter().flatten().copied()) {
                    let file = baseline.locate(entry);
                    if scope.covers(&file, &entry.rule) && !self.settings.excludes(&file) {
                        sifted.stale += 1;
                        notices.push(stale(&file, entry));
                    }
                }
            }
        }
        for (finding, is_accepted) in findings.into_iter().zip(is_accepted) {
            if is_accepted { &mut sifted.accepted } else { &mut sifted.new }.push(finding);
        }
        Ok(sifted)
    }
}

/// Another run may have written the file since it was first read.
fn rewrite(path: &Path, findings: &[Finding], subjects: &Subjects, scope: &Scope) -> Result<Baseline, Failure> {
    let _lock = Lock::on(path)?;
    let mut baseline = Baseline::read_or_empty(path)?;
    baseline.update(findings, subjects, |finding| scope.shows(finding), |file, rule| scope.covers(file, rule));
    baseline.write(path)?;
    Ok(baseline)
}

/// What the same paths held then, by today's settings.
fn at_commit(reference: &str, job: Job, today: &Discovery, notices: &mut Vec<Failure>) -> Result<Baseline, Failure> {
    let snapshot = Snapshot::of(reference, &paths::common_folder(&today.named), notices)?;
    let discovery = discover(&today.named.iter().map(|path| snapshot.nearest_to(path)).collect::<Vec<_>>());
    let options = Options { loading: job.options.loading, ..Options::default() };
    let learned =
        Job { options: &options, sources: &Sources::default(), snapshot: Some(&snapshot), ..job }.run(&discovery);
    let errors = learned.problems.iter().filter(|(_, severity)| *severity == Severity::Error).map(|(it, _)| it);
    let mut unread: Vec<_> = errors.chain(&learned.crashes).map(|it| snapshot.today(&it.path)).collect();
    unread.sort();
    unread.dedup();
    let message = format!("could not all be checked as it is in `{reference}`, so its findings may count as new");
    notices.extend(unread.iter().filter(|it| !job.settings.excludes(it)).map(|path| Failure::new(path, &message)));
    Ok(Baseline::of(&learned.findings, snapshot.folder()).moved_to(snapshot.repository()))
}

fn passed_on(source: &Source, entry: &Entry, heir: &Finding) -> Failure {
    let (rule, old, new, file) = (&entry.rule, &entry.subject, &heir.subject, &entry.file);
    let package = &heir.package;
    let message = match source {
        Source::Commit(reference) => {
            format!("{rule} in `{new}` is not new: it was `{old}` in {file} at `{reference}`, and is renamed or moved")
        }
        Source::File(_) | Source::Rewritten(_) => format!(
            "the baseline entry for {rule} in `{old}` ({file}) passes to `{new}` in {package}, as renamed or moved; \
             --write-baseline records that"
        ),
    };
    Failure { pos: Some(heir.site.location.span.start), ..Failure::new(heir.site.location.path(), message) }
}

fn stale(file: &Path, Entry { rule, subject, .. }: &Entry) -> Failure {
    Failure::new(file, format!("stale baseline entry: {rule} in `{subject}` is gone; --write-baseline removes it"))
}
