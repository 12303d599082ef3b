//! The language server, over real pipes.

#[path = "../common/mod.rs"]
mod common;
mod editor;

use common::{LIMIT, MANIFEST, Project, QUEUE, each, in_repository, text};
use editor::{Editor, underlined};
use lsp_server::ErrorCode;
use serde_json::{Value, json};

const LIB: &str = "src/lib.rs";
const FINDING: [&str; 1] = ["7 positional-reply"];
const NONE: [&str; 0] = [];

const ASSUMED: &str = "\
mod config;
pub struct Client {
    // serialcheck: assume(MAX_IN_FLIGHT == 1) replies carry no id
    waiters: Mutex<VecDeque<oneshot::Sender<String>>>,
    gate: Semaphore,
}

impl Client {
    pub fn new() -> Client {
        Client { waiters: Default::default(), gate: Semaphore::new(config::MAX_IN_FLIGHT) }
    }

    pub async fn call(&self, wire: &mpsc::Sender<String>, request: String) -> Option<String> {
        let _permit = self.gate.acquire().await;
        let (waiter, reply) = oneshot::channel();
        self.waiters.lock().unwrap().push_back(waiter);
        wire.send(request).await.ok()?;
        reply.await.ok()
    }

    pub fn on_reply(&self, reply: String) {
        if let Some(waiter) = self.waiters.lock().unwrap().pop_front() {
            let _ = waiter.send(reply);
        }
    }
}
";
const ONE: &str = "pub const MAX_IN_FLIGHT: usize = 1;\n";
const ONLY_POSITIONAL: (&str, &str) = ("serialcheck.toml", "select = [\"positional-reply\"]\n");

fn editing(code: &str) -> (Project, Editor) {
    let project = Project::package(&[(LIB, code)]);
    let mut editor = Editor::start(&project);
    editor.open(LIB, code);
    (project, editor)
}

fn titled<'a>(actions: &'a [Value], title: &str) -> &'a Value {
    actions.iter().find(|it| text(&it["title"]).contains(title)).unwrap_or_else(|| panic!("no {title} in {actions:?}"))
}

#[test]
fn findings_follow_an_unsaved_buffer_until_it_is_closed() {
    let (project, mut editor) = editing("");
    assert_eq!(editor.sites(LIB), NONE);
    editor.change(LIB, QUEUE);
    assert_eq!(editor.sites(LIB), FINDING);
    editor.change(LIB, "");
    assert_eq!(editor.sites(LIB), NONE);
    editor.change(LIB, QUEUE);
    assert_eq!(editor.sites(LIB), FINDING);
    editor.tell("didClose", LIB);
    assert_eq!(editor.sites(LIB), NONE);
    assert_eq!(project.read(LIB), "");
}

#[test]
fn the_diagnostics_are_the_command_lines_findings() {
    let code = std::fs::read_to_string(in_repository("fixtures/downloads/faulty.rs")).unwrap();
    let (project, mut editor) = editing(&code);
    let (report, diagnostics) = (project.json(&[]), editor.diagnostics(LIB));
    assert!(!diagnostics.is_empty() && diagnostics.len() == each(&report["findings"]).count());
    for (finding, diagnostic) in each(&report["findings"]).zip(&diagnostics) {
        assert_eq!(diagnostic["code"], finding["rule"]);
        assert_eq!(diagnostic["severity"], if finding["level"] == "error" { 1 } else { 2 });
        assert_contains!(text(&diagnostic["message"]), text(&finding["message"]), text(&finding["note"]));
        let line = |it: &Value| it["location"]["range"]["start"]["line"].as_u64().unwrap() + 1;
        let lines: Vec<_> = each(&diagnostic["relatedInformation"]).map(line).collect();
        assert!(each(&finding["related"]).all(|it| lines.contains(&it["line"].as_u64().unwrap())));
    }
}

