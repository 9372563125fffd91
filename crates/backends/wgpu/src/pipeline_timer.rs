//! Times the creation of pipelines that the driver has never seen.
//!
//! A driver's cache in memory cannot always be turned off, and it may know two modules for equal
//! that differ as files. So a process gets the pipelines of one build alone, and makes each once.

use std::sync::Arc;
use std::time::{Duration, Instant};

use shader_bench_workload::{DrawCount, Groups, NoVerdict, Plan, Step};

use crate::adapter::{self, OpenError};
use crate::device::Gpu;
use crate::launch::Least;
use crate::memory::Allocator;
use crate::pipelines::Compiled;

pub struct PipelineTimer {
    gpu: Gpu,
}

/// The same steps with as little work as still has the driver compile them.
fn idle(plan: &Plan) -> Plan {
    let mut plan = plan.clone();
    for step in &mut plan.steps {
        match step {
            Step::Dispatch { groups, .. } => *groups = Groups::Direct([1; 3]),
            Step::Draw(draw) => {
                let (first, base_vertex, first_instance) = Default::default();
                draw.count = DrawCount::Direct {
                    first,
                    vertices: 3,
                    base_vertex,
                    first_instance,
                    instances: 1,
                };
                draw.indices = None;
            }
            Step::Copy { .. } => {}
        }
    }
    plan
}

impl PipelineTimer {
    /// What the process must have been started with. They turn off NVIDIA's cache on the disk,
    /// Mesa's under its new and its old name, and the one that Mesa keeps for each Vulkan device.
    pub const VARIABLES: [(&str, &str); 4] = [
        ("__GL_SHADER_DISK_CACHE", "0"),
        ("MESA_SHADER_CACHE_DISABLE", "true"),
        ("MESA_GLSL_CACHE_DISABLE", "true"),
        ("VK_ENABLE_PIPELINE_CACHE", "false"),
    ];

    /// Also gives the adapter's name. The first pipeline of each kind loads a compiler, so it is ours.
    pub fn open(name: Option<&str>) -> Result<(Self, String), OpenError> {
        let gpu = Gpu::open_with(&adapter::choose(name)?[0], wgpu::MemoryHints::MemoryUsage)?;
        let mut encoder = gpu.encoder();
        for draws in [false, true] {
            Least::new(&gpu.device, draws).encode(1, None, &mut encoder);
        }
        gpu.finish(encoder);
        let name = gpu.device.adapter_info().name;
        Ok((Self { gpu }, name))
    }

    /// From the modules' text or words to code that can run.
    pub fn time(&self, plan: &Plan) -> Result<Duration, NoVerdict> {
        let gpu = &self.gpu;
        let plan = Arc::new(idle(plan));
        let start = Instant::now();
        let compiled = Compiled::new(gpu, &plan)?;
        compiled.pipelines(gpu);
        let created = start.elapsed();
        gpu.validated()?;
        // llvmpipe makes its machine code when a pipeline first runs.
        Ok(if gpu.is_software() { created + self.first_use(&compiled)? } else { created })
    }

    /// How much longer a first run takes than a second.
    fn first_use(&self, compiled: &Compiled) -> Result<Duration, NoVerdict> {
        let gpu = &self.gpu;
        let bound = compiled.bind(gpu, Allocator::default().allocate(gpu, &compiled.plan))?;
        let [first, second] = [(); 2].map(|()| {
            let mut encoder = gpu.encoder();
            bound.places.iter().for_each(|place| gpu.clear(place, &mut encoder));
            gpu.finish(encoder);
            let start = Instant::now();
            let mut encoder = gpu.encoder();
            bound.encode(gpu, &bound.calls(1), None, &mut encoder);
            gpu.finish(encoder);
            start.elapsed()
        });
        gpu.validated().map(|()| first.saturating_sub(second))
    }
}
