use super::phrases::pushes;
use super::verdict::{require, some};
use super::{Draft, Verdict};
use crate::protocol::{Model, Store};

pub fn check<'p>(model: &'p Model<'p>, store: &'p Store<'p>) -> Verdict {
    require(store.is_queue(), "it is not a queue")?;
    let [successes, failures] = store.pops_by_outcome();
    let (success, end) = some(successes, "no success path and error path take from its two ends")?[0];
    let failures = some(failures, "no error path takes from the other end")?;
    let (other, age) = (failures[0].1, |end| if store.is_oldest(end) { "oldest" } else { "newest" });
    let draft = Draft {
        message: format!("success takes `{}` from the {}, failure from the {}", store.name(), end.word(), other.word()),
        sites: failures.iter().map(|(pop, _)| pop.label(format!("failure takes the {} entry", age(other)))).collect(),
        related: [success.label(format!("success takes the {}", age(end)))].into_iter().chain(pushes(store)).collect(),
        note: "with two requests in flight, one request's failure removes the other's entry".into(),
        help: vec![
            "key the entries by a request id, or take from the same end".into(),
            "to undo a push after a failed send, hold the lock from the push to the pop".into(),
        ],
        ..Draft::about(store)
    };
    Ok(vec![draft.hidden_by_limit(model, store, "mismatched-pop")])
}
