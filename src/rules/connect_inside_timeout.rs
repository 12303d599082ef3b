use super::Draft;
use super::phrases::time;
use crate::protocol::Model;

/// TCP waits this long before it sends a lost SYN again.
const FIRST_RETRANSMISSION: f64 = 1.0;

pub fn check<'p>(model: &'p Model<'p>) -> Vec<Draft> {
    let drafts = model.timers().iter().filter_map(|timeout| {
        let limit = timeout.limit().constant().filter(|limit| *limit <= FIRST_RETRANSMISSION)?;
        let (connect, request) = timeout.connect_then_request(model)?;
        Some(Draft {
            message: format!("one timer of {} covers both connecting and the request", time(limit)),
            related: vec![connect.label("connects"), request.label("gets what is left")],
            note: "a name lookup, a handshake or one lost packet uses it up before the request is sent".into(),
            help: vec!["connect ahead of the timer, under a limit of its own".into()],
            ..Draft::at(timeout.site(), format!("allows {}", time(limit)))
        })
    });
    drafts.collect()
}
