//! What people have written down, and the proof of each `assume`.

use std::rc::Rc;

use super::gates::Gate;
use super::stores::Put;
use super::{Model, Store};
use crate::analysis::{Numbers, Point, Reach};
use crate::base::{Location, Name, Range, Reason, spelling};
use crate::hir::{Field, Func, Namespace, ScopeId, Target};
use crate::ir::Op;
use crate::knowledge::Effect;
use crate::syntax::directives::{Claim, Directive};

/// A directive in its package.
pub struct Written {
    pub location: Location,
    pub package: usize,
    pub directive: Directive,
    /// For an `assume`, what was shown, or why there is nothing to check.
    pub assumed: Option<Result<Proof, String>>,
    /// The ones that it explains.
    pub(super) pins: Vec<Location>,
}

pub enum Proof {
    Holds,
    Broken(Vec<Breach>),
    Unenforced { why: Reason, at: Location },
    Lost(Reason),
}

/// A value that lets more than one request through.
pub struct Breach {
    pub name: String,
    pub package: usize,
    /// `None` if it is more by an amount that is not constant.
    pub value: Option<u64>,
    pub at: Location,
    /// What the directive names, if the value is elsewhere.
    pub declared: Option<Location>,
}

impl Written {
    pub fn covers(&self, place: &Location) -> bool {
        self.directive.covers.is_some_and(|span| span.contains(place.span)) && self.location.path() == place.path()
    }

