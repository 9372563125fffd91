//! What the resources hold before each step of a call.

use std::ops::Range;
use std::sync::Arc;

use shader_bench_workload::{Binding, Bytes, Plan, ResourceId, Shape};

use crate::graph::{Class, Space};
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

pub(crate) struct Resources<'a> {
    pub plan: &'a Plan,
    device: &'a mut dyn Device,
    /// Empty for zeros.
    contents: Vec<Bytes>,
    /// Whether a step has written it since.
    pub is_stale: Vec<bool>,
    /// The steps that the device has run.
    done: usize,
}

pub(crate) fn binding_of<'a>(space: &Space, bindings: &'a [Binding]) -> Option<&'a Binding> {
    bindings.iter().find(|it| Some((it.group, it.binding)) == space.binding)
}

/// The resources of the spaces that `flags` marks.
pub(crate) fn marked(kernel: &Kernel, flags: &[bool], bindings: &[Binding]) -> Vec<ResourceId> {
    let spaces = kernel.spaces.iter().zip(flags).filter(|(_, is_marked)| **is_marked);
    spaces.filter_map(|(space, _)| Some(binding_of(space, bindings)?.resource)).collect()
}

impl<'a> Resources<'a> {
    pub fn new(plan: &'a Plan, first: &[(ResourceId, Bytes)], device: &'a mut dyn Device) -> Self {
        let mut contents = vec![Bytes::default(); plan.resources.len()];
        first.iter().for_each(|(id, bytes)| contents[*id] = bytes.clone());
        Self { plan, device, is_stale: vec![false; contents.len()], contents, done: 0 }
    }

    /// Makes sure that `wanted` are as `step` finds them.
    pub fn refresh(&mut self, step: usize, wanted: &[ResourceId]) -> Result<()> {
        let stale: Vec<_> =
            wanted.iter().copied().filter(|&id| std::mem::take(&mut self.is_stale[id])).collect();
        if !stale.is_empty() {
            let read = self.device.run(self.done..step, &stale).map_err(Obstacle::Device)?;
            stale.iter().zip(read).for_each(|(&id, bytes)| self.contents[id] = Arc::new(bytes));
            self.done = step;
        }
        Ok(())
    }

    pub fn whole(&self, id: ResourceId) -> Memory {
        let resource = &self.plan.resources[id];
        let image = match (&resource.shape, resource.layout.fields.first()) {
            (Shape::Texture { width, height, format, texel_bytes }, Some(field)) => Some(Image {
                size: [*width, *height, 1],
                channels: u64::from(*texel_bytes) / field.number.bytes() as u64,
                number: field.number,
                is_plain: !format.ends_with("srgb"),
            }),
            _ => None,
        };
        Memory {
            contents: self.contents[id].clone(),
            start: 0,
            bytes: resource.shape.bytes(),
            image,
        }
    }

    /// One for each space.
    pub fn bind(&self, kernel: &Kernel, bindings: &[Binding], immediates: &[u8]) -> Vec<Memory> {
        let memory = |space: &Space| match binding_of(space, bindings) {
            Some(binding) => self.whole(binding.resource),
            None if space.class == Class::Constant => Memory {
                contents: Arc::new(immediates.to_vec()),
                ..Memory::of(immediates.len() as u64)
            },
            None => Memory::default(),
        };
        kernel.spaces.iter().map(memory).collect()
    }
}
