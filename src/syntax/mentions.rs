//! What a file mentions, from its tokens alone. This also sees code that cannot be parsed.

use rustc_hash::FxHashMap;

use super::ParsedFile;
use super::lexer::{Lexer, TokenKind};
use super::macros::{Expander, Position, is_built_in, is_inert, pieces};
use super::outline::{MacroRules, Occurrence, Paired};
use crate::base::{Name, Range, Role};

impl ParsedFile {
    /// The names in a part of it.
    pub fn names_in(&self, range: Range) -> impl Iterator<Item = &str> {
        Lexer::within(self.text(), range).filter(|it| it.kind == TokenKind::Word).map(|it| it.text(self.text()))
    }

    pub fn declares_constant(&self, name: &str) -> bool {
        let names: Vec<_> = self.names_in(self.whole()).collect();
        names.windows(2).any(|pair| matches!(pair[0], "const" | "static") && pair[1] == name)
    }

    /// Whether production code names a constant, other than to import, declare, log or make an assertion about it.
    pub fn uses(&self, constant: &str) -> bool {
        let is_indexed = self.used_names.get().is_some();
        let places = (is_indexed || self.text().contains(constant)).then(|| self.used_names().get(constant));
        let outline = &self.outline;
        places.flatten().into_iter().flatten().any(|place| {
            let tests = outline.scopes.iter().filter(|it| it.role > Role::Production).map(|it| it.extent);
            let unused = outline.functions.iter().filter(|it| it.role > Role::Production || it.declared.name == "_");
            !tests.chain(unused.filter_map(|it| it.body)).any(|it| it.contains(*place))
        })
    }

    /// Where each name stands, outside imports and declarations of constants.
    fn used_names(&self) -> &FxHashMap<Name, Vec<Range>> {
        self.used_names.get_or_init(|| {
            let (mut code, mut previous, mut is_in_import) = (Vec::new(), "", false);
            Expander::new(&|_| None).expand(&pieces(self.text(), self.whole()), Position::Items, &mut code);
            let mut found = FxHashMap::<Name, Vec<Range>>::default();
            for piece in code {
                is_in_import = piece.text == "use" || (is_in_import && piece.text != ";");
                let declares =
                    matches!(std::mem::replace(&mut previous, piece.text), "const" | "static" | "mut" | "ref");
                if piece.kind == TokenKind::Word && !declares && !is_in_import {
                    found.entry(piece.text.into()).or_default().push(piece.origin);
                }
            }
            found
        })
    }

    /// Whether `include!`, `include_str!` or `include_bytes!` names a file of this name, in test code too.
    pub fn embeds(&self, file_name: &str) -> bool {
        let text = Some(self.text()).filter(|text| text.contains(file_name)).unwrap_or_default();
        let (mut is_in_include, endings) = (false, [format!("/{file_name}\""), format!("\"{file_name}\"")]);
        Lexer::new(text).map(|token| token.text(text)).any(|word| {
            is_in_include =
                matches!(word, "include" | "include_str" | "include_bytes") || (is_in_include && word != ";");
            is_in_include && endings.iter().any(|ending| word.ends_with(ending))
        })
    }

    fn whole(&self) -> Range {
        Range { start: 0, end: self.text().len() as u32 }
    }
}

impl MacroRules {
    pub fn is_expanded(&self) -> bool {
        !is_built_in(&self.name) && !is_inert(&self.name)
    }

    /// The words that it can bring into a body.
    pub fn words(&self) -> Vec<Occurrence> {
        let tokens = Paired::new(Lexer::new(&self.rules), 0).unwrap_or_default();
        let (mut code, mut words) = (tokens.cursor(&self.rules), Vec::new());
        while !code.is_done() {
            // What follows a `$` is a parameter.
            if !code.behind(1).is_some_and(|it| it.kind == TokenKind::Punct(b'$')) {
                words.extend(Occurrence::at(&code, true));
            }
            code.step();
        }
        words
    }
}
