//! From text to a file's outline, and to the tree of one body on demand. This is the only layer that knows syn.

pub mod comments;
mod crate_tree;
pub mod directives;
mod expansion;
#[cfg(test)]
mod fuzz;
mod lexer;
mod macros;
mod mentions;
pub mod outline;
pub mod tree;

use std::cmp::Reverse;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashMap;

use self::comments::Comments;
pub use self::crate_tree::{Files, Loader, Member, Mount};
use self::expansion::Origins;
use self::lexer::Lexer;
pub use self::macros::Definitions;
use self::outline::{Function, Outline, Paired, Problem, Scope, ScopeKind, Severity, Wanted};
use self::tree::{Body, Extents, MAX_MACRO_DEPTH, MAX_NESTING};
use crate::base::{Failure, Location, Name, Range, Role, SourceFile, Span};

pub const DIRECTIVE_MARK: &str = "serialcheck:";

/// Enough to parse and lower the deepest code that the limit on nesting lets through.
pub const STACK_BYTES: usize = if cfg!(debug_assertions) { 256 << 20 } else { 64 << 20 };

/// How a file is read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Reading {
    /// Questions reach the bodies of code up to this role.
    pub indexed: Role,
    /// For a process that checks the same files again.
    pub keeps_trees: bool,
}

#[derive(Debug)]
pub struct ParsedFile {
    pub source: Arc<SourceFile>,
    pub outline: Outline,
    /// It could not be read at all.
    pub failure: Option<Failure>,
    pub has_directives: bool,
    /// If the text is what a macro made, where it came from.
    origins: Option<Origins>,
    comments: OnceLock<Comments>,
    used_names: OnceLock<FxHashMap<Name, Vec<Range>>>,
    trees: Vec<OnceLock<Arc<Body>>>,
}

impl ParsedFile {
    /// Never fails: a file that cannot be used has an empty outline, and says why.
    pub fn new(path: &Path, text: Result<String, Failure>, role: Role, reading: Reading) -> ParsedFile {
        let parse =
            |text| Failure::catch(path, || ParsedFile::parse(SourceFile::new(path.into(), text), role, reading));
        text.and_then(parse).unwrap_or_else(|failure| ParsedFile { failure: Some(failure), ..ParsedFile::empty(path) })
    }

    fn empty(path: &Path) -> ParsedFile {
        let reading = Reading { indexed: Role::Production, keeps_trees: false };
        ParsedFile::parse(SourceFile::new(path.to_owned(), String::new()), Role::Production, reading)
    }

    fn parse(source: SourceFile, role: Role, reading: Reading) -> ParsedFile {
        let text = source.text();
        let has_directives = memchr::memmem::find(text.as_bytes(), DIRECTIVE_MARK.as_bytes()).is_some();
        let wanted = Wanted { indexed: reading.indexed, has_extents: has_directives };
        let outline = match Paired::new(Lexer::new(text), text.len() / 6) {
            Ok(tokens) => {
                let mut outline = outline::outline(tokens.cursor(text), role, wanted);
                // A limit holds whether or not a question reaches the body.
                let is_outermost = |it: &&Function| !matches!(outline.scopes[it.home].kind, ScopeKind::Block { .. });
                for function in
                    outline.functions.iter().filter(|it| tokens.deepest > MAX_MACRO_DEPTH && is_outermost(it))
                {
                    outline.problems.extend(tree::parse(text, function, &|_| None, Extents::Skip).err());
                }
                outline
            }
            Err(at) => {
                let message = "cannot be parsed: an unmatched bracket, or an unfinished string or comment".to_owned();
                let extent = Range { start: 0, end: text.len() as u32 };
                let problems = vec![Problem { at, extent, message, severity: Severity::Error }];
                Outline { scopes: vec![Scope::default()], problems, ..Outline::default() }
            }
        };
        let trees = outline.functions.iter().filter(|_| reading.keeps_trees).map(|_| OnceLock::new()).collect();
        let (source, comments, used_names) = (Arc::new(source), OnceLock::new(), OnceLock::new());
        ParsedFile { source, outline, failure: None, has_directives, origins: None, comments, used_names, trees }
    }

    pub fn text(&self) -> &str {
        self.source.text()
    }

    pub fn body<'a>(&'a self, function: usize, macros: Definitions<'a>) -> Result<Arc<Body>, Problem> {
        let kept = self.trees.get(function);
        if let Some(body) = kept.and_then(OnceLock::get) {
            return Ok(Arc::clone(body));
        }
        let body = Arc::new(tree::parse(self.text(), &self.outline.functions[function], macros, Extents::Skip)?);
        kept.filter(|_| !body.has_expansions).map(|kept| kept.set(Arc::clone(&body)));
        Ok(body)
    }

    /// Scanned on first use, since few files need them.
    pub fn comments(&self) -> &Comments {
        self.comments.get_or_init(|| Comments::scan(self.text()))
    }

    /// In text that a person wrote.
    pub fn locate(&self, range: Range) -> Location {
        match &self.origins {
            Some(origins) => origins.file.locate(origins.range(range)),
            None => Location { file: Arc::clone(&self.source), span: self.source.span(range) },
        }
    }

    /// And not made by a macro.
    pub fn is_written(&self) -> bool {
        self.origins.is_none()
    }

    /// Itself, or the file in which the macro that made it is called.
    pub fn written(&self) -> &ParsedFile {
        self.origins.as_ref().map_or(self, |origins| origins.file.written())
    }

    pub fn describe(&self, problem: &Problem) -> Failure {
        let at = self.locate(Range { start: problem.at, end: problem.at });
        Failure { pos: Some(at.span.start), ..Failure::new(at.path(), &problem.message) }
    }

    /// The statements, arms, fields and items that a directive can cover, by their start, outer ones first.
    fn coverable(&self) -> Vec<Span> {
        let parse = |function| tree::parse(self.text(), function, &|_| None, Extents::Record).ok();
        let in_bodies = self.outline.functions.iter().filter_map(parse).flat_map(|body| body.extents);
        let mut extents: Vec<_> = in_bodies.chain(self.outline.extents.iter().copied()).collect();
        extents.sort_by_key(|range| (range.start, Reverse(range.end)));
        extents.into_iter().map(|range| self.source.span(range)).collect()
    }
}

fn too_deep(at: u32, extent: Range) -> Problem {
    let message = format!("nested more than {MAX_NESTING} levels deep, which is the limit");
    Problem { at, extent, message, severity: Severity::Error }
}

/// A path as people write it in a directive or a config: names and `::` only.
pub fn parse_path(text: &str) -> Option<Vec<Name>> {
    let is_name = |name: &str| !name.is_empty() && name.chars().all(|letter| letter.is_alphanumeric() || letter == '_');
    text.split("::").map(str::trim).map(|name| is_name(name).then(|| name.into())).collect()
}
