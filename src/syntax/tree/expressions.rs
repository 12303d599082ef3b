//! Statements and expressions.

use proc_macro2::Span;
use syn::{BinOp, Expr, Lit, Pat, Stmt};

use super::body::{Kind, LocalId, NodeId, Operator};
use super::types::first_argument;
use super::{Lowering, member_of, name_of, path_of, tip_of};
use crate::base::Name;
use crate::syntax::outline::Path;

impl Lowering<'_> {
    pub(super) fn block(&mut self, block: &syn::Block) -> NodeId {
        self.statements(&block.stmts, block.brace_token.span.open())
    }

    pub(super) fn statements(&mut self, statements: &[Stmt], span: Span) -> NodeId {
        let has_tail = matches!(
            statements.last(),
            Some(Stmt::Expr(_, None) | Stmt::Macro(syn::StmtMacro { semi_token: None, .. }))
        );
        let lower = |this: &mut Self| statements.iter().for_each(|statement| this.statement(statement));
        self.scoped(|this| this.node(Kind::Block { has_tail }, span, lower))
    }

    fn statement(&mut self, statement: &Stmt) {
        self.coverable(statement);
        if !statement_attributes(statement).is_empty() {
            return;
        }
        match statement {
            Stmt::Local(local) => _ = self.let_statement(local),
            Stmt::Expr(expression, _) => _ = self.expression(expression),
            Stmt::Macro(it) => _ = self.expression_macro(&it.mac),
            Stmt::Item(_) => {}
        }
    }

    fn let_statement(&mut self, local: &syn::Local) -> NodeId {
        let span = local.let_token.span;
        self.node(Kind::Let, span, |this| {
            this.optional(local.init.as_ref().map(|init| &*init.expr), span);
            this.pattern(&local.pat);
            this.optional(local.init.as_ref().and_then(|init| Some(&*init.diverge.as_ref()?.1)), span);
        })
    }

    pub(super) fn test(&mut self, value: &Expr, pattern: &Pat, span: Span) -> NodeId {
        self.node(Kind::Let, span, |this| {
            this.expression(value);
            this.pattern(pattern);
            this.leaf(Kind::Absent, span);
        })
    }

    pub(super) fn expression(&mut self, expression: &Expr) -> NodeId {
        match expression {
            Expr::Lit(it) => self.literal(&it.lit),
            Expr::Path(it) => {
                let path = value_path(it);
                let local = self.local_named(&path, tip_of(&it.path));
                self.leaf(local.map_or(Kind::Path(path), Kind::Local), tip_of(&it.path))
            }
            Expr::Field(it) => {
                let (name, span) = member_of(&it.member);
                self.operands(Kind::Field(name), span, [&*it.base])
            }
            Expr::MethodCall(it) => {
                let operands = std::iter::once(&*it.receiver).chain(&it.args);
                self.operands(Kind::Method(name_of(&it.method)), it.method.span(), operands)
            }
            Expr::Call(it) => self.call(it),
            Expr::Struct(it) => self.struct_literal(it),
            Expr::Macro(it) => self.expression_macro(&it.mac),
            Expr::Reference(it) if it.mutability.is_some() => self.operands(Kind::Lend, it.and_token.span, [&*it.expr]),
            Expr::Reference(syn::ExprReference { expr, .. })
            | Expr::Paren(syn::ExprParen { expr, .. })
            | Expr::Cast(syn::ExprCast { expr, .. })
            | Expr::Group(syn::ExprGroup { expr, .. })
            | Expr::RawAddr(syn::ExprRawAddr { expr, .. }) => self.expression(expr),
            Expr::Unary(it) => match &it.op {
                syn::UnOp::Not(token) => self.operands(Kind::Not, token.span, [&*it.expr]),
                syn::UnOp::Neg(token) => self.operands(Kind::Opaque, token.span, [&*it.expr]),
                syn::UnOp::Deref(token) => self.operands(Kind::Dereference, token.span, [&*it.expr]),
                _ => self.expression(&it.expr),
            },
            Expr::Binary(it) => {
                let (kind, span) = operation(&it.op);
                self.operands(kind, span, [&*it.left, &*it.right])
            }
            Expr::Assign(it) => self.operands(Kind::Assign, it.eq_token.span, [&*it.left, &*it.right]),
            Expr::Await(it) => self.operands(Kind::Await, it.await_token.span, [&*it.base]),
            Expr::Try(it) => self.operands(Kind::Try, it.question_token.span, [&*it.expr]),
            Expr::Index(it) => self.operands(Kind::Index, it.bracket_token.span.open(), [&*it.expr, &*it.index]),
            Expr::Tuple(it) => self.operands(Kind::Tuple, it.paren_token.span.open(), &it.elems),
            Expr::Array(it) => self.operands(Kind::List, it.bracket_token.span.open(), &it.elems),
            Expr::Repeat(it) => self.operands(Kind::Opaque, it.bracket_token.span.open(), [&*it.expr, &*it.len]),
            Expr::Range(it) => {
                let (inclusive, span) = match &it.limits {
                    syn::RangeLimits::HalfOpen(token) => (false, token.spans[0]),
                    syn::RangeLimits::Closed(token) => (true, token.spans[0]),
                };
                self.node(Kind::Range { inclusive }, span, |this| {
                    this.optional(it.start.as_deref(), span);
                    this.optional(it.end.as_deref(), span);
                })
            }
            Expr::Let(it) => self.test(&it.expr, &it.pat, it.let_token.span),
            Expr::Return(it) => self.operands(Kind::Return, it.return_token.span, it.expr.as_deref()),
            Expr::Break(it) => {
                self.operands(Kind::Break(it.label.as_ref().map(label_of)), it.break_token.span, it.expr.as_deref())
            }
            Expr::Continue(it) => self.leaf(Kind::Continue(it.label.as_ref().map(label_of)), it.continue_token.span),
            Expr::Yield(it) => self.operands(Kind::Yield, it.yield_token.span, it.expr.as_deref()),
            Expr::Loop(syn::ExprLoop { label: Some(label), .. })
            | Expr::While(syn::ExprWhile { label: Some(label), .. })
            | Expr::ForLoop(syn::ExprForLoop { label: Some(label), .. })
            | Expr::Block(syn::ExprBlock { label: Some(label), .. }) => {
                let kind = Kind::Labelled(label_of(&label.name));
                self.node(kind, label.colon_token.span, |this| _ = this.scoped(|this| this.compound(expression)))
            }
            other => self.scoped(|this| this.compound(other)),
        }
    }

    /// Expressions that hold blocks or bind locals.
    fn compound(&mut self, expression: &Expr) -> NodeId {
        let mut headed = |kind, span, block: &syn::Block, head: &dyn Fn(&mut Self)| {
            self.node(kind, span, |this| {
                head(this);
                this.block(block);
            })
        };
        match expression {
            Expr::Async(it) => headed(Kind::Async, it.async_token.span, &it.block, &|_| {}),
            Expr::Unsafe(it) => headed(Kind::Unsafe, it.unsafe_token.span, &it.block, &|_| {}),
            Expr::Loop(it) => headed(Kind::Loop, it.loop_token.span, &it.body, &|_| {}),
            Expr::While(it) => headed(Kind::While, it.while_token.span, &it.body, &|this| {
                this.expression(&it.cond);
            }),
            Expr::ForLoop(it) => headed(Kind::For, it.for_token.span, &it.body, &|this| {
                this.expression(&it.expr);
                this.pattern(&it.pat);
            }),
            Expr::Block(syn::ExprBlock { block, .. })
            | Expr::Const(syn::ExprConst { block, .. })
            | Expr::TryBlock(syn::ExprTryBlock { block, .. }) => self.block(block),
            Expr::If(it) => self.node(Kind::If, it.if_token.span, |this| {
                this.scoped(|this| {
                    this.expression(&it.cond);
                    this.block(&it.then_branch);
                });
                this.optional(it.else_branch.as_ref().map(|(_, otherwise)| &**otherwise), it.if_token.span);
            }),
            Expr::Match(it) => self.node(Kind::Match, it.match_token.span, |this| {
                this.expression(&it.expr);
                it.arms.iter().filter(|arm| arm.attrs.is_empty()).for_each(|arm| this.scoped(|this| this.arm(arm)));
            }),
            Expr::Closure(it) => self.node(Kind::Closure, it.inputs_begin.span, |this| {
                for input in &it.inputs {
                    this.pattern(input);
                }
                match &it.asyncness {
                    Some(token) => this.operands(Kind::Async, token.span, [&*it.body]),
                    None => this.expression(&it.body),
                };
            }),
            other => self.leaf(Kind::Opaque, syn::spanned::Spanned::span(other)),
        }
    }

    fn arm(&mut self, arm: &syn::Arm) {
        self.coverable(arm);
        let span = arm.fat_arrow_token.spans[0];
        self.node(Kind::Arm, span, |this| {
            this.pattern(&arm.pat);
            this.optional(if let Pat::Guard(guarded) = &arm.pat { Some(&guarded.guard) } else { None }, span);
            this.expression(&arm.body);
        });
    }

    fn call(&mut self, call: &syn::ExprCall) -> NodeId {
        let operands = std::iter::once(&*call.func).chain(&call.args);
        let Expr::Path(callee) = &*call.func else {
            return self.operands(Kind::Invoke, call.paren_token.span.open(), operands);
        };
        let (path, span) = (value_path(callee), tip_of(&callee.path));
        if self.local_named(&path, span).is_some() {
            return self.operands(Kind::Invoke, span, operands);
        }
        let id = self.operands(Kind::Call(path), span, &call.args);
        self.body.annotations.extend(first_argument(&callee.path).map(|ty| (id, ty)));
        id
    }

    /// A macro sees its own locals, and those that were there before it.
    pub(super) fn local_named(&self, path: &[Name], span: Span) -> Option<LocalId> {
        let [name] = path else { return None };
        let find = |expansion| self.visible.get(&(name.clone(), expansion)).copied();
        let expansion = if self.body.has_expansions { self.piece(span).expansion } else { 0 };
        find(expansion).or_else(|| find(0).filter(|_| expansion > 0))
    }

    fn struct_literal(&mut self, literal: &syn::ExprStruct) -> NodeId {
        self.node(Kind::Struct(path_of(&literal.path)), tip_of(&literal.path), |this| {
            for field in literal.fields.iter().filter(|field| field.attrs.is_empty()) {
                this.coverable(field);
                let (name, span) = member_of(&field.member);
                this.operands(Kind::Member(name), span, [&field.expr]);
            }
            if let Some(base) = &literal.rest {
                this.expression(base);
            }
        })
    }

    pub(super) fn literal(&mut self, literal: &Lit) -> NodeId {
        let kind = match literal {
            Lit::Int(int) => int.base10_parse().map_or(Kind::Opaque, Kind::Int),
            Lit::Float(float) => float.base10_parse().map_or(Kind::Opaque, Kind::Float),
            Lit::Bool(flag) => Kind::Bool(flag.value),
            Lit::Str(_) => Kind::Text,
            _ => Kind::Opaque,
        };
        self.leaf(kind, literal.span())
    }

    pub(super) fn operands<'e>(&mut self, kind: Kind, span: Span, all: impl IntoIterator<Item = &'e Expr>) -> NodeId {
        self.node(kind, span, |this| {
            for operand in all {
                this.expression(operand);
            }
        })
    }

    pub(super) fn optional(&mut self, expression: Option<&Expr>, span: Span) -> NodeId {
        match expression {
            Some(expression) => self.expression(expression),
            None => self.leaf(Kind::Absent, span),
        }
    }
}

