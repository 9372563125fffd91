//! The one word that stands for a case.

use std::collections::HashMap;

use shader_bench_record::{Case, Comparison, Record, Status, Verdict};

use super::rankings;
use crate::document::Tone;

/// In the order of a summary: worst first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Outcome {
    Fault(Status),
    /// One build alone, at a point whose output differs from that of its alternatives.
    Wrong,
    Slower,
    /// Of two clocks, one says slower and the other faster.
    Mixed,
    Faster,
    Unclear,
    Same,
    SameWork,
    /// One build alone.
    Measured,
    NotCompared(Status),
}

impl Outcome {
    pub fn of(case: &Case) -> Self {
        let says = |verdict| [case.verdict, case.gpu_verdict].contains(&Some(verdict));
        match case.status {
            status if status.is_fault() => Self::Fault(status),
            Status::Ok if case.comparison == Comparison::SameWork => Self::SameWork,
            Status::Ok if says(Verdict::Slower) && says(Verdict::Faster) => Self::Mixed,
            Status::Ok => [Verdict::Slower, Verdict::Faster, Verdict::Unclear, Verdict::Same]
                .into_iter()
                .find(|&verdict| says(verdict))
                .map_or(Self::Measured, Self::from),
            status => Self::NotCompared(status),
        }
    }

    pub fn word(self) -> String {
        match self {
            Self::Fault(status) | Self::NotCompared(status) => return status.to_string(),
            Self::Wrong => "wrong",
            Self::Slower => "slower",
            Self::Mixed => "mixed",
            Self::Faster => "faster",
            Self::Unclear => "unclear",
            Self::Same => "same",
            Self::SameWork => "same work",
            Self::Measured => "ok",
        }
        .into()
    }

    pub fn tone(self) -> Tone {
        match self {
            Self::Fault(status) | Self::NotCompared(status) => status.into(),
            Self::Wrong | Self::Slower => Tone::Bad,
            Self::Mixed | Self::Unclear => Tone::Warning,
            Self::Faster => Tone::Good,
            Self::Same | Self::SameWork | Self::Measured => Tone::Plain,
        }
    }

    pub fn is_fault(self) -> bool {
        matches!(self, Self::Fault(_))
    }

    /// Whether a count says all that there is to say.
    pub fn is_uneventful(self) -> bool {
        matches!(self, Self::Same | Self::SameWork | Self::Measured)
    }
}

/// The outcomes of a record's cases, with what only their alternatives can show.
pub struct Outcomes<'a> {
    differences: HashMap<&'a str, String>,
}

impl<'a> Outcomes<'a> {
    pub fn new(record: &'a Record) -> Self {
        Self { differences: rankings::differences(record) }
    }

    /// A case that compares two builds keeps its verdict, which is true whatever its alternatives give.
    pub fn of(&self, case: &Case) -> Outcome {
        match Outcome::of(case) {
            Outcome::Measured if self.difference(case).is_some() => Outcome::Wrong,
            outcome => outcome,
        }
    }

    /// How the case's output differs from that of its alternatives, if it does.
    pub fn difference(&self, case: &Case) -> Option<&str> {
        self.differences.get(&*case.id).map(String::as_str)
    }
}

impl From<Verdict> for Outcome {
    fn from(verdict: Verdict) -> Self {
        match verdict {
            Verdict::Slower => Self::Slower,
            Verdict::Faster => Self::Faster,
            Verdict::Unclear => Self::Unclear,
            Verdict::Same => Self::Same,
        }
    }
}
