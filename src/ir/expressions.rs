//! Expressions that give a value and go straight on.

use smallvec::SmallVec;

use super::builder::Builder;
use super::calls::Argument;
use super::graph::{Id, Ids, Key, Literal, NOTHING, Op};
use crate::base::Name;
use crate::hir::{Field, TypeDef};
use crate::knowledge::{Case, Effect, Family, Head, Ty, case_named};
use crate::syntax::outline::Word;
use crate::syntax::tree::{Kind, NodeId, Operator};

impl<'p> Builder<'p, '_> {
    pub fn value(&mut self, node: NodeId) -> Id {
        let node = self.written_as(node);
        let outer = std::mem::replace(&mut self.range, self.body.node(node).range);
        let value = self.expression(node);
        self.range = outer;
        value
    }

    pub fn values(&mut self, nodes: &[NodeId]) -> Ids {
        nodes.iter().map(|&it| self.value(it)).collect()
    }

    fn expression(&mut self, node: NodeId) -> Id {
        let (body, number) = (self.body, || Ty::library(Family::Number(0), []));
        let children = body.children(node);
        let arguments = || children.iter().map(|&it| Argument::Written(it)).collect();
        match &body.node(node).kind {
            Kind::Absent => NOTHING,
            Kind::Int(value) => self.add(Op::Literal(Literal::Int(*value)), &[], number()),
            Kind::Float(value) => self.add(Op::Literal(Literal::Float(*value)), &[], number()),
            Kind::Bool(value) => self.flag(*value),
            Kind::Text => self.add(Op::Literal(Literal::Other), &[], Ty::library(Family::Text, [])),
            Kind::Local(local) => self.locals[local.0 as usize],
            Kind::Path(path) => self.path(path),
            Kind::Call(path) => self.call_path(path, arguments(), body.annotation(node)),
            Kind::Method(name) => self.call_method(name, arguments()),
            Kind::Macro(name) => self.call_macro(name, arguments()),
            Kind::Struct(path) => self.struct_literal(path, children),
            Kind::Closure => self.closure(node, &Ty::default()),
            Kind::Invoke if children.first().is_some_and(|it| self.written_as(*it) != *it) => {
                let inputs = self.values(&children[1..]);
                self.apply(Argument::Written(children[0]), &inputs)
            }
            Kind::Async => self.future(|it| it.values(children).pop().unwrap_or(NOTHING)),
            Kind::Unsafe => {
                self.effect(Effect::Unsafe, "unsafe", &[], Ty::default());
                self.values(children).pop().unwrap_or(NOTHING)
            }
            kind => self.control(node).unwrap_or_else(|| {
                let operands = self.values(children);
                self.operation(kind, &operands)
            }),
        }
    }

    fn operation(&mut self, kind: &Kind, operands: &[Id]) -> Id {
        let first = operands.first().copied().unwrap_or(NOTHING);
        let ty = Ty { is_lock_result: false, ..self.ty(first).clone() };
        match (kind, operands) {
            (Kind::Field(name), _) => self.field(first, name),
            (Kind::Index, &[_, index]) if matches!(self.node(index).op, Op::Range { .. }) => {
                self.add(Op::Pass, operands, ty)
            }
            (Kind::Index, &[_, index]) => {
                let container = self.coerce(first, |_| true);
                self.effect(Effect::Get, "", &[container, index], self.ty(container).element())
            }
            (Kind::Tuple, []) => NOTHING,
            (Kind::Tuple, _) => self.tuple(operands),
            (Kind::List, _) => self.list(Family::Queue, operands),
            (Kind::Invoke, _) => self.add(Op::Invoke, operands, ty.element()),
            (Kind::Await, _) => self.wait(first),
            (Kind::Try, _) => self.question_mark(first),
            (Kind::Not, _) => self.add(Op::Not, operands, ty),
            (Kind::Dereference, _) => self.add(Op::Pass, operands, ty),
            (Kind::Lend, _) => self.add(Op::Lend, operands, ty),
            (Kind::Assign, &[target, value]) => self.assign(target, value),
            (Kind::Update(operator), _) => self.add(Op::Update(*operator), operands, ty),
            (Kind::Binary(operator), _) => self.binary(*operator, operands),
            (Kind::Range { inclusive }, _) => {
                self.add(Op::Range { inclusive: *inclusive }, operands, Ty::library(Family::Iterator, [ty]))
            }
            (Kind::Return, _) => self.leave(first),
            _ => self.add(Op::Opaque, operands, Ty::default()),
        }
    }

    pub fn binary(&mut self, operator: Operator, operands: &[Id]) -> Id {
        let are = |family| operands.iter().filter(|it| self.ty(**it).is(family)).count();
        let ty = match operands {
            _ if operator == Operator::Compare => Ty::default(),
            _ if operator.is_equality() || operator.is_ordering() => Ty::library(Family::Bool, []),
            _ if are(Family::Instant) == 2 => {
                return self.effect(Effect::Elapsed, "", operands, Ty::library(Family::Duration, []));
            }
            _ if are(Family::Instant) == 0 && are(Family::Duration) > 0 => Ty::library(Family::Duration, []),
            _ => operands.iter().fold(Ty::default(), |ty, it| ty.or(self.ty(*it))),
        };
        self.add(Op::Binary(operator), operands, ty)
    }

    pub fn assign(&mut self, target: Id, value: Id) -> Id {
        let ty = self.ty(value).clone();
        let target = if self.ty(target).head == ty.head {
            target
        } else {
            self.coerce(target, |it| it.is_optional() || it.head == ty.head)
        };
        self.hint(target, |_| ty.clone());
        self.add(Op::Assign, &[target, value], ty)
    }

    pub fn tuple(&mut self, parts: &[Id]) -> Id {
        let ty = Ty::new(Head::Tuple, parts.iter().map(|it| self.ty(*it).clone()));
        self.add(Op::Make { variant: None, keys: (0..parts.len() as u32).map(Key::Nth).collect() }, parts, ty)
    }

    pub fn list(&mut self, family: Family, items: &[Id]) -> Id {
        let ty = Ty::library(family, items.first().map(|it| self.ty(*it).clone()));
        self.add(Op::Make { variant: None, keys: items.iter().map(|_| Key::Element).collect() }, items, ty)
    }

    pub fn wait(&mut self, future: Id) -> Id {
        let node = self.node(future);
        // No reply is waited for in taking a lock, or in a map that has one inside.
        let is_pause = matches!(node.op, Op::Effect(Effect::Insert | Effect::Remove | Effect::Entry | Effect::Get));
        match node.ty.is_lock_result || is_pause {
            true => self.named(Op::Pass, "await", &[future], Ty { is_lock_result: false, ..node.ty.clone() }),
            false => self.add(Op::Await, &[future], self.output_of(&node.ty)),
        }
    }

    pub fn output_of(&self, future: &Ty) -> Ty {
        let poll = future.declared().and_then(|id| self.types.program.type_def(id).methods("poll").next());
        match (future.family(), poll) {
            (Some(Family::Future), _) => future.element(),
            (Some(Family::OneshotReceiver | Family::Task), _) => future.element().wrapped(),
            (_, Some(poll)) => self.types.signature(poll).output.clone().unwrapped(),
            _ => future.clone(),
        }
    }

    pub fn field(&mut self, mut base: Id, name: &str) -> Id {
        let mut seen = SmallVec::<[_; 2]>::new();
        base = self.through_pointer(base, |it| it.field(0, name).is_some());
        while let Some(owner) = self.ty(base).declared().filter(|it| !seen.contains(it)) {
            seen.push(owner);
            match self.types.program.type_def(owner).field(0, name) {
                Some(field) => return self.project(base, field),
                None => base = self.dereference(base).unwrap_or(base),
            }
        }
        match (name.parse(), self.ty(base).is_open().then(|| self.types.field_called(name, self.function)).flatten()) {
            (Ok(index), _) => self.nth(base, index),
            (_, Some(field)) => self.project(base, field),
            _ => self.named(Op::Field(Key::Named(Word::of(name))), name, &[base], Ty::default()),
        }
    }

    pub fn project(&mut self, base: Id, field: Field<'p>) -> Id {
        self.named(Op::Field(Key::Field(field.id)), field.name(), &[base], self.types.field_of(self.ty(base), field))
    }

    pub fn nth(&mut self, base: Id, index: u32) -> Id {
        let node = self.node(base);
        match node.operands.get(index as usize) {
            Some(&part) if matches!(node.op, Op::Make { variant: None, .. }) => part,
            _ if node.ty.head == Head::Tuple => {
                self.add(Op::Field(Key::Nth(index)), &[base], node.ty.argument(index as usize))
            }
            _ if node.ty.is(Family::Queue) => self.add(Op::Field(Key::Nth(index)), &[base], node.ty.element()),
            _ => self.add(Op::Field(Key::Nth(index)), &[base], Ty::default()),
        }
    }

    /// A library's smart pointer, such as a web framework's `State<T>`, stands for a `T` that has what is asked for.
    pub fn through_pointer(&mut self, value: Id, has_it: impl Fn(TypeDef<'p>) -> bool) -> Id {
        let (ty, inner) = (self.ty(value), self.ty(value).argument(0));
        let is_pointer =
            ty.head.is_foreign() && inner.declared().is_some_and(|it| has_it(self.types.program.type_def(it)));
        if is_pointer { self.add(Op::Pass, &[value], inner) } else { value }
    }

    /// Through the `Deref` of this program, if that gives what is wanted.
    pub fn coerce(&mut self, value: Id, is_wanted: impl Fn(&Ty) -> bool) -> Id {
        let ty = self.ty(value);
        let target = ty
            .declared()
            .filter(|_| !ty.is_optional())
            .and_then(|it| self.types.target_of(self.types.program.type_def(it), ty));
        if target.is_some_and(|it| is_wanted(&it)) { self.dereference(value).unwrap_or(value) } else { value }
    }

    /// The step that a `Deref` of this program takes.
    pub fn dereference(&mut self, value: Id) -> Option<Id> {
        let (ty, types) = (self.ty(value), self.types);
        let owner = types.program.type_def(ty.declared()?);
        let target = types.target_of(owner, ty)?;
        Some(match owner.fields().find(|it| types.field_of(ty, *it).head == target.head) {
            Some(field) => self.project(value, field),
            None => self.add(Op::Pass, &[value], target),
        })
    }

    pub fn path(&mut self, path: &[Name]) -> Id {
        let (name, resolved) = (path.last().map_or("", Name::as_str), self.resolve(path));
        if let Some((ty, variant)) = resolved.variant() {
            return self.make(ty, variant, &[], &[]);
        }
        let items = resolved.functions();
        // What a trait only declares is its one impl's.
        let mut defined = items.iter().filter(|it| it.decl().body.is_some());
        match defined.next().filter(|_| defined.next().is_none()).or(items.first()) {
            Some(&item) => {
                let ty = if item.is_constant() { self.types.signature(item).output.clone() } else { Ty::default() };
                self.named(Op::Item(item.id), name, &[], ty)
            }
            None if name.starts_with(char::is_uppercase) && name.contains(char::is_lowercase) => {
                self.foreign_variant(name, &[])
            }
            None if matches!(path, [.., owner, _] if owner.starts_with("NonZero") && name == "MIN") => {
                self.add(Op::Literal(Literal::Int(1)), &[], Ty::library(Family::Number(0), []))
            }
            None => self.named(Op::Opaque, name, &[], resolved.owner().clone()),
        }
    }

    pub fn foreign_variant(&mut self, name: &str, parts: &[Id]) -> Id {
        let id = match (case_named(name), parts) {
            (case @ Case::Foreign(_), []) => self.add(Op::Wrap(case), &[NOTHING], Ty::default()),
            (Case::Foreign(_), _) if parts.len() > 1 => self.tuple(parts),
            (case @ Case::Foreign(_), _) => self.add(Op::Wrap(case), parts, Ty::default()),
            (case, _) => self.wrap(case, parts.first().copied().unwrap_or(NOTHING)),
        };
        self.nodes[id as usize].name = name.into();
        id
    }

    pub fn make(&mut self, owner: TypeDef<'p>, variant: usize, keys: &[Key], parts: &[Id]) -> Id {
        let (program, mut bound) = (self.types.program, Vec::new());
        for (key, part) in keys.iter().zip(parts).filter(|_| !owner.decl().generics.is_empty()) {
            if let Key::Field(field) = key {
                self.types.field(program.field(*field)).bind(self.ty(*part), &mut bound);
            }
        }
        let argument = |name: &Name| {
            bound.iter().find(|(own, _)| *own == Word::of(name)).map(|(_, ty)| ty.clone()).unwrap_or_default()
        };
        let ty = Ty::new(Head::Declared(owner.id), owner.decl().generics.iter().map(|it| argument(&it.name)));
        let name = owner.decl().variants.get(variant).map_or("", |it| &it.name);
        self.named(Op::Make { variant: Some((owner.id, variant as u32)), keys: keys.into() }, name, parts, ty)
    }

    fn struct_literal(&mut self, path: &[Name], members: &[NodeId]) -> Id {
        let (variant, body, range) = (self.resolve(path).variant(), self.body, self.range);
        let (mut keys, mut parts) = (Vec::new(), Vec::new());
        for &member in members {
            let (Kind::Member(name), &[written]) = (&body.node(member).kind, body.children(member)) else {
                keys.push(Key::Rest);
                parts.push(self.value(member));
                continue;
            };
            let (field, value) = (variant.and_then(|(ty, index)| ty.field(index, name)), self.value(written));
            if let Some(ty) = field.map(|it| self.types.field(it).clone()).filter(|it| !it.is_generic()) {
                self.hint(value, |_| ty.clone());
            }
            self.range = body.node(member).range;
            keys.push(field.map_or(Key::Named(Word::of(name)), |it| Key::Field(it.id)));
            parts.push(self.named(Op::Member, name, &[value], self.ty(value).clone()));
        }
        self.range = range;
        match variant {
            Some((ty, index)) => self.make(ty, index, &keys, &parts),
            None => self.named(Op::Make { variant: None, keys: keys.into() }, &path.join("::"), &parts, Ty::default()),
        }
    }
}
