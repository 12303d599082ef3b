use super::phrases::assume;
use super::{Draft, Label};
use crate::protocol::Model;

pub fn check<'p>(model: &'p Model<'p>) -> Vec<Draft> {
    let drafts = model.unexplained_limits().into_iter().map(|limit| {
        let stores = model.stores().iter().filter(|it| model.leans_on(it, limit)).collect::<Vec<_>>();
        let effects = limit.limiters.iter().filter(|_| !limit.is_direct()).map(|it| it.label("it takes effect here"));
        let leaning =
            stores.iter().map(|it| Label::new(it.place.location(), "pairs replies rightly only while the limit is 1"));
        let comment = "say why in a comment: the hazard, the scarce resource or the order that needs it".to_owned();
        Draft {
            message: format!("`{}` limits concurrency to 1, and nothing says why", limit.name()),
            related: effects.chain(leaning).collect(),
            note: "whoever raises it cannot tell whether other code leans on one at a time".into(),
            help: stores.first().map(|store| assume(limit, store.name())).into_iter().chain([comment]).collect(),
            package: limit.package,
            subject: limit.subject.clone(),
            sites: vec![Label::new(limit.location.clone(), "one at a time")],
            ..Draft::default()
        }
    });
    drafts.collect()
}
