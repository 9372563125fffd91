//! A program of a plan as it is traced: it computes every value, and looks for no fault.

use shader_bench_record::RuntimeChecks;
use shader_bench_shader::Program;
use shader_bench_spirv::alu::Alu;
use shader_bench_spirv::graph::{Class, Kind, Update};

use crate::kernel::{Kernel, Scope};
use crate::obstacle::Result;
use crate::section::{Action, Step};
use crate::shader::Shader;

pub(super) struct Code {
    pub kernel: Kernel,
    /// For each register, the step that sets it. A constant and a phi have none.
    producers: Vec<Option<Step>>,
    /// For each register, whether it is data: a stored value is computed from it, other than by
    /// way of an address or a condition.
    pub is_data: Vec<bool>,
}

fn kind(step: &Step) -> Option<Kind> {
    match step.action {
        Action::Run(Kind::Check { .. } | Kind::Operands(_)) => None,
        Action::Run(kind) => Some(kind),
        _ => None,
    }
}

/// The shader and the code of each program.
pub(super) fn compile<'a>(
    programs: impl Iterator<Item = &'a Program>,
    checks: RuntimeChecks,
) -> Result<(Vec<Shader>, Vec<Code>)> {
    let compile = |program: &Program| {
        let shader = Shader::new(program, checks)?;
        let code = Code::new(Kernel::new(&shader.graph, program.stage, Scope::Everything));
        Ok((shader, code))
    };
    programs.map(compile).collect()
}

impl Code {
    fn new(mut kernel: Kernel) -> Self {
        kernel.pieces.fill(None);
        let mut producers = vec![None; kernel.registers];
        for section in &mut kernel.sections {
            section.steps.retain(|step| kind(step).is_some());
            for step in section.steps.iter().filter(|step| step.result != 0) {
                producers[step.result] = Some(*step);
            }
        }
        let mut code = Self { kernel, producers, is_data: Vec::new() };
        code.is_data = code.data();
        code
    }

    fn steps(&self) -> impl Iterator<Item = &Step> {
        self.kernel.sections.iter().flat_map(|section| &section.steps)
    }

    pub fn has(&self, is_wanted: impl Fn(Kind) -> bool) -> bool {
        self.steps().filter_map(kind).any(is_wanted)
    }

    /// Whether one workgroup can change what another leaves in a buffer.
    pub fn has_storage_atomics(&self) -> bool {
        self.has(|kind| {
            matches!(kind, Kind::Atomic(cell, update)
                if update != Update::Read && self.kernel.spaces[cell.space].class == Class::Storage)
        })
    }

    /// Whether a float that is converted to an integer has a part in what it stores.
    pub fn stores_fixed_point(&self) -> bool {
        let converts = |kind| matches!(kind, Kind::Compute(operation) if matches!(operation.alu, Alu::FloatToU | Alu::FloatToS));
        self.steps().any(|step| self.is_data[step.result] && kind(step).is_some_and(converts))
    }

    pub fn producer(&self, register: usize) -> Option<&Step> {
        self.producers[register].as_ref()
    }

    /// The registers of the operands, if `alu` computes a register.
    pub fn operands_of(&self, alu: Alu, register: usize) -> Option<[usize; 3]> {
        let step = self.producer(register)?;
        let is_it = matches!(kind(step), Some(Kind::Compute(operation)) if operation.alu == alu);
        is_it.then_some(step.operands)
    }

    /// The registers of the layer and of the four channels that a step stores in a texture.
    pub fn stored_texel(&self, step: &Step) -> Option<(usize, [usize; 4])> {
        let mut rest = step.operands[2];
        let mut channels = [0; 4];
        for channel in channels.iter_mut().rev() {
            [rest, *channel, _] = self.operands_of(Alu::Keep, rest)?;
        }
        Some((rest, channels))
    }

    fn data(&self) -> Vec<bool> {
        let mut sources = vec![Vec::new(); self.kernel.registers];
        let edges = self.kernel.sections.iter().flat_map(|section| &section.edges);
        for &(phi, value) in edges.flat_map(|edge| &edge.moves) {
            sources[phi].push(value);
        }
        let mut waiting = Vec::new();
        for step in self.steps() {
            let [a, b, c] = step.operands;
            match kind(step) {
                Some(Kind::Store(_) | Kind::Atomic(..)) => waiting.push(b),
                Some(Kind::Output(_)) => waiting.push(a),
                Some(Kind::Texture { is_store: true, .. }) => waiting.push(c),
                Some(Kind::Compute(operation)) if operation.alu == Alu::Select => {
                    sources[step.result].extend([b, c]);
                }
                Some(Kind::Compute(_)) => sources[step.result].extend([a, b]),
                Some(Kind::Across(_)) => sources[step.result].push(a),
                _ => {}
            }
        }
        let mut is_data = vec![false; self.kernel.registers];
        while let Some(register) = waiting.pop() {
            is_data[register] = register != 0;
            waiting.append(&mut sources[register]);
        }
        is_data
    }
}
