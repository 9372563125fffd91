//! Times the creation of the changed pipelines, once all other timing is over.
//!
//! Each block has new processes, with the driver's caches on the disk turned off. None sees two builds
//! that may have a shader in common, so no build gains from what another left in a cache in memory.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::time::Duration;

use rand::SeedableRng;
use rand::rngs::ChaCha8Rng;
use rand::seq::SliceRandom;
use shader_bench_record::{Case, Measured, Pair, Record, Series, Side, Statistic, Status};
use shader_bench_workload::{BuildId, CasePlan, Plan, Step};

use crate::machine_code::identity;
use crate::options::Options;
use crate::progress::Cancellation;
use crate::timers::Timers;
use crate::worker::{Event, Worker};

/// A case is a suspect if one build took this many times as long to compile, and this much longer.
/// A small shader that the driver has cached and one that it has not differ by less.
const SUSPECT_RATIO: f64 = 3.0;
const SUSPECT_NS: f64 = 40e6;
const SOFTWARE_SUSPECT_NS: f64 = 320e6;
/// The same for the instructions of its shaders, which no cache hides.
const SUSPECT_INSTRUCTIONS: f64 = 500.0;

/// What a profile asks for.
#[derive(Clone, Copy, Debug)]
pub struct Compiling {
    pub blocks: u32,
    pub suspects_only: bool,
}

fn differ(Pair { baseline, candidate }: Pair<f64>, least: f64) -> bool {
    let (low, high) = (baseline.min(candidate), baseline.max(candidate));
    high > SUSPECT_RATIO * low && high - low > least
}

/// One observation each, which the driver's cache may have served. So it only says where to measure.
fn is_suspect(entry: &Case, is_software: bool) -> bool {
    let ready = Pair::from_fn(|side| {
        let measured = entry.sides()[side];
        let call = entry.times(side).map_or(0.0, |times| times.median);
        let first_ns = measured.first_call_ns.unwrap_or(0) as f64;
        // llvmpipe makes its machine code when a pipeline first runs.
        let lazy_ns = if is_software { (first_ns - call).max(0.0) } else { 0.0 };
        measured.first_pipeline_ns.unwrap_or(0) as f64 + lazy_ns
    });
    let instructions = entry
        .sides()
        .map(|side| side.artifacts.iter().map(|artifact| artifact.code.instructions as f64).sum());
    differ(ready, if is_software { SOFTWARE_SUSPECT_NS } else { SUSPECT_NS })
        || differ(instructions, SUSPECT_INSTRUCTIONS)
}

/// Equal for steps whose shaders are. A copy has none.
fn shaders_of(plan: &Plan, step: &Step) -> Option<String> {
    let each =
        step.programs().into_iter().map(|at| identity(&plan.programs[at], plan.runtime_checks));
    each.reduce(|all, next| all + "\n" + &next)
}

fn have_other_shaders(plans: Pair<&Plan>) -> bool {
    let shaders = plans.map(|plan| {
        BTreeSet::from_iter(plan.steps.iter().filter_map(|step| shaders_of(plan, step)))
    });
    shaders.baseline != shaders.candidate && shaders.iter().all(|(_, own)| !own.is_empty())
}

/// A plan of one step, with just its programs.
fn alone(plan: &Plan, step: &Step) -> Plan {
    let mut step = step.clone();
    let mut programs = Vec::new();
    let indexes = match &mut step {
        Step::Dispatch { program, .. } => vec![program],
        Step::Draw(draw) => draw.vertex.iter_mut().chain(&mut draw.fragment).collect(),
        Step::Copy { .. } => Vec::new(),
    };
    for index in indexes {
        programs.push(plan.programs[*index].clone());
        *index = programs.len() - 1;
    }
    Plan {
        programs,
        steps: vec![step],
        resources: plan.resources.clone(),
        notes: Vec::new(),
        runtime_checks: plan.runtime_checks,
        plan_sha256: None,
    }
}

/// The distinct pipelines of one build.
#[derive(Default)]
struct Pipelines {
    plans: Vec<Plan>,
    known: HashMap<String, usize>,
    /// For each pipeline, its time in each block so far.
    times: Vec<Vec<Result<f64, String>>>,
    /// What the driver says of the machine code of each shader. None for one of which it says nothing.
    codes: BTreeSet<Option<BTreeMap<Statistic, u64>>>,
}

