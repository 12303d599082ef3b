//! Renames what a fixture declares. There is no name resolution here, so a name stays if it could also be a library's.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use fastrand::Rng;
use proc_macro2::{Delimiter, Ident, Spacing, TokenStream, TokenTree};
use syn::{Expr, Fields, ImplItem, Item, Member, Pat, Type};

use crate::case::{self, Case};
use crate::names::{fresh_like, is_meaningful};
use crate::source::{Source, range, words};
use crate::walk::{Node, walk};

const PRELUDE: &str = "Option Some None Result Ok Err Box Vec String Fn FnMut FnOnce Send Self drop main self";

/// Fields of `std::process::Child`, which fixtures copy into fields of the same name.
const LIBRARY_FIELDS: &str = "stdin stdout stderr";

/// The functions that some fixture calls without declaring them, such as `insert` and `new`.
static LIBRARY_FUNCTIONS: LazyLock<BTreeSet<String>> = LazyLock::new(|| {
    let mut called = BTreeSet::new();
    for case in case::all() {
        let sources = case.sources();
        let declared = Declared::in_case(&case, &sources);
        for source in &sources {
            uses(source.text.parse().unwrap(), &mut |word, usage| {
                if matches!(usage, Use::Method | Use::After(_)) && !declared.functions.contains(&word.to_string()) {
                    called.insert(word.to_string());
                }
            });
        }
    }
    called
});

#[derive(Default)]
struct Declared {
    /// Also variants, constants and macros.
    items: BTreeSet<String>,
    functions: BTreeSet<String>,
    fields: BTreeSet<String>,
    locals: BTreeSet<String>,
    /// Modules and crates, whose names are also those of files.
    roots: BTreeSet<String>,
    imported: BTreeSet<String>,
}

impl Declared {
    fn in_case(case: &Case, sources: &[Source]) -> Declared {
        let mut declared = Declared::default();
        let members = case.files.keys().filter_map(|path| path.strip_suffix("/Cargo.toml"));
        declared.roots.extend(members.chain(["crate", "self", "super", "Self"]).map(|it| it.replace('-', "_")));
        sources.iter().for_each(|source| walk(&source.tree, |node, _| declared.add(node)));
        for source in sources {
            walk(&source.tree, |node, _| {
                let Node::Item(Item::Use(import)) = node else { return };
                let names: Vec<_> = words(source.of(&import.tree)).map(str::to_owned).collect();
                if !declared.is_own(&names[0]) {
                    declared.imported.extend(names);
                }
            });
        }
        declared
    }

    fn add(&mut self, node: Node) {
        match node {
            Node::Signature(signature) => {
                self.functions.insert(signature.ident.to_string());
                self.add_generics(&signature.generics);
            }
            Node::Pattern(Pat::Ident(it)) if !it.ident.to_string().starts_with(char::is_uppercase) => {
                self.locals.insert(it.ident.to_string());
            }
            Node::Item(Item::Struct(it)) => {
                self.add_item(&it.ident, Some(&it.fields));
                self.add_generics(&it.generics);
            }
            Node::Item(Item::Enum(it)) => {
                self.add_item(&it.ident, None);
                it.variants.iter().for_each(|it| self.add_item(&it.ident, Some(&it.fields)));
            }
            Node::Item(Item::Impl(it)) => self.add_generics(&it.generics),
            Node::Item(Item::Type(it)) => self.add_item(&it.ident, None),
            Node::Item(Item::Trait(it)) => self.add_item(&it.ident, None),
            Node::Item(Item::Const(it)) if it.ident != "_" => self.add_item(&it.ident, None),
            Node::Item(Item::Static(it)) => self.add_item(&it.ident, None),
            Node::Item(Item::Macro(it)) => self.items.extend(it.ident.iter().map(Ident::to_string)),
            Node::Item(Item::Mod(it)) => self.roots.extend([it.ident.to_string()]),
            _ => {}
        }
    }

