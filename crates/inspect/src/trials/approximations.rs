//! Which of the things that look wrong would happen whatever a GPU gave for the values that the
//! interpreter only approximates.

use std::collections::BTreeSet;

use super::replay::{GARBAGE, MAX_EFFORT, Setting};
use crate::machine::{Disturbance, Experiment, Subject};

/// Far more than `pow` may be off by, as a share of its result.
const ERROR: f64 = 1.0 / 256.0;

/// A subject is certain if one invocation has the same part in it in every run. A stray access may
/// have another index in each.
pub(crate) fn certain_subjects(setting: Setting<'_>) -> BTreeSet<Subject> {
    let Some(trial) = setting.begin(Experiment::default(), MAX_EFFORT) else {
        return BTreeSet::new();
    };
    let floats = [1.0, -1.0, 0.37].map(|guess: f32| u64::from(guess.to_bits()));
    let guesses = [0, 1, GARBAGE[1]].into_iter().chain(floats);
    let mut marks = trial.first.findings.marks.clone();
    for (guess, factor) in guesses.zip([1.0 - ERROR, 1.0 + ERROR].into_iter().cycle()) {
        if marks.is_empty() {
            break;
        }
        let run = trial.disturbed(Disturbance::Approximations { guess, factor });
        marks.retain(|mark| run.as_ref().is_some_and(|run| run.findings.marks.contains(mark)));
    }
    marks.into_iter().map(|mark| mark.subject).collect()
}
