//! What each block computes, in a form that does not depend on how a compiler numbered its ids.
//!
//! Two modules without source can be compared by this. Loads, addresses and branches are left out,
//! since any optimiser moves those.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::RangeInclusive;

use spirv::Op;

use crate::index::Index;
use crate::words::{Id, Instruction};

/// Conversions, arithmetic, comparisons, bit operations and derivatives. All operands are ids.
const OPERATIONS: [RangeInclusive<u16>; 2] = [
    Op::ConvertFToU as u16..=Op::QuantizeToF16 as u16,
    Op::SNegate as u16..=Op::FwidthCoarse as u16,
];
const ATOMICS: RangeInclusive<u16> = Op::AtomicLoad as u16..=Op::AtomicXor as u16;
const IMAGE_ACCESSES: RangeInclusive<u16> =
    Op::ImageSampleImplicitLod as u16..=Op::ImageWrite as u16;

/// An operation with its constant operands, or a constant that is assigned.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Computation(u64);

fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// A hash of each constant's value, by its id.
pub(crate) struct Constants(HashMap<Id, u64>);

impl Constants {
    pub fn new(index: &Index<'_>) -> Self {
        let mut values = HashMap::new();
        for item in &index.preamble {
            let &[_, id, ref rest @ ..] = item.operands else { continue };
            let value = match item.op {
                Some(Op::Constant | Op::SpecConstant) => hash(rest),
                Some(Op::ConstantTrue | Op::ConstantFalse) => hash(item.opcode),
                Some(Op::ConstantComposite) => {
                    hash(Vec::from_iter(rest.iter().map(|part| values.get(part))))
                }
                _ => continue,
            };
            values.insert(id, value);
        }
        Self(values)
    }

    /// What an instruction computes, each with the block that it counts for if that is another.
    pub fn computations(&self, item: Instruction<'_>) -> Vec<(Option<Id>, Computation)> {
        let values =
            |first| Vec::from_iter(item.operands_from(first).iter().map(|id| self.0.get(id)));
        let assigned = |id: &Id| self.0.get(id).map(|value| Computation(hash(value)));
        let own = |value: u64| vec![(None, Computation(value))];
        match item.op {
            // An optimiser turns the store of a constant into a value that comes from that block.
            Some(Op::Phi) => {
                let pairs = item.operands_from(2).as_chunks().0.iter();
                pairs.filter_map(|[value, from]| Some((Some(*from), assigned(value)?))).collect()
            }
            Some(Op::Store) => {
                Vec::from_iter(item.operands.get(1).and_then(assigned).map(|stored| (None, stored)))
            }
            Some(Op::ReturnValue) => {
                Vec::from_iter(item.operands.first().and_then(assigned).map(|value| (None, value)))
            }
            Some(Op::ExtInst) => own(hash((item.operands.get(3), values(4)))),
            Some(Op::Kill | Op::TerminateInvocation) => own(hash(Op::Kill as u16)),
            _ if OPERATIONS.iter().any(|range| range.contains(&item.opcode)) => {
                own(hash((item.opcode, values(2))))
            }
            _ if ATOMICS.contains(&item.opcode) || IMAGE_ACCESSES.contains(&item.opcode) => {
                own(hash(item.opcode))
            }
            _ => Vec::new(),
        }
    }
}
