//! Buffers, images, views and pipelines.

use std::sync::{Arc, OnceLock, Weak};

use crate::protocol::{self, Bound, Interface, Range};
use crate::snapshot::Source;
use crate::vk::{self, Handle};

/// What is bound, and where it can be copied from; or else why it cannot.
pub type Resolved = Result<(Bound, Option<Source>), &'static str>;

pub struct Buffer {
    pub handle: Handle,
    pub size: u64,
    pub is_copyable: bool,
    /// Its allocation, and its offset there. A sparse buffer has none.
    pub memory: OnceLock<(Handle, u64)>,
}

impl Buffer {
    pub fn range(&self, offset: u64, bytes: u64) -> Resolved {
        let bytes = bytes.min(self.size.saturating_sub(offset));
        if !self.is_copyable || bytes == 0 {
            return Err("it binds a buffer that cannot be copied");
        }
        let (memory, start) = self.memory.get().copied().unwrap_or((self.handle, 0));
        let range = Some(Range { memory, offset: start + offset, bytes });
        let source = Source::Buffer { buffer: self.handle, offset, bytes };
        Ok((Bound { range, ..Bound::default() }, Some(source)))
    }
}

/// Only an image that can be copied is kept.
pub struct Image {
    pub image_type: u32,
    pub format: u32,
    pub extent: [u32; 3],
    pub levels: u32,
    pub layers: u32,
}

/// Only a view that shows texels as they are stored is kept.
#[derive(Clone)]
pub struct View {
    /// It is gone once the image is destroyed, even if another image gets the same handle.
    pub image: Weak<Image>,
    pub part: protocol::View,
}

impl View {
    pub fn new(info: &vk::ImageViewCreateInfo, image: &Arc<Image>) -> Option<Self> {
        let mut channels = info.components.into_iter().zip(vk::SWIZZLE_RED..);
        let is_plain =
            channels.all(|(swizzle, own)| [vk::SWIZZLE_IDENTITY, own].contains(&swizzle));
        let is_slice = image.image_type == vk::IMAGE_3D && info.view_type != vk::VIEW_3D;
        let range = info.subresource_range;
        let part = protocol::View {
            image: info.image,
            image_type: image.image_type,
            image_format: image.format,
            format: info.format,
            extent: image.extent.map(|side| side.unbounded_shr(range.base_mip_level).max(1)),
            level: range.base_mip_level,
            levels: range.level_count.min(image.levels.checked_sub(range.base_mip_level)?),
            layer: range.base_array_layer,
            layers: range.layer_count.min(image.layers.checked_sub(range.base_array_layer)?),
        };
        (is_plain && !is_slice).then(|| Self { image: Arc::downgrade(image), part })
    }
}

pub struct Module {
    pub code: Arc<[u8]>,
    pub name: String,
}

pub struct Pipeline {
    pub code: Arc<[u8]>,
    /// All but the code, which many pipelines may share.
    pub description: protocol::Pipeline,
    pub has_descriptor_buffers: bool,
    /// What `bench` said at the first dispatch.
    pub interface: Option<Interface>,
}
