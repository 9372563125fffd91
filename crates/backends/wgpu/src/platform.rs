//! What differs between the graphics APIs under wgpu.

use wgpu::{Backend, InstanceFlags};

/// How other work is kept out of a lap.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Isolation {
    /// A barrier on any buffer waits for all earlier work.
    ByBarrier,
    /// Work is ordered resource by resource, so only an empty queue proves that the rest has ended.
    ByWaiting,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Platform {
    pub isolation: Isolation,
    /// How many passes may be recorded before they must be submitted.
    pub most_unsubmitted_passes: u32,
}

impl Platform {
    /// WebGPU has no limit on the passes of a submission.
    pub fn of_remote(isolation: Isolation) -> Self {
        Self { isolation, most_unsubmitted_passes: u32::MAX }
    }

    pub fn of(backend: Backend) -> Self {
        match backend {
            // A pass takes two command buffers, and wgpu loses the device at 4,096 unsubmitted ones.
            // Half of those are left for the passes that hold timestamps or prepare a call.
            Backend::Metal => {
                Self { isolation: Isolation::ByWaiting, most_unsubmitted_passes: 1024 }
            }
            _ => Self { isolation: Isolation::ByBarrier, most_unsubmitted_passes: u32::MAX },
        }
    }
}

/// Set outright, since a debug build of wgpu would turn validation layers on.
///
/// wgpu's check of an indirect call is a dispatch that would be timed, so the counts are checked in
/// untimed calls instead. But on DirectX 12 that dispatch also supplies `num_workgroups`, the first
/// vertex and the first instance, which would otherwise be zero.
pub(crate) fn instance_flags(backend: Backend) -> InstanceFlags {
    match backend {
        Backend::Dx12 => InstanceFlags::VALIDATION_INDIRECT_CALL,
        _ => InstanceFlags::empty(),
    }
}

/// The instances to make for these APIs. Those that need the same flags share one.
pub(crate) fn instances(wanted: wgpu::Backends) -> Vec<(wgpu::Backends, InstanceFlags)> {
    let mut instances = Vec::<(wgpu::Backends, InstanceFlags)>::new();
    for backend in Backend::ALL.into_iter().filter(|&backend| wanted.contains(backend.into())) {
        let flags = instance_flags(backend);
        match instances.iter_mut().find(|(_, own)| *own == flags) {
            Some((backends, _)) => backends.insert(backend.into()),
            None => instances.push((backend.into(), flags)),
        }
    }
    instances
}

#[cfg(test)]
mod tests;
