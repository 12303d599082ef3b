//! What every layer shares: names, places in source text, failures and answers.

mod answer;
pub mod paths;
mod source;
pub mod spelling;
mod toml_file;

pub use self::answer::{Answer, Reason};
pub use self::source::{Failure, Location, Pos, Range, SourceFile, Span, read_stream, read_text};
pub use self::toml_file::{parse_toml, read_toml};

pub type Name = smol_str::SmolStr;

/// Which builds have a piece of code.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Role {
    #[default]
    Production,
    Test,
    /// Under a `cfg` that never holds.
    Disabled,
}

/// For what is kept long and in great numbers. `collect` leaves room for four, and the allocator may ignore a shrink.
pub fn exact<T>(items: impl ExactSizeIterator<Item = T>) -> Vec<T> {
    let mut all = Vec::with_capacity(items.len());
    all.extend(items);
    all
}

/// Like `all`, but false if there is none.
pub fn some_and_all<T>(mut items: impl Iterator<Item = T>, mut holds: impl FnMut(T) -> bool) -> bool {
    items.next().is_some_and(&mut holds) && items.all(holds)
}
