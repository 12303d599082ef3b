//! GitHub Actions workflow commands, which show as annotations.

use super::text::{defused, place, printable};
use super::{Report, human};
use crate::base::Failure;
use crate::rules::{Finding, Label};

/// The runner cuts a message at 4,096 characters.
const MAX_RELATED: usize = 12;

pub fn render(report: &Report) -> String {
    let failures = report.outcome.failures.iter().map(|it| failure(report, it));
    let commands: String = failures.chain(report.outcome.findings.iter().map(|it| annotation(report, it))).collect();
    commands + &human::summary(report)
}

fn annotation(report: &Report, finding: &Finding) -> String {
    let (file, span) = (report.repository_path(finding.site.location.path()), finding.site.location.span);
    let columns = match span.start.line == span.end.line {
        true => format!(",col={},endColumn={}", span.start.column, span.end.column),
        false => String::new(),
    };
    let at = |label: &Label| place(&report.repository_path(label.location.path()), Some(label.location.span.start));
    // Only ten annotations of a level are shown; the rest reach the log alone, so the message repeats the place.
    let mut lines = vec![format!("{}: {}", at(&finding.site), printable(&finding.message))];
    lines.extend(
        finding.related.iter().take(MAX_RELATED).map(|label| format!("{}: {}", at(label), printable(&label.message))),
    );
    let steps = finding.steps.iter().zip(1..).take(MAX_RELATED);
    lines.extend(steps.map(|(step, number)| format!("{}: ({number}) {}", at(step), printable(&step.message))));
    lines.push(format!("note: {}", printable(&finding.note)));
    lines.extend(finding.help.iter().map(|help| format!("help: {}", printable(help))));
    let (level, title) = (finding.level.name(), format!("serialcheck ({})", finding.rule.name));
    let (file, message) = (property(&file), data(&lines.join("\n")));
    format!(
        "::{level} file={file},line={},endLine={}{columns},title={title}::{message}\n",
        span.start.line, span.end.line
    )
}

fn failure(report: &Report, Failure { path, pos, message }: &Failure) -> String {
    let file = report.repository_path(path);
    let position = pos.map(|pos| format!(",line={},col={}", pos.line, pos.column)).unwrap_or_default();
    let message = data(&format!("{}: {}", place(&file, *pos), printable(message)));
    format!("::error file={}{position},title=serialcheck::{message}\n", property(&file))
}

fn data(text: &str) -> String {
    text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A")
}

fn property(text: &str) -> String {
    defused(&data(text)).replace(':', "%3A").replace(',', "%2C")
}
