//! Backward: what a value is, and what it is made from.

use std::collections::VecDeque;
use std::hash::Hash;
use std::rc::Rc;

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::point::Identity;
use super::{Flow, Following, Fuel, Path, Point, inside, within};
use crate::hir::FnId;
use crate::ir::{Key, NOTHING, Op};
use crate::knowledge::{Case, Effect, Family};

/// How far a search goes beyond the calls that led to its start.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reach {
    Frames,
    /// From a parameter to every caller.
    Callers,
    /// Also from a field to every write, and from a channel to every send.
    Anywhere,
}

/// A part of a value.
pub type Part<'p> = (Point<'p>, Path);

type Parts<'p> = SmallVec<[Part<'p>; 4]>;

type Step<'s, 'p> = &'s mut dyn FnMut(Point<'p>, &Path, &mut Parts<'p>) -> bool;

/// Visits parts nearest first, one for each key, however often it is run.
struct Search<K> {
    seen: FxHashSet<K>,
    fuel: Fuel,
}

impl<K: Hash + Eq> Search<K> {
    fn new() -> Self {
        Search { seen: FxHashSet::with_capacity_and_hasher(28, Default::default()), fuel: Fuel::new(1) }
    }

    /// `step` adds the parts that one leads to, and is false if it leads nowhere.
    fn run<'p>(&mut self, seed: Part<'p>, key: impl Fn(&Part<'p>) -> K, step: Step<'_, 'p>) -> Vec<Part<'p>> {
        let (mut parts, mut fresh, mut ends) = (VecDeque::new(), Parts::new(), Vec::new());
        fresh.push(seed);
        loop {
            parts.extend(fresh.drain(..).filter(|it| !it.0.is_nothing() && self.seen.insert(key(it))));
            let Some(part) = parts.pop_front() else { return ends };
            if !self.fuel.burn() || !step(part.0, &part.1, &mut fresh) {
                ends.push(part);
            }
        }
    }
}

/// Traces that share their fuel, and pass over what an earlier one has seen.
pub struct Tracer(Search<(Identity, Path)>);

impl Default for Tracer {
    fn default() -> Self {
        Tracer(Search::new())
    }
}

impl Tracer {
    pub fn trace<'p>(
        &mut self,
        seed: Part<'p>,
        reach: Reach,
        goes_on: &mut dyn FnMut(Point<'p>, &Path) -> bool,
    ) -> Vec<Part<'p>> {
        self.0.run(seed, |(point, path)| (point.identity(), Path::from_slice(path)), &mut |point, path, next| {
            goes_on(point, path) && point.step_back(path, reach, next)
        })
    }

    pub fn is_cut_short(&self) -> bool {
        self.0.fuel.0 == 0
    }
}

impl<'p> Point<'p> {
    /// Follows a part of it back, through every point for which `goes_on` holds, and gives the points where it starts.
    pub fn trace(self, path: Path, reach: Reach, mut goes_on: impl FnMut(Point<'p>, &Path) -> bool) -> Vec<Part<'p>> {
        Tracer::default().trace((self, path), reach, &mut goes_on)
    }

    pub fn origins(self, reach: Reach) -> Vec<Point<'p>> {
        self.trace(Path::new(), reach, |_, _| true).into_iter().map(|(origin, _)| origin).collect()
    }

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
        let mut entered = FxHashSet::default();
        let ends = Search::new().run(
            (self, Path::new()),
            |(point, path)| (point.site(), path.last().copied()),
            &mut |point, path, next| {
                if !goes_on(point) {
                    return false;
                }
                let whole = |it: Point<'p>| (it, Path::new());
                point.side_inputs().into_iter().for_each(|it| next.push(whole(it)));
                // A body says the same at each call.
                let is_skipped = matches!(point.op(), Op::Call(targets) if !enters(point) || !entered.insert((targets[0], path.last().copied())));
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
            },
        );
        ends.into_iter().map(|(end, _)| end).collect()
    }

