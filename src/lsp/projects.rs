//! What is checked, and the latest result for each.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::watch::Watch;
use crate::base::Failure;
use crate::driver::{Checker, Options, Outcome};

pub struct Projects {
    pub checker: Checker,
    pub watch: Watch,
    options: Options,
    /// By root. Each is a run of its own, with its own config.
    checked: BTreeMap<PathBuf, Checked>,
}

struct Checked {
    result: Result<Outcome, Failure>,
    has_inventory: bool,
}

impl Projects {
    pub fn new(checker: Checker, options: Options) -> Projects {
        Projects { checker, watch: Watch::default(), options, checked: BTreeMap::new() }
    }

    pub fn has_roots(&self, roots: &BTreeSet<PathBuf>) -> bool {
        self.checked.keys().eq(roots)
    }

    pub fn check(&mut self, roots: BTreeSet<PathBuf>) {
        self.checked.clear();
        for root in roots {
            let started = SystemTime::now();
            let result = run(&self.checker, &root, self.options.clone());
            let (inputs, failures) = match &result {
                Ok(outcome) => (&outcome.inputs[..], &outcome.failures[..]),
                Err(failure) => (&[][..], std::slice::from_ref(failure)),
            };
            for path in inputs.iter().chain(failures.iter().map(|it| &it.path)).chain([&root]) {
                self.watch.add(path, &root, started);
            }
            self.checked.insert(root, Checked { result, has_inventory: false });
        }
    }

    pub fn results(&self) -> Vec<&Result<Outcome, Failure>> {
        self.checked.values().map(|checked| &checked.result).collect()
    }

    /// That of the innermost root around the file, with that root.
    pub fn outcome<'a>(&self, file: &'a Path) -> Option<(&'a Path, &Outcome)> {
        let (root, checked) = file.ancestors().find_map(|root| Some((root, self.checked.get(root)?)))?;
        Some((root, checked.result.as_ref().ok()?))
    }

    /// The inventory runs rules that are not selected, so it waits until a hover needs it.
    pub fn add_inventory(&mut self, file: &Path) {
        let Some((root, _)) = self.outcome(file) else { return };
        if let Some(checked) = self.checked.get_mut(root).filter(|checked| !checked.has_inventory) {
            let result = run(&self.checker, root, Options { inventory: true, ..self.options.clone() });
            *checked = Checked { result, has_inventory: true };
        }
    }
}

fn run(checker: &Checker, root: &Path, options: Options) -> Result<Outcome, Failure> {
    Failure::catch(root, || checker.check(&Options { paths: vec![root.to_owned()], ..options }, &|| {}))?
}
