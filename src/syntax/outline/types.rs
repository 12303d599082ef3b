//! Types and generics.

use smallvec::SmallVec;

use super::cursor::{Cursor, Parsed};
use super::items::{Generic, Passing, Path, TypeExpr};
use crate::base::exact;
use crate::syntax::lexer::TokenKind;

impl Cursor<'_> {
    pub(super) fn ty(&mut self) -> Parsed<TypeExpr> {
        let first = self.nested(Self::single_type)?;
        if !self.eat("+") {
            return Ok(first);
        }
        Ok(TypeExpr::Bounds(std::iter::once(first).chain(self.bounds()?).collect()))
    }

    fn single_type(&mut self) -> Parsed<TypeExpr> {
        match (self.kind(0), self.word(0)) {
            (Some(TokenKind::Open(b'(')), _) => {
                let mut parts = self.any_group()?.list(Self::ty)?;
                let is_plain = parts.len() == 1 && self.behind(2).is_some_and(|it| it.kind != TokenKind::Punct(b','));
                Ok(if is_plain { parts.remove(0) } else { TypeExpr::Tuple(parts) })
            }
            (Some(TokenKind::Open(b'[')), _) => {
                let mut inside = self.any_group()?;
                let element = inside.ty()?;
                if inside.is_done() || inside.eat(";") {
                    Ok(TypeExpr::Slice(Box::new(element)))
                } else {
                    inside.stuck()
                }
            }
            (Some(TokenKind::Punct(b'&' | b'*')), _) => {
                self.step();
                self.eat_lifetime();
                self.eat_word("const");
                let passing = if self.eat_word("mut") { Passing::Exclusive } else { Passing::Shared };
                Ok(TypeExpr::Borrowed(passing, Box::new(self.nested(Self::single_type)?)))
            }
            (Some(TokenKind::Punct(b'!')), _) => {
                self.step();
                Ok(TypeExpr::plain("!"))
            }
            (_, "_") => {
                self.step();
                Ok(TypeExpr::Unknown)
            }
            (Some(TokenKind::Punct(b'<')), _) => {
                self.step();
                self.ty()?;
                if self.eat_word("as") {
                    self.named()?;
                }
                self.expect(">")?;
                self.named().map(|_| TypeExpr::Unknown)
            }
            (_, "dyn" | "impl") if !self.is_mark(1, b':') || self.has_gap() => {
                self.step();
                self.bounds().map(TypeExpr::Bounds)
            }
            (_, "for") => {
                self.step();
                self.generics()?;
                self.nested(Self::single_type)
            }
            (_, "fn" | "unsafe" | "extern") => self.function_pointer(),
            // `builtin # name(..)` has the same shape.
            (_, "builtin") if self.is_mark(1, b'#') => self.function_pointer(),
            _ if self.eat_lifetime() => Ok(TypeExpr::Unknown),
            _ => self.named(),
        }
    }

    fn function_pointer(&mut self) -> Parsed<TypeExpr> {
        self.skip_until(|it| it.is_group(b'('));
        self.group(b'(')?;
        if self.eat("->") {
            self.nested(Self::single_type)?;
        }
        Ok(TypeExpr::Unknown)
    }

    /// A path with its arguments, or a macro.
    pub(super) fn named(&mut self) -> Parsed<TypeExpr> {
        let mut path = Path::new();
        self.eat("::");
        loop {
            path.push(self.name()?);
            let mut goes_on = self.eat("::");
            let mut arguments = Vec::new();
            if self.eat("<") {
                arguments = self.nested(Self::arguments)?;
                goes_on = self.eat("::");
            } else if self.is_group(b'(') {
                let inputs = TypeExpr::Tuple(self.any_group()?.list(Self::ty)?);
                let output = if self.eat("->") { self.nested(Self::single_type)? } else { TypeExpr::Tuple(Vec::new()) };
                return Ok(TypeExpr::Named(path, vec![inputs, output]));
            } else if self.eat("!") {
                return self.any_group().map(|_| TypeExpr::Unknown);
            }
            if !goes_on {
                return Ok(TypeExpr::Named(path, arguments));
            }
        }
    }

    fn arguments(&mut self) -> Parsed<Vec<TypeExpr>> {
        let mut arguments = SmallVec::<[_; 4]>::new();
        while !self.eat(">") {
            if self.word(0).starts_with('\'') && self.is_mark(1, b'+') {
                arguments.push(self.ty()?);
            } else if !self.eat_lifetime() && !self.constant() {
                let first = self.ty()?;
                arguments.push(match () {
                    () if self.eat("=") && !self.constant() => self.ty()?,
                    () if self.eat(":") => TypeExpr::Bounds(self.bounds()?),
                    () => first,
                });
            }
            if !self.is_mark(0, b'>') {
                self.expect(",")?;
            }
        }
        Ok(exact(arguments.into_iter()))
    }

    /// Steps over a constant argument, if one stands here.
    fn constant(&mut self) -> bool {
        if self.is_mark(0, b'-') || (self.word(0) == "b" && self.kind(1) == Some(TokenKind::Literal)) {
            self.step();
        }
        let is_there = matches!(self.kind(0), Some(TokenKind::Literal | TokenKind::Open(b'{')));
        if is_there {
            self.skip();
        }
        is_there
    }

    pub(super) fn bounds(&mut self) -> Parsed<Vec<TypeExpr>> {
        let mut bounds = Vec::new();
        loop {
            let is_relaxed = self.eat("?");
            self.eat("~");
            if self.is_group(b'[') {
                self.skip();
            }
            self.eat_word("const");
            if self.word(1).starts_with(char::is_uppercase) {
                self.eat_word("async");
            }
            if self.eat_word("use") {
                self.expect("<")?;
                self.arguments()?;
            } else if self.is_group(b'(') {
                bounds.extend(self.any_group()?.bounds()?);
            } else if !self.eat_lifetime() && (!matches!(self.word(0), "" | "where") || self.is_mark(0, b':')) {
                bounds.extend(Some(self.nested(Self::single_type)?).filter(|_| !is_relaxed));
            }
            if !self.eat("+") {
                return Ok(bounds);
            }
        }
    }

    /// The type parameters in `<..>`, if that stands here.
    pub(super) fn generics(&mut self) -> Parsed<Vec<Generic>> {
        let mut generics = Vec::new();
        if !self.eat("<") {
            return Ok(generics);
        }
        while !self.eat(">") {
            self.attributes()?;
            let is_type = !self.eat_word("const") && !self.word(0).starts_with('\'');
            let name = self.name()?;
            let bounds = if self.eat(":") { self.bounds()? } else { Vec::new() };
            if self.eat("=") && !self.constant() {
                self.ty()?;
            }
            generics.extend(is_type.then_some(Generic { name, bounds }));
            if !self.is_mark(0, b'>') {
                self.expect(",")?;
            }
        }
        Ok(generics)
    }

    /// Adds the bounds in a `where` clause, if one stands here.
    pub(super) fn where_clause(&mut self, generics: &mut [Generic]) -> Parsed<()> {
        let mut goes_on = self.eat_word("where");
        while goes_on && !(self.is_done() || self.is_group(b'{') || self.is_mark(0, b';') || self.is_mark(0, b'=')) {
            self.attributes()?;
            let bounded = self.ty()?;
            self.expect(":")?;
            let bounds = self.bounds()?;
            if let TypeExpr::Named(path, _) = &bounded
                && let Some(generic) = generics.iter_mut().find(|it| path[..] == *std::slice::from_ref(&it.name))
            {
                generic.bounds.extend(bounds);
            }
            goes_on = self.eat(",");
        }
        Ok(())
    }
}
