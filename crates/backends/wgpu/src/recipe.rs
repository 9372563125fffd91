//! What a step's pipeline and layouts are made from.

use shader_bench_shader::{Access, Dimension, Slot, Stage, StandIn, Texel};
use shader_bench_workload::{Binding, Blend, Draw, Plan, Shape, Step, Texture, Topology};
use wgpu::{ShaderStages, TextureViewDimension};

use crate::device::Gpu;

/// Steps that agree in all of it share the pipeline.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Recipe {
    pub programs: Vec<usize>,
    pub groups: Vec<Vec<wgpu::BindGroupLayoutEntry>>,
    pub immediate_size: u32,
    pub draw: Option<DrawRecipe>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct DrawRecipe {
    pub buffers: Vec<(u64, wgpu::VertexStepMode, Vec<wgpu::VertexAttribute>)>,
    pub primitive: wgpu::PrimitiveState,
    pub depth: Option<wgpu::DepthStencilState>,
    pub multisample: wgpu::MultisampleState,
    pub targets: Vec<Option<wgpu::ColorTargetState>>,
    /// For the stage that the draw has no shader for, if it needs one.
    pub stand_in: Option<StandIn>,
}

/// The stages of a step that use a binding.
pub(crate) fn visibility(plan: &Plan, step: &Step, at: &Binding) -> ShaderStages {
    let programs = step.programs().into_iter().map(|index| &plan.programs[index]);
    let users = programs.filter(|program| {
        program.variables.iter().any(|variable| {
            variable.used && (variable.group, variable.binding) == (at.group, at.binding)
        })
    });
    let stages = users.map(|program| match program.stage {
        Stage::Compute => ShaderStages::COMPUTE,
        Stage::Vertex => ShaderStages::VERTEX,
        Stage::Fragment => ShaderStages::FRAGMENT,
    });
    stages.fold(ShaderStages::NONE, ShaderStages::union)
}

fn view_dimension(dimension: Dimension) -> TextureViewDimension {
    match dimension {
        Dimension::D1 => TextureViewDimension::D1,
        Dimension::D2 => TextureViewDimension::D2,
        Dimension::D2Array => TextureViewDimension::D2Array,
        Dimension::Cube => TextureViewDimension::Cube,
        Dimension::CubeArray => TextureViewDimension::CubeArray,
        Dimension::D3 => TextureViewDimension::D3,
    }
}

impl Gpu {
    /// What this device can do with a texture's format.
    pub(crate) fn abilities(&self, texture: &Texture) -> wgpu::TextureFormatFeatures {
        let format = texture.format.id;
        let features = self.device.features();
        let mut abilities =
            match features.contains(wgpu::Features::TEXTURE_ADAPTER_SPECIFIC_FORMAT_FEATURES) {
                true => self.adapter.get_texture_format_features(format),
                false => format.guaranteed_format_features(features),
            };
        if format.sample_type(None, Some(features))
            == Some(wgpu::TextureSampleType::Float { filterable: false })
        {
            abilities.flags -= wgpu::TextureFormatFeatureFlags::FILTERABLE;
        }
        abilities
    }

    /// Whether a texture that is bound as floats may be filtered.
    pub(crate) fn filters(&self, texture: &Texture) -> bool {
        let flags = self.abilities(texture).flags;
        texture.format.is_colour()
            && texture.samples == 1
            && flags.contains(wgpu::TextureFormatFeatureFlags::FILTERABLE)
    }
}