/// Deals the builds that have pipelines out to as few processes as keep like shaders apart. Opening a
/// device takes far longer than most pipelines do.
fn companies(builds: &[Pipelines]) -> Vec<Vec<usize>> {
    let mut companies = Vec::<Vec<usize>>::new();
    for (build, own) in builds.iter().enumerate().filter(|(_, own)| !own.codes.is_empty()) {
        let is_unlike = |&other: &usize| own.is_unlike(&builds[other]);
        match companies.iter_mut().find(|company| company.iter().all(is_unlike)) {
            Some(company) => company.push(build),
            None => companies.push(vec![build]),
        }
    }
    companies
}

impl Pipelines {
    /// Whether the driver is known to make other code of each of its shaders than of any of `other`'s.
    fn is_unlike(&self, other: &Self) -> bool {
        !self.codes.contains(&None)
            && !other.codes.contains(&None)
            && self.codes.is_disjoint(&other.codes)
    }

    fn note_codes(&mut self, measured: &Measured) {
        let own = Vec::from_iter(measured.machine_code.iter().filter(|code| code.target.is_none()));
        self.codes.extend(own.iter().map(|code| Some(code.statistics.clone())));
        if own.len() < measured.artifacts.len().max(1) {
            self.codes.insert(None);
        }
    }

    /// Those of a plan, by their indexes.
    fn add(&mut self, plan: &Plan) -> BTreeSet<usize> {
        let index = |step| {
            Some(*self.known.entry(shaders_of(plan, step)?).or_insert_with(|| {
                self.plans.push(alone(plan, step));
                self.times.push(Vec::new());
                self.plans.len() - 1
            }))
        };
        plan.steps.iter().filter_map(index).collect()
    }

    fn total(&self, own: &BTreeSet<usize>, blocks: u32) -> Result<Vec<f64>, String> {
        let block = |block: usize| own.iter().map(|&at| self.times[at][block].clone()).sum();
        (0..blocks as usize).map(block).collect()
    }
}

/// An entry of the record whose builds differ.
struct Changed {
    entry: usize,
    /// Each side's build, and its pipelines there.
    sides: Pair<(usize, BTreeSet<usize>)>,
}

impl Compiling {
    /// Whether an entry's pipelines are timed, if they differ.
    pub fn wants(self, entry: &Case, record: &Record) -> bool {
        let is_chosen = !self.suspects_only || is_suspect(entry, record.software_renderer);
        self.blocks > 0 && entry.status == Status::Ok && is_chosen
    }

    /// Whether it is plain beforehand that a case's pipelines are timed, if it passes.
    pub fn expects(self, case: &CasePlan) -> bool {
        let Ok(baseline) = case.builds.baseline() else { return false };
        let instructions = |plan: &Plan| {
            plan.programs.iter().map(|program| program.artifact.code.instructions as f64).sum()
        };
        let mut pairs =
            case.builds.iter().flatten().map(|own| Pair { baseline: &**baseline, candidate: own });
        self.blocks > 0
            && pairs.any(|plans| {
                (!self.suspects_only || differ(plans.map(instructions), SUSPECT_INSTRUCTIONS))
                    && have_other_shaders(plans)
            })
    }

    fn changed(
        self,
        record: &Record,
        cases: &[CasePlan],
        builds: &mut [Pipelines],
    ) -> Vec<Changed> {
        let cases: HashMap<_, _> = cases.iter().map(|case| (&*case.id, case)).collect();
        let names = record.all_builds();
        let changed = |(index, entry): (usize, &Case)| {
            let case = cases.get(entry.shared_id()).filter(|_| self.wants(entry, record))?;
            let is_own = |&build: &usize| {
                entry.candidate_name.as_ref().is_none_or(|own| *own == names[build].name)
            };
            let own = Pair { baseline: 0, candidate: (1..names.len()).find(is_own)? };
            let plans = own.map(|build| case.builds[BuildId::at(build)].as_deref().ok()).both()?;
            let add = |side: Side| {
                let build = &mut builds[own[side]];
                build.note_codes(entry.sides()[side]);
                (own[side], build.add(plans[side]))
            };
            have_other_shaders(plans).then(|| Changed { entry: index, sides: Pair::from_fn(add) })
        };
        record.cases.iter().enumerate().filter_map(changed).collect()
    }

