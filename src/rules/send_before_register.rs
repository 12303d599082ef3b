use super::verdict::some;
use super::{Draft, Verdict};
use crate::protocol::{Model, Store};

pub fn check<'p>(_: &'p Model<'p>, store: &'p Store<'p>) -> Verdict {
    store.require_peer()?;
    let late = store.puts().iter().filter_map(|put| Some((put, store.early_request(put)?)));
    let late = some(late, "no request goes out before its waiter is stored, where a reply could overtake it")?;
    let (put, request) = late[0];
    let takes = || store.replies().take(1).map(|take| take.at.label("a fast reply finds nobody here"));
    Ok(vec![Draft {
        message: format!("the request goes out before its waiter is in `{}`", store.name()),
        sites: late.iter().map(|(put, _)| put.site.label("stored only after the send")).collect(),
        related: [request.write.label("the request is sent"), request.put.label("stores the waiter")]
            .into_iter()
            .chain(takes())
            .collect(),
        steps: [request.write.label("the request is sent")]
            .into_iter()
            .chain(takes())
            .chain([put.site.label("the waiter is stored, too late")])
            .collect(),
        note: "a reply that beats the registration is dropped, and its caller waits for another that never comes"
            .into(),
        help: vec!["register the waiter, then send, and remove the entry if the send fails".into()],
        ..Draft::about(store)
    }])
}
