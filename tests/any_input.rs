//! Bad input is named, the rest is still checked, and nothing crashes or hangs.

mod common;

use common::{LIMIT, Project, QUEUE, each, text};

const HEALTHY: &str = "healthy.rs:2:20: warning";

/// Checks the project with a healthy file beside it. Gives the exit status and the notices.
fn beside_a_healthy_file(project: &Project) -> (i32, String) {
    project.write("healthy.rs", LIMIT);
    let run = project.run(&["--format", "short", "--select", "all"]);
    assert_contains!(run.stdout, HEALTHY);
    (run.status, run.stderr)
}

fn nested(depth: usize) -> Vec<String> {
    let around = |open: &str, inner: &str, close: &str| format!("{}{inner}{}", open.repeat(depth), close.repeat(depth));
    let expressions = [
        around("(", "1", ")"),
        around("{", "1", "}"),
        around("[", "1", "]"),
        around("!", "x", ""),
        around("&", "x", ""),
        around("|a, b| ", "1", ""),
        around("x | |A, B| ", "1", ""),
        format!("1 < <{} as T>::X", around("A<B, ", "u8", ">")),
        around("if ", "x", " {} else {}"),
        around("async {", "1", "}"),
        around("", "x", ".f()"),
        around("", "x", ".await"),
        around("x = ", "1", ""),
        around("return ", "1", ""),
        around("1 + ", "1", ""),
        around("if a {} else ", "{}", ""),
        around("!!!!if a {} else if ", "x", " {}"),
        format!("m!{}", around("(", "1", ")")),
        format!("m!(=> {})", around("(", "1", ")")),
    ];
    let items = [
        format!("type T = {};", around("A<B, ", "u8", ">")),
        around("mod m {", "", "}"),
        format!("#[cfg({})] fn f() {{}}", around("all(", "test", ")")),
    ];
    expressions.into_iter().map(|it| format!("async fn f() {{ timeout(LIMIT, {it}).await; }}")).chain(items).collect()
}

#[test]
fn nesting_past_the_limit_is_refused() {
    for code in nested(200_000) {
        let (status, stderr) = beside_a_healthy_file(&Project::with(&[("deep.rs", &code)]));
        assert_eq!(status, 2);
        assert_contains!(stderr, "deep.rs:1:", "nested more than 4096 levels");
    }
}

#[test]
fn nesting_near_the_limit_is_checked_or_refused_without_a_crash() {
    for code in [500, 1000, 2000, 4000].into_iter().flat_map(nested) {
        let (status, stderr) = beside_a_healthy_file(&Project::with(&[("deep.rs", &code)]));
        assert!(status == 1 || stderr.contains("which is the limit"), "{stderr}");
    }
}

#[test]
fn macros_are_checked_up_to_their_limit_and_refused_past_it() {
    let check = |depth| {
        let code = format!("fn f() {{ {}1{} }}", "vec![".repeat(depth), "]".repeat(depth));
        beside_a_healthy_file(&Project::with(&[("deep.rs", &code)]))
    };
    assert_eq!(check(128), (1, String::new()));
    assert_contains!(check(129).1, "macros are nested more than 128");
}

#[test]
fn long_flat_code_is_not_taken_for_nesting() {
    for (open, part, close) in [
        ("", "if a > 1 { b() } ", ""),
        ("html! {", "<li class=\"a\">{ b }</li>", "}"),
        ("[", "READ | WRITE, 1 << 2, ", "]"),
    ] {
        let code = format!("fn f() {{ {open}{}{close} }}", part.repeat(5000));
        assert_eq!(beside_a_healthy_file(&Project::with(&[("flat.rs", &code)])), (1, String::new()), "{part}");
    }
}

#[test]
fn what_stands_before_an_else_counts_towards_the_nesting_inside_it() {
    let (open, close) = (format!("{}if a {{}} else {{", "!".repeat(2000)).repeat(500), "}".repeat(500));
    let (status, stderr) =
        beside_a_healthy_file(&Project::with(&[("deep.rs", &format!("fn f() {{ {open}{close} }}"))]));
    assert_eq!(status, 2);
    assert_contains!(stderr, "nested more than 4096 levels");
}

