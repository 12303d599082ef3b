//! `--lsp`: a language server on standard input and output.
//!
//! Notifications only change state. When the editor falls quiet, at most one check runs, its diagnostics go out, and
//! then the waiting requests are answered. So no answer is older than the text that it was asked about.

mod actions;
mod diagnostics;
mod documents;
mod hover;
mod pages;
mod placement;
mod projects;
mod session;
mod text;
mod transport;
mod uris;
mod watch;

use std::path::Path;

use lsp_server::{ErrorCode, Message, Response};
use lsp_types::notification::{Exit, Notification as _};
use lsp_types::request::{Initialize, Request as _, Shutdown};
use lsp_types::{
    CodeActionKind, CodeActionOptions, InitializeResult, PositionEncodingKind, ServerCapabilities, ServerInfo,
    TextDocumentSyncKind, TextDocumentSyncOptions,
};

use self::session::Session;
use self::transport::{Event, Inbox, send};
use crate::base::Failure;
use crate::driver::{Checker, Options};
use crate::syntax::STACK_BYTES;

const NAME: &str = "serialcheck";

#[derive(Clone, Copy)]
pub enum Ending {
    AfterShutdown,
    /// The editor left without asking for one.
    Abrupt,
}

/// The editor's folders take the place of `options.paths`.
pub fn serve(checker: Checker, options: Options) -> Result<Ending, Failure> {
    // This thread parses too, to tell whether a buffer is half-typed.
    let thread = std::thread::Builder::new().stack_size(STACK_BYTES);
    let server = thread.spawn(move || converse(checker.with_cache(), options));
    let failure = |cause| Failure::new(Path::new("--lsp"), cause);
    let ending = server.map_err(failure)?.join();
    ending.map_err(|_| Failure::new(Path::new("--lsp"), "stopped by a bug; please report it"))?.map_err(failure)
}

fn converse(checker: Checker, options: Options) -> std::io::Result<Ending> {
    let mut inbox = Inbox::open()?;
    let is_initialize = |method: &str| method == Initialize::METHOD;
    let Some(request) = refuse_until(&mut inbox, is_initialize, ErrorCode::ServerNotInitialized) else {
        return Ok(Ending::Abrupt);
    };
    send(Response::new_ok(request.id, introduction()));
    let mut session = Session::new(checker, options, request.params);
    loop {
        match inbox.next(session.patience()) {
            Event::Closed => return Ok(Ending::Abrupt),
            Event::Quiet => session.catch_up(),
            Event::Message(Message::Request(request)) if request.method == Shutdown::METHOD => {
                session.finish();
                send(Response::new_ok(request.id, ()));
                refuse_until(&mut inbox, |_| false, ErrorCode::InvalidRequest);
                return Ok(Ending::AfterShutdown);
            }
            Event::Message(Message::Notification(it)) if it.method == Exit::METHOD => return Ok(Ending::Abrupt),
            Event::Message(Message::Notification(notification)) => session.note(notification),
            Event::Message(Message::Request(request)) => session.ask(request),
            Event::Message(Message::Response(_)) => {}
        }
    }
}

/// Gives nothing if the editor leaves first.
fn refuse_until(inbox: &mut Inbox, is_wanted: impl Fn(&str) -> bool, code: ErrorCode) -> Option<lsp_server::Request> {
    loop {
        match inbox.next(std::time::Duration::MAX) {
            Event::Closed => return None,
            Event::Message(Message::Notification(it)) if it.method == Exit::METHOD => return None,
            Event::Message(Message::Request(request)) if is_wanted(&request.method) => return Some(request),
            Event::Message(Message::Request(request)) => {
                send(Response::new_err(request.id, code as i32, "the server is not running".to_owned()));
            }
            Event::Message(_) | Event::Quiet => {}
        }
    }
}

fn introduction() -> InitializeResult {
    // Whole texts cannot drift from the editor's, and cost little beside a check.
    let sync = TextDocumentSyncOptions {
        open_close: Some(true),
        change: Some(TextDocumentSyncKind::FULL),
        save: Some(true.into()),
        ..Default::default()
    };
    let actions = CodeActionOptions { code_action_kinds: Some(vec![CodeActionKind::QUICKFIX]), ..Default::default() };
    let folders = lsp_types::WorkspaceFoldersServerCapabilities {
        supported: Some(true),
        change_notifications: Some(lsp_types::OneOf::Left(true)),
    };
    let workspace = lsp_types::WorkspaceServerCapabilities { workspace_folders: Some(folders), file_operations: None };
    InitializeResult {
        capabilities: ServerCapabilities {
            position_encoding: Some(PositionEncodingKind::UTF16),
            text_document_sync: Some(sync.into()),
            hover_provider: Some(true.into()),
            code_action_provider: Some(actions.into()),
            workspace: Some(workspace),
            ..Default::default()
        },
        server_info: Some(ServerInfo { name: NAME.to_owned(), version: Some(env!("CARGO_PKG_VERSION").to_owned()) }),
    }
}
