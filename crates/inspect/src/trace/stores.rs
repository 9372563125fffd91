//! What a run has stored.

use shader_bench_workload::ResourceId;

/// A part of a call that can be run by itself: one workgroup of its last pass, or else all of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Part(pub(super) u64);

/// One scalar, at its place in a resource's contents as the host holds them.
#[derive(Clone, Copy, Debug)]
pub struct Store {
    pub(super) resource: ResourceId,
    pub address: u64,
    pub bytes: u8,
    pub(super) bits: u64,
    pub part: Part,
}

/// The last store to each address of one resource, in the order of the addresses.
#[derive(Debug, Default)]
pub struct Stores(Vec<Store>);

impl Stores {
    /// `stores` are in the order in which they were made.
    pub(super) fn of(resource: ResourceId, mut stores: Vec<Store>) -> Self {
        stores.retain(|store| store.resource == resource);
        stores.sort_by_key(|store| store.address);
        stores.dedup_by(|later, kept| {
            let is_same = later.address == kept.address;
            if is_same {
                *kept = *later;
            }
            is_same
        });
        Self(stores)
    }

    pub fn iter(&self) -> impl Iterator<Item = &Store> {
        self.0.iter()
    }

    /// The store that covers a byte.
    pub(super) fn at(&self, address: u64) -> Option<&Store> {
        let before = &self.0[..self.0.partition_point(|store| store.address <= address)];
        before.last().filter(|store| address < store.address + u64::from(store.bytes))
    }

    /// The value of `bytes` bytes, if the run stored all of them.
    pub fn bits(&self, address: u64, bytes: usize) -> Option<u64> {
        let mut bits = 0;
        let mut found = 0;
        while found < bytes as u64 {
            let store = self.at(address + found)?;
            let skipped = address + found - store.address;
            bits |= store.bits >> (8 * skipped) << (8 * found);
            found += u64::from(store.bytes) - skipped;
        }
        Some(bits & u64::MAX >> (64 - 8 * bytes))
    }
}
