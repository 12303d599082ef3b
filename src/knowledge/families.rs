//! Library types, by what they are for.

use super::Case;
use crate::base::Name;
use crate::syntax::outline::Word;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Family {
    Queue,
    /// A queue whose `pop` gives the oldest entry.
    Fifo,
    Map,
    /// A map that chooses its own keys.
    Slab,
    Set,
    /// One place in a map.
    Entry,
    Iterator,
    Future,
    Oneshot,
    OneshotReceiver,
    Sender,
    Receiver,
    Stream,
    /// A socket, pipe or port.
    Connection,
    /// `FnOnce`
    Callback,
    /// `Fn` and `FnMut`
    Handler,
    Waker,
    /// Futures that run in this process.
    Tasks,
    Task,
    /// crossbeam's `Select`
    Selector,
    Semaphore,
    Duration,
    Instant,
    Timer,
    Interval,
    /// Of so many bits.
    Number(u8),
    Bool,
    Text,
    /// The id of a request that its library always ends, with a reply or a timeout.
    TimedRequest,
}

impl Family {
    pub fn is_container(self) -> bool {
        matches!(self, Family::Queue | Family::Fifo | Family::Map | Family::Slab | Family::Set)
    }

    pub fn is_source(self) -> bool {
        matches!(self, Family::Receiver | Family::Stream | Family::Connection)
    }

