//! What a call's steps cost when they do next to nothing.

use shader_bench_record::Metric;
use shader_bench_runner::ContestantSpec;
use shader_bench_workload::Step;

use crate::device::Gpu;
use crate::kernels::{Kernel, compute_pass};
use crate::stopwatch::{Before, Ends, Lap, Opening};

const RUNS: usize = 7;
/// The launches that are timed together, as the calls of a batch are.
const IN_A_ROW: u32 = 16;

const PIXEL: &str =
    "@vertex fn vertex(@builtin(vertex_index) at: u32) -> @builtin(position) vec4f {
    return vec4f(f32(at & 1u) * 4.0 - 1.0, f32(at >> 1u) * 4.0 - 1.0, 0.0, 1.0);
}
@fragment fn fragment() -> @location(0) vec4f { return vec4f(1.0); }";

/// The least work of each kind.
pub(crate) enum Least {
    /// One workgroup of a copy.
    Dispatch(Kernel),
    /// A pass that draws one pixel.
    Draw(wgpu::RenderPipeline, wgpu::TextureView),
}

impl Least {
    pub fn new(device: &wgpu::Device, draws: bool) -> Self {
        if !draws {
            return Self::Dispatch(Kernel::new(
                device,
                include_str!("copy.wgsl"),
                "copy",
                &[4096; 2],
            ));
        }
        let label = Some("launch");
        let format = wgpu::TextureFormat::Rgba8Unorm;
        let source = wgpu::ShaderSource::Wgsl(PIXEL.into());
        let module = &device.create_shader_module(wgpu::ShaderModuleDescriptor { label, source });
        let entry_point = None;
        let options = wgpu::PipelineCompilationOptions::default;
        let pipeline = device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
            label,
            layout: None,
            vertex: wgpu::VertexState {
                module,
                entry_point,
                compilation_options: options(),
                buffers: &[],
            },
            fragment: Some(wgpu::FragmentState {
                module,
                entry_point,
                compilation_options: options(),
                targets: &[Some(format.into())],
            }),
            primitive: Default::default(),
            depth_stencil: None,
            multisample: Default::default(),
            multiview_mask: None,
            cache: None,
        });
        let target = device.create_texture(&wgpu::TextureDescriptor {
            label,
            size: Default::default(),
            mip_level_count: 1,
            sample_count: 1,
            dimension: wgpu::TextureDimension::D2,
            format,
            usage: wgpu::TextureUsages::RENDER_ATTACHMENT,
            view_formats: &[],
            texture_binding_view_dimension: None,
        });
        Self::Draw(pipeline, target.create_view(&Default::default()))
    }

    /// Stamped as a build's steps are.
    pub fn encode(&self, times: u32, lap: Option<&Lap>, encoder: &mut wgpu::CommandEncoder) {
        match self {
            Self::Dispatch(kernel) => {
                let stamps = lap.and_then(|lap| lap.stamps(Ends::BOTH, encoder));
                let mut pass = compute_pass(encoder, stamps.as_ref());
                if let Some(start) = lap.and_then(Lap::inner_start) {
                    let start = start.compute();
                    let index = start.beginning_of_pass_write_index;
                    index.inspect(|&at| pass.write_timestamp(start.query_set, at));
                }
                (0..times).for_each(|_| kernel.dispatch([1, 1], &mut pass));
            }
            Self::Draw(pipeline, view) => {
                for turn in 1..=times {
                    let ends = Ends { is_first: turn == 1, is_last: turn == times };
                    let stamps = lap.and_then(|lap| lap.stamps(ends, encoder));
                    let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
                        color_attachments: &[Some(wgpu::RenderPassColorAttachment {
                            view,
                            depth_slice: None,
                            resolve_target: None,
                            ops: Default::default(),
                        })],
                        timestamp_writes: stamps.as_ref().map(|stamps| stamps.render()),
                        ..Default::default()
                    });
                    pass.set_pipeline(pipeline);
                    pass.draw(0..3, 0..1);
                }
            }
        }
    }
}

impl Gpu {
    /// For one call of a build, if its passes are all that its case times.
    pub fn launch_ns(&self, spec: &ContestantSpec) -> Option<f64> {
        if spec.mode.kind.metric() != Metric::GpuNs {
            return None;
        }
        let opens_pass = |step: &&Step| step.draw().is_none_or(|draw| !draw.continues);
        let of_step = |(at, step): (usize, &Step)| {
            let kind = (step.draw().is_some(), at == 0 && spec.mode.prepares());
            *self.launches.borrow_mut().entry(kind).or_insert_with(|| self.time_launch(kind))
        };
        let steps = spec.plan.steps.iter().filter(opens_pass).enumerate();
        steps.map(of_step).sum::<Option<f64>>().map(f64::round)
    }

    /// The quickest counts, so that a disturbance takes no verdict away.
    fn time_launch(&self, (draws, is_alone): (bool, bool)) -> Option<f64> {
        let least = Least::new(&self.device, draws);
        let times = if is_alone { 1 } else { IN_A_ROW };
        let opening = if draws { Opening::Other } else { Opening::ComputePass };
        for _ in 0..RUNS {
            let mut encoder = self.encoder();
            let mut before = Before::Nothing;
            if is_alone {
                least.encode(1, None, &mut encoder);
                before = self.fence_before_lap(opening, &mut encoder);
            }
            let lap = self.stopwatch.borrow_mut().start_lap(before)?;
            least.encode(times, Some(&lap), &mut encoder);
            self.finish(encoder);
        }
        let spans = self.stopwatch.borrow_mut().read().into_iter().flatten();
        Some(spans.map(|span| span.duration()).min()?.as_nanos() as f64 / f64::from(times))
    }
}
