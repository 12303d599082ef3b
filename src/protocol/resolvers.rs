//! Which types are resolvers, or hold one.

use super::Model;
use crate::analysis::Memo;
use crate::hir::{Field, TypeDef, TypeId};
use crate::knowledge::{Family, Head, Ty, names};
use crate::syntax::outline::{TypeKind, Word};

/// From the weakest evidence to the strongest. All but the last two need their use to show that they are resolvers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Resolver {
    /// A type that is out of sight, with a resolver's name.
    Named,
    /// A channel's sender, which may be made for one reply or for many.
    Sender,
    Callback,
    Promise,
    Oneshot,
}

pub type Resolvers = Memo<TypeId, Option<Resolver>>;

impl<'p> Model<'p> {
    /// The strongest resolver in a value, at any depth short of a queue or a map.
    pub(super) fn resolver_in(&self, ty: &Ty) -> Option<Resolver> {
        let in_arguments = || ty.arguments().iter().filter_map(|it| self.resolver_in(it)).max();
        match (&ty.head, ty.family()) {
            (_, Some(Family::Oneshot)) => Some(Resolver::Oneshot),
            (_, Some(Family::Sender)) if !self.is_request(&ty.element()) => Some(Resolver::Sender),
            (_, Some(Family::Callback)) if ty.argument(0).arguments().len() == 1 && is_for_effect(ty) => {
                Some(Resolver::Callback)
            }
            (Head::Tuple, _) => in_arguments(),
            (Head::Declared(id), _) => {
                let own = self.analysis.program.type_def(*id);
                let given = ty.arguments().iter().enumerate().filter_map(|(at, it)| Some((at, self.resolver_in(it)?)));
                let kept = given.filter(|(at, _)| self.keeps_argument(own, *at)).map(|(_, it)| it);
                self.resolver_in_type(own).max(kept.max())
            }
            (Head::Foreign { is_named_as_resolver: true, .. }, _) => Some(Resolver::Named),
            (head, _) if head.is_called("Either") => in_arguments(),
            _ => None,
        }
    }

    /// Whether a message asks for a reply itself, so that its channel is a queue of resolvers or an actor's inbox.
    fn is_request(&self, message: &Ty) -> bool {
        self.resolver_in(message) >= Some(if self.is_enum(message) { Resolver::Sender } else { Resolver::Promise })
    }

    pub(super) fn is_enum(&self, ty: &Ty) -> bool {
        ty.declared().is_some_and(|it| self.analysis.program.type_def(it).kind() == TypeKind::Enum)
    }

    /// Whether a value of a generic type has one of its argument in it. A handle on a channel of them has none.
    fn keeps_argument(&self, owner: TypeDef<'p>, index: usize) -> bool {
        self.kept_arguments.get_or_cut((owner.id, index), false, || {
            let Some(parameter) = owner.decl().generics.get(index) else { return true };
            let mut pending: Vec<_> = owner.fields().map(|it| self.analysis.types().field(it)).collect();
            while let Some(ty) = pending.pop() {
                let is_kept = |at: usize| match ty.head {
                    Head::Declared(id) => self.keeps_argument(self.analysis.program.type_def(id), at),
                    head => head == Head::Tuple || (head.is_foreign() && !head.is_called("PhantomData")),
                };
                if ty.head == Head::Parameter(Word::of(&parameter.name)) {
                    return true;
                }
                pending.extend(ty.arguments().iter().enumerate().filter(|(at, _)| is_kept(*at)).map(|(_, it)| it));
            }
            false
        })
    }

    fn resolver_in_type(&self, ty: TypeDef<'p>) -> Option<Resolver> {
        self.resolvers.get_or_cut(ty.id, None, || {
            let types = self.analysis.types();
            // A handle on a task keeps a sender that stops it, and nobody waits on that for an answer.
            let is_signal = |it: &Field<'p>| types.field(*it).element().is_unit() && names::SHUTDOWN.is_in(it.name());
            let held = ty.fields().filter(|it| !is_signal(it)).filter_map(|it| self.resolver_in(types.field(it))).max();
            // What keeps a store, or several things behind locks, is a service that entries pass through, and no entry.
            let keeps_store = |it: &Ty| {
                it.family().is_some_and(Family::is_container)
                    && self.resolver_in(&it.element()) >= Some(Resolver::Promise)
            };
            let all = || ty.fields().map(|it| types.field(it));
            let is_service = ty.kind() == TypeKind::Struct
                && (all().any(|it| it.is_locked && keeps_store(it)) || all().filter(|it| it.is_locked).count() > 2);
            // What has a source of its own beside a channel's sender is a live object, and no request.
            let is_live = || all().any(|it| self.contains(it, &[Family::Receiver, Family::Connection]));
            let held = held.filter(|it| !(is_service || (*it == Resolver::Sender && is_live())));
            // A future that shares a promise is the half that waits.
            held.max(self.is_promise(ty).then_some(Resolver::Promise)).filter(|_| !ty.implements("Future"))
        })
    }

