//! What a trial changes in a run, and what it notes of the run.

use rustc_hash::FxHashMap;
use shader_bench_spirv::Site;
use shader_bench_spirv::alu::{Alu, Operation, float, float_bits, ones};
use shader_bench_spirv::domain::Breach;
use shader_bench_spirv::graph::{Port, SpaceId};

use super::race_log::{RaceLog, ReadId};
use crate::lanes::Lanes;

/// Other values, in place of some that a GPU need not give as the interpreter does.
#[derive(Clone, Default)]
pub(crate) enum Disturbance {
    #[default]
    None,
    /// These reads of a space get these values.
    Reads(SpaceId, FxHashMap<ReadId, u64>),
    /// A space starts with these bytes again and again, where it would start with zeros.
    Unwritten(SpaceId, u64),
    /// One variable in registers, or each of them, starts with these bits.
    Unset(Option<usize>, u64),
    /// A derivative in a quad that does not run together gives this.
    Derivatives(f64),
    /// An instruction whose operands breach its domain in this way gives these bits: in one
    /// statement, or in all.
    Operands { breach: Breach, site: Option<Site>, result: u64 },
    /// A guessed value has these bits, and an approximate one is this many times as large.
    Approximations { guess: u64, factor: f64 },
    /// Each sum and product of floats is off by more than rounding can make it. The seed picks the
    /// sign of each error, and `direction`, 1 or -1, multiplies them all.
    Rounding { seed: u64, direction: f64 },
}

/// The finaliser of SplitMix64.
pub(super) fn mixed(mut bits: u64) -> u64 {
    bits = (bits ^ bits >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    bits = (bits ^ bits >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ bits >> 31
}

impl Disturbance {
    /// Changes the results of an operation. `step` tells this operation from all others of the run.
    pub(super) fn apply(&self, operation: Operation, step: u64, results: &mut Lanes) {
        let bits = operation.bits;
        let scaled = |result, factor| float_bits(float(result, bits) * factor, bits);
        for result in results {
            *result = match (self, operation.alu) {
                // A GPU may give anything for a power of a negative number.
                (&Self::Approximations { factor, .. }, Alu::Approximately)
                    if !float(*result, bits).is_nan() =>
                {
                    scaled(*result, factor)
                }
                (&Self::Approximations { guess, .. }, Alu::Approximately | Alu::Guessed) => {
                    guess & ones(bits)
                }
                (&Self::Rounding { seed, direction }, Alu::FAdd | Alu::FMul) => {
                    let error = if bits == 16 { 1.0 / 1024.0 } else { 1.0 / 16_384.0 };
                    // Lanes with one result keep one result, as they would on a GPU.
                    let is_up = mixed(mixed(seed << 32 | step) ^ *result) & 1 == 0;
                    scaled(*result, 1.0 + direction * if is_up { error } else { -error })
                }
                _ => return,
            };
        }
    }
}

/// Where an effect goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Target {
    /// A buffer and an address, or a texture and a hash of the coordinates.
    Memory(SpaceId, u64),
    /// An output of the invocation with this index in this workgroup.
    Port(Port, [u64; 3], usize),
}

/// The last write to a target.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Effect {
    pub value: u64,
    pub is_atomic: bool,
}

#[derive(Default)]
pub(crate) struct Experiment {
    pub disturbance: Disturbance,
    pub race_log: Option<RaceLog>,
    /// All that the run has left outside its workgroups.
    pub effects: FxHashMap<Target, Effect>,
    /// A hash of how often each workgroup loaded from each address of a storage buffer.
    pub loads: u64,
}
