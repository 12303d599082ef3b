//! The small language that library calls are translated into.

use super::Family;
use crate::hir::TypeId;
use crate::syntax::outline::Word;
use crate::syntax::tree::Operator;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum End {
    Front,
    Back,
}

impl End {
    pub fn word(self) -> &'static str {
        if self == End::Front { "front" } else { "back" }
    }
}

/// How much one read waits for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reading {
    /// One message, or whatever bytes there are. Dropping it loses nothing.
    Message,
    /// Nothing: it returns at once.
    Ready,
    /// A fixed number of bytes. Dropping it loses those that it has.
    Exact,
    /// Up to a delimiter or the end. Dropping it loses what it has.
    Whole,
    /// Up to a delimiter, in a buffer that outlives it.
    Line,
}

/// The first operand is what it acts on, and the last is the value that it is given.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    New(Family),
    /// Gives a sender of this family, and its receiver.
    Channel(Family),
    Push(End),
    Insert,
    Pop(End),
    /// By key or index.
    Remove,
    /// Borrows an end.
    Peek,
    /// Borrows by key or index.
    Get,
    Entry,
    /// Whether a key or value is in it.
    Contains,
    IsEmpty,
    Length,
    /// An iterator that leaves the entries where they are.
    Scan,
    /// The next item of an iterator.
    Advance,
    /// The index of the first item that passes a test.
    Search,
    /// Drops the entries that fail a test.
    Retain,
    /// Takes or drops every entry.
    Clear,
    /// Leaves a default in the place, and gives what was there.
    Take,
    Send,
    Read(Reading),
    Close,
    Connect,
    /// Whether the other half of a channel is gone.
    IsGone,
    Wake,
    /// A wait for something in this process, such as a condition variable.
    Park,
    Sleep,
    /// A wait and its limit.
    Timeout,
    Interval,
    Tick,
    /// A socket and the limit on each of its reads.
    ReadLimit,
    Now,
    /// The time that has passed or is left.
    Elapsed,
    /// A number of units, each of so many nanoseconds, as a duration.
    Time(u64),
    /// The reverse.
    InUnits(u64),
    Min,
    Max,
    Spawn,
    BlockOn,
    /// Waits for all of its operands.
    Join,
    /// Waits for the first of its operands.
    Race,
    Abort,
    /// Sets how many threads a runtime has.
    Threads,
    Lock,
    /// A lock that other readers share.
    Share,
    Acquire,
    /// The last operand is how many things may run at once.
    Limiter,
    AddPermits,
    /// Splits work into batches of a given size.
    Batch,
    Drop,
    /// Gives a value up without running its `drop`.
    Forget,
    /// A value that no other call gives.
    Fresh,
    Unsafe,
    PauseClock,
}

/// What a test or a constructor says about a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Case {
    /// Also `Some`.
    Ok,
    Err,
    None,
    Ready,
    Pending,
    Bool(bool),
    /// The winner of a race.
    Nth(u32),
    Variant(TypeId, u32),
    Foreign(Word),
}

impl Case {
    pub fn is_failure(self) -> bool {
        matches!(self, Case::Err | Case::None)
    }

    /// `ok()` and `ok_or()` are transparent, so `Err` and `None` are one case.
    pub fn matches(self, other: Case) -> bool {
        self == other || (self.is_failure() && other.is_failure())
    }

    pub fn opposite(self) -> Option<Case> {
        match self {
            Case::Ok => Some(Case::Err),
            Case::Err | Case::None => Some(Case::Ok),
            Case::Ready => Some(Case::Pending),
            Case::Pending => Some(Case::Ready),
            Case::Bool(value) => Some(Case::Bool(!value)),
            Case::Nth(_) | Case::Variant(..) | Case::Foreign(_) => None,
        }
    }
}

/// The methods of `Option` and `Result` that are a `match` in disguise.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Combinator {
    Map,
    AndThen,
    MapErr,
    OrElse,
    UnwrapOr,
    UnwrapOrElse,
    MapOr,
    MapOrElse,
    /// Whether it is in this case, and passes a test.
    IsAnd(Case),
    IsNoneOr,
    Filter,
    Inspect(Case),
    Transpose,
}

/// The methods of iterators and containers that are a loop in disguise.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Traversal {
    ForEach,
    Map,
    Filter,
    Partition,
    Find,
    FindMap,
    Position,
    Test,
    Retain,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Meaning {
    Does(Effect),
    /// With the last argument as its first operand.
    DoesToLast(Effect),
    /// With a guard as its last argument, as papaya takes one.
    Guarded(Effect),
    /// Under the limit that is the last argument.
    Timed(Effect),
    /// A sleep of so many nanoseconds for each unit.
    SleepFor(u64),
    /// The result stands for the first operand.
    Pass,
    /// The same, and a lock's result stays one.
    Convert,
    /// The result is the first operand, behind a pointer that can be shared.
    Share,
    Copy,
    /// An iterator's items as a container.
    Collect,
    Unwrap,
    Try,
    /// `ready!`
    Poll,

    Is(Case),
    Assign,
    Replace,
    Swap,
    Update(Operator),
    Binary(Operator),
    Combine(Combinator),
    Traverse(Traversal),
    /// Runs a closure on each item of a stream, whenever that is read.
    Adapt,
    /// Runs a closure on a future's output.
    Then,
    /// Runs a closure on what the receiver guards.
    With,
    /// Takes an entry out, if that passes a test.
    If(Effect),
    /// Both directions of a connection, as a pair.
    Halves,
    /// Inserts what a closure makes.
    InsertWith,
    /// A closure that is called, or a future that is run, wherever the result is awaited.
    Defer,
    /// An iterator of what a closure gives, until that is `None`.
    Generate,
    /// Runs its arguments when the scope ends.
    OnExit,
    /// Runs a closure on a value then.
    OnDrop,
    /// Puts the layers of a tower builder around a service.
    Serve,
    /// `bool::then`
    When,
    List,
    Panic,
    Assert(Option<Operator>),
    Fail,
    /// Fails unless its first argument holds.
    Ensure,
}
