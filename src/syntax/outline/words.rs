//! The words in a body, by which it is found without being parsed, and the items that stand among them.

use std::hash::{BuildHasher, Hasher};

use super::cursor::Cursor;
use super::items::{Scope, ScopeKind};
use super::{Context, Outliner};
use crate::syntax::lexer::TokenKind::{self, Close, Literal, Open, Punct};
use crate::syntax::macros::is_inert;

/// A hash, so two words may share one. That only finds a body too many.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Word(pub u32);

impl Word {
    /// A `1` that is a whole value, and no operand or index.
    pub const ONE: Word = Word(1);

    /// Anywhere but after a dot.
    pub fn plain(name: &str) -> Word {
        Word::of(name, 0)
    }

    /// As in `x.name`.
    pub fn field(name: &str) -> Word {
        Word::of(name, 1)
    }

    /// As in `x.name(..)`.
    pub fn method(name: &str) -> Word {
        Word::of(name, 2)
    }

    #[inline]
    fn of(name: &str, position: u32) -> Word {
        let mut hasher = rustc_hash::FxBuildHasher.build_hasher();
        hasher.write(name.strip_prefix("r#").unwrap_or(name).as_bytes());
        Word((hasher.finish() as u32).wrapping_add(position))
    }

    /// The word that the cursor stands before.
    #[inline]
    pub(in crate::syntax) fn at(code: &Cursor) -> Option<Word> {
        let token = code.peek(0).filter(|it| matches!(it.kind, TokenKind::Word | Literal))?;
        let (text, before) = (token.text(code.text), |steps| code.behind(steps).map(|it| it.kind));
        match token.kind {
            _ if before(1) == Some(Punct(b'.')) && before(2) != Some(Punct(b'.')) => {
                let is_call = matches!(code.kind(1), Some(Open(b'(') | Punct(b':')));
                Some(if is_call { Word::method(text) } else { Word::field(text) })
            }
            Literal => {
                let is_one = text.strip_prefix('1').is_some_and(|it| it.is_empty() || it.starts_with(['_', 'u', 'i']));
                let is_whole = || {
                    let is_assigned =
                        before(1) == Some(Punct(b'=')) && !matches!(before(2), Some(Punct(it)) if it != b'>');
                    (is_assigned
                        || matches!(before(1), Some(Punct(b':' | b',' | b'|') | Open(b'(' | b'{') | TokenKind::Word)))
                        && matches!(
                            code.kind(1),
                            None | Some(Punct(b';' | b',' | b'.') | Close(b')' | b'}') | TokenKind::Word)
                        )
                };
                (is_one && is_whole()).then_some(Word::ONE)
            }
            _ if matches!(text, "let" | "self" | "mut" | "if" | "else" | "match" | "Ok" | "Err" | "_" | "in") => None,
            _ => Some(Word::plain(text)),
        }
    }
}

/// The last function that had each word, in a table where words may push each other out.
pub struct Recent(Vec<(Word, u32)>);

impl Default for Recent {
    fn default() -> Self {
        Recent(vec![(Word(0), u32::MAX); 256])
    }
}

impl Outliner {
    pub(super) fn scan(&mut self, mut code: Cursor, function: usize, mut context: Context) {
        let (is_macro_input, mut arguments_end) = (context.is_macro_input, 0);
        while let Some(token) = code.peek(0) {
            if token.kind == Punct(b'!') && is_inert(code.behind(1).map_or("", |it| it.text(code.text))) {
                code.step();
                code.any_group().ok();
                continue;
            }
            if token.kind == Punct(b'!') && token.range.start >= arguments_end {
                let mut after = code;
                after.step();
                if after.any_group().is_ok() {
                    arguments_end = after.since(token.range).end;
                }
            }
            if starts_item(&code) {
                context.is_macro_input = is_macro_input || token.range.start < arguments_end;
                if context.scope == self.outline.functions[function].home {
                    let extent = self.outline.functions[function].body.unwrap_or_default();
                    let kind = ScopeKind::Block { parent: context.scope };
                    self.outline.scopes.push(Scope { kind, role: context.role, extent, imports: Vec::new() });
                    context = Context { scope: self.outline.scopes.len() - 1, in_impl: None, ..context };
                    self.outline.functions[function].scope = context.scope;
                }
                // It may be in the arguments of a macro, and only look like an item.
                let problems = self.outline.problems.len();
                if self.attempt(&mut code, |this, code| this.item(code, context)).is_ok() {
                    if token.range.start < arguments_end {
                        self.outline.problems.truncate(problems);
                    }
                    continue;
                }
            }
            if let Some(word) = Word::at(&code).filter(|_| context.role <= self.indexed) {
                let entry = (word, function as u32);
                if std::mem::replace(&mut self.recent.0[word.0 as usize % 256], entry) != entry {
                    self.outline.words.push(entry);
                }
            }
            code.step();
        }
    }
}

#[inline]
fn starts_item(code: &Cursor) -> bool {
    if !matches!(code.behind(1).map(|it| it.kind), Some(Open(b'{') | Close(b'}') | Punct(b';'))) {
        return false;
    }
    let mut code = *code;
    while code.eat("#") {
        code.skip();
    }
    match code.word(0) {
        "use" | "fn" | "struct" | "enum" | "impl" | "trait" | "mod" | "pub" | "macro_rules" | "extern" => true,
        "const" | "static" | "type" => !code.word(1).is_empty(),
        "async" | "unsafe" => matches!(code.word(1), "fn" | "impl" | "extern" | "unsafe" | "trait"),
        "union" => !matches!(code.word(1), "" | "as"),
        "lazy_static" | "thread_local" => true,
        _ => false,
    }
}
