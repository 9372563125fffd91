//! From SPIR-V to a [`Graph`], by the steps that every driver's compiler takes: calls are inlined,
//! variables become values, short loops are unrolled, and what is constant or repeated is folded.

mod arithmetic;
mod composites;
mod control;
mod glsl;
mod lanes;
mod memory;
mod state;
mod textures;
mod types;

use spirv::{BuiltIn, Decoration, ExecutionModel, Op, StorageClass};

use self::state::{Lessons, Lowering};
use self::types::{Form, Type};
use crate::graph::{Graph, Kind, Port, Value, ZERO};
use crate::module::{Id, Instruction, Module};
use crate::obstacle::{Obstacle, Result};

const MAX_WALKS: usize = 64;

/// The function of an entry point.
pub(crate) fn entry_point(module: &Module<'_>, model: ExecutionModel, name: &str) -> Result<Id> {
    let is_wanted = |item: &&Instruction<'_>| {
        item.op == Op::EntryPoint && item.word(0) == Ok(model as u32) && item.string(2) == name
    };
    module.preamble.iter().find(is_wanted).ok_or(Obstacle::Malformed)?.word(1)
}

pub(crate) fn lower(module: &Module<'_>, entry: Id, has_guarded_loops: bool) -> Result<Graph> {
    let mut lessons = Lessons::default();
    for _ in 0..MAX_WALKS {
        lessons.is_new = false;
        let mut lowering = Lowering::new(module, &mut lessons);
        lowering.graph.has_guarded_loops = has_guarded_loops;
        let result = lowering.entry_point(entry).map(|()| lowering.graph);
        if !lessons.is_new {
            return result;
        }
    }
    Err(Obstacle::TooLarge)
}

impl Lowering<'_> {
    fn entry_point(&mut self, entry: Id) -> Result<()> {
        for &item in &self.module.preamble {
            self.declare(item)?;
        }
        if !self.inline(entry, &[])? {
            return Ok(());
        }
        let is_output = |item: &&Instruction<'_>| {
            item.op == Op::Variable && item.word(2) == Ok(StorageClass::Output as u32)
        };
        for &item in self.module.preamble.iter().filter(is_output) {
            let pointer = self.pointer(item, 1)?;
            let ports = self.ports(item.word(1)?, &pointer.ty)?;
            for (port, value) in ports.into_iter().zip(self.load(&pointer)?) {
                self.graph.push(Kind::Output(port), [value, ZERO, ZERO]);
            }
        }
        Ok(())
    }

    fn declare(&mut self, item: Instruction<'_>) -> Result<()> {
        let row = match item.op {
            Op::TypeArray => {
                let length = self.constant(item, 2)?;
                return self.types.declare(self.module, item, length);
            }
            op if op.is_type() => return self.types.declare(self.module, item, 0),
            Op::Variable if item.word(2)? == StorageClass::Input as u32 => {
                self.variable(item)?;
                let pointer = self.pointer(item, 1)?;
                let ports = self.ports(item.word(1)?, &pointer.ty)?.into_iter();
                let row: Vec<Value> =
                    ports.map(|port| self.graph.leaf(Kind::Input(port))).collect();
                return self.store(&pointer, &row);
            }
            Op::Variable => return self.variable(item),
            Op::ConstantTrue | Op::SpecConstantTrue => vec![self.graph.constant(1)],
            Op::ConstantFalse | Op::SpecConstantFalse | Op::ConstantNull | Op::Undef => {
                vec![ZERO; self.result_type(item)?.width()?]
            }
            Op::Constant | Op::SpecConstant => {
                let bits = u64::from(item.word(2)?) | u64::from(item.word(3).unwrap_or(0)) << 32;
                vec![self.graph.constant(bits & crate::alu::ones(self.result_type(item)?.bits))]
            }
            Op::ConstantComposite | Op::SpecConstantComposite => {
                return self.instruction(Instruction { op: Op::CompositeConstruct, ..item });
            }
            Op::SpecConstantOp => {
                let op = Op::from_u32(item.word(2)?).ok_or(Obstacle::Malformed)?;
                let words = [&item.words[..2], item.from(3)].concat();
                return self.instruction(Instruction { op, words: &words, site: 0 });
            }
            op if op.is_constant() => return Err(Obstacle::unknown(op)),
            _ => return Ok(()),
        };
        self.define(item, row)
    }

    /// One for each scalar of an input or an output.
    fn ports(&self, variable: Id, ty: &Type) -> Result<Vec<Port>> {
        let parts: Vec<(_, _, &Type)> = match &ty.form {
            Form::Struct(members) => {
                (0..).zip(members).map(|(index, it)| (ty.id, Some(index), &*it.ty)).collect()
            }
            _ => vec![(variable, None, ty)],
        };
        let own = |decoration| self.module.decoration(variable, None, decoration);
        let (mut ports, mut next) = (Vec::new(), own(Decoration::Location).unwrap_or(0));
        for (id, member, ty) in parts {
            let decoration = |decoration| self.module.decoration(id, member, decoration);
            let scalars = ty.width()? as u32;
            if let Some(built_in) = decoration(Decoration::BuiltIn) {
                let built_in = BuiltIn::from_u32(built_in).ok_or(Obstacle::Malformed)?;
                ports.extend((0..scalars).map(|component| Port::BuiltIn(built_in, component)));
                continue;
            }
            let mut column = ty;
            while let (Form::Array | Form::Matrix, Some((part, ..))) = (&column.form, &column.parts)
            {
                column = part;
            }
            let (start, rows) =
                (decoration(Decoration::Location).unwrap_or(next), column.count() as u32);
            ports.extend((0..scalars).map(|at| Port::Location {
                location: start.wrapping_add(at / rows),
                component: decoration(Decoration::Component).unwrap_or(0).wrapping_add(at % rows),
                is_flat: decoration(Decoration::Flat).or(own(Decoration::Flat)).is_some(),
            }));
            next = start.wrapping_add(scalars.div_ceil(rows));
        }
        Ok(ports)
    }

    /// Any but those that end a block.
    fn instruction(&mut self, item: Instruction<'_>) -> Result<()> {
        let groups = [
            Self::memory,
            Self::arithmetic,
            Self::composite,
            Self::glsl,
            Self::across_lanes,
            Self::texture,
        ];
        for lower in groups {
            if lower(self, item)? {
                return Ok(());
            }
        }
        Err(Obstacle::unknown(item.op))
    }
}