/// `<Client>::call` is `Client::call`.
fn value_path(value: &syn::ExprPath) -> Path {
    let start = match value.qself.as_ref().filter(|it| it.position == 0).map(|it| &*it.ty) {
        Some(syn::Type::Path(owner)) => path_of(&owner.path),
        _ => return path_of(&value.path),
    };
    start.into_iter().chain(path_of(&value.path)).collect()
}

fn label_of(label: &syn::Lifetime) -> Name {
    name_of(&label.ident)
}

/// Only those that take the statement out of the build are left by now.
fn statement_attributes(statement: &Stmt) -> &[syn::Attribute] {
    match statement {
        Stmt::Local(syn::Local { attrs, .. }) | Stmt::Macro(syn::StmtMacro { attrs, .. }) => attrs,
        Stmt::Expr(expression, _) => leading_attributes(expression),
        Stmt::Item(_) => &[],
    }
}

fn leading_attributes(expression: &Expr) -> &[syn::Attribute] {
    match expression {
        Expr::Assign(syn::ExprAssign { left, .. }) | Expr::Binary(syn::ExprBinary { left, .. }) => {
            leading_attributes(left)
        }
        Expr::Block(syn::ExprBlock { attrs, .. })
        | Expr::If(syn::ExprIf { attrs, .. })
        | Expr::Match(syn::ExprMatch { attrs, .. })
        | Expr::ForLoop(syn::ExprForLoop { attrs, .. })
        | Expr::While(syn::ExprWhile { attrs, .. })
        | Expr::Loop(syn::ExprLoop { attrs, .. })
        | Expr::Unsafe(syn::ExprUnsafe { attrs, .. })
        | Expr::Call(syn::ExprCall { attrs, .. })
        | Expr::MethodCall(syn::ExprMethodCall { attrs, .. })
        | Expr::Macro(syn::ExprMacro { attrs, .. })
        | Expr::Field(syn::ExprField { attrs, .. })
        | Expr::Path(syn::ExprPath { attrs, .. })
        | Expr::Await(syn::ExprAwait { attrs, .. })
        | Expr::Try(syn::ExprTry { attrs, .. })
        | Expr::Return(syn::ExprReturn { attrs, .. }) => attrs,
        _ => &[],
    }
}

