//! Whether a kernel writes the same with subgroups of every size.

use std::cell::LazyCell;
use std::collections::BTreeMap;

use shader_bench_spirv::graph::SpaceId;

use super::replay::{Outcome, Run, Setting};
use crate::grid::Dispatch;
use crate::machine::{Disturbance, Experiment, Target};

/// Vulkan and WebGPU allow these, besides the 32 that they are held against.
const OTHER_SIZES: [usize; 5] = [4, 8, 16, 64, 128];
/// For the run with 32 lanes. Those with fewer take longer.
const MAX_EFFORT: u64 = 1 << 16;
/// A value may differ by this many times what the disturbed rounding moved it by.
const ROUNDING_MARGIN: u64 = 16;

/// For each buffer that is not always written alike, the sizes at which it is not as with 32 lanes.
pub(crate) type SizeDependence = BTreeMap<SpaceId, Vec<usize>>;

/// The values that one buffer got in one run, by address.
fn written(run: &Run, space: SpaceId) -> BTreeMap<u64, u64> {
    let effects = run.experiment.effects.iter().filter_map(|(target, effect)| match *target {
        Target::Memory(own, address) if own == space => Some((address, effect.value)),
        _ => None,
    });
    effects.collect()
}

/// `setting` is for `dispatch`, which has 32 lanes. `outputs` are the buffers that the check reads
/// as this pass leaves them. The others may hold a partial result for each subgroup.
pub(crate) fn try_subgroup_sizes(
    setting: Setting<'_>,
    dispatch: &Dispatch,
    buffers: &[SpaceId],
    outputs: &[SpaceId],
) -> Outcome<SizeDependence> {
    let Some(trial) = setting.begin(Experiment::default(), MAX_EFFORT) else {
        return Outcome::Untold;
    };
    let is_whole = dispatch.is_covered_by(trial.setting.workgroups);
    // Another size sums in another order. This is Monte Carlo arithmetic: to see what rounding can
    // do to each value, every sum is made wrong on purpose, in two pairs of opposite runs.
    let rounded = LazyCell::new(|| {
        let ways = [(1, 1.0), (1, -1.0), (2, 1.0), (2, -1.0)];
        ways.map(|(seed, direction)| trial.disturbed(Disturbance::Rounding { seed, direction }))
    });
    let is_beyond_rounding = |target: Target, usual: u64, other: u64| {
        let moved = |run: &Option<Run>| {
            Some(run.as_ref()?.experiment.effects.get(&target)?.value.abs_diff(usual))
        };
        let explains = |run| {
            moved(run).is_none_or(|by| other.abs_diff(usual) <= by.saturating_mul(ROUNDING_MARGIN))
        };
        other != usual && !rounded.iter().any(explains)
    };

    let mut dependence = SizeDependence::new();
    for size in OTHER_SIZES {
        let grid = &dispatch.with_subgroups_of(size);
        let run = Setting { grid, ..trial.setting }.run_all(Disturbance::None, 32 * MAX_EFFORT);
        let Some(run) = run else { continue };
        // If the workgroups read other data, the size also decides which of them does what.
        let is_split_alike = run.experiment.loads == trial.first.experiment.loads;
        for &space in buffers {
            let usual = written(&trial.first, space);
            let other = written(&run, space);
            let has_same_addresses = usual.keys().eq(other.keys());
            let is_complete = is_whole || is_split_alike;
            let value_differs = |(&address, &usual): (&u64, &u64)| {
                let target = Target::Memory(space, address);
                let is_partial = trial.first.experiment.effects[&target].is_atomic && !is_complete;
                let other = other.get(&address).filter(|_| !is_partial);
                other.is_some_and(|&other| is_beyond_rounding(target, usual, other))
            };
            let differs = if outputs.contains(&space) {
                (is_complete && !has_same_addresses) || usual.iter().any(value_differs)
            } else {
                is_split_alike && has_same_addresses && usual.iter().any(value_differs)
            };
            if differs {
                dependence.entry(space).or_default().push(size);
            }
        }
    }
    if dependence.is_empty() { Outcome::Harmless } else { Outcome::Harmful(dependence) }
}
