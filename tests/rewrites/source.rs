//! A parsed file, and edits to its text. Printing a changed tree instead would lose the comments, which rules read.

use std::cell::RefCell;
use std::cmp::Reverse;
use std::ops::Range;

use syn::spanned::Spanned;

/// Stands on both sides of a reference to the original text, inside a replacement.
const KEPT: char = '\u{1}';

type Edit = (Range<usize>, String);

pub struct Source {
    pub path: String,
    pub text: String,
    pub tree: syn::File,
    edits: RefCell<Vec<Edit>>,
}

pub fn range(node: &impl Spanned) -> Range<usize> {
    node.span().byte_range()
}

/// For use in a replacement: the node's text, with the edits inside it.
pub fn kept(node: &impl Spanned) -> String {
    let Range { start, end } = range(node);
    format!("{KEPT}{start} {end}{KEPT}")
}

pub fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| !letter.is_alphanumeric() && letter != '_').filter(|word| !word.is_empty())
}

pub fn mentions(text: &str, names: &[&str]) -> bool {
    words(text).any(|word| names.contains(&word))
}

impl Source {
    pub fn parse(case: &str, path: &str, text: &str) -> Source {
        let tree = syn::parse_file(text).unwrap_or_else(|error| panic!("{case}/{path}: {error}\n{text}"));
        Source { path: path.to_owned(), text: text.to_owned(), tree, edits: RefCell::default() }
    }

    pub fn of(&self, node: &impl Spanned) -> &str {
        &self.text[range(node)]
    }

    pub fn before(&self, node: &impl Spanned) -> &str {
        self.text[..range(node).start].trim_end()
    }

    /// Whether a comment stands above the node, or is its documentation.
    pub fn is_commented(&self, node: &impl Spanned) -> bool {
        let above = self.before(node).lines().last().unwrap_or_default();
        above.contains("//") || above.ends_with("*/") || self.of(node).starts_with('/')
    }

    pub fn replace(&self, node: &impl Spanned, text: String) {
        self.replace_range(range(node), text);
    }

    pub fn replace_range(&self, range: Range<usize>, text: String) {
        self.edits.borrow_mut().push((range, text));
    }

    pub fn insert(&self, at: usize, text: String) {
        self.replace_range(at..at, text);
    }

    pub fn append(&self, item: String) {
        self.insert(self.text.len(), format!("\n{item}\n"));
    }

    /// Above every item, but below the file's own attributes.
    pub fn prepend(&self, item: String) {
        self.insert(self.tree.attrs.last().map_or(0, |last| range(last).end), format!("\n{item}\n\n"));
    }

    pub fn edited(&self) -> String {
        let mut edits = self.edits.take();
        // An edit comes before those inside it, and an insertion before what starts there.
        edits.sort_by_key(|(range, _)| (range.start, !range.is_empty(), Reverse(range.end)));
        self.render(0..self.text.len(), &edits)
    }

    fn render(&self, within: Range<usize>, edits: &[Edit]) -> String {
        let (mut out, mut at) = (String::new(), within.start);
        for (index, (range, replacement)) in edits.iter().enumerate() {
            if range.start < at || range.end > within.end {
                continue;
            }
            out += &self.text[at..range.start];
            for (number, piece) in replacement.split(KEPT).enumerate() {
                match piece.split_once(' ').filter(|_| number % 2 == 1) {
                    Some((start, end)) => {
                        out += &self.render(start.parse().unwrap()..end.parse().unwrap(), &edits[index + 1..]);
                    }
                    None => out += piece,
                }
            }
            at = range.end;
        }
        out + &self.text[at..within.end]
    }
}
