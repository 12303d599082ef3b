use super::phrases::pushes;
use super::verdict::some;
use super::{Draft, Verdict};
use crate::protocol::{Model, Store};

pub fn check<'p>(model: &'p Model<'p>, store: &'p Store<'p>) -> Verdict {
    store.require_pairing()?;
    let pops = some(store.positional_replies(), "no reply is handed out by position")?;
    let which = if pops
        .iter()
        .min_by_key(|it| it.at.location())
        .and_then(|it| it.end())
        .is_some_and(|end| store.is_oldest(end))
    {
        "oldest"
    } else {
        "newest"
    };
    let draft = Draft {
        message: format!("a reply goes to the {which} waiter in `{}`, whoever asked for it", store.name()),
        sites: pops.iter().map(|pop| pop.at.label("picks the waiter by position")).collect(),
        related: pushes(store).collect(),
        note: "with two requests in flight, a reply that is early, lost or extra reaches the wrong caller".into(),
        help: vec!["send an id with each request, and find the waiter by the id in its reply".into()],
        ..Draft::about(store)
    };
    Ok(vec![draft.hidden_by_limit(model, store, "positional-reply")])
}
