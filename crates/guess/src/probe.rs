//! What a guess does at one size, as the interpreter sees it, and how long a GPU would take for it.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use shader_bench_inspect::{Budget, Device, Inspector, Obstacle};
use shader_bench_record::{Counts, Work};
use shader_bench_workload::{BuildId, Data, Groups, Plan, ResourceId, Step};

/// lavapipe ends an invocation's loops here.
const MAX_TURNS: u32 = 65_535;
const MAX_SETTINGS: u64 = 64;
/// The sizes must not follow `--seed`.
const SEED: u64 = 0;

/// Has every earlier pass write zeros.
struct NoDevice;

impl Device for NoDevice {
    fn run(&mut self, _: Range<usize>, reads: &[ResourceId]) -> Result<Vec<Vec<u8>>, String> {
        Ok(vec![Vec::new(); reads.len()])
    }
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
        Self::on(size, plan, effort, u64::MAX)
    }

    /// With its settings as they are, and 0 in all arrays of data.
    pub fn never_ends_on_zeros(&self) -> bool {
        Self::on(self.size, self.plan.clone(), 0, MAX_SETTINGS)
            .is_some_and(|probe| probe.runs_too_long)
    }

    /// Arrays of more than `most_rows` elements hold zeros.
    fn on(size: u64, plan: Arc<Plan>, effort: u64, most_rows: u64) -> Option<Self> {
        let data = Data::new(&[Some(plan.clone())], Path::new("."), SEED, None).ok()?;
        let filled = |id| Some((id, data.contents(BuildId::BASELINE, id)?.clone()));
        let contents: Vec<_> = plan
            .resources
            .ids()
            .filter(|&id| plan.resources[id].layout.rows.count <= most_rows)
            .filter_map(filled)
            .collect();
        let budget = Budget { effort, turns: MAX_TURNS, ..Budget::FAULTS };
        let seen = Inspector::new(&plan, false).inspect(&contents, &mut NoDevice, budget);
        let runs_too_long =
            matches!(seen.obstacle, Some((_, Obstacle::TooLong | Obstacle::TooManyTurns(_))));
        let mut strays: Vec<_> = seen.strays().collect();
        strays.sort_unstable();
        let strays = strays.into_iter().map(|(name, reach)| (name.unwrap_or("").to_owned(), reach));
        Some(Self { size, work: seen.work(None), runs_too_long, strays: strays.collect(), plan })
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

    /// What the interpreter counted, or else as if each loop took some turns.
    pub fn counts(&self) -> Counts {
        self.work.as_ref().map(|work| work.counts).unwrap_or_else(|| {
            let turns = if self.has_loops() { 64 } else { 1 };
            let each: u64 =
                self.plan.programs.iter().map(|program| program.artifact.code.instructions).sum();
            let invocations = Extent::of(&self.plan).invocations as u64;
            let arithmetic = invocations.saturating_mul(each * turns);
            Counts { invocations, arithmetic, bytes_loaded: 16 * invocations, ..Counts::default() }
        })
    }

    pub fn has_loops(&self) -> bool {
        self.plan.programs.iter().any(|program| program.has_loops)
    }

    /// Arithmetic and accesses of a call.
    pub fn operations(&self) -> f64 {
        let counts = self.counts();
        counts.arithmetic as f64 + accesses(&counts)
    }
}

fn accesses(counts: &Counts) -> f64 {
    let words = (counts.bytes_loaded as f64 + counts.bytes_stored as f64) / 4.0;
    words + (counts.workgroup_accesses + counts.atomics + counts.texture_accesses) as f64
}

/// What a plan says of its own size.
#[derive(Clone, Copy, Default)]
pub struct Extent {
    /// Threads and pixels, in all steps.
    pub invocations: f64,
    pub workgroups: f64,
    /// Along any axis of a dispatch, and of a texture.
    pub most_workgroups: u64,
    pub longest_side: u32,
    pub bytes: u64,
    texture_bytes: u64,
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
            extent.invocations += pixels.map_or(0.0, |[width, height]| width * height);
        }
        for shape in plan.resources.iter().map(|resource| &resource.shape) {
            extent.bytes = extent.bytes.saturating_add(shape.bytes());
            if let Some(texture) = shape.texture() {
                extent.texture_bytes = extent.texture_bytes.saturating_add(shape.bytes());
                extent.longest_side = texture.size.into_iter().fold(extent.longest_side, u32::max);
            }
        }
        extent
    }

    /// About what a GPU like an H100 takes beyond its launches, if its invocations do `scale` times
    /// `counts`. That is the time of its busiest part, or else of one invocation. It only has to be
    /// right to within a factor of two or so.
    ///
    /// The interpreter's cost is no substitute. It is fitted to the ratio of two builds at one size,
    /// and this must carry a time from a small size to a large one.
    pub fn nanoseconds(&self, counts: &Counts, scale: f64) -> f64 {
        let of = |count: u64| count as f64 * scale;
        let moved = of(counts.bytes_loaded) + of(counts.bytes_stored) + self.texture_bytes as f64;
        let parts = [
            of(counts.arithmetic) / 40_000.0,
            moved.min(self.bytes as f64 * self.steps) / 2_900.0,
            of(counts.memory_sectors + counts.texture_accesses) / 900.0,
            of(counts.workgroup_accesses + counts.barriers) / 7_000.0,
            of(counts.atomics) / 200.0,
            self.workgroups * 0.6,
            (of(counts.arithmetic) + 10.0 * scale * accesses(counts)) / self.invocations.max(1.0),
        ];
        parts.into_iter().fold(0.0, f64::max)
    }
}
