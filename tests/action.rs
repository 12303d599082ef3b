//! The GitHub Action's scripts, run as a runner runs them. A folder stands in for GitHub's releases.
#![cfg(unix)]

mod common;

use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use common::{LIMIT, Project, QUEUE, Run, each, in_repository, text};

const BINARY: &str = env!("CARGO_BIN_EXE_serialcheck");
const INSTALLED: &str = "temp/serialcheck/bin/serialcheck";
const TARGET: &str = "x86_64-unknown-linux-musl";

/// The runner's own folders, apart from the project that it checks.
struct Runner(Project);

impl Runner {
    /// Its `cargo` only says that it was called.
    fn new() -> Runner {
        let runner = Runner(Project::with(&[("temp/.keep", ""), ("output", ""), ("summary", "")]));
        runner.write_program("tools/cargo", "echo cargo \"$@\"");
        runner
    }

    fn with_binary() -> Runner {
        let runner = Runner::new();
        runner.write_program(INSTALLED, &format!("exec '{BINARY}' \"$@\""));
        runner
    }

    /// As the release workflow makes one, around a program that is quick to pack.
    fn with_release() -> Runner {
        let runner = Runner::new();
        for name in ["built/serialcheck", "built/cargo-serialcheck"] {
            runner.write_program(name, "echo released");
        }
        assert_eq!(finish(runner.script("archive.sh").args([TARGET, "built", &asset("")])).status, 0);
        runner.0.write(&asset("source-digest.txt"), finish(&mut runner.script("source-digest.sh")).stdout);
        runner
    }

    fn write_program(&self, path: &str, body: &str) {
        self.0.write(path, format!("#!/bin/sh\n{body}\n"));
        std::fs::set_permissions(self.0.path(path), PermissionsExt::from_mode(0o755)).unwrap();
    }

    fn script(&self, name: &str) -> Command {
        let mut command = Command::new("bash");
        command.arg(in_repository("action").join(name)).current_dir(self.0.path(""));
        command.env("PATH", format!("{}:{}", self.0.path("tools").display(), std::env::var("PATH").unwrap()));
        command.env("GITHUB_SERVER_URL", format!("file://{}", self.0.path("server").display()));
        command.envs([("ACTION_REPOSITORY", "owner/serialcheck"), ("RUNNER_OS", "Linux"), ("RUNNER_ARCH", "X64")]);
        let files = [("RUNNER_TEMP", "temp"), ("GITHUB_OUTPUT", "output"), ("GITHUB_STEP_SUMMARY", "summary")];
        command.envs(files.map(|(name, path)| (name, self.0.path(path))));
        command
    }

    fn install(&self) -> Run {
        finish(&mut self.script("install.sh"))
    }

    fn check(&self, project: &Project, inputs: &[(&str, &str)]) -> Run {
        let inputs = inputs.iter().map(|(name, value)| (variable(name), value));
        finish(self.script("check.sh").current_dir(project.path("")).envs(inputs))
    }
}

fn variable(input: &str) -> String {
    format!("INPUT_{}", input.to_uppercase().replace('-', "_"))
}

fn asset(name: &str) -> String {
    format!("server/owner/serialcheck/releases/download/v{}/{name}", env!("CARGO_PKG_VERSION"))
}

fn finish(command: &mut Command) -> Run {
    let output = command.output().unwrap();
    let (stdout, stderr) = (String::from_utf8(output.stdout).unwrap(), String::from_utf8(output.stderr).unwrap());
    Run { status: output.status.code().unwrap(), stdout, stderr }
}

fn commit(project: &Project) {
    let identity = ["-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"];
    for arguments in [&["init"][..], &["add", "."], &["commit", "--message", "Change"]] {
        assert_eq!(finish(Command::new("git").args(identity).args(arguments).current_dir(project.path(""))).status, 0);
    }
}

#[test]
fn findings_annotate_fail_the_step_and_are_drawn() {
    let runner = Runner::with_binary();
    let run = runner.check(&Project::package(&[("src/lib.rs", QUEUE)]), &[]);
    assert_eq!(run.status, 1);
    assert_contains!(run.stdout, "::warning file=src/lib.rs,line=7,");
    assert_eq!(runner.0.read("output"), "exit-status=1\n");
    assert_contains!(runner.0.read("summary"), "```mermaid\nflowchart", "Client.waiters");
}

