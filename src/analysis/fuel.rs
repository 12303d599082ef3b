//! What a search may cost, and how it becomes known that one ran out.

use std::cell::Cell;

use crate::base::Reason;

pub const TOO_LARGE: Reason = "the code that it reaches is too large to follow";

thread_local! {
    /// One answer rests on hundreds of searches, so they do not each return this. A program's all run on one thread.
    static HAS_RUN_OUT: Cell<bool> = const { Cell::new(false) };
}

/// The edges that one search may still follow. A step can have hundreds, as a call on a trait with many impls has.
pub struct Fuel(usize);

impl Default for Fuel {
    fn default() -> Self {
        Fuel(50_000)
    }
}

impl Fuel {
    pub(super) fn add_seeds(&mut self, seeds: usize) {
        self.0 += 100 * seeds;
    }

    pub fn burn(&mut self) -> bool {
        self.0 = self.0.saturating_sub(1);
        if self.is_spent() {
            HAS_RUN_OUT.set(true);
        }
        !self.is_spent()
    }

    pub fn is_spent(&self) -> bool {
        self.0 == 0
    }
}

/// In the work that is being watched.
pub(super) fn has_run_out() -> bool {
    HAS_RUN_OUT.get()
}

/// The result of any number of searches.
#[derive(Clone)]
pub struct Searched<T> {
    pub value: T,
    pub is_cut_short: bool,
}

impl<T> Searched<T> {
    /// What runs out of fuel in this work casts no doubt on the work around it, until that relies on the result.
    pub fn by(work: impl FnOnce() -> T) -> Self {
        let outer = HAS_RUN_OUT.replace(false);
        let value = work();
        Searched { value, is_cut_short: HAS_RUN_OUT.replace(outer) }
    }

    pub(super) fn rely(&self) -> &T {
        if self.is_cut_short {
            HAS_RUN_OUT.set(true);
        }
        &self.value
    }

    pub fn complete(self) -> Option<T> {
        (!self.is_cut_short).then_some(self.value)
    }
}

/// What `judge` gives for each candidate, if its searches have seen all that they had to.
pub fn certain<C, T>(candidates: impl IntoIterator<Item = C>, mut judge: impl FnMut(C) -> Option<T>) -> Vec<T> {
    candidates.into_iter().filter_map(|it| Searched::by(|| judge(it)).complete()?).collect()
}
