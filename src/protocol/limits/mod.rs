//! The places where concurrency is pinned to 1.

mod holders;
mod reasons;

use self::holders::Holder;
pub use self::reasons::{ExplainedLimit, Explainer};
use super::{Model, Store};
use crate::analysis::{Following, Once, Path, Point, Reach, Summary, certain, union};
use crate::base::{Location, some_and_all};
use crate::hir::{Field, FnId, Func};
use crate::ir::{Literal, Op};
use crate::knowledge::{Effect, Family, names};
use crate::syntax::outline::{Passing, Query, Usages};

pub struct Limit<'p> {
    pub location: Location,
    pub subject: String,
    pub package: usize,
    /// `None` for a default in an attribute.
    literal: Option<Point<'p>>,
    /// What receives the 1, and then what that hands it to.
    holders: Vec<Holder<'p>>,
    /// The calls that enforce it.
    pub limiters: Vec<Point<'p>>,
    comment: Once<Option<String>>,
}

impl<'p> Limit<'p> {
    pub fn name(&self) -> &'p str {
        let named = self.holders.first().filter(|_| !self.is_direct()).map(|it| it.name());
        named.or(self.limiters.first().map(|it| it.name())).unwrap_or_default()
    }

    /// Whether the 1 is written in the limiter's own call.
    pub fn is_direct(&self) -> bool {
        self.limiters.iter().any(|it| {
            it.function() == self.literal.map_or(it.function(), Point::function)
                && Some(it.last_operand().id) == self.literal.map(|it| holders::outermost(it).id)
        })
    }

    /// The constant or static that an `assume` can name.
    pub fn constant(&self) -> Option<Func<'p>> {
        self.literal.map(Point::function).filter(|it| it.is_constant() && (!self.is_direct() || it.name() != "_"))
    }
}

