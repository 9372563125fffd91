//! Predicts which workgroup stores at an address, in a pass that is too large to run whole.
//!
//! Nearly every kernel has each workgroup store the same pattern as the first, moved by a fixed
//! distance for each step along an axis. A prediction is always checked by running the workgroup.

use std::cmp::Reverse;

use super::stores::{Part, Stores};

/// The addresses of the pattern that are tried.
const MAX_PATTERN: usize = 1 << 14;
/// A tile that hangs over the end of a row seems to cover the start of the next one too.
const MAX_PREDICTIONS: usize = 3;

struct Axis {
    workgroups: u64,
    /// From one workgroup to the next along it: in their indexes, and in their addresses.
    index_step: u64,
    address_step: u64,
}

pub(super) struct Locator {
    /// The address and the length of each store of the first workgroup.
    pattern: Vec<(u64, u64)>,
    /// The longest step comes first.
    axes: Vec<Axis>,
}

fn index_steps([columns, rows, _]: [u64; 3]) -> [u64; 3] {
    [1, columns, columns * rows]
}

impl Locator {
    /// The first workgroup, and the next one along each axis.
    pub fn examples(sides: [u64; 3]) -> Vec<Part> {
        let neighbours = sides.into_iter().zip(index_steps(sides)).filter(|&(side, _)| side > 1);
        [0].into_iter().chain(neighbours.map(|(_, step)| step)).map(Part).collect()
    }

    /// `stores` are those of the [`Self::examples`].
    pub fn new(sides: [u64; 3], stores: &Stores) -> Self {
        let of = |index: u64| stores.iter().filter(move |store| store.part == Part(index));
        let start = |index: u64| Some(of(index).next()?.address);
        let axis = |(workgroups, index_step): (u64, u64)| {
            let address_step = start(index_step)?.checked_sub(start(0)?)?;
            (workgroups > 1 && address_step > 0).then_some(Axis {
                workgroups,
                index_step,
                address_step,
            })
        };
        let mut axes: Vec<_> = sides.into_iter().zip(index_steps(sides)).filter_map(axis).collect();
        axes.sort_by_key(|axis| Reverse(axis.address_step));
        let pattern = of(0).take(MAX_PATTERN).map(|store| (store.address, store.bytes.into()));
        Self { pattern: pattern.collect(), axes }
    }

    pub fn predict(&self, address: u64) -> impl Iterator<Item = Part> {
        let workgroup = move |&(start, bytes): &(u64, u64)| {
            let mut rest = address.checked_sub(start)?;
            let mut index = 0;
            for axis in &self.axes {
                let steps = (rest / axis.address_step).min(axis.workgroups - 1);
                rest -= steps * axis.address_step;
                index += steps * axis.index_step;
            }
            (rest < bytes).then_some(Part(index))
        };
        self.pattern.iter().filter_map(workgroup).take(MAX_PREDICTIONS)
    }
}
