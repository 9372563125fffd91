//! Stores each result, and holds two runs' results against each other.

use spirv::Op;

use crate::types::{FLOAT, Scalar, WORD};
use crate::writer::{Precision, Slot, Value, Writer};

/// The rows of the buffer `outputs`. Each has a word for each invocation.
pub const SLOTS: u32 = 256;

impl Writer {
    /// Makes a result an output, and an operand of later statements if it is exact.
    pub fn keep(&mut self, value: Value, precision: Precision) {
        let words = self.words_of(value);
        if matches!(value.ty.scalar, Scalar::Float(_)) {
            words.into_iter().for_each(|word| self.output(word, Slot { value, precision }));
        } else {
            // lavapipe takes long to compile a store, so the words of an integer share one.
            let digest = words.into_iter().reduce(|digest, word| {
                let scaled = self.with_constant(Op::IMul, digest, 0x9e37_79b1);
                self.emit(Op::IAdd, WORD, &[scaled.id, word.id])
            });
            self.output(digest.unwrap(), Slot { value, precision });
        }
        if precision == Precision::Exact {
            self.function.values.push(value);
        }
    }

    fn output(&mut self, word: Value, slot: Slot) {
        assert!(self.slots.len() < SLOTS as usize);
        let pointer = self.own_word(self.outputs, self.slots.len() as u32);
        self.put(Op::Store, &[pointer, word.id]);
        self.slots.push(slot);
    }

    /// A float of any width becomes one of 32 bits.
    fn words_of(&mut self, value: Value) -> Vec<Value> {
        if let Some((part, count)) = value.ty.parts() {
            let words = (0..count).flat_map(|at| {
                let part = self.emit(Op::CompositeExtract, part, &[value.id, at]);
                self.words_of(part)
            });
            return words.collect();
        }
        let converted = match value.ty.scalar {
            Scalar::Unsigned(32) => return vec![value],
            Scalar::Boolean => {
                let operands = [value.id, self.word(1), self.word(0)];
                self.emit(Op::Select, WORD, &operands)
            }
            Scalar::Signed(32) | Scalar::Float(32) => self.emit(Op::Bitcast, WORD, &[value.id]),
            Scalar::Float(_) => self.emit(Op::FConvert, FLOAT, &[value.id]),
            Scalar::Unsigned(64) | Scalar::Signed(64) => {
                self.emit(Op::Bitcast, WORD.scalar.vector(2), &[value.id])
            }
            _ => self.emit(Op::UConvert, WORD, &[value.id]),
        };
        self.words_of(converted)
    }
}

impl Slot {
    pub fn agrees(&self, first: u32, second: u32) -> bool {
        let Scalar::Float(bits) = self.value.ty.scalar else { return first == second };
        let [first, second] = [first, second].map(f32::from_bits);
        let size = first.abs().min(second.abs());
        let allowed = match (self.precision, bits) {
            (Precision::Exact, _) => 0.0,
            (Precision::Rounded, 16) => size / 256.0,
            (Precision::Rounded, _) => size * 4.0 * f32::EPSILON,
            (Precision::Approximate, 16) => (size + 1.0) / 64.0,
            (Precision::Approximate, _) => (size + 1.0) / 2048.0,
        };
        first == second || (first - second).abs() <= allowed
    }

    pub fn show(&self, word: u32) -> String {
        match self.value.ty.scalar {
            Scalar::Float(_) => f32::from_bits(word).to_string(),
            _ => format!("{word:#x}"),
        }
    }
}
