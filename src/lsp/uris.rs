//! Between `file:` URIs and paths.

use std::path::{Path, PathBuf};

use lsp_types::Uri;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, percent_encode};

const ESCAPED: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b':').remove(b'.').remove(b'-').remove(b'_').remove(b'~');

/// A file or folder under both of its names: checks resolve links, and editors do not.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Named {
    pub resolved: PathBuf,
    pub in_editor: PathBuf,
}

impl Named {
    /// Nothing for what is not a file, such as an untitled buffer or a side of a diff.
    pub fn new(uri: &Uri) -> Option<Named> {
        let in_editor = path(uri)?;
        // A new buffer's file does not exist yet.
        let resolved = in_editor.ancestors().find_map(|existing| {
            let rest = in_editor.strip_prefix(existing).ok()?;
            Some(dunce::canonicalize(existing).ok()?.components().chain(rest.components()).collect())
        })?;
        Some(Named { resolved, in_editor })
    }

    /// The editor's name for a path, if it lies in this folder.
    pub fn rename(&self, resolved: &Path) -> Option<PathBuf> {
        Some(self.in_editor.components().chain(resolved.strip_prefix(&self.resolved).ok()?.components()).collect())
    }
}

fn path(uri: &Uri) -> Option<PathBuf> {
    uri.scheme().filter(|scheme| scheme.eq_lowercase("file"))?;
    let path = percent_decode_str(uri.path().as_str()).decode_utf8().ok()?;
    match uri.authority().map(|it| it.as_str()).filter(|host| !["", "localhost"].contains(host)) {
        Some(host) => cfg!(windows).then(|| format!("//{host}{path}").into()),
        None if cfg!(windows) => Some(path.trim_start_matches('/').into()),
        None => Some(path.as_ref().into()),
    }
}

pub fn uri(path: &Path) -> Option<Uri> {
    let path = path.to_str()?.replace(std::path::MAIN_SEPARATOR, "/");
    // A Windows path starts with a share's two slashes, or with a drive and none.
    let start = match path.as_bytes() {
        [b'/', b'/', ..] => "file:",
        [b'/', ..] => "file://",
        _ => "file:///",
    };
    format!("{start}{}", percent_encode(path.as_bytes(), ESCAPED)).parse().ok()
}
