//! One build of one case, compiled for each device.

use std::sync::Arc;
use std::time::{Duration, Instant};

use shader_bench_record::{Cache, Kind};
use shader_bench_workload::{Bytes, CasePlan, Data, HostInputs, NoVerdict, Plan};

use super::device::Gpu;
use super::pipelines::Compiled;
use crate::reset::Reset;

/// How all builds of a case are called.
#[derive(Clone, Debug)]
pub(crate) struct CallMode {
    pub kind: Kind,
    pub cache: Cache,
    pub reset: Reset,
}

impl CallMode {
    /// Whether something is restored or evicted before each call of the passes.
    pub fn prepares(&self) -> bool {
        !self.reset.is_empty() || self.cache == Cache::Cold
    }
}

pub(crate) struct Contestant {
    pub case: String,
    pub build: usize,
    pub mode: CallMode,
    pub data: Data,
    /// As [`Reset::contents`] gives them.
    pub(super) contents: Vec<Option<Bytes>>,
    pub(super) inputs: HostInputs,
    pub(super) compiled: Vec<Compiled>,
    /// What its modules and layouts took on one device.
    pub(super) compile_time: Duration,
}

impl Contestant {
    pub fn new(
        gpus: &[Gpu],
        case: &CasePlan,
        build: usize,
        data: &Data,
        mode: CallMode,
    ) -> Result<Self, NoVerdict> {
        let (plan, start) = (case.builds[build].clone()?, Instant::now());
        let first = Compiled::new(&gpus[0], &plan)?;
        let compile_time = start.elapsed();
        let others = gpus[1..].iter().map(|gpu| Compiled::new(gpu, &plan));
        let compiled = [Ok(first)].into_iter().chain(others).collect::<Result<_, _>>()?;
        let (data, inputs) = (data.clone(), data.host_inputs(build));
        let contents = mode.reset.contents(&case.checks, &data, build);
        Ok(Self {
            case: case.id.clone(),
            build,
            mode,
            data,
            contents,
            inputs,
            compiled,
            compile_time,
        })
    }

    pub fn plan(&self) -> &Arc<Plan> {
        &self.compiled[0].plan
    }
}
