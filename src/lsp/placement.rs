//! Where a directive must stand to cover a place.

use super::documents::parse;
use crate::base::{Location, Pos};
use crate::syntax::DIRECTIVE_MARK;

const INDENT: &str = "    ";

pub struct Insertion {
    /// In the file as it is stored.
    pub offset: usize,
    pub text: String,
}

/// Puts the comment on a line of its own, above the statement, arm, field or item that holds the place.
pub fn above(place: &Location, comment: &str) -> Option<Insertion> {
    let (file, start) = (&place.file, covered_start(place)?);
    let (line_start, offset) = (file.byte_offset(Pos { column: 1, ..start }), file.byte_offset(start));
    let before = file.stored().get(line_start..offset)?;
    let indent = &before[..before.len() - before.trim_start().len()];
    let ending = if file.text().split_inclusive('\n').next()?.ends_with("\r\n") { "\r\n" } else { "\n" };
    let text = match indent == before {
        true => format!("{comment}{ending}{indent}"),
        // Above the whole line, it would cover what comes first there.
        false => format!("{ending}{indent}{INDENT}{comment}{ending}{indent}{INDENT}"),
    };
    Some(Insertion { offset, text })
}

/// Tries a directive right at the place, so that this cannot disagree with how directives are read.
fn covered_start(Location { file, span }: &Location) -> Option<Pos> {
    let (before, after) = file.stored().split_at_checked(file.byte_offset(span.start))?;
    let trial = parse(&file.path, format!("{before}\n// {DIRECTIVE_MARK} allow(rule) trial\n{after}"));
    let directive = trial.directives().into_iter().find(|it| it.span.start.line == span.start.line + 1)?;
    Some(directive.covers?.start.min(span.start))
}
