//! Where one resource lies on a device.

use std::ops::Range;

#[derive(Clone)]
pub(crate) enum Place {
    Buffer { buffer: wgpu::Buffer, offset: u64, bytes: u64 },
    Texture { texture: wgpu::Texture, view: wgpu::TextureView },
    Sampler(wgpu::Sampler),
}

pub(crate) fn texture_format(name: &str) -> wgpu::TextureFormat {
    serde_json::from_value(name.into()).expect("a plan holds only formats that WebGPU names")
}

impl Place {
    /// Some of a buffer's bytes. Anything else stays whole.
    pub fn part(&self, range: Range<u64>) -> Self {
        match self {
            Self::Buffer { buffer, offset, .. } => Self::Buffer {
                buffer: buffer.clone(),
                offset: offset + range.start,
                bytes: range.end - range.start,
            },
            other => other.clone(),
        }
    }

    pub fn binding(&self) -> wgpu::BindingResource<'_> {
        match *self {
            Self::Buffer { ref buffer, offset, bytes } => {
                wgpu::BindingResource::Buffer(wgpu::BufferBinding {
                    buffer,
                    offset,
                    size: wgpu::BufferSize::new(bytes),
                })
            }
            Self::Texture { ref view, .. } => wgpu::BindingResource::TextureView(view),
            Self::Sampler(ref sampler) => wgpu::BindingResource::Sampler(sampler),
        }
    }

    /// Copies all of a texture, or as much of a buffer as `self` has and `limit` allows.
    pub fn copy_to(&self, target: &Self, limit: Option<u64>, encoder: &mut wgpu::CommandEncoder) {
        match (self, target) {
            (
                Self::Buffer { buffer, offset, bytes },
                Self::Buffer { buffer: to, offset: at, .. },
            ) => {
                encoder.copy_buffer_to_buffer(buffer, *offset, to, *at, limit.unwrap_or(*bytes));
            }
            (Self::Texture { texture, .. }, Self::Texture { texture: to, .. }) => {
                encoder.copy_texture_to_texture(
                    texture.as_image_copy(),
                    to.as_image_copy(),
                    texture.size(),
                );
            }
            _ => {}
        }
    }
}
