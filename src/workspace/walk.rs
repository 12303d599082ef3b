//! The Rust files under a path.

use std::io::Read;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use walkdir::WalkDir;

use super::ignores::Ignores;
use crate::base::Failure;

/// walkdir keeps one handle open for each level unless told otherwise.
const MAX_OPEN_FOLDERS: usize = 32;

/// Generators put their mark in the first lines.
const HEADER_BYTES: usize = 512;

/// The marks of a cache, such as Cargo's `target`, and of a package that `cargo vendor` copied.
pub const OUTPUT_MARKS: [&str; 2] = ["CACHEDIR.TAG", ".cargo-checksum.json"];

pub struct Found {
    /// With links resolved.
    pub path: PathBuf,
    pub found_at: PathBuf,
}

impl Found {
    pub fn folder(&self) -> &Path {
        self.found_at.parent().unwrap_or(&self.path)
    }

    fn at(path: PathBuf) -> Found {
        Found { found_at: path.clone(), path }
    }
}

/// A path that is not a folder is taken as it is.
pub fn rust_files(path: &Path, failures: &mut Vec<Failure>) -> Vec<Found> {
    if !path.is_dir() {
        return vec![Found::at(path.to_owned())];
    }
    walk(path, |_| true, failures).into_par_iter().filter(|file| !is_generated(&file.path)).collect()
}

/// Leaves out packages nested in the folder, but not generated files: `mod` lines may reach those.
pub fn package_files(folder: &Path, failures: &mut Vec<Failure>) -> Vec<Found> {
    walk(folder, |inner| !inner.join("Cargo.toml").exists(), failures)
}

fn walk(folder: &Path, enter: impl Fn(&Path) -> bool, failures: &mut Vec<Failure>) -> Vec<Found> {
    let mut ignores = Ignores::down_to(folder);
    let walk = WalkDir::new(folder).max_open(MAX_OPEN_FOLDERS).sort_by_file_name().min_depth(1);
    let wanted = walk.into_iter().filter_entry(|entry| {
        let is_folder = entry.file_type().is_dir();
        let may_hold_code = if is_folder {
            !holds_others_output(entry.path()) && enter(entry.path())
        } else {
            entry.path().extension().is_some_and(|extension| extension == "rs")
        };
        let is_wanted = may_hold_code && !entry.is_hidden() && !ignores.hides(entry.path(), is_folder);
        if is_wanted && is_folder {
            ignores.enter(entry.path());
        }
        is_wanted
    });
    let mut files = Vec::new();
    for entry in wanted {
        match entry {
            Err(error) => {
                let cause = error.io_error().map_or_else(|| error.to_string(), ToString::to_string);
                failures.push(Failure::new(error.path().unwrap_or(folder), format!("cannot be listed: {cause}")));
            }
            Ok(entry) if entry.file_type().is_dir() => {}
            Ok(entry) if entry.file_type().is_symlink() => match dunce::canonicalize(entry.path()) {
                Ok(target) if target.is_dir() => {}
                Ok(path) => files.push(Found { path, found_at: entry.into_path() }),
                Err(error) => {
                    failures.push(Failure::new(entry.path(), format!("is a link that leads nowhere: {error}")))
                }
            },
            Ok(entry) => files.push(Found::at(entry.into_path())),
        }
    }
    files
}

/// Cargo marks `target` only if it made the folder itself, so the name counts too, unless it is a module or holds
/// members.
fn holds_others_output(folder: &Path) -> bool {
    let is_package = |folder: &Path| folder.join("Cargo.toml").exists();
    let is_own = || {
        folder.join("mod.rs").exists()
            || folder.with_extension("rs").exists()
            || folder.ancestors().any(|it| it.ends_with("src") && it.parent().is_some_and(is_package))
            || is_package(folder)
            || folder.read_dir().into_iter().flatten().flatten().any(|inner| is_package(&inner.path()))
    };
    OUTPUT_MARKS.iter().any(|mark| folder.join(mark).exists()) || (folder.ends_with("target") && !is_own())
}

pub fn is_generated(file: &Path) -> bool {
    // Opening a FIFO would block.
    if !file.is_file() {
        return false;
    }
    let mut header = [0; HEADER_BYTES];
    // An unreadable file is reported when it is loaded.
    let length = std::fs::File::open(file).and_then(|mut file| file.read(&mut header)).unwrap_or(0);
    let header = String::from_utf8_lossy(&header[..length]);
    header
        .lines()
        .any(|line| line.contains("@generated") && line.trim_start_matches(['\u{feff}', ' ']).starts_with(['/', '*']))
}
