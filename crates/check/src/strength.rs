//! Tests of the check itself: could a kernel that computes nothing have passed it?

use shader_bench_inspect::rehearsal::MOST_ALIKE;
use shader_bench_workload::{Cause, Data, Groups, NoVerdict, Step};

use crate::expected::{Expectation, Expected};
use crate::output::Output;
use crate::scale::{median, sample};

/// Past this share of values that are unwritten or NaN, an output proves next to nothing.
const MOST_MISSING: f64 = 0.9;
/// Up to this many values are a counter or a total, and no array.
const FEW: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Weakness {
    Empty,
    Blank,
    Unwritten,
    NotANumber,
    Zeros,
    Unchanged,
    Constant,
    Saturated,
}

impl Weakness {
    fn what(self) -> &'static str {
        match self {
            Self::Empty => "its count is 0",
            Self::Blank => "neither build wrote any of it",
            Self::Unwritten => "nearly all of it is never written",
            Self::NotANumber => "nearly every value is NaN",
            Self::Zeros => "all zeros would pass",
            Self::Unchanged => "nearly all of it would pass unchanged",
            Self::Constant => "one constant would pass for nearly all of it",
            Self::Saturated => "nearly every value is saturated",
        }
    }

    fn way_out(self) -> &'static str {
        match self {
            Self::Blank => {
                "check the dispatch size and the uniforms; a kernel that reads it first needs a `fill`"
            }
            Self::Unwritten => {
                "check the dispatch size, the uniforms and its `length`; if few values are meant to be written, set `count` or `sparse = true` on it"
            }
            Self::NotANumber => {
                "change the fills to values that the kernel is meant for; a kernel that reads it first needs a `fill` on it"
            }
            Self::Unchanged => {
                "check the dispatch size, the uniforms and the tolerance; if few values are meant to change, set `sparse = true` on it"
            }
            Self::Constant | Self::Saturated => {
                "change the fill, the uniforms or the tolerance, so that its values vary; if few are meant to, set `sparse = true` on it"
            }
            Self::Empty | Self::Zeros => "change the fill or the tolerance",
        }
    }

    /// Whether it means that the kernel did not run as meant, whatever other outputs show.
    fn is_decisive(self) -> bool {
        matches!(self, Self::Blank | Self::Unwritten | Self::NotANumber)
    }
}

/// What tells an output that is sparse by design from one that a wrong setting left nearly empty.
pub(crate) struct Design {
    /// Counters and compactions are made of these.
    has_atomics: bool,
    /// Of the largest dispatch.
    workgroups: u64,
    /// The values of small integer outputs, one of which may say how many rows were written.
    counts: Vec<u64>,
}

impl Design {
    pub fn of(data: &Data, expectations: &[&Expectation]) -> Self {
        let steps = data.plans().flat_map(|(_, plan)| &plan.steps);
        let workgroups = steps.map(|step| match step {
            Step::Dispatch { groups: Groups::Direct(groups), .. } => {
                groups.iter().fold(1, |all: u64, &side| all.saturating_mul(side))
            }
            Step::Copy { .. } => 0,
            _ => u64::MAX,
        });
        let mut programs = data.plans().flat_map(|(_, plan)| &plan.programs);
        let columns = expectations
            .iter()
            .flat_map(|expectation| &expectation.members)
            .map(|member| &member.values);
        let small = columns.filter(|column| column.number.is_integer() && column.len() <= FEW);
        Self {
            has_atomics: programs.any(|program| program.artifact.code.atomics > 0),
            workgroups: workgroups.max().unwrap_or(0),
            counts: small
                .flat_map(|column| (0..column.len()).map(|index| column.get(index)))
                .collect(),
        }
    }
}

/// One member under examination. A sample of it is tried first, and settles most questions.
struct Examined<'a> {
    expected: &'a Expected,
    /// Indexes of each component.
    lanes: Vec<Vec<usize>>,
}

impl Examined<'_> {
    fn share(indexes: &[usize], test: impl Fn(usize) -> bool) -> f64 {
        indexes.iter().filter(|&&index| test(index)).count() as f64 / indexes.len() as f64
    }

    /// Whether more than `limit` of every component satisfies `test`.
    fn is_mostly(&self, limit: f64, test: impl Fn(usize) -> bool) -> bool {
        self.lanes.iter().all(|lane| Self::share(lane, &test) > limit)
    }

    /// How many values fail `test`, counting no further than `most`.
    fn exceptions(&self, most: usize, test: impl Fn(usize) -> bool) -> usize {
        (0..self.expected.values.len()).filter(|&index| !test(index)).take(most).count()
    }

    fn is_all(&self, test: impl Fn(usize) -> bool) -> bool {
        self.is_mostly(MOST_ALIKE, &test) && self.exceptions(1, &test) == 0
    }

    /// Whether one component is constant or saturated.
    fn sameness(&self, lane: &[usize], limit: f64) -> Option<Weakness> {
        let expected = self.expected;
        let number = self.expected.values.number;
        let written = lane.iter().filter(|&&index| !expected.is_unwritten(index));
        let mut values: Vec<_> =
            written.map(|&index| number.value(expected.values.get(index))).collect();
        let is_near = |index: usize, value: f64| {
            number.value(expected.values.get(index)) == value
                || (!number.is_integer() && expected.accepts(index, number.nearest(value)))
        };
        let middle = median(values.clone())?;
        if Self::share(lane, |index| is_near(index, middle)) > limit {
            return Some(Weakness::Constant);
        }
        values.sort_unstable_by(f64::total_cmp);
        values.dedup();
        // Two values are a mask and three a sign. Only values between the ends show a clamp.
        let [least, _, _, _, .., most] = values[..] else { return None };
        let at_ends = Self::share(lane, |index| is_near(index, least) || is_near(index, most));
        (at_ends > limit).then_some(Weakness::Saturated)
    }
}

