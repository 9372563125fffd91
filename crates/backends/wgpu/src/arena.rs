//! The memory in which builds are timed on one device.
//!
//! An allocation adds an offset of its own to every time taken on it. So all builds, and all the
//! alternatives of a group, take turns on the same slots, at offsets drawn anew for each visit.
//! Each build's contents wait in masters, and are copied in when its turn comes.

use std::collections::HashMap;
use std::sync::Arc;

use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use shader_bench_runner::ContestantSpec;
use shader_bench_workload::{Bytes, PerResource, Plan, ResourceId, Role, Shape};

use crate::device::Gpu;
use crate::devices::GpuId;
use crate::memory::Usage;
use crate::place::Place;

const MAX_PAD_BYTES: u64 = 16 << 20;
/// For small buffers, which may be many, and on a software renderer, whose pads are host memory.
const SMALL_PAD_BYTES: u64 = 64 << 10;
const PAD_STEP_BYTES: u64 = 256;

struct Slot {
    whole: Place,
    /// How many offsets there are to draw from.
    positions: u64,
    offset: u64,
    /// The address of the contents that an input's slot holds now.
    holds: Option<usize>,
}

/// Host memory has its offsets too, so the builds also share what they pack into and read back to.
#[derive(Default)]
pub(crate) struct HostMemory {
    pub staging: Vec<u8>,
    pub outputs: Vec<Vec<u8>>,
}

pub(crate) struct Arena {
    pub gpu: GpuId,
    pub host: HostMemory,
    slots: Vec<Slot>,
    /// By the address of each plan, which is kept: the slot of each of its resources.
    assigned: HashMap<*const Plan, (Arc<Plan>, PerResource<usize>)>,
    /// By the address of their contents, which are kept so that no other takes it.
    masters: HashMap<usize, (Bytes, Place)>,
}

fn address(contents: &Bytes) -> usize {
    Arc::as_ptr(contents).addr()
}

/// For each plan, the name of each resource's slot. A resource that all plans have goes by its own
/// name. The rest, and all scratch, pair up by size and order of use, so that what a build calls
/// its scratch changes nothing. Buffers share a slot whatever their size; others must be alike.
fn slot_names(plans: &[Arc<Plan>]) -> Vec<PerResource<String>> {
    let mut sharers = HashMap::<&str, usize>::new();
    for resource in plans
        .iter()
        .flat_map(|plan| &plan.resources)
        .filter(|resource| resource.role != Role::Scratch)
    {
        *sharers.entry(&resource.name).or_default() += 1;
    }
    let names = |plan: &Arc<Plan>| {
        let mut order: Vec<_> = plan.resources.ids().collect();
        order.sort_by_key(|&id| std::cmp::Reverse(plan.resources[id].shape.bytes()));
        let mut names = plan.resources.map(|_| String::new());
        let mut taken = HashMap::<String, usize>::new();
        for id in order {
            let resource = &plan.resources[id];
            let class = match &resource.shape {
                Shape::Buffer { .. } => String::new(),
                shape => format!(" {shape:?}"),
            };
            names[id] = if resource.role != Role::Scratch && sharers[&*resource.name] == plans.len()
            {
                format!("{}{class}", resource.name)
            } else {
                format!(
                    "#{}{class}",
                    taken.entry(class.clone()).and_modify(|count| *count += 1).or_default()
                )
            };
        }
        names
    };
    plans.iter().map(names).collect()
}

