//! From SPIR-V to a [`Graph`], by the steps that every driver's compiler takes: calls are inlined,
//! variables become values, short loops are unrolled, and what is constant or repeated is folded.

mod arithmetic;
mod as_written;
mod barriers;
mod composites;
mod control;
mod declarations;
mod glsl;
mod interface;
mod lanes;
mod memory;
mod slots;
mod state;
mod textures;

use spirv::{Op, StorageClass};

pub use self::declarations::Declarations;
use self::state::{Assumptions, Lowering};
use crate::error::{Error, Result};
use crate::functions::Functions;
use crate::graph::{Graph, Style};
use crate::index::Index;
use crate::words::{Id, Instruction};

const MAX_WALKS: usize = 64;

/// Lowers the instructions of one family. It gives false for any other.
type Group<L> = fn(&mut L, Op, Instruction<'_>) -> Result<bool>;

/// The graph of the entry point whose function is `entry`.
pub fn lower(
    index: &Index<'_>,
    functions: &Functions<'_>,
    entry: Id,
    style: Style,
) -> Result<Graph> {
    let mut assumptions = Assumptions::default();
    for _ in 0..MAX_WALKS {
        assumptions.have_changed = false;
        let mut lowering = Lowering::new(index, functions, &mut assumptions, style);
        let result = lowering.entry_point(entry).map(|()| lowering.graph);
        if !assumptions.have_changed {
            return result;
        }
    }
    Err(Error::TooLarge)
}

impl Lowering<'_> {
    fn entry_point(&mut self, entry: Id) -> Result<()> {
        for &item in &self.index.preamble {
            self.spend(0)?;
            let result = match item.op {
                Some(Op::Variable) if item.operand(2) == Ok(StorageClass::Input as u32) => {
                    self.input(item)
                }
                Some(Op::Variable) => self.variable(item),
                _ => self.declare(item),
            };
            result.or_else(|why| self.pass_over(item, why))?;
        }
        if self.inline(entry, &[])? { self.outputs() } else { Ok(()) }
    }

    /// Any but those that end a block.
    fn instruction(&mut self, item: Instruction<'_>) -> Result<()> {
        let op = item.known_op()?;
        let groups: &[Group<Self>] = if self.is_as_written() {
            &[Self::as_written, Self::memory, Self::arithmetic, Self::composite]
        } else {
            &[
                Self::memory,
                Self::arithmetic,
                Self::composite,
                Self::glsl,
                Self::across_lanes,
                Self::texture,
            ]
        };
        for lower in groups {
            if lower(self, op, item)? {
                return Ok(());
            }
        }
        Err(Error::unknown(op))
    }
}
