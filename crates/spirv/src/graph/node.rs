//! One scalar value or one effect, and the variables that it may touch.

use std::ops::{Index, IndexMut};

use spirv::BuiltIn;

use crate::alu::{Alu, Operation};
use crate::sources::Site;

/// A node of a graph. Operands come before their users, but for those of a `Phi`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NodeId(pub(super) u32);

/// The constant 0 of any type, which also stands in for an absent operand.
pub const ZERO: NodeId = NodeId(0);

/// An index into a graph's blocks. Their order is one in which they can run.
pub type BlockId = usize;
/// An index into a graph's spaces.
pub type SpaceId = usize;

/// One `T` for each node of a graph.
#[derive(Clone, Debug)]
pub struct PerNode<T>(pub(super) Vec<T>);

impl<T> PerNode<T> {
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (NodeId, &T)> {
        self.0.iter().enumerate().map(|(index, item)| (NodeId(index as u32), item))
    }

    pub fn map<U>(&self, function: impl FnMut(&T) -> U) -> PerNode<U> {
        PerNode(self.0.iter().map(function).collect())
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }
}

impl<T> Index<NodeId> for PerNode<T> {
    type Output = T;

    fn index(&self, node: NodeId) -> &T {
        &self.0[node.0 as usize]
    }
}

impl<T> IndexMut<NodeId> for PerNode<T> {
    fn index_mut(&mut self, node: NodeId) -> &mut T {
        &mut self.0[node.0 as usize]
    }
}

/// One component of a stage's interface.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Port {
    BuiltIn(BuiltIn, u32),
    Location { location: u32, component: u32, is_flat: bool },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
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
pub struct Space {
    pub class: Class,
    pub name: Option<String>,
    /// The group and the binding.
    pub binding: Option<(u32, u32)>,
    /// The size of a workgroup or private variable.
    pub bytes: u64,
}

/// A scalar at `offset` from the address that is the node's first operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Cell {
    pub space: SpaceId,
    pub offset: u64,
    pub bytes: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Update {
    Read,
    Exchange,
    CompareExchange,
    With(Alu),
}

/// An operation that looks at other lanes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Across {
    /// The first operand, in the lane that the second names.
    Shuffle,
    First,
    Ballot,
    /// Over the lanes that the second operand has as a mask. The third is the result for none.
    Fold(Operation),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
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
    /// Only in a graph of the code as it is written. It is an index into the graph's `written`.
    Written(usize),
}

#[derive(Clone, Copy, Debug)]
pub struct Node {
    pub kind: Kind,
    pub operands: [NodeId; 3],
    pub block: BlockId,
    pub site: Site,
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
