//! What makes a problem one that no program would pose, so that a right candidate may differ on it.

use std::collections::BTreeSet;

use shader_bench_inspect::rehearsal::{Flaw, Rehearsal, Run};
use shader_bench_spirv::alu::Alu;
use shader_bench_spirv::graph::Kind;

use super::dataflow::{Dataflow, key};
use super::trials::Staged;

/// A key for each kind of flaw on each variable. Another build's are comparable.
pub(super) fn blemishes(staged: &Staged, rehearsal: &Rehearsal) -> BTreeSet<u64> {
    let mut keys = keys_of_flaws(staged, rehearsal, |_| true);
    keys.extend((!rehearsal.outputs.are_finite()).then(|| key("not finite")));
    for (stage, run) in staged.stages.iter().zip(&rehearsal.runs) {
        keys.extend(divides_by_zero(&stage.flow, run).then(|| key("divisor")));
        keys.extend(has_negative_radius(&stage.flow, run).then(|| key("radius")));
    }
    keys
}

/// Whether a root was held against a negative bound that settings decide.
fn has_negative_radius(flow: &Dataflow, run: &Run) -> bool {
    run.sides.iter().any(|(&test, sides)| {
        let operands = flow.graph().node(test).operands;
        (0..2).any(|at| {
            let [root, bound] = [operands[1 - at], operands[at]];
            let is_set = flow.is_fixed[bound] && flow.is_open[bound];
            flow.alu(root) == Some(Alu::Sqrt) && is_set && sides.ranges[at][1] < 0.0
        })
    })
}

/// Whether a divisor that settings decide was 0. WGSL defines the result, but no program counts on that.
fn divides_by_zero(flow: &Dataflow, run: &Run) -> bool {
    flow.graph().nodes.iter().any(|(id, node)| {
        let divisor = node.operands[1];
        matches!(flow.alu(id), Some(Alu::UDiv | Alu::SDiv | Alu::URem | Alu::SRem))
            && flow.is_fixed[divisor]
            && run.seen[id].range().is_some()
            && run.seen[divisor].only() == Some(0)
    })
}

pub(super) fn keys_of_flaws(
    staged: &Staged,
    rehearsal: &Rehearsal,
    is_wanted: fn(Flaw) -> bool,
) -> BTreeSet<u64> {
    let mut keys = BTreeSet::new();
    for (stage, run) in staged.stages.iter().zip(&rehearsal.runs) {
        let graph = stage.flow.graph();
        for &(flaw, node) in run.flaws.iter().filter(|(flaw, _)| is_wanted(*flaw)) {
            let space = match graph.node(node).kind {
                Kind::Load(cell) | Kind::Store(cell) | Kind::Atomic(cell, _) => Some(cell.space),
                Kind::Check { space, .. } | Kind::Texture { space, .. } => Some(space),
                _ => None,
            };
            let variable =
                space.map(|space| (graph.spaces[space].binding, &graph.spaces[space].name));
            keys.insert(key((run.step, flaw, variable, stage.flow.alu(node))));
        }
    }
    keys
}
