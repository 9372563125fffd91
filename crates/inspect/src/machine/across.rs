//! The operations that look at the other lanes of a subgroup.

use shader_bench_spirv::alu::Operation;
use shader_bench_spirv::graph::{Across, BlockId, Span};

use super::state::{Machine, Warp};
use crate::lanes::{LANES, lanes_of};
use crate::section::Step;

/// An active lane of a subgroup.
struct Lane {
    index: usize,
    operands: [u64; 2],
}

fn folded(operation: Operation, span: Span, lanes: &[Lane]) -> Vec<u64> {
    let combined = |a, b| operation.on_scalars([a, b, 0]);
    if let Span::Cluster(size) = span {
        let size = usize::from(size);
        let clusters = lanes.chunk_by(|a, b| a.index / size == b.index / size);
        let of_cluster = |cluster: &[Lane]| {
            let whole = cluster.iter().map(|lane| lane.operands[0]).reduce(combined);
            std::iter::repeat_n(whole.unwrap_or_default(), cluster.len())
        };
        return clusters.flat_map(of_cluster).collect();
    }
    let mut so_far = None;
    let scan = |&Lane { operands: [value, none], .. }| {
        let before = so_far.unwrap_or(none);
        let after = so_far.map_or(value, |so_far| combined(so_far, value));
        so_far = Some(after);
        if span == Span::Inclusive { after } else { before }
    };
    lanes.iter().map(scan).collect()
}

impl Machine<'_> {
    /// `warps` are one subgroup, and are at the section `at`.
    pub(super) fn across(&mut self, across: Across, step: &Step, warps: &mut [Warp], at: BlockId) {
        let mut lanes = Vec::with_capacity(LANES * warps.len());
        for (position, warp) in warps.iter().enumerate() {
            let mut values = warp.registers[step.operands[0]];
            if let (Some(disturbance), Across::Fold(operation, _)) = (self.disturbance(), across) {
                // The partial sums of a fold may be far larger than its result.
                disturbance.apply(operation, step.result as u64, &mut values);
            }
            lanes.extend(lanes_of(warp.waiting[at]).map(|lane| Lane {
                index: position * LANES + lane,
                operands: [values[lane], warp.registers[step.operands[1]][lane]],
            }));
            self.effort += 2;
        }
        let results = match across {
            Across::Shuffle => {
                let named = |lane: &Lane| {
                    let other = lane.operands[1] as usize % self.grid.subgroup_size();
                    let warp = warps.get(other / LANES);
                    warp.map_or(0, |warp| warp.registers[step.operands[0]][other % LANES])
                };
                lanes.iter().map(named).collect()
            }
            Across::First => vec![lanes[0].operands[0]; lanes.len()],
            Across::Ballot { word } => {
                let own = lanes.iter().filter(|lane| lane.index / 32 == usize::from(word));
                vec![own.map(|lane| (lane.operands[0] & 1) << (lane.index % 32)).sum(); lanes.len()]
            }
            Across::Fold(operation, span) => folded(operation, span, &lanes),
        };
        let mut results = results.into_iter();
        for warp in warps {
            for (lane, result) in lanes_of(warp.waiting[at]).zip(&mut results) {
                warp.registers[step.result][lane] = result;
            }
        }
    }
}
