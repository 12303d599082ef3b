//! A node of a graph, in one activation of its function.

use std::hash::{Hash, Hasher};

use super::Analysis;
use crate::base::Location;
use crate::hir::{Field, FnId, Func};
use crate::ir::{Graph, Id, Key, NOTHING, Node, Op};
use crate::knowledge::{Case, Effect, Ty};
use crate::syntax::outline::Passing;

pub type Identity = ((FnId, Id), Option<[(FnId, Id); 2]>);

pub struct Frame<'p> {
    analysis: &'p Analysis<'p>,
    function: FnId,
    graph: &'p Graph,
    /// The graph's, one pointer nearer.
    nodes: &'p [Node],
    /// `None` stands for every caller.
    caller: Option<Point<'p>>,
    /// The first call on the way here, and the last.
    calls: Option<[(FnId, Id); 2]>,
}

#[derive(Clone, Copy)]
pub struct Point<'p> {
    frame: &'p Frame<'p>,
    pub id: Id,
}

impl PartialEq for Point<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id && std::ptr::eq(self.frame, other.frame)
    }
}

impl Eq for Point<'_> {}

impl Hash for Point<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (std::ptr::from_ref(self.frame), self.id).hash(state);
    }
}

impl<'p> Analysis<'p> {
    /// The start of a function, whoever calls it.
    pub fn entry(&'p self, function: FnId) -> Option<Point<'p>> {
        let frame = self.open_frames[function.index()].get_or_init(|| self.new_frame(function, None));
        Some(Point { frame: (*frame)?, id: NOTHING })
    }

    fn activate(&'p self, function: FnId, caller: Point<'p>) -> Option<Point<'p>> {
        let frame = self.frames.get((function, caller), || self.new_frame(function, Some(caller)));
        Some(Point { frame: frame?, id: NOTHING })
    }

    fn new_frame(&'p self, function: FnId, caller: Option<Point<'p>>) -> Option<&'p Frame<'p>> {
        let graph = self.graphs.of(self.program.function(function))?;
        let calls = caller.map(|it| [it.frame.calls.map_or(it.site(), |[first, _]| first), it.site()]);
        Some(self.arena.alloc(Frame { analysis: self, function, graph, nodes: &graph.nodes, caller, calls }))
    }
}

impl<'p> Point<'p> {
    pub fn analysis(self) -> &'p Analysis<'p> {
        self.frame.analysis
    }

