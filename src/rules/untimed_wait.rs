use super::verdict::{absent, require, some};
use super::{Draft, Verdict};
use crate::protocol::{Model, Point, Shape, Store};

pub fn check<'p>(_: &'p Model<'p>, store: &'p Store<'p>) -> Verdict {
    store.require_peer()?;
    require(store.shape != Shape::Slot, "a slot's waits are for different things")?;
    let timer = some(store.waits().timers(), "no wait on it in sight has a timeout")?[0];
    require(!store.waits_for_person(), "it waits for a person")?;
    absent(store.entry_time_limit(), "a reaper or a stored deadline ends its waits")?;
    let draft = |wait: Point<'p>| Draft {
        message: format!("other waits on `{}` have a timeout, and this one has none", store.name()),
        sites: vec![wait.anchor().label("nothing ends this wait if its reply never comes")],
        related: vec![timer.site().label("this one has a timeout")],
        note: "one lost reply hangs this caller for ever, with no error".into(),
        help: vec!["put a timeout around it too, or move the timeout to where all the waits pass".into()],
        ..Draft::about(store)
    };
    Ok(some(store.untimed_waits(), "all of its waits have a timeout, or leave the choice to their caller")?
        .into_iter()
        .map(draft)
        .collect())
}
