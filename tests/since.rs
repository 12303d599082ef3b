//! `--since`. `pull_requests.rs` has how findings are matched.

mod common;

use common::{Project, QUEUE};

fn committed(files: &[(&str, &str)]) -> Project {
    let project = Project::package(files);
    project.commit();
    project
}

#[test]
fn it_reads_the_commit_and_leaves_the_work_tree_and_the_index_alone() {
    let project = committed(&[("src/lib.rs", QUEUE)]);
    project.write("src/staged.rs", QUEUE.replace("Client", "Staged"));
    project.git(&["add", "src/staged.rs"]);
    project.write("src/untracked.rs", QUEUE.replace("Client", "Untracked"));
    let state = || {
        let entries = walkdir::WalkDir::new(project.path("")).sort_by_file_name().into_iter();
        let stamp = |path: std::path::PathBuf| (path.metadata().unwrap().modified().unwrap(), path);
        entries.map(|entry| stamp(entry.unwrap().into_path())).collect::<Vec<_>>()
    };
    let before = state();
    let new = ["src/staged.rs:7 positional-reply", "src/untracked.rs:7 positional-reply"];
    assert_eq!(project.sites(&["--since", "HEAD"]), new);
    assert_eq!(project.run_in("src", &["--since", "main", "lib.rs"]).status, 0);
    assert_eq!(state(), before);
}

#[test]
fn the_commit_is_checked_with_todays_config() {
    let project = committed(&[("src/lib.rs", QUEUE), ("serialcheck.toml", "select = [\"limits\"]")]);
    project.write("serialcheck.toml", "select = [\"pairing\"]");
    let run = project.run(&["--since", "HEAD", "--format", "json"]);
    assert_eq!((run.status, &run.json()["summary"]["baselined"]), (0, &1.into()));
}

#[test]
fn a_named_file_may_be_new_or_renamed() {
    let project = committed(&[("src/lib.rs", "mod a;"), ("src/a.rs", QUEUE)]);
    project.rename("src/a.rs", "src/net/b.rs");
    project.write("src/net/c.rs", QUEUE.replace("Client", "Modem"));
    assert_eq!(project.sites(&["--since", "HEAD", "src/net"]), ["src/net/c.rs:7 positional-reply"]);
}

#[cfg(unix)]
#[test]
fn included_linked_and_loose_files_of_the_commit_count() {
    let project = Project::with(&[
        ("app/Cargo.toml", common::MANIFEST),
        ("app/src/lib.rs", "include!(\"outer.in\"); mod linked;"),
        ("app/src/outer.in", "mod inner { include!(\"한 글.txt\"); }"),
        ("app/src/한 글.txt", QUEUE),
        ("shared/linked.txt", &QUEUE.replace("Client", "Linked")),
        ("tools/loose.rs", QUEUE),
    ]);
    std::os::unix::fs::symlink("../../shared/linked.txt", project.path("app/src/linked.rs")).unwrap();
    project.commit();
    let run = project.run(&["--since", "HEAD", "--format", "json"]);
    assert_eq!((run.status, run.stderr.as_str(), &run.json()["summary"]["baselined"]), (0, "", &3.into()));
}

#[test]
fn a_submodules_findings_are_not_new() {
    let (inner, project) = (committed(&[("src/lib.rs", QUEUE)]), committed(&[("src/lib.rs", "")]));
    project.git(&["submodule", "add", inner.path("").to_str().unwrap(), "inner"]);
    project.commit();
    assert_eq!(project.run(&["--since", "HEAD"]).status, 0);
    assert_eq!(project.sites(&["--since", "HEAD~"]), ["inner/src/lib.rs:7 positional-reply"]);
}

#[test]
fn a_file_that_did_not_parse_then_is_a_notice() {
    let project = committed(&[("src/lib.rs", &format!("{QUEUE}}}"))]);
    project.write("src/lib.rs", QUEUE);
    let run = project.run(&["--since", "HEAD"]);
    assert_eq!(run.status, 1);
    assert_contains!(run.stderr, "notice: src/lib.rs: could not all be checked as it is in `HEAD`");
}

#[test]
fn each_obstacle_is_named_with_its_cure() {
    let project = committed(&[("src/lib.rs", QUEUE)]);
    project.commit();
    let elsewhere = Project::with(&[("plain/a.rs", QUEUE)]);
    let origin = format!("file://{}", project.path("").display());
    elsewhere.git(&["clone", "--depth=1", &origin, "shallow"]);
    for (run, cure) in [
        (project.run(&["--since", "mian"]), "git knows no commit `mian`; check the spelling, or `git fetch`"),
        (project.run(&["--since=--all"]), "git knows no commit `--all`"),
        (elsewhere.run_in("shallow", &["--since", "HEAD~"]), "git fetch --unshallow"),
        (
            elsewhere.run_in("plain", &["--since", "HEAD"]),
            "not in one git repository; check a clone, or use --baseline",
        ),
    ] {
        assert_eq!(run.status, 2);
        assert_contains!(run.stderr, "error: --since: ", cure);
    }
    let output = project.command(&["--since", "HEAD"]).env("PATH", project.path("src")).output().unwrap();
    assert_eq!(output.status.code(), Some(2));
    assert_contains!(String::from_utf8_lossy(&output.stderr), "git is not on the PATH; install it");
}
