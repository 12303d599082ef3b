//! The client whose finding the README shows.

use std::collections::HashMap;
use std::sync::Mutex;

use tokio::sync::{mpsc, oneshot};

pub struct Client {
    pending: Mutex<HashMap<u64, oneshot::Sender<String>>>,
    wire: mpsc::UnboundedSender<(u64, String)>,
}

impl Client {
    pub async fn call(&self, id: u64, request: String) -> Option<String> {
        let (waiter, reply) = oneshot::channel();
        self.pending.lock().unwrap().insert(id, waiter);
        if self.wire.send((id, request)).is_err() {
            self.pending.lock().unwrap().remove(&id);
        }
        reply.await.ok()
    }

    pub fn on_reply(&self, id: u64, reply: String) {
        if let Some(waiter) = self.pending.lock().unwrap().remove(&id) {
            let _ = waiter.send(reply);
        }
    }
}
