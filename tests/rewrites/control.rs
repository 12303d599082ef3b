//! Spells the same control flow in another way.

use fastrand::Rng;
use syn::{Expr, ExprIf, ExprMatch, ExprWhile, Local, Pat, Stmt};

use crate::case::Case;
use crate::names::fresh;
use crate::source::{Source, kept, mentions, words};
use crate::walk::{Exit, Node, walk};

/// These make a guard. The spellings differ in how long a temporary lives, which matters only for those.
const GUARDS: [&str; 5] = ["lock", "borrow", "borrow_mut", "read", "write"];

pub fn respell(case: &mut Case, random: &mut Rng) {
    case.edit(|source, _| {
        walk(&source.tree, |node, context| match node {
            Node::Statement(statement) if random.bool() => {
                let respelled = match statement {
                    Stmt::Local(local) => {
                        let_else_as_match(source, local).or_else(|| question_as_let_else(local, context.exit))
                    }
                    Stmt::Expr(Expr::Try(it), Some(_)) => question_as_if(source, &it.expr, context.exit, random),
                    _ => None,
                };
                respelled.into_iter().for_each(|text| source.replace(statement, text));
            }
            Node::Expression(expression) if random.u8(..4) > 0 => {
                let respelled = match expression {
                    Expr::Try(it) => question_as_match(&it.expr, context.exit, random),
                    Expr::If(it) if !source.before(it).ends_with("else") => {
                        if_let_as_match(it).or_else(|| test_as_if_let(source, it)).or_else(|| if_inverted(source, it))
                    }
                    Expr::Match(it) => match_as_if_let(source, it),
                    Expr::While(it) => while_as_loop(source, it, random),
                    _ => unwrap_as_match(expression, random),
                };
                respelled.into_iter().for_each(|text| source.replace(expression, text));
            }
            _ => {}
        });
    });
}

/// The receiver, if the expression calls one of these methods.
fn receiver_of<'a>(expression: &'a Expr, methods: &[&str]) -> Option<&'a Expr> {
    let Expr::MethodCall(call) = expression else { return None };
    methods.iter().any(|it| call.method == it).then_some(&call.receiver)
}

/// What a `?` in a function that returns an `Option` tests, and the variants with which it goes on and leaves.
fn optional(operand: &Expr) -> (&Expr, &'static str, &'static str) {
    receiver_of(operand, &["ok"]).map_or((operand, "Some", "None"), |result| (result, "Ok", "Err(_)"))
}

fn question_as_match(operand: &Expr, exit: Exit, random: &mut Rng) -> Option<String> {
    let name = fresh(random);
    let (tested, good, bad) = match exit {
        Exit::Option => {
            let (tested, good, bad) = optional(operand);
            (tested, good, format!("{bad} => return None"))
        }
        Exit::Result => (operand, "Ok", format!("Err({name}) => return Err({name}.into())")),
        Exit::Unknown => return None,
    };
    Some(format!("(match {} {{ {good}({name}) => {name}, {bad} }})", kept(tested)))
}

fn question_as_if(source: &Source, operand: &Expr, exit: Exit, random: &mut Rng) -> Option<String> {
    let name = fresh(random);
    match (exit, optional(operand)) {
        (Exit::Option, (tested, "Ok", _)) => Some(format!("if {}.is_err() {{ return None; }}", kept(tested))),
        (Exit::Option, (tested, ..)) => Some(format!("if {}.is_none() {{ return None; }}", kept(tested))),
        (Exit::Result, _) if !mentions(source.of(operand), &GUARDS) => {
            Some(format!("if let Err({name}) = {} {{ return Err({name}.into()); }}", kept(operand)))
        }
        _ => None,
    }
}

fn question_as_let_else(local: &Local, exit: Exit) -> Option<String> {
    let init = local.init.as_ref().filter(|it| it.diverge.is_none() && exit == Exit::Option)?;
    let Expr::Try(question) = &*init.expr else { return None };
    let (tested, good, _) = optional(&question.expr);
    let is_plain = !matches!(local.pat, Pat::Type(_));
    is_plain.then(|| format!("let {good}({}) = {} else {{ return None }};", kept(&local.pat), kept(tested)))
}

/// The names that a pattern binds, or `None` if it does more than match variants, tuples and plain names.
fn bindings(pattern: &Pat) -> Option<Vec<String>> {
    let inner = match pattern {
        Pat::Ident(it) if it.ident == "None" => return Some(Vec::new()),
        Pat::Ident(it) if it.mutability.is_none() && it.subpat.is_none() => return Some(vec![it.ident.to_string()]),
        Pat::Wild(_) | Pat::Lit(_) | Pat::Path(_) => return Some(Vec::new()),
        Pat::TupleStruct(it) => &it.elems,
        Pat::Tuple(it) => &it.elems,
        _ => return None,
    };
    Some(inner.iter().map(bindings).collect::<Option<Vec<_>>>()?.concat())
}

