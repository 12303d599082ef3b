//! Offsets in a text: as the protocol counts them, and after an edit.

use std::ops::Range;

use lsp_types::Position;

/// The protocol also ends a line at a lone CR, which Rust does not, and counts UTF-16 units.
pub struct Lines<'a> {
    text: &'a str,
    starts: Vec<usize>,
}

impl<'a> Lines<'a> {
    pub fn new(text: &'a str) -> Lines<'a> {
        let breaks = memchr::memchr2_iter(b'\n', b'\r', text.as_bytes());
        let ends = breaks.filter(|&at| !text[at..].starts_with("\r\n")).map(|at| at + 1);
        Lines { text, starts: std::iter::once(0).chain(ends).collect() }
    }

    pub fn position(&self, offset: usize) -> Option<Position> {
        let line = self.starts.partition_point(|&start| start <= offset) - 1;
        let before = self.text.get(self.starts[line]..offset)?;
        Some(Position::new(line as u32, before.encode_utf16().count() as u32))
    }

    /// A position past the end of its line means that end.
    pub fn offset(&self, position: Position) -> Option<usize> {
        let start = *self.starts.get(position.line as usize)?;
        let mut units = 0;
        let before = self.text[start..].chars().take_while(|letter| {
            units += letter.len_utf16();
            units <= position.character as usize && !matches!(letter, '\r' | '\n')
        });
        Some(start + before.map(char::len_utf8).sum::<usize>())
    }
}

/// The one stretch outside which two texts are the same.
pub struct Change {
    old: Range<usize>,
    pub new: Range<usize>,
}

impl Change {
    pub fn between(old: &str, new: &str) -> Change {
        fn shared(a: impl Iterator<Item = char>, b: impl Iterator<Item = char>) -> usize {
            a.zip(b).take_while(|(a, b)| a == b).map(|(a, _)| a.len_utf8()).sum()
        }
        let start = if old == new { old.len() } else { shared(old.chars(), new.chars()) };
        let tail = shared(old[start..].chars().rev(), new[start..].chars().rev());
        Change { old: start..old.len() - tail, new: start..new.len() - tail }
    }

    /// Where a stretch of the old text is in the new one, unless one of its ends was changed.
    pub fn follow(&self, range: Range<usize>) -> Option<Range<usize>> {
        let before = |offset| (offset <= self.old.start).then_some(offset);
        let after = |offset: usize| Some(offset.checked_sub(self.old.end)? + self.new.end);
        // Text that is typed at either end stays outside.
        let start = after(range.start).or(before(range.start))?;
        Some(start..before(range.end).or(after(range.end))?.max(start))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn positions_count_utf16_units_and_every_line_ending() {
        let text = "a\r\n🦀한b\rc\nd";
        let lines = Lines::new(text);
        for (letter, position) in [('a', (0, 0)), ('한', (1, 2)), ('b', (1, 3)), ('c', (2, 0)), ('d', (3, 0))] {
            let position = Position::new(position.0, position.1);
            assert_eq!(lines.position(text.find(letter).unwrap()), Some(position));
            assert_eq!(lines.offset(position), text.find(letter));
        }
        assert_eq!(lines.offset(Position::new(0, u32::MAX)), Some(1));
        assert_eq!(lines.offset(Position::new(4, 0)), None);
    }

    #[test]
    fn a_stretch_follows_an_edit_outside_it() {
        let change = Change::between("one é three", "one èè three");
        assert_eq!(change.follow(0..3), Some(0..3));
        assert_eq!(change.follow(7..12), Some(9..14));
        assert_eq!(change.follow(0..12), Some(0..14));
        assert_eq!(Change::between("one two three", "one! three").follow(4..7), None);
        assert_eq!(Change::between("aa", "aaa").new, 2..3);
    }
}
