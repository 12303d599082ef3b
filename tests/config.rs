//! `serialcheck.toml` and Cargo metadata.

mod common;

use common::{LIMIT, MANIFEST, Project, QUEUE, manifest};

const BOTH: [&str; 2] = ["src/lib.rs:7 positional-reply", "src/limit.rs:2 unexplained-serial-limit"];

fn configured(config: &str) -> Project {
    Project::package(&[("serialcheck.toml", config), ("src/lib.rs", QUEUE), ("src/limit.rs", LIMIT)])
}

#[test]
fn select_replaces_while_ignore_and_exclude_add() {
    assert_eq!(configured("select = [\"limits\"]").sites(&[]), BOTH[1..]);
    assert_eq!(configured("select = [\"limits\"]").sites(&["--select", "pairing"]), BOTH[..1]);
    assert_eq!(configured("ignore = [\"limits\"]").sites(&["--ignore", "pairing"]), [""; 0]);
    assert_eq!(configured("exclude = [\"src/limit.rs\"]").sites(&["--exclude", "lib.rs"]), [""; 0]);
    assert_eq!(configured("select = [\"limits\"]").sites(&["--no-config"]), BOTH);
}

#[test]
fn levels_decide_what_fails() {
    assert_eq!(configured("fail-on = \"error\"").run(&[]).status, 0);
    assert_eq!(configured("fail-on = \"error\"").run(&["--fail-on", "warning"]).status, 1);
    let run = configured("fail-on = \"error\"\n[levels]\npositional-reply = \"error\"").run(&[]);
    assert_eq!(run.status, 1);
    assert_contains!(run.stdout, "error[positional-reply]");
}

#[test]
fn paths_in_it_are_relative_to_it() {
    let project = configured("exclude = [\"src/limit.rs\"]\nbaseline = \"accepted\"");
    project.run(&["--write-baseline", "accepted"]);
    assert_contains!(project.run_in("src", &[]).stdout, "serialcheck: no findings in 1 file, 1 baselined;");
}

#[test]
fn the_nearest_of_the_three_places_wins() {
    let files = [("app/Cargo.toml", MANIFEST), ("app/src/lib.rs", QUEUE), ("app/src/limit.rs", LIMIT)];
    let project = Project::with(&files);
    let count = || project.sites(&["app/src"]).len();
    project.write("Cargo.toml", "[workspace.metadata.serialcheck]\nignore = [\"all\"]");
    assert_eq!(count(), 0);
    project.write("app/Cargo.toml", format!("{MANIFEST}[package.metadata.serialcheck]\nignore = [\"limits\"]"));
    assert_eq!(count(), 1);
    project.write("app/serialcheck.toml", "");
    assert_eq!(count(), 2);
    assert_eq!(project.sites(&["--config", "Cargo.toml"]).len(), 0);
}

#[test]
fn a_mistake_is_named_with_its_place_and_the_nearest_word() {
    for (config, place, hint) in [
        ("\nexlude = []", ":2:1:", "unknown key `exlude`; did you mean `exclude`?"),
        ("select = [\"limit\"]", ":1:", "did you mean `limits`?"),
        ("fail-on = \"errors\"", ":1:11:", "did you mean `error`?"),
        ("[levels]\nlate-replies = \"error\"", ":2:1:", "did you mean `late-reply`?"),
        ("[levels]\nbroken-assumption = \"warning\"", ":2:1:", "always an error"),
        ("exclude = [\"src/[a\"]", ":1:", "src/[a"),
        ("resolver-types = [\"Ticket<T>\"]", ":1:", "`Ticket<T>` is not a plain path"),
        ("select = ", ":1:", ""),
    ] {
        let run = configured(config).run(&[]);
        assert_eq!(run.status, 2);
        assert_contains!(run.stderr, &format!("serialcheck.toml{place}"), hint);
    }
    let project = Project::package(&[("src/lib.rs", "")]);
    project.write("Cargo.toml", format!("{MANIFEST}[package.metadata.serialcheck]\nignor = []"));
    assert_contains!(project.run(&[]).stderr, "Cargo.toml:6:1: unknown key `ignor`; did you mean `ignore`?");
}

