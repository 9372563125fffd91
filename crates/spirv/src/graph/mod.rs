//! An entry point as one graph of scalar values, with no calls and no local variables.

mod lookup;
mod node;
mod written;

use std::collections::HashMap;
use std::ops::Range;

pub use self::lookup::{Fetch, Lookup};
pub use self::node::{
    Across, BlockId, Cell, Class, Kind, Node, NodeId, Ordered, PerNode, Port, Space, SpaceId, Span,
    Update, ZERO,
};
pub use self::written::{Access, Address, Purpose, Subscript, TextureAccess, Written};
use crate::alu::Alu;
use crate::sources::Site;
use crate::types::Number;

/// How far a graph departs from its source. Calls are inlined and constants folded in each.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    /// For reading. Every loop, branch and access stays, and an instruction that is not understood
    /// becomes a [`Written::Unknown`].
    AsWritten,
    /// For running, as a driver's compiler leaves it: arithmetic is simplified, what is repeated
    /// is shared, and short loops are unrolled.
    Compiled,
    /// The same, where wgpu guards each loop with a counter that keeps it from being unrolled.
    CompiledWithLoopGuards,
    /// The same as `Compiled`, by a compiler that keeps the code small and so unrolls less.
    CompiledCompactly,
    /// The same as `Compiled`, for subgroups of up to 128 lanes where the others have 32.
    CompiledForWideSubgroups,
}

#[derive(Clone, Debug, Default)]
pub struct Edge {
    pub to: BlockId,
    /// Each `Phi`, and its value on this edge.
    pub moves: Vec<(NodeId, NodeId)>,
}

/// Blocks come after all that lead to them, but for the way back from the last block of a loop.
#[derive(Clone, Debug, Default)]
pub struct Block {
    /// The last block that every way here passes through.
    pub dominator: BlockId,
    /// How many loops it is in.
    pub depth: u32,
    /// Whether it is where a loop goes on when it ends or breaks.
    pub follows_loop: bool,
    /// With a condition, the first edge is for true and the second for false.
    pub edges: Vec<Edge>,
    pub condition: Option<(NodeId, Site)>,
    /// The statements that it stands for, whether or not anything is left of them.
    pub sites: Vec<Site>,
    /// The turns of loops that end in it.
    pub turns: u32,
    /// How many dominators it has.
    height: usize,
    /// A dominator further up. These are Myers's skew-binary jump pointers, by which any dominator
    /// is found in logarithmic time.
    jump: BlockId,
}

#[derive(Clone, Debug)]
pub struct Graph {
    pub style: Style,
    pub nodes: PerNode<Node>,
    pub blocks: Vec<Block>,
    pub spaces: Vec<Space>,
    pub written: Vec<Written>,
    /// Whether [`Style::CompiledCompactly`] would keep a loop that is unrolled here.
    pub has_long_unrolled_loop: bool,
    /// For each `Texture` node that reads.
    pub lookups: HashMap<NodeId, Lookup>,
    /// The name of each variable that starts with no value.
    pub unset_variables: Vec<Option<String>>,
    /// Where new nodes go.
    pub(crate) current: BlockId,
    pub(crate) site: Site,
    known: HashMap<(Kind, [NodeId; 3]), NodeId>,
    /// The constants that have a type, by their bits and that type, and their values.
    typed_constants: HashMap<(u64, Number, u8), NodeId>,
    values: HashMap<NodeId, f64>,
}

impl Graph {
    pub(crate) fn new(style: Style) -> Self {
        let mut graph = Self {
            style,
            nodes: PerNode(Vec::new()),
            blocks: vec![Block::default()],
            spaces: Vec::new(),
            written: Vec::new(),
            has_long_unrolled_loop: false,
            lookups: HashMap::new(),
            unset_variables: Vec::new(),
            current: 0,
            site: Site::NONE,
            known: HashMap::new(),
            typed_constants: HashMap::new(),
            values: HashMap::new(),
        };
        graph.constant(0);
        graph
    }

    pub fn node(&self, id: NodeId) -> Node {
        self.nodes[id]
    }

    /// Whether a loop begins with this block.
    pub fn is_loop_header(&self, id: BlockId) -> bool {
        let block = &self.blocks[id];
        block.depth > self.blocks[block.dominator].depth
    }