fn binding_type(
    gpu: &Gpu,
    plan: &Plan,
    step: &Step,
    at: &Binding,
    slot: &Slot,
) -> wgpu::BindingType {
    let buffer =
        |ty| wgpu::BindingType::Buffer { ty, has_dynamic_offset: false, min_binding_size: None };
    match (slot, &plan.resources[at.resource].shape) {
        (&Slot::Texture { texel, dimension, multisampled }, Shape::Texture(texture)) => {
            let sample_type = match texel {
                Texel::Sint => wgpu::TextureSampleType::Sint,
                Texel::Uint => wgpu::TextureSampleType::Uint,
                Texel::Depth => wgpu::TextureSampleType::Depth,
                Texel::Float => wgpu::TextureSampleType::Float { filterable: gpu.filters(texture) },
            };
            wgpu::BindingType::Texture {
                sample_type,
                view_dimension: view_dimension(dimension),
                multisampled,
            }
        }
        (&Slot::StorageTexture { dimension, access, is_atomic, .. }, Shape::Texture(texture)) => {
            let access = match access {
                _ if is_atomic => wgpu::StorageTextureAccess::Atomic,
                Access::Read => wgpu::StorageTextureAccess::ReadOnly,
                Access::Write => wgpu::StorageTextureAccess::WriteOnly,
                Access::ReadWrite => wgpu::StorageTextureAccess::ReadWrite,
            };
            let format = texture.format.id;
            let view_dimension = view_dimension(dimension);
            wgpu::BindingType::StorageTexture { access, format, view_dimension }
        }
        (_, Shape::Sampler(sampler)) => wgpu::BindingType::Sampler(match sampler.compare {
            Some(_) => wgpu::SamplerBindingType::Comparison,
            None if sampler.filters() => wgpu::SamplerBindingType::Filtering,
            None => wgpu::SamplerBindingType::NonFiltering,
        }),
        (Slot::Uniform(_), _) => buffer(wgpu::BufferBindingType::Uniform),
        // SPIR-V may read one range of a buffer and write another, but wgpu takes only one use of it.
        _ => buffer(wgpu::BufferBindingType::Storage {
            read_only: !plan.slots(step).any(|(other, slot)| {
                other.resource == at.resource
                    && matches!(slot, Slot::Storage { writable: true, .. })
            }),
        }),
    }
}

fn blend_state(blend: Blend) -> wgpu::BlendState {
    let [color, alpha] =
        blend.components().map(|([source, target], operation)| wgpu::BlendComponent {
            src_factor: source.into(),
            dst_factor: target.into(),
            operation: operation.into(),
        });
    wgpu::BlendState { color, alpha }
}

fn draw_recipe(plan: &Plan, draw: &Draw) -> DrawRecipe {
    let state = &draw.state;
    let pass = &draw.pass;
    let [vertex, fragment] =
        [draw.vertex, draw.fragment].map(|program| Some(&plan.programs[program?]));
    let targets = pass.colours.iter().enumerate().map(|(location, target)| {
        let format = &plan.texture(target.as_ref()?.image.resource).format;
        // A channel that the shader leaves out would be undefined, so it keeps what it has.
        let written = fragment.map_or(4, |fragment| {
            let own = fragment
                .outputs
                .iter()
                .find(|output| output.used && output.location as usize == location);
            own.map_or(0, |output| {
                if u64::from(output.components) < format.channels { output.components } else { 4 }
            })
        });
        let masked = state.masked.get(location).unwrap_or(&0);
        Some(wgpu::ColorTargetState {
            format: format.id,
            blend: state.blends.get(location).copied().flatten().map(blend_state),
            write_mask: wgpu::ColorWrites::from_bits_truncate(((1 << written) - 1) & !masked),
        })
    });
    let stencil = state.stencil.map(|stencil| {
        let [front, back] = stencil.faces().map(|face| wgpu::StencilFaceState {
            compare: face.compare.into(),
            fail_op: face.fail.into(),
            depth_fail_op: face.depth_fail.into(),
            pass_op: face.pass.into(),
        });
        let [read_mask, write_mask] =
            [stencil.read_mask, stencil.write_mask].map(|mask| mask.unwrap_or(255).into());
        wgpu::StencilState { front, back, read_mask, write_mask }
    });
    let buffers = draw.vertex_buffers.iter().map(|buffer| {
        let attributes = buffer.attributes.iter().map(|attribute| wgpu::VertexAttribute {
            format: attribute.format,
            offset: attribute.offset,
            shader_location: attribute.location,
        });
        (buffer.stride, buffer.step.into(), attributes.collect())
    });
    let is_strip = matches!(state.topology, Topology::TriangleStrip | Topology::LineStrip);
    DrawRecipe {
        buffers: buffers.collect(),
        primitive: wgpu::PrimitiveState {
            topology: state.topology.into(),
            strip_index_format: draw
                .indices
                .filter(|_| is_strip)
                .map(|indices| index_format(indices.are_short)),
            front_face: state.front.into(),
            cull_mode: state.cull.into(),
            ..Default::default()
        },
        depth: pass.depth.map(|target| wgpu::DepthStencilState {
            format: plan.texture(target.image.resource).format.id,
            depth_write_enabled: Some(state.depth_write),
            depth_compare: Some(state.depth_compare.into()),
            stencil: stencil.unwrap_or_default(),
            bias: wgpu::DepthBiasState {
                constant: state.depth_bias.constant,
                slope_scale: state.depth_bias.slope,
                clamp: state.depth_bias.clamp,
            },
        }),
        multisample: wgpu::MultisampleState {
            count: pass.images().next().map_or(1, |image| plan.texture(image.resource).samples),
            mask: state.sample_mask.map_or(!0, u64::from),
            alpha_to_coverage_enabled: state.alpha_to_coverage,
        },
        targets: targets.collect(),
        stand_in: match (vertex, fragment, pass.colours.len() as u32) {
            (None, Some(fragment), _) => {
                Some(StandIn::Wgsl(fragment.full_screen_wgsl(state.screen())))
            }
            (Some(vertex), None, targets @ 1..) => Some(vertex.showing(targets)),
            _ => None,
        },
    }
}

