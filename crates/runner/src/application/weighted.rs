//! Lets the sampler take an application of many parts for one contestant.
//!
//! A batch of the application is a batch of each part, and its time is the sum of their times, each
//! multiplied by the part's count. An application of one part that runs once is timed just as it is.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;
use std::time::Duration;

use shader_bench_record::{Counts, Metric};
use shader_bench_workload::{NoVerdict, Plan};

use crate::backend::{
    Backend, Batch, Capabilities, CheckedCall, ContestantSpec, Returned, Timing, Visit, VisitFault,
    Visited,
};
use crate::calibration::LONG_CALL_NS;
use crate::ids::ContestantId;

/// The most batches that one visit of the backend gets.
const BATCHES_IN_A_VISIT: usize = 32;
/// A part that is shorter than this is called several times in a batch, so that its noise is not
/// multiplied by its whole count.
const SHORT_CALL_NS: f64 = 100e3;
const MOST_REPEATS: u64 = 8;

#[derive(Clone, Copy, Debug)]
pub(super) struct Member {
    pub id: ContestantId,
    pub count: u64,
}

/// What one call of a part has taken.
#[derive(Default)]
struct Times {
    /// In any batch.
    least_ns: Option<f64>,
    /// In each batch that gave a sample.
    gpu_ns: Vec<f64>,
    host_ns: Vec<f64>,
}

/// A backend whose contestants are applications. Each goes by the id of its first part.
pub(super) struct Weighted {
    backend: Rc<dyn Backend>,
    applications: HashMap<ContestantId, Vec<Member>>,
    times: RefCell<HashMap<ContestantId, Times>>,
}

/// A batch of one part.
struct Share {
    /// The index of the application's batch.
    whole: usize,
    count: u64,
    batch: Batch,
    is_rebuilt: bool,
}

pub(super) fn median(mut times: Vec<f64>) -> Option<f64> {
    times.sort_by(f64::total_cmp);
    times.get(times.len().saturating_sub(1) / 2).copied()
}

impl Weighted {
    pub fn new(backend: Rc<dyn Backend>, applications: Vec<Vec<Member>>) -> Self {
        let applications = applications.into_iter().map(|members| (members[0].id, members));
        Self { backend, applications: applications.collect(), times: RefCell::default() }
    }

    /// The median time of one call of a part.
    pub fn part_ns(&self, id: ContestantId, metric: Metric) -> Option<f64> {
        let all = self.times.borrow();
        let Times { gpu_ns, host_ns, .. } = all.get(&id)?;
        median(if metric == Metric::GpuNs { gpu_ns } else { host_ns }.clone())
    }

    fn is_plain(&self) -> bool {
        self.applications.values().all(|members| matches!(members[..], [Member { count: 1, .. }]))
    }

    /// The sampler goes by the length of the whole, so each part's own length decides here whether it
    /// gets an untimed call, further calls, and new pipelines.
    fn shares(&self, visit: &Visit) -> Vec<Share> {
        let times = self.times.borrow();
        let renews = visit.placement.is_some() && !self.capabilities().is_software;
        let mut shares = Vec::new();
        for (whole, batch) in visit.batches.iter().enumerate() {
            let mut earlier = visit.batches[..whole].iter();
            let is_first_turn = earlier.all(|other| other.contestant != batch.contestant);
            for &Member { id, count } in &self.applications[&batch.contestant] {
                let least_ns = times.get(&id).and_then(|own| own.least_ns).unwrap_or(f64::INFINITY);
                let repeats = if least_ns < SHORT_CALL_NS { count.min(MOST_REPEATS) } else { 1 };
                let warms_up = least_ns < LONG_CALL_NS;
                let calls = batch.calls * repeats as u32;
                let batch = Batch { contestant: id, calls, warms_up, ..*batch };
                shares.push(Share {
                    whole,
                    count,
                    batch,
                    is_rebuilt: renews && warms_up && is_first_turn,
                });
            }
        }
        shares
    }

