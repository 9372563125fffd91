//! A compute pass or a render pass.

use std::collections::HashMap;
use std::ops::Range;

use serde_json::{Value, json};
use wgpu::custom::*;

use super::memory::Buffer;
use super::object::{Fate, Object, object};
use crate::session::Number;

#[derive(Debug)]
pub struct Pass {
    object: Object,
    /// It keeps alive what the pass uses.
    encoder: Object,
    /// As in wgpu and in most programs, what is already set is not set again.
    pipeline: Option<Number>,
    groups: HashMap<u32, Number>,
}

impl Pass {
    pub fn begin(encoder: &Object, method: &str, descriptor: Value) -> Self {
        let object = encoder.make(method, &[descriptor], Fate::Forgotten);
        Self { object, encoder: encoder.clone(), pipeline: None, groups: HashMap::new() }
    }

    fn use_pipeline(&mut self, pipeline: &Object) {
        if self.pipeline.replace(pipeline.number()) != Some(pipeline.number()) {
            self.object.call("setPipeline", &[pipeline.reference()]);
        }
    }

    fn use_group(&mut self, index: u32, group: Option<&DispatchBindGroup>) {
        let group = object(group.and_then(DispatchBindGroup::as_custom));
        if self.groups.insert(index, group.number()) != Some(group.number()) {
            self.object.call("setBindGroup", &[index.into(), self.encoder.using(group)]);
        }
    }

    fn use_immediates(&self, offset: u32, data: &[u8]) {
        self.object.session().lock().with_bytes(data, |session, bytes| {
            session.call(self.object.number(), "setImmediates", &[offset.into(), bytes]);
        });
    }

    fn buffer(&self, buffer: &DispatchBuffer) -> Value {
        self.encoder.using(Buffer::behind(buffer))
    }

    /// For the methods whose last arguments are an offset and, if there is one, a size.
    fn call_on_range(&self, method: &str, first: [Value; 2], offset: u64, size: Option<u64>) {
        let range = [offset].into_iter().chain(size).map(Value::from);
        self.object.call(method, &Vec::from_iter(first.into_iter().chain(range)));
    }
}

impl Drop for Pass {
    fn drop(&mut self) {
        self.object.call("end", &[]);
    }
}

impl ComputePassInterface for Pass {
    fn set_pipeline(&mut self, pipeline: &DispatchComputePipeline) {
        self.use_pipeline(object(pipeline.as_custom()));
    }

    /// No plan has dynamic offsets.
    fn set_bind_group(&mut self, index: u32, group: Option<&DispatchBindGroup>, _: &[u32]) {
        self.use_group(index, group);
    }

    fn set_immediates(&mut self, offset: u32, data: &[u8]) {
        self.use_immediates(offset, data);
    }

    fn dispatch_workgroups(&mut self, x: u32, y: u32, z: u32) {
        self.object.call("dispatchWorkgroups", &[x, y, z].map(Value::from));
    }

    fn dispatch_workgroups_indirect(&mut self, counts: &DispatchBuffer, offset: u64) {
        self.object.call("dispatchWorkgroupsIndirect", &[self.buffer(counts), offset.into()]);
    }

    never_called! {
        fn insert_debug_marker(&mut Self, &str);
        fn push_debug_group(&mut Self, &str);
        fn pop_debug_group(&mut Self);
        fn write_timestamp(&mut Self, &DispatchQuerySet, u32);
        fn begin_pipeline_statistics_query(&mut Self, &DispatchQuerySet, u32);
        fn end_pipeline_statistics_query(&mut Self);
        fn transition_resources<'a>(
            &mut Self,
            &mut dyn Iterator<Item = wgpu::BufferTransition<&'a DispatchBuffer>>,
            &mut dyn Iterator<Item = wgpu::TextureTransition<&'a DispatchTextureView>>
        );
    }
}

impl RenderPassInterface for Pass {
    fn set_pipeline(&mut self, pipeline: &DispatchRenderPipeline) {
        self.use_pipeline(object(pipeline.as_custom()));
    }

