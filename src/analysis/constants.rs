//! The values that a number or a time can have. Times are in seconds, and a deadline is the time until it.

use super::{Fuel, Path, Point, Reach};
use crate::hir::Func;
use crate::ir::{Literal, Op};
use crate::knowledge::{Effect, Family};
use crate::syntax::tree::Operator;

#[derive(Clone, Default)]
pub struct Numbers<'p> {
    /// Each with the expression that gives it.
    pub known: Vec<(f64, Point<'p>)>,
    /// A source of other values.
    pub unknown: Option<Point<'p>>,
    /// The constants that they are computed from.
    pub constants: Vec<Func<'p>>,
}

impl Numbers<'_> {
    /// The largest, if all are known.
    pub fn most(&self) -> Option<f64> {
        self.known.iter().map(|(value, _)| *value).reduce(f64::max).filter(|_| self.unknown.is_none())
    }
}

struct Evaluation<'p> {
    reach: Reach,
    open: Vec<Point<'p>>,
    fuel: Fuel,
    constants: Vec<Func<'p>>,
}

impl<'p> Point<'p> {
    pub fn numbers(self, reach: Reach) -> Numbers<'p> {
        let mut evaluation = Evaluation { reach, open: Vec::new(), fuel: Fuel::default(), constants: Vec::new() };
        let numbers = evaluation.value(self);
        Numbers { constants: evaluation.constants, ..numbers }
    }

    /// Its largest value, if the calls that led here fix it.
    pub fn constant(self) -> Option<f64> {
        self.numbers(Reach::Frames).most()
    }
}

impl<'p> Evaluation<'p> {
    fn value(&mut self, point: Point<'p>) -> Numbers<'p> {
        let mut all = Numbers::default();
        let origins = point.trace(Path::new(), self.reach, |it, _| {
            if let Some(item) = it.item() {
                self.constants.extend(Some(item).filter(|it| !self.constants.contains(it)));
            }
            self.fuel.burn()
        });
        for (origin, path) in Vec::from_iter(origins) {
            let own = if self.open.contains(&origin) || !path.is_empty() || !self.fuel.burn() {
                None
            } else {
                self.operation(origin)
            };
            let own = own.unwrap_or(Numbers { unknown: Some(origin), ..Numbers::default() });
            all.known.extend(own.known);
            all.unknown = all.unknown.or(own.unknown);
        }
        all
    }

    fn operation(&mut self, point: Point<'p>) -> Option<Numbers<'p>> {
        let only = |value| Some(Numbers { known: vec![(value, point)], ..Numbers::default() });

        let combine: Box<dyn Fn(f64, f64) -> f64> = match *point.op() {
            Op::Literal(Literal::Int(value)) => return only(value as f64),
            Op::Literal(Literal::Float(value)) => return only(value),
            Op::Effect(Effect::Now) => return only(0.0),
            Op::Effect(Effect::Limiter) => return Some(self.inner(point, point.last_operand())),
            Op::Effect(Effect::Time(nanos)) => Box::new(move |count, rest| (count * nanos as f64 + rest) / 1e9),
            Op::Effect(Effect::InUnits(nanos)) => Box::new(move |time, _| time * 1e9 / nanos as f64),
            Op::Effect(Effect::Min) => Box::new(f64::min),
            Op::Effect(Effect::Max) => {
                let ceiling =
                    Some(point.operand(2)).filter(|it| !it.is_nothing()).map(|it| self.inner(point, it).most());
                let ceiling = ceiling.unwrap_or(Some(f64::MAX))?;
                Box::new(move |value, floor| value.max(floor).min(ceiling))
            }
            Op::Binary(Operator::Add) => Box::new(|a, b| a + b),
            Op::Binary(Operator::Subtract) => Box::new(|a, b| (a - b).max(0.0)),
            Op::Binary(Operator::Multiply) => Box::new(|a, b| a * b),
            Op::Binary(Operator::Divide) if is_whole(point) => Box::new(|a, b| (a / b).floor()),
            Op::Binary(Operator::Divide) => Box::new(|a, b| a / b),
            Op::Binary(Operator::ShiftLeft) => Box::new(|a, b| a * b.exp2()),
            _ => return None,
        };
        let left = self.inner(point, point.operand(0));
        let right = if point.operand(1).is_nothing() { only(0.0)? } else { self.inner(point, point.operand(1)) };
        let pairs = left.known.iter().flat_map(|a| right.known.iter().map(|b| combine(a.0, b.0)));
        let mut values: Vec<_> = pairs.filter(|it| it.is_finite()).collect();
        values.sort_by(f64::total_cmp);
        values.dedup();
        // Only the extremes matter, and keeping the rest would double the work at each step.
        values.drain(values.len().min(1)..values.len().saturating_sub(1).max(values.len().min(1)));
        let known = values.into_iter().map(|value| (value, point)).collect();
        Some(Numbers { known, unknown: left.unknown.or(right.unknown), constants: Vec::new() })
    }

    fn inner(&mut self, operation: Point<'p>, operand: Point<'p>) -> Numbers<'p> {
        self.open.push(operation);
        let numbers = self.value(operand);
        self.open.pop();
        numbers
    }
}

fn is_whole(division: Point) -> bool {
    let has_fraction = |it: Point| matches!(it.op(), Op::Literal(Literal::Float(_))) || it.name().ends_with("_f64");
    matches!(division.ty().family(), Some(Family::Number(_)))
        && division.made_from(Reach::Frames, has_fraction).is_none()
}

impl<'p> Point<'p> {
    /// `Min` or `Max`, if it is the lesser or the greater of two values, by a library call or by a test of the two.
    pub fn extreme(self) -> Option<Effect> {
        let (ways, values): (Vec<_>, Vec<_>) = match self.op() {
            Op::Effect(effect @ (Effect::Min | Effect::Max)) => return Some(*effect),
            Op::Merge | Op::Exit => self.node().before.iter().map(|it| self.to(*it)).zip(self.operands()).unzip(),
            _ => self.assignments().map(|it| (it, it.operand(1))).unzip(),
        };
        let is_candidate = |side: Point<'p>| values.iter().chain([&self]).any(|it| it.is_same_value(side));
        let mut picks = ways.into_iter().zip(&values).map(|(way, value)| {
            let (test, holds) = if let Op::When(_) = way.op() { way.condition() } else { way.guards().next()? };
            let (lesser, greater) = test.ordered(holds).filter(|(a, b)| is_candidate(*a) && is_candidate(*b))?;
            let sides = [(lesser, Effect::Min), (greater, Effect::Max)];
            sides.into_iter().find(|(side, _)| side.is_same_value(*value)).map(|(_, effect)| effect)
        });
        let first = picks.next()?;
        first.filter(|_| picks.all(|it| it == first))
    }

    /// For a test of size with this result, the lesser side and the greater.
    pub fn ordered(self, holds: bool) -> Option<(Point<'p>, Point<'p>)> {
        let lesser = match self.op() {
            Op::Binary(Operator::Less | Operator::AtMost) => usize::from(!holds),
            Op::Binary(Operator::Greater | Operator::AtLeast) => usize::from(holds),
            _ => return None,
        };
        Some((self.operand(lesser), self.operand(1 - lesser)))
    }

    /// Whether both read one local, constant or field.
    pub fn is_same_value(self, other: Point<'p>) -> bool {
        let (own, other) = (self.core(), other.core());
        match own.op() {
            Op::Field(_) => own.op() == other.op() && own.operand(0).is_same_value(other.operand(0)),
            Op::Item(_) => own.op() == other.op(),
            _ => own == other,
        }
    }
}
