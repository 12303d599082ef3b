//! What types and library calls mean, as rows of data, and the few things that only names can tell.

mod calls;
mod effects;
mod families;
pub mod names;
mod prose;
mod ty;
mod typing;

pub use self::calls::{Callee, calls_with, is_library_method, meaning};
pub use self::effects::{Case, Combinator, Effect, End, Meaning, Reading, Traversal};
pub use self::families::{Family, case_named};
pub use self::prose::reason_in;
pub use self::ty::{Head, Ty};
pub use self::typing::Types;
use crate::base::Name;

/// A project's own additions to what is known about libraries. Each entry is a name, or the end of a path.
#[derive(Clone, Default)]
pub struct Vocabulary {
    pub resolver_types: Vec<Vec<Name>>,
    pub timeout_functions: Vec<Vec<Name>>,
}

impl Vocabulary {
    pub fn is_resolver_type(&self, path: &[Name]) -> bool {
        let ending = || path.iter().rev().filter(|name| !name.is_empty());
        self.resolver_types.iter().any(|listed| listed.iter().rev().zip(ending()).all(|(a, b)| a == b))
    }

    pub fn timeout_names(&self) -> impl Iterator<Item = &str> {
        self.timeout_functions.iter().filter_map(|path| path.last()).map(Name::as_str)
    }
}
