//! A coarse lexer that tells code from comments and strings. It is several times faster than proc-macro2's, which
//! also drops comments.

use memchr::{memchr, memchr2};

use crate::base::Range;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TokenKind {
    Word,
    Literal,
    Punct(u8),
    Open(u8),
    Close(u8),
    Comment,
    /// A string or block comment that the file ends inside.
    Unfinished,
}

#[derive(Clone, Copy, Debug)]
pub struct Token {
    pub kind: TokenKind,
    pub range: Range,
}

impl Token {
    #[inline]
    pub fn text(self, source: &str) -> &str {
        self.range.of(source)
    }
}

pub struct Lexer<'a> {
    text: &'a str,
    at: usize,
}

impl<'a> Lexer<'a> {
    /// Starts after the preamble, if there is one.
    pub fn new(text: &'a str) -> Self {
        Lexer { text, at: preamble_length(text) }
    }

    pub fn within(text: &'a str, range: Range) -> Self {
        Lexer { text: text.get(..range.end as usize).unwrap_or_default(), at: range.start as usize }
    }

    fn byte(&self, at: usize) -> u8 {
        self.text.as_bytes().get(at).copied().unwrap_or(0)
    }

    fn rest(&self, at: usize) -> &'a [u8] {
        self.text.as_bytes().get(at..).unwrap_or_default()
    }

    #[inline(always)]
    fn word_end(&self, mut at: usize) -> usize {
        while let Some(eight) = self.rest(at).first_chunk() {
            let length = ascii_word_length(*eight);
            at += length;
            if length < 8 {
                return if self.byte(at).is_ascii() { at } else { self.slow_word_end(at) };
            }
        }
        self.slow_word_end(at)
    }

    #[cold]
    fn slow_word_end(&self, at: usize) -> usize {
        let ends = |it: char| if it.is_ascii() { !it.is_ascii_alphanumeric() && it != '_' } else { is_space(it) };
        self.text[at..].find(ends).map_or(self.text.len(), |length| at + length)
    }

    fn block_comment_end(&self, mut at: usize) -> Option<usize> {
        let mut depth = 0usize;
        loop {
            at += memchr2(b'/', b'*', self.rest(at))?;
            match (self.byte(at), self.byte(at + 1)) {
                (b'/', b'*') => (depth, at) = (depth + 1, at + 2),
                (b'*', b'/') if depth == 1 => return Some(at + 2),
                (b'*', b'/') => (depth, at) = (depth - 1, at + 2),
                _ => at += 1,
            }
        }
    }

    fn quoted_end(&self, mut at: usize, quote: u8) -> Option<usize> {
        loop {
            at += memchr2(quote, b'\\', self.rest(at))?;
            if self.byte(at) == quote {
                return Some(at + 1);
            }
            at += 2;
        }
    }

    fn raw_string_end(&self, mut at: usize, hashes: usize) -> Option<usize> {
        loop {
            at += memchr(b'"', self.rest(at))? + 1;
            if self.rest(at).iter().take(hashes).take_while(|&&byte| byte == b'#').count() == hashes {
                return Some(at + hashes);
            }
        }
    }

    fn character_or_lifetime(&self, start: usize) -> (TokenKind, Option<usize>) {
        let mut letters = self.text[start + 1..].chars();
        match (letters.next(), letters.next()) {
            (Some('\\'), _) | (_, Some('\'')) => (TokenKind::Literal, self.quoted_end(start + 1, b'\'')),
            (Some('r'), Some('#')) => (TokenKind::Word, Some(self.word_end(start + 3))),
            _ => (TokenKind::Word, Some(self.word_end(start + 1))),
        }
    }

    #[inline(always)]
    fn word_or_raw_string(&self, start: usize) -> (TokenKind, Option<usize>) {
        let end = self.word_end(start);
        if matches!(self.byte(end), b'"' | b'#') && matches!(&self.text[start..end], "r" | "br" | "cr") {
            let hashes = self.rest(end).iter().take_while(|&&byte| byte == b'#').count();
            if self.byte(end + hashes) == b'"' {
                return (TokenKind::Literal, self.raw_string_end(end + hashes + 1, hashes));
            }
            if hashes == 1 && end == start + 1 {
                return (TokenKind::Word, Some(self.word_end(end + 1)));
            }
        }
        (TokenKind::Word, Some(end))
    }

    #[inline(always)]
    fn skip_space(&mut self) {
        const BLANKS: u64 = u64::from_ne_bytes([b' '; 8]);
        self.at += usize::from(self.byte(self.at) == b' ');
        loop {
            match self.byte(self.at) {
                b'!'..=b'~' => return,
                b' ' | b'\t' | 0x0b..=b'\r' => self.at += 1,
                b'\n' => {
                    self.at += 1;
                    // Indentation is skipped eight bytes at a time.
                    while let Some(eight) = self.rest(self.at).first_chunk() {
                        let blanks = (u64::from_le_bytes(*eight) ^ BLANKS).trailing_zeros() as usize / 8;
                        self.at += blanks;
                        if blanks < 8 {
                            break;
                        }
                    }
                }
                0x80.. => match self.text[self.at..].chars().next().filter(|it| is_space(*it)) {
                    Some(space) => self.at += space.len_utf8(),
                    None => return,
                },
                _ => return,
            }
        }
    }
}

