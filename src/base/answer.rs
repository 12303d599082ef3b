//! The result of a question about code that may not all be in sight.

/// Why something is so, or could not be told, as `--why` words it.
pub type Reason = &'static str;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Answer<Witness> {
    Yes(Witness),
    No,
    Unknown(Reason),
}

impl<Witness> Answer<Witness> {
    /// A yes outranks an unknown, which outranks a no.
    pub fn or_else(self, other: impl FnOnce() -> Self) -> Self {
        match self {
            Answer::Yes(_) => self,
            Answer::No => other(),
            Answer::Unknown(_) => Some(other()).filter(Answer::is_yes).unwrap_or(self),
        }
    }

    pub fn is_yes(&self) -> bool {
        matches!(self, Answer::Yes(_))
    }

    pub fn is_no(&self) -> bool {
        matches!(self, Answer::No)
    }
}

impl<Witness> From<Option<Witness>> for Answer<Witness> {
    fn from(found: Option<Witness>) -> Self {
        found.map_or(Answer::No, Answer::Yes)
    }
}
