//! What can end a wait when no reply comes.

use rustc_hash::FxHashSet;

use super::waits::Hop;
use super::{Fact, Purpose, Put, Shape, Store, Take};
use crate::analysis::{Following, Path, Point, Reach, Summary, Use};
use crate::base::{Answer, some_and_all};
use crate::ir::{Key, Op};
use crate::knowledge::{Case, Effect, Family, Ty, names};
use crate::protocol::events::Input;
use crate::protocol::timers::{LooseTimer, Timer};
use crate::syntax::outline::TypeKind;

impl<'p> Store<'p> {
    /// A timer on any of its waits, or whatever else ends them in time.
    pub fn time_limit(&'p self) -> Answer<Point<'p>> {
        let waits = self.waits();
        let found = waits.timers().next().map(Timer::site).or_else(|| self.entry_time_limit());
        Answer::from(found).or_else(|| {
            match (self.unseen.or_else(|| self.doubt_about_timers()), self.puts().iter().any(|it| it.is_untraced)) {
                (Some(reason), _) => Answer::Unknown(reason),
                (_, true) if self.may_be_timed_unseen() => {
                    Answer::Unknown("its waits cannot be traced, and a timer nearby could be theirs")
                }
                _ => Answer::No,
            }
        })
    }

    pub fn entry_time_limit(&'p self) -> Option<Point<'p>> {
        *self.entry_time_limit.get(|| self.reaper().or_else(|| self.stored_deadline()))
    }

    /// The first steps that wait for a put's reply.
    pub fn waits_on(&'p self, put: &'p Put<'p>) -> impl Iterator<Item = &'p Hop<'p>> {
        put.channels.iter().flat_map(|it| self.waits().on(*it))
    }

    /// False if its receiver is dropped, or only ever polled.
    pub fn is_awaited(&'p self, put: &'p Put<'p>) -> bool {
        put.is_untraced || self.waits_on(put).next().is_some()
    }

    /// A step that takes entries out by their age.
    pub(in crate::protocol) fn reaper(&'p self) -> Option<Point<'p>> {
        let by_entry = self
            .takes()
            .iter()
            .filter(|it| !it.answers() || !it.removes())
            .find(|take| take.flow.uses.iter().any(|it| tests_age(it, take.at)))
            .map(|it| it.at);
        let replies: FxHashSet<_> = self.replies_from_peer().map(|it| it.at).collect();
        let is_timed = |it: &Point<'p>| {
            (!replies.contains(it) && self.is_timed_removal(*it)) || (it.is(Effect::Remove) && self.is_by_sleeper(*it))
        };
        by_entry.or_else(|| self.removals().find(is_timed)).filter(|it| self.is_in_use(*it))
    }

    /// A removal of one key that a clock brings about.
    fn is_timed_removal(&'p self, removal: Point<'p>) -> bool {
        let is_clock = |it: Point<'p>| {
            it.ty().is(Family::Timer)
                || (matches!(it.op(), Op::Binary(op) if op.is_ordering())
                    && it.operands().any(|it| it.ty().is(Family::Instant) || it.core().is(Effect::Elapsed)))
        };
        // A clock that starts requests does not end them.
        let callers =
            || removal.anchor().parents().into_iter().filter(|_| !self.waits().is_requester(removal.anchor()));

        matches!(removal.effect(), Some(Effect::Remove | Effect::Take | Effect::Pop(_)))
            && (removal.operands().skip(1).any(|key| {
                self.fact(Fact::ComesFromClock(key.core()), || key.made_from(Reach::Callers, is_clock).is_some())
            }) || removal.stack().chain(callers()).any(|step| {
                self.follows_one_sleep(step)
                    || step.causes().take(2).any(|it| is_clock(it) || it.operands().any(is_clock))
            }))
    }

    /// Whether a task that only sleeps first removes the key that was put. The replies may use the same helper.
    fn is_by_sleeper(&'p self, removal: Point<'p>) -> bool {
        let only_sleeps = |it: Point<'p>| {
            self.follows_one_sleep(it) && it.is_in_spawned_task() && self.model.any_reads.within(it.entry()).is_none()
        };
        let mut is_found = false;
        removal.anchor().climb(|it| {
            let is_aside = it.loops().next().is_some() || self.waits().is_wait_in(it);
            is_found |= !is_aside && only_sleeps(it);
            !is_aside && !is_found
        });
        let parts = |key: Point<'p>| key.operands().filter(move |_| matches!(key.op(), Op::Make { .. })).chain([key]);
        let mut keys = self.puts().iter().filter_map(Put::key).map(Point::core).flat_map(parts);
        is_found && keys.any(|it| it.goes_into([removal.last_operand()]))
    }

