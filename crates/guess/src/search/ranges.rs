//! What the code alone shows of a value's range, and so which limits can never bind.

use shader_bench_spirv::alu::{Alu, float, signed};
use shader_bench_spirv::graph::{Graph, Kind, NodeId, Port};
use spirv::BuiltIn;

/// A range is followed through so many operations.
const MAX_DEPTH: u32 = 8;
const ANY: [f64; 2] = [f64::NEG_INFINITY, f64::INFINITY];
const NOT_NEGATIVE: [f64; 2] = [0.0, f64::INFINITY];

/// The least and the greatest value of a node. `is_float` says how to read a constant of `bits`.
fn range(graph: &Graph, node: NodeId, (is_float, bits): (bool, u8), depth: u32) -> [f64; 2] {
    let [a, b, c] = graph.node(node).operands;
    let of = |own| if depth > 0 { range(graph, own, (is_float, bits), depth - 1) } else { ANY };
    let each = |join: fn(f64, f64) -> f64| {
        let (a, b) = (of(a), of(b));
        [join(a[0], b[0]), join(a[1], b[1])]
    };
    match graph.node(node).kind {
        Kind::Constant(own) if is_float => [float(own, bits); 2],
        Kind::Constant(own) => [signed(own, bits) as f64; 2],
        Kind::Input(Port::BuiltIn(
            BuiltIn::GlobalInvocationId | BuiltIn::LocalInvocationId | BuiltIn::WorkgroupId,
            _,
        )) => NOT_NEGATIVE,
        Kind::Compute(operation) => match operation.alu {
            Alu::FAbs | Alu::Exp2 | Alu::UToFloat => NOT_NEGATIVE,
            Alu::FMul if a == b => NOT_NEGATIVE,
            Alu::FMul if of(a)[0] >= 0.0 && of(b)[0] >= 0.0 => each(|a, b| a * b),
            Alu::Sqrt if of(a)[0] >= 0.0 => of(a).map(f64::sqrt),
            Alu::FMax | Alu::SMax => each(f64::max),
            Alu::FMin | Alu::SMin => each(f64::min),
            Alu::FAdd => each(|a, b| a + b),
            Alu::FNeg => {
                let [least, greatest] = of(a);
                [-greatest, -least]
            }
            Alu::Select => {
                let (b, c) = (of(b), of(c));
                [b[0].min(c[0]), b[1].max(c[1])]
            }
            Alu::Approximately => of(a),
            _ => ANY,
        },
        _ => ANY,
    }
}

/// Whether a limit always goes the same way, whatever the inputs.
pub(super) fn is_needless(graph: &Graph, node: NodeId) -> bool {
    let Kind::Compute(operation) = graph.node(node).kind else { return false };
    let is_float = !matches!(operation.alu, Alu::SLess | Alu::SMin | Alu::SMax);
    let [first, second, _] = graph.node(node).operands;
    let [a, b] =
        [first, second].map(|own| range(graph, own, (is_float, operation.bits), MAX_DEPTH));
    match operation.alu {
        Alu::FAbs => a[0] >= 0.0,
        Alu::SLess | Alu::FLess => a[0] >= b[1] || a[1] < b[0],
        Alu::FLessEq => a[0] > b[1] || a[1] <= b[0],
        Alu::FMin | Alu::FMax | Alu::SMin | Alu::SMax => a[0] >= b[1] || a[1] <= b[0],
        _ => false,
    }
}
