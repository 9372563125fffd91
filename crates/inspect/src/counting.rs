//! The work of each step of an application's call.
//!
//! Two versions of an application share no data and no list of steps. So every step is interpreted,
//! none stands for another, and the GPU's size does not follow the data.

use shader_bench_record::Counts;
use shader_bench_workload::{Bytes, Image, Plan, ResourceId, Step};

use crate::cost::{Demand, Tally};
use crate::inspection::Inspection;
use crate::inspector::Inspector;
use crate::obstacle::Obstacle;
use crate::passes::{Budget, Passes, Purpose, written};
use crate::resources::{Device, Resources};

/// The steps of one call share this many steps of the interpreter.
const EFFORT_OF_A_CALL: u64 = 1 << 22;
const LEAST_EFFORT: u64 = 1 << 13;

/// The draws of a pass overlap, so no core of a GPU waits for a small one. One core stands for that.
const CORES: f64 = 1.0;

/// The work of one step.
#[derive(Clone, Copy, Debug)]
pub struct StepWork {
    pub counts: Counts,
    pub cost: f64,
}

/// What it costs a render pass to load and store its targets, whatever is drawn to them. It is
/// charged to the first draw, and is all that a larger shadow map changes.
fn cost_of_targets(plan: &Plan, step: &Step) -> f64 {
    let Some(draw) = step.draw().filter(|draw| !draw.continues) else { return 0.0 };
    let sectors = |image: Image| {
        let texture = plan.texture(image.resource);
        let layers = texture.size_at(image.level)[2];
        (texture.bytes_at(image.level) / u64::from(layers)).div_ceil(32) as f64
    };
    let loaded = draw.pass.targets().filter(|target| target.clear.is_none());
    let mut tally = Tally::default();
    tally[Demand::SectorsRead] = loaded.map(|target| sectors(target.image)).sum();
    tally[Demand::SectorsWritten] = draw.pass.images().map(sectors).sum();
    tally.cycles().iter().sum()
}

impl Inspector {
    /// For each step, its work, or else the file that kept it from being counted and why.
    /// The resources hold `contents` or else zeros. Nothing is searched for faults.
    pub fn count_steps(
        &self,
        contents: &[(ResourceId, Bytes)],
        device: &mut dyn Device,
    ) -> Vec<Result<StepWork, (String, Obstacle)>> {
        let plan = &*self.plan;
        let shaders = match &self.shaders {
            Ok(shaders) => shaders,
            Err(obstacle) => return vec![Err(obstacle.clone()); plan.steps.len()],
        };
        let share = EFFORT_OF_A_CALL / plan.steps.len().max(1) as u64;
        let effort = share.clamp(LEAST_EFFORT, Budget::COUNTING.effort);
        let mut passes = Passes {
            shaders,
            resources: Resources::new(plan, contents, device),
            seen: Inspection::default(),
            budget: Budget { effort, purpose: Purpose::WorkAlone, ..Budget::COUNTING },
            spent: 0,
            cores: CORES,
            has_wide_subgroups: false,
        };
        let mut counted = Vec::new();
        for (index, step) in plan.steps.iter().enumerate() {
            passes.spent = 0;
            let file = step.programs().last().map(|&program| shaders[program].file.clone());
            counted.push(match passes.run(index) {
                Ok(reading) => Ok(StepWork {
                    counts: reading.total.counts(),
                    cost: reading.cost.cycles + cost_of_targets(plan, step),
                }),
                Err(why) => Err((file.unwrap_or_default(), why)),
            });
            written(step, shaders).into_iter().for_each(|id| passes.resources.is_stale[id] = true);
        }
        counted
    }
}