#[test]
fn macros_that_grow_or_nest_without_end_stay_opaque() {
    let deep = |open: &str, close: &str| open.repeat(50_000) + &close.repeat(50_000);
    for (rules, call) in [
        ("($($t:tt)*) => { m!($($t)* $($t)*); m!($($t)*); }".to_owned(), "m!(1)".to_owned()),
        (format!("({}) => {{}}", deep("$(", ")*")), "m!(1)".to_owned()),
        ("(a b c) => {};".repeat(300), "m!(z);".repeat(300) + "m!(z)"),
    ] {
        let code =
            QUEUE.replace("let _ =", &format!("{call}; let _ =")) + &format!("macro_rules! m {{ {rules} }} {call};");
        assert_eq!(Project::with(&[("a.rs", &code)]).sites(&[])[0], "a.rs:7 positional-reply");
    }
}

#[test]
fn cycles_end() {
    let doubling = (0..80).map(|n| format!("type T{n} = (T{m}, T{m}); const C{n}: u64 = C{m} + C{m};", m = n + 1));
    let code = doubling.collect::<String>()
        + "type A = B; type B = A; use x::X; mod x { pub use super::y::*; pub use crate::X; } mod y { pub use super::x::*; }
        const P: Duration = Q; const Q: Duration = P;
        struct Node { next: Box<Node>, a: A, x: X, t: T0, waiters: Vec<(Node, oneshot::Sender<Node>)> }
        fn ping(n: &mut Node) -> oneshot::Sender<Node> { let tx = pong(n); n.waiters.push((n, tx)); n.waiters.pop().1 }
        fn pong(n: &mut Node) -> oneshot::Sender<Node> { ping(n) }
        async fn again() { sleep(Duration::from_secs(C0)).await; timeout(P, again()).await; timeout(Duration::ZERO, again()).await; }
        struct Calls { pending: Mutex<HashMap<u64, oneshot::Sender<u8>>> }
        impl Calls {
            pub async fn call(&self, id: u64) { let (tx, rx) = oneshot::channel(); self.pending.lock().insert(id, tx); timeout(P, rx).await; }
            pub fn on_reply(&self, id: u64, reply: u8) { self.pending.lock().remove(&id).map(|tx| tx.send(reply)); }
            fn forget(self: Arc<Self>, id: u64) { tokio::spawn(async move { self.pending.lock().remove(&id); self.forget(id + 1); }); }
        }
        #[path = \"cycles.rs\"] mod me; include!(\"cycles.rs\");";
    assert_eq!(beside_a_healthy_file(&Project::with(&[("cycles.rs", &code)])), (1, String::new()));
}

#[test]
fn bytes_that_are_not_utf8_and_huge_files_are_named() {
    let project = Project::with(&[]);
    project.write("latin1.rs", b"fn f() {}\n// caf\xe9\n");
    std::fs::File::create(project.path("huge.rs")).unwrap().set_len(17 << 20).unwrap();
    let (status, stderr) = beside_a_healthy_file(&project);
    assert_eq!(status, 2);
    assert_contains!(stderr, "latin1.rs:2:7: is not UTF-8", "huge.rs: is larger than 16 MiB");
}

#[cfg(unix)]
#[test]
fn special_files_and_link_loops_are_handled() {
    let project =
        Project::with(&[("folder.rs/inner.rs", LIMIT), ("a.rs", "#[path = \"pipe.rs\"] mod pipe; mod folder;")]);
    assert!(std::process::Command::new("mkfifo").arg(project.path("pipe.rs")).status().unwrap().success());
    for (link, target) in [("up", "."), ("self.rs", "self.rs"), ("dangling.rs", "nowhere")] {
        std::os::unix::fs::symlink(target, project.path(link)).unwrap();
    }
    let (status, stderr) = beside_a_healthy_file(&project);
    assert_eq!((status, stderr.lines().count()), (2, 3));
    assert_contains!(stderr, "pipe.rs: is not a regular file", "self.rs: is a link", "dangling.rs: is a link");
    assert_eq!(project.sites(&[]).len(), 2);
}

#[cfg(target_os = "linux")]
#[test]
fn an_unreadable_file_is_named() {
    // Permissions would not stop root, but nobody can read from the start of this.
    let run = Project::with(&[("healthy.rs", LIMIT)]).run(&["--format", "short", ".", "/proc/self/mem"]);
    assert_eq!(run.status, 2);
    assert_contains!(run.stderr, "mem: cannot be read");
    assert_contains!(run.stdout, HEALTHY);
}

#[test]
fn a_closed_pipe_keeps_the_status_and_says_nothing() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let output = Project::with(&[("a.rs", LIMIT)]).command(&[]).stdout(writer).output().unwrap();
    assert_eq!((output.status.code(), output.stderr.len()), (Some(1), 0));
}

