//! What was seen inside one build, and what that means beside another.

use std::collections::BTreeSet;

use shader_bench_record::{ChangedLines, Work};

use crate::cost::Cost;
use crate::coverage::Coverage;
use crate::faults::{Fault, Offence};
use crate::footprint::Footprint;
use crate::obstacle::Obstacle;
use crate::sample::Spot;

const MAX_SPOTS: usize = 16;
/// A sample has only some of the stray accesses. Others may lie this many times as far past the end.
const SAMPLE_FACTOR: u64 = 4;

#[derive(Clone, Debug, Default)]
pub struct Inspection {
    /// What ended the inspection early, with the file. Faults up to there still count.
    pub obstacle: Option<(String, Obstacle)>,
    /// The most turns of loops that one invocation took in one pass.
    pub turns: u32,
    pub(crate) work: Work,
    /// The cost of that, and how far sampling may have moved it.
    pub(crate) cost: Cost,
    pub(crate) cost_error: f64,
    /// Its cycles if fewer loops were unrolled. None where that changes nothing.
    pub(crate) compact_cycles: Option<f64>,
    pub(crate) faults: Vec<Fault>,
    pub(crate) coverage: Coverage,
    /// Of every resource and variable.
    pub(crate) names: BTreeSet<String>,
    /// The invocations in each workgroup, and the workgroups, of each pass.
    pub(crate) shapes: Vec<(Option<[u32; 3]>, [u64; 3])>,
    /// Whether a call on further inputs was inspected in part.
    pub(crate) has_gaps: bool,
}

/// The faults of a candidate and its baseline.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Judgement {
    /// Faults of the candidate alone that fail it, the gravest first.
    pub failures: Vec<String>,

    /// Whether another order of the threads was seen to change the output, by one of those. Otherwise
    /// they are undefined behaviour that a user may accept.
    pub changes_output: bool,
    /// Its harmful faults, where the baseline is missing or could not be inspected.
    pub unexcused: Vec<String>,
    /// The outputs that depend on the size of a subgroup, where the baseline's do not.
    pub subgroup_needs: Vec<String>,
    /// Its other faults that the baseline lacks.
    pub own: Vec<String>,
    pub shared: Vec<String>,
    /// Faults of the baseline alone.
    pub mended: Vec<String>,
}

/// Whether a build's loads are checked as it runs, which makes a stray one harmless.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Loads {
    Checked,
    Unchecked,
}

impl Inspection {
    pub(crate) fn add(&mut self, fault: Fault) {
        let is_same = |known: &&mut Fault| {
            known.is_like(&fault)
                && (known.site, known.is_certain) == (fault.site, fault.is_certain)
        };
        let Some(known) = self.faults.iter_mut().find(is_same) else {
            return self.faults.push(fault);
        };
        known.reach = known.reach.max(fault.reach);
        known.changes_output |= fault.changes_output;
        known.footprint.merge(fault.footprint);
    }

    /// The first of its certain faults of each kind on each variable.
    fn distinct_faults(&self) -> impl Iterator<Item = &Fault> {
        distinct(self.faults.iter().filter(|fault| fault.is_certain)).into_iter()
    }

    /// Takes in the faults and reached lines of another call of the same build. `set` names its
    /// inputs, unless they are the timed ones.
    pub fn merge(&mut self, other: Self, set: Option<&str>) {
        for mut fault in other.faults {
            if let Some(set) = set {
                fault.message = format!("on the inputs `{set}`, {}", fault.message);
                fault.footprint.name_inputs(set);
            }
            self.add(fault);
        }
        self.has_gaps |= other.work.is_sampled || other.obstacle.is_some();
        self.coverage.merge(other.coverage);
    }

    /// How far sampling may have moved the change of cost from `baseline`, as a fraction of its cost.
    pub fn error_of_change(&self, baseline: &Self) -> f64 {
        let [old, new] = [baseline, self].map(|seen| seen.cost_error / baseline.work.cost);
        // With equal dispatches the same workgroups were sampled, so most of the two errors cancels.
        if self.shapes == baseline.shapes { (new - old).abs() } else { libm::hypot(old, new) }
    }

    /// The least and the greatest change of cost from `baseline` that the model and the sample allow.
    pub fn range_of_change(&self, baseline: &Self) -> [f64; 2] {
        let [low, high] = self.cost.changes_from(&baseline.cost);
        let error = self.error_of_change(baseline);
        let [old, new] =
            [baseline, self].map(|seen| seen.compact_cycles.unwrap_or(seen.cost.cycles));
        let compact = new / old - 1.0;
        [low.min(compact) - error, high.max(compact) + error]
            .map(|change| (change * 1e6).round() / 1e6)
    }

    /// Takes in just the reached lines of another look at the same build.
    pub fn merge_lines(&mut self, other: Self) {
        self.coverage.merge(other.coverage);
    }

    /// Each variable that is accessed out of bounds, with how many elements past its end.
    pub fn strays(&self) -> impl Iterator<Item = (Option<&str>, u64)> {
        self.distinct_faults().filter(|fault| fault.offence.is_stray()).map(|first| {
            let alike = self.faults.iter().filter(|fault| fault.is_certain && fault.is_like(first));
            (first.name.as_deref(), alike.map(|fault| fault.reach).max().unwrap_or(0))
        })
    }

