//! Assumptions that no longer hold, and the list of all that is written down.

use std::collections::BTreeMap;

use super::directives::{Checked, Directives};
use crate::base::{Location, Reason};
use crate::protocol::{Breach, ExplainedLimit, Explainer, Proof};
use crate::rules::{Draft, Label, Rule};
use crate::syntax::directives::Claim;

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Assumption {
    pub location: Location,
    pub kind: &'static str,
    pub claim: String,
    pub reason: String,
    pub status: Status,
    /// Why an `assume` is unchecked, and the place that shows it if there is one.
    pub doubt: Option<(Reason, Option<Location>)>,
    /// The sites that it silences.
    pub covers: Vec<(&'static str, Location)>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    Holds,
    Broken,
    /// Taken on trust.
    Unchecked,
    Invalid,
}

/// One draft for each changed value, into which the findings that its directives covered are folded.
pub fn broken(directives: &Directives) -> Vec<Draft> {
    let mut by_value: BTreeMap<Location, Draft> = BTreeMap::new();
    for directive in &directives.all {
        for Breach { name, package, value, at, declared } in directive.written.breaches() {
            let is = value.map_or("can be more than 1".to_owned(), |value| format!("is {value}"));
            let draft = by_value.entry(at.clone()).or_insert_with(|| Draft {
                package: *package,
                message: format!("`{name}` {is}, but code is written on the assumption that it is 1"),
                sites: vec![Label::new(at.clone(), "no longer 1")],
                note: "with more than one request in flight, replies can reach the wrong caller".into(),
                help: vec![
                    "set it back to 1".into(),
                    "or pair replies by id at each site shown, and then remove the `assume`".into(),
                ],
                subject: name.clone(),
                ..Draft::default()
            });
            let reason = &directive.written.directive.reason;
            draft
                .related
                .push(Label::new(directive.written.location.clone(), format!("assumed to be 1: \"{reason}\"")));
            let leaning = |(rule, site): &(&Rule, Label)| {
                Label::new(site.location.clone(), format!("leans on it ({}): {}", rule.name, site.message))
            };
            draft.related.extend(directive.silenced.iter().map(leaning));
            draft.related.extend(declared.iter().map(|it| Label::new(it.clone(), "takes its value from there")));
        }
    }
    by_value.into_values().collect()
}

pub fn list(limits: Vec<ExplainedLimit>, directives: &Directives) -> Vec<Assumption> {
    let limit = |ExplainedLimit { location, name, reason, by }| {
        let (kind, status) = match by {
            Explainer::Comment => ("comment", Status::Unchecked),
            Explainer::Assertion { holds } => ("const-assertion", if holds { Status::Holds } else { Status::Broken }),
        };
        Assumption { location, kind, claim: format!("{name} == 1"), reason, status, doubt: None, covers: Vec::new() }
    };
    directives.all.iter().map(written_down).chain(limits.into_iter().map(limit)).collect()
}

fn written_down(directive: &Checked) -> Assumption {
    let written = directive.written;
    let (kind, claim) = match &written.directive.claim {
        Ok(Claim::Allow(rules)) => ("allow", rules.join(", ")),
        Ok(Claim::AllowFile(rules)) => ("allow-file", rules.join(", ")),
        Ok(Claim::Assume(path)) => ("assume", format!("{} == 1", path.join("::"))),
        Err(problem) => ("malformed", problem.clone()),
    };
    let (status, doubt) = match (&directive.allowed, &written.assumed) {
        (Err(_), _) | (_, Some(Err(_))) => (Status::Invalid, None),
        (_, None) => (Status::Unchecked, None),
        (_, Some(Ok(Proof::Holds))) => (Status::Holds, None),
        (_, Some(Ok(Proof::Broken(_)))) => (Status::Broken, None),
        (_, Some(Ok(Proof::Unenforced { why, at }))) => (Status::Unchecked, Some((*why, Some(at.clone())))),
        (_, Some(Ok(Proof::Lost(why)))) => (Status::Unchecked, Some((*why, None))),
    };
    let mut covers: Vec<_> = directive.silenced.iter().map(|(rule, site)| (rule.name, site.location.clone())).collect();
    covers.dedup();
    Assumption {
        location: written.location.clone(),
        kind,
        claim,
        reason: written.directive.reason.clone(),
        status,
        doubt,
        covers,
    }
}
