use super::verdict::some;
use super::{Draft, Verdict};
use crate::protocol::{Model, Store};

pub fn check<'p>(_: &'p Model<'p>, store: &'p Store<'p>) -> Verdict {
    store.require_pairing()?;
    let exits = some(store.gone_waiter_exits(), "the dispatcher goes on when a waiter has gone")?;
    let wait = some(store.impatient_wait(), "no caller in sight can give up its wait")?[0];
    Ok(vec![Draft {
        message: format!("a waiter in `{}` that has gone ends the dispatcher", store.name()),
        sites: exits.into_iter().map(|it| it.label("happens if the caller no longer waits")).collect(),
        related: vec![wait.label("this wait can be given up")],
        note: "one impatient caller kills the dispatcher for all".into(),
        help: vec!["ignore or log the failure to complete, and go on".into()],
        ..Draft::about(store)
    }])
}
