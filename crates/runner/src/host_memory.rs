//! How much host memory there is, and how much a case takes.

use shader_bench_workload::{Plan, Role};

/// Host copies of a build's data at the worst moment: columns and packed bytes of two sets of
/// inputs, upload and readback staging, and what was read back.
const HOST_COPIES: u64 = 8;
/// A software renderer's two devices are in host memory too, each with a slot and a master.
const SOFTWARE_COPIES: u64 = 4;

/// Where the devices' memory is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum DeviceMemory {
    OnTheHost,
    Apart,
}

/// The host memory that is free now, within any limit on this process's control group.
pub(crate) fn free_bytes() -> u64 {
    let mut system = sysinfo::System::new();
    system.refresh_memory();
    let group = system.cgroup_limits().map(|limits| limits.total_memory.saturating_sub(limits.rss));
    system.available_memory().min(group.unwrap_or(u64::MAX))
}

/// About how much host memory a plan takes to run and check.
pub(crate) fn needed_bytes(plan: &Plan, device_memory: DeviceMemory) -> u64 {
    let on_device = if device_memory == DeviceMemory::OnTheHost { SOFTWARE_COPIES } else { 0 };
    plan.resources.iter().fold(0u64, |sum, resource| {
        let on_host = if resource.role == Role::Scratch { 0 } else { HOST_COPIES };
        sum.saturating_add(resource.shape.bytes().saturating_mul(on_host + on_device))
    })
}
