//! Puts a store behind a newtype, or behind a function that takes a closure.

use fastrand::Rng;
use syn::{Expr, Pat};

use crate::case::Case;
use crate::names::{fresh, fresh_type};
use crate::source::{Source, kept, mentions, range, words};
use crate::stores::{self, Operation, Store};
use crate::walk::{Node, walk};

/// Their results do not borrow from the container, so they can leave a closure.
const OWNING: &str = "push push_back push_front pop pop_front pop_back insert remove take clear retain contains_key";

pub fn deref_newtype(case: &mut Case, random: &mut Rng) {
    case.edit(|source, other_files| {
        for store in stores::find(source, other_files) {
            let derives: String =
                store.owner.attrs.iter().map(|it| source.of(it)).filter(|it| it.starts_with('#')).collect();
            let is_plain = words(&derives).all(|word| matches!(word, "derive" | "Default"));
            let newtype = fresh_type(random);
            // A directive on the field is about the store, which would no longer be declared there.
            if !is_plain || source.is_commented(store.field) || !adapt_uses(source, &store, &newtype) {
                continue;
            }
            let (visibility, inner) = (source.of(&store.field.vis), source.of(&store.field.ty));
            source.replace(&store.field.ty, newtype.clone());
            source.append(format!(
                "{derives}\n{visibility} struct {newtype}({inner});\n\n\
                 impl std::ops::Deref for {newtype} {{\n    type Target = {inner};\n    \
                 fn deref(&self) -> &Self::Target {{\n        &self.0\n    }}\n}}\n\n\
                 impl std::ops::DerefMut for {newtype} {{\n    \
                 fn deref_mut(&mut self) -> &mut Self::Target {{\n        &mut self.0\n    }}\n}}"
            ));
        }
    });
}

/// Does nothing, and says so, if the field is moved, destructured, or used where the walk does not reach.
fn adapt_uses(source: &Source, store: &Store, newtype: &str) -> bool {
    let is_place = |expression: &Expr| matches!(expression, Expr::Field(it) if store.is(&it.member));
    let (mut edits, mut accesses, mut is_destructured) = (Vec::new(), 0, false);
    walk(&source.tree, |node, context| match node {
        Node::Pattern(Pat::Struct(it)) => is_destructured |= it.fields.iter().any(|it| store.is(&it.member)),
        Node::Expression(Expr::Struct(it)) if it.path.is_ident("Self") || it.path.is_ident(&store.owner.ident) => {
            for field in it.fields.iter().filter(|it| store.is(&it.member)) {
                is_destructured |= context.is_in_module;
                edits.push((range(field), format!("{}: {newtype}({})", store.name, kept(&field.expr))));
            }
        }
        Node::Expression(Expr::MethodCall(it)) if is_place(&it.receiver) => {
            accesses += usize::from(!["into_iter", "map", "unwrap", "unwrap_or"].iter().any(|name| it.method == name));
        }
        Node::Expression(Expr::Reference(syn::ExprReference { expr: place, .. }))
        | Node::Expression(Expr::Assign(syn::ExprAssign { left: place, .. }))
            if is_place(place) =>
        {
            accesses += 1;
            edits.push((range(place), format!("*{}", kept(place))));
        }
        _ => {}
    });
    let after_dots = source.text.split('.').filter(|it| it.starts_with(&store.name));
    let is_field =
        |rest: &&str| !rest[store.name.len()..].starts_with(|it: char| it.is_alphanumeric() || "_(".contains(it));
    let is_possible = !is_destructured && accesses == after_dots.filter(is_field).count();
    edits.into_iter().filter(|_| is_possible).for_each(|(range, text)| source.replace_range(range, text));
    is_possible
}

/// `self.queue.lock().pop_front()` becomes `self.with_queue(|it| it.pop_front())`.
pub fn closure_accessor(case: &mut Case, random: &mut Rng) {
    case.edit(|source, other_files| {
        for store in stores::find(source, other_files) {
            let (accessor, container, owner) = (fresh(random), source.of(store.container), &store.owner.ident);
            let closure = format!("run: impl FnOnce(&mut {container}) -> R");
            let mut definition = None;
            store.each_operation(source, |operation| {
                if !fits_in_a_closure(source, &store, &operation) {
                    return;
                }
                let Operation { call, place } = operation;
                let (it, passed) = (fresh(random), call.args.iter().map(kept).collect::<Vec<_>>().join(", "));
                let action = format!("|{it}| {it}.{}({passed})", call.method);
                if store.is_wrapped {
                    let locked = &source.text[range(&place.member).start..range(&call.receiver).end];
                    let method =
                        format!("fn {accessor}<R>(&self, {closure}) -> R {{\n        run(&mut self.{locked})\n    }}");
                    definition = Some(format!("impl {owner} {{\n    {method}\n}}"));
                    source.replace(call, format!("{}.{accessor}({action})", kept(&place.base)));
                } else {
                    // A method would borrow the other fields too.
                    definition =
                        Some(format!("fn {accessor}<R>(it: &mut {container}, {closure}) -> R {{\n    run(it)\n}}"));
                    source.replace(call, format!("{accessor}(&mut {}, {action})", kept(place)));
                }
            });
            definition.into_iter().for_each(|item| source.append(item));
        }
    });
}

fn fits_in_a_closure(source: &Source, store: &Store, Operation { call, .. }: &Operation) -> bool {
    let leaves = |text: &str| text.contains('?') || mentions(text, &["await", "return", "break", "continue"]);
    let mut passed = call.args.iter().map(|it| source.of(it));
    words(OWNING).any(|it| call.method == it)
        && !leaves(source.of(&call.receiver))
        && !passed.any(|it| leaves(it) || mentions(it, &[&store.name]))
}
