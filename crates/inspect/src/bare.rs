//! Runs a whole dispatch for the values that it leaves, so that a test can hold the interpreter
//! against an adapter.

use shader_bench_shader::Stage;
use shader_bench_spirv::graph::{Class, Space, Style};
use shader_bench_spirv::{Functions, Index, lower};
use shader_bench_workload::Bytes;

use crate::grid::Dispatch;
use crate::kernel::{Kernel, Scope};
use crate::machine::{Limits, Machine, Memory};
use crate::obstacle::{Obstacle, Result};
use crate::sample;

const LIMITS: Limits = Limits { effort: 1 << 25, turns: u32::MAX / 2, watched: 0 };

/// A dispatch of the first entry point of a SPIR-V module, with no plan around it.
pub struct BareDispatch<'a> {
    pub words: &'a [u32],
    pub workgroups: [u64; 3],
    pub workgroup_size: [u32; 3],
    /// A power of two, up to 32.
    pub subgroup_size: usize,
    /// What the buffer at each binding of group 0 holds at first.
    pub buffers: &'a [Bytes],
}

impl BareDispatch<'_> {
    /// Gives what the buffers hold afterwards. [`Scope::Steering`] writes only those that steer.
    pub fn run(&self, style: Style, scope: Scope) -> Result<Vec<Bytes>> {
        let index = Index::new(self.words)?;
        let entry = index.entry_points().next().ok_or(Obstacle::Malformed)?.function;
        let graph = lower(&index, &Functions::new(&index)?, entry, style)?;
        let kernel = Kernel::new(&graph, Stage::Compute, scope);

        let binding = |space: &Space| match space.binding {
            Some((0, binding)) if (binding as usize) < self.buffers.len() => Some(binding as usize),
            _ => None,
        };
        let memory = |contents: &Bytes| Memory {
            contents: contents.clone(),
            ..Memory::of(contents.len() as u64)
        };
        let bound = |space| binding(space).map(|at| memory(&self.buffers[at])).unwrap_or_default();
        let memories: Vec<_> = kernel.spaces.iter().map(bound).collect();
        let grid = Dispatch::new(self.workgroups, self.workgroup_size, self.subgroup_size);
        let mut machine = Machine::new(&kernel, &grid, &memories, LIMITS);
        for index in 0..self.workgroups.iter().product() {
            machine.run(sample::place(index, self.workgroups))?;
        }

        let mut buffers = self.buffers.to_vec();
        for (space, memory) in kernel.spaces.iter().zip(machine.memories()) {
            if let Some(at) = binding(space).filter(|_| space.class == Class::Storage) {
                buffers[at] = memory.contents.clone();
            }
        }
        Ok(buffers)
    }
}
