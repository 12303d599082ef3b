//! Each function as one graph of effects. This is the last layer to see an expression: `match`, `if let`, `?` and
//! `map_err` all become the same tests and edges, so nothing further on can tell them apart.

mod builder;
mod calls;
mod closures;
mod combinators;
mod control;
mod expressions;
mod graph;
mod library;
mod paths;
mod patterns;

use std::collections::BTreeMap;
use std::sync::{Mutex, OnceLock, PoisonError};

use rayon::prelude::*;

pub use self::graph::{Graph, Id, Key, Literal, Mention, NOTHING, Node, Op};
use crate::hir::{FnId, Func};
use crate::knowledge::Types;
use crate::syntax::outline::Problem;

/// Fewer bytes of source than this are not worth waking another thread for.
const WORTH_SHARING: u32 = 3000;

/// The graphs of a program, each made when it is first asked for.
pub struct Graphs<'p> {
    pub types: Types<'p>,
    graphs: Vec<OnceLock<Option<Box<Graph>>>>,
    problems: Mutex<BTreeMap<FnId, Problem>>,
}

impl<'p> Graphs<'p> {
    pub fn new(types: Types<'p>) -> Self {
        Graphs {
            graphs: (0..types.program.function_count()).map(|_| OnceLock::new()).collect(),
            problems: Mutex::default(),
            types,
        }
    }

    /// `None` if it has no body that can be read.
    pub fn of(&self, function: Func<'p>) -> Option<&Graph> {
        function.decl().body?;
        let lower = || match function.body() {
            Ok(body) => Some(Box::new(builder::lower(&self.types, function, &body))),
            Err(problem) => {
                self.problems.lock().unwrap_or_else(PoisonError::into_inner).insert(function.id, problem);
                None
            }
        };
        self.graphs[function.id.index()].get_or_init(lower).as_deref()
    }

    pub fn is_ready(&self, function: FnId) -> bool {
        self.graphs[function.index()].get().is_some()
    }

    /// Makes them on every core, if that pays.
    pub fn prepare(&self, functions: impl Iterator<Item = FnId>) {
        let missing: Vec<_> =
            functions.filter(|it| !self.is_ready(*it)).map(|it| self.types.program.function(it)).collect();
        let bytes: u32 =
            missing.iter().filter_map(|it| it.decl().body).map(|it| it.end - it.start).fold(0, u32::saturating_add);
        if missing.len() > 1 && bytes >= WORTH_SHARING {
            missing.par_iter().with_max_len(1).for_each(|it| _ = self.of(*it));
        } else {
            missing.iter().for_each(|it| _ = self.of(*it));
        }
    }

    /// The bodies that were asked for and could not be read.
    pub fn problems(&self) -> impl Iterator<Item = (Func<'p>, Problem)> {
        let all = self.problems.lock().unwrap_or_else(PoisonError::into_inner).clone();
        all.into_iter().map(|(id, problem)| (self.types.program.function(id), problem))
    }
}
