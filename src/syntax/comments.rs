//! Comments, and the code that each one belongs to.

use std::ops::RangeInclusive;

use super::lexer::{Lexer, TokenKind};
use crate::base::{Pos, Span};

#[derive(Debug)]
pub struct Comment {
    /// The words, without the comment's own marks.
    pub text: String,
    pub span: Span,
    pub placement: Placement,
    pub is_doc: bool,
    /// The line of the code that it is about, past any attributes.
    subject_line: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Placement {
    /// After code on the same line.
    Trailing,
    /// Before the code that starts here.
    Above(Pos),
    /// About the whole module, or before a closing bracket or the end of the file.
    Detached,
}

/// A file's comments, in order.
#[derive(Debug, Default)]
pub struct Comments(Vec<Comment>);

impl Comments {
    pub fn scan(text: &str) -> Comments {
        let mut comments: Vec<Comment> = Vec::new();
        let (mut offset, mut pos) = (0, Pos::START);
        let mut advance = |to: usize| {
            (pos, offset) = (pos.after(&text[offset..to]), to);
            pos
        };
        let (mut code_line, mut code_end) = (0, None);
        let mut attribute = Attribute::default();
        // The comments that have not met any code yet, and those that have met only attributes.
        let (mut unplaced, mut waiting): (Vec<usize>, Vec<usize>) = Default::default();
        for token in Lexer::new(text) {
            let start = token.range.start as usize;
            if token.kind != TokenKind::Comment {
                let is_attribute = attribute.takes(token.kind);
                if matches!(token.kind, TokenKind::Close(_)) {
                    unplaced.clear();
                }
                for index in unplaced.drain(..) {
                    comments[index].placement = Placement::Above(advance(start));
                    waiting.push(index);
                }
                if !is_attribute {
                    waiting.drain(..).for_each(|index| comments[index].subject_line = advance(start).line);
                }
                code_end = Some(token.range.end as usize);
                continue;
            }
            if let Some(end) = code_end.take() {
                code_line = advance(end).line;
            }
            let raw = token.text(text).trim_end();
            let span = Span { start: advance(start), end: advance(start + raw.len()) };
            let mark = raw.as_bytes().get(2);
            let placement = if span.start.line == code_line { Placement::Trailing } else { Placement::Detached };
            if placement == Placement::Detached && mark != Some(&b'!') {
                unplaced.push(comments.len());
            }
            let is_doc = matches!(mark, Some(b'/' | b'!'));
            comments.push(Comment { text: words_of(raw), span, placement, is_doc, subject_line: span.start.line });
        }
        Comments(comments)
    }

    pub fn all(&self) -> &[Comment] {
        &self.0
    }

    /// The comments that stand above one of these lines, or trail it.
    pub fn on_lines(&self, lines: RangeInclusive<u32>) -> impl Iterator<Item = &Comment> {
        let end = self.0.partition_point(|comment| comment.span.start.line <= *lines.end());
        let count = self.0[..end].iter().rev().take_while(|comment| comment.subject_line >= *lines.start()).count();
        self.0[end - count..end]
            .iter()
            .filter(move |it| it.placement != Placement::Detached && lines.contains(&it.subject_line))
    }
}

fn words_of(raw: &str) -> String {
    let inside = match raw.strip_prefix("/*") {
        Some(block) => block.strip_suffix("*/").unwrap_or(block),
        None => raw.trim_start_matches('/'),
    };
    let lines = inside.lines().map(|line| line.trim().trim_start_matches(['*', '!']).trim_start());
    lines.collect::<Vec<_>>().join("\n").trim().to_owned()
}

/// Tells the tokens of `#[..]` from others.
#[derive(Default)]
struct Attribute {
    is_open: bool,
    depth: usize,
}

impl Attribute {
    fn takes(&mut self, token: TokenKind) -> bool {
        let was_open = self.is_open || token == TokenKind::Punct(b'#');
        match token {
            TokenKind::Open(_) if was_open => self.depth += 1,
            TokenKind::Close(_) if was_open => self.depth = self.depth.saturating_sub(1),
            _ => {}
        }
        self.is_open = was_open && (self.depth > 0 || matches!(token, TokenKind::Punct(b'#' | b'!')));
        was_open
    }
}
