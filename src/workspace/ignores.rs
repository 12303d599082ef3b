//! The `.gitignore` files above a path. A user's global one is left out: results must not differ between machines.

use std::path::{Path, PathBuf};

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use crate::base::paths::repository_root;

/// Those of the folders from the repository's root down to where a walk is.
pub struct Ignores(Vec<Level>);

struct Level {
    folder: PathBuf,
    /// `None` outside a repository, where git ignores nothing.
    rules: Option<Gitignore>,
}

impl Ignores {
    pub fn down_to(folder: &Path) -> Ignores {
        let root = repository_root(folder).unwrap_or(folder);
        let mut ignores = Ignores(Vec::new());
        let folders: Vec<_> = folder.ancestors().take_while(|it| it.starts_with(root)).collect();
        folders.into_iter().rev().for_each(|folder| ignores.enter(folder));
        ignores
    }

    pub fn enter(&mut self, folder: &Path) {
        let is_root = folder.join(".git").exists();
        let rules = (is_root || self.0.last().is_some_and(|it| it.rules.is_some())).then(|| {
            let mut builder = GitignoreBuilder::new(folder);
            let files = [".git/info/exclude", ".gitignore"].into_iter().skip(usize::from(!is_root));
            // Opening a FIFO would block, and git too passes over what it cannot read.
            files.map(|it| folder.join(it)).filter(|it| it.is_file()).for_each(|file| _ = builder.add(file));
            builder.build().unwrap_or_else(|_| Gitignore::empty())
        });
        self.0.push(Level { folder: folder.to_owned(), rules });
    }

    /// Paths must come in the order of a depth-first walk.
    pub fn hides(&mut self, path: &Path, is_folder: bool) -> bool {
        while self.0.last().is_some_and(|level| Some(level.folder.as_os_str()) != path.parent().map(Path::as_os_str)) {
            self.0.pop();
        }
        let rules = self.0.iter().rev().filter_map(|level| level.rules.as_ref());
        rules.map(|it| it.matched(path, is_folder)).find(|it| !it.is_none()).is_some_and(|it| it.is_ignore())
    }
}
