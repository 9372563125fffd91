//! Tells a loop's first turn from its later ones.
//!
//! In the first turn a tile's offset is 0, so a line that has lost that offset is still right there.

use std::collections::BTreeSet;

use shader_bench_inspect::rehearsal::{When, reads_floats};
use shader_bench_spirv::graph::{Kind, NodeId};

use super::dataflow::Dataflow;

/// A counter is looked for among so many of the nodes that a value is computed from.
const MAX_NODES: usize = 256;

/// The start of a loop's variable that moves by steps, as a counter or an offset does.
fn start_of(flow: &Dataflow, phi: NodeId) -> Option<NodeId> {
    let &[start, next] = &flow.operands[phi][..] else { return None };
    let is_stepped = next > phi
        && flow.alu(next).is_some_and(|alu| !reads_floats(alu))
        && flow.operands[next].contains(&phi);
    is_stepped.then_some(start)
}

/// When the counter of the outermost loop that a node is computed from has left its start. None if
/// the node follows from no counter of a loop that it is in.
pub(super) fn after_the_first(flow: &Dataflow, node: NodeId) -> Option<When> {
    let graph = flow.graph();
    let depth = |node: NodeId| graph.blocks[graph.node(node).block].depth;
    let mut counters = Vec::new();
    let mut seen = BTreeSet::new();
    let mut pending = vec![node];
    while let Some(own) = pending.pop().filter(|_| seen.len() < MAX_NODES) {
        match graph.node(own).kind {
            _ if depth(own) == 0 || !seen.insert(own) => {}
            Kind::Phi if depth(own) <= depth(node) => {
                counters.extend(start_of(flow, own).map(|start| (depth(own), own, start)));
            }
            Kind::Compute(_) => pending.extend(&flow.operands[own]),
            _ => {}
        }
    }
    counters.into_iter().min().map(|(_, counter, start)| When::Apart(counter, start))
}
