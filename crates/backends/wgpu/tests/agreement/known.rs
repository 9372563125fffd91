//! The instructions that the interpreter knows, found by offering it each one.

use std::collections::BTreeSet;

use shader_bench_spirv::graph::Style;
use shader_bench_spirv::{Error, Functions, Index, lower};
use spirv::{GlslStd450Op, Op};

use crate::module::{GLSL, Instruction};
use crate::types::Scalar;
use crate::writer::{Operands, Writer};

/// Lowers a module that has the instruction, with `count` operands that are vectors of `rows`.
/// Those will seldom fit it, but only an instruction that is not known is refused by its name.
fn is_refused(instruction: Instruction, count: usize, rows: u32) -> bool {
    let mut writer = Writer::new(0, Operands::Plain);
    let ty = Scalar::Float(32).vector(rows);
    let operand = writer.splat(ty, 0).id;
    let [main, label, result] = [(); 3].map(|()| writer.module.id());
    let (op, head, name) = match instruction {
        Instruction::Core(op) => (op, Vec::new(), format!("`{op:?}`")),
        Instruction::Glsl(function) => {
            (Op::ExtInst, vec![GLSL, function as u32], format!("`{function:?}`"))
        }
    };
    let first = if op.is_type() { vec![result] } else { vec![writer.module.ty(ty), result] };
    let operands = [first, head, vec![operand; count]].concat();
    let mut module = writer.module;
    module.functions.put(Op::Function, &[0, main, 0, 0]);
    module.functions.put(Op::Label, &[label]);
    let is_declaration = op.is_type() || op.is_constant();
    (if is_declaration { &mut module.declarations } else { &mut module.functions })
        .put(op, &operands);
    module.functions.put(Op::FunctionEnd, &[]);

    let words = module.finish(main, [1; 3]);
    let lowered = Index::new(&words)
        .and_then(|index| lower(&index, &Functions::new(&index)?, main, Style::Compiled));
    lowered.err() == Some(Error::Unknown(name))
}

pub fn known_instructions() -> BTreeSet<Instruction> {
    let core = (0..=u16::MAX.into()).filter_map(Op::from_u32).map(Instruction::Core);
    let functions = (0..256).filter_map(GlslStd450Op::from_u32).map(Instruction::Glsl);
    let is_known = |&instruction: &Instruction| {
        (1..=3).any(|count| [1, 3, 4].into_iter().any(|rows| !is_refused(instruction, count, rows)))
    };
    core.chain(functions).filter(is_known).collect()
}

pub fn instructions_of(words: &[u32]) -> impl Iterator<Item = Instruction> {
    shader_bench_spirv::instructions(words).flat_map(|item| {
        let is_extended = item.op == Some(Op::ExtInst);
        let function = is_extended.then(|| GlslStd450Op::from_u32(item.operands[3])).flatten();
        item.op.map(Instruction::Core).into_iter().chain(function.map(Instruction::Glsl))
    })
}