    pub fn function(self) -> Func<'p> {
        self.analysis().program.function(self.frame.function)
    }

    pub fn graph(self) -> &'p Graph {
        self.frame.graph
    }

    /// Another node of the same activation.
    pub fn to(self, id: Id) -> Point<'p> {
        Point { id, ..self }
    }

    pub fn node(self) -> &'p Node {
        &self.frame.nodes[self.id as usize]
    }

    pub fn op(self) -> &'p Op {
        &self.node().op
    }

    pub fn name(self) -> &'p str {
        &self.node().name
    }

    pub fn ty(self) -> &'p Ty {
        &self.node().ty
    }

    pub fn location(self) -> Location {
        self.function().file().locate(self.node().range)
    }

    /// What is the same in every activation.
    pub fn site(self) -> (FnId, Id) {
        (self.frame.function, self.id)
    }

    /// What a search tells points apart by. Every way through the helpers between two calls would be too many.
    pub(super) fn identity(self) -> Identity {
        (self.site(), self.frame.calls)
    }

    pub fn effect(self) -> Option<Effect> {
        if let Op::Effect(effect) = self.op() { Some(*effect) } else { None }
    }

    pub fn is(self, effect: Effect) -> bool {
        self.effect() == Some(effect)
    }

    pub fn is_read(self) -> bool {
        matches!(self.effect(), Some(Effect::Read(_)))
    }

    pub fn is_nothing(self) -> bool {
        self.id == NOTHING
    }

    pub fn field(self) -> Option<Field<'p>> {
        if let Op::Field(Key::Field(id)) = self.op() { Some(self.analysis().program.field(*id)) } else { None }
    }

    pub fn item(self) -> Option<Func<'p>> {
        if let Op::Item(id) = self.op() { Some(self.analysis().program.function(*id)) } else { None }
    }

    pub fn operands(self) -> impl DoubleEndedIterator<Item = Point<'p>> + ExactSizeIterator + Clone {
        self.node().operands.iter().map(move |&id| self.to(id))
    }

    /// One that is not there is nothing.
    pub fn operand(self, index: usize) -> Point<'p> {
        self.to(self.node().operands.get(index).copied().unwrap_or(NOTHING))
    }

    pub fn last_operand(self) -> Point<'p> {
        self.to(self.node().operands.last().copied().unwrap_or(NOTHING))
    }

    pub fn users(self) -> impl Iterator<Item = Point<'p>> + Clone {
        self.graph().users(self.id).iter().map(move |&id| self.to(id))
    }

    /// Every node of its function.
    pub fn all(self) -> impl Iterator<Item = Point<'p>> {
        (0..self.graph().nodes.len() as Id).map(move |id| self.to(id))
    }

    /// The entry of its routine.
    pub fn entry(self) -> Point<'p> {
        self.to(self.node().routine)
    }

    pub fn exit(self) -> Point<'p> {
        if let Op::Entry { exit, .. } = self.entry().op() { self.to(*exit) } else { self }
    }

    pub fn is_async(self) -> bool {
        matches!(self.entry().op(), Op::Entry { is_async: true, .. })
    }

    /// The closure or async block that it is in, as a value.
    pub fn routine(self) -> Option<Point<'p>> {
        (!self.entry().is_nothing()).then(|| self.to(self.exit().id + 1))
    }

    /// The steps of its routine, without those of the routines in it.
    pub fn steps(self) -> impl Iterator<Item = Point<'p>> {
        self.entry().steps_until(self.exit().id)
    }

    /// Those after it, up to `last`.
    pub fn steps_until(self, last: Id) -> impl Iterator<Item = Point<'p>> {
        let after = move |it: &Point<'p>| {
            let next = (it.id < last).then(|| it.to(it.id + 1))?;
            Some(if let Op::Entry { exit, .. } = next.op() { it.to(exit + 1) } else { next })
        };
        std::iter::successors(after(&self), after)
    }

    /// For the head of a loop, the steps in it.
    pub fn turn(self) -> impl Iterator<Item = Point<'p>> {
        self.steps_until(self.turn_end().unwrap_or(self.id))
    }

    pub fn turn_end(self) -> Option<Id> {
        if let Op::Loop { end } = self.op() { Some(*end) } else { None }
    }

    /// The heads of the loops around it in its routine, innermost first.
    pub fn loops(self) -> impl Iterator<Item = Point<'p>> {
        let around = |it: &Point<'p>| Some(it.to(it.node().turn)).filter(|head| !head.is_nothing());
        std::iter::successors(around(&self), around)
    }

    /// For the head of a loop, whether a point of the same function is written in it.
    pub fn encloses(self, other: Point<'p>) -> bool {
        self.function() == other.function()
            && matches!(self.op(), Op::Loop { end } if (self.id..=*end).contains(&other.id))
    }

    /// The same, or in a helper that it was followed into from there.
    pub fn covers(self, other: Point<'p>) -> bool {
        other.stack().any(|it| self.encloses(it))
    }

    /// For the head of a loop, whether every way round it passes a step.
    pub fn always_passes(self, step: Point<'p>) -> bool {
        self.turn().filter(|it| *it.op() == Op::Next(self.id)).all(|it| step.dominates(it))
    }

    /// The head of the innermost loop that covers it.
    pub fn nearest_loop(self) -> Option<Point<'p>> {
        self.stack().find_map(|it| it.loops().next())
    }

    /// Whether both are in one routine, and in the same innermost loop of it or in none.
    pub fn shares_turn_with(self, other: Point<'p>) -> bool {
        self.entry().site() == other.entry().site() && self.node().turn == other.node().turn
    }

    pub fn dominates(self, other: Point<'p>) -> bool {
        self.function() == other.function() && self.graph().dominates(self.id, other.id)
    }

    /// Each test that decides whether its function gets here, nearest first, with the result that it must have.
    pub fn guards(self) -> impl Iterator<Item = (Point<'p>, bool)> {
        let before = |it: &Point<'p>| Some(it.to(it.node().guard)).filter(|guard| !guard.is_nothing());
        // That an earlier loop has run out of items decides nothing.
        let is_loop_end = |(test, holds): &(Point, bool)| {
            !holds && test.operand(0).is(Effect::Advance) && test.operand(0).name().is_empty()
        };
        std::iter::successors(before(&self), before).map(Point::condition).filter(move |it| !is_loop_end(it))
    }

    /// For a `When`, its test and the result, past negations and locals.
    pub fn condition(self) -> (Point<'p>, bool) {
        let (mut test, mut holds) = (self.operand(0).core(), *self.op() == Op::When(true));
        while *test.op() == Op::Not {
            (test, holds) = (test.operand(0).core(), !holds);
        }
        (test, holds)
    }

    /// For a test of which case a value is, the value and whether this result means that it failed.
    pub fn outcome(self, holds: bool) -> Option<(Point<'p>, bool)> {
        match *self.op() {
            Op::Is(case) if case.is_failure() || case == Case::Ok => {
                Some((self.operand(0), case.is_failure() == holds))
            }
            _ => None,
        }
    }

    /// What it is only another name for.
    pub fn core(mut self) -> Point<'p> {
        while self.op().is_transparent() && !self.operand(0).is_nothing() && self.assignments().next().is_none() {
            self = self.operand(0);
        }
        self
    }

    pub fn assigns(self, field: Field<'p>) -> bool {
        *self.op() == Op::Assign && self.operand(0).core().field() == Some(field)
    }

    /// For a local, the steps that change it.
    pub fn assignments(self) -> impl Iterator<Item = Point<'p>> {
        self.graph().assignments(self.id).iter().map(move |&id| self.to(id))
    }

    /// The call that this activation was followed from.
    pub fn caller(self) -> Option<Point<'p>> {
        self.frame.caller
    }

    /// Itself, then each call that it was followed from.
    pub fn stack(self) -> impl Iterator<Item = Point<'p>> {
        std::iter::successors(Some(self), |it| it.caller())
    }

    /// Whether it is a step, or was followed from that call.
    pub fn is_under(self, step: Point<'p>) -> bool {
        self.stack().any(|it| it == step)
    }

    /// The step that stands for it in the function where the search began. A closure stands for the call that it is given to.
    pub fn anchor(self) -> Point<'p> {
        let mut step = self.stack().last().unwrap_or(self);
        while let Some(call) = step
            .routine()
            .filter(|_| !step.is_async())
            .and_then(|it| it.users().find(|it| matches!(it.op(), Op::Call(_))))
            .filter(|_| step.routine().is_some_and(|it| it.fate() == super::Fate::Here))
        {
            step = call;
        }
        step
    }

    /// Whether every way to `other` passes it, in a function that leads to both.
    pub fn precedes(self, other: Point<'p>) -> bool {
        let levels = |it: Point<'p>| it.stack().chain([it.anchor()]);
        levels(self).any(|a| levels(other).any(|b| a != b && a.dominates(b)))
    }

    /// The same node, whoever calls its function.
    pub fn open(self) -> Point<'p> {
        self.caller().and_then(|_| self.analysis().entry(self.frame.function)).map_or(self, |entry| entry.to(self.id))
    }

    /// The same point, with the function where its search began called from here.
    pub fn called_from(self, caller: Point<'p>) -> Option<Point<'p>> {
        let enter = |call: Point<'p>, inner: Point<'p>| {
            Some(call.callees().find(|it| it.function() == inner.function())?.to(inner.id))
        };
        self.stack().collect::<Vec<_>>().into_iter().rev().try_fold(caller, enter)
    }

    /// The entries of the functions that it calls.
    pub fn callees(self) -> impl Iterator<Item = Point<'p>> {
        self.targets().iter().filter_map(move |&target| self.call(target))
    }

    /// The same, whoever calls them.
    pub fn open_callees(self) -> impl Iterator<Item = Point<'p>> {
        self.targets().iter().filter_map(move |&target| self.analysis().entry(target))
    }

    pub fn targets(self) -> &'p [FnId] {
        if let Op::Call(targets) = self.op() { targets } else { &[] }
    }

    fn call(self, target: FnId) -> Option<Point<'p>> {
        match self.stack().find(|it| it.frame.function == target) {
            Some(recursive) => Some(recursive.to(NOTHING)),
            None => self.analysis().activate(target, self),
        }
    }

    /// The sites of the entries of the routines that it starts. No body is read for this.
    pub(super) fn started(self) -> impl Iterator<Item = (FnId, Id)> {
        let own = if let Op::Routine(entry) = self.op() { Some((self.frame.function, *entry)) } else { None };
        own.into_iter().chain(self.targets().iter().map(|it| (*it, NOTHING)))
    }

    /// One of those, in the activation that it makes.
    pub(super) fn enter(self, (function, entry): (FnId, Id)) -> Option<Point<'p>> {
        if entry == NOTHING { self.call(function) } else { Some(self.to(entry)) }
    }

    /// A call that could go to several impls may never go to the one in question.
    pub fn has_several_targets(self) -> bool {
        matches!(self.op(), Op::Call(targets) if targets.len() > 1)
    }

    /// For an entry.
    pub fn parameter(self, index: usize) -> Option<Point<'p>> {
        let id = self.id as usize + 1 + index;
        self.graph()
            .nodes
            .get(id)
            .filter(|it| it.op == Op::Parameter(index as u32) && it.routine == self.id)
            .map(|_| self.to(id as Id))
    }

    /// For a parameter of a function, and not of a closure.
    pub fn passing(self) -> Option<Passing> {
        let (Op::Parameter(index), None) = (self.op(), self.routine()) else { return None };
        Some(self.function().decl().parameters.get(*index as usize)?.ty.passing())
    }

    pub fn is_receiver(self) -> bool {
        *self.op() == Op::Parameter(0) && self.entry().is_nothing() && self.function().decl().has_receiver
    }
}