#[test]
fn a_project_can_name_its_own_resolvers_and_timeouts() {
    let code = "
struct Client { pending: HashMap<u64, bus::Ticket<String>> }
impl Client {
    async fn call(&mut self, id: u64) -> String {
        let (ticket, stub) = bus::pair();
        self.pending.insert(id, ticket);
        bus::within(LIMIT, stub).await
    }
    fn on_reply(&mut self, id: u64, reply: String) {
        self.pending.remove(&id).map(|ticket| ticket.punch(reply));
    }
}";
    let sites = |config| Project::package(&[("serialcheck.toml", config), ("src/lib.rs", code)]).sites(&[]);
    assert_eq!(sites(""), [""; 0]);
    assert_eq!(sites("resolver-types = [\"bus::Ticket\"]"), ["src/lib.rs:6 resolver-without-timeout"]);
    assert_eq!(
        sites("resolver-types = [\"Ticket\"]\ntimeout-functions = [\"bus::within\"]"),
        ["src/lib.rs:7 stale-waiter"]
    );
}

/// Members `a` and `b`, each with a queue.
fn workspace(root: &str, in_a: &str) -> Project {
    Project::with(&[
        ("Cargo.toml", "[workspace]\nmembers = [\"crates/*\"]"),
        ("serialcheck.toml", root),
        ("crates/a/Cargo.toml", &manifest("a", "")),
        ("crates/a/serialcheck.toml", in_a),
        ("crates/a/src/lib.rs", QUEUE),
        ("crates/b/Cargo.toml", &manifest("b", "[dependencies]\na = { path = \"../a\" }")),
        ("crates/b/src/lib.rs", QUEUE),
    ])
}

const IN_A: &str = "crates/a/src/lib.rs:7 positional-reply";
const IN_B: &str = "crates/b/src/lib.rs:7 positional-reply";
const MEMBERS: &str = "member-configs = true\n";

#[test]
fn a_members_config_is_passed_over_with_a_notice_unless_the_root_asks_for_it() {
    let project = workspace("", "not even TOML");
    assert_eq!(project.sites(&[]), [IN_A, IN_B]);
    assert_contains!(project.run(&[]).stderr, "notice: crates/a/serialcheck.toml:", "member-configs = true");
    for arguments in [&["--no-config"][..], &["--exclude", "crates/a"], &["crates/b"]] {
        assert_eq!(project.run(arguments).stderr, "");
    }
    assert_eq!(workspace(MEMBERS, "not even TOML").run(&[]).status, 2);
}

#[test]
fn a_members_config_applies_to_its_files_alone() {
    assert_eq!(workspace(MEMBERS, "ignore = [\"pairing\"]").sites(&[]), [IN_B]);
    assert_eq!(workspace(MEMBERS, "exclude = [\"src/\"]").sites(&[]), [IN_B]);
    assert_eq!(workspace(&format!("{MEMBERS}select = [\"limits\"]"), "").sites(&[]), [IN_A]);
    assert_eq!(workspace(&format!("{MEMBERS}exclude = [\"crates/a/src\"]"), "").sites(&[]), [IN_B]);
    assert_eq!(workspace(MEMBERS, "select = [\"limits\"]").sites(&["--select", "pairing"]), [IN_A, IN_B]);

    let strict = workspace(&format!("{MEMBERS}fail-on = \"never\""), "[levels]\npositional-reply = \"error\"");
    let run = strict.run(&["--format", "short"]);
    assert_eq!((run.status, run.stderr.as_str()), (1, ""));
    assert_contains!(run.stdout, "a/src/lib.rs:7:44: error", "b/src/lib.rs:7:44: warning");
    assert_eq!(strict.run(&["--exclude", "crates/a"]).status, 0);
}

