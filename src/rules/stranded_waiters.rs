use super::verdict::{require, some};
use super::{Draft, Verdict};
use crate::protocol::{Model, Store};

pub fn check<'p>(_: &'p Model<'p>, store: &'p Store<'p>) -> Verdict {
    store.require_peer()?;
    store.require_all_in_sight()?;
    some(store.dispatchers(), "no loop in sight reads its replies")?;
    require(store.waits().race.is_none(), "its waits also end on another signal")?;
    let wait = some(store.puts().iter().filter(|put| store.is_awaited(put)), "nothing waits on its entries")?[0];
    let [read, exit, end] =
        some(store.stranding_exit(), "every way out of its dispatcher fails or drops the waiters")?[0];
    Ok(vec![Draft {
        message: format!("the dispatcher ends, and nothing fails the waiters in `{}`", store.name()),
        sites: vec![exit.label("no reply is delivered after this")],
        related: store.waits_on(wait).take(1).map(|it| it.at.label("goes on waiting")).collect(),
        steps: vec![
            read.label("the source ends or fails"),
            exit.label("the loop is left"),
            end.label("the entries are still there"),
        ],
        note: "after a disconnect, every caller in flight hangs, or sits out its whole timeout".into(),
        help: vec!["clear or drain the store on every way out of the loop, or in a drop guard".into()],
        ..Draft::about(store)
    }])
}
