//! The arguments of macros that were not expanded, which hold much real code.

use proc_macro2::{Span, TokenStream, TokenTree};
use syn::parse::ParseStream;
use syn::punctuated::Punctuated;
use syn::{Attribute, Block, Expr, Macro, Pat, Stmt, Token};

use super::body::{Kind, NodeId, Operator};
use super::{Lowering, name_of, tip_of};
use crate::base::Name;

/// Each level parses all that is inside it again. Tests of a parser's own depth limit nest `vec!` over 30 deep.
pub const MAX_MACRO_DEPTH: usize = 128;

impl Lowering<'_> {
    pub(super) fn expression_macro(&mut self, mac: &Macro) -> NodeId {
        let (name, span) = (macro_name(mac), tip_of(&mac.path));
        let lowered = self.inside_macro(mac, |this| {
            let special = match name.as_str() {
                "select" | "select_biased" => this.select(mac),
                "matches" => this.matches(mac, span),
                _ => None,
            };
            special.unwrap_or_else(|| this.node(Kind::Macro(name), span, |this| this.macro_arguments(mac, span)))
        });
        lowered.unwrap_or_else(|| self.leaf(Kind::Opaque, span))
    }

    fn inside_macro<T>(&mut self, mac: &Macro, lower: impl FnOnce(&mut Self) -> T) -> Option<T> {
        if self.macro_depth == MAX_MACRO_DEPTH {
            self.too_deep_at.get_or_insert(self.range_of(tip_of(&mac.path)).start);
            return None;
        }
        self.macro_depth += 1;
        let lowered = lower(self);
        self.macro_depth -= 1;
        Some(lowered)
    }

    fn macro_arguments(&mut self, mac: &Macro, span: Span) {
        if let Ok(arguments) = mac.parse_body_with(Punctuated::<Expr, Token![,]>::parse_terminated) {
            for argument in &arguments {
                let id = self.expression(argument);
                self.format_captures(id, argument, span);
            }
        } else if let Ok(statements) = mac.parse_body_with(Block::parse_within) {
            self.statements(&statements, span);
        } else if let Ok(branches) = mac.parse_body_with(cfg_branches) {
            for statements in &branches {
                self.statements(statements, span);
            }
        } else {
            self.mixed_arguments(mac);
        }
    }

    /// Among arguments in a syntax of the macro's own, such as `target: "net"`, some may still be expressions.
    fn mixed_arguments(&mut self, mac: &Macro) {
        let tokens: Vec<_> = mac.tokens.clone().into_iter().collect();
        for argument in tokens.split(|token| matches!(token, TokenTree::Punct(punct) if punct.as_char() == ',')) {
            match syn::parse2(argument.iter().cloned().collect()) {
                Ok(expression) => _ = self.expression(&expression),
                Err(_) => self.mentioned_locals(argument.iter().cloned().collect()),
            }
        }
    }

    /// The locals that a format string names, as in `"{id}"`.
    fn format_captures(&mut self, id: NodeId, argument: &Expr, span: Span) {
        let (Kind::Text, Expr::Lit(literal)) = (&self.body.node(id).kind, argument) else { return };
        let names =
            self.piece(literal.lit.span()).text.split('{').skip(1).filter_map(|hole| hole.split(['}', ':']).next());
        let locals: Vec<_> = names.filter_map(|name| self.local_named(&[name.into()], literal.lit.span())).collect();
        for local in locals {
            self.leaf(Kind::Local(local), span);
        }
    }

    /// In a syntax of the macro's own, such as `json!`, only the use of locals can be seen.
    fn mentioned_locals(&mut self, tokens: TokenStream) {
        for token in tokens {
            match token {
                TokenTree::Group(group) => self.mentioned_locals(group.stream()),
                TokenTree::Ident(ident) => {
                    if let Some(local) = self.local_named(&[name_of(&ident)], ident.span()) {
                        self.leaf(Kind::Local(local), ident.span());
                    }
                }
                _ => {}
            }
        }
    }

    fn matches(&mut self, mac: &Macro, span: Span) -> Option<NodeId> {
        let parse = |input: ParseStream| {
            let value: Expr = input.parse()?;
            input.parse::<Token![,]>()?;
            let pattern = Pat::parse_multi_with_leading_vert(input)?;
            let guard = input.parse::<Option<Token![if]>>()?.map(|_| input.parse::<Expr>()).transpose()?;
            input.parse::<Option<Token![,]>>()?;
            Ok((value, pattern, guard))
        };
        let (value, pattern, guard) = mac.parse_body_with(parse).ok()?;
        Some(self.scoped(|this| match &guard {
            None => this.test(&value, &pattern, span),
            Some(guard) => this.node(Kind::Binary(Operator::And), span, |this| {
                this.test(&value, &pattern, span);
                this.expression(guard);
            }),
        }))
    }
}

fn macro_name(mac: &Macro) -> Name {
    mac.path.segments.last().map(|last| name_of(&last.ident)).unwrap_or_default()
}

/// Those of `if #[cfg(..)] { .. } else { .. }`, or of `predicate => { .. }`, that are in the build.
fn cfg_branches(input: ParseStream) -> syn::Result<Vec<Vec<Stmt>>> {
    let mut branches = Vec::new();
    while !input.is_empty() {
        let is_chain =
            input.parse::<Option<Token![else]>>()?.is_some() | input.parse::<Option<Token![if]>>()?.is_some();
        let mut is_built = input.call(Attribute::parse_outer)?.is_empty();
        if !is_chain {
            is_built &= input.parse::<TokenTree>()?.to_string() != "test";
            while input.parse::<Option<Token![=>]>>()?.is_none() {
                input.parse::<TokenTree>()?;
            }
        }
        branches.extend(Some(input.parse::<Block>()?.stmts).filter(|_| is_built));
        input.parse::<Option<Token![,]>>()?;
    }
    Ok(branches)
}
