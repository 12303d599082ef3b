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

/// So many that the receiver's type has to tell them apart.
fn namesake_callers() -> String {
    (0..6).map(|it| format!("fn other{it}(to: &Phone) {{ to.call(1, 2); }}\n")).collect()
}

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
        let others = namesake_callers();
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
fn the_users_of_a_tree_or_of_a_vector_under_an_alias_are_not_parsed() {
    let is_parsed = |types: &str, take: &str| {
        let code = format!(
            "{types} pub struct Node {{ parts: Parts }}
            fn shift(node: &mut Node) {{ node.parts.{take}; }}
            fn undo<T>(queue: &mut VecDeque<T>) {{ queue.pop_back(); }}
            fn count(node: &Node) {{ node.parts.len(); let = ; }}"
        );
        Project::with(&[("a.rs", &code)]).run(&[]).status == 2
    };
    assert!(is_parsed("type Parts = VecDeque<u64>;", "pop_front()"));
    assert!(!is_parsed("type Parts = Vec<u64>;", "first()"));
    assert!(is_parsed("type Parts = Vec<Part>; struct Part(Weak<Node>);", "remove(0)"));
    assert!(is_parsed("type Parts = Vec<Part>; struct Part(&'static Node);", "remove(0)"));
    assert!(is_parsed("type Parts = Arc<Mutex<Vec<Part>>>; struct Part(Node);", "lock().remove(0)"));
    assert!(!is_parsed("type Parts = Vec<Part>; enum Part { Leaf, Inner(Box<Node>) }", "remove(0)"));
}

#[test]
fn a_key_is_traced_no_further_than_its_first_part_that_cannot_repeat() {
    let is_parsed = |serial: &str| {
        let code = format!(
            "{CLIENT} pub struct Realm {{ number: u64 }}
            pub async fn ask(client: &Client, realm: &Realm, is_local: bool) {{
                client.call(if is_local {{ {serial} }} else {{ realm.number }}, same).await;
            }}
            fn found() -> Realm {{ let = ; Realm {{ number: 1 }} }}"
        );
        Project::with(&[("a.rs", &code)]).run(&["--select", "reused-id"]).status == 2
    };
    assert!(is_parsed("0"));
    assert!(!is_parsed("rand::random()"));
}

#[test]
fn a_wait_whose_timer_is_too_far_to_find_is_not_called_untimed() {
    let verdict = |size: usize, end: &str| {
        let layer = |it| format!("struct L{it}; impl Layer for L{it} {{ fn wrap<F>(&self, it: F) -> F {{ it }} }}");
        let (layers, steps) = (String::from_iter((0..size).map(layer)), "let it = layer.wrap(it);".repeat(size));
        let code = format!(
            "{CLIENT} trait Layer {{ fn wrap<F>(&self, it: F) -> F; }} {layers}
            pub async fn near(client: &Client) {{ timeout(LIMIT, client.call(next_id(), same)).await; }}
            async fn inner(client: &Client) {{ client.call(next_id(), same).await; }}
            pub async fn far(client: &Client, layer: &impl Layer) {{ let it = inner(client); {steps} {end}.await; }}"
        );
        let report = Project::with(&[("a.rs", &code)]).json(&["--list-stores", "--select", "all"]);
        let own = each(&report["stores"][0]["verdicts"]).find(|it| it["rule"] == "untimed-wait");
        text(&own.unwrap()["result"]).to_owned()
    };
    assert_eq!(verdict(1, "it"), "reported");
    assert_eq!(verdict(1, "timeout(LIMIT, it)"), "silent");
    assert_eq!(verdict(200, "timeout(LIMIT, it)"), "unknown");
}

