//! A position among tokens whose brackets are paired.

use smallvec::SmallVec;

use crate::base::{Name, Range, exact};
use crate::syntax::lexer::{Token, TokenKind};

/// Tokens without comments. Each opening bracket knows where its partner is.
#[derive(Default)]
pub struct Paired {
    tokens: Vec<(Token, u32)>,
    pub deepest: usize,
}

impl Paired {
    /// Fails with the offset of a bracket that has no partner, or of a string or comment that does not end.
    pub fn new(all: impl Iterator<Item = Token>, capacity: usize) -> Result<Paired, u32> {
        let (mut tokens, mut open, mut deepest) = (Vec::<(Token, u32)>::with_capacity(capacity), Vec::new(), 0);
        for token in all {
            match token.kind {
                TokenKind::Comment => continue,
                TokenKind::Unfinished => return Err(token.range.start),
                TokenKind::Open(_) => {
                    open.push(tokens.len());
                    deepest = deepest.max(open.len());
                }
                TokenKind::Close(closer) => {
                    let opener = TokenKind::Open(if closer == b')' { b'(' } else { closer - 2 });
                    let partner = open.pop().filter(|&it| tokens[it].0.kind == opener).ok_or(token.range.start)?;
                    tokens[partner].1 = tokens.len() as u32;
                }
                _ => {}
            }
            tokens.push((token, 0));
        }
        match open.pop() {
            Some(unclosed) => Err(tokens[unclosed].0.range.start),
            None => Ok(Paired { tokens, deepest }),
        }
    }

    pub fn cursor<'a>(&'a self, text: &'a str) -> Cursor<'a> {
        Cursor { text, tokens: &self.tokens, at: 0, end: self.tokens.len(), depth: 0 }
    }
}

#[derive(Clone, Copy)]
pub struct Cursor<'a> {
    pub text: &'a str,
    tokens: &'a [(Token, u32)],
    at: usize,
    end: usize,
    depth: usize,
}

/// Why a parse could not go on, and at which offset.
#[derive(Clone, Copy, Debug)]
pub enum Stuck {
    Unexpected(u32),
    TooDeep(u32),
}

pub type Parsed<T> = Result<T, Stuck>;

impl<'a> Cursor<'a> {
    #[inline]
    pub fn is_done(&self) -> bool {
        self.at >= self.end
    }

    #[inline]
    pub fn peek(&self, ahead: usize) -> Option<Token> {
        self.tokens[..self.end].get(self.at + ahead).map(|(token, _)| *token)
    }

    #[inline]
    pub fn kind(&self, ahead: usize) -> Option<TokenKind> {
        self.peek(ahead).map(|token| token.kind)
    }

