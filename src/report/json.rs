//! `--format json`. Within a version, fields may be added but never changed.

use serde_json::{Value, json};

use super::Report;
use super::text::json_line;
use crate::base::{Failure, Location, Pos};
use crate::rules::{Finding, Label};

pub const VERSION: u32 = 1;

pub fn render(report: &Report) -> String {
    let document = json!({
        "version": VERSION,
        "findings": report.outcome.findings.iter().map(|it| finding(report, it)).collect::<Value>(),
        "errors": errors(report),
        "summary": {
            "files": report.outcome.files,
            "findings": report.outcome.findings.len(),
            "suppressed": report.outcome.suppressed,
            "baselined": report.outcome.baselined,
            "stale": report.outcome.stale,
            "stores": report.outcome.census.stores,
            "stores_not_understood": report.outcome.census.unclear_stores,
            "items_not_understood": report.outcome.census.unread_items,
        },
    });
    json_line(format!("{document:#}"))
}

/// One list, with the version and the errors.
pub fn document(report: &Report, key: &str, list: Value) -> String {
    json_line(format!("{:#}", json!({"version": VERSION, key: list, "errors": errors(report)})))
}

pub fn errors(report: &Report) -> Value {
    let error = |Failure { path, pos, message }: &Failure| {
        let pos = pos.unwrap_or(Pos::START);
        json!({"path": report.local_path(path), "line": pos.line, "column": pos.column, "message": message})
    };
    report.outcome.failures.iter().map(error).collect()
}

pub fn finding(report: &Report, finding: &Finding) -> Value {
    let head = json!({
        "rule": finding.rule.name,
        "level": finding.level.name(),
        "message": finding.message,
        "label": finding.site.message,
        "note": finding.note,
        "help": finding.help.join("\n"),
    });
    let related = |label: &Label| located(report, json!({"message": label.message}), &label.location);
    let mut object = located(report, head, &finding.site.location);
    object["related"] = finding.related.iter().map(related).collect();
    object["steps"] = finding.steps.iter().map(related).collect();
    object["fingerprint"] = finding.fingerprint.to_string().into();
    object
}

/// Adds the fields of a location to an object.
pub fn located(report: &Report, mut object: Value, location: &Location) -> Value {
    let span = location.span;
    object["path"] = report.local_path(location.path()).into();
    for (key, number) in [
        ("line", span.start.line),
        ("column", span.start.column),
        ("end_line", span.end.line),
        ("end_column", span.end.column),
    ] {
        object[key] = number.into();
    }
    object
}
