use super::Draft;
use crate::protocol::Model;

pub fn check<'p>(model: &'p Model<'p>) -> Vec<Draft> {
    let pairs = model.tests().flat_map(|test| test.sleeps_before_assertions());
    let drafts = pairs.map(|(sleep, assertion)| Draft {
        message: "this test sleeps on the wall clock, then asserts".into(),
        related: vec![assertion.label("fails if the work is not done by then")],
        note: "on a busy machine the sleep ends first, and a longer one only makes that rarer".into(),
        help: vec![
            "wait for the event itself, with a channel or a latch, or poll until a deadline".into(),
            "or, for tokio's timers, pause the clock: #[tokio::test(start_paused = true)]".into(),
        ],
        ..Draft::at(sleep, "hopes that this is long enough")
    });
    drafts.collect()
}
