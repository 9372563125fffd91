//! Plans a problem as a run would, and has the interpreter rehearse it, within a budget.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::rc::Rc;
use std::sync::Arc;

use shader_bench_builds::Build;
use shader_bench_builds::document::Document;
use shader_bench_inspect::rehearsal::{Change, Code, Manner, Rehearsal, Share, rehearse};
use shader_bench_record::{FIXED_SEED, FindingKind};
use shader_bench_shader::Program;
use shader_bench_workload::{
    self as workload, BuildId, Bytes, CasePlan, CaseSpec, Draft, Groups, Plan, Planner, Resource,
    ResourceId, Step, Workload, WorkloadFile,
};

use super::dataflow::Dataflow;
use super::fingerprints::Fingerprints;
use super::problem::{Fitting, Overrides, Problem, Template};
use super::radices::{self, Nesting};
use super::reciprocals::{self, Reciprocal};
use super::roles::{self, Uses};
use crate::items::{Item, Source};
use crate::probe::Extent;

/// While the search runs, each buffer whose length the code does not ask for has this many bytes.
const ROOM: u64 = 512 << 10;
/// The same for the sides of a texture, in a problem with a shape of its own.
const ROOM_IN_A_TEXTURE: [u64; 2] = [384, 96];
/// No problem has more bytes in all.
const MAX_BYTES: u64 = 32 << 20;
/// What every adapter allows, unless the shader's own defaults need more.
const MAX_WORKGROUP: u32 = 256;
const MAX_WORKGROUP_BYTES: u64 = 16 << 10;
const MAX_KEPT_BYTES: usize = 64 << 20;
const MAX_KEPT_PROGRAMS: usize = 32;

/// What is not interpreted is charged as this many steps of the interpreter, which take about as long.
const EFFORT_OF_A_PLAN: u64 = 8_000;
const EFFORT_OF_A_NODE: u64 = 60;
const BYTES_FOR_A_STEP: u64 = 32;

/// One program in one step, with all that is known of it without running it.
pub(super) struct Stage {
    pub flow: Dataflow,
    /// Of its integers.
    pub uses: BTreeMap<Source, Uses>,
    pub reciprocals: Vec<Reciprocal>,
    pub nestings: Vec<Nesting>,
    pub fingerprints: Fingerprints,
}

/// A problem as one build would run it.
#[derive(Clone)]
pub(super) struct Staged {
    pub plan: Arc<Plan>,
    /// In the order of a rehearsal's runs.
    pub stages: Vec<Rc<Stage>>,
}

/// Whether a plan has the template's further sets of inputs, which take time to plan.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Sets {
    With,
    Without,
}

pub(super) struct Trials<'a> {
    pub template: &'a Template,
    name: &'a str,
    /// The baseline is planned alone, so that no candidate has a say in what is found for it.
    baseline: Planner<'a>,
    all: Planner<'a>,
    /// The workgroup size of each step, for each set of overrides.
    workgroups: Vec<(Overrides, Vec<[u32; 3]>)>,
    stages: VecDeque<(Arc<Program>, usize, Option<Rc<Stage>>)>,
    contents: VecDeque<(Resource, Option<String>, Bytes)>,
    /// In steps of the interpreter.
    pub spent: u64,
    pub share: Share,
}

/// Only with a folder is a candidate held to the baseline's interface, as it is in the run.
fn case_of(
    planner: &Planner<'_>,
    (name, folder): (&str, Option<&str>),
    file: WorkloadFile,
    size: u64,
) -> Option<CasePlan> {
    let document = Document { label: String::new(), text: Draft::from(file).text() };
    let source =
        workload::Source { name: name.to_owned(), document, folder: folder.map(Into::into) };
    let workload = Arc::new(Workload::new(source).ok()?);
    planner.resolve(&CaseSpec::at_size(&workload, size)).ok()
}

/// A workload's plan for one build.
pub(super) fn plan_of(
    planner: &Planner<'_>,
    name: &str,
    file: WorkloadFile,
    size: u64,
    build: BuildId,
) -> Option<Arc<Plan>> {
    case_of(planner, (name, None), file, size)?.builds[build].clone().ok()
}

fn workgroup_sizes(plan: &Plan) -> Vec<[u32; 3]> {
    let of_program = |program: usize| plan.programs[program].artifact.code.workgroup_size;
    let of_step = |step: &Step| step.programs().pop().and_then(of_program);
    plan.steps.iter().map(|step| of_step(step).unwrap_or([1; 3])).collect()
}

impl Staged {
    /// Whether it reads a setting, a size or some data that `other` does not.
    pub fn reads_more_than(&self, other: &Self) -> bool {
        let [own, known] = [self, other].map(|staged| {
            let readers = staged.stages.iter().flat_map(|stage| stage.flow.readers().into_keys());
            readers.collect::<BTreeSet<_>>()
        });
        !own.is_subset(&known)
    }

