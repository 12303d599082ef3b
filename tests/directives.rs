//! `allow`, `allow-file`, `assume` and `--list-assumptions`.

mod common;

use common::{Project, QUEUE, each, text};

const ALLOW: &str = "// serialcheck: allow(positional-reply) the server answers in order";

fn sites_in(code: &str) -> Vec<String> {
    Project::with(&[("a.rs", code)]).sites(&[])
}

/// A queue that assumes `config::LIMIT` to be 1.
fn assuming(config: &str) -> Project {
    let directive = "    // serialcheck: assume(config::LIMIT == 1) events carry\n    // no request id\n    waiters";
    let lib = QUEUE.replacen("    waiters", directive, 1)
        + "mod config;\nfn gate() -> Semaphore { Semaphore::new(config::LIMIT) }\n";
    Project::package(&[("src/lib.rs", &lib), ("src/config.rs", config)])
}

#[test]
fn a_directive_covers_what_it_stands_above_or_trails() {
    for (anchor, edited) in [
        ("pub struct", format!("{ALLOW}\n#[derive(Default)]\npub struct")),
        ("impl Client", format!("{ALLOW}\n/// Docs.\nimpl Client")),
        ("String>>,", format!("String>>, {ALLOW}")),
        ("if let", format!("{ALLOW}\n\nif let")),
        ("pop_front() {", format!("pop_front() {{ {ALLOW}")),
        (".pop_front()", format!("\n{ALLOW}\n.pop_front()")),
        ("if let", "/* serialcheck: allow(mismatched-pop, positional-reply) in order */ if let".to_owned()),
        ("let _ =", "// serialcheck: allow-file(positional-reply) in order\nlet _ =".to_owned()),
    ] {
        let report = Project::with(&[("a.rs", &QUEUE.replacen(anchor, &edited, 1))]).json(&[]);
        assert_eq!(
            (&report["summary"]["findings"], &report["summary"]["suppressed"]),
            (&0.into(), &1.into()),
            "{edited}"
        );
    }
}

#[test]
fn a_directive_elsewhere_is_unused_if_its_rule_ran_and_all_parsed() {
    let code = QUEUE.replace("let _ =", &format!("{ALLOW}\nlet _ ="));
    assert_eq!(sites_in(&code), ["a.rs:7 positional-reply", "a.rs:8 unused-directive"]);
    assert_eq!(Project::with(&[("a.rs", &code)]).sites(&["--ignore", "positional-reply"]), [""; 0]);
    assert_eq!(sites_in(&(code + "fn broken(,) {}")), ["a.rs:7 positional-reply"]);
}

#[test]
fn silencing_one_site_leaves_the_stores_others() {
    let second = QUEUE.split_once("\n\n").unwrap().1.replace("on_reply", "on_push");
    let code = QUEUE.replace("pop_front() {", &format!("pop_front() {{ {ALLOW}")) + &second;
    assert_eq!(sites_in(&code), ["a.rs:14 positional-reply"]);
}

#[test]
fn invalid_directives_say_what_is_wrong_and_cannot_be_hidden() {
    for (directive, problem) in [
        ("allow(positional-reply)", "gives no reason"),
        ("allow(positional-replies) why", "did you mean `positional-reply`?"),
        ("allow(positional-reply) <why>", "gives no reason"),
        ("allow(positional-reply) TODO.", "gives no reason"),
        ("allow(pairing) why", "is a group"),
        ("allow() why", "names no rule"),
        ("allow(broken-assumption) why", "cannot be allowed"),
        ("deny(positional-reply) why", "expected `allow"),
        ("assume(USED >= 1) why", "`NAME == 1`"),
        ("assume(MISSING == 1) why", "does not name one constant"),
        ("assume(USDE == 1) why", "did you mean `USED`?"),
        ("assume(IDLE == 1) why", "does not use `IDLE`"),
        ("assume(USED == 1) why", "cannot be evaluated"),
    ] {
        let code = format!(
            "// serialcheck: {directive}\nconst IDLE: u8 = 1;\nconst USED: u8 = other::N;\nfn f() -> u8 {{ USED }}"
        );
        let run = Project::with(&[("a.rs", &code), ("b.rs", "")]).run(&[
            "--ignore",
            "all",
            "--exclude",
            "a.rs",
            "--format",
            "short",
        ]);
        assert_eq!(run.status, 1);
        assert_contains!(run.stdout, "a.rs:1:1: error[invalid-directive]", problem);
    }
}

