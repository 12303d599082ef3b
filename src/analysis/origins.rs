//! Backward: what a value is.

use std::collections::VecDeque;
use std::hash::Hash;
use std::rc::Rc;

use rustc_hash::{FxBuildHasher, FxHashSet};
use smallvec::SmallVec;

use super::point::Identity;
use super::{Flow, Following, Fuel, Path, Point, inside, within};
use crate::ir::{Key, Op};
use crate::knowledge::{Case, Effect, Family};

/// Most searches see fewer parts than this.
const USUAL_SIZE: usize = 28;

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

pub(super) type Parts<'p> = SmallVec<[Part<'p>; 4]>;

type Step<'s, 'p> = &'s mut dyn FnMut(Point<'p>, &Path, &mut Parts<'p>) -> bool;

/// Visits parts nearest first, one for each key, however often it is started.
pub(super) struct Search<'p, K> {
    pending: VecDeque<Part<'p>>,
    seen: FxHashSet<K>,
    fuel: Fuel,
}

impl<K> Default for Search<'_, K> {
    fn default() -> Self {
        let seen = FxHashSet::with_capacity_and_hasher(USUAL_SIZE, FxBuildHasher);
        Search { pending: VecDeque::new(), seen, fuel: Fuel::default() }
    }
}

pub(super) trait PartKey: Hash + Eq {
    fn of(part: &Part) -> Self;
}

impl<'p, K: PartKey> Search<'p, K> {
    pub fn is_cut_short(&self) -> bool {
        self.fuel.is_spent()
    }

    pub fn visit(&mut self, part: Part<'p>) {
        self.fuel.burn();
        if !part.0.is_nothing() && self.seen.insert(K::of(&part)) {
            self.pending.push_back(part);
        }
    }

    /// `step` adds the parts that one leads to, and is false if it leads nowhere.
    pub fn next_end(&mut self, step: Step<'_, 'p>) -> Option<Part<'p>> {
        let mut fresh = Parts::new();
        loop {
            let part = self.pending.pop_front()?;
            let goes_on = !self.is_cut_short() && step(part.0, &part.1, &mut fresh);
            fresh.drain(..).for_each(|it| self.visit(it));
            if !goes_on {
                return Some(part);
            }
        }
    }
}

impl PartKey for (Identity, Path) {
    fn of((point, path): &Part) -> Self {
        (point.identity(), Path::from_slice(path))
    }
}

/// Traces that share their fuel, and pass over what an earlier one has seen.
#[derive(Default)]
pub struct Tracer<'p>(Search<'p, (Identity, Path)>);

impl<'p> Tracer<'p> {
    pub fn trace(
        &mut self,
        value: Point<'p>,
        reach: Reach,
        mut goes_on: impl FnMut(Point<'p>, &Path) -> bool,
    ) -> impl Iterator<Item = Part<'p>> {
        self.0.visit((value, Path::new()));
        std::iter::from_fn(move || self.next_origin(reach, &mut goes_on))
    }

    fn next_origin(&mut self, reach: Reach, goes_on: &mut dyn FnMut(Point<'p>, &Path) -> bool) -> Option<Part<'p>> {
        self.0.next_end(&mut |point, path, next| goes_on(point, path) && point.step_back(path, reach, next))
    }

    pub fn is_cut_short(&self) -> bool {
        self.0.is_cut_short()
    }
}

impl<'p> Point<'p> {
    /// Follows a part of it back, through every point for which `goes_on` holds, and gives the points where it starts.
    /// The search goes only as far as it must to give the next one.
    pub fn trace(
        self,
        path: Path,
        reach: Reach,
        mut goes_on: impl FnMut(Point<'p>, &Path) -> bool,
    ) -> impl Iterator<Item = Part<'p>> {
        let mut tracer = Tracer::default();
        tracer.0.visit((self, path));
        std::iter::from_fn(move || tracer.next_origin(reach, &mut goes_on))
    }

    /// The whole search, for the sake of the points on its way.
    pub fn retrace(self, reach: Reach, goes_on: impl FnMut(Point<'p>, &Path) -> bool) {
        self.trace(Path::new(), reach, goes_on).for_each(drop);
    }

    /// Whether a way back from it passes a point that passes the test.
    pub fn comes_from(self, reach: Reach, is_wanted: impl Fn(Point<'p>) -> bool) -> bool {
        self.trace(Path::new(), reach, |it, _| !is_wanted(it)).any(|(it, _)| is_wanted(it))
    }

    pub fn origins(self, reach: Reach) -> impl Iterator<Item = Point<'p>> {
        self.trace(Path::new(), reach, |_, _| true).map(|(origin, _)| origin)
    }

    /// Adds the parts that this one is. False if it starts here.
    pub(super) fn step_back(self, path: &Path, reach: Reach, next: &mut Parts<'p>) -> bool {
        let (first, same, analysis) = (self.operand(0), || Some(Path::from_slice(path)), self.analysis());
        // Most steps are of this sort.
        if self.op().is_transparent() && self.assignments().next().is_none() {
            next.push((first, Path::from_slice(path)));
            return true;
        }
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
            self.trace(Path::new(), Reach::Callers, is_passed).filter_map(|(it, _)| entry(it)).collect()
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