    /// What it has that `other` lacks, and the reverse.
    pub fn changes(&self, other: &Self) -> [Change; 2] {
        let [old, new] = [self, other]
            .map(|staged| Vec::from_iter(staged.stages.iter().map(|stage| &*stage.flow.code)));
        [Change::new(&old, &new), Change::new(&new, &old)]
    }

    pub fn uses(&self, source: Source) -> impl Iterator<Item = &Uses> {
        self.stages.iter().filter_map(move |stage| stage.uses.get(&source))
    }

    pub fn role(&self, source: Source) -> roles::Role {
        self.uses(source).map(|uses| uses.role).max().unwrap_or_default()
    }

    /// The integers that any stage reads.
    pub fn integers(&self) -> Vec<Source> {
        let mut all: Vec<_> =
            self.stages.iter().flat_map(|stage| stage.uses.keys().copied()).collect();
        all.sort();
        all.dedup();
        all
    }

    pub fn workgroups(&self) -> Vec<[u32; 3]> {
        workgroup_sizes(&self.plan)
    }

    /// The workgroups of each step.
    pub fn groups(&self) -> Vec<[u64; 3]> {
        let of_step = |step: &Step| match step {
            Step::Dispatch { groups: Groups::Direct(groups), .. } => *groups,
            _ => [1; 3],
        };
        self.plan.steps.iter().map(of_step).collect()
    }

    /// Whether an adapter that can run `defaults` has all that this needs of a workgroup.
    pub fn fits_beside(&self, defaults: &Self) -> bool {
        let mut programs = self.plan.programs.iter().zip(&defaults.plan.programs);
        programs.all(|(own, default)| {
            let [own, default] = [own, default].map(|program| program.artifact.code);
            let [threads, usual] = [own, default]
                .map(|code| code.workgroup_size.map_or(1, |size| size.iter().product::<u32>()));
            threads <= usual.max(MAX_WORKGROUP)
                && own.workgroup_bytes <= default.workgroup_bytes.max(MAX_WORKGROUP_BYTES)
        })
    }
}

impl<'a> Trials<'a> {
    pub fn new(template: &'a Template, name: &'a str, builds: &'a [Build]) -> Self {
        Self {
            template,
            name,
            baseline: Planner::new(&builds[..1]),
            all: Planner::new(builds),
            workgroups: Vec::new(),
            stages: VecDeque::new(),
            contents: VecDeque::new(),
            spent: 0,
            share: Share::Whole,
        }
    }

    fn plan(
        &mut self,
        problem: &Problem,
        fitting: &Fitting,
        build: BuildId,
        sets: Sets,
    ) -> Option<Arc<Plan>> {
        let mut file = self.template.file_of(problem, fitting);
        if sets == Sets::Without {
            file.inputs.clear();
            file.risky_inputs.clear();
        }
        let planner = if build == BuildId::BASELINE { &self.baseline } else { &self.all };
        self.spent += EFFORT_OF_A_PLAN;
        plan_of(planner, self.name, file, problem.size, build)
    }

    pub fn baseline_plan(&self, file: WorkloadFile, size: u64) -> Option<Arc<Plan>> {
        plan_of(&self.baseline, self.name, file, size, BuildId::BASELINE)
    }

    /// One build's plan for a problem, whether or not it can be interpreted.
    pub fn plan_for(&mut self, problem: &Problem, build: BuildId) -> Option<Arc<Plan>> {
        let fitting = self.roomy(problem)?;
        self.plan(problem, &fitting, build, Sets::Without)
    }

    /// Whether a candidate lays out or orders its inputs otherwise, so that the run may give it other bytes than
    /// a rehearsal does.
    pub fn has_other_interface(&self, build: BuildId) -> bool {
        let Template { file, start, .. } = self.template;
        case_of(&self.all, (self.name, Some(".")), file.clone(), start.size).is_none_or(|case| {
            let mut findings = case.findings.iter().map(|(own, finding)| (*own, finding.kind));
            let inputs =
                |plan: &Plan| Vec::from_iter(plan.programs.iter().map(|own| own.inputs.clone()));
            let rehearsed = plan_of(&self.all, self.name, file.clone(), start.size, build);
            case.fallback(build).is_some()
                || case.builds[build].as_deref().ok().map(inputs)
                    != rehearsed.as_deref().map(inputs)
                || findings.any(|own| own == (build, FindingKind::Interface))
        })
    }

