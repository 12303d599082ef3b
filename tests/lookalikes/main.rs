//! Each file beside this one is two programs: one that only looks like a fault of its folder's rule, and the nearest
//! one that has it. Its first two lines give the two ways to fill the `HOLE`.

#[path = "../common/mod.rs"]
mod common;

use common::{Project, each, lookalikes, text};

#[test]
fn only_the_faulty_program_of_each_pair_is_reported() {
    let (all, mut wrong) = (lookalikes(), Vec::new());
    for program in &all {
        let report = Project::with(&[("a.rs", &program.code)]).json(&["--select", &program.rule]);
        assert_eq!(each(&report["errors"]).count(), 0, "{}", program.name);
        if each(&report["findings"]).any(|it| text(&it["rule"]) == program.rule) != program.is_faulty {
            wrong.push(&program.name);
        }
    }
    assert!(!all.is_empty() && wrong.is_empty(), "wrong verdicts: {wrong:#?}");
}