    /// A place for one value, and a waker for whoever waits for it.
    pub(super) fn is_promise(&self, ty: TypeDef<'p>) -> bool {
        let (types, program) = (self.analysis.types(), self.analysis.program);
        let target = |it: &Ty| types.target_of(program.type_def(it.declared().filter(|_| !it.is_optional())?), it);
        let fields: Vec<_> =
            ty.fields().map(|it| types.field(it)).map(|it| target(it).unwrap_or_else(|| it.clone())).collect();
        let fields = || fields.iter();
        let is_cell = |it: &Ty| {
            it.declared().is_some_and(|id| {
                program.type_def(id).fields().any(|it| types.field(it).is_optional() && types.field(it).is_open())
            })
        };
        let is_service =
            |it: &Ty| it.family().is_some_and(|it| it.is_container() || it.is_source() || it == Family::Sender);
        let is_made_so = || {
            // Whoever shares only the waker is woken, but gets no value.
            let can_be_seen =
                |it: &Ty| it.is_shared || it.is_locked || !fields().any(|it| it.is(Family::Waker) && it.is_shared);
            // A watch channel has a value of its own.
            fields().filter(|it| it.is(Family::Waker) && it.arguments().is_empty()).count() == 1
                && fields().any(|it| (it.is_optional() || is_cell(it)) && !it.is(Family::Waker) && can_be_seen(it))
                && !fields().any(|it| is_service(it) && !it.is_optional() || it.is(Family::Handler))
        };
        (ty.kind() == TypeKind::Struct && is_made_so())
            || types.vocabulary.is_resolver_type(&[program.module_name(ty.scope()).into(), ty.name().into()])
    }

    /// Whether a type has nothing beside its resolvers that others share, or that runs or talks by itself.
    pub(super) fn is_plain_entry(&self, ty: &Ty, seen: &mut Vec<TypeId>) -> bool {
        let parts: Vec<_> = match ty.declared().map(|it| self.analysis.program.type_def(it)) {
            _ if self.resolver_in(ty).is_none() => {
                let live = [Family::Connection, Family::Receiver, Family::Task];
                return !ty.is_shared && !ty.is_locked && !self.contains(ty, &live);
            }
            Some(own) if self.is_promise(own) || seen.contains(&own.id) => return true,
            Some(own) => own.fields().map(|it| self.analysis.types().field_of(ty, it)).collect(),
            None if ty.head == Head::Tuple => ty.arguments().to_vec(),
            None => return self.resolver_in(ty) > Some(Resolver::Named),
        };
        seen.extend(ty.declared());
        parts.iter().all(|it| self.is_plain_entry(it, seen))
    }

    /// False only if its type shows that it has none, in containers either.
    pub(super) fn may_hold_resolver(&self, ty: &Ty) -> bool {
        let has_parts =
            ty.head == Head::Tuple || ty.family().is_some_and(|it| it.is_container() || it == Family::Iterator);
        ty.is_open()
            || ty.is(Family::Handler)
            || self.resolver_in(ty).is_some()
            || (has_parts
                && !ty.is_unit()
                && (ty.arguments().is_empty() || ty.arguments().iter().any(|it| self.may_hold_resolver(it))))
    }

    /// Whether values of a type travel through a queue or a channel, and are taken out at the other end.
    pub(super) fn is_queued(&self, ty: TypeDef<'p>) -> bool {
        let types = self.analysis.types();
        let carries = |it: &Ty| matches!(it.family(), Some(Family::Sender | Family::Receiver | Family::Queue));
        let queued = self.queued.get(|| {
            self.analysis
                .program
                .fields()
                .filter(|it| it.is_production())
                .map(|it| types.field(it))
                .filter(|it| carries(it))
                .filter_map(|it| it.element().declared())
                .collect()
        });
        queued.contains(&ty.id)
    }

    /// Whether a value is, or has somewhere in it, one of these.
    pub(super) fn contains(&self, ty: &Ty, families: &[Family]) -> bool {
        let (mut pending, mut seen) = (vec![ty], Vec::new());
        while let Some(ty) = pending.pop() {
            match (ty.family(), ty.declared()) {
                (Some(family), _) if families.contains(&family) => return true,
                (Some(_), _) => continue,
                (_, Some(id)) if !seen.contains(&id) => {
                    seen.push(id);
                    pending
                        .extend(self.analysis.program.type_def(id).fields().map(|it| self.analysis.types().field(it)));
                }
                _ => {}
            }
            pending.extend(ty.arguments());
        }
        false
    }

    /// What the resolvers in a value are completed with.
    pub(super) fn payloads(&self, ty: &Ty, seen: &mut Vec<TypeId>) -> Vec<Ty> {
        let owner = ty.declared().filter(|it| !seen.contains(it));
        seen.extend(owner);
        let fields = self
            .resolver_fields(ty)
            .into_iter()
            .filter(|_| owner.is_some())
            .map(|it| self.analysis.types().field_of(ty, it));
        match ty.family() {
            Some(Family::Oneshot | Family::Sender) => vec![ty.element()],
            _ if ty.head == Head::Tuple => ty.arguments().iter().flat_map(|it| self.payloads(it, seen)).collect(),
            _ => fields.collect::<Vec<_>>().iter().flat_map(|it| self.payloads(it, seen)).collect(),
        }
    }

    /// The fields of a type that lead to a resolver.
    pub(super) fn resolver_fields(&self, ty: &Ty) -> Vec<Field<'p>> {
        let fields = ty.declared().into_iter().flat_map(|id| self.analysis.program.type_def(id).fields());
        fields.filter(|it| self.resolver_in(&self.analysis.types().field_of(ty, *it)).is_some()).collect()
    }
}

/// A closure that gives something back is a factory or a computation.
fn is_for_effect(callback: &Ty) -> bool {
    let result = callback.argument(1);
    result.is_unit() || result.head == Head::Unknown
}
