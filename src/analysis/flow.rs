//! Forward: everything that is done with a value, in any function.

use std::collections::VecDeque;

use rustc_hash::FxHashSet;

use super::point::Identity;
use super::{Fuel, Path, Point, Reach, inside, within};
use crate::hir::{FieldId, FnId};
use crate::ir::{Id, Key, Op};
use crate::knowledge::{Case, Effect, Family, Head, Ty};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Following {
    /// A place: what is taken out of it is something else.
    Place,
    /// A value, also into fields and out of them wherever they are read.
    Value,
    /// A value and its parts, until it is stored or sent.
    Parts,
    /// A future and whatever wraps it, until it is run.
    Future,
    /// The same, but only into the functions that it is passed to.
    Downward,
}

#[derive(Clone)]
pub struct Use<'p> {
    pub user: Point<'p>,
    /// Which operand it is.
    pub position: usize,
    /// Where the value is in that operand.
    pub path: Path,
}

#[derive(Default)]
pub struct Flow<'p> {
    /// An `Exit` among them gives the value to code that is out of sight.
    pub uses: Vec<Use<'p>>,
    /// The locals and parameters that are the value itself.
    pub locals: Vec<Point<'p>>,
    /// The fields that it was followed into.
    pub fields: Vec<(FieldId, Path)>,
    pub is_cut_short: bool,
}

/// A clone shows what is in a place, but whoever keeps it has a place of its own.
enum Clones<'p> {
    AreTheSame,
    /// Until all else has been seen.
    Waiting(Vec<Point<'p>>),
    BeingFollowed,
}

