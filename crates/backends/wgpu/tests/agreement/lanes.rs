//! Built-in inputs, and the operations that look at the other lanes of a subgroup.

use shader_bench_spirv::Id;
use spirv::{BuiltIn, GroupOperation, Op, Scope};

use crate::operands::Operand;
use crate::types::Scalar::{self, Boolean, Float, Signed, Unsigned};
use crate::types::{BOOLEAN, FLOAT, Type, WORD};
use crate::writer::Precision::{Exact, Rounded};
use crate::writer::{Value, Writer};

const BALLOT: Type = Unsigned(32).vector(4);
const WORDS: &[Scalar] = &[Unsigned(32), Signed(32)];
const SPANS: [GroupOperation; 3] =
    [GroupOperation::Reduce, GroupOperation::InclusiveScan, GroupOperation::ExclusiveScan];

const FOLDS: [(Op, &[Scalar], Operand); 16] = [
    (Op::GroupNonUniformIAdd, WORDS, Operand::Any),
    (Op::GroupNonUniformIMul, WORDS, Operand::Any),
    (Op::GroupNonUniformSMin, WORDS, Operand::Any),
    (Op::GroupNonUniformUMin, &[Unsigned(32)], Operand::Any),
    (Op::GroupNonUniformSMax, WORDS, Operand::Any),
    (Op::GroupNonUniformUMax, &[Unsigned(32)], Operand::Any),
    (Op::GroupNonUniformBitwiseAnd, WORDS, Operand::Any),
    (Op::GroupNonUniformBitwiseOr, WORDS, Operand::Any),
    (Op::GroupNonUniformBitwiseXor, WORDS, Operand::Any),
    (Op::GroupNonUniformLogicalAnd, &[Boolean], Operand::Any),
    (Op::GroupNonUniformLogicalOr, &[Boolean], Operand::Any),
    (Op::GroupNonUniformLogicalXor, &[Boolean], Operand::Any),
    (Op::GroupNonUniformFAdd, &[Float(32)], Operand::Any),
    (Op::GroupNonUniformFMul, &[Float(32)], Operand::Among(&[0.5, -1.0, 2.0])),
    (Op::GroupNonUniformFMin, &[Float(32)], Operand::Any),
    (Op::GroupNonUniformFMax, &[Float(32)], Operand::Any),
];

impl Writer {
    pub fn built_in_input(&mut self) {
        use BuiltIn::*;
        let place = Unsigned(32).vector(3);
        let (built_in, ty) = self.pick(&[
            (GlobalInvocationId, place),
            (LocalInvocationId, place),
            (NumWorkgroups, place),
            (SubgroupLocalInvocationId, WORD),
            (SubgroupId, WORD),
            (NumSubgroups, WORD),
            (SubgroupEqMask, BALLOT),
            (SubgroupLtMask, BALLOT),
            (SubgroupLeMask, BALLOT),
            (SubgroupGtMask, BALLOT),
            (SubgroupGeMask, BALLOT),
        ]);
        let value = self.built_in(built_in, ty);
        self.keep(value, Exact);
    }

    fn in_subgroup(&mut self, op: Op, ty: Type, operands: &[Id]) -> Value {
        let scope = self.word(Scope::Subgroup as u32);
        self.emit(op, ty, &[&[scope], operands].concat())
    }

    /// A lane that a subgroup of any size has.
    fn some_lane(&mut self) -> Id {
        let size = self.built_in(BuiltIn::SubgroupSize, WORD);
        let word = self.any(WORD);
        self.emit(Op::UMod, WORD, &[word.id, size.id]).id
    }

    pub fn fold(&mut self) {
        let (op, scalars, operand) = self.pick(&FOLDS);
        let ty = self.pick(scalars).vector(self.pick(&[1, 1, 2]));
        let operands = [self.pick(&SPANS) as u32, self.operand(operand, ty)[0]];
        let value = self.in_subgroup(op, ty, &operands);
        self.keep(value, if ty.scalar == Float(32) { Rounded } else { Exact });
    }

