//! Moves code into functions of its own.

use fastrand::Rng;
use syn::{Block, Expr, FnArg, ImplItem, Item, Pat, Signature};

use crate::case::Case;
use crate::names::{fresh, is_meaningful};
use crate::source::{Source, kept, mentions, range};
use crate::stores::{self, Operation, Store};
use crate::walk::{Node, type_name, walk};

/// `self.queue.lock().pop_front()` becomes `helper(&mut *self.queue.lock())`.
pub fn extract_store_operations(case: &mut Case, random: &mut Rng) {
    case.edit(|source, other_files| {
        for store in stores::find(source, other_files) {
            store.each_operation(source, |operation| {
                let Some((parameters, output)) = signature_of(source, &store, &operation) else { return };
                let (helper, container, method) = (fresh(random), source.of(store.container), &operation.call.method);
                let names: Vec<_> = parameters.iter().map(|_| fresh(random)).collect();
                let typed: String = names.iter().zip(&parameters).map(|(name, ty)| format!(", {name}: {ty}")).collect();
                let body = format!("it.{method}({})", names.join(", "));
                source.append(format!("fn {helper}(it: &mut {container}{typed}){output} {{\n    {body}\n}}"));
                let passed: String = operation.call.args.iter().map(|it| format!(", {}", kept(it))).collect();
                let borrow = if store.is_wrapped { "&mut *" } else { "&mut " };
                source.replace(operation.call, format!("{helper}({borrow}{}{passed})", kept(&operation.call.receiver)));
            });
        }
    });
}

/// The types of the method's parameters, and what follows them.
fn signature_of(source: &Source, store: &Store, operation: &Operation) -> Option<(Vec<String>, String)> {
    let passed = || operation.call.args.iter().map(|it| source.of(it));
    // A method call lets its arguments read the receiver, and a function call does not.
    if passed().any(|it| mentions(it, &[&store.name])) || source.of(store.container).contains('&') {
        return None;
    }
    let types: Vec<_> = stores::arguments(store.container).iter().map(|it| source.of(it).to_owned()).collect();
    let optional = |ty: &str| format!(" -> Option<{ty}>");
    Some(match (operation.call.method.to_string().as_str(), types.as_slice()) {
        ("push" | "push_back" | "push_front", [entry]) => (vec![entry.clone()], String::new()),
        ("pop" | "pop_front" | "pop_back" | "take", [entry]) => (Vec::new(), optional(entry)),
        ("remove", [entry]) if type_name(store.container) == "Vec" => (vec!["usize".into()], format!(" -> {entry}")),
        ("remove", [entry]) => (vec!["usize".into()], optional(entry)),
        ("insert", [key, entry]) => (vec![key.clone(), entry.clone()], optional(entry)),
        ("remove", [key, entry]) if passed().all(|it| it.starts_with('&')) => {
            (vec![format!("&{key}")], optional(entry))
        }
        ("clear", _) => (Vec::new(), String::new()),
        _ => return None,
    })
}

/// Each `timeout(limit, work).await` of tokio's goes through one generic function.
pub fn extract_timeouts(case: &mut Case, random: &mut Rng) {
    case.edit(|source, _| {
        let imports_it = |item: &Item| matches!(item, Item::Use(_)) && source.of(item).starts_with("use tokio::");
        let imports: String = source.tree.items.iter().filter(|it| imports_it(it)).map(|it| source.of(it)).collect();
        let (helper, limit, work, mut is_used) = (fresh(random), fresh(random), fresh(random), false);
        walk(&source.tree, |node, context| {
            let Node::Expression(Expr::Await(wait)) = node else { return };
            let Expr::Call(call) = &*wait.base else { return };
            let is_tokios = match source.of(&call.func) {
                "tokio::time::timeout" => true,
                "time::timeout" => mentions(&imports, &["time"]),
                name => name == "timeout" && mentions(&imports, &["timeout"]),
            };
            if is_tokios && !context.is_in_module {
                source.replace(&call.func, helper.clone());
                is_used = true;
            }
        });
        if is_used {
            source.append(format!(
                "async fn {helper}<F: std::future::Future>(\n    {limit}: std::time::Duration,\n    {work}: F,\n) \
                 -> std::result::Result<F::Output, tokio::time::error::Elapsed> {{\n    \
                 tokio::time::timeout({limit}, {work}).await\n}}"
            ));
        }
    });
}

/// A function's body moves up to six calls down.
pub fn push_bodies_down(case: &mut Case, random: &mut Rng) {
    case.edit(|source, _| {
        for item in &source.tree.items {
            match item {
                Item::Fn(it) if it.attrs.is_empty() && !source.is_commented(it) => {
                    push_down(source, &it.sig, &it.block, "", random);
                }
                Item::Impl(block) if block.trait_.is_none() => {
                    for item in &block.items {
                        let ImplItem::Fn(it) = item else { continue };
                        if it.attrs.is_empty() && !source.is_commented(it) {
                            push_down(source, &it.sig, &it.block, "Self::", random);
                        }
                    }
                }
                _ => {}
            }
        }
    });
}

fn push_down(source: &Source, signature: &Signature, body: &Block, owner: &str, random: &mut Rng) {
    let name_of = |input: &FnArg| match input {
        FnArg::Receiver(_) => Some("self".to_owned()),
        FnArg::Typed(it) => {
            if let Pat::Ident(it) = &*it.pat {
                Some(it.ident.to_string())
            } else {
                None
            }
        }
    };
    let Some(mut passed) = signature.inputs.iter().map(name_of).collect::<Option<Vec<_>>>() else { return };
    if is_meaningful(&signature.ident.to_string()) || random.u8(..4) == 0 {
        return;
    }
    let callee = if signature.receiver().is_some() { passed.remove(0) + "." } else { owner.to_owned() };
    let wait = if signature.asyncness.is_some() { ".await" } else { "" };
    let (whole, name) = (range(signature), range(&signature.ident));
    let (keywords, rest) = (&source.text[whole.start..name.start], &source.text[name.end..whole.end]);
    let step = |helper: String| {
        format!("{{\n    {callee}{helper}({}){wait}\n}}\n\n{keywords}{helper}{rest} ", passed.join(", "))
    };
    source.insert(range(body).start, (0..random.usize(1..=6)).map(|_| step(fresh(random))).collect());
}
