//! The time of a captured program's dispatches: each case's, multiplied by how often it ran.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::case::Verdict;
use crate::change::Change;
use crate::pair::Pair;

/// The sum over one candidate's `ok` cases, each weighted by its count in `selection.counts`.
/// A candidate that fails any case has none.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Total {
    /// With several candidates, the one that it is of.
    #[serde(default)]
    pub candidate_name: Option<String>,
    pub cases: u32,
    /// The sum of their counts.
    pub dispatches: u64,
    /// The baseline's is from its medians, and the candidate's from those and each case's change.
    pub time_ns: Pair<f64>,
    /// The totals' intervals hold together with 99% confidence.
    pub change: Change,
    pub verdict: Verdict,
}
