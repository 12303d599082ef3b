//! An editor's end of the pipes.

use std::collections::BTreeMap;
use std::io::{BufReader, Write};
use std::path::PathBuf;
use std::process::{Child, ChildStdin, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use lsp_server::{Message, Notification, Request, ResponseError};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use crate::common::{Project, each, text};

/// Only a hang takes this long.
const PATIENCE: Duration = Duration::from_secs(120);
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b':').remove(b'.').remove(b'-').remove(b'_');

pub struct Editor {
    root: PathBuf,
    server: Child,
    input: Option<ChildStdin>,
    output: Receiver<Message>,
    /// Written at once when the editor next listens, so that what a test does between two looks is one burst.
    unsent: Vec<u8>,
    serial: i32,
    buffers: BTreeMap<String, String>,
    /// By URI.
    diagnostics: BTreeMap<String, Value>,
    pub heard: Vec<Notification>,
}

impl Editor {
    /// Before `initialize`.
    pub fn spawn(project: &Project, arguments: &[&str]) -> Editor {
        let mut command = project.command(&[&["--lsp"], arguments].concat());
        let mut server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (input, mut stdout) = (server.stdin.take(), BufReader::new(server.stdout.take().unwrap()));
        let (sender, output) = mpsc::channel();
        std::thread::spawn(
            move || while Message::read(&mut stdout).unwrap().is_some_and(|it| sender.send(it).is_ok()) {},
        );
        let (unsent, serial, buffers, diagnostics, heard) = Default::default();
        Editor { root: project.path(""), server, input, output, unsent, serial, buffers, diagnostics, heard }
    }

    pub fn start(project: &Project) -> Editor {
        Editor::spawn(project, &[]).with_folders(&[""])
    }

    pub fn with_folders(mut self, folders: &[&str]) -> Editor {
        let folders: Value = folders.iter().map(|it| json!({"uri": self.uri(it), "name": it})).collect();
        let answer = self.request("initialize", json!({"capabilities": {}, "workspaceFolders": folders})).unwrap();
        assert_eq!(answer["capabilities"]["positionEncoding"], "utf-16");
        self.notify("initialized", json!({}));
        self
    }

    pub fn uri(&self, path: &str) -> String {
        let path = self.root.join(path).to_str().unwrap().replace('\\', "/");
        format!("file:///{}", utf8_percent_encode(path.trim_start_matches('/'), ESCAPED))
    }

    pub fn write_raw(&mut self, body: &str) {
        write!(self.unsent, "Content-Length: {}\r\n\r\n{body}", body.len()).unwrap();
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        Message::from(Notification::new(method.to_owned(), params)).write(&mut self.unsent).unwrap();
    }

    pub fn ask(&mut self, method: &str, params: Value) {
        self.serial += 1;
        Message::from(Request::new(self.serial.into(), method.to_owned(), params)).write(&mut self.unsent).unwrap();
    }

    pub fn answer(&mut self) -> Result<Value, ResponseError> {
        loop {
            if let Message::Response(response) = self.listen() {
                return response.response_result;
            }
        }
    }

    pub fn request(&mut self, method: &str, params: Value) -> Result<Value, ResponseError> {
        self.ask(method, params);
        self.answer()
    }

    fn flush(&mut self) {
        self.input.as_ref().unwrap().write_all(&std::mem::take(&mut self.unsent)).unwrap();
    }

    fn listen(&mut self) -> Message {
        self.flush();
        let message = self.output.recv_timeout(PATIENCE).unwrap();
        if let Message::Notification(it) = &message {
            if it.method == "textDocument/publishDiagnostics" {
                self.diagnostics.insert(text(&it.params["uri"]).to_owned(), it.params["diagnostics"].clone());
            }
            self.heard.push(it.clone());
        }
        message
    }

