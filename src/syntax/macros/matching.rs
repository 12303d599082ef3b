//! Fits a macro's arguments to one of its rules. A fragment ends at the first token that may follow it.

use super::{Piece, inside};
use crate::syntax::lexer::TokenKind::{Close, Literal, Open, Punct, Word};

pub type Bindings<'s, 'a> = Vec<(&'a str, Binding<'s, 'a>)>;

pub enum Binding<'s, 'a> {
    Fragment { tokens: &'s [Piece<'a>], is_expression: bool },
    Repeated(Vec<Binding<'s, 'a>>),
}

impl Binding<'_, '_> {
    pub fn in_turn(&self, turns: &[usize]) -> &Self {
        turns.iter().fold(self, |binding, &turn| match binding {
            Binding::Repeated(all) => all.get(turn).unwrap_or(binding),
            Binding::Fragment { .. } => binding,
        })
    }

    pub fn repeats(&self) -> Option<usize> {
        if let Binding::Repeated(all) = self { Some(all.len()) } else { None }
    }
}

pub fn bind<'s, 'a>(matcher: &[Piece<'a>], arguments: &'s [Piece<'a>]) -> Option<Bindings<'s, 'a>> {
    let mut bindings = Vec::new();
    fit(matcher, arguments, &mut bindings)?.is_empty().then_some(bindings)
}

/// Gives the input that is left.
fn fit<'s, 'a>(
    mut matcher: &[Piece<'a>],
    mut input: &'s [Piece<'a>],
    bindings: &mut Bindings<'s, 'a>,
) -> Option<&'s [Piece<'a>]> {
    loop {
        (matcher, input) = match matcher {
            [] => return Some(input),
            [dollar, Piece { kind: Open(b'('), .. }, ..] if dollar.is_mark(b'$') => {
                let (body, separator, after) = repetition(&matcher[1..])?;
                let needs_one = matcher[matcher.len() - after.len() - 1].is_mark(b'+');
                let rest = fit_repeatedly(body, separator, input, bindings);
                (after, Some(rest).filter(|rest| !needs_one || rest.len() < input.len())?)
            }
            [dollar, name, _, sort, after @ ..] if dollar.is_mark(b'$') => {
                let (tokens, rest) = input.split_at(fragment_length(sort.text, input)?);
                bindings.push((name.text, Binding::Fragment { tokens, is_expression: sort.text.starts_with("expr") }));
                (after, rest)
            }
            [first, ..] => {
                input.first().filter(|it| it.text == first.text)?;
                let (wanted, after) = matcher.split_at(group_length(matcher));
                let (given, rest) = input.split_at(group_length(input));
                fit(inside(wanted), inside(given), bindings).filter(|left| left.is_empty())?;
                (after, rest)
            }
        };
    }
}

fn fit_repeatedly<'s, 'a>(
    body: &[Piece<'a>],
    separator: &[Piece],
    mut input: &'s [Piece<'a>],
    bindings: &mut Bindings<'s, 'a>,
) -> &'s [Piece<'a>] {
    let names = body.windows(2).filter(|it| it[0].is_mark(b'$') && it[1].kind == Word);
    let mut all: Vec<_> = names.map(|it| (it[1].text, Vec::new())).collect();
    let mut next = Some(input);
    while let Some(start) = next {
        let mut turn = Vec::new();
        let Some(rest) = fit(body, start, &mut turn).filter(|rest| rest.len() < start.len()) else { break };
        for (name, binding) in turn {
            if let Some((_, turns)) = all.iter_mut().find(|(own, _)| *own == name) {
                turns.push(binding);
            }
        }
        input = rest;
        next = rest.get(separator.len()..).filter(|_| separator.iter().zip(rest).all(|(a, b)| a.text == b.text));
    }
    bindings.extend(all.into_iter().map(|(name, turns)| (name, Binding::Repeated(turns))));
    input
}

/// The body, the separator and what follows, of `(body) separator *`.
pub fn repetition<'s, 'a>(pieces: &'s [Piece<'a>]) -> Option<(&'s [Piece<'a>], &'s [Piece<'a>], &'s [Piece<'a>])> {
    let (group, rest) = pieces.split_at(group_length(pieces));
    let is_operator = |it: &Piece| matches!(it.kind, Punct(b'*' | b'+' | b'?'));
    let length = rest.iter().position(is_operator)?;
    Some((inside(group), &rest[..length], &rest[length + 1..]))
}

