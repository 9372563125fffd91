//! One build of one case, compiled for each device.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use shader_bench_runner::ContestantSpec;
use shader_bench_workload::NoVerdict;

use crate::devices::{Devices, GpuId};
use crate::pipelines::Compiled;

pub(crate) struct Contestant {
    pub spec: ContestantSpec,
    pub compiled: BTreeMap<GpuId, Compiled>,
    /// What its modules and layouts took on the first device, and any pipelines that were made ahead.
    pub compile_time: Duration,
}

impl Contestant {
    pub fn new(devices: &Devices, spec: ContestantSpec) -> Result<Self, NoVerdict> {
        let start = Instant::now();
        let mut compile_time = None;
        let mut compiled = BTreeMap::new();
        for (id, gpu) in devices.iter() {
            compiled.insert(id, Compiled::new(gpu, &spec.plan)?);
            compile_time.get_or_insert_with(|| start.elapsed());
        }
        Ok(Self { spec, compiled, compile_time: compile_time.unwrap_or_default() })
    }
}