fn operation(operator: &BinOp) -> (Kind, Span) {
    use Kind::{Binary, Update};
    match operator {
        BinOp::Add(token) => (Binary(Operator::Add), token.span),
        BinOp::Sub(token) => (Binary(Operator::Subtract), token.span),
        BinOp::Mul(token) => (Binary(Operator::Multiply), token.span),
        BinOp::Div(token) => (Binary(Operator::Divide), token.span),
        BinOp::Rem(token) => (Binary(Operator::Remainder), token.span),
        BinOp::Shl(token) => (Binary(Operator::ShiftLeft), token.spans[0]),
        BinOp::Eq(token) => (Binary(Operator::Equal), token.spans[0]),
        BinOp::Ne(token) => (Binary(Operator::NotEqual), token.spans[0]),
        BinOp::Lt(token) => (Binary(Operator::Less), token.span),
        BinOp::Le(token) => (Binary(Operator::AtMost), token.spans[0]),
        BinOp::Gt(token) => (Binary(Operator::Greater), token.span),
        BinOp::Ge(token) => (Binary(Operator::AtLeast), token.spans[0]),
        BinOp::And(token) => (Binary(Operator::And), token.spans[0]),
        BinOp::Or(token) => (Binary(Operator::Or), token.spans[0]),
        BinOp::AddAssign(token) => (Update(Operator::Add), token.spans[0]),
        BinOp::SubAssign(token) => (Update(Operator::Subtract), token.spans[0]),
        BinOp::MulAssign(_)
        | BinOp::DivAssign(_)
        | BinOp::RemAssign(_)
        | BinOp::BitXorAssign(_)
        | BinOp::BitAndAssign(_)
        | BinOp::BitOrAssign(_)
        | BinOp::ShlAssign(_)
        | BinOp::ShrAssign(_) => (Update(Operator::Other), syn::spanned::Spanned::span(operator)),
        other => (Binary(Operator::Other), syn::spanned::Spanned::span(other)),
    }
}
