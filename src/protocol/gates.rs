//! A limiter, and the steps that run under it.

use super::Model;
use crate::analysis::{Following, Point};
use crate::hir::Field;
use crate::knowledge::{Effect, Family};

pub struct Gate<'p> {
    limiter: Point<'p>,
    /// Where its semaphore is kept.
    pub fields: Vec<Field<'p>>,
    pub acquires: Vec<Point<'p>>,
    pub additions: Vec<Point<'p>>,
    /// Code that is out of sight gets the semaphore.
    pub escapes: bool,
}

impl<'p> Model<'p> {
    pub(super) fn gate(&'p self, limiter: Point<'p>) -> Gate<'p> {
        let flow = if limiter.ty().is(Family::Semaphore) { limiter.flow(Following::Value) } else { Default::default() };
        let (fields, doing) = (flow.fields.iter().map(|(it, _)| self.analysis.program.field(*it)), |effect| {
            flow.acting().filter(|it| it.is(effect)).collect()
        });
        let escapes = flow.is_cut_short || flow.acting().any(|it| matches!(it.op(), crate::ir::Op::Exit));
        Gate {
            limiter,
            fields: fields.collect(),
            acquires: doing(Effect::Acquire),
            additions: doing(Effect::AddPermits),
            escapes,
        }
    }
}

impl<'p> Gate<'p> {
    pub fn gives(&self, permit: Point<'p>) -> bool {
        self.acquires.iter().any(|it| it.site() == permit.site())
    }

    /// Whether a step's own function holds a permit there, or the step is part of the work that a stream's limit counts.
    pub fn admits(&self, step: Point<'p>) -> bool {
        let is_counted = || {
            let mut work = self.limiter.operands().rev().skip(1);
            step.function() == self.limiter.function() && work.any(|it| it.depends_on(step))
        };
        step.holds().iter().any(|it| self.gives(it.taken)) || is_counted()
    }
}
