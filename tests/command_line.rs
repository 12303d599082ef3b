//! Exit codes, selection, and which code a path stands for.

mod common;

use std::collections::BTreeSet;

use common::{LIMIT, MANIFEST, Project, QUEUE};

const STORE: &str = "pub struct Client { pub waiters: VecDeque<oneshot::Sender<String>> }\n";
const HANDLER: &str = "fn on_reply(client: &mut crate::store::Client, reply: String) {
    client.waiters.pop_front().map(|waiter| waiter.send(reply));
}\n";

#[test]
fn the_exit_status_follows_fail_on_in_every_format() {
    let project = Project::with(&[("clean.rs", "fn main() {}"), ("limit.rs", LIMIT)]);
    for format in ["human", "short", "json", "sarif", "github", "gitlab", "rustc"] {
        assert_eq!(project.run(&["--format", format, "clean.rs"]).status, 0);
        assert_eq!(project.run(&["--format", format, "limit.rs"]).status, 1);
    }
    assert_eq!(project.run(&["--fail-on", "error"]).status, 0);
    assert_eq!(project.run(&["--fail-on", "never"]).status, 0);
}

#[test]
fn an_incomplete_check_outranks_everything_and_still_reports() {
    let project = Project::with(&[("broken.rs", "fn a() {}\nfn b(first: u8, : u8) {}\n"), ("limit.rs", LIMIT)]);
    let run = project.run(&["--fail-on", "never", "--format", "short", ".", "missing"]);
    assert_eq!(run.status, 2);
    assert_contains!(
        run.stderr,
        "error: broken.rs:2:21: `fn b` cannot be parsed",
        "--exclude",
        "missing: cannot be opened"
    );
    assert_contains!(run.stdout, "limit.rs:2:20: warning[unexplained-serial-limit]");
}

#[test]
fn checking_nothing_is_an_error_unless_it_was_excluded() {
    let project = Project::with(&[("notes/a.txt", ""), ("limit.rs", LIMIT)]);
    assert_eq!(project.run(&["notes"]).status, 2);
    let run = project.run(&["limit.rs", "--exclude", "limit.*"]);
    assert_eq!(run.status, 0);
    assert_contains!(run.stderr, "every file is excluded");
}

#[test]
fn bad_usage_is_status_2_with_a_suggestion() {
    let project = Project::with(&[("limit.rs", LIMIT)]);
    for (arguments, hint) in [
        (["--select", "positional-replies"], "did you mean `positional-reply`?"),
        (["--explain", "mismatched-pops"], "mismatched-pop"),
        (["--exclude", "src/[a"], "src/[a"),
        (["--jobs", "0"], "--jobs"),
        (["--output", "limit.rs"], "is an input"),
        (["--list-assumptions", "--format=sarif"], "human, short and json"),
        (["--list-stores", "--format=sarif"], "human, short, json and mermaid"),
        (["--format", "mermaid"], "only for --list-stores"),
        (["--list-stores", "--list-assumptions"], "cannot be used with"),
        (["--why", "limit.rs"], "a file and a line"),
        (["--why", "gone.rs:1"], "cannot be opened"),
    ] {
        let run = project.run(&arguments);
        assert_eq!(run.status, 2);
        assert_contains!(run.stderr, hint);
    }
}

#[test]
fn rules_are_chosen_by_name_or_group() {
    let project = Project::with(&[("limit.rs", LIMIT), ("queue.rs", QUEUE)]);
    assert_eq!(project.sites(&["--select", "pairing"]), ["queue.rs:7 positional-reply"]);
    assert_eq!(project.sites(&["--ignore", "positional-reply,hygiene"]), ["limit.rs:2 unexplained-serial-limit"]);
    assert_contains!(project.run(&["--select", "limits", "--ignore", "limits"]).stderr, "no rule is left");
}

#[test]
fn a_manifest_stands_for_its_folder() {
    assert_eq!(
        Project::package(&[("src/lib.rs", LIMIT)]).sites(&["Cargo.toml"]),
        ["src/lib.rs:2 unexplained-serial-limit"]
    );
}

#[test]
fn a_skipped_file_of_a_package_is_checked_when_named() {
    let generated = format!("// @generated\nuse a;\n{LIMIT}");
    let project = Project::package(&[("src/lib.rs", ""), ("src/made.rs", &generated), ("src/.old/a.rs", LIMIT)]);
    assert_eq!(project.sites(&["src"]), [""; 0]);
    assert_eq!(project.sites(&["src/made.rs", "src/.old"]).len(), 2);
}

