use super::phrases::pushes;
use super::verdict::{absent, require, some};
use super::{Draft, Verdict};
use crate::protocol::{Model, Store};

pub fn check<'p>(_: &'p Model<'p>, store: &'p Store<'p>) -> Verdict {
    store.require_peer()?;
    require(store.is_keyed(), "a dead entry keeps a queue's replies aligned, and the next request replaces a slot's")?;
    require(store.waits().timers().next().is_some(), "no wait on it in sight has a timeout")?;
    absent(store.standing_cleanup(), "a drop guard, a sweep or a reaper removes abandoned entries")?;
    let timers = store.ways_past_cleanup().into_iter().filter_map(|(timer, way)| way.and(Some(timer)));
    let leaking = some(timers, "every timeout leads to the removal of its entry")?;
    let in_helpers = leaking.iter().map(|timer| timer.at.label("the timeout itself"));
    Ok(vec![Draft {
        message: format!("a timeout ends the wait, but leaves its entry in `{}`", store.name()),
        sites: leaking.iter().map(|timer| timer.site().label("nothing removes the entry after this fires")).collect(),
        related: pushes(store).chain(in_helpers).collect(),
        note: "each lost reply leaks an entry, which can also swallow a later reply with the same key".into(),
        help: vec![
            "remove the entry on the timeout path, or in a drop guard, which covers cancellation too".into(),
            "or sweep out the senders that are closed".into(),
        ],
        ..Draft::about(store)
    }])
}