#[test]
fn an_edit_raises_and_clears_a_finding_in_a_closed_file() {
    let gate = "mod config;\nfn gate() -> Semaphore {\n    Semaphore::new(config::PERMITS)\n}\n";
    let project = Project::package(&[(LIB, "mod config;\n"), ("src/config.rs", "pub const PERMITS: usize = 1;\n")]);
    let mut editor = Editor::start(&project);
    editor.open(LIB, gate);
    let diagnostics = editor.diagnostics("src/config.rs");
    assert_eq!(diagnostics[0]["code"], "unexplained-serial-limit");
    assert_eq!(diagnostics[0]["relatedInformation"][0]["location"]["uri"], editor.uri(LIB));
    editor.change(LIB, "mod config;\n");
    assert_eq!(editor.sites("src/config.rs"), NONE);
}

#[test]
fn positions_are_right_with_wide_characters_crlf_and_a_byte_order_mark() {
    let code = format!("/* 🦀한 */ {}", QUEUE.replace('\n', " ")) + "\r\n" + &QUEUE.replace("Client", "Other");
    let code = code.replace("if let", "/* 🦀 */ if let").replace(",\n", ",\r\n").replace("{\n", "{\r\n");
    let marked = format!("\u{feff}{code}");
    // Closed, open with the mark hidden, and open with it.
    for buffer in [None, Some(&code), Some(&marked)] {
        let project = Project::package(&[("src/한 글#%.rs", &marked)]);
        let mut editor = Editor::start(&project);
        buffer.into_iter().for_each(|buffer| editor.open("src/한 글#%.rs", buffer));
        let (shown, diagnostics) = (buffer.unwrap_or(&code), editor.diagnostics("src/한 글#%.rs"));
        assert_eq!(diagnostics.len(), 2);
        for diagnostic in &diagnostics {
            assert_eq!(underlined(shown, &diagnostic["range"]), "pop_front");
            let mut related = each(&diagnostic["relatedInformation"]);
            assert!(related.any(|it| underlined(shown, &it["location"]["range"]) == "waiters"));
        }
    }
}

#[test]
fn half_typed_code_neither_raises_nor_loses_a_finding() {
    let (_project, mut editor) = editing(QUEUE);
    assert_eq!(editor.sites(LIB), FINDING);
    let typed = [
        ("        if let", "        let name = format!(\"{}\", [1, 2].len());\n"),
        ("    pub fn on_reply", "    fn len(&self) -> usize { self.waiters.len() }\n"),
        ("    waiters: Vec", "    names: Vec<(u8, String)>,\n"),
        ("pub struct", "use std::{fmt, io};\n"),
    ];
    for (anchor, line) in typed {
        for end in 0..line.len() {
            let code = QUEUE.replacen(anchor, &format!("{}\n{anchor}", &line[..end]), 1);
            editor.change(LIB, &code);
            assert_eq!(editor.sites(LIB), ["8 positional-reply"], "{code}");
        }
    }
}

#[test]
fn a_half_typed_constant_breaks_no_assumption_elsewhere() {
    let project = Project::package(&[(LIB, ASSUMED), ("src/config.rs", ONE), ONLY_POSITIONAL]);
    let mut editor = Editor::start(&project);
    editor.open("src/config.rs", ONE);
    for half in ["pub const MAX_IN_FLIGHT: usize = ;\n", "pub const MAX_IN_FLIGHT: usize = (2\n", "pub const MAX_"] {
        editor.change("src/config.rs", half);
        assert_eq!([editor.sites(LIB), editor.sites("src/config.rs")], [NONE, NONE], "{half}");
    }
    editor.change("src/config.rs", &ONE.replace('1', "2"));
    assert_eq!(editor.sites("src/config.rs"), ["1 broken-assumption"]);
}

#[test]
fn a_saved_file_that_does_not_parse_says_so() {
    let (project, mut editor) = editing(QUEUE);
    let broken = format!("{QUEUE}fn (");
    editor.change(LIB, &broken);
    assert_eq!(editor.sites(LIB), FINDING);
    project.write(LIB, &broken);
    editor.tell("didSave", LIB);
    assert_eq!(editor.sites(LIB), ["12 failure"]);
}

