//! Textures that no copy can fill or read: multisampled ones, and most depths.
//!
//! Each is drawn to or from a proxy, a plain texture with the host's bytes and a layer for each sample.

use shader_bench_workload::{Number, Texture, View};
use wgpu::{TextureAspect, TextureFormat, TextureUsages, TextureViewDimension};

use crate::device::Gpu;
use crate::place::{attachment, view_of};

/// What a texture and its proxy must allow.
pub(crate) const USAGE: TextureUsages =
    TextureUsages::RENDER_ATTACHMENT.union(TextureUsages::TEXTURE_BINDING);

const PREAMBLE: &str = "
struct Pixel { @builtin(position) at: vec4f, @location(0) @interpolate(flat, either) index: u32 }
@vertex fn corner(@builtin(vertex_index) corner: u32, @builtin(instance_index) index: u32) -> Pixel {
    return Pixel(vec4f(vec2f(vec2u(corner & 1u, corner >> 1u)) * 4.0 - 1.0, 0.0, 1.0), index);
}";

/// The scalar that a shader reads the proxy as.
fn scalar(shape: &Texture) -> &'static str {
    match shape.format.number.integers() {
        Some(range) if *range.start() < 0 => "i32",
        None if shape.format.is_colour() => "f32",
        _ => "u32",
    }
}

/// The fragment shader that reads one sample, whose number is the instance's. GL can load a
/// depth only as a float.
fn reading(shape: &Texture) -> String {
    let format = &shape.format;
    let scalar = scalar(shape);
    let kind = if shape.samples > 1 { "multisampled_2d" } else { "2d" };
    let load = |name| format!("textureLoad({name}, vec2u(pixel.at.xy), i32(pixel.index))");
    let depth = match format.number {
        Number::Unorm16 => format!("u32(round({}.x * 65535.0))", load("depth")),
        _ => format!("bitcast<u32>({}.x)", load("depth")),
    };
    let texel = match (format.has_depth(), format.has_stencil()) {
        (true, true) => format!("vec4u({depth}, {}.x, 0, 0)", load("other")),
        (true, false) => format!("vec4u({depth})"),
        (false, _) => load("other"),
    };
    format!(
        "@group(0) @binding(0) var depth: texture_{kind}<f32>;
        @group(0) @binding(1) var other: texture_{kind}<{scalar}>;
        @fragment fn main(pixel: Pixel) -> @location(0) vec4<{scalar}> {{ return {texel}; }}"
    )
}

/// The fragment shader that writes the layer whose number is the instance's: its colours or its
/// depths, or else one `bit` of its stencil values.
fn writing(shape: &Texture, bit: Option<u32>) -> String {
    let format = &shape.format;
    let scalar = scalar(shape);
    let (sample, layer) = match shape.samples {
        1 => ("", "pixel.index"),
        _ => (", @builtin(sample_index) sample: u32", "sample"),
    };
    let depth = "-> @builtin(frag_depth) f32";
    let (result, end) = match bit {
        Some(bit) => (
            "",
            format!(
                "if ((texel[{}] >> {bit}) & 1) == 0 {{ discard; }}",
                u8::from(format.has_depth())
            ),
        ),
        None if format.is_colour() => ("-> @location(0) Texel", "return texel;".to_owned()),
        None if format.number == Number::Unorm16 => {
            (depth, "return f32(texel.x) / 65535.0;".to_owned())
        }
        None => (depth, "return bitcast<f32>(texel.x);".to_owned()),
    };
    format!(
        "alias Texel = vec4<{scalar}>;
        @group(0) @binding(1) var proxy: texture_2d_array<{scalar}>;
        @fragment fn main(pixel: Pixel{sample}) {result} {{
            let texel = textureLoad(proxy, vec2u(pixel.at.xy), {layer}, 0);
            {end}
        }}"
    )
}

impl Gpu {
    pub(crate) fn proxy(&self, texture: &wgpu::Texture, shape: &Texture) -> wgpu::Texture {
        let format = match shape.format.texel_bytes() {
            _ if shape.format.is_colour() => texture.format(),
            1 => TextureFormat::R8Uint,
            2 => TextureFormat::R16Uint,
            4 => TextureFormat::R32Uint,
            _ => TextureFormat::Rg32Uint,
        };
        self.device.create_texture(&wgpu::TextureDescriptor {
            label: Some("proxy"),
            size: wgpu::Extent3d {
                depth_or_array_layers: shape.size[2] * shape.samples,
                ..texture.size()
            },
            mip_level_count: shape.levels,
            sample_count: 1,
            dimension: wgpu::TextureDimension::D2,
            format,
            usage: USAGE | TextureUsages::COPY_SRC | TextureUsages::COPY_DST,
            view_formats: &[],
            texture_binding_view_dimension: Some(TextureViewDimension::D2Array),
        })
    }

