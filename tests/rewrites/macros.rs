//! Moves code into macros that the file defines.

use fastrand::Rng;
use syn::{Expr, Item};

use crate::case::Case;
use crate::names::fresh;
use crate::source::{kept, words};
use crate::walk::{Node, walk};

/// What rules look for: puts, takes, locks, sends, waits and timers.
const CALLS: &str = "push push_back push_front pop pop_front pop_back insert remove take clear lock unwrap send \
                     write_all recv recv_timeout read_exact timeout timeout_at sleep spawn";

/// `queue.push_back(tx)` becomes `name!(queue, tx)`.
pub fn around_calls(case: &mut Case, random: &mut Rng) {
    case.edit(|source, _| {
        walk(&source.tree, |node, _| {
            let Node::Expression(expression) = node else { return };
            let (callee, receiver, arguments) = match expression {
                Expr::MethodCall(it) if it.turbofish.is_none() => {
                    (format!("$it.{}", it.method), Some(&*it.receiver), &it.args)
                }
                // A macro's body cannot name the caller's locals, so a lone name must be an import.
                Expr::Call(it) if matches!(*it.func, Expr::Path(_)) => (source.of(&it.func).to_owned(), None, &it.args),
                _ => return,
            };
            let is_wanted = words(CALLS).any(|it| words(&callee).last() == Some(it));
            if !is_wanted || source.of(expression).contains("//") || random.bool() {
                return;
            }
            let name = fresh(random);
            let forwarded: Vec<_> = (0..arguments.len()).map(|index| format!("$a{index}")).collect();
            let parameters = receiver.map(|_| "$it").into_iter().chain(forwarded.iter().map(String::as_str));
            let parameters = parameters.map(|it| format!("{it}:expr")).collect::<Vec<_>>().join(", ");
            let rule = format!("({parameters}) => {{ {callee}({}) }};", forwarded.join(", "));
            source.prepend(format!("macro_rules! {name} {{\n    {rule}\n}}"));
            let passed: Vec<_> = receiver.into_iter().chain(arguments).map(kept).collect();
            source.replace(expression, format!("{name}!({})", passed.join(", ")));
        });
    });
}

/// An `impl` block becomes what a macro makes, with the type as its argument.
pub fn around_impls(case: &mut Case, random: &mut Rng) {
    case.edit(|source, _| {
        for item in &source.tree.items {
            let Item::Impl(block) = item else { continue };
            if source.is_commented(item) || source.of(item).contains("//") || !block.generics.params.is_empty() {
                continue;
            }
            let (name, ty) = (fresh(random), source.of(&block.self_ty));
            source.replace(
                item,
                format!("macro_rules! {name} {{ ($it:ty) => {{\n{}\n}} }}\n\n{name}!({ty});", kept(item)),
            );
            source.replace(&block.self_ty, "$it".to_owned());
        }
    });
}
