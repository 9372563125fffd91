//! Finds the integers of an unordered output that hold floats.
//!
//! Such an output gets no allowance for rounding, so a right candidate would differ in their last bits.

use std::collections::BTreeMap;

use shader_bench_inspect::rehearsal::gives_floats;
use shader_bench_spirv::alu::Alu;
use shader_bench_spirv::graph::{Graph, Kind, NodeId};
use shader_bench_workload::format::PackedSpec;
use shader_bench_workload::{Packing, WorkloadFile};

use super::problem::Template;
use super::trials::Staged;

/// What a word is made of, if that is a float or two halves.
fn held(graph: &Graph, word: NodeId) -> Option<Packing> {
    let Kind::Compute(operation) = graph.node(word).kind else { return None };
    let [first, second, _] = graph.node(word).operands;
    match (operation.alu, operation.to) {
        (alu, 32) if gives_floats(alu) => Some(Packing::F32),
        (alu, 16) if gives_floats(alu) => Some(Packing::F16),
        (Alu::UResize | Alu::Shl, _) => held(graph, first).filter(|&own| own == Packing::F16),
        (Alu::Or, _) => [first, second]
            .into_iter()
            .all(|half| held(graph, half) == Some(Packing::F16))
            .then_some(Packing::F16),
        _ => None,
    }
}

/// Marks those in a workload and in its variations.
pub(super) fn declare(template: &Template, staged: &Staged, file: &mut WorkloadFile) {
    let mut fields = BTreeMap::new();
    for flow in staged.stages.iter().map(|stage| &stage.flow) {
        for (_, node) in flow.graph().nodes.iter() {
            if let Kind::Store(cell) = node.kind
                && let Some(item) = flow.items[cell.space]
                && let Some(field) = template.items[item].layout.field_holding(cell.offset)
            {
                let own = held(flow.graph(), node.operands[1]).filter(|_| cell.bytes == 4);
                let all = fields.entry((item, field)).or_insert(own);
                *all = all.filter(|_| *all == own);
            }
        }
    }
    let varied = file.variations.values_mut().flat_map(|variation| &mut variation.buffers);
    for (name, spec) in file.buffers.iter_mut().chain(varied).filter(|(_, spec)| spec.unordered) {
        let Some(&index) = template.holders.get(name) else { continue };
        let item = &template.items[index];
        let own = fields.iter().filter(|((own, field), _)| {
            *own == index && item.layout.fields[*field].number.is_integer()
        });
        let own = Vec::from_iter(
            own.filter_map(|(&(_, field), &packing)| Some((item.member_key(field), packing?))),
        );
        spec.packed = match &own[..] {
            [] => None,
            &[(None, packing)] => Some(PackedSpec::All(packing)),
            _ => Some(PackedSpec::ByMember(
                own.into_iter().filter_map(|(key, packing)| Some((key?, packing))).collect(),
            )),
        };
    }
}
