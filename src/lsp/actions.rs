//! Code actions that write a directive. The reason is left as `<why>`, which is invalid until it is replaced.

use lsp_types::{CodeAction, CodeActionKind, TextEdit, WorkspaceEdit};

use super::diagnostics::of_finding;
use super::pages::Pages;
use super::placement::{self, Insertion};
use crate::base::Location;
use crate::rules::{Check, Finding};
use crate::syntax::DIRECTIVE_MARK;

/// For the findings whose site is on one of the lines that are asked about.
pub fn at<'a>(asked: &lsp_types::Location, findings: &'a [Finding], mut pages: Pages<'a>) -> Vec<CodeAction> {
    let is_asked = |lsp_types::Location { uri, range }| {
        uri == asked.uri && range.start.line <= asked.range.end.line && asked.range.start.line <= range.end.line
    };
    let mut actions: Vec<CodeAction> = Vec::new();
    for finding in findings.iter().filter(|it| !matches!(it.rule.check, Check::Directives)) {
        if pages.locate(&finding.site.location).is_some_and(is_asked) {
            let mut own = for_finding(finding, &mut pages);
            // One `assume` may answer several findings.
            own.retain(|action| actions.iter().all(|earlier| earlier.edit != action.edit));
            actions.extend(own);
        }
    }
    actions
}

/// The `assume` comes first, because it is checked.
fn for_finding<'a>(finding: &'a Finding, pages: &mut Pages<'a>) -> Vec<CodeAction> {
    let (rule, subject, site) = (finding.rule.name, &finding.subject, &finding.site.location);
    let declaration = finding.declaration.as_ref();
    let assume = finding.assumable.as_ref().map(|name| {
        (format!("Assume `{name} == 1` for `{subject}`"), format!("assume({name} == 1)"), declaration.unwrap_or(site))
    });
    let for_store = declaration.map(|place| (format!("Allow {rule} for `{subject}`"), format!("allow({rule})"), place));
    let here = (declaration != Some(site)).then(|| (format!("Allow {rule} here"), format!("allow({rule})"), site));
    let diagnostics = of_finding(finding, pages).map(|(_, diagnostic)| vec![diagnostic]);
    let actions = [assume, for_store, here].into_iter().flatten().filter_map(|(title, claim, place)| {
        Some(CodeAction {
            title,
            kind: Some(CodeActionKind::QUICKFIX),
            diagnostics: diagnostics.clone(),
            edit: Some(insert(&claim, place, pages)?),
            ..CodeAction::default()
        })
    });
    actions.collect()
}

fn insert<'a>(claim: &str, place: &'a Location, pages: &mut Pages<'a>) -> Option<WorkspaceEdit> {
    let Insertion { offset, text } = placement::above(place, &format!("// {DIRECTIVE_MARK} {claim} <why>"))?;
    let at = pages.locate_bytes(&place.file, offset..offset)?;
    Some(WorkspaceEdit::new([(at.uri, vec![TextEdit::new(at.range, text)])].into()))
}
