//! Barriers and fences, and the memory that they order.

use spirv::{MemorySemantics, Scope};

use super::state::Lowering;
use crate::error::Result;
use crate::graph::{Kind, Ordered, ZERO};
use crate::words::Instruction;

fn ordered(semantics: MemorySemantics) -> Ordered {
    // naga names this memory alone for `subgroupBarrier()`, which orders all that the subgroup uses.
    let is_of_subgroup = semantics.contains(MemorySemantics::SUBGROUP_MEMORY);
    Ordered {
        workgroup: is_of_subgroup || semantics.contains(MemorySemantics::WORKGROUP_MEMORY),
        storage: is_of_subgroup || semantics.contains(MemorySemantics::UNIFORM_MEMORY),
    }
}

impl Lowering<'_> {
    fn semantics(&self, item: Instruction<'_>, operand: usize) -> Result<MemorySemantics> {
        Ok(MemorySemantics::from_bits_truncate(self.constant(item, operand)? as u32))
    }

    /// After this node, memory that other invocations write must be read again.
    fn synchronise(&mut self, kind: Kind) -> Result<()> {
        self.spend(self.shared.len())?;
        let node = self.graph.push(kind, [ZERO; 3]);
        self.shared.iter().for_each(|&slot| self.slots.set(slot, &[node]));
        Ok(())
    }

    pub(super) fn control_barrier(&mut self, item: Instruction<'_>) -> Result<()> {
        let semantics = self.semantics(item, 2)?;
        let mut orders = ordered(semantics);
        // Old compilers write GLSL's `barrier()` with no semantics.
        orders.workgroup |= semantics.is_empty();
        let waits = self.constant(item, 0)? != Scope::Subgroup as u64;
        self.synchronise(Kind::Barrier { waits, orders })
    }

    pub(super) fn memory_barrier(&mut self, item: Instruction<'_>) -> Result<()> {
        self.synchronise(Kind::Fence(ordered(self.semantics(item, 1)?)))
    }

    /// An atomic operation that releases has a fence before it, and one that acquires has one after
    /// it. `operand` has its semantics, and `ordering` is one of those two.
    pub(super) fn fence_of_atomic(
        &mut self,
        item: Instruction<'_>,
        operand: usize,
        ordering: MemorySemantics,
    ) -> Result<()> {
        let semantics = self.semantics(item, operand)?;
        let orderings =
            ordering | MemorySemantics::ACQUIRE_RELEASE | MemorySemantics::SEQUENTIALLY_CONSISTENT;
        if semantics.intersects(orderings) {
            self.synchronise(Kind::Fence(ordered(semantics)))?;
        }
        Ok(())
    }
}
