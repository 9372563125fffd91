//! Variables, and the accesses to them.

use spirv::{Decoration, MemorySemantics, Op, Scope, StorageClass};

use super::state::{Bound, Lowering, Pointer, Value};
use crate::alu::{Alu, Operation};
use crate::error::{Error, Result};
use crate::graph::{Cell, Class, Kind, NodeId, Purpose, Space, SpaceId, Update, ZERO};
use crate::types::{Form, Number, Type};
use crate::words::{Id, Instruction};

/// No GPU has more registers for one invocation.
const MAX_REGISTERS: u64 = 256;
const MAX_VARIABLE_BYTES: u64 = 1 << 18;

impl Lowering<'_> {
    pub(super) fn memory(&mut self, op: Op, item: Instruction<'_>) -> Result<bool> {
        match op {
            Op::Variable => self.variable(item)?,
            Op::AccessChain | Op::InBoundsAccessChain => {
                let mut pointer = self.pointer(item, 2)?;
                for &index in item.operands_from(3) {
                    self.step_into(&mut pointer, index)?;
                }
                self.values.insert(item.operand(1)?, Value::Pointer(pointer));
            }
            Op::Load => {
                let pointer = self.pointer(item, 2)?;
                if let Form::Opaque = pointer.ty.form {
                    self.values.insert(item.operand(1)?, Value::Pointer(pointer));
                } else {
                    let row = self.load(&pointer)?;
                    self.define(item, row)?;
                }
            }
            Op::Store => self.store(&self.pointer(item, 0)?, &self.row(item, 1)?)?,
            Op::CopyMemory => {
                let row = self.load(&self.pointer(item, 1)?)?;
                self.store(&self.pointer(item, 0)?, &row)?;
            }
            Op::ArrayLength => {
                let pointer = self.pointer(item, 2)?;
                let array = pointer.ty.part(item.operand(3)?.into())?;
                let length = self.length(
                    &array.ty,
                    pointer.space,
                    pointer.offset.wrapping_add(array.offset),
                )?;
                self.define(item, vec![length])?;
            }
            Op::ControlBarrier => self.barrier(item)?,
            Op::MemoryBarrier => self.forget_shared(Kind::Nothing),
            _ => return self.atomic(op, item),
        }
        Ok(true)
    }

    pub(super) fn variable(&mut self, item: Instruction<'_>) -> Result<()> {
        let id = item.operand(1)?;

        let Form::Pointer(ty) = self.result_type(item)?.form.clone() else {
            return Err(Error::UNFIT_OPERAND);
        };
        let is_buffer_block = self.index.decoration(ty.id, None, Decoration::BufferBlock).is_some();
        let class = match StorageClass::from_u32(item.operand(2)?).ok_or(Error::UNFIT_OPERAND)? {
            StorageClass::StorageBuffer => Class::Storage,
            StorageClass::Uniform if is_buffer_block => Class::Storage,
            StorageClass::Uniform | StorageClass::PushConstant => Class::Constant,
            StorageClass::UniformConstant => Class::Texture,
            StorageClass::Workgroup => Class::Workgroup,
            StorageClass::Function | StorageClass::Private => Class::Private,
            StorageClass::Input | StorageClass::Output => Class::Private,
            other => return Err(Error::unknown(other)),
        };
        let is_allocated =
            matches!(class, Class::Workgroup | Class::Private) && !self.is_as_written();
        if is_allocated && ty.bytes > MAX_VARIABLE_BYTES {
            return Err(Error::TooLarge);
        }
        let is_in_registers = class == Class::Private
            && ty.scalars <= MAX_REGISTERS
            && !self.assumptions.spilled.contains(&id);
        let slot =
            self.assumptions.slot(id, if is_in_registers { ty.width()?.max(1) } else { 1 })?;
        let space = (!is_in_registers).then(|| self.space(id, class, &ty, slot));
        let pointer = Pointer {
            variable: id,
            space,
            ty,
            slot,
            base: ZERO,
            offset: 0,
            bounds: Vec::new(),
            subscripts: Vec::new(),
        };
        match self.row(item, 3) {
            Ok(initial) if class == Class::Private => self.store(&pointer, &initial)?,
            _ if is_in_registers => self.store(&pointer, &vec![ZERO; pointer.ty.width()?])?,
            _ => {}
        }
        self.values.insert(id, Value::Pointer(pointer));
        Ok(())
    }

    fn space(&mut self, id: Id, class: Class, ty: &Type, slot: usize) -> SpaceId {
        *self.spaces.entry(id).or_insert_with(|| {
            let decoration = |decoration| self.index.decoration(id, None, decoration);
            let is_read_only = decoration(Decoration::NonWritable).is_some()
                || self.index.decoration(ty.id, Some(0), Decoration::NonWritable).is_some();
            if matches!(class, Class::Storage | Class::Workgroup | Class::Texture) && !is_read_only
            {
                self.shared.push(slot);
            }

            self.graph.spaces.push(Space {
                class,
                name: self.index.name(id, None),
                binding: self.index.place(id),
                bytes: ty.bytes,
            });
            self.graph.spaces.len() - 1
        })
    }

    fn length(&mut self, ty: &Type, space: Option<SpaceId>, offset: u64) -> Result<NodeId> {
        match (&ty.form, space) {
            (Form::RuntimeArray(elements), Some(space)) => {
                Ok(self.graph.leaf(Kind::Length { space, offset, stride: elements.stride.max(1) }))
            }
            _ => Ok(self.graph.constant(ty.parts().ok_or(Error::UNFIT_OPERAND)?.count)),
        }
    }

    /// One link of an access chain.
    fn step_into(&mut self, pointer: &mut Pointer, index: Id) -> Result<()> {
        let (index_type, row) = self.typed(index)?;
        let index = row[0];
        if self.is_as_written() && pointer.space.is_some() {
            return self.step_as_written(pointer, index);
        }
        let whole = pointer.ty.clone();
        if matches!(whole.form, Form::Array(_)) && whole.bytes == 0 {
            return Err(Error::Unknown("an array of textures".to_owned()));
        }
        let known = self.graph.as_constant(index);
        let is_inside =
            known.is_some_and(|known| whole.parts().is_none_or(|parts| known < parts.count));
        if !is_inside {
            let length = self.length(&whole, pointer.space, pointer.offset)?;
            let is_signed = index_type.number() == Some(Number::Signed);
            pointer.bounds.push(Bound { index, length, is_signed });
        }
        if !is_inside && pointer.space.is_none() {
            self.assumptions.have_changed |= self.assumptions.spilled.insert(pointer.variable);
        }
        let part =
            whole.part(known.filter(|_| is_inside || pointer.space.is_some()).unwrap_or(0))?;
        if let (None, Some(parts)) = (known, whole.parts()) {
            let operands = [pointer.base, index, self.graph.constant(parts.stride)];
            pointer.base = self.graph.compute(Operation::new(Alu::Offset, 64), operands);
        }
        if pointer.space.is_none() {
            pointer.slot += part.first_scalar as usize;
        }
        pointer.offset = pointer.offset.wrapping_add(part.offset);
        pointer.ty = part.ty;
        Ok(())
    }

    fn check(&mut self, pointer: &Pointer, space: SpaceId, purpose: Purpose) {
        let is_store = !matches!(purpose, Purpose::Read | Purpose::Atomic(Update::Read));
        for &Bound { index, length, is_signed } in &pointer.bounds {
            self.graph.share(Kind::Check { space, is_store, is_signed }, [index, length, ZERO]);
        }
    }

    fn cells(pointer: &Pointer, space: SpaceId) -> Result<Vec<Cell>> {
        let cell =
            |(offset, bytes)| Cell { space, offset: pointer.offset.wrapping_add(offset), bytes };
        Ok(pointer.ty.cells()?.into_iter().map(cell).collect())
    }

    /// The store that certainly set a cell last.
    fn last_store(&self, pointer: &Pointer, cell: Cell) -> Option<NodeId> {
        let recent = self.recent.get(&cell.space)?;
        let is_current = recent.last == self.slots.get(pointer.slot) && recent.base == pointer.base;
        let store = recent.by_offset.get(&cell.offset).copied().filter(|_| is_current);
        store.filter(|&store| self.graph.node(store).kind == Kind::Store(cell))
    }

    pub(super) fn load(&mut self, pointer: &Pointer) -> Result<Vec<NodeId>> {
        let Some(space) = pointer.space else {
            let slots = pointer.slot..pointer.slot + pointer.ty.width()?;
            return Ok(slots.map(|slot| self.slots.get(slot)).collect());
        };
        if self.is_as_written() {
            return self.load_as_written(pointer, space);
        }
        self.check(pointer, space, Purpose::Read);
        let operands = [pointer.base, self.slots.get(pointer.slot), ZERO];
        let load = |cell| {
            if let Some(store) = self.last_store(pointer, cell) {
                return self.graph.node(store).operands[1];
            }
            self.recent.entry(space).or_default().read_at = self.graph.last_node();
            let load = self.graph.share(Kind::Load(cell), operands);
            if self.graph.spaces[space].class == Class::Workgroup {
                self.graph.share(Kind::Watch(cell), [pointer.base, load, ZERO]);
            }
            load
        };
        Ok(Self::cells(pointer, space)?.into_iter().map(load).collect())
    }

    pub(super) fn store(&mut self, pointer: &Pointer, row: &[NodeId]) -> Result<()> {
        self.spend(row.len())?;
        if row.len() != pointer.ty.width()? {
            return Err(Error::UNFIT_OPERAND);
        }
        let Some(space) = pointer.space else {
            self.slots.set(pointer.slot, row);
            return Ok(());
        };
        if self.is_as_written() {
            self.store_as_written(pointer, space, row);
            return Ok(());
        }
        self.check(pointer, space, Purpose::Write);
        for (cell, &value) in Self::cells(pointer, space)?.into_iter().zip(row) {
            let earlier = self.last_store(pointer, cell);
            let last = self.slots.get(pointer.slot);
            let recent = self.recent.entry(space).or_default();
            if let Some(earlier) = earlier.filter(|&earlier| earlier > recent.read_at)
                && self.graph.node(earlier).block == self.graph.current
            {
                // Nothing has read it, so a compiler drops it.
                self.graph.nodes[earlier].kind = Kind::Nothing;
            }
            if (recent.last, recent.base) != (last, pointer.base) {
                recent.by_offset.clear();
            }
            let store = self.graph.push(Kind::Store(cell), [pointer.base, value, ZERO]);
            (recent.last, recent.base) = (store, pointer.base);
            recent.by_offset.insert(cell.offset, store);
            self.slots.set(pointer.slot, &[store]);
        }
        Ok(())
    }

    /// After this, memory that other invocations write must be read again.
    fn forget_shared(&mut self, kind: Kind) {
        let node = self.graph.push(kind, [ZERO; 3]);
        self.shared.iter().for_each(|&slot| self.slots.set(slot, &[node]));
    }

    fn barrier(&mut self, item: Instruction<'_>) -> Result<()> {
        let semantics = MemorySemantics::from_bits_truncate(self.constant(item, 2)? as u32);
        // Some compilers leave the ordering of memory to an instruction of its own.
        let orders = semantics.is_empty()
            || semantics.contains(MemorySemantics::WORKGROUP_MEMORY)
            || self.functions.has_memory_barrier;
        let waits = self.constant(item, 0)? != Scope::Subgroup as u64;
        self.forget_shared(Kind::Barrier { waits, orders });
        Ok(())
    }

    fn atomic(&mut self, op: Op, item: Instruction<'_>) -> Result<bool> {
        let update = match op {
            Op::AtomicLoad => Update::Read,
            Op::AtomicStore | Op::AtomicExchange => Update::Exchange,
            Op::AtomicCompareExchange | Op::AtomicCompareExchangeWeak => Update::CompareExchange,
            Op::AtomicIAdd | Op::AtomicIIncrement => Update::With(Alu::Add),
            Op::AtomicISub | Op::AtomicIDecrement => Update::With(Alu::Sub),
            Op::AtomicSMin => Update::With(Alu::SMin),
            Op::AtomicUMin => Update::With(Alu::UMin),
            Op::AtomicSMax => Update::With(Alu::SMax),
            Op::AtomicUMax => Update::With(Alu::UMax),
            Op::AtomicAnd => Update::With(Alu::And),
            Op::AtomicOr => Update::With(Alu::Or),
            Op::AtomicXor => Update::With(Alu::Xor),
            Op::AtomicFAddEXT => Update::With(Alu::FAdd),
            Op::AtomicFMinEXT => Update::With(Alu::FMin),
            Op::AtomicFMaxEXT => Update::With(Alu::FMax),
            _ => return Ok(false),
        };
        let has_result = op != Op::AtomicStore;
        let pointer = self.pointer(item, if has_result { 2 } else { 0 })?;
        let [value, expected] = match op {
            Op::AtomicLoad => [ZERO; 2],
            Op::AtomicStore => [self.scalar(item, 3)?, ZERO],
            Op::AtomicIIncrement | Op::AtomicIDecrement => [self.graph.constant(1), ZERO],
            _ if update == Update::CompareExchange => {
                [self.scalar(item, 6)?, self.scalar(item, 7)?]
            }
            _ => [self.scalar(item, 5)?, ZERO],
        };
        let space = pointer.space.ok_or(Error::UNFIT_OPERAND)?;
        if self.is_as_written() {
            let row = match op {
                Op::AtomicStore => return self.store(&pointer, &[value]).map(|()| true),
                Op::AtomicLoad => self.load(&pointer)?,
                _ => {
                    vec![self.access_as_written(&pointer, space, Purpose::Atomic(update), &[value])]
                }
            };
            return self.define(item, row).map(|()| true);
        }
        self.check(&pointer, space, Purpose::Atomic(update));
        let cell = *Self::cells(&pointer, space)?.first().ok_or(Error::UNFIT_OPERAND)?;
        let node = self.graph.push(Kind::Atomic(cell, update), [pointer.base, value, expected]);
        self.slots.set(pointer.slot, &[node]);
        if has_result {
            self.define(item, vec![node])?;
        }
        Ok(true)
    }
}
