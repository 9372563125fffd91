//! What one call can leave for the next one to read.

use std::collections::{BTreeSet, HashSet};

use shader_bench_shader::{Access, Slot, Variable};

use crate::binding::{Binding, Part};
use crate::draw::{Draw, Image};
use crate::plan::{Groups, Plan, Resource, Shape, Step};
use crate::resource_id::ResourceId;
use crate::texture::TextureKind;

/// The most that a shader can do with a variable.
fn possible_access(variable: &Variable) -> Access {
    match variable.slot {
        Slot::Storage { writable: true, .. } | Slot::StorageTexture { .. }
            if !variable.is_traced =>
        {
            Access::ReadWrite
        }
        Slot::Storage { writable: true, .. } => variable.access,
        Slot::StorageTexture { access, .. } => access,
        _ => Access::Read,
    }
}

/// What the steps of a call have done so far.
#[derive(Default)]
struct Traffic {
    /// The resources that were read where they may still have held an earlier call's contents.
    read: BTreeSet<ResourceId>,
    written: HashSet<ResourceId>,
    /// The images that a render pass has cleared or resolved to. Nothing earlier is left in those.
    replaced: HashSet<Image>,
}

impl Traffic {
    fn is_replaced(&self, plan: &Plan, binding: &Binding) -> bool {
        let Part::View(view) = binding.part else { return false };
        let resource = binding.resource;
        let has_level = |level| {
            (view.layer..view.layer + view.layers)
                .all(|layer| self.replaced.contains(&Image { resource, level, layer }))
        };
        // A view of a volume counts one layer, however many slices it has.
        plan.texture(resource).kind != TextureKind::Volume
            && (view.level..view.level + view.levels).all(has_level)
    }

    fn add_bindings(&mut self, plan: &Plan, step: &Step) {
        let programs = step.programs().into_iter().map(|index| &plan.programs[index]);
        let variables = programs.flat_map(|program| &program.variables);
        for variable in variables.filter(|variable| variable.used) {
            let access = possible_access(variable);
            let is_its_binding = |binding: &&Binding| {
                (binding.group, binding.binding) == (variable.group, variable.binding)
            };
            for binding in step.bindings().iter().filter(is_its_binding) {
                if access != Access::Write && !self.is_replaced(plan, binding) {
                    self.read.insert(binding.resource);
                }
                if access != Access::Read {
                    self.written.insert(binding.resource);
                }
            }
        }
    }

    /// A target that is not cleared counts as read, since blending and the depth test read it.
    fn add_draw(&mut self, draw: &Draw) {
        self.read.extend(draw.buffers());
        self.written.extend(draw.pass.images().map(|image| image.resource));
        if draw.continues {
            return;
        }
        for target in draw.pass.colours.iter().flatten().chain(&draw.pass.depth) {
            if target.clear.is_some() {
                self.replaced.insert(target.image);
            } else if !self.replaced.contains(&target.image) {
                self.read.insert(target.image.resource);
            }
            self.replaced.extend(target.resolve);
        }
    }

    fn add_step(&mut self, plan: &Plan, step: &Step) {
        self.add_bindings(plan, step);
        match *step {
            Step::Dispatch { groups: Groups::Direct(_), .. } => {}
            Step::Dispatch { groups: Groups::Indirect { resource, .. }, .. } => {
                self.read.insert(resource);
            }
            Step::Draw(ref draw) => self.add_draw(draw),
            Step::Copy(transfer) => {
                self.read.extend(transfer.source());
                self.written.insert(transfer.to.resource);
            }
        }
    }
}

impl Plan {
    /// The resources in which a call may read what an earlier call wrote. The list errs on the long
    /// side: a shader that has a load from a buffer counts as reading all of it.
    pub fn leftovers(&self) -> Vec<ResourceId> {
        let mut traffic = Traffic::default();
        self.steps.iter().for_each(|step| traffic.add_step(self, step));
        // Builds take turns on the same memory, so what has no fill may hold another one's results.
        let is_written = |id: &ResourceId| {
            let Resource { role, shape, .. } = &self.resources[*id];
            traffic.written.contains(id)
                || !(role.is_filled() || matches!(shape, Shape::Sampler(_)))
        };
        traffic.read.iter().copied().filter(is_written).collect()
    }

    /// The size of each program's workgroup memory, where nothing zeroes it before a workgroup runs.
    pub fn unzeroed_workgroup_bytes(&self) -> impl Iterator<Item = u64> {
        let is_zeroed = self.runtime_checks.zero_workgroup_memory;
        let programs = self.programs.iter().filter(move |program| program.is_spirv() || !is_zeroed);
        programs.map(|program| program.artifact.code.workgroup_bytes).filter(|&bytes| bytes > 0)
    }
}
