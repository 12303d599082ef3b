//! How a store decides whose reply is whose.

use super::owners::has_new_owner;
use super::purpose::is_failure;
use super::{Fact, Pick, Purpose, Put, Shape, Store, StoreRole, Take};
use crate::analysis::{Event, Fate, Flow, Following, Next, Path, Place, Point, Reach, Summary};
use crate::base::some_and_all;
use crate::ir::Op;
use crate::knowledge::{Case, Effect, End, Family, Ty, names};
use crate::syntax::outline::{Passing, TypeKind};

impl<'p> Store<'p> {
    /// The takes that give a reply to whoever is at one end.
    pub fn positional_replies(&'p self) -> impl Iterator<Item = &'p Take<'p>> {
        let is_positional =
            move |it: &&Take<'p>| matches!(it.pick, Pick::Position(_)) && it.removes() && !self.checks_id(it);
        self.replies().filter(is_positional).filter(|_| {
            self.shape != Shape::Slot && !self.fact(Fact::HasBucketPerRequest, || self.has_bucket_per_request())
        })
    }

    /// Whether its replies are paired by nothing but their order.
    pub(in crate::protocol) fn is_serial(&'p self) -> bool {
        self.fact(Fact::IsSerial, || {
            self.role().0 == StoreRole::Replies
                && (self.shape == Shape::Slot || self.positional_replies().next().is_some())
        })
    }

