//! The steps of a call: which of them are interpreted, and their sum.

use std::collections::{BTreeMap, BTreeSet};
use std::panic::resume_unwind;
use std::sync::{Arc, OnceLock};
use std::thread::Builder;

use shader_bench_record::{LineWork, PassWork};
use shader_bench_shader::STACK_BYTES;
use shader_bench_spirv::graph::{Class, Style};
use shader_bench_workload::{Bytes, Plan, ResourceId, Role, Step};

use crate::cost::{self, Tally};
use crate::inspection::Inspection;
use crate::obstacle::Obstacle;
use crate::passes::{Budget, PassReading, Passes, Purpose, Unrollings, steering, written};
use crate::resources::{Device, NoDevice, Resources, marked};
use crate::shader::Shader;

/// Of a call with more different steps, some stand for their neighbours.
const MAX_INTERPRETED: usize = 24;
const MAX_LISTED_PASSES: usize = 32;
const MAX_LISTED_LINES: usize = 64;
const LEAST_EFFORT: u64 = 1 << 14;

/// Inspects the calls of one build in one case.
pub struct Inspector {
    pub(crate) plan: Arc<Plan>,
    /// For each program. Otherwise the first file that cannot be interpreted, and why.
    pub(crate) shaders: Result<Vec<Shader>, (String, Obstacle)>,
    has_wide_subgroups: bool,
    /// The same programs with less unrolling.
    compact: OnceLock<Box<Self>>,
}

/// The memory whose contents can decide a branch or an address.
#[derive(Debug, Default)]
pub struct DecidingMemory {
    pub resources: BTreeSet<ResourceId>,
    pub has_workgroup_memory: bool,
}

/// Six digits are more than an estimate has, and keep a record short.
fn rounded(cost: f64) -> f64 {
    format!("{cost:.5e}").parse().unwrap_or(cost)
}

impl Inspector {
    pub fn new(plan: &Arc<Plan>) -> Self {
        Self::in_style(plan, Style::Compiled)
    }

    fn in_style(plan: &Arc<Plan>, style: Style) -> Self {
        let shaders = plan.programs.iter().map(|program| {
            Shader::in_style(program, plan.runtime_checks, style)
                .map_err(|why| (program.artifact.file.clone(), why))
        });
        Self {
            plan: plan.clone(),
            shaders: shaders.collect(),
            has_wide_subgroups: false,
            compact: OnceLock::new(),
        }
    }

    /// For an adapter that may have more than 32 lanes in a subgroup. Code that was written for
    /// those is then not held to the 32 that are interpreted.
    pub fn for_wide_subgroups(self) -> Self {
        Self { has_wide_subgroups: true, ..self }
    }

    /// Whether another plan would show just the same.
    pub fn serves(&self, other: &Plan) -> bool {
        let code = |plan: &Plan| {
            plan.programs
                .iter()
                .map(|program| (program.artifact.clone(), program.module.clone()))
                .collect::<Vec<_>>()
        };
        let guards = |plan: &Plan| {
            plan.runtime_checks.loop_bounds && plan.programs.iter().any(|program| program.has_loops)
        };
        let zeroes = |plan: &Plan| {
            let has_memory =
                plan.programs.iter().any(|program| program.artifact.code.workgroup_bytes > 0);
            plan.runtime_checks.zero_workgroup_memory && has_memory
        };
        let divides_alike =
            self.plan.runtime_checks.integer_division == other.runtime_checks.integer_division;
        guards(&self.plan) == guards(other)
            && divides_alike
            && zeroes(&self.plan) == zeroes(other)
            && self.plan.steps == other.steps
            && self.plan.resources == other.resources
            && code(&self.plan) == code(other)
    }

    /// Whether other inputs may show other faults, or reach other lines.
    pub fn depends_on_inputs(&self) -> bool {
        let mut shaders = self.shaders.iter().flatten();
        self.is_steered_by(|_| true) || shaders.any(|shader| shader.kernel.has_domains)
    }

    /// Whether the contents of a resource that `is_wanted` accepts decide an address or a branch.
    pub fn is_steered_by(&self, is_wanted: impl Fn(ResourceId) -> bool) -> bool {
        let steers = |shaders: &[Shader]| {
            self.plan.steps.iter().flat_map(|step| steering(step, shaders)).any(&is_wanted)
        };
        self.shaders.as_deref().is_ok_and(steers)
    }

