//! The nodes of a flow, and its accesses to buffers and textures.

use std::collections::HashMap;

pub type NodeId = usize;

/// What a layer or a mip level that the code picks is taken to stay below.
pub const LAYERS: u64 = 5;

/// A group and a binding. The immediates have none.
pub type Place = Option<(u32, u32)>;

#[derive(Clone, Debug, Default)]
pub struct Flow {
    pub nodes: Vec<Node>,
    pub touches: Vec<Touch>,
    /// Each index into an array of fixed length, in any address space, with that length.
    pub fixed_indexes: Vec<(NodeId, u64)>,
    /// The conditions that end loops.
    pub exits: Vec<NodeId>,
    /// Whether it samples at a level, a bias or a gradient of its own, other than level 0.
    pub picks_levels: bool,
    pub reads_instance: bool,
    known: HashMap<Node, NodeId>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Node {
    /// The bits of an `f64`.
    Constant(u64),
    /// The global invocation id, or a fragment's position, along an axis.
    Thread(usize),
    Local(usize),
    Group(usize),
    Groups(usize),
    /// The length of a buffer's runtime-sized array.
    Length(Place),
    /// A texture's width, height, or depth or layers.
    Side(Place, usize),
    /// The scalar at `offset` bytes plus each index times its stride.
    Load {
        place: Place,
        offset: u64,
        indexes: Vec<(NodeId, u64)>,
    },
    /// What an atomic operation returns, which depends on the order of the threads.
    AtomicResult,
    Apply(Operation, Vec<NodeId>),
    /// Any one of these.
    Merge(Vec<NodeId>),
    /// A variable that a loop changes.
    Counter {
        start: NodeId,
        next: NodeId,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operation {
    Add,
    Subtract,
    Multiply,
    /// Of integers, rounding down.
    Divide,
    /// Of floats.
    Ratio,
    Remainder,
    ShiftLeft,
    ShiftRight,
    And,
    Or,
    Xor,
    Not,
    Min,
    Max,
    Less,
    Equal,
    /// A condition, the value if it holds, and the value if not.
    Select,
    /// From a float to an integer.
    Truncate,
    /// A root, logarithm or power, whose first operand must not be negative.
    Root,
    Exponential,
    Other,
}

/// One access to a buffer or a texture.
#[derive(Clone, Debug, PartialEq)]
pub struct Touch {
    pub place: Place,
    pub offset: u64,
    /// The index into a runtime-sized array, or a texel's coordinates.
    pub position: Vec<NodeId>,
    /// Every index on the way, into arrays of fixed length too.
    pub indexes: Vec<NodeId>,
    pub effect: Effect,
    /// What is written.
    pub values: Vec<NodeId>,
    /// The branches taken to get here, and which way each went.
    pub conditions: Vec<(NodeId, bool)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    Read,
    Write,
    /// An atomic minimum or `and`, which does nothing to a zero.
    AtomicLower,
    Atomic,
}

impl Flow {
    pub fn constant(&self, node: NodeId) -> Option<f64> {
        match self.nodes[node] {
            Node::Constant(bits) => Some(f64::from_bits(bits)),
            _ => None,
        }
    }

    pub fn find(&self, node: &Node) -> Option<NodeId> {
        self.known.get(node).copied()
    }

    pub(super) fn number(&mut self, value: f64) -> NodeId {
        self.add(Node::Constant(value.to_bits()))
    }

    /// Equal nodes are one node.
    pub(super) fn add(&mut self, node: Node) -> NodeId {
        *self.known.entry(node).or_insert_with_key(|node| {
            self.nodes.push(node.clone());
            self.nodes.len() - 1
        })
    }

    /// A node that is completed later, and so is shared with no other.
    pub(super) fn add_open(&mut self, node: Node) -> NodeId {
        self.nodes.push(node);
        self.nodes.len() - 1
    }

    fn operands(&self, node: NodeId, wanted: Operation) -> Option<&[NodeId]> {
        match &self.nodes[node] {
            Node::Apply(operation, operands) if *operation == wanted => Some(operands),
            _ => None,
        }
    }

    /// Spells a shift by a constant as a product or a quotient, and a remainder as one. It also takes
    /// out the clamp that naga puts before a conversion to an integer.
    pub(super) fn apply(&mut self, operation: Operation, operands: &[NodeId]) -> NodeId {
        use Operation::*;
        let second = operands.get(1).and_then(|&node| self.constant(node));
        match (operation, operands, second) {
            (ShiftLeft | ShiftRight, &[value, _], Some(bits)) => {
                let factor = self.number(2_f64.powi(bits as i32));
                let operation = if operation == ShiftLeft { Multiply } else { Divide };
                return self.apply(operation, &[value, factor]);
            }
            (Min | Max, &[value, _], Some(bound)) if bound.abs() > 2e9 => return value,
            (Select, &[_, yes, no], _) if yes == no => return yes,
            (Subtract, &[value, product], _) => {
                if let Some(&[a, b]) = self.operands(product, Multiply)
                    && let Some(&[dividend, divisor]) =
                        self.operands(a, Divide).or(self.operands(b, Divide))
                    && dividend == value
                    && [a, b].contains(&divisor)
                {
                    return self.apply(Remainder, &[value, divisor]);
                }
            }
            _ => {}
        }
        self.add(Node::Apply(operation, operands.to_vec()))
    }
}
