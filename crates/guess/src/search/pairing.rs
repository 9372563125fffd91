//! Rehearses a problem in both builds, and finds how far their outputs differ.

use std::collections::BTreeSet;
use std::rc::Rc;

use shader_bench_inspect::rehearsal::{Change, Manner};
use shader_bench_workload::BuildId;

use super::blemishes::blemishes;
use super::dataflow::key;
use super::disagreement::{self, Disagreement};
use super::hunt::Hunt;
use super::pair::{PLAIN, Pair, Side};
use super::trial::{Feature, Trial, draws_a_mesh};
use super::trials::Sets;
use crate::draws::OUTLIERS_AT_EDGES;

/// A smaller difference may pass the check.
const FAINT: f64 = 1e-4;
/// A lesser difference than a plain one is no rounding either, if several values have it.
const CLEAR: f64 = 0.01;
const SEVERAL: usize = 8;
/// What a flaw counts for that only the candidate has. It may be harmless.
const SUSPECT: f64 = 0.01;
/// Fewer values that rounding moves far are those at a threshold.
const MANY: usize = 32;

fn plain(gaps: &[f64]) -> usize {
    gaps.iter().filter(|&&gap| gap >= PLAIN).count()
}

impl Hunt<'_, '_> {
    /// How far each of a candidate's values lies from that of the baseline, which gave `own`.
    fn gaps(&mut self, own: &Side, other: &Side, set: Option<&str>) -> Vec<f64> {
        let outputs = &own.rehearsal.outputs;
        let most_effort = 4 * own.rehearsal.effort;
        let manners = [Manner::Jittered(0), Manner::Jittered(u64::MAX / 3), Manner::Backwards];
        let noisy = manners.iter().filter_map(|manner| {
            self.explorer.trials.rehearse(&own.staged, set, manner, most_effort)
        });
        let noisy: Vec<_> = noisy.map(|rehearsal| rehearsal.outputs).collect();
        let mut gaps = outputs.gaps(&other.rehearsal.outputs, &noisy);
        // Rounding takes a few values over a threshold, and other rounding takes others.
        let by_rounding = noisy.iter().take(2).map(|noisy| plain(&outputs.gaps(noisy, &[]))).max();
        let is_rounding = by_rounding.is_some_and(|count| plain(&gaps) <= count.min(MANY));
        gaps.retain(|&gap| gap >= FAINT && !(is_rounding && gap >= PLAIN));
        gaps
    }

    /// How many values must differ, so that the check does not take them for pixels at edges.
    fn enough(&self, trial: &Trial) -> usize {
        let has_edges = draws_a_mesh(&self.explorer.trials.template.file);
        let values = 4.0 * trial.problem.size.pow(2) as f64;
        1 + if has_edges { (4.0 * OUTLIERS_AT_EDGES * values) as usize } else { 0 }
    }

    fn disagreement(&mut self, trial: &Trial, sides: &[Side; 2]) -> Option<Disagreement> {
        // Declarations in another order are the interface's business.
        if self.changes.iter().all(|change| change.lines.is_empty()) {
            return None;
        }
        let overrides = &trial.problem.overrides;
        if let Some((_, known)) = self.disagreements.iter().find(|(own, _)| own == overrides) {
            return *known;
        }
        let found = disagreement::find(sides.each_ref().map(|side| &side.staged));
        self.disagreements.push((overrides.clone(), found));
        found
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
        let [own, other] = sides.each_ref().map(|side| blemishes(&side.staged, &side.rehearsal));
        // Lines that only a NaN leads to are not checked by that.
        if set.is_some()
            && !sides[0].rehearsal.outputs.are_finite()
            && trial.rehearsal.outputs.are_finite()
        {
            (reached, features) = Default::default();
        }
        let suspicion = if other.is_subset(&own) { 0.0 } else { SUSPECT };
        let all = sides[0].rehearsal.outputs.gaps(&sides[1].rehearsal.outputs, &[]);
        let do_differ = all.iter().any(|&gap| gap >= FAINT);
        let mut gaps = if do_differ { self.gaps(&sides[0], &sides[1], set) } else { Vec::new() };
        let is_ill_conditioned = plain(&all) > MANY.max(2 * plain(&gaps));
        gaps.retain(|_| !is_ill_conditioned);
        let widest = gaps.iter().copied().fold(0.0, f64::max);
        let share = gaps.len() as f64 / self.enough(trial) as f64;
        let gap = if share < 1.0 { widest.min(PLAIN * share) } else { widest };
        // What a build reads outside a texture must not be what it is blamed for.
        if do_differ && gap == 0.0 && !trial.at_edges.is_subset(&self.best.blemishes) {
            return None;
        }
        let gap = gap.max(suspicion);
        Some(Pair {
            disagreement: self.disagreement(trial, &sides),
            trial: trial.clone(),
            set: set.map(str::to_owned),
            sides,
            reached,
            features,
            gap,
            is_ill_conditioned,
            is_plain: widest >= PLAIN
                || gaps.iter().filter(|&&gap| gap >= CLEAR).count() >= SEVERAL,
        })
    }
}
