//! The state of a program that is being generated, and the ways to add one instruction to it.

use std::collections::HashMap;

use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use shader_bench_spirv::Id;
use shader_bench_spirv::alu::{float_bits, ones, signed};
use spirv::{BuiltIn, Decoration, Op, StorageClass};

use crate::module::{Code, GLSL, Instruction, Module};
use crate::types::{Scalar, Type, WORD};

pub const WORKGROUPS: u32 = 2;
pub const WORKGROUP_SIZE: u32 = 32;
pub const INVOCATIONS: u32 = WORKGROUPS * WORKGROUP_SIZE;

#[derive(Clone, Copy, Debug)]
pub struct Value {
    pub id: Id,
    pub ty: Type,
    pub origin: Instruction,
}

/// How closely a result is defined.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Precision {
    /// Only these results become operands, so that no error grows.
    Exact,
    /// To a few units in the last place.
    Rounded,
    /// Vulkan allows far more, as for `sin`.
    Approximate,
}

/// One word that each invocation stores.
#[derive(Clone, Copy, Debug)]
pub struct Slot {
    pub value: Value,
    pub precision: Precision,
}

/// An array of which each invocation has `length` elements to itself.
#[derive(Clone, Copy)]
pub struct Array {
    pub variable: Id,
    pub class: StorageClass,
    pub element: Type,
    pub length: u32,
}

/// Which invocations certainly run a statement together.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Company {
    /// The whole workgroup.
    #[default]
    Workgroup,
    /// Those that took the same branches.
    Branch,
    /// A compiler may regroup them, as in a loop that they leave on different turns.
    Unknown,
}

/// The function that is being written.
#[derive(Default)]
pub struct Function {
    pub variables: Code,
    pub code: Code,
    /// Of the current block.
    pub label: Id,
    /// The exact values whose definitions dominate the current block.
    pub values: Vec<Value>,
    pub arrays: Vec<Array>,
    pub result: Option<Type>,
    pub company: Company,
    pub has_returned_early: bool,
    /// The branches, loops and calls around the current block.
    pub depth: u32,
}

/// Whether a compiler can see where the operands of arithmetic come from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Operands {
    Plain,
    /// For lavapipe. Mesa 22.3 folds some instructions wrongly: `unpackHalf2x16`, `packSnorm4x8`
    /// and `unpackUint4x16` of a constant, and `int64_t(x) >= 0`.
    Hidden,
}

pub struct Writer {
    pub operands: Operands,
    pub random: ChaCha8Rng,
    pub module: Module,
    pub function: Function,
    pub slots: Vec<Slot>,
    pub statements_left: u32,
    /// The variables of the buffers `inputs` and `outputs`.
    pub inputs: Id,
    pub outputs: Id,
    built_ins: HashMap<BuiltIn, Id>,
}

impl Writer {
    pub fn new(seed: u64, operands: Operands) -> Self {
        Self {
            operands,
            random: ChaCha8Rng::seed_from_u64(seed),
            module: Module::default(),
            function: Function::default(),
            slots: Vec::new(),
            statements_left: 0,
            inputs: 0,
            outputs: 0,
            built_ins: HashMap::new(),
        }
    }