#[test]
fn an_assumption_holds_through_other_constants() {
    assert_eq!(assuming("const WORKERS: usize = 1;\npub const LIMIT: usize = WORKERS * 3 - 2;").sites(&[]), [""; 0]);
}

#[test]
fn a_broken_assumption_points_at_the_value_with_its_reason_and_sites() {
    let project = assuming("const BASE: usize = 2;\npub const LIMIT: usize = BASE;");
    for arguments in [&[][..], &["--select", "limits", "--exclude", "config.rs"], &["src/lib.rs"]] {
        assert_eq!(project.sites(arguments), ["src/config.rs:1 broken-assumption"]);
        let related = project.json(arguments)["findings"][0]["related"].to_string();
        assert_contains!(related, "events carry no request id", "leans on it (positional-reply)");
    }
}

#[test]
fn every_cfg_definition_counts() {
    let project = assuming("#[cfg(unix)]\npub const LIMIT: usize = 1;\n#[cfg(windows)]\npub const LIMIT: usize = 4;");
    assert_eq!(project.sites(&[]), ["src/config.rs:4 broken-assumption"]);
}

#[test]
fn every_cfg_definition_of_an_ingredient_counts_in_either_order() {
    for (first, second, broken) in [(1, 4, &[2][..]), (4, 1, &[1]), (1, 1, &[])] {
        let project = assuming(&format!(
            "#[cfg(unix)] const BASE: usize = {first};\n#[cfg(windows)] const BASE: usize = {second};\npub const LIMIT: usize = BASE;"
        ));
        let expected: Vec<_> = broken.iter().map(|line| format!("src/config.rs:{line} broken-assumption")).collect();
        assert_eq!(project.sites(&[]), expected);
        assert_eq!(project.json(&[])["summary"]["suppressed"], usize::from(broken.is_empty()));
    }
}

#[test]
fn a_constant_is_used_in_types_and_attributes_but_not_in_imports_logs_or_tests() {
    for (user, is_use) in [
        ("struct Slots([u8; SLOTS]);", true),
        ("struct Options { #[arg(default_value_t = SLOTS)] slots: usize }", true),
        ("pub use self::{SLOTS as N}; fn f() { info!(\"{}\", SLOTS); }", false),
        ("const _: () = assert!(SLOTS == 1); #[cfg(test)] mod tests { type T = [u8; super::SLOTS]; }", false),
    ] {
        let sites = sites_in(&format!("// serialcheck: assume(SLOTS == 1) one wire\nconst SLOTS: usize = 1;\n{user}"));
        assert_eq!(sites.is_empty(), is_use, "{user}");
    }
}

#[test]
fn a_static_that_changes_or_does_not_parse_cannot_be_assumed() {
    for (config, problem) in [
        ("pub static mut LIMIT: usize = 1; fn f() { unsafe { LIMIT += 1 } }", "changed at run time"),
        ("pub static LIMIT: AtomicUsize = AtomicUsize::new(1); fn f() { LIMIT.store(4, SeqCst) }", "changed at run"),
        ("pub const LIMIT: usize = 1; }", "`config.rs` declares it, but cannot be parsed"),
    ] {
        assert_contains!(assuming(config).run(&["--format", "short"]).stdout, "error[invalid-directive]", problem);
    }
}

