//! What library calls and macros do. The first row that fits counts.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Case, Combinator, Effect, End, Family, Meaning, Reading, Traversal, Ty};
use crate::base::Name;
use crate::syntax::outline::Usages;
use crate::syntax::tree::Operator;

#[derive(Clone, Copy)]
pub enum Callee<'a> {
    /// On a receiver of this type.
    Method(&'a Ty),
    /// The names before its own, with imports resolved.
    Function(&'a [Name]),
    Macro,
}

#[derive(Clone, Copy)]
enum On {
    Any,
    /// A method of these, or of a type that is out of sight.
    Likely(&'static [Family]),
    Only(&'static [Family]),
    /// A method of `Option` or `Result`.
    Optional,
    /// A function of one of these types or modules, or of any if there are none.
    Path(&'static str),
    Macro,
}

/// On what, which names, how many arguments beside a receiver, and what it means.
type Row = (On, &'static str, std::ops::RangeInclusive<usize>, Meaning);

const MILLI: u64 = 1_000_000;
const SECOND: u64 = 1_000 * MILLI;

#[rustfmt::skip]
const ROWS: &[Row] = {
    use self::Reading::{Exact, Line, Message, Ready, Whole};
    use Combinator as C;
    use Effect::*;
    use Family as F;
    use Meaning::{Does, DoesToLast, Timed, Pass, Convert, Combine, Traverse};
    use On::*;
    const QUEUES: &[F] = &[F::Queue, F::Fifo];
    const KEYED: &[F] = &[F::Queue, F::Map, F::Slab, F::Set];
    const ALL: &[F] = &[F::Queue, F::Fifo, F::Map, F::Slab, F::Set];
    const ITEMS: &[F] = &[F::Iterator, F::Queue];
    const SOURCES: &[F] = &[F::Receiver, F::Stream, F::Connection];
    const FUTURES: &[F] = &[F::Future, F::OneshotReceiver, F::Timer, F::Task];
    &[
        // Futures and streams, whose methods share names with those of `Option`.
        (Only(FUTURES), "map then and_then map_ok map_err unwrap_or_else or_else inspect", 1..=1, Meaning::Then),
        (Only(FUTURES), "or race try_race", 1..=1, Does(Race)),
        (Only(&[F::Entry]), "get get_mut into_mut", 0..=0, Does(Get)),
        (Any, "take_until run_until_cancelled run_until_cancelled_owned", 1..=1, Does(Race)),
        (Any, "now_or_never", 0..=0, Does(Read(Ready))),
        (Only(&[F::Tasks]), "spawn spawn_local spawn_blocking push push_back", 1..=1, Does(Push(End::Back))),
        (Only(&[F::Tasks]), "join_next join_all next try_next select_next_some poll_next*", 0..=1, Does(Join)),
        (Only(&[F::Selector]), "recv", 1..=1, Does(Push(End::Back))),
        (Only(&[F::Selector]), "select_timeout select_deadline ready_timeout", 1..=1, Timed(Join)),
        (Only(&[F::Interval]), "tick next poll_tick", 0..=1, Does(Tick)),
        (Any, "tick poll_tick", 0..=1, Does(Tick)),

        // `Option` and `Result`.
        (Optional, "map", 1..=1, Combine(C::Map)),
        (Optional, "filter", 1..=1, Combine(C::Filter)),
        (Optional, "inspect", 1..=1, Combine(C::Inspect(Case::Ok))),
        (Optional, "insert get_or_insert", 1..=1, Meaning::Assign),
        (Optional, "replace", 1..=1, Meaning::Replace),
        (Optional, "or", 1..=1, Combine(C::UnwrapOr)),
        (Any, "and_then", 1..=1, Combine(C::AndThen)),
        (Any, "map_err ok_or_else with_context", 1..=1, Combine(C::MapErr)),
        (Any, "or_else", 1..=1, Combine(C::OrElse)),
        (Any, "unwrap_or unwrap_or_default", 0..=1, Combine(C::UnwrapOr)),
        (Any, "unwrap_or_else get_or_init get_or_insert_with", 1..=1, Combine(C::UnwrapOrElse)),
        (Any, "map_or", 2..=2, Combine(C::MapOr)),
        (Any, "map_or_else", 2..=2, Combine(C::MapOrElse)),
        (Any, "is_some_and is_ok_and", 1..=1, Combine(C::IsAnd(Case::Ok))),
        (Any, "is_err_and", 1..=1, Combine(C::IsAnd(Case::Err))),
        (Any, "is_none_or", 1..=1, Combine(C::IsNoneOr)),
        (Any, "inspect_err", 1..=1, Combine(C::Inspect(Case::Err))),
        (Any, "transpose", 0..=0, Combine(C::Transpose)),
        (Any, "is_some is_ok", 0..=0, Meaning::Is(Case::Ok)),
        (Any, "is_none is_err", 0..=0, Meaning::Is(Case::Err)),
        (Any, "is_ready", 0..=0, Meaning::Is(Case::Ready)),
        (Any, "is_pending", 0..=0, Meaning::Is(Case::Pending)),
        (Any, "unwrap expect", 0..=1, Meaning::Unwrap),
        (Any, "ok ok_or context wrap_err", 0..=1, Convert),
        (Only(&[F::Bool]), "then then_some", 1..=1, Meaning::When),

        // Locks, pointers and cells.
        (Any, "lock try_lock lock_owned try_lock_owned blocking_lock lock_blocking lock_arc", 0..=0, Does(Lock)),
        (Any, "write try_write blocking_write write_owned borrow_mut try_borrow_mut", 0..=0, Does(Lock)),
        (Any, "try_lock_for try_write_for try_lock_until try_write_until", 1..=1, Does(Lock)),
        (Any, "read try_read blocking_read read_owned upgrade", 0..=0, Does(Share)),
        (Any, "lock lock_mut with with_borrow with_borrow_mut", 1..=1, Meaning::With),
        (Any, "acquire acquire_owned try_acquire try_acquire_owned acquire_many acquire_arc", 0..=1, Does(Acquire)),
        (Any, "add_permits", 1..=1, Does(AddPermits)),
        (Any, "as_ref as_mut as_deref as_deref_mut deref deref_mut get_ref get_mut borrow by_ref project", 0..=0, Pass),
        (Any, "as_pin_mut get_unchecked_mut into try_into into_inner into_mut flatten rev fuse", 0..=0, Pass),
        (Any, "boxed boxed_local in_current_span value value_mut pin pin_owned get into_future to_std", 0..=0, Pass),
        (Any, "into_stream into_sync to_async as_async lines enumerate peekable instrument", 0..=1, Pass),
        (Any, "clone try_clone cloned copied to_owned to_string to_vec load", 0..=1, Meaning::Copy),
        (Any, "take", 0..=0, Does(Take)),
        (Any, "take_if", 1..=1, Meaning::If(Take)),
        (Any, "store", 2..=2, Meaning::Assign),
        (Only(&[F::Number(0), F::Bool]), "set", 1..=1, Meaning::Assign),
        (Only(&[F::Number(0), F::Bool]), "swap", 2..=2, Meaning::Replace),
        (Any, "fetch_add", 2..=2, Meaning::Update(Operator::Add)),
        (Any, "fetch_sub", 2..=2, Meaning::Update(Operator::Subtract)),
        (Any, "fetch_update compare_exchange compare_exchange_weak", 3..=4, Meaning::Update(Operator::Other)),
        (Any, "fetch_or fetch_and fetch_xor", 2..=2, Meaning::Update(Operator::Other)),
        (Path("Arc Rc"), "new", 1..=1, Meaning::Share),
        (Path("Arc Rc Weak"), "clone downgrade", 1..=1, Meaning::Copy),
        (Path("Box Pin Cell RefCell *Mutex *RwLock Atomic* NonZero*"), "new const_new new_unchecked pin", 1..=2, Pass),
        (Path("BufReader BufWriter Framed FramedRead FramedWrite *ReceiverStream"), "new", 1..=2, Pass),
        (Path("u8 u16 u32 u64 i64 usize NonZero*"), "from try_from", 1..=1, Pass),
        (Path("stream"), "iter", 1..=1, Pass),
        (Path("Lazy LazyLock"), "new", 1..=1, Meaning::With),
        (Path("mem"), "take", 1..=1, Does(Take)),
        (Path("mem"), "replace", 2..=2, Meaning::Replace),
        (Path("mem"), "swap", 2..=2, Meaning::Swap),
        (Path("scopeguard"), "guard", 2..=2, Meaning::OnDrop),
        (Path(""), "drop", 1..=1, Does(Drop)),
        (Path("mem"), "forget", 1..=1, Does(Forget)),
        (Any, "forget", 0..=0, Does(Forget)),

        // Containers.
        (Only(&[F::Entry]), "insert insert_entry or_insert", 1..=1, Does(Insert)),
        (Only(&[F::Entry]), "remove remove_entry swap_remove* shift_remove*", 0..=0, Does(Remove)),
        (Any, "or_insert_with", 1..=1, Meaning::InsertWith),
        (Any, "or_default", 0..=0, Does(Get)),
        (Likely(ALL), "entry vacant_entry entry_async entry_sync", 0..=1, Does(Entry)),
        (Likely(QUEUES), "push push_back force_push enqueue", 1..=1, Does(Push(End::Back))),
        (Likely(QUEUES), "push_front", 1..=1, Does(Push(End::Front))),
        (Only(&[F::Fifo]), "pop", 0..=0, Does(Pop(End::Front))),
        (Likely(ALL), "pop pop_back pop_last", 0..=0, Does(Pop(End::Back))),
        (Likely(ALL), "pop_if pop_back_if", 1..=1, Meaning::If(Pop(End::Back))),
        (Likely(ALL), "pop_front_if", 1..=1, Meaning::If(Pop(End::Front))),
        (Likely(ALL), "pop_front pop_first dequeue", 0..=1, Does(Pop(End::Front))),
        (Likely(KEYED), "insert try_insert put put_sync put_async insert_sorted insert_async insert_sync insert_full upsert*", 1..=2, Does(Insert)),
        (Only(&[F::Map]), "insert try_insert", 3..=3, Meaning::Guarded(Insert)),
        (Only(&[F::Map]), "remove", 2..=2, Meaning::Guarded(Remove)),
        (Likely(KEYED), "remove* try_remove swap_remove* shift_remove* pop", 1..=2, Does(Remove)),
        (Likely(ALL), "front front_mut back back_mut first first_mut last last_mut first_key_value", 0..=0, Does(Peek)),
        (Likely(KEYED), "get get_mut get_async get_sync", 1..=1, Does(Get)),
        (Likely(KEYED), "contains contains_key contains_async contains_sync", 1..=1, Does(Contains)),
        (Any, "is_empty", 0..=0, Does(IsEmpty)),
        (Any, "len", 0..=0, Does(Length)),
        (Only(SOURCES), "iter into_iter try_iter", 0..=0, Pass),
        (Any, "iter iter_mut keys values values_mut", 0..=0, Does(Scan)),
        (Likely(ALL), "drain clear clear_async clear_sync split_off into_iter into_values truncate", 0..=1, Does(Clear)),
        (Any, "retain retain_mut retain_async retain_sync extract_if", 1..=2, Traverse(Traversal::Retain)),
        (Only(SOURCES), "map map_while filter filter_map map_ok take_while then", 1..=1, Meaning::Adapt),
        (Only(ITEMS), "map filter_map flat_map map_while then", 1..=1, Traverse(Traversal::Map)),
        (Only(ITEMS), "filter take_while skip_while", 1..=1, Traverse(Traversal::Filter)),
        (Only(ITEMS), "partition", 1..=1, Traverse(Traversal::Partition)),
        (Only(ITEMS), "next next_back", 0..=0, Does(Advance)),
        (Only(ITEMS), "skip chain zip", 1..=1, Pass),
        (Any, "for_each try_for_each", 1..=1, Traverse(Traversal::ForEach)),
        (Likely(ITEMS), "find", 1..=1, Traverse(Traversal::Find)),
        (Any, "find_map", 1..=1, Traverse(Traversal::FindMap)),
        (Any, "position rposition", 1..=1, Traverse(Traversal::Position)),
        (Any, "any all", 1..=1, Traverse(Traversal::Test)),
        (Any, "map", 1..=1, Combine(C::Map)),
        (Any, "collect", 0..=0, Meaning::Collect),
        (Only(&[F::Receiver]), "count last", 0..=0, Meaning::Collect),
        (Path("iter"), "from_fn", 1..=1, Meaning::Generate),
        (Any, "chunks", 1..=1, Does(Batch)),

        // Time.
        (Any, "timeout timeout_at with_timeout with_deadline timeout_after", 1..=1, Does(Timeout)),
        (Path(""), "timeout timeout_at with_timeout with_deadline", 2..=2, DoesToLast(Timeout)),
        (Any, "recv_timeout recv_deadline", 1..=1, Timed(Read(Message))),
        (Any, "send_timeout send_deadline", 2..=2, Timed(Send)),
        (Any, "wait_timeout wait_timeout_while wait_for wait_until wait_while_for wait_while_until", 2..=3, Timed(Park)),
        (Path("thread"), "park_timeout", 1..=1, Timed(Park)),
        (Path(""), "connect_timeout", 2..=2, Timed(Connect)),
        (Path("TimeoutLayer"), "new", 1..=1, Does(Timeout)),
        (Any, "service_fn service", 1..=1, Meaning::Serve),
        (Any, "set_read_timeout", 1..=1, Does(ReadLimit)),
        (Likely(&[F::Connection]), "set_timeout", 1..=1, Does(ReadLimit)),
        (Path(""), "sleep sleep_until delay_for delay_until", 1..=1, Does(Sleep)),
        (Path("Delay"), "new", 1..=1, Does(Sleep)),
        (Path("Timer channel crossbeam_channel"), "after at", 1..=1, Does(Sleep)),
        (Path("Timer"), "after_millis", 1..=1, Meaning::SleepFor(MILLI)),
        (Path("Timer"), "after_micros", 1..=1, Meaning::SleepFor(1_000)),
        (Path("Timer"), "after_secs", 1..=1, Meaning::SleepFor(SECOND)),
        (Path("TimeoutFuture"), "new", 1..=1, Meaning::SleepFor(MILLI)),
        (Path(""), "interval interval_at", 1..=2, Does(Interval)),
        (Path("Ticker"), "every", 1..=1, Does(Interval)),
        (Path("Instant SystemTime Utc Local"), "now", 0..=0, Does(Now)),
        (Any, "elapsed duration_since saturating_duration_since checked_duration_since", 0..=1, Does(Elapsed)),
        (Path("Duration TimeDelta"), "from_nanos nanoseconds", 1..=1, Does(Time(1))),
        (Path("Duration TimeDelta"), "from_micros microseconds", 1..=1, Does(Time(1_000))),
        (Path("Duration TimeDelta"), "from_millis milliseconds try_milliseconds", 1..=1, Does(Time(MILLI))),
        (Path("Duration TimeDelta"), "from_secs from_secs_f32 from_secs_f64 seconds try_seconds", 1..=1, Does(Time(SECOND))),
        (Path("Duration TimeDelta"), "new", 2..=2, Does(Time(SECOND))),
        (Path("Duration TimeDelta"), "from_mins minutes try_minutes", 1..=1, Does(Time(60 * SECOND))),
        (Path("Duration TimeDelta"), "from_hours hours", 1..=1, Does(Time(3600 * SECOND))),
        (Any, "as_nanos timestamp_nanos_opt", 0..=0, Does(InUnits(1))),
        (Any, "as_micros timestamp_micros", 0..=0, Does(InUnits(1_000))),
        (Any, "as_millis timestamp_millis num_milliseconds", 0..=0, Does(InUnits(MILLI))),
        (Any, "as_secs as_secs_f32 as_secs_f64 timestamp num_seconds", 0..=0, Does(InUnits(SECOND))),
        (Path("time"), "pause", 0..=0, Does(PauseClock)),
        (Any, "start_paused", 1..=1, Does(PauseClock)),

        // Numbers.
        (Any, "saturating_add checked_add wrapping_add", 1..=1, Meaning::Binary(Operator::Add)),
        (Any, "saturating_sub checked_sub wrapping_sub", 1..=1, Meaning::Binary(Operator::Subtract)),
        (Any, "saturating_mul checked_mul mul_f32 mul_f64", 1..=1, Meaning::Binary(Operator::Multiply)),
        (Any, "checked_div div_f32 div_f64", 1..=1, Meaning::Binary(Operator::Divide)),
        (Any, "eq", 1..=1, Meaning::Binary(Operator::Equal)),
        (Any, "ne", 1..=1, Meaning::Binary(Operator::NotEqual)),
        (Any, "cmp partial_cmp", 1..=1, Meaning::Binary(Operator::Compare)),
        (Any, "min", 1..=1, Does(Min)),
        (Any, "max clamp", 1..=2, Does(Max)),
        (Path("cmp"), "min", 2..=2, Does(Min)),
        (Path("cmp"), "max", 2..=2, Does(Max)),
        (Path("Uuid Ulid rand"), "new_v4 now_v7 new random", 0..=0, Does(Fresh)),

        // Channels and connections.
        (Path("*oneshot"), "channel", 0..=0, Does(Channel(F::Oneshot))),
        (Path(""), "oneshot", 0..=0, Does(Channel(F::Oneshot))),
        (Path(""), "channel sync_channel unbounded_channel unbounded bounded *bounded_async", 0..=1, Does(Channel(F::Sender))),
        (Any, "is_closed is_canceled is_disconnected poll_closed poll_canceled closed cancellation", 0..=1, Does(IsGone)),
        (Any, "receiver_count", 0..=0, Does(IsGone)),
        (Any, "try_recv try_read try_read_buf", 0..=1, Does(Read(Ready))),
        (Any, "next try_next select_next_some blocking_recv receive recv*", 0..=2, Does(Read(Message))),
        (Any, "poll poll_unpin poll_recv poll_next poll_next_unpin try_poll_next poll_read", 1..=2, Does(Read(Message))),
        (Any, "read read_buf fill_buf read_message", 0..=1, Does(Read(Message))),
        (Any, "next_line", 0..=0, Does(Read(Line))),
        (Any, "read_line read_until read_to_end read_to_string", 1..=2, Does(Read(Whole))),
        (Path("io"), "copy read_to_string", 1..=2, Does(Read(Whole))),
        (Path(""), "from_reader deserialize_from", 1..=1, Does(Read(Whole))),
        (Any, "read_exact read_u* read_i* read_f32* read_f64*", 0..=1, Does(Read(Exact))),
        (Path(""), "recv_* read_frame read_message read_packet", 1..=3, Does(Read(Message))),
        (Path(""), "recv recvmsg recvfrom", 2..=4, Does(Read(Message))),
        (Path(""), "send sendmsg sendto", 3..=5, Does(Send)),
        (Any, "send", 0..=0, Does(Send)),
        (Any, "send* *_send write* feed publish transmit post_message", 1..=5, Does(Send)),
        (Path(""), "send_* write_frame write_message write_packet to_writer", 2..=4, Does(Send)),
        (Only(&[F::Connection]), "split into_split", 0..=0, Meaning::Halves),
        (Path("io"), "split", 1..=1, Meaning::Halves),
        (Any, "close shutdown kill start_kill poll_close poll_shutdown", 0..=2, Does(Close)),
        (Path(""), "connect connect_async dial", 1..=3, Does(Connect)),
        (Any, "wake wake_by_ref notify_one notify_all notify_waiters unpark", 0..=0, Does(Wake)),

        // Tasks.
        (Path(""), "spawn spawn_local spawn_blocking spawn_*", 1..=3, DoesToLast(Spawn)),
        (Any, "spawn spawn_*", 1..=3, DoesToLast(Spawn)),
        (Path(""), "block_on block_in_place", 1..=1, Does(BlockOn)),
        (Any, "block_on", 1..=1, DoesToLast(BlockOn)),
        (Path(""), "join try_join join3 join4 join5 try_join3 try_join4 try_join5 join_all try_join_all", 1..=5, Does(Join)),
        (Path(""), "select try_select select3 select4 select5 select_array select_slice select_all select_ok race or", 1..=5, Does(Race)),
        (Path(""), "poll_fn lazy", 1..=1, Meaning::Defer),
        (Any, "abort", 0..=0, Does(Abort)),
        (Any, "worker_threads", 1..=1, Does(Threads)),
        (Path("Semaphore *ConcurrencyLimitLayer ConcurrencyLimit"), "new const_new", 1..=2, Does(Limiter)),
        (Path("InFlight InFlightService"), "new", 1..=2, DoesToLast(Limiter)),
        (Any, "buffered buffer_unordered try_buffered try_buffer_unordered concurrency_limit", 1..=1, Does(Limiter)),
        (Any, "for_each_concurrent try_for_each_concurrent flat_map_unordered", 2..=2, Does(Limiter)),
        (Any, "flatten_unordered try_flatten_unordered", 1..=1, Does(Limiter)),

        // Macros.
        (Macro, "panic unreachable todo unimplemented", 0..=99, Meaning::Panic),
        (Macro, "assert", 1..=99, Meaning::Assert(None)),
        (Macro, "assert_eq", 2..=99, Meaning::Assert(Some(Operator::Equal))),
        (Macro, "assert_ne", 2..=99, Meaning::Assert(Some(Operator::NotEqual))),
        (Macro, "defer", 1..=99, Meaning::OnExit),
        (Macro, "bail", 0..=99, Meaning::Fail),
        (Macro, "ensure", 1..=99, Meaning::Ensure),
        (Macro, "ready", 1..=1, Meaning::Poll),
        (Macro, "try try_ready", 1..=1, Meaning::Try),
        (Macro, "pin dbg nonzero", 1..=1, Pass),
        (Macro, "vec smallvec", 0..=99, Meaning::List),
        (Macro, "write writeln", 1..=99, Does(Send)),
        (Macro, "join try_join", 1..=99, Does(Join)),
    ]
};

/// Values by name, where a `*` at either end of a name stands for any letters.
pub(super) struct Patterns<T> {
    exact: FxHashMap<&'static str, SmallVec<[usize; 2]>>,
    open: Vec<(&'static str, usize)>,
    values: Vec<T>,
}

impl<T> Patterns<T> {
    pub fn new(rows: impl Iterator<Item = (T, &'static str)>) -> Self {
        let mut all = Patterns { exact: FxHashMap::default(), open: Vec::new(), values: Vec::new() };
        for (index, (value, names)) in rows.enumerate() {
            all.values.push(value);
            for name in names.split(' ') {
                match name.contains('*') {
                    true => all.open.push((name, index)),
                    false => all.exact.entry(name).or_default().push(index),
                }
            }
        }
        all
    }

    /// Those that spell the name out come first.
    pub fn matching<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a T> {
        let open = self.open.iter().filter(move |(pattern, _)| fits(pattern, name)).map(|(_, index)| index);
        self.exact.get(name).into_iter().flatten().chain(open).map(|&index| &self.values[index])
    }
}

#[inline]
fn fits(pattern: &str, name: &str) -> bool {
    // One letter rules out nearly every name, at less cost than a comparison of slices.
    let name = name.as_bytes();
    match pattern.as_bytes() {
        [b'*', end @ ..] => name.last() == end.last() && name.ends_with(end),
        [start @ .., b'*'] => name.first() == start.first() && name.starts_with(start),
        whole => name == whole,
    }
}

static BY_NAME: LazyLock<Patterns<&Row>> = LazyLock::new(|| Patterns::new(ROWS.iter().map(|row| (row, row.1))));

impl On {
    fn admits(self, callee: Callee) -> bool {
        let is_in = |families: &[Family], ty: &Ty| {
            let family = ty.family().map(|it| if let Family::Number(_) = it { Family::Number(0) } else { it });
            family.is_some_and(|it| families.contains(&it))
        };
        match (self, callee) {
            (On::Any, Callee::Method(_)) | (On::Macro, Callee::Macro) | (On::Path(""), Callee::Function(_)) => true,
            (On::Likely(families), Callee::Method(ty)) => is_in(families, ty) || ty.family().is_none(),
            (On::Only(families), Callee::Method(ty)) => is_in(families, ty) && !ty.is_optional(),
            (On::Optional, Callee::Method(ty)) => ty.is_optional() || ty.is_lock_result,
            (On::Path(owners), Callee::Function([.., owner])) => owners.split(' ').any(|it| fits(it, owner)),
            _ => false,
        }
    }
}

pub fn meaning(callee: Callee, name: &str, arguments: usize) -> Option<Meaning> {
    BY_NAME.matching(name).find(|(on, _, count, _)| count.contains(&arguments) && on.admits(callee)).map(|row| row.3)
}

/// Whether libraries use the name, so that it says nothing about whose method is meant.
pub fn is_library_method(name: &str) -> bool {
    let is_method = |index: &usize| !matches!(BY_NAME.values[*index].0, On::Path(_) | On::Macro);
    BY_NAME.exact.get(name).is_some_and(|rows| rows.iter().any(is_method))
        || matches!(name, "send" | "recv" | "remove" | "write_all" | "flush" | "extend" | "parse" | "wait" | "set")
}

/// The words by which a body that has such a call can be found.
pub fn calls_with(is_wanted: impl Fn(Meaning) -> bool) -> impl Iterator<Item = (&'static str, Usages)> {
    let words = |(on, names, count, _): &Row| {
        // A function that is handed to a combinator is called with one argument at most.
        let by_path = |fewest: usize, most| match fewest {
            0 | 1 => Usages::call(fewest..=most) | Usages::VALUE,
            _ => Usages::call(fewest..=most),
        };
        let (fewest, most) = (*count.start(), *count.end());
        match on {
            On::Path(owners) if names.starts_with("new") => (*owners, Usages::PATH),
            On::Path(_) => (*names, by_path(fewest, most)),
            On::Macro => (*names, Usages::MACRO),
            _ => (*names, Usages::method(fewest..=most) | (by_path(fewest + 1, most + 1) & Usages::QUALIFIED)),
        }
    };
    let rows = ROWS.iter().filter(move |row| is_wanted(row.3)).map(words);
    rows.flat_map(|(names, usages)| names.split(' ').map(move |name| (name.trim_matches('*'), usages)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_name_of_every_row_is_reached() {
        for (on, names, count, expected) in ROWS {
            let (mut ty, mut path) = (Ty::default(), Vec::new());
            match on {
                On::Likely(families) | On::Only(families) => ty = Ty::library(families[0], []),
                On::Optional => ty = ty.wrapped(),
                On::Path(owners) => path.push(owners.split(' ').next().unwrap_or_default().replace('*', "").into()),
                On::Any | On::Macro => {}
            }
            let callee = match on {
                On::Path(_) => Callee::Function(&path),
                On::Macro => Callee::Macro,
                _ => Callee::Method(&ty),
            };
            for name in names.split(' ').map(|name| name.replace('*', "")) {
                assert!(count.clone().any(|count| meaning(callee, &name, count) == Some(*expected)), "{name}");
            }
        }
    }
}
