//! One pass over a file's tokens: its items and signatures, where each body is, and which words it holds. This is
//! many times cheaper than syn, which then parses only the bodies that a question reaches.

mod attributes;
mod cursor;
mod declarations;
mod functions;
mod item_macros;
mod items;
mod types;
mod usage;
mod words;

pub(super) use self::cursor::{Cursor, Paired};
use self::cursor::{Parsed, Stuck};
pub use self::items::*;
pub use self::usage::{Occurrence, Query, Usages, Word};
use self::words::Recent;
use super::lexer::TokenKind;
use super::too_deep;
use crate::base::{Range, Role, exact};

/// What is wanted of a file.
#[derive(Clone, Copy)]
pub struct Wanted {
    /// The words of code up to this role.
    pub indexed: Role,
    pub has_extents: bool,
}

struct Outliner {
    outline: Outline,
    indexed: Role,
    has_extents: bool,
    recent: Recent,
}

/// What an item stands in.
#[derive(Clone, Copy, Default)]
struct Context {
    scope: usize,
    in_impl: Option<usize>,
    role: Role,
    is_macro_input: bool,
    /// The items of a trait, and of its impls, are as visible as the trait.
    is_in_trait: bool,
}

pub fn outline(mut file: Cursor, role: Role, wanted: Wanted) -> Outline {
    let own = file.inner_attributes().map(|it| it.role).unwrap_or_default();
    let outline = Outline { scopes: vec![Scope { role: own, ..Scope::default() }], ..Outline::default() };
    let mut outliner =
        Outliner { outline, indexed: wanted.indexed, has_extents: wanted.has_extents, recent: Recent::default() };
    outliner.items(file, Context { role: role.max(own), ..Context::default() });
    let mut outline = outliner.outline;
    (outline.functions, outline.words) = (exact(outline.functions.into_iter()), exact(outline.words.into_iter()));
    outline
}

impl Outliner {
    /// An item that cannot be read is a problem, and is all that is lost.
    fn items(&mut self, mut code: Cursor, context: Context) {
        while !code.is_done() {
            let start = code;
            let Err(stuck) = self.attempt(&mut code, |this, code| this.item(code, context)) else { continue };
            code.skip_until(|it| it.is_mark(0, b';') || it.is_group(b'{'));
            code.skip();
            code.eat(";");
            self.outline.problems.push(problem(start.up_to(&code), code.since(start.here()), stuck, context));
        }
    }

    /// Leaves no trace if it fails.
    fn attempt<'a>(
        &mut self,
        code: &mut Cursor<'a>,
        parse: impl FnOnce(&mut Self, &mut Cursor<'a>) -> Parsed<()>,
    ) -> Parsed<()> {
        let Outline { scopes, file_modules, types, aliases, impls, functions, invocations, words, .. } = &self.outline;
        let lengths = [scopes.len(), file_modules.len(), types.len(), aliases.len(), impls.len(), functions.len()];
        let (invoked, indexed, problems, start) = (invocations.len(), words.len(), self.outline.problems.len(), *code);
        parse(self, code).inspect_err(|_| {
            let outline = &mut self.outline;
            outline.scopes.truncate(lengths[0]);
            outline.file_modules.truncate(lengths[1]);
            outline.types.truncate(lengths[2]);
            outline.aliases.truncate(lengths[3]);
            outline.impls.truncate(lengths[4]);
            outline.functions.truncate(lengths[5]);
            outline.invocations.truncate(invoked);
            outline.problems.truncate(problems);
            if outline.words.len() > indexed {
                outline.words.truncate(indexed);
                self.recent = Recent::default();
            }
            *code = start;
        })
    }

