//! The Rust buffers that the editor has open, and which text of each is checked.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use lsp_types::{DidChangeTextDocumentParams, TextDocumentItem, Uri};

use super::text::{Change, Lines};
use super::uris::Named;
use crate::base::{Range, Role, read_text};
use crate::driver::Checker;
use crate::syntax::tree::{self, Extents};
use crate::syntax::{ParsedFile, Reading};

/// By their paths, with links resolved.
#[derive(Default)]
pub struct Documents(BTreeMap<PathBuf, Document>);

pub struct Document {
    pub uri: Uri,
    pub version: i32,
    pub text: String,
    /// The latest text that was whole or saved. Half a function would lose its findings, and raise others elsewhere.
    pub checked: String,
}

impl Documents {
    pub fn get(&self, path: &Path) -> Option<&Document> {
        self.0.get(path)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&PathBuf, &Document)> {
        self.0.iter()
    }

    pub fn find(&self, uri: &Uri) -> Option<(&PathBuf, &Document)> {
        self.iter().find(|(_, document)| document.uri == *uri)
    }

    pub fn open(&mut self, TextDocumentItem { uri, language_id, version, text }: TextDocumentItem) {
        let Some(Named { resolved: path, .. }) = Named::new(&uri) else { return };
        if language_id == "rust" || path.extension().is_some_and(|extension| extension == "rs") {
            let checked = read_text(&path).unwrap_or_default();
            self.0.insert(path, Document { uri, version, text, checked });
        }
    }

    pub fn change(
        &mut self,
        DidChangeTextDocumentParams { text_document, content_changes }: DidChangeTextDocumentParams,
    ) {
        let Some(document) = self.0.values_mut().find(|it| it.uri == text_document.uri) else { return };
        document.version = text_document.version;
        for change in content_changes {
            // Whole texts were asked for, but a part must not be taken for one.
            let Some(range) = change.range else {
                document.text = change.text;
                continue;
            };
            let lines = Lines::new(&document.text);
            let [start, end] = [range.start, range.end].map(|it| lines.offset(it).unwrap_or(document.text.len()));
            document.text.replace_range(start..end.max(start), &change.text);
        }
    }

    /// Whether that changes what is checked.
    pub fn close(&mut self, uri: &Uri, checker: &mut Checker) -> bool {
        let Some(path) = self.find(uri).map(|(path, _)| path.clone()) else { return false };
        checker.set_text(&path, None);
        self.0.remove(&path).map(|document| document.checked) != read_text(&path).ok()
    }

    /// Gives the checker the text of each buffer, and tells whether any of those has changed.
    pub fn hand_over(&mut self, checker: &mut Checker) -> bool {
        let mut has_changed = false;
        for (path, Document { text, checked, .. }) in &mut self.0 {
            let is_saved = || read_text(path).is_ok_and(|saved| saved.trim_start_matches('\u{feff}') == text);
            if text != checked && (!is_half_typed(path, checked, text) || is_saved()) {
                checked.clone_from(text);
                has_changed = true;
            }
            checker.set_text(path, Some(checked.clone()));
        }
        has_changed
    }
}

pub fn parse(path: &Path, text: String) -> ParsedFile {
    ParsedFile::new(path, Ok(text), Role::Production, Reading { indexed: Role::Production, keeps_trees: false })
}

/// Only what was edited counts: the rest may have code that never parses.
fn is_half_typed(path: &Path, earlier: &str, text: &str) -> bool {
    let file = parse(path, text.to_owned());
    let edited = Change::between(earlier.trim_start_matches('\u{feff}'), file.text()).new;
    let is_edited = |extent: Range| extent.start as usize <= edited.end && edited.start <= extent.end as usize;
    let mut functions = file.outline.functions.iter().filter(|function| function.body.is_some_and(is_edited));
    file.outline.problems.iter().any(|problem| is_edited(problem.extent))
        || functions.any(|function| tree::parse(file.text(), function, &|_| None, Extents::Skip).is_err())
}
