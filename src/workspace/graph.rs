//! Which packages depend on which, and so form one program.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::manifest::Manifest;
use crate::base::{Failure, Name};

/// The manifest of each folder that was asked about.
#[derive(Default)]
pub struct Manifests {
    by_folder: FxHashMap<PathBuf, Option<Arc<Manifest>>>,
    /// Many members have a path to the same package.
    resolved: FxHashMap<PathBuf, Option<PathBuf>>,
    pub failures: Vec<Failure>,
}

/// For each package's folder, the folders of its dependencies, with the names that renamed ones get.
pub type Edges = BTreeMap<PathBuf, Vec<(PathBuf, Option<Name>)>>;

impl Manifests {
    pub fn at(&mut self, folder: &Path) -> Option<Arc<Manifest>> {
        if !self.by_folder.contains_key(folder) {
            self.keep(folder.to_owned(), Manifest::read(folder));
        }
        self.by_folder[folder].clone()
    }

    /// Does on every core what [`Self::at`] would do on one.
    pub fn read_ahead<'a>(&mut self, folders: impl Iterator<Item = &'a Path>) {
        let mut folders: Vec<_> = folders.collect();
        folders.dedup_by_key(|it| it.as_os_str());
        let new: BTreeSet<_> = folders.into_iter().filter(|it| !self.by_folder.contains_key(*it)).collect();
        let read: Vec<_> = new.into_par_iter().map(|folder| (folder.to_owned(), Manifest::read(folder))).collect();
        read.into_iter().for_each(|(folder, manifest)| self.keep(folder, manifest));
    }

    fn keep(&mut self, folder: PathBuf, read: Option<(Manifest, Option<Failure>)>) {
        let (manifest, failure) = read.unzip();
        self.failures.extend(failure.flatten());
        self.by_folder.insert(folder, manifest.map(Arc::new));
    }

    /// The folder of the nearest package at or above this one.
    pub fn owner<'a>(&mut self, folder: &'a Path) -> Option<&'a Path> {
        folder.ancestors().find(|folder| self.is_package(folder))
    }

    fn is_package(&mut self, folder: &Path) -> bool {
        self.at(folder).is_some_and(|it| it.package.is_some())
    }

    fn workspace_of(&mut self, package: &Path) -> Option<(PathBuf, Arc<Manifest>)> {
        let pointer = self.at(package)?.package.as_ref()?.workspace.as_ref().map(|it| package.join(it));
        let start = pointer.and_then(|it| dunce::canonicalize(it).ok()).unwrap_or_else(|| package.to_owned());
        start.ancestors().find_map(|root| {
            let manifest = self.at(root)?;
            (!manifest.workspace.as_ref()?.excludes(root, package)).then(|| (root.to_owned(), manifest))
        })
    }

    /// Among these packages, the other members of their workspaces, and whatever any of them has a path to.
    pub fn edges(&mut self, asked: &[&Path]) -> Edges {
        let mut pending: Vec<_> = asked.iter().map(|it| it.to_path_buf()).collect();
        let workspaces: BTreeMap<_, _> = asked.iter().filter_map(|package| self.workspace_of(package)).collect();
        for (root, manifest) in workspaces {
            pending.extend(manifest.workspace.iter().flat_map(|it| it.member_folders(&root)));
            pending.push(root);
        }
        self.read_ahead(pending.iter().map(PathBuf::as_path));
        let mut edges = Edges::new();
        while let Some(folder) = pending.pop() {
            if !edges.contains_key(&folder) && self.is_package(&folder) {
                let dependencies = self.dependencies(&folder);
                pending.extend(dependencies.iter().map(|(folder, _)| folder.clone()));
                edges.insert(folder, dependencies);
            }
        }
        edges
    }

    fn dependencies(&mut self, folder: &Path) -> Vec<(PathBuf, Option<Name>)> {
        let Some(manifest) = self.at(folder) else { return Vec::new() };
        let (root, top) = self.workspace_of(folder).unwrap_or_else(|| (folder.to_owned(), Arc::clone(&manifest)));
        let located = manifest.requirements().filter_map(|(key, own)| {
            let (base, requirement) = match own.is_inherited() {
                true => (root.as_path(), top.workspace.as_ref()?.dependencies.get(key)?),
                false => (folder, own),
            };
            let patched = || top.patch.values().find_map(|it| it.get(requirement.package().unwrap_or(key))?.path());
            let path = requirement.path().map(|it| base.join(it)).or_else(|| Some(root.join(patched()?)))?;
            let resolved = self.resolved.entry(path).or_insert_with_key(|path| dunce::canonicalize(path).ok());
            Some((resolved.clone()?, requirement.package().map(|_| key.replace('-', "_").into())))
        });
        located.collect::<Vec<_>>().into_iter().filter(|(path, _)| path != folder && self.is_package(path)).collect()
    }
}

/// The sets of packages that dependencies join, in either direction, and that hold one of those that were asked for.
pub fn connected<'e>(edges: &'e Edges, asked: &[&'e Path]) -> Vec<Vec<&'e Path>> {
    let mut neighbours: FxHashMap<&Path, Vec<&Path>> = FxHashMap::default();
    for (from, to) in edges.iter().flat_map(|(from, all)| all.iter().map(move |(to, _)| (from, to))) {
        neighbours.entry(from).or_default().push(to);
        neighbours.entry(to).or_default().push(from);
    }
    let mut seen = BTreeSet::new();
    let component = |&start: &&'e Path| {
        let (mut pending, mut found) = (vec![start], Vec::new());
        while let Some(folder) = pending.pop() {
            if seen.insert(folder) {
                pending.extend(neighbours.get(folder).into_iter().flatten());
                found.push(folder);
            }
        }
        found.sort();
        Some(found).filter(|it| !it.is_empty())
    };
    asked.iter().filter_map(component).collect()
}
