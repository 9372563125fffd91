//! Variables and the accesses to them. An invocation reads another's elements only between barriers.

use shader_bench_spirv::Id;
use spirv::{BuiltIn, Decoration, MemorySemantics, Op, Scope, StorageClass};

use crate::types::Scalar::{Float, Signed, Unsigned};
use crate::types::{FLOAT, Type, WORD};
use crate::writer::Precision::{Exact, Rounded};
use crate::writer::{Array, INVOCATIONS, Value, WORKGROUP_SIZE, Writer};

/// The buffers of group 0, in the order of their bindings.
#[derive(Clone, Copy)]
pub enum Buffer {
    Inputs,
    Outputs,
    /// Each invocation has some bytes of it, and counters that all share come after those.
    Cells,
    /// A uniform buffer of floats.
    Table,
}

const BYTES_OF_AN_INVOCATION: u32 = 32;
const FIRST_COUNTER: u32 = INVOCATIONS * BYTES_OF_AN_INVOCATION / 4;
pub const CELL_WORDS: u32 = FIRST_COUNTER + 4 * COMMUTING.len() as u32;
pub const TABLE_WORDS: u32 = 64;

/// The atomic operations that leave the same value in any order.
const COMMUTING: [Op; 9] = [
    Op::AtomicIAdd,
    Op::AtomicISub,
    Op::AtomicSMin,
    Op::AtomicUMin,
    Op::AtomicSMax,
    Op::AtomicUMax,
    Op::AtomicAnd,
    Op::AtomicOr,
    Op::AtomicXor,
];

impl Writer {
    /// A variable whose one member has the type `member`, and lies at `offset`.
    fn block(&mut self, buffer: Buffer, class: StorageClass, member: Id, offset: u32) -> [Id; 2] {
        let block = self.module.new_type(Op::TypeStruct, &[member]);
        self.module.decorate(block, Decoration::Block, &[]);
        self.module.decorate_member(block, Decoration::Offset, &[offset]);
        let variable = self.module.global(class, block, None);
        self.module.decorate(variable, Decoration::DescriptorSet, &[0]);
        self.module.decorate(variable, Decoration::Binding, &[buffer as u32]);
        [block, variable]
    }

    /// A storage buffer as an array of `element`.
    pub fn view(&mut self, buffer: Buffer, element: Type) -> Array {
        let class = StorageClass::StorageBuffer;
        let stride = element.rows * u32::from(element.scalar.bits() / 8);
        let element_id = self.module.ty(element);
        let array = self.module.new_type(Op::TypeRuntimeArray, &[element_id]);
        self.module.decorate(array, Decoration::ArrayStride, &[stride]);
        let [_, variable] = self.block(buffer, class, array, 0);
        match buffer {
            Buffer::Inputs => self.module.decorate(variable, Decoration::NonWritable, &[]),
            _ => self.module.decorate(variable, Decoration::Aliased, &[]),
        }
        Array { variable, class, element, length: BYTES_OF_AN_INVOCATION / stride }
    }

    /// Declares the arrays of the entry point, and gives every element a value.
    pub fn declare_arrays(&mut self) {
        let words = self.view(Buffer::Cells, WORD);
        let scalar = self.pick(&[Unsigned(8), Signed(16), Signed(32), Unsigned(64)]);
        let element = scalar.vector(self.pick(&[1, 2, 4]));
        let other = self.view(Buffer::Cells, element);
        self.function.arrays.extend([words, other]);

        let element = if self.one_in(2) { WORD } else { self.some_type() };
        let class =
            self.pick(&[StorageClass::Function, StorageClass::Private, StorageClass::Workgroup]);
        let length = if class == StorageClass::Workgroup { 2 } else { 4 };
        let count = if class == StorageClass::Workgroup { length * WORKGROUP_SIZE } else { length };
        let operands = [self.module.ty(element), self.word(count)];
        let ty = self.module.shared_type(Op::TypeArray, &operands);
        let zeros = self.module.constant(Op::ConstantNull, ty, &[]);
        let variable = match class {
            StorageClass::Function => self.local_variable(ty, Some(zeros)),
            StorageClass::Private => self.module.global(class, ty, Some(zeros)),
            _ => self.module.global(class, ty, None),
        };
        let array = Array { variable, class, element, length };
        for at in 0..2 {
            let index = self.splat(WORD, at);
            let pointer = self.own_element(array, index);
            let value = self.any(element);
            self.put(Op::Store, &[pointer, value.id]);
        }
        self.function.arrays.extend([array, array]);
    }

