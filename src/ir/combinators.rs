//! Library calls that run closures, lowered to the branches and loops that they stand for.

use super::builder::Builder;
use super::calls::Argument;
use super::graph::{Id, NOTHING, Op};
use crate::knowledge::{Case, Combinator, Effect, Family, Meaning, Reading, Traversal, Ty};

impl Builder<'_, '_> {
    /// `None` if the call is not of this sort.
    pub fn with_closures(&mut self, meaning: Meaning, name: &str, arguments: &[Argument]) -> Option<Id> {
        let (&first, rest) = arguments.split_first()?;
        let last = rest.last().copied().unwrap_or(first);
        Some(match meaning {
            Meaning::Combine(combinator) => {
                let value = self.lower(first);
                self.combine(combinator, value, rest)
            }
            Meaning::Traverse(traversal) => {
                let items = self.lower(first);
                self.traverse(traversal, name, items, last)
            }
            Meaning::Adapt => {
                let source = self.lower(first);
                let step = self.future(|it| {
                    let next = it.perform(Effect::Read(Reading::Message), name, &mut [source], Ty::default());
                    let item = it.unwrap(Case::Ok, next);
                    it.apply(last, &[item])
                });
                let (ty, item) = (self.ty(source), self.ty(step).element());
                let ty = if name == "map" { Ty::new(ty.head, [item]) } else { ty.clone() };
                self.named(Op::Pass, name, &[source, step], ty)
            }
            Meaning::Then => self.then(name, first, last),
            Meaning::With if rest.is_empty() => self.apply(first, &[]),
            Meaning::With => {
                let value = self.lower(first);
                let inside = self.effect(
                    Effect::Lock,
                    name,
                    &[value],
                    Ty { is_locked: name != "lock", ..self.ty(value).clone() },
                );
                self.apply(last, &[inside])
            }
            Meaning::If(effect) => {
                let place = self.lower(first);
                let look = match effect {
                    Effect::Pop(end) => self.perform(Effect::Peek, end.word(), &mut [place], Ty::default()),
                    _ => place,
                };
                let test = self.combine(Combinator::IsAnd(Case::Ok), look, rest);
                let failure = self.split(test);
                let none = self.aside(failure, |it| it.wrap(Case::None, NOTHING));
                let entry = self.perform(effect, name, &mut [place], Ty::default());
                self.rejoin(entry, none)
            }
            Meaning::InsertWith => {
                let mut operands = [self.lower(first), self.apply(last, &[])];
                self.perform(Effect::Insert, name, &mut operands, Ty::default())
            }
            Meaning::Defer => self.future(|it| it.apply(first, &[])),
            Meaning::Generate => {
                let mut item = NOTHING;
                self.repeat(None, &[], |it| {
                    let next = it.apply(first, &[]);
                    let end = it.split_on(Case::Ok, next);
                    item = it.unwrap(Case::Ok, next);
                    end.into_iter().collect()
                });
                self.list(Family::Iterator, &[item])
            }
            Meaning::OnExit => self.on_exit(name, |it| _ = it.lower_all(arguments)),
            Meaning::OnDrop => {
                let value = self.lower(first);
                let guard = self.on_exit(name, |it| _ = it.apply(last, &[value]));
                self.add(Op::Pass, &[value, guard], self.ty(value).clone())
            }
            Meaning::Serve => self.serve(first, last),
            Meaning::When => {
                let test = self.lower(first);
                let failure = self.split(test);
                let none = self.aside(failure, |it| it.wrap(Case::None, NOTHING));
                let value = if name == "then" { self.apply(last, &[]) } else { self.lower(last) };
                let some = self.wrap(Case::Ok, value);
                self.rejoin(some, none)
            }
            Meaning::Assert(_) | Meaning::Ensure => {
                let failures = match (meaning, first) {
                    (Meaning::Assert(Some(operator)), _) => {
                        let sides = self.lower_all(&arguments[..2]);
                        let test = self.binary(operator, &sides);
                        self.split(test).into_iter().collect()
                    }
                    (_, Argument::Written(test)) => self.condition(test),
                    _ => Vec::new(),
                };
                self.aside(failures, |it| if meaning == Meaning::Ensure { it.fail() } else { it.panic(name) });
                NOTHING
            }
            _ => return None,
        })
    }

    fn on_exit(&mut self, name: &str, work: impl FnOnce(&mut Self)) -> Id {
        let entry = self.routine(false, |it| (work(it), NOTHING).1);
        let closure = self.add(Op::Routine(entry), &[], Ty::library(Family::Callback, []));
        self.named(Op::Foreign { is_method: false }, name, &[closure], Ty::default())
    }

