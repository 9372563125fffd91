//! What a visit to a section waits for, besides its own chain of results.

use std::ops::Range;

use shader_bench_spirv::graph::{BlockId, Class, Graph, Kind, Style};

use crate::cost::Demand::{Barriers, InShortLoops, Instructions, Turns};
use crate::section::{Action, Mode, Section};
use crate::wait::{Wait, latency};

/// A compiler unrolls a loop that has few loads, so that this many turns wait together.
const OVERLAPPED_TURNS: f64 = 4.0;
const FEW_LOADS: usize = 4;

/// The blocks of each loop that holds no other.
fn innermost_loops(graph: &Graph) -> impl Iterator<Item = Range<BlockId>> {
    graph.loops().filter(|blocks| !blocks.clone().skip(1).any(|id| graph.is_loop_header(id)))
}

/// Lets the turns of short loops overlap, and adds the time to issue, barriers and loop guards.
pub(crate) fn add(graph: &Graph, sections: &mut [Section]) {
    for blocks in innermost_loops(graph).filter(|_| graph.style != Style::CompiledWithLoopGuards) {
        let body = &mut sections[blocks];
        let actions = || body.iter().flat_map(|section| &section.steps).map(|step| step.action);
        let loads = actions().filter(|action| matches!(action, Action::Touch(_, Mode::Read, _)));
        let has_barrier =
            actions().any(|action| matches!(action, Action::Run(Kind::Barrier { .. })));
        if loads.count() > FEW_LOADS || has_barrier {
            continue;
        }
        let is_read = |space| {
            actions().any(|action| matches!(action, Action::Touch(cell, Mode::Read, _) if cell.space == space))
        };
        // No load moves above a store that it may see, and two bindings may be one buffer.
        let stores = actions().any(|action| match action {
            Action::Touch(cell, Mode::Write(_), _) => {
                graph.spaces[cell.space].class == Class::Storage || is_read(cell.space)
            }
            _ => false,
        });
        for section in body {
            if !stores {
                section.latency = section.latency * OVERLAPPED_TURNS.recip();
            }
            section.charges.values_mut().for_each(|own| own[InShortLoops] = own[Instructions]);
        }
    }
    for section in sections {
        let sum = |demand| section.charges.values().map(|charge| charge[demand]).sum::<f64>();
        section.latency = section.latency.max(Wait::of(latency::ISSUE * sum(Instructions)))
            + Wait::of(latency::NEAR * sum(Barriers) + latency::GUARD * sum(Turns));
    }
}
