//! What the resources hold before each step of a call.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;

use shader_bench_spirv::graph::{Class, Space};
use shader_bench_workload::{Binding, Bytes, Format, Part, PerResource, Plan, ResourceId};

use crate::kernel::Kernel;
use crate::machine::{Image, Memory};
use crate::obstacle::{Obstacle, Result};

/// Runs the call for real. It is asked only for what one step writes and a later one steers by.
pub trait Device {
    /// Runs these steps after those of the last request, or from the start if they begin at 0, and
    /// gives what `reads` then hold.
    fn run(
        &mut self,
        steps: Range<usize>,
        reads: &[ResourceId],
    ) -> std::result::Result<Vec<Vec<u8>>, String>;
}

/// Refuses every request.
#[derive(Default)]
pub struct NoDevice {
    was_asked: bool,
}

impl Device for NoDevice {
    fn run(
        &mut self,
        _: Range<usize>,
        _: &[ResourceId],
    ) -> std::result::Result<Vec<Vec<u8>>, String> {
        self.was_asked = true;
        Err("there is none".to_owned())
    }
}

impl NoDevice {
    /// For a thread that may not use the device. None if `work` turned out to need it.
    pub fn attempt<T>(work: impl FnOnce(&mut dyn Device) -> T) -> Option<T> {
        let mut device = Self::default();
        let result = work(&mut device);
        (!device.was_asked).then_some(result)
    }
}

pub(crate) struct Resources<'a> {
    pub plan: &'a Plan,
    device: &'a mut dyn Device,
    /// Empty for zeros.
    contents: PerResource<Bytes>,
    /// Whether a step has written it since.
    pub is_stale: PerResource<bool>,
    /// The steps that the device has run.
    done: usize,
}

pub(crate) fn binding_of<'a>(space: &Space, bindings: &'a [Binding]) -> Option<&'a Binding> {
    bindings.iter().find(|binding| Some((binding.group, binding.binding)) == space.binding)
}

/// The resources of the spaces that `flags` marks.
pub(crate) fn marked(kernel: &Kernel, flags: &[bool], bindings: &[Binding]) -> Vec<ResourceId> {
    let spaces = kernel.spaces.iter().zip(flags).filter(|(_, is_marked)| **is_marked);
    spaces.filter_map(|(space, _)| Some(binding_of(space, bindings)?.resource)).collect()
}

/// Whether a kernel writes bytes of a buffer through one binding that it reads through another. The
/// interpreter gives each binding its own copy, and so would miss those writes.
pub(crate) fn has_aliases(kernel: &Kernel, bindings: &[Binding]) -> bool {
    let bound = |flags: &[bool]| -> Vec<_> {
        let spaces = kernel.spaces.iter().zip(flags).filter(|(_, is_marked)| **is_marked);
        spaces.filter_map(|(space, _)| binding_of(space, bindings)).collect()
    };
    let bytes = |binding: &Binding| match binding.part {
        Part::Range { offset, bytes } => offset..offset + bytes,
        Part::Whole => 0..u64::MAX,
        Part::View(_) => 0..0,
    };
    let are_aliases = |a: &Binding, b: &Binding| {
        a.resource == b.resource
            && (a.group, a.binding) != (b.group, b.binding)
            && bytes(a).start.max(bytes(b).start) < bytes(a).end.min(bytes(b).end)
    };
    let read = bound(&kernel.steers);
    bound(&kernel.is_written).iter().any(|a| read.iter().any(|b| are_aliases(a, b)))
}

impl<'a> Resources<'a> {
    pub fn new(plan: &'a Plan, first: &[(ResourceId, Bytes)], device: &'a mut dyn Device) -> Self {
        let mut contents = plan.resources.map(|_| Bytes::default());
        first.iter().for_each(|(id, bytes)| contents[*id] = bytes.clone());
        Self { plan, device, is_stale: contents.map(|_| false), contents, done: 0 }
    }

    /// Makes sure that `wanted` are as `step` finds them.
    pub fn refresh(&mut self, step: usize, wanted: &[ResourceId]) -> Result<()> {
        let stale = BTreeSet::from_iter(wanted.iter().copied().filter(|&id| self.is_stale[id]));
        let stale = Vec::from_iter(stale);
        if !stale.is_empty() {
            let read = self.device.run(self.done..step, &stale).map_err(Obstacle::Device)?;
            for (&id, bytes) in stale.iter().zip(read) {
                self.contents[id] = Arc::new(bytes);
                self.is_stale[id] = false;
            }
            self.done = step;
        }
        Ok(())
    }

    pub fn whole(&self, id: ResourceId) -> Memory {
        Memory {
            contents: self.contents[id].clone(),
            ..Memory::of(self.plan.resources[id].shape.bytes())
        }
    }

    fn bound(&self, binding: &Binding) -> Memory {
        let whole = self.whole(binding.resource);
        match (binding.part, self.plan.resources[binding.resource].shape.texture()) {
            (Part::Range { offset, bytes }, _) => Memory { start: offset, bytes, ..whole },
            (Part::View(view), Some(texture)) => {
                let Format { id, channels, number, codec } = texture.format;
                let is_first = (view.level, view.layer, texture.samples) == (0, 0, 1);
                let is_plain =
                    is_first && codec.is_none() && !id.has_srgb_suffix() && !id.is_compressed();
                let image = Image { size: texture.size_at(view.level), channels, number, is_plain };
                Memory { image: Some(image), ..whole }
            }
            _ => whole,
        }
    }

    /// One for each space.
    pub fn bind(&self, kernel: &Kernel, bindings: &[Binding], immediates: &[u8]) -> Vec<Memory> {
        let memory = |space: &Space| match binding_of(space, bindings) {
            Some(binding) => self.bound(binding),
            None if space.class == Class::Constant => Memory {
                contents: Arc::new(immediates.to_vec()),
                ..Memory::of(immediates.len() as u64)
            },
            None => Memory::default(),
        };
        kernel.spaces.iter().map(memory).collect()
    }
}
