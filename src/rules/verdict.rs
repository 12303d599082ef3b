//! What a rule says about a store. Each `?` in a rule is one of the things that keep it silent.

use super::{Draft, StoreCheck};
use crate::base::{Answer, Reason};
use crate::protocol::{Model, Searched, Store, StoreRole, TOO_LARGE};

pub type Verdict = Result<Vec<Draft>, Silence>;

#[derive(Clone, Copy)]
pub enum Silence {
    /// The fault is not there.
    Safe(Reason),
    Unknown(Reason),
}

pub fn judge<'p>(check: StoreCheck, model: &'p Model<'p>, store: &'p Store<'p>) -> Verdict {
    Searched::by(|| check(model, store)).complete().unwrap_or(Err(Silence::Unknown(TOO_LARGE)))
}

pub fn require(holds: bool, otherwise: Reason) -> Result<(), Silence> {
    if holds { Ok(()) } else { Err(Silence::Safe(otherwise)) }
}

/// At least one.
pub fn some<T>(items: impl IntoIterator<Item = T>, otherwise: Reason) -> Result<Vec<T>, Silence> {
    Some(items.into_iter().collect::<Vec<_>>()).filter(|it| !it.is_empty()).ok_or(Silence::Safe(otherwise))
}

/// A rule that claims an absence goes on only if that is certain.
pub fn absent<T>(answer: impl Into<Answer<T>>, otherwise: Reason) -> Result<(), Silence> {
    match answer.into() {
        Answer::Yes(_) => Err(Silence::Safe(otherwise)),
        Answer::No => Ok(()),
        Answer::Unknown(reason) => Err(Silence::Unknown(reason)),
    }
}

impl<'p> Store<'p> {
    /// Each entry is owed an answer of its own.
    pub(super) fn require_pairing(&'p self) -> Result<(), Silence> {
        match self.role() {
            (StoreRole::Replies | StoreRole::Results, _) => Ok(()),
            (StoreRole::Unknown, reason) => Err(Silence::Unknown(reason)),
            (_, reason) => Err(Silence::Safe(reason)),
        }
    }

    /// That answer comes from a peer, so it can be lost, late or doubled.
    pub(super) fn require_peer(&'p self) -> Result<(), Silence> {
        self.require_pairing().and(require(self.role().0 == StoreRole::Replies, self.role().1))
    }

    pub(super) fn require_all_in_sight(&self) -> Result<(), Silence> {
        self.unseen.map_or(Ok(()), |reason| Err(Silence::Unknown(reason)))
    }
}
