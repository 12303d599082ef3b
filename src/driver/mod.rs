//! One check, from the paths and options to what the user is to be told. Nothing here prints.

mod analysis;
mod assumptions;
mod baseline;
mod config;
mod coverage;
mod directives;
mod findings;
mod gate;
mod history;
mod init;
mod load;
mod options;
mod outcome;
mod scope;
mod sources;
mod stores;
mod subjects;

use std::num::NonZeroUsize;
use std::path::Path;

use self::analysis::Job;
pub use self::assumptions::{Assumption, Status};
pub use self::config::{CONFIG_NAME, FailOn, Settings};
use self::gate::Gate;
pub use self::init::init;
pub use self::options::{ConfigSource, Options};
pub use self::outcome::{Census, Outcome};
use self::scope::Scope;
use self::sources::Sources;
pub use self::stores::{Judgement, Store, Verdict};
use crate::base::{Failure, paths};
use crate::syntax::STACK_BYTES;
use crate::workspace::discover;

/// Each thread reserves a large stack.
const MAX_THREADS: usize = 256;

/// Called after each file is read.
pub type Progress<'a> = &'a (dyn Fn() + Sync);

pub struct Checker {
    pool: rayon::ThreadPool,
    sources: Sources,
}

impl Checker {
    /// Without a number, it has a thread for each core.
    pub fn new(threads: Option<NonZeroUsize>) -> Result<Checker, Failure> {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads.map_or(0, usize::from).min(MAX_THREADS));
        let pool = pool.stack_size(STACK_BYTES).build().map_err(|error| Failure::new(Path::new("--jobs"), error))?;
        Ok(Checker { pool, sources: Sources::default() })
    }

    /// For a process that checks again and again: a file is parsed anew only when its text has changed.
    pub fn with_cache(self) -> Checker {
        Checker { sources: self.sources.with_cache(), ..self }
    }

    /// Checks `text` in place of the file on disk, or that file again for `None`. The path has its links resolved.
    pub fn set_text(&mut self, path: &Path, text: Option<String>) {
        self.sources.set_text(path, text);
    }

    /// Fails if it cannot start, as with a bad config. Files that cannot be checked are part of the outcome.
    pub fn check(&self, options: &Options, progress: Progress) -> Result<Outcome, Failure> {
        self.pool.install(|| check(options, &self.sources, progress))
    }
}

fn check(options: &Options, sources: &Sources, progress: Progress) -> Result<Outcome, Failure> {
    let discovery = discover(&options.paths);
    let mut notices = Vec::new();
    let settings = Settings::new(options, &discovery, &mut notices)?;
    let job = Job { options, settings: &settings, sources, progress, snapshot: None, subjects: &[] };
    let gate = Gate::open(job, &discovery, &mut notices)?;
    let mut learned = Job { subjects: &gate.subjects(), ..job }.run(&discovery);

    let scope = Scope::new(&discovery, &settings, &learned);
    let coverage = coverage::account(&learned, &discovery, &scope, &settings, &mut notices);
    let inputs = learned.files.iter().map(|it| it.path.as_path()).chain(settings.files()).chain(gate.files());
    let inputs = inputs.map(Path::to_owned).collect();
    let findings = std::mem::take(&mut learned.findings);
    let sifted = gate.apply(findings, &learned.subjects, &scope, coverage.failures.is_empty(), &mut notices)?;
    let stores = stores::judge(learned.stores, &sifted, &learned.silenced, &scope, &settings);

    let mut assumptions: Vec<_> =
        learned.assumptions.into_iter().filter(|it| scope.has_file(it.location.path())).collect();
    assumptions.sort();
    assumptions.dedup();
    let checked = paths::common_folder(&discovery.named);
    Ok(Outcome {
        findings: sifted.new.into_iter().filter(|finding| scope.shows(finding)).collect(),
        failures: coverage.failures,
        notices,
        assumptions,
        stores,
        others: learned.others,
        dump: learned.dump,
        files: coverage.files,
        census: coverage.census,
        suppressed: learned.suppressed.iter().filter(|site| scope.has_file(site.path())).count(),
        baselined: sifted.accepted.iter().filter(|finding| scope.shows(finding)).count(),
        stale: sifted.stale,
        inputs,
        repository_root: paths::repository_root(&checked).unwrap_or(&options.working_folder).to_owned(),
        settings,
    })
}
