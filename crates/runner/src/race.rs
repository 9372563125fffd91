//! Finds the fastest of any number of points: heats drop the clear losers, and a final follows.

use std::collections::HashMap;

use rand::Rng;
use shader_bench_record::{Entrant, Estimate, Metric, Profile, Rule, Verdict};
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

/// One heat or final.
struct Contest {
    sampler: Sampler,
    running: Vec<ContestantId>,
}

impl Contest {
    fn new(executor: &mut Executor<'_, '_>, rules: &Rules<'_>) -> Result<Self, NoVerdict> {
        let running = executor.ids();
        let mut sampler = Sampler::new(executor, &running, rules.workset, rules.profile.batch_ns)?;
        sampler.wants_host_times = false;
        Ok(Self { sampler, running })
    }

    fn metric(&self) -> Metric {
        if self.sampler.has_gpu_times() { Metric::GpuNs } else { Metric::HostNs }
    }

    /// Takes a block, and puts those still running in order, the fastest first.
    fn block(
        &mut self,
        executor: &mut Executor<'_, '_>,
        rng: &mut impl Rng,
    ) -> Result<(), NoVerdict> {
        self.sampler.block(executor, &self.running, rng)?;
        let samples = &self.sampler.samples;
        let metric = self.metric();
        let level = |&id: &ContestantId| {
            samples.times(id, metric).iter().map(|time| time.ln()).sum::<f64>()
        };
        self.running.sort_by(|a, b| level(a).total_cmp(&level(b)));
        Ok(())
    }

    fn behind(&self, contestant: ContestantId) -> Option<Estimate> {
        Estimate::of(&self.sampler.samples.differences(self.running[0], contestant, self.metric()))
    }

    fn is_clear_loser(&self, contestant: ContestantId, rule: Rule) -> bool {
        let times = |id| self.sampler.samples.times(id, self.metric()).iter().copied();
        let slowest_of_leader = times(self.running[0]).fold(0.0, f64::max);
        let is_slower =
            |estimate: Estimate| rule.verdict(&estimate.change(HEAT_RISK)) == Verdict::Slower;
        times(contestant).all(|time| time > CLEAR_MARGIN * slowest_of_leader)
            || self.behind(contestant).is_some_and(is_slower)
    }
}

/// The points of `field` that go on, and those that were shown to be slower.
fn heat(
    track: &mut Track<'_, '_>,
    field: &[usize],
    rules: &Rules<'_>,
    rng: &mut impl Rng,
) -> Result<[Vec<usize>; 2], NoVerdict> {
    let mut executor = track.field(field)?;
    let mut contest = Contest::new(&mut executor, rules)?;
    let mut lost = Vec::new();
    let most = MOST_FINALISTS.min(rules.room - 1);
    while contest.sampler.blocks == 0
        || (contest.sampler.blocks < BLOCKS_IN_A_HEAT && contest.running.len() > most)
    {
        contest.block(&mut executor, rng)?;
        let rule = Rule::new(rules.profile, contest.metric(), rules.intervals);
        let (losers, others) =
            contest.running.iter().partition::<Vec<_>, _>(|&&id| contest.is_clear_loser(id, rule));
        contest.running = others;
        lost.extend(losers);
    }
    contest.running.truncate(most);
    let points: HashMap<_, _> = executor.ids().into_iter().zip(field.iter().copied()).collect();
    Ok([contest.running, lost].map(|ids| ids.iter().map(|id| points[id]).collect()))
}

/// Each finalist's time in each block, and the clock.
fn last_round(
    track: &mut Track<'_, '_>,
    field: &[usize],
    rules: &Rules<'_>,
    rng: &mut impl Rng,
) -> Result<(Vec<Vec<f64>>, Metric), NoVerdict> {
    let mut executor = track.field(field)?;
    let mut contest = Contest::new(&mut executor, rules)?;
    loop {
        contest.block(&mut executor, rng)?;
        let limits = contest.sampler.limits(rules.profile);
        let blocks = contest.sampler.blocks;
        if !limits.blocks.contains(&blocks) {
            continue;
        }
        let rule = Rule::new(rules.profile, contest.metric(), rules.intervals)
            .for_pairs_among(field.len());
        let verdict = |&id: &ContestantId| {
            (id, contest.behind(id).map(|behind| rule.verdict(&rule.change(&behind))))
        };
        let mut verdicts: Vec<_> = contest.running.iter().map(verdict).collect();
        verdicts.retain(|&(_, verdict)| verdict != Some(Verdict::Slower));
        contest.running = verdicts.iter().map(|&(contestant, _)| contestant).collect();
        let is_open = verdicts.iter().any(|&(_, verdict)| verdict == Some(Verdict::Unclear));
        let budget_ns = (limits.sampling_ns * FINAL_BUDGETS * field.len() as u64 / 2)
            .min(limits.timeout_ns / 2);
        let spent_ns = contest.sampler.sampling_time.as_nanos() as u64;
        let next = limits.blocks.iter().find(|&&count| count > blocks);
        if !is_open
            || next.is_none_or(|&next| spent_ns / u64::from(blocks) * u64::from(next) > budget_ns)
        {
            let times = |id| contest.sampler.samples.block_times(id, contest.metric());
            return Ok((executor.ids().into_iter().map(times).collect(), contest.metric()));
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