    /// The nearest of its ingredients that passes a test.
    pub fn made_from(self, reach: Reach, is_wanted: impl FnMut(Point<'p>) -> bool) -> Option<Point<'p>> {
        self.made_from_through(reach, &|call| !call.is_plain_call(), is_wanted)
    }

    /// The same, looking only into the calls for which `enters` holds.
    pub fn made_from_through(
        self,
        reach: Reach,
        enters: &dyn Fn(Point<'p>) -> bool,
        mut is_wanted: impl FnMut(Point<'p>) -> bool,
    ) -> Option<Point<'p>> {
        let mut found = None;
        self.ingredients_through(reach, enters, &mut |it| {
            found = found.or_else(|| is_wanted(it).then_some(it));
            found.is_none()
        });
        found
    }

    /// Whether it is computed from a step, in any activation. Only the calls that lead to that step are looked into.
    pub fn depends_on(self, step: Point<'p>) -> bool {
        let mut is_found = false;
        self.ingredients_through(Reach::Frames, &|call| call.may_give(step), &mut |it| {
            is_found |= it.site() == step.site();
            // What is fixed before the step has nothing of it.
            let is_earlier = |own: Point<'p>| {
                own.function() == it.function()
                    && it.id < own.id
                    && it.assignments().next().is_none()
                    && it.users().all(|it| *it.op() != Op::Lend)
            };
            !is_found && !step.stack().any(is_earlier)
        });
        is_found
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
                value.to(NOTHING).exit().ingredients_through(Reach::Frames, &|_| false, &mut |it| {
                    is_returned |= it == value;
                    !is_returned
                });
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

    /// What fills a local through a borrow, and the tests that choose between constants.
    fn side_inputs(self) -> Vec<Point<'p>> {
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
                lent.filter(|it| !it.op().is_transparent()).chain(filled).collect()
            }
            Op::Merge | Op::Exit if self.operands().len() > 1 => {
                let constants = self.operands().filter(|it| matches!(it.op(), Op::Literal(_)));
                constants.filter_map(|it| it.guards().next()).map(|(test, _)| test).collect()
            }
            _ => Vec::new(),
        }
    }

