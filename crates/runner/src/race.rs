//! Finds the fastest of any number of points: heats drop the clear losers, and a final follows.

use std::collections::HashMap;

use rand::Rng;
use shader_bench_record::{Entrant, Metric, Profile, Rule, Verdict};
use shader_bench_workload::NoVerdict;

use crate::executor::Executor;
use crate::ids::ContestantId;
use crate::sampler::{Sampler, Workset};
use crate::track::Track;

/// The most points that are on the devices at once.
pub(crate) const MOST_IN_A_HEAT: usize = 16;
/// The most points that go on from a heat.
const MOST_FINALISTS: usize = 6;
const BLOCKS_IN_A_HEAT: u32 = 4;
/// After one block, a point is out if each of its samples is this much above all of the leader's.
const CLEAR_MARGIN: f64 = 1.1;
/// After more, it is out if it is slower at this risk.
const HEAT_RISK: f64 = 0.01;
/// A final may take this many times as long as a case, for each pair of finalists' worth of work.
const FINAL_BUDGETS: u64 = 2;

pub(crate) struct Rules<'a> {
    pub profile: &'a Profile,
    pub intervals: usize,
    pub workset: Workset,
    /// How many points there is room for at once.
    pub room: usize,
}

/// For one heat or final.
fn sampler(executor: &mut Executor<'_, '_>, rules: &Rules<'_>) -> Result<Sampler, NoVerdict> {
    let mut sampler = Sampler::new(executor, rules.workset, rules.profile.batch_ns)?;
    sampler.wants_host_times = false;
    Ok(sampler)
}

fn metric(sampler: &Sampler) -> Metric {
    if sampler.has_gpu_times() { Metric::GpuNs } else { Metric::HostNs }
}

fn clear_losers(sampler: &Sampler, rules: &Rules<'_>) -> Vec<ContestantId> {
    let metric = metric(sampler);
    let rule = Rule { risk: HEAT_RISK, ..Rule::new(rules.profile, metric, rules.intervals) };
    let slower = sampler.found(Verdict::Slower, metric, rule);
    let times = |id| sampler.samples.times(id, metric).iter().copied();
    let mut losers = sampler.standings(metric);
    let slowest_of_leader = times(losers[0]).fold(0.0, f64::max);
    losers.retain(|id| {
        slower.contains(id) || times(*id).all(|time| time > CLEAR_MARGIN * slowest_of_leader)
    });
    losers
}

/// The points of `field` that go on, and those that were shown to be slower.
fn heat(
    track: &mut Track<'_, '_>,
    field: &[usize],
    rules: &Rules<'_>,
    rng: &mut impl Rng,
) -> Result<[Vec<usize>; 2], NoVerdict> {
    let mut executor = track.field(field)?;
    let mut sampler = sampler(&mut executor, rules)?;
    let most = MOST_FINALISTS.min(rules.room - 1);
    let mut ahead = loop {
        sampler.block(&mut executor, rng)?;
        sampler.retire(&clear_losers(&sampler, rules));
        let standings = sampler.standings(metric(&sampler));
        if sampler.blocks >= BLOCKS_IN_A_HEAT || standings.len() <= most {
            break standings;
        }
    };
    ahead.truncate(most);
    let lost = executor.ids().into_iter().filter(|&id| !sampler.is_running(id)).collect();
    let points: HashMap<_, _> = executor.ids().into_iter().zip(field.iter().copied()).collect();
    Ok([ahead, lost].map(|ids| ids.iter().map(|id| points[id]).collect()))
}

/// Each finalist's time in each block, and the clock.
fn last_round(
    track: &mut Track<'_, '_>,
    field: &[usize],
    rules: &Rules<'_>,
    rng: &mut impl Rng,
) -> Result<(Vec<Vec<f64>>, Metric), NoVerdict> {
    let mut executor = track.field(field)?;
    let mut sampler = sampler(&mut executor, rules)?;
    loop {
        sampler.block(&mut executor, rng)?;
        let limits = sampler.limits(rules.profile);
        let blocks = sampler.blocks;
        if !limits.blocks.contains(&blocks) {
            continue;
        }
        let metric = metric(&sampler);
        let rule = Rule::new(rules.profile, metric, rules.intervals).for_pairs_among(field.len());
        sampler.retire(&sampler.found(Verdict::Slower, metric, rule));
        let is_open = !sampler.found(Verdict::Unclear, metric, rule).is_empty();
        let budget_ns = (limits.sampling_ns * FINAL_BUDGETS * field.len() as u64 / 2)
            .min(limits.timeout_ns / 2);
        let spent_ns = sampler.sampling_time.as_nanos() as u64;
        let next = limits.blocks.iter().find(|&&count| count > blocks);
        if !is_open
            || next.is_none_or(|&next| spent_ns / u64::from(blocks) * u64::from(next) > budget_ns)
        {
            let times = |id| sampler.samples.block_times(id, metric);
            return Ok((executor.ids().into_iter().map(times).collect(), metric));
        }
    }
}

/// Gives the clock that decided, and how each of the points with these ids did.
pub(crate) fn race(
    track: &mut Track<'_, '_>,
    ids: Vec<String>,
    rules: &Rules<'_>,
    rng: &mut impl Rng,
) -> Result<(Metric, Vec<Entrant>), NoVerdict> {
    let mut entrants: Vec<_> = ids
        .into_iter()
        .map(|id| Entrant { id, lost_a_heat: false, final_ns: Vec::new() })
        .collect();
    let mut waiting = 0..entrants.len();
    let mut field = Vec::new();
    if entrants.len() <= MOST_FINALISTS.min(rules.room) {
        field.extend(&mut waiting);
    }
    // Those that go on run in the next heat too, so each point meets the best so far.
    while !waiting.is_empty() {
        field.extend((&mut waiting).take(rules.room - field.len()));
        let [ahead, lost] = heat(track, &field, rules, rng)?;
        lost.into_iter().for_each(|point| entrants[point].lost_a_heat = true);
        field = ahead;
    }
    let (times, metric) = last_round(track, &field, rules, rng)?;
    for (point, times) in field.into_iter().zip(times) {
        entrants[point].final_ns =
            times.into_iter().map(|time| (time * 100.0).round() / 100.0).collect();
    }
    Ok((metric, entrants))
}
