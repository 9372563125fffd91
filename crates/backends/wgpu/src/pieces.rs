//! Moves the data of a check in pieces, on all cores.
//!
//! A driver takes about ten times as long to pin host memory as to copy through it, and the process
//! keeps what was pinned. So one small staging area serves buffers of any size.

use rayon::prelude::*;
use shader_bench_workload::NoVerdict;

use crate::device::{Gpu, PIECE_BYTES};
use crate::place::Place;

/// The bytes that one core copies at a time.
const PART_BYTES: usize = 1 << 18;

fn extend_in_parallel(all: &mut Vec<u8>, bytes: &[u8]) {
    all.reserve(bytes.len());
    let parts =
        all.spare_capacity_mut().par_chunks_mut(PART_BYTES).zip(bytes.par_chunks(PART_BYTES));
    parts.for_each(|(to, from)| {
        // SAFETY: there is room for all of `bytes`, so `to` is at least as long as `from`.
        unsafe { std::ptr::copy_nonoverlapping(from.as_ptr(), to.as_mut_ptr().cast(), from.len()) }
    });
    // SAFETY: every one of these bytes was just written.
    unsafe { all.set_len(all.len() + bytes.len()) };
}

fn length(place: &Place) -> u64 {
    match place {
        Place::Buffer { bytes, .. } => *bytes,
        Place::Texture { shape, .. } => shape.bytes(),
        Place::Sampler(_) => 0,
    }
}

/// A texture is one piece, whatever its size.
fn pieces(place: &Place) -> Vec<Place> {
    let &Place::Buffer { bytes, .. } = place else { return vec![place.clone()] };
    let starts = (0..bytes).step_by(PIECE_BYTES as usize);
    starts.map(|start| place.part(start..bytes.min(start + PIECE_BYTES))).collect()
}

impl Gpu {
    /// The write happens before the next submission at the latest.
    pub fn write_in_pieces(&self, place: &Place, bytes: &[u8]) {
        let Place::Buffer { buffer, offset, .. } = place else { return self.write(place, bytes) };
        let starts = (*offset..).step_by(PIECE_BYTES as usize);
        for (start, piece) in starts.zip(bytes.chunks(PIECE_BYTES as usize)) {
            let size = wgpu::BufferSize::new(piece.len() as u64).expect("no chunk is empty");
            if self.staged_bytes.get() + size.get() > PIECE_BYTES {
                self.flush();
            }
            self.staged_bytes.update(|staged| staged + size.get());
            let Some(mut view) = self.queue.write_buffer_with(buffer, start, size) else { return };
            let mut rest = view.slice(..);
            let mut parts = Vec::new();
            for from in piece.chunks(PART_BYTES) {
                let (part, later) = rest.split_at(from.len());
                parts.push((part, from));
                rest = later;
            }
            parts.into_par_iter().for_each(|(mut to, from)| to.copy_from_slice(from));
        }
    }

    /// Submits `encoder`, and then lends `look` each piece in order, with the index of its place.
    pub fn look_at_pieces(
        &self,
        places: &[&Place],
        encoder: wgpu::CommandEncoder,
        mut look: impl FnMut(usize, &[u8]),
    ) -> Result<(), NoVerdict> {
        let mut rounds = vec![Vec::new()];
        let mut held = 0;
        for (index, place) in places.iter().enumerate() {
            for piece in pieces(place) {
                if held > 0 && held + length(&piece) > PIECE_BYTES {
                    rounds.push(Vec::new());
                    held = 0;
                }
                held += length(&piece);
                rounds.last_mut().expect("there is a first round").push((index, piece));
            }
        }
        let encoders = std::iter::once(encoder).chain(std::iter::repeat_with(|| self.encoder()));
        rounds.iter().zip(encoders).try_for_each(|(round, mut encoder)| {
            let download = self.download(round.iter().map(|(_, piece)| piece), &mut encoder);
            self.finish(encoder);
            download.read(self, |contents| {
                round.iter().zip(contents).for_each(|((index, _), bytes)| look(*index, bytes));
            })
        })
    }

    /// Submits `encoder`, and gives what the places then hold.
    pub fn read_in_pieces(
        &self,
        places: &[&Place],
        encoder: wgpu::CommandEncoder,
    ) -> Result<Vec<Vec<u8>>, NoVerdict> {
        let empty = |place: &&Place| Vec::with_capacity(length(place) as usize);
        let mut contents = Vec::from_iter(places.iter().map(empty));
        let keep = |index: usize, bytes: &[u8]| extend_in_parallel(&mut contents[index], bytes);
        self.look_at_pieces(places, encoder, keep).map(|()| contents)
    }
}

#[cfg(test)]
mod tests {
    use shader_bench_workload::Shape;

    use super::*;
    use crate::adapter;
    use crate::memory::Usage;

    #[test]
    fn buffers_of_any_size_and_offset_come_back_whole_through_small_staging() {
        let gpu = Gpu::open(&adapter::choose(Some("llvmpipe")).unwrap()[0]).unwrap();
        let lengths = [12, 2 * PIECE_BYTES + 20, PIECE_BYTES, 4];
        let place = |bytes: u64| {
            let whole = gpu.create("data", &Shape::Buffer { bytes: bytes + 256 }, Usage::COPIES);
            whole.part(256..256 + bytes)
        };
        let places = lengths.map(place);
        let contents =
            lengths.map(|bytes| Vec::from_iter((bytes..2 * bytes).map(|at| (at % 251) as u8)));
        for (place, bytes) in places.iter().zip(&contents) {
            gpu.write_in_pieces(place, bytes);
            assert!(gpu.staged_bytes.get() <= PIECE_BYTES);
        }
        let read = gpu.read_in_pieces(&places.each_ref(), gpu.encoder()).unwrap();
        assert!(read == contents);
        assert!(gpu.staging.borrow().iter().all(|buffer| buffer.size() <= PIECE_BYTES));
    }
}
