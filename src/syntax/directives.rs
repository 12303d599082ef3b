//! `// serialcheck: ..` comments, and the code that each one covers.

use super::comments::{Comment, Placement};
use super::{DIRECTIVE_MARK, ParsedFile, parse_path};
use crate::base::{Name, Pos, Span};

const WHOLE_FILE: Span = Span { start: Pos::START, end: Pos { line: u32::MAX, column: u32::MAX } };

pub struct Directive {
    pub span: Span,
    /// Or what is wrong with it.
    pub claim: Result<Claim, String>,
    pub reason: String,
    pub covers: Option<Span>,
}

#[derive(Debug, PartialEq)]
pub enum Claim {
    Allow(Vec<String>),
    AllowFile(Vec<String>),
    /// The path of a constant or field that must be 1.
    Assume(Vec<Name>),
}

impl ParsedFile {
    pub fn directives(&self) -> Vec<Directive> {
        if !self.has_directives {
            return Vec::new();
        }
        let (comments, extents) = (self.comments().all(), self.coverable());
        let directive = |(index, comment): (usize, &Comment)| {
            let (claim, first_words) =
                match parse(comment.text.strip_prefix(DIRECTIVE_MARK).filter(|_| !comment.is_doc)?) {
                    Ok((claim, reason)) => (Ok(claim), reason),
                    Err(problem) => (Err(problem), ""),
                };
            let rest = comments[index..]
                .windows(2)
                .take_while(|pair| continues(&pair[0], &pair[1]))
                .map(|pair| &*pair[1].text);
            let words: Vec<_> = std::iter::once(first_words).chain(rest).flat_map(str::split_whitespace).collect();
            let covers =
                if let Ok(Claim::AllowFile(_)) = claim { Some(WHOLE_FILE) } else { covered(comment, &extents) };
            Some(Directive { span: comment.span, claim, reason: words.join(" "), covers })
        };
        comments.iter().enumerate().filter_map(directive).collect()
    }
}

fn continues(previous: &Comment, next: &Comment) -> bool {
    let is_aligned = next.span.start == Pos { line: previous.span.end.line + 1, ..previous.span.start };
    is_aligned && next.placement != Placement::Trailing && !next.is_doc && !next.text.starts_with(DIRECTIVE_MARK)
}

/// `extents` are sorted by their start, outer ones first.
fn covered(comment: &Comment, extents: &[Span]) -> Option<Span> {
    let line = comment.span.start.line;
    let (before, after) = extents.split_at(extents.partition_point(|extent| extent.start < comment.span.start));
    let around = || before.iter().rev().find(|extent| extent.end.line >= line);
    let found = match comment.placement {
        Placement::Above(code) => {
            after.first().filter(|extent| extent.start == code).or_else(|| before.iter().rev().find(|it| it.end > code))
        }
        Placement::Trailing => {
            let on_line = before.iter().rev().take_while(|extent| extent.start.line == line);
            on_line.last().or_else(|| before.iter().find(|extent| extent.end.line == line)).or_else(around)
        }
        Placement::Detached => None,
    };
    found.copied()
}

/// Reads what follows the mark: the claim, and the start of its reason.
fn parse(text: &str) -> Result<(Claim, &str), String> {
    const FORMS: &str = "expected `allow(rule)`, `allow-file(rule)` or `assume(NAME == 1)`";
    let (verb, rest) = text.split_once('(').ok_or(FORMS)?;
    let (inside, reason) = rest.split_once(')').ok_or("the `(` is not closed")?;
    let rules = || {
        let rules: Vec<_> =
            inside.split(',').map(str::trim).filter(|rule| !rule.is_empty()).map(str::to_owned).collect();
        if rules.is_empty() { Err("it names no rule") } else { Ok(rules) }
    };
    let claim = match verb.trim() {
        "allow" => Claim::Allow(rules()?),
        "allow-file" => Claim::AllowFile(rules()?),
        "assume" => Claim::Assume(assumed_path(inside).ok_or("an assumption has the form `NAME == 1`")?),
        _ => return Err(FORMS.to_owned()),
    };
    let first_words = reason.split('\n').next().unwrap_or_default().trim_matches(|it: char| !it.is_alphanumeric());
    if first_words.is_empty() || reason.trim() == "<why>" || matches!(first_words, "TODO" | "FIXME") {
        return Err("it gives no reason".to_owned());
    }
    Ok((claim, reason.trim_start_matches([' ', '\t', ':', '-', '—'])))
}

fn assumed_path(comparison: &str) -> Option<Vec<Name>> {
    let (path, value) = comparison.split_once("==")?;
    parse_path(path).filter(|_| value.trim() == "1")
}
