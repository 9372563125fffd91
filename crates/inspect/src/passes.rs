//! One step of a call: its work, and what goes wrong in it.

use std::collections::{BTreeMap, BTreeSet};

use shader_bench_record::Count;
use shader_bench_spirv::graph::Port;
use shader_bench_workload::{Binding, Draw, Groups, ResourceId, Role, Step, Topology};

use crate::cost::{self, Cost, Demand, Occupation, Tally};
use crate::draws;
use crate::footprint::Aspect;
use crate::grid::{Dispatch, Grid};
use crate::hearing::Hearing;
use crate::inspection::Inspection;
use crate::lanes::LANES;
use crate::machine::{Findings, Limits, Machine, Subject};
use crate::obstacle::{Obstacle, Result};
use crate::raster::Varyings;
use crate::resources::{Resources, has_aliases, marked};
use crate::sample::{self, Efforts, Spot};
use crate::shader::Shader;
use crate::trust::guessed_outputs;

/// No call takes the interpreter more steps than this, or about a second.
const MAX_EFFORT: u64 = 1 << 25;

/// How much of a call is interpreted.
#[derive(Clone, Copy, Debug)]
pub struct Budget {
    /// In steps of the interpreter. A call that needs far more is sampled.
    pub effort: u64,
    /// What a sample may grow to where the workgroups may differ in their work.
    pub effort_if_uneven: u64,
    /// The inspection ends when an invocation's loops pass this.
    pub turns: u32,
    /// Where another build has a fault. A sample then begins there, and its counts are of no use.
    pub spot: Option<Spot>,
    pub subgroup_sizes: SubgroupSizes,
    pub unrollings: Unrollings,
    pub purpose: Purpose,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    WorkAndFaults,
    /// Of the faults, only accesses out of bounds, which need no trial.
    WorkAndStrays,
    /// It takes larger draws, and passes over the few fragments of points and lines.
    WorkAlone,
}

impl Purpose {
    /// The vertex stage cannot be sampled, since any vertex may matter to the fragments.
    pub(crate) fn most_vertices(self) -> u64 {
        match self {
            Self::WorkAndFaults | Self::WorkAndStrays => 1 << 18,
            Self::WorkAlone => 1 << 21,
        }
    }
}

/// Whether a kernel that uses subgroups is also run with other sizes than 32, to compare its outputs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SubgroupSizes {
    One,
    All,
}

/// Whether a kernel with long loops is also costed as a compiler that unrolls less would leave it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unrollings {
    One,
    Both,
}

impl Budget {
    pub const COUNTING: Self = Self {
        effort: 1 << 18,
        effort_if_uneven: 0,
        turns: u32::MAX / 2,
        spot: None,
        subgroup_sizes: SubgroupSizes::All,
        unrollings: Unrollings::Both,
        purpose: Purpose::WorkAndFaults,
    };
    /// For counts that a gate judges.
    pub const GATING: Self = Self { effort_if_uneven: MAX_EFFORT / 4, ..Self::COUNTING };
    /// For inputs whose counts are not wanted.
    pub const FAULTS: Self = Self {
        effort: 1 << 16,
        subgroup_sizes: SubgroupSizes::One,
        unrollings: Unrollings::One,
        ..Self::COUNTING
    };
    /// For making sure that a baseline lacks a fault.
    pub const THOROUGH: Self = Self { effort: MAX_EFFORT / 16, ..Self::FAULTS };
}

/// The work of one step.
#[derive(Clone, Default)]
pub(crate) struct PassReading {
    pub total: Tally,
    pub cost: Cost,
    /// How far sampling may have moved the cost.
    pub error: f64,
    /// By file and line, with its share of the cost.
    pub lines: BTreeMap<(String, u32), (Tally, f64)>,
}

pub(crate) struct Passes<'a> {
    pub shaders: &'a [Shader],
    pub resources: Resources<'a>,
    pub seen: Inspection,
    /// For each step.
    pub budget: Budget,
    pub spent: u64,
    pub cores: f64,
    pub has_wide_subgroups: bool,
}

/// The resources whose contents decide what a step does.
pub(crate) fn steering(step: &Step, shaders: &[Shader]) -> Vec<ResourceId> {
    let kernels = step.programs().into_iter().map(|program| &shaders[program].kernel);
    let mut resources: Vec<_> =
        kernels.flat_map(|kernel| marked(kernel, &kernel.steers, step.bindings())).collect();
    if let Step::Dispatch { groups: Groups::Indirect { resource, .. }, .. } = step {
        resources.push(*resource);
    }
    resources.extend(step.draw().into_iter().flat_map(Draw::buffers));
    resources
}

pub(crate) fn written(step: &Step, shaders: &[Shader]) -> Vec<ResourceId> {
    let kernels = step.programs().into_iter().map(|program| &shaders[program].kernel);
    let mut resources: Vec<_> =
        kernels.flat_map(|kernel| marked(kernel, &kernel.is_written, step.bindings())).collect();
    match step {
        Step::Dispatch { .. } => {}
        Step::Draw(draw) => resources.extend(draw.pass.images().map(|image| image.resource)),
        Step::Copy(transfer) => resources.push(transfer.to.resource),
    }
    resources
}

