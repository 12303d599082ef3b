//! From a group of packages on disk to the files of one program.

use std::path::Path;

use rayon::prelude::*;

use crate::base::paths;
use crate::hir::{self, Macros};
use crate::syntax::{Files, Loader, Member};
use crate::workspace::Package;

/// The group's packages keep their places, and its loose crates follow them.
pub fn load(group: &[Package], files: &dyn Files, is_taken: &(dyn Fn(&Path) -> bool + Sync)) -> Vec<hir::Package> {
    let load = |package: &Package| {
        let mut loader = Loader::new(files);
        let members = loader.package(package);
        let dependencies = package.dependencies.iter().map(|it| (it.package, it.renamed.clone())).collect();
        let loose: Vec<_> = package.loose.iter().filter(|root| !is_taken(&root.path)).cloned().collect();
        (hir::Package { name: package.name.clone(), members, dependencies }, loader.loose(&loose))
    };
    let (mut packages, loose): (Vec<_>, Vec<_>) = group.par_iter().with_max_len(1).map(load).unzip();
    packages.extend(loose.into_iter().flatten().filter_map(|members| {
        let name = loose_name(&members.first()?.file.source.path);
        Some(hir::Package { name, members, dependencies: Vec::new() })
    }));
    add_expansions(&mut packages, files);
    packages
}

fn add_expansions(packages: &mut [hir::Package], files: &dyn Files) {
    let macros = Macros::new(packages);
    let made = packages.par_iter().enumerate().map(|(index, package)| {
        Member::expand_all(&package.members, &|member, name| macros.find(index, &member.file, name), files.reading())
    });
    let made: Vec<_> = made.collect();
    packages.iter_mut().zip(made).for_each(|(package, made)| package.members.extend(made));
}

/// What stands for the package in a loose file's fingerprints. It must be the same in every checkout.
fn loose_name(root: &Path) -> String {
    paths::relative(root, paths::repository_root(root).or(root.parent()).unwrap_or(root))
}
