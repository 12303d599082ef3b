//! The named things that a number passes through, and what their names and uses say about it.

use crate::analysis::{Dependence, Following, Point, Reach};
use crate::base::some_and_all;
use crate::hir::{Field, Func};
use crate::ir::{Key, Op};
use crate::knowledge::{Case, Effect, Family, names};
use crate::syntax::outline::Usages;
use crate::syntax::tree::Operator;

#[derive(Clone, Copy, PartialEq)]
pub enum Holder<'p> {
    /// A `let` or a parameter.
    Local(Point<'p>),
    /// A constant, a static, or a function that returns the number.
    Item(Func<'p>),
    Field(Field<'p>),
    /// A setter, or a field of a type that is out of sight.
    Foreign(Point<'p>),
}

/// The value, with the conversions and wrappers around it.
pub fn outermost(mut value: Point<'_>) -> Point<'_> {
    let wraps = |it: &Point| {
        matches!(it.op(), Op::Pass | Op::Copy | Op::Wrap(Case::Ok) | Op::Unwrap(Case::Ok) | Op::Return)
            && (it.core().is(Effect::Limiter) || !is_fallback(*it))
    };
    while let Some(next) = value.users().find(|it| wraps(it) && it.operand(0) == value) {
        value = next;
    }
    value
}

/// Whether a value stands in for a missing one: `unwrap_or(1)`, or `None => 1` beside `Some(n) => n`.
pub fn is_fallback(value: Point) -> bool {
    let merges = || value.users().filter(|it| *it.op() == Op::Merge);
    let outcomes = value.guards().filter_map(|(test, holds)| test.outcome(holds));
    merges().next().is_some()
        && outcomes.filter(|(_, failed)| *failed).any(|(optional, _)| {
            let present = Dependence::on([optional.core()]);
            merges().flat_map(Point::operands).any(|it| it != value && present.holds(it))
        })
}

/// Whether a 1 only keeps a number that varies from being less.
pub fn is_lower_end<'p>(one: Point<'p>) -> bool {
    let raises = |user: Point<'p>| {
        let result = if *user.op() == Op::Assign { user.operand(0) } else { user };
        let varies = |it: Point<'p>| it != one && it.constant().is_none();
        // A third operand is the upper end of a clamp.
        result.extreme() == Some(Effect::Max) && user.operand(2) != one && user.operands().take(2).any(varies)
    };
    one.users().any(raises) && one.constant() == Some(1.0)
}

/// Whether a 1 is chosen where what gives the number otherwise is too small, as beside `cores - RESERVED`.
fn is_lower_bound<'p>(one: Point<'p>) -> bool {
    let Some((small, large)) = one.guards().next().and_then(|(test, holds)| test.ordered(holds)) else { return false };
    let is_too_small = |it: Point<'p>| match it.op() {
        Op::Literal(_) => false,
        Op::Binary(Operator::Subtract) => it.operand(1).is_same_value(large),
        _ => it.is_same_value(small),
    };
    let mut others =
        outermost(one).users().filter(|it| matches!(it.op(), Op::Merge | Op::Exit)).flat_map(Point::operands);
    others.any(|it| it.made_from(Reach::Frames, is_too_small).is_some())
}

impl<'p> Holder<'p> {
    /// What receives a value.
    fn of(value: Point<'p>) -> Vec<Holder<'p>> {
        let value = outermost(value);
        let holder = |user: Point<'p>| match user.op() {
            Op::Local { .. } => Some(Holder::Local(user)),
            Op::Exit if user.routine().is_none() && user.operands().len() == 1 => Some(Holder::Item(user.function())),
            Op::Member => Some(field_given(user).map_or(Holder::Foreign(user), Holder::Field)),
            Op::Assign if user.operand(1) == value => Holder::named_by(user.operand(0)),
            // `get_or_init` and its kin.
            Op::Merge => user
                .operands()
                .filter(|it| matches!(it.op(), Op::Unwrap(_)))
                .find_map(|it| Holder::named_by(it.operand(0)))
                .filter(|_| value.core().is(Effect::Limiter)),
            Op::Effect(Effect::Insert | Effect::Push(_)) if value.core().is(Effect::Limiter) => {
                user.operand(0).places(Reach::Frames).first()?.field().map(Holder::Field)
            }
            Op::Call(_) | Op::Foreign { .. } => {
                let (index, is_setter) = (
                    user.operands().position(|it| it == value)?,
                    user.operands().len() == 2 && user.operand(1) == value,
                );
                let parameter = user
                    .callees()
                    .find_map(|it| it.parameter(index)?.first_local(&[]))
                    .map(|it| Holder::Local(it.open()));
                // A setter's own name says more than its parameter's.
                let is_telling = is_setter && (names::speaks_of_concurrency(user.name()) || user.name() == "limit");
                let is_free = user.callees().any(|it| !it.function().decl().has_receiver);
                let has_own_name = is_free && parameter.is_some_and(|it| names::speaks_of_concurrency(it.name()));
                if is_telling && !has_own_name { Some(Holder::Foreign(user)) } else { parameter }
            }
            _ => None,
        };
        value.users().filter_map(holder).collect()
    }