#[test]
fn marks_line_ends_tabs_and_scripts_leave_columns_right() {
    let code = "const 한: u8=0;\tfn 문() { Semaphore::new(1); }\n";
    for (variant, line) in [
        (code.to_owned(), 1),
        (format!("\u{feff}{code}"), 1),
        (format!("#!/usr/bin/env cargo\n{code}"), 2),
        (format!("#!/usr/bin/env cargo\n---\n[dependencies]\n---\n{code}"), 5),
        (format!("\u{feff}#!/usr/bin/env cargo\r\n// a\r\n\r\nuse a;\r\n{}", code.replace('\n', "\r\n")), 5),
    ] {
        let run = Project::with(&[("a.rs", &variant)]).run(&[]);
        assert_contains!(run.stdout, &format!("a.rs:{line}:40 "), &format!("{line} │ const 한"));
    }
    let after_comment = Project::with(&[("a.rs", "fn f() { /* 🦀🦀 */\tSemaphore::new(1); }")]).json(&[]);
    assert_eq!(after_comment["findings"][0]["column"], 34);
}

#[test]
fn a_broken_item_is_named_with_a_way_out_and_is_all_that_is_lost() {
    let code = QUEUE.replace("impl Client {", "type Bad = = u8;\nimpl Client {\n    fn bad(,) {}");
    let project = Project::with(&[("a.rs", &format!("mod inner {{ {code} }}"))]);
    let run = project.run(&["--format", "short"]);
    assert_eq!((run.status, run.stderr.matches("--exclude").count()), (2, 2));
    assert_contains!(run.stderr, "a.rs:5:12: `type Bad` cannot be parsed", "a.rs:7:12: `fn bad` cannot be parsed");
    assert_contains!(run.stdout, "a.rs:9:44: warning[positional-reply]");
}

#[test]
fn a_broken_body_that_a_rule_needs_is_an_error() {
    let run = Project::with(&[("a.rs", &QUEUE.replace("let _ =", "let _ = ="))]).run(&[]);
    assert_eq!(run.status, 2);
    assert_contains!(run.stderr, "error: a.rs:8:21: the body of `on_reply` cannot be parsed", "--exclude");
}

#[test]
fn what_rustc_accepts_is_read() {
    let chain = "if n == 0 { 0 } else ".repeat(700) + "{ 1 };";
    for (items, statement) in [
        ("type Old = Box<FnOnce(u8)>; fn old(f: &Fn(u8) -> u8, g: Box<FnMut() + Send>) {}", ""),
        ("", "let f: Box<FnOnce(u8)> = Box::new(|_| ()); let all: Vec<(u8, Box<Fn() + Send>)> = vec![];"),
        ("enum Item { Fn(u8) } use Item::Fn;", "let item = Fn(1); let &Fn(n) = &item;"),
        ("fn async(try: u8, dyn: u8) {} struct S { await: u8 } trait T { fn f(u8, &str); }", ""),
        ("", "let async = true; let (try, dyn, await) = (1, 2, 3); if async { f(try + dyn, s.await, await) }"),
        ("", "match [1] { [..=9] => {} [_] => {} }"),
        ("", &chain),
        ("fn from(tool: ::tools::Tool, all: Vec<::tools::Tool>) where T: ::std::fmt::Debug {}", ""),
        ("macro_rules! unit { () => { u8 } }", "let n: unit!() = 1;"),
        ("macro_rules! two { () => { 2 } }", "two!() + 1; two!().max(3);"),
        ("", "template! { impl A for B { type C = #c; } }"),
    ] {
        let code = QUEUE.replace("let _ =", &format!("{statement} let _ =")) + items;
        let project = Project::with(&[("a.rs", &code)]);
        let run = project.run(&["--format", "short"]);
        assert_eq!((run.status, run.stderr.as_str()), (1, ""), "{items}{statement}");
        assert_contains!(run.stdout, "a.rs:7:44: warning[positional-reply]");
        assert_eq!(project.run(&["--load-everything"]).status, 1, "{items}{statement}");
    }
}

#[test]
fn what_may_be_valid_but_cannot_be_read_is_a_notice_that_blocks_nothing() {
    let project = Project::with(&[("a.rs", &format!("#[contract] fn pay(amount: u8 in 1..9) {{}}\n{QUEUE}"))]);
    project.write("b.rs", "#[extension_trait] pub impl Ask for Client { fn ask(&self) {} }");
    let run = project.run(&["--write-baseline", "accepted"]);
    assert_eq!(run.status, 0);
    assert_contains!(run.stderr, "notice: a.rs:1:31: `fn pay` cannot be parsed", "written, with 1 finding");
    assert_contains!(run.stdout, "; 1 item not understood");
}

