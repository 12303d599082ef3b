//! Spreads the items of one file over modules, or over two members of a workspace.

use std::collections::BTreeSet;

use fastrand::Rng;
use syn::spanned::Spanned;
use syn::{ImplItem, Item, Visibility};

use crate::case::{Case, ROOT, manifest};
use crate::names::fresh;
use crate::source::{Source, mentions, range, words};
use crate::walk::type_name;
use crate::{helpers, wrappers};

/// Between two items' texts, while they are still in one file.
const CUT: char = '\u{2}';

pub fn split_into_modules(case: &mut Case, random: &mut Rng) {
    let Some(source) = case.only_source() else { return };
    let modules = [fresh(random), fresh(random), fresh(random)];
    // What is private to a crate's root is visible in all of the crate.
    let moved: Vec<_> = source.tree.items.iter().map(|it| owner_of(&source, it).is_some()).collect();
    source.tree.items.iter().for_each(|item| widen(&source, item, "pub(crate) ", &|_| true));
    let (mut root, texts) = cut(&source);
    for (text, is_moved) in texts.iter().zip(moved) {
        let module = random.choice(&modules).unwrap();
        if is_moved {
            *case.files.entry(format!("src/{module}.rs")).or_insert("use crate::*;\n".to_owned()) += text;
        } else {
            root += text;
        }
    }
    for module in modules.iter().filter(|it| case.files.contains_key(&format!("src/{it}.rs"))) {
        root += &format!("\nmod {module};\npub use {module}::*;\n");
    }
    case.files.insert(ROOT.to_owned(), root);
}

/// Each type, constant and function that another uses moves to a second member.
pub fn split_into_members(case: &mut Case, random: &mut Rng) {
    // Most fixtures are one type. These give its store, and its timer, something of their own that can move.
    let mut prepared = case.clone();
    wrappers::deref_newtype(&mut prepared, random);
    helpers::extract_timeouts(&mut prepared, random);
    let Some(source) = prepared.only_source() else { return };
    let items = &source.tree.items;
    let owners: Vec<_> = items.iter().map(|item| owner_of(&source, item)).collect();
    if items.iter().zip(&owners).any(|(item, owner)| owner.is_none() && !matches!(item, Item::Use(_))) {
        return;
    }
    let owned = || items.iter().zip(&owners).filter_map(|(item, owner)| Some((item, owner.as_deref()?)));
    let is_used = |name: &&str| owned().any(|(item, owner)| owner != *name && mentions(source.of(item), &[name]));
    let moved: BTreeSet<_> = owned().map(|(_, owner)| owner).filter(is_used).collect();
    let staying: String = owned().filter(|(_, it)| !moved.contains(it)).map(|(item, _)| source.of(item)).collect();
    if moved.is_empty() || staying.is_empty() {
        return;
    }
    for (item, _) in owned().filter(|(_, owner)| moved.contains(owner)) {
        widen(&source, item, "pub ", &|name| moved.contains(name) || mentions(&staying, &[name]));
    }
    let (mut upper, texts) = cut(&source);
    let mut lower = String::new();
    for (text, owner) in texts.iter().zip(&owners) {
        let is_moved = owner.as_deref().map(|it| moved.contains(it));
        lower += if is_moved == Some(false) { "" } else { text };
        upper += if is_moved == Some(true) { "" } else { text };
    }
    let (shared, dependency, name) = match random.u8(..3) {
        0 => ("", "lower = { path = \"../lower\" }", "lower"),
        1 => ("\n[workspace.dependencies]\nlower = { path = \"lower\" }\n", "lower.workspace = true", "lower"),
        _ => ("", "renamed = { package = \"lower\", path = \"../lower\" }", "renamed"),
    };
    upper += &format!("\npub use {name}::{{{}}};\n", Vec::from_iter(moved).join(", "));
    let files = [
        ("Cargo.toml", format!("[workspace]\nmembers = [\"lower\", \"upper\"]\nresolver = \"2\"\n{shared}")),
        ("lower/Cargo.toml", manifest("lower")),
        ("lower/src/lib.rs", lower),
        ("upper/Cargo.toml", format!("{}\n[dependencies]\n{dependency}\n", manifest("upper"))),
        ("upper/src/lib.rs", upper),
    ];
    case.files = files.into_iter().map(|(path, text)| (path.to_owned(), text)).collect();
}

