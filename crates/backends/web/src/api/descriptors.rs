//! wgpu's descriptors as WebGPU's dictionaries. Most of wgpu's types already serialise as those.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use wgpu::{BindingType, BufferBindingType, TextureSampleType};

use super::object::object;

pub fn layout_entry(entry: &wgpu::BindGroupLayoutEntry) -> Value {
    let (kind, layout) = match entry.ty {
        BindingType::Buffer { ty, .. } => {
            let word = match ty {
                BufferBindingType::Uniform => "uniform",
                BufferBindingType::Storage { read_only: true } => "read-only-storage",
                BufferBindingType::Storage { read_only: false } => "storage",
            };
            ("buffer", json!({ "type": word }))
        }
        BindingType::Sampler(ty) => ("sampler", json!({ "type": ty })),
        BindingType::Texture { sample_type, view_dimension, multisampled } => {
            let word = match sample_type {
                TextureSampleType::Float { filterable: true } => "float",
                TextureSampleType::Float { filterable: false } => "unfilterable-float",
                TextureSampleType::Depth => "depth",
                TextureSampleType::Sint => "sint",
                TextureSampleType::Uint => "uint",
            };
            let layout = json!({ "sampleType": word, "viewDimension": view_dimension, "multisampled": multisampled });
            ("texture", layout)
        }
        BindingType::StorageTexture { access, format, view_dimension } => {
            let layout =
                json!({ "access": access, "format": format, "viewDimension": view_dimension });
            ("storageTexture", layout)
        }
        _ => unreachable!("a plan binds only buffers, samplers and textures"),
    };
    json!({ "binding": entry.binding, "visibility": entry.visibility.features_webgpu.bits(), kind: layout })
}

pub fn sampler(sampler: &wgpu::SamplerDescriptor<'_>) -> Value {
    json!({
        "label": sampler.label,
        "addressModeU": sampler.address_mode_u,
        "addressModeV": sampler.address_mode_v,
        "addressModeW": sampler.address_mode_w,
        "magFilter": sampler.mag_filter,
        "minFilter": sampler.min_filter,
        "mipmapFilter": sampler.mipmap_filter,
        "lodMinClamp": sampler.lod_min_clamp,
        "lodMaxClamp": sampler.lod_max_clamp,
        "compare": sampler.compare,
        "maxAnisotropy": sampler.anisotropy_clamp,
    })
}

pub fn copy_layout(layout: wgpu::TexelCopyBufferLayout) -> Value {
    json!({
        "offset": layout.offset,
        "bytesPerRow": layout.bytes_per_row,
        "rowsPerImage": layout.rows_per_image,
    })
}

fn stage(
    module: &wgpu::ShaderModule,
    entry_point: Option<&str>,
    options: &wgpu::PipelineCompilationOptions<'_>,
) -> Value {
    json!({
        "module": object(module.as_custom()),
        "entryPoint": entry_point,
        "constants": BTreeMap::from_iter(options.constants.iter().copied()),
    })
}

fn pipeline_layout(layout: Option<&wgpu::PipelineLayout>) -> Value {
    layout.map_or("auto".into(), |layout| object(layout.as_custom()).reference())
}

pub fn compute_pipeline(pipeline: &wgpu::ComputePipelineDescriptor<'_>) -> Value {
    json!({
        "label": pipeline.label,
        "layout": pipeline_layout(pipeline.layout),
        "compute": stage(pipeline.module, pipeline.entry_point, &pipeline.compilation_options),
    })
}

fn depth_stencil(state: &wgpu::DepthStencilState) -> Value {
    let has_depth = state.format.has_depth_aspect();
    json!({
        "format": state.format,
        "depthWriteEnabled": state.depth_write_enabled.filter(|_| has_depth),
        "depthCompare": state.depth_compare.filter(|_| has_depth),
        "stencilFront": state.stencil.front,
        "stencilBack": state.stencil.back,
        "stencilReadMask": state.stencil.read_mask,
        "stencilWriteMask": state.stencil.write_mask,
        "depthBias": state.bias.constant,
        "depthBiasSlopeScale": state.bias.slope_scale,
        "depthBiasClamp": state.bias.clamp,
    })
}

pub fn render_pipeline(pipeline: &wgpu::RenderPipelineDescriptor<'_>) -> Value {
    let wgpu::RenderPipelineDescriptor { vertex, multisample, .. } = pipeline;
    let buffer = |buffer: &wgpu::VertexBufferLayout<'_>| json!({ "arrayStride": buffer.array_stride, "stepMode": buffer.step_mode, "attributes": buffer.attributes });
    let target = |target: &wgpu::ColorTargetState| json!({ "format": target.format, "blend": target.blend, "writeMask": target.write_mask.bits() });
    let mut vertex_stage = stage(vertex.module, vertex.entry_point, &vertex.compilation_options);
    vertex_stage["buffers"] = vertex.buffers.iter().map(|slot| slot.as_ref().map(buffer)).collect();
    let fragment_stage = pipeline.fragment.as_ref().map(|fragment| {
        let mut own = stage(fragment.module, fragment.entry_point, &fragment.compilation_options);
        own["targets"] = fragment.targets.iter().map(|slot| slot.as_ref().map(target)).collect();
        own
    });
    json!({
        "label": pipeline.label,
        "layout": pipeline_layout(pipeline.layout),
        "vertex": vertex_stage,
        "fragment": fragment_stage,
        "primitive": pipeline.primitive,
        "depthStencil": pipeline.depth_stencil.as_ref().map(depth_stencil),
        "multisample": {
            "count": multisample.count,
            "mask": multisample.mask as u32,
            "alphaToCoverageEnabled": multisample.alpha_to_coverage_enabled,
        },
    })
}