#[test]
fn an_assumption_does_not_excuse_a_stray_or_lost_reply() {
    let project = assuming("pub const LIMIT: usize = 1;");
    let more = "impl Client { fn ask(&mut self, tx: oneshot::Sender<String>) { self.waiters.push_back(tx); } }";
    project
        .write("src/lib.rs", project.read("src/lib.rs").replace("pop_front()", "pop_front().unwrap().into()") + more);
    assert_eq!(project.sites(&[]), ["src/lib.rs:9 panic-on-stray-reply", "src/lib.rs:16 resolver-without-timeout"]);
}

#[test]
fn the_list_says_holds_only_when_it_was_shown_and_else_why_not() {
    let listed = |permit: &str| {
        let code = format!(
            "const SLOTS: usize = 1;
pub struct Client {{
    gate: Semaphore,
    // serialcheck: assume(SLOTS == 1) replies carry no id
    waiters: Mutex<VecDeque<oneshot::Sender<u8>>>,
}}
impl Client {{
    pub fn new() -> Self {{ Client {{ gate: Semaphore::new(SLOTS), waiters: Mutex::default() }} }}
    pub async fn ask(&self) -> Option<u8> {{
        {permit}
        let (tx, rx) = oneshot::channel();
        self.waiters.lock().push_back(tx);
        rx.await.ok()
    }}
    fn on_reply(&self, reply: u8) {{ self.waiters.lock().pop_front().map(|tx| tx.send(reply)); }}
}}"
        );
        let project = Project::with(&[("a.rs", &code)]);
        (project.json(&["--list-assumptions"])["assumptions"][0].clone(), project.run(&["--list-assumptions"]).stdout)
    };
    let (shown, _) = listed("let _permit = self.gate.acquire().await;");
    assert_eq!((text(&shown["status"]), shown["doubt"].is_null()), ("holds", true));
    let (unenforced, stdout) = listed("");
    assert_eq!((text(&unenforced["status"]), &unenforced["doubt"]["line"]), ("unchecked", &12.into()));
    assert_contains!(stdout, &format!("    unchecked: {} (a.rs:12:", text(&unenforced["doubt"]["message"])));
}

#[test]
fn a_limit_and_its_store_show_each_other_and_offer_assume_first() {
    let code = format!("{QUEUE}const IN_FLIGHT: usize = 1;\nfn gate() -> Semaphore {{ Semaphore::new(IN_FLIGHT) }}");
    let report = Project::with(&[("a.rs", &code)]).json(&[]);
    for (finding, other_line) in each(&report["findings"]).zip([12, 2]) {
        assert!(each(&finding["related"]).any(|it| it["line"] == other_line));
        assert_contains!(text(&finding["help"]).lines().next().unwrap(), "// serialcheck: assume(IN_FLIGHT == 1)");
    }
    assert_eq!(report["summary"]["findings"], 2);
}

#[test]
fn the_list_has_directives_assertions_and_explained_limits() {
    let project = assuming(
        "pub const LIMIT: usize = 2;
pub const WORKERS: usize = 1;
const _: () = assert!(WORKERS == 1, \"jobs share a folder\");
// The modem is half duplex.
pub const PARALLELISM: usize = 1;",
    );
    let listed = project.json(&["--list-assumptions"]);
    let row = |it: &serde_json::Value| {
        format!("{} {} {} {}", text(&it["kind"]), text(&it["claim"]), it["holds"], text(&it["reason"]))
    };
    assert_eq!(
        each(&listed["assumptions"]).map(row).collect::<Vec<_>>(),
        [
            "const-assertion WORKERS == 1 true jobs share a folder",
            "comment PARALLELISM == 1 null The modem is half duplex.",
            "assume config::LIMIT == 1 false events carry no request id",
        ]
    );
    assert_contains!(
        project.run(&["--list-assumptions"]).stdout,
        "src/lib.rs:2:5: assume(config::LIMIT == 1): broken, covers 1 site"
    );
}