    fn follows_one_sleep(&self, step: Point<'p>) -> bool {
        let is_awaited_sleep = |it: Point| it.is(Effect::Sleep) && it.users().any(|it| *it.op() == Op::Await);
        // The summary spares a long routine a scan for each of its steps.
        step.loops().next().is_none()
            && self.model.sleeps.within(step.entry()).is_some()
            && step.steps().any(|it| is_awaited_sleep(it) && it.dominates(step))
    }

    /// A clean-up that nothing calls does nothing.
    pub(super) fn is_in_use(&'p self, step: Point<'p>) -> bool {
        let anchor = step.anchor();
        let does_more = || {
            self.puts()
                .iter()
                .map(|it| it.at)
                .chain(self.replies().map(|it| it.at))
                .any(|it| it.anchor().function() == anchor.function())
        };
        !anchor.starters().is_empty()
            || anchor.function().trait_name().is_some()
            || anchor.loops().any(|it| it.turn().any(|it| *it.op() == Op::Await || it.is(Effect::Sleep)))
            || does_more()
    }

    pub(super) fn is_keyed_by_timed_request(&self) -> bool {
        self.key_type().is(Family::TimedRequest)
    }

    fn stored_deadline(&'p self) -> Option<Point<'p>> {
        let is_deadline =
            |it: Point<'p>| it.is(Effect::Sleep) || (matches!(it.op(), Op::Binary(_)) && it.ty().is(Family::Instant));
        let has_time = self.model.contains(&self.element, &[Family::Instant, Family::Timer]);
        let is_keyed_by_timed_request = self.is_keyed_by_timed_request();
        let of_put = |put: &Put<'p>| {
            let has_key = |step: Point<'p>| put.key().is_some_and(|key| key.goes_into(step.operands().skip(1)));
            let is_beside = |step: &Point<'p>| match step.op() {
                Op::Effect(Effect::Insert | Effect::Push(_)) => !self.is_access(*step),
                op => {
                    *op == Op::Assign
                        && step.operand(0).core().field().is_some()
                        && (step.operand(1).ty().is(Family::Timer) || self.shape == Shape::Slot)
                }
            };
            let is_timed = |step: &Point<'p>| {
                step.operand(0).ty().is(Family::Timer)
                    || step.operands().skip(1).any(|it| {
                        self.model.contains(it.ty(), &[Family::Instant, Family::Timer])
                            && it.made_from(Reach::Frames, is_deadline).is_some()
                    })
            };
            let mut beside = None;
            put.at.climb(|own| {
                let near = Summary::new(|it: Point<'p>| is_beside(&it)).all(self.waits().window(own).filter(|it| {
                    is_beside(it)
                        || matches!(it.op(), Op::Routine(_))
                        || (matches!(it.op(), Op::Call(_)) && it.operands().any(|it| it.ty().is(Family::Instant)))
                }));
                beside = beside.or(near.into_iter().filter(is_timed).find(|it| *it.op() == Op::Assign || has_key(*it)));
                beside.is_none()
                    && (own.routine().is_some() || !self.waits().is_requester(own))
                    && own.loops().next().is_none()
            });
            let in_entry = || has_time.then(|| put.value.made_from(Reach::Frames, is_deadline)).flatten();
            beside.or_else(in_entry).or(is_keyed_by_timed_request.then_some(put.at))
        };
        self.puts().iter().find_map(of_put).or_else(|| self.reported_timeout())
    }

    /// A waiter can be given an error that says that its time is up.
    fn reported_timeout(&'p self) -> Option<Point<'p>> {
        let can_be_timeout = |it: Point<'p>| {
            let variants =
                it.ty().declared().into_iter().flat_map(|id| &self.model.analysis.program.type_def(id).decl().variants);
            variants.map(|it| it.name.as_str()).any(|it| names::TIME_LIMIT.is_in(it))
        };
        let is_told = |take: &&Take<'p>| {
            take.inputs.iter().any(|it| matches!(it, Input::Handed(given) if can_be_timeout(*given)))
                || take.at.guards().any(|(test, holds)| {
                    holds && matches!(test.op(), Op::Is(Case::Foreign(_))) && names::TIME_LIMIT.is_in(test.name())
                })
        };
        let is_timeout = |it: Point| {
            matches!(it.op(), Op::Make { .. } | Op::Wrap(Case::Foreign(_))) && names::TIME_LIMIT.is_in(it.name())
        };
        let may_be_timeout = |it: Point<'p>, path: &Path| {
            let is_named_so = |id| {
                let ty = self.model.analysis.program.type_def(id);
                ty.kind() == TypeKind::Trait || can_be_timeout(it)
            };
            !path.is_empty() || it.ty().declared().map_or(it.ty().family().is_none(), is_named_so)
        };
        let has_timeout = |error: Point<'p>| {
            let mut parts = error.operands().flat_map(|it| it.trace(Path::new(), Reach::Anywhere, may_be_timeout));
            is_timeout(error) || parts.any(|(it, _)| is_timeout(it))
        };
        let can_time_out = |value: Point<'p>| {
            let errors = value.trace([Key::Error].into_iter().collect(), Reach::Anywhere, |it, _| !it.is_read());
            errors.into_iter().any(|(end, _)| has_timeout(end))
        };
        let is_ended = |take: &&Take<'p>| {
            is_told(take)
                || (take.purpose != Purpose::Drain && take.completions.iter().any(|it| can_time_out(it.payload())))
        };
        self.takes().iter().filter(|it| !it.completions.is_empty()).find(is_ended).map(|it| it.at)
    }

    /// A timer around a put, or on a receiver of the right type whose channel is out of sight too.
    fn may_be_timed_unseen(&'p self) -> bool {
        let (model, package) = (self.model, self.place.package());
        let payloads = model.payloads(&self.element, &mut Vec::new());
        let fits = |payload: &Ty| payload.is_open() || payloads.iter().any(|it| it.is_open() || it.is_like(payload));
        let may_be_ours = |timer: &LooseTimer| {
            self.resolver == Some(timer.resolver)
                && model.analysis.program.can_see(timer.package, package)
                && timer.payload.as_ref().is_none_or(fits)
        };
        model.loose_timers().iter().any(may_be_ours)
            || self.puts().iter().any(|it| it.is_untraced && model.is_under_timer(it.at))
    }

    /// The waits that no timer covers, where others have one. Each is the lowest step from which no way up meets a timer.
    pub fn untimed_waits(&'p self) -> Vec<Point<'p>> {
        let (waits, mut seen, mut found) = (self.waits(), FxHashSet::default(), Vec::new());
        let channels = || self.puts().iter().flat_map(|it| &it.channels);
        // A second resolver in an entry, such as a receipt for the write, is not for the reply.
        let payload = |channel: &Point<'p>| {
            channel
                .users()
                .flat_map(Point::users)
                .find_map(|it| it.ty().arguments().first().filter(|it| !it.is_open()).cloned())
                .unwrap_or_default()
        };
        let mut timed_payloads: Vec<_> =
            channels().filter(|it| waits.on(**it).any(|it| it.cover.is_some())).map(payload).collect();
        timed_payloads.dedup();
        let mut choices: Vec<&[usize]> = channels()
            .filter(|it| timed_payloads.iter().any(|timed| timed.is_like(&payload(it))))
            .filter_map(|it| waits.of_channel.get(it).map(Vec::as_slice))
            .collect();
        while let Some(hops) = choices.pop() {
            let timed: FxHashSet<_> = hops
                .iter()
                .map(|it| &waits.hops[*it])
                .filter(|it| it.timer.is_some())
                .map(|it| it.at.anchor().function().id)
                .collect();
            for hop in hops.iter().filter(|it| seen.insert(**it)).map(|it| &waits.hops[*it]) {
                // Both ways in one function is a choice that its caller makes.
                let is_chosen = timed.contains(&hop.at.anchor().function().id);
                match hop.cover {
                    None if !is_chosen
                        && *hop.at.op() != Op::Exit
                        && !hop.at.is(Effect::Race)
                        && !hop.at.operand(0).core().has_several_targets()
                        && !self.has_timed_twin(hop.at) =>
                    {
                        found.push(hop.at)
                    }
                    Some(_) if !is_chosen => choices.push(&hop.above),
                    _ => {}
                }
            }
        }
        // Where most waits have no timeout, that is the design, and nobody forgot one.
        if found.len() <= 2 * waits.timers().count() { found } else { Vec::new() }
    }

    /// Whether a caller who wants a limit can have one from a sibling that takes it.
    fn has_timed_twin(&'p self, wait: Point<'p>) -> bool {
        let own = wait.anchor().function();
        let takes_limit = |timer: Timer<'p>| {
            let twin = timer.at.anchor().function();
            let is_given =
                timer.limit().origins(Reach::Frames).any(|it| matches!(it.op(), Op::Parameter(_)) && !it.is_receiver());
            twin.owner() == own.owner() && is_given && twin.decl().parameters.len() == own.decl().parameters.len() + 1
        };
        self.waits().timers().any(takes_limit)
    }
}

