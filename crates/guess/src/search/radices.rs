//! Finds the divisors by which an index is taken apart, one after another.
//!
//! In `row = i / plane; column = i % plane / width`, the host gives a plane of whole rows. The code
//! would run on any values, but a right rewrite of it may rely on that.

use shader_bench_spirv::alu::Alu;
use shader_bench_spirv::graph::NodeId;

use super::dataflow::Dataflow;
use crate::items::Source;

/// Two settings, of which the first is a multiple of the second.
pub(super) type Nesting = (Source, Source);

/// The dividend of a division by a setting, and that setting.
fn division(flow: &Dataflow, node: NodeId) -> Option<(NodeId, Source)> {
    let [dividend, divisor, _] = flow.graph().node(node).operands;
    let divides = matches!(flow.alu(node)?, Alu::UDiv | Alu::SDiv | Alu::URem | Alu::SRem);
    let source = flow.sources[divisor].filter(|source| matches!(source, Source::Setting(..)));
    Some((dividend, source?)).filter(|_| divides && !flow.is_fixed[dividend])
}

/// The setting by which a division left this node over.
fn left_by(flow: &Dataflow, node: NodeId) -> Option<Source> {
    let graph = flow.graph();
    if matches!(flow.alu(node)?, Alu::URem | Alu::SRem) {
        return division(flow, node).map(|(_, divisor)| divisor);
    }
    let [_, product, _] = graph.as_result_of(Alu::Sub, node)?;
    let [first, second, _] = graph.as_result_of(Alu::Mul, product)?;
    [(first, second), (second, first)].into_iter().find_map(|(quotient, factor)| {
        let (_, divisor) = division(flow, quotient)?;
        (flow.sources[factor] == Some(divisor)).then_some(divisor)
    })
}

/// The innermost come first.
pub(super) fn find(flow: &Dataflow) -> Vec<Nesting> {
    let mut nestings = Vec::new();
    for (node, _) in flow.graph().nodes.iter() {
        let Some((dividend, inner)) = division(flow, node) else { continue };
        let nesting = left_by(flow, dividend).map(|outer| (outer, inner));
        nestings.extend(nesting.filter(|own| own.0 != own.1 && !nestings.contains(own)));
    }
    nestings.reverse();
    nestings
}
