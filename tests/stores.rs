//! `--list-stores`, `--why`, and the stores in the summary.

mod common;

use common::{LIMIT, Project, each, text};
use serde_json::{Value, json};

const CLIENT: &str = "\
pub struct Client {
    waiters: VecDeque<oneshot::Sender<String>>,
}

impl Client {
    pub async fn ask(&mut self, link: &mut TcpStream, request: &[u8]) -> String {
        let (tx, rx) = oneshot::channel();
        self.waiters.push_back(tx);
        let _ = link.write_all(request).await;
        rx.await.unwrap_or_default()
    }

    pub async fn ask_briefly(&mut self, link: &mut TcpStream, request: &[u8]) -> Option<String> {
        let (tx, rx) = oneshot::channel();
        self.waiters.push_back(tx);
        let _ = link.write_all(request).await;
        tokio::time::timeout(PATIENCE, rx).await.ok()?.ok()
    }

    pub fn on_reply(&mut self, reply: String) {
        if let Some(waiter) = self.waiters.pop_front() {
            let _ = waiter.send(reply);
        }
    }
}
";

fn project() -> Project {
    Project::package(&[("src/lib.rs", CLIENT), ("src/limit.rs", LIMIT)])
}

/// A rule's result and reason for the first store.
fn verdict(project: &Project, arguments: &[&str], rule: &str) -> String {
    let listed = project.json(&[&["--list-stores"], arguments].concat());
    let verdict = each(&listed["stores"][0]["verdicts"]).find(|it| it["rule"] == rule).unwrap();
    format!("{}: {}", text(&verdict["result"]), text(&verdict["reason"]))
}

#[test]
fn json_has_each_site_and_a_reason_for_each_verdict() {
    let run = project().run(&["--list-stores", "--format", "json"]);
    let listed = run.json();
    assert_eq!((run.status, &listed["version"], &listed["errors"]), (0, &json!(1), &json!([])));
    let [store] = &each(&listed["stores"]).collect::<Vec<_>>()[..] else { panic!("{listed}") };
    assert_eq!(
        json!(["name", "package", "path", "line", "column", "kind", "role"].map(|key| &store[key])),
        json!(["Client.waiters", "demo", "src/lib.rs", 2, 5, "queue", "replies"])
    );
    let column = |list: &str, key: &str| each(&store[list]).map(|it| it[key].clone()).collect::<Value>();
    assert_eq!(json!([column("puts", "line"), column("takes", "line")]), json!([[8, 15], [21]]));
    assert_eq!(json!([column("waits", "line"), column("waits", "timed")]), json!([[10, 17], ["no", "yes"]]));
    assert_eq!(store["waits"][1]["timer"]["line"], 17);
    assert!(each(&store["verdicts"]).all(|it| !text(&it["reason"]).is_empty()));
    assert!(verdict(&project(), &[], "positional-reply").starts_with("reported: "));
    assert!(verdict(&project(), &[], "mismatched-pop").starts_with("silent: "));
}

#[test]
fn a_verdict_says_what_hid_the_finding() {
    let project = project();
    let positional = |arguments: &[&str]| verdict(&project, arguments, "positional-reply");
    project.run(&["--write-baseline", "accepted"]);
    assert_contains!(positional(&["--baseline", "accepted"]), "suppressed: ", "baselined");
    assert_contains!(positional(&["--select", "limits"]), "reported: ", "not selected");
    project.write("serialcheck.toml", "[per-path-ignores]\nsrc = [\"pairing\"]");
    assert_contains!(positional(&[]), "suppressed: ", "ignores it in this path");
    project.remove("serialcheck.toml");
    project.edit("src/lib.rs", "    waiters", "    // serialcheck: allow(positional-reply) in order\n    waiters");
    for arguments in [&[][..], &["--select", "limits"]] {
        assert_contains!(positional(arguments), "suppressed: ", "directive");
    }
}

#[test]
fn namesakes_have_their_own_verdicts_and_paths_choose_among_them() {
    let allowed = format!("// serialcheck: allow-file(positional-reply) in order\n{CLIENT}");
    let project = Project::package(&[("src/lib.rs", "mod a; mod b;"), ("src/a.rs", &allowed), ("src/b.rs", CLIENT)]);
    assert_contains!(verdict(&project, &["src/a.rs"], "positional-reply"), "suppressed: ");
    assert_contains!(verdict(&project, &["src/b.rs"], "positional-reply"), "reported: ");
    assert_contains!(project.run(&[]).stdout, "; 2 stores checked");
    assert_contains!(project.run(&["--exclude", "a.rs"]).stdout, "; 1 store checked");
}

