//! How a store decides whose reply is whose.

use super::{Fact, Pick, Purpose, Put, Shape, Store, StoreRole, Take};
use crate::analysis::{Flow, Following, Path, Point, Reach};
use crate::base::some_and_all;
use crate::ir::Op;
use crate::knowledge::{Case, Effect, End, Family, Ty, names};
use crate::syntax::outline::TypeKind;

impl<'p> Store<'p> {
    /// The takes that give a reply to whoever is at one end.
    pub fn positional_replies(&'p self) -> impl Iterator<Item = &'p Take<'p>> {
        let is_positional = move |it: &&Take<'p>| {
            matches!(it.pick, Pick::Position(_)) && it.removes() && !self.is_first_of_all(it) && !self.checks_id(it)
        };
        self.replies().filter(is_positional).filter(|_| {
            self.shape != Shape::Slot && !self.fact(Fact::HasBucketPerRequest, || self.has_bucket_per_request())
        })
    }

    /// Whether the waiters that are left after a take get the same reply.
    fn is_first_of_all(&'p self, take: &Take<'p>) -> bool {
        let goes_with = |first: Point<'p>, other: Point<'p>| {
            let is_shared = |it: Point<'p>| matches!(it.op(), Op::Local { .. }) && other.payload().depends_on(it);
            let runs_too = |head: Point<'p>| head.guards().all(|guard| first.guards().any(|own| own == guard));
            other.entry() == first.entry()
                && other.loops().next().is_some_and(runs_too)
                && first.payload().made_from(Reach::Frames, is_shared).is_some()
        };
        let drains = || self.takes().iter().filter(|it| it.purpose == Purpose::Drain && !it.only_fails());
        some_and_all(take.completions.iter(), |first| {
            drains().flat_map(|it| &it.completions).any(|it| goes_with(*first, *it))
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
}
