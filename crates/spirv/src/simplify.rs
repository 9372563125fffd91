//! Arithmetic as any compiler leaves it, so that two spellings of one thing are one node.

use crate::alu::{Alu, Operation, float_bits, ones};
use crate::domain::{Breach, Domain};
use crate::graph::{Graph, Kind, Node, NodeId, Style, ZERO};

impl Graph {
    pub(crate) fn unary(&mut self, alu: Alu, bits: u8, a: NodeId) -> NodeId {
        self.compute(Operation::new(alu, bits), [a, ZERO, ZERO])
    }

    pub(crate) fn binary(&mut self, alu: Alu, bits: u8, a: NodeId, b: NodeId) -> NodeId {
        self.compute(Operation::new(alu, bits), [a, b, ZERO])
    }

    pub(crate) fn with_integer(&mut self, alu: Alu, bits: u8, a: NodeId, b: u64) -> NodeId {
        let b = self.constant(b);
        self.binary(alu, bits, a, b)
    }

    pub(crate) fn float(&mut self, bits: u8, value: f64) -> NodeId {
        self.constant(float_bits(value, bits))
    }

    pub(crate) fn with_float(&mut self, alu: Alu, bits: u8, a: NodeId, b: f64) -> NodeId {
        let b = self.float(bits, b);
        self.binary(alu, bits, a, b)
    }

    pub(crate) fn convert(&mut self, alu: Alu, bits: u8, to: u8, a: NodeId) -> NodeId {
        self.compute(Operation { alu, bits, to }, [a, ZERO, ZERO])
    }

    pub(crate) fn not(&mut self, a: NodeId) -> NodeId {
        self.with_integer(Alu::Xor, 1, a, 1)
    }

    pub(crate) fn select(&mut self, condition: NodeId, yes: NodeId, no: NodeId) -> NodeId {
        self.compute(Operation::new(Alu::Select, 32), [condition, yes, no])
    }

    pub(crate) fn subtract_floats(&mut self, bits: u8, a: NodeId, b: NodeId) -> NodeId {
        let b = self.unary(Alu::FNeg, bits, b);
        self.binary(Alu::FAdd, bits, a, b)
    }

    /// What a boolean is the negation of.
    pub fn negated(&self, value: NodeId) -> Option<NodeId> {
        let node = self.node(value);
        let is_not = node.kind == Kind::Compute(Operation::new(Alu::Xor, 1));
        (is_not && self.as_constant(node.operands[1]) == Some(1)).then_some(node.operands[0])
    }

    pub(crate) fn compute(&mut self, operation: Operation, mut operands: [NodeId; 3]) -> NodeId {
        if let [Some(a), Some(b), Some(c)] = operands.map(|node| self.as_constant(node))
            && !matches!(Domain::Of(operation).breach(a, b), Some(Breach::Shift | Breach::Division))
        {
            return self.constant(operation.on_scalars([a, b, c]));
        }
        if self.style == Style::AsWritten {
            return self.share(Kind::Compute(operation), operands);
        }
        let alu = operation.alu;
        let order = |node| (self.as_constant(node).is_some(), node);
        if alu.commutes() && order(operands[0]) > order(operands[1]) {
            operands.swap(0, 1);
        }
        if let Some(simpler) = self.simpler(operation, operands) {
            return simpler;
        }
        let [a, b, _] = operands;
        let bits = operation.bits;
        operands[2] = match alu {
            Alu::UDiv | Alu::SDiv => self.unary(Alu::Reciprocal, bits, b),
            Alu::FDiv => self.unary(Alu::FReciprocal, bits, b),
            Alu::URem => self.binary(Alu::UDiv, bits, a, b),
            Alu::SRem => self.binary(Alu::SDiv, bits, a, b),
            _ => operands[2],
        };
        self.share(Kind::Compute(operation), operands)
    }

    fn simpler(&mut self, operation: Operation, [a, b, c]: [NodeId; 3]) -> Option<NodeId> {
        use Alu::*;
        let Operation { alu, bits, to } = operation;
        if let Some(constant) = self.as_constant(b).filter(|_| alu.operands() == 2)
            && let Some(simpler) = self.with_constant(operation, a, constant)
        {
            return Some(simpler);
        }
        if let Some(divisor) = self.divisor_of_remainder(a, b).filter(|_| alu == Sub) {
            return Some(self.binary(SRem, bits, a, divisor));
        }
        Some(match alu {
            Select if b == c => b,
            Select => match (self.as_constant(a), self.negated(a)) {
                (Some(known), _) => [c, b][usize::from(known != 0)],
                (_, Some(opposite)) => self.select(opposite, c, b),
                _ => return None,
            },
            Offset if b == ZERO => a,
            UResize | SResize | FResize if bits == to => a,
            FNeg => self.as_result_of(FNeg, a)?[0],
            And | Or | UMin | UMax | SMin | SMax | FMin | FMax if a == b => a,
            Sub | Xor | ULess | SLess if a == b => ZERO,
            Eq if a == b => self.constant(1),
            Add if a == b => self.with_integer(Shl, bits, a, 1),
            FAdd if a == b => self.with_float(FMul, bits, a, 2.0),
            Sub => match self.as_result_of(Add, a)? {
                [other, same, _] | [same, other, _] if same == b => other,
                _ => return None,
            },
            _ => return None,
        })
    }

    /// The variable `b`, if `product` is `b * (a / b)`. naga writes the signed `a % b` as `a` less
    /// that product, which is `a` where `b` is 0, and WGSL's remainder is 0 there.
    fn divisor_of_remainder(&self, a: NodeId, product: NodeId) -> Option<NodeId> {
        let [divisor, quotient, _] = self.as_result_of(Alu::Mul, product)?;
        let [dividend, by, _] = self.as_result_of(Alu::SDiv, quotient)?;
        ([dividend, by] == [a, divisor]).then_some(divisor)
    }

    fn with_constant(&mut self, operation: Operation, a: NodeId, b: u64) -> Option<NodeId> {
        use Alu::*;
        let Operation { alu, bits, .. } = operation;
        let power = b.is_power_of_two().then(|| u64::from(b.trailing_zeros()));
        Some(match (alu, b) {
            (Add | Sub | Or | Xor | Shl | Shr | Sar | UMax | FAdd, 0) | (SDiv, 1) => a,
            (Mul | And | UMin | ULess, 0) | (SRem, 1) => ZERO,
            (And, _) if b == ones(bits) => a,
            (Or, _) if b == ones(bits) => self.constant(b),
            (FAdd, _) if b == float_bits(-0.0, bits) => a,
            (FMul | FDiv, _) if b == float_bits(1.0, bits) => a,
            (Sub, _) => self.with_integer(Add, bits, a, b.wrapping_neg() & ones(bits)),
            (Mul, _) if power.is_some() => self.with_integer(Shl, bits, a, power?),
            (UDiv, _) => self.with_integer(Shr, bits, a, power?),
            (URem, _) => self.with_integer(And, bits, a, power.map(|_| b - 1)?),
            (Add | Mul | And | Or | Xor | Shl | Shr, _) => {
                // A part of a bitcast may have been computed at a smaller width.
                let Node { kind, operands: [inner, other, _], .. } = self.node(a);
                let other = self.as_constant(other).filter(|_| kind == Kind::Compute(operation))?;
                let both = match alu {
                    Shl | Shr => b.checked_add(other).filter(|&both| both < bits.into())?,
                    _ => operation.on_scalars([b, other, 0]),
                };
                self.with_integer(alu, bits, inner, both)
            }
            _ => return None,
        })
    }
}
