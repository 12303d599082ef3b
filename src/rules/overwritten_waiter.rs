use super::verdict::some;
use super::{Draft, Verdict};
use crate::protocol::{Model, Store};

pub fn check<'p>(model: &'p Model<'p>, store: &'p Store<'p>) -> Verdict {
    store.require_pairing()?;
    let puts = some(store.puts().iter().filter(|put| store.may_overwrite(put)), "no put can replace a waiter")?;
    let draft = Draft {
        message: format!("`{}` is filled while it may still hold another request's waiter", store.name()),
        sites: puts.iter().map(|put| put.site.label("replaces whoever waits there")).collect(),
        related: store.replies().take(1).map(|take| take.at.label("the next reply goes to whoever is there")).collect(),
        note: "with two requests in flight, the first caller is dropped and the second gets its reply".into(),
        help: vec![
            "refuse or queue the request while the place is taken".into(),
            "or hold a lock from here until the reply".into(),
        ],
        ..Draft::about(store)
    };
    Ok(vec![draft.hidden_by_limit(model, store, "overwritten-waiter")])
}
