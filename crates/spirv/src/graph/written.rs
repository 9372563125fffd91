//! The nodes that only a graph of the code as it is written has. They keep whole what a compiler
//! would take apart, and may have any number of operands.

use spirv::GlslStd450Op;

use super::node::{NodeId, SpaceId, Update};

#[derive(Clone, Debug)]
pub enum Written {
    /// One component of a function of `GLSL.std.450`.
    Function(GlslStd450Op, Vec<NodeId>),
    /// Something that is computed from these nodes, in a way that is not followed.
    Unknown(Vec<NodeId>),
    /// What a local variable with computed indexes holds: any one of these.
    AnyOf(Vec<NodeId>),
    /// The one of a vector's components that the node's first operand picks.
    Component(Vec<NodeId>),
    /// One load, store or atomic operation of the source. An atomic's result is this node.
    Access(Access),
    /// One scalar that a load gives.
    Loaded(Address),
    TextureAccess(TextureAccess),
    /// One channel of what the `TextureAccess` in the node's first operand reads.
    Channel(u8),
}

/// The place at `offset` bytes plus each subscript's index times its stride.
#[derive(Clone, Debug)]
pub struct Address {
    pub space: SpaceId,
    pub offset: u64,
    pub subscripts: Vec<Subscript>,
}

/// An index into an array.
#[derive(Clone, Copy, Debug)]
pub struct Subscript {
    pub index: NodeId,
    pub stride: u64,
    /// None for an array that runs to the end of its buffer.
    pub length: Option<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    Read,
    /// A read of a texture through a sampler.
    Sample,
    Write,
    Atomic(Update),
}

#[derive(Clone, Debug)]
pub struct Access {
    pub address: Address,
    pub purpose: Purpose,
    /// What is written.
    pub values: Vec<NodeId>,
}

#[derive(Clone, Debug)]
pub struct TextureAccess {
    pub space: SpaceId,
    pub coordinates: Vec<NodeId>,
    pub purpose: Purpose,
    /// What is written.
    pub values: Vec<NodeId>,
    /// The level of detail, or a bias to it.
    pub level: Option<NodeId>,
    pub has_gradients: bool,
}

impl Written {
    /// The nodes that it holds, besides the operands of its own node.
    pub fn operands(&self) -> Vec<NodeId> {
        let indexes = |address: &Address| {
            address.subscripts.iter().map(|subscript| subscript.index).collect::<Vec<_>>()
        };
        match self {
            Self::Function(_, nodes)
            | Self::Unknown(nodes)
            | Self::AnyOf(nodes)
            | Self::Component(nodes) => nodes.clone(),
            Self::Access(access) => [&indexes(&access.address)[..], &access.values].concat(),
            Self::Loaded(address) => indexes(address),
            Self::TextureAccess(access) => {
                [&access.coordinates, &access.values, access.level.as_slice()].concat()
            }
            Self::Channel(_) => Vec::new(),
        }
    }
}
