//! What can end a wait when no reply comes.

use rustc_hash::FxHashSet;

use super::waits::Hop;
use super::{Put, Store};
use crate::analysis::{Following, Point, Reach, Use};
use crate::base::Answer;
use crate::ir::Op;
use crate::knowledge::{Effect, Family, Ty};
use crate::protocol::timers::Timer;

impl<'p> Store<'p> {
    /// A timer on any of its waits, or whatever else ends them in time.
    pub fn time_limit(&'p self) -> Answer<Point<'p>> {
        let waits = self.waits();
        let found = waits.timers().next().map(Timer::site).or_else(|| self.entry_time_limit());
        Answer::from(found).or_else(|| match (self.unseen.or(waits.lost), self.puts().iter().any(|it| it.is_untraced)) {
            (Some(reason), _) => Answer::Unknown(reason),
            (_, true) if self.stray_timer().is_some() => Answer::Unknown("its waits cannot be traced, and a timer nearby could be theirs"),
            _ => Answer::No,
        })
    }

    pub fn entry_time_limit(&'p self) -> Option<Point<'p>> {
        self.reaper().or_else(|| self.stored_deadline())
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
        let is_compared = |value: Point<'p>| value.flow(Following::Parts).uses.iter().any(|it| matches!(it.user.op(), Op::Binary(op) if op.is_ordering()) || it.user.name() == "is_zero");
        let tests_age = |used: &Use<'p>| {
            let value = used.user.operand(used.position);
            match used.user.op() {
                Op::Binary(operator) if operator.is_ordering() => used.user.operands().any(|it| it.ty().is(Family::Instant)),
                Op::Binary(_) => value.ty().is(Family::Instant) && is_compared(used.user),
                Op::Effect(Effect::Elapsed) => is_compared(used.user),
                Op::Effect(Effect::Sleep | Effect::Timeout) => value.ty().is(Family::Instant),
                Op::Effect(Effect::Read(_)) | Op::Await => value.ty().is(Family::Timer),
                _ => false,
            }
        };
        let by_entry = self.takes().iter().filter(|it| !it.answers() || !it.removes()).find(|it| it.flow.uses.iter().any(tests_age)).map(|it| it.at);
        by_entry.or_else(|| self.removals().find(|it| self.is_timed_removal(*it))).filter(|it| self.is_in_use(*it))
    }

    /// A removal of one key that a clock brings about.
    fn is_timed_removal(&'p self, removal: Point<'p>) -> bool {
        let is_clock = |it: Point<'p>| it.ty().is(Family::Timer) || (matches!(it.op(), Op::Binary(op) if op.is_ordering()) && it.operands().any(|it| it.ty().is(Family::Instant) || it.core().is(Effect::Elapsed)));
        let is_for_one = |step: Point<'p>| step.steps().any(|it| it.is(Effect::Sleep) && it.dominates(step) && it.users().any(|it| *it.op() == Op::Await)) && step.loops().next().is_none();
        let is_reply = self.replies().any(|it| it.at == removal && it.is_from_peer);
        matches!(removal.effect(), Some(Effect::Remove | Effect::Take | Effect::Pop(_)))
            && !is_reply
            && (removal.operands().skip(1).any(|it| it.made_from(Reach::Callers, is_clock).is_some())
                || removal.stack().chain(removal.anchor().parents()).any(|step| is_for_one(step) || step.causes().take(2).any(|it| is_clock(it) || it.operands().any(is_clock))))
    }

    /// A clean-up that nothing calls does nothing.
    pub(super) fn is_in_use(&'p self, step: Point<'p>) -> bool {
        let anchor = step.anchor();
        let does_more = || self.puts().iter().map(|it| it.at).chain(self.replies().map(|it| it.at)).any(|it| it.anchor().function() == anchor.function());
        !anchor.starters().is_empty() || anchor.function().trait_name().is_some() || anchor.loops().any(|it| it.turn().any(|it| *it.op() == Op::Await || it.is(Effect::Sleep))) || does_more()
    }

    fn stored_deadline(&'p self) -> Option<Point<'p>> {
        let is_deadline = |it: Point<'p>| it.is(Effect::Sleep) || (matches!(it.op(), Op::Binary(_)) && it.ty().is(Family::Instant));
        let key_is_timed = |it: &Put<'p>| it.key().filter(|it| it.ty().is(Family::TimedRequest));
        let in_entry = |put: &Put<'p>| put.value.made_from(Reach::Frames, is_deadline).filter(|_| self.has_time_in(&self.element, &mut Vec::new()));
        self.puts().iter().find_map(|it| in_entry(it).or_else(|| key_is_timed(it))).or_else(|| {
            let key = self.model.analysis.type_of(self.place).argument(0);
            self.puts().first().map(|it| it.at).filter(|_| key.is(Family::TimedRequest))
        })
    }

    fn has_time_in(&self, ty: &Ty, open: &mut Vec<crate::hir::TypeId>) -> bool {
        let analysis = &self.model.analysis;
        let owner = ty.declared().filter(|it| !open.contains(it));
        open.extend(owner);
        let mut fields = owner.into_iter().flat_map(|it| analysis.program.type_def(it).fields()).map(|it| analysis.types().field(it));
        ty.is(Family::Instant) || ty.is(Family::Timer) || ty.arguments().iter().any(|it| self.has_time_in(it, open)) || fields.any(|it| self.has_time_in(it, open))
    }

    /// A timer of the same packages on something that may be a reply's receiver.
    fn stray_timer(&'p self) -> Option<Timer<'p>> {
        let (program, package) = (self.model.analysis.program, self.place.package());
        let may_be_reply = |work: Point<'p>| match work.op() {
            Op::Effect(Effect::Read(_)) => work.operand(0).ty().is_open() || work.operand(0).ty().is(Family::OneshotReceiver) || (work.operand(0).ty().is(Family::Receiver) && work.loops().next().is_none()),
            Op::Effect(Effect::Park) | Op::Call(_) | Op::Routine(_) | Op::Parameter(_) => true,
            _ => false,
        };
        let mut timers = self.model.timers().iter().copied().filter(|it| program.can_see(it.at.anchor().function().package(), package));
        timers.find(|it| it.subject.ty().is(Family::OneshotReceiver) || it.subject.ty().declared().is_some() || it.subject.work().into_iter().any(may_be_reply))
    }

    /// The waits that no timer covers, where others have one. Each is the lowest step from which no way up meets a timer.
    pub fn untimed_waits(&'p self) -> Vec<Point<'p>> {
        let (waits, mut seen, mut found) = (self.waits(), FxHashSet::default(), Vec::new());
        let mut choices: Vec<&[usize]> = self.puts().iter().flat_map(|it| &it.channels).filter_map(|it| waits.of_channel.get(it).map(Vec::as_slice)).collect();
        while let Some(hops) = choices.pop() {
            let timed: FxHashSet<_> = hops.iter().map(|it| &waits.hops[*it]).filter(|it| it.timer.is_some()).map(|it| it.at.anchor().function().id).collect();
            for hop in hops.iter().filter(|it| seen.insert(**it)).map(|it| &waits.hops[*it]) {
                // Both ways in one function is a choice that its caller makes.
                let is_chosen = timed.contains(&hop.at.anchor().function().id);
                match hop.cover {
                    None if !is_chosen && *hop.at.op() != Op::Exit && !hop.at.is(Effect::Race) && !self.has_timed_twin(hop.at) => found.push(hop.at),
                    Some(_) if !is_chosen => choices.push(&hop.above),
                    _ => {}
                }
            }
        }
        found
    }

    /// Whether a caller who wants a limit can have one from a sibling that takes it.
    fn has_timed_twin(&'p self, wait: Point<'p>) -> bool {
        let own = wait.anchor().function();
        let takes_limit = |timer: Timer<'p>| {
            let twin = timer.at.anchor().function();
            let is_given = timer.limit().origins(Reach::Frames).iter().any(|it| matches!(it.op(), Op::Parameter(_)) && !it.is_receiver());
            twin.owner() == own.owner() && is_given && twin.decl().parameters.len() == own.decl().parameters.len() + 1
        };
        self.waits().timers().any(takes_limit)
    }
}
