use super::{Draft, Label};
use crate::protocol::{Model, Proof};
use crate::syntax::directives::Claim;

pub fn check<'p>(model: &'p Model<'p>) -> Vec<Draft> {
    let drafts = model.directives().iter().filter_map(|written| {
        let (Ok(Claim::Assume(path)), Some(Ok(Proof::Unenforced { why, at }))) =
            (&written.directive.claim, &written.assumed)
        else {
            return None;
        };
        let name = path.join("::");
        Some(Draft {
            package: written.package,
            subject: format!("assume({name} == 1)"),
            message: format!("`{name}` does not keep this store to one request"),
            sites: vec![Label::new(written.location.clone(), "is not enforced")],
            related: vec![Label::new(at.clone(), *why)],
            note: "the faults that the directive silences can happen today".into(),
            help: vec![
                "take a permit before each put, and hold it until the reply".into(),
                "or pair replies by id, and remove the `assume`".into(),
            ],
            ..Draft::default()
        })
    });
    drafts.collect()
}
