//! What a collector answers.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::text::printable;

/// The answer to a submission that is safely stored.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Receipt {
    /// The SHA-256 of the stored submission, by which the operator can find or delete it.
    pub id: String,
    /// Whether the collector had it already.
    pub duplicate: bool,
    pub cases: usize,
    /// The day on which it expires, as `YYYY-MM-DD` in UTC.
    pub expires_on: String,
}

impl fmt::Display for Receipt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.duplicate {
            write!(f, "The collector already has this record, and counts it once")?;
        } else {
            write!(f, "The collector stored the record")?;
        }
        let plural = if self.cases == 1 { "" } else { "s" };
        let day = printable(&self.expires_on, 10);
        let id = printable(&self.id, 64);
        write!(f, ": {} case{plural}, kept until {day}.\n  id: {id}", self.cases)
    }
}

/// The body of every other answer.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Refusal {
    pub error: String,
}