    pub fn breaches(&self) -> &[Breach] {
        if let Some(Ok(Proof::Broken(breaches))) = &self.assumed { breaches } else { &[] }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Named<'p> {
    Constant(Func<'p>),
    Field(Field<'p>),
}

impl<'p> Named<'p> {
    fn breach(self, value: Option<f64>, at: Point<'p>) -> Breach {
        let (name, package, declared) = match self {
            Named::Constant(it) => (it.full_name(), it.package(), it.location()),
            Named::Field(it) => (format!("{}::{}", it.owner().name(), it.name()), it.package(), it.location()),
        };
        let is_elsewhere = !matches!(self, Named::Constant(own) if own.twins().any(|it| it == at.function()));
        Breach {
            name,
            package,
            value: value.map(|it| it as u64),
            at: at.location(),
            declared: is_elsewhere.then_some(declared),
        }
    }

    fn breaches(self, numbers: &Numbers<'p>) -> Vec<Breach> {
        numbers
            .known
            .iter()
            .filter(|(value, _)| *value != 1.0)
            .map(|(value, at)| self.breach(Some(*value), *at))
            .collect()
    }
}

impl<'p> Model<'p> {
    pub fn directives(&'p self) -> &'p [Written] {
        self.directives.list(|| {
            let program = self.analysis.program;
            let all = program.members().flat_map(|(package, at, member)| {
                member.file.directives().into_iter().map(move |it| (package, at, member, it))
            });
            let written = all.map(|(package, at, member, directive)| {
                let location = Location { file: member.file.source.clone(), span: directive.span };
                let offset = (member.file.source.byte_offset(directive.span.start)
                    - member.file.source.byte_offset(crate::base::Pos::START)) as u32;
                let mut written = Written { location, package, directive, assumed: None, pins: Vec::new() };
                if let Ok(Claim::Assume(path)) = &written.directive.claim {
                    let checked = self
                        .named(program.scope_at(package, at, Range { start: offset, end: offset }), package, path)
                        .and_then(|it| Ok((it, self.values(it, &path.join("::"))?)));
                    for (_, source) in checked.iter().flat_map(|(_, numbers)| &numbers.known) {
                        source.ingredients(Reach::Frames, |it| {
                            written.pins.extend(matches!(it.op(), Op::Literal(_)).then(|| it.location()));
                            true
                        });
                    }
                    written.assumed = Some(checked.map(|(named, numbers)| self.prove(named, &numbers, &written)));
                }
                written
            });
            written.collect()
        })
    }

    /// What a path names in a scope, or else the only thing that its end can mean.
    fn named(&'p self, scope: ScopeId, package: usize, path: &[Name]) -> Result<Named<'p>, String> {
        let (program, name) = (self.analysis.program, path.last().map_or("", Name::as_str));
        let exact = match program
            .resolve(scope, path, Namespace::Values)
            .or_else(|| program.resolve(scope, path, Namespace::Types))
        {
            Some((Target::Function(id), [])) => Some(Named::Constant(program.function(id))),
            Some((Target::Type(id), [_])) => program
                .type_def(id)
                .methods(name)
                .next()
                .map(Named::Constant)
                .or(program.type_def(id).field(0, name).map(Named::Field)),
            _ => None,
        };
        if let Some(exact) = exact.filter(|it| !matches!(it, Named::Constant(it) if !it.is_constant())) {
            return Ok(exact);
        }
        let qualifier =
            path.iter().rev().nth(1).filter(|it| !matches!(it.as_str(), "crate" | "self" | "super" | "Self"));
        let fits = |owner: Option<&str>, scope, home| {
            (program.can_see(package, home) || program.can_see(home, package))
                && qualifier.is_none_or(|it| {
                    Some(it.as_str()) == owner
                        || it == program.module_name(scope)
                        || *it == program.packages[home].name.replace('-', "_")
                })
        };
        let constants = program.functions_named(name).filter(|it| {
            it.is_constant()
                && it.is_production()
                && fits(it.owner().map(|it| it.name()), it.scope(), it.package())
                && it.twins().next() == Some(*it)
        });
        let fields = program
            .fields_named(name)
            .filter(|it| it.is_production() && fits(Some(it.owner().name()), it.scope(), it.package()));
        let mut all: Vec<_> = constants
            .map(|it| (it.package(), Named::Constant(it)))
            .chain(fields.map(|it| (it.package(), Named::Field(it))))
            .collect();
        if all.iter().any(|(home, _)| *home == package) {
            all.retain(|(home, _)| *home == package);
        }
        let found = if let [(_, only)] = all[..] { Some(only) } else { None };
        found.ok_or_else(|| {
            format!(
                "`{}` does not name one constant, static or field of this crate{}",
                path.join("::"),
                self.likely_mistake(name).unwrap_or_default()
            )
        })
    }

    fn likely_mistake(&self, name: &str) -> Option<String> {
        let program = self.analysis.program;
        let mut broken = program.members().map(|(_, _, it)| &it.file).filter(|it| !it.outline.problems.is_empty());
        if let Some(file) = broken.find(|it| it.declares_constant(name)) {
            return Some(format!("; `{}` declares it, but cannot be parsed", file.source.path.file_name()?.display()));
        }
        let mut similar: Vec<_> = program
            .functions()
            .filter(|it| it.is_constant())
            .map(Func::name)
            .filter(|it| spelling::is_typo_of(name, it))
            .collect();
        similar.sort_unstable();
        (!similar.is_empty()).then(|| format!("; {}", spelling::nearest(name, similar)))
    }

    fn values(&'p self, named: Named<'p>, name: &str) -> Result<Numbers<'p>, String> {
        let analysis = &self.analysis;
        let (sources, is_used): (Vec<_>, _) = match named {
            Named::Constant(it) => (
                it.twins().filter_map(|it| analysis.entry(it.id)).map(Point::exit).collect(),
                analysis
                    .program
                    .members()
                    .any(|(_, _, member)| member.role == crate::base::Role::Production && member.file.uses(it.name())),
            ),
            Named::Field(it) => (analysis.writes(it), !analysis.reads(it).is_empty()),
        };
        let mut all = Numbers::default();
        for numbers in sources.into_iter().map(|it| it.numbers(Reach::Anywhere)) {
            all.known.extend(numbers.known);
            all.unknown = all.unknown.or(numbers.unknown);
        }
        match named {
            _ if !is_used => Err(format!("production code does not use `{name}`, so it limits nothing")),
            Named::Constant(_) if all.unknown.is_some() || all.known.is_empty() => {
                Err(format!("`{name}` cannot be evaluated to a whole number"))
            }
            Named::Constant(it) if analysis.uses_of(it).iter().any(|it| !it.changes().is_empty()) => {
                Err(format!("`{name}` is changed at run time, so its first value proves nothing"))
            }
            _ => Ok(all),
        }
    }

    fn sized_by(&'p self, limiter: Point<'p>) -> Rc<[Named<'p>]> {
        self.sizes.get(limiter, || {
            let mut found = Vec::new();
            limiter.last_operand().ingredients(Reach::Anywhere, |it| {
                if let Op::Item(item) = it.op() {
                    found.push(Named::Constant(self.analysis.program.function(*item)));
                }
                found.extend(Some(it.function()).filter(|it| it.is_constant()).map(Named::Constant));
                found.extend(it.field().map(Named::Field));
                true
            });
            found.into()
        })
    }

    fn prove(&'p self, named: Named<'p>, own: &Numbers<'p>, written: &Written) -> Proof {
        let mut breaches = named.breaches(own);
        let aliases: Vec<_> = match named {
            Named::Constant(it) => it.twins().map(Named::Constant).collect(),
            Named::Field(_) => vec![named],
        };
        let limiters: Vec<_> = self
            .limiters()
            .iter()
            .copied()
            .filter(|it| breaches.is_empty() && self.sized_by(*it).iter().any(|it| aliases.contains(it)))
            .collect();
        let is_covered = |store: &&'p Store<'p>| store.locations().iter().any(|it| written.covers(it));
        let stores: Vec<_> = self.stores().iter().filter(is_covered).collect();
        let puts: Vec<_> = stores.iter().flat_map(|store| store.puts().iter().map(move |put| (*store, put))).collect();
        let mut gates: Vec<_> = limiters.into_iter().map(|it| (it, self.gate(it))).collect();
        // The same number may size other things too, which are no concern of this store.
        if gates.iter().any(|(_, gate)| puts.iter().any(|(store, put)| escape_from(gate, store, put).is_none())) {
            gates.retain(|(_, gate)| puts.iter().any(|(store, put)| escape_from(gate, store, put).is_none()));
        }
        let mut from_outside = own.unknown.or_else(|| open_to_callers(named, self));
        for (limiter, gate) in &gates {
            let others = gate.fields.iter().flat_map(|it| self.analysis.writes(*it));
            for numbers in others.chain([*limiter]).map(|it| it.numbers(Reach::Anywhere)) {
                breaches.extend(named.breaches(&numbers));
                from_outside = from_outside.or(numbers.unknown);
            }
            breaches.extend(
                gate.additions
                    .iter()
                    .filter(|_| !gate.is_counted_by_hand)
                    .map(|it| named.breach(it.last_operand().constant().map(|it| it + 1.0), *it)),
            );
        }
        breaches.sort_by(|a, b| a.at.cmp(&b.at));
        breaches.dedup_by(|a, b| a.at == b.at);
        let escape = |gate: &Gate<'p>| puts.iter().find_map(|(store, put)| escape_from(gate, store, put));
        match (from_outside, gates.iter().map(|(_, it)| escape(it)).min_by_key(Option::is_some)) {
            _ if !breaches.is_empty() => Proof::Broken(breaches),
            (Some(source), _) => {
                Proof::Unenforced { why: "the value can come from outside at run time", at: source.location() }
            }
            (_, None) => Proof::Lost("it reaches no limiter that is known"),
            _ if puts.is_empty() => Proof::Lost("no put of a store that it covers is in sight"),
            (_, Some(Some(_))) if gates.iter().any(|(_, it)| it.escapes) => {
                Proof::Lost("its semaphore goes to code that is out of sight")
            }
            (_, Some(Some(_))) if gates.iter().any(|(_, it)| it.is_counted_by_hand) => {
                Proof::Lost("its permits are forgotten and given back by hand")
            }
            (_, Some(Some((why, at)))) => Proof::Unenforced { why, at: at.location() },
            (_, Some(None)) => Proof::Holds,
        }
    }
}

/// A field that anyone can set, or that is read from a file, need not keep the values that are in sight.
fn open_to_callers<'p>(named: Named<'p>, model: &'p Model<'p>) -> Option<Point<'p>> {
    let Named::Field(field) = named else { return None };
    let is_open = ["Deserialize", "Parser", "Args"].iter().any(|it| field.owner().implements(it))
        || model.analysis.writes(field).is_empty();
    model.analysis.reads(field).first().copied().filter(|_| is_open)
}

/// How a put gets past a gate, if it does.
fn escape_from<'p>(gate: &Gate<'p>, store: &'p Store<'p>, put: &'p Put<'p>) -> Option<(Reason, Point<'p>)> {
    if gate.is_private() {
        return Some(("each call makes a semaphore of its own for this put", put.site));
    }
    // A permit that is stored with the entry lasts until the reply.
    if put.value.made_from(Reach::Anywhere, |it| it.is(Effect::Acquire) && gate.gives(it)).is_some() {
        return None;
    }
    let is_outside = |step: &Point<'p>| !step.is_always_under(|it| gate.admits(it));
    let outside =
        store.requesters(put).into_iter().find(is_outside).map(|_| ("this put is made without a permit", put.site));
    let early = || {
        store
            .waits_on(put)
            .map(|it| it.at)
            .find(is_outside)
            .map(|_| ("the permit is dropped before the reply to this put comes", put.site))
    };
    outside.or_else(early)
}
