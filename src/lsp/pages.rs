//! From a place in the text that was checked to the same place in what the editor shows.

use std::path::Path;

use lsp_types::Uri;
use rustc_hash::FxHashMap;

use super::documents::Documents;
use super::text::{Change, Lines};
use super::uris::{self, Named};
use crate::base::{Location, SourceFile};

pub struct Pages<'a> {
    documents: &'a Documents,
    folders: &'a [Named],
    seen: FxHashMap<&'a Path, Option<Page<'a>>>,
}

struct Page<'a> {
    uri: Uri,
    lines: Lines<'a>,
    /// What is being typed, or a byte order mark that the editor hides.
    change: Change,
}

impl<'a> Pages<'a> {
    pub fn new(documents: &'a Documents, folders: &'a [Named]) -> Pages<'a> {
        Pages { documents, folders, seen: FxHashMap::default() }
    }

    pub fn uri(&self, path: &Path) -> Option<Uri> {
        if let Some(document) = self.documents.get(path) {
            return Some(document.uri.clone());
        }
        uris::uri(self.folders.iter().find_map(|folder| folder.rename(path)).as_deref().unwrap_or(path))
    }

    /// Nothing if the place is being retyped.
    pub fn locate(&mut self, Location { file, span }: &'a Location) -> Option<lsp_types::Location> {
        self.locate_bytes(file, file.byte_offset(span.start)..file.byte_offset(span.end))
    }

    pub fn locate_bytes(&mut self, file: &'a SourceFile, bytes: std::ops::Range<usize>) -> Option<lsp_types::Location> {
        if !self.seen.contains_key(file.path.as_path()) {
            self.seen.insert(&file.path, self.page(file));
        }
        let Page { uri, lines, change } = self.seen.get(file.path.as_path())?.as_ref()?;
        let shown = change.follow(bytes)?;
        let range = lsp_types::Range::new(lines.position(shown.start)?, lines.position(shown.end)?);
        Some(lsp_types::Location::new(uri.clone(), range))
    }

    fn page(&self, file: &'a SourceFile) -> Option<Page<'a>> {
        let shown = self.documents.get(&file.path).map_or(file.text(), |document| &document.text);
        Some(Page {
            uri: self.uri(&file.path)?,
            lines: Lines::new(shown),
            change: Change::between(file.stored(), shown),
        })
    }
}
