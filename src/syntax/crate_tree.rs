//! Follows `mod` lines from crate roots, so that each file has a place in a module tree and a role.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::outline::{FileModule, FilePath, MacroRules, ScopeKind};
use super::{ParsedFile, Reading};
use crate::base::{Name, Role};
use crate::workspace::{Package, Root, is_generated};

/// Where files come from: the disk, or an editor that has some of them open.
pub trait Files: Sync {
    fn reading(&self) -> Reading;
    fn parsed(&self, path: &Path, role: Role) -> Arc<ParsedFile>;
}

#[derive(Clone)]
pub struct Member {
    pub file: Arc<ParsedFile>,
    pub mount: Mount,
    pub role: Role,
}

/// Where a file hangs in the module tree. A parent comes before its children in the list of members.
#[derive(Clone)]
pub enum Mount {
    Root {
        library: Option<Name>,
    },
    Module {
        parent: usize,
        scope: usize,
        name: Name,
    },
    /// By `include!`, or as the items that a macro makes.
    Included {
        parent: usize,
        scope: usize,
    },
    /// No `mod` line reaches the file, so its path says where it would be.
    Unreached {
        modules: Vec<Name>,
    },
}

struct Wanted {
    path: PathBuf,
    mount: Mount,
    role: Role,
    /// Where its own `mod` lines look for files.
    folder: PathBuf,
}

pub struct Loader<'a> {
    files: &'a dyn Files,
    /// With the role that each was parsed for: the words of a test file may have been left out.
    parsed: FxHashMap<PathBuf, (Role, Arc<ParsedFile>)>,
    placed: FxHashMap<PathBuf, Role>,
    /// Paths that were walked to, and so are free of links.
    walked: FxHashSet<&'a Path>,
    package_folder: Option<&'a Path>,
}

impl<'a> Loader<'a> {
    pub fn new(files: &'a dyn Files) -> Self {
        let (parsed, placed, walked, package_folder) = Default::default();
        Loader { files, parsed, placed, walked, package_folder }
    }

    /// All of a package's crates, and its files that no `mod` line reaches.
    pub fn package(&mut self, package: &'a Package) -> Vec<Member> {
        self.package_folder = Some(&package.folder);
        self.walked.extend(package.sources.iter().map(PathBuf::as_path));
        // Most roles can be guessed, and one large batch keeps every core busy.
        let likely = package.sources.iter().filter(|path| !is_named_like_a_test(path, &package.folder));
        let tests =
            package.roots.iter().filter(|root| root.role == Role::Test).map(|root| (root.path.as_path(), root.role));
        self.parse(likely.map(|path| (path.as_path(), Role::Production)).chain(tests).collect());
        let mut members = Vec::new();
        for role in [Role::Production, Role::Test] {
            self.grow(package.roots.iter().filter(|root| root.role == role).map(Wanted::root).collect(), &mut members);
        }
        let is_unreached = |path: &&PathBuf| !self.placed.contains_key(*path);
        let walked = package.sources.iter().filter(is_unreached).filter(|path| !is_generated(path));
        let unreached = walked.chain(package.named.iter().filter(is_unreached));
        let mut by_depth: Vec<_> = unreached.map(|path| (package.module_path(path), path)).collect();
        by_depth.sort_by_key(|(modules, _)| modules.len());
        for level in by_depth.chunk_by(|a, b| a.0.len() == b.0.len()) {
            let unreached = level.iter().map(|(modules, path)| {
                let is_test = modules.iter().any(|name| name == "tests" || name == "test");
                let role = if is_test { Role::Test } else { Role::Production };
                Wanted::module(path.to_path_buf(), Mount::Unreached { modules: modules.clone() }, role)
            });
            self.grow(unreached.collect(), &mut members);
        }
        for index in 0..members.len() {
            if is_embedded_fragment(&members[index], &members) {
                members[index].file = Arc::new(ParsedFile::empty(&members[index].file.source.path));
            }
        }
        members
    }

    /// A crate for each of these files that is not part of an earlier crate, nor a module of another of them.
    pub fn loose(&mut self, files: &[Root]) -> Vec<Vec<Member>> {
        let mut files: Vec<_> =
            files.iter().filter(|root| self.placed.get(&root.path).is_none_or(|&role| role > root.role)).collect();
        self.placed.retain(|_, role| *role == Role::Production);
        self.parse(files.iter().map(|root| (root.path.as_path(), root.role)).collect());
        let mut declared = FxHashSet::default();
        for root in &files {
            let (_, file) = &self.parsed[&root.path];
            for folder in [root.path.with_file_name(""), root.path.with_extension("")] {
                declared.extend(
                    file.outline.file_modules.iter().filter_map(|module| Some(self.find(file, &folder, module)?.1)),
                );
            }
        }
        files.sort_by_key(|root| declared.contains(&root.path));
        let (mut crates, mut reached) = (Vec::new(), FxHashSet::default());
        for root in files {
            if !reached.contains(&root.path) {
                let mut members = Vec::new();
                self.grow(vec![Wanted::root(root)], &mut members);
                // Two loose files may share a module.
                reached.extend(std::mem::take(&mut self.placed).into_keys());
                crates.push(members);
            }
        }
        crates
    }

