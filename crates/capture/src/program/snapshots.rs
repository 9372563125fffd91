//! The copies that the layer has been asked for, and the data that it has sent.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::{Arc, OnceLock};

use shader_bench_layer::protocol::{self, Dispatch, Range, Taken};

use super::kernel::{Binding, Code};
use super::shape::Shape;

/// Each takes an allocation, and a driver may allow the program and the layer only 4,096 together.
const MOST_AT_ONCE: usize = 2000;
/// A range of this size is copied once for all the dispatches of a command buffer that only read it.
const SHARED_BYTES: u64 = 1 << 20;

/// It is empty until the layer has sent the bytes.
type Contents = Arc<OnceLock<Arc<[u8]>>>;

/// A process, and one of its recordings of a command buffer.
pub(super) type RecordingId = (usize, u64);

/// The bytes of a span of one item.
#[derive(Clone)]
struct Piece {
    span: Range,
    contents: Contents,
}

/// What one dispatch found, and what it left in the bindings that it can write.
#[derive(Clone, Default)]
pub(super) struct Snapshot {
    before: Vec<Piece>,
    after: Vec<Piece>,
}

/// Lays the pieces of an item over `bytes`. None if one of them never came.
fn overlaid(mut bytes: Vec<u8>, pieces: &[Piece], item: usize) -> Option<Vec<u8>> {
    for Piece { span, contents } in pieces.iter().filter(|piece| piece.span.memory == item as u64) {
        bytes.resize(bytes.len().max(span.end() as usize), 0);
        bytes[span.offset as usize..span.end() as usize].copy_from_slice(contents.get()?);
    }
    Some(bytes)
}

impl Snapshot {
    pub fn before(&self, item: usize) -> Option<Vec<u8>> {
        overlaid(Vec::new(), &self.before, item)
    }

    pub fn after(&self, item: usize) -> Option<Vec<u8>> {
        overlaid(self.before(item)?, &self.after, item)
    }

    /// Whether the dispatch changed something, and to more than zeros.
    pub fn is_telling(&self) -> bool {
        self.after.iter().map(|piece| piece.span.memory as usize).any(|item| {
            let after = self.after(item);
            after.iter().flatten().any(|&byte| byte != 0) && after != self.before(item)
        })
    }
}

/// A snapshot whose commands are in a command buffer.
pub(super) struct Ordered {
    pub group: usize,
    pub recording: RecordingId,
    pub progress: Progress,
    snapshot: Snapshot,
    /// Where each copy goes, and its size.
    copies: Vec<(Contents, u64)>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Progress {
    Recorded,
    Submitted,
    Taken,
}

/// The large ranges that a command buffer has copied, and that nothing has written since.
#[derive(Default)]
struct Unchanged {
    stretch: u64,
    ranges: Vec<(Range, Contents)>,
}

#[derive(Default)]
pub(super) struct Snapshots {
    limit: u64,
    pub ordered: BTreeMap<u32, Ordered>,
    next_id: u32,
    unchanged: HashMap<RecordingId, Unchanged>,
    /// Equal data are held once.
    stored: HashSet<Arc<[u8]>>,
    stored_bytes: u64,
}

fn writes(code: &Code, binding: usize) -> bool {
    code.bindings.get(binding).is_some_and(Binding::is_written)
}

impl Snapshots {
    pub fn new(limit: u64) -> Self {
        Self { limit, ..Self::default() }
    }

    /// Takes note of every dispatch, after its own order. One without `code` may write anything.
    pub fn note_writes(&mut self, process: usize, dispatch: &Dispatch, code: Option<&Code>) {
        let Some(unchanged) = self.unchanged.get_mut(&(process, dispatch.recording)) else {
            return;
        };
        let Some(code) = code.filter(|_| dispatch.obstacle.is_none()) else {
            return unchanged.ranges.clear();
        };
        let written = dispatch.bound.iter().enumerate().filter(|(at, _)| writes(code, *at));
        for written in written.filter_map(|(_, bound)| bound.range) {
            unchanged.ranges.retain(|(range, _)| !range.overlaps(&written));
        }
    }

