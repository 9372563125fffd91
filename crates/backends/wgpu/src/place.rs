//! Where one resource lies on a device.

use std::ops::Range;

use shader_bench_workload::{Texture, View};

#[derive(Clone)]
pub(crate) enum Place {
    Buffer { buffer: wgpu::Buffer, offset: u64, bytes: u64 },
    Texture { texture: wgpu::Texture, shape: Texture },
    Sampler(wgpu::Sampler),
}

pub(crate) fn view_of(
    texture: &wgpu::Texture,
    view: View,
    dimension: wgpu::TextureViewDimension,
    aspect: wgpu::TextureAspect,
) -> wgpu::TextureView {
    texture.create_view(&wgpu::TextureViewDescriptor {
        dimension: Some(dimension),
        aspect,
        base_mip_level: view.level,
        mip_level_count: Some(view.levels),
        base_array_layer: view.layer,
        array_layer_count: Some(view.layers),
        ..Default::default()
    })
}

/// What a render pass draws to for one layer at one level. For a volume, that is all of the level.
pub(crate) fn attachment(texture: &wgpu::Texture, level: u32, layer: u32) -> wgpu::TextureView {
    let (dimension, layer) = match texture.dimension() {
        wgpu::TextureDimension::D3 => (wgpu::TextureViewDimension::D3, 0),
        _ => (wgpu::TextureViewDimension::D2, layer),
    };
    view_of(
        texture,
        View { level, levels: 1, layer, layers: 1 },
        dimension,
        wgpu::TextureAspect::All,
    )
}

/// Each level of a texture, as a copy takes it.
pub(crate) fn levels(
    texture: &wgpu::Texture,
) -> impl Iterator<Item = (wgpu::TexelCopyTextureInfo<'_>, wgpu::Extent3d)> {
    (0..texture.mip_level_count()).map(|mip_level| {
        let size = texture.size().mip_level_size(mip_level, texture.dimension());
        let size = size.physical_size(texture.format());
        (wgpu::TexelCopyTextureInfo { mip_level, ..texture.as_image_copy() }, size)
    })
}

/// Copies each layer of an array by itself. wgpu 31 panics if the layers of one copy were last
/// used in different ways, as when a pass has drawn to one face of a cube.
pub(crate) fn copy_between_textures(
    mut from: wgpu::TexelCopyTextureInfo<'_>,
    mut to: wgpu::TexelCopyTextureInfo<'_>,
    size: wgpu::Extent3d,
    encoder: &mut wgpu::CommandEncoder,
) {
    if [from, to].iter().all(|end| end.texture.dimension() == wgpu::TextureDimension::D3) {
        return encoder.copy_texture_to_texture(from, to, size);
    }
    let layer = wgpu::Extent3d { depth_or_array_layers: 1, ..size };
    for _ in 0..size.depth_or_array_layers {
        encoder.copy_texture_to_texture(from, to, layer);
        from.origin.z += 1;
        to.origin.z += 1;
    }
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

    /// A buffer's bytes from `start` on.
    pub(crate) fn slice(&self, start: u64) -> wgpu::BufferSlice<'_> {
        let Self::Buffer { buffer, offset, bytes } = self else {
            unreachable!("a plan takes vertices, indices and counts from buffers")
        };
        buffer.slice(offset + start..offset + bytes)
    }

    /// Copies all of a texture, or as much of a buffer as `self` has.
    pub fn copy_to(&self, target: &Self, encoder: &mut wgpu::CommandEncoder) {
        match (self, target) {
            (
                Self::Buffer { buffer, offset, bytes },
                Self::Buffer { buffer: to, offset: at, .. },
            ) => {
                encoder.copy_buffer_to_buffer(buffer, *offset, to, *at, *bytes);
            }
            (Self::Texture { texture, .. }, Self::Texture { texture: to, .. }) => {
                for ((from, size), (to, _)) in levels(texture).zip(levels(to)) {
                    copy_between_textures(from, to, size, encoder);
                }
            }
            _ => {}
        }
    }
}
