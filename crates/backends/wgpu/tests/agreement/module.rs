//! Writes a compute shader as SPIR-V.

use std::collections::HashMap;

use shader_bench_spirv::Id;
use spirv::{
    AddressingModel, Capability, Decoration, ExecutionMode, ExecutionModel, GlslStd450Op,
    MemoryModel, Op, StorageClass,
};

use crate::types::{Scalar, Type};

/// The id of the instruction set `GLSL.std.450`.
pub const GLSL: Id = 1;
/// The id of the source file's name.
pub const FILE: Id = 2;
const VERSION_1_5: u32 = 0x0001_0500;
const EXTENSIONS: [&str; 5] = [
    "SPV_KHR_integer_dot_product",
    "SPV_KHR_shader_ballot",
    "SPV_KHR_subgroup_vote",
    "SPV_EXT_shader_atomic_float_add",
    "SPV_EXT_shader_atomic_float_min_max",
];
const CAPABILITIES: [Capability; 22] = [
    Capability::Shader,
    Capability::Int8,
    Capability::Int16,
    Capability::Int64,
    Capability::Float16,
    Capability::Float64,
    Capability::StorageBuffer8BitAccess,
    Capability::StorageBuffer16BitAccess,
    Capability::DotProduct,
    Capability::DotProductInputAll,
    Capability::DotProductInput4x8Bit,
    Capability::DotProductInput4x8BitPacked,
    Capability::AtomicFloat32AddEXT,
    Capability::AtomicFloat32MinMaxEXT,
    Capability::GroupNonUniformVote,
    Capability::GroupNonUniformArithmetic,
    Capability::GroupNonUniformBallot,
    Capability::GroupNonUniformShuffle,
    Capability::GroupNonUniformShuffleRelative,
    Capability::GroupNonUniformQuad,
    Capability::SubgroupBallotKHR,
    Capability::SubgroupVoteKHR,
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Instruction {
    Core(Op),
    Glsl(GlslStd450Op),
}

/// Instructions, as words.
#[derive(Default)]
pub struct Code(pub Vec<u32>);

impl Code {
    pub fn put(&mut self, op: Op, operands: &[u32]) {
        self.0.push((operands.len() as u32 + 1) << 16 | op as u32);
        self.0.extend(operands);
    }
}

fn string(text: &str) -> Vec<u32> {
    let mut bytes = text.as_bytes().to_vec();
    bytes.resize(text.len() / 4 * 4 + 4, 0);
    bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect()
}

#[derive(Default)]
pub struct Module {
    ids_taken: u32,
    decorations: Code,
    pub declarations: Code,
    pub functions: Code,
    /// The types and constants that are declared only once.
    known: HashMap<(Op, Vec<u32>), Id>,
    globals: Vec<Id>,
}

impl Module {
    pub fn id(&mut self) -> Id {
        self.ids_taken += 1;
        FILE + self.ids_taken
    }

    /// A type that is like no other, and so can have decorations of its own.
    pub fn new_type(&mut self, op: Op, operands: &[u32]) -> Id {
        let id = self.id();
        self.declarations.put(op, &[&[id], operands].concat());
        id
    }

    pub fn shared_type(&mut self, op: Op, operands: &[u32]) -> Id {
        let key = (op, operands.to_vec());
        let id = self.known.get(&key).copied().unwrap_or_else(|| self.new_type(op, operands));
        self.known.insert(key, id);
        id
    }

    pub fn ty(&mut self, ty: Type) -> Id {
        if let Some((part, count)) = ty.parts() {
            let op = if ty.columns > 1 { Op::TypeMatrix } else { Op::TypeVector };
            let part = self.ty(part);
            return self.shared_type(op, &[part, count]);
        }
        match ty.scalar {
            Scalar::Boolean => self.shared_type(Op::TypeBool, &[]),
            Scalar::Unsigned(bits) => self.shared_type(Op::TypeInt, &[bits.into(), 0]),
            Scalar::Signed(bits) => self.shared_type(Op::TypeInt, &[bits.into(), 1]),
            Scalar::Float(bits) => self.shared_type(Op::TypeFloat, &[bits.into()]),
        }
    }

    pub fn pointer_type(&mut self, class: StorageClass, pointee: Id) -> Id {
        self.shared_type(Op::TypePointer, &[class as u32, pointee])
    }

    pub fn constant(&mut self, op: Op, ty: Id, operands: &[u32]) -> Id {
        let key = (op, [&[ty], operands].concat());
        if let Some(&id) = self.known.get(&key) {
            return id;
        }
        let id = self.id();
        self.declarations.put(op, &[&[ty, id], operands].concat());
        self.known.insert(key, id);
        id
    }

    pub fn global(&mut self, class: StorageClass, pointee: Id, initialiser: Option<Id>) -> Id {
        let ty = self.pointer_type(class, pointee);
        let id = self.id();
        let operands = [&[ty, id, class as u32], initialiser.as_slice()].concat();
        self.declarations.put(Op::Variable, &operands);
        self.globals.push(id);
        id
    }

    pub fn decorate(&mut self, id: Id, decoration: Decoration, operands: &[u32]) {
        self.decorations.put(Op::Decorate, &[&[id, decoration as u32], operands].concat());
    }

    /// Decorates the first member of a struct.
    pub fn decorate_member(&mut self, id: Id, decoration: Decoration, operands: &[u32]) {
        self.decorations.put(Op::MemberDecorate, &[&[id, 0, decoration as u32], operands].concat());
    }

    pub fn finish(self, main: Id, [x, y, z]: [u32; 3]) -> Vec<u32> {
        let mut head =
            Code(vec![spirv::MAGIC_NUMBER, VERSION_1_5, 0, FILE + self.ids_taken + 1, 0]);
        for capability in CAPABILITIES {
            head.put(Op::Capability, &[capability as u32]);
        }
        for extension in EXTENSIONS {
            head.put(Op::Extension, &string(extension));
        }
        head.put(Op::ExtInstImport, &[vec![GLSL], string("GLSL.std.450")].concat());
        head.put(Op::MemoryModel, &[AddressingModel::Logical as u32, MemoryModel::GLSL450 as u32]);
        let entry = [vec![ExecutionModel::GLCompute as u32, main], string("main"), self.globals];
        head.put(Op::EntryPoint, &entry.concat());
        head.put(Op::ExecutionMode, &[main, ExecutionMode::LocalSize as u32, x, y, z]);
        head.put(Op::String, &[vec![FILE], string("generated")].concat());
        [head.0, self.decorations.0, self.declarations.0, self.functions.0].concat()
    }
}
