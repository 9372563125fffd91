//! Keeps other work out of a lap, and the lap's own work in.

use shader_bench_timer::Stamps;

use super::kernels::{Kernel, compute_pass};

const SHADER: &str = "@group(0) @binding(0) var<storage, read_write> word: u32;
@compute @workgroup_size(1) fn barrier() { word = 0u; }";

/// Commands that do nothing, but between which wgpu must wait for all copies and shaders so far.
#[derive(Clone)]
pub(super) struct TimestampBarrier(Kernel);

impl TimestampBarrier {
    pub fn new(device: &wgpu::Device) -> Self {
        Self(Kernel::new(device, SHADER, "barrier", &[4]))
    }

    pub fn encode(&self, stamps: Option<&Stamps>, encoder: &mut wgpu::CommandEncoder) {
        encoder.clear_buffer(&self.0.buffers[0], 0, None);
        let mut pass = compute_pass(encoder, stamps);
        self.0.dispatch([0, 1], &mut pass);
        self.0.dispatch([0, 1], &mut pass);
    }
}
