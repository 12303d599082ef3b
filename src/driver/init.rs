//! `--init`: a config and a baseline, with which the next run is clean.

use std::io::Write;
use std::path::{Path, PathBuf};

use super::config::{self, CONFIG_NAME};
use super::{Checker, ConfigSource, Options, Outcome, Progress};
use crate::base::{Failure, paths};

const BASELINE_NAME: &str = "serialcheck.baseline";

/// Writes both files or neither. The excludes among the options go into the config.
pub fn init(checker: &Checker, options: &Options, progress: Progress) -> Result<Outcome, Failure> {
    let folder = project_folder(options);
    let (config, baseline) = (folder.join(CONFIG_NAME), folder.join(BASELINE_NAME));
    let existing = [&config, &baseline].into_iter().find(|path| path.symlink_metadata().is_ok()).cloned();
    if let Some(path) = existing.or_else(|| config::config_in(&folder)) {
        let message = "is already set up, and --init overwrites nothing; --write-baseline renews a baseline";
        return Err(Failure::new(&path, message));
    }
    let text = config_text(&options.exclude);
    let options = Options {
        config: ConfigSource::Draft(config.clone(), text.clone()),
        write_baseline: Some(baseline.clone()),
        exclude: Vec::new(),
        ..options.clone()
    };
    let mut outcome = checker.check(&options, progress)?;
    if !outcome.failures.is_empty() {
        outcome.notices.push(Failure::new(&config, "not written, because the check is incomplete"));
        return Ok(outcome);
    }
    if let Err(error) = std::fs::File::create_new(&config).and_then(|mut file| file.write_all(text.as_bytes())) {
        // It would stop the next attempt.
        let _ = std::fs::remove_file(&baseline);
        return Err(Failure::new(&config, format!("cannot be written: {error}")));
    }
    outcome.notices.push(Failure::new(&config, "written; commit it and the baseline, and only new findings will fail"));
    Ok(outcome)
}

/// That of the nearest manifest, so that `--init src` leaves nothing in `src`.
fn project_folder(options: &Options) -> PathBuf {
    let named: Vec<_> = options.paths.iter().filter_map(|path| dunce::canonicalize(path).ok()).collect();
    let common = if named.is_empty() { options.working_folder.clone() } else { paths::common_folder(&named) };
    let top = paths::repository_root(&common).unwrap_or(Path::new(""));
    let mut above = common.ancestors().take_while(|folder| folder.starts_with(top));
    above.find(|folder| folder.join("Cargo.toml").is_file()).unwrap_or(&common).to_owned()
}

fn config_text(exclude: &[String]) -> String {
    let mut text = format!(
        "# `serialcheck --list-rules` shows the rules, and `serialcheck --explain RULE` describes one.\n\
         select = [\"recommended\"]\n\
         # The findings that are accepted for now. `serialcheck --write-baseline {BASELINE_NAME}` renews it.\n\
         baseline = \"{BASELINE_NAME}\"\n\
         # A workspace member's own config applies to its files.\n\
         member-configs = true\n"
    );
    if !exclude.is_empty() {
        text += &format!("exclude = {}\n", toml::Value::from(exclude.to_vec()));
    }
    text
}
