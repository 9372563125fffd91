//! Whether two buffers hold the same values, although their builds may lay them out by other names.

use std::sync::Arc;

use shader_bench_workload::{Bytes, Layout, Number, ToleranceSpec};

use crate::compare::{Start, Terms, compare};
use crate::expected::{Expected, Probing};
use crate::tolerance::{Fit, default_rel, sum_of_squares};

/// An application's result has come through many passes, each of which rounds. It gets this many
/// times the tolerance of one kernel's output.
const OF_A_CHAIN: f64 = 10.0;

/// What a buffer or a texture holds.
#[derive(Clone, Debug)]
pub struct Values {
    pub layout: Layout,
    pub bytes: Bytes,
    /// What its workload states.
    pub tolerance: ToleranceSpec,
}

#[derive(Clone, Debug)]
pub struct ValueDifference {
    pub message: String,
    /// The root of the summed squares of the errors, over that of the expected values. It is
    /// infinite where the two have other lengths, or where a value is finite in only one of them.
    pub relative_error: f64,
}

impl Values {
    pub fn is_zero(&self) -> bool {
        self.bytes.iter().all(|&byte| byte == 0)
    }

    pub fn count(&self) -> u64 {
        self.layout.fields.iter().map(|field| self.layout.values(field)).sum()
    }

    fn has_floats(&self) -> bool {
        self.layout.fields.iter().any(|field| field.number.is_float())
    }

    /// The same with `other`'s value in each word that neither of the two has written. `starts`
    /// are what this one and `other` held before, which may be anything where nothing is written.
    pub fn where_written(&self, other: &Self, starts: [&[u8]; 2]) -> Self {
        let mut bytes = self.bytes.to_vec();
        let theirs = other.bytes.chunks(4).zip(starts[1].chunks(4));
        let ours = bytes.chunks_mut(4).zip(starts[0].chunks(4));
        for ((word, start), (their_word, their_start)) in ours.zip(theirs) {
            if word == start && their_word == their_start && word.len() == their_word.len() {
                word.copy_from_slice(their_word);
            }
        }
        Self { bytes: Arc::new(bytes), ..self.clone() }
    }

    fn tolerance_of(&self, number: Number) -> ToleranceSpec {
        match self.tolerance.has_bound() || !number.is_float() {
            true => self.tolerance,
            false => {
                ToleranceSpec { rel: Some(OF_A_CHAIN * default_rel(number)), ..self.tolerance }
            }
        }
    }

    /// How `actual` differs from these values, if it does. Its own tolerance has no say.
    pub fn difference(&self, actual: &Self, name: &str) -> Option<ValueDifference> {
        let [wanted_bytes, found_bytes] = [self, actual].map(|values| values.bytes.len());
        if wanted_bytes != found_bytes {
            let message = format!("it has {found_bytes} bytes, and not {wanted_bytes}");
            return Some(ValueDifference { message, relative_error: f64::INFINITY });
        }
        let layout = &if actual.has_floats() && !self.has_floats() { actual } else { self }.layout;
        layout.fields.iter().find_map(|field| {
            let number = field.number;
            let wanted = layout.unpack(field, &self.bytes);
            let found = layout.unpack(field, &actual.bytes);
            let expected = Expected::new(wanted.clone(), self.tolerance_of(number), 1);
            let terms =
                Terms { start: Start::Data, probing: Probing::NOT_YET, skips_overflow: false };
            let tally = compare(&expected, &found, terms);
            let index = tally.first_wrong.filter(|_| tally.fit(&expected) != Fit::Passes)?;
            let message = format!(
                "`{}` is {}, expected {}; {} of {} values differ",
                layout.describe(name, field, index),
                number.show(found.get(index)),
                number.show(wanted.get(index)),
                tally.wrong,
                wanted.len()
            );
            let relative_error = match tally.gross {
                0 => (tally.squares / sum_of_squares(&wanted).0).sqrt(),
                _ => f64::INFINITY,
            };
            Some(ValueDifference { message, relative_error })
        })
    }
}