#[cfg(unix)]
#[test]
fn a_dangling_link_outside_the_paths_is_a_notice() {
    let project = Project::package(&[("src/lib.rs", "")]);
    std::os::unix::fs::symlink("nowhere", project.path("src/gone.rs")).unwrap();
    for (named, status, told) in [("src/lib.rs", 0, "notice: src/gone.rs"), ("src", 2, "error: src/gone.rs")] {
        let run = project.run(&[named]);
        assert_eq!((run.status, run.stderr.lines().count()), (status, 1));
        assert_contains!(run.stderr, told);
    }
}

#[test]
fn a_named_file_is_analysed_with_its_package() {
    let files = [
        ("src/lib.rs", "mod store; mod limit;"),
        ("src/store.rs", STORE),
        ("src/unreached.rs", HANDLER),
        ("src/limit.rs", LIMIT),
    ];
    let project = Project::package(&files);
    project.write("src/broken.rs", "fn (");
    for named in ["src/unreached.rs", "src/store.rs"] {
        assert_eq!(project.sites(&[named]), ["src/unreached.rs:2 positional-reply"]);
    }
    let run = project.run(&["src/lib.rs"]);
    assert_eq!(run.status, 0);
    assert_contains!(run.stderr, "notice: src/broken.rs:1:");
}

#[test]
fn included_and_relocated_files_join_their_module() {
    let root = "mod store { include!(\"parts/types.rs\"); }\n#[path = \"../lib/handler.rs\"] mod handler;";
    let project = Project::package(&[("src/lib.rs", root), ("src/parts/types.rs", STORE), ("lib/handler.rs", HANDLER)]);
    assert_eq!(project.sites(&[]), ["lib/handler.rs:2 positional-reply"]);
}

#[test]
fn an_included_path_may_be_put_together() {
    for path in ["concat!(\"parts\", \"/types.rs\",)", "std::concat!(env!(\"CARGO_MANIFEST_DIR\"), \"/gen/types.in\")"]
    {
        let root = format!("mod store {{ include!({path}); }} mod handler;");
        let place = if path.contains("env!") { "gen/types.in" } else { "src/parts/types.rs" };
        // A namesake, so that only the right module can tell which field is meant.
        let other = "pub struct Client { pub waiters: Vec<u8> }";
        let files = [("src/lib.rs", &root[..]), (place, STORE), ("src/handler.rs", HANDLER), ("src/other.rs", other)];
        assert_eq!(Project::package(&files).sites(&[]), ["src/handler.rs:2 positional-reply"], "{path}");
    }
}

#[test]
fn a_fragment_that_an_expression_includes_need_not_parse() {
    let root = "const TABLE: [u8; 2] = include!(\"data/table.rs\");";
    let project = Project::package(&[("src/lib.rs", root), ("src/data/table.rs", "[1, 2]")]);
    assert_eq!(project.run(&[]).status, 0);
    project.write("src/other_table.rs", "[1, 2]");
    assert_contains!(project.run(&[]).stderr, "error: src/other_table.rs");
}

#[test]
fn loose_files_in_a_package_are_checked_only_when_named() {
    let project = Project::package(&[("src/lib.rs", ""), ("fixtures/limit.rs", LIMIT)]);
    assert_eq!(project.run(&[]).status, 0);
    assert_eq!(project.sites(&["fixtures"]), ["fixtures/limit.rs:2 unexplained-serial-limit"]);
}

#[test]
fn test_code_is_left_alone_even_when_named() {
    let root = format!(
        "#[cfg(all(unix, test))] #[path = \"checks.rs\"] mod a;\n#[cfg(test)] mod b {{ {LIMIT} }}\n#[test] {LIMIT}"
    );
    let others = ["src/checks.rs", "tests/a.rs", "tests/common/mod.rs", "benches/a.rs", "examples/a.rs"]
        .map(|path| (path, LIMIT));
    let project = Project::package(&[&others[..], &[("src/lib.rs", &root)]].concat());
    assert_eq!(project.run(&[]).status, 0);
    let run = project.run(&["src/checks.rs", "tests/a.rs"]);
    assert_eq!((run.status, run.stderr.matches("is test code").count()), (0, 2));
    project.write("src/lib.rs", format!("#[cfg(any(test, unix))] {LIMIT}"));
    assert_eq!(project.sites(&["src/lib.rs"]).len(), 1);
}

