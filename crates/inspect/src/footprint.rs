//! How far a fault goes, in terms that two builds with the same dispatch have in common.
//!
//! Lines move and SPIR-V may have none, so a fault is told by what it does. A baseline's fault
//! excuses a candidate's only as far as its footprint covers the other's.

use std::collections::{BTreeMap, BTreeSet};

use crate::machine::MAX_STRAY_INDEXES;

/// An index within this many elements of an end of its array has run over that end.
const NEAR: u64 = 1 << 24;

/// Roughly where stray indexes lie.
#[derive(Default)]
struct Straying {
    is_before_start: bool,
    /// By how many elements at most.
    past_end: u64,
    is_far: bool,
    /// Whether there are more of them than were listed.
    is_unlisted: bool,
}

/// What a set of numbers is of.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Aspect {
    /// The steps of the call in which it happens.
    Steps,
    /// The indexes outside an array of this length.
    Indexes {
        length: u64,
    },
    /// Who takes part in it, where these workgroups of a step were tried on a set of inputs.
    Parties {
        set: Option<String>,
        step: usize,
        workgroups: [[u64; 3]; 2],
    },
    /// The outputs of a step that it changes on a set of inputs, and those that it was seen not to.
    Spoiled {
        set: Option<String>,
        step: usize,
    },
    Sound {
        set: Option<String>,
        step: usize,
    },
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
            if let Aspect::Parties { set, .. }
            | Aspect::Spoiled { set, .. }
            | Aspect::Sound { set, .. } = &mut aspect
            {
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
            (Aspect::Sound { .. }, _) => false,
            (Aspect::Spoiled { set, step }, Some(known)) => {
                let sound = Aspect::Sound { set: set.clone(), step: *step };
                let spoiled_anew = other.count_sound(&sound, numbers.difference(known));
                let mended = self.count_sound(&sound, known.difference(numbers));
                // Other rounding can move a breach to other outputs, and spread it a little.
                spoiled_anew > 2 * mended + known.len() / 4
            }
            (_, known) => known.is_some_and(|known| !numbers.is_subset(known)),
        })
    }

    /// How many of these outputs it was seen not to change.
    fn count_sound<'a>(&self, sound: &Aspect, outputs: impl Iterator<Item = &'a u64>) -> usize {
        self.0.get(sound).map_or(0, |sound| outputs.filter(|output| sound.contains(output)).count())
    }

    fn straying(&self) -> Straying {
        let mut straying = Straying::default();
        for (aspect, indexes) in &self.0 {
            let Aspect::Indexes { length } = aspect else { continue };
            straying.is_unlisted |= indexes.len() >= MAX_STRAY_INDEXES;
            for &index in indexes {
                match index - length {
                    past @ ..NEAR => straying.past_end = straying.past_end.max(past + 1),
                    _ if u64::from(!(index as u32)) < NEAR => straying.is_before_start = true,
                    _ => straying.is_far = true,
                }
            }
        }
        straying
    }

    /// For where the indexes themselves cannot be compared: whether it strays at an end at which
    /// `other` does not, or more than `factor` times as far past the end.
    pub fn strays_elsewhere(&self, other: &Self, factor: u64) -> bool {
        let [own, other] = [self, other].map(Self::straying);
        // An unsigned index that wrapped below 0 lies far from both ends once it is divided.
        let has_wrapped = own.is_before_start || own.is_far;
        let is_farther = own.past_end > other.past_end.saturating_mul(factor);
        !other.is_far
            && !other.is_unlisted
            && (is_farther || (has_wrapped && !other.is_before_start))
    }
}
