//! Runs three pairs of fixtures on a paused clock, to show that the faults which the lifecycle rules report are real,
//! and that their remedies work.

#[path = "../common/mod.rs"]
mod common;
mod dispatcher_deadlock;
mod send_before_register;
mod stranded_waiters;

use std::time::Duration;

use tokio::sync::mpsc::{UnboundedSender, unbounded_channel};
use tokio::time::{Instant, sleep};

/// A peer that answers each request with its text in capitals, after some seconds.
fn peer<Frame: Send + 'static>(
    seconds: u64,
    frames: UnboundedSender<Frame>,
    reply: fn(u64, String) -> Frame,
) -> UnboundedSender<(u64, String)> {
    let (wire, mut requests) = unbounded_channel::<(u64, String)>();
    tokio::spawn(async move {
        while let Some((id, request)) = requests.recv().await {
            let frames = frames.clone();
            tokio::spawn(async move {
                sleep(Duration::from_secs(seconds)).await;
                let _ = frames.send(reply(id, request.to_uppercase()));
            });
        }
    });
    wire
}

/// What a caller gets, and after how long on the paused clock.
async fn outcome(call: impl Future<Output = Result<String, &'static str>>) -> String {
    let start = Instant::now();
    let text = call.await.unwrap_or_else(str::to_owned);
    format!("{text} after {}s", start.elapsed().as_secs())
}

/// The faulty fixture has this one finding, and its twin has none.
fn assert_told_apart(rule: &str, fixture: &str) {
    let project = common::unmarked_fixtures(|text| text);
    let rules_in = |suffix: &str| {
        let sites = project.sites(&["--select", "all", &format!("{rule}/{fixture}{suffix}.rs")]);
        sites.iter().map(|site| site.split_once(' ').unwrap().1.to_owned()).collect::<Vec<_>>()
    };
    assert_eq!(rules_in(""), [rule]);
    assert_eq!(rules_in("_fixed"), [""; 0]);
}
