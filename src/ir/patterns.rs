//! Patterns, as tests and projections.

use smol_str::ToSmolStr;

use super::builder::{Arm, Builder};
use super::graph::{Id, Key, NOTHING, Op};
use crate::base::Name;
use crate::knowledge::{Case, Family, Ty, case_named};
use crate::syntax::outline::TypeKind;
use crate::syntax::tree::{Kind, LocalId, NodeId, Operator};

/// The ways on which a pattern does not match. `None` where it must.
type Failures<'f> = Option<&'f mut Vec<Arm>>;

impl Builder<'_, '_> {
    pub fn pattern(&mut self, node: NodeId, value: Id, failures: Failures) {
        let outer = std::mem::replace(&mut self.range, self.body.node(node).range);
        self.destructure(node, value, failures);
        self.range = outer;
    }

    fn destructure(&mut self, node: NodeId, mut value: Id, mut failures: Failures) {
        let (body, parts) = (self.body, self.body.children(node));
        if let Some(written) = body.annotation(node) {
            let ty = self.types.written_in(self.function, written).or(self.ty(value));
            value = self.add(Op::Pass, &[value], ty);
        }
        match &body.node(node).kind {
            Kind::Absent | Kind::Rest => {}
            Kind::Bind(local) => {
                self.bind(*local, value);
                parts.iter().for_each(|&inner| self.pattern(inner, value, failures.as_deref_mut()));
            }
            Kind::Tuple | Kind::List => {
                let count = self.ty(value).arguments().len();
                for (index, part) in self.positions(parts, count) {
                    let inner = self.nth(value, index as u32);
                    self.pattern(part, inner, failures.as_deref_mut());
                }
            }
            Kind::Destructure(path) if self.resolve(path).functions().is_empty() => {
                self.variant_pattern(path, parts, value, failures)
            }
            Kind::Alternatives => {
                let mut matched = Vec::new();
                for &case in parts {
                    let mut failed = Vec::new();
                    self.pattern(case, value, Some(&mut failed));
                    matched.extend(self.arm(NOTHING));
                    self.merge(failed);
                }
                let none = self.arm(NOTHING);
                failures.into_iter().for_each(|it| it.extend(none));
                self.merge(matched);
            }
            Kind::Bool(expected) => {
                let test = if *expected { value } else { self.add(Op::Not, &[value], Ty::default()) };
                failures.into_iter().for_each(|it| it.extend(self.split(test)));
            }
            kind => {
                let expected = if let Kind::Destructure(path) = kind { self.path(path) } else { self.value(node) };
                let test = self.binary(Operator::Equal, &[value, expected]);
                failures.into_iter().for_each(|it| it.extend(self.split(test)));
            }
        }
    }

    fn bind(&mut self, local: LocalId, value: Id) {
        let earlier = self.locals[local.0 as usize];
        if earlier != NOTHING {
            self.assign(earlier, value);
            return;
        }
        let ty = self.hints.get(&self.range).unwrap_or(self.ty(value));
        let ty = if value == NOTHING && ty.is_unit() { Ty::default() } else { ty.clone() };
        let id = self.named(Op::Local { scope_end: NOTHING }, &self.body.locals[local.0 as usize], &[value], ty);
        self.locals[local.0 as usize] = id;
        self.in_scope.push(local);
    }

    /// The parts that match something, each with its index among `count`.
    fn positions(&self, parts: &[NodeId], count: usize) -> Vec<(usize, NodeId)> {
        let rest = parts.iter().position(|it| self.body.node(*it).kind == Kind::Rest).unwrap_or(parts.len());
        let index = |at: usize| if at > rest { (at + count).saturating_sub(parts.len()) } else { at };
        let used =
            parts.iter().enumerate().filter(|(_, it)| !matches!(self.body.node(**it).kind, Kind::Rest | Kind::Absent));
        used.map(|(at, part)| (index(at), *part)).collect()
    }

    fn variant_pattern(&mut self, path: &[Name], parts: &[NodeId], value: Id, mut failures: Failures) {
        let (body, variant, name) = (self.body, self.resolve(path).variant(), path.last().map_or("", Name::as_str));
        let value = if variant.is_none() { self.coerce(value, Ty::is_optional) } else { value };
        let case = match variant {
            Some((ty, index)) => Some(Case::Variant(ty.id, index as u32)).filter(|_| ty.kind() == TypeKind::Enum),
            None => Some(case_named(name)),
        };
        if let (Some(case), Some(failures)) = (case, failures.as_deref_mut()) {
            if self.ty(value).is_lock_result && case.is_failure() {
                failures.extend(self.arm(NOTHING));
            } else if !self.ty(value).is_lock_result || case != Case::Ok {
                let test = self.named(Op::Is(case), name, &[value], Ty::library(Family::Bool, []));
                failures.extend(self.split(test));
            }
        }
        let count = variant.map_or(0, |(ty, index)| ty.fields().filter(|it| it.variant() == index).count());
        for (index, mut part) in self.positions(parts, count) {
            let mut member = index.to_smolstr();
            if let (Kind::Member(own), &[inner]) = (&body.node(part).kind, body.children(part)) {
                (member, part) = (own.clone(), inner);
            }
            self.range = body.node(part).range;
            let inner = match (variant.and_then(|(ty, index)| ty.field(index, &member)), case) {
                (Some(field), _) => self.project(value, field),
                (None, Some(case)) if parts.len() == 1 && member == "0" => self.unwrap(case, value),
                _ if member.starts_with(|it: char| it.is_ascii_digit()) => {
                    self.add(Op::Field(Key::Nth(index as u32)), &[value], Ty::default())
                }
                _ => self.field(value, &member),
            };
            self.pattern(part, inner, failures.as_deref_mut());
        }
    }
}
