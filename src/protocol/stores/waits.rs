//! From each resolver's channel to the waits on it, and from those up to the timers around them.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Fact, Store};
use crate::analysis::{Event, Fate, Flow, Following, Fuel, Next, Path, Point, TOO_LARGE, Use, union};
use crate::base::{Reason, some_and_all};
use crate::hir::FnId;
use crate::ir::{Id, Key, Op};
use crate::knowledge::{Case, Effect, Family, Reading};
use crate::protocol::Model;
use crate::protocol::timers::Timer;

/// A step that waits for a reply, itself or through the code that it runs.
pub struct Hop<'p> {
    pub at: Point<'p>,
    /// It goes no further up, unless it is a timer on one of several ways.
    pub timer: Option<Timer<'p>>,
    /// The hops that wait for this one.
    pub above: Vec<usize>,
    /// Its task, or the code in sight, ends here.
    pub is_top: bool,
    /// A timer on some way up from it.
    pub cover: Option<Timer<'p>>,
}

#[derive(Default)]
pub struct Waits<'p> {
    pub hops: Vec<Hop<'p>>,
    /// For each channel, the hops that act on its receiver.
    pub of_channel: FxHashMap<Point<'p>, Vec<usize>>,
    /// Those steps, for all channels.
    pub points: Vec<Point<'p>>,
    /// A race in which a wait may lose to something that is no timer.
    pub race: Option<Point<'p>>,
    /// A receiver is read again and again.
    pub is_streamed: bool,
    pub is_read_once: bool,

    pub is_only_polled: bool,
    pub lost: Option<Reason>,
    /// Some hops may be missing.
    is_cut_short: bool,
    index: FxHashMap<Point<'p>, usize>,
    by_function: FxHashMap<FnId, Vec<Id>>,
}

impl<'p> Store<'p> {
    pub fn waits(&'p self) -> &'p Waits<'p> {
        self.known.waits.get(|| {
            let mut search = Search::new(self.model);
            for &channel in self.puts().iter().flat_map(|it| &it.channels) {
                if !search.waits.of_channel.contains_key(&channel) {
                    let hops = search.run(
                        (channel, [Key::Nth(1)].into_iter().collect()),
                        self.resolver == Some(super::Resolver::Sender) || !channel.is(Effect::Channel(Family::Sender)),
                    );
                    search.note_first(channel, &hops);
                    search.waits.of_channel.insert(channel, hops);
                }
            }
            search.climb()
        })
    }

    /// Why a wait with no timer in sight may have one all the same.
    pub fn doubt_about_timers(&'p self) -> Option<Reason> {
        let reason = "a call on a receiver of unknown type could be one of its waits, and could be timed";
        self.waits()
            .lost
            .or_else(|| self.fact(Fact::MayBeTimedByName, || self.may_be_timed_by_name()).then_some(reason))
    }

    fn may_be_timed_by_name(&'p self) -> bool {
        let (analysis, mut search) = (&self.model.analysis, Search::new(self.model));
        let bare = self.waits().hops.iter().filter(|it| it.cover.is_none()).map(|it| it.at);
        for function in union(bare.filter(|it| it.routine().or(it.caller()).is_none()).map(|it| it.function().id)) {
            for call in analysis.doubtful_callers(analysis.program.function(function)) {
                search.run((call, Path::new()), false);
            }
        }
        let waits = search.climb();
        waits.is_cut_short || waits.timers().next().is_some()
    }
}

