//! Keeps other work out of a lap, and the lap's own work in.

use shader_bench_timer::Stamps;

use crate::kernels::{Kernel, compute_pass};

const SHADER: &str = "@group(0) @binding(0) var<storage, read_write> word: u32;
@compute @workgroup_size(1) fn barrier() { word = 0u; }";

/// Commands that do nothing, but between which wgpu must wait for all copies and shaders so far.
#[derive(Clone)]
pub(crate) struct TimestampBarrier {
    kernel: Kernel,
    /// On Metal, a pass without work resolves to timestamps of zero, and WebGPU may leave it out.
    groups: [u32; 2],
}

impl TimestampBarrier {
    pub fn new(device: &wgpu::Device) -> Self {
        let backend = device.adapter_info().backend;
        let groups =
            [matches!(backend, wgpu::Backend::Metal | wgpu::Backend::BrowserWebGpu).into(), 1];
        Self { kernel: Kernel::new(device, SHADER, "barrier", &[4]), groups }
    }

    /// The least pass that takes timestamps.
    pub fn idle(&self, stamps: &Stamps, encoder: &mut wgpu::CommandEncoder) {
        self.kernel.dispatch(self.groups, &mut compute_pass(encoder, Some(stamps)));
    }

    pub fn encode(&self, stamps: Option<&Stamps>, encoder: &mut wgpu::CommandEncoder) {
        encoder.clear_buffer(&self.kernel.buffers[0], 0, None);
        let mut pass = compute_pass(encoder, stamps);
        self.kernel.dispatch(self.groups, &mut pass);
        self.kernel.dispatch(self.groups, &mut pass);
    }
}
