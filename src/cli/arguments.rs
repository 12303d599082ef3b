//! The command line.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use clap::builder::{PossibleValue, TypedValueParser};
use clap::{ColorChoice, Parser, ValueHint};

use crate::driver::{ConfigSource, FailOn, Options};
use crate::hir::Loading;
use crate::report::{Format, Line, View};
use crate::rules::{RULES, Selector};

const EXIT_STATUS: &str = "Exit status: 0 clean, 1 findings at or above --fail-on, 2 the check is incomplete.";

const SET_BY_INIT: [&str; 9] =
    ["config", "no_config", "select", "ignore", "fail_on", "baseline", "write_baseline", "since", "view"];

/// What has no meaning for a server, which takes its paths from the editor and writes no report.
const NOT_FOR_LSP: [&str; 11] = [
    "paths",
    "format",
    "output",
    "write_baseline",
    "fail_on_stale",
    "since",
    "init",
    "view",
    "explain",
    "list_rules",
    "completions",
];

/// Finds code that is right only while one request is in flight, or only while every reply arrives.
#[derive(Parser)]
#[command(name = "serialcheck", version, after_help = EXIT_STATUS, max_term_width = 110)]
pub struct Cli {
    /// Files or folders to report on. Their whole workspace is analysed [default: .]
    #[arg(value_name = "PATH", value_hint = ValueHint::AnyPath)]
    pub paths: Vec<PathBuf>,

    /// The form of the report
    #[arg(long, value_enum, default_value_t = Format::Human)]
    pub format: Format,

    /// Write the report to FILE, and still print the human text
    #[arg(long, value_name = "FILE")]
    pub output: Option<PathBuf>,

    /// Run only these rules or groups, `default`, `recommended` or `all`, comma-separated
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = SelectorParser, hide_possible_values = true)]
    pub select: Option<Vec<Selector>>,

    /// Do not run these rules or groups
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = SelectorParser, hide_possible_values = true)]
    pub ignore: Vec<Selector>,

    /// The lowest level that gives exit status 1 [default: warning]
    #[arg(long, value_enum, value_name = "LEVEL")]
    pub fail_on: Option<FailOn>,

    /// Report nothing in the paths that match, written as in .gitignore. May be repeated
    #[arg(long, value_name = "GLOB")]
    pub exclude: Vec<String>,

    /// Use this config, and search for none
    #[arg(long, value_name = "FILE", conflicts_with = "no_config")]
    pub config: Option<PathBuf>,

    /// Use no config
    #[arg(long)]
    pub no_config: bool,

    /// Hide the findings that FILE lists
    #[arg(long, value_name = "FILE")]
    pub baseline: Option<PathBuf>,

    /// List today's findings in FILE, so that only new ones fail
    #[arg(long, value_name = "FILE", conflicts_with = "view")]
    pub write_baseline: Option<PathBuf>,

    /// Give exit status 1 if a baseline entry has no finding
    #[arg(long)]
    pub fail_on_stale: bool,

    /// Fail only on findings that the git commit REF does not have
    #[arg(long, value_name = "REF", conflicts_with = "write_baseline")]
    pub since: Option<String>,

    /// Write serialcheck.toml and a baseline, so that only new findings fail. Overwrites nothing
    #[arg(long, conflicts_with_all = SET_BY_INIT)]
    pub init: bool,

    /// Run as a language server on standard input and output
    #[arg(long, conflicts_with_all = NOT_FOR_LSP)]
    pub lsp: bool,

    /// Print what a rule reports, and how to mend it
    #[arg(long, value_name = "RULE", value_parser = RULES.map(|rule| rule.name), hide_possible_values = true)]
    pub explain: Option<String>,

    /// Print the rules
    #[arg(long)]
    pub list_rules: bool,

    /// Print every directive and explained limit, with its reason and whether it holds
    #[arg(long, group = "view")]
    pub list_assumptions: bool,

    /// Print every store that was found, with its sites and each rule's verdict
    #[arg(long, group = "view")]
    pub list_stores: bool,

    /// Print what is known about the store, wait, limit or timer there, and why each rule spoke or kept silent
    #[arg(long, value_name = "FILE:LINE", group = "view")]
    pub why: Option<Line>,

    /// Print a function's graph and summary
    #[arg(long, value_name = "FUNCTION", group = "view", hide = true)]
    pub dump: Option<String>,

    /// Parse every body, to show that parsing on demand loses nothing
    #[arg(long, hide = true)]
    pub load_everything: bool,

    /// When to use colour
    #[arg(long, value_enum, value_name = "WHEN", default_value_t = ColorChoice::Auto)]
    pub color: ColorChoice,

    /// The number of threads [default: one for each core]
    #[arg(long, value_name = "N")]
    pub jobs: Option<NonZeroUsize>,

    /// Print a completion script for SHELL
    #[arg(long, value_enum, value_name = "SHELL")]
    pub completions: Option<clap_complete::Shell>,
}

impl Cli {
    pub fn view(&self) -> View<'_> {
        match &self.why {
            Some(line) => View::Why(line),
            None if self.list_stores => View::Stores,
            None if self.list_assumptions => View::Assumptions,
            None if self.dump.is_some() => View::Dump,
            None => View::Findings,
        }
    }

    pub fn options(&self, working_folder: &Path) -> Options {
        let paths: Vec<_> = self.paths.iter().chain(self.why.as_ref().map(|line| &line.path)).cloned().collect();
        Options {
            paths: if paths.is_empty() { vec![".".into()] } else { paths },
            working_folder: working_folder.to_owned(),
            config: match &self.config {
                Some(path) => ConfigSource::File(path.clone()),
                None if self.no_config => ConfigSource::None,
                None => ConfigSource::Search,
            },
            select: self.select.clone(),
            ignore: self.ignore.clone(),
            exclude: self.exclude.clone(),
            fail_on: self.fail_on,
            baseline: self.baseline.clone(),
            write_baseline: self.write_baseline.clone(),
            since: self.since.clone(),
            inventory: matches!(self.view(), View::Stores | View::Why(_)),
            dump: self.dump.clone(),
            loading: if self.load_everything { Loading::Everything } else { Loading::OnDemand },
        }
    }
}

/// Parses with the config's own error message, and still offers the words to shell completion.
#[derive(Clone)]
struct SelectorParser;

impl TypedValueParser for SelectorParser {
    type Value = Selector;

    fn parse_ref(
        &self,
        command: &clap::Command,
        arg: Option<&clap::Arg>,
        word: &std::ffi::OsStr,
    ) -> Result<Selector, clap::Error> {
        str::parse::<Selector>.parse_ref(command, arg, word)
    }

    fn possible_values(&self) -> Option<Box<dyn Iterator<Item = PossibleValue> + '_>> {
        let words: std::collections::BTreeSet<_> = Selector::words().collect();
        Some(Box::new(words.into_iter().map(PossibleValue::new)))
    }
}