impl<'p> Model<'p> {
    pub(super) fn limiters(&'p self) -> &'p [Point<'p>] {
        self.limiters
            .list(|| self.analysis.effects(&self.analysis.holding_effects(|it| it == Effect::Limiter), Effect::Limiter))
    }

    pub fn limits(&'p self) -> &'p [Limit<'p>] {
        self.limits.list(|| {
            let mut found: Vec<(Point<'p>, Vec<Point<'p>>)> = Vec::new();
            let mut index = rustc_hash::FxHashMap::default();
            let enforced = self
                .limiters()
                .iter()
                .filter(|it| !implements_mutex(**it) && !guards_initialisation(**it))
                .flat_map(|it| ones_in(it.last_operand()).into_iter().map(|one| (one, Some(*it))));
            for (one, limiter) in enforced.chain(self.named_ones().into_iter().map(|it| (it, None))) {
                let at = *index.entry(one.site()).or_insert(found.len());
                found.extend((at == found.len()).then(|| (one.open(), Vec::new())));
                found[at].1.extend(limiter);
            }
            let is_test_support = |it: Func| {
                [it.name(), self.analysis.program.module_name(it.scope())]
                    .into_iter()
                    .any(|it| names::TEST_SUPPORT.is_in(it))
            };
            let limit = |(literal, limiters): (Point<'p>, Vec<Point<'p>>)| {
                let (function, direct) = (
                    literal.function(),
                    limiters.iter().find(|it| {
                        it.function() == literal.function() && it.last_operand().id == holders::outermost(literal).id
                    }),
                );
                let holders = Holder::chain(direct.copied().unwrap_or(literal));
                let is_floor = direct.is_none() && holders::is_floor(literal, &holders);
                let (location, subject, package) = (literal.location(), function.full_name(), function.package());
                (!is_floor && !is_test_support(function)).then_some(Limit {
                    location,
                    subject,
                    package,
                    literal: Some(literal),
                    holders,
                    limiters,
                    comment: Once::default(),
                })
            };
            let defaults = self
                .analysis
                .program
                .defaulted_fields()
                .filter(|it| it.is_production())
                .filter_map(|it| self.default_limit(it));
            certain(found, limit).into_iter().chain(defaults).collect()
        })
    }

    /// The ones that reach no limiter in sight, but whose names say what they are.
    fn named_ones(&'p self) -> Vec<Point<'p>> {
        let (analysis, program) = (&self.analysis, self.analysis.program);
        let is_telling = |name: &str| name.eq_ignore_ascii_case("limit") || names::speaks_of_concurrency(name);
        let takes_one = |it: &Func| {
            let mut numbers =
                it.decl().parameters.iter().enumerate().filter(|(_, it)| it.ty.passing() == Passing::Value);
            it.is_production() && numbers.any(|(index, _)| is_telling(it.parameter_name(index)))
        };
        // `NonZeroUsize::MIN` is a 1 too.
        let mut functions = analysis.holding([Query::ONE, Usages::QUALIFIED.of("MIN")], None);
        functions.retain(|it| program.function(*it).is_production());
        // Types are costly to follow, and needed only where a caller by name has a 1.
        let has_one = |it: &FnId| functions.binary_search(it).is_ok();
        let passing_one = |callee: Func<'p>| match analysis.calling_as_method(callee).iter().any(has_one) {
            true => analysis.using(callee),
            false => analysis.with_path_to(callee),
        };
        let callers = union(program.functions().filter(takes_one).flat_map(passing_one));
        functions.retain(|id| {
            let function = program.function(*id);
            let mut words =
                function.decl().body.into_iter().flat_map(|it| function.file().names_in(it)).chain([function.name()]);
            function.is_constant() || callers.binary_search(id).is_ok() || words.any(is_telling)
        });
        let ones = analysis
            .entries(&functions)
            .into_iter()
            .flat_map(Point::all)
            .filter(|it| *it.op() == Op::Literal(Literal::Int(1)));
        certain(ones, |it| holders::is_named_limit(it).then_some(it))
    }

    /// `#[builder(default = 1)]`
    fn default_limit(&'p self, field: Field<'p>) -> Option<Limit<'p>> {
        let range = field.decl().default.filter(|it| it.of(field.file().text()).trim_matches('"') == "1")?;
        let uses = self.analysis.reads(field).into_iter().flat_map(|it| it.flow(Following::Value).uses);
        let limiters: Vec<_> = uses.map(|it| it.user).filter(|it| it.is(Effect::Limiter)).collect();
        let (location, subject) = (field.file().locate(range), super::Place::Field(field).full_name());
        (!limiters.is_empty() || names::speaks_of_concurrency(field.name())).then(|| Limit {
            location,
            subject,
            package: field.package(),
            literal: None,
            holders: vec![Holder::Field(field)],
            limiters,
            comment: Once::default(),
        })
    }

    /// The limit of 1 that a store's requests pass through.
    pub fn limit_under(&'p self, store: &'p Store<'p>) -> Option<&'p Limit<'p>> {
        self.limits().iter().find(|limit| self.leans_on(store, limit))
    }

    /// Whether a store pairs replies rightly only because of a limit.
    pub fn leans_on(&'p self, store: &'p Store<'p>, limit: &Limit<'p>) -> bool {
        let is_under = |limiter: &Point<'p>| self.gate(*limiter).admits_any(store.requesting_steps());
        // With one of each in a file, nothing else can be meant.
        let is_only_pair = || {
            self.limits().len() == 1
                && self.stores().len() == 1
                && limit
                    .limiters
                    .iter()
                    .map(|it| it.location())
                    .chain([limit.location.clone()])
                    .any(|it| it.path() == store.place.location().path())
        };
        store.is_serial() && (limit.limiters.iter().any(is_under) || is_only_pair())
    }
}

/// The literal ones that a number can be. A fallback for a missing value is a floor.
fn ones_in(number: Point<'_>) -> Vec<Point<'_>> {
    let ones = |reach| {
        let goes_on = move |it: Point, _: &Path| {
            !holders::is_fallback(it) && !holders::is_lower_end(it) && !it.is_read() && !is_from_table(it, reach)
        };
        let origins = number.trace(Path::new(), Reach::Anywhere, goes_on).map(|(it, _)| it);
        let ones = origins.filter(|it| *it.op() == Op::Literal(Literal::Int(1)) && it.function().is_production());
        ones.filter(|it| !holders::is_fallback(*it) && !holders::is_lower_end(*it))
    };
    // Callers are read only where there is a 1 to doubt.
    if ones(Reach::Frames).next().is_some() { ones(Reach::Callers).collect() } else { Vec::new() }
}

/// Whether a value is picked from a map by its key, or is a field of what is. The other keys' values are not it.
fn is_from_table(value: Point, reach: Reach) -> bool {
    let is_picked = |it: Point| matches!(it.effect(), Some(Effect::Get | Effect::Remove)) && it.operands().len() > 1;
    let is_map = |it: Point| is_picked(it) && !it.operand(0).ty().is(Family::Queue);
    let is_always_picked = |whole: Point| {
        reach > Reach::Frames
            && some_and_all(whole.trace(Path::new(), reach, |it, _| !is_map(it)), |(it, _)| is_map(it))
    };
    let whole = value.field().map(|_| value.operand(0));
    is_map(value) || whole.is_some_and(|it| it.comes_from(Reach::Frames, is_map) || is_always_picked(it))
}

fn implements_mutex(limiter: Point) -> bool {
    let names_of = |it: crate::hir::TypeDef| {
        names::EXCLUSION.ends(it.name()) || names::EXCLUSION.ends(it.program.module_name(it.scope()))
    };
    limiter.function().owner().is_some_and(names_of)
}

/// Whether a semaphore is one state of a value, which the holder of its permit replaces with the state that has the result.
fn guards_initialisation<'p>(limiter: Point<'p>) -> bool {
    let variant_of = |made: Point| if let Op::Make { variant, .. } = made.op() { *variant } else { None };
    let uses = limiter.flow(Following::Downward).uses.into_iter();
    let Some((ty, own)) = uses.filter(|it| it.path.is_empty()).find_map(|it| variant_of(it.user)) else { return false };
    let (analysis, ty) = (limiter.analysis(), limiter.analysis().program.type_def(ty));
    let others = (0..ty.decl().variants.len()).filter(|it| *it != own as usize);
    let has_failed =
        |made: Point| made.guards().next().and_then(|(test, holds)| test.outcome(holds)).is_some_and(|it| it.1);
    let is_result = |it: &Point| variant_of(*it).is_some() && it.operands().len() > 0 && !has_failed(*it);
    let acquires = Summary::new(|it: Point| it.is(Effect::Acquire));
    let has_permit = |step: Point<'p>| step.steps().any(|it| it != step && it.dominates(step) && acquires.holds(it));
    let mut results = others.flat_map(|it| analysis.uses_of_variant(ty, it).to_vec()).filter(is_result);
    results.any(|it| it.is_always_under(has_permit))
}
