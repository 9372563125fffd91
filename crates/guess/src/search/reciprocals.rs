//! Divisions that the code does with a multiplier and a shift from its host.
//!
//! The method is that of Granlund and Montgomery (1994): `n / d` is `(high(n * m) + n) >> s`. The
//! divisor is what the quotient is multiplied by again, to get the remainder.

use shader_bench_spirv::alu::Alu;
use shader_bench_spirv::graph::NodeId;

use super::dataflow::Dataflow;
use super::evaluation::Evaluation;
use crate::items::Source;

pub(super) struct Reciprocal {
    pub quotient: NodeId,
    pub dividend: NodeId,
    pub multiplier: Source,
    pub shift: Source,
    /// Of the divisor.
    pub factors: Vec<NodeId>,
}

/// What `node` is multiplied by before it is subtracted from something.
fn factors(flow: &Dataflow, node: NodeId, depth: u32) -> Option<Vec<NodeId>> {
    flow.users[node].iter().find_map(|&user| {
        let [first, second, _] = flow.graph().node(user).operands;
        let other = if first == node { second } else { first };
        match flow.alu(user)? {
            Alu::Sub if second == node => Some(Vec::new()),
            Alu::Mul if flow.is_fixed[other] => {
                Some([vec![other], factors(flow, user, depth.checked_sub(1)?)?].concat())
            }
            _ => None,
        }
    })
}

pub(super) fn find(flow: &Dataflow) -> Vec<Reciprocal> {
    let graph = flow.graph();
    let setting = |node: NodeId| flow.sources[node].filter(|_| flow.is_fixed[node]);
    let of_node = |quotient: NodeId| {
        let [sum, shift, _] = graph.as_result_of(Alu::Shr, quotient)?;
        let [a, b, _] = graph.as_result_of(Alu::Add, sum)?;
        let (dividend, product) = [(a, b), (b, a)]
            .into_iter()
            .find_map(|(own, high)| Some((own, graph.as_result_of(Alu::UMulHigh, high)?)))?;
        Some(Reciprocal {
            quotient,
            dividend,
            multiplier: product[..2].iter().find_map(|&operand| setting(operand))?,
            shift: setting(shift)?,
            factors: factors(flow, quotient, 4).filter(|factors| !factors.is_empty())?,
        })
    };
    graph.nodes.iter().filter_map(|(id, _)| of_node(id)).collect()
}

impl Reciprocal {
    pub fn divisor(&self, evaluation: Evaluation<'_>) -> Option<u64> {
        let product = |product: u64, &factor| product.checked_mul(evaluation.bits(factor)?);
        self.factors.iter().try_fold(1, product).filter(|divisor| (1..1 << 31).contains(divisor))
    }

    /// The multiplier and the shift for a divisor.
    pub fn values(&self, divisor: u64) -> [(Source, f64); 2] {
        let power = divisor.next_power_of_two();
        let multiplier = ((power - divisor) << 32) / divisor + 1;
        [(self.multiplier, multiplier as f64), (self.shift, power.trailing_zeros().into())]
    }
}
