//! Expands the workspace's own `macro_rules!`, on tokens. Procedural macros stay opaque.

mod matching;

pub use self::matching::group_length;
use self::matching::{Binding, Bindings};
use super::lexer::TokenKind::{self, Close, Open, Punct, Word};
use super::lexer::{Lexer, Token};
use super::outline::MacroRules;
use crate::base::Range;

/// The tokens that the macros in one body or item may produce. What is left after that stays as it is written.
const FUEL: usize = 20_000;

/// The tokens of calls and definitions that may be looked at for that, whether or not a rule fits.
const PATIENCE: usize = 100 * FUEL;

/// Rules are matched by recursion. A macro whose brackets go deeper stays opaque.
const MAX_RULE_DEPTH: isize = 64;

/// A token with its text, wherever that was written.
#[derive(Clone, Copy, Debug)]
pub struct Piece<'a> {
    pub kind: TokenKind,
    pub text: &'a str,
    /// In the file that is being read. What a macro's definition brings is at the macro's call.
    pub origin: Range,
    /// No space comes before it.
    pub is_joined: bool,
    /// Counts expansions, which keep their locals apart. 0 is the file's own text.
    pub expansion: u32,
}

impl Piece<'_> {
    pub fn is_mark(&self, mark: u8) -> bool {
        self.kind == Punct(mark)
    }
}

pub fn pieces(text: &str, range: Range) -> Vec<Piece<'_>> {
    let mut all = Vec::with_capacity((range.end - range.start) as usize / 4);
    add_pieces(text, Lexer::within(text, range), &mut all);
    all
}

fn add_pieces<'a>(text: &'a str, tokens: impl Iterator<Item = Token>, all: &mut Vec<Piece<'a>>) {
    let mut previous_end = u32::MAX;
    for token in tokens.filter(|it| it.kind != TokenKind::Comment) {
        let is_joined = std::mem::replace(&mut previous_end, token.range.end) == token.range.start;
        all.push(Piece { kind: token.kind, text: token.text(text), origin: token.range, is_joined, expansion: 0 });
    }
}

impl MacroRules {
    fn pieces(&self) -> Vec<Piece<'_>> {
        let whole = Range { start: 0, end: self.rules.len() as u32 };
        let tokens = self.tokens.get_or_init(|| Lexer::within(&self.rules, whole).collect());
        let mut all = Vec::with_capacity(tokens.len());
        add_pieces(&self.rules, tokens.iter().copied(), &mut all);
        all
    }
}

/// Finds the definition that a macro's name means.
pub type Definitions<'a> = &'a (dyn Fn(&str) -> Option<&'a MacroRules> + Sync);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Position {
    Items,
    Body,
}

pub struct Expander<'a> {
    definitions: Definitions<'a>,
    fuel: usize,
    patience: usize,
    pub expansions: u32,
    /// The macros whose expansions are being read.
    open: Vec<&'a str>,
}

impl<'a> Expander<'a> {
    pub fn new(definitions: Definitions<'a>) -> Self {
        Expander { definitions, fuel: FUEL, patience: PATIENCE, expansions: 0, open: Vec::new() }
    }