    fn has_room_for(&self, bytes: u64) -> bool {
        let size = |own: &Ordered| own.copies.iter().map(|(_, bytes)| bytes).sum::<u64>();
        let held: u64 = self.ordered.values().map(size).sum();
        let awaited = self.ordered.values().filter(|own| own.progress != Progress::Taken);
        let to_store = self.stored_bytes + awaited.map(size).sum::<u64>();
        held.max(to_store).saturating_add(bytes) <= self.limit
    }

    /// The error says why there is none.
    pub fn order(
        &mut self,
        process: usize,
        dispatch: &Dispatch,
        group: usize,
        code: &Code,
        shape: &Shape,
    ) -> Result<protocol::Snapshot, &'static str> {
        if self.ordered.len() >= MOST_AT_ONCE {
            return Err("more than 2,000 others were being copied at the time");
        }
        let recording = (process, dispatch.recording);
        let known = self.unchanged.get(&recording).filter(|own| own.stretch == dispatch.stretch);
        let mut ranges = known.map(|known| known.ranges.clone()).unwrap_or_default();
        let mut order =
            protocol::Snapshot { id: self.next_id, before: Vec::new(), after: Vec::new() };
        let mut snapshot = Snapshot::default();
        let mut copies = Vec::new();
        let mut copy = |list: &mut Vec<_>, binding: usize, span: Range| {
            let contents = Contents::default();
            list.push((binding as u32, span.bytes));
            copies.push((contents.clone(), span.bytes));
            contents
        };
        for (binding, span) in shape.covering(|_| true) {
            let large = dispatch.bound[binding].range.filter(|range| range.bytes >= SHARED_BYTES);
            let shared = ranges.iter().find(|(range, _)| Some(*range) == large);
            let shared = shared.map(|(_, contents)| contents.clone());
            let contents = shared.unwrap_or_else(|| {
                let contents = copy(&mut order.before, binding, span);
                ranges.extend(large.map(|range| (range, contents.clone())));
                contents
            });
            snapshot.before.push(Piece { span, contents });
        }
        for (binding, span) in shape.covering(|binding| writes(code, binding)) {
            snapshot.after.push(Piece { span, contents: copy(&mut order.after, binding, span) });
        }
        if !self.has_room_for(copies.iter().map(|(_, bytes)| bytes).sum()) {
            return Err("its data would have gone past --limit");
        }
        self.unchanged.insert(recording, Unchanged { stretch: dispatch.stretch, ranges });
        let progress = Progress::Recorded;
        self.ordered.insert(order.id, Ordered { group, recording, progress, snapshot, copies });
        self.next_id += 1;
        Ok(order)
    }

    /// Gives the snapshot, and its group.
    pub fn receive(&mut self, taken: Taken) -> Option<(usize, Snapshot)> {
        let ordered = self.ordered.get_mut(&taken.snapshot)?;
        ordered.progress = Progress::Taken;
        for ((place, size), bytes) in ordered.copies.iter().zip(taken.contents) {
            let known = self.stored.get(&bytes[..]).cloned();
            let bytes = known.unwrap_or_else(|| {
                let bytes = Arc::<[u8]>::from(bytes);
                self.stored_bytes += bytes.len() as u64;
                self.stored.insert(bytes.clone());
                bytes
            });
            if bytes.len() as u64 == *size {
                place.get_or_init(|| bytes);
            }
        }
        Some((ordered.group, std::mem::take(&mut ordered.snapshot)))
    }

    pub fn release(&mut self, id: u32) {
        if let Some(ordered) = self.ordered.remove(&id) {
            self.unchanged.remove(&ordered.recording);
        }
    }

    /// For a process that has ended.
    pub fn release_all_of(&mut self, process: usize) {
        self.ordered.retain(|_, ordered| ordered.recording.0 != process);
        self.unchanged.retain(|recording, _| recording.0 != process);
    }
}
