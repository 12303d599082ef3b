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

/// Fewer bodies than this are not worth waking another thread for.
const BATCH: usize = 16;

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

    pub fn prepare(&self, functions: &[FnId]) {
        let missing: Vec<_> = functions.iter().filter(|id| self.graphs[id.index()].get().is_none()).collect();
        if missing.len() >= BATCH {
            missing.par_iter().with_min_len(BATCH / 2).for_each(|id| _ = self.of(self.types.program.function(**id)));
        }
    }

    /// The bodies that were asked for and could not be read.
    pub fn problems(&self) -> impl Iterator<Item = (Func<'p>, Problem)> {
        let all = self.problems.lock().unwrap_or_else(PoisonError::into_inner).clone();
        all.into_iter().map(|(id, problem)| (self.types.program.function(id), problem))
    }
}
