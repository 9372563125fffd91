//! A device's queue.

use serde_json::json;
use wgpu::custom::*;

use super::descriptors::copy_layout;
use super::memory::{Buffer, Staged, Texture};
use super::object::{Object, object, own};

/// From this length on, a copy on the device is quicker than another upload.
const LEAST_COPIED_BYTES: usize = 1 << 20;

#[derive(Debug)]
pub struct Queue(pub Object);

impl QueueInterface for Queue {
    fn write_buffer(&self, buffer: &DispatchBuffer, offset: u64, data: &[u8]) {
        let buffer = Buffer::behind(buffer).reference();
        self.0.session().lock().with_bytes(data, |session, bytes| {
            session.call(self.0.number(), "writeBuffer", &[buffer, offset.into(), bytes]);
        });
    }

    fn create_staging_buffer(&self, size: wgpu::BufferSize) -> Option<DispatchQueueWriteBuffer> {
        Some(DispatchQueueWriteBuffer::custom(Staged(vec![0; size.get() as usize])))
    }

    /// The runtime validates the write when it is made.
    fn validate_write_buffer(&self, _: &DispatchBuffer, _: u64, _: wgpu::BufferSize) -> Option<()> {
        Some(())
    }

    /// These writes are never timed, and most repeat an earlier one.
    fn write_staging_buffer(
        &self,
        buffer: &DispatchBuffer,
        offset: u64,
        staged: DispatchQueueWriteBuffer,
    ) {
        let Staged(data) = own(staged.as_custom::<Staged>());
        if data.len() < LEAST_COPIED_BYTES {
            return self.write_buffer(buffer, offset, data);
        }
        let buffer = Buffer::behind(buffer).reference();
        self.0.session().lock().with_bytes(data, |session, bytes| {
            session.command("load", &[self.0.reference(), buffer, offset.into(), bytes]);
        });
    }

    fn write_texture(
        &self,
        texture: wgpu::TexelCopyTextureInfo<'_>,
        data: &[u8],
        layout: wgpu::TexelCopyBufferLayout,
        size: wgpu::Extent3d,
    ) {
        let texture = Texture::copied(&texture, None);
        self.0.session().lock().with_bytes(data, |session, bytes| {
            session.call(
                self.0.number(),
                "writeTexture",
                &[texture, bytes, copy_layout(layout), json!(size)],
            );
        });
    }

    /// Submissions have no numbers here. A wait is always for all of them.
    fn submit(&self, commands: &mut dyn Iterator<Item = DispatchCommandBuffer>) -> Option<u64> {
        let commands: Vec<_> = commands.collect();
        let references = commands.iter().map(|buffer| object(buffer.as_custom()).reference());
        self.0.call("submit", &[references.collect()]);
        None
    }

    /// The executor waits before it makes any later call, so nothing here need wait for it.
    fn on_submitted_work_done(&self, callback: BoxSubmittedWorkDoneCallback) {
        self.0.session().lock().command("wait", &[self.0.reference()]);
        callback();
    }

    /// WebGPU's timestamps are in nanoseconds.
    fn get_timestamp_period(&self) -> f32 {
        1.0
    }

    never_called! {

        fn compact_blas(&Self, &DispatchBlas) -> (Option<u64>, DispatchBlas);
        fn present(&Self, &DispatchSurfaceOutputDetail);
    }
}