    fn item(&mut self, code: &mut Cursor, outer: Context) -> Parsed<()> {
        let start = code.here();
        let attributes = code.attributes()?;
        let role = outer.role.max(attributes.role);
        let context = Context { role, is_macro_input: outer.is_macro_input || attributes.has_macro, ..outer };
        let visibility =
            code.visibility().max(if outer.is_in_trait { Visibility::Public } else { Visibility::Private });
        let heading = Heading { start: start.start, attributes, visibility, context };
        let is_async = code.qualifiers();
        match code.word(0) {
            _ if code.is_macro_call() => self.item_macro(code, heading),
            "fn" => self.function(code, heading, if is_async { FunctionKind::Async } else { FunctionKind::Blocking }),
            "const" | "static" => self.constant(code, heading),
            "use" => self.import(code, context),
            "mod" => self.module(code, heading),
            "struct" | "union" | "enum" => self.data_type(code, heading),
            "type" => self.alias(code, context),
            "impl" => self.implementation(code, context),
            "trait" => self.trait_definition(code, heading),
            "crate" => self.extern_crate(code, context),
            "macro" => {
                code.skip_until(|it| it.is_group(b'{'));
                code.group(b'{').map(drop)
            }
            _ if code.behind(1).is_some_and(|it| it.kind == TokenKind::Literal || it.text(code.text) == "extern") => {
                code.group(b'{').map(drop)
            }
            _ if context.is_macro_input && code.eat(";") => Ok(()),
            _ => code.stuck(),
        }?;
        self.note_extent(code.since(start));
        Ok(())
    }

    fn note_extent(&mut self, extent: Range) {
        if self.has_extents {
            self.outline.extents.push(extent);
        }
    }
}

/// What stands before an item's keyword.
struct Heading {
    start: u32,
    attributes: attributes::Attributes,
    visibility: Visibility,
    context: Context,
}

impl Cursor<'_> {
    fn visibility(&mut self) -> Visibility {
        if !self.eat_word("pub") {
            return Visibility::Private;
        }
        let is_lone =
            matches!(self.word(1), "crate" | "super" | "self") && self.kind(2) == Some(TokenKind::Close(b')'));
        if !self.is_group(b'(') || !(is_lone || self.word(1) == "in") {
            return Visibility::Public;
        }
        self.skip();
        Visibility::Restricted
    }

    /// Takes them, and tells whether `async` is among them.
    fn qualifiers(&mut self) -> bool {
        let mut is_async = false;
        loop {
            match self.word(0) {
                "extern" if self.kind(1) == Some(TokenKind::Literal) => self.step(),
                "extern" => {}
                "const" if matches!(self.word(1), "fn" | "unsafe" | "async" | "extern" | "trait" | "impl") => {}
                word @ ("async" | "unsafe" | "safe" | "default" | "auto" | "gen") if !self.word(1).is_empty() => {
                    is_async |= word == "async";
                }
                _ => return is_async,
            }
            self.step();
        }
    }

    fn declared(&mut self, start: u32) -> Parsed<Declared> {
        let range = self.here();
        Ok(Declared { name: self.name()?, range, start })
    }
}

fn problem(item: Cursor, extent: Range, stuck: Stuck, context: Context) -> Problem {
    let at = match stuck {
        Stuck::Unexpected(at) => at,
        Stuck::TooDeep(at) => return too_deep(at, extent),
    };
    let mut heading = item;
    let has_macro = heading.attributes().is_ok_and(|it| it.has_macro);
    heading.skip_until(|it| {
        matches!(it.word(0), "fn" | "struct" | "enum" | "type" | "trait" | "impl" | "mod" | "static" | "const" | "use")
    });
    let label = match heading.word(0) {
        "" => "an item".to_owned(),
        keyword => format!("`{}`", format!("{keyword} {}", heading.word(1)).trim_end()),
    };
    let may_be_valid = has_macro || context.is_macro_input || super::tree::is_item(item.text, extent);
    let severity = if may_be_valid { Severity::Notice } else { Severity::Error };
    Problem {
        at,
        extent,
        severity,
        message: format!("{label} cannot be parsed, and was not checked: unexpected token"),
    }
}
