use super::verdict::{require, some};
use super::{Draft, Verdict};
use crate::protocol::{Model, Store};

pub fn check<'p>(_: &'p Model<'p>, store: &'p Store<'p>) -> Verdict {
    store.require_peer()?;
    store.require_all_in_sight()?;
    require(store.outlives_failed_sends(), "nothing shows that it outlives a failed send")?;

    let leaks = some(
        store.puts().iter().filter_map(|put| Some((put, store.leak(put)?))),
        "after a failed send, its own path, a drop guard, a sweep or a reaper removes the entry",
    )?;
    let (put, first) = leaks[0];
    Ok(vec![Draft {
        message: format!("a failed send leaves its waiter in `{}`", store.name()),
        sites: leaks.iter().map(|(_, leak)| leak.failing.label("if this fails, the entry stays")).collect(),
        related: vec![put.site.label("the waiter is stored first")],
        steps: vec![
            put.site.label("the waiter is stored"),
            first.failing.label("the request cannot be sent"),
            first.exit.label("the function leaves"),
        ],
        note: match store.is_keyed() {
            true => "each failure leaks an entry, which can also swallow a later reply with the same key".into(),
            false => "the dead entry takes the next caller's reply, and every later one is off by one".into(),
        },
        help: vec!["remove the entry when the send fails, or in a drop guard".into()],
        ..Draft::about(store)
    }])
}
