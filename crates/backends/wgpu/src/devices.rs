//! The devices of a run.

use std::collections::BTreeMap;
use std::ops::Index;
use std::panic::resume_unwind;
use std::sync::Arc;
use std::time::Duration;

use shader_bench_record::{Runtime, RuntimeName};
use shader_bench_runner::{DeviceId, Machine};

use crate::adapter::{self, OpenError};
use crate::device::Gpu;
use crate::device_probe::{self, Probed};
use crate::platform;
use crate::remote::Remote;
use crate::unthreaded::{self, ThreadSetting};

/// As the workspace's manifest asks for it.
const WGPU_VERSION: &str = "31";

/// Each pair has two devices with equal features and limits, each from its own adapter request.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum DevicePair {
    Usual,
    /// Only lavapipe has these. See [`unthreaded`].
    Unthreaded,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct GpuId {
    pub pair: DevicePair,
    pub device: DeviceId,
}

impl GpuId {
    pub fn usual(device: DeviceId) -> Self {
        Self { pair: DevicePair::Usual, device }
    }
}

pub(crate) struct Devices(BTreeMap<GpuId, Gpu>);

impl Index<GpuId> for Devices {
    type Output = Gpu;

    fn index(&self, id: GpuId) -> &Gpu {
        &self.0[&id]
    }
}

impl Devices {
    /// Opens the best adapter whose name contains `name`.
    pub fn open(name: Option<&str>, threads: Option<&ThreadSetting>) -> Result<Self, OpenError> {
        let usual = adapter::choose(name)?;
        let unthreaded = threads.and_then(|threads| threads.unthreaded_adapters(&usual[0]));
        let pairs = [(DevicePair::Usual, Some(usual)), (DevicePair::Unthreaded, unthreaded)];
        let mut adapters = Vec::new();
        for (pair, own) in pairs {
            let ids = DeviceId::BOTH.map(|device| GpuId { pair, device });
            adapters.extend(ids.into_iter().zip(own.into_iter().flatten()));
        }
        let open = |(id, adapter): &(GpuId, wgpu::Adapter)| Ok((*id, Gpu::open(adapter)?));
        let gpus = std::thread::scope(|scope| {
            let others: Vec<_> =
                adapters[1..].iter().map(|other| scope.spawn(|| open(other))).collect();
            let first = open(&adapters[0]);
            let others = others
                .into_iter()
                .map(|thread| thread.join().unwrap_or_else(|panic| resume_unwind(panic)));
            std::iter::once(first).chain(others).collect::<Result<_, OpenError>>()
        })?;
        Ok(Self(gpus))
    }

    pub fn open_remote(
        adapter: &wgpu::Adapter,
        remote: &Arc<dyn Remote>,
    ) -> Result<Self, OpenError> {
        let open = |device| Ok((GpuId::usual(device), Gpu::open_remote(adapter, remote.clone())?));
        DeviceId::BOTH.into_iter().map(open).collect::<Result<_, _>>().map(Self)
    }

    /// The device that speaks for all, since they are alike.
    pub fn first(&self) -> &Gpu {
        &self[GpuId::usual(DeviceId::First)]
    }

    pub fn iter(&self) -> impl Iterator<Item = (GpuId, &Gpu)> {
        self.0.iter().map(|(&id, gpu)| (id, gpu))
    }

    pub fn has(&self, pair: DevicePair) -> bool {
        self.0.keys().any(|id| id.pair == pair)
    }

    /// Measures the timer and the device's limits. A timer that fails is not used again.
    pub fn probe(&self) -> Machine {
        let measured = device_probe::probe(self.first()).map_err(|error| match error {
            shader_bench_timer::Error::Unsupported => {
                "the adapter has no timestamp queries".to_owned()
            }
            other => other.to_string(),
        });
        let measured = self.first().validated().map_err(|fault| fault.message).and(measured);
        for gpu in self.0.values() {
            match &measured {
                Err(_) => gpu.stopwatch.borrow_mut().disable(),
                Ok(Probed { timer, .. }) if gpu.remote.is_some() => gpu
                    .stopwatch
                    .borrow_mut()
                    .allow_for_step(Duration::from_nanos(timer.step_ns as u64)),
                Ok(_) => {}
            }
        }
        let runtime = match &self.first().remote {
            Some(remote) => remote.runtime().clone(),
            None => Runtime { name: RuntimeName::Wgpu, version: Some(WGPU_VERSION.to_owned()) },
        };
        let flags = platform::instance_flags(self.first().device.adapter_info().backend);
        let flags = flags.iter_names().map(|(name, _)| name);
        let flags = flags.chain(self.has(DevicePair::Unthreaded).then_some(unthreaded::SETTING));
        let snapshot = |device| adapter::snapshot(&self[GpuId::usual(device)].device);
        let peaks = measured.as_ref().ok().map(|own| own.peaks);
        Machine {
            runtime,
            devices: DeviceId::BOTH.map(snapshot).into(),
            software_renderer: self.first().is_software(),
            instance_flags: flags.map(str::to_owned).collect(),
            copy_bytes_per_second: peaks.and_then(|peaks| Some(peaks.bytes?.per_second)),
            operations_per_second: peaks.and_then(|peaks| Some(peaks.operations?.per_second)),
            timer: measured.map(|own| own.timer),
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_recorded_version_of_wgpu_is_the_one_that_is_built() {
        let line = format!("\nwgpu = {{ version = \"{}\"", super::WGPU_VERSION);
        assert!(include_str!("../../../../Cargo.toml").contains(&line));
    }
}
