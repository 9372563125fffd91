//! Finds where two builds compute different values although their outputs agree.
//!
//! A threshold or a clamp hides most differences in what goes into it. So the values that each
//! build holds against a fixed bound are compared too, as in weak mutation testing.

use std::collections::BTreeMap;

use shader_bench_inspect::rehearsal::Total;
use shader_bench_spirv::graph::NodeId;

use super::dataflow::key;
use super::pair::{Masked, Side};

/// The tests of each kind on each line, by the line's text, which stays when lines move.
fn totals(side: &Side) -> BTreeMap<u64, (Total, usize, NodeId)> {
    let mut totals = BTreeMap::<_, (Total, _, _)>::new();
    for (stage, (own, run)) in side.staged.stages.iter().zip(&side.rehearsal.runs).enumerate() {
        let flow = &own.flow;
        for (&test, sides) in &run.sides {
            let node = flow.graph().node(test);
            let varying = (0..2).find(|&at| {
                !flow.is_fixed[node.operands[at]] && flow.is_fixed[node.operands[1 - at]]
            });
            let text =
                own.texts.get(&node.site).filter(|_| !side.changed[stage].contains(&node.site));
            if let (Some(varying), Some(text)) = (varying, text) {
                let entry = totals.entry(key((run.step, text, flow.alu(test))));
                let (total, ..) = entry.or_insert((Total::default(), stage, test));
                *total = total.plus(sides.totals[varying]);
            }
        }
    }
    totals
}

/// The baseline's tests on unchanged lines, to which the candidate gives other values.
pub(super) fn masked(sides: &[Side; 2]) -> Vec<Masked> {
    let [own, other] = sides.each_ref().map(totals);
    let differing = own.into_iter().filter(|(key, (total, ..))| {
        other.get(key).is_some_and(|(theirs, ..)| total.is_of_other_values(theirs))
    });
    let mut all = Vec::from_iter(differing.map(|(_, (_, stage, test))| Masked { stage, test }));
    all.sort_by_key(|own| (own.stage, own.test));
    all
}
