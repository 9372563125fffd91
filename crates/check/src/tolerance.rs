//! When one value counts as another.

use shader_bench_workload::{Column, Number, ToleranceSpec};

use crate::scale::{Scale, median, sample};

/// Just over one step of a normalised type: WebGPU lets a conversion round either way.
const ONE_STEP: f64 = 1.02;
/// With fewer values than this in each, components are too thin to have a scale of their own.
const LEAST_IN_A_LANE: usize = 16;
/// State that usually changes by less than this share of itself is judged by its change.
const SMALL_UPDATE: f64 = 0.01;
/// A small update must be right to this share, or to the rounding of the state.
const UPDATE_REL: f64 = 1e-3;
const UPDATE_STEPS: f64 = 4.0;
/// However ill-conditioned a value is, an error of this share is no rounding.
const MOST_EXCUSED: f64 = 0.01;

/// The default `rel` of a float type.
pub(crate) fn default_rel(number: Number) -> f64 {
    match number {
        Number::F16 => 2e-3,
        Number::F32 => 1e-5,
        Number::F64 => 1e-13,
        _ => 0.0,
    }
}

/// The distance from a float to the next larger one.
pub(crate) fn step_at(number: Number, magnitude: f64) -> f64 {
    let bits = number.nearest(magnitude);
    number.value(bits + 1) - number.value(bits)
}

/// Of the finite values, and how many those are.
pub(crate) fn sum_of_squares(column: &Column) -> (f64, usize) {
    let values = (0..column.len()).map(|index| column.number.value(column.get(index)));
    let finite = values.filter(|value| value.is_finite());
    finite.fold((0.0, 0), |(sum, count), value| (sum + value * value, count + 1))
}

#[derive(Debug)]
pub(crate) enum Tolerance {
    Exact,
    Steps(i128),
    Bound {
        rel: f64,
        abs: f64,
    },
    /// The squares of all errors may add up to `total`. A value counts as off if its error is more
    /// than `each`, which is its even share of that.
    Squares {
        total: f64,
        each: f64,
    },
    /// `abs` was left out, and follows each value's own scale.
    Scaled {
        rel: f64,
        lanes: Vec<Lane>,
    },
}

#[derive(Debug)]
pub(crate) struct Lane {
    scale: Scale,
    update: Option<Update>,
}

/// The values are those of an input, changed a little.
#[derive(Debug)]
struct Update {
    /// An index into the `states` that the tolerance was made with.
    state: usize,
    before: Column,
    usual_change: f64,
}

/// How far a value moved when the float inputs were nudged.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Movement {
    pub distance: f64,
    /// The share by which the inputs moved.
    pub nudge: f64,
    /// Whether no more nudges will be tried.
    pub is_final: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Fit {
    Passes,
    /// It is past the tolerance, unless the value turns out to be ill-conditioned.
    Doubtful,
    Fails,
}

impl Update {
    fn find(
        expected: &Column,
        indexes: &[usize],
        states: &[Column],
        is_in_place: bool,
    ) -> Option<Self> {
        let number = expected.number;
        let value = |column: &Column, index: usize| number.value(column.get(index));
        states.iter().enumerate().find_map(|(state, before)| {
            let changed = indexes.iter().filter(|&&index| before.get(index) != expected.get(index));
            let (sizes, changes): (Vec<_>, Vec<_>) = changed
                .map(|&index| {
                    (
                        value(expected, index).abs(),
                        (value(expected, index) - value(before, index)).abs(),
                    )
                })
                .filter(|(_, change)| change.is_finite())
                .unzip();
            let size = median(sizes)?;
            let usual_change = median(changes)?;
            // What differs from an input by rounding alone is a round trip, and no update.
            let is_own = is_in_place && state == 0;
            let is_real = is_own || usual_change > 4.0 * UPDATE_STEPS * step_at(number, size);
            (is_real && usual_change < SMALL_UPDATE * size).then(|| Self {
                state,
                before: before.clone(),
                usual_change,
            })
        })
    }

    fn bound(&self, index: usize, wanted: f64) -> f64 {
        let number = self.before.number;
        let before = number.value(self.before.get(index));
        UPDATE_STEPS * step_at(number, wanted.abs().max(before.abs()))
            + UPDATE_REL * (wanted - before).abs().max(self.usual_change)
    }
}

impl Tolerance {
    /// What `spec` leaves out suits the type and the values of `expected`. `states` are the inputs
    /// that it may be an update of; its own fill comes first if it `is_in_place`.
    pub fn new(
        spec: ToleranceSpec,
        expected: &Column,
        lanes: usize,
        states: &[Column],
        is_in_place: bool,
    ) -> Self {
        let number = expected.number;
        let rel = spec.rel.unwrap_or(default_rel(number));
        match spec {
            _ if number.is_integer() => Self::Exact,
            ToleranceSpec { nmse: Some(nmse), .. } => {
                let (squares, count) = sum_of_squares(expected);
                let total = nmse * squares;
                Self::Squares { total, each: (total / count.max(1) as f64).sqrt() }
            }
            ToleranceSpec { ulp: Some(steps), .. } => Self::Steps(steps as i128),
            ToleranceSpec { abs: Some(abs), .. } => Self::Bound { rel, abs },
            _ if number.is_normalised() => Self::Bound { rel, abs: ONE_STEP / number.scale().1 },
            _ => {
                let count = if expected.len() >= LEAST_IN_A_LANE * lanes { lanes } else { 1 };
                let states = if spec.rel.is_some() { &[] } else { states };
                let lane = |lane| {
                    let indexes = sample(expected.len(), lane, count);
                    let update = Update::find(expected, &indexes, states, is_in_place);
                    Lane { scale: Scale::of(expected, &indexes), update }
                };
                Self::Scaled { rel, lanes: (0..count).map(lane).collect() }
            }
        }
    }

