//! GitLab's Code Quality report.

use serde_json::{Value, json};

use super::Report;
use super::text::{json_line, printable};
use crate::rules::{Finding, Level};

pub fn render(report: &Report) -> String {
    let entry = |finding: &Finding| {
        let site = &finding.site.location;
        json!({
            "description": format!("{}: {}", finding.rule.name, printable(&finding.message)),
            "check_name": finding.rule.name,
            "fingerprint": finding.fingerprint.to_string(),
            "severity": if finding.level == Level::Error { "critical" } else { "major" },
            "location": {
                "path": report.repository_path(site.path()),
                "lines": {"begin": site.span.start.line, "end": site.span.end.line},
            },
        })
    };
    json_line(format!("{:#}", report.outcome.findings.iter().map(entry).collect::<Value>()))
}
