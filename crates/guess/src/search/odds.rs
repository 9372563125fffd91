//! How near a rehearsal came to taking a branch that no invocation took.
//!
//! This is the branch distance of search-based testing. Code behind a chain of tests, as in a kernel
//! that culls, is reached by letting more invocations through each of them.

use shader_bench_inspect::rehearsal::{Run, Sides};
use shader_bench_spirv::alu::Alu;
use shader_bench_spirv::graph::{BlockId, NodeId};

use super::dataflow::Dataflow;

/// A condition is taken apart to this depth.
const MAX_DEPTH: u32 = 8;
/// The chance of an outcome that was never seen, where nothing says how far off it was.
const UNSEEN: f64 = 0.01;

/// The chance that the first float is below the second. If that never or always held, it falls
/// with the distance of their means, as a share of how much they vary.
fn of_floats(sides: &Sides) -> f64 {
    let count = sides.totals[0].count.max(sides.times_below) as f64;
    let distance = (sides.totals[0].mean() - sides.totals[1].mean()).abs();
    let spread: f64 = sides.ranges.iter().map(|[low, high]| high - low).sum();
    let nearness = ((spread + 0.1) / (spread + 0.1 + distance)).max(f64::EPSILON);
    let unseen = 0.5 * nearness * nearness / (count + 1.0);
    (sides.times_below as f64 / count).clamp(unseen, 1.0 - unseen)
}

/// The chance that a condition holds, if its tests were independent, and the most invocations that
/// one of those had.
fn chance(flow: &Dataflow, run: &Run, node: NodeId, depth: u32) -> (f64, u64) {
    let part = |operand: NodeId| chance(flow, run, operand, depth + 1);
    let [a, b, _] = flow.graph().node(node).operands;
    let floats = run.sides.get(&node).filter(|sides| sides.totals[0].count > 0);
    match (flow.graph().negated(node), flow.alu(node), floats) {
        (Some(inner), ..) if depth < MAX_DEPTH => {
            let (chance, count) = part(inner);
            (1.0 - chance, count)
        }
        (_, Some(alu @ (Alu::And | Alu::Or)), _) if depth < MAX_DEPTH => {
            let [(a, one), (b, other)] = [a, b].map(part);
            (if alu == Alu::And { a * b } else { a + b - a * b }, one.max(other))
        }
        (_, Some(Alu::FLess | Alu::FLessEq), Some(sides)) => {
            (of_floats(sides), sides.totals[0].count)
        }
        _ => match run.seen[node].only() {
            Some(0) => (UNSEEN, 0),
            Some(_) => (1.0 - UNSEEN, 0),
            None => (0.5, 0),
        },
    }
}

/// From 0 to 1, for a block that was entered and has an edge that was never taken. It rises with the
/// number of invocations that could be expected to take it. Only tests of floats count.
pub(super) fn of_branch(flow: &Dataflow, run: &Run, id: BlockId) -> Option<f64> {
    let block = &flow.graph().blocks[id];
    let (condition, _) = block.condition.filter(|_| run.visits[id] > 0)?;
    let only = run.seen[condition].only()?;
    let (holds, count) = chance(flow, run, condition, 0);
    let expected = count as f64 * if only == 0 { holds } else { 1.0 - holds };
    (expected > 0.0).then(|| 1.0 / (1.0 + (1.0 + expected.recip()).ln() / 4.0))
}
