//! Answers that are worked out once. One that was cut short is so for everyone who asks, and not only for the first.

use std::cell::{OnceCell, RefCell};
use std::hash::Hash;

use rustc_hash::FxHashMap;

use super::fuel::{Searched, has_run_out};

pub struct Once<T>(OnceCell<Searched<T>>);

impl<T> Default for Once<T> {
    fn default() -> Self {
        Once(OnceCell::new())
    }
}

impl<T> Once<T> {
    pub fn get(&self, compute: impl FnOnce() -> T) -> &T {
        self.0.get_or_init(|| Searched::by(compute)).rely()
    }

    /// For a list of all that a program has of some sort. That one was too large to judge says nothing about the others.
    pub fn list(&self, compute: impl FnOnce() -> T) -> &T {
        &self.0.get_or_init(|| Searched::by(compute)).value
    }
}

pub struct Memo<K, V>(RefCell<FxHashMap<K, Searched<V>>>);

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Memo(RefCell::default())
    }
}

impl<K: Clone + Eq + Hash, V: Clone> Memo<K, V> {
    pub fn get(&self, key: K, compute: impl FnOnce() -> V) -> V {
        self.known(&key).unwrap_or_else(|| {
            let answer = Searched::by(compute);
            let value = answer.rely().clone();
            self.0.borrow_mut().insert(key, answer);
            value
        })
    }

    /// For a question that can come up again while it is being answered: there, the answer is `meanwhile`.
    pub fn get_or_cut(&self, key: K, meanwhile: V, compute: impl FnOnce() -> V) -> V {
        self.get(key.clone(), || {
            self.set(key, meanwhile);
            compute()
        })
    }

    pub(super) fn known(&self, key: &K) -> Option<V> {
        self.0.borrow().get(key).map(|it| it.rely().clone())
    }

    /// For what is learned on the way to another answer, which is kept only if that way was not cut short.
    pub(super) fn set(&self, key: K, value: V) {
        if !has_run_out() {
            self.0.borrow_mut().insert(key, Searched { value, is_cut_short: false });
        }
    }
}
