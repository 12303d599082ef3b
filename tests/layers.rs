//! Each folder of `src` imports only from those before it in `LAYERS`, so there can be no cycle between them.

mod common;

use std::path::Path;

use proc_macro2::{Delimiter, TokenStream, TokenTree};

const LAYERS: [&str; 13] = [
    "base",
    "workspace",
    "syntax",
    "hir",
    "knowledge",
    "ir",
    "analysis",
    "protocol",
    "rules",
    "driver",
    "report",
    "lsp",
    "cli",
];

/// Each name at the crate's root that the tokens reach, with its line. They stand `depth` modules below the root.
fn names_at_the_root(tokens: TokenStream, depth: usize) -> Vec<(String, usize)> {
    let tokens: Vec<_> = tokens.into_iter().collect();
    let is = |at: usize, text: &str| {
        !matches!(tokens.get(at), None | Some(TokenTree::Group(_))) && tokens[at].to_string() == text
    };
    let leads_on = |at: usize, word: &str| is(at, word) && is(at + 1, ":") && is(at + 2, ":");
    let mut found = Vec::new();
    for (at, token) in tokens.iter().enumerate() {
        let climbed = (0..).take_while(|step| leads_on(at + 3 * step, "super")).count();
        let next = match token {
            // `use super::{super::name}` climbs in two steps.
            TokenTree::Group(group) => {
                let is_module = group.delimiter() == Delimiter::Brace && is(at.wrapping_sub(2), "mod");
                let above = (1..).take_while(|step| at >= 3 * step && leads_on(at - 3 * step, "super")).count();
                found.extend(names_at_the_root(group.stream(), (depth + usize::from(is_module)).saturating_sub(above)));
                continue;
            }
            _ if leads_on(at, "crate") => at + 3,
            _ if climbed > 0 && climbed == depth => at + 3 * climbed,
            // An alias of the root would hide what is taken from it.
            _ if is(at, "crate") && is(at + 1, "as") => at,
            _ => continue,
        };
        found.extend(first_names(&tokens[next]).into_iter().map(|name| (name, token.span().start().line)));
    }
    found
}

/// The token itself, or the first name of each path in a list.
fn first_names(token: &TokenTree) -> Vec<String> {
    let TokenTree::Group(list) = token else { return vec![token.to_string()] };
    let tokens: Vec<_> = list.stream().into_iter().collect();
    let paths = tokens.split(|it| matches!(it, TokenTree::Punct(mark) if mark.as_char() == ','));
    paths.filter_map(<[_]>::first).flat_map(first_names).collect()
}

/// `path` is relative to `src`. A name that `lib.rs` re-exports is refused too, since it could come from any layer.
fn faults(path: &Path, text: &str) -> Vec<String> {
    let parts: Vec<_> = path.with_extension("").iter().map(|it| it.to_string_lossy().into_owned()).collect();
    let Some(own) = LAYERS.iter().position(|layer| *layer == parts[0]) else {
        let is_entry = ["lib", "main", "bin"].contains(&&*parts[0]);
        return Vec::from_iter((!is_entry).then(|| format!("{} is in no layer", path.display())));
    };
    let depth = parts.iter().filter(|part| *part != "mod").count();
    let backward = names_at_the_root(text.parse().unwrap(), depth)
        .into_iter()
        .filter(|(name, _)| !LAYERS[..=own].contains(&&**name));
    backward.map(|(name, line)| format!("{}:{line}: `{}` may not use `{name}`", path.display(), LAYERS[own])).collect()
}

#[test]
fn each_layer_uses_only_those_before_it() {
    let root = common::in_repository("src");
    let entries = walkdir::WalkDir::new(&root).sort_by_file_name().into_iter().map(|entry| entry.unwrap().into_path());
    let files = entries.filter(|path| path.extension().is_some_and(|it| it == "rs"));
    let in_file = |path: &Path| faults(path.strip_prefix(&root).unwrap(), &std::fs::read_to_string(path).unwrap());
    let found: Vec<_> = files.flat_map(|path| in_file(&path)).collect();
    assert!(found.is_empty(), "{}", found.join("\n"));
    for layer in LAYERS {
        assert!(root.join(layer).is_dir(), "`{layer}` is no folder of src");
    }
}

#[test]
fn a_backward_import_is_found_however_it_is_spelled() {
    for (path, code) in [
        ("ir/mod.rs", "use crate::rules::Rule;"),
        ("ir/mod.rs", "use crate::{base::Name, rules::{self, Rule}};"),
        ("ir/mod.rs", "fn f() { g(crate::rules::RULES); }"),
        ("ir/mod.rs", "macro_rules! m { () => { $crate::rules::RULES } }"),
        ("ir/mod.rs", "use super::rules;"),
        ("ir/lower.rs", "use super::super::rules;"),
        ("ir/lower.rs", "use super::{Graph, super::rules};"),
        ("ir/lower.rs", "mod tests { use super::super::super::rules; }"),
        ("ir/mod.rs", "use crate::*;"),
        ("ir/mod.rs", "use crate as root;"),
        ("ir/mod.rs", "use crate::run;"),
        ("model/mod.rs", ""),
    ] {
        assert_eq!(faults(Path::new(path), code).len(), 1, "{path}: {code}");
    }
}

#[test]
fn other_paths_and_comments_are_no_backward_imports() {
    for (path, code) in [
        ("ir/mod.rs", "use crate::{base::Name, hir::{rules, Ty}, ir::Graph};"),
        ("ir/lower.rs", "use super::rules; pub(crate) fn f() {} pub(in crate::ir) fn g() {}"),
        ("ir/mod.rs", "mod tests { use super::*; }"),
        ("ir/mod.rs", "/// See [crate::rules].\nconst PREFIX: &str = \"crate::rules\";"),
        ("lib.rs", "pub use crate::cli::run;"),
    ] {
        assert_eq!(faults(Path::new(path), code), [""; 0], "{path}: {code}");
    }
}
