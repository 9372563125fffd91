//! What a rehearsal knows of each register before anything runs.

use shader_bench_spirv::alu::Alu;
use shader_bench_spirv::graph::Kind;
use shader_bench_workload::{Layout, Number};

use super::code::Code;
use super::manner::{Manner, When};
use super::operations::gives_floats;
use crate::section::Action;

#[derive(Clone, Default)]
pub(super) struct Register {
    /// Whether a step sets it. Others are seen where they are used.
    pub has_step: bool,
    /// When it has the planted fault, if ever.
    pub fault: Option<When>,
    /// What it stores in a buffer.
    pub number: Option<Number>,
    /// Whether that is a float, and is given an integer.
    pub is_disguised: bool,
    /// The registers of the layer and the channels that it stores in a texture.
    pub texel: Vec<usize>,
}

pub(super) fn registers(
    code: &Code,
    step: usize,
    layouts: &[Option<&Layout>],
    manner: &Manner,
) -> Vec<Register> {
    let kernel = &code.unwatched;
    let steps = || kernel.sections.iter().flat_map(|section| &section.steps);
    let mut operands = vec![[0; 3]; kernel.registers];
    steps().for_each(|step| operands[step.result] = step.operands);
    let mut registers = vec![Register::default(); kernel.registers];
    for step in steps().filter(|step| step.result != 0) {
        let register = &mut registers[step.result];
        register.has_step = true;
        match step.action {
            Action::Run(Kind::Store(cell) | Kind::Atomic(cell, _)) => {
                let field = layouts[cell.space]
                    .and_then(|layout| Some(&layout.fields[layout.field_holding(cell.offset)?]));
                let number = field.map(|field| field.number);
                register.number = number.filter(|number| number.bytes() == usize::from(cell.bytes));
                let value = code.graph().node(kernel.nodes[step.operands[1]]);
                // Rounding moves the bits of a float as little in the place of an integer.
                if matches!(value.kind, Kind::Compute(own) if gives_floats(own.alu) && own.to == 32)
                    && cell.bytes == 4
                {
                    register.number = Some(Number::F32);
                }
                // Other operations on bits may well build a float.
                let is_count = matches!(value.kind, Kind::Compute(operation) if matches!(operation.alu, Alu::Add | Alu::Sub | Alu::Mul));
                register.is_disguised = is_count && number.is_some_and(Number::is_float);
            }
            Action::Run(Kind::Texture { is_store: true, .. }) => {
                let mut kept = step.operands[2];
                for _ in 0..4 {
                    register.texel.insert(0, operands[kept][1]);
                    kept = operands[kept][0];
                }
                register.texel.insert(0, kept);
            }
            _ => {}
        }
    }
    if let Manner::Planted(planted) = manner {
        for (register, &node) in registers.iter_mut().zip(&kernel.nodes) {
            register.fault = planted.nodes.get(&(step, code.is_of_vertices(), node)).cloned();
        }
    }
    registers
}