    pub fn vote(&mut self) {
        // The lavapipe of Mesa 22.3 crashes on a float that is read from another lane.
        let ty = self.pick(WORDS).vector(1);
        let condition = self.condition();
        let number = self.any(ty).id;
        let compared = if self.one_in(2) { number } else { self.any(FLOAT).id };
        let value = match self.below(9) {
            0 => self.in_subgroup(Op::GroupNonUniformElect, BOOLEAN, &[]),
            1 => self.in_subgroup(Op::GroupNonUniformAll, BOOLEAN, &[condition]),
            2 => self.in_subgroup(Op::GroupNonUniformAny, BOOLEAN, &[condition]),
            3 => self.in_subgroup(Op::GroupNonUniformAllEqual, BOOLEAN, &[compared]),
            4 => self.in_subgroup(Op::GroupNonUniformBroadcastFirst, ty, &[number]),
            5 => self.emit(Op::SubgroupAllKHR, BOOLEAN, &[condition]),
            6 => self.emit(Op::SubgroupAnyKHR, BOOLEAN, &[condition]),
            7 => self.emit(Op::SubgroupAllEqualKHR, BOOLEAN, &[condition]),
            _ => self.emit(Op::SubgroupFirstInvocationKHR, ty, &[number]),
        };
        self.keep(value, Exact);
    }

    pub fn on_ballot(&mut self) {
        let condition = self.condition();
        let ballot = if self.one_in(4) {
            self.emit(Op::SubgroupBallotKHR, BALLOT, &[condition])
        } else {
            self.in_subgroup(Op::GroupNonUniformBallot, BALLOT, &[condition])
        };
        let value = match self.below(5) {
            0 => ballot,
            1 => self.in_subgroup(Op::GroupNonUniformInverseBallot, BOOLEAN, &[ballot.id]),
            2 => {
                let operands = [self.pick(&SPANS) as u32, ballot.id];
                self.in_subgroup(Op::GroupNonUniformBallotBitCount, WORD, &operands)
            }
            3 => {
                let operands = [ballot.id, self.some_lane()];
                self.in_subgroup(Op::GroupNonUniformBallotBitExtract, BOOLEAN, &operands)
            }
            _ => {
                let own = self.built_in(BuiltIn::SubgroupEqMask, BALLOT);
                let not_empty = self.emit(Op::BitwiseOr, BALLOT, &[ballot.id, own.id]);
                let op = self
                    .pick(&[Op::GroupNonUniformBallotFindLSB, Op::GroupNonUniformBallotFindMSB]);
                self.in_subgroup(op, WORD, &[not_empty.id])
            }
        };
        self.keep(value, Exact);
    }

    /// Reads a value of another lane. The whole subgroup must run this.
    pub fn shuffle(&mut self) {
        let ty = self.pick(WORDS).vector(self.pick(&[1, 1, 2]));
        let own = self.any(ty).id;
        let distance = self.below(3);
        let near = self.word(distance);
        let anywhere = self.some_lane();
        let (op, other) = self.pick(&[
            (Op::GroupNonUniformShuffle, anywhere),
            (Op::GroupNonUniformShuffleXor, near),
            (Op::GroupNonUniformShuffleUp, near),
            (Op::GroupNonUniformShuffleDown, near),
            (Op::GroupNonUniformBroadcast, near),
            (Op::GroupNonUniformQuadBroadcast, near),
            (Op::GroupNonUniformQuadSwap, near),
            (Op::SubgroupReadInvocationKHR, near),
        ]);
        let found = match op {
            Op::SubgroupReadInvocationKHR => self.emit(op, ty, &[own, other]),
            _ => self.in_subgroup(op, ty, &[own, other]),
        };
        let step = match op {
            Op::GroupNonUniformShuffleUp => Op::ISub,
            Op::GroupNonUniformShuffleDown => Op::IAdd,
            _ => return self.keep(found, Exact),
        };
        // What comes from past the ends of the subgroup is undefined.
        let lane = self.built_in(BuiltIn::SubgroupLocalInvocationId, WORD);
        let source = self.emit(step, WORD, &[lane.id, near]);
        let size = self.built_in(BuiltIn::SubgroupSize, WORD);
        let is_inside = self.emit(Op::ULessThan, BOOLEAN, &[source.id, size.id]);
        let value = self.emit(Op::Select, ty, &[is_inside.id, found.id, own]);
        self.keep(Value { origin: found.origin, ..value }, Exact);
    }
}