#[test]
fn walking_skips_what_is_built_hidden_ignored_or_generated() {
    let generated = format!("// @generated by a tool\nuse a;\n{LIMIT}");
    let skipped = [("target/a.rs", LIMIT), (".cache/a.rs", LIMIT), ("out/a.rs", LIMIT), ("generated.rs", &generated)];
    let project =
        Project::with(&[&skipped[..], &[(".git/HEAD", ""), (".gitignore", "out/\n"), ("a.rs", LIMIT)]].concat());
    assert_eq!(project.sites(&[]), ["a.rs:2 unexplained-serial-limit"]);
    assert_eq!(project.sites(&["generated.rs", "out/a.rs"]).len(), 2);
}

#[test]
fn packages_of_a_workspace_do_not_merge() {
    let files =
        [("a/Cargo.toml", MANIFEST), ("a/src/store.rs", STORE), ("b/Cargo.toml", MANIFEST), ("b/src/lib.rs", QUEUE)];
    let project = Project::with(&[&files[..], &[("Cargo.toml", "[workspace]\n")]].concat());
    assert_eq!(project.sites(&[]), ["b/src/lib.rs:7 positional-reply"]);
    assert_eq!(project.sites(&["--exclude", "b/**"]), [""; 0]);
}

#[test]
fn completions_name_the_options_and_the_rules() {
    let run = Project::with(&[]).run(&["--completions", "bash"]);
    assert_eq!(run.status, 0);
    assert_contains!(run.stdout, "--write-baseline", "positional-reply");
}

#[test]
fn recommended_is_more_than_default_and_less_than_all() {
    let rules = Project::with(&[]).json(&["--list-rules"]);
    let count = |is_in: fn(&serde_json::Value) -> bool| common::each(&rules["rules"]).filter(|it| is_in(it)).count();
    let (default, recommended) = (count(|it| it["default"] != "off"), count(|it| it["recommended"] == true));
    assert_eq!(default, 15, "`default` never grows");
    assert!(default < recommended && recommended < count(|_| true));
    assert_eq!(Project::with(&[("a.rs", QUEUE)]).sites(&["--select", "recommended"]), ["a.rs:7 positional-reply"]);
}

#[test]
fn only_a_run_without_a_selection_is_told_of_recommended() {
    let project = Project::with(&[("a.rs", "fn main() {}")]);
    let plain = "serialcheck: no findings in 1 file; 0 stores checked";
    assert_eq!(project.run(&[]).stdout, format!("{plain}; `--select recommended` runs more rules\n"));
    assert_eq!(project.run(&["--select", "default"]).stdout, format!("{plain}\n"));
    project.write("serialcheck.toml", "select = [\"default\"]");
    assert_eq!(project.run(&[]).stdout, format!("{plain}\n"));
}

#[test]
fn output_never_overwrites_what_a_run_reads() {
    let project = Project::package(&[
        ("src/lib.rs", "include!(\"items.in\");"),
        ("src/items.in", "struct A;"),
        ("serialcheck.toml", "extend = \"base.toml\""),
        ("base.toml", "baseline = \"accepted\""),
    ]);
    project.run(&["--write-baseline", "accepted"]);
    for input in ["Cargo.toml", "serialcheck.toml", "base.toml", "accepted", "src/lib.rs", "src/items.in"] {
        let before = project.read(input);
        let run = project.run(&["--output", input]);
        assert_eq!((run.status, project.read(input)), (2, before));
        assert_contains!(run.stderr, "is an input");
    }
    assert_eq!(project.run(&["--list-rules", "--output", "Cargo.toml"]).status, 2);
}

#[test]
fn parsing_every_body_changes_no_finding() {
    let project = common::unmarked_fixtures(|text| text);
    let report = |more: &[&str]| project.run(&[&["--select", "all", "--format", "short"], more].concat()).stdout;
    let (on_demand, everything) = (report(&[]), report(&["--load-everything"]));
    let [on_demand, everything] = [&on_demand, &everything].map(|it| it.lines().collect::<BTreeSet<_>>());
    assert!(on_demand.len() > 100);
    assert_eq!(on_demand.symmetric_difference(&everything).collect::<Vec<_>>(), [&""; 0]);
}
