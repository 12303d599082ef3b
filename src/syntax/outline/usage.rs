//! A word and the way in which a body uses it, as far as tokens can tell: `.get(a)` is no call of `get(a, b)`.

use std::hash::{BuildHasher, Hasher};
use std::ops::{BitAnd, BitOr, RangeInclusive};

use super::cursor::Cursor;
use crate::syntax::lexer::TokenKind::{self, Close, Literal, Open, Punct};

/// A hash, so two words may share one. That only finds a body too many.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Word(u32);

impl Word {
    #[inline]
    pub fn of(name: &str) -> Word {
        let mut hasher = rustc_hash::FxBuildHasher.build_hasher();
        hasher.write(name.strip_prefix("r#").unwrap_or(name).as_bytes());
        Word(hasher.finish() as u32)
    }
}

/// The bits of an [`Occurrence`] that hold its usage.
const USAGE_BITS: u32 = 5;

// The usages that are no calls.
const BARE: u32 = 0;
const QUALIFIED: u32 = 1;
const FIELD: u32 = 2;
const MACRO: u32 = 3;
const MACRO_ARGUMENT: u32 = 4;
const FIELD_IN_MACRO: u32 = 5;

// A call's usage is one of these, plus its arguments.
const BARE_CALL: u32 = 6;
const QUALIFIED_CALL: u32 = BARE_CALL + ARGUMENT_FORMS;
const METHOD_CALL: u32 = QUALIFIED_CALL + ARGUMENT_FORMS;

// Arguments are counted up to `MANY`.
const MANY: u32 = 5;
const UNCOUNTED: u32 = 6;
const ONE_BORROW: u32 = 7;
const ARGUMENT_FORMS: u32 = 8;

/// A set of ways to use a word.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Usages(u32);

impl Usages {
    /// With no `::` or dot before it.
    pub const BARE: Usages = Usages(1 << BARE | 1 << MACRO_ARGUMENT | Usages::any_call(BARE_CALL));
    /// After `::`.
    pub const QUALIFIED: Usages = Usages(1 << QUALIFIED | Usages::any_call(QUALIFIED_CALL));
    pub const PATH: Usages = Usages(Usages::BARE.0 | Usages::QUALIFIED.0);
    /// In a path that is not called.
    pub const VALUE: Usages = Usages(1 << BARE | 1 << MACRO_ARGUMENT | 1 << QUALIFIED);
    pub const FIELD: Usages = Usages(1 << FIELD | 1 << FIELD_IN_MACRO);
    pub const MACRO: Usages = Usages(1 << MACRO);
    /// Among a macro's arguments, where the macro can make anything of it.
    pub const MACRO_ARGUMENT: Usages = Usages(1 << MACRO_ARGUMENT | 1 << FIELD_IN_MACRO);
    /// A method whose one argument can be a number, since it does not start with `&`.
    pub const METHOD_OF_NUMBER: Usages = Usages((1 << 1 | 1 << UNCOUNTED) << METHOD_CALL);
    pub const ANY: Usages = Usages(u32::MAX);

    const fn any_call(form: u32) -> u32 {
        ((1 << ARGUMENT_FORMS) - 1) << form
    }

    /// By a path.
    pub fn call(arguments: RangeInclusive<usize>) -> Usages {
        let counts = counts(arguments);
        Usages(counts << BARE_CALL | counts << QUALIFIED_CALL | 1 << MACRO_ARGUMENT)
    }

    /// The receiver is not counted.
    pub fn method(arguments: RangeInclusive<usize>) -> Usages {
        Usages(counts(arguments) << METHOD_CALL)
    }

    pub fn of(self, name: &str) -> Query {
        Query { key: Word::of(name).0 >> USAGE_BITS, usages: self }
    }

    pub fn has(self, occurrence: Occurrence) -> bool {
        self.0 >> (occurrence.0 % (1 << USAGE_BITS)) & 1 == 1
    }
}

fn counts(arguments: RangeInclusive<usize>) -> u32 {
    let borrow = u32::from(arguments.contains(&1)) << ONE_BORROW;
    arguments.fold(borrow | 1 << UNCOUNTED, |all, count| all | 1 << count.min(MANY as usize))
}

impl BitOr for Usages {
    type Output = Usages;

    fn bitor(self, other: Usages) -> Usages {
        Usages(self.0 | other.0)
    }
}

