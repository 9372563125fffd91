//! What a problem must do before it says anything of a barrier that a candidate has dropped.
//!
//! The interpreter finds any race that happens. None happens while an access on one side of the
//! barrier is not made, or while the loop around it turns only once. Atomics never race, so
//! only an output can show that they need a barrier.

use std::collections::HashMap;

use shader_bench_spirv::graph::{Class, Kind, Node, NodeId, Update};

use super::dataflow::Dataflow;
use super::pair::Side;
use super::trial::Feature;

fn is_barrier(node: &Node) -> bool {
    matches!(node.kind, Kind::Barrier { .. })
}

/// The stage and the node of the first barrier on a line, of those that ran.
pub(super) fn on(side: &Side, line: (&str, u32)) -> Option<(usize, NodeId)> {
    side.staged.stages.iter().zip(&side.rehearsal.runs).enumerate().find_map(
        |(at, (stage, run))| {
            let sources = stage.flow.code.sources();
            let (id, _) = stage.flow.graph().nodes.iter().find(|(_, node)| {
                is_barrier(node)
                    && run.visits[node.block] > 0
                    && sources.line(node.site) == Some(line)
            })?;
            Some((at, id))
        },
    )
}

/// The pairs of atomics on workgroup memory among `nodes` that may give another result if they change places.
fn conflicts(flow: &Dataflow, nodes: &[(NodeId, &Node)]) -> usize {
    let mut kinds = HashMap::<_, usize>::new();
    for &(id, node) in nodes {
        if let Kind::Atomic(cell, update) = node.kind
            && flow.graph().spaces[cell.space].class == Class::Workgroup
        {
            let commutes = match update {
                Update::Read => true,
                Update::With(_) => flow.users[id].is_empty(),
                Update::Exchange | Update::CompareExchange => false,
            };
            *kinds.entry((cell.space, commutes.then_some(update))).or_default() += 1;
        }
    }
    let mut pairs = 0;
    for (&(space, update), count) in &kinds {
        let others = kinds.iter().filter(|((own, _), _)| *own == space);
        let unlike = others.filter(|((_, own), _)| own.is_none() || *own != update);
        pairs += count * unlike.map(|(_, count)| count).sum::<usize>();
    }
    pairs
}

/// How many such pairs of a build have no barrier between them, also from one turn of a loop to the next.
pub(super) fn unordered_atomics(side: &Side) -> usize {
    let mut pairs = 0;
    for flow in side.staged.stages.iter().map(|stage| &stage.flow) {
        let all = Vec::from_iter(flow.graph().nodes.iter());
        let two_turns = flow.graph().loops().map(|blocks| {
            let body = all.iter().copied().filter(|(_, node)| blocks.contains(&node.block));
            Vec::from_iter(body).repeat(2)
        });
        for nodes in two_turns.chain([all.clone()]) {
            let runs = nodes.split(|(_, node)| is_barrier(node));
            pairs += runs.map(|run| conflicts(flow, run)).sum::<usize>();
        }
    }
    pairs
}

/// The tests that have kept a barrier from being needed. It was put to the proof if there are none.
pub(super) fn obstacles(side: &Side, (stage, barrier): (usize, NodeId)) -> Vec<NodeId> {
    let graph = side.staged.stages[stage].flow.graph();
    let visits = &side.rehearsal.runs[stage].visits;
    let nodes = Vec::from_iter(graph.nodes.iter());
    let (before, after) = nodes.split_at(nodes.partition_point(|(id, _)| *id < barrier));
    let is_beside = |(_, node): &&(NodeId, &Node)| !is_barrier(node);
    let beside =
        before.iter().rev().take_while(is_beside).chain(after[1..].iter().take_while(is_beside));
    let missed = beside.filter(|(_, node)| match node.kind {
        Kind::Load(cell) | Kind::Store(cell) | Kind::Atomic(cell, _) => {
            graph.spaces[cell.space].class == Class::Workgroup && visits[node.block] == 0
        }
        _ => false,
    });
    let guards = missed.filter_map(|(_, node)| {
        let fork = graph.dominators(node.block).find(|&at| visits[at] > 0)?;
        Some(graph.blocks[fork].condition?.0)
    });

    let block = graph.node(barrier).block;
    let header = graph.dominators(block).find(|&at| {
        graph.is_loop_header(at) && graph.blocks[at].depth == graph.blocks[block].depth
    });
    let is_around = |test: &NodeId| {
        graph.dominators(graph.node(*test).block).find(|&at| graph.is_loop_header(at)) == header
    };
    let single = side.marks.iter().filter(|mark| {
        (mark.stage, mark.feature, mark.is_there) == (stage, Feature::SecondTurn, false)
    });
    let exits = single.filter_map(|mark| mark.node).filter(is_around);
    guards.chain(exits.filter(|_| header.is_some())).collect()
}
