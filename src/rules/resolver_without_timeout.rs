use super::verdict::{absent, require, some};
use super::{Draft, Verdict};
use crate::protocol::{Model, Store};

pub fn check<'p>(_: &'p Model<'p>, store: &'p Store<'p>) -> Verdict {
    store.require_peer()?;
    require(!store.waits_for_person(), "it waits for a person")?;
    let puts = some(store.puts().iter().filter(|put| store.is_awaited(put)), "nothing waits on its entries")?;
    absent(store.time_limit(), "a timer, a reaper or a stored deadline can end its waits")?;
    let waits = puts.iter().filter_map(|put| store.waits_on(put).next()).map(|it| it.at);
    let on_timeout = match store.is_keyed() {
        true => "and remove the entry when it fires",
        false if store.is_queue() => {
            "and keep the entry or close the connection when it fires, or later replies shift by one"
        }
        false => "and close the connection when it fires",
    };
    Ok(vec![Draft {
        message: format!("nothing ends the wait of an entry in `{}` if its reply never comes", store.name()),
        sites: puts.iter().map(|put| put.site.label("stored here until a peer answers")).collect(),
        related: waits.map(|wait| wait.wait_label()).collect(),
        note: "one lost reply hangs its caller for ever, with no error, and whatever waits behind it".into(),
        help: vec![
            format!("put a timeout around the wait, {on_timeout}"),
            "or store a deadline with the entry, and fail the entries that pass it".into(),
        ],
        ..Draft::about(store)
    }])
}
