//! The inventory of stores, with what became of each rule's verdict in this run.

use rustc_hash::FxHashMap;

use super::config::Settings;
use super::gate::Sifted;
use super::scope::Scope;
use crate::base::{Answer, Location};
use crate::rules::{Draft, Finding, Rule, StoreEntry};

pub struct Store {
    pub entry: StoreEntry,
    pub package: String,
    /// It is declared under the given paths.
    pub is_in_scope: bool,
    pub verdicts: Vec<Verdict>,
}

pub struct Verdict {
    pub rule: &'static Rule,
    pub judgement: Judgement,
    pub reason: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Judgement {
    Reported,
    Silent,
    Unknown,
    Suppressed,
}

/// Enough of a finding to tell which store it is about.
pub struct Mention {
    rule: &'static Rule,
    package: String,
    subject: String,
    declaration: Option<Location>,
}

/// What keeps a finding out of the report, if anything does.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fate {
    Shown,
    Accepted,
    Ignored,
    Silenced,
}

impl Mention {
    pub fn of_draft(rule: &'static Rule, package: &str, draft: &Draft) -> Mention {
        let declaration = draft.declaration.as_ref().map(|label| label.location.clone());
        Mention { rule, package: package.to_owned(), subject: draft.subject.clone(), declaration }
    }

    fn of_finding(finding: &Finding) -> Mention {
        let declaration = finding.declaration.clone();
        Mention { rule: finding.rule, package: finding.package.clone(), subject: finding.subject.clone(), declaration }
    }
}

pub fn judge(
    mut entries: Vec<(String, StoreEntry)>,
    sifted: &Sifted,
    silenced: &[Mention],
    scope: &Scope,
    settings: &Settings,
) -> Vec<Store> {
    if entries.is_empty() {
        return Vec::new();
    }
    entries.sort_by(|a, b| (&a.1.location, &a.1.name, &a.0).cmp(&(&b.1.location, &b.1.name, &b.0)));
    entries.dedup_by(|a, b| (&a.1.location, &a.1.name) == (&b.1.location, &b.1.name));
    let fate_of_new = |it: &Finding| {
        let site = it.site.location.path();
        if settings.excludes(site) || settings.ignores(site, it.rule) { Fate::Ignored } else { Fate::Shown }
    };
    let new = sifted.new.iter().map(|it| (Mention::of_finding(it), fate_of_new(it)));
    let found: Vec<_> = new.chain(sifted.accepted.iter().map(|it| (Mention::of_finding(it), Fate::Accepted))).collect();
    let mut by_identity: FxHashMap<_, Vec<_>> = FxHashMap::default();
    for (it, fate) in found.iter().map(|(it, fate)| (it, *fate)).chain(silenced.iter().map(|it| (it, Fate::Silenced))) {
        by_identity.entry((it.rule.name, it.package.as_str(), it.subject.as_str())).or_default().push((it, fate));
    }
    let store = |(package, entry): (String, StoreEntry)| {
        let verdict = |&(rule, answer, reason): &(&'static Rule, Answer<()>, &str)| {
            let namesakes = by_identity.get(&(rule.name, package.as_str(), entry.name.as_str()));
            let fate = fate_at(&entry.location, namesakes.map_or(&[], Vec::as_slice));
            let (judgement, remark) = match (answer, fate) {
                (Answer::No, _) => (Judgement::Silent, ""),
                (Answer::Unknown(_), _) => (Judgement::Unknown, ""),
                (_, Some(Fate::Silenced)) => (Judgement::Suppressed, "; a directive covers it"),
                (_, Some(Fate::Accepted)) => (Judgement::Suppressed, "; it is baselined"),
                (_, Some(Fate::Ignored)) => (Judgement::Suppressed, "; the config ignores it in this path"),
                (_, None) if !settings.at(entry.location.path()).runs(rule) => {
                    (Judgement::Reported, "; the rule is not selected in this run")
                }
                (_, Some(Fate::Shown) | None) => (Judgement::Reported, ""),
            };
            Verdict { rule, judgement, reason: format!("{}{remark}", reason.trim_end_matches('.')) }
        };
        let verdicts = entry.verdicts.iter().map(verdict).collect();
        Store { is_in_scope: scope.has_file(entry.location.path()), entry, package, verdicts }
    };
    entries.into_iter().map(store).collect()
}

/// Stores of one name in two modules are told apart by their declarations, where the findings show those.
fn fate_at(declaration: &Location, namesakes: &[(&Mention, Fate)]) -> Option<Fate> {
    let own =
        namesakes.iter().filter(|(it, _)| it.declaration.as_ref() == Some(declaration)).map(|(_, fate)| *fate).min();
    own.or_else(|| namesakes.iter().map(|(_, fate)| *fate).min())
}
