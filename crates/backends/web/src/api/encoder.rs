//! A command encoder.

use serde::Serialize;
use serde_json::{Value, json};
use wgpu::custom::*;
use wgpu::{Extent3d, LoadOp, TexelCopyBufferInfo, TexelCopyTextureInfo};

use super::descriptors::copy_layout;
use super::memory::{Buffer, QuerySet, Texture};
use super::object::{Fate, Object, object, own};
use super::pass::Pass;

#[derive(Debug)]
pub struct Encoder(pub Object);

/// The load operation, the store operation and the clear value, each null if it does not apply.
fn operations<V: Serialize>(operations: Option<&wgpu::Operations<V>>) -> [Value; 3] {
    match operations {
        None => Default::default(),
        Some(wgpu::Operations { load: LoadOp::Clear(value), store }) => {
            [json!("clear"), json!(store), json!(value)]
        }
        Some(wgpu::Operations { store, .. }) => [json!("load"), json!(store), Value::Null],
    }
}

impl Encoder {
    fn buffer(&self, buffer: &DispatchBuffer) -> Value {
        self.0.using(Buffer::behind(buffer))
    }

    fn texels_in(&self, buffer: &TexelCopyBufferInfo<'_>) -> Value {
        let mut texels = copy_layout(buffer.layout);
        texels["buffer"] = self.0.using(Buffer::of(buffer.buffer));
        texels
    }

    fn view(&self, view: &wgpu::TextureView) -> Value {
        self.0.using(object(view.as_custom()))
    }

    fn stamps(&self, set: &wgpu::QuerySet, start: Option<u32>, end: Option<u32>) -> Value {
        let set = self.0.using(&own(set.as_custom::<QuerySet>()).object);
        json!({ "querySet": set, "beginningOfPassWriteIndex": start, "endOfPassWriteIndex": end })
    }

    fn colour(&self, target: &wgpu::RenderPassColorAttachment<'_>) -> Value {
        let [load, store, clear] = operations(Some(&target.ops));
        json!({
            "view": self.view(target.view),
            "depthSlice": target.depth_slice,
            "resolveTarget": target.resolve_target.map(|view| self.view(view)),
            "loadOp": load,
            "storeOp": store,
            "clearValue": clear,
        })
    }

    fn depth_stencil(&self, target: &wgpu::RenderPassDepthStencilAttachment<'_>) -> Value {
        let [depth_load, depth_store, depth_clear] = operations(target.depth_ops.as_ref());
        let [stencil_load, stencil_store, stencil_clear] = operations(target.stencil_ops.as_ref());
        json!({
            "view": self.view(target.view),
            "depthLoadOp": depth_load,
            "depthStoreOp": depth_store,
            "depthClearValue": depth_clear,
            "stencilLoadOp": stencil_load,
            "stencilStoreOp": stencil_store,
            "stencilClearValue": stencil_clear,
        })
    }
}

impl CommandEncoderInterface for Encoder {
    fn copy_buffer_to_buffer(
        &self,
        from: &DispatchBuffer,
        start: u64,
        to: &DispatchBuffer,
        at: u64,
        bytes: Option<u64>,
    ) {
        let mut arguments = vec![self.buffer(from), start.into(), self.buffer(to), at.into()];
        arguments.extend(bytes.map(Value::from));
        self.0.call("copyBufferToBuffer", &arguments);
    }

    fn copy_texture_to_buffer(
        &self,
        from: TexelCopyTextureInfo<'_>,
        to: TexelCopyBufferInfo<'_>,
        size: Extent3d,
    ) {
        let from = Texture::copied(&from, Some(&self.0));
        self.0.call("copyTextureToBuffer", &[from, self.texels_in(&to), json!(size)]);
    }

    fn copy_buffer_to_texture(
        &self,
        from: TexelCopyBufferInfo<'_>,
        to: TexelCopyTextureInfo<'_>,
        size: Extent3d,
    ) {
        let to = Texture::copied(&to, Some(&self.0));
        self.0.call("copyBufferToTexture", &[self.texels_in(&from), to, json!(size)]);
    }

