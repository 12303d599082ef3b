use super::Draft;
use super::phrases::time;
use crate::protocol::Model;

pub fn check<'p>(model: &'p Model<'p>) -> Vec<Draft> {
    let mut drafts = Vec::new();
    for budget in model.budgets() {
        let name = budget.given.name();
        let given = || budget.given.label("the caller's limit");
        let pass_down = "fix a deadline on entry, and pass each wait the time that is left of it";
        for &(site, constant) in &budget.ignored_by {
            drafts.push(Draft {
                message: format!("`{name}` is given, but this wait gets a constant {}", time(constant)),
                related: vec![given()],
                note: format!("a caller that allows less than {} can wait that long all the same", time(constant)),
                help: vec![pass_down.into()],
                ..Draft::at(site, format!("waits for up to {}", time(constant)))
            });
        }
        let spent = &budget.spent_again_by;
        if let Some(&(site, earlier)) = spent.first() {
            let is_loop = site == earlier;
            let times = budget.times().map_or("turns".to_owned(), |it| it.to_string());
            let first = (!is_loop).then(|| earlier.label("gets all of it"));
            drafts.push(Draft {
                message: format!("each wait gets all of `{name}`, so the call can take {times} × `{name}`"),
                sites: spent.iter().map(|(site, _)| site.label("gets all of it again")).collect(),
                related: [given()].into_iter().chain(first).collect(),
                note: "the caller's limit bounds one step, not the call".into(),
                help: vec![
                    pass_down.into(),
                    "if each step is meant to have it, name it so, as in `attempt_timeout`".into(),
                ],
                ..Draft::at(site, "")
            });
        }
    }
    drafts
}