/// One stage of a step.
struct Stage<'a> {
    step: usize,
    program: usize,
    /// None in a draw.
    dispatch: Option<&'a Dispatch>,
    bindings: &'a [Binding],
    immediates: &'a [u8],
    /// Whether the invocations are just those that a GPU would run.
    is_exact: bool,
    is_sampled: bool,
}

/// What a vertex stage hands to the next.
struct Shaded {
    outputs: Varyings,
    /// The outputs that are only approximated.
    guessed: Vec<Port>,
    /// Whether a GPU may do just what was done here, but for those.
    is_exact: bool,
}

impl Passes<'_> {
    pub fn run(&mut self, index: usize) -> Result<PassReading> {
        let plan = self.resources.plan;
        let mut reading = PassReading::default();
        let step = &plan.steps[index];
        self.resources.refresh(index, &steering(step, self.shaders))?;
        match *step {
            Step::Dispatch { program, ref bindings, ref immediates, groups } => {
                let workgroups = match groups {
                    Groups::Direct(workgroups) => workgroups,
                    Groups::Indirect { resource, offset } => {
                        let memory = self.resources.whole(resource);
                        let sides = [0, 4, 8].map(|at| memory.read(offset + at, 4));
                        // wgpu runs nothing for a count past the limit.
                        if sides.iter().all(|&side| side < 1 << 21) { sides } else { [0; 3] }
                    }
                };
                let size = plan.programs[program]
                    .artifact
                    .code
                    .workgroup_size
                    .ok_or(Obstacle::Malformed)?;
                let dispatch = &Dispatch::new(workgroups, size, LANES);
                let stage = Stage {
                    step: index,
                    program,
                    dispatch: Some(dispatch),
                    bindings,
                    immediates,
                    is_exact: true,
                    is_sampled: true,
                };
                self.stage(&stage, dispatch, &mut reading)?;
            }
            Step::Draw(ref draw) if draw.is_empty() => {}
            Step::Draw(ref draw) => self.draw(index, draw, &mut reading)?,
            Step::Copy(transfer) => {
                let total = &mut reading.total;
                let stored = transfer.bytes(plan);
                let loaded = transfer.from.map_or(0, |_| stored);
                let [read, written] = [loaded, stored].map(|bytes| bytes.div_ceil(32) as f64);
                total[Count::BytesLoaded] = loaded as f64;
                total[Count::BytesStored] = stored as f64;
                total[Demand::SectorsRead] = read;
                total[Demand::SectorsWritten] = written;
                total[Count::MemorySectors] = read + written;
                reading.cost = total.cost(
                    &Occupation {
                        workgroups: self.cores,
                        data_bytes: (loaded + stored) as f64,
                        ..Occupation::default()
                    },
                    self.cores,
                );
            }
        }
        Ok(reading)
    }

    fn draw(&mut self, step: usize, draw: &Draw, reading: &mut PassReading) -> Result<()> {
        let bindings = &draw.bindings;
        let immediates = &draw.immediates;
        let mut stage = Stage {
            step,
            program: 0,
            dispatch: None,
            bindings,
            immediates,
            is_exact: true,
            is_sampled: false,
        };
        let purpose = self.budget.purpose;
        let vertices = draws::vertices(draw, &self.resources, purpose.most_vertices())?;
        let mut drawn = None;
        let mut guessed = Vec::new();
        if let Some(program) = draw.vertex {
            // An index that restarts a strip is taken for a vertex here.
            stage.is_exact =
                draw.indices.is_none() || draw.state.topology == Topology::TriangleList;
            let shaded = self.stage(&Stage { program, ..stage }, &vertices, reading)?;
            drawn = Some((&vertices, shaded.outputs));
            guessed = shaded.guessed;
            // The built-in outputs decide which fragments there are.
            stage.is_exact =
                shaded.is_exact && !guessed.iter().any(|port| matches!(port, Port::BuiltIn(..)));
        }
        let (plan, Some(program)) = (self.resources.plan, draw.fragment) else { return Ok(()) };
        let has_triangles =
            matches!(draw.state.topology, Topology::TriangleList | Topology::TriangleStrip);
        if purpose == Purpose::WorkAlone && !has_triangles {
            return Ok(());
        }
        let mut fragments =
            draws::fragments(draw, &plan.programs[program], drawn, plan.extent(&draw.pass))?;
        fragments.guessed = guessed;
        // A depth or stencil test may keep a fragment from running.
        stage.is_exact &= draw.pass.depth.is_none();
        self.stage(&Stage { program, is_sampled: true, ..stage }, &fragments, reading).map(drop)
    }

    fn stage(
        &mut self,
        stage: &Stage<'_>,
        grid: &dyn Grid,
        reading: &mut PassReading,
    ) -> Result<Shaded> {
        let shader = &self.shaders[stage.program];
        let code = self.resources.plan.programs[stage.program].artifact.code;
        let kernel = &shader.kernel;
        let trust = &shader.kernel.trust;
        let mut bound = self.resources.bind(kernel, stage.bindings, stage.immediates);
        for memory in &mut bound {
            memory.stays_near = cost::stays_near(memory.bytes, self.cores);
        }
        let limits = Limits {
            effort: MAX_EFFORT.saturating_sub(self.spent),
            turns: self.budget.turns,
            watched: self.budget.effort / 64,
        };
        let efforts = Efforts {
            usual: if stage.is_sampled { self.budget.effort } else { u64::MAX >> 8 },
            uneven: self.budget.effort_if_uneven,
        };
        let sample =
            sample::run(|| Machine::new(kernel, grid, &bound, limits), efforts, self.budget.spot);
        self.spent += sample.effort;
        self.seen.work.is_sampled |= !sample.is_whole;
        self.seen.work.depends_on_order |= trust.depends_on_order;
        self.seen.shapes.push((code.workgroup_size, grid.workgroups()));

        let may_need_more_lanes = trust.steers_by_subgroups && self.has_wide_subgroups;
        let is_exact = stage.is_exact
            && !sample.findings.has_guessed
            && !may_need_more_lanes
            && !has_aliases(kernel, stage.bindings);
        let is_guessing =
            trust.is_guessing || trust.textures.iter().any(|&space| !bound[space].is_plain_image());
        self.note_reached(shader, &sample.findings);
        let later_steps = &self.resources.plan.steps[stage.step + 1..];
        let resources = &self.resources.plan.resources;
        let shaders = self.shaders;
        let mut hearing = Hearing {
            shader,
            grid,
            bindings: stage.bindings,
            immediates: stage.immediates,
            step: stage.step,
            resources: &mut self.resources,
            findings: &sample.findings,
            focus: self.budget.spot.map(|spot| spot.within(grid.workgroups())).unwrap_or_default(),
            is_exact,
            is_guessing,
        };
        let mut faults = match self.budget.purpose {
            Purpose::WorkAndFaults => hearing.faults(self.budget.effort),
            Purpose::WorkAndStrays => {
                hearing.suspected(|subject| matches!(subject, Subject::Stray(..)))
            }
            Purpose::WorkAlone => Vec::new(),
        };
        if let (Some(dispatch), SubgroupSizes::All) = (stage.dispatch, self.budget.subgroup_sizes)
            && self.budget.purpose == Purpose::WorkAndFaults
        {
            let is_output = |binding: &Binding| {
                matches!(resources[binding.resource].role, Role::Output | Role::InPlace { .. })
                    && !later_steps
                        .iter()
                        .any(|step| written(step, shaders).contains(&binding.resource))
            };
            faults.extend(hearing.subgroup_faults(dispatch, is_output));
        }
        for mut fault in faults {
            fault.footprint.add(Aspect::Steps, [stage.step as u64]);
            self.seen.add(fault);
        }

        let mut counted = sample.reading?;
        let warps = code.workgroup_size.map_or(8, |size| size.iter().product::<u32>().div_ceil(32));
        counted.occupation.resident =
            cost::resident(warps, code.workgroup_bytes, kernel.gpu_registers);
        counted.occupation.warps_in_a_workgroup = warps.into();
        let mut total = Tally::default();
        counted.sites.values().for_each(|tally| total.add(tally, 1.0, 1.0));
        counted.occupation.data_bytes = bound.iter().map(|memory| memory.bytes as f64).sum();
        let cost = total.cost(&counted.occupation, self.cores);
        reading.total.add(&total, 1.0, 1.0);
        reading.cost += cost;
        let cost = cost.cycles;
        reading.error += counted.error * (cost - cost::launch(self.cores));
        for (&site, tally) in &counted.sites {
            let Some((file, line)) = shader.sources.line(site) else { continue };
            let (sum, share) = reading.lines.entry((file.to_owned(), line)).or_default();
            sum.add(tally, 1.0, 1.0);
            *share += cost * tally.share_of(&total);
        }
        let has_guessed_outputs = is_guessing && kernel.is_of_vertices;
        let guessed = if has_guessed_outputs { guessed_outputs(&shader.graph) } else { Vec::new() };
        Ok(Shaded { outputs: sample.findings.outputs, guessed, is_exact })
    }

    fn note_reached(&mut self, shader: &Shader, findings: &Findings) {
        self.seen.turns = self.seen.turns.max(findings.turns);
        let sections = shader.kernel.sections.iter().zip(&findings.is_reached);
        let reached = sections.filter(|(_, is_reached)| **is_reached);
        let sites: BTreeSet<_> =
            reached.flat_map(|(section, _)| section.sites.iter().copied()).collect();
        self.seen.coverage.add(shader, sites, true);
    }
}
