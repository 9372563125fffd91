//! Runs jobs on the two devices.

use std::collections::HashMap;
use std::time::Instant;

use shader_bench_check::timed_data;
use shader_bench_record::{self as record, Metric, Race};
use shader_bench_workload::NoVerdict;

use crate::gpu::arena::Arena;
use crate::gpu::contestant::{CallMode, Contestant};
use crate::gpu::devices::{Context, Devices};
use crate::gpu::executor::GpuExecutor;
use crate::gpu::limits::free_host_bytes;
use crate::job::{Job, Observer, Phase, RacePlan, Settings};
use crate::race::{self, MOST_IN_A_HEAT, Rules, Track};
use crate::reset::Reset;
use crate::sampler::Workset;
use crate::{clocks, fallback, family};

/// Reports each case and each race once. Jobs finish one after another.
pub fn run(devices: &Devices, jobs: &[Job], settings: &Settings, observer: &mut dyn Observer) {
    let mut context = Context::new(devices, settings, observer);
    for job in jobs {
        match job {
            Job::Family(family) => family::run(family, &mut context),
            Job::Race(plan) => {
                let plan = fallback::settled(plan, &mut context);
                let race = run_race(&plan, &mut context).map_err(|fault| fault.message);
                context.observer.raced(race);
            }
        }
    }
}

struct GpuTrack<'a, 'run> {
    plan: &'a RacePlan,
    context: &'a mut Context<'run>,
    mode: CallMode,
    /// Those of the current field, by point.
    contestants: HashMap<usize, Contestant>,
    arenas: Option<[Arena; 2]>,
}

impl GpuTrack<'_, '_> {
    fn contestant(&mut self, point: usize) -> Result<Contestant, NoVerdict> {
        let (case, build) = (&self.plan.cases[point], self.plan.build);
        self.context.announce(&case.id, Some(build), Phase::Race);
        let own = case.builds[build].clone()?;
        // Points mostly differ in code alone, and then share their data.
        let twin = self.contestants.values().find(|other| other.plan().resources == own.resources);
        let data = match twin {
            Some(twin) => twin.data.clone(),
            None => {
                let plans: Vec<_> =
                    (0..=build).map(|other| (other == build).then(|| own.clone())).collect();
                timed_data(&case.checks, &plans, self.context.settings.seed)?
            }
        };
        Contestant::new(self.context.gpus(), case, build, &data, self.mode.clone())
    }
}

impl<'run> Track for GpuTrack<'_, 'run> {
    type Executor<'a>
        = GpuExecutor<'a, 'run>
    where
        Self: 'a;

    fn field(&mut self, points: &[usize]) -> Result<Self::Executor<'_>, NoVerdict> {
        self.arenas = None;
        self.contestants.retain(|point, _| points.contains(point));
        for &point in points {
            if !self.contestants.contains_key(&point) {
                let contestant = self.contestant(point)?;
                self.contestants.insert(point, contestant);
            }
        }
        let contestants: Vec<_> = points.iter().map(|point| self.contestants.get(point)).collect();
        let plans: Vec<_> = contestants.iter().flatten().map(|it| it.plan().clone()).collect();
        let arenas = self.arenas.insert(self.context.arenas(&plans, false));
        Ok(GpuExecutor { context: self.context, arenas, contestants, phase: Phase::Race })
    }
}

fn run_race(plan: &RacePlan, context: &mut Context<'_>) -> Result<Race, NoVerdict> {
    let (start, settings, mut rng) = (Instant::now(), context.settings, context.fork_rng());
    let kind = plan.cases.first().map(|case| case.kind).unwrap_or_default();
    let plans = plan.cases.iter().flat_map(|case| &case.builds[plan.build]);
    let reset = Reset::of_plans(&Vec::from_iter(plans));
    let workset = Workset {
        has_passes: kind.metric() == Metric::GpuNs,
        ..clocks::workset(kind, settings.cache, !reset.is_empty())
    };
    let largest =
        plan.cases.iter().map(|case| family::host_bytes(case, context)).max().unwrap_or(0);
    let room = ((free_host_bytes() / 2 / largest.max(1)) as usize).clamp(2, MOST_IN_A_HEAT);
    let rules = Rules { profile: &settings.profile, intervals: settings.intervals, workset, room };
    let name = settings.candidate_name(plan.build);
    let ids = plan.cases.iter().map(|case| record::Case::qualified(&case.id, name)).collect();

    let mode = CallMode { kind, cache: settings.cache, reset };
    let mut track = GpuTrack { plan, context, mode, contestants: HashMap::new(), arenas: None };
    let (metric, entrants) = race::race(&mut track, ids, &rules, &mut rng)?;
    Ok(Race {
        family: plan.family.clone(),
        metric,
        entrants,
        elapsed_ns: start.elapsed().as_nanos() as u64,
    })
}