fn member_weakness(
    expected: &Expected,
    width: usize,
    is_sparse: bool,
    design: &Design,
) -> Option<Weakness> {
    let values = &expected.values;
    let number = expected.values.number;
    if values.is_empty() {
        return Some(Weakness::Empty);
    }
    let count = if values.len() > FEW * expected.lanes { expected.lanes } else { 1 };
    let examined = Examined {
        expected,
        lanes: (0..count).map(|at| sample(values.len(), at, count)).collect(),
    };
    let is_unwritten = |index| expected.is_unwritten(index);
    let is_nan = |index| is_unwritten(index) || number.value(values.get(index)).is_nan();
    let is_unchanged =
        |index| expected.fill.as_ref().is_some_and(|fill| expected.accepts(index, fill.get(index)));
    let absolute = [
        (examined.is_all(is_unwritten), Weakness::Blank),
        (
            examined.is_all(|index| is_unwritten(index) || expected.accepts(index, 0)),
            Weakness::Zeros,
        ),
        (examined.is_all(is_nan), Weakness::NotANumber),
        (examined.is_all(is_unchanged), Weakness::Unchanged),
    ];
    let found = absolute.into_iter().find(|(is_so, _)| *is_so).map(|(_, weakness)| weakness);
    if found.is_some() || is_sparse || values.len() <= FEW {
        return found;
    }

    let alike = MOST_ALIKE.min(1.0 - 2.0 * expected.outlier_share());
    if examined.is_mostly(MOST_MISSING, is_unwritten) {
        let rows = (examined.exceptions(usize::MAX, is_unwritten) / width) as u64;
        return (!design.has_atomics && !design.counts.contains(&rows))
            .then_some(Weakness::Unwritten);
    }
    if examined.is_mostly(MOST_MISSING, is_nan) {
        return Some(Weakness::NotANumber);
    }
    if expected.fill.is_some() && design.has_atomics {
        return None;
    }
    if examined.is_mostly(alike, is_unchanged) {
        let changed = examined.exceptions(usize::MAX, is_unchanged) as u64;
        let is_meant = changed >= design.workgroups.min(FEW as u64)
            || design.counts.contains(&(changed / width as u64));
        return (!is_meant || changed <= expected.allowed_outliers())
            .then_some(Weakness::Unchanged);
    }
    let lanes: Option<Vec<_>> =
        examined.lanes.iter().map(|lane| examined.sameness(lane, alike)).collect();
    lanes?.into_iter().max_by_key(|&weakness| weakness == Weakness::Saturated)
}

/// An output is weak if all of its members are. The one that is worst names the cause.
pub(crate) fn weakness(output: &Output, members: &[Expected], design: &Design) -> Option<Weakness> {
    let weak = output.members.iter().zip(members);
    let weak = weak.map(|(member, expected)| {
        member_weakness(expected, member.width(), output.spec.sparse, design)
    });
    let weak: Vec<_> = weak.collect::<Option<_>>()?;
    // A member that no build writes is padding, if others are written.
    weak.into_iter().max_by_key(|&weakness| (weakness != Weakness::Blank, weakness.is_decisive()))
}

/// Fails if the outputs together prove next to nothing. One weak output beside a telling one, such
/// as error flags that stay 0, gives a note.
pub(crate) fn reject_vacuous(
    outputs: &[Output],
    expectations: &[&Expectation],
    design: &Design,
) -> Result<Vec<String>, NoVerdict> {
    let mut weak = Vec::new();
    let mut telling_values = None;
    for (output, expectation) in outputs.iter().zip(expectations) {
        let values: usize = expectation.members.iter().map(|member| member.values.len()).sum();
        match weakness(output, &expectation.members, design) {
            Some(weakness) => weak.push((&output.spec.name, weakness, values)),
            None => telling_values = telling_values.max(Some(values)),
        }
    }
    let is_outweighed = |weakness: Weakness, values: usize| match telling_values {
        None => false,
        Some(_) if values <= FEW => weakness != Weakness::Blank,
        Some(telling) => telling > FEW && !weakness.is_decisive(),
    };
    let said =
        |(name, weakness, _): &(&String, Weakness, _)| format!("`{name}`: {}", weakness.what());
    match weak.iter().find(|&&(_, weakness, values)| !is_outweighed(weakness, values)) {
        Some((_, weakness, _)) => {
            let all: Vec<_> = weak.iter().map(said).collect();
            let message =
                format!("the check proves nothing ({})\n  {}", all.join("; "), weakness.way_out());
            Err(NoVerdict::new(Cause::ProvesNothing, message))
        }
        None => Ok(weak
            .iter()
            .map(|weakness| format!("the check says little of {}", said(weakness)))
            .collect()),
    }
}
