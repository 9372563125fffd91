//! One scalar value or one effect, and the variables that it may touch.

use std::ops::{Index, IndexMut};

use spirv::BuiltIn;

use crate::alu::{Alu, Operation};
use crate::domain::Domain;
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

/// A variable in memory. Variables at one binding are views of one space.
#[derive(Clone, Debug)]
pub struct Space {
    pub class: Class,
    pub name: Option<String>,
    /// The group and the binding.
    pub binding: Option<(u32, u32)>,
    /// The size of a workgroup or private variable.
    pub bytes: u64,
    /// The offset and the stride of the array that it is or ends in. None if it has several views.
    pub array: Option<(u64, u64)>,
    /// Whether a workgroup or private variable may be read before it has been written as a whole.
    pub may_be_unwritten: bool,
}

/// The memory in which a barrier or a fence puts the accesses before it ahead of those after it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Ordered {
    pub workgroup: bool,
    pub storage: bool,
}

impl std::ops::BitOr for Ordered {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self {
            workgroup: self.workgroup || other.workgroup,
            storage: self.storage || other.storage,
        }
    }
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
    /// One of the four words of a mask of the lanes in which the first operand holds.
    Ballot {
        word: u8,
    },
    /// The second operand is the result for no lanes.
    Fold(Operation, Span),
}

/// The lanes that a fold takes in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Span {
    /// Those in the same aligned run of this many.
    Cluster(u8),
    /// Those up to the lane itself, with it or without it.
    Inclusive,
    Exclusive,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Constant(u64),
    Input(Port),
    /// What a variable in registers holds until it is set. `variable` is an index into the graph's
    /// `unset_variables`.
    Unset {
        variable: usize,
        bits: u8,
    },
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
    /// Marks where the source needs all four fragments of a quad, to compute the first operand. That
    /// node may move, and this one does not.
    Derivative,
    /// Marks where the source has an instruction that is not defined for all operands. The first
    /// operand is its result, and the others are its own two.
    Operands(Domain),
    /// It waits for the whole workgroup, or else only for the subgroup.
    Barrier {
        waits: bool,
        orders: Ordered,
    },
    /// Orders memory at the next barrier, or against the atomic operations before and after it.
    Fence(Ordered),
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
    /// A helper goes on beside its quad, so that derivatives stay defined.
    Discard {
        stays_as_helper: bool,
    },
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