    /// The memory whose contents can change how much work a call does. None where that cannot be
    /// told: for a shader that cannot be interpreted, and for a draw, whose depth test skips work.
    pub fn deciding_memory(&self) -> Option<DecidingMemory> {
        let shaders = self.shaders.as_ref().ok()?;
        let mut deciding = DecidingMemory::default();
        for step in &self.plan.steps {
            deciding.resources.extend(steering(step, shaders));
            match step {
                Step::Dispatch { program, bindings, .. } => {
                    let kernel = &shaders[*program].kernel;
                    deciding.resources.extend(marked(kernel, &kernel.decides, bindings));
                    let mut spaces = kernel.spaces.iter().zip(&kernel.decides);
                    deciding.has_workgroup_memory |=
                        spaces.any(|(space, &decides)| decides && space.class == Class::Workgroup);
                }
                Step::Draw(_) => return None,
                Step::Copy { .. } => {}
            }
        }
        Some(deciding)
    }

    /// For each step, the one that is interpreted for it. Also says whether those are exact.
    fn stand_ins(&self, shaders: &[Shader]) -> (Vec<usize>, bool) {
        let steps = &self.plan.steps;
        let mut stand_ins = Vec::new();
        let mut distinct = Vec::<usize>::new();
        let mut last_written = self.plan.resources.map(|_| None);
        for (index, step) in steps.iter().enumerate() {
            let changed =
                steering(step, shaders).into_iter().filter_map(|id| last_written[id]).max();
            let mut recent = distinct
                .iter()
                .rev()
                .take(MAX_INTERPRETED)
                .filter(|&&earlier| Some(earlier) > changed);
            let twin = recent.find(|&&earlier| steps[earlier] == *step).copied();
            stand_ins.push(twin.unwrap_or(index));
            distinct.extend(twin.is_none().then_some(index));
            written(step, shaders).into_iter().for_each(|id| last_written[id] = Some(index));
        }
        if distinct.len() <= MAX_INTERPRETED {
            return (stand_ins, true);
        }
        let mut kinds = BTreeMap::<_, Vec<_>>::new();
        distinct
            .iter()
            .for_each(|&index| kinds.entry(steps[index].programs()).or_default().push(index));
        let mut nearest = vec![0; steps.len()];
        for (programs, members) in &kinds {
            let last = members.len() - 1;
            let gaps =
                if programs.is_empty() { last } else { (MAX_INTERPRETED / kinds.len()).max(2) - 1 };
            for (at, &member) in members.iter().enumerate() {
                let gap = (at * gaps + last / 2).checked_div(last).unwrap_or(0);
                nearest[member] = members[if gaps >= last { at } else { gap * last / gaps }];
            }
        }
        let chosen: Vec<_> = stand_ins.iter().map(|&index| nearest[index]).collect();
        let is_exact = chosen == stand_ins;
        (chosen, is_exact)
    }

    /// One call, from resources that hold `contents` or else zeros.
    pub fn inspect(
        &self,
        contents: &[(ResourceId, Bytes)],
        device: &mut dyn Device,
        budget: Budget,
    ) -> Inspection {
        let mut shaders = self.shaders.iter().flatten();
        let has_long_loop = shaders.any(|shader| shader.graph.has_long_unrolled_loop);
        if budget.unrollings == Unrollings::One || !has_long_loop {
            return self.inspect_once(contents, device, budget);
        }
        let count_compactly = |device: &mut dyn Device| {
            let lower = || Box::new(Self::in_style(&self.plan, Style::CompiledCompactly));
            let budget = Budget { purpose: Purpose::WorkAlone, ..budget };
            self.compact.get_or_init(lower).inspect_once(contents, device, budget)
        };
        let (mut seen, beside) = std::thread::scope(|scope| {
            let builder = Builder::new().stack_size(STACK_BYTES);
            let thread = builder.spawn_scoped(scope, || NoDevice::attempt(count_compactly)).ok();
            let seen = self.inspect_once(contents, device, budget);
            (seen, thread.and_then(|own| own.join().unwrap_or_else(|panic| resume_unwind(panic))))
        });
        if seen.obstacle.is_none() {
            let compact = beside.unwrap_or_else(|| count_compactly(device));
            seen.compact_cycles = compact.obstacle.is_none().then_some(compact.cost.cycles);
        }
        seen
    }

