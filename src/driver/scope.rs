//! Paths choose what is reported, not what is known.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;

use super::analysis::{File, Learned, Origin};
use super::config::Settings;
use crate::base::Role;
use crate::rules::{Finding, Runs};
use crate::workspace::{Discovery, is_generated};

pub struct Scope<'a> {
    named: &'a [PathBuf],
    /// Hidden, ignored and generated files are not among them, nor those that no build has.
    files: FxHashSet<PathBuf>,
    settings: &'a Settings,
}

impl<'a> Scope<'a> {
    pub fn new(discovery: &'a Discovery, settings: &'a Settings, learned: &Learned) -> Self {
        let mut scope = Scope { named: &discovery.named, files: discovery.files.iter().cloned().collect(), settings };
        let (disabled, built): (Vec<&File>, Vec<&File>) =
            learned.files.iter().partition(|it| it.role == Role::Disabled);
        for file in &built {
            if !scope.files.contains(&file.path) && scope.adopts(file) && !is_generated(&file.path) {
                scope.files.insert(file.path.clone());
            }
        }
        for file in disabled.into_iter().filter(|file| built.iter().all(|it| it.path != file.path)) {
            scope.files.remove(&file.path);
        }
        scope
    }

    /// rustc also reads files that no walk finds: behind a link or a `#[path]`, or with another extension.
    fn adopts(&self, file: &File) -> bool {
        let was_passed_over = self.is_under_named(&file.path) && file.path.extension().is_some_and(|it| it == "rs");
        !was_passed_over
            && match &file.origin {
                Origin::Package(folder) => self.is_under_named(folder),
                // To name a file is not to name its modules.
                Origin::Module(parent) => {
                    self.has_file(parent) && (self.named.binary_search(parent).is_err() || self.is_in_named(parent))
                }
                Origin::Include(parent) => self.has_file(parent),
                Origin::Loose => false,
            }
    }

    pub fn shows(&self, finding: &Finding) -> bool {
        let site = finding.site.location.path();
        let is_skipped = self.is_under_named(site) && !self.files.contains(site);
        let is_hidden = is_skipped || self.settings.excludes(site) || self.settings.ignores(site, finding.rule);
        (finding.rule.runs == Runs::Always || !is_hidden)
            && finding.labels().chain(&finding.steps).any(|label| self.files.contains(label.location.path()))
    }

    pub fn has_file(&self, path: &Path) -> bool {
        self.files.contains(path) && !self.settings.excludes(path)
    }

    /// Whether this run would have shown a finding of the rule there. The file need not exist any more.
    pub fn covers(&self, path: &Path, rule: &str) -> bool {
        (self.is_under_named(path) || self.files.contains(path))
            && self.settings.at(path).rules.iter().any(|it| it.name == rule)
    }

    fn is_in_named(&self, file: &Path) -> bool {
        file.parent().is_some_and(|folder| self.is_under_named(folder))
    }

    pub fn is_under_named(&self, path: &Path) -> bool {
        path.ancestors().any(|above| self.named.binary_search_by(|named| named.as_path().cmp(above)).is_ok())
    }
}