#[test]
fn a_members_manifest_and_baseline_count_too() {
    let project = workspace(MEMBERS, "baseline = \"accepted\"");
    project.run_in("crates/a", &["--write-baseline", "accepted"]);
    assert_eq!(project.sites(&[]), [IN_B]);
    project.write("crates/b/Cargo.toml", manifest("b", "[package.metadata.serialcheck]\nignore = [\"all\"]"));
    assert_eq!(project.sites(&[]), [""; 0]);
}

#[test]
fn extend_inherits_with_each_path_relative_to_its_own_config() {
    let root = "select = [\"limits\"]\nfail-on = \"never\"\nexclude = [\"crates/a/src/old.rs\"]";
    let project = workspace(root, "extend = \"../../serialcheck.toml\"\nselect = [\"pairing\"]");
    project.write("crates/a/src/old.rs", QUEUE);
    assert_eq!((project.sites(&["crates/a"]), project.run(&["crates/a"]).status), (vec![IN_A.to_owned()], 0));
    project.write("crates/a/serialcheck.toml", "extend = \"../../serialcheck.toml\"");
    assert_eq!(project.sites(&["crates/a"]), [""; 0]);
}

#[test]
fn extend_names_a_circle_or_a_missing_file() {
    for (root, problem) in
        [("extend = \"crates/a/serialcheck.toml\"", "leads back"), ("extend = \"x\"", "cannot be opened")]
    {
        let run = workspace(root, "extend = \"../../serialcheck.toml\"").run(&["crates/a"]);
        assert_eq!(run.status, 2);
        assert_contains!(run.stderr, "error: serialcheck.toml: extends", problem);
    }
}

#[test]
fn per_path_ignores_hide_some_rules_in_some_paths() {
    let sites = |table: &str| workspace(&format!("{MEMBERS}[per-path-ignores]\n{table}"), "").sites(&[]);
    assert_eq!(sites("\"crates/a/**\" = [\"pairing\"]"), [IN_B]);
    assert_eq!(sites("\"crates/a/**\" = [\"limits\"]\n\"b/\" = [\"positional-reply\"]"), [IN_A]);
    assert_contains!(configured("[per-path-ignores]\nsrc = [\"pairng\"]").run(&[]).stderr, ":2:", "`pairing`?");

    let project = configured("[per-path-ignores]\nsrc = [\"all\"]");
    project.write("src/limit.rs", "// serialcheck: allow(late-reply)");
    assert_eq!(project.sites(&[]), ["src/limit.rs:1 invalid-directive"]);
}

#[test]
fn vocabulary_that_matches_nothing_gets_a_notice_if_the_run_saw_everything() {
    let project =
        workspace(&format!("{MEMBERS}resolver-types = [\"bus::Ticket\"]\ntimeout-functions = [\"witin\"]"), "");
    project.write("crates/c/Cargo.toml", manifest("c", ""));
    project.write("crates/c/src/lib.rs", "pub struct Desk { open: HashMap<u64, bus::Ticket> }");
    let stderr = project.run(&[]).stderr;
    assert_eq!(stderr.lines().count(), 1, "{stderr}");
    assert_contains!(stderr, "notice: serialcheck.toml: `witin` in `timeout-functions` matches nothing");
    assert_eq!(project.run(&["crates/b"]).stderr, "");
}

#[cfg(unix)]
#[test]
fn a_named_config_may_be_a_pipe() {
    let (reader, mut writer) = std::io::pipe().unwrap();
    std::io::Write::write_all(&mut writer, b"exclude = [\"src/limit.rs\"]").unwrap();
    drop(writer);
    let output =
        configured("").command(&["--config", "/dev/stdin", "--format", "short"]).stdin(reader).output().unwrap();
    let stdout = String::from_utf8(output.stdout).unwrap();
    assert_eq!((output.status.code(), stdout.lines().count()), (Some(1), 1));
    assert_contains!(stdout, "src/lib.rs:7:44");
}