    fn add_item(&mut self, name: &Ident, fields: Option<&Fields>) {
        self.items.insert(name.to_string());
        self.fields.extend(fields.into_iter().flatten().flat_map(|it| &it.ident).map(Ident::to_string));
    }

    fn add_generics(&mut self, generics: &syn::Generics) {
        self.items.extend(generics.type_params().map(|it| it.ident.to_string()));
    }

    fn is_own(&self, root: &str) -> bool {
        self.roots.contains(root) || self.items.contains(root)
    }

    /// Whether the word, used like this, names something that the fixture declares.
    fn is_meant(&self, word: &str, usage: &Use) -> bool {
        match usage {
            Use::Method => self.functions.contains(word),
            Use::Field => self.fields.contains(word),
            Use::After(root) => self.is_own(root) && (self.items.contains(word) || self.functions.contains(word)),
            Use::Root | Use::Macro => self.items.contains(word),
            Use::Plain => true,
        }
    }

    /// The names that the node ties to something outside the fixture.
    fn pinned_by(&self, node: Node, source: &Source) -> Vec<String> {
        let is_foreign = |path: &syn::Path| !self.is_own(&path.segments[0].ident.to_string());
        let named = |member: &Member| if let Member::Named(name) = member { Some(name.to_string()) } else { None };
        match node {
            Node::Item(Item::Impl(it)) if it.trait_.as_ref().is_some_and(|(path, _)| is_foreign(path)) => {
                let name = |item: &ImplItem| match item {
                    ImplItem::Fn(it) => Some(it.sig.ident.to_string()),
                    ImplItem::Type(it) => Some(it.ident.to_string()),
                    _ => None,
                };
                it.items.iter().filter_map(name).collect()
            }
            // Where a field's type is out of sight, its name is all the evidence there is.
            Node::Item(Item::Struct(it)) => {
                let is_opaque = |field: &&syn::Field| self.is_out_of_sight(source.of(&field.ty));
                it.fields.iter().filter(is_opaque).flat_map(|it| &it.ident).map(Ident::to_string).collect()
            }
            Node::Item(Item::Type(it)) if self.is_out_of_sight(source.of(&it.ty)) => vec![it.ident.to_string()],
            Node::Expression(Expr::Struct(it)) if is_foreign(&it.path) => {
                it.fields.iter().filter_map(|it| named(&it.member)).collect()
            }
            Node::Pattern(Pat::Struct(it)) if is_foreign(&it.path) => {
                it.fields.iter().filter_map(|it| named(&it.member)).collect()
            }
            Node::Type(Type::Path(it)) if is_foreign(&it.path) => vec![it.path.segments[0].ident.to_string()],
            Node::Expression(Expr::Path(it)) => {
                let is_declared =
                    |name: &_| [&self.items, &self.functions, &self.locals].iter().any(|it| it.contains(name));
                it.path.get_ident().map(Ident::to_string).filter(|name| !is_declared(name)).into_iter().collect()
            }
            _ => Vec::new(),
        }
    }

    /// Whether the type holds one that is neither declared nor well known, and no channel's end.
    fn is_out_of_sight(&self, ty: &str) -> bool {
        let is_known =
            |word: &str| self.is_own(word) || self.imported.contains(word) || words(PRELUDE).any(|it| it == word);
        let is_channel = words(ty).any(|it| it.ends_with("Sender") || it.ends_with("Receiver"));
        !is_channel && words(ty).any(|word| word.starts_with(char::is_uppercase) && !is_known(word))
    }
}

enum Use {
    Method,
    Field,
    Macro,
    /// The first name of a longer path.
    Root,
    /// A later name of a path, with that path's first.
    After(String),
    Plain,
}

