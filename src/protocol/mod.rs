//! Stores, waits, exchanges, limits and budgets, each with its evidence. Rules read nothing below this.

mod assumptions;
mod budgets;
mod counters;
mod deadlines;
mod events;
mod exchanges;
mod gates;
mod ids;
mod limits;
mod loops;
mod read_limits;
mod resolvers;
mod reuse;
mod stores;
mod test_clocks;
mod timers;

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use self::assumptions::Named;
pub use self::assumptions::{Breach, Proof, Written};
pub use self::budgets::{Overrun, Term};
pub use self::exchanges::{Abandoned, Exchange};
use self::gates::Gate;
pub use self::ids::IgnoredId;
pub use self::limits::{ExplainedLimit, Explainer, Limit};
use self::resolvers::Resolvers;
pub use self::stores::{Shape, Store, StoreRole};
use self::timers::{LooseTimer, Timer};
use crate::analysis::{Analysis, Memo, Once, Summary};
pub use crate::analysis::{Place, Point, Searched, TOO_LARGE};
use crate::base::{Failure, Name};
use crate::hir::{Field, FieldId, FnId, Program, TypeId};
use crate::knowledge::{Effect, Head, Types, Vocabulary};
use crate::syntax::outline::{Severity, Usages};

pub struct Model<'p> {
    pub analysis: Analysis<'p>,
    resolvers: Resolvers,
    kept_arguments: Memo<(TypeId, usize), bool>,
    /// Waits for something from a connection, a stream or a channel.
    reads: Summary<'p>,
    /// The same, where a timer or a race can cut the wait short.
    cancellable_reads: Summary<'p>,
    /// The same as `reads`, or takes what is already there.
    any_reads: Summary<'p>,
    /// Gives something to one, other than a reply to its waiter.
    writes: Summary<'p>,
    /// Sleeps, or waits under a limit.
    timing: Summary<'p>,
    sleeps: Summary<'p>,
    /// Closes, replaces or marks something, as code does that gives a connection up.
    resets: Summary<'p>,
    queued: Once<FxHashSet<TypeId>>,
    holders: Once<FxHashMap<TypeId, Vec<Field<'p>>>>,
    from_peer: Memo<Point<'p>, bool>,
    writes_by_step: Memo<Point<'p>, exchanges::Writes<'p>>,
    deciding_fields: Memo<FieldId, bool>,
    stores: Once<Vec<Store<'p>>>,
    timers: Once<Vec<Timer<'p>>>,
    loose_timers: Once<Vec<LooseTimer>>,
    limiters: Once<Vec<Point<'p>>>,
    limits: Once<Vec<Limit<'p>>>,
    gates: Memo<Point<'p>, Rc<Gate<'p>>>,
    /// The constants and fields that each limiter's number is made from.
    sizes: Memo<Point<'p>, Rc<[Named<'p>]>>,
    assertions: Once<Vec<(Point<'p>, ExplainedLimit)>>,
    /// The fields that keep a channel's sender, by the head of its messages' type.
    sender_fields: Once<FxHashMap<Head, Vec<Field<'p>>>>,
    directives: Once<Vec<Written>>,
}

impl Model<'_> {
    /// The model borrows itself, so it can only be lent.
    pub fn of<R>(program: &Program, vocabulary: &Vocabulary, work: impl for<'p> FnOnce(&'p Model<'p>) -> R) -> R {
        let (resolvers, queued, from_peer, stores, timers, limiters, limits, directives) = Default::default();
        let (loose_timers, gates, sizes, assertions, sender_fields, writes_by_step) = Default::default();
        let model = Model {
            analysis: Analysis::new(Types::new(program, vocabulary)),
            reads: Summary::new(events::waits_for_input),
            cancellable_reads: <Summary>::new(events::is_cancellable_read).entering(events::may_wait_inside),
            any_reads: Summary::new(|it| (it.is_read() && !events::is_iteration(it)) || it.is(Effect::Join)),
            writes: Summary::new(events::is_request),
            timing: Summary::new(|it| matches!(it.effect(), Some(Effect::Timeout | Effect::Sleep))),
            sleeps: Summary::new(|it| it.is(Effect::Sleep)),
            resets: Summary::new(exchanges::is_reset),
            resolvers,
            kept_arguments: Memo::default(),
            holders: Once::default(),
            queued,
            from_peer,
            writes_by_step,
            deciding_fields: Memo::default(),
            stores,
            timers,
            loose_timers,
            limiters,
            limits,
            gates,
            sizes,
            assertions,
            sender_fields,
            directives,
        };
        // A thread that waits for one program's graphs may check another meanwhile, whose cut searches are not the first's.
        Searched::by(|| work(&model)).value
    }
}

impl<'p> Model<'p> {
    pub fn stores(&'p self) -> &'p [Store<'p>] {
        self.stores.list(|| stores::find(self))
    }

    /// The fields of production code that have a type.
    fn holders_of(&'p self, ty: TypeId) -> &'p [Field<'p>] {
        let all = self.holders.get(|| {
            let mut all = FxHashMap::<_, Vec<_>>::default();
            for field in self.analysis.program.fields().filter(|it| it.is_production()) {
                self.analysis
                    .types()
                    .field(field)
                    .declared()
                    .into_iter()
                    .for_each(|ty| all.entry(ty).or_default().push(field));
            }
            all
        });
        all.get(&ty).map_or(&[], Vec::as_slice)
    }

    /// For developers: the graph and the summaries of each function of this name, the takes of each such store,
    /// and how much has been parsed so far.
    pub fn dump(&'p self, name: &str) -> String {
        let functions = self.analysis.program.functions().filter(|it| it.name() == name || it.full_name() == name);
        let graphs = functions.filter_map(|it| self.analysis.entry(it.id)).map(|entry| {
            let [reads, writes, times] = [&self.reads, &self.writes, &self.timing].map(|it| it.within(entry).is_some());
            format!(
                "{}: reads {reads}, writes {writes}, sets a timer {times}\n{}",
                entry.function().full_name(),
                entry.graph()
            )
        });
        let stores = self.stores().iter().filter(|it| it.name() == name || it.place.full_name() == name);
        graphs.chain(stores.map(Store::dump)).chain([self.dump_loading()]).collect()
    }

    fn dump_loading(&self) -> String {
        let (program, graphs) = (self.analysis.program, &self.analysis.graphs);
        let bytes = |is_counted: &dyn Fn(FnId) -> bool| -> u64 {
            let reachable = program.functions().filter(|it| it.role() <= program.indexed && is_counted(it.id));
            reachable.filter_map(|it| it.decl().body).map(|it| u64::from(it.end - it.start)).sum()
        };
        format!("parsed {} of {} bytes of bodies\n", bytes(&|it| graphs.is_ready(it)), bytes(&|_| true))
    }

    /// The bodies that a question reached, and that could not be read.
    pub fn problems(&self) -> Vec<(Failure, Severity)> {
        self.analysis.graphs.problems().map(|(function, it)| (function.file().describe(&it), it.severity)).collect()
    }

    /// The entries of the vocabulary that the program mentions.
    pub fn matched_vocabulary(&self) -> Vec<Vec<Name>> {
        let (program, vocabulary) = (self.analysis.program, self.analysis.types().vocabulary);
        let is_mentioned = |name: &Name| {
            !self.analysis.holding([Usages::ANY.of(name)], None).is_empty()
                || program.members().any(|(_, _, member)| member.file.uses(name))
        };
        let listed = vocabulary.resolver_types.iter().chain(&vocabulary.timeout_functions);
        listed.filter(|path| path.last().is_some_and(is_mentioned)).cloned().collect()
    }
}
