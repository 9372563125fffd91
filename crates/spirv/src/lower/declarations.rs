//! A module's types and constants. Specialisation constants are folded by the same arithmetic as
//! the code that uses them.

use std::collections::HashMap;
use std::rc::Rc;

use spirv::Op;

use super::state::{Assumptions, Lowering, Value};
use crate::alu::ones;
use crate::error::{Error, Result};
use crate::functions::Functions;
use crate::graph::{Graph, Style, ZERO};
use crate::index::Index;
use crate::types::{Form, Type, Types};
use crate::words::{Id, Instruction};

/// What cannot be read is left out, and so is an error only for those who ask for it.
pub struct Declarations {
    graph: Graph,
    types: Types,
    values: HashMap<Id, Value>,
}

fn number(graph: &Graph, value: &Value) -> Option<f64> {
    let Value::Scalars(ty, row) = value else { return None };
    let Form::Scalar(number) = ty.form else { return None };
    Some(number.value(graph.as_constant(*row.first()?)?, ty.bits))
}

impl Declarations {
    pub fn new(index: &Index<'_>) -> Self {
        let functions = Functions::default();
        let mut assumptions = Assumptions::default();
        let mut lowering = Lowering::new(index, &functions, &mut assumptions, Style::Compiled);
        for &item in &index.preamble {
            if lowering.spend(0).is_err() {
                break;
            }
            _ = lowering.declare(item);
        }
        Self { graph: lowering.graph, types: lowering.types, values: lowering.values }
    }

    pub fn ty(&self, id: Id) -> Result<Rc<Type>> {
        self.types.get(id)
    }

    /// The type that an `OpVariable` points to.
    pub fn pointee(&self, variable: Instruction<'_>) -> Result<Rc<Type>> {
        match &self.ty(variable.operand(0)?)?.form {
            Form::Pointer(pointee) => Ok(pointee.clone()),
            Form::Unknown(why) => Err(why.clone()),
            _ => Err(Error::UNFIT_OPERAND),
        }
    }

    /// The value of a scalar constant. None too where SPIR-V leaves it undefined.
    pub fn number(&self, id: Id) -> Option<f64> {
        number(&self.graph, self.values.get(&id)?)
    }

    /// The components of a constant vector.
    pub fn vector(&self, id: Id) -> Option<Vec<f64>> {
        let Value::Scalars(ty, row) = self.values.get(&id)? else { return None };
        let number = ty.number().filter(|_| matches!(ty.form, Form::Vector(_)))?;
        row.iter().map(|&node| Some(number.value(self.graph.as_constant(node)?, ty.bits))).collect()
    }

    /// Every scalar constant, in no order.
    pub fn numbers(&self) -> impl Iterator<Item = (Id, f64)> {
        self.values.iter().filter_map(|(&id, value)| Some((id, number(&self.graph, value)?)))
    }
}

impl Lowering<'_> {
    /// Takes in an instruction outside the functions, if it is a type or a constant.
    pub(super) fn declare(&mut self, item: Instruction<'_>) -> Result<()> {
        let row = match item.known_op()? {
            op if op.is_type() => {
                let length = item.operands.get(2).and_then(|length| self.values.get(length));
                let length = length.and_then(|length| number(&self.graph, length));
                return self.types.declare(self.index, item, length);
            }
            Op::ConstantTrue | Op::SpecConstantTrue => vec![self.graph.constant(1)],
            Op::Undef => self.unset(item.operand(1)?, &*self.result_type(item)?)?,
            Op::ConstantFalse | Op::SpecConstantFalse | Op::ConstantNull => {
                vec![ZERO; self.result_type(item)?.width()?]
            }
            Op::Constant | Op::SpecConstant => {
                let high = item.operand(3).unwrap_or(0);
                let scalar = u64::from(high) << 32 | u64::from(item.operand(2)?);
                vec![self.graph.constant(scalar & ones(self.result_type(item)?.bits))]
            }
            Op::ConstantComposite | Op::SpecConstantComposite => self.rows(item, 2)?.0.concat(),
            Op::SpecConstantOp => {
                let op = Op::from_u32(item.operand(2)?).ok_or(Error::UNFIT_OPERAND)?;
                let operands = &[&item.operands[..2], item.operands_from(3)].concat();
                let plain = Instruction { op: Some(op), operands, ..item };
                let is_known = self.arithmetic(op, plain)? || self.composite(op, plain)?;
                return if is_known { Ok(()) } else { Err(Error::unknown(op)) };
            }
            op if op.is_constant() => return Err(Error::unknown(op)),
            _ => return Ok(()),
        };
        self.define(item, row)
    }
}
