//! What a record says of the race between the points of a sweep.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::case::Metric;

/// Heats drop the clear losers. The finalists are then sampled against each other afresh, so that
/// the luck that brought them there has no part in who wins.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Race {
    pub family: String,
    pub metric: Metric,
    pub entrants: Vec<Entrant>,
    /// Wall time of the heats and the final.
    pub elapsed_ns: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Entrant {
    /// Its case.
    pub id: String,
    /// Whether a heat showed it to be slower than another.
    pub lost_a_heat: bool,
    /// A finalist's time for one call in each block of the final, until it was dropped.
    pub final_ns: Vec<f64>,
}