    /// Draws to `target`. With a `bit`, that sets the bit of the stencil value and nothing else.
    fn proxy_pipeline(
        &self,
        fragment: String,
        target: &wgpu::Texture,
        bit: Option<u32>,
    ) -> wgpu::RenderPipeline {
        let format = target.format();
        let count = target.sample_count();
        let mut known = self.proxy_pipelines.borrow_mut();
        let pipeline =
            known.entry((fragment, format, count)).or_insert_with_key(|(fragment, ..)| {
                let source = wgpu::ShaderSource::Wgsl(format!("{PREAMBLE}\n{fragment}").into());
                let module = &self.device.create_shader_module(wgpu::ShaderModuleDescriptor {
                    label: Some("proxy"),
                    source,
                });
                let face = wgpu::StencilFaceState {
                    pass_op: wgpu::StencilOperation::Replace,
                    ..Default::default()
                };
                let stencil = |bit: u32| wgpu::StencilState {
                    front: face,
                    back: face,
                    read_mask: 0,
                    write_mask: 1 << bit,
                };
                let colour = Vec::from_iter(format.has_color_aspect().then(|| Some(format.into())));
                self.device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
                    label: Some("proxy"),
                    layout: None,
                    vertex: wgpu::VertexState {
                        module,
                        entry_point: None,
                        compilation_options: Default::default(),
                        buffers: &[],
                    },
                    fragment: Some(wgpu::FragmentState {
                        module,
                        entry_point: None,
                        compilation_options: Default::default(),
                        targets: &colour,
                    }),
                    primitive: Default::default(),
                    depth_stencil: format.is_depth_stencil_format().then(|| {
                        wgpu::DepthStencilState {
                            format,
                            depth_write_enabled: Some(bit.is_none()),
                            depth_compare: Some(wgpu::CompareFunction::Always),
                            stencil: bit.map(stencil).unwrap_or_default(),
                            bias: Default::default(),
                        }
                    }),
                    multisample: wgpu::MultisampleState { count, ..Default::default() },
                    multiview_mask: None,
                    cache: None,
                })
            });
        pipeline.clone()
    }

    /// Draws `instance` with each pipeline, which takes `sources` by their bindings.
    fn cover(
        &self,
        target: &wgpu::TextureView,
        pipelines: &[wgpu::RenderPipeline],
        sources: &[(u32, wgpu::TextureView)],
        instance: u32,
        encoder: &mut wgpu::CommandEncoder,
    ) {
        let format = target.texture().format();
        let colour = wgpu::RenderPassColorAttachment {
            view: target,
            depth_slice: None,
            resolve_target: None,
            ops: Default::default(),
        };
        let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments: &Vec::from_iter(format.has_color_aspect().then_some(Some(colour))),
            depth_stencil_attachment: format.is_depth_stencil_format().then(|| {
                wgpu::RenderPassDepthStencilAttachment {
                    view: target,
                    depth_ops: format.has_depth_aspect().then(Default::default),
                    stencil_ops: format.has_stencil_aspect().then(Default::default),
                }
            }),
            ..Default::default()
        });
        let entries = sources.iter().map(|(binding, view)| wgpu::BindGroupEntry {
            binding: *binding,
            resource: wgpu::BindingResource::TextureView(view),
        });
        let entries = &entries.collect::<Vec<_>>();
        pass.set_stencil_reference(255);
        for pipeline in pipelines {
            let layout = &pipeline.get_bind_group_layout(0);
            pass.set_pipeline(pipeline);
            pass.set_bind_group(
                0,
                &self.device.create_bind_group(&wgpu::BindGroupDescriptor {
                    label: None,
                    layout,
                    entries,
                }),
                &[],
            );
            pass.draw(0..3, instance..instance + 1);
        }
    }

    pub(crate) fn draw_from_proxy(
        &self,
        proxy: &wgpu::Texture,
        texture: &wgpu::Texture,
        shape: &Texture,
    ) {
        let main = (shape.format.is_colour() || shape.format.has_depth()).then_some(None);
        let bits = main.into_iter().chain((0..8).map(Some).filter(|_| shape.format.has_stencil()));
        let pipelines: Vec<_> =
            bits.map(|bit| self.proxy_pipeline(writing(shape, bit), texture, bit)).collect();
        let mut encoder = self.encoder();
        for level in 0..shape.levels {
            let all = View { level, levels: 1, layer: 0, layers: proxy.depth_or_array_layers() };
            let source =
                [(1, view_of(proxy, all, TextureViewDimension::D2Array, TextureAspect::All))];
            for layer in 0..shape.size[2] {
                self.cover(
                    &attachment(texture, level, layer),
                    &pipelines,
                    &source,
                    layer,
                    &mut encoder,
                );
            }
        }
        self.submit(encoder);
    }

    pub(crate) fn draw_to_proxy(
        &self,
        texture: &wgpu::Texture,
        shape: &Texture,
        encoder: &mut wgpu::CommandEncoder,
    ) -> wgpu::Texture {
        let proxy = self.proxy(texture, shape);
        let format = &shape.format;
        let pipeline = [self.proxy_pipeline(reading(shape), &proxy, None)];
        let aspects = [
            (0, TextureAspect::DepthOnly, format.has_depth()),
            (1, TextureAspect::StencilOnly, format.has_stencil()),
            (1, TextureAspect::All, format.is_colour()),
        ];
        for level in 0..shape.levels {
            for index in 0..proxy.depth_or_array_layers() {
                let one = View { level, levels: 1, layer: index / shape.samples, layers: 1 };
                let sources =
                    aspects.iter().filter(|aspect| aspect.2).map(|&(binding, aspect, _)| {
                        (binding, view_of(texture, one, TextureViewDimension::D2, aspect))
                    });
                let target = attachment(&proxy, level, index);
                let sources = Vec::from_iter(sources);
                self.cover(&target, &pipeline, &sources, index % shape.samples, encoder);
            }
        }
        proxy
    }
}