/// Whether a part of the entry that an access gives is waited for, or is compared with the time.
fn tests_age<'p>(used: &Use<'p>, entry: Point<'p>) -> bool {
    let value = used.user.operand(used.position);
    let is_with_clock = |comparison: Point<'p>| {
        let is_clock = |it: Point| it.ty().is(Family::Instant) || it.is(Effect::Elapsed);
        let mut is_found = false;
        comparison.ingredients(Reach::Frames, |it| {
            is_found |= is_clock(it);
            !is_found && it.site() != entry.site()
        });
        is_found
    };
    match used.user.op() {
        Op::Effect(Effect::Sleep | Effect::Timeout) => value.ty().is(Family::Instant),
        Op::Effect(Effect::Read(_)) | Op::Await => value.ty().is(Family::Timer),
        _ => comparisons_after(used.user).into_iter().any(|it| !only_logs(it) && is_with_clock(it)),
    }
}

/// The tests of size that a step is, or that its result goes into through arithmetic.
fn comparisons_after(step: Point<'_>) -> Vec<Point<'_>> {
    let (mut found, mut pending, mut seen) = (Vec::new(), vec![step], FxHashSet::default());
    while let Some(step) = pending.pop() {
        match step.op() {
            Op::Binary(operator) if operator.is_equality() => {}
            Op::Binary(operator) if operator.is_ordering() => found.push(step),
            Op::Foreign { .. } if step.name() == "is_zero" => found.push(step),
            Op::Binary(_) | Op::Effect(Effect::Elapsed | Effect::InUnits(_)) => {
                let users = step.flow(Following::Parts).uses.into_iter().map(|it| it.user);
                pending.extend(users.filter(|it| seen.insert(it.site())));
            }
            _ => {}
        }
    }
    found
}

/// Whether nothing turns on a test but a line in the log, which is a call that has lost its arguments.
fn only_logs(test: Point) -> bool {
    let is_idle = |it: Point| *it.op() == Op::Foreign { is_method: false } && it.operands().len() == 0;
    let is_empty = |when: Point| when.steps_until(when.exit().id).filter(|it| it.node().guard == when.id).all(is_idle);
    some_and_all(test.users(), |it| matches!(it.op(), Op::When(_)) && is_empty(it))
}
