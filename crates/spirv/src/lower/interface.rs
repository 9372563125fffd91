//! The inputs and outputs of a stage.

use spirv::{BuiltIn, Decoration, Op, StorageClass};

use super::state::Lowering;
use crate::error::{Error, Result};
use crate::graph::{Kind, Port, ZERO};
use crate::types::{Form, Type};
use crate::words::{Id, Instruction};

impl Lowering<'_> {
    /// Declares an input as a variable that holds the values of its ports.
    pub(super) fn input(&mut self, variable: Instruction<'_>) -> Result<()> {
        self.variable(variable)?;
        let pointer = self.pointer(variable, 1)?;
        let ports = self.ports(variable.operand(1)?, &pointer.ty)?.into_iter();
        let row: Vec<_> = ports.map(|port| self.graph.leaf(Kind::Input(port))).collect();
        self.store(&pointer, &row)
    }

    /// Hands what the output variables hold to their ports.
    pub(super) fn outputs(&mut self) -> Result<()> {
        let is_output =
            |variable: &Instruction<'_>| variable.operand(2) == Ok(StorageClass::Output as u32);
        for variable in self.index.all(Op::Variable).filter(is_output) {
            let pointer = self.pointer(variable, 1)?;
            let ports = self.ports(variable.operand(1)?, &pointer.ty)?;
            self.spend(ports.len())?;
            for (port, node) in ports.into_iter().zip(self.load(&pointer)?) {
                self.graph.push(Kind::Output(port), [node, ZERO, ZERO]);
            }
        }
        Ok(())
    }

    /// One for each scalar of an input or an output.
    fn ports(&self, variable: Id, ty: &Type) -> Result<Vec<Port>> {
        let mut ports = Vec::with_capacity(ty.width()?);
        // Each with the id and the member whose decorations describe it.
        let parts: Vec<(_, _, &Type)> = match &ty.form {
            Form::Struct(members) => {
                (0..).zip(members).map(|(at, member)| (ty.id, Some(at), &*member.ty)).collect()
            }
            _ => vec![(variable, None, ty)],
        };
        let own = |decoration| self.index.decoration(variable, None, decoration);
        let mut next = own(Decoration::Location).unwrap_or(0);
        for (id, member, ty) in parts {
            let decoration = |decoration| self.index.decoration(id, member, decoration);
            let scalars = ty.width()? as u32;
            if let Some(built_in) = decoration(Decoration::BuiltIn) {
                let built_in = BuiltIn::from_u32(built_in).ok_or(Error::UNFIT_OPERAND)?;
                ports.extend((0..scalars).map(|component| Port::BuiltIn(built_in, component)));
                continue;
            }
            let mut column = ty;
            while let Form::Array(parts) | Form::RuntimeArray(parts) | Form::Matrix(parts) =
                &column.form
            {
                column = &parts.ty;
            }
            let start = decoration(Decoration::Location).unwrap_or(next);
            let rows = column.count() as u32;
            ports.extend((0..scalars).map(|at| Port::Location {
                location: start.wrapping_add(at / rows),
                component: decoration(Decoration::Component).unwrap_or(0).wrapping_add(at % rows),
                is_flat: decoration(Decoration::Flat).or(own(Decoration::Flat)).is_some(),
            }));
            next = start.wrapping_add(scalars.div_ceil(rows));
        }
        Ok(ports)
    }
}