#[test]
fn people_get_the_same_as_text() {
    let stdout = project().run(&["--list-stores"]).stdout;
    assert!(stdout.starts_with("src/lib.rs:2:5: `Client.waiters` in demo (queue, replies)\n"), "{stdout}");
    assert_contains!(stdout, "`Client::ask`: untimed", "`Client::ask_briefly`: timed at src/lib.rs:17:");
    assert_contains!(stdout, "reported   positional-reply: ", "\nserialcheck: 1 store checked\n");
    assert_contains!(project().run(&["--list-stores", "--format", "short"]).stdout, "2 puts, 1 take, 2 waits; ");
}

#[test]
fn a_store_that_unreadable_code_uses_is_not_fully_understood() {
    let project = project();
    project.edit("src/lib.rs", "rx.await.unwrap_or_default()", "do yeet rx");
    assert_contains!(project.run(&[]).stdout, "; 1 store checked, 1 not fully understood; 1 item not understood");
    assert_eq!(project.json(&[])["summary"]["stores_not_understood"], 1);
}

#[test]
fn the_diagram_has_callers_store_and_dispatcher_and_marks_the_untimed_wait() {
    let stdout = project().run(&["--list-stores", "--format", "mermaid"]).stdout;
    assert!(stdout.starts_with("flowchart LR\n"));
    assert_contains!(stdout, "s0[(\"Client.waiters<br>", "s0c0[\"Client#58;#58;ask\"]:::untimed\n", "s0c0 -->|put| s0");
    assert_contains!(stdout, "s0c0 ==>|UNTIMED wait| s0", "s0c1 -.->|timed wait| s0", "s0 -->|take| s0d0");
}

#[cfg(unix)]
#[test]
fn names_stay_text_in_the_diagram() {
    let project = Project::with(&[("a\"]\n<img src=x>`%%{init}.rs", CLIENT)]);
    let stdout = project.run(&["--list-stores", "--format", "mermaid"]).stdout;
    assert_contains!(stdout, "a#34;#93;#65533;#60;img src#61;x#62;#96;#37;#37;#123;init#125;");
    assert!(!stdout.contains("<img") && !stdout.contains("%%"));
}

#[test]
fn why_answers_for_each_place_of_a_store() {
    for (line, part) in
        [("2", "declaration"), ("8:22", "put"), ("10", "wait"), ("17", "wait and timer"), ("21", "take")]
    {
        let run = project().run(&["--why", &format!("src/lib.rs:{line}")]);
        assert_eq!(run.status, 0);
        assert_contains!(run.stdout, &format!("has this store's {part}:"), "`Client.waiters`", "mismatched-pop: ");
    }
    let answer = project().json(&["--why", "src/lib.rs:21"]);
    assert_eq!(answer["stores"][0]["name"], "Client.waiters");
    assert!(each(&answer["findings"]).any(|it| it["rule"] == "positional-reply"));
}

#[test]
fn why_answers_for_a_limit_and_for_a_line_without_anything() {
    assert_contains!(project().run(&["--why", "src/limit.rs:2"]).stdout, ": a limit\n", "[unexplained-serial-limit]");
    let run = project().run(&["--why", "src/lib.rs:3"]);
    assert_eq!(run.status, 0);
    assert_contains!(run.stdout, "no store, wait, limit or timer is known here", "the declaration at src/lib.rs:2:5");
}

#[test]
fn both_exit_with_2_if_the_check_is_incomplete() {
    let project = project();
    project.write("src/limit.rs", "fn (");
    assert_eq!([&["--list-stores"][..], &["--why", "src/limit.rs:1"]].map(|it| project.run(it).status), [2, 2]);
}

#[test]
fn a_generic_type_holds_a_resolver_only_if_it_keeps_its_argument() {
    let count = |inside: &str| {
        let code = format!(
            "pub struct Inner<T>({inside}, u8);
            pub struct Outer<T> {{ inner: Inner<T>, number: u8 }}
            pub struct Desk {{ by_name: HashMap<String, Outer<oneshot::Sender<u8>>> }}"
        );
        each(&Project::with(&[("a.rs", &code)]).json(&["--list-stores"])["stores"]).count()
    };
    assert_eq!(["T", "Option<Box<T>>", "(u8, T)", "spans::Traced<T>"].map(count), [1; 4]);
    assert_eq!(["mpsc::Sender<T>", "PhantomData<T>", "Option<Box<Inner<T>>>"].map(count), [0; 3]);
}
