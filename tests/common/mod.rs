//! Runs the binary on a scratch folder.
#![allow(dead_code, reason = "each test crate uses a part of this")]

use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

pub const MANIFEST: &str = "[package]\nname = \"demo\"\nversion = \"0.0.0\"\nedition = \"2021\"\n";

/// One `unexplained-serial-limit`, at 2:20.
pub const LIMIT: &str = "fn gate() -> Semaphore {\n    Semaphore::new(1)\n}\n";

/// One `positional-reply`, at 7:44.
pub const QUEUE: &str = "\
pub struct Client {
    waiters: VecDeque<oneshot::Sender<String>>,
}

impl Client {
    pub fn on_reply(&mut self, reply: String) {
        if let Some(waiter) = self.waiters.pop_front() {
            let _ = waiter.send(reply);
        }
    }
}
";

pub struct Project(tempfile::TempDir);

pub struct Run {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Project {
    pub fn with(files: &[(&str, &str)]) -> Project {
        let project = Project(tempfile::tempdir().unwrap());
        files.iter().for_each(|(path, text)| project.write(path, text));
        project
    }

    /// With a `Cargo.toml`.
    pub fn package(files: &[(&str, &str)]) -> Project {
        Project::with(&[&[("Cargo.toml", MANIFEST)], files].concat())
    }

    pub fn path(&self, inside: &str) -> PathBuf {
        self.0.path().join(inside)
    }

    pub fn write(&self, path: &str, contents: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        std::fs::write(self.path(path), contents).unwrap();
    }

    pub fn read(&self, path: &str) -> String {
        std::fs::read_to_string(self.path(path)).unwrap()
    }

    pub fn remove(&self, path: &str) {
        std::fs::remove_file(self.path(path)).unwrap();
    }

    pub fn rename(&self, from: &str, to: &str) {
        std::fs::create_dir_all(self.path(to).parent().unwrap()).unwrap();
        std::fs::rename(self.path(from), self.path(to)).unwrap();
    }

    /// Replaces every occurrence, of which there must be one.
    pub fn edit(&self, path: &str, from: &str, to: &str) {
        assert!(self.read(path).contains(from), "{from:?} is not in {path}");
        self.write(path, self.read(path).replace(from, to));
    }

    /// Without the user's or the system's settings.
    pub fn git(&self, arguments: &[&str]) -> String {
        let mut git = Command::new("git");
        git.args(["-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "protocol.file.allow=always"]);
        git.env("GIT_CONFIG_GLOBAL", self.path("no-config")).env("GIT_CONFIG_NOSYSTEM", "1");
        git.env_remove("GIT_DIR").env_remove("GIT_WORK_TREE").env_remove("GIT_INDEX_FILE");
        let output = git.args(arguments).current_dir(self.0.path()).output().unwrap();
        assert!(output.status.success(), "git {arguments:?}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    /// Makes the folder a repository if it is none.
    pub fn commit(&self) {
        if !self.path(".git").exists() {
            self.git(&["init", "--initial-branch=main"]);
        }
        self.git(&["add", "--all"]);
        self.git(&["commit", "--allow-empty", "--message", "A change"]);
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_serialcheck"));
        command.args(arguments).current_dir(self.0.path()).env_remove("CLICOLOR_FORCE").env_remove("NO_COLOR");
        command
    }

    pub fn run(&self, arguments: &[&str]) -> Run {
        self.run_in("", arguments)
    }

    pub fn run_in(&self, folder: &str, arguments: &[&str]) -> Run {
        let output = self.command(arguments).current_dir(self.path(folder)).output().unwrap();
        let (stdout, stderr) = (String::from_utf8(output.stdout).unwrap(), String::from_utf8(output.stderr).unwrap());
        Run { status: output.status.code().unwrap_or_else(|| panic!("killed by a signal: {stderr}")), stdout, stderr }
    }

    pub fn json(&self, arguments: &[&str]) -> Value {
        self.run(&[&["--format", "json"], arguments].concat()).json()
    }

    /// Each finding as `path:line rule`.
    pub fn sites(&self, arguments: &[&str]) -> Vec<String> {
        each(&self.json(arguments)["findings"])
            .map(|it| format!("{}:{} {}", text(&it["path"]), it["line"], text(&it["rule"])))
            .collect()
    }
}

impl Run {
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {}{}", self.stdout, self.stderr))
    }
}

/// `more` goes after the keys of `[package]`.
pub fn manifest(name: &str, more: &str) -> String {
    MANIFEST.replace("demo", name) + more
}

pub fn each(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().unwrap().iter()
}

pub fn text(string: &Value) -> &str {
    string.as_str().unwrap()
}

pub fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// Each fixture's path under `fixtures`, and its text.
pub fn fixtures() -> Vec<(String, String)> {
    files_under("fixtures")
}

pub struct Lookalike {
    pub rule: String,
    pub name: String,
    pub code: String,
    pub is_faulty: bool,
}

/// Both programs of each pair in `tests/lookalikes`.
pub fn lookalikes() -> Vec<Lookalike> {
    let mut all = Vec::new();
    for (path, text) in files_under("tests/lookalikes") {
        let Some((rule, name)) = path.strip_suffix(".txt").and_then(|it| it.split_once('/')) else { continue };
        let code = text.lines().skip(2).collect::<Vec<_>>().join("\n");
        for (side, filling) in text.lines().take(2).map(|line| line.split_once(':').unwrap()) {
            let (name, code) = (format!("{rule}/{name}_{side}"), code.replace("HOLE", filling.trim()));
            all.push(Lookalike { rule: rule.to_owned(), name, code, is_faulty: side == "faulty" });
        }
    }
    all
}

fn files_under(folder: &str) -> Vec<(String, String)> {
    let root = in_repository(folder);
    let entries = walkdir::WalkDir::new(&root).sort_by_file_name().into_iter().map(|entry| entry.unwrap().into_path());
    let files = entries.filter(|path| path.is_file());
    files
        .map(|path| {
            (
                path.strip_prefix(&root).unwrap().to_string_lossy().replace('\\', "/"),
                std::fs::read_to_string(path).unwrap(),
            )
        })
        .collect()
}

/// A copy of the fixtures without their `//~` marks, which would read as comments, each passed through `change`.
pub fn unmarked_fixtures(mut change: impl FnMut(String) -> String) -> Project {
    let project = Project::with(&[]);
    for (path, text) in fixtures() {
        let lines = text.lines().map(|line| line.split("//~").next().unwrap().trim_end().to_owned() + "\n");
        project.write(&path, change(lines.collect()));
    }
    project
}

#[macro_export]
macro_rules! assert_contains {
    ($text:expr, $($part:expr),+) => {
        $(assert!($text.contains($part), "{:?} is not in:\n{}", $part, $text);)+
    };
}
