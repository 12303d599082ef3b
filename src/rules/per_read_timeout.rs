use super::Draft;
use crate::protocol::Model;

pub fn check<'p>(model: &'p Model<'p>) -> Vec<Draft> {
    let sockets =
        model.socket_read_limits().into_iter().map(|it| (it, "before each read, set the time that is left of it"));
    let timers = model.restarted_reply_timers().into_iter().map(|it| (it, "start its timer once, outside the loop"));
    let drafts = sockets.chain(timers).map(|(limit, how)| Draft {
        message: "this timeout bounds each read, not the whole reply".into(),
        related: vec![limit.whole_read.label("goes on for as long as something keeps arriving")],
        note: "a peer that drips data holds the caller for ever, and the timeout never fires".into(),
        help: vec![
            format!("give the whole call one deadline: {how}"),
            "if only silence is meant to be limited, name it so, as in `idle_timeout`".into(),
        ],
        ..Draft::at(limit.site, "starts again with every read")
    });
    drafts.collect()
}
