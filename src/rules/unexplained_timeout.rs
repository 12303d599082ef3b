use super::{Draft, Label};
use crate::protocol::Model;

pub fn check<'p>(model: &'p Model<'p>) -> Vec<Draft> {
    let drafts = model.timeout_constants().into_iter().filter(|it| model.is_unexplained(*it)).map(|constant| Draft {
        package: constant.package(),
        subject: constant.full_name(),
        message: format!("nothing says where the value of `{}` comes from", constant.name()),
        sites: vec![Label::new(constant.location(), "why this long?")],
        note: "too short fails healthy calls, too long holds users up, and the next reader cannot tell which".into(),
        help: vec![
            "take it from a latency percentile or the protocol, and say so in a comment".into(),
            "or compute it as a share of the caller's deadline".into(),
        ],
        ..Draft::default()
    });
    drafts.collect()
}
