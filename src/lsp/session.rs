//! The server's state, and what each message does to it.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::time::Duration;

use lsp_server::{ErrorCode, Notification, Request, Response};
use lsp_types::notification::{self as notes, Notification as _};
use lsp_types::request::{CodeActionRequest, HoverRequest, Request as _};
use lsp_types::{CodeActionKind, CodeActionParams, CodeActionResponse, Hover, HoverParams, Uri, WorkspaceFolder};
use serde::Deserialize;
use serde_json::Value;

use super::diagnostics::Published;
use super::documents::Documents;
use super::pages::Pages;
use super::projects::Projects;
use super::transport::{log, send};
use super::uris::Named;
use super::{actions, hover};
use crate::driver::{Checker, Options};
use crate::report::Report;

/// Enough to join the parts of a rename or a paste. Keys that are pressed during a check are joined anyway.
const BURST_GAP: Duration = Duration::from_millis(3);

pub struct Session {
    folders: Vec<Named>,
    documents: Documents,
    projects: Projects,
    published: Published,
    news: News,
    waiting: Vec<Request>,
}

/// The most that has happened since the diagnostics last went out.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum News {
    #[default]
    None,
    /// To buffers or folders. Opening a file, or typing half a line, changes nothing that is checked.
    InEditor,
    OnDisk,
}

/// The part of `initialize` that we use. One unknown capability would make all of lsp-types' own type unreadable.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Roots {
    workspace_folders: Option<Vec<WorkspaceFolder>>,
    root_uri: Option<Uri>,
}

impl Session {
    pub fn new(checker: Checker, options: Options, initialize: Value) -> Session {
        let Roots { workspace_folders, root_uri } = serde_json::from_value(initialize).unwrap_or_default();
        let listed: Vec<_> = workspace_folders.into_iter().flatten().map(|folder| folder.uri).collect();
        let uris = if listed.is_empty() { root_uri.as_slice() } else { &listed };
        Session {
            folders: uris.iter().filter_map(Named::new).collect(),
            documents: Documents::default(),
            projects: Projects::new(checker, options),
            published: Published::default(),
            news: News::None,
            waiting: Vec::new(),
        }
    }

    /// How long the editor must be quiet before [`Session::catch_up`].
    pub fn patience(&self) -> Duration {
        if self.is_idle() { self.projects.watch.interval() } else { BURST_GAP }
    }

    fn is_idle(&self) -> bool {
        self.news == News::None && self.waiting.is_empty()
    }

    pub fn note(&mut self, Notification { method, params }: Notification) {
        if let Err(error) = self.apply(&method, params) {
            log(format!("{method} was skipped: {error}"));
        }
    }

    fn apply(&mut self, method: &str, params: Value) -> serde_json::Result<()> {
        fn read<N: notes::Notification>(params: Value) -> serde_json::Result<N::Params> {
            serde_json::from_value(params)
        }
        match method {
            notes::DidOpenTextDocument::METHOD => {
                let document = read::<notes::DidOpenTextDocument>(params)?.text_document;
                self.published.repeat(&document.uri);
                self.documents.open(document);
            }
            notes::DidChangeTextDocument::METHOD => {
                self.documents.change(read::<notes::DidChangeTextDocument>(params)?);
                // Their positions are in a text that is gone.
                for Request { id, .. } in self.waiting.drain(..) {
                    send(Response::new_err(id, ErrorCode::ContentModified as i32, "the text has changed".to_owned()));
                }
            }
            notes::DidCloseTextDocument::METHOD => {
                let uri = read::<notes::DidCloseTextDocument>(params)?.text_document.uri;
                if self.documents.close(&uri, &mut self.projects.checker) {
                    self.news = News::OnDisk;
                }
            }
            notes::DidChangeWorkspaceFolders::METHOD => {
                let event = read::<notes::DidChangeWorkspaceFolders>(params)?.event;
                let named = |folders: Vec<WorkspaceFolder>| folders.into_iter().filter_map(|it| Named::new(&it.uri));
                for removed in named(event.removed) {
                    self.folders.retain(|folder| folder.in_editor != removed.in_editor);
                }
                self.folders.extend(named(event.added));
            }
            notes::DidSaveTextDocument::METHOD | notes::DidChangeWatchedFiles::METHOD => {
                // Or the next poll would find the same change, and check again.
                self.projects.watch.poll();
                self.news = News::OnDisk;
            }
            notes::Initialized::METHOD => {}
            _ => return Ok(()),
        }
        self.news = self.news.max(News::InEditor);
        Ok(())
    }

    pub fn ask(&mut self, request: Request) {
        self.waiting.push(request);
    }

    pub fn finish(&mut self) {
        if !self.waiting.is_empty() {
            self.catch_up();
        }
    }

    pub fn catch_up(&mut self) {
        if self.is_idle() && self.projects.watch.poll() {
            self.news = News::OnDisk;
        }
        let news = std::mem::take(&mut self.news);
        if news != News::None {
            let (has_new_text, roots) = (self.documents.hand_over(&mut self.projects.checker), self.roots());
            if has_new_text || news == News::OnDisk || !self.projects.has_roots(&roots) {
                self.projects.check(roots);
            }
            self.published.update(&self.projects.results(), &self.documents, &self.folders);
        }
        for request in std::mem::take(&mut self.waiting) {
            send(match request.method.as_str() {
                HoverRequest::METHOD => respond::<HoverRequest>(request, |params| self.hover(params)),
                CodeActionRequest::METHOD => respond::<CodeActionRequest>(request, |params| self.actions(params)),
                method => Response::new_err(request.id, ErrorCode::MethodNotFound as i32, format!("no {method} here")),
            });
        }
    }

    /// Beside a folder, a file from elsewhere is most likely a dependency's source, so it is left alone.
    fn roots(&self) -> BTreeSet<PathBuf> {
        match self.folders.is_empty() {
            true => self.documents.iter().map(|(path, _)| path.clone()).filter(|path| path.exists()).collect(),
            false => self.folders.iter().map(|folder| folder.resolved.clone()).collect(),
        }
    }

    fn pages(&self) -> Pages<'_> {
        Pages::new(&self.documents, &self.folders)
    }

    fn hover(&mut self, params: HoverParams) -> Option<Hover> {
        let at = params.text_document_position_params;
        let (path, document) = self.documents.find(&at.text_document.uri)?;
        self.projects.add_inventory(path);
        let (root, outcome) = self.projects.outcome(path)?;
        let working_folder = if root == path { root.parent()? } else { root };
        hover::at(at.position, path, document, &Report { outcome, working_folder })
    }

    fn actions(&self, params: CodeActionParams) -> Option<CodeActionResponse> {
        if params.context.only.is_some_and(|kinds| !kinds.contains(&CodeActionKind::QUICKFIX)) {
            return None;
        }
        let asked = lsp_types::Location::new(params.text_document.uri, params.range);
        let (path, _) = self.documents.find(&asked.uri)?;
        let offered = actions::at(&asked, &self.projects.outcome(path)?.1.findings, self.pages());
        Some(offered.into_iter().map(Into::into).collect())
    }
}

fn respond<R: lsp_types::request::Request>(request: Request, answer: impl FnOnce(R::Params) -> R::Result) -> Response {
    match serde_json::from_value(request.params) {
        Ok(params) => Response::new_ok(request.id, answer(params)),
        Err(error) => Response::new_err(request.id, ErrorCode::InvalidParams as i32, error.to_string()),
    }
}
