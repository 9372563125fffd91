//! What several parts of the page are made of.

use shader_bench_record::{Case, Pair};

use crate::content;
use crate::document::Tone;
use crate::plain::one_line;

/// A table with one column for each build.
pub struct Comparison {
    pub caption: String,
    /// Whether unequal values in a row are a finding, as they are not for times.
    pub is_exact: bool,
    pub rows: Vec<(String, Pair<String>)>,
}

impl Comparison {
    pub fn new(caption: impl Into<String>) -> Self {
        Self { caption: caption.into(), is_exact: false, rows: Vec::new() }
    }

    pub fn exact(caption: impl Into<String>) -> Self {
        Self { is_exact: true, ..Self::new(caption) }
    }

    /// A row that neither build has is left out.
    pub fn add(&mut self, name: &str, values: Pair<Option<String>>) {
        if values.iter().any(|(_, value)| value.is_some()) {
            self.rows.push((one_line(name), values.map(Option::unwrap_or_default)));
        }
    }
}

/// A case's verdict or status.
pub struct Badge {
    pub word: String,
    pub tone: Tone,
}

impl Badge {
    pub fn of(case: &Case) -> Self {
        let (word, tone) = content::result(case);
        Self { word, tone }
    }
}