    fn set_bind_group(&mut self, index: u32, group: Option<&DispatchBindGroup>, _: &[u32]) {
        self.use_group(index, group);
    }

    fn set_index_buffer(
        &mut self,
        buffer: &DispatchBuffer,
        format: wgpu::IndexFormat,
        offset: u64,
        size: Option<u64>,
    ) {
        self.call_on_range("setIndexBuffer", [self.buffer(buffer), json!(format)], offset, size);
    }

    fn set_vertex_buffer(
        &mut self,
        slot: u32,
        buffer: Option<&DispatchBuffer>,
        offset: u64,
        size: Option<u64>,
    ) {
        let buffer = buffer.map(|buffer| self.buffer(buffer));
        self.call_on_range("setVertexBuffer", [slot.into(), buffer.into()], offset, size);
    }

    fn set_immediates(&mut self, offset: u32, data: &[u8]) {
        self.use_immediates(offset, data);
    }

    fn set_blend_constant(&mut self, colour: wgpu::Color) {
        self.object.call("setBlendConstant", &[json!(colour)]);
    }

    fn set_scissor_rect(&mut self, x: u32, y: u32, width: u32, height: u32) {
        self.object.call("setScissorRect", &[x, y, width, height].map(Value::from));
    }

    fn set_viewport(&mut self, x: f32, y: f32, width: f32, height: f32, near: f32, far: f32) {
        self.object.call("setViewport", &[x, y, width, height, near, far].map(Value::from));
    }

    fn set_stencil_reference(&mut self, reference: u32) {
        self.object.call("setStencilReference", &[reference.into()]);
    }

    fn draw(&mut self, vertices: Range<u32>, instances: Range<u32>) {
        let counts = [vertices.len().into(), instances.len().into()];
        self.object
            .call("draw", &[counts, [vertices.start.into(), instances.start.into()]].concat());
    }

    fn draw_indexed(&mut self, indices: Range<u32>, base_vertex: i32, instances: Range<u32>) {
        let counts = [indices.len().into(), instances.len().into()];
        let starts = [indices.start.into(), base_vertex.into(), instances.start.into()];
        self.object.call("drawIndexed", &[&counts[..], &starts].concat());
    }

    fn draw_indirect(&mut self, counts: &DispatchBuffer, offset: u64) {
        self.object.call("drawIndirect", &[self.buffer(counts), offset.into()]);
    }

    fn draw_indexed_indirect(&mut self, counts: &DispatchBuffer, offset: u64) {
        self.object.call("drawIndexedIndirect", &[self.buffer(counts), offset.into()]);
    }

    never_called! {
        fn draw_mesh_tasks(&mut Self, u32, u32, u32);
        fn draw_mesh_tasks_indirect(&mut Self, &DispatchBuffer, u64);
        fn multi_draw_indirect(&mut Self, &DispatchBuffer, u64, u32);
        fn multi_draw_indexed_indirect(&mut Self, &DispatchBuffer, u64, u32);
        fn multi_draw_mesh_tasks_indirect(&mut Self, &DispatchBuffer, u64, u32);
        fn multi_draw_indirect_count(&mut Self, &DispatchBuffer, u64, &DispatchBuffer, u64, u32);
        fn multi_draw_indexed_indirect_count(&mut Self, &DispatchBuffer, u64, &DispatchBuffer, u64, u32);
        fn multi_draw_mesh_tasks_indirect_count(&mut Self, &DispatchBuffer, u64, &DispatchBuffer, u64, u32);
        fn insert_debug_marker(&mut Self, &str);
        fn push_debug_group(&mut Self, &str);
        fn pop_debug_group(&mut Self);
        fn write_timestamp(&mut Self, &DispatchQuerySet, u32);
        fn begin_occlusion_query(&mut Self, u32);
        fn end_occlusion_query(&mut Self);
        fn begin_pipeline_statistics_query(&mut Self, &DispatchQuerySet, u32);
        fn end_pipeline_statistics_query(&mut Self);
        fn execute_bundles(&mut Self, &mut dyn Iterator<Item = &DispatchRenderBundle>);
    }
}
