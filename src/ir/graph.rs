//! A node is both a value and a step. Nodes are in the order in which they run, but for the edges that close loops.

use std::fmt;
use std::sync::OnceLock;

use smallvec::SmallVec;

use crate::base::{Name, Range, exact};
use crate::hir::{FieldId, FnId, TypeId};
use crate::knowledge::{Case, Effect, Ty};
use crate::syntax::outline::Word;
use crate::syntax::tree::Operator;

pub type Id = u32;

/// The function's entry, which also stands for `()` and for "none".
pub const NOTHING: Id = 0;

pub type Ids = SmallVec<[Id; 4]>;

/// One step from a value to a part of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Key {
    Field(FieldId),
    /// Of a type that is out of sight.
    Named(Word),
    Nth(u32),
    /// In a container or an iterator.
    Element,
    /// Of a future.
    Output,
    /// Of a closure.
    Result,
    Error,
    /// As in `..base`.
    Rest,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Literal {
    Int(u64),
    Float(f64),
    Bool(bool),
    Other,
}

/// Each comment lists the operands.
#[derive(Debug, PartialEq)]
pub enum Op {
    /// The start of a routine: the function itself, a closure or an async block. Its parameters follow.
    Entry {
        exit: Id,
        is_async: bool,
    },
    /// The value for each edge into it.
    Exit,
    /// The value for each edge into it.
    Merge,
    /// What a `for` goes through. Its last node is `end`.
    Loop {
        end: Id,
    },
    /// The edge back to a loop's head.
    Next(Id),
    /// value
    Return,
    /// value
    Break,
    Panic,
    /// The test that has this result on this edge.
    When(bool),
    Parameter(u32),
    Literal(Literal),
    /// A constant, static or function, by name.
    Item(FnId),
    /// first value
    Local {
        scope_end: Id,
    },
    /// target, value
    Assign,
    /// target, amount
    Update(Operator),
    /// base
    Field(Key),
    /// value; in a struct literal
    Member,
    /// a part for each key
    Make {
        variant: Option<(TypeId, u32)>,
        keys: Box<[Key]>,
    },
    /// value
    Wrap(Case),
    /// value
    Unwrap(Case),
    /// value, and anything that it was computed with
    Pass,
    /// value
    Copy,
    /// value; `&mut`
    Lend,
    /// value
    Is(Case),
    /// value
    Not,
    /// left, right
    Binary(Operator),
    /// start, end
    Range {
        inclusive: bool,
    },
    /// A closure or async block as a value, by its entry.
    Routine(Id),
    /// arguments
    Call(SmallVec<[FnId; 4]>),
    /// callee, arguments
    Invoke,
    /// future
    Await,
    /// the future that won a `select!`
    Output,
    Effect(Effect),
    /// A call of which only the name is known: receiver, if any, and arguments.
    Foreign {
        is_method: bool,
    },
    /// any
    Opaque,
}

#[derive(Debug)]
pub struct Node {
    pub op: Op,
    /// Of the callee, local, field or variant.
    pub name: Name,
    pub operands: Ids,
    pub before: Ids,
    pub range: Range,
    pub ty: Ty,
    /// The entry of its routine.
    pub routine: Id,
    /// The innermost loop around it in that routine.
    pub turn: Id,
    /// The last node that every way to it passes. A routine counts as run where it is written.
    pub dominator: Id,
    /// The nearest `When` among its dominators.
    pub guard: Id,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Mention {
    Function(FnId),
    Field(FieldId),
    Variant(TypeId, u32),
}

/// For each node, a list of others.
struct Lists {
    starts: Vec<u32>,
    ids: Vec<Id>,
}

impl Lists {
    fn new(nodes: usize, pairs: impl DoubleEndedIterator<Item = (Id, Id)> + Clone) -> Lists {
        let mut starts = vec![0; nodes + 1];
        pairs.clone().for_each(|(from, _)| starts[from as usize] += 1);
        (1..=nodes).for_each(|index| starts[index] += starts[index - 1]);
        let mut ids = vec![NOTHING; starts[nodes] as usize];
        for (from, to) in pairs.rev() {
            starts[from as usize] -= 1;
            ids[starts[from as usize] as usize] = to;
        }
        Lists { starts, ids }
    }

    fn of(&self, id: Id) -> &[Id] {
        &self.ids[self.starts[id as usize] as usize..self.starts[id as usize + 1] as usize]
    }
}

/// Most graphs are only passed through, so each table is made when it is first asked for.
pub struct Graph {
    pub nodes: Box<[Node]>,
    after: OnceLock<Lists>,
    users: OnceLock<Lists>,
    assignments: OnceLock<Lists>,
    /// Each node's interval in a walk of the dominator tree.
    dominated: OnceLock<Vec<(u32, u32)>>,
    last_uses: OnceLock<Vec<Id>>,
    mentions: OnceLock<Vec<(Mention, Id)>>,
}

impl Graph {
    pub(super) fn new(mut nodes: Vec<Node>) -> Graph {
        let (after, users, assignments, dominated, last_uses, mentions) = Default::default();
        Graph { nodes: exact(nodes.drain(..)).into(), after, users, assignments, dominated, last_uses, mentions }
    }

    fn all(&self) -> impl DoubleEndedIterator<Item = (Id, &Node)> + Clone {
        self.nodes.iter().enumerate().map(|(id, node)| (id as Id, node))
    }

