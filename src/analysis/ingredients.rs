//! Backward: what a value is computed from.

use std::cell::RefCell;
use std::rc::Rc;

use rustc_hash::FxHashSet;

use super::origins::{Part, PartKey, Parts, Search};
use super::{Memo, Path, Point, Reach};
use crate::hir::FnId;
use crate::ir::{Id, Key, NOTHING, Op};
use crate::knowledge::{Case, Effect, Family};
use crate::syntax::outline::Passing;

/// A search that can be run from one value after another, and passes over what it has seen.
struct Ingredients<'p> {
    /// The values that stand for the test which chooses them.
    is_verdict: fn(Point<'p>) -> bool,
    search: Search<'p, ((FnId, Id), Option<Key>)>,
    entered: FxHashSet<(FnId, Option<Key>)>,
}

impl PartKey for ((FnId, Id), Option<Key>) {
    fn of((point, path): &Part) -> Self {
        (point.site(), path.last().copied())
    }
}

impl<'p> Ingredients<'p> {
    fn new(is_verdict: fn(Point<'p>) -> bool) -> Self {
        Ingredients { is_verdict, search: Search::default(), entered: FxHashSet::default() }
    }

    fn run(
        &mut self,
        value: Point<'p>,
        reach: Reach,
        enters: &dyn Fn(Point<'p>) -> bool,
        goes_on: &mut dyn FnMut(Point<'p>) -> bool,
    ) -> Vec<Point<'p>> {
        let mut step = |point: Point<'p>, path: &Path, next: &mut Parts<'p>| {
            if !goes_on(point) {
                return false;
            }
            let whole = |it: Point<'p>| (it, Path::new());
            point.side_inputs(self.is_verdict).into_iter().for_each(|it| next.push(whole(it)));
            // A body says the same at each call.
            let mut is_new = |callee| self.entered.insert((callee, path.last().copied()));
            let is_skipped = matches!(point.op(), Op::Call(targets) if !enters(point) || !is_new(targets[0]));
            let has_origin = !is_skipped && point.step_back(path, reach, next);
            if !has_origin || matches!(point.op(), Op::Pass | Op::Effect(_) | Op::Wrap(Case::Err)) {
                point.operands().for_each(|it| next.push(whole(it)));
            }
            match point.op() {
                _ if has_origin || is_skipped => {}
                Op::Routine(entry) => next.push(whole(point.to(*entry).exit())),
                _ => next.extend(point.callees().map(|it| whole(it.exit()))),
            }
            has_origin || point.operands().len() > 0
        };
        self.search.visit((value, Path::new()));
        std::iter::from_fn(|| self.search.next_end(&mut step)).map(|(end, _)| end).collect()
    }
}

/// Tells of many values whether they are computed from, or chosen by, one of some steps. The tests on a way share most
/// of their ingredients, so what has been cleared for one is not searched again for the next.
pub struct Dependence<'p> {
    steps: Vec<Point<'p>>,
    cleared: RefCell<Option<Ingredients<'p>>>,
    answers: Memo<Point<'p>, bool>,
}

impl<'p> Dependence<'p> {
    pub fn on(steps: impl IntoIterator<Item = Point<'p>>) -> Self {
        Dependence { steps: steps.into_iter().collect(), cleared: RefCell::default(), answers: Memo::default() }
    }

    /// In any activation. Only the calls that lead to one of the steps are looked into.
    pub fn holds(&self, value: Point<'p>) -> bool {
        self.answers.get(value, || self.find(value))
    }

