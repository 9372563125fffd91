//! A plan's copies and clears as commands.

use shader_bench_workload::{Extent, PerResource, Site, Transfer};

use crate::place::{Place, copy_between_textures};

enum End<'a> {
    Buffer(wgpu::TexelCopyBufferInfo<'a>),
    Texture(wgpu::TexelCopyTextureInfo<'a>),
}

fn end(site: Site, places: &PerResource<Place>) -> End<'_> {
    match &places[site.resource] {
        Place::Buffer { buffer, offset, .. } => {
            let layout = wgpu::TexelCopyBufferLayout {
                offset: offset + site.offset,
                bytes_per_row: Some(site.bytes_per_row),
                rows_per_image: Some(site.rows_per_image),
            };
            End::Buffer(wgpu::TexelCopyBufferInfo { buffer, layout })
        }
        Place::Texture { texture, .. } => {
            let [x, y, z] = site.origin;
            End::Texture(wgpu::TexelCopyTextureInfo {
                mip_level: site.level,
                origin: wgpu::Origin3d { x, y, z },
                ..texture.as_image_copy()
            })
        }
        Place::Sampler(_) => unreachable!("a plan copies only buffers and textures"),
    }
}

pub(crate) fn encode(
    transfer: &Transfer,
    places: &PerResource<Place>,
    encoder: &mut wgpu::CommandEncoder,
) {
    let from = transfer.from.map(|site| end(site, places));
    match (transfer.extent, from, end(transfer.to, places)) {
        (Extent::Bytes(bytes), None, End::Buffer(to)) => {
            encoder.clear_buffer(to.buffer, to.layout.offset, Some(bytes));
        }
        (Extent::Bytes(bytes), Some(End::Buffer(from)), End::Buffer(to)) => {
            let [start, at] = [from.layout.offset, to.layout.offset];
            encoder.copy_buffer_to_buffer(from.buffer, start, to.buffer, at, bytes);
        }
        (Extent::Texels([width, height, depth_or_array_layers]), Some(from), to) => {
            let size = wgpu::Extent3d { width, height, depth_or_array_layers };
            match (from, to) {
                (End::Texture(from), End::Texture(to)) => {
                    copy_between_textures(from, to, size, encoder);
                }
                (End::Texture(from), End::Buffer(to)) => {
                    encoder.copy_texture_to_buffer(from, to, size);
                }
                (End::Buffer(from), End::Texture(to)) => {
                    encoder.copy_buffer_to_texture(from, to, size);
                }
                (End::Buffer(_), End::Buffer(_)) => unreachable!("texels have a texture"),
            }
        }
        _ => unreachable!("a plan counts bytes between buffers, and clears no texture"),
    }
}
