//! Rehearses a problem in both builds, and finds how far their outputs differ.

use std::collections::BTreeSet;
use std::rc::Rc;

use shader_bench_inspect::rehearsal::{Change, Manner};
use shader_bench_workload::BuildId;

use super::dataflow::key;
use super::hunt::Hunt;
use super::masking::masked;
use super::pair::{Pair, Side};
use super::trial::{self, Feature, Trial};
use super::trials::Sets;

/// A smaller difference may pass the check.
const FAINT: f64 = 1e-4;
/// What a flaw counts for that only the candidate has. It may be harmless.
const SUSPECT: f64 = 0.01;

impl Hunt<'_, '_> {
    /// How far a candidate's outputs lie from those of the baseline, which gave `own`.
    fn gap(&mut self, own: &Side, other: &Side, set: Option<&str>) -> f64 {
        let outputs = &own.rehearsal.outputs;
        let most_effort = 4 * own.rehearsal.effort;
        let manners = [Manner::Jittered(0), Manner::Jittered(u64::MAX / 3), Manner::Backwards];
        let noisy = manners.iter().filter_map(|manner| {
            self.explorer.trials.rehearse(&own.staged, set, manner, most_effort)
        });
        let noisy: Vec<_> = noisy.map(|rehearsal| rehearsal.outputs).collect();
        Some(outputs.gap(&other.rehearsal.outputs, &noisy))
            .filter(|&gap| gap >= FAINT)
            .unwrap_or(0.0)
    }

    pub fn pair(&mut self, trial: &Rc<Trial>, set: Option<&str>) -> Option<Pair> {
        let most_effort = trial.effort_of_a_neighbour();
        let mut side = |build: BuildId, change: &Change| {
            if build == BuildId::BASELINE && set.is_none() {
                return Some(Side::new(trial.staged.clone(), trial.rehearsal.clone(), change));
            }
            let trials = &mut self.explorer.trials;
            let staged = trials.staged(
                &trial.problem,
                build,
                if set.is_some() { Sets::With } else { Sets::Without },
            )?;
            let rehearsal = trials.rehearse(&staged, set, &Manner::Observed, most_effort)?;
            Some(Side::new(staged, Rc::new(rehearsal), change))
        };
        let sides =
            [side(BuildId::BASELINE, &self.changes[0])?, side(self.candidate, &self.changes[1])?];
        let mut reached = BTreeSet::new();
        let mut features = BTreeSet::new();
        for (position, side) in sides.iter().enumerate() {
            for mark in side.marks.iter().filter(|mark| mark.is_there && side.is_changed(mark)) {
                reached
                    .extend((mark.feature == Feature::Reached).then(|| key((position, mark.key))));
                features.insert(key((position, mark.key)));
            }
        }
        let [own, other] =
            sides.each_ref().map(|side| trial::blemishes(&side.staged, &side.rehearsal));
        let suspicion = if other.is_subset(&own) { 0.0 } else { SUSPECT };
        let do_differ = sides[0].rehearsal.outputs.gap(&sides[1].rehearsal.outputs, &[]) >= FAINT;
        let gap = if do_differ { self.gap(&sides[0], &sides[1], set) } else { 0.0 };
        // What a build reads outside a texture must not be what it is blamed for.
        if do_differ && gap == 0.0 && !trial.at_edges.is_subset(&self.tolerated) {
            return None;
        }
        let gap = gap.max(suspicion);
        Some(Pair {
            masked: if do_differ { Vec::new() } else { masked(&sides) },
            trial: trial.clone(),
            set: set.map(str::to_owned),
            sides,
            reached,
            features,
            gap,
        })
    }
}
