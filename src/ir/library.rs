//! Library calls, as the effects that their rows give them.

use super::builder::Builder;
use super::calls::Argument;
use super::control::item_of;
use super::graph::{Id, Literal, NOTHING, Op};
use crate::knowledge::{Case, Effect, End, Family, Head, Meaning, Reading, Ty};

impl Builder<'_, '_> {
    /// `written` is the type that the call's path names.
    pub fn library(&mut self, meaning: Meaning, name: &str, arguments: &[Argument], written: Ty) -> Id {
        if let Some(value) = self.with_closures(meaning, name, arguments) {
            return value;
        }
        let mut operands = self.lower_all(arguments);
        if let (Meaning::Does(Effect::Take) | Meaning::Replace, Some(place)) = (meaning, operands.first_mut()) {
            *place = self.coerce(*place, |_| true);
        }
        let (first, last) = (operands.first().copied().unwrap_or(NOTHING), operands.last().copied().unwrap_or(NOTHING));
        let ty = Ty { is_lock_result: false, ..self.ty(first).clone() };
        match meaning {
            Meaning::Does(effect) => self.perform(effect, name, &mut operands, written),
            Meaning::Guarded(effect) => {
                operands.pop();
                self.perform(effect, name, &mut operands, written)
            }
            Meaning::DoesToLast(effect) => {
                operands.rotate_right(1);
                self.perform(effect, name, &mut operands, written)
            }
            Meaning::Timed(effect) => {
                let limit = operands
                    .iter()
                    .rposition(|it| !self.ty(*it).is(Family::Handler))
                    .map_or(NOTHING, |at| operands.remove(at));
                let wait = self.perform(effect, name, &mut operands, written);
                self.effect(Effect::Timeout, name, &[wait, limit], self.ty(wait).clone())
            }
            Meaning::SleepFor(unit) => {
                let time = self.perform(Effect::Time(unit), "", &mut operands, Ty::default());
                self.perform(Effect::Sleep, name, &mut [time], Ty::default())
            }
            Meaning::Pass if name == "lines" && ty.is_open() => self.named(Op::Pass, name, &operands, Ty::default()),
            Meaning::Pass if written.is(Family::Connection) => self.named(Op::Pass, name, &operands, written),
            Meaning::Pass if name == "iter" && !ty.family().is_some_and(Family::is_source) => {
                self.named(Op::Pass, name, &operands, Ty::library(Family::Iterator, [item_of(&ty)]))
            }
            Meaning::Pass => {
                self.named(Op::Pass, name, &operands, Ty { is_locked: ty.is_locked || written.is_locked, ..ty })
            }
            Meaning::Convert => self.named(Op::Pass, name, &[first], self.ty(first).clone()),
            Meaning::Share => self.named(Op::Pass, name, &operands, Ty { is_shared: true, ..ty }),
            Meaning::Copy => self.named(Op::Copy, name, &[first], ty),
            Meaning::Collect => {
                match ty.family() {
                    Some(Family::Connection) => {
                        _ = self.effect(Effect::Read(Reading::Whole), name, &operands, Ty::default())
                    }
                    Some(Family::Receiver) => {
                        _ = self.effect(Effect::Read(Reading::Ready), name, &operands, Ty::default())
                    }
                    _ => {}
                }
                self.named(Op::Pass, name, &operands, Ty::library(Family::Queue, [item_of(&ty)]))
            }
            Meaning::Halves => {
                let halves =
                    [(); 2].map(|()| self.named(Op::Pass, name, &[first], Ty::library(Family::Connection, [])));
                self.tuple(&halves)
            }
            Meaning::List if operands.is_empty() => {
                self.effect(Effect::New(Family::Queue), name, &[], Ty::library(Family::Queue, []))
            }
            Meaning::List => self.list(Family::Queue, &operands),
            Meaning::Unwrap => {
                let failure = self.split_on(Case::Ok, first);
                self.aside(failure, |it| it.panic(name));
                self.unwrap(Case::Ok, first)
            }
            Meaning::Try => self.question_mark(first),
            Meaning::Poll => {
                let pending = self.split_on(Case::Ready, first);
                self.aside(pending, |it| {
                    let value = it.wrap(Case::Pending, NOTHING);
                    it.leave(value)
                });
                self.unwrap(Case::Ready, first)
            }
            Meaning::Is(case) => self.named(Op::Is(case), name, &[first], Ty::library(Family::Bool, [])),
            Meaning::Assign => {
                let value = operands.get(1).copied().unwrap_or(NOTHING);
                let value = if ty.is_optional() { self.wrap(Case::Ok, value) } else { value };
                let place = self.borrowed(first);
                self.assign(place, value)
            }
            Meaning::Replace => {
                let last = operands.get(1).copied().unwrap_or(NOTHING);
                let old = self.effect(Effect::Take, name, &[first], ty.clone());
                let value = if ty.layers > self.ty(last).layers { self.wrap(Case::Ok, last) } else { last };
                self.assign(first, value);
                old
            }
            Meaning::Swap => {
                let (a, b) = (
                    self.effect(Effect::Take, name, &[first], ty.clone()),
                    self.effect(Effect::Take, name, &[last], ty),
                );
                self.assign(first, b);
                self.assign(last, a)
            }
            Meaning::Update(operator) => self.named(Op::Update(operator), name, &operands[..2], ty),
            Meaning::Binary(operator) => self.binary(operator, &operands),
            Meaning::Panic => self.panic(name),
            Meaning::Fail => self.fail(),
            _ => self.add(Op::Opaque, &operands, Ty::default()),
        }
    }

