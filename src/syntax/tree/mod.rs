//! One body, parsed by syn when it is asked for, and turned at once into a [`Body`] that can cross threads.

mod body;
mod code;
mod expressions;
mod macros;
mod nesting;
mod patterns;
mod select;
mod types;

use quote::ToTokens;
use rustc_hash::FxHashMap;
use smol_str::ToSmolStr;
use syn::parse::{ParseStream, Parser};
use syn::spanned::Spanned;

pub use self::body::{Body, Kind, LocalId, NodeId, Operator};
use self::code::{Code, Dialect};
pub use self::macros::MAX_MACRO_DEPTH;
pub use self::nesting::MAX_NESTING;
use super::macros::{Definitions, Piece};
use super::outline::{Function, Path, Problem, Severity};
use super::too_deep;
use crate::base::{Name, Range};

/// Whether to record what directives can cover, which is slow: syn prints a node again to find its extent.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Extents {
    Record,
    Skip,
}

/// A local's name, and the expansion that brought it.
type LocalKey = (Name, u32);

/// Lowering a piece of syntax leaves exactly one node on `finished`.
struct Lowering<'a> {
    code: &'a Code<'a>,
    extents: Extents,
    body: Body,
    finished: Vec<NodeId>,
    visible: FxHashMap<LocalKey, LocalId>,
    /// Each visible local, with the one that it hides.
    shadowed: Vec<(LocalKey, Option<LocalId>)>,
    /// The first local of the or-pattern that is being lowered.
    alternatives: Option<LocalId>,
    macro_depth: usize,
    too_deep_at: Option<u32>,
}

/// If the body does not parse with its macros expanded, as with one in the place of a type, they stay opaque.
pub fn parse<'a>(
    text: &'a str,
    function: &Function,
    macros: Definitions<'a>,
    extents: Extents,
) -> Result<Body, Problem> {
    let attempt = |macros: Definitions<'a>| {
        let code = |dialect| {
            Code::of_function(text, function, macros, dialect)
                .map_err(|at| too_deep(at, function.body.unwrap_or_default()))
        };
        parse_code(&code(Dialect::Current)?, function, extents).or_else(|problem| {
            let mut older = [Dialect::BareTraits, Dialect::Edition2015].into_iter();
            older.find_map(|dialect| parse_code(&code(dialect).ok()?, function, extents).ok()).ok_or(problem)
        })
    };
    attempt(macros).or_else(|_| attempt(&|_| None))
}

fn parse_code(code: &Code, function: &Function, extents: Extents) -> Result<Body, Problem> {
    let extent = function.body.unwrap_or_default();
    let parts = |input: ParseStream| {
        let patterns = function.parameters.iter().map(|_| {
            let pattern = syn::Pat::parse_single(input)?;
            input.parse::<syn::Token![,]>().map(|_| pattern)
        });
        Ok((patterns.collect::<syn::Result<Vec<_>>>()?, input.parse::<syn::Expr>()?))
    };
    let parsed = match parts.parse_str(&code.text) {
        Ok((patterns, value)) => Lowering::new(code, extents).function(&patterns, &value, extent),
        Err(error) => {
            let may_be_valid = function.is_macro_input || code.has_doubtful_syntax();
            // A list of twenty tokens that could have come helps nobody.
            let cause = Some(error.to_string()).filter(|it| !it.starts_with("expected one of"));
            let (name, cause) = (&function.declared.name, cause.unwrap_or("unexpected token".into()));
            Err(Problem {
                at: code.piece(error.span()).origin.start.max(extent.start),
                extent,
                message: format!("the body of `{name}` cannot be parsed, and was not checked: {cause}"),
                severity: if may_be_valid { Severity::Notice } else { Severity::Error },
            })
        }
    };
    proc_macro2::extra::invalidate_current_thread_spans();
    parsed
}

/// Whether syn takes the text for items.
pub fn is_item(text: &str, range: Range) -> bool {
    Code::of_item(text, range).is_ok_and(|code| syn::parse_str::<syn::File>(&code.text).is_ok())
}

impl<'a> Lowering<'a> {
    fn new(code: &'a Code<'a>, extents: Extents) -> Self {
        let body = Body::with_capacity(code.len() / 2, code.has_expansions);
        let (finished, visible, shadowed, alternatives, macro_depth, too_deep_at) = Default::default();
        Lowering { code, extents, body, finished, visible, shadowed, alternatives, macro_depth, too_deep_at }
    }

    fn function(mut self, patterns: &[syn::Pat], value: &syn::Expr, extent: Range) -> Result<Body, Problem> {
        patterns.iter().for_each(|pattern| _ = self.pattern(pattern));
        self.expression(value);
        self.body.push(Kind::Function, extent, &self.finished);
        let message = || format!("macros are nested more than {MAX_MACRO_DEPTH} levels deep, which is the limit");
        self.too_deep_at.map_or(Ok(self.body), |at| Err(Problem { message: message(), ..too_deep(at, extent) }))
    }

    /// Adds a node whose children are the ones that `children` lowers.
    fn node(&mut self, kind: Kind, span: proc_macro2::Span, children: impl FnOnce(&mut Self)) -> NodeId {
        let mark = self.finished.len();
        children(self);
        let id = self.body.push(kind, self.range_of(span), &self.finished[mark..]);
        self.finished.truncate(mark);
        self.finished.push(id);
        id
    }

    fn leaf(&mut self, kind: Kind, span: proc_macro2::Span) -> NodeId {
        self.node(kind, span, |_| {})
    }

    /// Runs `inside`, then forgets the locals that it bound.
    fn scoped<T>(&mut self, inside: impl FnOnce(&mut Self) -> T) -> T {
        let mark = self.shadowed.len();
        let result = inside(self);
        for (key, hidden) in self.shadowed.drain(mark..).rev() {
            match hidden {
                Some(hidden) => self.visible.insert(key, hidden),
                None => self.visible.remove(&key),
            };
        }
        result
    }

    fn coverable(&mut self, syntax: &impl ToTokens) {
        if self.extents == Extents::Record {
            self.coverable_from(syntax.span(), syntax);
        }
    }

    fn coverable_from(&mut self, first: proc_macro2::Span, last: &impl ToTokens) {
        if self.extents == Extents::Record {
            self.body.extents.push(self.range_of(first).to(self.code.last_piece(last.span()).origin));
        }
    }

    fn piece(&self, span: proc_macro2::Span) -> &'a Piece<'a> {
        self.code.piece(span)
    }

    fn range_of(&self, span: proc_macro2::Span) -> Range {
        self.piece(span).origin
    }
}

fn name_of(ident: &syn::Ident) -> Name {
    let name = ident.to_smolstr();
    if let Some(raw) = name.strip_prefix("r#") { Name::new(raw) } else { name }
}

fn member_of(member: &syn::Member) -> (Name, proc_macro2::Span) {
    match member {
        syn::Member::Named(ident) => (name_of(ident), ident.span()),
        syn::Member::Unnamed(index) => (index.index.to_smolstr(), index.span),
    }
}

fn path_of(path: &syn::Path) -> Path {
    path.segments.iter().map(|segment| name_of(&segment.ident)).collect()
}

/// The span of a path's last name.
fn tip_of(path: &syn::Path) -> proc_macro2::Span {
    path.segments.last().map_or_else(proc_macro2::Span::call_site, |segment| segment.ident.span())
}
