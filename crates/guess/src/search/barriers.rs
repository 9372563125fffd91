//! What a problem must do before it says anything of a barrier that a candidate has dropped.
//!
//! The interpreter finds any race that happens. None happens while an access on one side of the
//! barrier is not made, or while the loop around it turns only once. Atomics never race, so
//! only an output can show that they need a barrier.

use std::collections::HashSet;

use shader_bench_spirv::graph::{Class, Graph, Kind, Node, NodeId, Update};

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

/// The nodes back to the last barrier, and those up to the next. In a loop both go round it too.
fn sides(graph: &Graph, barrier: NodeId) -> [Vec<(NodeId, &Node)>; 2] {
    let nodes = Vec::from_iter(graph.nodes.iter());
    let (before, after) = nodes.split_at(nodes.partition_point(|(id, _)| *id < barrier));
    let around = graph.loops().filter(|blocks| blocks.contains(&graph.node(barrier).block)).last();
    let in_loop = |(_, node): &&(NodeId, &Node)| {
        around.as_ref().is_some_and(|blocks| blocks.contains(&node.block))
    };
    let round = Vec::from_iter(after[1..].iter().chain(before).filter(in_loop));
    let is_beside = |(_, node): &&(NodeId, &Node)| !is_barrier(node);
    let earlier = before.iter().rev().take_while(is_beside);
    let later = after[1..].iter().take_while(is_beside);
    [
        earlier.chain(round.iter().rev().copied().take_while(is_beside)).copied().collect(),
        later.chain(round.iter().copied().take_while(is_beside)).copied().collect(),
    ]
}

/// Whether two atomics on its two sides may give another result if they change places.
pub(super) fn orders_atomics(side: &Side, (stage, barrier): (usize, NodeId)) -> bool {
    let flow = &side.staged.stages[stage].flow;
    let graph = flow.graph();
    let atomic = |&(id, node): &(NodeId, &Node)| match node.kind {
        Kind::Atomic(cell, update) if graph.spaces[cell.space].class == Class::Workgroup => {
            Some((cell.space, update, !flow.users[id].is_empty()))
        }
        _ => None,
    };
    let [before, after] =
        sides(graph, barrier).map(|nodes| HashSet::<_>::from_iter(nodes.iter().filter_map(atomic)));
    let commute = |(_, first, is_first_used): (_, _, bool), (_, second, is_second_used)| match first
    {
        _ if first != second => false,
        Update::Read => true,
        Update::With(_) => !(is_first_used || is_second_used),
        Update::Exchange | Update::CompareExchange => false,
    };
    before.iter().any(|&own| after.iter().any(|&other| own.0 == other.0 && !commute(own, other)))
}

/// The tests that have kept a barrier from being needed. It was put to the proof if there are none.
pub(super) fn obstacles(side: &Side, (stage, barrier): (usize, NodeId)) -> Vec<NodeId> {
    let graph = side.staged.stages[stage].flow.graph();
    let visits = &side.rehearsal.runs[stage].visits;
    let missed = sides(graph, barrier).into_iter().flatten().filter(|(_, node)| match node.kind {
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
