//! A build's steps as commands.

use shader_bench_timer::Stamps;
use shader_bench_workload::{
    Blend, Draw, DrawCount, Groups, Plan, Resource, Step, Target, TextureKind,
};

use crate::copies;
use crate::device::Gpu;
use crate::kernels::compute_pass;
use crate::pipelines::{Bound, Pipeline};
use crate::place::Place;
use crate::recipe::index_format;
use crate::stopwatch::{Ends, Lap};

/// The steps of each pass. Dispatches that follow each other share one, and wgpu puts a barrier
/// between them. A copy counts as a pass.
pub(crate) fn passes<'a>(plan: &Plan, steps: &'a [usize]) -> Vec<&'a [usize]> {
    let is_dispatch = |&step: &usize| matches!(plan.steps[step], Step::Dispatch { .. });
    let continues = |&step: &usize| plan.steps[step].draw().is_some_and(|draw| draw.continues);
    let share_a_pass = |earlier: &usize, later: &usize| {
        (is_dispatch(earlier) && is_dispatch(later)) || continues(later)
    };
    steps.chunk_by(share_a_pass).collect()
}

impl Bound {
    /// The steps of `calls` calls, one after another.
    pub fn calls(&self, calls: u32) -> Vec<usize> {
        (0..calls).flat_map(|_| 0..self.plan.steps.len()).collect()
    }

    /// The places of the resources that `is_wanted` accepts.
    pub fn places_where(
        &self,
        is_wanted: impl Fn(&Resource) -> bool,
    ) -> impl Iterator<Item = &Place> {
        self.plan
            .resources
            .iter()
            .zip(&self.places)
            .filter(move |(resource, _)| is_wanted(resource))
            .map(|(_, place)| place)
    }

    pub fn encode(
        &self,
        gpu: &Gpu,
        steps: &[usize],
        lap: Option<&Lap>,
        encoder: &mut wgpu::CommandEncoder,
    ) {
        let passes = passes(&self.plan, steps);
        for (index, steps) in passes.iter().enumerate() {
            gpu.make_room_for_a_pass(encoder);
            let ends = Ends { is_first: index == 0, is_last: index + 1 == passes.len() };
            let stamps = |encoder: &mut _| lap?.stamps(ends, encoder);
            match self.plan.steps[steps[0]] {
                Step::Dispatch { .. } => {
                    let stamps = stamps(encoder);
                    let mut pass = compute_pass(encoder, stamps.as_ref());
                    if let Some(start) = lap.filter(|_| ends.is_first).and_then(Lap::inner_start) {
                        let start = start.compute();
                        let index = start.beginning_of_pass_write_index;
                        index.inspect(|&at| pass.write_timestamp(start.query_set, at));
                    }
                    self.dispatch(steps, &mut pass);
                }
                Step::Draw(ref draw) => {
                    let stamps = stamps(encoder);
                    let mut pass = self.render_pass(draw, stamps, encoder);
                    steps.iter().for_each(|&step| self.draw(step, &mut pass));
                }
                // Only a pass takes timestamps, so a copy at either end gets an idle one beside it.
                Step::Copy(ref transfer) => {
                    lap.inspect(|lap| lap.mark(Ends { is_last: false, ..ends }, encoder));
                    copies::encode(transfer, &self.places, encoder);
                    lap.inspect(|lap| lap.mark(Ends { is_first: false, ..ends }, encoder));
                }
            }
        }
    }

    fn dispatch(&self, steps: &[usize], pass: &mut wgpu::ComputePass<'_>) {
        for &step in steps {
            let (Step::Dispatch { immediates, groups, .. }, Some((pipeline, bind_groups))) =
                (&self.plan.steps[step], &self.steps[step])
            else {
                continue;
            };
            if let Pipeline::Compute(pipeline) = &self.pipelines[*pipeline] {
                pass.set_pipeline(pipeline);
            }
            (0..)
                .zip(bind_groups)
                .for_each(|(index, group)| pass.set_bind_group(index, group, &[]));
            if !immediates.is_empty() {
                pass.set_immediates(0, immediates);
            }
            match *groups {
                Groups::Direct([x, y, z]) => pass.dispatch_workgroups(x as u32, y as u32, z as u32),
                Groups::Indirect { resource, offset: within } => {
                    if let Place::Buffer { buffer, offset, .. } = &self.places[resource] {
                        pass.dispatch_workgroups_indirect(buffer, offset + within);
                    }
                }
            }
        }
    }

