//! A build's steps as commands.

use shader_bench_timer::Stamps;
use shader_bench_workload::{Draw, Groups, Resource, Step};

use super::kernels::compute_pass;
use super::pipelines::{Bound, Pipeline};
use super::place::Place;
use super::stopwatch::Lap;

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
            .filter(move |(it, _)| is_wanted(it))
            .map(|(_, place)| place)
    }

    /// Dispatches that follow each other share a pass; wgpu puts a barrier between them.
    pub fn encode(&self, steps: &[usize], lap: Option<&Lap>, encoder: &mut wgpu::CommandEncoder) {
        let is_dispatch = |&step: &usize| matches!(self.plan.steps[step], Step::Dispatch { .. });
        let passes: Vec<_> = steps.chunk_by(|a, b| is_dispatch(a) && is_dispatch(b)).collect();
        for (index, steps) in passes.iter().enumerate() {
            let (is_first, is_last) = (index == 0, index + 1 == passes.len());
            let stamps = |start, end, encoder: &mut _| lap?.stamps(start, end, encoder);
            match self.plan.steps[steps[0]] {
                Step::Dispatch { .. } => {
                    let stamps = stamps(is_first, is_last, encoder);
                    let mut pass = compute_pass(encoder, stamps.as_ref());
                    if let Some(start) = lap.filter(|_| is_first).and_then(Lap::inner_start) {
                        let start = start.compute();
                        let index = start.beginning_of_pass_write_index;
                        index.inspect(|&at| pass.write_timestamp(start.query_set, at));
                    }
                    self.dispatch(steps, &mut pass);
                }
                Step::Draw(ref draw) => {
                    self.draw(steps[0], draw, stamps(is_first, is_last, encoder), encoder)
                }
                // Only a pass takes timestamps, so a copy at either end gets an empty one beside it.
                Step::Copy { from, to, bytes } => {
                    stamps(is_first, false, encoder)
                        .inspect(|it| drop(compute_pass(encoder, Some(it))));
                    self.places[from].copy_to(&self.places[to], Some(bytes), encoder);
                    stamps(false, is_last, encoder)
                        .inspect(|it| drop(compute_pass(encoder, Some(it))));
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

    fn draw(
        &self,
        step: usize,
        draw: &Draw,
        stamps: Option<Stamps>,
        encoder: &mut wgpu::CommandEncoder,
    ) {
        let (Place::Texture { view, .. }, Some((pipeline, bind_groups))) =
            (&self.places[draw.target], &self.steps[step])
        else {
            return;
        };
        let target = wgpu::RenderPassColorAttachment {
            view,
            depth_slice: None,
            resolve_target: None,
            ops: Default::default(),
        };
        let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments: &[Some(target)],
            timestamp_writes: stamps.as_ref().map(Stamps::render),
            ..Default::default()
        });
        if let Pipeline::Render(pipeline) = &self.pipelines[*pipeline] {
            pass.set_pipeline(pipeline);
        }
        (0..).zip(bind_groups).for_each(|(index, group)| pass.set_bind_group(index, group, &[]));
        if !draw.immediates.is_empty() {
            pass.set_immediates(0, &draw.immediates);
        }
        pass.draw(0..draw.vertices, 0..draw.instances);
    }
}