#[test]
fn inputs_choose_what_fails() {
    let files = [("a b/limit.rs", LIMIT), ("queue.rs", QUEUE), ("lax.toml", "fail-on = \"never\"")];
    let (runner, project) = (Runner::with_binary(), Project::with(&files));
    let check = |inputs: &[(&str, &str)]| {
        let run = runner.check(&project, &[inputs, &[("summary", "false")]].concat());
        (run.status, run.stdout.matches("::warning").count())
    };
    assert_eq!(check(&[("paths", "a b\r\n\n  queue.rs\n")]), (1, 2));
    assert_eq!(check(&[("paths", "a b")]), (1, 1));
    assert_eq!(check(&[("select", "late-reply,stale-waiter")]), (0, 0));
    assert_eq!(check(&[("fail-on", "error")]), (0, 2));
    assert_eq!(check(&[("config", "lax.toml")]), (0, 2));
    assert_eq!(check(&[("sarif-file", "missing/report.sarif"), ("fail-on", "never")]), (2, 2));
    assert_eq!(runner.0.read("summary"), "");
    assert_eq!(runner.check(&project, &[("summary", "yes")]).status, 2);
}

#[test]
fn since_narrows_the_gate_and_not_the_sarif() {
    let (runner, project) = (Runner::with_binary(), Project::package(&[("src/lib.rs", QUEUE)]));
    commit(&project);
    project.write("src/main.rs", LIMIT);
    commit(&project);
    assert_eq!(runner.check(&project, &[("since", "HEAD")]).status, 0);
    let run = runner.check(&project, &[("since", "HEAD^"), ("sarif-file", "report.sarif")]);
    assert_eq!((run.status, run.stdout.matches("::warning").count()), (1, 1));
    let log: serde_json::Value = serde_json::from_str(&project.read("report.sarif")).unwrap();
    let rules: Vec<_> = each(&log["runs"][0]["results"]).map(|it| text(&it["ruleId"])).collect();
    assert_eq!(rules, ["positional-reply", "unexplained-serial-limit"]);
}

#[test]
fn inputs_are_data() {
    let (runner, project) = (Runner::with_binary(), Project::with(&[("a.rs", LIMIT)]));
    for input in ["paths", "select", "fail-on", "config", "since"] {
        for value in ["$(touch made)", "a.rs; touch made", "--output=made", "*.rs"] {
            assert_eq!(runner.check(&project, &[(input, value)]).status, 2, "{input}: {value}");
        }
    }
    assert_eq!(runner.check(&project, &[("sarif-file", "$(touch made)")]).status, 1);
    assert!(project.path("$(touch made)").exists() && !project.path("made").exists());
}

#[test]
fn each_input_reaches_the_script_and_the_docs() {
    let read = |path| std::fs::read_to_string(in_repository(path)).unwrap();
    let (action, script, docs) = (read("action.yml"), read("action/check.sh"), read("docs/integrations.md"));
    let section = action.split("\ninputs:\n").nth(1).unwrap().split("\n\n").next().unwrap();
    let inputs: Vec<_> = section.lines().filter_map(|line| line.strip_suffix(':')).map(str::trim).collect();
    assert!(inputs.contains(&"since"));
    for input in inputs {
        let key = if input == "working-directory" { input.to_owned() } else { variable(input) };
        assert_contains!(action, &format!("{key}: ${{{{ inputs.{input} }}}}"));
        assert!(key == input || script.contains(&key), "{key} is not read");
        assert_contains!(docs, &format!("`{input}`"));
    }
}

#[test]
fn a_release_of_the_same_source_is_installed_and_then_cached() {
    let runner = Runner::with_release();
    assert_contains!(runner.install().stdout, "using the binary of release");
    assert_contains!(runner.0.read(INSTALLED), "echo released");
    assert_contains!(runner.install().stdout, "using the cached binary");
}

#[test]
fn without_such_a_release_the_source_is_built() {
    let outdated = Runner::with_release();
    outdated.0.write(&asset("source-digest.txt"), "of an earlier commit\n");
    let other_machine = finish(Runner::with_release().script("install.sh").env("RUNNER_ARCH", "ARM64"));
    for run in [Runner::new().install(), outdated.install(), other_machine] {
        assert_eq!(run.status, 0);
        assert_contains!(run.stdout, "cargo install --locked");
    }
}

#[test]
fn a_damaged_archive_is_refused() {
    let runner = Runner::with_release();
    runner.0.write(&asset(&format!("serialcheck-{TARGET}-v{}.tar.gz", env!("CARGO_PKG_VERSION"))), "cut short");
    let run = runner.install();
    assert_eq!(run.status, 2);
    assert_contains!(run.stdout, "does not match its checksum");
    assert!(!runner.0.path(INSTALLED).exists());
}

#[test]
fn cargo_serialcheck_is_the_same_program() {
    let project = Project::with(&[("serialcheck/a.rs", LIMIT), ("b.rs", QUEUE)]);
    let mut subcommand = Command::new(env!("CARGO_BIN_EXE_cargo-serialcheck"));
    let run = finish(subcommand.args(["serialcheck", "serialcheck"]).current_dir(project.path("")));
    assert_eq!((run.status, run.stdout), (1, project.run(&["serialcheck"]).stdout));
}
