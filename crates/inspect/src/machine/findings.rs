//! What the interpreter has seen in the workgroups that it ran.

use std::collections::{BTreeMap, BTreeSet};

use shader_bench_spirv::Site;
use shader_bench_spirv::domain::{Breach, Domain};
use shader_bench_spirv::graph::SpaceId;

use super::shadow::{Act, Race};
use crate::raster::Varyings;

/// Indexes past this many are not listed.
pub(crate) const MAX_STRAY_INDEXES: usize = 4096;
/// A suspect keeps the workgroups of its first few statements.
const MAX_SIGHTINGS: usize = 3;

/// Something that may be wrong with a pass.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Subject {
    /// The accesses outside a variable that one statement makes.
    Stray(SpaceId, Act, Site),
    Race(SpaceId),
    /// A read of memory that nothing wrote.
    Unwritten(SpaceId),
    /// A derivative in a quad that does not run together.
    Derivative,
    /// The operands outside their domain that one statement has.
    Operands(Breach, Site),
}

/// Where a subject was first seen.
#[derive(Clone, Debug)]
pub(crate) struct Evidence {
    /// As a message calls it.
    pub invocation: String,
    pub site: Site,
    pub detail: Detail,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Detail {
    Stray { act: Act, index: i128, length: u64 },
    Race(Race),
    Unwritten { offset: u64 },
    Derivative,
    Operands(Breach, Domain, [u64; 2]),
}

#[derive(Clone, Debug)]
pub(crate) struct Suspect {
    pub evidence: Evidence,
    /// How many other subjects were seen before it.
    pub rank: usize,
    /// For each of a few statements, the workgroups that it was first seen in. A race may take two.
    sightings: Vec<(Site, [[u64; 3]; 2])>,
    last_sighting: [[u64; 3]; 2],
    /// Of stray accesses: their indexes, and how many elements past the end the farthest lies.
    pub indexes: BTreeSet<u64>,
    pub reach: u64,
}

impl Suspect {
    pub fn first_sighting(&self) -> [[u64; 3]; 2] {
        self.sightings[0].1
    }

    /// The workgroups in which to try it.
    pub fn workgroups(&self) -> impl Iterator<Item = [u64; 3]> {
        let others = self.sightings[1..].iter().map(|&(_, workgroups)| workgroups);
        [self.first_sighting(), self.last_sighting].into_iter().chain(others).flatten()
    }
}

/// One invocation's part in a subject.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Mark {
    pub subject: Subject,
    pub workgroup: [u64; 3],
    pub invocation: usize,
    /// The offset of a read or a write that is within its variable, or else 0.
    pub position: u64,
}

/// What a pass shows, however few of its workgroups run.
#[derive(Default)]
pub(crate) struct Findings {
    pub suspects: BTreeMap<Subject, Suspect>,
    /// Only a trial lists these.
    pub marks: BTreeSet<Mark>,
    /// The first and the last workgroup that had something to write.
    pub busy: Option<[[u64; 3]; 2]>,
    /// For each section.
    pub is_reached: Vec<bool>,
    /// The most turns of loops that one invocation took.
    pub turns: u32,
    /// Whether an input that is not modelled, or is only guessed, was used.
    pub has_guessed: bool,
    pub outputs: Varyings,
}

impl Findings {
    pub(super) fn suspect(
        &mut self,
        subject: Subject,
        site: Site,
        workgroups: [[u64; 3]; 2],
        evidence: impl FnOnce() -> Evidence,
    ) -> &mut Suspect {
        let rank = self.suspects.len();
        let suspect = self.suspects.entry(subject).or_insert_with(|| Suspect {
            evidence: evidence(),
            rank,
            sightings: Vec::new(),
            last_sighting: workgroups,
            indexes: BTreeSet::new(),
            reach: 0,
        });
        let is_known = suspect.sightings.iter().any(|&(known, _)| known == site);
        if !is_known && suspect.sightings.len() < MAX_SIGHTINGS {
            suspect.sightings.push((site, workgroups));
        }
        suspect.last_sighting = workgroups;
        suspect
    }
}
