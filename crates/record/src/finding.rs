//! What keeps a run from passing although no value was wrong, and how a user accepts it.

use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::words::words;

words! {
    FindingKind {
        /// A change that no case checked.
        Unchecked = "unchecked",
        /// A build that is right only when its data is packed or bound otherwise.
        Interface = "interface",
        /// Undefined behaviour that leaves the output right.
        Undefined = "undefined",
        /// A case that trips `--fail-if-slower`.
        Slower = "slower",
        /// A case that trips `--fail-if-more-work`.
        MoreWork = "more-work",
    }
}

impl FindingKind {
    /// Whether a finding of this kind trips a gate. The others leave a change unchecked.
    pub fn is_of_a_gate(self) -> bool {
        matches!(self, Self::Slower | Self::MoreWork)
    }
}

impl FromStr for FindingKind {
    type Err = &'static str;

    fn from_str(word: &str) -> Result<Self, Self::Err> {
        let known = Self::ALL.iter().find(|kind| kind.word() == word);
        known.copied().ok_or("expected unchecked, interface, undefined, slower or more-work")
    }
}

/// Something that a user must mend or accept. Its texts hold no source and no absolute path.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub struct Finding {
    pub kind: FindingKind,
    /// What was found.
    pub message: String,
    /// What would settle it, other than accepting it.
    pub remedy: String,
}

impl Finding {
    pub fn new(kind: FindingKind, message: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self { kind, message: message.into(), remedy: remedy.into() }
    }

    pub fn unchecked(message: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self::new(FindingKind::Unchecked, message, remedy)
    }

    /// On changed lines, of which the message names the first few.
    pub fn unchecked_lines(cause: &str, places: &[String], remedy: &str) -> Self {
        const MOST_NAMED: usize = 8;
        let (named, rest) = places.split_at(MOST_NAMED.min(places.len()));
        let more =
            if rest.is_empty() { String::new() } else { format!(", and {} more", rest.len()) };
        Self::unchecked(format!("{cause}: {}{more}", named.join(", ")), remedy)
    }

    /// The finding on a case that trips `--fail-if-slower`.
    pub fn slower() -> Self {
        Self::new(
            FindingKind::Slower,
            "it is slower than --fail-if-slower allows",
            "make it faster",
        )
    }
}

/// A finding on a file that has no case.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct FileFinding {
    /// The path within its build.
    pub file: String,
    /// With several candidates, the one that has the file.
    pub candidate_name: Option<String>,
    #[serde(flatten)]
    pub finding: Finding,
}

/// Lets findings of one kind pass.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Acceptance {
    /// A regular expression over case ids, and over the paths of files that have no case.
    /// Null stands for all of them.
    pub case: Option<String>,
    pub what: FindingKind,
    /// The reason that reports show.
    pub why: String,
}

impl Acceptance {
    /// What `--accept` gives.
    pub fn everywhere(what: FindingKind) -> Self {
        Self { case: None, what, why: format!("--accept {what}") }
    }
}

/// A finding, with what it concerns and whether it was accepted.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Ruling {
    /// A case's id, or a file's path. With several candidates, it ends in `@` and a name.
    /// With several runtimes, ` on ` and the runtime's name follow.
    pub subject: String,
    #[serde(flatten)]
    pub finding: Finding,
    /// The reason for which it was accepted. Null if it was not.
    pub accepted: Option<String>,
}

impl Ruling {
    /// Whether it gives exit code 1.
    pub fn trips_a_gate(&self) -> bool {
        self.accepted.is_none() && self.finding.kind.is_of_a_gate()
    }

    /// Whether it gives exit code 5.
    pub fn is_unchecked(&self) -> bool {
        self.accepted.is_none() && !self.finding.kind.is_of_a_gate()
    }
}
