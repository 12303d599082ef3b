//! `--list-stores`.

use serde_json::{Value, json};

use super::text::printable;
use super::{Report, human, json};
use crate::base::spelling::count;
use crate::base::{Answer, Location};
use crate::driver::{Judgement, Store, Verdict};
use crate::rules::Site;

pub fn listed<'a>(report: &Report<'a>) -> impl Iterator<Item = &'a Store> + use<'a> {
    report.outcome.stores.iter().filter(|store| store.is_in_scope)
}

pub fn for_people(report: &Report) -> String {
    let stores: String = listed(report).map(|store| describe(report, store) + "\n").collect();
    format!("{stores}serialcheck: {}\n", human::coverage(report))
}

pub fn one_line_each(report: &Report) -> String {
    let line = |store: &Store| {
        let sites =
            [(store.entry.puts.len(), "put"), (store.entry.takes.len(), "take"), (store.entry.waits.len(), "wait")];
        let remarkable = store.verdicts.iter().filter(|it| it.judgement != Judgement::Silent);
        let verdicts: String = remarkable.map(|it| format!("; {} {}", it.rule.name, word(it.judgement))).collect();
        format!(
            "{}: {}{verdicts}\n",
            heading(report, store),
            sites.map(|(number, noun)| count(number, noun)).join(", ")
        )
    };
    listed(report).map(line).collect()
}

fn heading(report: &Report, Store { entry, package, .. }: &Store) -> String {
    let (name, package) = (printable(&entry.name), printable(package));
    format!("{}: `{name}` in {package} ({}, {})", report.place(&entry.location), entry.kind, entry.role)
}

pub fn describe(report: &Report, store: &Store) -> String {
    let entry = &store.entry;
    let site = |site: &Site| format!("{} in `{}`", report.place(&site.location), printable(&site.function));
    let mut rows = vec![("role", entry.role_reason.to_owned())];
    rows.extend(entry.puts.iter().map(|put| ("put", site(put))));
    rows.extend(entry.takes.iter().map(|take| ("take", site(take))));
    rows.extend(entry.waits.iter().map(|(wait, timer)| ("wait", format!("{}: {}", site(wait), timing(report, timer)))));
    rows.extend(
        entry.limit.iter().map(|it| ("limit", format!("{}: {}", report.place(&it.location), printable(&it.message)))),
    );
    let verdict = |it: &Verdict| (word(it.judgement), format!("{}: {}", it.rule.name, printable(&it.reason)));
    rows.extend(store.verdicts.iter().map(verdict));
    let rows: String = rows.iter().map(|(key, text)| format!("    {key:<11}{text}\n")).collect();
    format!("{}\n{rows}", heading(report, store))
}

pub fn timing(report: &Report, timer: &Answer<Location>) -> String {
    match timer {
        Answer::Yes(at) => format!("timed at {}", report.place(at)),
        Answer::No => "untimed".to_owned(),
        Answer::Unknown(why) => format!("timer unknown, because {why}"),
    }
}

pub fn as_json(report: &Report) -> String {
    json::document(report, "stores", listed(report).map(|store| entry(report, store)).collect())
}

pub fn entry(report: &Report, Store { entry, package, verdicts, .. }: &Store) -> Value {
    let site = |site: &Site| json::located(report, json!({"function": site.function}), &site.location);
    let wait = |(wait, timer): &(Site, Answer<Location>)| {
        let mut object = site(wait);
        (object["timed"], object["timer"], object["reason"]) = match timer {
            Answer::Yes(at) => ("yes".into(), json::located(report, json!({}), at), Value::Null),
            Answer::No => ("no".into(), Value::Null, Value::Null),
            Answer::Unknown(why) => ("unknown".into(), Value::Null, (*why).into()),
        };
        object
    };
    let verdict = |it: &Verdict| json!({"rule": it.rule.name, "result": word(it.judgement), "reason": it.reason});
    let mut object = json::located(report, json!({"name": entry.name, "package": package}), &entry.location);
    object["kind"] = entry.kind.into();
    object["role"] = entry.role.into();
    object["role_reason"] = entry.role_reason.into();
    object["puts"] = entry.puts.iter().map(site).collect();
    object["takes"] = entry.takes.iter().map(site).collect();
    object["waits"] = entry.waits.iter().map(wait).collect();
    object["limit"] =
        entry.limit.as_ref().map(|it| json::located(report, json!({"message": it.message}), &it.location)).into();
    object["verdicts"] = verdicts.iter().map(verdict).collect();
    object
}

fn word(judgement: Judgement) -> &'static str {
    match judgement {
        Judgement::Reported => "reported",
        Judgement::Silent => "silent",
        Judgement::Unknown => "unknown",
        Judgement::Suppressed => "suppressed",
    }
}
