//! What one command buffer holds.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use super::descriptors::Set;
use crate::snapshot::Snapshot;
use crate::vk::Handle;

/// What is counted each time that commands are submitted.
#[derive(Clone, Default)]
pub struct Work {
    /// The number of dispatches of each group.
    pub groups: BTreeMap<u32, u64>,
    pub draws: u64,
    pub snapshots: Vec<Arc<Snapshot>>,
}

impl Work {
    pub fn add(&mut self, other: &Self) {
        for (group, count) in &other.groups {
            *self.groups.entry(*group).or_default() += count;
        }
        self.draws += other.draws;
        self.snapshots.extend(other.snapshots.iter().cloned());
    }
}

pub struct Recording {
    pub id: u64,
    /// Rises at each command other than a dispatch that may write to a buffer.
    pub stretch: u64,
    pub pipeline: Handle,
    pub sets: HashMap<u32, Arc<Set>>,
    pub push_constants: Vec<u8>,
    pub work: Work,
}

impl Default for Recording {
    fn default() -> Self {
        static BEGUN: AtomicU64 = AtomicU64::new(0);
        Self {
            id: BEGUN.fetch_add(1, Ordering::Relaxed),
            stretch: 0,
            pipeline: 0,
            sets: HashMap::new(),
            push_constants: Vec::new(),
            work: Work::default(),
        }
    }
}

impl Recording {
    pub fn push(&mut self, offset: u32, bytes: &[u8]) {
        let range = offset as usize..offset as usize + bytes.len();
        self.push_constants.resize(self.push_constants.len().max(range.end), 0);
        self.push_constants[range].copy_from_slice(bytes);
    }
}