    /// Whether something of the entry is compared with something of the reply.
    pub(in crate::protocol) fn checks_id(&'p self, take: &Take<'p>) -> bool {
        self.is_compared_with_reply(take.at, take.at)
            || self.fact(Fact::LookComparesId, || self.is_looked_at_first())
            || take
                .at
                .steps_until(take.at.exit().id)
                .take_while(|it| !self.is_access(*it) || it.is(Effect::Lock))
                .filter(|it| matches!(it.op(), Op::Binary(op) if op.is_equality()))
                .any(|test| {
                    let (own, others): (Vec<_>, Vec<_>) = test.operands().partition(|it| it.depends_on(take.at));
                    let is_computed = |it: &Point<'p>| {
                        matches!(it.core().op(), Op::Call(_) | Op::Foreign { .. })
                            && !self.is_kind(*it)
                            && !it.ty().is(Family::Number(64))
                    };
                    own.iter().any(is_computed)
                        && others.iter().any(|it| !it.inputs(self.model, |it| it == take.at).is_empty())
                })
    }

    /// Whether a look that leaves an entry where it is compares it with the reply.
    fn is_looked_at_first(&'p self) -> bool {
        let entries = self.takes().iter().filter(|it| !it.removes()).map(|it| (it.at, it.at));
        let states = self.accesses.iter().filter(|it| matches!(it.op(), Op::Is(Case::Variant(..))));
        // A caller that looks for its own entry has no reply in hand.
        let is_withdrawal = |look: Point<'p>| {
            self.waits().is_wait_in(look.anchor()) && self.replies().all(|it| !self.waits().is_wait_in(it.at.anchor()))
        };
        let mut looks = entries.chain(states.map(|it| (it.operand(0), *it)));
        looks.any(|(entry, look)| !is_withdrawal(look) && self.is_compared_with_reply(entry, look))
    }

    fn is_compared_with_reply(&'p self, entry: Point<'p>, access: Point<'p>) -> bool {
        let may_have_id = |ty: &Ty| {
            let is_wrapper = |id| self.model.analysis.program.type_def(id).fields().len() <= 1;
            self.model.may_hold_resolver(ty)
                || matches!(ty.family(), Some(Family::Number(_)))
                || ty.declared().is_some_and(is_wrapper)
        };
        let flow = Flow::of_interest(vec![(entry, Path::new())], Following::Parts, &may_have_id);
        flow.uses.iter().filter(|it| matches!(it.user.op(), Op::Binary(op) if op.is_equality())).any(|used| {
            let (own, other) = (used.user.operand(used.position), used.user.operand(1 - used.position.min(1)));
            !own.ty().is(Family::Bool) && !self.is_kind(own) && !other.inputs(self.model, |it| it == access).is_empty()
        })
    }

    /// A value that says what sort of message something is, and not which one.
    pub(in crate::protocol) fn is_kind(&self, value: Point<'p>) -> bool {
        self.fact(Fact::IsKind(value.core()), || self.says_sort(value))
    }

    fn says_sort(&self, value: Point<'p>) -> bool {
        let is_plain_enum = |id| {
            let ty = self.model.analysis.program.type_def(id);
            ty.kind() == TypeKind::Enum && ty.fields().len() == 0
        };
        let is_open = |it: Point| {
            (matches!(it.op(), Op::Parameter(_)) && it.is_exposed())
                || it.users().any(|it| *it.op() == Op::Lend)
                || it.is_counter()
                || (it.is_changeable() && matches!(it.ty().family(), Some(Family::Number(_))))
        };
        let origins = value.trace(Default::default(), Reach::Callers, |it, _| !is_open(it)).map(|(it, _)| it);
        let is_constant = |it: Point| {
            matches!(it.op(), Op::Literal(_)) || (matches!(it.op(), Op::Make { .. }) && it.operands().len() == 0)
        };
        value.comes_from(Reach::Frames, |it| it.ty().declared().is_some_and(is_plain_enum))
            || (names::KIND.is_in(value.core().name()) && !names::IDENTITY.is_in(value.core().name()))
            || (some_and_all(origins, is_constant) && value.fresh_source().is_none())
    }

    fn has_bucket_per_request(&'p self) -> bool {
        let key = self
            .outer_accesses
            .first()
            .and_then(|it| it.operand(0).ty().argument(0).declared())
            .map(|it| self.model.analysis.program.type_def(it).name());
        let is_request_id = |it: Point<'p>| {
            key.is_some_and(|it| names::IDENTITY.has(it))
                || it.fresh_source().is_some()
                || (it.origins(Reach::Callers).all(|it| matches!(it.op(), Op::Parameter(_)))
                    && names::IDENTITY.has(it.name()))
        };
        !self.outer_accesses.is_empty() && self.puts().iter().filter_map(Put::key).any(is_request_id)
    }

    /// Whether the entry at this end is the one that has waited longest.
    pub fn is_oldest(&'p self, end: End) -> bool {
        end != self.puts().first().map_or(End::Back, Put::end)
    }

    /// Where an error path pops: the pops of the success path, and those at the other end that nothing protects.
    pub fn pops_by_outcome(&'p self) -> [Vec<(Point<'p>, End)>; 2] {
        let mut pops = [Vec::new(), Vec::new()];
        let has = |effect| self.accesses.iter().any(|it| it.is(effect));
        if !(has(Effect::Pop(End::Back)) && (has(Effect::Pop(End::Front)) || has(Effect::Remove))) {
            return pops;
        }
        let is_emptying = |take: &Take<'p>| {
            let is_fed = |head: Point<'p>| head.turn().any(|it| self.model.reads.holds(it) || it.is(Effect::Advance));
            take.completions.is_empty() && take.at.loops().next().is_some_and(|head| !is_fed(head))
        };
        // A rollback may look at the length too, but no push follows it.
        let makes_room = |pop: Point<'p>| {
            let pushes =
                Summary::new(|it: Point<'p>| matches!(it.effect(), Some(Effect::Push(_))) && self.is_access(it));
            let is_before_push = |step: Point<'p>| {
                step.steps_until(step.exit().id).any(|it| pushes.holds(it) && step.shares_way_with(it))
            };
            self.is_eviction(pop) && pop.stack().chain([pop.anchor()]).any(is_before_push)
        };
        let fails = |take: &&Take<'p>| {
            some_and_all(take.completions.iter(), |it| is_failure(it.last_operand()))
                || (!some_and_all(take.completions.iter(), |it| *it.payload().core().op() == Op::Wrap(Case::Ok))
                    && self.follows_failure(take.at)
                    && !makes_room(take.at))
        };
        let is_pop = |it: &&Take<'p>| {
            it.removes() && it.end().is_some() && !matches!(it.purpose, Purpose::Drain | Purpose::Job | Purpose::Move)
        };
        let (failures, others): (Vec<_>, Vec<_>) = self.takes().iter().filter(is_pop).partition(fails);
        // Each question is asked only if those before it leave a fault possible, since it can read much code.
        let succeeds = |it: &&Take<'p>| it.answers() || (self.resolver.is_none() && self.is_on_success(it.at));
        let successes = others.into_iter().filter(|it| !failures.is_empty() && !is_emptying(it)).filter(succeeds);
        pops[0].extend(successes.filter_map(|it| Some((it.at, it.end()?))));
        let is_at_other_end = |it: &&Take<'p>| pops[0].first().is_some_and(|(_, end)| Some(*end) != it.end());
        let failures =
            failures.into_iter().filter(is_at_other_end).filter(|it| !is_emptying(it) && !self.is_safe_rollback(it.at));
        pops[1] = failures.filter_map(|it| Some((it.at, it.end()?))).collect();
        pops
    }

    /// Whether it runs because a result that arrived is a success.
    fn is_on_success(&self, step: Point<'p>) -> bool {
        let arrived = |value: Point<'p>| {
            !self.is_access(value.core()) && !value.inputs(self.model, |it| self.is_access(it)).is_empty()
        };
        let is_success = |(test, holds): (Point<'p>, bool)| match test.outcome(holds) {
            Some((value, failed)) => !failed && arrived(value),
            None => holds && matches!(test.op(), Op::Is(Case::Variant(..))) && arrived(test.operand(0)),
        };
        !self.is_eviction(step) && step.above(|it| it.guards().find(|it| is_success(*it))).is_some()
    }

    /// Whether a pop only keeps the queue within a bound.
    fn is_eviction(&self, pop: Point<'p>) -> bool {
        let is_length = |it: Point<'p>| it.core().is(Effect::Length) && self.is_access(it.core());
        let is_bound = |it: Point<'p>| it.constant().is_none_or(|it| it > 1.0);
        let is_full = |test: Point<'p>| {
            matches!(test.op(), Op::Binary(_))
                && [(0, 1), (1, 0)].into_iter().any(|(a, b)| is_length(test.operand(a)) && is_bound(test.operand(b)))
        };
        pop.stack().find_map(|it| it.guards().next()).is_some_and(|(test, _)| is_full(test))
    }

    /// Whether a pop undoes a put, and nothing else can have been put in between.
    fn is_safe_rollback(&'p self, pop: Point<'p>) -> bool {
        let puts = self.putting();
        let undoes = |step: Point<'p>| {
            let Some(put) = step.steps().filter(|it| it.dominates(step) && *it != step && puts.holds(*it)).last()
            else {
                return false;
            };
            let is_sole_writer = || {
                self.puts().iter().all(|it| {
                    it.at.is_in_spawned_task()
                        && it.at.above(|it| it.loops().next()).is_some_and(|head| head.encloses(put))
                })
            };
            !self.is_shared
                || has_self_to_itself(step)
                || put.is_always_under(|it| {
                    it.holds()
                        .into_iter()
                        .any(|hold| (it != put || hold.lasts_until(step)) && self.keeps_puts_out(hold.taken))
                })
                || is_sole_writer()
        };
        pop.is_always_under(undoes)
    }

    /// Whether every put needs this lock.
    fn keeps_puts_out(&'p self, lock: Point<'p>) -> bool {
        let own = lock.operand(0).places(Reach::Callers);
        let is_held = |step: Point<'p>| {
            step.holds().iter().any(|it| it.taken.operand(0).places(Reach::Callers).iter().any(|it| own.contains(it)))
        };
        self.is_locked_by(lock) || self.puts().iter().all(|it| it.at.is_always_under(is_held))
    }

    /// Whether a put can replace an entry whose caller still waits.
    pub fn may_overwrite(&'p self, put: &'p Put<'p>) -> bool {
        let is_one_place =
            self.shape == Shape::Slot || (self.shape == Shape::Map && put.key().is_some_and(|it| self.is_kind(it)));
        let old = if *put.at.op() == Op::Assign {
            (1..=2).map(|back| put.at.to(put.at.id.saturating_sub(back))).find(|it| it.is(Effect::Take))
        } else {
            Some(put.at)
        };
        is_one_place
            && !old.is_some_and(is_examined)
            && self.is_awaited(put)
            && self.is_refilled(put)
            && !self.is_serialised(put)
            && !self.replies().any(|it| self.checks_id(it))
    }

    /// Whether a put can come again while the place is taken: it is not in a constructor, and does not look first.
    pub(super) fn is_refilled(&'p self, put: &Put<'p>) -> bool {
        let is_constructor = |step: Point<'p>| {
            let (function, types) = (step.function(), self.model.analysis.types());
            let output = &types.signature(function).output;
            let made = output.declared().or(output.element().declared());
            step.routine().is_none()
                && step.loops().next().is_none()
                && !function.decl().has_receiver
                && made.is_some()
                && made == function.owner().map(|it| it.id)
        };
        !self.is_checked_free(put)
            && !put.at.is_always_under(is_constructor)
            && !self.is_fresh_local_at(put)
            && !has_new_owner(put.at)
    }

    /// Whether it is a local that is made anew, or looked at, on every way from a put to this one.
    fn is_fresh_local_at(&'p self, put: &Put<'p>) -> bool {
        let Place::Local(local) = self.place else { return false };
        let leads_here = |earlier: &Put<'p>| {
            earlier.at.entry() != local.entry()
                || earlier
                    .at
                    .walk(&[], |event| match event {
                        Event::Step(step) if step == put.at => Next::Found,
                        Event::Step(step) if step != local && *step.op() != Op::Exit => Next::Go,
                        _ => Next::Stop,
                    })
                    .is_some()
        };
        !self.puts().iter().any(leads_here)
    }

    pub(in crate::protocol) fn is_checked_free(&'p self, put: &Put<'p>) -> bool {
        let is_old =
            |it: Point<'p>| self.is_access(it) || self.accesses.iter().any(|access| access.site() == it.site());
        let looks = super::cleanup::among(
            self.accesses.iter().copied().filter(|it| !matches!(it.op(), Op::Assign | Op::Effect(Effect::Insert))),
        );

        let is_taken_first = |step: Point<'p>| {
            step.steps().any(|it| {
                it.dominates(step)
                    && it != step
                    && it.node().turn == step.node().turn
                    && looks.holds(it)
                    && (it.effect().is_none() || is_examined(it))
            })
        };
        let is_flag = |it: Point<'p>| {
            it.ty().is(Family::Bool) && it.field().is_some_and(|field| it.steps().any(|step| step.assigns(field)))
        };
        let is_old = |it: Point<'p>| is_old(it) || is_flag(it);
        put.at.operand(0).ty().is(Family::Entry)
            || put.at.is_always_under(|step| {
                is_taken_first(step) || step.causes().any(|it| it.made_from(Reach::Frames, is_old).is_some())
            })
    }

    /// Whether each requester keeps others out until it has its reply.
    pub(in crate::protocol) fn is_serialised(&'p self, put: &'p Put<'p>) -> bool {
        let keeps_others_out = |step: Point<'p>| has_self_to_itself(step) || !step.holds().is_empty();
        let mut waits = self.waits_on(put).peekable();
        let is_borrowed_on =
            |exit: Point<'p>| has_self_to_itself(exit) && exit.function().decl().output.name().is_empty();
        waits.peek().is_some()
            && waits.all(|it| {
                if *it.at.op() == Op::Exit { is_borrowed_on(it.at) } else { it.at.is_always_under(keeps_others_out) }
            })
            || self.is_read_before_next_put(put)
    }

    /// Whether the task that puts takes no other request until it has completed this one.
    fn is_read_before_next_put(&'p self, put: &Put<'p>) -> bool {
        let (takes, mut is_looped) = (super::cleanup::among(self.removals()), false);
        let again = put.at.walk(&[], |event| match event {
            Event::Step(step) if takes.holds(step) => Next::Stop,
            Event::Step(step) if step.site() == put.at.site() || put.at.is_under(step) => Next::Found,
            Event::Step(step) => {
                is_looped |= step.node().turn != 0;
                if matches!(step.op(), Op::Next(_)) && step.function() != put.at.function() {
                    Next::Found
                } else {
                    Next::Go
                }
            }
            Event::End(_) => Next::Found,
        });
        is_looped && again.is_none()
    }
}

/// Whether more is done with a value than to drop it.
fn is_examined(value: Point) -> bool {
    value.flow(Following::Parts).uses.iter().any(|it| !it.user.is(Effect::Drop) && it.path.is_empty())
}

/// Whether its function has `self`, and nothing else can use that meanwhile.
fn has_self_to_itself(step: Point) -> bool {
    let function = step.function();
    let is_exclusive = function.decl().has_receiver && function.decl().parameters[0].ty.passing() == Passing::Exclusive;
    let is_spawned = std::iter::successors(step.routine(), |it| it.routine()).any(|it| it.fate() == Fate::Spawned);
    is_exclusive && !is_spawned && !function.owner().is_some_and(|it| it.implements("Clone"))
}
