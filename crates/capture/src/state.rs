//! WebGPU's descriptors in a workload's words. What has its default there is left out.

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use shader_bench_workload::format::{
    AttributeSpec, BlendSpec, BlendsSpec, MasksSpec, NamedBlend, PassSpec, SamplerSpec,
    VertexBufferSpec, WrapSpec,
};
use shader_bench_workload::{
    Blend, BlendFactor, BlendOperation, Compare, Cull, DepthBias, Filter, Stencil, StencilFace,
    StencilOperation, StepMode, Topology, Winding, Wrap,
};

use crate::event::Step;
use crate::recording::Pipeline;

/// Reads one of the page's descriptors. If it cannot be read, only its pass is left out.
fn descriptor<T: DeserializeOwned + Default>(value: &Value) -> Result<T, String> {
    let read = Option::<T>::deserialize(value);
    read.map(Option::unwrap_or_default)
        .map_err(|error| format!("a workload cannot hold it ({error})"))
}

fn unless<T: PartialEq>(value: T, usual: T) -> Option<T> {
    (value != usual).then_some(value)
}

/// The one value that all of a list's are, if they are alike.
fn common<T: PartialEq>(values: &[T]) -> Option<&T> {
    values.first().filter(|first| values.iter().all(|value| value == *first))
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum AddressMode {
    #[default]
    ClampToEdge,
    Repeat,
    MirrorRepeat,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct SamplerDescriptor {
    mag_filter: Filter,
    min_filter: Filter,
    mipmap_filter: Filter,
    address_mode_u: AddressMode,
    address_mode_v: AddressMode,
    address_mode_w: AddressMode,
    lod_min_clamp: Option<f32>,
    lod_max_clamp: Option<f32>,
    compare: Option<Compare>,
    max_anisotropy: Option<f64>,
}

pub(crate) fn sampler(value: &Value) -> Result<SamplerSpec, String> {
    const ALL_LEVELS: [f32; 2] = [0.0, 32.0];
    let sampler: SamplerDescriptor = descriptor(value)?;
    let modes = [sampler.address_mode_u, sampler.address_mode_v, sampler.address_mode_w];
    let wraps = modes.map(|mode| match mode {
        AddressMode::ClampToEdge => Wrap::Clamp,
        AddressMode::Repeat => Wrap::Repeat,
        AddressMode::MirrorRepeat => Wrap::Mirror,
    });
    let [least, greatest] = ALL_LEVELS;
    let lod = [sampler.lod_min_clamp.unwrap_or(least), sampler.lod_max_clamp.unwrap_or(greatest)];
    Ok(SamplerSpec {
        binding: None,
        filter: sampler.mag_filter,
        minify: unless(sampler.min_filter, sampler.mag_filter),
        mipmap: unless(sampler.mipmap_filter, sampler.mag_filter),
        wrap: Some(common(&wraps).map_or(WrapSpec::Each(wraps), |&wrap| WrapSpec::All(wrap))),
        lod: unless(lod.map(|level| level.min(greatest)), ALL_LEVELS),
        compare: sampler.compare,
        anisotropy: sampler.max_anisotropy.and_then(|most| unless(most.clamp(1.0, 16.0) as u16, 1)),
    })
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct VertexLayout {
    array_stride: Option<u16>,
    step_mode: StepMode,
    attributes: Vec<VertexAttribute>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct VertexAttribute {
    format: String,
    offset: Option<u16>,
    shader_location: u16,
}

/// By slot. A slot without attributes has none.
pub(crate) fn vertex_layouts(pipeline: &Pipeline) -> Result<Vec<Option<VertexLayout>>, String> {
    let Some(stage) = &pipeline.vertex else { return Ok(Vec::new()) };
    let layouts: Vec<Option<VertexLayout>> = descriptor(&stage.buffers)?;
    let has_attributes = |layout: &VertexLayout| !layout.attributes.is_empty();
    Ok(layouts.into_iter().map(|layout| layout.filter(has_attributes)).collect())
}

pub(crate) fn vertex_buffer(name: String, offset: u32, layout: VertexLayout) -> VertexBufferSpec {
    let attribute = |VertexAttribute { format, offset, shader_location }| {
        let location = Some(shader_location);
        (format!("at{shader_location}"), AttributeSpec::Table { format, location, offset })
    };
    VertexBufferSpec::Table {
        name,
        offset,
        stride: layout.array_stride,
        step: layout.step_mode,
        attributes: layout.attributes.into_iter().map(attribute).collect(),
    }
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct ColourTarget {
    blend: Option<BlendState>,
    write_mask: Option<u64>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct BlendState {
    color: BlendComponent,
    alpha: BlendComponent,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct BlendComponent {
    src_factor: Option<BlendFactor>,
    dst_factor: Option<BlendFactor>,
    operation: BlendOperation,
}

impl BlendComponent {
    fn factors(&self) -> [BlendFactor; 2] {
        [self.src_factor.unwrap_or(BlendFactor::One), self.dst_factor.unwrap_or(BlendFactor::Zero)]
    }
}

fn blends(targets: &[ColourTarget]) -> Option<BlendsSpec> {
    let blend = |target: &ColourTarget| {
        target.blend.as_ref().map(|BlendState { color, alpha }| Blend {
            color: color.factors(),
            alpha: unless(alpha.factors(), color.factors()),
            operation: color.operation,
            alpha_operation: unless(alpha.operation, color.operation),
        })
    };
    let spec = |blend: &Option<Blend>| {
        blend.map_or(BlendSpec::Named(NamedBlend::None), BlendSpec::Factors)
    };
    let blends: Vec<_> = targets.iter().map(blend).collect();
    blends.iter().any(Option::is_some).then(|| match common(&blends) {
        Some(blend) => BlendsSpec::All(spec(blend)),
        None => BlendsSpec::Each(blends.iter().map(spec).collect()),
    })
}

fn write_masks(targets: &[ColourTarget]) -> Option<MasksSpec> {
    const ALL: &str = "rgba";
    let channels = |target: &ColourTarget| {
        let bits = target.write_mask.unwrap_or(15);
        let written = ALL.chars().enumerate().filter(|(bit, _)| bits >> bit & 1 == 1);
        written.map(|(_, channel)| channel).collect::<String>()
    };
    let masks: Vec<_> = targets.iter().map(channels).collect();
    masks.iter().any(|mask| mask != ALL).then(|| match common(&masks) {
        Some(mask) => MasksSpec::All(mask.clone()),
        None => MasksSpec::Each(masks.clone()),
    })
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct DepthStencil {
    depth_compare: Compare,
    depth_write_enabled: bool,
    depth_bias: f64,
    depth_bias_slope_scale: f32,
    depth_bias_clamp: f32,
    stencil_front: StencilFaceState,
    stencil_back: StencilFaceState,
    stencil_read_mask: Option<i64>,
    stencil_write_mask: Option<i64>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct StencilFaceState {
    compare: Compare,
    pass_op: StencilOperation,
    fail_op: StencilOperation,
    depth_fail_op: StencilOperation,
}

fn stencil(state: &DepthStencil, reference: u32) -> Option<Stencil> {
    let [front, back] = [&state.stencil_front, &state.stencil_back].map(|face| StencilFace {
        compare: face.compare,
        pass: face.pass_op,
        fail: face.fail_op,
        depth_fail: face.depth_fail_op,
    });
    // A stencil value has 8 bits.
    let mask = |bits: Option<i64>| unless(bits? as u8, u8::MAX);
    let StencilFace { compare, pass, fail, depth_fail } = front;
    ([front, back] != [StencilFace::default(); 2]).then(|| Stencil {
        compare,
        reference: reference as u8,
        pass,
        fail,
        depth_fail,
        back: unless(back, front),
        read_mask: mask(state.stencil_read_mask),
        write_mask: mask(state.stencil_write_mask),
    })
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Primitive {
    topology: Topology,
    cull_mode: Cull,
    front_face: Winding,
    unclipped_depth: bool,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Multisample {
    mask: Option<i64>,
    alpha_to_coverage_enabled: bool,
}

/// A pass with the fixed state of a draw to targets of this size, and nothing else.
pub(crate) fn draw(
    pipeline: &Pipeline,
    step: &Step,
    [width, height]: [u32; 2],
) -> Result<PassSpec, String> {
    let primitive: Primitive = descriptor(&pipeline.primitive)?;
    if primitive.unclipped_depth {
        return Err("createRenderPipeline with unclippedDepth cannot be replayed".to_owned());
    }
    let multisample: Multisample = descriptor(&pipeline.multisample)?;
    let depth: Option<DepthStencil> = descriptor(&pipeline.depth_stencil)?;
    let targets = pipeline.fragment.as_ref().map_or(&Value::Null, |stage| &stage.targets);
    let targets: Vec<Option<ColourTarget>> = descriptor(targets)?;
    let targets: Vec<_> = targets.into_iter().flatten().collect();
    let bias = depth.as_ref().map(|depth| DepthBias {
        constant: depth.depth_bias as i32,
        slope: depth.depth_bias_slope_scale,
        clamp: depth.depth_bias_clamp,
    });
    let whole = [0.0, 0.0, width.into(), height.into(), 0.0, 1.0];
    let viewport = step.viewport.and_then(|viewport| unless(viewport, whole));
    Ok(PassSpec {
        topology: unless(primitive.topology, Topology::TriangleList),
        cull: unless(primitive.cull_mode, Cull::None),
        front: unless(primitive.front_face, Winding::Ccw),
        blend: blends(&targets),
        blend_constant: step.blend_constant,
        write_mask: write_masks(&targets),
        depth_compare: depth.as_ref().map(|depth| depth.depth_compare),
        depth_write: depth.as_ref().map(|depth| depth.depth_write_enabled),
        depth_bias: bias.filter(|bias| bias.constant != 0 || bias.slope != 0.0),
        stencil: depth.as_ref().and_then(|depth| stencil(depth, step.stencil_reference)),
        sample_mask: multisample.mask.and_then(|mask| unless(mask as u32, u32::MAX)),
        alpha_to_coverage: multisample.alpha_to_coverage_enabled.then_some(true),
        viewport: viewport.map(|viewport| viewport.map(|bound| bound as f32)),
        scissor: step.scissor.and_then(|scissor| unless(scissor, [0, 0, width, height])),
        ..PassSpec::default()
    })
}
