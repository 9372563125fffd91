//! How far a fault goes, in terms that two builds with the same dispatch have in common.
//!
//! Lines move and SPIR-V may have none, so a fault is told by what it does. A baseline's fault
//! excuses a candidate's only as far as its footprint covers the other's.

use std::collections::{BTreeMap, BTreeSet};

use crate::machine::MAX_STRAY_INDEXES;

/// What a set of numbers is of.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Aspect {
    /// The steps of the call in which it happens.
    Steps,
    /// The indexes outside an array of this length.
    Indexes { length: u64 },
    /// Who takes part in it, where these workgroups of a step were tried on a set of inputs.
    Parties { set: Option<String>, step: usize, workgroups: [[u64; 3]; 2] },
    /// Whether one side of a race writes or both do, where the data decide who takes part.
    Writers,
    /// The sizes of a subgroup at which the output is not as with 32 lanes.
    SubgroupSizes,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Footprint(BTreeMap<Aspect, BTreeSet<u64>>);

impl Footprint {
    pub fn add(&mut self, aspect: Aspect, numbers: impl IntoIterator<Item = u64>) {
        self.0.entry(aspect).or_default().extend(numbers);
    }

    pub fn merge(&mut self, other: Self) {
        other.0.into_iter().for_each(|(aspect, numbers)| self.add(aspect, numbers));
    }

    /// Says that it was seen on further inputs of this name.
    pub fn name_inputs(&mut self, name: &str) {
        let named = |(mut aspect, numbers)| {
            if let Aspect::Parties { set, .. } = &mut aspect {
                *set = Some(name.to_owned());
            }
            (aspect, numbers)
        };
        self.0 = std::mem::take(&mut self.0).into_iter().map(named).collect();
    }

    /// Whether it has something that `other` lacks, in an aspect of which `other` knows all.
    pub fn exceeds(&self, other: &Self) -> bool {
        self.0.iter().any(|(aspect, numbers)| match (aspect, other.0.get(aspect)) {
            (Aspect::Indexes { .. }, Some(known)) if known.len() >= MAX_STRAY_INDEXES => false,
            (_, known) => known.is_some_and(|known| !numbers.is_subset(known)),
        })
    }
}
