//! The runner's own kernels: they measure the timer and the device's limits, evict caches, and
//! overwrite workgroup memory.

use shader_bench_timer::Stamps;

/// What one workgroup of the copy covers.
const GROUP_BYTES: u64 = 256 * 16;
const GROUPS_IN_A_ROW: u64 = 1024;

pub(crate) fn compute_pass<'a>(
    encoder: &'a mut wgpu::CommandEncoder,
    stamps: Option<&Stamps>,
) -> wgpu::ComputePass<'a> {
    encoder.begin_compute_pass(&wgpu::ComputePassDescriptor {
        label: None,
        timestamp_writes: stamps.map(Stamps::compute),
    })
}

pub(crate) fn is_software(device: &wgpu::Device) -> bool {
    device.adapter_info().device_type == wgpu::DeviceType::Cpu
}

/// A pipeline, bound to storage buffers of its own.
#[derive(Clone)]
pub(crate) struct Kernel {
    pipeline: wgpu::ComputePipeline,
    bind_group: wgpu::BindGroup,
    pub buffers: Vec<wgpu::Buffer>,
}

impl Kernel {
    pub fn new(device: &wgpu::Device, source: &str, entry: &str, sizes: &[u64]) -> Self {
        let label = Some(entry);
        let source = wgpu::ShaderSource::Wgsl(source.into());
        let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label,
            layout: None,
            module: &device.create_shader_module(wgpu::ShaderModuleDescriptor { label, source }),
            entry_point: Some(entry),
            compilation_options: wgpu::PipelineCompilationOptions {
                zero_initialize_workgroup_memory: false,
                ..Default::default()
            },
            cache: None,
        });
        let usage = wgpu::BufferUsages::STORAGE | wgpu::BufferUsages::COPY_DST;
        let buffer = |&size| {
            device.create_buffer(&wgpu::BufferDescriptor {
                label,
                size,
                usage,
                mapped_at_creation: false,
            })
        };
        let buffers: Vec<_> = sizes.iter().map(buffer).collect();
        let entries = (0..).zip(&buffers).map(|(binding, buffer)| wgpu::BindGroupEntry {
            binding,
            resource: buffer.as_entire_binding(),
        });
        let bind_group = device.create_bind_group(&wgpu::BindGroupDescriptor {
            label,
            layout: &pipeline.get_bind_group_layout(0),
            entries: &entries.collect::<Vec<_>>(),
        });
        Self { pipeline, bind_group, buffers }
    }

    pub fn dispatch(&self, [x, y]: [u32; 2], pass: &mut wgpu::ComputePass<'_>) {
        pass.set_pipeline(&self.pipeline);
        pass.set_bind_group(0, &self.bind_group, &[]);
        pass.dispatch_workgroups(x, y, 1);
    }

    /// Dispatches it so that it overlaps no other work. It shares no buffer with the calls around
    /// it, but wgpu puts a barrier before each of its own dispatches, since each may write.
    pub fn dispatch_alone(&self, groups: [u32; 2], encoder: &mut wgpu::CommandEncoder) {
        let mut pass = compute_pass(encoder, None);
        self.dispatch(groups, &mut pass);
        self.dispatch([0, 1], &mut pass);
    }
}

/// A kernel that overwrites a given amount of workgroup memory in each of its workgroups.
pub(crate) fn scrubber(device: &wgpu::Device, bytes: u64) -> Kernel {
    // A build past this limit is refused, but its reset still serves the others.
    let bytes = bytes.min(device.limits().max_compute_workgroup_storage_size.into());
    let source = format!("const WORDS = {}u;\n{}", bytes.div_ceil(4), include_str!("scrub.wgsl"));
    Kernel::new(device, &source, "scrub", &[4])
}

/// A kernel that does nothing but multiply and add, and the operations of each of its workgroups.
pub(crate) fn calculator(device: &wgpu::Device) -> (Kernel, u64) {
    const TURNS: u64 = 8;
    let source = format!("const TURNS = {TURNS}u;\n{}", include_str!("arithmetic.wgsl"));
    (Kernel::new(device, &source, "multiply_and_add", &[GROUP_BYTES]), 256 * TURNS * 64 * 4 * 2)
}

/// A copy for one workgroup.
pub(crate) fn least_copy(device: &wgpu::Device) -> Kernel {
    Kernel::new(device, include_str!("copy.wgsl"), "copy", &[GROUP_BYTES; 2])
}

/// A kernel that goes through more memory than any cache holds.
pub(crate) struct Sweep {
    pub kernel: Kernel,
    /// The groups that cover all of it.
    pub groups: [u32; 2],
    pub bytes: u64,
}

impl Sweep {
    fn new(device: &wgpu::Device, entry: &str, output_bytes: fn(u64) -> u64) -> Self {
        // Several times the last-level cache of any current GPU; a CPU's is smaller, and slower to sweep.
        let bytes = if is_software(device) { 32 << 20 } else { 256 << 20 };
        let rows = device.limits().max_storage_buffer_binding_size.min(bytes)
            / (GROUPS_IN_A_ROW * GROUP_BYTES);
        let bytes = rows * GROUPS_IN_A_ROW * GROUP_BYTES;
        let kernel =
            Kernel::new(device, include_str!("copy.wgsl"), entry, &[bytes, output_bytes(bytes)]);
        Self { kernel, groups: [GROUPS_IN_A_ROW as u32, rows as u32], bytes }
    }

    pub fn copying(device: &wgpu::Device) -> Self {
        Self::new(device, "copy", |bytes| bytes)
    }

    pub fn evicting(device: &wgpu::Device) -> Self {
        Self::new(device, "evict", |_| 16)
    }
}
