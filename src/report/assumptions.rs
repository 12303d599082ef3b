//! `--list-assumptions`.

use serde_json::{Value, json};

use super::text::printable;
use super::{Report, json};
use crate::base::spelling::count;
use crate::driver::{Assumption, Status};

pub fn for_people(report: &Report) -> String {
    let all = &report.outcome.assumptions;
    let broken = all.iter().filter(|it| it.status == Status::Broken).count();
    let entries: String = all.iter().map(|it| describe(report, it)).collect();
    format!("{entries}serialcheck: {}, {broken} broken\n", count(all.len(), "assumption"))
}

pub fn describe(report: &Report, it: &Assumption) -> String {
    let (at, claim, status) = (report.place(&it.location), printable(&it.claim), word(it.status));
    let covers =
        if it.covers.is_empty() { String::new() } else { format!(", covers {}", count(it.covers.len(), "site")) };
    let doubt = match &it.doubt {
        Some((why, Some(at))) => format!("    unchecked: {why} ({})\n", report.place(at)),
        Some((why, None)) => format!("    unchecked: {why}\n"),
        None => String::new(),
    };
    format!("{at}: {}({claim}): {status}{covers}\n    why: {}\n{doubt}", it.kind, printable(&it.reason))
}

pub fn as_json(report: &Report) -> String {
    json::document(report, "assumptions", report.outcome.assumptions.iter().map(|it| entry(report, it)).collect())
}

pub fn entry(report: &Report, it: &Assumption) -> Value {
    let holds = matches!(it.status, Status::Holds | Status::Broken).then_some(it.status == Status::Holds);
    let head =
        json!({"kind": it.kind, "claim": it.claim, "reason": it.reason, "status": word(it.status), "holds": holds});
    let mut object = json::located(report, head, &it.location);
    object["covers"] =
        it.covers.iter().map(|(rule, site)| json::located(report, json!({"rule": rule}), site)).collect();
    object["doubt"] = match &it.doubt {
        Some((why, Some(at))) => json::located(report, json!({"message": why}), at),
        Some((why, None)) => json!({"message": why}),
        None => Value::Null,
    };
    object
}

fn word(status: Status) -> &'static str {
    match status {
        Status::Holds => "holds",
        Status::Broken => "broken",
        Status::Unchecked => "unchecked",
        Status::Invalid => "invalid",
    }
}