pub(crate) fn index_format(are_short: bool) -> wgpu::IndexFormat {
    if are_short { wgpu::IndexFormat::Uint16 } else { wgpu::IndexFormat::Uint32 }
}

impl Recipe {
    /// None for a step that runs no shader.
    pub fn new(gpu: &Gpu, plan: &Plan, step: &Step) -> Option<Self> {
        let immediates = match step {
            Step::Dispatch { immediates, .. } => immediates,
            Step::Draw(draw) if draw.is_empty() => return None,
            Step::Draw(draw) => &draw.immediates,
            Step::Copy { .. } => return None,
        };
        let count =
            step.bindings().iter().map(|binding| binding.group as usize + 1).max().unwrap_or(0);
        let mut groups = vec![Vec::new(); count];
        for (at, slot) in plan.slots(step) {
            groups[at.group as usize].push(wgpu::BindGroupLayoutEntry {
                binding: at.binding,
                visibility: visibility(plan, step, at),
                ty: binding_type(gpu, plan, step, at, slot),
                count: None,
            });
        }
        let programs = step.programs();
        if programs.iter().any(|&index| plan.programs[index].is_spirv()) {
            groups.iter_mut().for_each(fill_gaps);
        }
        let draw = step.draw().map(|draw| draw_recipe(plan, draw));
        Some(Self { programs, groups, immediate_size: immediates.len() as u32, draw })
    }
}

/// The Vulkan back end numbers a group's entries 0, 1, 2… and does not patch passthrough code.
/// An entry that no stage sees counts towards no limit.
fn fill_gaps(entries: &mut Vec<wgpu::BindGroupLayoutEntry>) {
    let ty = wgpu::BufferBindingType::Storage { read_only: true };
    let ty = wgpu::BindingType::Buffer { ty, has_dynamic_offset: false, min_binding_size: None };
    let entry = |binding| {
        let own = entries.iter().find(|entry| entry.binding == binding).copied();
        own.unwrap_or(wgpu::BindGroupLayoutEntry {
            binding,
            visibility: ShaderStages::NONE,
            ty,
            count: None,
        })
    };
    *entries =
        (0..entries.iter().map(|entry| entry.binding + 1).max().unwrap_or(0)).map(entry).collect();
}
