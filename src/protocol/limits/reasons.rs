//! Where the reason for a limit may stand.

use super::holders::field_given;
use super::{Holder, Limit};
use crate::analysis::{Following, Point, Reach, certain};
use crate::base::Location;
use crate::hir::{Field, Func};
use crate::ir::{Literal, Op};
use crate::knowledge::names::{self, Concept};
use crate::knowledge::reason_in;
use crate::protocol::Model;
use crate::syntax::outline::Usages;
use crate::syntax::tree::Operator;

const SERIAL: Concept = Concept("1 one single serial serially sequential");

#[derive(Clone)]
pub struct ExplainedLimit {
    pub location: Location,
    pub name: String,
    pub reason: String,
    pub by: Explainer,
}

#[derive(Clone, Copy)]
pub enum Explainer {
    Comment,
    Assertion { holds: bool },
}

impl<'p> Model<'p> {
    pub fn is_explained(&'p self, limit: &Limit<'p>) -> bool {
        self.is_pinned(limit) || limit.comment().is_some()
    }

    pub fn unexplained_limits(&'p self) -> Vec<&'p Limit<'p>> {
        certain(self.limits(), |it| (!self.is_explained(it)).then_some(it))
    }

    /// By an `assume` or a `const` assertion.
    fn is_pinned(&'p self, limit: &Limit<'p>) -> bool {
        let is_asserted = |constant: Func<'p>| {
            self.assertions().iter().any(|(pinned, _)| pinned.numbers(Reach::Frames).constants.contains(&constant))
        };
        self.directives().iter().any(|it| it.pins.contains(&limit.location))
            || limit.constant().is_some_and(is_asserted)
    }

    /// `const _: () = assert!(LIMIT == 1, "reason");`
    fn assertions(&'p self) -> &'p [(Point<'p>, ExplainedLimit)] {
        self.assertions.list(|| self.find_assertions())
    }

    fn find_assertions(&'p self) -> Vec<(Point<'p>, ExplainedLimit)> {
        let (analysis, program) = (&self.analysis, self.analysis.program);
        let mut constants = analysis.holding([Usages::MACRO.of("assert")], None);
        constants.retain(|it| program.function(*it).is_constant() && program.function(*it).is_production());
        let assertion = |panic: Point<'p>| {
            let (test, function) = (panic.guards().next()?.0, panic.function());
            let pins = matches!(test.op(), Op::Binary(Operator::Equal | Operator::AtMost))
                && test.operands().any(|it| *it.op() == Op::Literal(Literal::Int(1)));
            let pinned = test.operands().map(Point::core).find(|it| pins && matches!(it.op(), Op::Item(_)))?;
            let after = function.decl().body?.of(function.file().text()).split_once('"')?.1;
            let reason = after.rsplit_once('"')?.0.trim().to_owned();
            let name = pinned.numbers(Reach::Frames).constants.first()?.full_name();
            let by = Explainer::Assertion { holds: pinned.constant()? == 1.0 };
            (!reason.is_empty()).then(|| (pinned, ExplainedLimit { location: panic.location(), name, reason, by }))
        };
        analysis
            .entries(&constants)
            .into_iter()
            .flat_map(Point::all)
            .filter(|it| *it.op() == Op::Panic)
            .filter_map(assertion)
            .collect()
    }

    pub fn explained_limits(&'p self) -> Vec<ExplainedLimit> {
        let commented = self.limits().iter().filter(|it| !self.is_pinned(it)).filter_map(|it| {
            Some(ExplainedLimit {
                reason: it.comment()?,
                location: it.location.clone(),
                name: it.name().to_owned(),
                by: Explainer::Comment,
            })
        });
        self.assertions().iter().map(|(_, it)| it.clone()).chain(commented).collect()
    }
}

impl<'p> Limit<'p> {
    /// The reason that a comment gives for it.
    pub fn comment(&self) -> Option<String> {
        self.comment.get(|| self.find_comment()).clone()
    }

