//! A function's body as a flat tree that owns its data. Shared borrows, casts and parentheses are left out.

use crate::base::{Name, Range};
use crate::syntax::outline::{Path, TypeExpr};

pub type NodeId = u32;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct LocalId(pub u32);

#[derive(Debug, Default)]
pub struct Body {
    /// The last node is the root, a [`Kind::Function`].
    pub nodes: Vec<Node>,
    pub locals: Vec<Name>,
    /// The statements, arms and fields that a directive can cover, if they were asked for.
    pub extents: Vec<Range>,
    /// It depends on the definitions of macros, which may be in other files.
    pub has_expansions: bool,
    /// The written type of a pattern, or the first type argument of a call. Sorted by node.
    pub annotations: Vec<(NodeId, TypeExpr)>,
    children: Vec<NodeId>,
}

#[derive(Debug)]
pub struct Node {
    pub kind: Kind,
    /// The one token that stands for the node, such as a method's name.
    pub range: Range,
    /// The root is its own parent.
    pub parent: NodeId,
    children: std::ops::Range<u32>,
}

/// Each comment lists the children.
#[derive(Debug, PartialEq)]
pub enum Kind {
    /// Stands in for a child that was not written, and for `_`.
    Absent,
    /// Syntax that no rule tells apart; any children.
    Opaque,
    Int(u64),
    Float(f64),
    Bool(bool),
    Text,
    Local(LocalId),
    Path(Path),
    /// base
    Field(Name),
    /// base, index
    Index,
    /// items; also a pattern
    Tuple,
    /// items; also a slice pattern
    List,
    /// members, then the base of `..base`
    Struct(Path),
    /// value; in a struct literal or pattern
    Member(Name),
    /// arguments
    Call(Path),
    /// receiver, arguments
    Method(Name),
    /// callee, arguments
    Invoke,
    /// arguments
    Macro(Name),
    /// operand
    Await,
    /// operand
    Try,
    /// operand
    Not,
    /// operand
    Dereference,
    /// operand; `&mut`
    Lend,
    /// a loop or a block
    Labelled(Name),
    /// left, right
    Binary(Operator),
    /// target, value
    Assign,
    /// target, value; `+=` and its kin
    Update(Operator),
    /// start, end
    Range {
        inclusive: bool,
    },
    /// statements
    Block {
        has_tail: bool,
    },
    /// block
    Unsafe,
    /// value, pattern, else; also `if let` and `matches!`
    Let,
    /// condition, then, else
    If,
    /// scrutinee, arms
    Match,
    /// pattern, guard, body
    Arm,
    /// body
    Loop,
    /// condition, body
    While,
    /// iterator, pattern, body
    For,
    /// branches
    Select,
    /// future, pattern, precondition, body
    Branch,
    /// parameters, body
    Closure,
    /// parameters, body
    Function,
    /// block
    Async,
    /// value
    Return,
    /// value
    Break(Option<Name>),
    /// value
    Yield,
    Continue(Option<Name>),
    /// sub-pattern, if any
    Bind(LocalId),
    /// members, or the patterns of a tuple variant
    Destructure(Path),
    /// patterns
    Alternatives,
    /// `..` in a pattern
    Rest,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    ShiftLeft,
    Equal,
    NotEqual,
    Less,
    AtMost,
    Greater,
    AtLeast,
    /// `cmp`, which tells both equality and order.
    Compare,
    And,
    Or,
    Other,
}

impl Operator {
    pub fn is_equality(self) -> bool {
        matches!(self, Operator::Equal | Operator::NotEqual | Operator::Compare)
    }

    pub fn is_ordering(self) -> bool {
        matches!(self, Operator::Less | Operator::AtMost | Operator::Greater | Operator::AtLeast | Operator::Compare)
    }
}

impl Body {
    pub(super) fn with_capacity(nodes: usize, has_expansions: bool) -> Body {
        Body {
            nodes: Vec::with_capacity(nodes),
            children: Vec::with_capacity(nodes),
            has_expansions,
            ..Body::default()
        }
    }

    pub(super) fn push(&mut self, kind: Kind, range: Range, children: &[NodeId]) -> NodeId {
        let id = self.nodes.len() as NodeId;
        for &child in children {
            self.nodes[child as usize].parent = id;
        }
        let start = self.children.len() as u32;
        self.children.extend_from_slice(children);
        self.nodes.push(Node { kind, range, parent: id, children: start..self.children.len() as u32 });
        id
    }

    pub fn node(&self, id: NodeId) -> &Node {
        &self.nodes[id as usize]
    }

    pub fn root(&self) -> NodeId {
        self.nodes.len() as NodeId - 1
    }

    pub fn children(&self, id: NodeId) -> &[NodeId] {
        let range = &self.node(id).children;
        &self.children[range.start as usize..range.end as usize]
    }

    pub fn annotation(&self, id: NodeId) -> Option<&TypeExpr> {
        let index = self.annotations.binary_search_by_key(&id, |(node, _)| *node).ok()?;
        Some(&self.annotations[index].1)
    }

    /// The places whose lines may hold a comment about the node at `range`: its own, those of the earlier links of
    /// its chain, and those of the statements around it.
    pub fn surroundings(&self, range: Range) -> Vec<Range> {
        let start = self.nodes.iter().position(|node| node.range == range).map(|it| it as NodeId);
        let around = std::iter::successors(start, |&id| Some(self.node(id).parent).filter(|&parent| parent != id));
        let around = around.filter(|&id| !matches!(self.node(id).kind, Kind::Function | Kind::Block { .. }));
        let leftmost = |&id: &NodeId| match self.node(id).kind {
            Kind::Method(_) | Kind::Await | Kind::Try | Kind::Field(_) | Kind::Assign | Kind::Arm | Kind::Binary(_) => {
                self.children(id).first().copied()
            }
            _ => None,
        };
        let links = around.flat_map(|id| std::iter::successors(Some(id), leftmost));
        links.map(|id| self.node(id).range).filter(|it| it.start <= range.start).collect()
    }
}
