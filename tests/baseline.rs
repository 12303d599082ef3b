//! `--write-baseline` and `--baseline`.

mod common;

use std::process::Stdio;

use common::{LIMIT, Project, QUEUE, manifest};

/// A released format. It must stay readable, so never regenerate it.
const VERSION_1: &str = include_str!("golden/baseline-v1.txt");

fn project() -> Project {
    Project::package(&[("src/lib.rs", QUEUE), ("src/한글 100%.rs", LIMIT)])
}

fn baselined() -> Project {
    let project = project();
    assert_eq!(project.run(&["--write-baseline", "accepted"]).status, 0);
    project
}

#[test]
fn version_1_is_written_and_read() {
    assert_eq!(baselined().read("accepted"), VERSION_1);
    for stored in [VERSION_1.to_owned(), format!("\u{feff}{}", VERSION_1.replace('\n', "\r\n"))] {
        let project = project();
        project.write("accepted", stored);
        let run = project.run(&["--baseline", "accepted", "--format", "json"]);
        assert_eq!((run.status, run.stderr.as_str(), &run.json()["summary"]["baselined"]), (0, "", &2.into()));
    }
}

#[test]
fn it_survives_moved_code_reformatting_and_another_working_folder() {
    let project = baselined();
    project.write("src/lib.rs", "mod client;");
    project.write("src/client.rs", format!("\n\n{}", QUEUE.replace('\n', " ")));
    let run = project.run_in("src", &["--baseline", "../accepted"]);
    assert_eq!((run.status, run.stderr.as_str()), (0, ""));
}

#[test]
fn only_the_new_finding_fails_even_beside_a_namesake() {
    let project = baselined();
    project.write("src/a.rs", LIMIT);
    assert_eq!(project.sites(&["--baseline", "accepted"]), ["src/a.rs:2 unexplained-serial-limit"]);
}

#[test]
fn a_stale_entry_is_a_notice_only_where_the_run_looked() {
    let project = baselined();
    project.write("src/lib.rs", "");
    let run = project.run(&["--baseline", "accepted"]);
    assert_eq!(run.status, 0);
    assert_contains!(run.stderr, "src/lib.rs: stale baseline entry: positional-reply in `Client.waiters`");
    assert_eq!(project.run(&["--baseline", "accepted", "--select", "limits"]).stderr, "");
    assert_eq!(project.run(&["--baseline", "accepted", "src/한글 100%.rs"]).stderr, "");
}

#[test]
fn writing_over_some_paths_or_rules_keeps_the_other_entries() {
    let project = baselined();
    project.run(&["--write-baseline", "accepted", "--select", "limits"]);
    assert_eq!(project.read("accepted"), VERSION_1);
    project.write("src/lib.rs", "");
    project.run(&["--write-baseline", "accepted", "src/lib.rs"]);
    let expected: String = VERSION_1.split_inclusive('\n').filter(|line| !line.contains("positional-reply")).collect();
    assert_eq!(project.read("accepted"), expected);
}

#[test]
fn namesakes_keep_their_own_entries_as_others_come_and_go() {
    let project = baselined();
    project.write("src/a.rs", LIMIT);
    project.run(&["--write-baseline", "accepted", "src/a.rs"]);
    let run = project.run(&["--baseline", "accepted"]);
    assert_eq!((run.status, run.stderr.as_str()), (0, ""));

    project.run(&["--write-baseline", "accepted"]);
    project.write("src/a.rs", "");
    assert_contains!(project.run(&["--baseline", "accepted"]).stderr, "src/a.rs: stale");
    project.run(&["--write-baseline", "accepted", "src/a.rs"]);
    let run = project.run(&["--baseline", "accepted"]);
    assert_eq!((run.status, run.stderr.as_str()), (0, ""));
}

#[cfg(unix)]
#[test]
fn writing_keeps_the_files_mode() {
    use std::os::unix::fs::PermissionsExt;
    let project = baselined();
    std::fs::set_permissions(project.path("accepted"), PermissionsExt::from_mode(0o640)).unwrap();
    project.run(&["--write-baseline", "accepted"]);
    assert_eq!(project.path("accepted").metadata().unwrap().permissions().mode() & 0o777, 0o640);
}

#[test]
fn an_incomplete_check_writes_nothing() {
    let project = baselined();
    project.write("src/lib.rs", "fn (");
    assert_eq!(project.run(&["--write-baseline", "accepted"]).status, 2);
    assert_eq!(project.read("accepted"), VERSION_1);
}

#[test]
fn a_corrupt_or_newer_file_is_an_error_and_is_kept() {
    for (stored, cause) in [
        (VERSION_1.replace("version 1", "version 2"), "accepted:1:1: is a version 2 baseline"),
        (VERSION_1[..VERSION_1.len() - 5].to_owned(), "accepted:4:1: is a corrupt baseline"),
        ("[package]".to_owned(), "is not a baseline"),
    ] {
        for option in ["--baseline", "--write-baseline"] {
            let project = project();
            project.write("accepted", &stored);
            let run = project.run(&[option, "accepted"]);
            assert_eq!((run.status, project.read("accepted")), (2, stored.clone()));
            assert_contains!(run.stderr, cause);
        }
    }
    assert_eq!(project().run(&["--baseline", "missing"]).status, 2);
}

