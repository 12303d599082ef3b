//! The items that a macro makes, as a file of their own that joins the scope of the call.

use std::sync::Arc;

use super::macros::{Definitions, Expander, Piece, Position, pieces};
use super::outline::Invocation;
use super::{ParsedFile, Reading};
use crate::base::{Range, Role, SourceFile};

#[derive(Debug)]
pub struct Origins {
    pub file: Arc<ParsedFile>,
    /// The start of each token, with the place in `file` that it stands for.
    tokens: Vec<(u32, Range)>,
}

impl Origins {
    pub fn range(&self, range: Range) -> Range {
        let index = self.tokens.partition_point(|(start, _)| *start <= range.start).saturating_sub(1);
        self.tokens.get(index).map(|(_, origin)| *origin).unwrap_or_default()
    }
}

impl ParsedFile {
    pub(super) fn expand<'a>(
        self: &'a Arc<Self>,
        call: &Invocation,
        macros: Definitions<'a>,
        role: Role,
        reading: Reading,
    ) -> Option<ParsedFile> {
        let heading = call.in_impl.map(|index| self.outline.impls[index].heading);
        let mut all = heading.map(|range| pieces(self.text(), range)).unwrap_or_default();
        let (mut expander, opening) = (Expander::new(macros), all.len());
        expander.expand(&pieces(self.text(), call.extent), Position::Items, &mut all);
        if expander.expansions == 0 || heading.is_some_and(|it| !it.of(self.text()).starts_with("impl")) {
            return None;
        }
        let (mut text, mut tokens) = (String::new(), Vec::new());
        for (index, Piece { text: own, origin, is_joined, .. }) in all.into_iter().enumerate() {
            text.push_str(if heading.is_some() && index == opening {
                " { "
            } else if is_joined {
                ""
            } else {
                " "
            });
            tokens.push((text.len() as u32, origin));
            text.push_str(own);
        }
        text.push_str(if heading.is_some() { " }" } else { "" });
        let mut made = ParsedFile::parse(SourceFile::new(self.source.path.clone(), text), role, reading);
        // What the expander gets wrong is not the user's fault.
        made.outline.problems.clear();
        made.outline.functions.iter_mut().for_each(|function| function.is_macro_input = true);
        Some(ParsedFile { origins: Some(Origins { file: Arc::clone(self), tokens }), has_directives: false, ..made })
    }
}
