//! Buffers, textures and samplers on a device.

use shader_bench_shader::Slot;
use shader_bench_workload::{
    DrawCount, Groups, PerResource, Plan, Shape, Step, Texture, TextureKind, Wrap,
};
use wgpu::{BufferUsages, TextureUsages};

use crate::device::Gpu;
use crate::place::Place;
use crate::proxy;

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
    pub fn of(plan: &Plan) -> PerResource<Self> {
        let mut usages = plan.resources.map(|_| Self::COPIES);
        for step in &plan.steps {
            for (binding, slot) in plan.slots(step) {
                let usage = &mut usages[binding.resource];
                match slot {
                    Slot::Uniform(_) => usage.buffer |= BufferUsages::UNIFORM,
                    Slot::Storage { .. } => usage.buffer |= BufferUsages::STORAGE,
                    Slot::Texture { .. } => usage.texture |= TextureUsages::TEXTURE_BINDING,
                    Slot::StorageTexture { is_atomic: true, .. } => {
                        usage.texture |=
                            TextureUsages::STORAGE_BINDING | TextureUsages::STORAGE_ATOMIC
                    }
                    Slot::StorageTexture { .. } => usage.texture |= TextureUsages::STORAGE_BINDING,
                    Slot::Sampler { .. } => {}
                }
            }
            match *step {
                Step::Dispatch { groups: Groups::Indirect { resource, .. }, .. } => {
                    usages[resource].buffer |= BufferUsages::INDIRECT
                }
                Step::Draw(ref draw) => {
                    for image in draw.pass.images() {
                        usages[image.resource].texture |= TextureUsages::RENDER_ATTACHMENT;
                    }
                    for buffer in &draw.vertex_buffers {
                        usages[buffer.resource].buffer |= BufferUsages::VERTEX;
                    }
                    if let Some(indices) = draw.indices {
                        usages[indices.resource].buffer |= BufferUsages::INDEX;
                    }
                    if let DrawCount::Indirect { resource, .. } = draw.count {
                        usages[resource].buffer |= BufferUsages::INDIRECT;
                    }
                }
                _ => {}
            }
        }
        usages
    }

    /// With what it takes to move the texture's contents.
    pub fn of_texture(self, texture: &Texture) -> TextureUsages {
        if texture.is_copyable() { self.texture } else { self.texture | proxy::USAGE }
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
            Shape::Texture(ref shape) => {
                let [width, height, depth_or_array_layers] = shape.size;
                let texture = self.device.create_texture(&wgpu::TextureDescriptor {
                    label: Some(label),
                    size: wgpu::Extent3d { width, height, depth_or_array_layers },
                    mip_level_count: shape.levels,
                    sample_count: shape.samples,
                    dimension: match shape.kind {
                        TextureKind::Line => wgpu::TextureDimension::D1,
                        TextureKind::Flat => wgpu::TextureDimension::D2,
                        TextureKind::Volume => wgpu::TextureDimension::D3,
                    },
                    format: shape.format.id,
                    usage: usage.of_texture(shape),
                    view_formats: &[],
                    texture_binding_view_dimension: None,
                });
                Place::Texture { texture, shape: shape.clone() }
            }
            Shape::Sampler(sampler) => {
                let [u, v, w] = sampler.wrap.map(|wrap| match wrap {
                    Wrap::Clamp => wgpu::AddressMode::ClampToEdge,
                    Wrap::Repeat => wgpu::AddressMode::Repeat,
                    Wrap::Mirror => wgpu::AddressMode::MirrorRepeat,
                });
                let [lod_min_clamp, lod_max_clamp] = sampler.lod.unwrap_or([0.0, 32.0]);
                Place::Sampler(self.device.create_sampler(&wgpu::SamplerDescriptor {
                    label: Some(label),
                    address_mode_u: u,
                    address_mode_v: v,
                    address_mode_w: w,
                    mag_filter: sampler.filter.into(),
                    min_filter: sampler.minify.into(),
                    lod_min_clamp,
                    lod_max_clamp,
                    mipmap_filter: sampler.mipmap.into(),
                    compare: sampler.compare.map(Into::into),
                    anisotropy_clamp: sampler.anisotropy.unwrap_or(1),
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
    pub fn allocate(&mut self, gpu: &Gpu, plan: &Plan) -> PerResource<Place> {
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
        plan.resources.iter().zip(Usage::of(plan).iter().copied()).map(place).collect()
    }
}
