//! A limiter, and the steps that run under it.

use std::rc::Rc;

use rustc_hash::FxHashSet;

use super::Model;
use crate::analysis::{Flow, Following, Path, Point};
use crate::hir::{Field, FnId, TypeId};
use crate::ir::{Id, Key, Op};
use crate::knowledge::{Effect, Family};

pub struct Gate<'p> {
    limiter: Point<'p>,
    /// Where its semaphore is kept.
    pub fields: Vec<Field<'p>>,
    pub acquires: Vec<Point<'p>>,
    pub additions: Vec<Point<'p>>,
    /// Code that is out of sight gets the semaphore.
    pub escapes: bool,
    /// Permits are forgotten, so only counting would tell how many there are.
    pub is_counted_by_hand: bool,
    /// The types that always have one of its permits.
    keepers: Vec<TypeId>,
}

/// Steps that every gate is asked about, with what rules most gates out at once.
pub struct Steps<'p> {
    steps: Vec<Point<'p>>,
    functions: FxHashSet<FnId>,
    permits: FxHashSet<(FnId, Id)>,
}

impl<'p> Steps<'p> {
    pub fn new(steps: Vec<Point<'p>>) -> Self {
        let permits = steps.iter().flat_map(|it| it.holds()).map(|it| it.taken.site()).collect();
        Steps { functions: steps.iter().map(|it| it.function().id).collect(), permits, steps }
    }
}

impl<'p> Model<'p> {
    pub(super) fn gate(&'p self, limiter: Point<'p>) -> Rc<Gate<'p>> {
        self.gates.get(limiter, || Rc::new(self.follow_permits(limiter)))
    }

    fn follow_permits(&'p self, limiter: Point<'p>) -> Gate<'p> {
        let flow = if limiter.ty().is(Family::Semaphore) { limiter.flow(Following::Value) } else { Default::default() };
        let (fields, doing) = (flow.fields.iter().map(|(it, _)| self.analysis.program.field(*it)), |effect| {
            flow.acting().filter(|it| it.is(effect)).collect()
        });
        let escapes = flow.is_cut_short || flow.acting().any(|it| matches!(it.op(), Op::Exit));
        let acquires: Vec<_> = doing(Effect::Acquire);
        let paths = [Path::new(), [Key::Output].into_iter().collect()];
        let permits = Flow::of(acquires.iter().flat_map(|it| paths.clone().map(|path| (*it, path))), Following::Value);
        let kept_in = permits.fields.iter().map(|(it, _)| self.analysis.program.field(*it));
        Gate {
            limiter,
            fields: fields.collect(),
            acquires,
            additions: doing(Effect::AddPermits),
            escapes,
            is_counted_by_hand: permits.acting().any(|it| it.is(Effect::Forget)),
            keepers: kept_in
                .filter(|it| !self.analysis.types().field(*it).is_optional())
                .map(|it| it.owner().id)
                .collect(),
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
        let is_keeper =
            |it: Point<'p>| it.ty().declared().is_some_and(|it| self.keepers.contains(&it)) && it.is_alive_at(step);
        step.holds().iter().any(|it| self.gives(it.taken) && !it.may_be_empty())
            || is_counted()
            || (!self.keepers.is_empty() && step.all().any(is_keeper))
    }

    pub fn admits_any(&self, all: &Steps<'p>) -> bool {
        let may_admit = self.acquires.iter().any(|it| all.permits.contains(&it.site()))
            || all.functions.contains(&self.limiter.function().id)
            || !self.keepers.is_empty();
        may_admit && all.steps.iter().any(|it| self.admits(*it))
    }

    /// Whether the one that takes a permit has just made the semaphore, so that nobody else can ask for one.
    pub fn is_private(&self) -> bool {
        let is_beside =
            |it: Point<'p>| it.entry() == self.limiter.entry() && it.node().turn == self.limiter.node().turn;
        self.fields.is_empty() && matches!(self.acquires[..], [only] if is_beside(only))
    }
}
