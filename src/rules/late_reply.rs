use super::verdict::{require, some};
use super::{Draft, Label, Verdict};
use crate::protocol::{Abandoned, Model, Shape, Store};

pub fn check<'p>(_: &'p Model<'p>, store: &'p Store<'p>) -> Verdict {
    store.require_peer()?;
    require(!store.is_keyed(), "its waiters are found by key")?;
    let timers = some(store.misaligning_timers(), "no timeout takes an entry out")?;
    let (what, remedy) = match store.shape {
        Shape::Slot => ("frees", "or send an id, and compare it with the reply's"),
        _ => ("removes an entry of", "or leave the entry in the queue, where it absorbs its own reply"),
    };
    Ok(vec![Draft {
        message: format!("a timeout {what} `{}`, so the late reply answers the next request", store.name()),
        sites: timers.iter().map(|it| it.site().label("gives up on the reply, which may still come")).collect(),
        related: store.replies().take(1).map(|take| take.at.label("gives it to whoever waits by then")).collect(),
        note: "a timeout means that the outcome is unknown: from then on, each caller gets the reply before its own"
            .into(),
        help: vec!["close the connection on a timeout".into(), remedy.into()],
        ..Draft::about(store)
    }])
}

pub fn check_code<'p>(model: &'p Model<'p>) -> Vec<Draft> {
    let mut all = model.late_replies();
    all.sort_by_cached_key(|it| (it.exchange.source.location(), it.site.location()));
    all.chunk_by(|a, b| a.exchange.source == b.exchange.source).map(on_shared_source).collect()
}

fn on_shared_source(all: &[Abandoned]) -> Draft {
    let Abandoned { exchange, option, .. } = &all[0];
    let (request, source) = (exchange.write.label("the request is written here"), exchange.source);
    Draft {
        package: source.package(),
        subject: source.full_name(),
        message: format!(
            "after a timeout `{}` is used again, so the late reply answers the next request",
            source.name()
        ),
        sites: all.iter().map(|it| it.site.label("gives up on the reply, which may still come")).collect(),
        declaration: Some(Label::new(source.location(), "every reply comes from here")),
        related: [request].into_iter().chain(option.map(|it| it.label("reads time out because of this"))).collect(),
        note: "a timeout means that the outcome is unknown: from then on, each caller reads the reply before its own"
            .into(),
        help: vec![
            "close or drop the source on a timeout".into(),
            "or send an id, and skip the replies that have another".into(),
            "or count the replies that are owed, and read them before the next write".into(),
        ],
        ..Draft::default()
    }
}
