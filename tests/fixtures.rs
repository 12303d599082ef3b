//! Every rule runs on every fixture. `//~ rule` marks each line on which it must report.
//! `//~ ^rule` marks a line that one of its findings must show as a related location; a finding may show others too.

mod common;

use std::collections::BTreeSet;

use common::{Project, each, fixtures, text, unmarked_fixtures};

/// Each mark as `path:line rule`, or `path:line ^rule`.
fn marks() -> BTreeSet<String> {
    let mut marks = BTreeSet::new();
    for (path, text) in fixtures() {
        for (line, number) in text.lines().zip(1..) {
            let rules = line.split_once("//~").into_iter().flat_map(|(_, rules)| rules.split_whitespace());
            marks.extend(rules.map(|rule| format!("{path}:{number} {rule}")));
        }
    }
    marks
}

fn marked_sites() -> BTreeSet<String> {
    marks().into_iter().filter(|mark| !mark.contains(" ^")).collect()
}

#[test]
fn findings_are_exactly_the_marked_ones() {
    let found: BTreeSet<_> = unmarked_fixtures(|text| text).sites(&["--select", "all"]).into_iter().collect();
    let marked = marked_sites();
    let (missed, noisy): (Vec<_>, Vec<_>) = (marked.difference(&found).collect(), found.difference(&marked).collect());
    assert!(missed.is_empty() && noisy.is_empty(), "missed: {missed:#?}\nnoisy: {noisy:#?}");
}

#[test]
fn findings_show_the_marked_related_locations() {
    let report = unmarked_fixtures(|text| text).json(&["--select", "all"]);
    let mut shown = BTreeSet::new();
    for finding in each(&report["findings"]) {
        let rule = text(&finding["rule"]);
        shown.extend(each(&finding["related"]).map(|it| format!("{}:{} ^{rule}", text(&it["path"]), it["line"])));
    }
    let marked: BTreeSet<_> = marks().into_iter().filter(|mark| mark.contains(" ^")).collect();
    let missed: Vec<_> = marked.difference(&shown).collect();
    assert!(!marked.is_empty() && missed.is_empty(), "not shown: {missed:#?}");
}

#[test]
fn loading_every_body_changes_no_byte() {
    let project = unmarked_fixtures(|text| text);
    for rules in ["default", "recommended", "all"] {
        let arguments = ["--format", "json", "--select", rules];
        let on_demand = project.run(&arguments);
        assert!(each(&on_demand.json()["findings"]).count() > 100);
        let everything = project.run(&[&arguments[..], &["--load-everything"]].concat());
        let first = on_demand.stdout.lines().zip(everything.stdout.lines()).find(|(one, other)| one != other);
        assert!(on_demand.stdout == everything.stdout, "with {rules}, first at {first:#?}{}", everything.stderr);
    }
}

#[test]
fn each_rule_has_a_faulty_fixture_and_a_clean_one() {
    let (marked, files) = (marked_sites(), fixtures());
    let is_clean = |path: &str| path.contains("_fixed") || path.contains("/clean_");
    for rule in each(&Project::with(&[]).json(&["--list-rules"])["rules"]).map(|rule| text(&rule["name"])) {
        let folder = format!("{rule}/");
        let own: Vec<_> = marked.iter().filter(|site| site.starts_with(&folder) && site.ends_with(rule)).collect();
        assert!(!own.is_empty() && !own.iter().any(|site| is_clean(site)), "{rule}: {own:?}");
        assert!(files.iter().any(|(path, _)| path.starts_with(&folder) && is_clean(path)), "{rule} has no clean twin");
    }
}

#[test]
fn the_payment_story_shows_its_arithmetic() {
    let project = unmarked_fixtures(|text| text);
    let [before, after] =
        ["before", "after"].map(|it| project.run(&["--select", "all", &format!("payment-story/{it}.rs")]).stdout);
    assert_contains!(before, "700ms - 300ms = 400ms", "delay of 700ms", "timeout of 300ms");
    assert_contains!(after, "read 1s + inquiry 1s = 2s, but the caller allows 2s", "2000ms", "─ inquiry 1s");
}

#[test]
fn alternatives_do_not_add_up_in_a_deadlines_message() {
    let code = "async fn call(link: &Link, timeout: Duration) {
        match time::timeout(timeout, link.greet()).await {
            Ok(true) => time::timeout(timeout, link.new_way()).await,
            _ => time::timeout(timeout, link.old_way()).await,
        };
    }";
    assert_contains!(Project::with(&[("a.rs", code)]).run(&[]).stdout, "can take 2 × `timeout`");
}

#[test]
fn the_fixed_download_queue_is_clean() {
    let project = unmarked_fixtures(|text| text);
    assert_eq!(project.run(&["--select", "all", "downloads/fixed.rs"]).status, 0);
    assert_eq!(project.run(&["downloads/faulty.rs"]).status, 1);
}