#[test]
fn a_macro_may_be_named_after_the_one_that_it_wraps() {
    let code = format!(
        "{CLIENT}
        macro_rules! traced {{ ($it:expr) => {{ spans::traced!($it) }}; }}
        macro_rules! timed {{
            (@now $on:expr) => {{ timeout(LIMIT, $on.call(next_id(), same)).await }};
            ($on:expr) => {{ $crate::timed!(@now $on) }};
        }}
        pub async fn ask(client: &Client) {{ traced!(1); timed!(client); }}"
    );
    assert_eq!(rules_reported(&code), ["stale-waiter"]);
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

/// A caller in another module puts a timeout around `client.call(..)`.
fn with_caller(items: &str, parameter: &str, client: &str) -> String {
    let others = namesake_callers();
    format!(
        "pub mod rpc {{ {} }}
        pub struct Phone;
        impl Phone {{ pub fn call(&self, _: u8, _: u8) {{}} pub fn line(&self) {{}} }}
        {others}
        {items}
        pub async fn timed(it: &{parameter}) {{ let _ = timeout(LIMIT, {client}.call(next_id(), same)).await; }}",
        CLIENT.replace("async fn", "pub async fn")
    )
}

#[test]
fn a_wrapper_may_share_its_name() {
    let wrapper = |name: &str, inner: &str| {
        format!(
            "pub struct {name}({inner});
            impl Deref for {name} {{ type Target = {inner}; fn deref(&self) -> &Self::Target {{ &self.0 }} }}
            pub struct State {{ pub link: {name} }}"
        )
    };
    for items in [
        wrapper("Handle", "rpc::Client"),
        wrapper("Client", "rpc::Client"),
        format!("use rpc::Client as Inner; {}", wrapper("Client", "Inner")),
        format!("mod a {{ {} }} {}", wrapper("Handle", "crate::rpc::Client"), wrapper("Handle", "a::Handle")),
    ] {
        assert_eq!(rules_reported(&with_caller(&items, "State", "it.link")), ["stale-waiter"], "{items}");
    }
}

#[test]
fn a_provided_method_gives_its_trait_to_whoever_has_an_implementor() {
    let items = "
        pub trait Rpc {
            async fn call(&self, id: u64, check: Check) -> Option<u64>;
            fn line(&self) -> Box<dyn Rpc> { connect() }
        }
        pub struct Proxy;
        impl Rpc for Proxy { async fn call(&self, _: u64, _: Check) -> Option<u64> { None } }";
    let code = with_caller(items, "Proxy", "it.line()")
        .replace("impl Client {\n    pub async", "impl crate::Rpc for Client {\n    async")
        .replace("    pub fn on_reply", "} impl Client { pub fn on_reply");
    assert_eq!(rules_reported(&code), ["stale-waiter"]);
}

#[test]
fn a_name_is_followed_through_any_number_of_renames() {
    let pool = "
        pub struct Pool { gate: Semaphore }
        impl Pool {
            pub fn new(max_concurrent: usize) -> Self { Pool { gate: Semaphore::new(max_concurrent) } }
            pub async fn run(&self) { let _permit = self.gate.acquire().await; work().await; }
        }
        pub fn start() -> impl Sized { Jobs::new(1) }";
    for names in [
        "type Jobs = Pool;",
        "use Pool as Raw; type Jobs = Raw;",
        "type Raw = Pool; use Raw as Jobs;",
        "use Pool as A; use A as B; use B as Jobs;",
    ] {
        assert_eq!(rules_reported(&format!("{names}{pool}")), ["unexplained-serial-limit"], "{names}");
    }
}

#[test]
fn a_macro_is_expanded_under_the_name_that_an_import_gives_it() {
    let code = format!(
        "{CLIENT}
        macro_rules! __timed {{ ($on:expr) => {{ timeout(LIMIT, $on.call(next_id(), same)).await }}; }}
        use limited as timed;
        use __timed as limited;
        pub async fn ask(client: &Client) {{ let _ = timed!(client); }}"
    );
    assert_eq!(rules_reported(&code), ["stale-waiter"]);
}

#[test]
fn privacy_hides_nothing_from_a_file_whose_module_is_not_known() {
    let root = format!("mod rpc {{ {CLIENT} include!(concat!(env!(\"SOURCES\"), \"/timed.rs\")); }}");
    let caller = "pub async fn timed(it: &crate::rpc::Client) { timeout(LIMIT, it.call(next_id(), same)).await; }";
    for files in [vec![("src/timed.rs", caller)], vec![("src/timed.rs", "mod inner;"), ("src/timed/inner.rs", caller)]]
    {
        let project = Project::package(&files);
        project.write("src/lib.rs", &root);
        let report = project.json(&[]);
        let rules: Vec<_> = each(&report["findings"]).map(|it| text(&it["rule"])).collect();
        assert_eq!(rules, ["stale-waiter"], "{files:?}");
    }
}

#[test]
fn a_namesake_makes_no_fault_of_a_timed_call_on_a_receiver_of_unknown_type() {
    let phone = "pub struct Phone; impl Phone { async fn call(&self, number: u64, tries: u8) {} }";
    let reported = |caller: &str| rules_reported(&format!("{CLIENT} {phone} {caller}"));
    let helper = "async fn ask(pool: &pools::Pool) { pool.lease().call(next_id(), same).await; }";
    for timed in [
        "pub async fn timed(pool: &pools::Pool) { timeout(LIMIT, pool.lease().call(next_id(), same)).await; }",
        &format!("{helper} pub async fn timed(pool: &pools::Pool) {{ timeout(LIMIT, ask(pool)).await; }}"),
    ] {
        assert_eq!(reported(timed), [""; 0], "{timed}");
    }
    for other in [
        helper,
        "pub async fn timed(phone: &Phone) { timeout(LIMIT, phone.call(1, 2)).await; }",
        "pub async fn timed(line: &lines::Line) { timeout(LIMIT, line.call(1, 2)).await; }",
        "pub async fn timed(pool: &pools::Pool) { timeout(LIMIT, pool.lease().call(1)).await; }",
        "pub async fn timed() { timeout(LIMIT, sql::query(TEXT).bind(1).call(1, 2)).await; }",
    ] {
        assert_eq!(reported(other), ["resolver-without-timeout"], "{other}");
    }
}

#[test]
fn whether_a_local_is_a_store_does_not_turn_on_what_was_parsed() {
    let helpers = "
        type Waiters = HashMap<u64, oneshot::Sender<u64>>;
        fn ask(waiters: &mut Waiters, link: &UdpSocket, tx: oneshot::Sender<u64>) { waiters.insert(0, tx); link.send(ASK); }
        fn settle(waiters: &mut Waiters, link: &UdpSocket) { waiters.remove(&link.recv(BUFFER)).map(|it| it.send(1)); }";
    let run = |steps: &str| {
        let start = "pub fn run(link: UdpSocket, tx: oneshot::Sender<u64>) { let mut waiters = Waiters::new();";
        rules_reported(&format!("{helpers} {start} ask(&mut waiters, &link, tx); {steps} }}"))
    };
    assert_eq!(run("loop { settle(&mut waiters, &link); }"), ["resolver-without-timeout"]);
    assert!(run("settle(&mut waiters, &link);").is_empty());

    let shared = "pub fn ask(link: Link, tx: oneshot::Sender<u64>) {
        let slot = Arc::new(Mutex::new(None::<oneshot::Sender<u64>>));
        slot.lock().unwrap().replace(tx);
        link.send(ASK, slot);
    }";
    assert!(rules_reported(shared).is_empty());
}

