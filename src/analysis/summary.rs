//! Whether a step may do something, itself or through the code that it runs, at any depth.

use std::rc::Rc;

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::{Analysis, Fate, Memo, Point};
use crate::hir::FnId;
use crate::ir::{Id, Op};

/// By the site of its entry.
type Routine = (FnId, Id);

/// The routines that a step runs, and that have the property.
type Leads = SmallVec<[Routine; 2]>;

/// So many of the bodies that are next in line are read at once, to give other cores work.
const READ_AHEAD: usize = 16;

/// One property of steps, with the answer for each routine that has been asked about.
pub struct Summary<'p, Test = fn(Point<'p>) -> bool> {
    test: Test,
    enters: fn(Point<'p>) -> bool,
    witnesses: Memo<Routine, Option<Point<'p>>>,
    relevant: Memo<Routine, Rc<[(Id, Leads)]>>,
}

impl<'p, Test: Fn(Point<'p>) -> bool> Summary<'p, Test> {
    pub fn new(test: Test) -> Self {
        Summary { test, enters: |_| true, witnesses: Memo::default(), relevant: Memo::default() }
    }

    /// Looks only into the calls that pass a test.
    pub fn entering(self, enters: fn(Point<'p>) -> bool) -> Self {
        Summary { enters, ..self }
    }

    pub fn holds(&self, step: Point<'p>) -> bool {
        self.witness(step).is_some()
    }

    pub fn witness(&self, step: Point<'p>) -> Option<Point<'p>> {
        if (self.test)(step) {
            return Some(step);
        }
        // Which closure a helper calls is known only where the search has come from its caller.
        let is_given =
            *step.op() == Op::Invoke && step.caller().is_some() && step.operand(0).core().passing().is_some();
        let closures = if is_given { step.operand(0).routines() } else { Rc::default() };
        self.runs(step).chain(closures.iter().map(|it| it.site())).find_map(|it| self.in_routine(step.analysis(), it))
    }

    /// In a routine, by its entry.
    pub fn within(&self, entry: Point<'p>) -> Option<Point<'p>> {
        self.in_routine(entry.analysis(), entry.site())
    }

    fn runs(&self, step: Point<'p>) -> impl Iterator<Item = Routine> {
        let is_run =
            matches!(step.op(), Op::Call(_) | Op::Routine(_)) && (self.enters)(step) && step.fate() == Fate::Here;
        is_run.then(|| step.started()).into_iter().flatten()
    }

    /// Nearest first, and a body is read only when its turn has come.
    fn in_routine(&self, analysis: &'p Analysis<'p>, first: Routine) -> Option<Point<'p>> {
        self.witnesses.get(first, || {
            let (mut routines, mut seen, mut next) = (vec![first], FxHashSet::from_iter([first]), 0);
            while let Some(&routine @ (function, entry)) = routines.get(next) {
                if !analysis.graphs.is_ready(function) {
                    analysis.graphs.prepare(routines[next..].iter().take(READ_AHEAD).map(|(it, _)| *it));
                }
                next += 1;
                let found = self.witnesses.known(&routine).unwrap_or_else(|| {
                    let steps = || analysis.entry(function).into_iter().flat_map(|it| it.to(entry).steps());
                    steps().find(|it| (self.test)(*it)).or_else(|| {
                        routines.extend(steps().flat_map(|it| self.runs(it)).filter(|it| seen.insert(*it)));
                        None
                    })
                });
                if found.is_some() {
                    self.witnesses.set(routine, found);
                    return found;
                }
            }
            // A whole cycle of calls has been seen, so this holds for each routine in it.
            routines.into_iter().for_each(|it| self.witnesses.set(it, None));
            None
        })
    }

    /// Every step with the property that these steps run, in order, each in the activation that leads to it.
    pub fn all(&self, steps: impl Iterator<Item = Point<'p>>) -> Vec<Point<'p>> {
        let (mut found, mut seen) = (Vec::new(), FxHashSet::default());
        let mut pending: Vec<_> = steps.map(|it| (it, self.leads_of(it))).collect();
        pending.reverse();
        while let Some((step, leads)) = pending.pop() {
            found.extend(Some(step).filter(|it| (self.test)(*it)));
            if leads.is_empty() || !seen.insert(step.site()) {
                continue;
            }
            for entry in leads.into_iter().filter_map(|it| step.enter(it)) {
                pending
                    .extend(self.relevant_steps(entry).iter().rev().map(|(id, leads)| (entry.to(*id), leads.clone())));
            }
        }
        found
    }

    fn leads_of(&self, step: Point<'p>) -> Leads {
        self.runs(step).filter(|it| self.in_routine(step.analysis(), *it).is_some()).collect()
    }

    /// Those of a routine that have the property, or lead to one that has.
    fn relevant_steps(&self, entry: Point<'p>) -> Rc<[(Id, Leads)]> {
        self.relevant.get(entry.site(), || {
            let steps = entry.open().steps().map(|it| (it, self.leads_of(it)));
            steps
                .filter(|(it, leads)| !leads.is_empty() || (self.test)(*it))
                .map(|(it, leads)| (it.id, leads))
                .collect()
        })
    }
}
