//! Which records are forms of one run.
//!
//! No record replaces another. Those of one run join a lineage, in which a result that is repeated
//! to the last sample counts once. So whatever is sent, every result stays on the page.

use std::collections::{HashMap, HashSet};

use shader_bench_record::RunStatus;
use shader_bench_submission::{Case, Shard, Submission, after_number};

use crate::digest::{fingerprint, json};

/// What a record shows of the run that it came from. Only those with equal settings are compared.
pub struct Origin {
    /// The submission's `run`. A merge has a new one, and runs with one `--seed` can share it.
    pub start: String,
    pub complete: bool,
    /// Release 0.1.0 does not send this.
    pub shard: Option<Shard>,
    pub prints: Vec<Print>,
}

/// One case of a record, as hashes.
#[derive(Clone, Copy)]
pub struct Print {
    id: [u8; 8],
    pub result: [u8; 8],
    /// Two runs can fail alike, but do not take the same samples.
    pub has_samples: bool,
}

/// Why two records may be of one run, the best reason first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tie {
    /// One repeats samples of the other.
    Samples,
    /// They began together.
    Start,
    /// One looks like a shard of the other, and has no samples to prove it.
    Shape,
}

/// How a stored record's cases compare with a newcomer's.
#[derive(Default)]
struct Overlap {
    equal: usize,
    differing: usize,
    shares_samples: bool,
}

/// A record on its way into a lineage.
pub struct Newcomer<'a> {
    origin: &'a Origin,
    results: HashMap<[u8; 8], [u8; 8]>,
    /// The cases of the lineages that it has joined so far.
    joined: HashSet<[u8; 8]>,
}

impl Origin {
    pub fn of(submission: &Submission) -> Self {
        Self {
            start: submission.run.clone(),
            complete: submission.status == RunStatus::Complete,
            shard: submission.shard,
            prints: Print::all(&submission.cases),
        }
    }

    /// A merge is larger than each shard, even than one that got every case.
    pub fn extent(&self) -> i64 {
        2 * self.prints.len() as i64 + i64::from(self.shard.is_none())
    }
}

impl Print {
    pub const BYTES: usize = 17;

    /// A print leaves out what a shard and its merge can give one case differently: its findings,
    /// some of which only the merge can judge, and the number of a guessed workload. A numbered case
    /// is known by its result, and by how many equal ones came before it.
    fn all(cases: &[Case]) -> Vec<Self> {
        let mut equal_ones = HashMap::<_, usize>::new();
        let print = |case: &Case| {
            let Case { workload_sha256, status, metric, launch_ns, baseline, candidate, .. } = case;
            let rest = after_number(&case.id);
            let name = (rest.is_some(), rest.unwrap_or(&case.id));
            let measured = (workload_sha256, status, metric, launch_ns, baseline, candidate);
            let content = fingerprint(&json(&(name, measured)));
            let count = equal_ones.entry(content).or_default();
            *count += 1;
            let result = fingerprint(&json(&(content, count)));
            let mut blocks = baseline.blocks_ns.iter().chain(&candidate.blocks_ns);
            Self {
                id: if rest.is_some() { result } else { fingerprint(&case.id) },
                result,
                has_samples: blocks.any(|block| !block.is_empty()),
            }
        };
        cases.iter().map(print).collect()
    }

    pub fn pack(self) -> impl Iterator<Item = u8> {
        self.id.into_iter().chain(self.result).chain([self.has_samples.into()])
    }

    pub fn unpack_all(bytes: &[u8]) -> Vec<Self> {
        let unpack = |bytes: &[u8; Self::BYTES]| {
            let hashes = bytes.as_chunks().0;
            Self { id: hashes[0], result: hashes[1], has_samples: bytes[16] != 0 }
        };
        bytes.as_chunks().0.iter().map(unpack).collect()
    }
}

impl<'a> Newcomer<'a> {
    pub fn new(origin: &'a Origin) -> Self {
        let results = origin.prints.iter().map(|print| (print.id, print.result)).collect();
        Self { origin, results, joined: HashSet::new() }
    }

    pub fn tie(&self, other: &Origin) -> Option<Tie> {
        let overlap = self.overlap(other);
        if other.start == self.origin.start {
            return Some(if overlap.shares_samples { Tie::Samples } else { Tie::Start });
        }
        let (part, whole) = self.nested(other, &overlap)?;
        if overlap.shares_samples {
            return Some(Tie::Samples);
        }
        // Equal settings mean equally many planned cases, so a finished record with fewer is a shard.
        (part.complete && whole.complete && whole.shard.is_none()).then_some(Tie::Shape)
    }

    /// Joins the lineage of `members` if it can, and says whether it did.
    pub fn join(&mut self, tie: Tie, members: &[Origin]) -> bool {
        if members.iter().all(|member| self.resumes(member)) {
            return true;
        }
        let prints = || members.iter().flat_map(|member| &member.prints);
        // Shards share no case. To join lineages that do could make one result of two. Numbered cases
        // without samples can look alike, which does not count where samples prove the tie.
        let mut telling = prints().filter(|print| print.has_samples || tie != Tie::Samples);
        let can_join = !telling.any(|print| self.joined.contains(&print.id))
            && (tie == Tie::Samples || members.iter().all(|member| self.fits_beside(member)));
        if can_join {
            self.joined.extend(prints().map(|print| print.id));
        }
        can_join
    }

    fn resumes(&self, earlier: &Origin) -> bool {
        !earlier.complete
            && (&earlier.start, earlier.shard) == (&self.origin.start, self.origin.shard)
            && self.overlap(earlier).equal == earlier.prints.len()
    }

    /// A run has one result for a case, and one merge.
    fn fits_beside(&self, member: &Origin) -> bool {
        let overlap = self.overlap(member);
        overlap.differing == 0
            && (overlap.equal == 0
                || member.start == self.origin.start
                || self.nested(member, &overlap).is_some())
    }

    /// The smaller and the larger, if the one holds every result of the other.
    fn nested<'b>(
        &'b self,
        other: &'b Origin,
        overlap: &Overlap,
    ) -> Option<(&'b Origin, &'b Origin)> {
        let mut both = [self.origin, other];
        both.sort_by_key(|origin| origin.extent());
        let [part, whole] = both;
        (part.extent() < whole.extent() && overlap.equal == part.prints.len())
            .then_some((part, whole))
    }

    fn overlap(&self, other: &Origin) -> Overlap {
        let mut overlap = Overlap::default();
        for print in &other.prints {
            match self.results.get(&print.id) {
                Some(result) if *result == print.result => {
                    overlap.equal += 1;
                    overlap.shares_samples |= print.has_samples;
                }
                Some(_) => overlap.differing += 1,
                None => {}
            }
        }
        overlap
    }
}
