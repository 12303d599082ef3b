use super::verdict::some;
use super::{Draft, Verdict};
use crate::protocol::{Model, Store};

pub fn check<'p>(_: &'p Model<'p>, store: &'p Store<'p>) -> Verdict {
    store.require_pairing()?;
    let keys = store.puts().iter().filter_map(|put| Some((put, store.repeating_key(put)?)));
    let keys = some(keys, "nothing shows that a key can come again")?;
    Ok(vec![Draft {
        message: format!("a key of `{}` can repeat while an earlier request still waits", store.name()),
        sites: keys.iter().map(|(_, (source, why))| source.label(*why)).collect(),
        related: keys.iter().map(|(put, _)| put.site.label("replaces the earlier waiter")).collect(),
        note: "the first caller is dropped, and the second can get its reply".into(),
        help: vec![
            "take ids from one wide counter, in one step, as `fetch_add` does".into(),
            "or check that the key is free".into(),
        ],
        ..Draft::about(store)
    }])
}
