//! Runs jobs on a backend.

use std::rc::Rc;
use std::time::Instant;

use shader_bench_record::{self as record, Metric, Race};
use shader_bench_workload::NoVerdict;

use crate::backend::{Backend, CallMode};
use crate::context::Context;
use crate::job::{Job, Observer, RacePlan, Settings};
use crate::race::{self, MOST_IN_A_HEAT, Rules};
use crate::reset::Reset;
use crate::sampler::Workset;
use crate::track::Track;
use crate::{application, clocks, fallback, family};

/// Reports each case and each race once. Jobs finish one after another.
pub fn run(
    backend: Rc<dyn Backend>,
    jobs: &[Job],
    settings: &Settings,
    observer: &mut dyn Observer,
) {
    let mut context = Context::new(backend, settings, observer);
    for (position, job) in jobs.iter().enumerate() {
        let next = match jobs.get(position + 1) {
            Some(Job::Family(family)) if family.application().is_none() => Some(family),
            _ => None,
        };
        match job {
            Job::Batch(families) => family::run(families, next, &mut context),
            Job::Family(family) => match family.application() {
                Some((case, applications)) => application::run(case, applications, &mut context),
                None => family::run(std::slice::from_ref(family), next, &mut context),
            },
            Job::Race(plan) => {
                let plan = fallback::settled(plan, &mut context);
                let race = run_race(&plan, &mut context).map_err(|fault| fault.message);
                context.observer.raced(race);
            }
        }
    }
}

fn run_race(plan: &RacePlan, context: &mut Context<'_>) -> Result<Race, NoVerdict> {
    let start = Instant::now();
    let settings = context.settings;
    let mut rng = context.fork_rng();
    let kind = plan.cases.first().map(|case| case.kind).unwrap_or_default();
    let plans = plan.cases.iter().flat_map(|case| &case.builds[plan.build]);
    let reset = Reset::of_plans(&Vec::from_iter(plans));
    let workset = Workset {
        has_passes: kind.metric() == Metric::GpuNs,
        ..clocks::workset(kind, settings.cache, !reset.is_empty())
    };
    let largest =
        context.host_bytes(plan.cases.iter().flat_map(|case| case.builds.iter().flatten()));
    let room = context.backend.free_host_bytes() / 2 / largest.max(1);
    let room = room.clamp(2, MOST_IN_A_HEAT as u64) as usize;
    let rules = Rules { profile: &settings.profile, intervals: settings.intervals, workset, room };
    let name = settings.candidate_name(plan.build);
    let ids = plan.cases.iter().map(|case| record::Case::qualified(&case.id, name)).collect();

    let mode = CallMode { kind, cache: settings.cache, reset };
    let mut track = Track::new(plan, mode, context);
    let (metric, entrants) = race::race(&mut track, ids, &rules, &mut rng)?;
    Ok(Race {
        family: plan.family.clone(),
        metric,
        entrants,
        elapsed_ns: start.elapsed().as_nanos() as u64,
    })
}
