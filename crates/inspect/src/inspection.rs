//! What was seen inside one build, and what that means beside another.

use std::collections::BTreeSet;

use shader_bench_record::{ChangedLines, Work};

use crate::coverage::Coverage;
use crate::faults::{Fault, Offence};
use crate::obstacle::Obstacle;
use crate::sample::Spot;

#[derive(Clone, Debug, Default)]
pub struct Inspection {
    /// What ended the inspection early, with the file. Faults up to there still count.
    pub obstacle: Option<(String, Obstacle)>,
    /// The most turns of loops that one invocation took in one pass.
    pub turns: u32,
    pub(crate) work: Work,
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
    /// Its harmful faults, where the baseline is missing or could not be inspected.
    pub unexcused: Vec<String>,
    /// Its other faults that the baseline lacks.
    pub own: Vec<String>,
    pub shared: Vec<String>,
    /// Faults of the baseline alone.
    pub mended: Vec<String>,
}

impl Inspection {
    pub(crate) fn add(&mut self, fault: Fault) {
        match self.faults.iter_mut().find(|known| known.is_like(&fault)) {
            Some(known) if known.is_certain || !fault.is_certain => {
                known.reach = known.reach.max(fault.reach)
            }
            Some(known) => *known = Fault { reach: known.reach.max(fault.reach), ..fault },
            None => self.faults.push(fault),
        }
    }

    /// Takes in the faults and reached lines of another call of the same build. `set` names its
    /// inputs, unless they are the timed ones.
    pub fn merge(&mut self, other: Self, set: Option<&str>) {
        for mut fault in other.faults {
            fault.message = set.map_or(fault.message.clone(), |set| {
                format!("on the inputs `{set}`, {}", fault.message)
            });
            self.add(fault);
        }
        self.has_gaps |= other.work.is_sampled || other.obstacle.is_some();
        self.coverage.merge(other.coverage);
    }

    /// Takes in just the reached lines of another look at the same build.
    pub fn merge_lines(&mut self, other: Self) {
        self.coverage.merge(other.coverage);
    }

    /// Each variable that is accessed out of bounds, with how many elements past its end.
    pub fn strays(&self) -> impl Iterator<Item = (Option<&str>, u64)> {
        let strays = self.faults.iter().filter(|it| it.is_certain && it.offence != Offence::Race);
        strays.map(|fault| (fault.name.as_deref(), fault.reach))
    }

    /// Where its faults were seen.
    pub fn spots(&self) -> Vec<Spot> {
        self.faults.iter().filter_map(|fault| fault.spot).collect()
    }

    /// Whether every invocation of every call was run.
    pub fn is_whole(&self) -> bool {
        !self.work.is_sampled && !self.has_gaps && self.obstacle.is_none()
    }

    /// `other` is the build that it is compared with.
    pub fn work(&self, other: Option<&Self>) -> Option<Work> {
        let unreached = || self.coverage.unreached(other.map(|it| &it.coverage));
        self.obstacle.is_none().then(|| Work { unreached: unreached(), ..self.work.clone() })
    }

    /// The statements that `other` lacks, and whether they were reached.
    pub fn changed_lines(&self, other: &Self) -> Vec<ChangedLines> {
        match self.obstacle {
            Some(_) => Vec::new(),
            None => self.coverage.changed_lines(&other.coverage),
        }
    }

    /// Whether this build does what `fault` of `other` says. A variable that only one of them has
    /// may be the same under another name.
    fn shares(&self, fault: &Fault, other: &Self) -> bool {
        let is_in = |build: &Self, fault: &Fault| {
            fault.name.as_ref().is_some_and(|it| build.names.contains(it))
        };
        let is_comparable =
            self.is_whole() && self.shapes == other.shapes && fault.offence == Offence::Store;
        self.faults.iter().any(|own| {
            let is_renamed = !is_in(self, fault) || !is_in(other, own);
            let is_same_kind = (own.offence, own.is_bound) == (fault.offence, fault.is_bound);
            let is_as_far = !is_comparable || !own.is_bound || own.reach >= fault.reach;
            (own.is_like(fault) && is_as_far) || (is_same_kind && is_renamed)
        })
    }

    /// `has_bounds` says that the candidate's loads are checked as it runs, which makes a stray one
    /// harmless. Without a baseline that could be inspected, no fault is known to be new.
    pub fn judge(&self, baseline: Option<&Self>, has_bounds: bool) -> Judgement {
        let mut judgement = Judgement::default();
        let mut faults: Vec<_> = self.faults.iter().filter(|fault| fault.is_certain).collect();
        faults.sort_by_key(|fault| fault.offence);
        for fault in faults {
            let is_harmless = fault.offence == Offence::Load && has_bounds;
            let list = match baseline {
                Some(baseline) if baseline.shares(fault, self) => &mut judgement.shared,
                _ if is_harmless => &mut judgement.own,
                Some(baseline) if baseline.obstacle.is_none() => &mut judgement.failures,
                _ => &mut judgement.unexcused,
            };
            list.push(fault.message.clone());
        }
        let is_shared = |fault: &Fault| {
            self.faults.iter().any(|own| own.is_like(fault))
                || baseline.is_some_and(|it| self.shares(fault, it))
        };
        let mended =
            baseline.iter().flat_map(|it| &it.faults).filter(|it| it.is_certain && !is_shared(it));
        judgement.mended = mended.map(|fault| fault.message.clone()).collect();
        judgement
    }
}