    fn grow(&mut self, mut wanted: Vec<Wanted>, members: &mut Vec<Member>) {
        // Test modules wait, so that a file which production code also declares counts as production code.
        let mut postponed = Vec::new();
        while !wanted.is_empty() {
            wanted.retain(|file| {
                !self.placed.contains_key(&file.path) && self.placed.insert(file.path.clone(), file.role).is_none()
            });
            self.parse(wanted.iter().map(|file| (file.path.as_path(), file.role)).collect());
            for Wanted { path, mount, role, folder } in std::mem::take(&mut wanted) {
                let file = Arc::clone(&self.parsed[&path].1);
                for module in &file.outline.file_modules {
                    let Some((written, path)) = self.find(&file, &folder, module) else { continue };
                    let (parent, scope) = (members.len(), module.scope);
                    let mount = match module.name.clone() {
                        Some(name) => Mount::Module { parent, scope, name },
                        None => Mount::Included { parent, scope },
                    };
                    // Its own modules lie beside the link that it was reached by, and not beside the link's target.
                    let mut child = Wanted { path, ..Wanted::module(written.clone(), mount, role.max(module.role)) };
                    if module.path.is_some() {
                        child.folder = written.with_file_name("");
                    }
                    if child.role > Role::Production { &mut postponed } else { &mut wanted }.push(child);
                }
                members.push(Member { role: role.max(file.outline.scopes[0].role), file, mount });
            }
            if wanted.is_empty() {
                postponed.sort_by_key(|it| it.role);
                wanted = std::mem::take(&mut postponed);
            }
        }
    }

    /// The file of a `mod name;`, by rustc's rules: as it is written, and with links resolved. A missing one
    /// may be generated, or for another platform.
    fn find(&self, file: &ParsedFile, folder: &Path, module: &FileModule) -> Option<(PathBuf, PathBuf)> {
        let mut inline = Vec::new();
        let mut scope = module.scope;
        loop {
            match &file.outline.scopes[scope].kind {
                ScopeKind::File => break,
                ScopeKind::Block { parent } => scope = *parent,
                ScopeKind::Module { parent, name, folder } => {
                    inline.push((name, folder));
                    scope = *parent;
                }
            }
        }
        // A `path` on the outermost inline module is relative to the file, like one on a `mod` line.
        let own_folder = file.source.path.with_file_name("");
        let start = if inline.last().is_some_and(|(_, path)| path.is_some()) { &own_folder } else { folder };
        let base =
            inline.iter().rev().fold(start.to_owned(), |base, (name, path)| base.join(path.as_deref().unwrap_or(name)));
        let candidates = match (&module.path, &module.name) {
            (Some(FilePath::Written(path)), name) if inline.is_empty() || name.is_none() => vec![own_folder.join(path)],
            (Some(FilePath::Written(path)), _) => vec![base.join(path)],
            (Some(FilePath::InPackage(path)), _) => {
                Vec::from_iter(self.package_folder.map(|it| it.join(path.trim_start_matches(['/', '\\']))))
            }
            (None, Some(name)) => vec![base.join(format!("{name}.rs")), base.join(name).join("mod.rs")],
            (None, None) => Vec::new(),
        };
        candidates.into_iter().find_map(|path| self.resolve(&path).map(|resolved| (path, resolved)))
    }

    fn resolve(&self, path: &Path) -> Option<PathBuf> {
        let known = self.walked.get(path).copied().or_else(|| Some(self.parsed.get_key_value(path)?.0.as_path()));
        // Resolving asks the system about each folder of a path, and half of all candidates do not exist.
        let resolve = || path.metadata().ok().filter(|it| !it.is_dir()).and_then(|_| dunce::canonicalize(path).ok());
        known.map(Path::to_owned).or_else(resolve)
    }

    fn parse(&mut self, mut files: Vec<(&Path, Role)>) {
        files.retain(|(path, role)| self.parsed.get(*path).is_none_or(|(parsed_as, _)| parsed_as > role));
        let load = |&(path, role): &(&Path, Role)| (path.to_owned(), (role, self.files.parsed(path, role)));
        let loaded: Vec<_> = files.par_iter().with_max_len(1).map(load).collect();
        self.parsed.extend(loaded);
    }
}

impl Member {
    /// The items that the calls of these macros make, as members that go after the given ones.
    pub fn expand_all<'a>(
        members: &'a [Member],
        macros: &(dyn Fn(&'a Member, &str) -> Option<&'a MacroRules> + Sync),
        reading: Reading,
    ) -> Vec<Member> {
        let expand = |(parent, member): (usize, &'a Member)| {
            let calls = member.file.outline.invocations.iter();
            calls.filter(move |call| call.role.max(member.role) <= reading.indexed).filter_map(move |call| {
                let role = call.role.max(member.role);
                let file = Arc::new(member.file.expand(call, &|name| macros(member, name), role, reading)?);
                Some(Member { file, mount: Mount::Included { parent, scope: call.scope }, role })
            })
        };
        members.par_iter().enumerate().flat_map_iter(expand).collect()
    }
}

impl Wanted {
    fn root(root: &Root) -> Wanted {
        let mount = Mount::Root { library: root.library.clone() };
        Wanted { path: root.path.clone(), mount, role: root.role, folder: root.path.with_file_name("") }
    }

    fn module(path: PathBuf, mount: Mount, role: Role) -> Wanted {
        let folder = if path.ends_with("mod.rs") { path.with_file_name("") } else { path.with_extension("") };
        Wanted { path, mount, role, folder }
    }
}

/// An expression or a template that another file includes is no module, and need not parse as one.
fn is_embedded_fragment(member: &Member, all: &[Member]) -> bool {
    let name = member.file.source.path.file_name().unwrap_or_default().to_string_lossy();
    !member.file.outline.problems.is_empty()
        && matches!(member.mount, Mount::Unreached { .. } | Mount::Included { .. })
        && member.file.outline.functions.is_empty()
        && all.iter().any(|other| other.file.embeds(&name))
}

fn is_named_like_a_test(path: &Path, package: &Path) -> bool {
    path.strip_prefix(package).is_ok_and(|inside| inside.to_string_lossy().contains("test"))
}