    /// A method that stores through a name for a field changes that field, and does not bind the name anew.
    fn borrowed(&mut self, place: Id) -> Id {
        let node = self.node(place);
        let is_name = matches!(node.op, Op::Local { .. }) && matches!(self.node(node.operands[0]).op, Op::Field(_));
        if is_name { self.add(Op::Pass, &[place], node.ty.clone()) } else { place }
    }

    pub fn panic(&mut self, name: &str) -> Id {
        self.named(Op::Panic, name, &[], Ty::default());
        self.at = None;
        NOTHING
    }

    pub fn fail(&mut self) -> Id {
        let error = self.wrap(Case::Err, NOTHING);
        self.leave(error)
    }

    pub fn timeout(&mut self, name: &str, wait: Id, limit: Id) -> Id {
        let ty = self.output_of(self.ty(wait)).wrapped().future();
        self.effect(Effect::Timeout, name, &[wait, limit], ty)
    }

    pub fn perform(&mut self, mut effect: Effect, name: &str, operands: &mut [Id], written: Ty) -> Id {
        let (first, last) = (operands.first().copied().unwrap_or(NOTHING), operands.last().copied().unwrap_or(NOTHING));
        let (subject, given) = (self.ty(first).clone(), self.ty(last).clone());
        match effect {
            Effect::Timeout if subject.is(Family::Duration) => return self.timeout(name, last, first),
            Effect::Timeout => return self.timeout(name, first, last),
            Effect::Limiter if operands.len() == 3 => operands.swap(1, 2),
            Effect::Send if is_in_memory(&subject) => {
                return self.named(Op::Foreign { is_method: true }, name, operands, Ty::default());
            }
            Effect::Remove if subject.is(Family::Queue) && self.node(last).op == Op::Literal(Literal::Int(0)) => {
                effect = Effect::Pop(End::Front)
            }
            Effect::Take if subject.is(Family::Iterator) => effect = Effect::Scan,
            Effect::Insert if self.node(first).op == Op::Effect(Effect::Entry) => {
                if let [map, key] = self.node(first).operands[..] {
                    let key = self.ty(key).clone();
                    self.hint(map, |own| Ty::new(own.head, [key.clone(), given.clone()]));
                }
            }
            Effect::Push(_) | Effect::Insert => {
                let key = operands.get(1).filter(|_| subject.is(Family::Map)).map(|it| self.ty(*it).clone());
                self.hint(first, |own| Ty::new(own.head, key.iter().cloned().chain([given.clone()])));
            }
            _ => {}
        }
        let ty = result_of(effect, name, subject, written);
        self.effect(effect, name, operands, ty)
    }
}

fn is_in_memory(target: &Ty) -> bool {
    matches!(target.family(), Some(Family::Text | Family::Queue)) || target.head.is_called("Formatter")
}

fn result_of(effect: Effect, name: &str, subject: Ty, written: Ty) -> Ty {
    let plain = |family| Ty::library(family, []);
    match effect {
        Effect::Channel(sender) => {
            let receiver = if sender == Family::Oneshot { Family::OneshotReceiver } else { Family::Receiver };
            Ty::new(Head::Tuple, [sender, receiver].map(|half| Ty::library(half, [written.clone()])))
        }
        Effect::Insert | Effect::Get | Effect::Remove if subject.is(Family::Entry) => subject.element(),
        Effect::Pop(_) | Effect::Remove | Effect::Insert | Effect::Peek | Effect::Get | Effect::Advance => {
            subject.element().wrapped()
        }
        Effect::Read(_) if !subject.is(Family::Connection) => subject.element().wrapped(),
        Effect::Read(_) | Effect::Send | Effect::Acquire => Ty::default().wrapped(),
        Effect::Search => plain(Family::Number(64)).wrapped(),
        Effect::Entry => Ty::library(Family::Entry, [subject.element()]),
        Effect::Scan | Effect::Clear if name.contains("values") => Ty::library(Family::Iterator, [subject.element()]),
        Effect::Scan if name == "keys" => Ty::library(Family::Iterator, [subject.argument(0)]),
        Effect::Scan | Effect::Clear => Ty::library(Family::Iterator, [item_of(&subject)]),
        Effect::Take | Effect::Min | Effect::Max => Ty { is_lock_result: false, ..subject },
        Effect::Lock | Effect::Share => {
            Ty { is_lock_result: true, is_locked: subject.is_locked && name == "upgrade", ..subject }
        }
        Effect::Contains | Effect::IsEmpty | Effect::IsGone => plain(Family::Bool),
        Effect::Length | Effect::InUnits(_) => plain(Family::Number(64)),
        Effect::Connect => written.wrapped(),
        Effect::Sleep => plain(Family::Timer),
        Effect::Interval => plain(Family::Interval),
        Effect::Now => plain(Family::Instant),
        Effect::Elapsed | Effect::Time(_) => plain(Family::Duration),
        Effect::Spawn => plain(Family::Task),
        Effect::BlockOn => subject.element(),
        Effect::Race => plain(Family::Future),
        Effect::Limiter => written,
        _ => Ty::default(),
    }
}
