//! A rewrite that keeps the behaviour keeps the verdict: each fixture has as many findings of each rule after it.
//!
//! To see the figures: `cargo test --test rewrites -- --nocapture`. These variables change the run:
//! - `REWRITES_SEEDS=20` tries that many seeds, and not one.
//! - `REWRITES_ONLY=rename` tries only the rewrites whose name holds that text.
//! - `REWRITES_BIN=path` checks another build of serialcheck.
//! - `REWRITES_KEEP=1` keeps every rewritten fixture, and not only those whose verdict changed.

mod case;
#[path = "../common/mod.rs"]
mod common;
mod control;
mod helpers;
mod layout;
mod macros;
mod names;
mod rename;
mod source;
mod stores;
mod unrelated;
mod walk;
mod wrappers;

use std::collections::{BTreeMap, BTreeSet};
use std::env;
use std::path::Path;
use std::process::Command;

use case::Case;
use common::{each, text};
use fastrand::Rng;
use rayon::prelude::*;

/// Leaves the case as it is if it has nothing to rewrite.
type Rewrite = fn(&mut Case, &mut Rng);

/// In an order in which they can be combined: none looks inside the macros that another has made.
const REWRITES: [(&str, Rewrite); 12] = [
    ("rename", rename::everything),
    ("unrelated-code", unrelated::add),
    ("control-flow", control::respell),
    ("store-helpers", helpers::extract_store_operations),
    ("timer-helpers", helpers::extract_timeouts),
    ("closure-accessor", wrappers::closure_accessor),
    ("deref-newtype", wrappers::deref_newtype),
    ("deep-helpers", helpers::push_bodies_down),
    ("members", layout::split_into_members),
    ("modules", layout::split_into_modules),
    ("expression-macros", macros::around_calls),
    ("item-macros", macros::around_impls),
];

fn mixed(case: &mut Case, random: &mut Rng) {
    for (_, rewrite) in REWRITES {
        if random.u8(..3) == 0 {
            rewrite(case, random);
        }
    }
}

/// How many findings each rule has, for each case that has any.
type Counts = BTreeMap<String, BTreeMap<String, usize>>;

fn check(cases: &[Case]) -> Counts {
    let folder = tempfile::tempdir().unwrap();
    cases.iter().for_each(|case| case.write_under(folder.path()));
    let binary = env::var_os("REWRITES_BIN").unwrap_or(env!("CARGO_BIN_EXE_serialcheck").into());
    let mut command = Command::new(std::path::absolute(binary).unwrap());
    let output = command.args(["--format", "json", "--select", "all"]).current_dir(folder.path()).output().unwrap();
    let report: serde_json::Value = serde_json::from_slice(&output.stdout)
        .unwrap_or_else(|_| panic!("no report: {}", String::from_utf8_lossy(&output.stderr)));
    assert!(each(&report["errors"]).count() == 0, "in {}: {:#}", folder.keep().display(), report["errors"]);
    let mut counts = Counts::new();
    for finding in each(&report["findings"]) {
        let case = text(&finding["path"]).split('/').take(2).collect::<Vec<_>>().join("/");
        *counts.entry(case).or_default().entry(text(&finding["rule"]).to_owned()).or_default() += 1;
    }
    counts
}

#[derive(Default)]
struct Tally {
    cases: usize,
    verdicts: usize,
    changed: Vec<String>,
}

fn rewrite_all(cases: &[Case], rewrite: Rewrite, seed: u64) -> Vec<Case> {
    let rewritten = cases.iter().filter_map(|original| {
        // Each case has its own stream, so that a new fixture does not change how the others are rewritten.
        let own_seed = original.name.bytes().fold(seed, |hash, byte| hash.wrapping_mul(257).wrapping_add(byte.into()));
        let mut case = original.clone();
        rewrite(&mut case, &mut Rng::with_seed(own_seed));
        (case != *original).then_some(case)
    });
    rewritten.collect()
}

/// A verdict is one rule's count in one case. Of the rules that are silent there, only the case's own is counted.
fn compare(before: &Counts, rewritten: &[Case], label: &str) -> Tally {
    let kept = Path::new(env!("CARGO_TARGET_TMPDIR")).join("rewrites").join(label);
    let _ = std::fs::remove_dir_all(&kept);
    let (after, none) = (check(rewritten), BTreeMap::new());
    let mut tally = Tally { cases: rewritten.len(), ..Tally::default() };
    for case in rewritten {
        let sides = [before, &after].map(|counts| counts.get(&case.name).unwrap_or(&none));
        let reporting = sides.iter().flat_map(|side| side.keys().map(String::as_str));
        let changed_so_far = tally.changed.len();
        for rule in reporting.chain([case.rule()]).collect::<BTreeSet<_>>() {
            tally.verdicts += 1;
            let [old, new] = sides.map(|side| side.get(rule).copied().unwrap_or(0));
            if old != new {
                let copy = kept.join(&case.name);
                tally.changed.push(format!("{label}: {}: {rule} {old} -> {new}, see {}", case.name, copy.display()));
            }
        }
        if tally.changed.len() > changed_so_far || env::var_os("REWRITES_KEEP").is_some() {
            case.write_under(&kept);
        }
    }
    tally
}

#[test]
fn rewrites_that_keep_the_behaviour_keep_the_verdicts() {
    let cases = case::all();
    let before = check(&cases);
    assert!(before.len() > cases.len() / 3, "only {} of {} fixtures have findings", before.len(), cases.len());
    let seeds: u64 = env::var("REWRITES_SEEDS").map_or(1, |count| count.parse().unwrap());
    let only = env::var("REWRITES_ONLY").unwrap_or_default();
    let chosen = REWRITES.into_iter().chain([("mixed", mixed as Rewrite)]).filter(|(name, _)| name.contains(&only));
    let runs: Vec<_> = chosen.flat_map(|(name, it)| (0..seeds).map(move |seed| (name, it, seed))).collect();
    assert!(!runs.is_empty(), "no rewrite is chosen");
    let run = |(name, rewrite, seed)| {
        let label = format!("{name}-{seed}");
        (compare(&before, &rewrite_all(&cases, rewrite, seed), &label), label)
    };
    let (tallies, labels): (Vec<_>, Vec<_>) = runs.into_par_iter().map(run).unzip();

    let changed: Vec<_> = tallies.iter().flat_map(|tally| &tally.changed).collect();
    changed.iter().for_each(|line| println!("{line}"));
    for (tally, label) in tallies.iter().zip(labels) {
        let held = tally.verdicts - tally.changed.len();
        println!("{label:22} {:4} fixtures, {held:4} of {:4} verdicts held", tally.cases, tally.verdicts);
        assert!(tally.cases >= 20, "{label} rewrites too few fixtures to show anything");
    }
    let verdicts: usize = tallies.iter().map(|tally| tally.verdicts).sum();
    let held = verdicts - changed.len();
    println!("{held} of {verdicts} verdicts held: {:.1} in 100", 100.0 * held as f64 / verdicts as f64);
    assert!(changed.is_empty(), "{} verdicts changed", changed.len());
}
