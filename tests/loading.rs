//! A body is parsed if, and only if, a question can reach it.

mod common;

use common::{Project, each, text};

/// Its waiter has no timeout, unless a caller of `call` puts one around it.
const CLIENT: &str = "
pub struct Client { pending: Mutex<HashMap<u64, oneshot::Sender<u64>>>, wire: mpsc::UnboundedSender<u64> }
impl Client {
    async fn call(&self, id: u64, check: impl Fn(u64, u64) -> bool) -> Option<u64> {
        let (waiter, reply) = oneshot::channel();
        self.pending.lock().unwrap().insert(id, waiter);
        self.wire.send(id).ok()?;
        reply.await.ok()
    }
    pub fn on_reply(&self, id: u64, reply: u64) {
        if let Some(waiter) = self.pending.lock().unwrap().remove(&id) {
            let _ = waiter.send(reply);
        }
    }
}
";

fn rules_reported(code: &str) -> Vec<String> {
    let project = Project::with(&[("a.rs", code)]);
    let report = project.json(&[]);
    assert_eq!(report, project.json(&["--load-everything"]), "{code}");
    assert_eq!(each(&report["errors"]).count(), 0, "{code}");
    each(&report["findings"]).map(|it| text(&it["rule"]).to_owned()).collect()
}

#[test]
fn a_caller_is_found_however_it_spells_the_call() {
    assert_eq!(rules_reported(CLIENT), ["resolver-without-timeout"]);
    let macros = "
        macro_rules! forward { ($on:expr, $method:ident, $($argument:expr),*) => { $on.$method($($argument),*) }; }
        macro_rules! ask { ($on:expr, $($argument:expr),*) => { $on.call($($argument),*) }; }
        macro_rules! with_id { ($on:ident.$method:ident($check:expr), $id:expr) => { $on.$method($id, $check) }; }
        macro_rules! apply { ($on:ident.$method:ident, $id:expr) => { $on.$method($id, same) }; }
        type Other = Client;";
    for call in [
        "client.call(id, |a, b| a < b)",
        "client.call(pick::<u64, u8>(), same,)",
        "client.r#call(id, same)",
        "Client::call(client, id, same)",
        "<Client>::call(client, id, same)",
        "Other::call(client, id, same)",
        "forward!(client, call, id, same)",
        "ask!(client, id, same)",
        "with_id!(client.call(same), id)",
        "apply!(client.call, id)",
    ] {
        // Enough namesakes that the receiver's type has to tell them apart.
        let others: String = (0..6).map(|it| format!("fn other{it}(to: &Phone) {{ to.call(1, 2); }}\n")).collect();
        let caller =
            format!("pub async fn timed(client: &Client, id: u64) {{ let _ = timeout(LIMIT, {call}).await; }}");
        assert_eq!(rules_reported(&format!("{CLIENT}{macros}{others}{caller}")), ["stale-waiter"], "{call}");
    }
}

#[test]
fn a_variant_is_found_although_it_is_named_like_a_result() {
    let code = "
        enum Status { Ok(oneshot::Sender<u64>), Idle }
        pub struct Client { pending: HashMap<u64, oneshot::Sender<u64>>, wire: mpsc::UnboundedSender<u64> }
        impl Client {
            fn handle(&mut self, id: u64, status: Status) {
                if let Status::Ok(waiter) = status {
                    self.pending.insert(id, waiter);
                    let _ = self.wire.send(id);
                }
            }
            pub fn on_reply(&mut self, id: u64, reply: u64) {
                if let Some(waiter) = self.pending.remove(&id) { let _ = waiter.send(reply); }
            }
        }
        pub async fn ask(inbox: &Inbox) {
            let (waiter, reply) = oneshot::channel();
            inbox.post(Status::Ok(waiter));
            let _ = timeout(LIMIT, reply).await;
        }";
    assert_eq!(
        rules_reported(code),
        rules_reported(&code.replace("Ok(oneshot", "Ask(oneshot").replace("::Ok", "::Ask"))
    );
    assert_eq!(rules_reported(code), ["stale-waiter"]);
}

#[test]
fn a_body_that_cannot_mean_the_item_is_not_parsed() {
    let status = |user: &str| {
        let broken = user.replace('@', "let = ;");
        Project::with(&[("a.rs", &format!("{CLIENT}{broken}"))]).run(&[]).status
    };
    assert_eq!(status("fn user(client: &Client) { client.call(1, same); @ }"), 2);
    for namesake in [
        "fn user(phone: &Phone) { phone.call(1); @ }",
        "fn user(phone: &Phone) { let call = phone.call; @ }",
        "fn user() { call(1, 2, 3); @ }",
        "fn user(names: &mut Names) { names.remove(&0); @ }",
        "mod other { struct Client { pending: u8 } fn user() { Client { pending: 0 }; @ } }",
    ] {
        assert_eq!(status(namesake), 1, "{namesake}");
    }
}

#[test]
fn a_queue_of_records_is_found_however_its_ends_are_popped() {
    let code = |queue: &str, oldest: &str, newest: &str| {
        format!(
            "pub trait Record {{}}
            pub struct Job(u64);
            impl Record for Job {{}}
            pub struct Printer {{ sent: {queue}<Job> }}
            fn undo<T: Record>(queue: &mut VecDeque<T>) {{ queue.pop_back(); }}
            impl Printer {{
                fn oldest(&self) -> usize {{ 0 }}
                pub fn print(&mut self, job: Job) {{ self.sent.push(job); }}
                pub fn on_result(&mut self, result: Result<(), Error>) {{
                    match result {{
                        Ok(()) => {{ {oldest}; }}
                        Err(_) => {{ {newest}; }}
                    }}
                }}
            }}"
        )
    };
    for (queue, oldest, newest) in [
        ("VecDeque", "self.sent.pop_front()", "self.sent.pop_back()"),
        ("VecDeque", "self.sent.pop_front()", "undo(&mut self.sent)"),
        ("VecDeque", "self.sent.pop_front()", "VecDeque::pop_back(&mut self.sent)"),
        ("Vec", "self.sent.remove(self.oldest())", "self.sent.pop()"),
        ("Vec", "Vec::remove(&mut self.sent, 0)", "self.sent.pop()"),
    ] {
        assert_eq!(rules_reported(&code(queue, oldest, newest)), ["mismatched-pop"], "{oldest}, {newest}");
    }
}
