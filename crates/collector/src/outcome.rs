//! What came of one case of a submission, and how that is stored.
//!
//! The packed forms are part of the database's schema. A change to them needs a migration.

use shader_bench_record::{FindingKind, Reference, Status, Verdict};
use shader_bench_submission::{Case, Finding, Submission, after_number};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct CaseResult {
    pub outcome: Outcome,
    pub accepted: Accepted,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Outcome {
    Timed(Timed),
    WrongOutput,
    /// Failed or timed out.
    Failed,
    /// Part of its change was not checked, so its time counts for nothing.
    Unchecked,
    Fixed,
    /// It ran, and had no baseline to be timed against.
    New,
    NotRun,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Timed {
    pub change: f64,
    /// Half the width of its interval, as a log ratio.
    pub margin: f64,
    pub verdict: Verdict,
}

/// The kinds of finding that a sender accepted, as one bit each.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Accepted(u8);

impl Accepted {
    fn of(kind: FindingKind) -> Self {
        Self(match kind {
            FindingKind::Unchecked => 1,
            FindingKind::Interface => 2,
            FindingKind::Undefined => 4,
            FindingKind::Slower => 8,
            FindingKind::MoreWork => 16,
        })
    }

    pub fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub fn kinds(self) -> Vec<FindingKind> {
        FindingKind::ALL
            .iter()
            .copied()
            .filter(|&kind| self.union(Self::of(kind)) == self)
            .collect()
    }
}

impl Timed {
    fn of(Finding { change, verdict }: Finding) -> Self {
        let margin = (change.high.ln_1p() - change.low.ln_1p()) / 2.0;
        Self { change: change.estimate, margin: margin.min(f32::MAX.into()), verdict }
    }
}

/// Earlier releases did not say that a case was unchecked. A guess is made for a shader that changed,
/// so one that did not run, or had nothing to be held against, left that change unchecked.
fn is_an_unchecked_guess(case: &Case, submission: &Submission) -> bool {
    let check = case.candidate.check;
    let has_reference = check.is_some_and(|check| check.reference != Reference::Baseline);
    after_number(&case.id).is_some()
        && submission.builds.baseline.sha256 != submission.builds.candidate.sha256
        && case.accepted.is_empty()
        && (case.status == Status::Unsupported || (case.status == Status::New && !has_reference))
}

impl CaseResult {
    /// A tag, then the change as a little-endian `f64`.
    pub const OUTCOME_BYTES: usize = 9;
    /// What was accepted, then the margin as a little-endian `f32`.
    pub const DETAIL_BYTES: usize = 5;

    pub fn of(case: &Case, submission: &Submission) -> Self {
        let is_unchecked = case.unchecked || is_an_unchecked_guess(case, submission);
        let outcome = match (case.status, case.analyse(&submission.judging)) {
            (Status::WrongOutput, _) => Outcome::WrongOutput,
            (status, _) if status.is_fault() => Outcome::Failed,
            _ if is_unchecked => Outcome::Unchecked,
            (_, Some(found)) => Outcome::Timed(Timed::of(found)),
            (Status::Fixed, None) => Outcome::Fixed,
            (Status::New, None) => Outcome::New,
            (_, None) => Outcome::NotRun,
        };
        let accepted = case.accepted.iter().copied().map(Accepted::of);
        Self { outcome, accepted: accepted.fold(Accepted::default(), Accepted::union) }
    }

    pub fn packed_outcome(self) -> [u8; Self::OUTCOME_BYTES] {
        let (tag, change) = match self.outcome {
            Outcome::Timed(Timed { change, verdict: Verdict::Faster, .. }) => (b'-', change),
            Outcome::Timed(Timed { change, verdict: Verdict::Slower, .. }) => (b'+', change),
            Outcome::Timed(Timed { change, verdict: Verdict::Same, .. }) => (b'=', change),
            Outcome::Timed(Timed { change, verdict: Verdict::Unclear, .. }) => (b'?', change),
            Outcome::WrongOutput => (b'w', 0.0),
            Outcome::Failed => (b'f', 0.0),
            Outcome::Unchecked => (b'c', 0.0),
            Outcome::Fixed => (b'x', 0.0),
            Outcome::New => (b'n', 0.0),
            Outcome::NotRun => (b'u', 0.0),
        };
        let mut bytes = [tag; Self::OUTCOME_BYTES];
        bytes[1..].copy_from_slice(&change.to_le_bytes());
        bytes
    }

    pub fn packed_details(self) -> [u8; Self::DETAIL_BYTES] {
        let margin =
            if let Outcome::Timed(timed) = self.outcome { timed.margin as f32 } else { 0.0 };
        let mut bytes = [self.accepted.0; Self::DETAIL_BYTES];
        bytes[1..].copy_from_slice(&margin.to_le_bytes());
        bytes
    }

    pub fn unpack(
        &[tag, change @ ..]: &[u8; Self::OUTCOME_BYTES],
        &[accepted, margin @ ..]: &[u8; Self::DETAIL_BYTES],
    ) -> Option<Self> {
        let change = f64::from_le_bytes(change);
        let margin = f32::from_le_bytes(margin).into();
        let timed = |verdict| Outcome::Timed(Timed { change, margin, verdict });
        let outcome = match tag {
            b'-' => timed(Verdict::Faster),
            b'+' => timed(Verdict::Slower),
            b'=' => timed(Verdict::Same),
            b'?' => timed(Verdict::Unclear),
            b'w' => Outcome::WrongOutput,
            b'f' => Outcome::Failed,
            b'c' => Outcome::Unchecked,
            b'x' => Outcome::Fixed,
            b'n' => Outcome::New,
            b'u' => Outcome::NotRun,
            _ => return None,
        };
        Some(Self { outcome, accepted: Accepted(accepted) })
    }
}
