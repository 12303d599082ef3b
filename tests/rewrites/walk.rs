//! Visits a file's nodes, also inside the macros whose arguments are Rust.

use syn::parse::{ParseStream, Parser};
use syn::punctuated::Punctuated;
use syn::visit::{self, Visit};
use syn::{Block, Expr, Item, Macro, Pat, ReturnType, Signature, Stmt, Token, Type};

#[derive(Clone, Copy)]
pub enum Node<'a> {
    Item(&'a Item),
    Signature(&'a Signature),
    Statement(&'a Stmt),
    Expression(&'a Expr),
    Pattern(&'a Pat),
    Type(&'a Type),
}

/// What a `?` leaves with.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Exit {
    Option,
    Result,
    #[default]
    Unknown,
}

#[derive(Clone, Copy, Default)]
pub struct Context {
    pub exit: Exit,
    /// Inside an inline module, the file's own items are not in scope.
    pub is_in_module: bool,
}

/// Outer nodes come first.
pub fn walk(file: &syn::File, on_node: impl FnMut(Node, Context)) {
    Walker { on_node, context: Context::default() }.visit_file(file);
}

/// The last name in a type's path.
pub fn type_name(ty: &Type) -> String {
    match ty {
        Type::Path(it) => it.path.segments.last().unwrap().ident.to_string(),
        _ => String::new(),
    }
}

struct Walker<F> {
    on_node: F,
    context: Context,
}

impl<F: FnMut(Node, Context)> Visit<'_> for Walker<F> {
    fn visit_item(&mut self, item: &Item) {
        (self.on_node)(Node::Item(item), self.context);
        let outer = self.context;
        self.context.is_in_module |= matches!(item, Item::Mod(_));
        visit::visit_item(self, item);
        self.context = outer;
    }

    fn visit_signature(&mut self, signature: &Signature) {
        (self.on_node)(Node::Signature(signature), self.context);
        self.context.exit = match &signature.output {
            ReturnType::Type(_, ty) if type_name(ty) == "Option" => Exit::Option,
            ReturnType::Type(_, ty) if type_name(ty) == "Result" => Exit::Result,
            _ => Exit::Unknown,
        };
        visit::visit_signature(self, signature);
    }

    fn visit_stmt(&mut self, statement: &Stmt) {
        (self.on_node)(Node::Statement(statement), self.context);
        visit::visit_stmt(self, statement);
    }

    fn visit_expr(&mut self, expression: &Expr) {
        (self.on_node)(Node::Expression(expression), self.context);
        let outer = self.context;
        if matches!(expression, Expr::Closure(_) | Expr::Async(_)) {
            self.context.exit = Exit::Unknown;
        }
        visit::visit_expr(self, expression);
        self.context = outer;
    }

    fn visit_pat(&mut self, pattern: &Pat) {
        (self.on_node)(Node::Pattern(pattern), self.context);
        visit::visit_pat(self, pattern);
    }

    fn visit_type(&mut self, ty: &Type) {
        (self.on_node)(Node::Type(ty), self.context);
        visit::visit_type(self, ty);
    }

    fn visit_macro(&mut self, call: &Macro) {
        let tokens = || call.tokens.clone();
        match call.path.segments.last().unwrap().ident.to_string().as_str() {
            // Its second argument is a pattern, which may also parse as an expression.
            "matches" | "macro_rules" => {}
            "select" | "select_biased" => {
                let (patterns, expressions) = select_branches.parse2(tokens()).unwrap_or_default();
                patterns.iter().for_each(|it| self.visit_pat(it));
                expressions.iter().for_each(|it| self.visit_expr(it));
            }
            _ => match Punctuated::<Expr, Token![,]>::parse_terminated.parse2(tokens()) {
                Ok(arguments) => arguments.iter().for_each(|it| self.visit_expr(it)),
                Err(_) => Block::parse_within.parse2(tokens()).iter().flatten().for_each(|it| self.visit_stmt(it)),
            },
        }
    }
}

/// The patterns and the expressions of a `select!` in tokio's form.
fn select_branches(input: ParseStream) -> syn::Result<(Vec<Pat>, Vec<Expr>)> {
    let (mut patterns, mut expressions) = (Vec::new(), Vec::new());
    if input.peek2(Token![;]) {
        input.parse::<syn::Ident>()?;
        input.parse::<Token![;]>()?;
    }
    while !input.is_empty() {
        if input.parse::<Option<Token![else]>>()?.is_none() {
            patterns.push(Pat::parse_multi(input)?);
            input.parse::<Token![=]>()?;
            expressions.push(input.parse()?);
            if input.parse::<Option<Token![,]>>()?.is_some() {
                input.parse::<Token![if]>()?;
                expressions.push(input.parse()?);
            }
        }
        input.parse::<Token![=>]>()?;
        expressions.push(Expr::parse_with_earlier_boundary_rule(input)?);
        input.parse::<Option<Token![,]>>()?;
    }
    Ok((patterns, expressions))
}
