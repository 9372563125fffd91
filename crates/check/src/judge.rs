//! Holds the results of one call against what its set of inputs must give.

use std::time::Duration;

use rayon::prelude::*;
use shader_bench_record::{FIXED_SEED, Reference};
use shader_bench_workload::{BuildId, Cause, CheckSpec, Column, NoVerdict, ReferenceSpec, Stream};

use crate::compare::{Start, Tally, Terms, compare, compare_part, wrong_values};
use crate::expected::{Expectation, Expected, Probing};
use crate::explain::Mismatch;
use crate::host::Host;
use crate::input_set::{InputSet, Origin, Results, Setup};
use crate::output::Output;
use crate::pattern;
use crate::places::ValueId;
use crate::reference;
use crate::rounding::{Appeal, Excuse, Suspects};
use crate::strength::Design;
use crate::tolerance::{Fit, Tolerance, default_rel, step_at};

/// One nudge may by chance leave a sensitive value where it was. This many do so once in millions.
const NUDGES: u32 = 6;
/// A nudge takes a value across the threshold beside it every other time. This many miss it once
/// in 65,000.
const THRESHOLD_NUDGES: u32 = 16;
/// At most one value in this many, and one more, is taken to lie beside a threshold by chance.
const VALUES_TO_A_THRESHOLD: usize = 1000;

/// The first output that is not as expected.
pub(crate) struct Difference {
    pub output: usize,
    /// The value that the message shows. None where the count of values differs.
    pub value: Option<ValueId>,
    pub message: String,
    /// How the wrong values lie.
    pub pattern: Option<String>,
    /// The same, for where neither side is known to be right.
    pub contrast: String,
    pub suggestion: Option<String>,
    pub images: Vec<(String, Vec<u8>)>,
}

/// An output of one build that passes on one set only because of rounding.
pub(crate) struct Excused {
    pub build: BuildId,
    pub origin: Origin,
    output: usize,
    /// Of the values that differ. A later call that gives the same ones is not traced again.
    digest: u64,
    pub excuse: Excuse,
}

/// A member that is past its tolerance.
struct Failure {
    member: usize,
    tally: Tally,
}

pub(crate) struct Judge {
    pub spec: CheckSpec,
    pub outputs: Vec<Output>,
    /// The build whose values are expected where nothing else says.
    pub standard: Option<BuildId>,
    pub timeout: Duration,
    pub excused: Vec<Excused>,
}

impl Judge {
    /// The set that the `expect` files hold for.
    pub fn origin_of_files(&self) -> Origin {
        if self.spec.expects_apart() { Origin::Expected } else { Origin::Fixed }
    }

    /// Where each output's expected values come from.
    pub fn sources(&self, origin: &Origin) -> Vec<Reference> {
        let source = |output| match origin {
            Origin::Carried => Reference::Baseline,
            _ => reference::source(&self.spec, output, *origin == self.origin_of_files()),
        };
        self.outputs.iter().map(source).collect()
    }

    /// Runs the workload's reference on a set, once.
    pub fn consult_reference(
        &self,
        set: &mut InputSet,
        host: &mut dyn Host,
    ) -> Result<(), NoVerdict> {
        if !set.expectations.is_empty() {
            return Ok(());
        }
        if self.has_reference(set) {
            host.before_reference();
        }
        self.expect(set)
    }

    fn has_reference(&self, set: &InputSet) -> bool {
        self.sources(&set.origin).iter().any(|&source| source != Reference::Baseline)
    }

    fn expect(&self, set: &mut InputSet) -> Result<(), NoVerdict> {
        let mut stated = vec![None; self.outputs.len()];
        let has_files = set.origin == self.origin_of_files();
        if self.has_reference(set) {
            stated =
                reference::compute(&self.spec, &self.outputs, &set.data, has_files, self.timeout)?;
        }
        let expectation = |(output, columns): (&Output, Option<_>)| {
            let mut expectation = Expectation::new(output, columns?, None, &set.data);
            if let Some(tolerance) = output.spec.expect_tolerance {
                expectation.members.iter_mut().for_each(|member| *member = member.under(tolerance));
            }
            Some(expectation)
        };
        set.expectations = self.outputs.iter().zip(stated).map(expectation).collect();
        Ok(())
    }