    /// The input that the value at `index` is a small update of, as an index into `states`.
    pub fn state_of(&self, index: usize) -> Option<usize> {
        let Self::Scaled { lanes, .. } = self else { return None };
        Some(lanes[index % lanes.len()].update.as_ref()?.state)
    }

    /// What `rel` multiplies, for the value at `index`.
    pub fn magnitude(&self, index: usize, wanted: f64) -> f64 {
        match self {
            Self::Scaled { lanes, .. } => {
                wanted.abs() + lanes[index % lanes.len()].scale.around(wanted.abs())
            }
            _ => wanted.abs(),
        }
    }

    /// How far a finite float may be off. None where that is no distance.
    fn bound(&self, number: Number, index: usize, wanted: f64) -> Option<f64> {
        match *self {
            Self::Exact | Self::Steps(_) => None,
            Self::Bound { rel, abs } => Some(abs + rel * wanted.abs()),
            Self::Squares { each, .. } => Some(each),
            Self::Scaled { rel, ref lanes } => {
                let update = lanes[index % lanes.len()].update.as_ref();
                let for_update = update.map_or(f64::INFINITY, |update| update.bound(index, wanted));
                // A GPU may flush an f32 below the normal range to 0.
                let flushed = if number == Number::F32 { f32::MIN_POSITIVE.into() } else { 0.0 };
                Some((rel * self.magnitude(index, wanted)).min(for_update).max(flushed))
            }
        }
    }

    /// A NaN or an infinity matches only the same.
    pub fn fit(
        &self,
        number: Number,
        index: usize,
        [expected, actual]: [u64; 2],
        movement: impl FnOnce() -> Movement,
    ) -> Fit {
        let (wanted, found) = (number.value(expected), number.value(actual));
        let error = (found - wanted).abs();
        let passes = match *self {
            Self::Exact => expected == actual,
            _ if !wanted.is_finite() || !found.is_finite() => {
                wanted == found || (wanted.is_nan() && found.is_nan())
            }
            Self::Steps(steps) => (number.rank(actual) - number.rank(expected)).abs() <= steps,
            Self::Scaled { rel, .. }
                if error <= rel * wanted.abs() && self.state_of(index).is_none() =>
            {
                true
            }
            _ => self.bound(number, index, wanted).is_some_and(|bound| error <= bound),
        };
        match *self {
            _ if passes => Fit::Passes,
            Self::Scaled { rel, ref lanes } if error.is_finite() => {
                let scale = &lanes[index % lanes.len()].scale;
                let most =
                    (MOST_EXCUSED * self.magnitude(index, wanted)).max(rel * scale.largest());
                let bound = self.bound(number, index, wanted).unwrap_or(0.0);
                if error > bound + most {
                    return Fit::Fails;
                }
                let Movement { distance, nudge, is_final } = movement();
                // A value that follows its inputs smoothly is a small result, and no residue.
                let is_smooth = distance > 0.0 && distance < MOST_EXCUSED * wanted.abs();
                let is_residue = wanted.abs().max(error) <= scale.residue(rel)
                    && !is_smooth
                    && self.state_of(index).is_none();
                match (nudge > 0.0 && error <= bound + distance * rel / nudge, is_final) {
                    (true, _) => Fit::Passes,
                    (false, false) => Fit::Doubtful,
                    (false, true) if is_residue => Fit::Passes,
                    (false, true) => Fit::Fails,
                }
            }
            _ => Fit::Fails,
        }
    }

    /// The nearest value that lies past the tolerance, before any excuse.
    pub fn just_past(&self, number: Number, index: usize, expected: u64) -> u64 {
        let wanted = number.value(expected);
        let direction = if number.is_normalised() && wanted > 0.5 { -1 } else { 1 };
        let rank = match *self {
            Self::Exact => return expected ^ 1,
            _ if !wanted.is_finite() => return number.nearest(1.0),
            Self::Steps(steps) => {
                number.rank(expected).saturating_add(direction * steps.saturating_add(1))
            }
            _ => {
                // The margin covers the rounding of this sum, which is all of a step for f64.
                let bound = match *self {
                    Self::Squares { total, .. } => total.sqrt(),
                    _ => self.bound(number, index, wanted).unwrap_or(0.0),
                } * (1.0 + 1e-12);
                number.rank(number.nearest(wanted + direction as f64 * bound)) + direction
            }
        };
        let [least, most] =
            [f64::NEG_INFINITY, f64::INFINITY].map(|end| number.rank(number.nearest(end)));
        number.at_rank(rank.clamp(least, most))
    }
}
