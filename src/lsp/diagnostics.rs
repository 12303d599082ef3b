//! Findings and failures as diagnostics, and which of them the editor already has.

use std::collections::{BTreeMap, BTreeSet};

use lsp_types::notification::{PublishDiagnostics, ShowMessage};
use lsp_types::{
    Diagnostic, DiagnosticRelatedInformation, DiagnosticSeverity, MessageType, NumberOrString, Position,
    PublishDiagnosticsParams, ShowMessageParams, Uri,
};

use super::NAME;
use super::documents::Documents;
use super::pages::Pages;
use super::text::Lines;
use super::transport::{log, notify};
use super::uris::Named;
use crate::base::{Failure, SourceFile, read_text};
use crate::driver::Outcome;
use crate::rules::{Finding, Level};

#[derive(Default)]
pub struct Published {
    /// By URI.
    files: BTreeMap<String, PublishDiagnosticsParams>,
    told: BTreeSet<Failure>,
}

impl Published {
    /// An editor may drop a file's diagnostics when it opens the file.
    pub fn repeat(&mut self, uri: &Uri) {
        self.files.entry(uri.to_string()).and_modify(|sent| sent.version = None);
    }

    /// Sends what has changed, and each edited buffer's diagnostics in any case: the editor has moved its own copy.
    pub fn update(&mut self, results: &[&Result<Outcome, Failure>], documents: &Documents, folders: &[Named]) {
        let mut pages = Pages::new(documents, folders);
        let (mut diagnostics, mut told) = (Vec::new(), BTreeSet::new());
        for result in results {
            let findings = result.iter().flat_map(|outcome| &outcome.findings);
            diagnostics.extend(findings.filter_map(|it| of_finding(it, &mut pages)));
            for (failure, severity) in failures(result) {
                let placed = of_failure(failure, severity, documents, &pages);
                if told.insert(failure.clone()) && !self.told.contains(failure) {
                    tell(failure, severity, placed.is_some());
                }
                diagnostics.extend(placed);
            }
        }
        self.told = told;

        let empty = |uri: &Uri, version| PublishDiagnosticsParams::new(uri.clone(), Vec::new(), version);
        let open = documents.iter().map(|(_, it)| (it.uri.to_string(), empty(&it.uri, Some(it.version))));
        let mut files: BTreeMap<_, _> = open.collect();
        for (uri, diagnostic) in diagnostics {
            let own = &mut files.entry(uri.to_string()).or_insert_with(|| empty(&uri, None)).diagnostics;
            // Folders may overlap.
            if results.len() == 1 || !own.contains(&diagnostic) {
                own.push(diagnostic);
            }
        }
        // Clearing comes first, since two URIs may name one file.
        let gone = self.files.iter().filter(|(key, sent)| !files.contains_key(*key) && !sent.diagnostics.is_empty());
        let changed = files.iter().filter(|(key, new)| self.files.get(*key) != Some(new)).map(|(_, new)| new.clone());
        gone.map(|(_, sent)| empty(&sent.uri, None)).chain(changed).for_each(notify::<PublishDiagnostics>);
        self.files = files;
    }
}

pub fn of_finding<'a>(finding: &'a Finding, pages: &mut Pages<'a>) -> Option<(Uri, Diagnostic)> {
    let site = pages.locate(&finding.site.location)?;
    let steps = finding.steps.iter().zip(1..).map(|(step, number)| (step, format!("{number}. {}", step.message)));
    let others = finding.related.iter().filter(|it| finding.steps.iter().all(|step| step.location != it.location));
    let related = steps.chain(others.map(|it| (it, it.message.clone()))).filter_map(|(label, message)| {
        Some(DiagnosticRelatedInformation { location: pages.locate(&label.location)?, message })
    });
    let help: String = finding.help.iter().map(|help| format!("\nhelp: {help}")).collect();
    let diagnostic = Diagnostic {
        range: site.range,
        severity: Some(match finding.level {
            Level::Warning => DiagnosticSeverity::WARNING,
            Level::Error => DiagnosticSeverity::ERROR,
        }),
        code: Some(NumberOrString::String(finding.rule.name.to_owned())),
        source: Some(NAME.to_owned()),
        message: format!("{}\nnote: {}{help}", finding.message, finding.note),
        related_information: Some(related.collect()),
        ..Diagnostic::default()
    };
    Some((site.uri, diagnostic))
}

fn failures(result: &Result<Outcome, Failure>) -> Vec<(&Failure, DiagnosticSeverity)> {
    match result {
        Err(failure) => vec![(failure, DiagnosticSeverity::ERROR)],
        Ok(Outcome { failures, notices, .. }) => {
            let notices = notices.iter().map(|it| (it, DiagnosticSeverity::INFORMATION));
            failures.iter().map(|it| (it, DiagnosticSeverity::WARNING)).chain(notices).collect()
        }
    }
}

/// Nothing for a failure that is not about a file.
fn of_failure(
    Failure { path, pos, message }: &Failure,
    severity: DiagnosticSeverity,
    documents: &Documents,
    pages: &Pages,
) -> Option<(Uri, Diagnostic)> {
    let uri = pages.uri(&dunce::canonicalize(path).ok().filter(|path| path.is_file())?)?;
    let start = pos.and_then(|pos| {
        let text = documents.get(path).map(|it| it.checked.clone()).or_else(|| read_text(path).ok())?;
        let file = SourceFile::new(path.clone(), text.trim_start_matches('\u{feff}').to_owned());
        Lines::new(file.text()).position(file.byte_offset(pos))
    });
    let start = start.unwrap_or_default();
    let diagnostic = Diagnostic {
        range: lsp_types::Range::new(start, Position { character: start.character + 1, ..start }),
        severity: Some(severity),
        source: Some(NAME.to_owned()),
        message: message.clone(),
        ..Diagnostic::default()
    };
    Some((uri, diagnostic))
}

/// What stops the whole check is shown even if its file is not open: the silence would pass for clean code.
fn tell(Failure { path, message, .. }: &Failure, severity: DiagnosticSeverity, has_diagnostic: bool) {
    let message = format!("{}: {message}", path.display());
    if severity == DiagnosticSeverity::ERROR {
        let message = format!("{NAME} checks nothing until this is mended: {message}");
        notify::<ShowMessage>(ShowMessageParams { typ: MessageType::ERROR, message });
    } else if !has_diagnostic {
        log(message);
    }
}
