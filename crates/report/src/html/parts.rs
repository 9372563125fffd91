//! What several parts of the page are made of.

use shader_bench_record::Pair;

use crate::content::outcome::Outcome;
use crate::document::Tone;
use crate::plain::one_line;

/// The items of one list that show without a click.
pub const MOST_OPEN: usize = 8;

/// A table with one column for each build.
pub struct Comparison {
    pub caption: String,
    pub builds: Vec<String>,
    /// Whether unequal values in a row are a finding, as they are not for times.
    is_exact: bool,
    pub rows: Vec<(String, Vec<String>)>,
}

impl Comparison {
    pub fn new(caption: impl Into<String>) -> Self {
        Self { caption: caption.into(), builds: Vec::new(), is_exact: false, rows: Vec::new() }
    }

    pub fn exact(caption: impl Into<String>) -> Self {
        Self { is_exact: true, ..Self::new(caption) }
    }

    /// A row that neither build has is left out.
    pub fn add(&mut self, name: &str, values: Pair<Option<String>>) {
        self.add_each(name, vec![values.baseline, values.candidate]);
    }

    pub fn add_each(&mut self, name: &str, values: Vec<Option<String>>) {
        if values.iter().any(Option::is_some) {
            let values = values.into_iter().map(Option::unwrap_or_default);
            self.rows.push((one_line(name), values.collect()));
        }
    }

    /// Names the columns. Given one name, the table keeps just its last column.
    pub fn of(mut self, builds: &[String]) -> Self {
        for (_, values) in &mut self.rows {
            values.drain(..values.len().saturating_sub(builds.len()));
        }
        Self { builds: builds.to_vec(), ..self }
    }

    /// Whether a value is a list, which needs the page's whole width.
    pub fn is_wide(&self) -> bool {
        self.rows.iter().flat_map(|(_, values)| values).any(|value| value.len() > 80)
    }

    pub fn differs(&self, values: &[String]) -> bool {
        self.is_exact && values.iter().any(|value| *value != values[0])
    }
}

/// A word that stands for a case, such as its verdict.
pub struct Badge {
    pub word: String,
    pub tone: Tone,
}

impl Badge {
    pub fn of(outcome: Outcome) -> Self {
        Self { word: outcome.word(), tone: outcome.tone() }
    }
}