    /// The blocks of each loop, with those of the loops inside it. An outer loop comes first.
    pub fn loops(&self) -> impl Iterator<Item = Range<BlockId>> {
        let blocks = &self.blocks;
        (0..blocks.len()).filter(|&id| self.is_loop_header(id)).map(|header| {
            let inside =
                blocks[header..].iter().take_while(|own| own.depth >= blocks[header].depth);
            header..header + inside.count()
        })
    }

    pub(crate) fn last_node(&self) -> NodeId {
        NodeId(self.nodes.count() as u32 - 1)
    }

    pub(crate) fn push(&mut self, kind: Kind, operands: [NodeId; 3]) -> NodeId {
        self.nodes.0.push(Node { kind, operands, block: self.current, site: self.site });
        self.last_node()
    }

    pub(crate) fn push_written(&mut self, written: Written, operand: NodeId) -> NodeId {
        self.written.push(written);
        self.push(Kind::Written(self.written.len() - 1), [operand, ZERO, ZERO])
    }

    /// A new node, unless an equal one has been computed on every way here.
    pub(crate) fn share(&mut self, kind: Kind, operands: [NodeId; 3]) -> NodeId {
        match self.known.get(&(kind, operands)) {
            Some(&found) if self.dominates(self.node(found).block, self.current) => found,
            _ => {
                let node = self.push(kind, operands);
                self.known.insert((kind, operands), node);
                node
            }
        }
    }

    /// A node that is known from the start.
    pub(crate) fn leaf(&mut self, kind: Kind) -> NodeId {
        let current = std::mem::take(&mut self.current);
        let node = self.share(kind, [ZERO; 3]);
        self.current = current;
        node
    }

    pub(crate) fn constant(&mut self, bits: u64) -> NodeId {
        self.leaf(Kind::Constant(bits))
    }

    /// A constant that remembers its value, and so is not shared with those of other types.
    pub(crate) fn typed_constant(&mut self, scalar: u64, number: Number, bits: u8) -> NodeId {
        *self.typed_constants.entry((scalar, number, bits)).or_insert_with(|| {
            let id = NodeId(self.nodes.count() as u32);
            let kind = Kind::Constant(scalar);
            self.nodes.0.push(Node { kind, operands: [ZERO; 3], block: 0, site: Site::NONE });
            self.values.insert(id, number.value(scalar, bits));
            id
        })
    }

    /// The bits of a constant.
    pub fn as_constant(&self, node: NodeId) -> Option<u64> {
        match self.node(node).kind {
            Kind::Constant(bits) => Some(bits),
            _ => None,
        }
    }

    /// The value of a constant that the source gives a type, in a graph of the code as it is written.
    pub fn as_number(&self, node: NodeId) -> Option<f64> {
        self.values.get(&node).copied()
    }

    /// The operands of a node, if `alu` computes it.
    pub fn as_result_of(&self, alu: Alu, node: NodeId) -> Option<[NodeId; 3]> {
        let Node { kind, operands, .. } = self.node(node);
        matches!(kind, Kind::Compute(operation) if operation.alu == alu).then_some(operands)
    }

    /// Adds a block, and makes it the current one.
    pub(crate) fn open_block(&mut self, dominator: BlockId, depth: u32) {
        let parent = &self.blocks[dominator];
        let near = &self.blocks[parent.jump];
        let far = &self.blocks[near.jump];
        let are_jumps_alike = parent.height - near.height == near.height - far.height;
        let jump = if are_jumps_alike { near.jump } else { dominator };
        let height = parent.height + 1;
        self.current = self.blocks.len();
        self.blocks.push(Block { dominator, depth, height, jump, ..Block::default() });
    }

    /// A dominator of `block`. None that lies at or before `limit` is passed over.
    fn climb(&self, block: BlockId, limit: BlockId) -> BlockId {
        let Block { jump, dominator, .. } = self.blocks[block];
        if jump >= limit { jump } else { dominator }
    }

    /// A block, and then each that every way to it passes through, up to the first.
    pub fn dominators(&self, block: BlockId) -> impl Iterator<Item = BlockId> {
        std::iter::successors(Some(block), |&at| (at > 0).then(|| self.blocks[at].dominator))
    }

    pub fn dominates(&self, upper: BlockId, mut lower: BlockId) -> bool {
        while upper > 0 && lower > upper {
            lower = self.climb(lower, upper);
        }
        upper == 0 || lower == upper
    }

    pub fn common_dominator(&self, mut a: BlockId, mut b: BlockId) -> BlockId {
        while a != b {
            (a, b) = (a.min(b), self.climb(a.max(b), a.min(b)));
        }
        a
    }
}
