//! Takes a case as far as each build's first check.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::{Duration, Instant};

use shader_bench_builds::shell::Deadline;
use shader_bench_record::{self as record, Measured, Pair, Side, Status};
use shader_bench_shader::sha256;
use shader_bench_workload::{
    Case, Data, Groups, Judge, Plan, Plans, Rejection, Runnable, Step, Unbuilt,
};

use crate::call::Manner;
use crate::gpu::limits::free_host_bytes;
use crate::gpu::pipelines::Compiled;
use crate::outcome::{self, Fault, Finished, Obstacle, blame};
use crate::samples::Samples;
use crate::trial::Trial;
use crate::{Context, Phase, checking};

const LOOP_HINT: &str = "only if a thread loops more than 65,535 times in all: this renderer then ends a shader's loops early";
const MAX_LISTED_GROUPS: usize = 16;

type Obstacles = Pair<Option<(Obstacle, Rejection)>>;

fn describe(plan: &Plan, measured: &mut Measured) {
    for artifact in plan.programs.iter().map(|program| &program.artifact) {
        if !measured.artifacts.contains(artifact) {
            measured.artifacts.push(artifact.clone());
        }
    }
    for step in &plan.steps {
        if let Step::Dispatch { groups: Groups::Direct(groups), .. } = step
            && !measured.groups.contains(groups)
            && measured.groups.len() < MAX_LISTED_GROUPS
        {
            measured.groups.push(*groups);
        }
    }
}

fn other(rejection: Rejection) -> (Obstacle, Rejection) {
    (Obstacle::Other(rejection.status), rejection)
}

/// The builds that can be tried, and what stops the rest.
fn screen(plans: Plans, entry: &mut record::Case, context: &Context<'_>) -> (Runnable, Obstacles) {
    let (mut runnable, mut obstacles) = (Runnable::default(), Obstacles::default());
    for (side, plan) in Side::BOTH.into_iter().zip([plans.baseline, plans.candidate]) {
        let admitted = plan.map_err(|unbuilt| match &unbuilt {
            Unbuilt::Missing(_) => (Obstacle::Missing, Rejection::failed(unbuilt)),
            Unbuilt::Broken(error) => {
                other(Rejection { detail: error.detail.clone(), ..Rejection::failed(error) })
            }
            Unbuilt::Unfit(error) => other(Rejection::failed(error)),
        });
        let admitted = admitted.and_then(|plan| {
            let own_plan = context.settings.builds[side].plans.get(&entry.workload);
            entry.side_mut(side).plan_sha256 = own_plan.map(|plan| sha256([&plan.text]));
            describe(&plan, entry.side_mut(side));
            context
                .gpu()
                .admit(&plan)
                .map_err(|cause| (Obstacle::Limit, Rejection::failed(cause)))?;
            match context.settings.baseline_faults.get(&entry.id).filter(|_| side == Side::Baseline)
            {
                Some((status, message)) => Err(other(Rejection::new(*status, message))),
                None => Ok(plan),
            }
        });
        match admitted {
            Ok(plan) => runnable[side] = Some(Arc::new(plan)),
            Err(obstacle) => obstacles[side] = Some(obstacle),
        }
    }
    let notes = runnable.as_ref().map(|plan| plan.as_ref().map_or(&[][..], |plan| &plan.notes));
    for (side, own) in notes.iter() {
        for note in *own {
            match (notes[side.other()].contains(note), side) {
                (true, Side::Baseline) => entry.notes.push(note.clone()),
                (true, Side::Candidate) => {}
                (false, _) => entry.notes.push(format!("{side}: {note}")),
            }
        }
    }
    (runnable, obstacles)
}

fn stopped(entry: record::Case, obstacles: Obstacles, is_vouched_for: bool) -> Box<Finished> {
    let kinds = obstacles.as_ref().map(|obstacle| obstacle.as_ref().map(|(kind, _)| *kind));
    let status = outcome::status(kinds.baseline, kinds.candidate, is_vouched_for);
    let faults = [(Side::Candidate, obstacles.candidate), (Side::Baseline, obstacles.baseline)];
    let faults = faults.into_iter().filter_map(|(side, obstacle)| Some(blame(side)(obstacle?.1)));
    Box::new(Finished::without_verdict(entry, status, faults.collect()))
}