impl BitAnd for Usages {
    type Output = Usages;

    fn bitand(self, other: Usages) -> Usages {
        Usages(self.0 & other.0)
    }
}

/// A word that is used in one of some ways.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Query {
    pub key: u32,
    pub usages: Usages,
}

impl Query {
    /// A `1` that is a whole value, and no operand or index.
    pub const ONE: Query = Query { key: 1, usages: Usages(1 << BARE) };
}

/// A word's key and one usage. A large workspace has millions, so they share one number.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Occurrence(u32);

impl Occurrence {
    fn new(key: u32, usage: u32) -> Occurrence {
        Occurrence(key << USAGE_BITS | usage)
    }

    pub fn key(self) -> u32 {
        self.0 >> USAGE_BITS
    }

    /// The one that the cursor stands before.
    #[inline(always)]
    pub(in crate::syntax) fn at(code: &Cursor, is_in_macro: bool) -> Option<Occurrence> {
        let token = code.peek(0).filter(|it| matches!(it.kind, TokenKind::Word | Literal))?;
        let (text, before) = (token.text(code.text), |steps| code.behind(steps).map(|it| it.kind));
        // A macro can add arguments to a call.
        let arguments = |code| arguments(code).map(|form| if is_in_macro { UNCOUNTED } else { form });
        let usage = match (before(2), before(1)) {
            (second, Some(Punct(b'.'))) if second != Some(Punct(b'.')) => {
                arguments(code).map_or(if is_in_macro { FIELD_IN_MACRO } else { FIELD }, |it| METHOD_CALL + it)
            }
            _ if token.kind == Literal => {
                return is_whole_one(code, text).then(|| Occurrence::new(Query::ONE.key, BARE));
            }
            _ if code.is_mark(1, b'!') && !matches!(text, "if" | "while") && matches!(code.kind(2), Some(Open(_))) => {
                MACRO
            }
            (Some(Punct(b':')), Some(Punct(b':'))) => arguments(code).map_or(QUALIFIED, |it| QUALIFIED_CALL + it),
            _ if matches!(text, "let" | "self" | "mut" | "if" | "else" | "match" | "Ok" | "Err" | "_" | "in") => {
                return None;
            }
            _ if is_in_macro && !code.is_mark(1, b'.') => MACRO_ARGUMENT,
            _ => arguments(code).map_or(BARE, |it| BARE_CALL + it),
        };
        Some(Occurrence::new(Word::of(text).0 >> USAGE_BITS, usage))
    }
}

/// For a word that is called, the form of its arguments.
fn arguments(word: &Cursor) -> Option<u32> {
    if word.kind(1) != Some(Open(b'(')) {
        return (word.is_mark(1, b':') && word.is_mark(2, b':') && word.is_mark(3, b'<')).then_some(UNCOUNTED);
    }
    let mut code = *word;
    code.step();
    let Ok(mut inside) = code.any_group() else { return Some(UNCOUNTED) };
    let (is_borrow, mut count, mut is_in_doubt) = (inside.is_mark(0, b'&'), u32::from(!inside.is_done()), false);
    while let Some(kind) = inside.kind(0) {
        inside.skip();
        match kind {
            // What is repeated, or under a `cfg`, may be any number of arguments.
            Punct(b'$' | b'#') => return Some(UNCOUNTED),
            // Closures and generics have commas of their own.
            Punct(b'|' | b'<') => is_in_doubt = true,
            Punct(b',') if !inside.is_done() && is_in_doubt => return Some(UNCOUNTED),
            Punct(b',') if !inside.is_done() => count += 1,
            _ => {}
        }
    }
    Some(if is_borrow && count == 1 { ONE_BORROW } else { count.min(MANY) })
}

fn is_whole_one(code: &Cursor, text: &str) -> bool {
    let before = |steps| code.behind(steps).map(|it| it.kind);
    let is_assigned = || before(1) == Some(Punct(b'=')) && !matches!(before(2), Some(Punct(it)) if it != b'>');
    text.strip_prefix('1').is_some_and(|it| it.is_empty() || it.starts_with(['_', 'u', 'i']))
        && (is_assigned() || matches!(before(1), Some(Punct(b':' | b',' | b'|') | Open(b'(' | b'{') | TokenKind::Word)))
        && matches!(code.kind(1), None | Some(Punct(b';' | b',' | b'.') | Close(b')' | b'}') | TokenKind::Word))
}
