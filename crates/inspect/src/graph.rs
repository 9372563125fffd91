//! An entry point as one graph of scalar values, with no calls and no local variables.

use std::collections::HashMap;

use spirv::BuiltIn;

use crate::alu::{Alu, Operation};
use crate::module::Site;

/// An index into [`Graph::nodes`]. Operands come before their users, but for those of a `Phi`.
pub(crate) type Value = u32;
pub(crate) type BlockId = usize;
/// An index into [`Graph::spaces`].
pub(crate) type SpaceId = usize;

/// The constant 0 of any type, which also stands in for an absent operand.
pub(crate) const ZERO: Value = 0;

/// One component of a stage's interface.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Port {
    BuiltIn(BuiltIn, u32),
    Location { location: u32, component: u32, is_flat: bool },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Class {
    Storage,
    /// Uniform buffers and immediates.
    Constant,
    Workgroup,
    /// An invocation's own variable that cannot stay in registers.
    Private,
    Texture,
}

/// A variable in memory.
#[derive(Clone, Debug)]
pub(crate) struct Space {
    pub class: Class,
    pub name: Option<String>,
    /// The group and the binding.
    pub binding: Option<(u32, u32)>,
    /// The size of a workgroup or private variable.
    pub bytes: u64,
}

/// A scalar at `offset` from the address that is the node's first operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Cell {
    pub space: SpaceId,
    pub offset: u64,
    pub bytes: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Update {
    Read,
    Exchange,
    CompareExchange,
    With(Alu),
}

/// An operation that looks at other lanes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Across {
    /// The first operand, in the lane that the second names.
    Shuffle,
    First,
    Ballot,
    /// Over the lanes that the second operand has as a mask. The third is the result for none.
    Fold(Operation),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Kind {
    Constant(u64),
    Input(Port),
    /// The elements of an array that runs from `offset` to the end of a buffer.
    Length {
        space: SpaceId,
        offset: u64,
        stride: u64,
    },
    /// A texture's size along an axis.
    Extent {
        space: SpaceId,
        axis: u8,
    },
    Compute(Operation),
    /// Set by the edges into its block.
    Phi,
    /// The second operand is whatever last may have changed the space.
    Load(Cell),
    /// The second operand is the value.
    Store(Cell),
    /// With the value, and what it is compared with.
    Atomic(Cell, Update),
    /// Holds an index against a length, just where the source makes the access.
    Check {
        space: SpaceId,
        is_store: bool,
        is_signed: bool,
    },
    /// Marks where the source reads workgroup memory. The second operand is the `Load`, which may move.
    Watch(Cell),
    Barrier {
        waits: bool,
        orders: bool,
    },
    Across(Across),
    /// At whole coordinates. The third operand keeps whatever else the access needs.
    Texture {
        space: SpaceId,
        is_store: bool,
    },
    /// A channel of the texel at whole coordinates. The third operand is the `Texture` access.
    Texel {
        space: SpaceId,
        channel: u8,
    },
    Output(Port),
    Discard,
    /// A place in the order of accesses, and no more.
    Nothing,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Node {
    pub kind: Kind,
    pub operands: [Value; 3],
    pub block: BlockId,
    pub site: Site,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Edge {
    pub to: BlockId,
    /// Each `Phi`, and its value on this edge.
    pub moves: Vec<(Value, Value)>,
}

/// Blocks come after all that lead to them, but for the way back from the last block of a loop.
#[derive(Clone, Debug, Default)]
pub(crate) struct Block {
    /// The last block that every way here passes through.
    pub dominator: BlockId,
    /// How many loops it is in.
    pub depth: u32,
    /// With a condition, the first edge is for true and the second for false.
    pub edges: Vec<Edge>,
    pub condition: Option<(Value, Site)>,
    /// The statements that it stands for, whether or not anything is left of them.
    pub sites: Vec<Site>,
    /// The turns of loops that end in it.
    pub turns: u32,
}

#[derive(Debug, Default)]
pub(crate) struct Graph {
    pub nodes: Vec<Node>,
    pub blocks: Vec<Block>,
    pub spaces: Vec<Space>,
    /// Whether each loop has wgpu's guard, which costs instructions and keeps it from being unrolled.
    pub has_guarded_loops: bool,
    /// Where new nodes go.
    pub current: BlockId,
    pub site: Site,
    known: HashMap<(Kind, [Value; 3]), Value>,
}

impl Graph {
    pub fn new() -> Self {
        let mut graph = Self { blocks: vec![Block::default()], ..Self::default() };
        graph.constant(0);
        graph
    }

    pub fn node(&self, value: Value) -> Node {
        self.nodes[value as usize]
    }

    pub fn push(&mut self, kind: Kind, operands: [Value; 3]) -> Value {
        self.nodes.push(Node { kind, operands, block: self.current, site: self.site });
        self.nodes.len() as Value - 1
    }

    /// An equal node that has been computed on every way here.
    pub fn find(&self, kind: Kind, operands: [Value; 3]) -> Option<Value> {
        let found = self.known.get(&(kind, operands)).copied();
        found.filter(|&found| self.dominates(self.node(found).block, self.current))
    }

    /// The node, unless an equal one has been computed on every way here.
    pub fn share(&mut self, kind: Kind, operands: [Value; 3]) -> Value {
        self.find(kind, operands).unwrap_or_else(|| {
            let value = self.push(kind, operands);
            self.known.insert((kind, operands), value);
            value
        })
    }

    /// A node that is known from the start.
    pub fn leaf(&mut self, kind: Kind) -> Value {
        let current = std::mem::take(&mut self.current);
        let value = self.share(kind, [ZERO; 3]);
        self.current = current;
        value
    }

    pub fn constant(&mut self, bits: u64) -> Value {
        self.leaf(Kind::Constant(bits))
    }

    pub fn as_constant(&self, value: Value) -> Option<u64> {
        match self.node(value).kind {
            Kind::Constant(bits) => Some(bits),
            _ => None,
        }
    }

    /// The operands of a value, if `alu` computes it.
    pub fn as_result_of(&self, alu: Alu, value: Value) -> Option<[Value; 3]> {
        let node = self.node(value);
        matches!(node.kind, Kind::Compute(it) if it.alu == alu).then_some(node.operands)
    }

    pub fn dominates(&self, upper: BlockId, mut lower: BlockId) -> bool {
        while upper > 0 && lower > upper {
            lower = self.blocks[lower].dominator;
        }
        upper == 0 || lower == upper
    }

    pub fn common_dominator(&self, mut a: BlockId, mut b: BlockId) -> BlockId {
        while a != b {
            (a, b) = (a.min(b), self.blocks[a.max(b)].dominator);
        }
        a
    }
}

impl Port {
    /// What an output and the input that it feeds have in common.
    pub fn unqualified(self) -> Self {
        match self {
            Self::Location { location, component, .. } => {
                Self::Location { location, component, is_flat: false }
            }
            built_in => built_in,
        }
    }
}
