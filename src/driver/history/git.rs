//! git's plumbing commands. They only read objects: no index, hook or filter takes part.

use std::io::{self, Seek, Write};
use std::path::{Component, Path, PathBuf};
use std::process::{Command, Output, Stdio};

/// In the repository with this root. Errors are messages for the user.
pub struct Git<'a>(pub &'a Path);

pub struct TreeEntry {
    pub path: PathBuf,
    pub kind: Kind,
    pub id: String,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    File,
    Link,
    Submodule,
}

impl Git<'_> {
    /// The id of the commit that a reference names.
    pub fn commit(&self, reference: &str) -> Result<String, String> {
        let is_shallow = self.read(&["rev-parse", "--is-shallow-repository"], Stdio::null())?.starts_with(b"true");
        let peeled = format!("{reference}^{{commit}}");
        let found = self.run(&["rev-parse", "--verify", "--quiet", "--end-of-options", &peeled], Stdio::null())?;
        match (found.status.success(), is_shallow) {
            (true, _) => Ok(String::from_utf8_lossy(&found.stdout).trim().to_owned()),
            (false, true) => Err(format!(
                "this shallow clone has no commit `{reference}`; fetch it, or run `git fetch --unshallow` \
                 (`fetch-depth: 0` in actions/checkout, `GIT_DEPTH: 0` in GitLab)"
            )),
            (false, false) => Err(format!(
                "git knows no commit `{reference}`; check the spelling, \
                 or `git fetch` it and name it as in `origin/main`"
            )),
        }
    }

    /// Every file of a commit.
    pub fn tree(&self, commit: &str) -> Result<Vec<TreeEntry>, String> {
        let listing = self.read(&["ls-tree", "-r", "-z", "--full-tree", commit], Stdio::null())?;
        Ok(listing.split(|&byte| byte == 0).filter_map(TreeEntry::parse).collect())
    }

    pub fn contents(&self, entries: &[TreeEntry]) -> Result<Vec<Vec<u8>>, String> {
        // Through a pipe, the ids and the answers could each wait for the other to be read.
        let ids = || {
            let mut file = tempfile::tempfile()?;
            file.write_all(entries.iter().map(|it| it.id.clone() + "\n").collect::<String>().as_bytes())?;
            file.rewind().map(|()| file)
        };
        let ids = ids().map_err(|error| format!("cannot write a temporary file: {error}"))?;
        let output = self.read(&["cat-file", "--batch"], ids.into())?;
        let mut rest = output.as_slice();
        let mut next = || {
            let (heading, after) = rest.split_at(memchr::memchr(b'\n', rest)? + 1);
            let size = str::from_utf8(heading).ok()?.split_whitespace().nth(2)?.parse().ok()?;
            let (bytes, after) = after.split_at_checked(size)?;
            rest = after.get(1..)?;
            Some(bytes.to_vec())
        };
        let missing =
            |it: &TreeEntry| format!("git lacks the contents of {}; `git fetch` the commit", it.path.display());
        entries.iter().map(|entry| next().ok_or_else(|| missing(entry))).collect()
    }

    fn read(&self, arguments: &[&str], input: Stdio) -> Result<Vec<u8>, String> {
        let output = self.run(arguments, input)?;
        let said = String::from_utf8_lossy(&output.stderr).split_whitespace().collect::<Vec<_>>().join(" ");
        if output.status.success() { Ok(output.stdout) } else { Err(format!("git failed: {said}")) }
    }

    fn run(&self, arguments: &[&str], input: Stdio) -> Result<Output, String> {
        let mut git = Command::new("git");
        // A hook gets these for its own repository, which need not be this one.
        git.env_remove("GIT_DIR").env_remove("GIT_WORK_TREE");
        git.arg("-C").arg(self.0).args(arguments).stdin(input).output().map_err(|error| match error.kind() {
            io::ErrorKind::NotFound => {
                "git is not on the PATH; install it, or use --baseline, which needs no git".into()
            }
            _ => format!("git cannot be run: {error}"),
        })
    }
}

impl TreeEntry {
    /// `mode type id`, a tab, and the path. git never checks out a path that leaves the tree, and nor do we.
    fn parse(line: &[u8]) -> Option<TreeEntry> {
        let (fields, path) = line.split_at(memchr::memchr(b'\t', line)?);
        let [mode, _, id] = str::from_utf8(fields).ok()?.split(' ').collect::<Vec<_>>()[..] else { return None };
        let kind = match mode {
            "120000" => Kind::Link,
            "160000" => Kind::Submodule,
            _ => Kind::File,
        };
        let path = path_from(&path[1..]);
        let is_inside = path.components().all(|part| matches!(part, Component::Normal(name) if name != ".git"));
        is_inside.then(|| TreeEntry { path, kind, id: id.to_owned() })
    }
}

#[cfg(unix)]
pub fn path_from(bytes: &[u8]) -> PathBuf {
    <std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(bytes).into()
}

#[cfg(not(unix))]
pub fn path_from(bytes: &[u8]) -> PathBuf {
    String::from_utf8_lossy(bytes).into_owned().into()
}