#[test]
fn a_burst_of_edits_costs_one_check() {
    let (_project, mut editor) = editing("");
    assert_eq!(editor.sites(LIB), NONE);
    editor.heard.clear();
    // Less than a pipe takes in one piece on Linux.
    let last = (0..8).map(|blanks| editor.change(LIB, &("\n".repeat(blanks) + LIMIT))).max();
    assert_eq!(editor.sites(LIB), ["9 unexplained-serial-limit"]);
    // Each check publishes for a buffer that has a new version.
    assert_eq!(editor.heard.iter().map(|it| &it.params["version"]).collect::<Vec<_>>(), [&json!(last)]);
}

#[test]
fn a_change_may_be_a_range() {
    let (_project, mut editor) = editing(&QUEUE.replace("waiters: VecDeque", "/*🦀*/ waiters: Deque"));
    let at = json!({"line": 1, "character": 20});
    let far = json!({"start": {"line": 99, "character": 9}, "end": {"line": 0, "character": 0}});
    let changes = json!([{"range": {"start": at, "end": at}, "text": "Vec"}, {"range": far, "text": "\n"}]);
    let document = json!({"uri": editor.uri(LIB), "version": 1});
    editor.notify("textDocument/didChange", json!({"textDocument": document, "contentChanges": changes}));
    assert_eq!(editor.sites(LIB), FINDING);
}

#[test]
fn changes_to_the_config_baseline_manifest_and_sources_are_noticed() {
    let (project, mut editor) = editing(QUEUE);
    editor.wait_for(LIB, &FINDING);
    project.write("serialcheck.toml", "ignore = [\"positional-reply\"]\n");
    editor.wait_for(LIB, &NONE);
    project.write("accepted", "serialcheck baseline, version 1\n");
    project.write("serialcheck.toml", "baseline = \"accepted\"\n");
    editor.wait_for(LIB, &FINDING);
    assert_eq!(project.run(&["--write-baseline", "accepted"]).status, 0);
    editor.wait_for(LIB, &NONE);
    std::fs::remove_file(project.path("serialcheck.toml")).unwrap();
    editor.wait_for(LIB, &FINDING);
    project.write("Cargo.toml", format!("{MANIFEST}[package.metadata.serialcheck]\nexclude = [\"lib.rs\"]\n"));
    editor.wait_for(LIB, &NONE);
    project.write("src/main.rs", QUEUE);
    editor.wait_for("src/main.rs", &FINDING);
    std::fs::remove_file(project.path("src/main.rs")).unwrap();
    editor.wait_for("src/main.rs", &NONE);
}

#[test]
fn a_bad_config_is_shown_once_and_is_not_fatal() {
    let project = Project::package(&[(LIB, QUEUE), ("serialcheck.toml", "\nselect = [\"positional\"]\n")]);
    let mut editor = Editor::start(&project);
    editor.open(LIB, QUEUE);
    assert_eq!(editor.sites("serialcheck.toml"), ["2 failure"]);
    editor.change(LIB, &format!("{QUEUE}\n"));
    assert_eq!(editor.hover(LIB, 2), None);
    let shown: Vec<_> = editor.heard.iter().filter(|it| it.method == "window/showMessage").collect();
    assert_eq!(shown.len(), 1);
    assert_contains!(text(&shown[0].params["message"]), "serialcheck.toml", "positional");
    project.write("serialcheck.toml", "");
    editor.wait_for(LIB, &FINDING);
    assert_eq!(editor.sites("serialcheck.toml"), NONE);
}

#[test]
fn options_outrank_the_config() {
    let project = Project::package(&[(LIB, QUEUE), ("serialcheck.toml", "select = [\"late-reply\"]\n")]);
    let mut editor = Editor::spawn(&project, &["--select", "positional-reply"]).with_folders(&[""]);
    assert_eq!(editor.sites(LIB), FINDING);
    assert_eq!(project.run(&["--lsp", "--format", "json"]).status, 2);
}

