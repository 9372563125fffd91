//! Whether anything makes sure which of two accesses to memory comes first.

use shader_bench_spirv::Site;
use shader_bench_spirv::graph::{Class, Ordered};

use crate::lanes::LANES;

/// One invocation's use of a piece of memory.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Use {
    /// Counts the workgroups as they are run, from 1. The default stands for no use.
    pub workgroup: u32,
    /// Its index in the workgroup.
    pub invocation: u32,
    /// Counts the barriers of the workgroup that order this memory.
    pub epoch: u32,
    /// Counts the barriers of its subgroup.
    pub phase: u32,
    /// Counts the fences on storage buffers in its workgroup.
    pub fences: u32,
    pub site: Site,
}

impl Use {
    pub fn subgroup(&self) -> u32 {
        self.invocation / LANES as u32
    }
}

#[derive(Clone, Copy, Default)]
struct Workgroup {
    place: [u64; 3],
    workgroup_epoch: u32,
    storage_epoch: u32,
    /// What fences have ordered since the last barrier.
    fenced: Ordered,
    fences: u32,
    /// The fences that were followed by an atomic operation, which releases what came before them.
    released: u32,
    has_made_atomic: bool,
    /// Whether a fence has followed an atomic operation, which acquires what another released.
    has_acquired: bool,
}

/// What each workgroup so far has done to order its accesses.
#[derive(Default)]
pub(super) struct Order {
    earlier: Vec<Workgroup>,
    current: Workgroup,
}

impl Order {
    pub fn begin_workgroup(&mut self, place: [u64; 3]) {
        let next = Workgroup { place, ..Workgroup::default() };
        self.earlier.push(std::mem::replace(&mut self.current, next));
    }

    pub fn has_begun(&self, place: [u64; 3]) -> bool {
        // The first entry stands for no workgroup.
        self.earlier.iter().chain([&self.current]).skip(1).any(|workgroup| workgroup.place == place)
    }

    pub fn fence(&mut self, orders: Ordered) {
        self.current.fenced = self.current.fenced | orders;
        self.current.fences += u32::from(orders.storage);
        self.current.has_acquired |= orders.storage && self.current.has_made_atomic;
    }

    /// Some compilers leave the ordering of memory to a fence before the barrier.
    pub fn barrier(&mut self, orders: Ordered) {
        self.fence(orders);
        let ordered = std::mem::take(&mut self.current.fenced);
        self.current.workgroup_epoch += u32::from(ordered.workgroup);
        self.current.storage_epoch += u32::from(ordered.storage);
    }

    /// Whether a barrier of a subgroup orders any memory, by itself or through a fence before it.
    pub fn orders_any(&self, orders: Ordered) -> bool {
        orders | self.current.fenced != Ordered::default()
    }

    pub fn atomic_on_storage(&mut self) {
        self.current.released = self.current.fences;
        self.current.has_made_atomic = true;
    }

    /// A use by invocation 0 of the current workgroup.
    pub fn now(&self, class: Class, phase: u32, site: Site) -> Use {
        let Workgroup { workgroup_epoch, storage_epoch, fences, .. } = self.current;
        let epoch = if class == Class::Storage { storage_epoch } else { workgroup_epoch };
        Use { workgroup: self.earlier.len() as u32, invocation: 0, epoch, phase, fences, site }
    }

    fn workgroup(&self, made: &Use) -> &Workgroup {
        self.earlier.get(made.workgroup as usize).unwrap_or(&self.current)
    }

    pub fn place(&self, made: &Use) -> [u64; 3] {
        self.workgroup(made).place
    }

    /// `later` is a use by the current workgroup. An atomic operation is taken to see every earlier
    /// one, since which it would see on a GPU depends on the order of the threads.
    pub fn are_unordered(&self, class: Class, earlier: &Use, later: &Use) -> bool {
        let is_handed_over = || {
            class == Class::Storage
                && self.current.has_acquired
                && self.workgroup(earlier).released > earlier.fences
        };
        if earlier.workgroup != later.workgroup {
            // A workgroup that is run twice does not race with itself.
            return class == Class::Storage
                && earlier.workgroup > 0
                && self.place(earlier) != self.current.place
                && !is_handed_over();
        }
        let is_apart = earlier.subgroup() == later.subgroup() && earlier.phase != later.phase;
        earlier.epoch == later.epoch
            && earlier.invocation != later.invocation
            && !is_apart
            && !is_handed_over()
    }
}
