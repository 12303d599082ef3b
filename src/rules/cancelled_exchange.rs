use super::Draft;
use crate::protocol::Model;

pub fn check<'p>(model: &'p Model<'p>) -> Vec<Draft> {
    let exchanges = model.cancelled_exchanges().into_iter().map(|it| {
        let (write, read) =
            (it.exchange.write.label("the request is written"), it.exchange.read.label("its reply is read"));
        Draft {
            message: format!("this can drop an exchange midway, and `{}` is used again", it.exchange.source.name()),
            related: vec![write.clone(), read],
            steps: vec![write, it.site.label("the exchange is cut off, and the reply is left unread")],
            note: "the reply that nobody read answers the next request".into(),
            help: vec!["run the exchange in a task of its own, or close the source when it is cut off".into()],
            ..Draft::at(it.site, "can drop the exchange before its reply is read")
        }
    });
    let reads = model.torn_reads().into_iter().map(|[race, read, rival]| Draft {
        message: "this can drop a read midway, and the loop reads on".into(),
        related: vec![read.label("loses the bytes that it has so far"), rival.label("can win meanwhile")],
        steps: vec![
            read.label("part of a frame is read"),
            rival.label("another branch wins"),
            race.label("the next turn reads from the middle"),
        ],
        note: "from then on, every frame starts in the wrong place".into(),
        help: vec![
            "read in a task of its own, or through a codec or `lines()`, or pin the future outside the loop".into(),
        ],
        ..Draft::at(race, "drops the branches that lose")
    });
    let mut drafts: Vec<_> = exchanges.chain(reads).collect();
    drafts.sort_by(|a, b| a.sites.cmp(&b.sites));
    drafts.dedup_by(|a, b| a.sites == b.sites);
    drafts
}