#[cfg(unix)]
#[test]
fn pipes_in_the_place_of_settings_do_not_hang_the_run() {
    for (name, status) in [(".gitignore", 1), ("Cargo.toml", 1), ("serialcheck.toml", 2)] {
        let project = Project::with(&[(".git/HEAD", ""), ("a.rs", QUEUE)]);
        assert!(std::process::Command::new("mkfifo").arg(project.path(name)).status().unwrap().success());
        assert_eq!(project.run(&[]).status, status, "{name}");
    }
}

#[cfg(unix)]
#[test]
fn an_excluded_folder_need_not_be_readable() {
    use std::os::unix::fs::PermissionsExt;
    let project = Project::package(&[("src/lib.rs", ""), ("data/Cargo.toml", "["), ("data/src/lib.rs", "fn (")]);
    project.write("data/locked/a.rs", "");
    std::os::unix::fs::symlink("nowhere", project.path("data/gone.rs")).unwrap();
    let set_mode = |mode| std::fs::set_permissions(project.path("data/locked"), PermissionsExt::from_mode(mode));
    set_mode(0).unwrap();
    let runs = [&[][..], &["--exclude", "data/"], &["--exclude", "data/**"]].map(|arguments| project.run(arguments));
    set_mode(0o700).unwrap();
    assert_eq!(runs.map(|run| (run.status, run.stderr.is_empty())), [(2, false), (0, true), (0, true)]);
}

#[test]
fn a_broken_manifest_is_named_and_its_sources_are_checked() {
    let run = Project::with(&[("Cargo.toml", "[package\n"), ("src/lib.rs", LIMIT)]).run(&["--format", "short"]);
    assert_eq!(run.status, 2);
    assert_contains!(run.stderr, "error: Cargo.toml:1:");
    assert_contains!(run.stdout, "src/lib.rs:2:20");
}

fn detour(steps: usize) -> String {
    "let seen = seen + 1;\n".repeat(steps)
}

#[test]
fn a_check_that_is_too_far_away_to_see_is_not_taken_for_missing() {
    let exchange = |steps, check| {
        format!(
            "pub struct Meter {{ link: TcpStream }}
            impl Meter {{
                pub async fn ask(&mut self, id: u64) -> io::Result<u64> {{
                    self.link.write_u64(id).await?;
                    let seen = timeout(WAIT, self.link.read_u64()).await??;
                    {}
                    {check}
                    Ok(0)
                }}
            }}",
            detour(steps)
        )
    };
    let report = |code: String| Project::with(&[("a.rs", &code)]).run(&["--select", "late-reply"]).status;
    let check = "if seen != id { return Err(stale()); }";
    assert_eq!([exchange(3, ""), exchange(3, check), exchange(30_000, check)].map(report), [1, 0, 0]);
}

#[test]
fn a_store_is_unknown_to_every_rule_that_relies_on_a_search_that_was_cut_short() {
    let verdicts = |steps| {
        let code = format!(
            "pub struct Client {{ waiting: VecDeque<oneshot::Sender<u64>>, link: TcpStream }}
            impl Client {{
                pub async fn ask(&mut self, tx: oneshot::Sender<u64>) {{
                    self.waiting.push_back(tx);
                    self.link.write_u8(1).await;
                }}
                pub async fn read(&mut self) {{
                    let seen = self.link.read_u64().await.unwrap();
                    {}
                    if let Some(tx) = self.waiting.pop_front() {{ tx.send(seen); }}
                }}
            }}",
            detour(steps)
        );
        let list = Project::with(&[("a.rs", &code)]).json(&["--list-stores"]);
        ["positional-reply", "resolver-without-timeout"].map(|rule| {
            let verdict = each(&list["stores"][0]["verdicts"]).find(|it| it["rule"] == rule);
            verdict.map(|it| text(&it["result"]).to_owned()).unwrap_or_default()
        })
    };
    assert_eq!(verdicts(3), ["reported", "reported"]);
    assert_eq!(verdicts(30_000), ["unknown", "unknown"]);
}

#[test]
fn a_time_that_is_made_from_itself_is_followed_once() {
    let code = "async fn f(mut timeout: Duration) {
        for _ in 0..3 {
            timeout = Instant::now() + Duration::from_secs(timeout);
            timeout_at(timeout, step()).await;
        }
    }";
    assert_eq!(beside_a_healthy_file(&Project::with(&[("a.rs", code)])).0, 1);
}
