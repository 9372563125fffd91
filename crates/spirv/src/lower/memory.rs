//! Variables, and the accesses to them.

use spirv::{Decoration, MemorySemantics, Op, StorageClass};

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
            Op::ControlBarrier => self.control_barrier(item)?,
            Op::MemoryBarrier => self.memory_barrier(item)?,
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
        let storage_class = StorageClass::from_u32(item.operand(2)?).ok_or(Error::UNFIT_OPERAND)?;
        let class = match storage_class {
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
        let mut slot =
            self.assumptions.slot(id, if is_in_registers { ty.width()?.max(1) } else { 1 })?;
        let mut space = None;
        if !is_in_registers {
            let found = self.space(id, class, &ty, slot);
            space = Some(found.0);
            slot = found.1;
        }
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
        let is_of_interface = matches!(storage_class, StorageClass::Input | StorageClass::Output);
        match (self.row(item, 3), space) {
            (Ok(initial), _) if class == Class::Private => self.store(&pointer, &initial)?,
            // A workgroup variable can only be initialised with zeros, which it starts with here.
            (Ok(_), Some(space)) => _ = self.written_whole.insert(space, 0),
            (_, Some(space)) if is_of_interface => _ = self.written_whole.insert(space, 0),
            (_, None) if is_of_interface => {
                self.store(&pointer, &vec![ZERO; pointer.ty.width()?])?
            }
            (_, None) => {
                let unset = self.unset(id, &pointer.ty)?;
                self.store(&pointer, &unset)?;
            }
            _ => {}
        }
        self.values.insert(id, Value::Pointer(pointer));
        Ok(())
    }

    /// The space of a variable in memory, and the slot of the last change to it. `slot` is the
    /// variable's own, which it does not use if it is another view of a known buffer.
    fn space(&mut self, id: Id, class: Class, ty: &Type, slot: usize) -> (SpaceId, usize) {
        if let Some(&known) = self.spaces.get(&id) {
            return known;
        }
        let name = self.index.name(id, None);
        let binding = self.index.place(id);
        let buffer = binding.filter(|_| class == Class::Storage);
        let found = match buffer.and_then(|buffer| self.buffers.get(&buffer)) {
            Some(&(space, slot)) => {
                // No one view's name or type stands for the buffer.
                self.graph.spaces[space].name = None;
                self.graph.spaces[space].array = None;
                (space, slot)
            }
            None => {
                let bytes = ty.bytes;
                self.graph.spaces.push(Space {
                    class,
                    name,
                    binding,
                    bytes,
                    array: ty.last_array(),
                    may_be_unwritten: false,
                });
                (self.graph.spaces.len() - 1, slot)
            }
        };
        self.buffers.extend(buffer.map(|buffer| (buffer, found)));
        self.spaces.insert(id, found);
        let is_read_only =
            |id, member| self.index.decoration(id, member, Decoration::NonWritable).is_some();
        if matches!(class, Class::Storage | Class::Workgroup | Class::Texture)
            && !is_read_only(id, None)
            && !is_read_only(ty.id, Some(0))
        {
            self.shared.push(found.1);
        }
        found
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

    /// Holds an access against its bounds, and notes whether it may find the variable unwritten.
    fn check(&mut self, pointer: &Pointer, space: SpaceId, purpose: Purpose) {
        let is_store = !matches!(purpose, Purpose::Read | Purpose::Atomic(Update::Read));
        let variable = &self.graph.spaces[space];
        if matches!(variable.class, Class::Workgroup | Class::Private) {
            let whole = self.written_whole.get(&space);
            let is_written =
                whole.is_some_and(|&block| self.graph.dominates(block, self.graph.current));
            match purpose {
                _ if is_written => {}
                Purpose::Write
                    if pointer.ty.bytes == variable.bytes && pointer.bounds.is_empty() =>
                {
                    self.written_whole.insert(space, self.graph.current);
                }
                Purpose::Write => {}
                _ => self.graph.spaces[space].may_be_unwritten = true,
            }
        }
        for &Bound { index, length, is_signed } in &pointer.bounds {
            self.graph.share(Kind::Check { space, is_store, is_signed }, [index, length, ZERO]);
        }
    }

    fn cells(pointer: &Pointer, space: SpaceId) -> Result<Vec<Cell>> {
        let cell = |(offset, scalar): (u64, &Type)| Cell {
            space,
            offset: pointer.offset.wrapping_add(offset),
            bytes: scalar.bytes as u8,
        };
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
            self.graph.share(Kind::Load(cell), operands)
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
            // Views of a buffer may have scalars of different sizes, which overlap.
            for offset in
                cell.offset.saturating_sub(7)..cell.offset.saturating_add(cell.bytes.into())
            {
                let is_overwritten = |&store: &NodeId| match self.graph.node(store).kind {
                    Kind::Store(old) => offset.saturating_add(old.bytes.into()) > cell.offset,
                    _ => true,
                };
                if recent.by_offset.get(&offset).is_some_and(is_overwritten) {
                    recent.by_offset.remove(&offset);
                }
            }
            let store = self.graph.push(Kind::Store(cell), [pointer.base, value, ZERO]);
            (recent.last, recent.base) = (store, pointer.base);
            recent.by_offset.insert(cell.offset, store);
            self.slots.set(pointer.slot, &[store]);
        }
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
        let target = if has_result { 2 } else { 0 };
        let [value, expected] = match op {
            Op::AtomicLoad => [ZERO; 2],
            Op::AtomicStore => [self.scalar(item, 3)?, ZERO],
            Op::AtomicIIncrement | Op::AtomicIDecrement => [self.graph.constant(1), ZERO],
            _ if update == Update::CompareExchange => {
                [self.scalar(item, 6)?, self.scalar(item, 7)?]
            }
            _ => [self.scalar(item, 5)?, ZERO],
        };
        if let Value::Texel(texture, at) = self.value(item.operand(target)?)? {
            let found = self.atomic_on_texel(&texture, &at, value)?;
            return if has_result {
                self.define(item, vec![found]).map(|()| true)
            } else {
                Ok(true)
            };
        }
        let pointer = self.pointer(item, target)?;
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
        let semantics = if has_result { 4 } else { 2 };
        self.fence_of_atomic(item, semantics, MemorySemantics::RELEASE)?;
        let cell = *Self::cells(&pointer, space)?.first().ok_or(Error::UNFIT_OPERAND)?;
        let node = self.graph.push(Kind::Atomic(cell, update), [pointer.base, value, expected]);
        self.slots.set(pointer.slot, &[node]);
        self.fence_of_atomic(item, semantics, MemorySemantics::ACQUIRE)?;
        if has_result {
            self.define(item, vec![node])?;
        }
        Ok(true)
    }
}
