//! What makes a step happen, and whether that comes from a peer.

use rustc_hash::FxHashSet;

use super::Model;
use crate::analysis::{Fate, Point, Reach};
use crate::base::some_and_all;
use crate::hir::FnId;
use crate::ir::{NOTHING, Op};
use crate::knowledge::{Case, Effect, Family, Reading};
use crate::syntax::outline::TypeKind;

/// Something that a value is made from, and that arrives at run time.
#[derive(Clone, Copy, PartialEq)]
pub enum Input<'p> {
    Read(Point<'p>),
    /// A parameter that nothing in sight passes.
    Handed(Point<'p>),
    /// The result of a task of this process.
    Task,
}

impl<'p> Input<'p> {
    /// A read of anything but a channel of this process.
    pub fn is_wire(self) -> bool {
        matches!(self, Input::Read(read) if !read.operand(0).ty().is(Family::Receiver))
    }

    pub fn point(self) -> Option<Point<'p>> {
        if let Input::Read(point) | Input::Handed(point) = self { Some(point) } else { None }
    }
}

/// `next` on a type that is out of sight reads a stream only if it is awaited.
pub fn is_iteration(read: Point) -> bool {
    read.name() == "next"
        && !read.operand(0).ty().family().is_some_and(Family::is_source)
        && !read.users().any(|it| *it.op() == Op::Await || it.effect().is_some())
}

pub fn waits_for_input(step: Point) -> bool {
    step.is_read() && !step.is(Effect::Read(Reading::Ready)) && !is_iteration(step)
}

/// Async code can be left only where it waits, so a plain call in it always runs to its end.
pub fn may_wait_inside(step: Point) -> bool {
    let polls = |target: &FnId| step.analysis().program.function(*target).decl().output.name() == "Poll";
    !step.is_async()
        || matches!(step.op(), Op::Routine(_))
        || step.ty().family().is_some_and(Family::is_future)
        || step.targets().iter().any(polls)
        || later_users(step).into_iter().any(runs_future)
}

/// For the same reason, a read that blocks async code cannot be given up.
pub fn is_cancellable_read(step: Point) -> bool {
    let blocks = || {
        let users = later_users(step);
        let is_tested = users.iter().any(|it| matches!(it.op(), Op::Is(Case::Ok | Case::Err | Case::None)));
        is_tested && !step.name().starts_with("poll") && !users.into_iter().any(runs_future)
    };
    waits_for_input(step) && !(step.is_async() && blocks())
}

fn runs_future(step: Point) -> bool {
    matches!(step.op(), Op::Await | Op::Output | Op::Effect(Effect::Timeout | Effect::Race | Effect::Join))
}

