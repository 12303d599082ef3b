//! Questions that cross functions: where a value goes and comes from, what a call may do, which paths are open.
//!
//! Nothing here knows what a store or a reply is. No answer depends on a depth: each search ends when it has seen
//! everything, or when its [`Fuel`] runs out, and [`Searched`] then tells whoever has relied on it.

mod candidates;
mod carriers;
mod constants;
mod flow;
mod fuel;
mod holds;
mod index;
mod ingredients;
mod memo;
mod origins;
mod paths;
mod places;
mod point;
mod summary;
mod tasks;

use std::cell::OnceCell;
use std::rc::Rc;
use std::sync::Arc;

use smallvec::SmallVec;
use typed_arena::Arena;

pub use self::candidates::union;
pub use self::constants::Numbers;
pub use self::flow::{Flow, Following, Use};
pub use self::fuel::{Fuel, Searched, TOO_LARGE, certain};
pub use self::ingredients::Dependence;
pub use self::memo::{Memo, Once};
pub use self::origins::{Part, Reach, Tracer};
pub use self::paths::{Event, Next, Walk};
pub use self::places::Place;
use self::point::Frame;
pub use self::point::Point;
pub use self::summary::Summary;
pub use self::tasks::Fate;
use crate::base::Name;
use crate::hir::{FieldId, FnId, Func, Namespace, Program, TypeId};
use crate::ir::{Graphs, Id, Key, Mention};
use crate::knowledge::Types;
use crate::syntax::outline::Usages;
use crate::syntax::tree::Body;

/// The steps from a value to the part of it that is being followed, outermost last.
pub type Path = SmallVec<[Key; 3]>;

pub struct Analysis<'p> {
    pub program: &'p Program<'p>,
    pub graphs: Graphs<'p>,
    arena: Arena<Frame<'p>>,
    /// By function, the frame that stands for every caller.
    open_frames: Vec<OnceCell<Option<&'p Frame<'p>>>>,
    frames: Memo<(FnId, Point<'p>), Option<&'p Frame<'p>>>,
    mentions: Memo<Mention, Rc<[Point<'p>]>>,
    declarations: OnceCell<carriers::Declarations<'p>>,
    meanings: Memo<(Name, Usages, Namespace), Rc<candidates::ByMeaning>>,
    field_users: Memo<FieldId, Rc<[FnId]>>,
    namers: Memo<TypeId, Rc<[FnId]>>,
    carriers: Memo<TypeId, Rc<[FnId]>>,
    fates: Memo<(FnId, Id), Fate>,
    guards: Memo<FnId, Rc<[(Id, Point<'p>)]>>,
    /// The calls of each closure, and the sends that feed each read.
    invocations: Memo<Point<'p>, Rc<[Point<'p>]>>,
    contents: Memo<(Point<'p>, Following), Rc<[Point<'p>]>>,
    returners: Memo<(FnId, Id), Rc<[FnId]>>,
    routines: Memo<Point<'p>, Rc<[Point<'p>]>>,
    trees: Memo<FnId, Option<Arc<Body>>>,
}

impl<'p> Analysis<'p> {
    pub fn new(types: Types<'p>) -> Self {
        let (frames, mentions, fates, guards, invocations, contents, returners, routines) = Default::default();
        let (program, graphs) = (types.program, Graphs::new(types));
        Analysis {
            program,
            graphs,
            arena: Arena::new(),
            open_frames: vec![OnceCell::new(); program.function_count()],
            meanings: Memo::default(),
            declarations: OnceCell::new(),
            field_users: Memo::default(),
            namers: Memo::default(),
            carriers: Memo::default(),
            trees: Memo::default(),
            frames,
            mentions,
            fates,
            guards,
            invocations,
            contents,
            returners,
            routines,
        }
    }

    /// For the few questions about how code is laid out, which a graph does not say.
    pub fn tree(&self, function: Func<'p>) -> Option<Arc<Body>> {
        self.trees.get(function.id, || function.body().ok())
    }

    pub fn types(&self) -> &Types<'p> {
        &self.graphs.types
    }
}

/// `None` where a value would hold itself, which only an imprecise step can bring about.
fn within(path: &Path, key: Key) -> Option<Path> {
    let repeats = path.iter().filter(|it| **it == key).count();
    (repeats < if matches!(key, Key::Field(_)) { 1 } else { 3 }).then(|| {
        let mut longer = Path::from_slice(path);
        longer.push(key);
        longer
    })
}

fn inside(path: &Path, key: Key) -> Option<Path> {
    path.split_last().filter(|(last, _)| **last == key).map(|(_, rest)| Path::from_slice(rest))
}