struct Search<'p, 'a> {
    is_of_interest: &'a dyn Fn(&Ty) -> bool,
    following: Following,
    flow: Flow<'p>,
    pending: VecDeque<(Point<'p>, Path)>,
    fuel: &'a mut Fuel,
    seen: FxHashSet<(Identity, Path)>,
    entered: FxHashSet<((FnId, Id), usize, Path)>,
    clones: Clones<'p>,
}

impl<'p> Flow<'p> {
    pub fn of(seeds: impl IntoIterator<Item = (Point<'p>, Path)>, following: Following) -> Flow<'p> {
        Flow::of_interest(seeds.into_iter().collect(), following, &|_| true)
    }

    /// Follows a part into a function, or a place anywhere, only if its type is of interest.
    pub fn of_interest(
        seeds: Vec<(Point<'p>, Path)>,
        following: Following,
        is_of_interest: &dyn Fn(&Ty) -> bool,
    ) -> Flow<'p> {
        Search::new(following, is_of_interest, &mut Fuel::default()).run(seeds)
    }

    /// A call out of sight may give a place back under another name, or something else. The next known type tells.
    pub fn of_place(seeds: Vec<(Point<'p>, Path)>, ty: &Ty) -> Flow<'p> {
        let Some(program) = seeds.first().map(|it| it.0.analysis().program) else { return Flow::default() };
        let clones = if may_be_handle(ty) { Clones::AreTheSame } else { Clones::Waiting(Vec::new()) };
        Search { clones, ..Search::new(Following::Place, &|it| it.may_be(ty, program), &mut Fuel::default()) }
            .run(seeds)
    }

    /// For a search that is made of many flows.
    pub fn sharing(fuel: &mut Fuel, seed: (Point<'p>, Path), following: Following) -> Flow<'p> {
        Search::new(following, &|_| true, fuel).run(vec![seed])
    }

    /// The steps that act on the value itself.
    pub fn acting(&self) -> impl Iterator<Item = Point<'p>> {
        self.uses.iter().filter(|it| it.path.is_empty() && it.position == 0).map(|it| it.user)
    }
}

impl<'p> Point<'p> {
    pub fn flow(self, following: Following) -> Flow<'p> {
        Flow::of([(self, Path::new())], following)
    }
}

impl<'p, 'a> Search<'p, 'a> {
    fn new(following: Following, is_of_interest: &'a dyn Fn(&Ty) -> bool, fuel: &'a mut Fuel) -> Self {
        let (flow, pending, seen, entered) = Default::default();
        Search { is_of_interest, following, flow, pending, fuel, seen, entered, clones: Clones::AreTheSame }
    }

    fn run(mut self, seeds: Vec<(Point<'p>, Path)>) -> Flow<'p> {
        self.fuel.add_seeds(seeds.len());
        self.spread_from(seeds);
        if let Clones::Waiting(clones) = std::mem::replace(&mut self.clones, Clones::BeingFollowed) {
            self.spread_from(clones.into_iter().map(|it| (it, Path::new())).collect());
        }
        self.flow
    }

    fn spread_from(&mut self, seeds: Vec<(Point<'p>, Path)>) {
        seeds.into_iter().for_each(|(point, path)| self.reach(point, Some(path)));
        while let Some((value, path)) = self.pending.pop_front() {
            if self.fuel.is_spent() {
                self.flow.is_cut_short = true;
                break;
            }
            self.spread(value, &path);
        }
    }

    /// Whether a value of this type cannot be the place that is being followed.
    fn rules_out(&self, ty: &Ty, path: &Path) -> bool {
        self.following == Following::Place && path.is_empty() && !(self.is_of_interest)(ty)
    }

    fn reach(&mut self, point: Point<'p>, path: Option<Path>) {
        self.fuel.burn();
        let path = path.filter(|it| !self.rules_out(point.ty(), it));
        if let Some(path) = path.filter(|path| self.seen.insert((point.identity(), Path::from_slice(path)))) {
            self.pending.push_back((point, path));
        }
    }

    fn spread(&mut self, value: Point<'p>, path: &Path) {
        match value.op() {
            Op::Exit => return self.leave(value, path),
            Op::Local { .. } => self.flow.locals.push(value),
            _ => {}
        }
        let mut previous = None;
        for user in value.users().filter(|it| previous.replace(*it) != Some(*it)) {
            for position in user.operands().enumerate().filter(|(_, it)| *it == value).map(|(position, _)| position) {
                if !self.pass(user, position, path) {
                    self.flow.uses.push(Use { user, position, path: Path::from_slice(path) });
                }
            }
        }
    }

    fn leave(&mut self, exit: Point<'p>, path: &Path) {
        let key = if exit.is_async() { Some(Key::Output) } else { exit.routine().map(|_| Key::Result) };
        let outer = key.map_or(Some(path.clone()), |key| within(path, key));
        let is_confined = self.following == Following::Downward && exit.caller().is_none();
        let targets = match (exit.routine(), exit.caller()) {
            _ if is_confined => Vec::new(),
            (Some(next), _) | (_, Some(next)) => vec![next],
            _ if exit.function().is_constant() => exit.analysis().uses_of(exit.function()).to_vec(),
            _ => exit.analysis().callers(exit.function()),
        };
        if targets.is_empty() {
            self.flow.uses.push(Use { user: exit, position: 0, path: path.clone() });
        }
        targets.into_iter().for_each(|target| self.reach(target, outer.clone()));
    }

    /// Follows the value through one user. False if that is a use to report.
    fn pass(&mut self, user: Point<'p>, position: usize, path: &Path) -> bool {
        if let (Op::Copy, [], Clones::Waiting(clones)) = (user.op(), &path[..], &mut self.clones) {
            clones.push(user);
            return true;
        }
        let (same, is_part) = (Some(Path::from_slice(path)), self.following == Following::Parts && path.is_empty());
        let is_future = matches!(self.following, Following::Future | Following::Downward) && path.is_empty();
        let part = |key| inside(path, key).or(same.clone().filter(|_| is_part));
        let (next, is_use) = match user.op() {
            Op::Merge | Op::Exit => (same, false),
            op if op.is_transparent() && position == 0 => (same, false),
            Op::Wrap(Case::Err) => (within(path, Key::Error), false),
            Op::Unwrap(Case::Err) => (inside(path, Key::Error), false),
            Op::Wrap(_) => (same, false),
            Op::Unwrap(_) => (same.filter(|it| it.last() != Some(&Key::Error)), path.is_empty()),
            Op::Await | Op::Output => (part(Key::Output), true),
            Op::Field(key) => (part(*key), path.is_empty()),
            Op::Make { variant, keys } => {
                let made = variant.map(|(ty, _)| user.analysis().program.type_def(ty));
                match keys[position] {
                    Key::Rest => (same, false),
                    _ if is_future
                        && made.is_some_and(|it| {
                            ["Future", "IntoFuture", "Stream"].iter().any(|name| it.implements(name))
                        }) =>
                    {
                        (same, true)
                    }
                    key => (self.store(user, key, path), true),
                }
            }
            Op::Assign if position == 1 => return self.assign(user, path),
            Op::Call(_) | Op::Invoke
                if is_part
                    && (position > 0 || *user.op() != Op::Invoke)
                    && !(self.is_of_interest)(user.operand(position).ty()) =>
            {
                (None, true)
            }
            // What is done with a part in there is known, whichever way led to this call.
            Op::Call(_)
                if self.following == Following::Parts
                    && !self.entered.insert((user.site(), position, path.clone())) =>
            {
                (None, false)
            }
            Op::Call(_) => {
                user.callees()
                    .filter_map(|entry| entry.parameter(position))
                    .for_each(|it| self.reach(it, same.clone()));
                return user.callees().next().is_some();
            }
            Op::Invoke if position == 0 => (inside(path, Key::Result), true),
            Op::Invoke => {
                let callees = user.operand(0).routines();
                callees
                    .iter()
                    .filter_map(|entry| entry.parameter(position - 1))
                    .for_each(|it| self.reach(it, same.clone()));
                return !callees.is_empty();
            }
            Op::Foreign { .. } if is_future && !user.operand(position).ty().is(Family::Handler) => (same, true),
            Op::Foreign { is_method: true } if user.operands().len() == 1 && self.following != Following::Parts => {
                (same, true)
            }
            Op::Effect(effect) => (self.through(*effect, user, position, path), true),
            _ => (None, true),
        };
        self.reach(user, next);
        !is_use
    }

    fn through(&mut self, effect: Effect, user: Point<'p>, position: usize, path: &Path) -> Option<Path> {
        let (same, is_part) = (Some(Path::from_slice(path)), self.following == Following::Parts && path.is_empty());
        let is_last = position > 0 && position + 1 == user.operands().len();
        match effect {
            Effect::Push(_) | Effect::Insert if is_last => {
                let inner = within(path, Key::Element)
                    .filter(|_| !matches!(self.following, Following::Place | Following::Parts))?;
                self.fill(user.operand(0), &inner);
                None
            }
            Effect::Min | Effect::Max => same,
            _ if position > 0 => None,
            Effect::Pop(_) | Effect::Remove | Effect::Get | Effect::Peek | Effect::Advance | Effect::Insert => {
                let item = inside(path, Key::Element).or(same.filter(|_| is_part))?;
                let is_pair = effect == Effect::Advance && user.ty().head == Head::Tuple && !is_part;
                if is_pair && !item.iter().any(|it| matches!(it, Key::Nth(_))) {
                    within(&item, Key::Nth(1))
                } else {
                    Some(item)
                }
            }
            Effect::Entry => same,
            Effect::Scan | Effect::Clear | Effect::Take => {
                same.filter(|it| self.following != Following::Place || !it.is_empty())
            }
            Effect::Timeout => same.filter(|it| !it.is_empty() || is_part),
            Effect::BlockOn => inside(path, Key::Output),
            Effect::Spawn => {
                inside(path, Key::Result).map_or(same.filter(|it| !it.is_empty()), |it| within(&it, Key::Output))
            }
            Effect::Time(_) | Effect::InUnits(_) => same.filter(|_| self.following == Following::Value),
            _ => None,
        }
    }

    /// Puts the value under a key, and gives its path in the whole if the whole is to be followed.
    fn store(&mut self, at: Point<'p>, key: Key, path: &Path) -> Option<Path> {
        let analysis = at.analysis();
        match key {
            Key::Field(_) if matches!(self.clones, Clones::BeingFollowed) => None,
            Key::Field(id) if !matches!(self.following, Following::Parts | Following::Downward) => {
                let field = analysis.program.field(id);
                if self.rules_out(analysis.types().field(field), path) {
                    return None;
                }
                if analysis.types().field(field).is_generic() && matches!(at.op(), Op::Make { .. }) {
                    // No call leads to a `drop`.
                    if self.following == Following::Place && field.owner().implements("Drop") {
                        self.flow.fields.push((id, path.clone()));
                        let reads =
                            analysis.reads(field).into_iter().filter(|it| it.function().trait_name() == Some("Drop"));
                        reads.for_each(|read| self.reach(read, Some(path.clone())));
                    }
                    return within(path, key);
                }
                if !self.flow.fields.iter().any(|(own, known)| *own == id && known == path) {
                    self.flow.fields.push((id, path.clone()));
                    analysis.reads(field).into_iter().for_each(|read| self.reach(read, Some(path.clone())));
                }
                None
            }
            _ => within(path, key),
        }
    }

    fn assign(&mut self, assignment: Point<'p>, path: &Path) -> bool {
        let target = assignment.operand(0);
        // A local that outlives the turn of a loop keeps the value, as a field does.
        let is_kept = !matches!(target.op(), Op::Local { .. }) || assignment.node().turn > target.id;
        if !is_kept || self.following != Following::Parts {
            self.fill(target, path);
        }
        !is_kept
    }

    /// The value is now in the place that `target` refers to.
    fn fill(&mut self, target: Point<'p>, path: &Path) {
        let is_confined = matches!(self.following, Following::Parts | Following::Downward);
        let is_generic =
            |place: Point<'p>| place.field().is_some_and(|it| place.analysis().types().field(it).is_generic());
        target.retrace(Reach::Frames, |place, inner| match place.op() {
            // Of all the holders of a generic type, it is in the one that the call was made on.
            Op::Field(_) if place.caller().is_some() && is_generic(place) => true,
            Op::Field(key @ Key::Field(_)) => {
                let whole = path.iter().chain(inner).copied().collect();
                if !is_confined {
                    self.store(place, *key, &whole);
                }
                false
            }
            Op::Local { .. } if inner.is_empty() => {
                self.reach(place, Some(path.clone()));
                place != target || place.operand(0).core().field().is_some()
            }
            Op::Local { .. } if !is_confined => {
                self.reach(place, Some(path.iter().chain(inner).copied().collect()));
                true
            }
            _ => true,
        });
    }
}

/// Whether a change to a clone can show in the original. A library's map may be shared inside.
fn may_be_handle(ty: &Ty) -> bool {
    ty.is_locked || !(ty.declared().is_some() || (ty.is(Family::Queue) && !ty.is_shared))
}
