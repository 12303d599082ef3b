use super::Draft;
use crate::protocol::Model;

pub fn check<'p>(model: &'p Model<'p>) -> Vec<Draft> {
    let reported = model.restarted_reply_timers();
    let timers =
        model.starved_timers().into_iter().filter(|it| reported.iter().all(|other| other.site != it.timer.clock));
    let drafts = timers.map(|it| Draft {
        message: "this timer starts again on every turn, so other events keep it from firing".into(),
        related: vec![it.rival.label("each time that this wins, the timer is dropped")],
        note: "under steady traffic, what the timer is there for never happens".into(),
        help: vec![
            "make it once, outside the loop: an interval, or a pinned sleep that is reset when it should be".into(),
        ],
        ..Draft::at(it.site, "made anew on each turn")
    });
    drafts.collect()
}