    fn find(&self, value: Point<'p>) -> bool {
        let (mut cleared, mut is_found) =
            (self.cleared.take().unwrap_or_else(|| Ingredients::new(Point::is_bare_case)), false);
        cleared.run(value, Reach::Frames, &|call| self.steps.iter().any(|it| call.may_give(*it)), &mut |it| {
            is_found |= self.steps.iter().any(|step| step.site() == it.site());
            !is_found && !self.steps.iter().all(|step| it.is_fixed_before(*step))
        });
        if !is_found && !cleared.search.is_cut_short() {
            self.cleared.replace(Some(cleared));
        }
        is_found
    }
}

impl<'p> Point<'p> {
    /// Visits everything that it is computed from, as far as `goes_on` holds, and gives where that ends.
    pub fn ingredients(self, reach: Reach, mut goes_on: impl FnMut(Point<'p>) -> bool) -> Vec<Point<'p>> {
        self.ingredients_through(reach, &|call| !call.is_plain_call(), &mut goes_on)
    }

    /// The same, where the result of a call for which `enters` does not hold is taken to be made of its arguments.
    pub fn ingredients_through(
        self,
        reach: Reach,
        enters: &dyn Fn(Point<'p>) -> bool,
        goes_on: &mut dyn FnMut(Point<'p>) -> bool,
    ) -> Vec<Point<'p>> {
        Ingredients::new(|it| matches!(it.op(), Op::Literal(_))).run(self, reach, enters, goes_on)
    }

    /// The nearest of its ingredients that passes a test.
    pub fn made_from(self, reach: Reach, mut is_wanted: impl FnMut(Point<'p>) -> bool) -> Option<Point<'p>> {
        let mut found = None;
        self.ingredients(reach, |it| {
            found = found.or_else(|| is_wanted(it).then_some(it));
            found.is_none()
        });
        found
    }

    /// Whether any of these values is computed from it, under any of its names. Callers are read only if it takes them.
    pub fn goes_into(self, values: impl IntoIterator<Item = Point<'p>>) -> bool {
        let (values, mut names) = (Vec::from_iter(values), FxHashSet::default());
        [Reach::Frames, Reach::Callers].into_iter().any(|reach| {
            let origins = self.trace(Path::new(), reach, |it, path| {
                names.extend(path.is_empty().then_some(it));
                true
            });
            let origins: Vec<_> = origins.collect();
            // Where no caller shows what a part is, the whole stands for it.
            names.extend(origins.into_iter().map(|(it, _)| it).filter(|_| reach == Reach::Callers));
            values.iter().any(|it| it.made_from(reach, |it| names.contains(&it)).is_some())
        })
    }

    pub fn depends_on(self, step: Point<'p>) -> bool {
        Dependence::on([step]).find(self)
    }

    /// For a call, whether its result can be computed from a step in the code that it runs.
    pub fn may_give(self, step: Point<'p>) -> bool {
        let Op::Call(targets) = self.op() else { return false };
        let top = step.anchor().open();
        step.stack().any(|it| targets.contains(&it.function().id))
            || (top.function() != self.function() && top.returners().iter().any(|it| targets.contains(it)))
    }

    /// The functions whose results are computed from it.
    fn returners(self) -> Rc<[FnId]> {
        self.analysis().returners.get(self.site(), || {
            let (mut found, mut pending) = (Vec::new(), vec![self]);
            while let Some(value) = pending.pop() {
                let mut is_returned = false;
                Ingredients::new(Point::is_bare_case).run(
                    value.to(NOTHING).exit(),
                    Reach::Frames,
                    &|_| false,
                    &mut |it| {
                        is_returned |= it == value;
                        !is_returned
                    },
                );
                if is_returned && !found.contains(&value.function().id) {
                    found.push(value.function().id);
                    pending.extend(self.analysis().callers(value.function()));
                }
            }
            found.into()
        })
    }

    fn is_plain_call(self) -> bool {
        let Op::Call(targets) = self.op() else { return false };
        let is_state =
            |it: Point| it.ty().family().is_some_and(Family::is_source) || *it.op() == Op::Lend || it.ty().is_shared;
        let has_receiver = self.analysis().program.function(targets[0]).decl().has_receiver;
        !has_receiver && !self.ty().is(Family::Future) && self.operands().len() > 0 && !self.operands().any(is_state)
    }

    /// Whether it has its last value before a step first runs, and so has nothing of that.
    fn is_fixed_before(self, step: Point<'p>) -> bool {
        let is_earlier = |own: Point<'p>| {
            own.function() == self.function() && self.id < own.id && !self.loops().any(|head| head.encloses(own))
        };
        let is_called_later = matches!(self.op(), Op::Routine(_)) || (self.routine().is_some() && !self.is_async());
        step.stack().any(is_earlier)
            && !is_called_later
            && self.assignments().next().is_none()
            && self.users().all(|it| *it.op() != Op::Lend)
    }

    /// Whether it holds no data, as `true`, `Ok(())` and `Kind::Late` do not: all that it tells is which way led to it.
    fn is_bare_case(self) -> bool {
        let value = if *self.op() == Op::Return { self.operand(0) } else { self };
        match value.op() {
            Op::Literal(_) => true,
            Op::Make { variant: Some(_), .. } | Op::Wrap(_) => {
                value.operands().all(|it| it.is_nothing() || it.is_bare_case())
            }
            _ => false,
        }
    }

    /// What fills a local through a borrow, and the tests that choose between constants.
    fn side_inputs(self, is_verdict: fn(Point<'p>) -> bool) -> Vec<Point<'p>> {
        match self.op() {
            Op::Local { .. } => {
                let lent = self
                    .users()
                    .filter(|it| *it.op() == Op::Lend)
                    .flat_map(Point::users)
                    .filter(|it| it.operand(0).operand(0) != self || !it.is_read());
                let is_filling = |it: &Point| match it.op() {
                    Op::Update(_) | Op::Effect(Effect::Push(_) | Effect::Insert) => true,
                    Op::Foreign { is_method: true } => it.users().next().is_none(),
                    _ => false,
                };
                let filled = self
                    .users()
                    .filter(|it| it.operand(0) == self && is_filling(it))
                    .flat_map(|it| it.operands().skip(1));
                // A borrowed value lives on, and has more in it than this function gives it.
                let is_own = self.operand(0).passing().is_none_or(|it| it == Passing::Value);
                let fields = self.users().filter(|it| is_own && matches!(it.op(), Op::Field(_)));
                let set = fields
                    .flat_map(|field| field.users().filter(move |it| *it.op() == Op::Assign && it.operand(0) == field));
                lent.filter(|it| !it.op().is_transparent()).chain(filled).chain(set.map(|it| it.operand(1))).collect()
            }
            Op::Merge | Op::Exit if self.operands().len() > 1 => {
                let constants = self.operands().filter(|it| is_verdict(*it));
                constants.filter_map(|it| it.guards().next()).map(|(test, _)| test).collect()
            }
            _ => Vec::new(),
        }
    }
}