#[test]
fn each_folder_has_its_own_config_and_other_files_are_left_alone() {
    let ignoring = "ignore = [\"positional-reply\"]\n";
    let project =
        Project::with(&[("a/a.rs", QUEUE), ("b/b.rs", QUEUE), ("b/serialcheck.toml", ignoring), ("c/c.rs", QUEUE)]);
    let mut editor = Editor::spawn(&project, &[]).with_folders(&["a", "b"]);
    editor.open("c/c.rs", QUEUE);
    assert_eq!(["a/a.rs", "b/b.rs", "c/c.rs"].map(|it| editor.sites(it).len()), [1, 0, 0]);
    let [added, removed] = ["c", "a"].map(|name| json!([{"uri": editor.uri(name), "name": name}]));
    editor.notify("workspace/didChangeWorkspaceFolders", json!({"event": {"added": added, "removed": removed}}));
    assert_eq!(["a/a.rs", "b/b.rs", "c/c.rs"].map(|it| editor.sites(it).len()), [0, 0, 1]);
}

#[test]
fn with_no_folder_each_open_file_is_checked() {
    let project = Project::with(&[("a.rs", ""), ("b.rs", QUEUE)]);
    let mut editor = Editor::spawn(&project, &[]).with_folders(&[]);
    editor.open("a.rs", QUEUE);
    editor.open("unsaved.rs", QUEUE);
    assert_eq!(["a.rs", "b.rs", "unsaved.rs"].map(|it| editor.sites(it).len()), [1, 0, 0]);
    assert_contains!(editor.hover("a.rs", 2).unwrap(), "a.rs:2");
    project.write("unsaved.rs", QUEUE);
    editor.tell("didSave", "unsaved.rs");
    assert_eq!(editor.sites("unsaved.rs"), FINDING);
}

#[cfg(unix)]
#[test]
fn a_folder_behind_a_link_keeps_the_editors_name() {
    let project = Project::with(&[("real/a.rs", QUEUE), ("real/b.rs", "")]);
    std::os::unix::fs::symlink("real", project.path("link")).unwrap();
    let mut editor = Editor::spawn(&project, &[]).with_folders(&["link"]);
    editor.open("link/b.rs", QUEUE);
    assert_eq!(["link/a.rs", "link/b.rs", "real/a.rs"].map(|it| editor.sites(it).len()), [1, 1, 0]);
}

#[test]
fn hover_gives_the_why_answer() {
    let project = Project::package(&[(LIB, ASSUMED), ("src/config.rs", ONE)]);
    let mut editor = Editor::start(&project);
    editor.open(LIB, ASSUMED);
    for line in [4, 18] {
        let why = project.run(&["--why", &format!("{LIB}:{line}")]).stdout;
        assert_contains!(why, "Client.waiters");
        assert_eq!(editor.hover(LIB, line), Some(why));
    }
    assert_eq!([editor.hover(LIB, 7), editor.hover(LIB, 999)], [None, None]);
    editor.change(LIB, &format!("fn (\n{ASSUMED}"));
    assert_contains!(editor.hover(LIB, 5).unwrap(), "declaration");
}

#[test]
fn each_allow_silences_its_finding_once_it_has_a_reason() {
    let documented = QUEUE.replace("    waiters:", "    /// Oldest first.\n    #[allow(unused)]\n    pub waiters:");
    let chained = QUEUE.replace("self.waiters.pop", "self\n            .waiters\n            .pop");
    let in_string = QUEUE.replace("if let", "let _ = \"a\n b\"; if let");
    let one_line = format!("/* 🦀 */ {}", QUEUE.replace('\n', " "));
    for code in [QUEUE.to_owned(), QUEUE.replace('\n', "\r\n"), documented, chained, in_string, one_line] {
        for title in ["here", "for `Client.waiters`"] {
            let (_project, mut editor) = editing(&code);
            let line = code.lines().position(|it| it.contains("pop_front")).unwrap() as u32 + 1;
            let actions = editor.actions(LIB, line);
            editor.apply(titled(&actions, title), LIB);
            let written = editor.buffer(LIB);
            assert!(editor.sites(LIB).iter().any(|it| it.ends_with("invalid-directive")), "{written}");
            assert_eq!(written.matches('\r').count(), if code.contains('\r') { written.lines().count() } else { 0 });
            editor.change(LIB, &written.replace("<why>", "the server answers in order"));
            assert_eq!(editor.sites(LIB), NONE, "{written}");
        }
    }
}

