//! Times a case a second time, without wgpu's runtime checks, where [`loop_guards`] says that they may
//! decide the answer.

use std::sync::Arc;

use shader_bench_check::Memory;
use shader_bench_record::{self as record, Measured, RuntimeChecks, Status};
use shader_bench_workload::{BuildId, CasePlan, NoVerdict, PerBuild};

use crate::backend::CallMode;
use crate::build_state::BuildState;
use crate::case_sampler::{CaseSampler, Traits};
use crate::check_host::CheckHost;
use crate::contestant::{Contestant, make_pipelines};
use crate::context::Context;
use crate::executor::Executor;
use crate::job::{Finished, Phase, Settings};
use crate::loop_guards;
use crate::prepare::Prepared;

/// Workgroup memory is still zeroed, as it is in a browser.
const LEFT_ON: RuntimeChecks = RuntimeChecks { zero_workgroup_memory: true, ..RuntimeChecks::NONE };

/// The right candidates whose loops differ from those of a right baseline.
fn concerned(prepared: &Prepared<'_>) -> Vec<BuildId> {
    let Some(baseline) = prepared.builds.baseline().running() else { return Vec::new() };
    let candidates = prepared.running().skip(1);
    let differing =
        candidates.filter(|candidate| loop_guards::may_mislead(&baseline.plan, &candidate.plan));
    differing.map(|candidate| candidate.build).collect()
}

pub(crate) fn is_wanted(prepared: &Prepared<'_>, settings: &Settings) -> bool {
    settings.times_without_checks && !concerned(prepared).is_empty()
}

/// Gives each concerned entry its second timing, or a note on why it has none. Its status stays.
pub(crate) fn add_to(
    entries: &mut [Finished],
    mut prepared: Prepared<'_>,
    context: &mut Context<'_>,
) {
    let settings = context.settings;
    let concerned = concerned(&prepared);
    let is_safe = |build: &BuildId| prepared.inside.is_faultless(*build);
    let safe: Vec<_> =
        concerned.iter().copied().filter(is_safe).filter(|_| is_safe(&BuildId::BASELINE)).collect();
    let sampled = (!safe.is_empty()).then(|| sample(&mut prepared, &safe, context));
    let own_entries =
        settings.subjects().zip(entries).filter(|(build, _)| concerned.contains(build));
    for (build, Finished { case: entry, .. }) in own_entries {
        let timed = match sampled.as_ref().filter(|_| safe.contains(&build)) {
            Some(Ok(sampler)) => second_entry(&prepared, build, sampler, settings),
            Some(Err(fault)) => Err(fault.message.clone()),
            None => Err("looking inside did not show that this is safe".to_owned()),
        };
        match timed {
            Ok(second) => entry.without_checks = Some(Box::new(second)),
            Err(cause) => entry.notes.push(format!(
                "its loops changed, so a browser may give another answer, which --on chrome shows; \
                 it has no time without wgpu's checks: {cause}"
            )),
        }
    }
}

fn second_entry(
    prepared: &Prepared<'_>,
    build: BuildId,
    sampler: &CaseSampler,
    settings: &Settings,
) -> Result<record::Case, String> {
    let mut entry = record::Case {
        status: Status::Ok,
        launch_ns: prepared.launch_ns,
        findings: Vec::new(),
        ..settings.entry(&prepared.case, build)
    };
    sampler.write_into(build, &mut entry, settings);
    entry.analyse(&settings.profile, settings.intervals).map_err(|error| error.cause)?;
    Ok(entry)
}

/// Times the baseline and these candidates, and then checks their outputs.
fn sample(
    prepared: &mut Prepared<'_>,
    candidates: &[BuildId],
    context: &mut Context<'_>,
) -> Result<CaseSampler, NoVerdict> {
    context.announce(&prepared.case.id, None, Phase::WithoutChecks);
    let checker = prepared.checker.as_mut().expect("a case that was timed has a checker");
    let mut case = CasePlan::clone(&prepared.case);
    case.builds.iter_mut().flatten().for_each(|plan| Arc::make_mut(plan).runtime_checks = LEFT_ON);
    let entered = [&[BuildId::BASELINE], candidates].concat();
    let mode =
        CallMode { kind: case.kind, cache: context.settings.cache, reset: prepared.reset.clone() };
    let mut builds: PerBuild<_> = case.builds.map(|_| BuildState {
        contestant: None,
        fault: None,
        measured: Measured::default(),
    });
    let mut counts = Vec::new();
    for &build in &entered {
        let contestant = Contestant::new(&case, build, checker.data(), mode.clone(), context)?;
        counts.push((contestant.id, prepared.inside.work(build).map(|work| work.counts)));
        builds[build].contestant = Some(contestant);
    }
    make_pipelines(builds.iter().filter_map(BuildState::running), context);

    context.announce(&case.id, None, Phase::WithoutChecks);
    context.backend.open_arena(&counts);
    let sampled =
        take_blocks(&builds, Traits::of(&case, &mode.reset, None), context).and_then(|sampler| {
            let host = CheckHost::new(context, &mut builds, Phase::WithoutChecks);
            let mut host = host.after_batches_of(sampler.calls());
            let check =
                |&build: &BuildId| checker.check_in_sequence(build, Memory::Timed, &mut host);
            entered.iter().try_for_each(check).map(|()| sampler)
        });
    context.backend.close_arena();
    sampled
}

fn take_blocks(
    builds: &PerBuild<BuildState>,
    traits: Traits,
    context: &mut Context<'_>,
) -> Result<CaseSampler, NoVerdict> {
    let contestants = builds.iter().filter_map(BuildState::running).collect();
    let mut executor = Executor { context, contestants, phase: Phase::WithoutChecks };
    CaseSampler::to_the_end(&mut executor, traits)
}