    pub fn is_future(self) -> bool {
        matches!(self, Family::Future | Family::OneshotReceiver | Family::Timer | Family::Task)
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Known {
    Is(Family),
    /// It stands for its first argument.
    Wrapper,
    Optional,
    Shared,
    /// It stands for its last argument: embassy names the kind of lock first.
    Locked,
    /// The same, for one thread.
    Celled,
    Atomic(Family),
    /// A queue with a `pop_front` and a `pop_back`.
    Deque,
    /// A bound that says nothing about what a value is.
    Marker,
}

/// A leading `*` stands for any start.
const TYPES: &[(Known, &str)] = {
    use Family::*;
    use Known::*;
    &[
        (Optional, "Option Result Poll LockResult"),
        (Shared, "Arc Rc Weak"),
        (Locked, "*Mutex *RwLock UnsafeCell AtomicRefCell AtomicCell"),
        (Celled, "Cell RefCell"),
        (Wrapper, "Box Pin Ref RefMut ManuallyDrop Cow OnceCell OnceLock Lazy LazyLock LazyCell Fuse Into AsRef"),
        (Wrapper, "CachePadded Wrapping NonZero *MutexGuard *ReadGuard *WriteGuard"),
        (Marker, "Send Sync Unpin Sized Clone Copy Debug Default From Display Eq PartialEq Hash Ord"),
        (Is(Queue), "Vec SmallVec ArrayVec"),
        (Deque, "VecDeque LinkedList Deque"),
        (Is(Fifo), "SegQueue ArrayQueue ConcurrentQueue"),
        (Is(Slab), "Slab SlotMap"),
        (Is(Tasks), "FuturesUnordered FuturesOrdered JoinSet JoinMap"),
        (Is(Map), "*Map LruCache HashIndex HashCache TreeIndex"),
        (Is(Set), "*Set"),
        (Is(Entry), "VacantEntry OccupiedEntry"),
        (Is(Iterator), "Iterator IntoIterator IntoIter Drain"),
        (Is(Future), "Future IntoFuture TryFuture BoxFuture LocalBoxFuture"),
        (Is(Oneshot), "OneshotSender OneShotSender RpcReplyPort"),
        (Is(OneshotReceiver), "OneshotReceiver OneShotReceiver"),
        (Is(Sender), "Sender SyncSender UnboundedSender AsyncSender PollSender"),
        (Is(Receiver), "Receiver UnboundedReceiver AsyncReceiver ReceiverStream UnboundedReceiverStream"),
        (Is(Connection), "TcpStream UnixStream UdpSocket UnixDatagram Socket TlsStream ChildStdin ChildStdout"),
        (Is(Connection), "SerialPort SerialStream TTYPort Framed FramedRead FramedWrite WebSocketStream WebSocket"),
        (Is(Connection), "*ReadHalf *WriteHalf SplitStream SplitSink BufReader BufWriter BufStream Lines Sink"),
        (Is(Connection), "Read Write BufRead AsyncRead AsyncWrite AsyncBufRead AsyncReadExt AsyncWriteExt"),
        (Is(Stream), "Stream TryStream BoxStream"),
        (Is(Callback), "FnOnce"),
        (Is(Handler), "Fn FnMut"),
        (Is(Waker), "Waker AtomicWaker LocalWaker Condvar Notify Thread Unparker"),
        (Is(Task), "JoinHandle"),
        (Is(Selector), "Select"),
        (Is(Semaphore), "Semaphore"),
        (Is(Duration), "Duration TimeDelta"),
        (Is(Instant), "Instant SystemTime DateTime"),
        (Is(Timer), "Sleep Delay Timer TimeoutFuture DelayQueue"),
        (Is(Interval), "Interval Ticker"),
        (Is(Number(8)), "u8 i8 NonZeroU8"),
        (Is(Number(16)), "u16 i16 NonZeroU16"),
        (Is(Number(32)), "u32 i32 f32 NonZeroU32"),
        (Is(Number(64)), "u64 i64 f64 u128 usize isize NonZeroU64 NonZeroUsize"),
        (Is(Bool), "bool"),
        (Atomic(Number(8)), "AtomicU8 AtomicI8"),
        (Atomic(Number(16)), "AtomicU16 AtomicI16"),
        (Atomic(Number(32)), "AtomicU32 AtomicI32"),
        (Atomic(Number(64)), "AtomicU64 AtomicI64 AtomicU128 AtomicI128 AtomicUsize AtomicIsize Atomic"),
        (Atomic(Bool), "AtomicBool"),
        (Is(Text), "String str"),
        // libp2p's request-response.
        (Is(TimedRequest), "OutboundRequestId"),
    ]
};

pub(super) fn known(path: &[Name]) -> Option<Known> {
    static BY_NAME: std::sync::LazyLock<super::calls::Patterns<Known>> =
        std::sync::LazyLock::new(|| super::calls::Patterns::new(TYPES.iter().copied()));
    let (name, modules) = path.split_last()?;
    // tokio, futures, the `oneshot` crate and ntex all keep one-use channels in a module that says so.
    let is_oneshot = modules.iter().any(|module| module.ends_with("oneshot") || module == "pool");
    match name.as_str() {
        "Sender" if is_oneshot => Some(Known::Is(Family::Oneshot)),
        "Receiver" if is_oneshot => Some(Known::Is(Family::OneshotReceiver)),
        "Queue" if modules.iter().any(|module| matches!(module.as_str(), "spsc" | "mpmc" | "scc")) => {
            Some(Known::Is(Family::Fifo))
        }
        "QueryId" if modules.iter().any(|module| module.ends_with("kad")) => Some(Known::Is(Family::TimedRequest)),
        // Many receivers share these, and none of them is owed a reply.
        "Sender" if modules.iter().any(|module| module == "watch") => Some(Known::Is(Family::Waker)),
        name => BY_NAME.matching(name).next().copied(),
    }
}

/// The case that a library's variant stands for.
pub fn case_named(name: &str) -> Case {
    match name {
        "Ok" | "Some" | "Occupied" => Case::Ok,
        "Err" => Case::Err,
        "None" | "Vacant" => Case::None,
        "Ready" => Case::Ready,
        "Pending" => Case::Pending,
        "Left" | "First" => Case::Nth(0),
        "Right" | "Second" => Case::Nth(1),
        "Third" => Case::Nth(2),
        "Fourth" => Case::Nth(3),
        other => Case::Foreign(Word::of(other)),
    }
}