#[test]
fn a_directive_stands_on_its_own_line_above_the_statement() {
    let code = "fn gate() {\n\tlet gate = Arc::new(\n\t\tSemaphore::new(1),\n\t);\n}\n";
    let (_project, mut editor) = editing(code);
    assert_eq!(editor.actions(LIB, 1), [] as [Value; 0]);
    let actions = editor.actions(LIB, 3);
    assert_eq!(actions.len(), 1, "a literal cannot be assumed");
    editor.apply(&actions[0], LIB);
    let directive = "\t// serialcheck: allow(unexplained-serial-limit) <why>\n\tlet";
    assert_eq!(editor.buffer(LIB), code.replace("\tlet", directive));
    assert_eq!(editor.actions(LIB, 2), [] as [Value; 0], "an invalid directive cannot be allowed");
}

#[test]
fn an_assume_is_offered_where_a_constant_hides_the_fault() {
    let code: String = ASSUMED.split_inclusive('\n').filter(|line| !line.contains("assume")).collect();
    let project = Project::package(&[(LIB, &code), ("src/config.rs", ONE), ONLY_POSITIONAL]);
    let mut editor = Editor::start(&project);
    editor.open(LIB, &code);
    let actions = editor.actions(LIB, 21);
    editor.apply(titled(&actions[..1], "Assume"), LIB);
    let written = editor.buffer(LIB).replace("<why>", "replies carry no id");
    assert_eq!(written.replace("assume(config::", "assume("), ASSUMED);
    editor.change(LIB, &written);
    assert_eq!(editor.sites(LIB), NONE);
}

#[test]
fn a_request_about_a_text_that_has_changed_is_refused() {
    let (_project, mut editor) = editing(QUEUE);
    let at = json!({"textDocument": {"uri": editor.uri(LIB)}, "position": {"line": 1, "character": 4}});
    editor.ask("textDocument/hover", at);
    editor.change(LIB, "");
    assert_eq!(editor.answer().unwrap_err().code, ErrorCode::ContentModified as i32);
}

#[test]
fn bad_messages_are_survived() {
    let (_project, mut editor) = editing(QUEUE);
    editor.write_raw("{ not JSON");
    editor.notify("textDocument/didChange", json!({"textDocument": 3}));
    editor.notify("$/unknown", json!([]));
    editor.change("src/never_opened.rs", "");
    let untitled = json!({"uri": "untitled:Untitled-1", "languageId": "rust", "version": 1, "text": QUEUE});
    editor.notify("textDocument/didOpen", json!({"textDocument": untitled}));
    assert_eq!(editor.request("textDocument/hover", json!({})).unwrap_err().code, ErrorCode::InvalidParams as i32);
    assert_eq!(editor.request("unknown", json!({})).unwrap_err().code, ErrorCode::MethodNotFound as i32);
    assert_eq!(editor.hover("src/never_opened.rs", 1), None);
    editor.open("src/deep.rs", &format!("fn f() {{ {}1{} }}", "(".repeat(1500), ")".repeat(1500)));
    assert_eq!(editor.sites(LIB), FINDING);
}

#[test]
fn the_exit_status_tells_whether_there_was_a_shutdown() {
    let project = Project::package(&[(LIB, "")]);
    let mut editor = Editor::spawn(&project, &[]);
    assert_eq!(editor.request("shutdown", Value::Null).unwrap_err().code, ErrorCode::ServerNotInitialized as i32);
    let mut editor = editor.with_folders(&[""]);
    assert_eq!(editor.request("shutdown", Value::Null).unwrap(), Value::Null);
    assert_eq!(editor.request("textDocument/hover", json!({})).unwrap_err().code, ErrorCode::InvalidRequest as i32);
    editor.notify("exit", Value::Null);
    assert_eq!(editor.leave(), 0);
    assert_eq!(Editor::start(&project).leave(), 1);
}
