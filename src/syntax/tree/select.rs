//! `select!`, as tokio, futures and crossbeam write it.

use proc_macro2::Span;
use syn::ext::IdentExt;
use syn::parse::{Parse, ParseStream};
use syn::{Expr, Ident, Macro, Pat, Token};

use super::body::{Kind, NodeId};
use super::{Lowering, name_of, tip_of};
use crate::base::Name;

struct Branch {
    start: Span,
    event: Event,
    pattern: Option<Pat>,
    precondition: Option<Expr>,
    body: Expr,
}

enum Event {
    /// `pattern = future`
    Future(Expr),
    /// `recv(r) -> pattern`, `send(s, v) -> pattern` or `default(timeout)`
    Operation(Ident, Vec<Expr>),
    /// `else`, `default` or `complete`
    Fallback,
}

impl Lowering<'_> {
    pub(super) fn select(&mut self, mac: &Macro) -> Option<NodeId> {
        let parse = |input: ParseStream| {
            if input.peek2(Token![;]) {
                input.parse::<Ident>()?;
                input.parse::<Token![;]>()?;
            }
            std::iter::from_fn(|| (!input.is_empty()).then(|| input.parse::<Branch>())).collect::<syn::Result<Vec<_>>>()
        };
        let branches = mac.parse_body_with(parse).ok()?;
        let lower = |this: &mut Self| branches.iter().for_each(|branch| this.scoped(|this| this.branch(branch)));
        Some(self.node(Kind::Select, tip_of(&mac.path), lower))
    }

    fn branch(&mut self, branch: &Branch) {
        self.coverable_from(branch.start, &branch.body);
        self.node(Kind::Branch, branch.start, |this| {
            match &branch.event {
                Event::Future(future) => this.expression(future),
                // `default(d)` does what `recv(after(d))` does.
                Event::Operation(word, operands) if word == "default" => this.operands(
                    Kind::Call(["crossbeam_channel", "after"].into_iter().map(Name::new_static).collect()),
                    word.span(),
                    operands,
                ),
                Event::Operation(word, operands) => this.operands(Kind::Method(name_of(word)), word.span(), operands),
                Event::Fallback => this.leaf(Kind::Absent, branch.start),
            };
            match &branch.pattern {
                Some(pattern) => this.pattern(pattern),
                None => this.leaf(Kind::Absent, branch.start),
            };
            this.optional(branch.precondition.as_ref(), branch.start);
            this.expression(&branch.body);
        });
    }
}

impl Parse for Branch {
    fn parse(input: ParseStream) -> syn::Result<Self> {
        let start = input.span();
        let word = input.fork().call(Ident::parse_any).ok();
        let is_operation = word.as_ref().is_some_and(|word| word == "recv" || word == "send" || word == "default");
        let mut precondition = None;
        let (event, pattern) = if word.is_some() && input.peek2(Token![=>]) {
            input.call(Ident::parse_any)?;
            (Event::Fallback, None)
        } else if is_operation && input.peek2(syn::token::Paren) {
            let word = input.call(Ident::parse_any)?;
            let inside;
            syn::parenthesized!(inside in input);
            let operands = inside.parse_terminated(Expr::parse, Token![,])?;
            let pattern = input.parse::<Option<Token![->]>>()?.map(|_| Pat::parse_single(input)).transpose()?;
            let event = if operands.is_empty() {
                Event::Fallback
            } else {
                Event::Operation(word, operands.into_iter().collect())
            };
            (event, pattern)
        } else {
            let pattern = Pat::parse_multi_with_leading_vert(input)?;
            input.parse::<Token![=]>()?;
            let future = input.parse()?;
            if input.parse::<Option<Token![,]>>()?.is_some() {
                input.parse::<Token![if]>()?;
                precondition = Some(input.parse()?);
            }
            (Event::Future(future), Some(pattern))
        };
        input.parse::<Token![=>]>()?;
        let body = Expr::parse_with_earlier_boundary_rule(input)?;
        input.parse::<Option<Token![,]>>()?;
        Ok(Branch { start, event, pattern, precondition, body })
    }
}
