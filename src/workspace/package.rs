//! A package's crates and sources, from its manifest and Cargo's folder conventions.

use std::path::{Path, PathBuf};

use super::manifest::{Manifest, PackageTable, Target};
use super::walk;
use crate::base::{Failure, Name, Role};

/// The first file of a crate.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Root {
    pub path: PathBuf,
    pub role: Role,
    /// The name by which other crates import it.
    pub library: Option<Name>,
}

#[derive(Default)]
pub struct Package {
    pub name: String,
    pub folder: PathBuf,
    pub roots: Vec<Root>,
    /// Every Rust file under `src`.
    pub sources: Vec<PathBuf>,
    /// Those that were asked for by name, and so count even if they are hidden, ignored or generated.
    pub named: Vec<PathBuf>,
    /// Files that were asked for and lie outside `src`. Each is a crate of its own, unless a `mod` line reaches it.
    pub loose: Vec<Root>,
    pub dependencies: Vec<Dependency>,
}

/// On another package of the same [group](super::Group).
pub struct Dependency {
    pub package: usize,
    pub renamed: Option<Name>,
}

impl Package {
    pub(super) fn new(folder: &Path, manifest: &Manifest, failures: &mut Vec<Failure>) -> Package {
        let none = PackageTable::default();
        let table = manifest.package.as_ref().unwrap_or(&none);
        let mut files_in = |name: &str| {
            let folder = folder.join(name);
            if folder.is_dir() { walk::package_files(&folder, failures) } else { Vec::new() }
        };
        let sources = files_in("src").into_iter().map(|file| file.path).collect();
        let mut roots = production_roots(folder, manifest);
        for (place, declared, finds_more, role) in [
            ("src/bin", &manifest.bin, table.autobins, Role::Production),
            ("tests", &manifest.test, table.autotests, Role::Test),
            ("benches", &manifest.bench, table.autobenches, Role::Test),
            ("examples", &manifest.example, table.autoexamples, Role::Test),
        ] {
            let mut paths: Vec<_> = declared.iter().flat_map(|target| target_files(folder, place, target)).collect();
            if finds_more != Some(false) {
                let found =
                    files_in(place).into_iter().filter(|file| is_target_in(&folder.join(place), &file.found_at));
                paths.extend(found.map(|file| file.path));
            }
            roots.extend(paths.into_iter().map(|path| Root { path, role, library: None }));
        }
        Package { name: table.name.clone(), folder: folder.to_owned(), roots, sources, ..Package::default() }
    }

    /// The module that a file under `src` would be.
    pub fn module_path(&self, file: &Path) -> Vec<Name> {
        let inside = file.strip_prefix(self.folder.join("src")).unwrap_or(file).with_extension("");
        inside.iter().filter(|part| *part != "mod").map(|part| part.to_string_lossy().into()).collect()
    }
}

/// The library, the main binary and the build scripts.
fn production_roots(folder: &Path, manifest: &Manifest) -> Vec<Root> {
    let Some(table) = &manifest.package else { return Vec::new() };
    let root =
        |path: &Path, library| Some(Root { path: existing(folder.join(path))?, role: Role::Production, library });
    let lib = manifest.lib.as_ref();
    let library = lib.and_then(|it| it.name.as_ref()).unwrap_or(&table.name).replace('-', "_");
    let lib_path = lib.and_then(|it| it.path.as_deref()).unwrap_or(Path::new("src/lib.rs"));
    let lib = root(lib_path, Some(library.into())).filter(|_| lib.is_some() || table.autolib != Some(false));
    let scripts = match &table.build {
        Some(toml::Value::Boolean(false)) => Vec::new(),
        Some(toml::Value::String(path)) => vec![path.as_str()],
        Some(toml::Value::Array(paths)) => paths.iter().filter_map(toml::Value::as_str).collect(),
        _ => vec!["build.rs"],
    };
    lib.into_iter().chain(["src/main.rs"].iter().chain(&scripts).filter_map(|it| root(Path::new(it), None))).collect()
}

fn target_files(folder: &Path, place: &str, target: &Target) -> Vec<PathBuf> {
    let candidates = match (&target.path, &target.name) {
        (Some(path), _) => vec![path.clone()],
        (None, Some(name)) => vec![format!("{place}/{name}.rs").into(), format!("{place}/{name}/main.rs").into()],
        (None, None) => Vec::new(),
    };
    candidates.iter().filter_map(|path| existing(folder.join(path))).collect()
}

/// With links resolved. To ask first is cheaper, since most of the conventional files do not exist.
fn existing(path: PathBuf) -> Option<PathBuf> {
    path.exists().then(|| dunce::canonicalize(path).ok())?
}

fn is_target_in(place: &Path, file: &Path) -> bool {
    file.parent() == Some(place) || (file.ends_with("main.rs") && file.ancestors().nth(2) == Some(place))
}
