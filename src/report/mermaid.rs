//! `--list-stores --format mermaid`: for each store, who puts into it, who takes from it, and who waits.

use std::collections::BTreeSet;

use super::text::printable;
use super::{Report, stores};
use crate::base::Answer;
use crate::driver::{Judgement, Store};

pub fn render(report: &Report) -> String {
    let mut lines: Vec<_> =
        stores::listed(report).enumerate().flat_map(|(index, it)| store(report, index, it)).collect();
    if lines.is_empty() {
        lines.push("none[\"no stores\"]".to_owned());
    }
    lines.push("classDef untimed stroke:#d00,stroke-width:3px".to_owned());
    lines.into_iter().fold("flowchart LR\n".to_owned(), |text, line| text + "    " + &line + "\n")
}

/// Ids are made up, so that no name is ever read as syntax.
fn store(report: &Report, index: usize, Store { entry, package, verdicts, .. }: &Store) -> Vec<String> {
    let id = format!("s{index}");
    let reported = verdicts.iter().filter(|it| it.judgement == Judgement::Reported);
    let label = [entry.name.clone(), format!("{}, {}", entry.kind, entry.role)];
    let label: Vec<_> =
        label.into_iter().chain(reported.map(|it| it.rule.name.to_owned())).map(|it| text(&it)).collect();
    let mut lines = vec![
        format!("subgraph {id}group[\"{}\"]", text(&format!("{package}: {}", report.place(&entry.location)))),
        format!("    {id}[(\"{}\")]", label.join("<br>")),
    ];
    let callers = entry.puts.iter().chain(entry.waits.iter().map(|(site, _)| site));
    for (number, name) in callers.map(|site| &site.function).collect::<BTreeSet<_>>().into_iter().enumerate() {
        let timers = || entry.waits.iter().filter(|(site, _)| site.function == *name).map(|(_, timer)| timer);
        let class = if timers().any(Answer::is_no) { ":::untimed" } else { "" };
        lines.push(format!("    {id}c{number}[\"{}\"]{class}", text(name)));
        if entry.puts.iter().any(|site| site.function == *name) {
            lines.push(format!("    {id}c{number} -->|put| {id}"));
        }
        let arrows = timers().map(|timer| match timer {
            Answer::Yes(_) => "-.->|timed wait|",
            Answer::No => "==>|UNTIMED wait|",
            Answer::Unknown(_) => "-.->|wait, timer unknown|",
        });
        lines
            .extend(arrows.collect::<BTreeSet<_>>().into_iter().map(|arrow| format!("    {id}c{number} {arrow} {id}")));
    }
    for (number, name) in entry.takes.iter().map(|site| &site.function).collect::<BTreeSet<_>>().into_iter().enumerate()
    {
        lines.push(format!("    {id} -->|take| {id}d{number}([\"{}\"])", text(name)));
    }
    lines.push("end".to_owned());
    lines
}

/// Inside quotes, mermaid still reads HTML, Markdown, `$$` formulas, `%%` directives and `fa:` icons. `#35;` is its
/// way to write any character.
fn text(raw: &str) -> String {
    let (mut escaped, mut previous) = (String::new(), ' ');
    for letter in printable(raw).chars() {
        let is_plain = match letter {
            // `direction TB` is obeyed anywhere in a line.
            ' ' => !escaped.ends_with("direction"),
            // Only at the start of a word do they begin emphasis or a list.
            '_' | '.' | '-' | '/' => previous.is_alphanumeric(),
            _ => letter.is_alphanumeric(),
        };
        match is_plain {
            true => escaped.push(letter),
            false => escaped += &format!("#{};", u32::from(letter)),
        }
        previous = letter;
    }
    escaped
}
