//! Where source text comes from: the disk, or an editor.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use rustc_hash::FxHashMap;

use super::Progress;
use crate::base::{Failure, Role, read_text};
use crate::syntax::{Files, ParsedFile, Reading};

/// By path, by the file's role, and by the role up to which its words are indexed.
type Cache = FxHashMap<(PathBuf, Role, Role), Arc<ParsedFile>>;

#[derive(Default)]
pub struct Sources {
    overlay: FxHashMap<PathBuf, String>,
    cache: Option<Mutex<Cache>>,
}

/// The sources, as one check reads them.
pub struct Reader<'a> {
    pub sources: &'a Sources,
    pub indexed: Role,
    pub progress: Progress<'a>,
}

impl Sources {
    pub fn with_cache(self) -> Sources {
        Sources { cache: Some(Mutex::default()), ..self }
    }

    pub fn set_text(&mut self, path: &Path, text: Option<String>) {
        match text {
            Some(text) => self.overlay.insert(path.to_owned(), text),
            None => self.overlay.remove(path),
        };
    }

    pub fn text(&self, path: &Path) -> Result<String, Failure> {
        self.overlay.get(path).cloned().map_or_else(|| read_text(path), Ok)
    }
}

impl Files for Reader<'_> {
    fn reading(&self) -> Reading {
        Reading { indexed: self.indexed, keeps_trees: self.sources.cache.is_some() }
    }

    fn parsed(&self, path: &Path, role: Role) -> Arc<ParsedFile> {
        (self.progress)();
        let text = self.sources.text(path);
        let parse = |text| Arc::new(ParsedFile::new(path, text, role, self.reading()));
        let Some(cache) = &self.sources.cache else { return parse(text) };
        let lock = || cache.lock().unwrap_or_else(PoisonError::into_inner);
        let key = (path.to_owned(), role, self.indexed);
        // Reading is cheap beside parsing, and a time stamp can miss a change.
        let kept = lock().get(&key).cloned();
        kept.filter(|it| it.failure.is_none() && text.as_deref() == Ok(it.source.stored())).unwrap_or_else(|| {
            let file = parse(text);
            lock().insert(key, Arc::clone(&file));
            file
        })
    }
}