    /// Empty if no word stands there.
    #[inline]
    pub fn word(&self, ahead: usize) -> &'a str {
        self.peek(ahead).filter(|it| it.kind == TokenKind::Word).map_or("", |it| it.text(self.text))
    }

    #[inline]
    pub fn is_mark(&self, ahead: usize, mark: u8) -> bool {
        self.kind(ahead) == Some(TokenKind::Punct(mark))
    }

    pub fn is_group(&self, opener: u8) -> bool {
        self.kind(0) == Some(TokenKind::Open(opener))
    }

    /// The token before the next, inside or outside the cursor's brackets.
    #[inline]
    pub fn behind(&self, steps: usize) -> Option<Token> {
        self.tokens.get(self.at.checked_sub(steps)?).map(|(token, _)| *token)
    }

    /// Of the next token, or else of the bracket or token that ends the input.
    pub fn here(&self) -> Range {
        self.tokens.get(self.at).or(self.tokens.last()).map(|(token, _)| token.range).unwrap_or_default()
    }

    /// From `start` to the last token that was taken.
    pub fn since(&self, start: Range) -> Range {
        start.to(self.behind(1).map_or(start, |it| it.range))
    }

    pub fn stuck<T>(&self) -> Parsed<T> {
        Err(Stuck::Unexpected(self.here().start))
    }

    /// Steps over one token, into brackets if it opens them.
    #[inline]
    pub fn step(&mut self) {
        self.at += 1;
    }

    /// Steps over one token, or over a pair of brackets.
    pub fn skip(&mut self) {
        let last = self.tokens.get(self.at).map_or(0, |(_, partner)| *partner as usize).max(self.at);
        self.at = self.end.min(last + 1);
    }

    /// Stops before the first token outside brackets that passes the test.
    pub fn skip_until(&mut self, is_end: impl Fn(&Self) -> bool) {
        while !self.is_done() && !is_end(self) {
            self.skip();
        }
    }

    /// Takes punctuation such as `::` or `->`.
    #[inline(always)]
    pub fn eat(&mut self, marks: &str) -> bool {
        let is_there = marks.bytes().enumerate().all(|(ahead, mark)| self.is_mark(ahead, mark))
            && (marks != "::" || !self.has_gap());
        // In `a: ::b`, the first two colons are no pair.
        let is_there = is_there && !(marks == "::" && self.is_mark(2, b':'));
        self.at += if is_there { marks.len() } else { 0 };
        is_there
    }

    /// After the next token. It tells `a: ::B` from `a::B`, and `dyn ::Trait` from the 2015 path `dyn::Type`.
    pub fn has_gap(&self) -> bool {
        self.peek(0).zip(self.peek(1)).is_some_and(|(first, next)| first.range.end < next.range.start)
    }

    pub fn expect(&mut self, marks: &str) -> Parsed<()> {
        if self.eat(marks) { Ok(()) } else { self.stuck() }
    }

    #[inline(always)]
    pub fn eat_word(&mut self, word: &str) -> bool {
        let is_there = self.word(0) == word;
        self.at += usize::from(is_there);
        is_there
    }

    pub fn eat_lifetime(&mut self) -> bool {
        let is_there = self.word(0).starts_with('\'');
        self.at += usize::from(is_there);
        is_there
    }

    pub fn name(&mut self) -> Parsed<Name> {
        match self.word(0) {
            "" | "fn" | "struct" | "enum" | "impl" | "let" | "where" | "pub" | "for" | "mod" | "use" => self.stuck(),
            word => {
                self.step();
                Ok(Name::new(word.strip_prefix("r#").unwrap_or(word)))
            }
        }
    }

    /// Takes a pair of brackets of any sort, and gives what is inside.
    pub fn any_group(&mut self) -> Parsed<Cursor<'a>> {
        if !matches!(self.kind(0), Some(TokenKind::Open(_))) {
            return self.stuck();
        }
        let first = self.at + 1;
        self.skip();
        Cursor { at: first, end: self.at - 1, ..*self }.deeper()
    }

    pub fn group(&mut self, opener: u8) -> Parsed<Cursor<'a>> {
        if self.is_group(opener) { self.any_group() } else { self.stuck() }
    }

    /// Parses something that may hold more of its kind.
    pub fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        let mut inner = self.deeper()?;
        let parsed = parse(&mut inner)?;
        self.at = inner.at;
        Ok(parsed)
    }

    fn deeper(self) -> Parsed<Self> {
        match self.depth < crate::syntax::MAX_NESTING {
            true => Ok(Cursor { depth: self.depth + 1, ..self }),
            false => Err(Stuck::TooDeep(self.here().start)),
        }
    }

    /// The rest of the input, as a list with commas.
    pub fn list<T>(mut self, mut element: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let mut all = SmallVec::<[T; 4]>::new();
        while !self.is_done() {
            all.push(element(&mut self)?);
            if !self.is_done() {
                self.expect(",")?;
            }
        }
        Ok(exact(all.into_iter()))
    }

    /// The tokens from here to where `later` is.
    pub fn up_to(self, later: &Cursor) -> Cursor<'a> {
        Cursor { end: later.at.min(self.end), ..self }
    }

    /// The text between the quotes of a string.
    pub fn string(&mut self) -> Option<String> {
        let literal = self.peek(0).filter(|it| it.kind == TokenKind::Literal)?.text(self.text);
        self.step();
        syn::parse_str::<syn::LitStr>(literal).ok().map(|it| it.value())
    }
}