/// Each word outside attributes, with how it is used.
fn uses(tokens: TokenStream, on_use: &mut impl FnMut(&Ident, Use)) {
    let tokens: Vec<_> = tokens.into_iter().collect();
    let mark = |at: usize| if let Some(TokenTree::Punct(it)) = tokens.get(at) { it.as_char() } else { ' ' };
    let is_joint = |at: usize| matches!(tokens.get(at), Some(TokenTree::Punct(it)) if it.spacing() == Spacing::Joint);
    let is_separator = |at: usize| mark(at) == ':' && is_joint(at) && mark(at + 1) == ':';
    let group = |at: usize| if let Some(TokenTree::Group(it)) = tokens.get(at) { Some(it.delimiter()) } else { None };
    let mut root = String::new();
    for (at, token) in tokens.iter().enumerate() {
        let (previous, second_last) = (at.wrapping_sub(1), at.wrapping_sub(2));
        match token {
            TokenTree::Group(it) if mark(previous) != '#' => uses(it.stream(), on_use),
            TokenTree::Ident(word) if mark(previous) != '\'' => {
                let is_called = group(at + 1) == Some(Delimiter::Parenthesis) || is_separator(at + 1);
                let is_member = mark(previous) == '.' && mark(second_last) != '.';
                let usage = match () {
                    () if is_member && is_called => Use::Method,
                    () if is_member => Use::Field,
                    () if is_separator(second_last) => Use::After(root.clone()),
                    () if is_separator(at + 1) && mark(at + 3) != '<' => Use::Root,
                    () if mark(at + 1) == '!' && group(at + 2).is_some() => Use::Macro,
                    () => Use::Plain,
                };
                if !matches!(usage, Use::After(_)) {
                    root = word.to_string();
                }
                on_use(word, usage);
            }
            _ => {}
        }
    }
}

fn literals(tokens: TokenStream, on_literal: &mut impl FnMut(&proc_macro2::Literal)) {
    for token in tokens {
        match token {
            TokenTree::Group(it) => literals(it.stream(), on_literal),
            TokenTree::Literal(it) => on_literal(&it),
            _ => {}
        }
    }
}

pub fn everything(case: &mut Case, random: &mut Rng) {
    let sources = case.sources();
    let declared = Declared::in_case(case, &sources);
    let mut pinned: BTreeSet<_> = words(PRELUDE).chain(words(LIBRARY_FIELDS)).map(str::to_owned).collect();
    pinned.extend(declared.roots.iter().chain(&declared.imported).cloned());
    pinned.extend(declared.functions.intersection(&LIBRARY_FUNCTIONS).cloned());
    for source in &sources {
        walk(&source.tree, |node, _| pinned.extend(declared.pinned_by(node, source)));
        let is_outside_code = |line: &&str| line.trim_start().starts_with("#[") || line.contains("serialcheck: assume");
        pinned.extend(source.text.lines().filter(is_outside_code).flat_map(words).map(str::to_owned));
    }
    let all = [&declared.items, &declared.functions, &declared.fields, &declared.locals].into_iter().flatten();
    let free = all.filter(|name| !pinned.contains(*name) && !is_meaningful(name));
    let new_names: BTreeMap<_, _> = free.map(|name| (name.clone(), fresh_like(name, random))).collect();
    case.edit(|source, _| {
        uses(source.text.parse().unwrap(), &mut |word, usage| {
            let old = word.to_string();
            if let Some(new) = new_names.get(&old).filter(|_| declared.is_meant(&old, &usage)) {
                source.replace(word, new.clone());
            }
        });
        // A format string captures names too.
        literals(source.text.parse().unwrap(), &mut |literal| {
            let text = source.of(literal);
            for (brace, _) in text.match_indices('{').filter(|_| text.starts_with('"')) {
                let old = text[brace + 1..].split(['}', ':']).next().unwrap();
                let start = range(literal).start + brace + 1;
                new_names
                    .get(old)
                    .into_iter()
                    .for_each(|new| source.replace_range(start..start + old.len(), new.clone()));
            }
        });
    });
}
