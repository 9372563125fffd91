//! The invocations that run in lockstep.

pub(crate) const LANES: usize = 32;

/// One scalar for each lane.
pub(crate) type Lanes = [u64; LANES];

/// The lanes that a mask holds, ascending.
pub(crate) fn lanes_of(mut mask: u32) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then(|| mask.trailing_zeros() as usize)?;
        mask &= mask - 1;
        Some(lane)
    })
}