impl Arena {
    pub fn new(gpu: &Gpu, id: GpuId, plans: &[Arc<Plan>]) -> Self {
        let mut needs = Vec::<(String, Shape, Usage)>::new();
        let mut indexes = HashMap::new();
        let mut assigned = HashMap::new();
        for (plan, names) in plans.iter().zip(slot_names(plans)) {
            let mut own = Vec::new();
            for ((resource, usage), name) in plan
                .resources
                .iter()
                .zip(Usage::of(plan).iter().copied())
                .zip(names.iter().cloned())
            {
                let index = *indexes.entry(name).or_insert(needs.len());
                if index == needs.len() {
                    needs.push((resource.name.clone(), resource.shape.clone(), usage));
                }
                let (_, shape, all) = &mut needs[index];
                *all = all.union(usage);
                if resource.shape.bytes() > shape.bytes() {
                    *shape = resource.shape.clone();
                }
                own.push(index);
            }
            assigned.insert(Arc::as_ptr(plan), (plan.clone(), own.into_iter().collect()));
        }
        let mut encoder = gpu.encoder();
        let slot = |(name, mut shape, usage): (String, Shape, Usage)| {
            let mut positions = 1;
            // lavapipe 22.3 ignores an index buffer's offset in an indirect draw.
            let is_pinned = gpu.is_software() && usage.buffer.contains(wgpu::BufferUsages::INDEX);
            if let (Shape::Buffer { bytes }, false) = (&mut shape, is_pinned) {
                let is_large = *bytes > SMALL_PAD_BYTES && !gpu.is_software();
                let pad = if is_large { MAX_PAD_BYTES } else { SMALL_PAD_BYTES }
                    .min(gpu.device.limits().max_buffer_size - *bytes)
                    / PAD_STEP_BYTES;
                (positions, *bytes) = (pad + 1, *bytes + pad * PAD_STEP_BYTES);
            }
            let whole = gpu.create(&name, &shape, usage);
            gpu.clear(&whole, &mut encoder);
            Slot { whole, positions, offset: 0, holds: None }
        };
        let slots = needs.into_iter().map(slot).collect();
        gpu.submit(encoder);
        let mut arena =
            Self { gpu: id, host: HostMemory::default(), slots, assigned, masters: HashMap::new() };
        // A copy of the contents at the start of a slot would hide an offset that is ignored.
        arena.shuffle(0);
        arena
    }

    /// Moves every buffer. Places from before are then void.
    pub fn shuffle(&mut self, seed: u64) {
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        for slot in self.slots.iter_mut().filter(|slot| slot.positions > 1) {
            (slot.offset, slot.holds) =
                (rng.random_range(0..slot.positions) * PAD_STEP_BYTES, None);
        }
    }

    /// For when something other than [`Self::load`] writes to the slots.
    pub fn forget_contents(&mut self) {
        self.slots.iter_mut().for_each(|slot| slot.holds = None);
    }

    fn slot_of(&self, plan: &Arc<Plan>, resource: ResourceId) -> usize {
        self.assigned[&Arc::as_ptr(plan)].1[resource]
    }

    fn place(&self, plan: &Arc<Plan>, resource: ResourceId) -> Place {
        let slot = &self.slots[self.slot_of(plan, resource)];
        slot.whole.part(slot.offset..slot.offset + plan.resources[resource].shape.bytes())
    }

    pub fn places(&self, plan: &Arc<Plan>) -> PerResource<Place> {
        plan.resources.ids().map(|resource| self.place(plan, resource)).collect()
    }

    /// Adds the commands that give a build its contents.
    pub fn load(
        &mut self,
        gpu: &Gpu,
        spec: &ContestantSpec,
        what: Load,
        encoder: &mut wgpu::CommandEncoder,
    ) {
        let plan = &spec.plan;
        for (id, resource) in plan.resources.with_ids() {
            let is_reset = spec.mode.reset.covers(resource);
            let is_wanted = match what {
                Load::Everything => true,
                Load::Reset => is_reset,
                Load::Restored => resource.role.is_restored(),
            };
            if !is_wanted {
                continue;
            }
            let is_constant = resource.role == Role::Input && !is_reset;
            let place = self.place(plan, id);
            let contents = spec.contents[id].as_ref();
            let slot = self.slot_of(plan, id);
            let holds = &mut self.slots[slot].holds;
            match contents {
                Some(contents) if *holds == Some(address(contents)) && is_constant => {}
                Some(contents) => {
                    let (_, master) = self.masters.entry(address(contents)).or_insert_with(|| {
                        let master = gpu.create(&resource.name, &resource.shape, Usage::COPIES);
                        gpu.write_in_pieces(&master, contents);
                        (contents.clone(), master)
                    });
                    master.copy_to(&place, encoder);
                }
                None if resource.role == Role::Scratch => gpu.clear(&place, encoder),
                None => {}
            }
            *holds = contents.filter(|_| is_constant).map(address);
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Load {
    /// All that a build starts with.
    Everything,
    /// What is put back before each timed call.
    Reset,
    /// Only what the workload asks to be put back.
    Restored,
}