/// What uses a value in its own function, under other names and in an `Option` or a `Result` too.
fn later_users(value: Point<'_>) -> Vec<Point<'_>> {
    let (mut users, mut seen, mut next) = (Vec::from_iter(value.users()), FxHashSet::default(), 0);
    while let Some(&user) = users.get(next) {
        if user.op().is_transparent() || matches!(user.op(), Op::Unwrap(_) | Op::Wrap(_) | Op::Merge) {
            users.extend(user.users().filter(|it| seen.insert(it.id)));
        }
        next += 1;
    }
    users
}

/// Whether a read polls a future, or is of a source that the code which leads to it has opened for itself.
pub fn is_own_work(read: Point) -> bool {
    let source = read.operand(0);
    let is_opened = || {
        some_and_all(source.origins(Reach::Frames), |it| {
            it.caller().is_some()
                && !matches!(it.op(), Op::Parameter(_))
                && read.stack().skip(1).any(|call| it.is_under(call))
        })
    };
    source.ty().family().is_some_and(Family::is_future)
        || (matches!(read.name(), "poll" | "poll_unpin") && read.operands().len() == 2)
        || is_opened()
}

fn is_poll_of_read(read: Point) -> bool {
    read.name().starts_with("poll") && read.operand(0).core().is_read()
}

pub fn is_request(step: Point) -> bool {
    step.is(Effect::Send) && !step.operand(0).ty().is(Family::Oneshot)
}

impl<'p> Point<'p> {
    /// The values that decide whether its function gets here, nearest first.
    pub(super) fn causes(self) -> impl Iterator<Item = Point<'p>> {
        self.guards().map(|(test, _)| test.cause())
    }

    /// For a test, itself or the future that has won a race.
    pub(super) fn cause(self) -> Point<'p> {
        match self.op() {
            Op::Is(Case::Nth(index)) if self.operand(0).is(Effect::Race) => self.operand(0).operand(*index as usize),
            _ => self,
        }
    }

    /// Its inputs, short of the points for which `is_own` holds.
    pub(super) fn inputs(self, model: &'p Model<'p>, is_own: impl Fn(Point<'p>) -> bool) -> Vec<Input<'p>> {
        let mut found = Vec::new();
        let enters = |call: Point<'p>| call.open_callees().any(|it| model.any_reads.within(it).is_some());
        let ends = self.ingredients_through(Reach::Callers, &enters, &mut |it| {
            match it.effect() {
                // Nothing further on can say more than a read of a connection does.
                _ if found.last().is_some_and(|it: &Input| it.is_wire()) => {}
                _ if is_own(it) || (it.is_receiver() && it.caller().is_none()) => {}
                Some(Effect::Read(_)) if is_iteration(it) || is_poll_of_read(it) => return true,
                Some(Effect::Read(_)) if is_own_work(it) => found.push(Input::Task),
                Some(Effect::Read(_)) => found.push(Input::Read(it)),
                Some(Effect::Spawn | Effect::Join) => found.push(Input::Task),
                Some(Effect::Race) if it.name() != "select!" => return true,
                Some(Effect::Race | Effect::Send | Effect::Sleep | Effect::Tick | Effect::Channel(_)) => {}
                // A library calls the methods of its traits, whoever else does.
                _ if matches!(it.op(), Op::Parameter(_))
                    && it.caller().is_none()
                    && it.routine().is_none()
                    && it.function().trait_name().is_some()
                    && it.function().own_trait().is_none() => {}
                _ => return true,
            }
            false
        });
        let is_settled = found.iter().any(|it| it.is_wire());
        let is_handed =
            |it: &Point<'p>| !is_settled && matches!(it.op(), Op::Parameter(_)) && !it.is_receiver() && !is_own(*it);
        found.extend(ends.into_iter().filter(is_handed).map(Input::Handed));
        found
    }

    /// The inputs of the tests that lead to it. The nearest test on its task that has any counts.
    pub(super) fn triggers(self, model: &'p Model<'p>, is_own: impl Fn(Point<'p>) -> bool + Copy) -> Vec<Input<'p>> {
        let mut found = Vec::new();
        self.climb(|step| {
            if !found.is_empty() {
                return false;
            }
            let own = step.causes().map(|it| it.inputs(model, is_own)).find(|it| !it.is_empty()).unwrap_or_default();
            found.extend(&own);
            own.is_empty()
        });
        found
    }

    /// The variants that a message must be for this step to run, each as the test of it.
    pub(super) fn variant_guards(self) -> Vec<Point<'p>> {
        let mut found = Vec::new();
        self.climb(|step| {
            let is_variant = |(test, holds): &(Point, bool)| *holds && matches!(test.op(), Op::Is(Case::Variant(..)));
            found.extend(step.guards().filter(is_variant).map(|(test, _)| test));
            !step.causes().any(|it| it.is_read())
        });
        found
    }

    /// Where the variants are built that lead to this step, also through an arm that takes all the rest.
    pub(super) fn messages(self) -> Vec<Point<'p>> {
        let mut found: Vec<_> = self.variant_guards().into_iter().flat_map(Point::makers).collect();
        let excluded = |step: Point<'p>| {
            let tests = step.guards().filter_map(|(test, holds)| {
                if let (Op::Is(Case::Variant(ty, index)), false) = (test.op(), holds) {
                    Some((*ty, *index as usize))
                } else {
                    None
                }
            });
            Some(tests.collect::<Vec<_>>()).filter(|it| !it.is_empty())
        };
        if let Some(excluded) = found.is_empty().then(|| self.above(excluded)).flatten() {
            let ty = self.analysis().program.type_def(excluded[0].0);
            let rest = (0..ty.decl().variants.len()).filter(|it| !excluded.contains(&(ty.id, *it)));
            found.extend(
                rest.flat_map(|it| self.analysis().uses_of_variant(ty, it).to_vec())
                    .filter(|it| matches!(it.op(), Op::Make { .. })),
            );
        }
        found
    }

    /// For a test of a variant, where that variant is built.
    pub(super) fn makers(self) -> Vec<Point<'p>> {
        let Op::Is(Case::Variant(ty, index)) = *self.op() else { return Vec::new() };
        let uses = self.analysis().uses_of_variant(self.analysis().program.type_def(ty), index as usize);
        let is_made = |it: &Point| matches!(it.op(), Op::Make { .. });
        // `into` runs a `From` without naming it.
        let converted = |made: Point<'p>| {
            let source = made.to(NOTHING).parameter(0).filter(|_| made.function().trait_name() == Some("From"));
            let source = source.and_then(|it| it.ty().declared()).map(|it| self.analysis().program.type_def(it));
            let uses = source
                .filter(|it| it.kind() == TypeKind::Struct)
                .map(|it| self.analysis().uses_of_variant(it, 0).to_vec());
            uses.into_iter().flatten().filter(is_made)
        };
        uses.iter().copied().filter(is_made).flat_map(|it| converted(it).chain([it])).collect()
    }

    pub(super) fn is_in_spawned_task(self) -> bool {
        self.climb(|_| true).into_iter().flat_map(Point::starters).any(|it| it.fate() == Fate::Spawned)
    }
}

