//! From the rules' drafts to findings: less what directives silence, and with their fingerprints.

use rustc_hash::FxHashMap;

use super::analysis::{Job, Learned};
use super::assumptions;
use super::directives::Directives;
use super::stores::Mention;
use crate::hir::Package;
use crate::protocol::Model;
use crate::rules::{self, Draft, Finding, Fingerprint, RULES, Rule};

/// Runs the rules on one program, and applies its directives.
pub fn run_rules<'p>(model: &'p Model<'p>, packages: &[Package], selected: &[&'static Rule], job: Job) -> Learned {
    let mut directives = Directives::new(model.directives());
    let mut drafts: Vec<(&'static Rule, Draft)> = Vec::new();
    let mut learned = Learned::default();
    let mut keep = |directives: &mut Directives, rule: &'static Rule, mut draft: Draft| {
        draft.sites.sort();
        draft.sites.dedup_by(|a, b| a.location == b.location);
        let Some(first) = draft.sites.first().map(|site| site.location.clone()) else { return };
        directives.silence(rule, &mut draft);
        let is_selected = job.profile(draft.sites.first().map_or(&first, |it| &it.location).path()).runs(rule);
        if draft.sites.is_empty() {
            learned.silenced.extend(packages.get(draft.package).map(|it| Mention::of_draft(rule, &it.name, &draft)));
            learned.suppressed.extend(is_selected.then_some(first));
        } else if is_selected {
            drafts.push((rule, draft));
        }
    };
    for rule in RULES {
        // Whatever is selected, a broken assumption lists what leaned on it, and the inventory what is suppressed.
        let is_needed = (rule.is_serial() && directives.has_assumptions())
            || (job.options.inventory && directives.allows(rule) && !rule.reads_tests());
        if selected.contains(&rule) || is_needed {
            rule.run(model).into_iter().for_each(|draft| keep(&mut directives, rule, draft));
        }
    }
    // Code that did not parse may hold what a directive is about.
    let unparsed: Vec<_> = model.problems().into_iter().map(|(failure, _)| failure.path).collect();
    let is_parsed = |package: &Package| {
        let mut files = package.members.iter().map(|member| &member.file);
        files.all(|it| it.failure.is_none() && it.outline.problems.is_empty() && !unparsed.contains(&it.source.path))
    };
    let is_parsed: Vec<_> = packages.iter().map(is_parsed).collect();
    let idle = directives.unused(|written, rule| {
        is_parsed.get(written.package) == Some(&true)
            && selected.contains(&rule)
            && job.profile(written.location.path()).runs(rule)
    });
    idle.into_iter().for_each(|draft| keep(&mut directives, &rules::UNUSED_DIRECTIVE, draft));
    drafts.extend(directives.invalid().map(|draft| (&rules::INVALID_DIRECTIVE, draft)));
    drafts.extend(assumptions::broken(&directives).into_iter().map(|draft| (&rules::BROKEN_ASSUMPTION, draft)));

    learned.suppressed.retain(|site| !directives.is_under_broken_assumption(site));
    learned.assumptions = assumptions::list(model.explained_limits(), &directives);
    learned.findings = drafts.into_iter().filter_map(|(rule, draft)| finding(rule, draft, packages, job)).collect();
    learned
}

fn finding(rule: &'static Rule, draft: Draft, packages: &[Package], job: Job) -> Option<Finding> {
    let Draft { package, subject, message, sites, declaration, related, steps, note, help, assumable } = draft;
    let mut sites = sites.into_iter();
    let site = sites.next()?;
    let mut related: Vec<_> =
        sites.chain(related).chain(declaration.clone()).filter(|it| it.location != site.location).collect();
    related.sort_by(|a, b| a.location.cmp(&b.location));
    related.dedup_by(|a, b| a.location == b.location);
    let level = job.profile(site.location.path()).level_of(rule);
    let (package, fingerprint) = (packages.get(package)?.name.clone(), Fingerprint::default());
    let declaration = declaration.map(|label| label.location);
    Some(Finding {
        rule,
        level,
        package,
        subject,
        message,
        site,
        declaration,
        related,
        steps,
        note,
        help,
        assumable,
        fingerprint,
    })
}

/// Sorts the findings, and numbers those that share an identity. A file that two crates share is reported once.
pub fn put_in_order(findings: &mut Vec<Finding>) {
    findings.sort_by(|a, b| (a.sort_key(), &a.package).cmp(&(b.sort_key(), &b.package)));
    findings.dedup_by(|a, b| a.sort_key() == b.sort_key());
    let mut seen: FxHashMap<Fingerprint, usize> = FxHashMap::default();
    for finding in findings {
        let occurrences = seen.entry(Fingerprint::of(finding.identity(), 0)).or_default();
        finding.fingerprint = Fingerprint::of(finding.identity(), *occurrences);
        *occurrences += 1;
    }
}
