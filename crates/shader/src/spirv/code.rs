//! What an entry point and the functions it calls contain.

use std::collections::{HashMap, HashSet};

use shader_bench_record::Code;
use shader_bench_spirv::{Id, Index, Instruction};
use spirv::Op;

use super::images::ImageUse;
use crate::error::{ShaderError, malformed};
use crate::program::Access;

/// What the code does with variables.
#[derive(Default)]
pub(super) struct Usage {
    /// Every id that the code may refer to.
    pub mentioned: HashSet<Id>,
    read: HashSet<Id>,
    written: HashSet<Id>,
    /// The operands whose use is not followed, such as those of a call.
    passed_on: HashSet<Id>,
    /// The variable that each derived pointer points into.
    roots: HashMap<Id, Id>,
    pub images: ImageUse,
}

impl Usage {
    pub fn access(&self, variable: Id) -> Access {
        Access::new(self.read.contains(&variable), self.written.contains(&variable))
    }

    /// Whether [`Self::access`] is all that the code can do with a variable.
    pub fn is_traced(&self, variable: Id) -> bool {
        self.passed_on.iter().all(|pointer| *self.roots.get(pointer).unwrap_or(pointer) != variable)
    }

    fn note(&mut self, item: &Instruction<'_>) {
        self.mentioned.extend(possible_variables(item));
        let root = |position: usize| {
            let pointer = item.operands.get(position)?;
            Some(*self.roots.get(pointer).unwrap_or(pointer))
        };
        let stored = root(0);
        let operand = root(2);
        match item.op {
            Some(Op::AccessChain | Op::InBoundsAccessChain | Op::CopyObject) => {
                self.roots.extend(item.operands.get(1).copied().zip(operand));
            }
            Some(Op::Load | Op::AtomicLoad) => self.read.extend(operand),
            Some(Op::Store | Op::CopyMemory) => {
                self.written.extend(stored);
                self.passed_on.extend(item.operands.get(1));
            }
            Some(Op::AtomicStore) => self.written.extend(stored),
            Some(Op::ArrayLength) => {}
            Some(op) if is_atomic(op) => {
                self.read.extend(operand);
                self.written.extend(operand);
            }
            _ => self.passed_on.extend(possible_variables(item)),
        }
    }
}

pub(super) fn is_atomic(op: Op) -> bool {
    (Op::AtomicLoad as u32..=Op::AtomicXor as u32).contains(&(op as u32))
        || matches!(op, Op::AtomicFAddEXT | Op::AtomicFMinEXT | Op::AtomicFMaxEXT)
}

pub(super) fn walk(index: &Index<'_>, entry: Id) -> Result<(Code, Usage), ShaderError> {
    let mut code = Code::default();
    let mut usage = Usage::default();
    let mut pending = vec![entry];
    let mut called = HashSet::from([entry]);
    while let Some(function) = pending.pop() {
        let body =
            index.functions.get(&function).ok_or_else(|| malformed("a function is missing"))?;
        for item in body {
            usage.note(item);
            usage.images.note(index, item);
            tally(&mut code, item.op);
            if item.op == Some(Op::FunctionCall) && called.insert(item.operand(2)?) {
                pending.push(item.operand(2)?);
            }
        }
    }
    Ok((code, usage))
}

/// Leaves out literals, which could pass for a variable's id. An unknown instruction keeps all
/// its operands: binding a variable in vain is harmless, and leaving one unbound is not.
fn possible_variables<'a>(item: &Instruction<'a>) -> &'a [u32] {
    let range = match item.op {
        Some(Op::Load | Op::ArrayLength) => 2..3,
        Some(Op::Store | Op::CopyMemory) => 0..2,
        Some(Op::ExtInst) => 4..item.operands.len(),
        Some(
            Op::Line
            | Op::Variable
            | Op::CompositeExtract
            | Op::CompositeInsert
            | Op::VectorShuffle
            | Op::Switch
            | Op::BranchConditional
            | Op::LoopMerge
            | Op::SelectionMerge
            | Op::ImageFetch
            | Op::ImageRead
            | Op::ImageWrite
            | Op::ImageSampleExplicitLod
            | Op::ImageSampleImplicitLod,
        ) => 0..0,
        _ => 0..item.operands.len(),
    };
    item.operands.get(range).unwrap_or_default()
}

fn tally(code: &mut Code, op: Option<Op>) {
    match op {
        Some(
            Op::Line
            | Op::NoLine
            | Op::Label
            | Op::Variable
            | Op::FunctionParameter
            | Op::LoopMerge
            | Op::SelectionMerge,
        ) => return,
        Some(
            Op::Load
            | Op::ImageFetch
            | Op::ImageRead
            | Op::ImageGather
            | Op::ImageSampleExplicitLod
            | Op::ImageSampleImplicitLod,
        ) => code.loads += 1,
        Some(Op::Store | Op::ImageWrite | Op::CopyMemory) => code.stores += 1,
        Some(Op::BranchConditional | Op::Switch) => code.branches += 1,
        Some(Op::ControlBarrier | Op::MemoryBarrier) => code.barriers += 1,
        Some(op) if is_atomic(op) => code.atomics += 1,
        _ => {}
    }
    code.instructions += 1;
}
