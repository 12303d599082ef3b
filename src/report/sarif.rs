//! SARIF 2.1.0, with the fields that GitHub code scanning requires beyond the schema.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::Report;
use super::text::{json_line, printable};
use crate::base::Failure;
use crate::rules::{Finding, Label, RULES, Rule, Runs};

const SCHEMA: &str = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
const URI_ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b'~');
/// GitHub keeps no more.
const MAX_RELATED: usize = 100;
/// GitHub takes no more.
const MAX_STEPS: usize = 1000;
const MAX_DESCRIPTION_CHARS: usize = 1024;

pub fn render(report: &Report) -> String {
    let driver = json!({
        "name": "serialcheck",
        "semanticVersion": env!("CARGO_PKG_VERSION"),
        "rules": RULES.into_iter().map(|it| rule(report, it)).collect::<Value>(),
    });
    let invocation = json!({
        "executionSuccessful": report.outcome.failures.is_empty(),
        "toolExecutionNotifications": report.outcome.failures.iter().map(|it| notification(report, it)).collect::<Value>(),
    });
    let run = json!({
        "tool": {"driver": driver},
        "invocations": [invocation],
        "columnKind": "unicodeCodePoints",
        "results": report.outcome.findings.iter().map(|it| result(report, it)).collect::<Value>(),
    });
    json_line(format!("{:#}", json!({"$schema": SCHEMA, "version": "2.1.0", "runs": [run]})))
}

fn rule(report: &Report, rule: &Rule) -> Value {
    let level = report.outcome.settings.level_of(rule).name();
    json!({
        "id": rule.name,
        "name": rule.name,
        "shortDescription": {"text": rule.summary()},
        "fullDescription": {"text": description(rule.explanation)},
        "help": {"text": rule.explanation, "markdown": rule.explanation},
        "defaultConfiguration": {"level": level, "enabled": matches!(rule.runs, Runs::Always | Runs::ByDefault)},
        "properties": {
            "tags": ["correctness", rule.group],
            "precision": if rule.runs == Runs::WhenSelected { "medium" } else { "high" },
            "problem.severity": level,
        },
    })
}

/// The summary, and as many whole sentences of the paragraph that builds on it as fit.
fn description(explanation: &str) -> String {
    let prose = explanation.split("\n\n").take(2).take_while(|paragraph| !paragraph.starts_with("```"));
    let text = prose.flat_map(str::split_whitespace).collect::<Vec<_>>().join(" ");
    let mut length = 0;
    let fitting = text.split_inclusive(". ").take_while(|sentence| {
        length += sentence.chars().count();
        length <= MAX_DESCRIPTION_CHARS && sentence.trim_end().ends_with('.')
    });
    fitting.collect::<String>().trim_end().to_owned()
}

fn result(report: &Report, finding: &Finding) -> Value {
    let related = || finding.related.iter().take(MAX_RELATED).zip(1..);
    // GitHub shows a related location only if the message links to it.
    let links: String = related().map(|(label, id)| format!("\n- [{}]({id})", plain(&label.message))).collect();
    let numbered = |(label, id): (&Label, u32)| {
        let mut related = location(report, label);
        related["id"] = id.into();
        related
    };
    let help: String = finding.help.iter().map(|help| format!("\nHelp: {}", plain(help))).collect();
    let mut result = json!({
        "ruleId": finding.rule.name,
        "ruleIndex": RULES.iter().position(|rule| *rule == finding.rule),
        "level": finding.level.name(),
        "message": {"text": format!("{}.\nNote: {}{help}{links}", plain(&finding.message), plain(&finding.note))},
        "locations": [location(report, &finding.site)],
        "relatedLocations": related().map(numbered).collect::<Value>(),
        // Under a key of our own: the uploader computes `primaryLocationLineHash` itself.
        "partialFingerprints": {"serialcheck/v1": finding.fingerprint.to_string()},
    });
    // The schema allows no flow without a step.
    if !finding.steps.is_empty() {
        let step =
            |(label, order): (&Label, u32)| json!({"location": location(report, label), "executionOrder": order});
        let steps: Value = finding.steps.iter().take(MAX_STEPS).zip(1..).map(step).collect();
        result["codeFlows"] = json!([{"threadFlows": [{"locations": steps}]}]);
    }
    result
}

fn location(report: &Report, label: &Label) -> Value {
    let span = label.location.span;
    let region = json!({"startLine": span.start.line, "startColumn": span.start.column, "endLine": span.end.line, "endColumn": span.end.column});
    json!({
        "physicalLocation": {"artifactLocation": artifact(report, label.location.path()), "region": region},
        "message": {"text": plain(&label.message)},
    })
}

fn notification(report: &Report, failure: &Failure) -> Value {
    let mut physical = json!({"artifactLocation": artifact(report, &failure.path)});
    if let Some(pos) = failure.pos {
        physical["region"] = json!({"startLine": pos.line, "startColumn": pos.column});
    }
    json!({"level": "error", "message": {"text": plain(&failure.message)}, "locations": [{"physicalLocation": physical}]})
}

fn artifact(report: &Report, path: &std::path::Path) -> Value {
    json!({"uri": utf8_percent_encode(&report.repository_path(path), URI_ESCAPED).to_string()})
}

/// In a message, braces are placeholders and brackets are links.
fn plain(text: &str) -> String {
    printable(text).replace('\\', "\\\\").replace('{', "{{").replace('}', "}}").replace('[', "\\[").replace(']', "\\]")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_description_is_whole_sentences_that_start_with_the_summary() {
        assert_eq!(description("It fails.\n\nThat is\nbad. Like this:\n\n```rust"), "It fails. That is bad.");
        assert!(description(&format!("It fails.\n\n{}", "That is bad. ".repeat(100))).len() <= MAX_DESCRIPTION_CHARS);
        for rule in RULES {
            assert!(description(rule.explanation).starts_with(rule.summary()), "{}", rule.name);
        }
    }
}