    pub fn awaits_builtin_reference(&self, sets: &[InputSet]) -> bool {
        matches!(self.spec.reference, Some(ReferenceSpec::Builtin { .. }))
            && sets[0].expectations.is_empty()
    }

    /// Runs a built-in reference on all sets at once. A user's command might not bear that.
    pub fn consult_builtin_reference(&self, sets: &mut [InputSet]) -> Result<(), NoVerdict> {
        if !self.awaits_builtin_reference(sets) {
            return Ok(());
        }
        sets.par_iter_mut().try_for_each(|set| self.expect(set))
    }

    /// Drops what a build lent to a set, since that build has turned out wrong.
    pub fn forget_adopted(&self, set: &mut InputSet) {
        for (expectation, source) in set.expectations.iter_mut().zip(self.sources(&set.origin)) {
            if source == Reference::Baseline {
                (*expectation, set.nudges, set.probing) = (None, 0, Probing::NOT_YET);
            }
        }
    }

    /// `actual` is sorted where its order is free. `build` made it, or else another case did.
    pub fn difference(
        &mut self,
        set: &mut InputSet,
        build: Option<BuildId>,
        actual: &mut [(Start, Vec<Column>)],
        host: &mut dyn Host,
    ) -> Option<Difference> {
        for (index, (start, columns)) in actual.iter_mut().enumerate() {
            let output = &self.outputs[index];
            arrange(output, set.expectations[index].as_ref()?, columns);
            let failures: Vec<_> = (0..columns.len())
                .filter_map(|member| self.failure(set, (index, member), *start, columns, host))
                .collect();
            let Some(first) = failures.first() else { continue };

            let terms = terms(set, *start);
            let expectation = set.expectations[index].as_ref()?;
            let mut is_wrong = vec![Vec::new(); columns.len()];
            for &Failure { member, .. } in failures.iter().filter(|failure| failure.tally.wrong > 0)
            {
                is_wrong[member] =
                    wrong_values(&expectation.members[member], &columns[member], terms);
            }
            let mut suspects = Suspects::new(output, &expectation.members, columns, is_wrong);
            if let Some(build) = build
                && let Some(excused) =
                    self.excuse(set, build, index, &failures, &mut suspects, host)
            {
                self.excused.push(excused);
                continue;
            }

            let value = suspects.first_wrong().filter(|_| first.tally.wrong > 0);
            let is_shown =
                |failure: &&Failure| value.is_some_and(|own| own.member == failure.member);
            let &Failure { member, tally } = failures.iter().find(is_shown).unwrap_or(first);
            let tally = Tally { first_wrong: value.map(|value| value.index), ..tally };
            let mismatch = Mismatch { output, expectation, actual: columns, member, terms, tally };
            let axes = output.axes(&output.members[member], columns[member].len());
            let pattern = pattern::describe(&suspects.is_wrong(member), &axes);
            let all: Vec<_> = set.expectations.iter().flatten().collect();
            return Some(Difference {
                output: index,
                value,
                message: mismatch.message(),
                pattern: pattern.filter(|_| !output.spec.unordered),
                contrast: mismatch.contrast(),
                suggestion: mismatch.suggestion(&Design::of(&set.data, &all)),
                images: mismatch.images(),
            });
        }
        None
    }

    /// A float that is just past its tolerance gets another chance: it may be the small difference
    /// of large terms, which shows when the inputs are nudged. The build under test has no say in that.
    fn failure(
        &self,
        set: &mut InputSet,
        (output, member): (usize, usize),
        start: Start,
        columns: &[Column],
        host: &mut dyn Host,
    ) -> Option<Failure> {
        let actual = &columns[member];
        loop {
            let expected = &set.expectations[output].as_ref()?.members[member];
            if expected.values.len() != actual.len() {
                return Some(Failure { member, tally: Tally::default() });
            }
            let tally = compare(expected, actual, terms(set, start));
            match tally.fit(expected) {
                Fit::Passes => return None,
                Fit::Doubtful => self.nudge(set, host),
                Fit::Fails if self.lies_beside_threshold(set, (output, member), actual, host) => {
                    return None;
                }
                Fit::Fails => return Some(Failure { member, tally }),
            }
        }
    }