    /// A pointer to an element of the invocation that has the index `owner` in this workgroup.
    fn element(&mut self, array: Array, owner: Value, index: Value) -> Id {
        let mut path = vec![array.variable];
        let owner = match array.class {
            StorageClass::StorageBuffer => {
                path.push(self.word(0));
                self.in_dispatch(owner)
            }
            StorageClass::Workgroup => owner,
            _ => return self.chain(array.class, array.element, &[array.variable, index.id]),
        };
        let first = self.with_constant(Op::IMul, owner, array.length.into());
        path.push(self.emit(Op::IAdd, WORD, &[first.id, index.id]).id);
        self.chain(array.class, array.element, &path)
    }

    fn own_element(&mut self, array: Array, index: Value) -> Id {
        let owner = self.built_in(BuiltIn::LocalInvocationIndex, WORD);
        self.element(array, owner, index)
    }

    /// A pointer to this invocation's first word of the buffer `cells`.
    pub fn own_cell(&mut self) -> Id {
        let first = self.splat(WORD, 0);
        self.own_element(self.function.arrays[0], first)
    }

    fn some_array(&mut self, is_wanted: impl Fn(&Array) -> bool) -> Array {
        let fitting: Vec<_> = self.function.arrays.iter().copied().filter(is_wanted).collect();
        self.pick(&fitting)
    }

    /// A few loads and stores, of elements or of their components.
    pub fn accesses(&mut self) {
        let mut array = self.some_array(|_| true);
        let mut index = self.index(array.length);
        for _ in 0..3 {
            if self.one_in(2) {
                array = self.some_array(|other| other.class == array.class);
                index = self.index(array.length);
            }
            let mut pointer = self.own_element(array, index);
            let mut ty = array.element;
            if let Some((component, count)) = ty.parts().filter(|_| self.one_in(2)) {
                let path = [pointer, self.index(count).id];
                pointer = self.chain(array.class, component, &path);
                ty = component;
            }
            if self.one_in(2) {
                let value = self.any(ty);
                self.put(Op::Store, &[pointer, value.id]);
            } else {
                let value = self.emit(Op::Load, ty, &[pointer]);
                self.keep(value, Exact);
            }
        }
    }

    fn barrier(&mut self, class: StorageClass) {
        let memory = match class {
            StorageClass::Workgroup => MemorySemantics::WORKGROUP_MEMORY,
            _ => MemorySemantics::UNIFORM_MEMORY,
        };
        let scope = self.word(Scope::Workgroup as u32);
        let mut semantics = self.word((memory | MemorySemantics::ACQUIRE_RELEASE).bits());
        if self.one_in(2) {
            self.put(Op::MemoryBarrier, &[scope, semantics]);
            let usual = MemorySemantics::WORKGROUP_MEMORY | MemorySemantics::ACQUIRE_RELEASE;
            semantics = self.word(usual.bits());
        }
        self.put(Op::ControlBarrier, &[scope, scope, semantics]);
    }

    /// Reads an element of another invocation. The whole workgroup must run this.
    pub fn exchange(&mut self) {
        let array = self.some_array(is_shared);
        self.barrier(array.class);
        let owner = self.index(WORKGROUP_SIZE);
        let index = self.index(array.length);
        let pointer = self.element(array, owner, index);
        let value = self.emit(Op::Load, array.element, &[pointer]);
        self.barrier(array.class);
        self.keep(value, Exact);
    }

    /// The first operands of an atomic operation that orders nothing.
    fn relaxed(&mut self, pointer: Id) -> Vec<Id> {
        vec![pointer, self.word(Scope::Device as u32), self.word(0)]
    }

