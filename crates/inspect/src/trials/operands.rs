//! Whether an operand outside its instruction's domain can change what a kernel writes.

use std::collections::HashMap;

use shader_bench_spirv::Site;
use shader_bench_spirv::domain::Breach;

use super::approximations::certain_subjects;
use super::replay::{GARBAGE, MAX_EFFORT, Outcome, Setting, Trial};
use crate::machine::{Disturbance, Evidence, Experiment, Subject, Target};

/// Past this many in a workgroup, the statements at fault are not told apart.
const MAX_STATEMENTS: usize = 8;

pub(crate) struct HarmfulBreach {
    pub evidence: Evidence,
    pub workgroup: [u64; 3],
    /// Whether it happens whatever a GPU gives for the values that are only approximated here.
    pub is_certain: bool,
    /// The targets that it changes, and the others that are written with plain stores.
    pub spoiled: Vec<Target>,
    pub sound: Vec<Target>,
}

/// Other results for one statement's breaches of a kind, or for those of every statement.
fn disturbances(breach: Breach, site: Option<Site>) -> impl Iterator<Item = Disturbance> {
    let results = GARBAGE.into_iter().chain([0, 1]);
    results.map(move |result| Disturbance::Operands { breach, site, result })
}

/// The statements that breach in this way in the first run, with where each first did.
fn sightings(trial: &Trial<'_>, breach: Breach) -> Vec<(Evidence, [u64; 3])> {
    let suspects = trial.first.findings.suspects.iter();
    let own = suspects
        .filter(|(subject, _)| matches!(subject, Subject::Operands(own, _) if *own == breach));
    own.map(|(_, suspect)| (suspect.evidence.clone(), suspect.first_sighting()[0])).collect()
}

/// The first workgroup and statement that do harm by themselves.
fn culprit(trial: &Trial<'_>, breach: Breach) -> Option<(Evidence, [u64; 3])> {
    trial.setting.workgroups.chunks(1).find_map(|workgroups| {
        let alone =
            Setting { workgroups, ..trial.setting }.begin(Experiment::default(), MAX_EFFORT)?;
        sightings(&alone, breach).into_iter().take(MAX_STATEMENTS).find(|(evidence, _)| {
            disturbances(breach, Some(evidence.site)).any(|other| alone.is_changed_by(other))
        })
    })
}

fn harm(trial: &Trial<'_>, breach: Breach) -> Option<HarmfulBreach> {
    let first_sighting = sightings(trial, breach).into_iter().next()?;
    let usual = &trial.first.experiment.effects;
    let mut is_spoiled: HashMap<_, _> = usual.keys().map(|&target| (target, false)).collect();
    let mut is_harmful = false;
    for disturbance in disturbances(breach, None) {
        // A run that became too long has no effects, and so spoils all.
        let effects = trial.disturbed(disturbance).map(|run| run.experiment.effects);
        let effects = effects.unwrap_or_default();
        is_harmful |= effects != *usual;
        for (target, is_spoiled) in &mut is_spoiled {
            *is_spoiled |= effects.get(target) != usual.get(target);
        }
    }
    if !is_harmful {
        return None;
    }
    let (evidence, workgroup) = culprit(trial, breach).unwrap_or(first_sighting);
    let certain = certain_subjects(Setting { workgroups: &[workgroup], ..trial.setting });
    let is_certain = !trial.first.findings.has_guessed
        && certain.contains(&Subject::Operands(breach, evidence.site));
    let (spoiled, mut sound): (Vec<_>, Vec<_>) =
        usual.keys().partition(|target| is_spoiled[*target]);
    // A workgroup that was not tried may spoil what an atomic operation leaves.
    sound.retain(|target| !usual[target].is_atomic);
    Some(HarmfulBreach { evidence, workgroup, is_certain, spoiled, sound })
}

/// Nothing points to these beforehand, so the first run may take only `effort`.
pub(crate) fn try_operands(setting: Setting<'_>, effort: u64) -> Outcome<Vec<HarmfulBreach>> {
    let Some(trial) = setting.begin(Experiment::default(), effort.min(MAX_EFFORT)) else {
        return Outcome::Untold;
    };
    let harms: Vec<_> = Breach::ALL.into_iter().filter_map(|breach| harm(&trial, breach)).collect();
    if harms.is_empty() { Outcome::Harmless } else { Outcome::Harmful(harms) }
}
