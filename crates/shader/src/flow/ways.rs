//! The branches that are taken on every way to each block of a graph.

use shader_bench_spirv::graph::{BlockId, Graph, NodeId};

/// A condition, and whether it holds.
pub(super) type Taken = (NodeId, bool);

/// A list of branches, told by its last one. None is the empty list.
type Way = Option<usize>;

pub(super) struct Ways<'a> {
    graph: &'a Graph,
    /// Each branch, with the way that leads to it.
    branches: Vec<(Taken, Way)>,
    /// For each block.
    ways: Vec<Way>,
}

/// The edge number `edge` of the block `from`.
#[derive(Clone, Copy)]
pub(super) struct EdgeId {
    pub from: BlockId,
    pub edge: usize,
}

pub(super) fn edges(graph: &Graph) -> impl Iterator<Item = (EdgeId, BlockId)> {
    graph.blocks.iter().enumerate().flat_map(|(from, block)| {
        block.edges.iter().enumerate().map(move |(edge, own)| (EdgeId { from, edge }, own.to))
    })
}

impl<'a> Ways<'a> {
    /// A block has the branches of its dominator, and that of its edge if only one leads to it.
    pub fn new(graph: &'a Graph) -> Self {
        let mut entries = vec![Vec::new(); graph.blocks.len()];
        edges(graph)
            .filter(|(edge, to)| edge.from < *to)
            .for_each(|(edge, to)| entries[to].push(edge));
        let mut ways = Self { graph, branches: Vec::new(), ways: Vec::new() };
        for (block, entries) in graph.blocks.iter().zip(entries) {
            let mut way = ways.ways.get(block.dominator).copied().flatten();
            if let [only] = entries[..]
                && let Some(taken) = ways.taken_on(only)
            {
                ways.branches.push((taken, way));
                way = Some(ways.branches.len() - 1);
            }
            ways.ways.push(way);
        }
        ways
    }

    fn taken_on(&self, EdgeId { from, edge }: EdgeId) -> Option<Taken> {
        self.graph.blocks[from].condition.map(|(condition, _)| (condition, edge == 0))
    }

    /// The branches on the way to `block` that are not also on `known`, the last first.
    fn since(&self, block: BlockId, known: Way) -> impl Iterator<Item = Taken> {
        let branches = std::iter::successors(self.ways[block], |&branch| self.branches[branch].1);
        branches
            .take_while(move |&branch| Some(branch) != known)
            .map(|branch| self.branches[branch].0)
    }

    /// The last first.
    pub fn to(&self, block: BlockId) -> impl Iterator<Item = Taken> {
        self.since(block, None)
    }

    /// The last branch that is taken on the way along an edge.
    pub fn last(&self, edge: EdgeId) -> Option<Taken> {
        self.taken_on(edge).or(self.to(edge.from).next())
    }

    /// The first branch on the way along an edge that is not on every way to the edge's target.
    pub fn parting(&self, edge: EdgeId) -> Option<Taken> {
        let target = self.graph.blocks[edge.from].edges[edge.edge].to;
        self.since(edge.from, self.ways[target]).last().or(self.taken_on(edge))
    }
}