    /// Adds the parts that this one is. False if it starts here.
    fn step_back(self, path: &Path, reach: Reach, next: &mut Parts<'p>) -> bool {
        let (first, same, analysis) = (self.operand(0), || Some(Path::from_slice(path)), self.analysis());
        let mut go = |points: &mut dyn Iterator<Item = Point<'p>>, path: Option<Path>| {
            let (count, Some(path)) = (next.len(), path) else { return false };
            points.for_each(|point| next.push((point, Path::from_slice(&path))));
            next.len() > count
        };
        let mut only = |point, path| go(&mut std::iter::once(point), path);
        let is_error = path.last() == Some(&Key::Error);
        match self.op() {
            Op::Local { .. } => {
                let assigned = self.assignments().map(|it| if *it.op() == Op::Assign { it.operand(1) } else { it });
                go(&mut assigned.chain([first]), same())
            }
            op if op.is_transparent() => only(first, same()),
            Op::Merge | Op::Exit => go(&mut self.operands(), same()) | true,
            Op::Wrap(Case::Err) => only(first, inside(path, Key::Error)) | true,
            Op::Wrap(Case::Foreign(_)) if first.is_nothing() => false,
            Op::Wrap(_) => only(first, same().filter(|_| !is_error)) | true,
            Op::Unwrap(Case::Err) => only(first, within(path, Key::Error)),
            Op::Unwrap(_) => only(first, same()),
            Op::Await | Op::Output | Op::Effect(Effect::BlockOn) => only(first, within(path, Key::Output)),
            Op::Invoke => only(first, within(path, Key::Result)),
            Op::Routine(entry) => {
                only(self.to(*entry).exit(), inside(path, Key::Output).or_else(|| inside(path, Key::Result)))
            }
            Op::Call(_) => self.callees().fold(false, |found, entry| {
                found | only(entry.exit(), if entry.is_async() { inside(path, Key::Output) } else { same() })
            }),
            Op::Item(id) => {
                let twins = analysis.program.function(*id).twins().filter(|it| it.is_constant());
                go(&mut twins.filter_map(|it| analysis.entry(it.id)).map(Point::exit), same())
            }
            Op::Parameter(index) => go(&mut self.arguments(*index as usize, reach).into_iter(), same()),
            Op::Field(key) => {
                match self.field().filter(|it| reach == Reach::Anywhere && !analysis.types().field(*it).is_generic()) {
                    Some(field)
                        if path.last() == Some(&Key::Element)
                            && self.ty().family().is_some_and(Family::is_container) =>
                    {
                        go(
                            &mut self.contents(analysis.reads(field), Following::Place).iter().copied(),
                            inside(path, Key::Element),
                        )
                    }
                    Some(field) => go(&mut analysis.writes(field).into_iter(), same()),
                    None => only(first, within(path, *key)),
                }
            }
            Op::Make { keys, .. } if !path.is_empty() => {
                let is_own = keys.iter().any(|key| path.last() == Some(key));
                let parts = keys.iter().zip(self.operands());
                parts.fold(false, |found, (key, part)| {
                    found | only(part, if *key == Key::Rest && !is_own { same() } else { inside(path, *key) })
                })
            }
            Op::Effect(effect) => match effect {
                Effect::Pop(_) | Effect::Remove | Effect::Get | Effect::Peek | Effect::Advance => {
                    only(first, within(path, Key::Element))
                }
                Effect::Scan | Effect::Clear | Effect::Take | Effect::Entry => only(first, same()),
                Effect::Timeout if !path.is_empty() => only(first, same()),
                Effect::New(_) if path.last() == Some(&Key::Element) => {
                    let following = if reach == Reach::Anywhere { Following::Place } else { Following::Downward };
                    go(&mut self.contents(vec![self], following).iter().copied(), inside(path, Key::Element))
                }
                Effect::Read(_) if reach == Reach::Anywhere => go(
                    &mut self.sends().iter().copied().map(Point::last_operand),
                    inside(path, Key::Output).or_else(same),
                ),
                _ => false,
            },
            _ => false,
        }
    }

    /// The values that are put in a container, which is each of `names`.
    fn contents(self, names: Vec<Point<'p>>, following: Following) -> Rc<[Point<'p>]> {
        let Some(&first) = names.first() else { return Rc::default() };
        self.analysis().contents.get_or_cut((first, following), Rc::default(), || {
            let flow = Flow::of(names.into_iter().map(|it| (it, Path::new())), following);
            flow.acting()
                .filter(|it| matches!(it.effect(), Some(Effect::Push(_) | Effect::Insert)))
                .map(Point::last_operand)
                .collect()
        })
    }

    /// For a parameter, what it is given.
    fn arguments(self, index: usize, reach: Reach) -> Vec<Point<'p>> {
        match (self.routine(), self.caller()) {
            (Some(closure), _) => closure.invocations().iter().map(|it| it.operand(index + 1)).collect(),
            (None, Some(call)) => vec![call.operand(index)],
            (None, None) if reach == Reach::Frames => Vec::new(),
            (None, None) => self.analysis().callers(self.function()).into_iter().map(|it| it.operand(index)).collect(),
        }
    }

    pub(super) fn invocations(self) -> Rc<[Point<'p>]> {
        let find = || self.flow(Following::Downward).acting().filter(|it| *it.op() == Op::Invoke).collect();
        self.analysis().invocations.get_or_cut(self, Rc::default(), find)
    }

    /// The entries of the closures and functions that it can be.
    pub fn routines(self) -> Rc<[Point<'p>]> {
        let entry = |origin: Point<'p>| match origin.op() {
            Op::Routine(entry) => Some(origin.to(*entry)),
            Op::Item(function) => self.analysis().entry(*function),
            _ => None,
        };
        self.analysis().routines.get_or_cut(self, Rc::default(), || {
            let is_passed = |it: Point<'p>, path: &Path| {
                path.is_empty() && (!matches!(it.op(), Op::Call(_)) || it.ty().family().is_some())
            };
            self.trace(Path::new(), Reach::Callers, is_passed).into_iter().filter_map(|(it, _)| entry(it)).collect()
        })
    }

    /// For one half of a channel, where the channel is made.
    pub fn channels(self) -> Vec<Point<'p>> {
        let origins = self.trace(Path::new(), Reach::Anywhere, |it, _| !it.is_read());
        origins.into_iter().map(|(it, _)| it).filter(|it| matches!(it.effect(), Some(Effect::Channel(_)))).collect()
    }

    /// For a read of a channel, the sends that feed it.
    pub fn sends(self) -> Rc<[Point<'p>]> {
        self.analysis().invocations.get_or_cut(self, Rc::default(), || {
            let senders = self.operand(0).channels().into_iter().map(|it| (it, [Key::Nth(0)].into_iter().collect()));
            Flow::of(senders, Following::Value).acting().filter(|it| it.is(Effect::Send)).collect()
        })
    }
}
