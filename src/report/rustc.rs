//! rustc's JSON diagnostics, one to a line, which rust-analyzer shows in an editor.

use std::path::Path;

use serde_json::{Value, json};

use super::excerpt::Excerpts;
use super::text::{json_line, place, printable};
use super::{Colour, Report, human};
use crate::base::{Failure, Pos, SourceFile, Span, paths, read_text};
use crate::rules::{Finding, Label};

pub fn render(report: &Report) -> String {
    let failures = report.outcome.failures.iter().map(|it| render_failure(it, report.working_folder));
    let mut excerpts = Excerpts::default();
    let findings = report.outcome.findings.iter().map(|it| diagnostic(report, it, &mut excerpts));
    failures.chain(findings.map(|diagnostic| json_line(diagnostic.to_string()))).collect()
}

fn diagnostic(report: &Report, finding: &Finding, excerpts: &mut Excerpts) -> Value {
    let help = finding.help.iter().map(|help| bare("help", help));
    let mut diagnostic = bare(finding.level.name(), &finding.message);
    diagnostic["$message_type"] = "diagnostic".into();
    diagnostic["code"] = json!({"code": finding.rule.name, "explanation": null});
    let span = |Label { location, message }: &Label| {
        let mut span = span(&location.file, location.span, report.working_folder);
        span["is_primary"] = (*location == finding.site.location).into();
        span["label"] = printable(message).into();
        span
    };
    diagnostic["spans"] = finding.labels().map(span).collect();
    diagnostic["children"] = [bare("note", &finding.note)].into_iter().chain(help).collect();
    diagnostic["rendered"] = human::draw(report, finding, Colour::Off, excerpts).into();
    diagnostic
}

/// rust-analyzer drops a diagnostic that has no span, so what is not about a file goes to the nearest manifest.
pub fn render_failure(Failure { path, pos, message }: &Failure, working_folder: &Path) -> String {
    let message = format!("{}: {}", place(&paths::relative(path, working_folder), *pos), printable(message));
    let path = working_folder.join(path);
    let manifests = path.ancestors().map(|folder| folder.join("Cargo.toml"));
    let shown = std::iter::once(path.clone()).chain(manifests).find(|it| it.is_file()).unwrap_or(path.clone());
    let start = pos.filter(|_| shown == path).unwrap_or(Pos::START);
    let text = read_text(&shown).unwrap_or_default();
    let mut diagnostic = bare("error", &message);
    diagnostic["$message_type"] = "diagnostic".into();
    diagnostic["spans"] = json!([span(&SourceFile::new(shown, text), Span { start, end: start }, working_folder)]);
    diagnostic["rendered"] = format!("error: {message}\n").into();
    json_line(diagnostic.to_string())
}

fn bare(level: &str, message: &str) -> Value {
    json!({"message": printable(message), "code": null, "level": level, "spans": [], "children": [], "rendered": null})
}

fn span(file: &SourceFile, span: Span, working_folder: &Path) -> Value {
    // rust-analyzer needs the lines themselves to convert columns after non-ASCII text.
    let line = |number: u32| {
        let text = file.line(number);
        let start = if number == span.start.line { span.start.column } else { 1 };
        let end = if number == span.end.line { span.end.column } else { text.chars().count() as u32 + 1 };
        json!({"text": text, "highlight_start": start, "highlight_end": end})
    };
    json!({
        "file_name": paths::relative(&file.path, working_folder),
        "byte_start": file.byte_offset(span.start),
        "byte_end": file.byte_offset(span.end),
        "line_start": span.start.line,
        "line_end": span.end.line,
        "column_start": span.start.column,
        "column_end": span.end.column,
        "is_primary": true,
        "text": (span.start.line..=span.end.line).map(line).collect::<Value>(),
        "label": null,
        "suggested_replacement": null,
        "suggestion_applicability": null,
        "expansion": null,
    })
}