impl<'p> Model<'p> {
    /// Whether an input that `step` acts on comes from outside this process, as far as can be seen.
    pub(super) fn is_from_peer(&'p self, input: Input<'p>, step: Point<'p>) -> bool {
        match input {
            Input::Task => false,
            Input::Handed(_) => true,
            _ if input.is_wire() => true,
            Input::Read(read) => {
                let senders = self.senders(read, step);
                senders.is_empty() || senders.into_iter().any(|it| self.passes_on_from_peer(it))
            }
        }
    }

    /// What feeds a read of a channel with the messages that lead to `step`.
    pub(super) fn senders(&'p self, read: Point<'p>, step: Point<'p>) -> Vec<Point<'p>> {
        let element = read.operand(0).ty().element();
        let (message, guards) =
            (element.declared(), if self.is_enum(&element) { step.variant_guards() } else { Vec::new() });
        match guards.into_iter().find(|it| matches!(it.op(), Op::Is(Case::Variant(ty, _)) if Some(*ty) == message)) {
            Some(test) => test.makers(),
            None => read.sends().to_vec(),
        }
    }

    fn passes_on_from_peer(&'p self, sender: Point<'p>) -> bool {
        self.from_peer.get_or_cut(sender, false, || {
            let message = if sender.is(Effect::Send) { sender.last_operand() } else { sender };
            let inputs = message.inputs(self, |_| false).into_iter().chain(std::iter::once(()).flat_map(|()| sender.triggers(self, |_| false)));
            // What a user passes to a handle is a command. A peer's events are read, or come to a callback.
            let is_event = |it: &Input| !matches!(it, Input::Handed(given) if given.routine().is_none() && given.is_exposed() && given.function().trait_name().is_none());
            inputs.filter(is_event).any(|it| self.is_from_peer(it, sender))
        })
    }
}

impl<'p> Point<'p> {
    /// Whether one turn of their routine can run both.
    pub(super) fn shares_way_with(self, other: Point<'p>) -> bool {
        let (first, last) = if self.id < other.id { (self, other) } else { (other, self) };
        let (mut pending, mut seen) = (vec![last], FxHashSet::default());
        while let Some(point) = pending.pop() {
            if first.dominates(point) {
                return true;
            }
            // What dominates a point is on every way to it, so the search may jump there.
            let jump = Some(point.node().dominator).filter(|it| *it >= first.id);
            let before = if jump.is_some() { jump.as_slice() } else { &point.node().before[..] };
            pending.extend(before.iter().filter(|it| **it >= first.id && seen.insert(**it)).map(|it| point.to(*it)));
        }
        false
    }
}
