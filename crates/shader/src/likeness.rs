//! What an entry point's code is like, whatever its functions and variables are called.

use std::collections::BTreeMap;

use shader_bench_spirv::{Instruction, instructions};
use spirv::{Decoration, Op};

use crate::file::sha256;

/// The code of one entry point, without its names and the numbers of its bindings.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Likeness {
    pub sha256: String,
    /// How often each opcode directly follows each other one.
    pub opcode_pairs: BTreeMap<[u16; 2], u32>,
}

fn only_names(instruction: &Instruction<'_>) -> bool {
    let numbers = [Decoration::Binding, Decoration::DescriptorSet].map(|kind| kind as u32);
    match instruction.op {
        Some(Op::Decorate) => instruction.operand(1).is_ok_and(|kind| numbers.contains(&kind)),
        Some(
            Op::Name
            | Op::MemberName
            | Op::String
            | Op::Source
            | Op::SourceContinued
            | Op::SourceExtension
            | Op::ModuleProcessed
            | Op::Line
            | Op::NoLine
            | Op::EntryPoint,
        ) => true,
        _ => false,
    }
}

impl Likeness {
    pub(crate) fn of(words: &[u32], entry: Option<u32>) -> Self {
        let code: Vec<_> = instructions(words).filter(|item| !only_names(item)).collect();
        let mut opcode_pairs = BTreeMap::new();
        for pair in code.windows(2) {
            *opcode_pairs.entry([pair[0].opcode, pair[1].opcode]).or_default() += 1;
        }
        let words = code.iter().flat_map(|item| {
            [u32::from(item.opcode)].into_iter().chain(item.operands.iter().copied())
        });
        let bytes: Vec<_> = words.chain(entry).flat_map(u32::to_le_bytes).collect();
        Self { sha256: sha256([bytes]), opcode_pairs }
    }
}
