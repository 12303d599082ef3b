//! What a `Cargo.toml` says about targets, members and dependencies.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::base::{Failure, read_toml};

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Manifest {
    pub package: Option<PackageTable>,
    pub workspace: Option<WorkspaceTable>,
    pub lib: Option<Target>,
    pub bin: Vec<Target>,
    pub test: Vec<Target>,
    pub bench: Vec<Target>,
    pub example: Vec<Target>,
    dependencies: Dependencies,
    #[serde(rename = "build-dependencies", alias = "build_dependencies")]
    build_dependencies: Dependencies,
    #[serde(rename = "dev-dependencies", alias = "dev_dependencies")]
    dev_dependencies: Dependencies,
    target: BTreeMap<String, Manifest>,
    pub patch: BTreeMap<String, Dependencies>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct PackageTable {
    pub name: String,
    pub workspace: Option<PathBuf>,
    /// A switch, a path or a list of paths.
    pub build: Option<toml::Value>,
    pub autolib: Option<bool>,
    pub autobins: Option<bool>,
    pub autotests: Option<bool>,
    pub autobenches: Option<bool>,
    pub autoexamples: Option<bool>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct WorkspaceTable {
    members: Vec<String>,
    exclude: Vec<PathBuf>,
    pub dependencies: Dependencies,
}

#[derive(Default, Deserialize)]
pub struct Target {
    pub name: Option<String>,
    pub path: Option<PathBuf>,
}

pub type Dependencies = BTreeMap<String, Requirement>;

/// A version, or a table.
#[derive(Deserialize)]
pub struct Requirement(toml::Value);

impl Requirement {
    pub fn path(&self) -> Option<&str> {
        self.0.get("path")?.as_str()
    }

    /// The package's own name, if the dependency renames it.
    pub fn package(&self) -> Option<&str> {
        self.0.get("package")?.as_str()
    }

    pub fn is_inherited(&self) -> bool {
        self.0.get("workspace").is_some()
    }
}

impl Manifest {
    /// A broken manifest is a failure, and Cargo's conventions stand in for it.
    pub fn read(folder: &Path) -> Option<(Manifest, Option<Failure>)> {
        let path = Some(folder.join("Cargo.toml")).filter(|path| path.is_file())?;
        Some(match read_toml(&path) {
            Ok(manifest) => (manifest, None),
            Err(failure) => (Manifest { package: Some(PackageTable::default()), ..Manifest::default() }, Some(failure)),
        })
    }

    /// Of every kind, for every platform.
    pub fn requirements(&self) -> impl Iterator<Item = (&String, &Requirement)> {
        let tables = std::iter::once(self).chain(self.target.values());
        tables.flat_map(|it| [&it.dependencies, &it.build_dependencies, &it.dev_dependencies]).flatten()
    }
}

impl WorkspaceTable {
    pub fn member_folders(&self, root: &Path) -> Vec<PathBuf> {
        let prefix = glob::Pattern::escape(&root.to_string_lossy());
        let matches = self.members.iter().filter_map(|member| glob::glob(&format!("{prefix}/{member}")).ok());
        let folders = matches.flatten().filter_map(|path| dunce::canonicalize(path.ok()?).ok());
        folders.filter(|folder| !self.excludes(root, folder)).collect()
    }

    /// As in Cargo, a member that is listed by its own path is never excluded.
    pub fn excludes(&self, root: &Path, folder: &Path) -> bool {
        self.exclude.iter().any(|it| folder.starts_with(root.join(it)))
            && !self.members.iter().any(|it| folder.starts_with(root.join(it)) && it != ".")
    }
}
