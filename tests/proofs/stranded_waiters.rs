//! The connection goes while a request is in flight.

#[rustfmt::skip]
#[path = "../../fixtures/stranded-waiters/render_farm.rs"]
mod faulty;
#[rustfmt::skip]
#[path = "../../fixtures/stranded-waiters/render_farm_fixed.rs"]
mod fixed;

use std::time::Duration;

use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};

use crate::{assert_told_apart, outcome, peer};

type Link = (UnboundedSender<(u64, String)>, UnboundedReceiver<(u64, String)>);

fn steady_link() -> Link {
    let (frames, replies) = unbounded_channel();
    (peer(5, frames, |id, image| (id, image)), replies)
}

/// The peer takes one request, and hangs up two seconds later.
fn link_that_breaks() -> Link {
    let ((wire, mut requests), (frames, replies)) = (unbounded_channel(), unbounded_channel());
    tokio::spawn(async move {
        requests.recv().await;
        tokio::time::sleep(Duration::from_secs(2)).await;
        drop(frames);
    });
    (wire, replies)
}

#[tokio::test(start_paused = true)]
async fn both_work_while_the_connection_holds() {
    let (wire, replies) = steady_link();
    assert_eq!(outcome(faulty::Farm::connect(wire, replies).render("teapot")).await, "TEAPOT after 5s");
    let (wire, replies) = steady_link();
    assert_eq!(outcome(fixed::Farm::connect(wire, replies).render("teapot")).await, "TEAPOT after 5s");
}

#[tokio::test(start_paused = true)]
async fn faulty_sits_out_its_whole_timeout_on_a_dead_connection() {
    let (wire, replies) = link_that_breaks();
    assert_eq!(outcome(faulty::Farm::connect(wire, replies).render("teapot")).await, "timed out after 3600s");
}

#[tokio::test(start_paused = true)]
async fn fixed_fails_as_soon_as_the_connection_goes() {
    let (wire, replies) = link_that_breaks();
    assert_eq!(outcome(fixed::Farm::connect(wire, replies).render("teapot")).await, "disconnected after 2s");
}

#[test]
fn serialcheck_tells_them_apart() {
    assert_told_apart("stranded-waiters", "render_farm");
}
