//! Compares a file's outline with what syn makes of the whole file.

use std::collections::BTreeSet;

use proc_macro2::TokenTree;
use quote::ToTokens;
use syn::spanned::Spanned;
use syn::visit::{self, Visit};
use syn::{Expr, Ident, ImplItem, Item, TraitItem};

use crate::base::{Range, Role, SourceFile};
use crate::syntax::lexer::Lexer;
use crate::syntax::outline::{self, Outline, Paired, ScopeKind, Wanted};
use crate::syntax::tree::{self, Extents};

/// A start, an end, and what lies between them.
type Part = (u32, u32, &'static str);

/// One line for each, or `None` if syn refuses the text.
pub fn differences(text: &str) -> Option<Vec<String>> {
    let source = SourceFile::new("a.rs".into(), text.to_owned());
    let text = source.text();
    // syn would cut a shebang off, and count bytes from there.
    let has_shebang = text.starts_with("#!") && !text[2..].trim_start().starts_with('[');
    let file = syn::parse_str(&if has_shebang { text.replacen("#!", "//", 1) } else { text.to_owned() }).ok()?;
    let mut theirs = Parts { text, found: BTreeSet::new(), unread: Vec::new() };
    theirs.visit_file(&file);

    let Ok(tokens) = Paired::new(Lexer::new(text), 0) else { return Some(vec!["1: the brackets do not pair".into()]) };
    let outline =
        outline::outline(tokens.cursor(text), Role::Production, Wanted { indexed: Role::Test, has_extents: true });
    let ours = parts_of(&outline);
    let is_read = |at: u32| !theirs.unread.iter().any(|it| (it.start..it.end).contains(&at));
    let line = |at: u32, what: &str| format!("{}: {what}", source.span(Range { start: at, end: at }).start.line);
    let describe = |&(start, end, kind): &Part, who: &str| {
        let excerpt: String = Range { start, end }.of(text).chars().take(60).collect();
        is_read(start).then(|| line(start, &format!("only {who} has the {kind} at {start}..{end}, {excerpt:?}")))
    };
    let missed = theirs.found.difference(&ours).filter_map(|part| describe(part, "syn"));
    // The outline also has the extents of fields and parameters.
    let invented =
        ours.difference(&theirs.found).filter(|it| it.2 != "item").filter_map(|it| describe(it, "the outline"));
    let bodies = outline.functions.iter().filter_map(|it| tree::parse(text, it, &|_| None, Extents::Skip).err());
    let problems = outline.problems.iter().cloned().chain(bodies).filter(|it| is_read(it.at));
    Some(missed.chain(invented).chain(problems.map(|it| line(it.at, &it.message))).collect())
}

fn parts_of(outline: &Outline) -> BTreeSet<Part> {
    let modules = outline.scopes.iter().filter(|it| matches!(it.kind, ScopeKind::Module { .. }));
    let fields = outline.types.iter().flat_map(|it| &it.variants).flat_map(|it| &it.fields);
    let named_fields = fields.filter(|it| it.declared.name.parse::<usize>().is_err());
    (outline.extents.iter().map(|it| (*it, "item")))
        .chain(outline.functions.iter().map(|it| (it.declared.range, "function")))
        .chain(outline.functions.iter().filter_map(|it| Some((it.body?, "body"))))
        .chain(outline.types.iter().map(|it| (it.declared.range, "type")))
        .chain(named_fields.map(|it| (it.declared.range, "field")))
        .chain(modules.map(|it| (it.extent, "module")))
        .map(|(range, kind)| (range.start, range.end, kind))
        .collect()
}

struct Parts<'a> {
    text: &'a str,
    found: BTreeSet<Part>,
    /// What one of the two does not read on purpose: syn a macro's input, and the outline what is never compiled.
    unread: Vec<Range>,
}

fn range(node: &impl Spanned) -> Range {
    let bytes = node.span().byte_range();
    Range { start: bytes.start as u32, end: bytes.end as u32 }
}