impl Iterator for Lexer<'_> {
    type Item = Token;

    #[inline(always)]
    fn next(&mut self) -> Option<Token> {
        self.skip_space();
        let start = self.at;
        let (kind, end) = match *self.text.as_bytes().get(start)? {
            b'/' if self.byte(start + 1) == b'/' => {
                let length = memchr(b'\n', self.rest(start)).unwrap_or(self.text.len() - start);
                (TokenKind::Comment, Some(start + length))
            }
            b'/' if self.byte(start + 1) == b'*' => (TokenKind::Comment, self.block_comment_end(start)),
            b'"' => (TokenKind::Literal, self.quoted_end(start + 1, b'"')),
            b'\'' => self.character_or_lifetime(start),
            b'0'..=b'9' => (TokenKind::Literal, Some(self.word_end(start))),
            b'a'..=b'z' | b'A'..=b'Z' | b'_' | 0x80.. => self.word_or_raw_string(start),
            byte @ (b'(' | b'[' | b'{') => (TokenKind::Open(byte), Some(start + 1)),
            byte @ (b')' | b']' | b'}') => (TokenKind::Close(byte), Some(start + 1)),
            byte => (TokenKind::Punct(byte), Some(start + 1)),
        };
        self.at = end.unwrap_or(self.text.len());
        let range = Range { start: start as u32, end: self.at as u32 };
        Some(Token { kind: if end.is_some() { kind } else { TokenKind::Unfinished }, range })
    }
}

/// How many of these bytes, from the first, are ASCII letters, digits or `_`. A loop over them would cost a
/// mispredicted branch for each word.
#[inline(always)]
fn ascii_word_length(bytes: [u8; 8]) -> usize {
    let each = |byte: u8| u64::from_ne_bytes([byte; 8]);
    let (all, high) = (u64::from_le_bytes(bytes), each(0x80));
    // The high bit of each byte, if its other bits are in the range.
    let between =
        |bytes: u64, first: u8, last: u8| ((bytes | high) - each(first)) & (each(last | 0x80) - (bytes & !high));
    let is_word = between(all | each(0x20), b'a', b'z') | between(all, b'0', b'9') | between(all, b'_', b'_');
    ((!is_word | all) & high).trailing_zeros() as usize / 8
}

fn is_space(letter: char) -> bool {
    letter.is_whitespace() || matches!(letter, '\u{200e}' | '\u{200f}')
}

/// The length of a script's shebang line, and of the manifest that it may have between two lines of dashes.
fn preamble_length(text: &str) -> usize {
    let shebang = match text.strip_prefix("#!") {
        Some(rest) if !rest.trim_start().starts_with('[') => text.find('\n').unwrap_or(text.len()),
        _ => 0,
    };
    let manifest = text[shebang..].trim_start().strip_prefix("---").and_then(|rest| rest.split_once("\n---"));
    manifest.map_or(shebang, |(_, after)| text.len() - after.trim_start_matches('-').len())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_byte_ends_a_word_or_goes_on_with_it() {
        for (byte, at) in (0..=u8::MAX).flat_map(|byte| (0..8).map(move |at| (byte, at))) {
            let mut bytes = *b"aZ_09zA_";
            bytes[at] = byte;
            let expected = if byte.is_ascii_alphanumeric() || byte == b'_' { 8 } else { at };
            assert_eq!(ascii_word_length(bytes), expected, "{byte:#x} at {at}");
        }
    }
}