    /// Also empties the arguments of log macros.
    pub fn expand(&mut self, mut input: &[Piece<'a>], position: Position, output: &mut Vec<Piece<'a>>) {
        // The length of the input after the item whose macros are left for when it is itself read.
        let mut after_item = usize::MAX;
        while let Some((first, rest)) = input.split_first() {
            if input.len() <= after_item && first.kind != Word {
                after_item = usize::MAX;
            } else if input.len() <= after_item {
                after_item = inner_item_length(input, position).map_or(usize::MAX, |length| input.len() - length);
            }
            input = rest;
            let is_call =
                first.kind == Word && matches!(rest, [bang, Piece { kind: Open(_), .. }, ..] if bang.is_mark(b'!'));
            // A wrapper may be named after the macro that it wraps.
            let is_wrapped = || self.open.contains(&first.text) && ends_in_foreign_path(output);
            let may_expand = || after_item == usize::MAX && self.definition(first.text).is_some() && !is_wrapped();
            if !is_call || !(is_inert(first.text) || may_expand()) {
                output.push(*first);
                continue;
            }
            let (group, after) = rest[1..].split_at(group_length(&rest[1..]));
            let [open, arguments @ .., close] = group else { return };
            if is_inert(first.text) {
                output.extend([*first, rest[0], *open, *close]);
                input = after;
            } else if let Some(expanded) = self.once(first, arguments) {
                drop_path(output);
                let is_statement = output.last().is_none_or(|it| matches!(it.text, "{" | "}" | ";"));
                let brackets =
                    if position == Position::Body { brackets(is_statement, open, after.first()) } else { &[] };
                let made_up = |kind, text| Piece { kind, text, is_joined: false, ..*first };
                output.extend(brackets.iter().map(|pair| made_up(Open(pair.as_bytes()[0]), &pair[..1])));
                self.open.push(first.text);
                self.expand(&expanded, position, output);
                self.open.pop();
                output.extend(brackets.iter().rev().map(|pair| made_up(Close(pair.as_bytes()[1]), &pair[1..])));
                let has_ended = match position {
                    Position::Items => is_statement,
                    Position::Body => output.last().is_some_and(|it| it.is_mark(b';')),
                };
                input = &after[usize::from(has_ended && after.first().is_some_and(|it| it.is_mark(b';')))..];
            } else {
                output.push(*first);
            }
        }
    }

    fn definition(&self, name: &str) -> Option<&'a MacroRules> {
        (self.definitions)(name).filter(|_| self.patience > 0 && !is_built_in(name))
    }

    /// What the first rule that fits makes of a call.
    fn once(&mut self, name: &Piece<'a>, arguments: &[Piece<'a>]) -> Option<Vec<Piece<'a>>> {
        let all = self.definition(name.text)?.pieces();
        self.patience = self.patience.saturating_sub(all.len() + arguments.len());
        let mut rules = Some(&all[..]).filter(|all| depth(all) <= MAX_RULE_DEPTH)?;
        while self.fuel > 0 {
            let (matcher, rest) = rules.split_at(group_length(rules));
            let rest = rest.get(2..)?;
            let (template, rest) = rest.split_at(group_length(rest));
            if let Some(bindings) = matching::bind(inside(matcher), arguments) {
                self.expansions += 1;
                let mut output = Vec::new();
                self.transcribe(inside(template), &bindings, &[], name.origin, &mut output)?;
                // Each level of a recursion costs something, however little it produces.
                self.fuel = self.fuel.checked_sub(output.len() + 64)?;
                return Some(output);
            }
            rules = rest.get(1..)?;
        }
        None
    }

    /// `turns` has the index in each repetition around the template.
    fn transcribe(
        &self,
        mut template: &[Piece<'a>],
        bindings: &Bindings<'_, 'a>,
        turns: &[usize],
        origin: Range,
        output: &mut Vec<Piece<'a>>,
    ) -> Option<()> {
        let own = |piece: &Piece<'a>| Piece { origin, expansion: self.expansions, ..*piece };
        let bound = |name: &Piece| Some(bindings.iter().find(|(own, _)| *own == name.text)?.1.in_turn(turns));
        // Tokens that were not written side by side must not run together.
        let mut follows_own = false;
        while let Some((first, rest)) = template.split_first().filter(|_| output.len() < FUEL) {
            template = rest;
            let is_joined = std::mem::replace(&mut follows_own, !first.is_mark(b'$')) && first.is_joined;
            match rest.first().filter(|_| first.is_mark(b'$')) {
                Some(Piece { kind: Open(b'('), .. }) => {
                    let (body, separator, after) = matching::repetition(rest)?;
                    let names = body.windows(2).filter(|it| it[0].is_mark(b'$'));
                    for turn in 0..names.filter_map(|it| bound(&it[1])?.repeats()).max().unwrap_or(0) {
                        let marks = separator.iter().enumerate().filter(|_| turn > 0);
                        output.extend(marks.map(|(at, it)| Piece { is_joined: at > 0, ..own(it) }));
                        self.transcribe(body, bindings, &[turns, &[turn]].concat(), origin, output)?;
                    }
                    template = after;
                }
                Some(name) => {
                    template = &rest[1..];
                    let Some(Binding::Fragment { tokens, is_expression }) = bound(name) else {
                        output.push(Piece { is_joined: false, ..own(name) });
                        continue;
                    };
                    // A block needs none, and must stay one to end a statement.
                    let needs_brackets = *is_expression && group_length(tokens).max(1) < tokens.len();
                    let bracket =
                        |kind, text| needs_brackets.then(|| Piece { kind, text, is_joined: false, ..own(first) });
                    output.extend(bracket(Open(b'('), "("));
                    output.extend(tokens.iter().take(1).map(|it| Piece { is_joined: false, ..*it }));
                    output.extend(tokens.iter().skip(1));
                    output.extend(bracket(Close(b')'), ")"));
                }
                None => output.push(Piece { is_joined, ..own(first) }),
            }
        }
        template.is_empty().then_some(())
    }
}

