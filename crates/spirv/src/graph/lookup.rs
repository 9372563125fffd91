//! All the operands of a read from a texture, of which its node has only the nearest texel's place.

use super::node::NodeId;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fetch {
    /// One texel, at whole coordinates and a whole level.
    Texel,
    Sample,
    /// One channel of four texels.
    Gather {
        channel: NodeId,
    },
}

/// An operand that the instruction lacks is 0.
#[derive(Clone, Debug)]
pub struct Lookup {
    pub fetch: Fetch,
    /// With the layer last, if there is one.
    pub coordinates: Vec<NodeId>,
    /// What a projective sample divides its coordinates and its reference by.
    pub divisor: Option<NodeId>,
    /// In texels.
    pub offset: [NodeId; 3],
    pub level: NodeId,
    /// The depth that texels are compared with.
    pub reference: Option<NodeId>,
    /// A bias, gradients, the index of a sample and the like.
    pub others: Vec<NodeId>,
}