#[test]
fn an_invalid_directive_cannot_be_baselined() {
    let project = Project::with(&[("a.rs", "// serialcheck: allow(positional-reply)\n")]);
    assert_eq!(project.run(&["--write-baseline", "accepted"]).status, 1);
    assert_eq!(project.sites(&["--baseline", "accepted"]), ["a.rs:1 invalid-directive"]);
}

#[test]
fn a_baseline_that_release_0_1_0_wrote_still_applies() {
    let files = include_str!("golden/workspace.txt").split("==> ").filter_map(|part| part.split_once('\n'));
    let project = Project::with(&files.chain([(".git/HEAD", "")]).collect::<Vec<_>>());
    let released = include_str!("golden/workspace-0.1.0.baseline");
    project.write("accepted", released);
    // The rules of that release.
    let select = ["--select", "default,hygiene"];
    let run = project.run(&[&select[..], &["--baseline", "accepted", "--fail-on-stale"]].concat());
    assert_eq!((run.status, run.stderr.as_str()), (0, ""), "{}", run.stdout);
    project.run(&[&select[..], &["--write-baseline", "accepted"]].concat());
    assert_eq!(project.read("accepted"), released);
}

#[test]
fn a_stale_entry_fails_on_request() {
    let project = baselined();
    let status = |more: &[&str]| project.run(&[&["--baseline", "accepted", "--fail-on-stale"], more].concat()).status;
    assert_eq!(status(&[]), 0);
    project.write("src/lib.rs", "");
    assert_eq!([status(&[]), status(&["--select", "limits"]), status(&["--exclude", "lib.rs"])], [1, 0, 0]);
    assert_eq!(project.json(&["--baseline", "accepted"])["summary"]["stale"], 1);
}

#[test]
fn a_renamed_store_keeps_its_entry_with_a_notice_until_it_is_written_again() {
    let project = baselined();
    project.edit("src/lib.rs", "waiters", "callers");
    let run = project.run(&["--baseline", "accepted", "--fail-on-stale"]);
    assert_eq!((run.status, run.stderr.lines().count()), (0, 1));
    assert_contains!(run.stderr, "src/lib.rs:7:44:", "`Client.waiters` (src/lib.rs) passes to `Client.callers`");
    project.run(&["--write-baseline", "accepted"]);
    assert!(!project.read("accepted").contains("waiters"));
    assert_eq!(project.run(&["--baseline", "accepted"]).stderr, "");
}

#[test]
fn of_a_renamed_store_and_a_new_one_the_new_one_fails() {
    let project = baselined();
    let new = QUEUE.replace("Client", "Modem").replace("waiters", "line");
    project.write("src/lib.rs", new + &QUEUE.replace("waiters", "waiting"));
    assert_eq!(project.sites(&["--baseline", "accepted"]), ["src/lib.rs:7 positional-reply"]);
}

#[test]
fn a_store_can_be_renamed_beside_a_namesake_but_not_replaced() {
    let project = Project::package(&[("src/lib.rs", "mod a; mod b;"), ("src/a.rs", QUEUE), ("src/b.rs", QUEUE)]);
    project.run(&["--write-baseline", "accepted"]);
    project.edit("src/a.rs", "waiters", "callers");
    assert_eq!(project.sites(&["--baseline", "accepted"]), [""; 0]);
    project.write("src/a.rs", QUEUE.replace("Client", "Modem") + "pub struct Client { waiters: usize }");
    assert_eq!(project.sites(&["--baseline", "accepted"]), ["src/a.rs:7 positional-reply"]);
}

#[test]
fn a_run_on_one_member_cannot_use_the_entries_of_another() {
    let project = Project::with(&[
        ("Cargo.toml", "[workspace]\nmembers = [\"*\"]"),
        ("a/Cargo.toml", &manifest("a", "")),
        ("a/src/client.rs", QUEUE),
        ("b/Cargo.toml", &manifest("b", "")),
    ]);
    project.run(&["--write-baseline", "accepted"]);
    project.write("b/src/lib.rs", QUEUE);
    assert_eq!(project.sites(&["--baseline", "accepted", "b"]), ["b/src/lib.rs:7 positional-reply"]);
    project.rename("a/src/client.rs", "a/src/lib.rs");
    assert_eq!(project.sites(&["--baseline", "accepted", "b"]), ["b/src/lib.rs:7 positional-reply"]);
}

#[test]
fn a_loose_file_can_move() {
    let project = Project::with(&[("a.rs", QUEUE)]);
    project.run(&["--write-baseline", "accepted"]);
    project.rename("a.rs", "tools/b.rs");
    assert_eq!(project.run(&["--baseline", "accepted", "--fail-on-stale"]).status, 0);
}

#[test]
fn runs_that_write_at_once_lose_no_entries() {
    let project = Project::with(&[]);
    let files: Vec<_> = (0..16).map(|number| format!("code/{number}.rs")).collect();
    files.iter().for_each(|file| project.write(file, QUEUE));
    let start = |file: &String| {
        let mut command = project.command(&["--write-baseline", "accepted", file]);
        command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap()
    };
    for mut run in files.iter().map(start).collect::<Vec<_>>() {
        assert!(run.wait().unwrap().success());
    }
    assert_eq!(project.read("accepted").matches("positional-reply").count(), files.len());
    assert_eq!(project.path("").read_dir().unwrap().count(), 2, "a lock or a draft was left behind");
}
