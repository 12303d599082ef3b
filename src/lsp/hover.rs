//! The `--why` answer for the line under the cursor.

use std::path::Path;

use lsp_types::{Hover, HoverContents, MarkupContent, MarkupKind, Position};

use super::documents::Document;
use super::text::{Change, Lines};
use crate::base::Pos;
use crate::report::{Colour, Format, Line, Report, View};

/// Nothing where nothing is known, since rust-analyzer's hover shares the window.
pub fn at(position: Position, path: &Path, document: &Document, report: &Report) -> Option<Hover> {
    let shown = Lines::new(&document.text).offset(position)?;
    let checked = Change::between(&document.text, &document.checked).follow(shown..shown)?.start;
    let line = Line { path: path.to_owned(), number: Pos::START.after(document.checked.get(..checked)?).line };
    let value = report.knows(&line).then(|| report.render(View::Why(&line), Format::Human, Colour::Off))?;
    Some(Hover { contents: HoverContents::Markup(MarkupContent { kind: MarkupKind::PlainText, value }), range: None })
}