/// A trial if both builds are right, and otherwise the finished case.
pub(crate) fn admit(
    case: &Case,
    plans: Plans,
    context: &mut Context<'_>,
) -> Result<Trial, Box<Finished>> {
    let (settings, mut entry) = (context.settings, case.entry(context.settings.seed));
    let (mut runnable, mut obstacles) = screen(plans, &mut entry, context);
    if obstacles.candidate.is_some() {
        return Err(stopped(entry, obstacles, false));
    }
    let blameless = |entry: &record::Case, rejection| {
        Box::new(Finished::faulted(entry.clone(), Fault { side: None, rejection }))
    };
    let needs = runnable.iter().flat_map(|(_, plan)| plan).map(|it| context.gpu().host_bytes(it));
    let (needed, free) = (needs.max().unwrap_or(0), free_host_bytes());
    if needed > free {
        entry.short_of_memory = true;
        let cause = format!(
            "it needs about {} MiB of host memory, and {} MiB are free; --resume tries it again",
            needed >> 20,
            free >> 20
        );
        return Err(blameless(&entry, Rejection::failed(cause)));
    }
    let data = Data::new(case, &runnable, settings.seed)
        .map_err(|error| blameless(&entry, Rejection::failed(error)))?;
    // It must give up before the supervisor does, or its output would be lost.
    let timeout = Duration::from_nanos(settings.profile.timeout_ns);
    context.announce(&entry.id, None, Phase::Reference);
    let deadline = Deadline { timeout, cancelled: &AtomicBool::new(false) };
    let mut judge = Judge::new(case, &data, settings.seed, deadline)
        .map_err(|rejection| blameless(&entry, rejection))?;

    let mut compiled = Pair::<Option<[Compiled; 2]>>::default();
    for (device, side) in Side::BOTH.into_iter().enumerate() {
        let Some(plan) = runnable[side].clone() else { continue };
        let is_own_reference = obstacles.baseline.is_some() && !judge.is_independent();
        if is_own_reference && !matches!(obstacles.baseline, Some((Obstacle::Missing, _))) {
            break;
        }
        if is_own_reference {
            judge.take_as_reference(side);
            entry.notes.push(
                "without a baseline or a reference, the candidate's values went unchecked"
                    .to_owned(),
            );
        }
        context.announce(&entry.id, Some(side), Phase::FirstCheck);
        entry.first_built.get_or_insert(side);
        let (gpus, checks, start) =
            (&context.devices.gpus, settings.builds[side].info.checks, Instant::now());
        let checked = Compiled::new(&gpus[device], &plan, checks).and_then(|own| {
            checking::first_call(
                &gpus[device],
                (&own, start),
                (&data, side, case.kind()),
                &mut judge,
                entry.side_mut(side),
            )?;
            let mut both = [own, Compiled::new(&gpus[1 - device], &plan, checks)?];
            both.rotate_left(device);
            Ok(both)
        });
        match checked {
            Ok(both) => compiled[side] = Some(both),
            Err(mut rejection) => {
                let is_cut = context.gpu().device.adapter_info().name.contains("llvmpipe")
                    && plan.programs.iter().any(|it| it.has_loops);
                if rejection.status == Status::WrongOutput
                    && is_cut
                    && !entry.notes.iter().any(|note| note == LOOP_HINT)
                {
                    entry.notes.push(LOOP_HINT.to_owned());
                }
                rejection.detail = rejection.detail.map(|detail| format!("{side}: {detail}"));
                (runnable[side], obstacles[side]) = (None, Some(other(rejection)));
            }
        }
    }
    entry.notes.append(&mut judge.notes);
    let Some(compiled) = compiled.both() else {
        return Err(stopped(entry, obstacles, judge.is_independent()));
    };

    let plans = compiled.iter().map(|(_, compiled)| &*compiled[0].plan);
    let manner = Manner::new(case.kind(), settings.cache, plans, context.devices.timer.is_some());
    let inputs = Pair::from_fn(|side| data.host_inputs(side));
    let samples = Samples::new(manner.uses_timestamps);
    Ok(Trial {
        entry,
        data,
        judge,
        compiled,
        inputs,
        manner,
        samples,
        batch_ns: 0.0,
        sampling: Duration::ZERO,
    })
}