/// Of the first token, or of the brackets that it opens.
pub fn group_length(pieces: &[Piece]) -> usize {
    let mut depth = 0;
    let closes = |piece: &Piece| {
        depth += isize::from(matches!(piece.kind, Open(_))) - isize::from(matches!(piece.kind, Close(_)));
        depth <= 0
    };
    pieces.iter().position(closes).map_or(pieces.len(), |at| at + 1)
}

fn fragment_length(sort: &str, input: &[Piece]) -> Option<usize> {
    let first = input.first();
    let length = match sort {
        "vis" if first.is_none_or(|it| it.text != "pub") => return Some(0),
        "vis" => 1 + input.get(1).filter(|it| it.kind == Open(b'(')).map_or(0, |_| group_length(&input[1..])),
        "ident" | "lifetime" => usize::from(first?.kind == Word && first?.text.starts_with('\'') == (sort != "ident")),
        "block" if first?.kind != Open(b'{') => 0,
        "tt" if matches!(first?.kind, Punct(_)) => operator_length(input),
        "tt" | "literal" if first?.kind == Literal => 1 + 2 * usize::from(is_fraction(input)),
        "tt" | "literal" if is_prefixed_literal(input) => 2,
        "tt" | "block" => group_length(input),
        "literal" if !matches!(first?.kind, Literal | Punct(b'-')) && !matches!(first?.text, "true" | "false") => 0,
        "item" => item_length(input),
        "pat" | "pat_param" => length_until(input, |at| matches!(input[at].text, "," | "=" | "if" | "in" | ";")),
        _ if matches!(first?.kind, Punct(b'@' | b'#' | b'$' | b'%' | b'?' | b'=')) => 0,
        _ => open_ended_length(input, matches!(sort, "ty" | "path")),
    };
    Some(length).filter(|&length| length > 0)
}

/// To its `;` or its braces, or to the bracket around it.
pub fn item_length(input: &[Piece]) -> usize {
    let end = length_until(input, |at| matches!(input[at].kind, Punct(b';') | Open(b'{') | Close(_)));
    match input.get(end).map(|it| it.kind) {
        Some(Open(_)) => {
            let end = end + group_length(&input[end..]);
            end + usize::from(input.get(end).is_some_and(|it| it.is_mark(b';')))
        }
        Some(Punct(_)) => end + 1,
        _ => end,
    }
}

/// The lexer gives single marks, where rustc has one token.
fn operator_length(input: &[Piece]) -> usize {
    const LONG: &str = "..= ... <<= >>= :: -> => == != <= >= && || .. << >> += -= *= /= %= ^= &= |=";
    let is_next = |operator: &&str| {
        let mut marks = operator.bytes().enumerate();
        marks.all(|(at, mark)| input.get(at).is_some_and(|it| it.is_mark(mark) && (at == 0 || it.is_joined)))
    };
    LONG.split(' ').find(is_next).map_or(1, str::len)
}

fn is_fraction(input: &[Piece]) -> bool {
    matches!(input, [_, dot, digits, ..] if dot.is_mark(b'.') && dot.is_joined && digits.kind == Literal)
}

/// As `b"text"` is.
fn is_prefixed_literal(input: &[Piece]) -> bool {
    matches!(input, [prefix, text, ..] if matches!(prefix.text, "b" | "c") && text.kind == Literal && text.is_joined)
}

/// Of a type or an expression, where commas may stand among generic arguments or a closure's parameters.
fn open_ended_length(input: &[Piece], is_type: bool) -> usize {
    let (mut angles, mut is_in_bars) = (0usize, false);
    length_until(input, |at| {
        let before = at.checked_sub(1).map(|it| &input[it]);
        match input[at].kind {
            Punct(b'<') if is_type || angles > 0 || before.is_none_or(|it| it.is_mark(b':')) => angles += 1,
            Punct(b'>') if before.is_some_and(|it| it.is_mark(b'-')) => {}
            Punct(b'>') if angles > 0 => angles -= 1,
            Punct(b'|') if is_in_bars || before.is_none_or(|it| it.text == "move") => is_in_bars = !is_in_bars,
            _ if angles > 0 || is_in_bars => {}
            Punct(b',' | b';') => return true,
            Punct(b'=') => return is_type || input.get(at + 1).is_some_and(|it| it.is_mark(b'>')),
            Punct(b'>') | Open(b'{') => return is_type,
            _ => return is_type && matches!(input[at].text, "as" | "where"),
        }
        false
    })
}

fn length_until(input: &[Piece], mut is_end: impl FnMut(usize) -> bool) -> usize {
    let mut at = 0;
    while at < input.len() && !is_end(at) {
        at += group_length(&input[at..]);
    }
    at
}