    /// A draw that is encoded apart from those before it in its pass keeps what they drew.
    fn render_pass<'a>(
        &self,
        draw: &Draw,
        stamps: Option<Stamps>,
        encoder: &'a mut wgpu::CommandEncoder,
    ) -> wgpu::RenderPass<'a> {
        fn operations<V>(clear: Option<V>) -> wgpu::Operations<V> {
            let load = clear.map_or(wgpu::LoadOp::Load, wgpu::LoadOp::Clear);
            wgpu::Operations { load, store: wgpu::StoreOp::Store }
        }
        let clear = |target: &Target| target.clear.filter(|_| !draw.continues);
        let colours = draw.pass.colours.iter().map(|target| {
            let target @ Target { image, resolve, .. } = target.as_ref()?;
            let is_volume = self.plan.texture(image.resource).kind == TextureKind::Volume;
            Some(wgpu::RenderPassColorAttachment {
                view: &self.attachments[image],
                depth_slice: is_volume.then_some(image.layer),
                resolve_target: resolve.map(|image| &self.attachments[&image]),
                ops: operations(clear(target).map(|[r, g, b, a]| wgpu::Color { r, g, b, a })),
            })
        });
        let depth = draw.pass.depth.map(|target| {
            let format = &self.plan.texture(target.image.resource).format;
            let clear = clear(&target);
            wgpu::RenderPassDepthStencilAttachment {
                view: &self.attachments[&target.image],
                depth_ops: format
                    .has_depth()
                    .then(|| operations(clear.map(|values| values[0] as f32))),
                stencil_ops: format
                    .has_stencil()
                    .then(|| operations(clear.map(|values| values[1] as u32))),
            }
        });
        encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments: &colours.collect::<Vec<_>>(),
            depth_stencil_attachment: depth,
            timestamp_writes: stamps.as_ref().map(Stamps::render),
            ..Default::default()
        })
    }

    /// A viewport or a scissor outlasts its draw, so the next one must undo it.
    fn set_dynamic_state(&self, step: usize, draw: &Draw, pass: &mut wgpu::RenderPass<'_>) {
        let before = draw.continues.then(|| self.plan.steps[step - 1].draw()).flatten();
        let states = || before.into_iter().chain([draw]).map(|drawn| &drawn.state);
        let [across, down] = self.plan.extent(&draw.pass);
        if states().any(|state| state.viewport.is_some()) {
            let whole = [0.0, 0.0, across as f32, down as f32, 0.0, 1.0];
            let [x, y, width, height, near, far] = draw.state.viewport.unwrap_or(whole);
            pass.set_viewport(x, y, width, height, near, far);
        }
        if states().any(|state| state.scissor.is_some()) {
            let [x, y, width, height] = draw.state.scissor.unwrap_or([0, 0, across, down]);
            pass.set_scissor_rect(x, y, width, height);
        }
        if draw.state.blends.iter().flatten().any(Blend::has_constant) {
            let [r, g, b, a] = draw.state.blend_constant.map(f64::from);
            pass.set_blend_constant(wgpu::Color { r, g, b, a });
        }
    }

    fn draw(&self, step: usize, pass: &mut wgpu::RenderPass<'_>) {
        let (Some(draw), Some((pipeline, bind_groups))) =
            (self.plan.steps[step].draw(), &self.steps[step])
        else {
            return;
        };
        if let Pipeline::Render(pipeline) = &self.pipelines[*pipeline] {
            pass.set_pipeline(pipeline);
        }
        (0..).zip(bind_groups).for_each(|(index, group)| pass.set_bind_group(index, group, &[]));
        if !draw.immediates.is_empty() {
            pass.set_immediates(0, &draw.immediates);
        }
        if let Some(stencil) = draw.state.stencil {
            pass.set_stencil_reference(stencil.reference.into());
        }
        self.set_dynamic_state(step, draw, pass);
        for (slot, buffer) in (0..).zip(&draw.vertex_buffers) {
            pass.set_vertex_buffer(slot, self.places[buffer.resource].slice(buffer.offset));
        }
        if let Some(indices) = draw.indices {
            pass.set_index_buffer(
                self.places[indices.resource].slice(0),
                index_format(indices.are_short),
            );
        }
        match draw.count {
            DrawCount::Direct { first, vertices, base_vertex, first_instance, instances } => {
                let vertices = first..first + vertices;
                let instances = first_instance..first_instance + instances;
                match draw.indices {
                    Some(_) => pass.draw_indexed(vertices, base_vertex as i32, instances),
                    None => pass.draw(vertices, instances),
                }
            }
            DrawCount::Indirect { resource, offset } => {
                let counts = self.places[resource].slice(offset);
                match draw.indices {
                    Some(_) => pass.draw_indexed_indirect(counts.buffer(), counts.offset()),
                    None => pass.draw_indirect(counts.buffer(), counts.offset()),
                }
            }
        }
    }
}