    fn named_by(place: Point<'p>) -> Option<Holder<'p>> {
        let place = if matches!(place.op(), Op::Local { .. }) { place } else { place.core() };
        match place.op() {
            Op::Local { .. } => Some(Holder::Local(place)),
            Op::Item(item) => Some(Holder::Item(place.analysis().program.function(*item))),
            Op::Field(_) => Some(place.field().map_or(Holder::Foreign(place), Holder::Field)),
            _ => None,
        }
    }

    /// What receives it, and then everything that an item or a variable among them hands it to. A field or a
    /// parameter holds other values too, so the names beyond it say nothing about this one.
    pub fn chain(value: Point<'p>) -> Vec<Holder<'p>> {
        let (mut all, mut next) = (Holder::of(value), 0);
        while let Some(&holder) = all.get(next) {
            let is_only_this = matches!(holder, Holder::Item(_)) || holder.is_variable();
            for later in holder.values(value).into_iter().filter(|_| is_only_this).flat_map(Holder::of) {
                all.extend(Some(later).filter(|it| !all.contains(it)));
            }
            next += 1;
        }
        all
    }

    pub fn name(self) -> &'p str {
        match self {
            Holder::Local(named) | Holder::Foreign(named) => named.name(),
            Holder::Item(item) => item.name(),
            Holder::Field(field) => field.name(),
        }
    }

    pub fn is_variable(self) -> bool {
        matches!(self, Holder::Local(local) if !matches!(local.operand(0).op(), Op::Parameter(_)))
    }

    /// Where it is read. `near` is any point of the same program.
    fn values(self, near: Point<'p>) -> Vec<Point<'p>> {
        match self {
            Holder::Local(local) => vec![local],
            Holder::Item(item) => near.analysis().uses_of(item).to_vec(),
            Holder::Field(field) => near.analysis().reads(field),
            Holder::Foreign(_) => Vec::new(),
        }
    }
}

pub fn field_given(member: Point<'_>) -> Option<Field<'_>> {
    let make = member.users().next()?;
    let Op::Make { keys, .. } = make.op() else { return None };
    let Key::Field(id) = keys[make.operands().position(|it| it == member)?] else { return None };
    Some(member.analysis().program.field(id))
}

/// `if n == 0 { 1 }`, a counter's first value, and what is named as a minimum.
pub fn is_floor<'p>(one: Point<'p>, holders: &[Holder<'p>]) -> bool {
    let is_correction = one.guards().next().is_some_and(|(test, holds)| {
        let is_small = |it: Point| matches!(it.op(), Op::Literal(crate::ir::Literal::Int(0 | 1)));
        let finds_too_few = match test.op() {
            Op::Binary(_) => test.operands().any(is_small),
            _ => test.is(Effect::IsEmpty) && holds,
        };
        let is_new_value =
            matches!(outermost(one).users().next().map(Point::op), Some(Op::Member | Op::Call(_) | Op::Local { .. }));
        let mut tested = test.operands().filter_map(|it| it.core().field());
        finds_too_few && (!is_new_value || tested.any(|it| holders.first() == Some(&Holder::Field(it))))
    });
    let is_counter = |it: &Holder<'p>| {
        it.values(one).into_iter().flat_map(Point::changes).any(|it| matches!(it.op(), Op::Update(_)))
    };
    let is_only_lower_end = |it: &Holder<'p>| some_and_all(it.values(one).into_iter().map(outermost), is_lower_end);
    is_correction
        || holders.first().is_some_and(is_only_lower_end)
        || is_lower_bound(one)
        || holders.first().is_some_and(|it| names::FLOOR.is_in(it.name()) || is_counter(it))
}

/// Whether names, and uses, show that a 1 bounds work that runs at once.
pub fn is_named_limit(one: Point) -> bool {
    let is_telling = |name: &str| names::speaks_of_concurrency(name) || name.eq_ignore_ascii_case("limit");
    let Some(&first) = Holder::of(one).first() else { return false };
    // Following every constant that is 1 would read much code for nothing.
    let is_worth_following = |item: Func| {
        is_telling(item.name())
            || one
                .analysis()
                .holding(one.analysis().spellings(item.name(), Usages::PATH), Some(item.package()))
                .into_iter()
                .map(|it| item.program.function(it))
                .any(|it| it.decl().body.is_some_and(|body| it.file().names_in(body).any(names::speaks_of_concurrency)))
    };
    if matches!(first, Holder::Item(item) if !is_worth_following(item)) {
        return false;
    }
    let holders = Holder::chain(one);
    // The lanes of a password hash have such a name too, and limit nothing.
    let is_mere_figure = || {
        first
            .values(one)
            .into_iter()
            .chain([one])
            .map(outermost)
            .flat_map(Point::users)
            .flat_map(|it| it.users().chain([it]))
            .any(|it| it.operands().chain([it]).any(|it| names::KEY_DERIVATION.is_in(it.name())))
    };
    let is_runtime_size = || {
        let users: Vec<_> = one.flow(Following::Value).uses.into_iter().map(|it| it.user).collect();
        let is_other = |it: &Point| *it.op() == Op::Foreign { is_method: true } || bounds_running_work(*it);
        users.iter().any(|it| it.is(Effect::Threads)) && !users.iter().any(is_other)
    };
    (holders.iter().any(|it| names::speaks_of_concurrency(it.name())) && !is_mere_figure() && !is_runtime_size())
        || is_plain_limit(one, first, &holders)
}

/// Whether something that is called just `limit` bounds work. In a struct literal it is nearly always a page size.
fn is_plain_limit<'p>(one: Point<'p>, first: Holder<'p>, holders: &[Holder<'p>]) -> bool {
    let users = || holders.iter().flat_map(|it| it.values(one)).map(outermost).flat_map(Point::users);
    let is_passed_on = |user: Point| match user.op() {
        Op::Member => user.name() != "limit",
        Op::Foreign { is_method } => {
            !is_method && !names::QUERY.is_in(user.name()) && user.name() != "format" && user.name() != "json"
        }
        Op::Call(_) => !names::QUERY.is_in(user.name()),
        op => matches!(op, Op::Local { .. } | Op::Exit | Op::Assign) || bounds_running_work(user),
    };
    let is_in_query = |holder: &Holder| match holder {
        Holder::Local(local) if !holder.is_variable() => {
            is_builder_step(local.function())
                || names::QUERY.is_in(local.function().name())
                || (0..local.function().decl().parameters.len())
                    .any(|it| names::QUERY.is_in(local.function().parameter_name(it)))
        }
        Holder::Field(field) => {
            names::QUERY.is_in(field.owner().name()) || field.owner().fields().any(|it| names::QUERY.is_in(it.name()))
        }
        Holder::Foreign(_) => true,
        _ => false,
    };
    let is_in_literal = outermost(one).users().any(|it| *it.op() == Op::Member);
    first.name().eq_ignore_ascii_case("limit")
        && (users().any(bounds_running_work)
            || (!is_in_literal && !holders.iter().any(is_in_query) && users().all(is_passed_on)))
}

/// A method that is given one value and gives its receiver back is `.limit(1)` under another name.
fn is_builder_step(function: Func) -> bool {
    let (decl, owner) = (function.decl(), function.owner().map(|it| it.name()));
    decl.has_receiver
        && decl.parameters.len() == 2
        && (decl.output.name() == "Self" || Some(decl.output.name()) == owner)
}

/// A number of workers to spawn, a size of batches to run together, or a cap on a count of running tasks.
fn bounds_running_work(user: Point) -> bool {
    let starts_work = |it: Point| it.is(Effect::Spawn) || it.is(Effect::Join);
    match user.op() {
        Op::Range { .. } => user.users().flat_map(Point::turn).any(starts_work),
        Op::Binary(_) => user
            .made_from(Reach::Frames, |it| {
                it.ty().is(Family::Tasks) || it.ty().element().is(Family::Task) || names::RUNNING.is_in(it.name())
            })
            .is_some(),
        Op::Effect(Effect::Batch) => user.steps().any(starts_work),
        _ => user.is(Effect::Limiter),
    }
}
