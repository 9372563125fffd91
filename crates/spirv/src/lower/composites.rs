//! The core instructions on whole vectors, matrices and structs.

use std::ops::Range;

use spirv::Op;

use super::state::Lowering;
use crate::alu::{Alu, ones};
use crate::error::{Error, Result};
use crate::graph::{Graph, NodeId, ZERO};
use crate::types::{Number, Type};
use crate::words::Instruction;

const LARGEST_MATRIX: usize = 16;

/// Where the part that `path` leads to lies among a value's scalars.
fn part(ty: &Type, path: &[u32]) -> Result<Range<usize>> {
    let Some((&index, rest)) = path.split_first() else { return Ok(0..ty.width()?) };
    let member = ty.part(index.into())?;
    let inner = part(&member.ty, rest)?;
    let start = member.first_scalar as usize;
    let range = start.saturating_add(inner.start)..start.saturating_add(inner.end);
    (range.end <= ty.width()?).then_some(range).ok_or(Error::UNFIT_OPERAND)
}

fn transposed(matrix: &[NodeId], columns: usize) -> Vec<NodeId> {
    let rows = (matrix.len() / columns.max(1)).max(1);
    (0..rows).flat_map(|row| matrix.iter().skip(row).step_by(rows).copied()).collect()
}

impl Graph {
    pub(super) fn fold(&mut self, alu: Alu, bits: u8, row: &[NodeId]) -> NodeId {
        row.iter().copied().reduce(|a, b| self.binary(alu, bits, a, b)).unwrap_or(ZERO)
    }

    pub(super) fn dot(&mut self, bits: u8, a: &[NodeId], b: &[NodeId]) -> NodeId {
        let products = a.iter().zip(b).map(|(&a, &b)| self.binary(Alu::FMul, bits, a, b));
        let products: Vec<_> = products.collect();
        self.fold(Alu::FAdd, bits, &products)
    }

    fn saturating_sum(&mut self, number: Number, bits: u8, a: NodeId, b: NodeId) -> NodeId {
        let sum = self.binary(Alu::Add, bits, a, b);
        if number == Number::Unsigned {
            let has_wrapped = self.binary(Alu::ULess, bits, sum, a);
            let greatest = self.constant(ones(bits));
            return self.select(has_wrapped, greatest, sum);
        }
        let is_down = self.binary(Alu::SLess, bits, b, ZERO);
        let has_fallen = self.binary(Alu::SLess, bits, sum, a);
        let has_wrapped = self.binary(Alu::Xor, 1, is_down, has_fallen);
        let limit = self.with_integer(Alu::Add, bits, is_down, ones(bits) >> 1);
        self.select(has_wrapped, limit, sum)
    }

    /// The same bits as scalars of another width, the lowest first.
    pub(super) fn regroup(&mut self, row: &[NodeId], from: u8, to: u8) -> Vec<NodeId> {
        if from == to {
            return row.to_vec();
        }
        let mut regrouped = Vec::new();
        for group in row.chunks((to / from).max(1).into()) {
            let mut whole = ZERO;
            for (at, &value) in (0..).zip(group) {
                let value = self.with_integer(Alu::Shl, from.max(to), value, at * u64::from(from));
                whole = self.binary(Alu::Or, from.max(to), whole, value);
            }
            for at in 0..u64::from(from / to).max(1) {
                let piece = self.with_integer(Alu::Shr, from, whole, at * u64::from(to));
                regrouped.push(self.convert(Alu::UResize, from.max(to), to, piece));
            }
        }
        regrouped
    }
}

