use super::verdict::some;
use super::{Draft, Label, Verdict};
use crate::protocol::{IgnoredId, Model, Store};

pub fn check<'p>(model: &'p Model<'p>, store: &'p Store<'p>) -> Verdict {
    store.require_pairing()?;
    let ignoring = some(model.ids_ignored_by(store), "no reply carries an id that goes unused")?;
    let sites = ignoring.iter().map(|(take, _)| take.at.label("picks a waiter without the id")).collect();
    let draft = describe(Draft { sites, ..Draft::about(store) }, &ignoring[0].1, "find the waiter by the reply's id");
    Ok(vec![draft.hidden_by_limit(model, store, "ignored-correlation-id")])
}

pub fn check_code<'p>(model: &'p Model<'p>) -> Vec<Draft> {
    let drafts = model.blind_exchanges().into_iter().map(|(exchange, id)| {
        let draft = Draft::at(exchange.step, "takes the next message, whatever its id");
        describe(draft, &id, "read until a reply has this request's id, and skip the others")
    });
    drafts.collect()
}

fn describe(draft: Draft, id: &IgnoredId, help: &str) -> Draft {
    Draft {
        message: format!("replies carry `{}`, but nothing uses it to find who asked", id.returned.name()),
        related: vec![
            id.sent.label("each request gets a fresh id"),
            Label::new(id.returned.location(), "it comes back here, and is at most logged"),
        ],
        note: "a reply that is early, late or extra is taken for another request's".into(),
        help: vec![help.into()],
        ..draft
    }
}
