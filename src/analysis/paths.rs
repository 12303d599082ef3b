//! The ways that execution can go from a point, given how one step turned out.

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::{Fate, Fuel, Point};
use crate::ir::{Key, Literal, Op};
use crate::knowledge::{Case, Effect};
use crate::syntax::outline::TypeKind;
use crate::syntax::tree::Operator;

/// Which case a value is, which case is inside that, and so on.
type Tag = SmallVec<[Case; 2]>;

#[derive(Clone, Default, PartialEq, Eq, Hash)]
struct Facts<'p>(Vec<(Point<'p>, Tag)>);

#[derive(Clone, Copy)]
pub enum Event<'p> {
    Step(Point<'p>),
    /// The exit of a task, or of a function that nothing in sight calls.
    End(Point<'p>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Next {
    Go,
    /// This way is of no more interest.
    Stop,
    Found,
}

/// The steps of a way that was found, in order.
pub type Walk<'p> = Option<Vec<Point<'p>>>;

struct Visit<'p> {
    point: Point<'p>,
    facts: Facts<'p>,
    /// The index of the visit that led here.
    from: usize,
}

impl<'p> Point<'p> {
    /// Which case it is, if constants and the calls that led here say.
    pub fn fixed_case(self) -> Option<Case> {
        Facts::default().tag(self).first().copied()
    }

    /// Looks for a way on from here, where its own value is `outcome`. It leads out to callers on the same task,
    /// and into the helpers that are given that value.
    pub fn walk(self, outcome: &[Case], mut visit: impl FnMut(Event<'p>) -> Next) -> Walk<'p> {
        self.walk_guessing(outcome, &|_| true, &mut visit)
    }

    /// The same, where a branch that the outcome does not decide is taken only if `may_guess` holds for its `When`.
    pub fn walk_guessing(
        self,
        outcome: &[Case],
        may_guess: &dyn Fn(Point<'p>) -> bool,
        visit: &mut dyn FnMut(Event<'p>) -> Next,
    ) -> Walk<'p> {
        let mut facts = Facts::default();
        facts.set(self, outcome.into());
        let (mut visits, mut seen, mut fuel) =
            (vec![Visit { point: self, facts, from: 0 }], FxHashSet::default(), Fuel::default());
        for index in 0.. {
            let Some(Visit { point, facts, from }) = visits.get(index) else { break };
            let (point, facts) = (*point, facts.clone());
            let is_resumed = index == 0 || *visits[*from].point.op() == Op::Exit;
            let mut verdict = if is_resumed { Next::Go } else { visit(Event::Step(point)) };
            let mut onward = if verdict == Next::Go { facts.onward(point, is_resumed) } else { Vec::new() };
            onward.retain(|(to, _)| {
                !matches!(to.op(), Op::When(_)) || may_guess(*to) || !facts.tag(to.operand(0)).is_empty()
            });
            let is_end = || {
                *point.op() == Op::Exit
                    && (onward.is_empty() || point.starters().iter().any(|it| it.fate() != Fate::Here))
            };
            if verdict == Next::Go && is_end() {
                verdict = visit(Event::End(point));
            }
            if verdict == Next::Found {
                let way = std::iter::successors(Some(index), |&it| (it > 0).then(|| visits[it].from));
                let mut steps: Vec<_> = way.map(|it| visits[it].point).collect();
                steps.reverse();
                return Some(steps);
            }
            if !onward.iter().all(|_| fuel.burn()) {
                return None;
            }
            let is_return = *point.op() == Op::Exit;
            let fresh = onward.into_iter().filter(|(point, facts)| seen.insert((*point, facts.clone(), is_return)));
            visits.extend(fresh.map(|(point, facts)| Visit { point, facts, from: index }));
        }
        None
    }
}

impl<'p> Facts<'p> {
    fn set(&mut self, value: Point<'p>, tag: Tag) {
        self.0.retain(|(own, _)| *own != value);
        if !tag.is_empty() {
            self.0.push((value, tag));
        }
    }

    fn onward(&self, point: Point<'p>, is_resumed: bool) -> Vec<(Point<'p>, Facts<'p>)> {
        if *point.op() == Op::Exit {
            let resume = |parent: Point<'p>| {
                let mut facts = self.clone();
                facts.0.retain(|(value, _)| value.entry() != point.entry());
                facts.set(parent, self.tag(point));
                (parent, facts)
            };
            // A closure returns to where it is called, if that is in sight.
            let calls = point
                .routine()
                .filter(|it| !point.is_async() && it.fate() == Fate::Here)
                .map(|it| it.invocations().to_vec());
            return calls
                .filter(|it| !it.is_empty())
                .unwrap_or_else(|| point.parents())
                .into_iter()
                .map(resume)
                .collect();
        }
        let is_decided = |it: Point<'p>| {
            !matches!(it.core().op(), Op::Literal(_) | Op::Make { .. } | Op::Wrap(_)) && !self.tag(it).is_empty()
        };
        if !is_resumed && matches!(point.op(), Op::Call(_)) && point.operands().any(is_decided) {
            let entries: Vec<_> =
                point.runs().into_iter().filter(|it| it.caller() == Some(point)).map(|it| (it, self.clone())).collect();
            if !entries.is_empty() {
                return entries;
            }
        }
        point
            .graph()
            .after(point.id)
            .iter()
            .filter_map(|&id| Some((point.to(id), self.entering(point, point.to(id))?)))
            .collect()
    }

    /// `None` if what is known closes the edge.
    fn entering(&self, from: Point<'p>, to: Point<'p>) -> Option<Facts<'p>> {
        let mut facts = self.clone();
        match *to.op() {
            Op::When(expected) if self.tag(to.operand(0)).first() == Some(&Case::Bool(!expected)) => return None,
            Op::When(_) => {
                if let Some((value, case)) = tested_again(to).filter(|(value, _)| self.tag(*value).is_empty()) {
                    facts.set(value, [case].into_iter().collect());
                }
            }
            Op::Merge | Op::Exit if to.node().before.len() == to.operands().len() => {
                let edge = to.node().before.iter().position(|it| *it == from.id).unwrap_or_default();
                facts.set(to, self.tag(to.operand(edge)));
                let tuple =
                    Some(to.operand(edge).core()).filter(|it| matches!(it.op(), Op::Make { variant: None, .. }));
                for part in to.users() {
                    if let Op::Field(Key::Nth(index)) = *part.op() {
                        facts.set(part, tuple.map(|it| self.tag(it.operand(index as usize))).unwrap_or_default());
                    }
                }
            }
            // That was settled where the ways met.
            Op::Field(Key::Nth(_)) if *to.operand(0).op() == Op::Merge => {}
            Op::Assign if matches!(to.operand(0).op(), Op::Local { .. }) => {
                facts.set(to.operand(0), self.tag(to.operand(1)))
            }
            Op::Local { .. } if to.assignments().next().is_some() => facts.set(to, self.tag(to.operand(0))),
            // It is computed afresh.
            _ => facts.set(to, Tag::new()),
        }
        facts.0.retain(|(value, _)| value.entry() != to.entry() || to.graph().last_use(value.id) >= to.id);
        Some(facts)
    }