impl Parts<'_> {
    fn add(&mut self, range: Range, kind: &'static str) {
        self.found.insert((range.start, range.end, kind));
    }

    /// To the outline, a doc comment is no part of its item.
    fn item(&mut self, item: &impl ToTokens) {
        let tokens: Vec<TokenTree> = item.to_token_stream().into_iter().collect();
        let first = tokens.iter().map(range).find(|it| !it.of(self.text).starts_with('/'));
        self.add(first.unwrap().to(range(tokens.last().unwrap())), "item");
        let is_disabled = |token: &TokenTree| ["[cfg(any())]", "[cfg(false)]"].contains(&range(token).of(self.text));
        if tokens.iter().any(is_disabled) {
            self.unread.push(range(item));
        }
    }

    fn function(&mut self, name: &Ident, body: Option<Range>) {
        self.add(range(name), "function");
        body.into_iter().for_each(|body| self.add(body, "body"));
    }
}

fn braces(block: &syn::Block) -> Range {
    range(&block.brace_token.span.join())
}

impl Visit<'_> for Parts<'_> {
    fn visit_item(&mut self, item: &Item) {
        match item {
            Item::Fn(it) => self.function(&it.sig.ident, Some(braces(&it.block))),
            Item::Const(it) => self.function(&it.ident, Some(range(&it.expr))),
            Item::Static(it) => self.function(&it.ident, Some(range(&it.expr))),
            Item::Struct(syn::ItemStruct { ident, .. })
            | Item::Enum(syn::ItemEnum { ident, .. })
            | Item::Union(syn::ItemUnion { ident, .. })
            | Item::Trait(syn::ItemTrait { ident, .. })
            | Item::TraitAlias(syn::ItemTraitAlias { ident, .. }) => self.add(range(ident), "type"),
            Item::Mod(it) => it.content.iter().for_each(|(brace, _)| self.add(range(&brace.span.join()), "module")),
            Item::Verbatim(_) => return self.unread.push(range(item)),
            _ => {}
        }
        self.item(item);
        visit::visit_item(self, item);
    }

    fn visit_impl_item(&mut self, item: &ImplItem) {
        match item {
            ImplItem::Fn(it) => self.function(&it.sig.ident, Some(braces(&it.block))),
            ImplItem::Const(it) => self.function(&it.ident, Some(range(&it.expr))),
            ImplItem::Verbatim(_) => return self.unread.push(range(item)),
            _ => {}
        }
        self.item(item);
        visit::visit_impl_item(self, item);
    }

    fn visit_trait_item(&mut self, item: &TraitItem) {
        match item {
            TraitItem::Fn(it) => self.function(&it.sig.ident, it.default.as_ref().map(braces)),
            TraitItem::Const(it) => self.function(&it.ident, it.default.as_ref().map(|(_, value)| range(value))),
            TraitItem::Verbatim(_) => return self.unread.push(range(item)),
            _ => {}
        }
        self.item(item);
        visit::visit_trait_item(self, item);
    }

    fn visit_field(&mut self, field: &syn::Field) {
        field.ident.iter().for_each(|name| self.add(range(name), "field"));
        visit::visit_field(self, field);
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        self.unread.push(range(&call.delimiter.span().join()));
    }

    /// No rule asks about an item in the length of an array, or in any other constant inside a type.
    fn visit_type(&mut self, ty: &syn::Type) {
        self.unread.push(range(ty));
    }

    fn visit_generics(&mut self, generics: &syn::Generics) {
        self.unread.extend(generics.params.iter().map(range).chain(generics.where_clause.iter().map(range)));
    }

    fn visit_generic_argument(&mut self, argument: &syn::GenericArgument) {
        self.unread.push(range(argument));
    }

    fn visit_variant(&mut self, variant: &syn::Variant) {
        self.unread.extend(variant.discriminant.iter().map(|(_, value): &(_, Expr)| range(value)));
        self.visit_fields(&variant.fields);
    }
}