    /// With room to spare in each buffer.
    fn roomy(&mut self, problem: &Problem) -> Option<Fitting> {
        let items = self.template.items.iter().enumerate();
        let open = items.filter(|(index, item)| {
            item.can_be_resized() && !problem.values.contains_key(&Source::Length(*index))
        });
        let rows = |(index, item): (usize, &Item)| {
            (index, (ROOM / item.layout.rows.stride.max(1)).max(64).next_multiple_of(item.grain))
        };
        let items = self.template.items.iter().enumerate();
        let textures = items.filter(|(_, item)| item.is_texture() && problem.shape.is_some());
        let mut fitting = Fitting {
            lengths: open.map(rows).collect(),
            sides: textures.map(|(index, _)| (index, ROOM_IN_A_TEXTURE)).collect(),
            workgroups: Vec::new(),
        };
        let known = self.workgroups.iter().find(|(overrides, _)| *overrides == problem.overrides);
        fitting.workgroups = match known {
            Some((_, sizes)) => sizes.clone(),
            None => {
                let plan = self.plan(problem, &fitting, BuildId::BASELINE, Sets::Without)?;
                self.workgroups.push((problem.overrides.clone(), workgroup_sizes(&plan)));
                workgroup_sizes(&plan)
            }
        };
        Some(fitting)
    }

    fn stage(
        &mut self,
        (plan, step): (&Plan, usize),
        program: usize,
        earlier: Option<&Stage>,
    ) -> Option<Rc<Stage>> {
        let program = &plan.programs[program];
        let is_known =
            |(known, at, _): &(Arc<Program>, usize, _)| *at == step && Arc::ptr_eq(known, program);
        let known = self.stages.iter().position(is_known).and_then(|at| self.stages.remove(at));
        let entry = known.unwrap_or_else(|| {
            let stage = Code::new(program, plan.runtime_checks).map(|code| {
                let earlier = earlier.map(|stage| &stage.flow);
                let flow = Dataflow::new(Arc::new(code), self.template, (plan, step), earlier);
                let uses = roles::uses(&flow, |source| self.template.number(source).is_integer());
                Rc::new(Stage {
                    reciprocals: reciprocals::find(&flow),
                    nestings: radices::find(&flow),
                    fingerprints: Fingerprints::new(flow.graph(), &flow.operands),
                    uses,
                    flow,
                })
            });
            let nodes = stage.as_ref().map_or(1 << 14, |stage| stage.flow.graph().nodes.count());
            self.spent += nodes as u64 * EFFORT_OF_A_NODE + program.file_bytes / 2;
            (program.clone(), step, stage)
        });
        let stage = entry.2.clone();
        self.stages.push_front(entry);
        self.stages.truncate(MAX_KEPT_PROGRAMS);
        stage
    }

    /// None if the build cannot run the problem, or cannot be interpreted.
    pub fn staged(&mut self, problem: &Problem, build: BuildId, sets: Sets) -> Option<Staged> {
        let fitting = self.roomy(problem)?;
        let plan = self.plan(problem, &fitting, build, sets)?;
        if Extent::of(&plan).bytes > MAX_BYTES || plan.steps.len() != self.template.passes.len() {
            return None;
        }
        let mut stages = Vec::new();
        for (index, step) in plan.steps.iter().enumerate() {
            let mut earlier = None;
            for program in step.programs() {
                earlier = Some(self.stage((&plan, index), program, earlier.as_deref())?);
                stages.extend(earlier.clone());
            }
        }
        Some(Staged { plan, stages })
    }

    fn contents_of(&mut self, resource: &Resource, set: Option<&str>) -> Option<Option<Bytes>> {
        let is_known = |(known, own, _): &(Resource, Option<String>, _)| {
            own.as_deref() == set && known == resource
        };
        if let Some(entry) =
            self.contents.iter().position(is_known).and_then(|at| self.contents.remove(at))
        {
            self.contents.push_front(entry);
        } else {
            let Some(bytes) = resource.contents(FIXED_SEED, set).ok()? else { return Some(None) };
            self.spent += bytes.len() as u64 / BYTES_FOR_A_STEP;
            self.contents.push_front((resource.clone(), set.map(str::to_owned), bytes));
            let mut kept = 0;
            self.contents.retain(|(_, _, bytes)| {
                kept += bytes.len().max(MAX_KEPT_BYTES / 128);
                kept <= MAX_KEPT_BYTES
            });
        }
        Some(self.contents.front().map(|(_, _, bytes)| bytes.clone()))
    }

    /// On the problem's own fills, or on those of a further set. None if it takes more than `most_effort`.
    pub fn rehearse(
        &mut self,
        staged: &Staged,
        set: Option<&str>,
        manner: &Manner,
        most_effort: u64,
    ) -> Option<Rehearsal> {
        let mut contents = Vec::<(ResourceId, Bytes)>::new();
        for (id, resource) in staged.plan.resources.with_ids() {
            contents.extend(self.contents_of(resource, set)?.map(|bytes| (id, bytes)));
        }
        let codes: Vec<_> = staged.stages.iter().map(|stage| &*stage.flow.code).collect();
        let nodes: usize = codes.iter().map(|code| code.graph().nodes.count()).sum();
        self.spent += 2 * nodes as u64;
        let mut allowance = most_effort;
        let rehearsal =
            rehearse(&staged.plan, &codes, contents, (manner, self.share), &mut allowance);
        self.spent += most_effort - allowance;
        rehearsal.ok()
    }
}
