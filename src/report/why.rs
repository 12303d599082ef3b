//! `--why FILE:LINE`.

use std::num::NonZeroU32;
use std::path::PathBuf;
use std::str::FromStr;

use serde_json::{Value, json};

use super::text::{json_line, place, printable};
use super::{Report, assumptions, human, json, stores};
use crate::base::{Answer, Location};
use crate::driver::{Assumption, Store};
use crate::rules::{Finding, OtherEntry};

#[derive(Clone)]
pub struct Line {
    /// With links resolved.
    pub path: PathBuf,
    pub number: u32,
}

impl FromStr for Line {
    type Err = String;

    /// A column may follow, as in a report.
    fn from_str(text: &str) -> Result<Line, String> {
        fn split(text: &str) -> Option<(&str, NonZeroU32)> {
            text.rsplit_once(':').and_then(|(before, number)| Some((before, number.parse().ok()?)))
        }
        let last = split(text).ok_or("expected a file and a line, as in src/client.rs:31")?;
        let (file, number) = split(last.0).filter(|_| !std::path::Path::new(last.0).exists()).unwrap_or(last);
        let path = dunce::canonicalize(file).map_err(|error| format!("the file cannot be opened: {error}"))?;
        if path.is_dir() { Err("that is a folder".to_owned()) } else { Ok(Line { path, number: number.get() }) }
    }
}

impl Line {
    fn has(&self, location: &Location) -> bool {
        (location.span.start.line..=location.span.end.line).contains(&self.number) && location.path() == self.path
    }
}

/// What has a place on the line.
struct Known<'a> {
    /// With what the line is to each.
    stores: Vec<(&'a Store, Vec<&'static str>)>,
    others: Vec<&'a OtherEntry>,
    findings: Vec<&'a Finding>,
    assumptions: Vec<&'a Assumption>,
}

impl<'a> Known<'a> {
    fn at(line: &Line, Report { outcome, .. }: &Report<'a>) -> Known<'a> {
        let parts = |store: &'a Store| {
            let mut parts: Vec<_> = places(store).filter(|(_, at)| line.has(at)).map(|(part, _)| part).collect();
            parts.dedup();
            (!parts.is_empty()).then_some((store, parts))
        };
        let is_finding_here = |it: &&Finding| it.labels().chain(&it.steps).any(|label| line.has(&label.location));
        let is_written_here = |it: &&Assumption| line.has(&it.location) || it.covers.iter().any(|(_, at)| line.has(at));
        Known {
            stores: outcome.stores.iter().filter_map(parts).collect(),
            others: outcome.others.iter().filter(|it| line.has(&it.location)).collect(),
            findings: outcome.findings.iter().filter(is_finding_here).collect(),
            assumptions: outcome.assumptions.iter().filter(is_written_here).collect(),
        }
    }
}

impl Report<'_> {
    /// Whether `--why` has anything to say about the line.
    pub fn knows(&self, line: &Line) -> bool {
        let Known { stores, others, findings, assumptions } = Known::at(line, self);
        !(stores.is_empty() && others.is_empty() && findings.is_empty() && assumptions.is_empty())
    }
}

fn places(Store { entry, .. }: &Store) -> impl Iterator<Item = (&'static str, &Location)> {
    let timers = entry.waits.iter().filter_map(|(_, timer)| if let Answer::Yes(at) = timer { Some(at) } else { None });
    std::iter::once(("declaration", &entry.location))
        .chain(entry.puts.iter().map(|site| ("put", &site.location)))
        .chain(entry.takes.iter().map(|site| ("take", &site.location)))
        .chain(entry.waits.iter().map(|(site, _)| ("wait", &site.location)))
        .chain(timers.map(|at| ("timer", at)))
        .chain(entry.limit.iter().map(|label| ("limit", &label.location)))
}

pub fn for_people(report: &Report, line: &Line) -> String {
    let (known, here) =
        (Known::at(line, report), format!("{}:{}", place(&report.local_path(&line.path), None), line.number));
    if !report.knows(line) {
        return format!("{here}: no store, wait, limit or timer is known here\n{}", hint(report, line));
    }
    let store = |(store, parts): &(&Store, Vec<&str>)| {
        format!("{here} has this store's {}:\n{}", parts.join(" and "), stores::describe(report, store))
    };
    let other = |it: &&OtherEntry| {
        let facts: String = it.facts.iter().map(|fact| format!("    {}\n", printable(fact))).collect();
        format!("{}: a {}\n{facts}", report.place(&it.location), it.kind)
    };
    let findings: String = known.findings.iter().map(|it| human::one_line(report, it)).collect();
    let sections = known.stores.iter().map(store).chain(known.others.iter().map(other));
    let sections = sections.chain(known.assumptions.iter().map(|it| assumptions::describe(report, it)));
    sections.chain(Some(findings).filter(|it| !it.is_empty())).collect::<Vec<_>>().join("\n")
}

fn hint(report: &Report, line: &Line) -> String {
    let of_stores = report.outcome.stores.iter().flat_map(places);
    let all = of_stores.chain(report.outcome.others.iter().map(|it| (it.kind, &it.location)));
    let nearest =
        all.filter(|(_, at)| at.path() == line.path).min_by_key(|(_, at)| at.span.start.line.abs_diff(line.number));
    let nearest = nearest.map(|(part, at)| format!("    the nearest is the {part} at {}\n", report.place(at)));
    nearest.unwrap_or_default()
        + "    a reply handle or timeout function of your own can be named in `resolver-types` or `timeout-functions`\n"
}

pub fn as_json(report: &Report, line: &Line) -> String {
    let known = Known::at(line, report);
    let other = |it: &&OtherEntry| json::located(report, json!({"kind": it.kind, "facts": it.facts}), &it.location);
    let document = json!({
        "version": json::VERSION,
        "stores": known.stores.iter().map(|(store, _)| stores::entry(report, store)).collect::<Value>(),
        "others": known.others.iter().map(other).collect::<Value>(),
        "assumptions": known.assumptions.iter().map(|it| assumptions::entry(report, it)).collect::<Value>(),
        "findings": known.findings.iter().map(|it| json::finding(report, it)).collect::<Value>(),
        "errors": json::errors(report),
    });
    json_line(format!("{document:#}"))
}
