use super::Draft;
use super::phrases::time;
use crate::protocol::Model;

/// A loaded CI machine can stall a thread for most of this.
const SAFE_MARGIN: f64 = 1.0;
const LATCH: &str = "hold the stub on a latch until the test has seen the timeout";

pub fn check<'p>(model: &'p Model<'p>) -> Vec<Draft> {
    let drafts = model.tests().flat_map(|test| test.races()).filter_map(|(timeout, delay)| {
        let (long, short) = (timeout.time.max(delay.time), timeout.time.min(delay.time));
        (long - short < SAFE_MARGIN).then(|| Draft {
            message: format!(
                "this test races a delay against a timeout: {} - {} = {}",
                time(long),
                time(short),
                time(long - short)
            ),
            related: vec![delay.at.label(format!("delay of {}", time(delay.time)))],
            note: "a stall as long as the margin changes the result; a wider margin makes that rarer, not impossible"
                .into(),
            help: match delay.blocks_thread() {
                true => vec![LATCH.into()],
                false => vec!["pause the clock: #[tokio::test(start_paused = true)]".into(), format!("or {LATCH}")],
            },
            ..Draft::at(timeout.at, format!("timeout of {}", time(timeout.time)))
        })
    });
    drafts.collect()
}