    /// Whether rounding in the standard build explains the values that differ. It widens no stated
    /// tolerance, and never lets the standard build itself stray from a reference.
    fn excuse(
        &self,
        set: &InputSet,
        build: BuildId,
        output: usize,
        failures: &[Failure],
        suspects: &mut Suspects<'_>,
        host: &mut dyn Host,
    ) -> Option<Excused> {
        let standard = self.standard?;
        let members = &set.expectations[output].as_ref()?.members;
        let is_closed = |failure: &Failure| {
            failure.tally.wrong == 0 || members[failure.member].has_stated_bound()
        };
        let is_own_judge =
            build == standard && self.sources(&set.origin)[output] != Reference::Baseline;
        if is_own_judge || failures.iter().any(is_closed) {
            return None;
        }
        let digest = suspects.digest();
        let origin = set.origin.clone();
        let known = self
            .excused
            .iter()
            .find(|known| (&known.origin, known.output, known.digest) == (&origin, output, digest));
        if let Some(known) = known {
            return Some(Excused { build, origin, output, digest, excuse: known.excuse.clone() });
        }

        let outliers = match failures.iter().any(|failure| failure.tally.gross > 0) {
            true => None,
            false => {
                failures.iter().map(|failure| members[failure.member].allowed_outliers()).min()
            }
        };
        let outliers = outliers.unwrap_or(0) as usize;
        let appeal = Appeal { set, outputs: &self.outputs, output, build, standard, outliers };
        let excuse = appeal.hear(suspects, host)?;
        Some(Excused { build, origin, output, digest, excuse })
    }

    /// Whether the few values that are off are each right for inputs that differ by a rounding
    /// error. Any draw may put a value so near a threshold that right kernels disagree on it. That
    /// must not fail one run in ten, so it is excused on the draw that changes from run to run.
    fn lies_beside_threshold(
        &self,
        set: &InputSet,
        (output, member): (usize, usize),
        actual: &Column,
        host: &mut dyn Host,
    ) -> bool {
        let Some(expectation) = &set.expectations[output] else { return false };
        let expected = &expectation.members[member];
        if !matches!(set.origin, Origin::Timed | Origin::Carried)
            || expected.values.len() != actual.len()
            || set.data.nudgeable().is_empty()
        {
            return false;
        }
        let is_off = |expected: &Expected, index: usize| {
            expected.values.get(index) != actual.get(index)
                && expected.fit(index, actual.get(index), set.probing) != Fit::Passes
        };
        let mut off: Vec<_> = (0..actual.len()).filter(|&index| is_off(expected, index)).collect();
        let outliers = expected.allowed_outliers() as usize;
        if off.len() <= outliers || off.len() > outliers + 1 + actual.len() / VALUES_TO_A_THRESHOLD
        {
            return false;
        }
        (1..=THRESHOLD_NUDGES).any(|turn| {
            let nudged = self.expect_nudged(set, turn, host);
            if let Some(Some(nudged)) = nudged.as_ref().map(|all| &all[output])
                && nudged.members[member].values.len() == actual.len()
            {
                off.retain(|&index| is_off(&nudged.members[member], index));
            }
            off.is_empty()
        })
    }

    /// Small, so that most of what moves is rounding; but large enough for every type to show.
    fn nudge_share(&self, set: &InputSet) -> f64 {
        let outputs = self.outputs.iter().flat_map(|output| &output.members);
        let numbers = set.data.nudgeable().into_iter().chain(outputs.map(|member| member.number));
        let floats = numbers.filter(|number| number.is_float());
        let shares =
            floats.map(|number| (default_rel(number) / 8.0).max(2.0 * step_at(number, 1.0)));
        shares.fold(f64::EPSILON, f64::max)
    }

