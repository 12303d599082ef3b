//! Code that looks like one of a rule's exceptions, and is none, or the other way round.

mod common;

use common::{Project, each, text};

const CLIENT: &str = "
pub struct Client { pending: Mutex<HashMap<u64, oneshot::Sender<()>>>, socket: UdpSocket, last: Cell<u64> }
impl Client {
    fn claim(&self, id: u64) -> Option<oneshot::Sender<()>> { self.pending.lock().unwrap().remove(&id) }
    pub async fn listen(&self, mut link: TcpStream) {
        while let Ok(id) = link.read_u64().await { self.claim(id).map(|it| it.send(())); }
    }
}";

fn reports(rule: &str, code: &str) -> bool {
    let report = Project::with(&[("a.rs", code)]).json(&["--select", rule]);
    assert_eq!(each(&report["errors"]).count(), 0, "{code}");
    each(&report["findings"]).any(|it| text(&it["rule"]) == rule)
}

fn caller(before: &str, after: &str) -> String {
    format!(
        "{CLIENT} pub async fn call(client: Arc<Client>, id: u64) {{
            let (tx, mut rx) = oneshot::channel();
            {before}
            client.pending.lock().unwrap().insert(id, tx);
            {after}
        }}"
    )
}

#[test]
fn a_sleeping_task_ends_a_wait_only_if_it_removes_that_key() {
    let hangs = |then: &str| {
        let after =
            format!("spawn(async move {{ sleep(PAUSE).await; {then}; }}); client.socket.send(ASK).await; rx.await;");
        reports("resolver-without-timeout", &caller("", &after))
    };
    assert!(!hangs("client.claim(id)"));
    assert!(hangs("client.claim(0)"));
    assert!(hangs("client.pending.lock().unwrap().clear()"));
}

#[test]
fn an_acknowledgement_that_is_raced_with_resending_is_no_stop_signal() {
    let after = "let mut ticks = interval(PAUSE);
        loop { select! { _ = &mut rx => return, _ = ticks.tick() => { client.socket.send(ASK).await; } } }";
    assert!(reports("resolver-without-timeout", &caller("", after)));
}

#[test]
fn a_cell_gives_an_id_twice_only_if_a_wait_comes_before_its_write() {
    let repeats = |making: &str| {
        let code = caller("let id = client.fresh().await;", "client.socket.send(ASK).await; rx.await;");
        reports("reused-id", &format!("{code} impl Client {{ async fn fresh(&self) -> u64 {{ {making} }} }}"))
    };
    assert!(repeats("let id = self.last.get(); select! { _ = a() => {}, _ = b() => {} } self.last.set(id + 1); id"));
    assert!(!repeats("self.last.set(self.last.get() + 1); let id = self.last.get(); pause().await; id"));
}

#[test]
fn a_lazy_semaphore_is_no_fallback_and_is_explained_on_its_field() {
    let is_reported = |comment: &str| {
        let code = format!(
            "pub struct Printer {{\n{comment}\ngate: OnceLock<Arc<Semaphore>> }}
            impl Printer {{ fn gate(&self) {{ self.gate.get_or_init(|| Arc::new(Semaphore::new(1))); }} }}"
        );
        reports("unexplained-serial-limit", &code)
    };
    assert!(is_reported(""));
    assert!(!is_reported("// The firmware mixes up the pages of two jobs."));
}

#[test]
fn an_outbox_that_gives_back_what_was_acknowledged_is_no_pool() {
    let code = "
        pub struct Outbox<T> { unacknowledged: VecDeque<(T, oneshot::Sender<()>)>, link: TcpStream }
        impl<T: Encode> Outbox<T> {
            pub async fn publish(&mut self, message: T, done: oneshot::Sender<()>) {
                self.link.write_all(message.bytes()).await;
                self.unacknowledged.push_back((message, done));
            }
            fn settle(&mut self) -> Option<T> {
                let (message, done) = self.unacknowledged.pop_front()?;
                done.send(());
                Some(message)
            }
            pub async fn listen(&mut self) { while self.link.read_u8().await.is_ok() { self.settle(); } }
        }";
    assert!(reports("positional-reply", code));
}

#[test]
fn a_slot_may_start_with_the_first_request() {
    let code = "
        pub struct Request { body: Vec<u8>, answer: oneshot::Sender<u32> }
        pub async fn ask(to: &mpsc::Sender<Request>, body: Vec<u8>) {
            let (answer, reply) = oneshot::channel();
            to.send(Request { body, answer }).await;
            reply.await;
        }
        pub async fn run(mut inbox: mpsc::Receiver<Request>, mut link: TcpStream) {
            let mut current: Option<Request> = inbox.recv().await;
            loop { select! {
                Some(next) = inbox.recv() => { link.write_all(&next.body).await; current = Some(next); }
                Ok(reply) = link.read_u32() => { current.take().map(|it| it.answer.send(reply)); }
            } }
        }";
    assert!(reports("overwritten-waiter", code));
}

#[test]
fn a_rollback_that_looks_at_the_length_is_no_eviction() {
    let code = "
        pub struct Link { sent: Mutex<VecDeque<u64>>, socket: UdpSocket }
        impl Link {
            pub async fn send(&self, id: u64) {
                let before = self.sent.lock().unwrap().len();
                self.sent.lock().unwrap().push_back(id);
                if self.socket.send(ASK).await.is_err() {
                    let mut sent = self.sent.lock().unwrap();
                    if sent.len() > before { sent.pop_back(); }
                }
            }
            pub fn on_reply(&self, reply: Result<u8, Error>) {
                if reply.is_ok() { self.sent.lock().unwrap().pop_front(); }
            }
        }";
    assert!(reports("mismatched-pop", code));
}

#[test]
fn a_promise_has_a_waker_and_a_value_that_the_woken_can_see() {
    let is_store = |fields: &str| {
        let code = format!("pub struct Entry {{ {fields} }} pub struct Table {{ all: HashMap<u64, Arc<Entry>> }}");
        each(&Project::with(&[("a.rs", &code)]).json(&["--list-stores"])["stores"]).count() == 1
    };
    assert!(is_store("value: Mutex<Option<u32>>, waker: Arc<AtomicWaker>"));
    assert!(!is_store("value: Option<u32>, waker: Arc<Notify>"));
    assert!(!is_store("value: Option<u32>, exited: watch::Sender<bool>"));
}

#[test]
fn a_channel_in_a_test_changes_no_verdict_whichever_rules_run() {
    let code = "
        pub struct Link { done: Option<oneshot::Sender<u8>>, socket: UdpSocket }
        impl Link {
            pub fn ask(&mut self, done: oneshot::Sender<u8>) { self.socket.send(ASK); self.done = Some(done); }
            pub fn on_reply(&mut self, reply: u8) { self.done.take().map(|it| it.send(reply)); }
        }
        #[cfg(test)]
        mod tests { struct Bench { links: Vec<super::Link> } }";
    for selection in ["overwritten-waiter", "all"] {
        let report = Project::with(&[("a.rs", code)]).json(&["--select", selection]);
        assert!(each(&report["findings"]).any(|it| text(&it["rule"]) == "overwritten-waiter"), "{selection}");
    }
}