/// The name that the item declares or, for an `impl`, that of the item which it must share a crate with.
fn owner_of(source: &Source, item: &Item) -> Option<String> {
    let Item::Impl(block) = item else { return declaration(item).map(|(name, ..)| name) };
    let is_declared = |name: &String| source.tree.items.iter().filter_map(declaration).any(|it| it.0 == *name);
    let of_trait = block.trait_.as_ref().map(|(path, _)| path.segments.last().unwrap().ident.to_string());
    [type_name(&block.self_ty)].into_iter().chain(of_trait).find(is_declared)
}

/// An item's name and visibility, and the offset of its first keyword.
fn declaration(item: &Item) -> Option<(String, &Visibility, usize)> {
    let (name, visibility, keyword) = match item {
        Item::Struct(it) => (&it.ident, &it.vis, it.struct_token.span),
        Item::Enum(it) => (&it.ident, &it.vis, it.enum_token.span),
        Item::Type(it) => (&it.ident, &it.vis, it.type_token.span),
        Item::Trait(it) => (&it.ident, &it.vis, it.trait_token.span),
        Item::Const(it) if it.ident != "_" => (&it.ident, &it.vis, it.const_token.span),
        Item::Static(it) => (&it.ident, &it.vis, it.static_token.span),
        Item::Fn(it) => (&it.sig.ident, &it.vis, it.sig.span()),
        _ => return None,
    };
    Some((name.to_string(), visibility, keyword.byte_range().start))
}

/// Gives the private parts of an item a visibility, if they are needed elsewhere.
fn widen(source: &Source, item: &Item, wider: &str, is_needed: &dyn Fn(&str) -> bool) {
    let mut parts = Vec::from_iter(declaration(item));
    match item {
        Item::Struct(it) => parts.extend(it.fields.iter().map(|field| match &field.ident {
            Some(name) => (name.to_string(), &field.vis, range(name).start),
            // A tuple's fields are needed wherever its type is.
            None => (it.ident.to_string(), &field.vis, range(&field.ty).start),
        })),
        Item::Impl(block) if block.trait_.is_none() => parts.extend(block.items.iter().filter_map(|item| match item {
            ImplItem::Fn(it) => Some((it.sig.ident.to_string(), &it.vis, range(&it.sig).start)),
            ImplItem::Const(it) => Some((it.ident.to_string(), &it.vis, range(&it.const_token).start)),
            _ => None,
        })),
        _ => {}
    }
    for (_, visibility, at) in parts.into_iter().filter(|(name, ..)| is_needed(name)) {
        match visibility {
            Visibility::Inherited => source.insert(at, wider.to_owned()),
            Visibility::Restricted(it) => source.replace(it, wider.trim_end().to_owned()),
            Visibility::Public(_) => {}
        }
    }
}

/// What stands above the first item, and each item's edited text with the comments above it and on its last line.
fn cut(source: &Source) -> (String, Vec<String>) {
    let heading = source.tree.attrs.last().map_or(0, |last| range(last).end);
    let line_end = |at: usize| source.text[at..].find('\n').map_or(source.text.len(), |length| at + length);
    let ends = source.tree.items.iter().map(|item| range(item).end).map(|end| {
        let has_more_code = words(source.text[end..line_end(end)].split("//").next().unwrap()).count() > 0;
        if has_more_code { end } else { line_end(end) }
    });
    ends.for_each(|at| source.insert(at, CUT.to_string()));
    let edited = source.edited();
    (edited[..heading].to_owned(), edited[heading..].split(CUT).map(|text| format!("{text}\n")).collect())
}