    pub fn open(&mut self, path: &str, text: &str) {
        self.buffers.insert(path.to_owned(), text.to_owned());
        let document = json!({"uri": self.uri(path), "languageId": "rust", "version": 0, "text": text});
        self.notify("textDocument/didOpen", json!({"textDocument": document}));
    }

    /// Gives the new version.
    pub fn change(&mut self, path: &str, text: &str) -> i32 {
        self.serial += 1;
        self.buffers.insert(path.to_owned(), text.to_owned());
        let document = json!({"uri": self.uri(path), "version": self.serial});
        self.notify("textDocument/didChange", json!({"textDocument": document, "contentChanges": [{"text": text}]}));
        self.serial
    }

    pub fn tell(&mut self, event: &str, path: &str) {
        self.notify(&format!("textDocument/{event}"), json!({"textDocument": {"uri": self.uri(path)}}));
    }

    pub fn buffer(&self, path: &str) -> String {
        self.buffers[path].clone()
    }

    /// Requests are answered after the diagnostics of all earlier edits, so this needs no sleep.
    pub fn diagnostics(&mut self, path: &str) -> Vec<Value> {
        self.request("unknown", Value::Null).unwrap_err();
        self.diagnostics.get(&self.uri(path)).into_iter().flat_map(each).cloned().collect()
    }

    /// Each diagnostic as `line rule`, with lines from 1.
    pub fn sites(&mut self, path: &str) -> Vec<String> {
        self.diagnostics(path).iter().map(site).collect()
    }

    /// Sends nothing, so the server must notice the change by itself.
    pub fn wait_for(&mut self, path: &str, sites: &[&str]) {
        while self.diagnostics.get(&self.uri(path)).is_none_or(|all| each(all).map(site).ne(sites.iter().copied())) {
            self.listen();
        }
    }

    pub fn hover(&mut self, path: &str, line: u32) -> Option<String> {
        let at = json!({"textDocument": {"uri": self.uri(path)}, "position": {"line": line - 1, "character": 4}});
        self.request("textDocument/hover", at).unwrap()["contents"]["value"].as_str().map(str::to_owned)
    }

    pub fn actions(&mut self, path: &str, line: u32) -> Vec<Value> {
        let position = json!({"line": line - 1, "character": 0});
        let params = json!({
            "textDocument": {"uri": self.uri(path)},
            "range": {"start": position, "end": position},
            "context": {"diagnostics": []},
        });
        self.request("textDocument/codeAction", params).unwrap().as_array().cloned().unwrap_or_default()
    }

    /// Applies an action that inserts text into this buffer.
    pub fn apply(&mut self, action: &Value, path: &str) {
        let (edit, mut buffer) = (&action["edit"]["changes"][self.uri(path)][0], self.buffer(path));
        assert_eq!(edit["range"]["start"], edit["range"]["end"]);
        buffer.insert_str(offset(&buffer, &edit["range"]["start"]), text(&edit["newText"]));
        self.change(path, &buffer);
    }

    /// Closes the server's input, and gives its exit status.
    pub fn leave(mut self) -> i32 {
        self.flush();
        self.input = None;
        self.server.wait().unwrap().code().unwrap()
    }
}

impl Drop for Editor {
    fn drop(&mut self) {
        let _ = (self.server.kill(), self.server.wait());
    }
}

fn site(diagnostic: &Value) -> String {
    let line = diagnostic["range"]["start"]["line"].as_u64().unwrap() + 1;
    format!("{line} {}", diagnostic["code"].as_str().unwrap_or("failure"))
}

fn offset(text: &str, position: &Value) -> usize {
    let [line, character] = ["line", "character"].map(|key| position[key].as_u64().unwrap() as usize);
    let start: usize = text.split_inclusive('\n').take(line).map(str::len).sum();
    start + String::from_utf16(&text[start..].encode_utf16().take(character).collect::<Vec<_>>()).unwrap().len()
}

pub fn underlined<'a>(text: &'a str, range: &Value) -> &'a str {
    &text[offset(text, &range["start"])..offset(text, &range["end"])]
}
