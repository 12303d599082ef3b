//! Analyses each group of packages as one program, and gathers what is learned.

use std::path::{Path, PathBuf};

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::config::{Profile, Settings};
use super::findings::{put_in_order, run_rules};
use super::history::Snapshot;
use super::load::load;
use super::sources::{Reader, Sources};
use super::stores::Mention;
use super::subjects::Subjects;
use super::{Assumption, Options, Progress};
use crate::base::{Failure, Location, Name, Role};
use crate::hir::{self, Program};
use crate::protocol::Model;
use crate::rules::{self, Finding, OtherEntry, StoreEntry};
use crate::syntax::outline::Severity;
use crate::syntax::{DIRECTIVE_MARK, Member, Mount};
use crate::workspace::{Discovery, Group};

#[derive(Clone, Copy)]
pub struct Job<'a> {
    pub options: &'a Options,
    pub settings: &'a Settings,
    pub sources: &'a Sources,
    pub progress: Progress<'a>,
    /// If the files are those of an earlier commit.
    pub snapshot: Option<&'a Snapshot>,
    /// Those whose declarations to look for.
    pub subjects: &'a [&'a str],
}

/// All that was learned, in the given paths or not.
#[derive(Default)]
pub struct Learned {
    pub findings: Vec<Finding>,
    /// Where the findings were that directives silenced.
    pub suppressed: Vec<Location>,
    /// The same for the inventory, with those of the rules that are not selected.
    pub silenced: Vec<Mention>,
    pub assumptions: Vec<Assumption>,
    /// In each package, a parent comes before its modules.
    pub files: Vec<File>,
    pub problems: Vec<(Failure, Severity)>,
    /// The folders of groups whose analysis failed as a whole.
    pub crashes: Vec<Failure>,
    /// The folders of the packages that were left out, because nothing in them would be shown.
    pub skipped: Vec<PathBuf>,
    /// Each store, and whether it is fully understood.
    pub census: Vec<(Location, bool)>,
    /// With the names of their packages.
    pub stores: Vec<(String, StoreEntry)>,
    pub others: Vec<OtherEntry>,
    pub matched_vocabulary: Vec<Vec<Name>>,
    pub subjects: Subjects,
    pub dump: String,
}

pub struct File {
    pub path: PathBuf,
    pub role: Role,
    pub origin: Origin,
}

/// What makes a file a part of its package.
pub enum Origin {
    /// The manifest in this folder, or its conventions.
    Package(PathBuf),
    /// A `mod` line in this file.
    Module(PathBuf),
    /// An `include!` in this file.
    Include(PathBuf),
    Loose,
}