impl<'p> Waits<'p> {
    pub fn timers(&self) -> impl Iterator<Item = Timer<'p>> {
        self.hops.iter().filter_map(|it| it.timer)
    }

    /// Whether the routine of a step has a hop.
    pub fn is_wait_in(&self, step: Point<'p>) -> bool {
        self.by_function
            .get(&step.function().id)
            .is_some_and(|ids| ids.iter().any(|it| step.to(*it).entry() == step.entry()))
    }

    /// Whether the function of a step waits for a reply.
    pub fn is_requester(&self, step: Point<'p>) -> bool {
        self.by_function.contains_key(&step.function().id)
    }

    /// The first hop that a step leads to in its own function.
    pub fn first_after(&self, step: Point<'p>) -> Option<Point<'p>> {
        let ids = self.by_function.get(&step.function().id)?;
        ids[ids.partition_point(|it| *it <= step.id)..]
            .iter()
            .map(|it| step.to(*it))
            .find(|it| *it.op() != Op::Exit && it.entry() == step.entry() && step.shares_way_with(*it))
    }

    /// The steps of its turn that belong with a put: those after the last wait before it, up to the first wait after it.
    pub fn window(&self, step: Point<'p>) -> impl Iterator<Item = Point<'p>> {
        let ids = self.by_function.get(&step.function().id).map_or(&[][..], Vec::as_slice);
        let start = step.loops().next().unwrap_or(step.entry());
        let earlier = ids[..ids.partition_point(|it| *it < step.id)]
            .iter()
            .rev()
            .map(|it| step.to(*it))
            .take_while(|it| it.id > start.id);
        let wait = self.first_after(step);
        let end = wait.map(|it| it.id).into_iter().chain(start.turn_end()).min().unwrap_or(step.exit().id);
        let steps = earlier
            .into_iter()
            .find(|it| it.entry() == step.entry() && it.dominates(step))
            .unwrap_or(start)
            .steps_until(end);
        steps
            .filter(move |it| {
                *it != step
                    && matches!(
                        it.op(),
                        Op::Call(_) | Op::Routine(_) | Op::Effect(_) | Op::Foreign { .. } | Op::Invoke | Op::Assign
                    )
            })
            .filter(move |it| it.shares_way_with(step) && wait.is_none_or(|wait| it.shares_way_with(wait)))
    }

    pub fn on(&self, channel: Point<'p>) -> impl Iterator<Item = &Hop<'p>> {
        self.of_channel.get(&channel).into_iter().flatten().map(|it| &self.hops[*it])
    }
}

struct Search<'p> {
    model: &'p Model<'p>,
    waits: Waits<'p>,
    fuel: Fuel,
    is_polled: bool,
    /// How many futures have gone to code that is out of sight.
    given_away: usize,
}

impl<'p> Search<'p> {
    fn new(model: &'p Model<'p>) -> Self {
        Search { model, waits: Waits::default(), fuel: Fuel::default(), is_polled: false, given_away: 0 }
    }

    fn hop(&mut self, at: Point<'p>, timer: Option<Timer<'p>>) -> usize {
        let hops = &mut self.waits.hops;
        *self.waits.index.entry(at).or_insert_with(|| {
            hops.push(Hop { at, timer, above: Vec::new(), is_top: false, cover: timer });
            hops.len() - 1
        })
    }

    fn note_first(&mut self, channel: Point<'p>, hops: &[usize]) {
        for at in hops.iter().map(|it| self.waits.hops[*it].at) {
            let is_again = |step: Point<'p>| step.loops().any(|head| !head.covers(channel));
            let repeats = |event| {
                if matches!(event, Event::Step(step) if matches!(step.op(), Op::Next(_))) {
                    Next::Found
                } else {
                    Next::Go
                }
            };
            let goes_on = || at.stack().any(is_again) && at.walk(&[Case::Ok, Case::Ok], repeats).is_some();

            let is_streamed = channel.is(Effect::Channel(Family::Sender)) && goes_on();
            self.waits.is_streamed |= is_streamed;
            self.waits.is_read_once |= !is_streamed && *at.op() != Op::Exit;
            self.waits.points.extend(Some(at).filter(|it| *it.op() != Op::Exit));
        }
    }

    /// The hops at which a future is run.
    fn run(&mut self, future: (Point<'p>, Path), is_receiver: bool) -> Vec<usize> {
        let (mut hops, mut futures, mut seen) = (Vec::new(), vec![future], FxHashSet::default());
        let mut is_given_away = false;
        while let Some(future) = futures.pop() {
            let flow = Flow::sharing(&mut self.fuel, future, Following::Future);
            self.waits.is_cut_short |= flow.is_cut_short;
            for used in flow.uses.iter().filter(|it| seen.insert((it.user, it.path.clone()))) {
                let (user, is_whole) = (used.user, used.path.is_empty());
                is_given_away |=
                    is_whole && matches!(user.op(), Op::Foreign { is_method } if !is_method || used.position > 0);

                let is_in_list = used.path[..] == [Key::Element];
                match (user.op(), self.timer_at(used).filter(|_| is_whole || is_in_list)) {
                    (_, Some(timer)) if self.model.only_paces(timer) => hops.push(self.hop(user, None)),
                    (_, Some(timer)) => {
                        self.waits.race =
                            self.waits.race.or((user.is(Effect::Race) && user.branches().len() > 2).then_some(user));
                        hops.push(self.hop(user, Some(timer)));
                    }
                    (Op::Exit, _) => hops.push(self.hop(user, None)),
                    (Op::Effect(Effect::Send), _) if used.position > 0 && is_receiver => {
                        self.waits.lost = Some("its receiver is sent to another task")
                    }
                    (Op::Effect(Effect::Read(Reading::Ready)), _) => self.is_polled = true,
                    (Op::Effect(Effect::Race | Effect::Join), _) if is_whole || is_in_list => {
                        self.waits.race = self.waits.race.or(user.is(Effect::Race).then_some(user));
                        if is_run_later(user) {
                            futures.push((user, Path::new()))
                        } else {
                            hops.push(self.hop(user, None))
                        }
                    }
                    _ if !is_whole || used.position > 0 => {}
                    (Op::Effect(Effect::Read(_)), _) if is_run_later(user) => futures.push((user, Path::new())),
                    (Op::Await | Op::Effect(Effect::Read(_) | Effect::BlockOn | Effect::Spawn), _) => {
                        hops.push(self.hop(user, None))
                    }
                    _ => {}
                }
            }
        }
        // Every wait on a future that has a timer in it is timed.
        let is_built_in = |it: &usize| matches!(self.waits.hops[*it].at.op(), Op::Make { .. });
        if hops.iter().any(is_built_in) {
            hops.retain(is_built_in);
        }
        self.given_away += usize::from(is_given_away && hops.is_empty());
        hops
    }

    fn timer_at(&self, used: &Use<'p>) -> Option<Timer<'p>> {
        let (user, model) = (used.user, self.model);
        match user.op() {
            Op::Effect(Effect::Timeout) if used.position == 0 => Some(Timer::of_timeout(user)),
            Op::Effect(Effect::Race) => model.timer_in_race(user, used.position).or_else(|| {
                // A tick ends the wait if the race is not run again after it.
                let (index, tick) = user.branches().into_iter().find(|(_, it)| it.core().is(Effect::Tick))?;
                let timer =
                    Timer { at: user, subject: user.operand(used.position), clock: tick.core(), branch: Some(index) };
                user.loops().next().is_none_or(|head| model.leaves_loop(timer, head)).then_some(timer)
            }),
            Op::Foreign { .. } => model.foreign_timer(user, used.position),
            // A future of the program's own that keeps a timer beside the receiver.
            Op::Make { variant: Some((ty, _)), .. } if model.analysis.program.type_def(*ty).implements("Future") => {
                let clock = user.operands().find(|it| it.ty().is(Family::Timer) || model.sleep_in(*it).is_some())?;
                Some(Timer { at: user, subject: user.operand(used.position), clock: clock.core(), branch: None })
            }
            _ => None,
        }
    }

    /// Follows every hop up to a timer or to the top of its task.
    fn climb(mut self) -> Waits<'p> {
        let mut next = 0;
        while let Some(&Hop { at, timer, .. }) = self.waits.hops.get(next) {
            let is_end = timer.is_some() || *at.op() == Op::Exit || at.is(Effect::Spawn);
            let starters = if is_end { Vec::new() } else { at.starters() };
            let (mut above, mut is_top) = (Vec::new(), timer.is_none() && starters.is_empty());
            for starter in starters {
                let given_away = self.given_away;
                let hops = match at.is_async() {
                    true => self.run((starter, Path::new()), false),
                    false if starter.fate() == Fate::Here => vec![self.hop(starter, None)],
                    false => Vec::new(),
                };
                is_top |= hops.is_empty() && self.given_away == given_away;
                above.extend(hops);
            }
            (self.waits.hops[next].above, self.waits.hops[next].is_top) = (above, is_top);
            next += 1;
        }
        let mut waits = self.waits;
        waits.lost = waits.lost.or(waits.is_cut_short.then_some(TOO_LARGE));
        if waits.points.iter().any(|it| is_relay(*it)) {
            waits.lost = Some("a task of its own passes the reply on to another waiter, whose wait may be timed");
        }
        if self.given_away > 0 && !waits.hops.iter().any(|it| it.is_top) {
            waits.lost = Some("its waits are given to code that is out of sight, which may time them");
        }
        waits.is_only_polled = self.is_polled && waits.hops.is_empty();
        let mut below = vec![Vec::new(); waits.hops.len()];
        for (index, hop) in waits.hops.iter().enumerate() {
            hop.above.iter().for_each(|it| below[*it].push(index));
            hop.at.stack().for_each(|it| waits.by_function.entry(it.function().id).or_default().push(it.id));
        }
        waits.by_function.values_mut().for_each(|ids| ids.sort_unstable());
        let mut covered: Vec<_> = (0..waits.hops.len()).filter(|it| waits.hops[*it].timer.is_some()).collect();
        while let Some(index) = covered.pop() {
            for &lower in &below[index] {
                if waits.hops[lower].cover.is_none() {
                    waits.hops[lower].cover = waits.hops[index].cover;
                    covered.push(lower);
                }
            }
        }
        waits
    }
}

/// Whether a wait is in a spawned task that completes another resolver afterwards.
fn is_relay(wait: Point) -> bool {
    let is_spawned = |step: Point| some_and_all(step.starters().into_iter(), |it| it.fate() == Fate::Spawned);
    let completes = |it: Point| it.is(Effect::Send) && it.operand(0).ty().is(Family::Oneshot);
    wait.loops().next().is_none() && is_spawned(wait) && wait.steps_until(wait.exit().id).any(completes)
}

/// Whether a step only makes a future, and does not wait where it stands.
fn is_run_later(step: Point) -> bool {
    let runs = |it: &Use| {
        it.path.is_empty()
            && (*it.user.op() == Op::Await
                || matches!(
                    it.user.effect(),
                    Some(Effect::Timeout | Effect::Race | Effect::Join | Effect::Spawn | Effect::BlockOn)
                ))
    };
    let is_returned_future = || step.is(Effect::Race) && step.name() != "select!";
    step.flow(Following::Downward).uses.iter().any(runs) || is_returned_future()
}