    /// Learns how far each expected value moves when the float inputs move a little.
    fn nudge(&self, set: &mut InputSet, host: &mut dyn Host) {
        let share = self.nudge_share(set);
        set.nudges += 1;
        let can_move = !set.data.nudgeable().is_empty();
        let nudged = can_move.then(|| self.expect_nudged(set, set.nudges, host)).flatten();
        set.probing = Probing { nudge: share, is_final: nudged.is_none() || set.nudges >= NUDGES };
        for (own, nudged) in set.expectations.iter_mut().zip(nudged.iter().flatten()) {
            if let (Some(own), Some(nudged)) = (own, nudged) {
                own.note_movement(nudged);
            }
        }
    }

    /// None if nothing can say what nudged inputs give; values then have no excuse.
    fn expect_nudged(
        &self,
        set: &InputSet,
        turn: u32,
        host: &mut dyn Host,
    ) -> Option<Vec<Option<Expectation>>> {
        let seed = Stream::new(FIXED_SEED, "nudge").bits(turn as usize);
        let data = set.data.nudged(self.nudge_share(set), seed).ok()?;
        // The `expect` files hold for the fixed draw, and not for this one.
        let origin = if set.origin == Origin::Fixed { Origin::Timed } else { set.origin.clone() };
        let mut nudged = InputSet::new(origin, data);
        self.consult_reference(&mut nudged, host).ok()?;
        let sources = self.sources(&set.origin);
        if sources.contains(&Reference::Baseline) {
            let results = nudged.run(&self.outputs, self.standard?, Setup::FRESH, host).ok()?;
            nudged.adopt(&self.outputs, &results);
        }
        let known = nudged.expectations.into_iter().zip(sources);
        Some(
            known
                .map(|(expectation, source)| expectation.filter(|_| source != Reference::File))
                .collect(),
        )
    }

    /// Moves one value of each output just past its tolerance; the comparison must find it.
    pub fn rejects_corruption(&self, set: &InputSet, results: Results) -> Result<(), NoVerdict> {
        let stream = Stream::new(FIXED_SEED, "corruption");
        let outputs =
            self.outputs.iter().zip(set.expectations.iter().flatten()).zip(results.outputs);
        drop(results.contents);
        for (draw, ((output, expectation), (start, columns))) in outputs.enumerate() {
            let mut members: Vec<_> = expectation.members.iter().zip(columns).collect();
            members.retain(|(_, column)| !column.is_empty());
            if members.is_empty() {
                continue;
            }
            let (expected, mut column) =
                members.swap_remove(stream.bits(2 * draw) as usize % members.len());
            let index = stream.bits(2 * draw + 1) as usize % column.len();
            column.set(
                index,
                expected.tolerance().just_past(column.number, index, expected.values.get(index)),
            );
            let terms = Terms { start, probing: Probing::NOT_YET, skips_overflow: false };
            let tally = compare_part(expected, &column, terms, index..index + 1);
            let is_accepted = match expected.tolerance() {
                Tolerance::Squares { .. } => tally.fit(expected) == Fit::Passes,
                _ => tally.wrong == 0,
            };
            if is_accepted {
                let message = format!(
                    "the check accepted a corrupted value of `{}`\n  tighten its tolerance",
                    output.spec.name
                );
                return Err(NoVerdict::new(Cause::ProvesNothing, message));
            }
        }
        Ok(())
    }
}

fn terms(set: &InputSet, start: Start) -> Terms {
    Terms { start, probing: set.probing, skips_overflow: matches!(set.origin, Origin::Further(_)) }
}

/// Puts the rows of an unordered output where the expected ones are.
fn arrange(output: &Output, expectation: &Expectation, columns: &mut [Column]) {
    let Some(order) = &expectation.order else { return };
    order.sort(output, columns);
    let members = &expectation.members;
    if members.iter().zip(&*columns).all(|(expected, actual)| expected.values.len() == actual.len())
    {
        order.pair(output, columns, |member, index, bits| {
            members[member].values.get(index) == bits || members[member].accepts(index, bits)
        });
    }
}
