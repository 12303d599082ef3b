//! A reply comes while its caller is held up just after the send. On threads, the scheduler alone can do that.

#[rustfmt::skip]
#[path = "../../fixtures/send-before-register/price_desk.rs"]
mod faulty;
#[rustfmt::skip]
#[path = "../../fixtures/send-before-register/price_desk_fixed.rs"]
mod fixed;

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::mpsc::{self, UnboundedReceiver, UnboundedSender, unbounded_channel};

use crate::{assert_told_apart, outcome, peer};

type Connect<Desk> =
    fn(UnboundedSender<(u64, String)>, UnboundedReceiver<(u64, String)>, mpsc::Sender<&'static str>) -> Arc<Desk>;

/// Its journal is full for the first two seconds.
fn desk<Desk>(connect: Connect<Desk>, reply_seconds: u64) -> Arc<Desk> {
    let ((frames, replies), (journal, mut entries)) = (unbounded_channel(), mpsc::channel(1));
    journal.try_send("opened").unwrap();
    tokio::spawn(async move {
        tokio::time::sleep(Duration::from_secs(2)).await;
        while entries.recv().await.is_some() {}
    });
    connect(peer(reply_seconds, frames, |id, price| (id, price)), replies, journal)
}

#[tokio::test(start_paused = true)]
async fn both_work_with_a_slow_peer() {
    assert_eq!(outcome(desk(faulty::Desk::connect, 3).quote("acme")).await, "ACME after 3s");
    assert_eq!(outcome(desk(fixed::Desk::connect, 3).quote("acme")).await, "ACME after 3s");
}

#[tokio::test(start_paused = true)]
async fn faulty_loses_a_fast_reply() {
    assert_eq!(outcome(desk(faulty::Desk::connect, 1).quote("acme")).await, "timed out after 32s");
}

#[tokio::test(start_paused = true)]
async fn fixed_keeps_a_fast_reply() {
    assert_eq!(outcome(desk(fixed::Desk::connect, 1).quote("acme")).await, "ACME after 2s");
}

#[test]
fn serialcheck_tells_them_apart() {
    assert_told_apart("send-before-register", "price_desk");
}
