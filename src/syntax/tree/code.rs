//! The text that syn is given: one line, with macros expanded, and without what no rule reads. The few forms that
//! rustc accepts and syn does not are respelled.

use super::nesting::check_nesting;
use crate::base::{Range, Role};
use crate::syntax::lexer::Lexer;
use crate::syntax::lexer::TokenKind::{Literal, Open, Punct, Word};
use crate::syntax::macros::{Definitions, Expander, Piece, Position, group_length, pieces};
use crate::syntax::outline::{Function, Paired};

pub struct Code<'a> {
    pub text: String,
    pub has_expansions: bool,
    /// Never empty.
    pieces: Vec<Piece<'a>>,
    /// For each character of the text, its piece.
    columns: Vec<u32>,
}

/// Which of the forms that older editions allow are respelled. Each also has a meaning in newer code.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Dialect {
    Current,
    /// `Box<Fn()>`, up to edition 2018.
    BareTraits,
    /// `async`, `await`, `dyn` and `try` are plain names too.
    Edition2015,
}

impl<'a> Code<'a> {
    /// The patterns of its parameters, each with a comma, then its body. Fails with the offset at which the nesting
    /// passes the limit.
    pub fn of_function(
        text: &'a str,
        function: &Function,
        macros: Definitions<'a>,
        dialect: Dialect,
    ) -> Result<Code<'a>, u32> {
        let made_up =
            |kind, text| Piece { kind, text, origin: function.declared.range, is_joined: false, expansion: 0 };
        let body = pieces(text, function.body.unwrap_or_default());
        let mut all = Vec::with_capacity(body.len() + 4 * function.parameters.len());
        for parameter in &function.parameters {
            let pattern = pieces(text, parameter.pattern);
            all.extend(pattern.is_empty().then(|| made_up(Word, "_")));
            all.extend(pattern.into_iter().chain([made_up(Punct(b','), ",")]));
        }
        let mut expander = Expander::new(macros);
        expander.expand(&body, Position::Body, &mut all);
        all.extend(body.is_empty().then(|| made_up(Word, "_")));
        Ok(Code { has_expansions: expander.expansions > 0, ..Code::of(all, function.role, dialect)? })
    }

    pub fn of_item(text: &'a str, range: Range) -> Result<Code<'a>, u32> {
        Code::of(pieces(text, range), Role::Production, Dialect::Current)
    }

    fn of(pieces: Vec<Piece<'a>>, role: Role, dialect: Dialect) -> Result<Code<'a>, u32> {
        check_nesting(&pieces)?;
        let (mut text, mut columns) = (String::with_capacity(pieces.len() * 6), Vec::with_capacity(pieces.len() * 6));
        let mut hidden_until = 0;
        for (at, piece) in pieces.iter().enumerate() {
            let spelled = if at < hidden_until {
                " "
            } else if let Some(attribute) = attribute_at(&pieces[at..]) {
                hidden_until = at + attribute.len();
                if role_under(attribute) > role { "#[out]" } else { " " }
            } else {
                respelled(&pieces, at, dialect)
            };
            if !piece.is_joined {
                text.push(' ');
            }
            text.push_str(spelled);
            let width = if spelled.is_ascii() { spelled.len() } else { spelled.chars().count() };
            columns.resize(columns.len() + usize::from(!piece.is_joined) + width, at as u32);
        }
        if pieces.is_empty() { Err(0) } else { Ok(Code { text, has_expansions: false, pieces, columns }) }
    }

    pub fn len(&self) -> usize {
        self.pieces.len()
    }

    pub fn piece(&self, span: proc_macro2::Span) -> &Piece<'a> {
        self.piece_at(span.start().column)
    }

    pub fn last_piece(&self, span: proc_macro2::Span) -> &Piece<'a> {
        self.piece_at(span.end().column.saturating_sub(1))
    }

    fn piece_at(&self, column: usize) -> &Piece<'a> {
        &self.pieces[self.columns.get(column).map_or(self.pieces.len() - 1, |it| *it as usize)]
    }

    /// Forms that syn may refuse although a compiler takes them: nightly ones, and `Fn(..)` without `dyn`.
    pub fn has_doubtful_syntax(&self) -> bool {
        self.pieces.windows(3).any(|three| match (three[0].text, three[1].text, three[2].text) {
            (before, "Fn" | "FnMut" | "FnOnce", "(") => !matches!(before, "dyn" | "impl"),
            (_, "gen", "{" | "move") | (_, "do", "yeet") | (_, "super", "let") | (_, "for", "await") => true,
            (_, ".", "match" | "use" | "yield") | (_, "~" | "impl", "const") | ("[", "const", "]") => true,
            _ => false,
        })
    }
}

fn attribute_at<'s, 'a>(pieces: &'s [Piece<'a>]) -> Option<&'s [Piece<'a>]> {
    let marks = match pieces {
        [hash, ..] if !hash.is_mark(b'#') => return None,
        [_, Piece { kind: Open(b'['), .. }, ..] => 1,
        [_, Piece { kind: Punct(b'!'), .. }, Piece { kind: Open(b'['), .. }, ..] => 2,
        _ => return None,
    };
    Some(&pieces[..marks + group_length(&pieces[marks..])])
}

fn role_under(attribute: &[Piece]) -> Role {
    if attribute.get(2).is_none_or(|name| name.text != "cfg") {
        return Role::Production;
    }
    let text = attribute.iter().map(|piece| piece.text).collect::<Vec<_>>().join(" ");
    let paired = Paired::new(Lexer::new(&text), attribute.len()).unwrap_or_default();
    paired.cursor(&text).attributes().map_or(Role::Production, |it| it.role)
}

fn respelled<'a>(pieces: &[Piece<'a>], at: usize, dialect: Dialect) -> &'a str {
    let (piece, near) = (pieces[at], |offset: isize| pieces.get(at.wrapping_add_signed(offset)));
    let text = |offset| near(offset).map_or("", |it| it.text);
    match (piece.kind, piece.text) {
        (Literal, own) if own.ends_with(['"', '#']) => "\"\"",
        // `[..=9]` as a pattern.
        (Punct(b'.'), _) if matches!(text(-1), "[" | ",") && [text(1), text(2)] == [".", "="] => "0.",
        (_, own) if dialect == Dialect::Current => own,
        (Word, "Fn" | "FnMut" | "FnOnce") if is_bare_trait(pieces, at) => "dyn Fn",
        (_, own) if dialect < Dialect::Edition2015 => own,
        (Word, "async") => "r#async",
        (Word, "await") => "r#await",
        (Word, "try") => "r#try",
        (Word, "dyn") if near(1).is_some_and(|it| it.kind != Word || matches!(it.text, "as" | "in")) => "r#dyn",
        (_, own) => own,
    }
}

/// `Fn(..)` where a type can start, and no bound.
fn is_bare_trait(pieces: &[Piece], at: usize) -> bool {
    let starts_type =
        |it: &Piece| matches!(it.text, "<" | "," | "&" | "mut" | "const" | "=") || it.text.starts_with('\'');
    pieces.get(at + 1).is_some_and(|it| it.text == "(") && pieces[..at].last().is_some_and(starts_type)
}
