//! Source files as ariadne draws them: made safe, and with long lines cut down to what is labelled.

use std::ops::Range;
use std::path::PathBuf;
use std::rc::Rc;

use ariadne::Source;
use rustc_hash::FxHashMap;

use super::text::defused;
use crate::base::{Pos, SourceFile};
use crate::rules::Label;

const MAX_LINE_CHARS: usize = 200;
/// What is kept of a longer line on each side of a label's start.
const CONTEXT_CHARS: usize = 50;

pub struct Excerpt {
    pub source: Rc<Source>,
    /// For each label, its characters in the source and the position that those seem to have.
    pub ranges: Vec<(Range<usize>, Pos)>,
}

/// Keeps each file that needed no cuts, since indexing one is slower than drawing a finding.
#[derive(Default)]
pub struct Excerpts(FxHashMap<PathBuf, Rc<Source>>);

impl Excerpts {
    /// The labels are in `file`, and sorted.
    pub fn of(&mut self, file: &SourceFile, labels: &[&Label]) -> Excerpt {
        let line_of = |label: &Label| label.location.span.start.line;
        let (mut clipped, mut spans) = (FxHashMap::default(), Vec::new());
        for on_line in labels.chunk_by(|a, b| line_of(a) == line_of(b)) {
            let (number, wanted) = (line_of(on_line[0]), on_line.iter().map(|label| columns(label)));
            let (shown, moved) = clip(file.line(number), wanted);
            spans.extend(moved.into_iter().map(|span| (number, span)));
            if is_long(file.line(number)) {
                clipped.insert(number, shown);
            }
        }
        let source = match clipped.is_empty() {
            true => Rc::clone(self.0.entry(file.path.clone()).or_insert_with(|| source(file, &clipped))),
            false => source(file, &clipped),
        };
        let place = |(line, span): (u32, Range<usize>)| {
            let offset = source.line(line as usize - 1).map_or(0, |line| line.offset());
            (offset + span.start..offset + span.end, Pos { line, column: span.start as u32 + 1 })
        };
        Excerpt { ranges: spans.into_iter().map(place).collect(), source }
    }
}

fn is_long(line: &str) -> bool {
    line.chars().nth(MAX_LINE_CHARS).is_some()
}

fn source(file: &SourceFile, clipped: &FxHashMap<u32, String>) -> Rc<Source> {
    let shown = |(line, number): (&str, u32)| match clipped.get(&number) {
        Some(clipped) => defused(clipped) + "\n",
        None if is_long(line) => "…\n".to_owned(),
        None => defused(line) + "\n",
    };
    Rc::new(Source::from(file.text().lines().zip(1..).map(shown).collect::<String>()))
}

/// From 0. A span of several lines is drawn on its first.
fn columns(label: &Label) -> Range<usize> {
    let span = label.location.span;
    let end = if span.end.line == span.start.line { span.end.column as usize - 1 } else { usize::MAX };
    span.start.column as usize - 1..end
}

/// Cuts a long line down to the parts around the spans, and moves the spans with them.
fn clip(line: &str, spans: impl Iterator<Item = Range<usize>>) -> (String, Vec<Range<usize>>) {
    let length = line.chars().count();
    let context = if length <= MAX_LINE_CHARS { length } else { CONTEXT_CHARS };
    let (mut shown, mut moved) = (String::new(), Vec::new());
    let (mut taken, mut width) = (0, 0);
    for span in spans {
        let start = span.start.min(length);
        let (from, to) = (start.saturating_sub(context).max(taken), (start + context).min(length).max(taken));
        if from > taken {
            shown.push('…');
            width += 1;
        }
        shown.extend(line.chars().skip(from).take(to - from));
        (taken, width) = (to, width + to - from);
        moved.push(width - (to - start)..width - (to - span.end.clamp(start, to)));
    }
    if taken < length {
        shown.push('…');
    }
    (shown, moved)
}
