//! Compares versions of an application, each on its own passes, shaders and data.
//!
//! Each build is replayed and held against its own capture. All are then sampled as any builds are.
//! Only their results are held against each other, and a difference there does not stop the timing.

mod comparison;
mod entry;
mod groups;
mod pairing;
mod passes;
mod replay;
mod results;
mod timing;
mod version;
mod weighted;

use std::time::Instant;

use shader_bench_workload::{Applications, BuildId, CasePlan, NoVerdict, PerBuild};

use self::version::Version;
use crate::backend::CallMode;
use crate::context::Context;
use crate::job::Phase;
use crate::reset::Reset;

pub(crate) fn run(case: &CasePlan, applications: &Applications, context: &mut Context<'_>) {
    let start = Instant::now();
    context.announce(&case.id, None, Phase::Data);
    let parts = applications.builds.iter().flat_map(|application| &application.timed);
    let reset = Reset::of_plans(&Vec::from_iter(parts.flat_map(|part| &part.replay.plan)));
    let mode = CallMode { kind: case.kind, cache: context.settings.cache, reset };
    let replay = |build: BuildId| -> Result<Version<'_>, NoVerdict> {
        case.builds[build].as_ref().map_err(Clone::clone)?;
        Version::replay(&case.id, build, &applications.builds[build], &mode, context)
            .map_err(|fault| fault.of_build(build))
    };
    let mut versions: PerBuild<_> = case.builds.ids().map(replay).collect();
    let sampler = timing::sample(case, &mode, &mut versions, context);

    context.announce(&case.id, None, Phase::Reference);
    let settings = context.settings;
    let run = entry::Run { case, applications, versions: &versions, sampler, settings };
    let mut entries: Vec<_> = settings.subjects().map(|build| run.entry(build)).collect();
    let share_ns = start.elapsed().as_nanos() as u64 / entries.len() as u64;
    entries.iter_mut().for_each(|entry| entry.case.elapsed_ns = Some(share_ns));
    context.observer.finished(entries);
}
