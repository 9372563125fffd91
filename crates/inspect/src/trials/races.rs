//! Whether a race can change what a kernel writes.

use shader_bench_spirv::graph::SpaceId;

use super::replay::{GARBAGE, MAX_EFFORT, Outcome, Setting, Trial};
use crate::machine::{Disturbance, Experiment, Race, RaceLog, RacingPairs, RacingRead, Subject};

pub(crate) struct HarmfulRace {
    pub race: Race,
    /// Whether the value that a read gets in another order of the threads changes what is written.
    /// If not, that takes garbage, or else a buffer keeps whichever of two values is written last.
    pub shows_in_another_order: bool,
    /// With an entry for each two workgroups that were tried.
    pub pairs: RacingPairs,
}

/// What a racing read gives.
#[derive(Clone, Copy)]
enum Found {
    /// The first or the second of the values that it may really find.
    Real(usize),
    Garbage(u64),
}

/// The first read whose result, with those before it, changes what is written.
fn culprit(trial: &Trial<'_>, space: SpaceId, reads: &[RacingRead], found: Found) -> Option<Race> {
    let matter = |reads: &[RacingRead]| {
        let value = |read: &RacingRead| match found {
            Found::Real(which) => (read.id, read.values[which]),
            Found::Garbage(bits) => (read.id, bits),
        };
        trial.is_changed_by(Disturbance::Reads(space, reads.iter().rev().map(value).collect()))
    };
    if reads.is_empty() || !matter(reads) {
        return None;
    }
    let counts: Vec<_> = (1..reads.len()).collect();
    Some(reads[counts.partition_point(|&count| !matter(&reads[..count]))].race)
}

pub(crate) fn try_race(setting: Setting<'_>, space: SpaceId) -> Outcome<HarmfulRace> {
    let race_log = Some(RaceLog::new(space, setting.kernel.spaces[space].class));
    let trial = setting.begin(Experiment { race_log, ..Experiment::default() }, MAX_EFFORT);
    let Some(mut trial) = trial else { return Outcome::Untold };
    let Some(log) = trial.first.experiment.race_log.take() else { return Outcome::Untold };
    let real = [0, 1]
        .into_iter()
        .find_map(|which| culprit(&trial, space, &log.racing_reads, Found::Real(which)));
    let with_garbage = |reads| {
        GARBAGE
            .into_iter()
            .chain([0])
            .find_map(|bits| culprit(&trial, space, reads, Found::Garbage(bits)))
    };
    let any = real
        .or(log.lasting_clash())
        .or_else(|| with_garbage(&log.racing_reads))
        .or_else(|| with_garbage(log.reads_of_dull_data()));
    let Some(race) = any else {
        let is_repeated = trial.first.findings.suspects.contains_key(&Subject::Race(space));
        let may_differ = setting.kernel.trust.depends_on_order;
        return if may_differ && !is_repeated { Outcome::Untold } else { Outcome::Harmless };
    };
    let mut pairs = log.pairs;
    let workgroups = trial.setting.workgroups;
    for (position, &later) in workgroups.iter().enumerate() {
        workgroups[..=position]
            .iter()
            .for_each(|&earlier| _ = pairs.entry([earlier, later]).or_default());
    }
    Outcome::Harmful(HarmfulRace { race, shows_in_another_order: real.is_some(), pairs })
}
