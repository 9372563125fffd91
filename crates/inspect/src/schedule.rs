//! Where each node runs, and which of them a compiler keeps.

use shader_bench_spirv::graph::{BlockId, Class, Graph, Kind, Node, NodeId, PerNode, Port, Style};
use spirv::BuiltIn;

use crate::slice::{Need, Slice, Slicer};

pub(crate) struct Schedule {
    /// What any effect, check or branch needs.
    pub used: Slice,
    /// What the effects need. A branch that decides nothing is not in it.
    pub kept: Slice,
    /// For each block, whether its branch is kept.
    pub branches: Vec<bool>,
    /// For each node.
    pub blocks: PerNode<BlockId>,
    /// For each node, whether it is the same in all invocations of a workgroup.
    pub is_uniform: PerNode<bool>,
}

impl Schedule {
    pub fn new(slicer: &Slicer<'_>) -> Self {
        let checks = slicer.nodes(|kind| matches!(kind, Kind::Check { .. } | Kind::Fence(_)));
        let checks = checks.map(|(check, _)| check).collect();
        let roots = [slicer.effects(), slicer.conditions(), checks].concat();
        let mut markers = slicer.graph.nodes.map(|_| Vec::new());
        for (marker, node) in slicer.nodes(|kind| kind == Kind::Derivative) {
            markers[node.operands[0]].push(marker);
        }
        let used = slicer.slice_with(Need::Work, roots, |value, more| more.extend(&markers[value]));
        let blocks = place(slicer, &used);
        let (kept, branches) = keep(slicer, &blocks);
        Self { used, kept, branches, blocks, is_uniform: uniformity(slicer) }
    }
}

/// A node runs as late as its users allow, and then as far out of loops as its operands allow.
fn place(slicer: &Slicer<'_>, used: &Slice) -> PerNode<BlockId> {
    let graph = slicer.graph;
    let mut blocks = graph.nodes.map(|node| node.block);
    let can_rise = |kind| {
        matches!(kind, Kind::Compute(_) | Kind::Load(_) | Kind::Texel { .. })
            || matches!(kind, Kind::Texture { is_store: false, .. })
    };
    let mut earliest = blocks.clone();
    // wgpu's guard may end a loop before its first load, so no compiler moves a load above it.
    let is_guarded = |node: &Node| {
        graph.style == Style::CompiledWithLoopGuards
            && graph.blocks[node.block].depth > 0
            && matches!(node.kind, Kind::Load(cell) if graph.spaces[cell.space].class != Class::Constant)
    };
    for (value, node) in slicer.nodes(can_rise).filter(|&(_, node)| !is_guarded(node)) {
        earliest[value] = node.operands.iter().map(|&operand| earliest[operand]).max().unwrap_or(0);
    }

    let mut latest = graph.nodes.map(|_| None);
    let use_in = |latest: &mut PerNode<Option<BlockId>>, value: NodeId, block| {
        let known = &mut latest[value];
        *known = Some(known.map_or(block, |known| graph.common_dominator(known, block)));
    };
    for (id, block) in graph.blocks.iter().enumerate() {
        let moves =
            block.edges.iter().flat_map(|edge| &edge.moves).filter(|(target, _)| used.has(*target));
        for value in moves.map(|(_, source)| *source).chain(block.condition.map(|(test, _)| test)) {
            use_in(&mut latest, value, id);
        }
    }
    for value in used.values().rev() {
        let node = graph.node(value);

        if can_rise(node.kind) {
            let can_sink =
                !matches!(node.kind, Kind::Load(cell) if !slicer.writes[cell.space].is_empty());
            let mut block = latest[value].filter(|_| can_sink).unwrap_or(node.block);
            let use_block = latest[value].unwrap_or(block);
            blocks[value] = graph.common_dominator(block, use_block);
            block = blocks[value];
            while graph.blocks[blocks[value]].depth > 0 && block > earliest[value] {
                block = graph.blocks[block].dominator;
                if block >= earliest[value]
                    && graph.blocks[block].depth < graph.blocks[blocks[value]].depth
                {
                    blocks[value] = block;
                }
            }
        }
        Need::Work
            .operands(&node)
            .iter()
            .for_each(|&operand| use_in(&mut latest, operand, blocks[value]));
    }
    blocks
}

