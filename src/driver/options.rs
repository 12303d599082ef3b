//! What is asked of one check.

use std::path::PathBuf;

use super::FailOn;
use crate::hir::Loading;
use crate::rules::Selector;

/// What is set here outranks the config. docs/reference.md describes the flags of the same names.
#[derive(Clone, Default)]
pub struct Options {
    pub paths: Vec<PathBuf>,
    /// Absolute. `exclude` is relative to it.
    pub working_folder: PathBuf,
    pub config: ConfigSource,
    pub select: Option<Vec<Selector>>,
    pub ignore: Vec<Selector>,
    pub exclude: Vec<String>,
    pub fail_on: Option<FailOn>,
    pub baseline: Option<PathBuf>,
    pub write_baseline: Option<PathBuf>,
    pub since: Option<String>,
    /// Whether to describe every store, limit and timer, which runs every rule about stores.
    pub inventory: bool,
    /// The function whose graph and summary to print.
    pub dump: Option<String>,
    pub loading: Loading,
}

#[derive(Clone, Default)]
pub enum ConfigSource {
    /// The first above the paths.
    #[default]
    Search,
    File(PathBuf),
    /// One that is yet to be written there.
    Draft(PathBuf, String),
    None,
}