    fn combine(&mut self, combinator: Combinator, value: Id, arguments: &[Argument]) -> Id {
        use Combinator::*;
        let nothing = Argument::Lowered(NOTHING);
        let (first, last) =
            (arguments.first().copied().unwrap_or(nothing), arguments.last().copied().unwrap_or(nothing));
        if self.ty(value).is_lock_result && matches!(combinator, MapErr | OrElse | Inspect(_)) {
            return value;
        }
        let failure = self.split_on(Case::Ok, value);
        let other = self.aside(failure, |it| {
            let error = it.unwrap(Case::Err, value);
            match combinator {
                MapErr => {
                    let error = it.apply(last, &[error]);
                    it.wrap(Case::Err, error)
                }
                OrElse | UnwrapOrElse | MapOrElse | IsAnd(Case::Err) => it.apply(first, &[error]),
                UnwrapOr | MapOr => {
                    let default = it.lower(first);
                    it.named(Op::Pass, "unwrap_or", &[default], it.ty(default).clone())
                }
                IsAnd(_) | IsNoneOr => it.flag(combinator == IsNoneOr),
                Inspect(Case::Err) => (it.apply(last, &[error]), it.wrap(Case::Err, error)).1,
                Map | AndThen | Filter | Inspect(_) => it.wrap(Case::Err, error),
                Transpose => {
                    let failed = it.wrap(Case::Err, error);
                    it.wrap(Case::Ok, failed)
                }
            }
        });
        let inner = self.unwrap(Case::Ok, value);
        let own = match combinator {
            Map => {
                let mapped = self.apply(last, &[inner]);
                self.wrap(Case::Ok, mapped)
            }
            IsAnd(Case::Err) => self.flag(false),
            AndThen | MapOr | MapOrElse | IsAnd(_) | IsNoneOr => self.apply(last, &[inner]),
            UnwrapOr | UnwrapOrElse => inner,
            MapErr | OrElse | Inspect(Case::Err) => self.wrap(Case::Ok, inner),
            Inspect(_) => (self.apply(last, &[inner]), self.wrap(Case::Ok, inner)).1,
            Transpose => {
                let failure = self.split_on(Case::Ok, inner);
                let failed = self.aside(failure, |it| {
                    let error = it.unwrap(Case::Err, inner);
                    it.wrap(Case::Err, error)
                });
                let both = self.wrap(Case::Ok, inner);
                self.rejoin(both, failed)
            }
            Filter => {
                let test = self.apply(last, &[inner]);
                let failure = self.split(test);
                let (none, some) = (self.aside(failure, |it| it.wrap(Case::None, NOTHING)), self.wrap(Case::Ok, inner));
                self.rejoin(some, none)
            }
        };
        self.rejoin(own, other)
    }

    fn traverse(&mut self, traversal: Traversal, name: &str, items: Id, closure: Argument) -> Id {
        let (ty, mut result) = (self.ty(items).clone(), NOTHING);
        self.each(None, items, |it, item| result = it.apply(closure, &[item]));
        let mut operands = [items, result];
        match traversal {
            Traversal::ForEach => self.named(Op::Opaque, name, &[result], Ty::default()),
            Traversal::Map => {
                let item = if name == "map" {
                    result
                } else {
                    self.add(Op::Pass, &[result], self.ty(result).clone().unwrapped())
                };
                self.list(Family::Iterator, &[item])
            }
            Traversal::Filter => self.named(Op::Pass, name, &operands, ty),
            Traversal::Partition => {
                let parts =
                    [(); 2].map(|()| self.named(Op::Pass, name, &operands, Ty::library(Family::Queue, [ty.element()])));
                self.tuple(&parts)
            }
            Traversal::FindMap => self.named(Op::Merge, name, &[result], self.ty(result).clone()),
            Traversal::Position => self.perform(Effect::Search, name, &mut operands, Ty::default()),
            Traversal::Find => {
                operands[1] = self.perform(Effect::Search, name, &mut operands, Ty::default());
                self.perform(Effect::Get, name, &mut operands, Ty::default())
            }
            Traversal::Test => self.perform(Effect::Contains, name, &mut operands, Ty::default()),
            Traversal::Retain => {
                self.effect(Effect::Retain, name, &operands, Ty::library(Family::Iterator, [ty.element()]))
            }
        }
    }

    fn then(&mut self, name: &str, future: Argument, closure: Argument) -> Id {
        let future = self.lower(future);
        self.future(|it| {
            let output = it.wait(future);
            let result = match name {
                "map" | "then" => it.apply(closure, &[output]),
                "map_ok" => it.combine(Combinator::Map, output, &[closure]),
                "and_then" => it.combine(Combinator::AndThen, output, &[closure]),
                "map_err" => it.combine(Combinator::MapErr, output, &[closure]),
                "unwrap_or_else" => it.combine(Combinator::UnwrapOrElse, output, &[closure]),
                _ => (it.apply(closure, &[output]), output).1,
            };
            if it.ty(result).family().is_some_and(Family::is_future) { it.wait(result) } else { result }
        })
    }

    /// The service stands for the future of each call to it.
    fn serve(&mut self, builder: Argument, service: Argument) -> Id {
        let builder = self.lower(builder);
        let call = self.apply(service, &[]);
        let chain = std::iter::successors(Some(builder), |it| self.node(*it).operands.first().copied());
        let mut links = chain.flat_map(|it| self.node(it).operands.get(1).copied().into_iter().chain([it]));
        let Some(layer) = links.find(|it| self.node(*it).op == Op::Effect(Effect::Timeout)) else { return call };
        self.range = self.node(layer).range;
        self.timeout("timeout", call, self.node(layer).operands[1])
    }
}
