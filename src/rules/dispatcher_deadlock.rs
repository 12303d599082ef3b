use super::verdict::some;
use super::{Draft, Verdict};
use crate::protocol::{Model, Store};

pub fn check<'p>(_: &'p Model<'p>, store: &'p Store<'p>) -> Verdict {
    store.require_peer()?;
    let ways = some(store.waits_of_dispatcher(), "its dispatcher never waits on it")?;
    let takes = || store.replies().take(1).map(|take| take.at.label("only this could deliver the reply"));
    let wait = ways[0].last().map(|it| it.label("waits for a reply"));
    let calls = ways[0].iter().rev().skip(1).rev().map(|it| it.label("runs on the dispatcher's task"));
    Ok(vec![Draft {
        message: format!("the task that completes `{}` waits on it", store.name()),
        sites: ways.iter().map(|way| way[0].label("no reply is read until this returns")).collect(),
        related: wait.clone().into_iter().chain(takes()).collect(),
        steps: calls.chain(wait).chain(takes()).collect(),
        note: "the wait hangs or times out, and so does every other request meanwhile".into(),
        help: vec!["spawn the call, so that the dispatcher goes on reading".into()],
        ..Draft::about(store)
    }])
}
