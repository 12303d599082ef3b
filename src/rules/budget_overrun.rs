use super::Draft;
use super::phrases::time;
use crate::protocol::{Model, Overrun, Term};

pub fn check<'p>(model: &'p Model<'p>) -> Vec<Draft> {
    let drafts = model.overruns().into_iter().map(|Overrun { site, allowed, total, terms }| {
        let sum = terms.iter().map(written).collect::<Vec<_>>().join(" + ");
        Draft {
            message: format!("{sum} = {}, but the caller allows {}", time(total), time(allowed)),
            related: terms.iter().map(|term| term.at.label(written(term))).collect(),
            note: format!(
                "the steps can take {}ms, so the last step, retry or fallback never gets to finish",
                (total * 1e3).round()
            ),
            help: vec![
                "make each step's limit a share of the caller's, or pass down the time that is left".into(),
                "or derive the outer limit from the sum, with room to spare".into(),
            ],
            ..Draft::at(site, format!("allows {}", time(allowed)))
        }
    });
    drafts.collect()
}

fn written(term: &Term) -> String {
    let times = if term.times == 1 { String::new() } else { format!("{} × ", term.times) };
    format!("{times}{} {}", term.name(), time(term.each))
}
