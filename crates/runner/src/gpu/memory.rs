//! Buffers, textures and samplers on a device.

use shader_bench_shader::Slot;
use shader_bench_workload::{Filter, Groups, Plan, Shape, Step, Wrap};
use wgpu::{BufferUsages, TextureUsages};

use super::device::Gpu;
use super::pipelines::slots;
use super::place::{Place, texture_format};

/// What the steps need a resource to allow, besides copies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Usage {
    pub buffer: BufferUsages,
    pub texture: TextureUsages,
}

impl Usage {
    pub const COPIES: Self = Self {
        buffer: BufferUsages::COPY_SRC.union(BufferUsages::COPY_DST),
        texture: TextureUsages::COPY_SRC.union(TextureUsages::COPY_DST),
    };

    /// One for each of the plan's resources.
    pub fn of(plan: &Plan) -> Vec<Self> {
        let mut usages = vec![Self::COPIES; plan.resources.len()];
        for step in &plan.steps {
            for (binding, slot, _) in slots(plan, step) {
                let usage = &mut usages[binding.resource];
                match slot {
                    Slot::Uniform(_) => usage.buffer |= BufferUsages::UNIFORM,
                    Slot::Storage { .. } => usage.buffer |= BufferUsages::STORAGE,
                    Slot::Texture(_) => usage.texture |= TextureUsages::TEXTURE_BINDING,
                    Slot::StorageTexture { .. } => usage.texture |= TextureUsages::STORAGE_BINDING,
                    Slot::Sampler => {}
                }
            }
            match *step {
                Step::Dispatch { groups: Groups::Indirect { resource, .. }, .. } => {
                    usages[resource].buffer |= BufferUsages::INDIRECT
                }
                Step::Draw(ref draw) => {
                    usages[draw.target].texture |= TextureUsages::RENDER_ATTACHMENT
                }
                _ => {}
            }
        }
        usages
    }

    pub fn union(self, other: Self) -> Self {
        Self { buffer: self.buffer | other.buffer, texture: self.texture | other.texture }
    }
}

impl Gpu {
    pub fn create(&self, label: &str, shape: &Shape, usage: Usage) -> Place {
        match *shape {
            Shape::Buffer { bytes } => {
                Place::Buffer { buffer: self.buffer(label, bytes, usage.buffer), offset: 0, bytes }
            }
            Shape::Texture { width, height, ref format, .. } => {
                let texture = self.device.create_texture(&wgpu::TextureDescriptor {
                    label: Some(label),
                    size: wgpu::Extent3d { width, height, depth_or_array_layers: 1 },
                    mip_level_count: 1,
                    sample_count: 1,
                    dimension: wgpu::TextureDimension::D2,
                    format: texture_format(format),
                    usage: usage.texture | TextureUsages::TEXTURE_BINDING,
                    view_formats: &[],
                    texture_binding_view_dimension: None,
                });
                Place::Texture { view: texture.create_view(&Default::default()), texture }
            }
            Shape::Sampler { filter, wrap } => {
                let filter = match filter {
                    Filter::Nearest => wgpu::FilterMode::Nearest,
                    Filter::Linear => wgpu::FilterMode::Linear,
                };
                let wrap = match wrap {
                    Wrap::Clamp => wgpu::AddressMode::ClampToEdge,
                    Wrap::Repeat => wgpu::AddressMode::Repeat,
                    Wrap::Mirror => wgpu::AddressMode::MirrorRepeat,
                };
                Place::Sampler(self.device.create_sampler(&wgpu::SamplerDescriptor {
                    label: Some(label),
                    address_mode_u: wrap,
                    address_mode_v: wrap,
                    mag_filter: filter,
                    min_filter: filter,
                    ..Default::default()
                }))
            }
        }
    }
}

/// The one way in which a build's own resources are made, so that its figures are what was allocated.
#[derive(Debug, Default)]
pub(crate) struct Allocator {
    pub buffer_bytes: u64,
    pub texture_bytes: u64,
    pub allocations: u64,
}

impl Allocator {
    /// Everything stays alive for the whole call, so the sum is also the peak.
    pub fn allocate(&mut self, gpu: &Gpu, plan: &Plan) -> Vec<Place> {
        let place = |(resource, usage): (&shader_bench_workload::Resource, Usage)| {
            let place = gpu.create(&resource.name, &resource.shape, usage);
            match &place {
                Place::Buffer { buffer, .. } => self.buffer_bytes += buffer.size(),
                Place::Texture { .. } => self.texture_bytes += resource.shape.bytes(),
                Place::Sampler(_) => return place,
            }
            self.allocations += 1;
            place
        };
        plan.resources.iter().zip(Usage::of(plan)).map(place).collect()
    }
}
