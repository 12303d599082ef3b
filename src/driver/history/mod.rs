//! The sources of an earlier commit, copied from git's objects into a temporary folder.

mod git;

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use self::git::{Git, Kind, TreeEntry};
use crate::base::{Failure, Role, paths};
use crate::syntax::outline::FilePath;
use crate::syntax::{ParsedFile, Reading};
use crate::workspace::FILES_THAT_STEER;

pub struct Snapshot {
    /// Removes the copy when it is dropped.
    _owner: TempDir,
    folder: PathBuf,
    repository: PathBuf,
}

/// A file or a link, by its path from the repository's root.
struct Blob {
    path: PathBuf,
    is_link: bool,
    bytes: Vec<u8>,
}

impl Snapshot {
    /// Of the repository that holds the folder.
    pub fn of(reference: &str, checked: &Path, notices: &mut Vec<Failure>) -> Result<Snapshot, Failure> {
        let failure = |cause: String| Failure::new(Path::new("--since"), cause);
        let outside = "the paths are not in one git repository; check a clone, or use --baseline, which needs no git";
        let repository = paths::repository_root(checked).ok_or_else(|| failure(outside.to_owned()))?;
        let commit = Git(repository).commit(reference).map_err(failure)?;
        let blobs = sources(repository, &commit, notices).map_err(failure)?;
        let copy = || {
            let owner = tempfile::Builder::new().prefix("serialcheck-").tempdir()?;
            let folder = dunce::canonicalize(owner.path())?;
            write(&folder, &blobs)?;
            Ok(Snapshot { _owner: owner, folder, repository: repository.to_owned() })
        };
        copy().map_err(|error: io::Error| failure(format!("cannot copy the commit to a temporary folder: {error}")))
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    pub fn repository(&self) -> &Path {
        &self.repository
    }

    /// Where a path of the copy is in the work tree.
    pub fn today(&self, path: &Path) -> PathBuf {
        path.strip_prefix(&self.folder).map_or_else(|_| path.to_owned(), |inside| self.repository.join(inside))
    }

    /// Where a path of the work tree is in the copy. If it is new, what it holds may have moved from nearby.
    pub fn nearest_to(&self, today: &Path) -> PathBuf {
        let inside = today.strip_prefix(&self.repository).unwrap_or(Path::new(""));
        inside.ancestors().map(|it| self.folder.join(it)).find(|it| it.exists()).unwrap_or_else(|| self.folder.clone())
    }
}

/// Only what a check can read: a repository may hold gigabytes of other things.
fn sources(repository: &Path, commit: &str, notices: &mut Vec<Failure>) -> Result<Vec<Blob>, String> {
    let (git, mut blobs) = (Git(repository), Vec::new());
    let (submodules, mut rest): (Vec<_>, Vec<_>) =
        git.tree(commit)?.into_iter().partition(|it| it.kind == Kind::Submodule);
    let mut names: BTreeSet<OsString> = FILES_THAT_STEER.iter().map(OsString::from).collect();
    loop {
        let is_wanted = |it: &mut TreeEntry| {
            it.kind == Kind::Link
                || it.path.extension().is_some_and(|extension| extension == "rs")
                || it.path.file_name().is_some_and(|name| names.contains(name))
        };
        let wanted: Vec<_> = rest.extract_if(.., is_wanted).collect();
        if wanted.is_empty() {
            break;
        }
        for (bytes, TreeEntry { path, kind, .. }) in git.contents(&wanted)?.into_iter().zip(wanted) {
            let blob = Blob { path, is_link: kind == Kind::Link, bytes };
            names.extend(blob.references().iter().filter_map(|it| Some(Path::new(it).file_name()?.to_owned())));
            blobs.push(blob);
        }
    }
    for submodule in submodules {
        let folder = repository.join(&submodule.path);
        // One that is not checked out has no findings today.
        if folder.join(".git").exists() && !folder.is_symlink() {
            match sources(&folder, &submodule.id, notices) {
                Ok(inner) => {
                    blobs.extend(inner.into_iter().map(|it| Blob { path: submodule.path.join(it.path), ..it }))
                }
                Err(_) => notices.push(Failure::new(
                    &folder,
                    format!("lacks commit {}, so its findings count as new; fetch it in this submodule", submodule.id),
                )),
            }
        }
    }
    Ok(blobs)
}

impl Blob {
    /// The paths that it leads to as a link, or with `include!` or `#[path]`.
    fn references(&self) -> Vec<String> {
        let text = String::from_utf8_lossy(&self.bytes);
        if self.is_link {
            return vec![text.into_owned()];
        }
        if !["include!", "path =", "path="].iter().any(|mark| text.contains(mark)) {
            return Vec::new();
        }
        let reading = Reading { indexed: Role::Production, keeps_trees: false };
        let file = ParsedFile::new(&self.path, Ok(text.into_owned()), Role::Test, reading);
        let paths = file.outline.file_modules.into_iter().filter_map(|module| module.path);
        paths.map(|(FilePath::Written(path) | FilePath::InPackage(path))| path).collect()
    }
}

/// Links come last, so that nothing is written through one.
fn write(folder: &Path, blobs: &[Blob]) -> io::Result<()> {
    // It marks the root, from which loose files are named and below which `.gitignore` files count.
    std::fs::create_dir(folder.join(".git"))?;
    for blob in blobs {
        let path = folder.join(&blob.path);
        std::fs::create_dir_all(path.parent().unwrap_or(folder))?;
        // Elsewhere, git too writes a link as a plain file.
        if !blob.is_link || cfg!(not(unix)) {
            std::fs::write(path, &blob.bytes)?;
        }
    }
    #[cfg(unix)]
    for link in blobs.iter().filter(|blob| blob.is_link) {
        std::os::unix::fs::symlink(git::path_from(&link.bytes), folder.join(&link.path))?;
    }
    Ok(())
}
