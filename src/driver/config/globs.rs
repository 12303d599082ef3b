//! Patterns for paths, written as in `.gitignore`.

use std::path::{Path, PathBuf};

use ignore::gitignore::{Gitignore, GitignoreBuilder};

pub struct Globs {
    /// What they are relative to.
    folder: PathBuf,
    patterns: Gitignore,
}

impl Globs {
    pub fn new<'a>(folder: &Path, globs: impl IntoIterator<Item = &'a String>) -> Result<Globs, ignore::Error> {
        let mut builder = GitignoreBuilder::new("");
        builder.allow_unclosed_class(false);
        for glob in globs {
            let inside = Path::new(glob).strip_prefix(folder).ok().filter(|_| Path::new(glob).is_absolute());
            let anchored = inside.and_then(Path::to_str).or(glob.strip_prefix("./")).map(|rest| format!("/{rest}"));
            builder.add_line(None, anchored.as_ref().unwrap_or(glob))?;
        }
        Ok(Globs { folder: folder.to_owned(), patterns: builder.build()? })
    }

    pub fn match_file(&self, path: &Path) -> bool {
        self.relative(path).is_some_and(|path| self.patterns.matched_path_or_any_parents(path, false).is_ignore())
    }

    pub fn match_folder(&self, path: &Path) -> bool {
        // `vendor/**` matches all that is in the folder, but not the folder itself.
        self.match_file(path) || self.match_file(&path.join("any.rs"))
    }

    fn relative(&self, path: &Path) -> Option<PathBuf> {
        let path = Some(path).filter(|_| !self.patterns.is_empty())?;
        pathdiff::diff_paths(path, &self.folder).filter(|path| !path.has_root())
    }
}