    /// An atomic operation on an invocation's own word, whose result is thus certain.
    pub fn own_atomic(&mut self) {
        let array = self.some_array(|array| array.element == WORD && is_shared(array));
        let index = self.index(array.length);
        let pointer = self.own_element(array, index);
        let mut operands = self.relaxed(pointer);
        let bare = [Op::AtomicLoad, Op::AtomicIIncrement, Op::AtomicIDecrement];
        let others = [Op::AtomicStore, Op::AtomicExchange, Op::AtomicCompareExchange];
        let op = self.pick(&[&COMMUTING[..], &bare, &others].concat());
        if op == Op::AtomicCompareExchange {
            let held = self.emit(Op::Load, WORD, &[pointer]);
            let choice = [self.condition(), held.id, self.any(WORD).id];
            let expected = self.emit(Op::Select, WORD, &choice);
            operands.extend([self.word(0), self.any(WORD).id, expected.id]);
        } else if !bare.contains(&op) {
            operands.push(self.any(WORD).id);
        }
        if op == Op::AtomicStore {
            self.put(op, &operands);
        } else {
            let found = self.emit(op, WORD, &operands);
            self.keep(found, Exact);
        }
        let left = self.emit(Op::Load, WORD, &[pointer]);
        self.keep(left, Exact);
    }

    /// An atomic operation on one of the counters that all invocations share.
    pub fn shared_atomic(&mut self) {
        let kind = self.below(COMMUTING.len() as u32);
        let index = self.index(4);
        let index = self.with_constant(Op::IAdd, index, (FIRST_COUNTER + 4 * kind).into());
        let path = [self.function.arrays[0].variable, self.word(0), index.id];
        let pointer = self.chain(StorageClass::StorageBuffer, WORD, &path);
        let mut operands = self.relaxed(pointer);
        operands.push(self.any(WORD).id);
        self.emit(COMMUTING[kind as usize], WORD, &operands);
    }

    pub fn float_atomic(&mut self) {
        let array = self.view(Buffer::Cells, FLOAT);
        let index = self.index(array.length);
        let pointer = self.own_element(array, index);
        let first = self.any(FLOAT);
        self.put(Op::Store, &[pointer, first.id]);
        let op = self.pick(&[Op::AtomicFAddEXT, Op::AtomicFMinEXT, Op::AtomicFMaxEXT]);
        let mut operands = self.relaxed(pointer);
        operands.push(self.any(FLOAT).id);
        let found = self.emit(op, FLOAT, &operands);
        self.keep(found, Exact);
        let left = self.emit(Op::Load, FLOAT, &[pointer]);
        self.keep(Value { origin: found.origin, ..left }, Rounded);
        // The sign of a zero is not defined, and other statements read the cell as an integer.
        let one = self.splat_float(FLOAT, 1.0);
        self.put(Op::Store, &[pointer, one.id]);
    }

    /// Reads a matrix of the uniform buffer, or a part of it.
    pub fn read_table(&mut self) {
        let [rows, columns] = [(); 2].map(|()| self.pick(&[2, 3, 4]));
        let mut ty = Type { scalar: Float(32), rows, columns };
        let matrix = self.module.ty(ty);
        let offset = 16 * self.below(4);
        let [block, variable] = self.block(Buffer::Table, StorageClass::Uniform, matrix, offset);
        let major = self.pick(&[Decoration::RowMajor, Decoration::ColMajor]);
        let stride = self.pick(&[16, 32]);
        self.module.decorate_member(block, major, &[]);
        self.module.decorate_member(block, Decoration::MatrixStride, &[stride]);
        let mut path = vec![variable, self.word(0)];
        while let Some((part, count)) = ty.parts().filter(|_| !self.one_in(4)) {
            path.push(self.index(count).id);
            ty = part;
        }
        let pointer = self.chain(StorageClass::Uniform, ty, &path);
        let value = self.emit(Op::Load, ty, &[pointer]);
        self.keep(value, Exact);
    }

    pub fn array_length(&mut self) {
        let array = self.some_array(|array| array.class == StorageClass::StorageBuffer);
        let length = self.emit(Op::ArrayLength, WORD, &[array.variable, 0]);
        self.keep(length, Exact);
    }
}

fn is_shared(array: &Array) -> bool {
    matches!(array.class, StorageClass::StorageBuffer | StorageClass::Workgroup)
}
