//! The command that measures a comparison again.

use std::collections::BTreeSet;

use shader_bench_record::{Cache, RuntimeName};
use shader_bench_submission::{Builtin, Profile};

use crate::entry::{Recipe, Subject};

/// Readers paste this into a shell, so it is made of fixed words and a number, never of
/// submitted text. A word in capitals stands for a path, which a submission does not have.
pub fn command(subject: &Subject, recipe: &Recipe, runtimes: &BTreeSet<RuntimeName>) -> String {
    let builds = &subject.builds;
    let words: Vec<_> = runtimes.iter().map(|runtime| runtime.word()).collect();
    let is_default = runtimes.iter().eq([&RuntimeName::Wgpu]);
    format!(
        "bench --profile {} --baseline {} --candidate {} --seed {}{}{}",
        recipe.profile.map_or("PROFILE", Profile::name),
        builds.baseline.builtin.map_or("BASELINE", Builtin::name),
        builds.candidate.builtin.map_or("CANDIDATE", Builtin::name),
        recipe.seed,
        if subject.cache == Cache::Cold { " --cache cold" } else { "" },
        if is_default { String::new() } else { format!(" --on {}", words.join(",")) },
    )
}
