//! How large the terms behind a value are likely to be, judged from the values around it.
//!
//! A sum that cancels keeps the rounding error of its terms, so a value near 0 needs room beyond a
//! share of itself. But a value may also be small by nature, beside others that are huge. The two
//! are told apart by how many there are: chance leaves one value in a thousand at a thousandth of
//! the usual size, while a small component makes a crowd there.

use shader_bench_workload::{Column, Stream};

/// The values of one component that statistics are taken from.
const SAMPLE: usize = 4096;
/// Past this share, values that are tiny beside the usual one are data, and no rounding residue.
const MOST_RESIDUES: f64 = 0.1;

/// Indexes of one of a column's `lanes`: all of them, or some that are spread without a period.
pub(crate) fn sample(length: usize, lane: usize, lanes: usize) -> Vec<usize> {
    let rows = length / lanes;
    let stream = Stream::new(0, "sample");
    let count = rows.min(SAMPLE);
    let row = |part: usize| {
        let (start, end) = (part * rows / count, (part + 1) * rows / count);
        start + stream.bits(part) as usize % (end - start)
    };
    (0..count).map(|part| row(part) * lanes + lane).collect()
}

pub(crate) fn median(mut values: Vec<f64>) -> Option<f64> {
    let middle = values.len() / 2;
    (!values.is_empty()).then(|| *values.select_nth_unstable_by(middle, f64::total_cmp).1)
}

#[derive(Debug)]
pub(crate) struct Scale {
    /// Ascending, without zeros and markers.
    magnitudes: Vec<f64>,
    usual: f64,
}

impl Scale {
    /// A value that is repeated, such as a miss marker or a mask, was stored and not computed, so
    /// it says nothing of the others' rounding.
    pub fn of(column: &Column, indexes: &[usize]) -> Self {
        let values = indexes.iter().map(|&index| column.number.value(column.get(index)).abs());
        let mut all: Vec<_> = values.filter(|value| value.is_finite() && *value > 0.0).collect();
        all.sort_unstable_by(f64::total_cmp);
        let repeats = (indexes.len() / 100).max(3);
        let runs = all.chunk_by(|a, b| a == b).filter(|run| run.len() < repeats);
        let magnitudes: Vec<_> = runs.flatten().copied().collect();
        let of_markers = all.first().map_or(0.0, |least| least.min(1.0));
        Self {
            usual: magnitudes.get(magnitudes.len() / 2).copied().unwrap_or(of_markers),
            magnitudes,
        }
    }

    fn below(&self, magnitude: f64) -> usize {
        self.magnitudes.partition_point(|&other| other < magnitude)
    }

    /// The range over which values would have to be spread evenly for as many to fall around this
    /// magnitude as do. It is never more than the usual magnitude.
    pub fn around(&self, magnitude: f64) -> f64 {
        let neighbours = self.below(2.0 * magnitude) - self.below(magnitude / 2.0);
        let share = (neighbours + 1) as f64 / (self.magnitudes.len() + 1) as f64;
        (1.5 * magnitude / share).min(self.usual)
    }

    /// The size up to which a value may be what rounding leaves of a 0.
    pub fn residue(&self, rel: f64) -> f64 {
        let size = rel * self.usual;
        if self.below(size) as f64 > MOST_RESIDUES * self.magnitudes.len() as f64 {
            0.0
        } else {
            size
        }
    }

    pub fn largest(&self) -> f64 {
        self.magnitudes.last().copied().unwrap_or(self.usual)
    }
}