impl Job<'_> {
    pub fn run(self, discovery: &Discovery) -> Learned {
        let mut learned = self.groups(&discovery.groups, discovery, &|_| false);
        // A file outside every package is no loose file if a package has it as a module.
        let taken: FxHashSet<_> = learned.files.iter().map(|file| file.path.as_path()).collect();
        let loose = self.groups(&discovery.loose, discovery, &|path| taken.contains(path));
        learned = learned.merge(loose);
        put_in_order(&mut learned.findings);
        learned.others.sort_by(|a, b| (&a.location, a.kind).cmp(&(&b.location, b.kind)));
        learned.others.dedup_by(|a, b| (&a.location, a.kind) == (&b.location, b.kind));
        learned
    }

    pub fn profile(&self, path: &Path) -> &Profile {
        match self.snapshot {
            Some(snapshot) => self.settings.at(&snapshot.today(path)),
            None => self.settings.at(path),
        }
    }

    fn groups(self, groups: &[Group], discovery: &Discovery, is_taken: &(dyn Fn(&Path) -> bool + Sync)) -> Learned {
        let learned = groups.par_iter().with_max_len(1).map(|group| {
            let folders = group.iter().map(|package| package.folder.clone());
            let mut found = group.iter().flat_map(|package| discovery.files_under(&package.folder)).peekable();
            if found.peek().is_some() && !found.any(|file| self.may_show(file)) {
                return Learned { skipped: folders.collect(), ..Learned::default() };
            }
            let first = group.first().map(|package| package.folder.as_path()).unwrap_or(Path::new(""));
            Failure::catch(first, || self.group(group, is_taken))
                .unwrap_or_else(|crash| Learned { crashes: vec![crash], ..Learned::default() })
        });
        learned.reduce(Learned::default, Learned::merge)
    }

    /// No exclude hides a broken assumption or an invalid directive.
    fn may_show(self, file: &Path) -> bool {
        let today = self.snapshot.map(|snapshot| snapshot.today(file));
        !self.settings.excludes(today.as_deref().unwrap_or(file))
            || self.sources.text(file).is_ok_and(|text| text.contains(DIRECTIVE_MARK))
    }

    fn group(self, group: &Group, is_taken: &(dyn Fn(&Path) -> bool + Sync)) -> Learned {
        let profiles: Vec<_> = group.iter().map(|package| self.profile(&package.folder)).collect();
        let rules = Profile::rules_of(&profiles);
        let indexed = if rules.iter().any(|rule| rule.reads_tests()) { Role::Test } else { Role::Production };
        let packages = load(group, &Reader { sources: self.sources, indexed, progress: self.progress }, is_taken);
        let program = Program::new(&packages, indexed, self.options.loading);
        let mut learned = Model::of(&program, &Profile::vocabulary_of(&profiles), |model| {
            let inventory = self.options.inventory.then(|| rules::inventory(model));
            let census = rules::census(model);
            let mut learned = Learned { census, ..run_rules(model, &packages, &rules, self) };
            learned.dump = self.options.dump.as_ref().map(|name| rules::dump(model, name)).unwrap_or_default();
            if let Some(inventory) = inventory {
                let named = |store: StoreEntry| Some((packages.get(store.package)?.name.clone(), store));
                learned.stores = inventory.stores.into_iter().filter_map(named).collect();
                learned.others = inventory.others;
            }
            learned.subjects = Subjects::find(&program, model.directives(), self.subjects);
            learned.matched_vocabulary = model.matched_vocabulary();
            learned.problems = model.problems();
            learned
        });
        for (index, package) in packages.iter().enumerate() {
            learned.add_files(package, group.get(index).map(|it| it.folder.as_path()));
        }
        drop(program);
        // The report need not wait for the memory to be freed.
        rayon::spawn(move || drop(packages));
        learned
    }
}

impl Learned {
    /// A loose crate has no folder.
    fn add_files(&mut self, package: &hir::Package, folder: Option<&Path>) {
        let path = |member: &Member| member.file.source.path.clone();
        for member in package.members.iter().filter(|it| it.file.is_written()) {
            let origin = match (&member.mount, folder) {
                (Mount::Module { parent, .. }, _) => Origin::Module(path(&package.members[*parent])),
                (Mount::Included { parent, .. }, _) => Origin::Include(path(&package.members[*parent])),
                (Mount::Root { .. }, Some(folder)) => Origin::Package(folder.to_owned()),
                (Mount::Root { .. } | Mount::Unreached { .. }, _) => Origin::Loose,
            };
            self.files.push(File { path: path(member), role: member.role, origin });
            if member.role < Role::Disabled {
                let file = &member.file;
                self.problems.extend(file.failure.iter().map(|failure| (failure.clone(), Severity::Error)));
                self.problems.extend(file.outline.problems.iter().map(|it| (file.describe(it), it.severity)));
            }
        }
    }

    fn merge(mut self, other: Learned) -> Learned {
        self.findings.extend(other.findings);
        self.suppressed.extend(other.suppressed);
        self.silenced.extend(other.silenced);
        self.assumptions.extend(other.assumptions);
        self.files.extend(other.files);
        self.problems.extend(other.problems);
        self.crashes.extend(other.crashes);
        self.skipped.extend(other.skipped);
        self.census.extend(other.census);
        self.stores.extend(other.stores);
        self.others.extend(other.others);
        self.matched_vocabulary.extend(other.matched_vocabulary);
        self.subjects.merge(other.subjects);
        self.dump += &other.dump;
        self
    }
}
