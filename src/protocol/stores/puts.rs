//! Where resolvers go in, and the channels that they were made with.

use rustc_hash::FxHashMap;

use super::cleanup::{Among, among};
use super::{Shape, Store};
use crate::analysis::{Flow, Following, Path, Point, Reach, Tracer};
use crate::ir::{Key, Op};
use crate::knowledge::{Effect, End, Family, Ty};
use crate::protocol::resolvers::Resolver;

pub struct Put<'p> {
    pub at: Point<'p>,
    /// Where a reader sees it.
    pub site: Point<'p>,
    pub value: Point<'p>,
    /// Where its resolver and the half that waits are made.
    pub channels: Vec<Point<'p>>,
    /// Some of its resolvers come from code that is out of sight.
    pub is_untraced: bool,
}

impl<'p> Put<'p> {
    pub fn key(&self) -> Option<Point<'p>> {
        key_of(self.at)
    }

    pub fn end(&self) -> End {
        if let Some(Effect::Push(end)) = self.at.effect() { end } else { End::Back }
    }
}

impl<'p> Store<'p> {
    /// Without those that put an entry back, or that hold no resolver.
    pub fn puts(&'p self) -> &'p [Put<'p>] {
        self.known.puts.get(|| {
            let is_put = |it: &Point| match self.shape {
                Shape::Slot => *it.op() == Op::Assign,
                _ => matches!(it.effect(), Some(Effect::Push(_) | Effect::Insert)),
            };
            let sends = self.accesses.iter().filter(|it| it.is_read()).take(1).flat_map(|it| self.sends_to(*it));
            // `or_insert(vec![tx])` puts one in too.
            let seeded = self
                .outer_accesses
                .iter()
                .copied()
                .filter(|it| self.shape != Shape::Slot && it.is(Effect::Insert))
                .filter(|it| matches!(it.last_operand().core().op(), Op::Make { .. }));
            self.accesses
                .iter()
                .copied()
                .filter(is_put)
                .chain(sends)
                .chain(seeded)
                .filter(|it| !self.is_staged(*it))
                .filter_map(|at| self.put(at))
                .collect()
        })
    }

    /// The steps that are, or run, a put.
    pub(super) fn putting(&'p self) -> &'p Among<'p> {
        self.known.putting.get(|| among(self.puts().iter().map(|it| it.at)))
    }

    fn put(&'p self, at: Point<'p>) -> Option<Put<'p>> {
        let is_in_wrapper = |it: &Point| {
            it.caller().is_some()
                && it.function().owner().is_some_and(|it| {
                    !it.decl().generics.is_empty() && Some(it) != self.place.field().map(|it| it.owner())
                })
        };
        let site = if *at.op() == Op::Assign && at.operand(0).id + 1 < at.id && at.operand(0).field().is_some() {
            at.operand(0)
        } else {
            at
        };
        let site = if is_in_wrapper(&at) { at.stack().find(|it| !is_in_wrapper(it)).unwrap_or(at) } else { site };
        let mut put =
            Put { at, site, value: at.last_operand(), channels: Vec::new(), is_untraced: self.resolver.is_none() };
        let (model, mut pending, mut tracer) = (self.model, vec![put.value], Tracer::default());
        while let Some(value) = pending.pop().filter(|_| self.resolver.is_some() && !tracer.is_cut_short()) {
            for (origin, path) in tracer.trace(value, Reach::Anywhere, |it, _| !self.is_access(it) && !it.is_read()) {
                let has_resolver = |it: &Point| !it.is_nothing() && model.may_hold_resolver(it.ty());
                match origin.op() {
                    _ if self.is_access(origin) => {}
                    // A sender beside a oneshot is for the messages that follow the reply.
                    Op::Effect(Effect::Channel(Family::Sender))
                        if self.resolver >= Some(Resolver::Promise)
                            && !self.is_of_variants()
                            && self.model.contains(&self.element, &[Family::Sender]) => {}
                    Op::Effect(Effect::Channel(_)) => {
                        put.channels.extend(path.last().filter(|it| **it == Key::Nth(0)).map(|_| origin))
                    }
                    // A call out of sight that gives a pair, of which the resolver is the first.
                    Op::Foreign { .. } if path[..] == [Key::Nth(0)] => put.channels.push(origin),
                    Op::Make { .. } | Op::Effect(Effect::New(_))
                        if origin
                            .ty()
                            .declared()
                            .is_some_and(|it| model.is_promise(model.analysis.program.type_def(it))) =>
                    {
                        put.is_untraced = true
                    }
                    Op::Make { .. } => pending.extend(origin.operands().filter(has_resolver)),
                    Op::Routine(entry) => {
                        let captured = origin
                            .to(*entry)
                            .steps()
                            .flat_map(Point::operands)
                            .filter(|it| it.id < *entry && model.resolver_in(it.ty()).is_some());
                        let count = pending.len();
                        pending.extend(captured);
                        put.is_untraced |= pending.len() == count;
                    }
                    Op::Literal(_) | Op::Wrap(_) | Op::Effect(Effect::New(_)) => {}
                    _ => {
                        let fields = model.resolver_fields(&part_type(origin, &path));
                        let mut earlier: Vec<_> = fields.into_iter().flat_map(|it| model.analysis.writes(it)).collect();
                        if earlier.is_empty() && origin.is_read() {
                            let inner: Path = path.iter().copied().filter(|it| *it != Key::Output).collect();
                            let messages = self.sends_to(origin).into_iter().flat_map(|it| {
                                it.last_operand().trace(inner.clone(), Reach::Callers, |_, rest| !rest.is_empty())
                            });
                            earlier.extend(messages.filter(|(_, rest)| rest.is_empty()).map(|(it, _)| it));
                        }
                        put.is_untraced |= earlier.is_empty();
                        pending.extend(earlier);
                    }
                }
            }
        }
        put.is_untraced |= tracer.is_cut_short();
        (put.is_untraced || !put.channels.is_empty()).then_some(put)
    }

