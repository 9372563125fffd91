//! The values of one output that are past the default tolerance, and what has been found of each.

use std::hash::{DefaultHasher, Hash, Hasher};

use shader_bench_workload::Column;

use crate::expected::Expected;
use crate::output::Output;
use crate::places::ValueId;
use crate::scale::sample;

/// An allowance of more than this share of the range of a component leaves nothing to check.
const MOST_TELLING: f64 = 0.1;
/// With fewer values than this, a component has no range, and their size stands for it.
const LEAST_FOR_A_RANGE: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum State {
    /// It is within the default tolerance, and so no suspect.
    Right,
    Pending,
    /// The workgroup that stores it cannot be found, or runs too long.
    Untraceable,
    Explained,
    /// Rounding explains it, but would explain nearly any other value too.
    Loose,
    Unexplained,
}

/// What makes one suspect worse than another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Measure {
    AbsoluteError,
    RelativeError,
}

pub(crate) struct Suspects<'a> {
    pub(super) output: &'a Output,
    pub(super) expected: &'a [Expected],
    actual: &'a [Column],
    /// For each member. Empty for one that passes as it is.
    states: Vec<Vec<State>>,
    /// How many values are in each state, other than `Right`.
    counts: [usize; 6],
}

/// The range of the middle four fifths of some values, or else of all, or else their size.
fn range(mut values: Vec<f64>) -> f64 {
    values.retain(|value| value.is_finite());
    values.sort_unstable_by(f64::total_cmp);
    let (Some(least), Some(greatest)) = (values.first(), values.last()) else { return 0.0 };
    let tenth = values.len() / 10;
    let ranges = [values[values.len() - 1 - tenth] - values[tenth], greatest - least];
    let range = ranges.into_iter().find(|&range| range > 0.0 && values.len() >= LEAST_FOR_A_RANGE);
    range.unwrap_or(least.abs().max(greatest.abs()))
}

impl<'a> Suspects<'a> {
    /// `is_wrong` has each value of each member, and nothing for a member that passes.
    pub fn new(
        output: &'a Output,
        expected: &'a [Expected],
        actual: &'a [Column],
        is_wrong: Vec<Vec<bool>>,
    ) -> Self {
        let mut counts = [0; 6];
        counts[State::Pending as usize] = is_wrong.iter().flatten().filter(|&&wrong| wrong).count();
        let state = |is_wrong| if is_wrong { State::Pending } else { State::Right };
        let states = is_wrong.into_iter().map(|member| member.into_iter().map(state).collect());
        Self { output, expected, actual, states: states.collect(), counts }
    }

    pub(super) fn state(&self, value: ValueId) -> State {
        self.states[value.member].get(value.index).copied().unwrap_or(State::Right)
    }

    pub(super) fn count(&self, state: State) -> usize {
        self.counts[state as usize]
    }

    pub(super) fn set(&mut self, value: ValueId, state: State) {
        let old = std::mem::replace(&mut self.states[value.member][value.index], state);
        self.counts[old as usize] -= 1;
        self.counts[state as usize] += 1;
    }

    /// Gives each suspect that is in one of `states` the state that `decide` has for it, if any.
    pub(super) fn settle(
        &mut self,
        states: &[State],
        decide: impl Fn(&Self, ValueId) -> Option<State>,
    ) {
        for member in 0..self.states.len() {
            for index in 0..self.states[member].len() {
                let value = ValueId { member, index };
                if states.contains(&self.state(value))
                    && let Some(state) = decide(self, value)
                {
                    self.set(value, state);
                }
            }
        }
    }

    fn all(&self, wanted: State) -> impl Iterator<Item = ValueId> {
        self.states.iter().enumerate().flat_map(move |(member, states)| {
            let indexes = (0..states.len()).filter(move |&index| states[index] == wanted);
            indexes.map(move |index| ValueId { member, index })
        })
    }

    /// The bits that are expected, and those that were found.
    pub(super) fn bits(&self, value: ValueId) -> [u64; 2] {
        [&self.expected[value.member].values, &self.actual[value.member]]
            .map(|column| column.get(value.index))
    }

    /// The size of the expected value, and of the error. The latter is infinite for a NaN.
    pub(super) fn size_and_error(&self, value: ValueId) -> (f64, f64) {
        let number = self.actual[value.member].number;
        let [wanted, found] = self.bits(value).map(|bits| number.value(bits));
        let error = (found - wanted).abs();
        (wanted.abs(), if error.is_nan() { f64::INFINITY } else { error })
    }

    /// Splits the pending values into up to `count` runs, and gives the worst of each.
    pub(super) fn pick(&self, count: usize, measure: Measure) -> Vec<ValueId> {
        let run = self.count(State::Pending).div_ceil(count).max(1);
        let mut worst = Vec::<(f64, ValueId)>::new();
        for (rank, value) in self.all(State::Pending).enumerate() {
            let (size, error) = self.size_and_error(value);
            let badness = if measure == Measure::RelativeError { error / size } else { error };
            match worst.get_mut(rank / run) {
                Some(known) if badness > known.0 => *known = (badness, value),
                Some(_) => {}
                None => worst.push((badness, value)),
            }
        }
        worst.into_iter().map(|(_, value)| value).collect()
    }

    /// For each member and each of its components, the greatest allowance that still checks
    /// something. The channels of a picture share one.
    pub(super) fn telling_allowances(&self) -> Vec<Vec<f64>> {
        let of_member = |expected: &Expected| {
            let column = &expected.values;
            let lanes = if self.output.is_image { 1 } else { expected.lanes };
            let of_lane = |lane| {
                let indexes = sample(column.len(), lane, lanes).into_iter();
                let written = indexes.filter(|&index| !expected.is_unwritten(index));
                let values = written.map(|index| column.number.value(column.get(index)));
                MOST_TELLING * range(values.collect())
            };
            (0..lanes).map(of_lane).collect()
        };
        self.expected.iter().map(of_member).collect()
    }

    /// The values that are written, in the members that have a suspect.
    pub(super) fn written(&self) -> usize {
        let written = |(expected, states): (&Expected, &Vec<State>)| {
            (0..states.len()).filter(|&index| !expected.is_unwritten(index)).count()
        };
        self.expected.iter().zip(&self.states).map(written).sum()
    }

    /// The same for two calls whose suspects have the same bits.
    pub fn digest(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        self.all(State::Pending).for_each(|value| (value, self.bits(value)).hash(&mut hasher));
        hasher.finish()
    }

    /// The value to show as wrong, which is one that rounding is known not to explain if it has
    /// explained any other.
    pub fn first_wrong(&self) -> Option<ValueId> {
        let first = |state| self.all(state).next();
        let has_explained = self.count(State::Explained) + self.count(State::Loose) > 0;
        let any = [State::Unexplained, State::Pending, State::Untraceable].map(first);
        any[0].filter(|_| has_explained).or(any.into_iter().flatten().min())
    }

    /// For each value of a member, whether it is a suspect that has no excuse.
    pub fn is_wrong(&self, member: usize) -> Vec<bool> {
        let is_wrong =
            |state: &State| !matches!(state, State::Right | State::Explained | State::Loose);
        self.states[member].iter().map(is_wrong).collect()
    }
}