    /// The first operation with no defined result that an output depends on.
    pub fn undefined_operands(&self) -> Option<&str> {
        let mut faults = self.distinct_faults();
        faults.find(|fault| matches!(fault.offence, Offence::Operands(_))).map(|own| &*own.message)
    }

    /// Where its faults were seen.
    pub fn spots(&self) -> Vec<Spot> {
        let mut spots = Vec::new();
        for spot in
            self.faults.iter().filter(|fault| fault.is_certain).filter_map(|fault| fault.spot)
        {
            if !spots.contains(&spot) && spots.len() < MAX_SPOTS {
                spots.push(spot);
            }
        }
        spots
    }

    /// Whether every invocation of every call was run.
    pub fn is_whole(&self) -> bool {
        !self.work.is_sampled && !self.has_gaps && self.obstacle.is_none()
    }

    /// `other` is the build that it is compared with.
    pub fn work(&self, other: Option<&Self>) -> Option<Work> {
        let unreached = || self.coverage.unreached(other.map(|inspection| &inspection.coverage));
        self.obstacle.is_none().then(|| Work { unreached: unreached(), ..self.work.clone() })
    }

    /// The statements that `other` lacks, and whether they were reached.
    pub fn changed_lines(&self, other: &Self) -> Vec<ChangedLines> {
        match self.obstacle {
            Some(_) => Vec::new(),
            None => self.coverage.changed_lines(&other.coverage),
        }
    }

    /// How much this build does of what `fault` of `other` says. A variable that only one of them
    /// has may be the same under another name.
    fn share_in(&self, fault: &Fault, other: &Self) -> Share {
        let is_in = |build: &Self, fault: &Fault| {
            fault.name.as_ref().is_some_and(|name| build.names.contains(name))
        };
        let is_alike = |own: &&Fault| {
            let is_renamed = !is_in(self, fault) || !is_in(other, own);
            let is_same_kind = (own.offence, own.is_bound) == (fault.offence, fault.is_bound);
            own.is_like(fault) || (is_same_kind && is_renamed)
        };
        let alike: Vec<_> = self.faults.iter().filter(is_alike).collect();
        let Some(reach) = alike.iter().map(|own| own.reach).max() else { return Share::None };
        let mut footprint = Footprint::default();
        alike.iter().for_each(|own| footprint.merge(own.footprint.clone()));
        let exceeds = if self.shapes != other.shapes {
            // Larger workgroups run farther over an end, by any factor.
            fault.footprint.strays_elsewhere(&footprint, u64::MAX)
        } else if fault.offence.is_stray() && !self.is_whole() {
            fault.footprint.strays_elsewhere(&footprint, SAMPLE_FACTOR)
        } else {
            let is_farther =
                fault.offence == Offence::Store && fault.is_bound && fault.reach > reach;
            is_farther || fault.footprint.exceeds(&footprint)
        };
        if exceeds { Share::Part } else { Share::All }
    }

    /// Without a baseline that could be inspected, no fault is known to be new.
    pub fn judge(&self, baseline: Option<&Self>, loads: Loads) -> Judgement {
        let mut judgement = Judgement::default();
        let mut faults: Vec<_> = self.faults.iter().filter(|fault| fault.is_certain).collect();
        faults.sort_by_key(|fault| fault.offence);
        let share = |fault| baseline.map_or(Share::None, |baseline| baseline.share_in(fault, self));
        let (shared, new): (Vec<_>, Vec<_>) =
            faults.into_iter().partition(|fault| share(fault) == Share::All);
        judgement.shared =
            distinct(shared).into_iter().map(|fault| fault.message.clone()).collect();
        let is_known_to_be_new = baseline.is_some_and(|baseline| baseline.obstacle.is_none());
        for fault in distinct(new) {
            let list = match fault.offence {
                Offence::Load if loads == Loads::Checked => &mut judgement.own,
                Offence::SubgroupSize => &mut judgement.subgroup_needs,
                _ if is_known_to_be_new => {
                    judgement.changes_output |= fault.changes_output;
                    &mut judgement.failures
                }
                _ => &mut judgement.unexcused,
            };
            let remark = match share(fault) {
                Share::Part => "; the baseline has such a fault too, but not all of this one",
                _ => "",
            };
            list.push(format!("{}{remark}", fault.message));
        }
        if let Some(baseline) = baseline {
            let faults = baseline.distinct_faults();
            let mended = faults.filter(|fault| self.share_in(fault, baseline) == Share::None);
            judgement.mended = mended.map(|fault| fault.message.clone()).collect();
        }
        judgement
    }
}

/// How much of one build's fault another build has too.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Share {
    None,
    Part,
    All,
}

/// The first of each kind on each variable.
fn distinct<'a>(faults: impl IntoIterator<Item = &'a Fault>) -> Vec<&'a Fault> {
    let mut found = Vec::<&Fault>::new();
    for fault in faults {
        if !found.iter().any(|known| known.is_like(fault)) {
            found.push(fault);
        }
    }
    found
}