    pub fn after(&self, id: Id) -> &[Id] {
        let lists = self.after.get_or_init(|| {
            let forward = self.all().flat_map(|(id, node)| node.before.iter().map(move |&before| (before, id)));
            let back =
                self.all().filter_map(|(id, node)| if let Op::Next(head) = node.op { Some((id, head)) } else { None });
            Lists::new(self.nodes.len(), forward.chain(back))
        });
        lists.of(id)
    }

    pub fn users(&self, id: Id) -> &[Id] {
        let lists = self.users.get_or_init(|| {
            let uses = self.all().flat_map(|(id, node)| node.operands.iter().map(move |&operand| (operand, id)));
            Lists::new(self.nodes.len(), uses.filter(|it| it.0 != NOTHING))
        });
        lists.of(id)
    }

    /// For a local, the steps that change it.
    pub fn assignments(&self, id: Id) -> &[Id] {
        if !matches!(self.nodes[id as usize].op, Op::Local { .. }) {
            return &[];
        }
        let lists = self.assignments.get_or_init(|| {
            let changes = self.all().filter(|(_, node)| matches!(node.op, Op::Assign | Op::Update(_)));
            Lists::new(self.nodes.len(), changes.map(|(id, node)| (node.operands[0], id)))
        });
        lists.of(id)
    }

    pub fn dominates(&self, first: Id, second: Id) -> bool {
        let intervals = self.dominated.get_or_init(|| dominated(&self.nodes));
        let ((start, size), (inner, _)) = (intervals[first as usize], intervals[second as usize]);
        (start..start + size).contains(&inner)
    }

    /// The last node that can depend on which case a value is.
    pub fn last_use(&self, id: Id) -> Id {
        self.last_uses.get_or_init(|| last_uses(&self.nodes))[id as usize]
    }

    pub fn mentioning(&self, mention: Mention) -> impl Iterator<Item = Id> {
        let all = self.mentions.get_or_init(|| {
            let mut all = Vec::new();
            self.all().for_each(|(id, node)| node.op.mentions(|mention| all.push((mention, id))));
            all.sort_unstable();
            all
        });
        let from = &all[all.partition_point(|(own, _)| *own < mention)..];
        from.iter().take_while(move |(own, _)| *own == mention).map(|(_, id)| *id)
    }
}

impl Op {
    fn mentions(&self, mut note: impl FnMut(Mention)) {
        match self {
            Op::Item(item) => note(Mention::Function(*item)),
            Op::Call(targets) => targets.iter().for_each(|it| note(Mention::Function(*it))),
            Op::Field(Key::Field(field)) => note(Mention::Field(*field)),
            Op::Is(Case::Variant(ty, index)) => note(Mention::Variant(*ty, *index)),
            Op::Make { variant: Some((ty, index)), keys } => {
                note(Mention::Variant(*ty, *index));
                keys.iter().for_each(|key| {
                    if let Key::Field(field) = key {
                        note(Mention::Field(*field))
                    }
                });
            }
            _ => {}
        }
    }

    /// Whether its value is that of its first operand.
    pub fn is_transparent(&self) -> bool {
        matches!(self, Op::Pass | Op::Member | Op::Copy | Op::Lend | Op::Local { .. } | Op::Return | Op::Break)
            || matches!(self, Op::Effect(Effect::Lock | Effect::Share))
    }
}

fn dominated(nodes: &[Node]) -> Vec<(u32, u32)> {
    let mut intervals = vec![(0, 1); nodes.len()];
    (1..nodes.len()).rev().for_each(|id| intervals[nodes[id].dominator as usize].1 += intervals[id].1);
    let mut free = vec![1; nodes.len()];
    for id in 1..nodes.len() {
        let parent = nodes[id].dominator as usize;
        (intervals[id].0, free[id]) = (free[parent], free[parent] + 1);
        free[parent] += intervals[id].1;
    }
    intervals
}

fn last_uses(nodes: &[Node]) -> Vec<Id> {
    let mut last: Vec<Id> = (0..nodes.len() as Id).collect();
    for (id, node) in nodes.iter().enumerate().rev() {
        let keeps_case = matches!(node.op, Op::Await | Op::Wrap(_) | Op::Unwrap(_) | Op::Is(_) | Op::Not | Op::Output)
            || matches!(
                node.op,
                Op::Field(Key::Nth(_))
                    | Op::Effect(Effect::Join | Effect::BlockOn | Effect::Get)
                    | Op::Make { variant: None, .. }
                    | Op::Binary(_)
            );
        let mut until = if keeps_case || node.op.is_transparent() { last[id] } else { id as Id };
        for &operand in &node.operands {
            let mut turn = node.turn;
            while turn > operand {
                until = until.max(if let Op::Loop { end } = nodes[turn as usize].op { end } else { until });
                turn = nodes[turn as usize].turn;
            }
            last[operand as usize] = last[operand as usize].max(until);
        }
    }
    last
}

impl fmt::Display for Graph {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.nodes.iter().enumerate().try_for_each(|(id, Node { op, name, operands, before, ty, .. })| {
            writeln!(
                f,
                "{id:4} after {before:?}: {op:?} {name} {operands:?}: {:?}{}",
                ty.head,
                "?".repeat(ty.layers.into())
            )
        })
    }
}
