use super::{Draft, Label};
use crate::protocol::Model;

pub fn check<'p>(model: &'p Model<'p>) -> Vec<Draft> {
    let timeouts = model.timeout_constants();
    let uses = model.tests().flat_map(|test| test.waits_on(&timeouts));
    let drafts = uses.map(|(used, constant)| Draft {
        message: format!("this test waits on `{}`, which production uses too", constant.name()),
        related: vec![Label::new(constant.location(), "users wait this long as well")],
        note: "raising it to calm a flaky test lengthens every user's worst wait".into(),
        help: vec![
            "pause the clock: #[tokio::test(start_paused = true)]".into(),
            "or pass the timeout in, and give the test a value of its own".into(),
        ],
        ..Draft::at(used, "waits on the wall clock")
    });
    drafts.collect()
}
