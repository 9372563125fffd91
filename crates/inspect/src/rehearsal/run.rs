//! What was seen in one stage of one step.

use std::collections::{BTreeMap, BTreeSet};

use shader_bench_spirv::graph::{NodeId, PerNode};

use crate::lanes::{Lanes, lanes_of};

#[derive(Clone)]
pub struct Run {
    pub step: usize,
    pub seen: PerNode<Seen>,
    /// For each test that was reached.
    pub sides: BTreeMap<NodeId, Sides>,
    /// For each block, how often a group of lanes entered it.
    pub visits: Vec<u64>,
    /// Each with a node at which it shows.
    pub flaws: BTreeSet<(Flaw, NodeId)>,
    /// For each space, the byte just past the farthest access.
    pub reach: Vec<u64>,
    /// For each space, the column and the row just past the farthest texels that were accessed.
    pub corners: Vec<[u64; 2]>,
    /// Along each axis, the workgroups up to the last one that did something new.
    pub busy: [u64; 3],
    /// For each axis of a dispatch that was measured.
    pub covers: Option<[Cover; 3]>,
}

/// How many workgroups a dispatch needs along an axis.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cover {
    /// Further ones would do nothing new.
    Needs(u64),
    /// The code trusts the dispatch, and so any workgroup has work.
    Open,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Flaw {
    /// The order of the threads may decide what a buffer holds.
    Conflict,
    StrayStore,
    StrayLoad,
    StrayTexel,
    /// On workgroup memory.
    Race,
    Unwritten,
    /// An operation has no defined result, or gave NaN.
    Undefined,
}

/// The values of a node in the lanes that ran it, as signed integers. Of a float, only whether
/// they differ means anything.
#[derive(Clone, Copy, Debug)]
pub struct Seen {
    pub(super) least: i64,
    pub(super) greatest: i64,
    /// The bits that any of them had.
    pub ones: u64,
}

/// The operands of a comparison, a minimum or a maximum.
#[derive(Clone, Copy, Debug)]
pub struct Sides {
    /// The least and the greatest value of each.
    pub ranges: [[f64; 2]; 2],
    /// How the first has stood to the second.
    pub was_below: bool,
    pub was_equal: bool,
    pub was_above: bool,
    /// Of each, if they are floats of 32 bits.
    pub totals: [Total; 2],
}

/// Of finite floats. It does not depend on which invocation had which, or in what order.
#[derive(Clone, Copy, Debug, Default)]
pub struct Total {
    count: u64,
    sum: f64,
    magnitude: f64,
}

impl Total {
    const NOTHING: Self = Self { count: 0, sum: 0.0, magnitude: 0.0 };
    /// Far more than rounding makes of a sum.
    const APART: f64 = 2e-4;

    pub(super) fn add(&mut self, values: &Lanes, mask: u32) {
        let values = lanes_of(mask).map(|lane| f64::from(f32::from_bits(values[lane] as u32)));
        for value in values.filter(|value| value.is_finite()) {
            *self = self.plus(Self { count: 1, sum: value, magnitude: value.abs() });
        }
    }

    pub fn plus(self, other: Self) -> Self {
        Self {
            count: self.count + other.count,
            sum: self.sum + other.sum,
            magnitude: self.magnitude + other.magnitude,
        }
    }

    /// Whether both are of equally many values, which are not the same ones.
    pub fn is_of_other_values(&self, other: &Self) -> bool {
        self.count == other.count && (self.sum - other.sum).abs() > Self::APART * self.magnitude
    }
}

impl Seen {
    pub(super) const NOTHING: Self = Self { least: i64::MAX, greatest: i64::MIN, ones: 0 };

    /// None if the node was not reached.
    pub fn range(&self) -> Option<[f64; 2]> {
        (self.least <= self.greatest).then_some([self.least as f64, self.greatest as f64])
    }

    /// Its bits, if it had just one value.
    pub fn only(&self) -> Option<u64> {
        (self.least == self.greatest).then_some(self.ones)
    }
}

impl Sides {
    pub(super) const NOTHING: Self = Self {
        ranges: [[f64::INFINITY, f64::NEG_INFINITY]; 2],
        was_below: false,
        was_equal: false,
        was_above: false,
        totals: [Total::NOTHING; 2],
    };
}
