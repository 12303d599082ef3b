//! The words in a body, by which it is found without being parsed, and the items that stand among them.

use super::cursor::Cursor;
use super::items::{Scope, ScopeKind};
use super::{Context, Occurrence, Outliner};
use crate::syntax::lexer::TokenKind::{Close, Literal, Open, Punct, Word};
use crate::syntax::macros::is_inert;

/// The last function that had each word, in a table where words may push each other out.
pub struct Recent(Vec<(Occurrence, u32)>);

impl Default for Recent {
    fn default() -> Self {
        Recent(vec![(Occurrence::default(), u32::MAX); 256])
    }
}

impl Outliner {
    pub(super) fn scan(&mut self, mut code: Cursor, function: usize, mut context: Context) {
        let (is_macro_input, mut arguments_end) = (context.is_macro_input, 0);
        while let Some(token) = code.peek(0) {
            if !matches!(token.kind, Word | Literal | Punct(b'!' | b'#')) {
                code.step();
                continue;
            }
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
            if let Some(word) = Occurrence::at(&code, token.range.start < arguments_end) {
                let entry = (word, function as u32);
                if std::mem::replace(&mut self.recent.0[word.key() as usize % 256], entry) != entry {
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
