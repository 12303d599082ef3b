//! It checks the files that Cargo and rustc would.

mod common;

use common::{Project, QUEUE, each, manifest, text};

/// The files with a finding. Each of `queues` holds a faulty queue.
fn reported(others: &[(&str, &str)], queues: &[&str], arguments: &[&str]) -> Vec<String> {
    let project = Project::package(others);
    queues.iter().for_each(|path| project.write(path, QUEUE));
    files_with_findings(&project, arguments)
}

fn files_with_findings(project: &Project, arguments: &[&str]) -> Vec<String> {
    let report = project.json(arguments);
    assert_eq!(report["errors"], serde_json::json!([]));
    each(&report["findings"]).map(|it| text(&it["path"]).to_owned()).collect()
}

#[test]
fn a_member_or_module_may_be_called_target() {
    let others = [
        ("crates/target/Cargo.toml", &*manifest("target", "")),
        ("ports/target/arm/Cargo.toml", &manifest("arm", "")),
        ("src/lib.rs", "mod target { mod linux; }"),
    ];
    let own = ["crates/target/src/lib.rs", "ports/target/arm/src/lib.rs", "src/target/linux.rs"];
    assert_eq!(reported(&others, &own, &[]), own);
}

#[test]
fn vendored_packages_and_caches_are_skipped_unless_named() {
    let others = [
        ("src/lib.rs", ""),
        ("third/dep/Cargo.toml", &*manifest("dep", "")),
        ("third/dep/.cargo-checksum.json", "{}"),
        ("out/CACHEDIR.TAG", "Signature: 8a477f597d28d172789f06886806bc55"),
        ("out/package/Cargo.toml", &manifest("copy", "")),
        ("target/package/copy/Cargo.toml", &manifest("copy", "")),
    ];
    let queues = ["third/dep/src/lib.rs", "out/package/src/lib.rs", "target/package/copy/src/lib.rs"];
    assert_eq!(reported(&others, &queues, &[]), [""; 0]);
    assert_eq!(reported(&others, &queues, &["third/dep"]), queues[..1]);
}

#[cfg(unix)]
#[test]
fn a_linked_module_belongs_to_the_package_that_links_it() {
    let project = Project::with(&[
        ("app/Cargo.toml", &manifest("app", "")),
        ("app/src/lib.rs", "mod file; mod folder;"),
        ("shared/file.rs", QUEUE),
        ("shared/folder/mod.rs", "mod inner;"),
        ("shared/folder/inner.rs", QUEUE),
    ]);
    for name in ["file.rs", "folder"] {
        std::os::unix::fs::symlink(format!("../../shared/{name}"), project.path(&format!("app/src/{name}"))).unwrap();
    }
    for named in [".", "app", "app/src"] {
        assert_eq!(files_with_findings(&project, &[named]), ["shared/file.rs", "shared/folder/inner.rs"]);
        assert!(each(&project.json(&["--list-stores", named])["stores"]).all(|it| it["package"] == "app"));
    }
    assert_eq!(files_with_findings(&project, &["app/src/lib.rs"]), [""; 0]);
}

#[test]
fn an_included_file_need_not_end_in_rs() {
    let root = [("src/lib.rs", "include!(\"client.in\"); #[path = \"other.txt\"] mod other;")];
    let queues = ["src/client.in", "src/other.txt", "src/unused.in"];
    assert_eq!(reported(&root, &queues, &[]), queues[..2]);
    assert_eq!(reported(&root, &queues, &["--exclude", "*.in"]), queues[1..2]);
}

#[test]
fn every_branch_of_cfg_select_is_read_but_that_for_tests() {
    let root = format!("cfg_select! {{ test => {{ mod mock; }} unix => {{ mod unix; }} _ => {{ {QUEUE} }} }}");
    assert_eq!(reported(&[("src/lib.rs", &root)], &["src/mock.rs", "src/unix.rs"], &[]), ["src/lib.rs", "src/unix.rs"]);
}

#[test]
fn every_conditional_path_is_followed_in_its_own_build() {
    let root = r#"
        #[cfg_attr(unix, path = "../os/unix.rs")]
        #[cfg_attr(windows, path = "../os/windows.rs")]
        mod os;
        #[cfg_attr(test, path = "mock.rs")]
        mod link;"#;
    let queues = ["os/unix.rs", "os/windows.rs", "src/link.rs", "src/mock.rs"];
    assert_eq!(reported(&[("src/lib.rs", root)], &queues, &[]), queues[..3]);
}

#[test]
fn a_path_on_an_inline_module_moves_its_children() {
    let root = [("src/lib.rs", "#[path = \"../parts\"] mod outer { mod a; #[path = \"c.rs\"] mod b; }")];
    let queues = ["parts/a.rs", "parts/c.rs", "parts/b.rs"];
    assert_eq!(reported(&root, &queues, &[]), queues[..2]);
}

#[test]
fn cfg_is_evaluated_with_its_literals() {
    for (predicate, is_built) in [
        ("false", false),
        ("any()", false),
        ("all(true, test)", false),
        ("any(false, unix)", true),
        ("not(false)", true),
    ] {
        let root = format!("#[cfg({predicate})] mod a; #[cfg({predicate})] mod b {{ {QUEUE} }}");
        assert_eq!(
            reported(&[("src/lib.rs", &root)], &["src/a.rs"], &[]).len(),
            2 * usize::from(is_built),
            "{predicate}"
        );
    }
}

#[test]
fn a_module_that_no_build_has_need_not_parse() {
    let project = Project::package(&[("src/lib.rs", "#[cfg(false)] mod draft;"), ("src/draft.rs", "fn (")]);
    let run = project.run(&["--format", "json"]);
    assert_eq!((run.status, run.stderr.as_str(), &run.json()["summary"]["files"]), (0, "", &1.into()));
    let run = project.run(&["src/draft.rs"]);
    assert_eq!(run.status, 0);
    assert_contains!(run.stderr, "notice: src/draft.rs: is under a `cfg` that never holds");
}

#[test]
fn the_manifest_chooses_the_build_script() {
    let queues = ["build.rs", "tools/make.rs"];
    for (key, expected) in [("", &queues[..1]), ("build = false", &[]), ("build = \"tools/make.rs\"", &queues[1..])] {
        assert_eq!(reported(&[("Cargo.toml", &manifest("demo", key)), ("src/lib.rs", "")], &queues, &[]), expected);
    }
}

#[test]
fn without_autotests_only_declared_tests_are_read() {
    let project = Project::package(&[("src/lib.rs", ""), ("tests/all.rs", ""), ("tests/template.rs", "fn {{name}}(")]);
    assert_eq!(project.run(&[]).status, 2);
    project.write("Cargo.toml", manifest("demo", "autotests = false\n[[test]]\nname = \"all\""));
    let run = project.run(&["--format", "json"]);
    assert_eq!((run.status, &run.json()["summary"]["files"]), (0, &2.into()));
}

#[test]
fn a_target_may_lie_outside_its_package() {
    let project =
        Project::with(&[("app/Cargo.toml", &manifest("app", "[lib]\npath = \"../lib.rs\"")), ("lib.rs", QUEUE)]);
    project.write("app/src/main.rs", "fn main() {}");
    assert_eq!(files_with_findings(&project, &["app"]), ["lib.rs"]);
}