    fn tag(&self, value: Point<'p>) -> Tag {
        if let Some((_, tag)) = self.0.iter().find(|(own, _)| *own == value) {
            return tag.clone();
        }
        let (inner, flag) =
            (|| self.tag(value.operand(0)), |it: Option<bool>| it.map(Case::Bool).into_iter().collect());
        match *value.op() {
            Op::Literal(Literal::Bool(it)) => flag(Some(it)),
            Op::Wrap(case) => std::iter::once(case).chain(inner()).collect(),
            Op::Make { variant: Some((ty, index)), .. }
                if value.analysis().program.type_def(ty).kind() == TypeKind::Enum =>
            {
                [Case::Variant(ty, index)].into_iter().collect()
            }
            Op::Unwrap(_) => inner().into_iter().skip(1).collect(),
            Op::Field(Key::Nth(index)) => {
                let whole = value.operand(0).core();
                let whole = if *whole.op() == Op::Await { whole.operand(0).core() } else { whole };
                if whole.is(Effect::Join) || matches!(whole.op(), Op::Make { .. }) {
                    self.tag(whole.operand(index as usize))
                } else {
                    Tag::new()
                }
            }
            // A timeout has an outcome only if its branch has won.
            Op::Effect(Effect::Race) => {
                let has_ended = |it: Point<'p>| it.core().is(Effect::Timeout) && !self.tag(it).is_empty();
                (0..)
                    .zip(value.operands())
                    .find(|(_, it)| has_ended(*it))
                    .map(|it| Case::Nth(it.0))
                    .into_iter()
                    .collect()
            }
            Op::Effect(Effect::Get) if value.operand(1).is(Effect::Search) => self.tag(value.operand(1)),
            Op::Is(case) => flag(inner().first().and_then(|own| compare(*own, case))),
            Op::Not => inner().first().and_then(|it| it.opposite()).into_iter().collect(),
            Op::Binary(operator @ (Operator::Equal | Operator::NotEqual)) => {
                let are_same =
                    inner().first().zip(self.tag(value.operand(1)).first()).and_then(|(a, b)| compare(*a, *b));
                flag(are_same.map(|it| it == (operator == Operator::Equal)))
            }
            Op::Parameter(index) if value.routine().is_none() => {
                value.caller().map(|it| self.tag(it.operand(index as usize))).unwrap_or_default()
            }
            Op::Local { .. } if value.assignments().next().is_some() => Tag::new(),
            Op::Local { .. }
                if matches!(value.core().op(), Op::Literal(_)) && value.users().any(|it| *it.op() == Op::Lend) =>
            {
                Tag::new()
            }
            Op::Await | Op::Output | Op::Effect(Effect::BlockOn) => inner(),
            ref op if op.is_transparent() => inner(),
            _ => Tag::new(),
        }
    }
}

/// The result whose case a branch shows, if a later test asks again. To know of others would only multiply the ways.
fn tested_again(when: Point) -> Option<(Point, Case)> {
    let (test, holds) = when.condition();
    let (result, failed) = test.outcome(holds).map(|(value, failed)| (value.core(), failed))?;
    let mut names =
        Vec::from_iter(matches!(result.op(), Op::Await | Op::Call(_) | Op::Effect(Effect::Send)).then_some(result));
    let mut is_asked = false;
    while let Some(name) = names.pop() {
        for user in name.users().filter(|it| it.operand(0) == name) {
            match user.op() {
                Op::Lend | Op::Assign | Op::Effect(Effect::Take) => return None,
                Op::Is(_) => is_asked |= user.id > when.id,
                op => names.extend(op.is_transparent().then_some(user)),
            }
        }
    }
    is_asked.then_some((result, if failed { Case::Err } else { Case::Ok }))
}

/// `None` for cases of different types: a conversion has come between them.
fn compare(a: Case, b: Case) -> Option<bool> {
    let is_comparable = match (a, b) {
        (Case::Variant(own, _), Case::Variant(other, _)) => own == other,
        (Case::Nth(_), Case::Nth(_)) | (Case::Foreign(_), Case::Foreign(_)) => true,
        _ => a.matches(b) || a.opposite().is_some_and(|it| it.matches(b)),
    };
    is_comparable.then(|| a.matches(b))
}
