//! From the paths on the command line to the packages and loose files that they touch.

mod graph;
mod ignores;
mod manifest;
mod package;
mod walk;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;

use self::graph::Manifests;
use self::manifest::Manifest;
use self::package::Dependency;
pub use self::package::{Package, Root};
use self::walk::Found;
pub use self::walk::is_generated;
use crate::base::{Failure, Role};

const TEST_FOLDERS: [&str; 3] = ["tests", "benches", "examples"];

/// The files other than Rust that decide what is checked.
pub const FILES_THAT_STEER: [&str; 4] = ["Cargo.toml", ".gitignore", walk::OUTPUT_MARKS[0], walk::OUTPUT_MARKS[1]];

/// Packages that depend on each other, and are analysed as one program.
pub type Group = Vec<Package>;

#[derive(Default)]
pub struct Discovery {
    /// The given paths that exist: absolute, with links resolved.
    pub named: Vec<PathBuf>,
    /// The Rust files under them, sorted.
    pub files: Vec<PathBuf>,
    pub groups: Vec<Group>,
    /// The files that lie in no package, by folder.
    pub loose: Vec<Group>,
    /// The folders of the workspaces' other members, which are in no group.
    pub unrelated: Vec<PathBuf>,
    /// The given paths that do not exist.
    pub missing: Vec<Failure>,
    pub failures: Vec<Failure>,
    /// From reading whole workspaces, which reach beyond the given paths.
    pub distant_failures: Vec<Failure>,
}

impl Discovery {
    pub fn files_under(&self, folder: &Path) -> &[PathBuf] {
        let rest = &self.files[self.files.partition_point(|file| file.as_path() < folder)..];
        &rest[..rest.partition_point(|file| file.starts_with(folder))]
    }
}

/// That of the package in whose folder a path lies, or would lie.
pub fn package_name_at(path: &Path) -> Option<String> {
    path.ancestors().find_map(|folder| Some(Manifest::read(folder)?.0.package?.name))
}

pub fn discover(paths: &[PathBuf]) -> Discovery {
    let mut found = Discovery::default();
    for path in paths {
        match dunce::canonicalize(path) {
            Ok(path) if path.ends_with("Cargo.toml") => {
                found.named.push(path.with_file_name("").components().collect())
            }
            Ok(path) => found.named.push(path),
            Err(error) => found.missing.push(Failure::new(path, format!("cannot be opened: {error}"))),
        }
    }
    found.named.sort();
    found.named.dedup();

    let mut manifests = Manifests::default();
    let (mut asked, mut strays): (BTreeMap<PathBuf, Vec<PathBuf>>, BTreeMap<PathBuf, Vec<PathBuf>>) =
        Default::default();
    for named in &found.named {
        let files = walk::rust_files(named, &mut found.failures);
        // A link counts where it stands: there it is a module, whatever its target is to others.
        manifests.read_ahead(files.iter().map(Found::folder));
        for beside in files.chunk_by(|a, b| a.folder().as_os_str() == b.folder().as_os_str()) {
            let (folder, paths) = (beside[0].folder(), beside.iter().map(|file| file.path.clone()));
            match manifests.owner(folder) {
                // Naming a package does not name the fixtures that lie in it.
                Some(owner) if owner.starts_with(named) => _ = asked.entry(owner.to_owned()).or_default(),
                Some(owner) => asked.entry(owner.to_owned()).or_default().extend(paths),
                None => {
                    paths.for_each(|it| strays.entry(it.parent().unwrap_or(folder).to_owned()).or_default().push(it))
                }
            }
        }
        found.files.extend(files.into_iter().map(|file| file.path));
    }
    found.files.sort();
    found.files.dedup();

    add_groups(&asked, &mut manifests, &mut found);
    found.loose = loose_folders(strays).collect();
    let is_asked = |failure: &Failure| failure.path.parent().is_some_and(|folder| asked.contains_key(folder));
    let (near, far): (Vec<_>, Vec<_>) = manifests.failures.into_iter().partition(is_asked);
    found.failures.extend(near);
    found.distant_failures.extend(far);
    found
}

/// `asked` has the files that were named in each package.
fn add_groups(asked: &BTreeMap<PathBuf, Vec<PathBuf>>, manifests: &mut Manifests, found: &mut Discovery) {
    let folders: Vec<_> = asked.keys().map(PathBuf::as_path).collect();
    let edges = manifests.edges(&folders);
    let components = graph::connected(&edges, &folders);
    let wanted: Vec<Vec<_>> =
        components.iter().map(|it| it.iter().map(|folder| manifests.at(folder)).collect()).collect();
    let load = |component: &[&Path], folder: &Path, manifest: Option<Arc<Manifest>>| {
        let mut failures = Vec::new();
        let mut package = Package::new(folder, &manifest.unwrap_or_default(), &mut failures);
        let dependencies = edges.get(folder).into_iter().flatten().filter_map(|(folder, renamed)| {
            Some(Dependency { package: component.binary_search(&folder.as_path()).ok()?, renamed: renamed.clone() })
        });
        package.dependencies = dependencies.collect();
        asked.get(folder).into_iter().flatten().for_each(|file| take_named(&mut package, file));
        (package, failures)
    };
    let loaded = components.par_iter().zip(wanted).map(|(component, wanted)| {
        component.par_iter().zip(wanted).map(|(folder, manifest)| load(component, folder, manifest)).unzip()
    });
    let (groups, unlisted): (Vec<Group>, Vec<Vec<_>>) = loaded.unzip();
    found.distant_failures.extend(unlisted.into_iter().flatten().flatten());
    found.groups = groups;
    let grouped: BTreeSet<_> = components.iter().flatten().collect();
    found.unrelated = edges.keys().filter(|folder| !grouped.contains(&folder.as_path())).cloned().collect();
}

fn take_named(package: &mut Package, file: &Path) {
    let top = file.strip_prefix(&package.folder).ok().and_then(|inside| inside.iter().next()).unwrap_or_default();
    if top == "src" {
        package.named.push(file.to_owned());
    } else if package.loose.iter().chain(&package.roots).all(|root| root.path != file) {
        let role = if TEST_FOLDERS.iter().any(|folder| top == *folder) { Role::Test } else { Role::Production };
        package.loose.push(Root { path: file.to_owned(), role, library: None });
    }
}

/// A loose file's modules lie in the folders below it, so those must be loaded with it.
fn loose_folders(strays: BTreeMap<PathBuf, Vec<PathBuf>>) -> impl Iterator<Item = Group> {
    let mut merged: Vec<Package> = Vec::new();
    for (folder, files) in strays {
        let roots = files.into_iter().map(|path| Root { path, role: Role::Production, library: None });
        match merged.last_mut() {
            Some(outer) if folder.starts_with(&outer.folder) => outer.loose.extend(roots),
            _ => merged.push(Package { folder, loose: roots.collect(), ..Package::default() }),
        }
    }
    merged.into_iter().map(|package| vec![package])
}