fn depth(pieces: &[Piece]) -> isize {
    let step = |depth: &mut isize, piece: &Piece| {
        *depth += isize::from(matches!(piece.kind, Open(_))) - isize::from(matches!(piece.kind, Close(_)));
        Some(*depth)
    };
    pieces.iter().scan(0, step).max().unwrap_or(0)
}

fn inside<'s, 'a>(group: &'s [Piece<'a>]) -> &'s [Piece<'a>] {
    group.get(1..group.len().saturating_sub(1)).unwrap_or_default()
}

/// Of a function among items, or of any item in a body, if one starts here.
fn inner_item_length(input: &[Piece], position: Position) -> Option<usize> {
    let [keyword, next, ..] = input else { return None };
    let starts = match keyword.text {
        "fn" => next.kind == Word,
        "struct" | "enum" | "trait" | "type" | "mod" => next.kind == Word && position == Position::Body,
        "impl" => position == Position::Body,
        "macro_rules" => next.is_mark(b'!'),
        _ => false,
    };
    starts.then(|| matching::item_length(input))
}

/// Whether the last tokens are an `a::b::` that does not start in the crate itself.
fn ends_in_foreign_path(output: &[Piece]) -> bool {
    let is_step = |it: &&[Piece]| matches!(it, [name, a, b] if name.kind == Word && a.is_mark(b':') && b.is_mark(b':'));
    let start = output.rchunks(3).take_while(is_step).last();
    start.is_some_and(|it| !matches!(it[0].text, "crate" | "self" | "super"))
}

/// Removes the `a::b::` before a macro's name.
fn drop_path(output: &mut Vec<Piece>) {
    while matches!(&output[..], [.., a, b] if a.is_mark(b':') && b.is_mark(b':')) {
        output.truncate(output.len() - 2);
        output.pop_if(|it| it.kind == Word && !matches!(it.text, "return" | "break" | "if" | "match" | "while" | "in"));
    }
}

/// What goes around an expansion in a body, outermost first, by the call's own bracket and the token after it.
fn brackets(starts_statement: bool, open: &Piece, after: Option<&Piece>) -> &'static [&'static str] {
    match after.map(|it| (it.kind, it.text)) {
        // What it binds is there for the statements after it.
        Some((_, ";")) if starts_statement => &[],
        // A block would end a statement or an arm that it starts, and may not stand before the `else` of a `let`.
        Some((_, "." | "?" | "else")) => &["()", "{}"],
        Some((Punct(_), _) | (_, "as")) if open.text != "{" => &["()", "{}"],
        _ => &["{}"],
    }
}

/// These are understood as they are written, even in the workspace that defines them.
pub fn is_built_in(name: &str) -> bool {
    matches!(name, "select" | "select_biased" | "join" | "try_join" | "pin" | "pin_mut" | "matches")
}

/// Their arguments are only shown, or are not this crate's code. A value that is only logged thus counts as unused.
pub fn is_inert(name: &str) -> bool {
    matches!(name, "trace" | "debug" | "info" | "warn" | "error" | "log" | "event" | "span")
        || matches!(name, "trace_span" | "debug_span" | "info_span" | "print" | "println" | "eprint" | "eprintln")
        || matches!(name, "quote" | "quote_spanned" | "parse_quote" | "stringify" | "cfg")
}
