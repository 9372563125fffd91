//! Finds the value of one setting that brings a node to a wanted value.

use shader_bench_spirv::alu::float;
use shader_bench_spirv::graph::NodeId;

use super::evaluation::Evaluation;
use crate::items::Source;
use crate::values::to_four_decimals;

/// A count is not looked for beyond this.
const GREATEST: u32 = 1 << 16;

/// A node that is the same for all invocations.
#[derive(Clone, Copy)]
pub(super) struct Goal<'a> {
    pub evaluation: Evaluation<'a>,
    pub node: NodeId,
    /// The width of the node, if it is a float.
    pub float_bits: Option<u8>,
}

impl Goal<'_> {
    pub fn value(&self) -> Option<f64> {
        let bits = self.evaluation.bits(self.node)?;
        Some(self.float_bits.map_or(f64::from(bits as i32), |width| float(bits, width)))
    }

    fn value_with(&self, source: Source, value: f64) -> Option<f64> {
        Self { evaluation: self.evaluation.with(source, value), ..*self }.value()
    }

    /// The least count at which a node that rises with it has reached `target`.
    fn bisected(&self, source: Source, target: f64) -> Option<f64> {
        let mut counts = (0..=GREATEST.ilog2()).map(|power| 1_u32 << power);
        let is_short =
            |count: u32| self.value_with(source, count.into()).is_some_and(|value| value < target);
        let mut high = counts.find(|&count| !is_short(count))?;
        let mut low = high / 2;
        while low + 1 < high {
            let middle = low.midpoint(high);
            *if is_short(middle) { &mut low } else { &mut high } = middle;
        }
        Some(high.into())
    }

    fn integers(&self, source: Source, own: f64, target: f64) -> Vec<f64> {
        let mut all = vec![target];
        all.extend(self.bisected(source, target));
        all.extend((0..=12).map(f64::from).chain((-4..=4).map(|step| own + f64::from(step))));
        let bits = own as u32;
        for constant in self.evaluation.flow.slice(self.node).constants.into_iter().take(8) {
            let constant = constant as u32;
            let multiples =
                [constant, constant.wrapping_add(1)].map(|of| bits.checked_next_multiple_of(of));
            // The constant may be a mask, or the place of a field in a word.
            let field = 2_u32.checked_shl(constant).map(|field| bits | field);
            let near = [constant.wrapping_add(1), constant, bits | constant, bits & !constant];
            all.extend(multiples.into_iter().chain([field]).flatten().chain(near).map(f64::from));
        }
        all
    }

    /// The value of `source` that brings the node nearest to `target`, and of those the nearest to
    /// its own. None if no value moves the node.
    pub fn solve(&self, source: Source, target: f64) -> Option<f64> {
        let own = *self.evaluation.values.get(&source)?;
        let current = self.value()?;
        let mut candidates = if self.evaluation.template.number(source).is_float() {
            let powers = (-8..=8).map(|power| own * 2_f64.powi(power));
            let near = [
                target,
                -target,
                target.abs().sqrt(),
                target.recip(),
                own + target - current,
                -own,
                0.0,
                1.0,
            ];
            powers.chain(near).map(to_four_decimals).collect()
        } else {
            self.integers(source, own, target.round())
        };
        candidates.sort_by(|a, b| (a - own).abs().total_cmp(&(b - own).abs()));
        let miss = |candidate: f64| {
            let value = self.value_with(source, candidate).filter(|_| candidate.is_finite())?;
            (value != current && value.is_finite()).then_some((candidate, (value - target).abs()))
        };
        let best = candidates.into_iter().filter_map(miss).min_by(|a, b| a.1.total_cmp(&b.1));
        best.map(|(candidate, _)| candidate)
    }
}
