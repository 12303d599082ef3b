//! Whether a step may do something, itself or through the code that it runs, at any depth.

use std::rc::Rc;

use rustc_hash::FxHashSet;

use super::{Memo, Point};
use crate::hir::FnId;
use crate::ir::Id;

/// One property of steps, with the answer for each routine that has been asked about.
pub struct Summary<'p, Test = fn(Point<'p>) -> bool> {
    test: Test,
    witnesses: Memo<(FnId, Id), Option<Point<'p>>>,
    /// The steps of each routine that have the property, or run one that has.
    leads: Memo<(FnId, Id), Rc<[Id]>>,
}

impl<'p, Test: Fn(Point<'p>) -> bool> Summary<'p, Test> {
    pub fn new(test: Test) -> Self {
        Summary { test, witnesses: Memo::default(), leads: Memo::default() }
    }

    pub fn holds(&self, step: Point<'p>) -> bool {
        self.witness(step).is_some()
    }

    pub fn witness(&self, step: Point<'p>) -> Option<Point<'p>> {
        if (self.test)(step) { Some(step) } else { step.runs_open().find_map(|entry| self.within(entry)) }
    }

    /// In a routine, by its entry.
    pub fn within(&self, entry: Point<'p>) -> Option<Point<'p>> {
        self.witnesses.get(entry.site(), || {
            let (mut routines, mut seen, mut next) = (vec![entry.open()], FxHashSet::from_iter([entry.site()]), 0);
            while let Some(&routine) = routines.get(next) {
                next += 1;
                let found = self.witnesses.known(&routine.site()).unwrap_or_else(|| {
                    let inner = routine.steps().flat_map(Point::runs_open).filter(|it| seen.insert(it.site()));
                    routine.steps().find(|it| (self.test)(*it)).or_else(|| {
                        routines.extend(inner);
                        None
                    })
                });
                if found.is_some() {
                    return found;
                }
            }
            // A whole cycle of calls has been seen, so this holds for each routine in it.
            routines.iter().for_each(|it| _ = self.witnesses.set(it.site(), None));
            None
        })
    }

    /// Every step with the property that these steps run, in order, each in the activation that leads to it.
    pub fn all(&self, steps: impl Iterator<Item = Point<'p>>) -> Vec<Point<'p>> {
        let (mut found, mut seen) = (Vec::new(), FxHashSet::default());
        let mut pending: Vec<_> = steps.collect();
        pending.reverse();
        while let Some(step) = pending.pop() {
            found.extend(Some(step).filter(|it| (self.test)(*it)));
            let is_new = |it: &Point<'p>| self.within(*it).is_some() && seen.insert((step.site(), it.site()));
            for entry in step.runs_open().filter(is_new).filter_map(|it| step.enter(it)) {
                let leads = self
                    .leads
                    .get(entry.site(), || entry.open().steps().filter(|it| self.holds(*it)).map(|it| it.id).collect());
                pending.extend(leads.iter().rev().map(|it| entry.to(*it)));
            }
        }
        found
    }
}