#[test]
fn a_store_is_not_followed_into_a_clone_or_a_value_of_another_type() {
    let is_parsed = |value: &str, kept_as: &str| {
        let code = format!(
            "pub struct Log {{ lines: VecDeque<u64> }}
            pub struct Size(u64);
            pub struct View {{ shown: {kept_as} }}
            impl Log {{
                pub fn undo(&mut self) {{ self.lines.pop_back(); }}
                pub fn view(self) -> View {{ View {{ shown: {value} }} }}
            }}
            pub fn draw(view: &View) {{ view.shown; let; }}"
        );
        each(&Project::with(&[("a.rs", &code)]).json(&[])["errors"]).count() > 0
    };
    assert!(is_parsed("self.lines", "other::Queue"));
    assert!(!is_parsed("self.lines.clone()", "other::Queue"));
    assert!(is_parsed("self.lines.measured()", "other::Size"));
    assert!(!is_parsed("self.lines.measured()", "Size"));
}

#[test]
fn a_block_that_is_given_to_a_macro_can_end_a_statement() {
    let wrapper = "macro_rules! after { ($step:expr, $call:expr) => {{ $step timeout(LIMIT, $call).await }}; }";
    let caller = "async fn timed(client: &Client) { after!({ prepare(); }, client.call(next_id(), same)); }";
    assert_eq!(rules_reported(&format!("{CLIENT} {wrapper} {caller}")), ["stale-waiter"]);
}

#[test]
fn a_one_is_found_without_its_digit() {
    let code = "pub struct Options { concurrency: NonZeroUsize }
        pub fn options() -> Options { Options { concurrency: NonZeroUsize::MIN } }";
    assert_eq!(rules_reported(code), ["unexplained-serial-limit"]);
}
