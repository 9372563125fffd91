//! What a guess does at one size, as the interpreter sees it, and how long a GPU would take for it.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use shader_bench_inspect::{
    Budget, Device, Inspection, Inspector, Loads, Obstacle, Purpose, nanoseconds,
};
use shader_bench_record::Work;
use shader_bench_workload::{BuildId, Data, Groups, Plan, ResourceId, Step};

/// lavapipe ends an invocation's loops here.
const MAX_TURNS: u32 = 65_535;
const PIXELS_IN_A_WORKGROUP: f64 = 256.0;
const MAX_SETTINGS: u64 = 64;
/// The sizes must not follow `--seed`.
const SEED: u64 = 0;

/// Has every earlier pass write zeros.
struct Zeros;

impl Device for Zeros {
    fn run(&mut self, _: Range<usize>, reads: &[ResourceId]) -> Result<Vec<Vec<u8>>, String> {
        Ok(vec![Vec::new(); reads.len()])
    }
}

/// Arrays of more than `most_rows` elements hold zeros.
fn inspect(
    plan: &Arc<Plan>,
    (effort, purpose): (u64, Purpose),
    most_rows: u64,
) -> Option<Inspection> {
    let data = Data::new(&[Some(plan.clone())], Path::new("."), SEED, None).ok()?;
    let filled = |id| Some((id, data.contents(BuildId::BASELINE, id)?.clone()));
    let contents: Vec<_> = plan
        .resources
        .ids()
        .filter(|&id| plan.resources[id].layout.rows.count <= most_rows)
        .filter_map(filled)
        .collect();
    let budget = Budget { effort, purpose, turns: MAX_TURNS, ..Budget::FAULTS };
    Some(Inspector::new(plan).inspect(&contents, &mut Zeros, budget))
}

fn runs_too_long(seen: &Inspection) -> bool {
    matches!(seen.obstacle, Some((_, Obstacle::TooLong | Obstacle::TooManyTurns(_))))
}

pub struct Probe {
    pub size: u64,
    pub plan: Arc<Plan>,
    /// None if it cannot be interpreted.
    pub work: Option<Work>,
    pub runs_too_long: bool,
    /// The variables that it accesses out of bounds, each with how many elements past the end.
    pub strays: BTreeMap<String, u64>,
}

impl Probe {
    pub fn new(size: u64, plan: Arc<Plan>, effort: u64) -> Option<Self> {
        let seen = inspect(&plan, (effort, Purpose::WorkAndStrays), u64::MAX)?;
        let mut strays: Vec<_> = seen.strays().collect();
        strays.sort_unstable();
        let strays = strays.into_iter().map(|(name, reach)| (name.unwrap_or("").to_owned(), reach));
        Some(Self {
            size,
            work: seen.work(None),
            runs_too_long: runs_too_long(&seen),
            strays: strays.collect(),
            plan,
        })
    }

    /// With its settings as they are, and 0 in all arrays of data.
    pub fn never_ends_on_zeros(&self) -> bool {
        inspect(&self.plan, (0, Purpose::WorkAndStrays), MAX_SETTINGS)
            .is_some_and(|seen| runs_too_long(&seen))
    }

    /// Whether it has a stray access, a race or other undefined behaviour.
    pub fn has_faults(&self, effort: u64) -> bool {
        inspect(&self.plan, (effort, Purpose::WorkAndFaults), u64::MAX)
            .is_some_and(|seen| !seen.judge(None, Loads::Unchecked).unexcused.is_empty())
    }

    pub fn strays_no_more_than(&self, other: &Self) -> bool {
        self.strays.keys().all(|name| other.strays.contains_key(name))
    }

    pub fn unreached_lines(&self) -> u32 {
        self.work
            .iter()
            .flat_map(|work| &work.unreached)
            .map(|lines| lines.last - lines.first + 1)
            .sum()
    }

    /// What a GPU takes beyond its launches for `scale` times the work, laid out as `extent` says.
    /// None if the work was not counted.
    pub fn nanoseconds(&self, extent: &Extent, scale: f64) -> Option<f64> {
        let workgroups =
            extent.workgroups.max(extent.pixels / PIXELS_IN_A_WORKGROUP) / extent.steps;
        Some(nanoseconds(self.work.as_ref()?, scale, workgroups))
    }

    pub fn has_loops(&self) -> bool {
        self.plan.programs.iter().any(|program| program.has_loops)
    }

    /// Arithmetic and accesses of a call, or else as if each loop took some turns.
    pub fn operations(&self) -> f64 {
        let Some(Work { counts, .. }) = &self.work else {
            let turns = if self.has_loops() { 64.0 } else { 1.0 };
            let programs = self.plan.programs.iter();
            let each: u64 = programs.map(|program| program.artifact.code.instructions).sum();
            return Extent::of(&self.plan).invocations * each as f64 * turns;
        };
        let words = (counts.bytes_loaded as f64 + counts.bytes_stored as f64) / 4.0;
        let others = counts.workgroup_accesses + counts.atomics + counts.texture_accesses;
        counts.arithmetic as f64 + words + others as f64
    }
}

/// What a plan says of its own size.
#[derive(Clone, Copy, Default)]
pub struct Extent {
    /// Threads and pixels, in all steps.
    pub invocations: f64,
    workgroups: f64,
    /// Along any axis of a dispatch, and of a texture.
    pub most_workgroups: u64,
    pub longest_side: u32,
    pub bytes: u64,
    pixels: f64,
    pub steps: f64,
}

impl Extent {
    pub fn of(plan: &Plan) -> Self {
        let mut extent = Self { steps: plan.steps.len() as f64, ..Self::default() };
        for step in &plan.steps {
            if let Step::Dispatch { program, groups: Groups::Direct(groups), .. } = step {
                let size = plan.programs[*program].artifact.code.workgroup_size.unwrap_or([1; 3]);
                let count: f64 = groups.iter().map(|&side| side as f64).product();
                extent.workgroups += count;
                extent.invocations += count * size.into_iter().map(f64::from).product::<f64>();
                extent.most_workgroups =
                    groups.iter().copied().fold(extent.most_workgroups, u64::max);
            }
            let pixels = step.draw().map(|draw| plan.extent(&draw.pass).map(f64::from));
            extent.pixels += pixels.map_or(0.0, |[width, height]| width * height);
        }
        extent.invocations += extent.pixels;
        for shape in plan.resources.iter().map(|resource| &resource.shape) {
            extent.bytes = extent.bytes.saturating_add(shape.bytes());
            if let Some(texture) = shape.texture() {
                extent.longest_side = texture.size.into_iter().fold(extent.longest_side, u32::max);
            }
        }
        extent
    }
}
