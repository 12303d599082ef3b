//! Which code runs on the same task as which.

use rustc_hash::FxHashSet;

use super::{Following, Next, Point, Use};
use crate::ir::{Key, Op};
use crate::knowledge::{Effect, Family};
use crate::syntax::outline::Visibility;

/// Where the code of a call, a closure or an async block runs.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Fate {
    /// As part of the routine that it is written in.
    Here,
    Spawned,
    /// It is stored, or given to code that is out of sight.
    Elsewhere,
}

impl<'p> Point<'p> {
    pub fn fate(self) -> Fate {
        let is_deferred = matches!(self.op(), Op::Routine(_)) || self.ty().is(Family::Future);
        if !is_deferred || self.users().any(|it| *it.op() == Op::Await) {
            return Fate::Here;
        }
        self.analysis().fates.get_or_cut(self.site(), Fate::Here, || self.open().find_fate())
    }

    fn find_fate(self) -> Fate {
        let fate = |Use { user, path, .. }: &Use<'p>| match user.op() {
            Op::Exit if path.iter().any(|it| matches!(it, Key::Field(_))) => None,
            // It is part of another future, and goes where that goes.
            Op::Await if user.caller().is_some() && user.routine().is_some() => user.routine().map(Point::fate),
            Op::Effect(Effect::Spawn) => Some(Fate::Spawned),
            Op::Effect(Effect::Push(_)) if user.operand(0).ty().is(Family::Tasks) && user.name().contains("spawn") => {
                Some(Fate::Spawned)
            }
            Op::Effect(Effect::Timeout | Effect::Race | Effect::Join | Effect::Limiter) => {
                Some(if user.users().any(|it| it.is(Effect::Spawn)) { Fate::Spawned } else { Fate::Here })
            }
            Op::Await | Op::Invoke | Op::Exit | Op::Effect(Effect::BlockOn | Effect::Read(_)) => Some(Fate::Here),
            _ => None,
        };
        let fates: Vec<_> = self.flow(Following::Downward).uses.iter().filter_map(fate).collect();
        if fates.contains(&Fate::Spawned) { Fate::Spawned } else { fates.first().copied().unwrap_or(Fate::Elsewhere) }
    }

    /// For work that is spawned, whether its starter waits for it at once.
    pub fn is_joined(self) -> bool {
        let mut spawns = self.users().filter(|it| it.is(Effect::Spawn));
        spawns.any(|spawn| spawn.users().any(|it| *it.op() == Op::Await))
    }

    /// The entries of the routines that this step runs on its own task.
    pub fn runs(self) -> Vec<Point<'p>> {
        let is_here = matches!(self.op(), Op::Call(_) | Op::Routine(_)) && self.fate() == Fate::Here;
        if is_here { self.starts() } else { Vec::new() }
    }

    /// The same, on any task.
    pub fn starts(self) -> Vec<Point<'p>> {
        if let Op::Routine(entry) = self.op() { vec![self.to(*entry)] } else { self.callees().collect() }
    }

    /// The steps that start its routine, on any task.
    pub fn starters(self) -> Vec<Point<'p>> {
        match self.routine().or(self.caller()) {
            Some(only) => vec![only],
            None => self.analysis().callers(self.function()),
        }
    }

    /// Those that run it on their own task.
    pub fn parents(self) -> Vec<Point<'p>> {
        self.starters().into_iter().filter(|it| it.fate() == Fate::Here).collect()
    }

    /// Visits itself and the steps that run it on the same task, upward for as long as `goes_on` holds. Gives those
    /// of them that nothing on the task runs.
    pub fn climb(self, mut goes_on: impl FnMut(Point<'p>) -> bool) -> Vec<Point<'p>> {
        self.climb_with(&mut goes_on)
    }

    fn climb_with(self, goes_on: &mut dyn FnMut(Point<'p>) -> bool) -> Vec<Point<'p>> {
        let (mut steps, mut seen, mut tops, mut next) = (vec![self], FxHashSet::default(), Vec::new(), 0);
        while let Some(&step) = steps.get(next) {
            if seen.insert(step) && goes_on(step) {
                tops.extend(step.is_top().then_some(step));
                steps.extend(step.parents());
            }
            next += 1;
        }
        tops
    }

    /// Itself as its callers on the same task see it, and theirs, each from as far up as `judge` wants it.
    pub fn in_callers(self, judge: impl Fn(Point<'p>) -> Next) -> Vec<Point<'p>> {
        let (mut found, mut pending, mut seen) = (Vec::new(), vec![self], FxHashSet::default());
        while let Some(point) = pending.pop() {
            match judge(point) {
                Next::Found => found.push(point),
                Next::Go if seen.insert(point.anchor().site()) => {
                    pending.extend(point.anchor().parents().into_iter().filter_map(|it| point.called_from(it)));
                }
                Next::Go | Next::Stop => {}
            }
        }
        found
    }

    /// The first thing that `find` gives for itself or a step that runs it.
    pub fn above<T>(self, mut find: impl FnMut(Point<'p>) -> Option<T>) -> Option<T> {
        let mut found = None;
        self.climb(|step| {
            found = found.take().or_else(|| find(step));
            found.is_none()
        });
        found
    }

    /// Whether every way to it from the start of its task passes a step for which `holds` does.
    pub fn is_always_under(self, mut holds: impl FnMut(Point<'p>) -> bool) -> bool {
        let mut is_bypassed = false;
        self.climb(|step| {
            let goes_on = !is_bypassed && !holds(step);
            is_bypassed |= goes_on && step.is_top();
            goes_on && !is_bypassed
        });
        !is_bypassed
    }

    /// Whether its task, or the code in sight, can start at its routine.
    fn is_top(self) -> bool {
        let starters = self.starters();
        starters.is_empty() || starters.iter().any(|it| it.fate() != Fate::Here)
    }

    /// Whether code that is out of sight may call its function.
    pub fn is_exposed(self) -> bool {
        let function = self.function();
        function.decl().visibility == Visibility::Public
            && (function.trait_name().is_none() || function.own_trait().is_none())
    }
}
