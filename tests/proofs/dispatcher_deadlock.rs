//! An event's handler makes a request on the connection that the event came from.

#[rustfmt::skip]
#[path = "../../fixtures/dispatcher-deadlock/mail_watcher.rs"]
mod faulty;
#[rustfmt::skip]
#[path = "../../fixtures/dispatcher-deadlock/mail_watcher_fixed.rs"]
mod fixed;

use tokio::sync::mpsc::unbounded_channel;

use crate::{assert_told_apart, outcome, peer};

/// Announces some new letters and fetches an old one. Gives what that caller gets, and then what the screen shows.
macro_rules! fetch_after {
    ($client:ident, $announced:expr) => {{
        let ((frames, inbox), (screen, mut shown)) = (unbounded_channel(), unbounded_channel());
        let announced: &[&str] = &$announced;
        announced.iter().for_each(|it| assert!(frames.send($client::Frame::NewMail(it.to_string())).is_ok()));
        let mailbox = $client::Mailbox::connect(peer(1, frames, $client::Frame::Reply), inbox, screen);
        let mut outcomes = vec![outcome(mailbox.fetch("old")).await];
        for _ in announced {
            outcomes.push(shown.recv().await.unwrap().unwrap_or_else(str::to_owned));
        }
        outcomes
    }};
}

#[tokio::test(start_paused = true)]
async fn both_work_while_no_mail_comes() {
    assert_eq!(fetch_after!(faulty, []), ["OLD after 1s"]);
    assert_eq!(fetch_after!(fixed, []), ["OLD after 1s"]);
}

#[tokio::test(start_paused = true)]
async fn faulty_times_out_in_each_handler_and_holds_up_other_callers() {
    assert_eq!(fetch_after!(faulty, ["new", "new"]), ["timed out after 30s", "timed out", "timed out"]);
}

#[tokio::test(start_paused = true)]
async fn fixed_answers_handlers_and_callers_alike() {
    assert_eq!(fetch_after!(fixed, ["new", "new"]), ["OLD after 1s", "NEW", "NEW"]);
}

#[test]
fn serialcheck_tells_them_apart() {
    assert_told_apart("dispatcher-deadlock", "mail_watcher");
}
