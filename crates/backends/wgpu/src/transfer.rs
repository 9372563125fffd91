//! Bytes to and from a device.

use std::borrow::Cow;

use shader_bench_workload::{NoVerdict, Texture};

use crate::device::Gpu;
use crate::place::{Place, levels};

/// Resources on their way to the host, in staging buffers that the device keeps.
pub(crate) struct Download(Vec<Part>);

struct Part {
    staging: wgpu::Buffer,
    bytes: u64,
    /// Empty for a buffer.
    levels: Vec<Rows>,
}

/// One level of a texture in a staging buffer, whose rows are padded.
#[derive(Clone, Copy)]
struct Rows {
    offset: u64,
    bytes: u64,
    padded: u64,
    count: u64,
    in_an_image: u32,
}

impl Rows {
    fn of(shape: &Texture) -> Vec<Self> {
        let level = |end: &mut u64, level| {
            let [across, down, _] = shape.blocks_of(shape.size_at(level));
            let bytes = u64::from(across) * shape.format.texel_bytes();
            let padded = bytes.next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT.into());
            let count = shape.bytes_at(level) / bytes;
            let rows = Self { offset: *end, bytes, padded, count, in_an_image: down };
            *end = rows.end();
            Some(rows)
        };
        (0..shape.levels).scan(0, level).collect()
    }

    fn end(&self) -> u64 {
        self.offset + self.padded * self.count
    }
}

fn laid_out(offset: u64, row_bytes: u64, rows_per_image: u32) -> wgpu::TexelCopyBufferLayout {
    wgpu::TexelCopyBufferLayout {
        offset,
        bytes_per_row: Some(row_bytes as u32),
        rows_per_image: Some(rows_per_image),
    }
}

impl Gpu {
    /// The write happens before the next submission.
    pub fn write(&self, place: &Place, mut bytes: &[u8]) {
        match place {
            Place::Buffer { buffer, offset, .. } => self.queue.write_buffer(buffer, *offset, bytes),
            Place::Texture { texture, shape } => {
                let proxy = (!shape.is_copyable()).then(|| self.proxy(texture, shape));
                for ((level, size), rows) in
                    levels(proxy.as_ref().unwrap_or(texture)).zip(Rows::of(shape))
                {
                    let (own, rest) = bytes.split_at((rows.bytes * rows.count) as usize);
                    self.queue.write_texture(
                        level,
                        own,
                        laid_out(0, rows.bytes, rows.in_an_image),
                        size,
                    );
                    bytes = rest;
                }
                proxy.inspect(|proxy| self.draw_from_proxy(proxy, texture, shape));
            }
            Place::Sampler(_) => {}
        }
    }

    /// wgpu would otherwise zero a resource at its first use, inside a timed submission.
    pub fn clear(&self, place: &Place, encoder: &mut wgpu::CommandEncoder) {
        match place {
            Place::Buffer { buffer, offset, bytes } => {
                encoder.clear_buffer(buffer, *offset, Some(*bytes))
            }
            Place::Texture { shape, .. } => self.write(place, &vec![0; shape.bytes() as usize]),
            Place::Sampler(_) => {}
        }
    }

    /// Returns when the writes so far are on the device.
    pub fn flush(&self) {
        self.queue.submit([]);
        self.wait();
    }

    fn staging(&self, index: usize, bytes: u64) -> wgpu::Buffer {
        let mut pool = self.staging.borrow_mut();
        if pool.get(index).is_none_or(|buffer| buffer.size() < bytes) {
            let buffer = self.buffer(
                "readback",
                bytes,
                wgpu::BufferUsages::MAP_READ | wgpu::BufferUsages::COPY_DST,
            );
            if index < pool.len() { pool[index] = buffer } else { pool.push(buffer) }
        }
        pool[index].clone()
    }

    /// Adds the copies to `encoder`. Once that has been submitted and waited for, the download can be read.
    pub fn download<'a>(
        &self,
        places: impl IntoIterator<Item = &'a Place>,
        encoder: &mut wgpu::CommandEncoder,
    ) -> Download {
        let sized = places.into_iter().map(|place| match place {
            Place::Texture { shape, .. } => {
                let levels = Rows::of(shape);
                (place, levels.last().map_or(0, Rows::end), levels)
            }
            Place::Buffer { bytes, .. } => (place, *bytes, Vec::new()),
            Place::Sampler(_) => unreachable!("a sampler is scratch, and scratch is not read"),
        });
        // Largest first, so that the pool holds one large buffer and not one at each position.
        let mut sized: Vec<_> = sized.enumerate().collect();
        sized.sort_by_key(|(_, (_, bytes, _))| std::cmp::Reverse(*bytes));
        let mut parts = Vec::new();
        for (index, (position, (place, bytes, rows))) in sized.into_iter().enumerate() {
            let staging = self.staging(index, bytes);
            match place {
                Place::Texture { texture, shape } => {
                    let proxy =
                        (!shape.is_copyable()).then(|| self.draw_to_proxy(texture, shape, encoder));
                    for ((level, size), rows) in
                        levels(proxy.as_ref().unwrap_or(texture)).zip(&rows)
                    {
                        let layout = laid_out(rows.offset, rows.padded, rows.in_an_image);
                        encoder.copy_texture_to_buffer(
                            level,
                            wgpu::TexelCopyBufferInfo { buffer: &staging, layout },
                            size,
                        );
                    }
                }
                _ => place
                    .copy_to(&Place::Buffer { buffer: staging.clone(), offset: 0, bytes }, encoder),
            }
            encoder.map_buffer_on_submit(&staging, wgpu::MapMode::Read, ..bytes, drop);
            parts.push((position, Part { staging, bytes, levels: rows }));
        }
        parts.sort_by_key(|(position, _)| *position);
        Download(parts.into_iter().map(|(_, part)| part).collect())
    }
}

impl Download {
    /// For when nobody will look at the contents.
    pub fn discard(self) {
        self.0.iter().for_each(|part| part.staging.unmap());
    }

    /// Lends `look` the contents, in the order of the places.
    pub fn read<T>(self, gpu: &Gpu, look: impl FnOnce(&[&[u8]]) -> T) -> Result<T, NoVerdict> {
        let views: Result<Vec<_>, _> =
            self.0.iter().map(|part| part.staging.get_mapped_range(..part.bytes)).collect();
        let views = gpu
            .validated()
            .and(views.map_err(|error| NoVerdict::failed(format!("the readback failed: {error}"))));
        // A buffer in an unknown state is of no use to the next readback.
        let views = views.inspect_err(|_| gpu.staging.borrow_mut().clear())?;
        let contents = self.0.iter().zip(&views).map(|(part, view)| {
            if part.levels.iter().all(|rows| rows.bytes == rows.padded) {
                return Cow::Borrowed(&view[..]);
            }
            let rows = part.levels.iter().flat_map(|rows| {
                let own =
                    view[rows.offset as usize..rows.end() as usize].chunks(rows.padded as usize);
                own.map(|row| &row[..rows.bytes as usize])
            });
            Cow::Owned(rows.collect::<Vec<_>>().concat())
        });
        let contents: Vec<_> = contents.collect();
        let result = look(&contents.iter().map(|bytes| &**bytes).collect::<Vec<_>>());
        drop(contents);
        drop(views);
        self.0.iter().for_each(|part| part.staging.unmap());
        Ok(result)
    }
}
