//! Functions and constants.

use super::cursor::{Cursor, Parsed};
use super::items::{Declared, Function, FunctionKind, Parameter, Passing, TypeExpr};
use super::{Heading, Outliner};
use crate::base::{Range, Role};

impl Outliner {
    pub(super) fn function(&mut self, code: &mut Cursor, heading: Heading, kind: FunctionKind) -> Parsed<()> {
        code.step();
        let declared = code.declared(heading.start)?;
        let start = *code;
        let mut generics = code.generics()?;
        let mut has_receiver = false;
        let parameters = code.group(b'(')?.list(|code| {
            let start = code.here();
            code.attributes()?;
            let parameter = match code.receiver()? {
                Some(receiver) => {
                    has_receiver = true;
                    receiver
                }
                None => code.parameter(heading.context.is_in_trait)?,
            };
            self.note_extent(code.since(start));
            Ok(parameter)
        })?;
        let output = if code.eat("->") { code.ty()? } else { TypeExpr::Tuple(Vec::new()) };
        code.where_clause(&mut generics)?;
        let opening = code.here();
        let body = if code.eat(";") { None } else { code.group(b'{').map(|_| Some(code.since(opening)))? };
        let function = Function { kind, generics, parameters, has_receiver, ..plain(&heading, declared, output, body) };
        self.add(function, start.up_to(code), &heading);
        Ok(())
    }

    pub(super) fn constant(&mut self, code: &mut Cursor, heading: Heading) -> Parsed<()> {
        code.step();
        // `static ref` is lazy_static's.
        let _ = code.eat_word("mut") || code.eat_word("ref");
        let declared = code.declared(heading.start)?;
        let start = *code;
        code.generics()?;
        code.expect(":")?;
        let ty = code.ty()?;
        let mut body = None;
        if code.eat("=") {
            let first = code.here();
            if code.is_mark(0, b';') {
                return code.stuck();
            }
            code.skip_until(|it| it.is_mark(0, b';'));
            body = Some(code.since(first));
        }
        let tokens = start.up_to(code);
        // `thread_local!` needs none after its last.
        if !(code.is_done() && heading.context.is_macro_input) {
            code.expect(";")?;
        }
        self.add(plain(&heading, declared, ty, body), tokens, &heading);
        Ok(())
    }

    fn add(&mut self, function: Function, tokens: Cursor, heading: &Heading) {
        if heading.context.role < Role::Disabled {
            self.outline.functions.push(function);
            let context = super::Context { is_in_trait: false, ..heading.context };
            if context.role <= self.indexed {
                self.scan(tokens, self.outline.functions.len() - 1, context);
            }
        }
    }
}

fn plain(heading: &Heading, declared: Declared, output: TypeExpr, body: Option<Range>) -> Function {
    Function {
        home: heading.context.scope,
        scope: heading.context.scope,
        in_impl: heading.context.in_impl,
        declared,
        kind: FunctionKind::Constant,
        role: heading.context.role,
        test_clock: heading.attributes.test_clock,
        visibility: heading.visibility,
        generics: Vec::new(),
        parameters: Vec::new(),
        has_receiver: false,
        output,
        body,
        is_macro_input: heading.context.is_macro_input,
    }
}

impl Cursor<'_> {
    fn receiver(&mut self) -> Parsed<Option<Parameter>> {
        let mut code = *self;
        let is_borrowed = code.eat("&");
        code.eat_lifetime();
        let passing = if code.eat_word("mut") { Passing::Exclusive } else { Passing::Shared };
        let pattern = code.here();
        if !code.eat_word("self") || code.clone().eat("::") {
            return Ok(None);
        }
        let own = if code.eat(":") { code.ty()? } else { TypeExpr::plain("Self") };
        *self = code;
        Ok(Some(Parameter { pattern, ty: if is_borrowed { TypeExpr::Borrowed(passing, Box::new(own)) } else { own } }))
    }

    /// In edition 2015, a trait's parameters need no pattern.
    fn parameter(&mut self, may_be_bare: bool) -> Parsed<Parameter> {
        let (start, mut code) = (self.here(), *self);
        while !code.is_done() && !code.is_mark(0, b',') && !code.is_mark(0, b'<') {
            if code.eat("::") {
                continue;
            }
            if code.is_mark(0, b':') && code.here() != start {
                let pattern = code.since(start);
                code.step();
                let ty = if code.eat("...") { TypeExpr::Unknown } else { code.ty()? };
                *self = code;
                return Ok(Parameter { pattern, ty });
            }
            code.skip();
        }
        match () {
            () if self.eat("...") => Ok(Parameter { pattern: Range::default(), ty: TypeExpr::Unknown }),
            () if may_be_bare => Ok(Parameter { pattern: Range::default(), ty: self.ty()? }),
            () => code.stuck(),
        }
    }
}