    fn copy_texture_to_texture(
        &self,
        from: TexelCopyTextureInfo<'_>,
        to: TexelCopyTextureInfo<'_>,
        size: Extent3d,
    ) {
        let [from, to] = [from, to].map(|place| Texture::copied(&place, Some(&self.0)));
        self.0.call("copyTextureToTexture", &[from, to, json!(size)]);
    }

    fn clear_buffer(&self, buffer: &DispatchBuffer, offset: u64, bytes: Option<u64>) {
        let mut arguments = vec![self.buffer(buffer), offset.into()];
        arguments.extend(bytes.map(Value::from));
        self.0.call("clearBuffer", &arguments);
    }

    fn resolve_query_set(
        &self,
        set: &DispatchQuerySet,
        first: u32,
        count: u32,
        to: &DispatchBuffer,
        at: u64,
    ) {
        let set = self.0.using(&own(set.as_custom::<QuerySet>()).object);
        self.0.call(
            "resolveQuerySet",
            &[set, first.into(), count.into(), self.buffer(to), at.into()],
        );
    }

    fn begin_compute_pass(&self, pass: &wgpu::ComputePassDescriptor<'_>) -> DispatchComputePass {
        let stamps = pass.timestamp_writes.as_ref().map(|writes| {
            self.stamps(
                writes.query_set,
                writes.beginning_of_pass_write_index,
                writes.end_of_pass_write_index,
            )
        });
        DispatchComputePass::custom(Pass::begin(
            &self.0,
            "beginComputePass",
            json!({ "timestampWrites": stamps }),
        ))
    }

    fn begin_render_pass(&self, pass: &wgpu::RenderPassDescriptor<'_>) -> DispatchRenderPass {
        let stamps = pass.timestamp_writes.as_ref().map(|writes| {
            self.stamps(
                writes.query_set,
                writes.beginning_of_pass_write_index,
                writes.end_of_pass_write_index,
            )
        });
        let colours = pass
            .color_attachments
            .iter()
            .map(|slot| slot.as_ref().map(|target| self.colour(target)));
        let descriptor = json!({
            "colorAttachments": Vec::from_iter(colours),
            "depthStencilAttachment": pass.depth_stencil_attachment.as_ref().map(|target| self.depth_stencil(target)),
            "timestampWrites": stamps,
        });
        DispatchRenderPass::custom(Pass::begin(&self.0, "beginRenderPass", descriptor))
    }

    fn finish(&mut self) -> DispatchCommandBuffer {
        DispatchCommandBuffer::custom(self.0.make("finish", &[], Fate::Forgotten))
    }

    never_called! {
        fn begin_ray_tracing_pass(&Self, &wgpu::RayTracingPassDescriptor<'_>) -> DispatchRayTracingPass;
        fn clear_texture(&Self, &DispatchTexture, &wgpu::ImageSubresourceRange);
        fn insert_debug_marker(&Self, &str);
        fn push_debug_group(&Self, &str);
        fn pop_debug_group(&Self);
        fn write_timestamp(&Self, &DispatchQuerySet, u32);
        fn mark_acceleration_structures_built<'a>(
            &Self,
            &mut dyn Iterator<Item = &'a wgpu::Blas>,
            &mut dyn Iterator<Item = &'a wgpu::Tlas>
        );
        fn build_acceleration_structures<'a>(
            &Self,
            &mut dyn Iterator<Item = &'a wgpu::BlasBuildEntry<'a>>,
            &mut dyn Iterator<Item = &'a wgpu::Tlas>
        );
        fn transition_resources<'a>(
            &mut Self,
            &mut dyn Iterator<Item = wgpu::BufferTransition<&'a DispatchBuffer>>,
            &mut dyn Iterator<Item = wgpu::TextureTransition<&'a DispatchTexture>>
        );
    }
}
