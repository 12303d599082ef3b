//! An upper bound on the depth of a syntax tree, taken from its tokens. syn has no limit of its own, and a
//! stack overflow cannot be caught. Counting brackets is not enough: generics, unary operators and chains use none.

use crate::syntax::lexer::TokenKind;
use crate::syntax::macros::Piece;

/// Real code stays under 1,000 by this measure.
pub const MAX_NESTING: usize = 4096;

/// The inside of one pair of brackets. A segment is a run of tokens that may all belong to one tree.
#[derive(Default)]
struct Group {
    is_attribute: bool,
    height: usize,
    segment: Segment,
}

#[derive(Default)]
struct Segment {
    tokens: usize,
    /// The tokens up to the last `else`, and the `if`s after it.
    link: Option<(usize, usize)>,
    tallest_child: usize,
    open_angles: usize,
    may_be_closure: bool,
}

impl Group {
    fn height(&self) -> usize {
        self.height.max(self.segment.tokens + self.segment.tallest_child + 1)
    }

    fn end_segment(&mut self) {
        self.height = self.height();
        self.segment = Segment::default();
    }
}

#[derive(Default)]
struct Nesting<'a> {
    outer: Vec<Group>,
    current: Group,
    previous: Option<Piece<'a>>,
    after_hash: bool,
}

struct TooDeep;

/// Fails with the offset at which the nesting passes the limit.
pub fn check_nesting(pieces: &[Piece]) -> Result<(), u32> {
    // No token adds more than two levels.
    if 2 * pieces.len() < MAX_NESTING {
        return Ok(());
    }
    let mut nesting = Nesting::default();
    pieces.iter().try_for_each(|piece| nesting.feed(*piece).map_err(|_| piece.origin.start))
}

impl<'a> Nesting<'a> {
    /// Takes the next token that is not a comment.
    #[inline]
    fn feed(&mut self, token: Piece<'a>) -> Result<(), TooDeep> {
        use TokenKind::{Close, Literal, Open, Punct, Word};
        let before = self.previous.replace(token);
        let previous = before.map(|it| it.kind);
        let after_hash = std::mem::take(&mut self.after_hash);
        let starts_anew = || match token.kind {
            Word => !matches!(token.text, "else" | "as" | "in"),
            kind => kind == Punct(b'#'),
        };
        if previous == Some(Close(b'}')) && starts_anew() {
            self.current.end_segment();
        }
        let segment = &mut self.current.segment;
        match token.kind {
            // The conditions of an `else if` chain lie side by side, and each link is one level.
            Word if token.text == "else" && previous == Some(Close(b'}')) => {
                self.current.height = self.current.height();
                let segment = &mut self.current.segment;
                // After a second `if`, this `else` may belong to one deep inside the condition.
                segment.tokens = 1 + if let Some((before, 1)) = segment.link { before } else { segment.tokens };
                segment.link = Some((segment.tokens, 0));
            }
            Word if token.text == "if" => {
                let follows_else = before.is_some_and(|it| it.text == "else");
                segment.link = segment.link.filter(|_| follows_else).map(|(before, ifs)| (before, ifs + 1));
                segment.tokens += 1;
            }
            Open(_) => {
                let inner = Group { is_attribute: after_hash, ..Group::default() };
                self.outer.push(std::mem::replace(&mut self.current, inner));
            }
            Close(_) => self.close(),
            Punct(b'#') => self.after_hash = true,
            Punct(b'!') if after_hash => self.after_hash = true,
            Punct(b';') => self.current.end_segment(),
            Punct(b'>') if previous == Some(Punct(b'=')) => self.current.end_segment(),
            Punct(b',') if segment.open_angles == 0 && !segment.may_be_closure => self.current.end_segment(),
            // Markup in a macro. No parse of Rust gets past this.
            Punct(b'/') if previous == Some(Punct(b'<')) => self.current.end_segment(),
            Literal | Punct(b':') => {}
            kind => {
                segment.tokens += 1;
                match kind {
                    Punct(b'<') if previous == Some(Literal) => {}
                    Punct(b'<') if previous == Some(Punct(b'<')) && segment.open_angles == 0 => {}
                    Punct(b'<') => segment.open_angles += 1,
                    Punct(b'>') if previous != Some(Punct(b'-')) => {
                        segment.open_angles = segment.open_angles.saturating_sub(1);
                    }
                    Punct(b'|') if !before.is_some_and(|it| ends_operand(&it)) => segment.may_be_closure = true,
                    _ => {}
                }
            }
        }
        if self.outer.len() + self.current.height() > MAX_NESTING { Err(TooDeep) } else { Ok(()) }
    }

    fn close(&mut self) {
        let Some(outer) = self.outer.pop() else { return };
        let inner = std::mem::replace(&mut self.current, outer);
        let segment = &mut self.current.segment;
        segment.tallest_child = segment.tallest_child.max(inner.height());
        segment.tokens += usize::from(!inner.is_attribute);
    }
}

/// No keyword that can stand before a closure has a capital.
fn ends_operand(token: &Piece) -> bool {
    matches!(token.kind, TokenKind::Literal | TokenKind::Close(b')')) || token.text.starts_with(char::is_uppercase)
}
