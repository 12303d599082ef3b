//! `--init`.

mod common;

use common::{Project, QUEUE, manifest};

const WRITTEN: [&str; 2] = ["serialcheck.toml", "serialcheck.baseline"];

fn written(project: &Project) -> [bool; 2] {
    WRITTEN.map(|name| project.path(name).exists())
}

#[test]
fn after_it_only_new_findings_fail() {
    let project = Project::package(&[("src/lib.rs", QUEUE)]);
    assert_eq!(project.run_in("src", &["--init"]).status, 0);
    assert_contains!(project.read(WRITTEN[0]), "select = [\"recommended\"]", "member-configs = true");
    let run = project.run(&["--fail-on-stale"]);
    assert_eq!((run.status, run.stderr.as_str()), (0, ""));
    project.write("src/new.rs", QUEUE.replace("Client", "Modem"));
    assert_eq!(project.sites(&[]), ["src/new.rs:7 positional-reply"]);
}

#[test]
fn the_baseline_follows_the_members_configs() {
    let project = Project::with(&[
        ("Cargo.toml", "[workspace]\nmembers = [\"a\"]"),
        ("a/Cargo.toml", &manifest("a", "[package.metadata.serialcheck]\nselect = [\"limits\"]")),
        ("a/src/lib.rs", QUEUE),
    ]);
    assert_contains!(project.run(&["--init"]).stderr, "with 0 findings");
    assert_eq!(project.run(&["--fail-on-stale"]).status, 0);
}

#[test]
fn it_overwrites_and_hides_nothing() {
    let in_manifest = manifest("demo", "[package.metadata.serialcheck]");
    for (name, text) in [(WRITTEN[0], "# mine"), (WRITTEN[1], "# mine"), ("Cargo.toml", &in_manifest)] {
        let project = Project::package(&[("src/lib.rs", QUEUE), (name, text)]);
        let run = project.run(&["--init"]);
        assert_eq!((run.status, project.read(name).as_str()), (2, text));
        assert_contains!(run.stderr, name, "overwrites nothing");
        assert_eq!(written(&project), WRITTEN.map(|it| it == name));
    }
}

#[test]
fn an_incomplete_check_writes_nothing_and_its_way_out_is_kept() {
    let project = Project::package(&[("src/lib.rs", QUEUE), ("src/template.rs", "fn {{name}}(")]);
    assert_eq!((project.run(&["--init"]).status, written(&project)), (2, [false; 2]));
    assert_eq!((project.run(&["--init", "--exclude", "src/template.rs"]).status, written(&project)), (0, [true; 2]));
    assert_eq!(project.run(&[]).status, 0);
}
