//! Refactors that `tests/rewrites` cannot make by itself. Each keeps what a fixture does, and so its findings.

mod common;

use common::{Project, each, in_repository, text};

/// The fixture, and each piece of it with what takes its place.
type Respelling = (&'static str, &'static [(&'static str, &'static str)]);

const FARM: &str = "stranded-waiters/render_farm_fixed.rs";
const FARM_DRAIN: &str = "self.waiters.lock().unwrap().clear();";
const DATAGRAM: &str = "leaked-waiter/datagram_not_sent_fixed.rs";
const DATAGRAM_SEND: &str = "if let Err(error) = self.socket.send_to(&id.to_be_bytes(), to).await {";
const SWEEP: &str = "restarted-timer/sweep_starved.rs";
const COUNTER: &str = "reused-id/counter_in_two_steps.rs";
const APART: &str = "resolver-without-timeout/clean_timer_out_of_line.rs";
const APART_ENROL: &str = "pub fn enrol(&mut self, id: u64, patience: Duration) -> oneshot::Receiver<String> {";

#[rustfmt::skip]
const RESPELLINGS: &[Respelling] = &[
    (FARM, &[(FARM_DRAIN, "let mut all = self.waiters.lock().unwrap(); if all.is_empty() { return; } all.clear();")]),
    (FARM, &[(FARM_DRAIN, "let mut all = self.waiters.lock().unwrap(); if all.len() > 0 { all.clear(); }")]),
    (FARM, &[(FARM_DRAIN, "let mut all = self.waiters.lock().unwrap();
        let ids: Vec<u64> = all.keys().copied().collect();
        for id in ids { all.remove(&id); }")]),
    (FARM, &[("self.waiters.lock().unwrap().remove(&id);",
        "if let std::collections::hash_map::Entry::Occupied(it) = self.waiters.lock().unwrap().entry(id) { it.remove(); }")]),
    (FARM, &[
        ("waiters: Mutex<HashMap<u64, oneshot::Sender<String>>>", "waiters: Mutex<State>"),
        (FARM_DRAIN, "*self.waiters.lock().unwrap() = State::default();"),
        (".insert(", ".open.insert("),
        (".remove(", ".open.remove("),
        ("impl Farm", "#[derive(Default)] struct State { open: HashMap<u64, oneshot::Sender<String>> } impl Farm"),
    ]),
    (DATAGRAM, &[
        (DATAGRAM_SEND, "let sent = self.socket.send_to(&id.to_be_bytes(), to).await; if sent.is_err() {"),
        ("return Err(error);\n        }", "} sent?;"),
    ]),
    (DATAGRAM, &[
        (DATAGRAM_SEND, "let undo = |error: io::Error| {"),
        ("return Err(error);\n        }", "error }; self.socket.send_to(&id.to_be_bytes(), to).await.map_err(undo)?;"),
    ]),
    (SWEEP, &[
        ("tokio::time::sleep(Duration::from_secs(5))", "nap()"),
        ("loop {", "let nap = || tokio::time::sleep(Duration::from_secs(5)); loop {"),
    ]),
    (SWEEP, &[
        ("tokio::select! {", "let is_due = tokio::select! {"),
        ("self.out.send(id);", "self.out.send(id); false"),
        ("tx.send(body);\n                    }", "tx.send(body); } false"),
        ("self.open.retain(", "true } }; if is_due { { self.open.retain("),
    ]),
    (COUNTER, &[("let next = self.last.", "let Self { last, .. } = self; let next = last."), ("self.last.store", "last.store")]),
    (COUNTER, &[("last.store(", "last.swap(")]),
    (COUNTER, &[("last: AtomicU64,", "ids: Ids,"), ("self.last.", "self.ids.last."), ("impl ", "struct Ids { last: AtomicU64 } impl ")]),
    (APART, &[(APART_ENROL, "fn key(serial: u64) -> u64 { serial + 1 }
        pub fn enrol(&mut self, serial: u64, patience: Duration) -> oneshot::Receiver<String> { let id = Self::key(serial);")]),
    (APART, &[
        (APART_ENROL, "pub fn ask(&mut self, order: Order) -> oneshot::Receiver<String> { self.enrol(order.id, &order, order.patience) }
            fn enrol(&mut self, id: u64, order: &Order, patience: Duration) -> oneshot::Receiver<String> {"),
        ("deadlines.insert(id", "deadlines.insert(order.id"),
        ("pub struct Polled", "pub struct Order { id: u64, patience: Duration } pub struct Polled"),
    ]),
    ("overwritten-waiter/checkout_prompt_slot.rs", &[("self.showing = Some(request);", "drop(self.showing.replace(request));")]),
    ("late-reply/clean_dirty_flag_before.rs", &[("if self.mid {", "if std::mem::replace(&mut self.mid, true) {"), ("self.mid = true;", "")]),
    ("budget-overrun/retry_pauses.rs", &[("failures = 0", "left = TRIES"), ("failures < TRIES", "left > 0"), ("failures += 1", "left -= 1")]),
    ("budget-overrun/equal_inner_and_outer.rs", &[("= Duration::", "= Span::"), ("const JOB_LIMIT", "type Span = Duration; const JOB_LIMIT")]),
    ("deadline-not-propagated/each_mirror_in_full.rs", &[("for mirror in &download.mirrors {",
        "let mut rest = download.mirrors.iter(); while let Some(mirror) = rest.next() {")]),
    ("per-read-timeout/sleep_arm_in_loop.rs", &[("time::sleep(patience)", "time::sleep_until(time::Instant::now() + patience)")]),
    ("panic-on-gone-waiter/closure_panics.rs", &[("panic!(\"nobody waits for {id}\")", "gone()"), ("impl ", "fn gone() -> ! { panic!() } impl ")]),
    ("dispatcher-deadlock/mail_watcher.rs", &[("self.show(subject).await", "{ let show = |it: String| self.show(it); show(subject).await }")]),
];

fn rules_on(source: &str) -> Vec<String> {
    let run = Project::with(&[("lib.rs", source)]).run(&["--select", "all", "--format", "json"]);
    assert_eq!(run.stderr, "", "{source}");
    let mut rules: Vec<_> = each(&run.json()["findings"]).map(|it| text(&it["rule"]).to_owned()).collect();
    rules.sort();
    rules
}

#[test]
fn a_respelled_fixture_keeps_its_findings() {
    for (fixture, edits) in RESPELLINGS {
        let original = std::fs::read_to_string(in_repository("fixtures").join(fixture)).unwrap();
        let respelled = edits.iter().fold(original.clone(), |source, (from, to)| {
            assert!(source.contains(from), "{fixture} has no `{from}`");
            source.replace(from, to)
        });
        assert_eq!(rules_on(&respelled), rules_on(&original), "{respelled}");
    }
}