    fn note(&self, visit: &Visit, id: ContestantId, timing: &Timing) {
        let mut all = self.times.borrow_mut();
        let times = all.entry(id).or_default();
        let time_ns = *timing.gpu_ns.as_ref().unwrap_or(&timing.spent_ns);
        times.least_ns = Some(times.least_ns.map_or(time_ns, |least| least.min(time_ns)));
        // Only calibration leaves the buffers where they are.
        if visit.placement.is_some() {
            times.gpu_ns.extend(timing.gpu_ns.as_ref().ok());
            times.host_ns.extend(timing.host_ns);
        }
    }

    fn application_of(&self, part: ContestantId) -> Option<ContestantId> {
        let mut all = self.applications.iter();
        all.find(|(_, members)| members.iter().any(|member| member.id == part)).map(|(&id, _)| id)
    }

    fn visit_in_shares(
        &self,
        visit: &Visit,
        announce: &mut dyn FnMut(Option<ContestantId>),
    ) -> Result<Visited, VisitFault> {
        let nothing = Timing { host_ns: Some(0.0), gpu_ns: Ok(0.0), spent_ns: 0.0 };
        let mut timings = vec![nothing; visit.batches.len()];
        let mut elapsed = Duration::ZERO;
        let whose = |part: Option<ContestantId>| self.application_of(part?);
        for (index, shares) in self.shares(visit).chunks(BATCHES_IN_A_VISIT).enumerate() {
            let rebuilt = shares.iter().filter(|share| share.is_rebuilt);
            let own = Visit {
                device: visit.device,
                placement: visit.placement.filter(|_| index == 0),
                rebuilt: rebuilt.map(|share| share.batch.contestant).collect(),
                batches: shares.iter().map(|share| share.batch).collect(),
                is_joined: visit.is_joined,
            };
            let visited = self.backend.visit(&own, &mut |part| announce(whose(part)));
            let visited = visited
                .map_err(|failed| VisitFault { contestant: whose(failed.contestant), ..failed })?;
            elapsed += visited.elapsed;
            for (share, timing) in shares.iter().zip(visited.timings) {
                self.note(visit, share.batch.contestant, &timing);
                add(&mut timings[share.whole], timing, share.count as f64);
            }
        }
        Ok(Visited { timings, elapsed })
    }
}

fn add(sum: &mut Timing, part: Timing, count: f64) {
    sum.host_ns = sum.host_ns.zip(part.host_ns).map(|(all, own)| all + own * count);
    sum.gpu_ns = sum.gpu_ns.clone().and_then(|all| Ok(all + part.gpu_ns? * count));
    sum.spent_ns += part.spent_ns * count;
}

impl Backend for Weighted {
    fn most_calls(&self, id: ContestantId, batches: usize) -> u32 {
        if self.is_plain() {
            return self.backend.most_calls(id, batches);
        }
        let batches = BATCHES_IN_A_VISIT * MOST_REPEATS as usize;
        let each =
            self.applications[&id].iter().map(|own| self.backend.most_calls(own.id, batches));
        each.min().unwrap_or(1)
    }

    fn visit(
        &self,
        visit: &Visit,
        announce: &mut dyn FnMut(Option<ContestantId>),
    ) -> Result<Visited, VisitFault> {
        if !self.is_plain() {
            return self.visit_in_shares(visit, announce);
        }
        let visited = self.backend.visit(visit, announce)?;
        for (batch, timing) in visit.batches.iter().zip(&visited.timings) {
            self.note(visit, batch.contestant, timing);
        }
        Ok(visited)
    }

    fn capabilities(&self) -> Capabilities {
        self.backend.capabilities()
    }

    fn admit(&self, plan: &Plan) -> Result<Option<String>, NoVerdict> {
        self.backend.admit(plan)
    }

    fn compile(&self, id: ContestantId, spec: ContestantSpec) -> Result<(), NoVerdict> {
        self.backend.compile(id, spec)
    }

    fn call(&self, id: ContestantId, call: &CheckedCall<'_>) -> Result<Returned, NoVerdict> {
        self.backend.call(id, call)
    }

    fn end_check(&self, id: ContestantId) {
        self.backend.end_check(id);
    }

    fn release(&self, id: ContestantId) {
        self.backend.release(id);
    }

    fn open_arena(&self, contestants: &[(ContestantId, Option<Counts>)]) {
        self.backend.open_arena(contestants);
    }

    fn close_arena(&self) {
        self.backend.close_arena();
    }
}