    pub fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.random.random_range(0..choices.len())].clone()
    }

    pub fn below(&mut self, limit: u32) -> u32 {
        self.random.random_range(0..limit)
    }

    pub fn one_in(&mut self, count: u32) -> bool {
        self.below(count) == 0
    }

    /// An instruction without a result.
    pub fn put(&mut self, op: Op, operands: &[u32]) {
        self.function.code.put(op, operands);
    }

    /// An instruction whose result is a pointer, a struct or an array.
    pub fn emit_as(&mut self, op: Op, ty: Id, operands: &[u32]) -> Id {
        let id = self.module.id();
        self.put(op, &[&[ty, id], operands].concat());
        id
    }

    pub fn apply_as(&mut self, instruction: Instruction, ty: Id, operands: &[u32]) -> Id {
        match instruction {
            Instruction::Core(op) => self.emit_as(op, ty, operands),
            Instruction::Glsl(function) => {
                self.emit_as(Op::ExtInst, ty, &[&[GLSL, function as u32], operands].concat())
            }
        }
    }

    pub fn apply(&mut self, origin: Instruction, ty: Type, operands: &[u32]) -> Value {
        let type_id = self.module.ty(ty);
        Value { id: self.apply_as(origin, type_id, operands), ty, origin }
    }

    pub fn emit(&mut self, op: Op, ty: Type, operands: &[u32]) -> Value {
        self.apply(Instruction::Core(op), ty, operands)
    }

    pub fn declare(&mut self, op: Op, ty: Type, operands: &[u32]) -> Value {
        let type_id = self.module.ty(ty);
        Value { id: self.module.constant(op, type_id, operands), ty, origin: Instruction::Core(op) }
    }

    /// The words by which a number is written in a module.
    pub fn literal(scalar: Scalar, bits: u64) -> Vec<u32> {
        let extended = match scalar {
            Scalar::Signed(width) => signed(bits, width) as u64,
            _ => bits & ones(scalar.bits()),
        };
        [extended as u32, (extended >> 32) as u32][..scalar.bits().div_ceil(32).into()].to_vec()
    }

    /// A constant with these bits in each component.
    pub fn splat(&mut self, ty: Type, bits: u64) -> Value {
        if let Some((part, count)) = ty.parts() {
            let part = self.splat(part, bits);
            return self.declare(Op::ConstantComposite, ty, &vec![part.id; count as usize]);
        }
        match ty.scalar {
            Scalar::Boolean if bits & 1 == 0 => self.declare(Op::ConstantFalse, ty, &[]),
            Scalar::Boolean => self.declare(Op::ConstantTrue, ty, &[]),
            scalar => self.declare(Op::Constant, ty, &Self::literal(scalar, bits)),
        }
    }

    pub fn splat_float(&mut self, ty: Type, number: f64) -> Value {
        self.splat(ty, float_bits(number, ty.scalar.bits()))
    }

    pub fn word(&mut self, number: u32) -> Id {
        self.splat(WORD, number.into()).id
    }

    pub fn with_constant(&mut self, op: Op, value: Value, bits: u64) -> Value {
        let constant = self.splat(value.ty, bits);
        self.emit(op, value.ty, &[value.id, constant.id])
    }

    pub fn local_variable(&mut self, pointee: Id, initialiser: Option<Id>) -> Id {
        let class = StorageClass::Function;
        let ty = self.module.pointer_type(class, pointee);
        let id = self.module.id();
        let operands = [&[ty, id, class as u32], initialiser.as_slice()].concat();
        self.function.variables.put(Op::Variable, &operands);
        id
    }

    /// A pointer to a part of a variable.
    pub fn chain(&mut self, class: StorageClass, pointee: Type, path: &[Id]) -> Id {
        let pointee = self.module.ty(pointee);
        let ty = self.module.pointer_type(class, pointee);
        let op = self.pick(&[Op::AccessChain, Op::InBoundsAccessChain]);
        self.emit_as(op, ty, path)
    }

    pub fn built_in(&mut self, built_in: BuiltIn, ty: Type) -> Value {
        let variable = *self.built_ins.entry(built_in).or_insert_with(|| {
            let pointee = self.module.ty(ty);
            let variable = self.module.global(StorageClass::Input, pointee, None);
            self.module.decorate(variable, Decoration::BuiltIn, &[built_in as u32]);
            variable
        });
        self.emit(Op::Load, ty, &[variable])
    }

    /// The index in the dispatch of the invocation that has the index `local` in this workgroup.
    pub fn in_dispatch(&mut self, local: Value) -> Value {
        let place = self.built_in(BuiltIn::WorkgroupId, WORD.scalar.vector(3));
        let workgroup = self.emit(Op::CompositeExtract, WORD, &[place.id, 0]);
        let first = self.with_constant(Op::IMul, workgroup, WORKGROUP_SIZE.into());
        self.emit(Op::IAdd, WORD, &[first.id, local.id])
    }

    /// A pointer to this invocation's word in one row of a buffer.
    pub fn own_word(&mut self, buffer: Id, row: u32) -> Id {
        let local = self.built_in(BuiltIn::LocalInvocationIndex, WORD);
        let invocation = self.in_dispatch(local);
        let index = self.with_constant(Op::IAdd, invocation, (row * INVOCATIONS).into());
        let member = self.word(0);
        self.chain(StorageClass::StorageBuffer, WORD, &[buffer, member, index.id])
    }
}
