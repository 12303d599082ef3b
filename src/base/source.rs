//! Source files and places in them.

use std::cmp::Ordering;
use std::fmt;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

const BYTE_ORDER_MARK: char = '\u{feff}';

/// A syntax tree takes about 30 times the memory of its text.
const MAX_FILE_MIB: u64 = 16;

/// A line and a column, both from 1. Columns count characters.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Pos {
    pub line: u32,
    pub column: u32,
}

impl Pos {
    pub const START: Pos = Pos { line: 1, column: 1 };

    /// The position reached by reading `text` from here.
    pub fn after(self, text: &str) -> Pos {
        let width = |part: &str| part.chars().count() as u32;
        match text.rsplit_once('\n') {
            None => Pos { line: self.line, column: self.column + width(text) },
            Some((before, last)) => {
                let breaks = memchr::memchr_iter(b'\n', before.as_bytes()).count() as u32 + 1;
                Pos { line: self.line + breaks, column: width(last) + 1 }
            }
        }
    }
}

impl fmt::Display for Pos {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.line, self.column)
    }
}

/// A stretch of text. The end is exclusive.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Span {
    pub start: Pos,
    pub end: Pos,
}

impl Span {
    pub fn contains(self, other: Span) -> bool {
        self.start <= other.start && other.end <= self.end
    }
}

/// Byte offsets into a file's [text](SourceFile::text).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Range {
    pub start: u32,
    pub end: u32,
}

impl Range {
    pub fn of(self, text: &str) -> &str {
        text.get(self.start as usize..self.end as usize).unwrap_or_default()
    }

    pub fn to(self, last: Range) -> Range {
        Range { start: self.start, end: last.end }
    }

    pub fn contains(self, other: Range) -> bool {
        self.start <= other.start && other.end <= self.end
    }
}

#[derive(Debug)]
pub struct SourceFile {
    /// Absolute, with links resolved.
    pub path: PathBuf,
    stored: String,
    line_starts: OnceLock<Vec<usize>>,
}

impl SourceFile {
    pub fn new(path: PathBuf, stored: String) -> Self {
        SourceFile { path, stored, line_starts: OnceLock::new() }
    }

    /// The text that positions refer to: an editor shows no byte order mark.
    pub fn text(&self) -> &str {
        self.stored.strip_prefix(BYTE_ORDER_MARK).unwrap_or(&self.stored)
    }

    pub fn stored(&self) -> &str {
        &self.stored
    }

    /// One line without its ending, or nothing past the end of the file.
    pub fn line(&self, number: u32) -> &str {
        let rest = &self.stored[self.line_start(number)..];
        rest.lines().next().unwrap_or_default()
    }

    /// The offset of a position in the file as it is stored.
    pub fn byte_offset(&self, pos: Pos) -> usize {
        let before = self.line(pos.line).chars().take(pos.column.saturating_sub(1) as usize);
        self.line_start(pos.line) + before.map(char::len_utf8).sum::<usize>()
    }

    pub fn span(&self, range: Range) -> Span {
        let pos = |offset: u32| {
            let offset = offset as usize + self.stored.len() - self.text().len();
            let line = self.line_starts().partition_point(|&start| start <= offset) as u32;
            Pos { line, column: 1 }.after(self.stored.get(self.line_start(line)..offset).unwrap_or_default())
        };
        Span { start: pos(range.start), end: pos(range.end) }
    }

    fn line_start(&self, number: u32) -> usize {
        self.line_starts().get(number.saturating_sub(1) as usize).copied().unwrap_or(self.stored.len())
    }

    fn line_starts(&self) -> &[usize] {
        self.line_starts.get_or_init(|| {
            let first = self.stored.len() - self.text().len();
            let rest = memchr::memchr_iter(b'\n', self.stored.as_bytes()).map(|at| at + 1);
            std::iter::once(first).chain(rest).collect()
        })
    }
}

/// A span in a file. Locations compare by path, then by span.
#[derive(Clone, Debug)]
pub struct Location {
    pub file: Arc<SourceFile>,
    pub span: Span,
}

impl Location {
    pub fn path(&self) -> &Path {
        &self.file.path
    }
}

impl Ord for Location {
    fn cmp(&self, other: &Self) -> Ordering {
        let files = if Arc::ptr_eq(&self.file, &other.file) { Ordering::Equal } else { self.path().cmp(other.path()) };
        files.then(self.span.cmp(&other.span))
    }
}

impl PartialOrd for Location {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Location {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Location {}

/// Something that could not be checked, and why.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Failure {
    pub path: PathBuf,
    pub pos: Option<Pos>,
    pub message: String,
}

impl Failure {
    pub fn new(path: &Path, cause: impl fmt::Display) -> Self {
        Failure { path: path.to_owned(), pos: None, message: cause.to_string() }
    }

    /// Runs `work`, and turns a panic in it into a failure of `path`, so that the rest is still checked.
    pub fn catch<T>(path: &Path, work: impl FnOnce() -> T) -> Result<T, Failure> {
        std::panic::catch_unwind(std::panic::AssertUnwindSafe(work)).map_err(|payload| {
            let owned = payload.downcast_ref::<String>().map(String::as_str);
            let cause = owned.or(payload.downcast_ref::<&str>().copied()).unwrap_or("a panic");
            Failure::new(path, format!("not checked because of a bug in serialcheck; please report it: {cause}"))
        })
    }
}

/// Of a regular file only: opening a pipe would block.
pub fn read_text(path: &Path) -> Result<String, Failure> {
    match path.metadata() {
        Ok(metadata) if !metadata.is_file() => Err(Failure::new(path, "is not a regular file")),
        metadata => read_bounded(path, metadata.map_or(0, |it| it.len())),
    }
}

/// Of a pipe too.
pub fn read_stream(path: &Path) -> Result<String, Failure> {
    read_bounded(path, 0)
}

fn read_bounded(path: &Path, expected: u64) -> Result<String, Failure> {
    let (limit, mut bytes) = (MAX_FILE_MIB << 20, Vec::new());
    if expected <= limit {
        bytes.reserve(expected as usize + 1);
        let read = std::fs::File::open(path).and_then(|file| file.take(limit + 1).read_to_end(&mut bytes));
        read.map_err(|error| Failure::new(path, format!("cannot be read: {error}")))?;
    }
    if expected.max(bytes.len() as u64) > limit {
        return Err(Failure::new(path, format!("is larger than {MAX_FILE_MIB} MiB, which is the limit")));
    }
    String::from_utf8(bytes).map_err(|error| {
        let valid = String::from_utf8_lossy(&error.as_bytes()[..error.utf8_error().valid_up_to()]);
        Failure { pos: Some(Pos::START.after(&valid)), ..Failure::new(path, "is not UTF-8") }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_becomes_a_failure_that_names_the_path() {
        let failure = Failure::catch::<()>(Path::new("a.rs"), || panic!("index {} is out of range", 3)).unwrap_err();
        assert_eq!(failure.path, Path::new("a.rs"));
        assert!(failure.message.contains("bug in serialcheck") && failure.message.contains("index 3"));
    }

    #[test]
    fn offsets_count_the_byte_order_mark_and_wide_characters() {
        let file = SourceFile::new(PathBuf::new(), "\u{feff}한a\r\nb".to_owned());
        assert_eq!(file.line(1), "한a");
        assert_eq!(file.byte_offset(Pos { line: 1, column: 2 }), 6);
        assert_eq!(file.byte_offset(Pos { line: 2, column: 1 }), 9);
    }
}
