//! Patterns, and the locals that they bind.

use syn::Pat;

use super::body::{Kind, LocalId, NodeId};
use super::types::type_of;
use super::{Lowering, member_of, name_of, path_of, tip_of};
use crate::base::Name;

impl Lowering<'_> {
    pub(super) fn pattern(&mut self, pattern: &Pat) -> NodeId {
        match pattern {
            Pat::Ident(it) => match name_of(&it.ident) {
                name if name.starts_with(char::is_uppercase) => {
                    self.leaf(Kind::Destructure([name].into()), it.ident.span())
                }
                name => self.bind(name, it.ident.span(), it.subpat.as_ref().map(|(_, inner)| &**inner)),
            },
            Pat::Path(it) => self.leaf(Kind::Destructure(path_of(&it.path)), tip_of(&it.path)),
            Pat::TupleStruct(it) => self.patterns(Kind::Destructure(path_of(&it.path)), tip_of(&it.path), &it.elems),
            Pat::Struct(it) => self.node(Kind::Destructure(path_of(&it.path)), tip_of(&it.path), |this| {
                for field in &it.fields {
                    let (name, span) = member_of(&field.member);
                    this.patterns(Kind::Member(name), span, [&*field.pat]);
                }
            }),
            Pat::Tuple(it) => self.patterns(Kind::Tuple, it.paren_token.span.open(), &it.elems),
            Pat::Slice(it) => self.patterns(Kind::List, it.bracket_token.span.open(), &it.elems),
            Pat::Or(it) => self.alternatives(it),
            Pat::Type(it) => {
                let id = self.pattern(&it.pat);
                self.body.annotations.push((id, type_of(&it.ty)));
                id
            }
            Pat::Reference(syn::PatReference { pat, .. })
            | Pat::Paren(syn::PatParen { pat, .. })
            | Pat::Guard(syn::PatGuard { pat, .. }) => self.pattern(pat),
            Pat::Lit(it) => self.literal(&it.lit),
            Pat::Wild(it) => self.leaf(Kind::Absent, it.underscore_token.span),
            Pat::Rest(it) => self.leaf(Kind::Rest, it.dot2_token.spans[0]),
            other => self.leaf(Kind::Opaque, syn::spanned::Spanned::span(other)),
        }
    }

    pub(super) fn bind(&mut self, name: Name, span: proc_macro2::Span, inner: Option<&Pat>) -> NodeId {
        let key = (name, self.piece(span).expansion);
        // Every case of an or-pattern binds the same names, and so the same locals.
        let earlier = self.visible.get(&key).copied().filter(|it| self.alternatives.is_some_and(|first| *it >= first));
        let local = earlier.unwrap_or(LocalId(self.body.locals.len() as u32));
        if earlier.is_none() {
            self.body.locals.push(key.0.clone());
            self.shadowed.push((key.clone(), self.visible.insert(key, local)));
        }
        self.patterns(Kind::Bind(local), span, inner)
    }

    fn patterns<'p>(&mut self, kind: Kind, span: proc_macro2::Span, all: impl IntoIterator<Item = &'p Pat>) -> NodeId {
        self.node(kind, span, |this| {
            for pattern in all {
                this.pattern(pattern);
            }
        })
    }

    fn alternatives(&mut self, or: &syn::PatOr) -> NodeId {
        let bar = or.cases.pairs().find_map(|pair| pair.punct().map(|bar| bar.span));
        let span = bar.unwrap_or_else(|| syn::spanned::Spanned::span(or));
        let outer = self.alternatives;
        self.alternatives = outer.or(Some(LocalId(self.body.locals.len() as u32)));
        let id = self.patterns(Kind::Alternatives, span, &or.cases);
        self.alternatives = outer;
        id
    }
}