    fn inspect_once(
        &self,
        contents: &[(ResourceId, Bytes)],
        device: &mut dyn Device,
        budget: Budget,
    ) -> Inspection {
        let plan = &*self.plan;
        let mut seen = Inspection::default();
        let shaders = match &self.shaders {
            Ok(shaders) => shaders,
            Err(obstacle) => return Inspection { obstacle: Some(obstacle.clone()), ..seen },
        };
        seen.names.extend(plan.resources.iter().map(|resource| resource.item().to_owned()));
        for shader in shaders {
            seen.names.extend(shader.kernel.spaces.iter().filter_map(|space| space.name.clone()));
            seen.names.extend(shader.graph.unset_variables.iter().flatten().cloned());
            seen.coverage.add(shader, shader.sites.iter().copied(), false);
        }
        let (stand_ins, are_exact) = self.stand_ins(shaders);
        seen.work.is_sampled = !are_exact;
        let mut readings: BTreeMap<_, _> =
            stand_ins.iter().map(|&index| (index, PassReading::default())).collect();
        let data = plan.resources.iter().filter(|resource| resource.role != Role::Scratch);
        let mut passes = Passes {
            shaders,
            resources: Resources::new(plan, contents, device),
            seen,
            budget: Budget {
                effort: (budget.effort / readings.len().max(1) as u64).max(LEAST_EFFORT),
                effort_if_uneven: budget.effort_if_uneven / readings.len().max(1) as u64,
                ..budget
            },
            spent: 0,
            cores: cost::cores(data.map(|resource| resource.shape.bytes()).max().unwrap_or(0)),
            has_wide_subgroups: self.has_wide_subgroups,
        };
        for (index, step) in plan.steps.iter().enumerate() {
            if let Some(reading) = readings.get_mut(&index)
                && let Err(why) = passes.run(index).map(|found| *reading = found)
            {
                let file = step.programs().last().map(|&program| shaders[program].file.clone());
                return Inspection {
                    obstacle: Some((file.unwrap_or_default(), why)),
                    ..passes.seen
                };
            }
            written(step, shaders).into_iter().for_each(|id| passes.resources.is_stale[id] = true);
        }
        let mut seen = passes.seen;
        let launches: usize = plan.steps.iter().map(|step| step.programs().len().max(1)).sum();
        seen.work.launch_cost = rounded(launches as f64 * cost::launch(passes.cores));
        self.add_up(&stand_ins, &readings, &mut seen);
        seen
    }

    fn add_up(
        &self,
        stand_ins: &[usize],
        readings: &BTreeMap<usize, PassReading>,
        seen: &mut Inspection,
    ) {
        let steps = &self.plan.steps;
        let mut total = Tally::default();
        let mut passes = Vec::<(usize, u32, Tally, f64)>::new();
        for (index, reading) in stand_ins.iter().map(|stand_in| &readings[stand_in]).enumerate() {
            let is_alike = |first: usize| {
                steps.len() > MAX_LISTED_PASSES
                    && steps[first].programs() == steps[index].programs()
            };
            let at = passes.iter().position(|pass| is_alike(pass.0)).unwrap_or(passes.len());
            passes.resize(passes.len().max(at + 1), (index, 0, Tally::default(), 0.0));
            let (_, times, tally, cost) = &mut passes[at];
            (*times, *cost) = (*times + 1, *cost + reading.cost.cycles);
            seen.cost += reading.cost;
            [tally, &mut total].into_iter().for_each(|sum| sum.add(&reading.total, 1.0, 1.0));
        }
        let mut lines = BTreeMap::<&(String, u32), (Tally, f64)>::new();
        for (index, reading) in readings {
            let times = stand_ins.iter().filter(|stand_in| *stand_in == index).count() as f64;
            for (line, (tally, cost)) in &reading.lines {
                let sum = lines.entry(line).or_default();
                sum.0.add(tally, times, times);
                sum.1 += cost * times;
            }
        }

        seen.cost_error = stand_ins.iter().map(|stand_in| readings[stand_in].error).sum();
        let work = &mut seen.work;
        (work.counts, work.cost) =
            (total.counts(), rounded(passes.iter().map(|pass| pass.3).sum()));
        for (index, times, tally, cost) in passes {
            let artifact = steps[index]
                .programs()
                .last()
                .map(|&program| &self.plan.programs[program].artifact);
            let (file, entry) =
                artifact.map(|artifact| (artifact.file.clone(), artifact.entry.clone())).unzip();
            let pass = index as u32 + 1;
            let cost = rounded(cost);
            let counts = tally.counts().above_zero();
            work.passes.push(PassWork { pass, times, file, entry, cost, counts });
        }
        for (&(ref file, line), (tally, cost)) in lines {
            let counts = tally.counts().above_zero();
            work.lines.extend((!counts.is_empty()).then(|| LineWork {
                file: file.clone(),
                line,
                cost: rounded(cost),
                counts,
            }));
        }
        work.lines.sort_by(|a, b| b.cost.total_cmp(&a.cost));
        work.lines.truncate(MAX_LISTED_LINES);
        work.lines.sort_by(|a, b| (&a.file, a.line).cmp(&(&b.file, b.line)));
    }
}