fn let_else_as_match(source: &Source, local: &Local) -> Option<String> {
    let init = local.init.as_ref()?;
    let (_, otherwise) = init.diverge.as_ref().filter(|(_, it)| !mentions(source.of(it), &GUARDS))?;
    let names = match bindings(&local.pat)?.as_slice() {
        [only] => only.clone(),
        several => format!("({})", several.join(", ")),
    };
    let (tested, pattern, otherwise) = (kept(&init.expr), kept(&local.pat), kept(otherwise));
    Some(format!("let {names} = match {tested} {{ {pattern} => {names}, _ => {otherwise} }};"))
}

fn if_let_as_match(branch: &ExprIf) -> Option<String> {
    let Expr::Let(test) = &*branch.cond else { return None };
    let otherwise = branch.else_branch.as_ref().map_or("{}".to_owned(), |(_, it)| kept(it));
    let (tested, pattern, then) = (kept(&test.expr), kept(&test.pat), kept(&branch.then_branch));
    Some(format!("match {tested} {{ {pattern} => {then} _ => {otherwise} }}"))
}

fn test_as_if_let(source: &Source, branch: &ExprIf) -> Option<String> {
    let tests = [("is_err", "Err(_)"), ("is_ok", "Ok(_)"), ("is_some", "Some(_)"), ("is_none", "None")];
    let (tested, pattern) = tests.iter().find_map(|(test, it)| Some((receiver_of(&branch.cond, &[test])?, it)))?;
    // A method call sees through a pointer, and a pattern does not.
    let is_value = matches!(tested, Expr::MethodCall(_) | Expr::Await(_) | Expr::Call(_)) || pattern.contains("Err");
    let otherwise = branch.else_branch.as_ref().map_or(String::new(), |(_, it)| format!(" else {}", kept(it)));
    let respelled = format!("if let {pattern} = {} {}{otherwise}", kept(tested), kept(&branch.then_branch));
    (is_value && !mentions(source.of(tested), &GUARDS)).then_some(respelled)
}

fn if_inverted(source: &Source, branch: &ExprIf) -> Option<String> {
    let (_, otherwise) = branch.else_branch.as_ref().filter(|(_, it)| matches!(**it, Expr::Block(_)))?;
    let respelled = format!("if !({}) {} else {}", kept(&branch.cond), kept(otherwise), kept(&branch.then_branch));
    words(source.of(&branch.cond)).all(|word| word != "let").then_some(respelled)
}

fn match_as_if_let(source: &Source, choice: &ExprMatch) -> Option<String> {
    let [first, rest] = choice.arms.as_slice() else { return None };
    let has_comments = source.of(choice).contains("//");
    if matches!(first.pat, Pat::Guard(_)) || !bindings(&rest.pat)?.is_empty() || has_comments {
        return None;
    }
    let block = |body: &Expr| if matches!(body, Expr::Block(_)) { kept(body) } else { format!("{{ {} }}", kept(body)) };
    Some(format!(
        "if let {} = {} {} else {}",
        kept(&first.pat),
        kept(&choice.expr),
        block(&first.body),
        block(&rest.body)
    ))
}

fn while_as_loop(source: &Source, repeat: &ExprWhile, random: &mut Rng) -> Option<String> {
    let (label, body) = (repeat.label.as_ref().map(kept).unwrap_or_default(), kept(&repeat.body));
    let turn = match &*repeat.cond {
        Expr::Let(test) if random.bool() || mentions(source.of(test), &GUARDS) => {
            format!("match {} {{ {} => {body} _ => break }}", kept(&test.expr), kept(&test.pat))
        }
        Expr::Let(test) => format!("{} else {{ break }}; {body}", kept(test)),
        test if mentions(source.of(test), &["let"]) => return None,
        test => format!("if !({}) {{ break; }} {body}", kept(test)),
    };
    Some(format!("{label}loop {{ {turn} }}"))
}

fn unwrap_as_match(expression: &Expr, random: &mut Rng) -> Option<String> {
    let option = receiver_of(expression, &["unwrap", "expect"])?;
    receiver_of(option, &["pop", "pop_front", "pop_back", "take", "remove", "position"])?;
    let name = fresh(random);
    Some(format!("(match {} {{ Some({name}) => {name}, None => panic!() }})", kept(option)))
}
