//! What can end a wait when no reply comes.

use rustc_hash::FxHashSet;

use super::waits::Hop;
use super::{Purpose, Put, Shape, Store, Take};
use crate::analysis::{Path, Point, Reach, Summary};
use crate::base::{Answer, some_and_all};
use crate::hir::FnId;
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
        *self.known.entry_time_limit.get(|| self.reaper().or_else(|| self.stored_deadline()))
    }

    /// The first steps that wait for a put's reply.
    pub fn waits_on(&'p self, put: &'p Put<'p>) -> impl Iterator<Item = &'p Hop<'p>> {
        put.channels.iter().flat_map(|it| self.waits().on(*it))
    }

    /// False if its receiver is dropped, or only ever polled.
    pub fn is_awaited(&'p self, put: &'p Put<'p>) -> bool {
        put.is_untraced || self.waits_on(put).next().is_some()
    }

    pub(super) fn is_keyed_by_timed_request(&'p self) -> bool {
        // A key of an associated type has its own only in the impl that makes it.
        let is_made_so = |call: Point<'p>| {
            let output =
                |it: &FnId| &self.model.analysis.types().signature(self.model.analysis.program.function(*it)).output;
            some_and_all(call.targets().iter(), |it| output(it).is(Family::TimedRequest))
        };
        let mut keys = self.puts().iter().filter_map(Put::key);
        self.key_type().is(Family::TimedRequest) || keys.any(|it| it.comes_from(Reach::Frames, is_made_so))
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
            let (mut beside, besides) = (None, Summary::new(|it: Point<'p>| is_beside(&it)));
            put.at.climb(|own| {
                let near = besides.all(self.waits().window(own).filter(|it| {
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