    /// Where the channel itself is out of sight, any sender of the same messages may be its other half.
    fn sends_to(&self, read: Point<'p>) -> Vec<Point<'p>> {
        let (sends, analysis, message) = (read.sends(), &self.model.analysis, read.operand(0).ty().element());
        if !sends.is_empty() || self.model.resolver_in(&message).is_none() {
            return sends.to_vec();
        }
        let types = analysis.types();
        let by_message = self.model.sender_fields.get(|| {
            let mut all = FxHashMap::<_, Vec<_>>::default();
            let senders =
                analysis.program.fields().filter(|it| it.is_production() && types.field(*it).is(Family::Sender));
            senders.for_each(|it| all.entry(types.field(it).element().head).or_default().push(it));
            all
        });
        let senders = by_message.get(&message.head).into_iter().flatten().copied();
        let senders = senders.filter(|it| types.field(*it).element().is_like(&message));
        let flow = Flow::of(senders.flat_map(|it| analysis.reads(it)).map(|it| (it, Path::new())), Following::Value);
        flow.acting().filter(|it| it.is(Effect::Send)).collect()
    }
}

pub(super) fn key_of(put: Point<'_>) -> Option<Point<'_>> {
    if put.operands().len() == 3 {
        return Some(put.operand(1));
    }
    let is_lookup = |it: Point| matches!(it.effect(), Some(Effect::Entry | Effect::Get));
    let ends = put.operand(0).trace(Path::new(), Reach::Frames, |it, _| !is_lookup(it));
    let mut steps = ends.flat_map(|(it, _)| [it, it.operand(0).core()]);
    steps.find(|it| it.operands().len() == 2 && is_lookup(*it)).map(|it| it.operand(1))
}

fn part_type(whole: Point, path: &Path) -> Ty {
    path.iter().rev().fold(whole.ty().clone(), |ty, key| match key {
        Key::Nth(index) => ty.argument(*index as usize),
        Key::Field(field) => whole.analysis().types().field_of(&ty, whole.analysis().program.field(*field)),
        Key::Output if !ty.is(Family::Future) => ty,
        _ => ty.element(),
    })
}
