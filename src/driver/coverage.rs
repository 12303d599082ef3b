//! What a run checked, and what it could not.

use std::collections::BTreeSet;
use std::path::Path;

use rustc_hash::FxHashMap;

use super::Census;
use super::analysis::Learned;
use super::config::Settings;
use super::scope::Scope;
use crate::base::{Failure, Role, paths};
use crate::syntax::outline::Severity;
use crate::workspace::Discovery;

pub struct Coverage {
    pub files: usize,
    pub census: Census,
    pub failures: Vec<Failure>,
}

/// Counts the files and stores, and sorts what went wrong into failures of the check and notices.
pub fn account(
    learned: &Learned,
    discovery: &Discovery,
    scope: &Scope,
    settings: &Settings,
    notices: &mut Vec<Failure>,
) -> Coverage {
    let mut roles: FxHashMap<&Path, Role> = FxHashMap::default();
    for file in &learned.files {
        roles.entry(&file.path).and_modify(|role| *role = file.role.min(*role)).or_insert(file.role);
    }
    notices.extend(discovery.named.iter().filter_map(|path| match roles.get(path.as_path())? {
        Role::Production => None,
        Role::Test => {
            Some(Failure::new(path, "is test code, which only the test rules of the `hygiene` group look at"))
        }
        Role::Disabled => Some(Failure::new(path, "is under a `cfg` that never holds, and was not checked")),
    }));

    let (mut failures, mut unread, mut distant) = (BTreeSet::new(), BTreeSet::new(), BTreeSet::new());
    for (problem, severity) in learned.problems.iter().filter(|(it, _)| !settings.excludes(&it.path)) {
        match severity {
            _ if !scope.has_file(&problem.path) => distant.insert(problem.clone()),
            Severity::Error => failures.insert(with_way_out(problem)),
            Severity::Notice => unread.insert(problem.clone()),
        };
    }
    let is_wanted = |failure: &&Failure| !settings.excludes_file_or_folder(&failure.path);
    failures.extend(discovery.missing.iter().cloned());
    failures.extend(discovery.failures.iter().filter(is_wanted).map(with_way_out));
    failures.extend(learned.crashes.iter().cloned());
    let elsewhere = discovery.distant_failures.iter().filter(|it| !scope.is_under_named(&it.path));
    distant.extend(elsewhere.filter(is_wanted).cloned());

    let files = roles.keys().filter(|path| scope.has_file(path)).count();
    if files == 0 && failures.is_empty() {
        let given =
            if let [only] = &discovery.named[..] { only.clone() } else { paths::common_folder(&discovery.named) };
        if discovery.files.iter().any(|file| settings.excludes(file)) {
            notices.push(Failure::new(&given, "every file is excluded, so nothing was checked"));
        } else if discovery.files.is_empty() || roles.values().all(|role| *role < Role::Disabled) {
            failures.insert(Failure::new(&given, "no Rust files were found"));
        }
    }
    let census = Census { unread_items: unread.len(), ..count_stores(learned, scope) };
    notices.extend(unread.into_iter().chain(distant));
    if learned.crashes.is_empty() && !roles.is_empty() {
        let unseen: Vec<_> = discovery.unrelated.iter().chain(&learned.skipped).map(AsRef::as_ref).collect();
        notices.extend(settings.idle_vocabulary(&learned.matched_vocabulary, &unseen));
    }
    Coverage { files, census, failures: failures.into_iter().collect() }
}

fn count_stores(learned: &Learned, scope: &Scope) -> Census {
    let mut stores: Vec<_> = learned.census.iter().filter(|(at, _)| scope.has_file(at.path())).collect();
    // Two crates may share a file.
    stores.sort();
    stores.dedup_by(|a, b| a.0 == b.0);
    let unclear_stores = stores.iter().filter(|(_, is_understood)| !is_understood).count();
    Census { stores: stores.len(), unclear_stores, unread_items: 0 }
}

fn with_way_out(failure: &Failure) -> Failure {
    Failure { message: format!("{}; mend it, or leave it out with --exclude", failure.message), ..failure.clone() }
}