/// For each block, the first one that every way from it passes through. The last entry is the end.
fn post_dominators(graph: &Graph) -> Vec<Option<BlockId>> {
    let end = graph.blocks.len();
    let next = |block: BlockId| {
        let edges = &graph.blocks[block].edges;
        edges.iter().map(|edge| edge.to).chain(edges.is_empty().then_some(end))
    };
    let mut before = vec![Vec::new(); end + 1];
    (0..end).for_each(|block| next(block).for_each(|to| before[to].push(block)));
    let mut order = Vec::new();
    let mut rank = vec![0; end + 1];
    let mut is_seen = vec![false; end + 1];
    let mut path = vec![end];
    while let Some(&block) = path.last() {
        match before[block].pop() {
            Some(from) => {
                path.extend((!std::mem::replace(&mut is_seen[from], true)).then_some(from))
            }
            None => {
                rank[block] = order.len();
                order.extend(path.pop());
            }
        }
    }
    let mut found = vec![None; end + 1];
    let mut has_changed = true;
    found[end] = Some(end);
    while std::mem::take(&mut has_changed) {
        for &block in order.iter().rev().skip(1) {
            let meet = |mut a: BlockId, mut b: BlockId| {
                while a != b {
                    let lower = if rank[a] < rank[b] { &mut a } else { &mut b };
                    *lower = found[*lower].unwrap_or(end);
                }
                a
            };
            let first = next(block).filter(|&to| found[to].is_some()).reduce(meet);
            has_changed |= std::mem::replace(&mut found[block], first) != first;
        }
    }
    found
}

/// A branch is kept if it decides whether something that is kept runs.
fn keep(slicer: &Slicer<'_>, blocks: &PerNode<BlockId>) -> (Slice, Vec<bool>) {
    let graph = slicer.graph;
    let after = post_dominators(slicer.graph);
    let mut deciders = vec![Vec::new(); graph.blocks.len()];
    for (id, block) in
        graph.blocks.iter().enumerate().filter(|(_, block)| block.condition.is_some())
    {
        for edge in &block.edges {
            let way = std::iter::successors(Some(edge.to), |&at| after[at]);
            way.take_while(|&at| Some(at) != after[id] && at < graph.blocks.len())
                .for_each(|at| deciders[at].push(id));
        }
    }
    let mut branches = vec![false; graph.blocks.len()];
    let kept = slicer.slice_with(Need::Work, slicer.effects(), |value, more| {
        let mut waiting = std::mem::take(&mut deciders[blocks[value]]);
        waiting.extend(slicer.inputs_of(value).iter().map(|input| input.0));
        while let Some(block) = waiting.pop() {
            if let Some((condition, _)) = graph.blocks[block].condition {
                branches[block] = true;
                more.push(condition);
            }
            waiting.append(&mut deciders[block]);
        }
    });
    (kept, branches)
}

fn uniformity(slicer: &Slicer<'_>) -> PerNode<bool> {
    let graph = slicer.graph;
    let mut is_uniform = graph.nodes.map(|_| true);
    let mut has_changed = true;
    while std::mem::take(&mut has_changed) {
        for (value, node) in graph.nodes.iter() {
            let is = |value: &NodeId| is_uniform[*value];
            let holds = match node.kind {
                Kind::Constant(_)
                | Kind::Unset { .. }
                | Kind::Length { .. }
                | Kind::Extent { .. } => true,
                Kind::Input(Port::BuiltIn(built_in, _)) => matches!(
                    built_in,
                    BuiltIn::WorkgroupId
                        | BuiltIn::NumWorkgroups
                        | BuiltIn::SubgroupSize
                        | BuiltIn::NumSubgroups
                ),
                Kind::Compute(_) => node.operands.iter().all(is),
                Kind::Load(cell) => {
                    graph.spaces[cell.space].class != Class::Private && is(&node.operands[0])
                }
                Kind::Phi => {
                    let inputs = slicer.inputs_of(value);
                    let is_of_loop = inputs.iter().any(|input| input.0 >= node.block);
                    is_of_loop && inputs.iter().all(|input| is(&input.1))
                }
                _ => false,
            };
            has_changed |= std::mem::replace(&mut is_uniform[value], holds) != holds;
        }
    }
    is_uniform
}
