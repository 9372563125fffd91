//! Whether a value that nothing defined can change what a kernel writes.

use std::collections::{BTreeMap, BTreeSet};

use shader_bench_spirv::graph::SpaceId;

use super::replay::{GARBAGE, MAX_EFFORT, Outcome, Setting, Trial};
use crate::machine::{Disturbance, Experiment, Subject};

/// What a derivative or a sample may be where it is undefined. It is still a number.
const DERIVATIVES: [f64; 4] = [0.0, 1.0, -1.0, 0.37];
/// Past this many, the variables at fault are not told apart.
const MAX_NAMED: usize = 16;

/// For each workgroup that was tried, each invocation that got an undefined value, and its offset.
pub(crate) type Takers = BTreeMap<[u64; 3], BTreeSet<(usize, u64)>>;

fn try_subject(
    setting: Setting<'_>,
    subject: Subject,
    disturbances: impl IntoIterator<Item = Disturbance>,
) -> Outcome<Takers> {
    let Some(trial) = setting.begin(Experiment::default(), MAX_EFFORT) else {
        return Outcome::Untold;
    };
    if !trial.first.findings.suspects.contains_key(&subject) {
        return if setting.kernel.trust.depends_on_order {
            Outcome::Untold
        } else {
            Outcome::Harmless
        };
    }
    if !disturbances.into_iter().any(|disturbance| trial.is_changed_by(disturbance)) {
        return Outcome::Harmless;
    }
    let workgroups = trial.setting.workgroups.iter();
    let mut takers: Takers = workgroups.map(|&workgroup| (workgroup, BTreeSet::new())).collect();
    for mark in trial.first.findings.marks.iter().filter(|mark| mark.subject == subject) {
        takers.entry(mark.workgroup).or_default().insert((mark.invocation, mark.position));
    }
    Outcome::Harmful(takers)
}

/// Of a workgroup variable or a local array.
pub(crate) fn try_unwritten(setting: Setting<'_>, space: SpaceId) -> Outcome<Takers> {
    let disturbances = GARBAGE.map(|garbage| Disturbance::Unwritten(space, garbage));
    try_subject(setting, Subject::Unwritten(space), disturbances)
}

pub(crate) fn try_derivatives(setting: Setting<'_>) -> Outcome<Takers> {
    try_subject(setting, Subject::Derivative, DERIVATIVES.map(Disturbance::Derivatives))
}

fn is_unset_harmful(trial: &Trial<'_>, variable: Option<usize>) -> bool {
    GARBAGE.into_iter().any(|garbage| trial.is_changed_by(Disturbance::Unset(variable, garbage)))
}

/// Gives the variables in registers whose first value matters, as far as they can be told apart.
/// Nothing points to these beforehand, so the trial may take only `effort`.
pub(crate) fn try_unset(setting: Setting<'_>, effort: u64) -> Outcome<Vec<usize>> {
    let Some(trial) = setting.begin(Experiment::default(), effort.min(MAX_EFFORT)) else {
        return Outcome::Untold;
    };
    if !is_unset_harmful(&trial, None) {
        return Outcome::Harmless;
    }
    let variables = setting.kernel.unset_variables.iter().copied().take(MAX_NAMED);
    Outcome::Harmful(
        variables.filter(|&variable| is_unset_harmful(&trial, Some(variable))).collect(),
    )
}
