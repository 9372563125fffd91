//! How many registers an invocation needs. They decide how many workgroups a core holds at once, and
//! what does not fit them goes to memory.
//!
//! A compiler orders each block so as to need few. So only the values that pass from one block to
//! another are counted, and of those only the ones that it cannot compute again.

use shader_bench_spirv::Site;
use shader_bench_spirv::graph::{BlockId, Graph, Kind, NodeId, PerNode};

use crate::cost::Demand;
use crate::schedule::Schedule;
use crate::section::Section;
use crate::slice::{Need, Slicer};

/// For addresses, and for the values within a block.
const WORKING_REGISTERS: u32 = 24;
const MOST_REGISTERS: u32 = 255;

/// For each block, the first and the last block of its innermost loop.
fn loops(graph: &Graph) -> Vec<Option<[BlockId; 2]>> {
    let mut loops = vec![None; graph.blocks.len()];
    for blocks in graph.loops() {
        loops[blocks.clone()].fill(Some([blocks.start, blocks.end - 1]));
    }
    loops
}

/// Whether each value differs between lanes and comes from memory or from an earlier turn.
fn data(graph: &Graph, schedule: &Schedule) -> PerNode<bool> {
    let mut is_data = graph.nodes.map(|_| false);
    for (value, node) in graph.nodes.iter().filter(|(value, _)| !schedule.is_uniform[*value]) {
        is_data[value] = match node.kind {
            Kind::Phi | Kind::Load(_) | Kind::Atomic(..) | Kind::Across(_) | Kind::Texel { .. } => {
                true
            }
            Kind::Compute(_) => node.operands.iter().any(|&operand| is_data[operand]),
            _ => false,
        };
    }
    is_data
}

/// For each block, the values that are held as it begins.
fn held(slicer: &Slicer<'_>, schedule: &Schedule) -> Vec<u32> {
    let graph = slicer.graph;
    let loops = loops(graph);
    // A compiler hoists a value only if it has room for it.
    let place = |value: NodeId| schedule.blocks[value].max(graph.node(value).block);
    let mut last_use = graph.nodes.map(|_| 0);
    let mut use_in = |value: NodeId, mut block: BlockId| {
        // What a loop takes from outside it lasts for all of its turns.
        let mut around = loops[block];
        while let Some([header, last]) = around.filter(|[header, _]| *header > place(value)) {
            block = last;
            around = loops[graph.blocks[header].dominator];
        }
        last_use[value] = block.max(last_use[value]);
    };
    for value in schedule.kept.values() {
        let node = graph.node(value);
        Need::Work.operands(&node).iter().for_each(|&operand| use_in(operand, place(value)));
        slicer.inputs_of(value).iter().for_each(|&(from, input)| use_in(input, from));
    }
    let is_data = data(graph, schedule);
    let mut changes = vec![0_i32; graph.blocks.len() + 1];
    for value in schedule.kept.values().filter(|&value| is_data[value]) {
        let first = place(value) + usize::from(graph.node(value).kind != Kind::Phi);
        if first <= last_use[value] {
            changes[first] += 1;
            changes[last_use[value] + 1] -= 1;
        }
    }
    let running = |sum: &mut i32, change: i32| {
        *sum += change;
        Some(*sum as u32)
    };
    changes.into_iter().scan(0, running).collect()
}

/// Gives the registers of an invocation. Each turn of a loop pays for the values that find none.
pub(crate) fn add(slicer: &Slicer<'_>, schedule: &Schedule, sections: &mut [Section]) -> u32 {
    let held = held(slicer, schedule);
    for (id, section) in sections.iter_mut().enumerate() {
        let spilled = (held[id] + WORKING_REGISTERS).saturating_sub(MOST_REGISTERS);
        if spilled > 0 && slicer.graph.is_loop_header(id) {
            let site = section.sites.first().copied().unwrap_or(Site::NONE);
            // A load and a store for each.
            section.charges.entry(site).or_default()[Demand::Spills] += 2.0 * f64::from(spilled);
        }
    }
    (held.into_iter().max().unwrap_or(0) + WORKING_REGISTERS).min(MOST_REGISTERS)
}
