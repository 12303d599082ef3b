use super::phrases::pushes;
use super::verdict::some;
use super::{Draft, Verdict};
use crate::protocol::{Model, Store};

pub fn check<'p>(_: &'p Model<'p>, store: &'p Store<'p>) -> Verdict {
    store.require_peer()?;
    let panics = some(store.stray_reply_panics(), "a reply that finds no waiter does not panic")?;
    Ok(vec![Draft {
        message: format!("a reply that finds no waiter in `{}` panics", store.name()),
        sites: panics.into_iter().map(|it| it.label("panics if nobody is waiting")).collect(),
        related: pushes(store).collect(),
        note: "one duplicate, unrequested or late reply kills the dispatcher, and every waiter with it".into(),
        help: vec!["log the stray reply and go on, or return an error that closes the connection".into()],
        ..Draft::about(store)
    }])
}