    fn fields(&self) -> impl Iterator<Item = Field<'p>> {
        self.holders.iter().filter_map(|it| if let Holder::Field(field) = it { Some(*field) } else { None })
    }

    fn find_comment(&self) -> Option<String> {
        let mut names: Vec<_> =
            self.holders.iter().map(|it| it.name()).chain(self.limiters.iter().map(|it| it.name())).collect();
        names.extend(self.literal.map(|it| it.function()).filter(|it| it.is_constant()).map(Func::name));
        // A semaphore or a variable is often on its way to a field.
        let is_on_its_way = self.is_direct() || self.holders.first().is_some_and(|it| it.is_variable());
        let receivers = self
            .holders
            .iter()
            .enumerate()
            .filter(|(index, it)| *index == 0 || (is_on_its_way && matches!(it, Holder::Field(_))));
        let on_receiver = || receivers.map(|(_, it)| *it).find_map(|it| reason_on(it, &names));
        let Some(literal) = self.literal else { return on_receiver() };
        let function = literal.function();
        // serde names a field's default function in a string.
        let defaulted = function.program.defaulted_fields().filter(|it| {
            it.package() == function.package()
                && it.decl().default.is_some_and(|range| range.of(it.file().text()).contains(function.name()))
        });
        let is_about_it = |text: &String| {
            let is_said = |word: &str| names::split(text).any(|it| it.eq_ignore_ascii_case(word));
            let is_named =
                text.to_lowercase().contains(&self.name().to_lowercase()) || names::split(self.name()).all(is_said);
            function.is_constant() || (SERIAL.is_in(text) && is_named)
        };
        // A constant only gives a name to a 1 that could stand in the call.
        let at_use = || {
            let is_only_this = |it: &&Point<'p>| function.is_constant() && it.last_operand().constant() == Some(1.0);
            self.limiters.iter().filter(is_only_this).find_map(|it| reason_near(*it, &names))
        };
        (reason_near(literal, &names).or_else(on_receiver).or_else(at_use))
            .or_else(|| reason_in(function.comments(), &names).filter(is_about_it))
            .or_else(|| defaulted.into_iter().find_map(|it| reason_in(it.comments(), &names)))
            // A field that gets a default holds other values too, so its comment must speak of this one.
            .or_else(|| self.fields().filter_map(|it| reason_in(it.comments(), &names)).find(|it| SERIAL.is_in(it)))
    }
}

fn reason_on(holder: Holder, names: &[&str]) -> Option<String> {
    match holder {
        Holder::Item(item) => {
            let declared = item.own_trait().and_then(|own| own.methods(item.name()).find(|it| it.owner() == Some(own)));
            [item].into_iter().chain(declared).find_map(|it| reason_in(it.comments(), names))
        }
        Holder::Field(field) => reason_in(field.comments(), names),
        Holder::Local(parameter) if !holder.is_variable() => {
            let is_about_it = |text: &String| text.contains(parameter.name()) || SERIAL.is_in(text);
            reason_near(parameter, names)
                .or_else(|| reason_in(parameter.function().comments(), names).filter(is_about_it))
                .or_else(|| fields_built_from(parameter).into_iter().find_map(|it| reason_in(it.comments(), names)))
        }
        Holder::Local(_) | Holder::Foreign(_) => None,
    }
}

/// For a constructor's parameter, the fields of the new value that get it.
fn fields_built_from(parameter: Point<'_>) -> Vec<Field<'_>> {
    let made = parameter.analysis().types().signature(parameter.function()).output.declared();
    let uses = made.into_iter().flat_map(|_| parameter.flow(Following::Downward).uses).filter(|it| it.path.is_empty());
    uses.filter_map(|it| field_given(it.user.operand(it.position))).filter(|it| Some(it.owner().id) == made).collect()
}

/// In the comments on its line, on an earlier link of its chain, or on a statement around it.
fn reason_near(point: Point, names: &[&str]) -> Option<String> {
    let (function, file) = (point.function(), point.function().file());
    let mut lines: Vec<_> = point
        .analysis()
        .tree(function)?
        .surroundings(point.node().range)
        .into_iter()
        .map(|it| file.locate(it).span.start.line)
        .collect();
    lines.dedup();
    // On a one-line function, the comment above is the function's own.
    let is_heading = |line: u32| line == function.location().span.start.line && !function.is_constant();
    let comments =
        |line| file.written().comments().on_lines(line..=line).filter(move |it| !(is_heading(line) && it.is_doc));
    lines.into_iter().find_map(|line| reason_in(comments(line), names))
}