    /// Whatever goes wrong here is a note.
    pub fn add_to(
        self,
        record: &mut Record,
        cases: &[CasePlan],
        timers: &mut Timers,
        options: &Options,
        cancellation: &Cancellation,
    ) {
        let Some(adapter) = record.devices.first() else { return };
        let mut builds: Vec<_> = record.all_builds().iter().map(|_| Pipelines::default()).collect();
        let changed = self.changed(record, cases, &mut builds);
        let mut session = Session { timers, record, options, cancellation };
        let sampled = match &*adapter.adapter.backend {
            _ if changed.is_empty() => return,
            "vulkan" => session.sample(&mut builds, self.blocks, record.order_seed),
            other => Err(format!("the caches of a {other} driver cannot be turned off")),
        };
        let note = |cause: String| format!("the creation of pipelines is not timed: {cause}");
        if let Err(cause) = sampled {
            return record.notes.push(note(cause));
        }
        let intervals = record.intervals();
        for Changed { entry, sides } in changed {
            let entry = &mut record.cases[entry];
            let totals =
                Pair::try_from_fn(|side| builds[sides[side].0].total(&sides[side].1, self.blocks));
            match totals {
                Ok(totals) => Side::BOTH.into_iter().for_each(|side| {
                    entry.side_mut(side).pipeline_ns = Series::new(totals[side].clone());
                }),
                Err(cause) => entry.notes.push(note(cause)),
            }
            entry.analyse_compiling(intervals);
        }
    }
}

struct Session<'a> {
    timers: &'a mut Timers,
    record: &'a Record,
    options: &'a Options,
    cancellation: &'a Cancellation,
}

impl Session<'_> {
    /// The builds take turns to lead a block. Each block has its own order of pipelines.
    fn sample(&mut self, builds: &mut [Pipelines], blocks: u32, seed: u64) -> Result<(), String> {
        let mut companies = companies(builds);
        let mut turns = Vec::new();
        for block in 0..u64::from(blocks) {
            let pipelines = |&build: &usize| {
                let mut order =
                    Vec::from_iter((0..builds[build].plans.len()).map(|at| (build, at)));
                order.shuffle(&mut ChaCha8Rng::seed_from_u64(seed.wrapping_add(block)));
                order
            };
            for company in &mut companies {
                turns.push(Vec::from_iter(company.iter().flat_map(pipelines)));
                company.rotate_left(1);
            }
            companies.rotate_left(1);
        }
        for wave in turns.chunks(Timers::at_once()) {
            let mut workers =
                self.timers.take(wave.len(), self.record, self.options, self.cancellation)?;
            for (worker, order) in workers.iter_mut().zip(wave) {
                let plans =
                    Vec::from_iter(order.iter().map(|&(build, at)| &builds[build].plans[at]));
                worker.start(&plans).map_err(|error| error.to_string())?;
            }
            for (worker, order) in workers.iter_mut().zip(wave) {
                for &(build, at) in order {
                    builds[build].times[at].push(self.created(worker)?);
                }
            }
            std::thread::scope(|scope| {
                workers.into_iter().for_each(|worker| drop(scope.spawn(|| drop(worker))));
            });
        }
        Ok(())
    }

    fn created(&self, worker: &mut Worker) -> Result<Result<f64, String>, String> {
        let timeout = Duration::from_nanos(self.record.profile.timeout_ns);
        let time = worker.wait_for(timeout, self.cancellation, |event| match event {
            Event::Created(time) => Some(time),
            _ => None,
        });
        time.map_err(|error| error.cause_in_driver())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn with_code_of(sizes: &[Option<u64>]) -> Pipelines {
        let code = |size: &Option<u64>| size.map(|size| [(Statistic::Registers, size)].into());
        Pipelines { codes: sizes.iter().map(code).collect(), ..Pipelines::default() }
    }

    #[test]
    fn builds_share_a_process_only_if_all_their_machine_code_is_known_to_differ() {
        let builds = [
            with_code_of(&[Some(10), Some(11)]),
            with_code_of(&[Some(20)]),
            with_code_of(&[]),
            with_code_of(&[Some(30), Some(11)]),
            with_code_of(&[Some(40), None]),
            with_code_of(&[Some(20)]),
        ];
        assert_eq!(companies(&builds), [vec![0, 1], vec![3, 5], vec![4]]);
    }
}
