//! Compares every value of one column.

use std::ops::Range;

use rayon::prelude::*;
use shader_bench_workload::{CHUNK, Column};

use crate::expected::{Expected, Probing};
use crate::poison::Poison;
use crate::tolerance::{Fit, Tolerance};

/// What the actual values held before the call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Start {
    Poison(Poison),
    /// An earlier call's results, or a fill.
    Data,
}

/// How a call is held against what is expected.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Terms {
    pub start: Start,
    pub probing: Probing,
    /// Whether a value is passed over where the expected one is NaN or infinite.
    pub skips_overflow: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Tally {
    pub first_wrong: Option<usize>,
    pub wrong: u64,
    /// The wrong values that nudged inputs may yet excuse.
    pub doubtful: u64,
    /// The wrong values that still hold the poison.
    pub unwritten: u64,
    /// The wrong values that cannot pass as outliers: unwritten, overwritten, NaN or infinite.
    pub gross: u64,
    /// The sum of the squares of all finite errors, within the tolerance or not.
    pub squares: f64,
}

impl Tally {
    fn then(self, later: Self) -> Self {
        Self {
            first_wrong: self.first_wrong.or(later.first_wrong),
            wrong: self.wrong + later.wrong,
            doubtful: self.doubtful + later.doubtful,
            unwritten: self.unwritten + later.unwritten,
            gross: self.gross + later.gross,
            squares: self.squares + later.squares,
        }
    }

    pub fn fit(&self, expected: &Expected) -> Fit {
        if self.wrong == 0 {
            return Fit::Passes;
        }
        let allowed = match *expected.tolerance() {
            Tolerance::Squares { total, .. } if self.squares <= total => self.wrong,
            _ => expected.allowed_outliers(),
        };
        if self.gross > 0 || self.wrong - self.doubtful > allowed {
            Fit::Fails
        } else if self.wrong > allowed {
            Fit::Doubtful
        } else {
            Fit::Passes
        }
    }
}

/// The columns have one type and one length.
pub(crate) fn compare(expected: &Expected, actual: &Column, terms: Terms) -> Tally {
    let length = actual.len();
    let chunk =
        |at: usize| compare_part(expected, actual, terms, at * CHUNK..length.min((at + 1) * CHUNK));
    // They are added in one order, so that the sum of squares is the same in every run.
    let chunks: Vec<_> = (0..length.div_ceil(CHUNK)).into_par_iter().map(chunk).collect();
    chunks.into_iter().fold(Tally::default(), Tally::then)
}

/// For each value, whether it is past the tolerance.
pub(crate) fn wrong_values(expected: &Expected, actual: &Column, terms: Terms) -> Vec<bool> {
    let is_wrong = |index: usize| compare_part(expected, actual, terms, index..index + 1).wrong > 0;
    (0..actual.len()).into_par_iter().with_min_len(CHUNK).map(is_wrong).collect()
}

pub(crate) fn compare_part(
    expected: &Expected,
    actual: &Column,
    terms: Terms,
    part: Range<usize>,
) -> Tally {
    let number = actual.number;
    let mut tally = Tally::default();
    let bytes = part.start * number.bytes()..part.end * number.bytes();
    if expected.values.bytes[bytes.clone()] == actual.bytes[bytes] {
        return tally;
    }
    let poison = match terms.start {
        Start::Poison(poison) => Some(poison.bits(number)),
        Start::Data => None,
    };
    let marked = Poison::Marked.bits(number);
    let was = expected.poison.map(|poison| poison.bits(number));
    for index in part {
        let (wanted, found) = (expected.values.get(index), actual.get(index));
        let was_left = Some(wanted) == was;
        let is_left = Some(found) == poison;
        if wanted == found
            || (was_left && (is_left || terms.start == Start::Data))
            || (terms.skips_overflow && !was_left && !number.value(wanted).is_finite())
        {
            continue;
        }
        let error = number.value(found) - number.value(wanted);
        tally.squares += if error.is_finite() { error * error } else { 0.0 };
        // A value that nothing wrote is no NaN that a kernel computed.
        let is_marked = number.is_float() && (wanted == marked || found == marked);
        let fit = if is_marked { Fit::Fails } else { expected.fit(index, found, terms.probing) };
        if fit != Fit::Passes {
            let is_unwritten = is_left && found == marked;
            let is_finite = number.value(wanted).is_finite() && number.value(found).is_finite();
            tally.first_wrong.get_or_insert(index);
            tally.wrong += 1;
            tally.doubtful += u64::from(fit == Fit::Doubtful);
            tally.unwritten += u64::from(is_unwritten);
            // One byte in 256 equals the marked poison by chance.
            let is_misplaced = number.bytes() > 1 && (is_unwritten || wanted == marked);
            tally.gross += u64::from(is_misplaced || !is_finite);
        }
    }
    tally
}

/// The values that are unwritten under two poisons. Under one alone, a narrow value that was
/// written can equal the pattern by chance.
pub(crate) fn count_unwritten(expected: &Expected, actual: &Column, poison: Poison) -> u64 {
    let bits = poison.bits(actual.number);
    let is_left = |&index: &usize| actual.get(index) == bits && expected.is_unwritten(index);
    let length = if expected.poison.is_some() { actual.len() } else { 0 };
    (0..length).into_par_iter().with_min_len(CHUNK).filter(is_left).count() as u64
}
