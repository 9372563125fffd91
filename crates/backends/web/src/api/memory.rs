//! Buffers, textures and query sets.

use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use serde_json::{Value, json};
use wgpu::custom::*;

use super::object::{Fate, Object, own};
use crate::kept::Contents;

#[derive(Debug)]
pub struct Buffer {
    pub object: Object,
    size: u64,
    usage: wgpu::BufferUsages,
    /// The executor's mapping. Its contents cross only if they are looked at.
    mapping: Mutex<Option<(Range<u64>, Object)>>,
}

impl Buffer {
    pub fn new(device: &Object, descriptor: &wgpu::BufferDescriptor<'_>) -> Self {
        let &wgpu::BufferDescriptor { label, size, usage, .. } = descriptor;
        let descriptor =
            json!({ "label": label, "size": size, "usage": usage.buffer_usages_webgpu.bits() });
        let object = device.make("createBuffer", &[descriptor], Fate::Destroyed);
        Self { object, size, usage, mapping: Mutex::default() }
    }

    pub fn behind(buffer: &DispatchBuffer) -> &Object {
        &own(buffer.as_custom::<Self>()).object
    }

    pub fn of(buffer: &wgpu::Buffer) -> &Object {
        &own(buffer.as_custom::<Self>()).object
    }
}

impl BufferInterface for Buffer {
    /// The callback need not wait: the executor holds a later reading back until the range is mapped.
    fn map_async(&self, _: wgpu::MapMode, range: Range<u64>, callback: BufferMapCallback) {
        let mapping = self
            .object
            .make_by_command("map", &[range.start.into(), (range.end - range.start).into()]);
        *self.mapping.lock().unwrap_or_else(PoisonError::into_inner) = Some((range, mapping));
        self.object.session().lock().is_mapping = true;
        callback(Ok(()));
    }

    fn get_mapped_range(
        &self,
        wanted: Range<u64>,
    ) -> Result<DispatchBufferMappedRange, wgpu::MapRangeError> {
        let mapping = self.mapping.lock().unwrap_or_else(PoisonError::into_inner).clone();
        let (range, mapping) =
            mapping.filter(|(range, _)| *range == wanted).expect("a mapping is read whole");
        let contents =
            self.object.session().lock().read(mapping.number(), (range.end - range.start) as usize);
        Ok(DispatchBufferMappedRange::custom(Mapped(contents)))
    }

    fn unmap(&self) {
        if let Some((_, mapping)) =
            self.mapping.lock().unwrap_or_else(PoisonError::into_inner).take()
        {
            self.object.session().lock().command("unmap", &[mapping.reference()]);
        }
    }

    fn size(&self) -> u64 {
        self.size
    }

    fn usage(&self) -> wgpu::BufferUsages {
        self.usage
    }

    never_called! {
        fn destroy(&Self);
    }
}

#[derive(Debug)]
struct Mapped(Contents);

impl BufferMappedRangeInterface for Mapped {
    unsafe fn read_slice(&self) -> &[u8] {
        &self.0
    }

    never_called! {
        unsafe fn write_slice(&mut Self) -> wgpu::WriteOnly<'_, [u8]>;
    }
}

/// Bytes on their way to a buffer.
#[derive(Debug)]
pub struct Staged(pub Vec<u8>);

impl QueueWriteBufferInterface for Staged {
    fn len(&self) -> usize {
        self.0.len()
    }

    unsafe fn write_slice(&mut self) -> wgpu::WriteOnly<'_, [u8]> {
        wgpu::WriteOnly::from_mut(&mut self.0[..])
    }
}

#[derive(Debug)]
pub struct Texture {
    object: Object,
    descriptor: wgpu::TextureDescriptor<'static>,
}

impl Texture {
    pub fn new(device: &Object, descriptor: &wgpu::TextureDescriptor<'_>) -> Self {
        let dictionary = json!({
            "label": descriptor.label,
            "size": descriptor.size,
            "mipLevelCount": descriptor.mip_level_count,
            "sampleCount": descriptor.sample_count,
            "dimension": descriptor.dimension,
            "format": descriptor.format,
            "usage": descriptor.usage.bits(),
        });
        let object = device.make("createTexture", &[dictionary], Fate::Destroyed);
        Self { object, descriptor: descriptor.map_label_and_view_formats(|_| None, |_| &[][..]) }
    }

    /// One end of a copy, which `user` keeps alive.
    pub fn copied(place: &wgpu::TexelCopyTextureInfo<'_>, user: Option<&Object>) -> Value {
        let texture = &own(place.texture.as_custom::<Self>()).object;
        let texture = user.map_or(texture.reference(), |user| user.using(texture));
        json!({ "texture": texture, "mipLevel": place.mip_level, "origin": place.origin, "aspect": place.aspect })
    }
}

impl TextureInterface for Texture {
    fn create_view(&self, view: &wgpu::TextureViewDescriptor<'_>) -> DispatchTextureView {
        let view = json!({
            "dimension": view.dimension,
            "aspect": view.aspect,
            "baseMipLevel": view.base_mip_level,
            "mipLevelCount": view.mip_level_count,
            "baseArrayLayer": view.base_array_layer,
            "arrayLayerCount": view.array_layer_count,
        });
        DispatchTextureView::custom(self.object.make("createView", &[view], Fate::Forgotten))
    }

    fn size(&self) -> wgpu::Extent3d {
        self.descriptor.size
    }

    fn mip_level_count(&self) -> u32 {
        self.descriptor.mip_level_count
    }

    fn sample_count(&self) -> u32 {
        self.descriptor.sample_count
    }

    fn dimension(&self) -> wgpu::TextureDimension {
        self.descriptor.dimension
    }

    fn format(&self) -> wgpu::TextureFormat {
        self.descriptor.format
    }

    fn usage(&self) -> wgpu::TextureUsages {
        self.descriptor.usage
    }

    never_called! {
        fn destroy(&Self);
        fn texture_binding_view_dimension(&Self) -> Option<wgpu::TextureViewDimension>;
    }
}

/// Of timestamps.
#[derive(Debug)]
pub struct QuerySet {
    pub object: Object,
    count: u32,
}

impl QuerySet {
    pub fn new(device: &Object, count: u32) -> Self {
        let descriptor = json!({ "type": "timestamp", "count": count });
        Self { object: device.make("createQuerySet", &[descriptor], Fate::Destroyed), count }
    }
}

impl QuerySetInterface for QuerySet {
    fn count(&self) -> u32 {
        self.count
    }

    never_called! {
        fn destroy(&Self);
        fn ty(&Self) -> wgpu::QueryType;
    }
}
