//! What an entry is taken out for.

use super::{Pick, Purpose, Shape, Store, Take};
use crate::analysis::{Point, Reach, Use};
use crate::base::some_and_all;
use crate::ir::Op;
use crate::knowledge::{Case, Effect, Family, names};
use crate::protocol::events::Input;
use rustc_hash::FxHashSet;

impl<'p> Store<'p> {
    pub(super) fn purpose_of(&'p self, take: &mut Take<'p>) -> Purpose {
        let (model, at) = (self.model, take.at);
        let keeps = |it: &&Use<'p>| model.may_hold_resolver(it.user.operand(it.position).ty()) || !it.path.is_empty();
        let is_moved = |it: &Use| {
            it.position > 0
                && (matches!(it.user.effect(), Some(Effect::Push(_) | Effect::Insert | Effect::Send | Effect::Spawn))
                    || *it.user.op() == Op::Assign)
        };
        let moves = || take.flow.uses.iter().filter(keeps).any(|it| is_moved(it) && !self.is_access(it.user));
        if (self.shape == Shape::Channel || take.only_fails()) && take.removes() && moves() {
            return Purpose::Move;
        }
        // What a `poll` gives out is an event for whoever polls. What is passed on before anything is read is no reply's.
        let is_event =
            || at.function().decl().output.name() == "Poll" && self.is_of_variants() && at.exit().depends_on(at);
        let is_passed_on = || {
            at.loops()
                .next()
                .is_some_and(|head| !head.steps_until(at.id).any(|it| it != at && model.any_reads.holds(it)))
                && moves()
        };
        if take.removes() && take.end().is_some() && (is_event() || is_passed_on()) {
            return Purpose::Move;
        }
        if take.completions.is_empty() {
            let escapes = take.removes() && take.flow.uses.iter().filter(keeps).any(|it| *it.user.op() == Op::Exit);
            return if escapes { Purpose::Escape } else { Purpose::Discard };
        }
        let is_entry = |it: Point<'p>| it.site() == at.site();
        let values = || take.completions.iter().map(|it| it.payload());
        if take.completions.iter().all(|it| self.runs_as_job(take, *it)) {
            return Purpose::Job;
        }
        if take.completions.iter().all(|it| self.serves_all(take, *it)) {
            return Purpose::Drain;
        }
        let given: Vec<_> = self.inputs_of(values(), at);
        let by_key = if let Pick::Key(key) = take.pick { Some(key) } else { None };
        let has_value = !given.is_empty();
        take.inputs = if has_value { given } else { self.inputs_of(by_key.into_iter(), at) };
        if !has_value {
            take.inputs.extend(at.triggers(self.model, is_entry));
        }
        let is_later = |it: &Input<'p>| matches!(it, Input::Read(read) if read.stack().any(|it| at.dominates(it)));
        let is_computed = |value: Point<'p>| {
            let call = value.core();
            matches!(call.op(), Op::Call(_) | Op::Foreign { is_method: true }) && call.operand(0).depends_on(at)
        };
        let is_positional =
            !matches!(take.pick, Pick::Key(_)) && !self.element.is(Family::Oneshot) && !self.element.is(Family::Sender);
        let is_read = take.inputs.iter().any(|it| matches!(it, Input::Read(_)));
        if is_positional && has_value && self.shape != Shape::Slot && take.inputs.iter().all(is_later)
            || (is_positional && !is_read && values().all(is_computed))
        {
            Purpose::Job
        } else if take.only_fails() && !has_value && (take.inputs.is_empty() || self.follows_failure(at)) {
            Purpose::Failure
        } else if has_value {
            Purpose::Reply
        } else if take.inputs.is_empty() && values().any(|it| it.depends_on(at)) {
            Purpose::Job
        } else {
            Purpose::Acknowledgement
        }
    }

    /// As many as it takes to find one that is read from a connection.
    pub(super) fn inputs_of(&'p self, values: impl Iterator<Item = Point<'p>>, entry: Point<'p>) -> Vec<Input<'p>> {
        let (mut found, mut seen) = (Vec::new(), FxHashSet::default());
        for value in values.filter(|it| seen.insert(it.site())) {
            found.extend(value.inputs(self.model, |it| it.site() == entry.site()));
            if found.iter().any(|it| it.is_wire()) {
                break;
            }
        }
        found
    }

    /// Whether the entry's own request is sent or worked on between the take and the completion.
    pub(super) fn runs_as_job(&'p self, take: &Take<'p>, completion: Point<'p>) -> bool {
        let is_data = |it: &&Use<'p>| {
            !take.completions.contains(&it.user)
                && it.path.is_empty()
                && self.model.resolver_in(it.user.operand(it.position).ty()).is_none()
        };
        let sends =
            take.flow.uses.iter().filter(is_data).filter(|it| it.position > 0 && self.model.writes.holds(it.user));
        let is_before = |send: Point<'p>| send.precedes(completion);
        let is_worked_on = || {
            !matches!(take.pick, Pick::Key(_)) && {
                let is_work = |it: Point<'p>| {
                    *it.op() == Op::Await
                        && take
                            .at
                            .stack()
                            .chain(take.at.anchor().parents())
                            .any(|own| it.stack().any(|it| own.dominates(it)))
                        && it.operand(0).depends_on(take.at)
                        && !it.operand(0).core().is_read()
                };
                completion.last_operand().made_from(Reach::Frames, is_work).is_some()
            }
        };
        sends.map(|it| it.user).any(is_before) || is_worked_on()
    }

    /// Whether a loop gives every entry the same, without reading anything new.
    pub(super) fn serves_all(&'p self, take: &Take<'p>, completion: Point<'p>) -> bool {
        let (at, is_entry) = (take.at, |it: Point<'p>| it.site() == take.at.site());
        match take.pick {
            Pick::Any if self.shape == Shape::Slot => false,
            Pick::Any if take.removes() || is_failure(completion.payload()) => true,
            Pick::Any => {
                let is_chosen = |step: Point<'p>| {
                    step.causes().any(|it| {
                        matches!(it.op(), Op::Binary(_) | Op::Invoke | Op::Call(_) | Op::Foreign { .. })
                            && it.depends_on(at)
                    })
                };
                !completion.stack().any(is_chosen)
            }
            Pick::Key(key) => {
                take.at.anchor().loops().next().is_some()
                    && key.made_from(Reach::Frames, |it| it.is(Effect::Scan) && self.is_access(it)).is_some()
                    && key.made_from(Reach::Frames, |it| it.is(Effect::Search)).is_none()
            }
            Pick::Position(_) => take
                .at
                .stack()
                .chain([take.at.anchor()])
                .chain(completion.stack())
                .filter_map(|it| it.loops().next())
                .next()
                .is_some_and(|head| {
                    let is_news = |it: Point<'p>| {
                        (it.is_read() || it.is(Effect::Advance) || matches!(it.effect(), Some(Effect::Pop(_))))
                            && !is_entry(it)
                    };
                    let takes_each = head.turn().any(|it| is_entry(it) || take.at.is_under(it) || it == at.anchor());
                    let is_fed = || head.turn().any(|it| is_news(it) || (!is_entry(it) && self.model.reads.holds(it)));
                    let varies = || {
                        completion
                            .last_operand()
                            .made_from(Reach::Frames, |it| {
                                head.encloses(it) && it.operands().any(|it| *it.op() == Op::Lend)
                            })
                            .is_some()
                    };
                    takes_each && !is_fed() && !varies()
                }),
        }
    }

    /// Whether it runs because something other than a lookup has failed.
    pub(super) fn follows_failure(&self, step: Point<'p>) -> bool {
        let is_computed = |value: Point<'p>| {
            value.trace(Default::default(), Reach::Frames, |it, _| !matches!(it.op(), Op::Call(_))).next().is_some()
        };
        let failed = |(test, holds): (Point<'p>, bool)| {
            let named = (holds && matches!(test.op(), Op::Is(Case::Variant(..))) && names::FAILURE.is_in(test.name()))
                .then_some(true);
            let outcome = test.outcome(holds).filter(|(value, _)| is_computed(*value) && !self.is_access(value.core()));
            named.or(outcome.and_then(|(value, failed)| (failed && !is_lookup(value)).then_some(true)))
        };
        step.is_always_under(|it| it.guards().any(|guard| failed(guard).is_some()))
    }
}

pub(super) fn is_lookup(value: Point) -> bool {
    matches!(
        value.core().effect(),
        Some(
            Effect::Get
                | Effect::Remove
                | Effect::Pop(_)
                | Effect::Peek
                | Effect::Advance
                | Effect::Search
                | Effect::Take
        )
    )
}

/// Whether a value is an error on every way to it.
pub(super) fn is_failure(value: Point) -> bool {
    let is_error = |it: Point| {
        matches!(it.op(), Op::Wrap(Case::Err))
            || (matches!(it.op(), Op::Make { .. } | Op::Wrap(_)) && names::FAILURE.is_in(it.name()))
    };
    let ends = value
        .trace(Default::default(), Reach::Callers, |it, path| !(path.is_empty() && matches!(it.op(), Op::Wrap(_))));
    some_and_all(ends, |(end, path)| path.is_empty() && is_error(end))
}