impl Lowering<'_> {
    pub(super) fn composite(&mut self, op: Op, item: Instruction<'_>) -> Result<bool> {
        let row = match op {
            Op::Undef => self.unset(item.operand(1)?, &*self.result_type(item)?)?,
            Op::AssumeTrueKHR => return Ok(true),
            Op::CopyObject | Op::ExpectKHR | Op::SampledImage | Op::Image => {
                self.values.insert(item.operand(1)?, self.value(item.operand(2)?)?);
                return Ok(true);
            }
            Op::CopyLogical => self.row(item, 2)?.to_vec(),
            Op::CompositeConstruct => self.rows(item, 2)?.0.concat(),
            Op::CompositeExtract => {
                let (ty, row) = self.typed(item.operand(2)?)?;
                row[part(&ty, item.operands_from(3))?].to_vec()
            }
            Op::CompositeInsert => {
                let (ty, row) = self.typed(item.operand(3)?)?;
                let Range { start, end } = part(&ty, item.operands_from(4))?;
                [&row[..start], &self.row(item, 2)?, &row[end..]].concat()
            }
            Op::VectorShuffle => {
                let both = [self.row(item, 2)?, self.row(item, 3)?].concat();
                item.operands_from(4)
                    .iter()
                    .map(|&at| both.get(at as usize).copied().unwrap_or(ZERO))
                    .collect()
            }
            Op::VectorExtractDynamic => {
                let row = self.row(item, 2)?;
                let index = self.scalar(item, 3)?;
                let choose = |chosen, (at, &value)| {
                    let is_here = self.graph.with_integer(Alu::Eq, 32, index, at);
                    self.graph.select(is_here, value, chosen)
                };
                vec![(1..).zip(&row[1..]).fold(row[0], choose)]
            }
            Op::VectorInsertDynamic => {
                let row = self.row(item, 2)?;
                let new = self.scalar(item, 3)?;
                let index = self.scalar(item, 4)?;
                let choose = |(at, &value)| {
                    let is_here = self.graph.with_integer(Alu::Eq, 32, index, at);
                    self.graph.select(is_here, new, value)
                };
                (0..).zip(row.iter()).map(choose).collect()
            }
            Op::Bitcast => {
                let (ty, row) = self.typed(item.operand(2)?)?;
                let to = self.result_type(item)?.bits;
                self.graph.regroup(&row, ty.bits, to)
            }
            Op::Any => vec![self.graph.fold(Alu::Or, 1, &self.row(item, 2)?)],
            Op::All => vec![self.graph.fold(Alu::And, 1, &self.row(item, 2)?)],
            Op::Transpose => {
                let (ty, row) = self.typed(item.operand(2)?)?;
                transposed(&row, ty.count())
            }
            Op::Dot
            | Op::VectorTimesMatrix
            | Op::MatrixTimesVector
            | Op::MatrixTimesMatrix
            | Op::OuterProduct => self.product(op, item)?,
            Op::SDot | Op::UDot | Op::SUDot => vec![self.integer_dot(op, item)?],
            Op::SDotAccSat | Op::UDotAccSat | Op::SUDotAccSat => {
                let dot = self.integer_dot(op, item)?;
                let start = self.scalar(item, 4)?;
                let number = if op == Op::UDotAccSat { Number::Unsigned } else { Number::Signed };
                let bits = self.result_type(item)?.bits;
                vec![self.graph.saturating_sum(number, bits, start, dot)]
            }
            _ => return Ok(false),
        };
        self.define(item, row).map(|()| true)
    }

    /// Each row of the left operand with each column of the right one.
    fn product(&mut self, op: Op, item: Instruction<'_>) -> Result<Vec<NodeId>> {
        let (ty, left) = self.typed(item.operand(2)?)?;
        let right = self.row(item, 3)?;
        if left.len().max(right.len()) > LARGEST_MATRIX {
            return Err(Error::UNFIT_OPERAND);
        }
        let inner = if op == Op::OuterProduct { 1 } else { ty.count().max(1) };
        let rows = transposed(&left, inner);
        let pairs =
            right.chunks(inner).flat_map(|column| rows.chunks(inner).map(move |row| (row, column)));
        Ok(pairs.map(|(row, column)| self.graph.dot(ty.bits, row, column)).collect())
    }

    fn integer_dot(&mut self, op: Op, item: Instruction<'_>) -> Result<NodeId> {
        let bits = self.result_type(item)?.bits;
        let signs = match op {
            Op::SDot | Op::SDotAccSat => [true, true],
            Op::SUDot | Op::SUDotAccSat => [true, false],
            _ => [false, false],
        };
        let (ty, a) = self.typed(item.operand(2)?)?;
        let b = self.row(item, 3)?;
        let mut sum = ZERO;
        for (&a, &b) in a.iter().zip(b.iter()) {
            let term = if ty.scalars == 1 {
                self.graph.binary(Alu::PackedDot(signs), bits, a, b)
            } else {
                let [a, b] = [(a, signs[0]), (b, signs[1])].map(|(value, is_signed)| {
                    let alu = if is_signed { Alu::SResize } else { Alu::UResize };
                    self.graph.convert(alu, ty.bits, bits, value)
                });
                self.graph.binary(Alu::Mul, bits, a, b)
            };
            sum = self.graph.binary(Alu::Add, bits, sum, term);
        }
        Ok(sum)
    }
}
