//! What one check has to tell.

use std::path::PathBuf;

use super::{Assumption, Settings, Store};
use crate::base::Failure;
use crate::rules::{Finding, OtherEntry};

pub struct Outcome {
    pub settings: Settings,
    /// Those to show, in order.
    pub findings: Vec<Finding>,
    /// Any of these makes the check incomplete.
    pub failures: Vec<Failure>,
    pub notices: Vec<Failure>,
    pub assumptions: Vec<Assumption>,
    /// If the inventory was asked for: every store of the packages that were analysed, in order.
    pub stores: Vec<Store>,
    /// Likewise, their limits and timers.
    pub others: Vec<OtherEntry>,
    pub dump: String,
    pub files: usize,
    pub census: Census,
    pub suppressed: usize,
    pub baselined: usize,
    /// The baseline entries that have no finding.
    pub stale: usize,
    /// The sources, configs and baselines that were read.
    pub inputs: Vec<PathBuf>,
    /// Or the working folder, outside a repository.
    pub repository_root: PathBuf,
}

/// How much a clean run is worth.
#[derive(Clone, Copy, Default)]
pub struct Census {
    pub stores: usize,
    /// Those of them that were not fully understood.
    pub unclear_stores: usize,
    /// Items and bodies that may be valid Rust, but could not be parsed.
    pub unread_items: usize,
}

impl Outcome {
    pub fn has_failing_findings(&self) -> bool {
        self.findings.iter().any(|it| self.settings.at(it.site.location.path()).fail_on.includes(it.level))
    }
}
