//! Holds the results of one call against what its set of inputs must give.

use std::time::Duration;

use rayon::prelude::*;
use shader_bench_record::{FIXED_SEED, Reference};
use shader_bench_workload::{BuildId, Cause, CheckSpec, Column, NoVerdict, ReferenceSpec, Stream};

use crate::compare::{Start, Tally, Terms, compare, compare_part};
use crate::expected::{Expectation, Expected, Probing};
use crate::explain::Mismatch;
use crate::host::Host;
use crate::input_set::{InputSet, Origin, Results, Setup};
use crate::output::Output;
use crate::reference;
use crate::strength::Design;
use crate::tolerance::{Fit, default_rel, step_at};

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
    pub message: String,
    /// The same, for where neither side is known to be right.
    pub contrast: String,
    pub suggestion: Option<String>,
    pub images: Vec<(String, Vec<u8>)>,
}

pub(crate) struct Judge {
    pub spec: CheckSpec,
    pub outputs: Vec<Output>,
    /// The build whose values are expected where nothing else says.
    pub standard: Option<BuildId>,
    pub timeout: Duration,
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

    /// Runs a built-in reference on all sets at once. A user's command might not bear that.
    pub fn consult_builtin_reference(
        &self,
        sets: &mut [InputSet],
        host: &mut dyn Host,
    ) -> Result<(), NoVerdict> {
        if !matches!(self.spec.reference, Some(ReferenceSpec::Builtin { .. }))
            || !sets[0].expectations.is_empty()
        {
            return Ok(());
        }
        host.before_reference();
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

    /// `actual` is sorted where its order is free. A float that is just past its tolerance gets
    /// another chance: it may be the small difference of large terms, which shows when the inputs
    /// are nudged. The build under test has no say in that.
    pub fn difference(
        &self,
        set: &mut InputSet,
        actual: &mut [(Start, Vec<Column>)],
        host: &mut dyn Host,
    ) -> Option<Difference> {
        for (index, (output, (start, columns))) in self.outputs.iter().zip(actual).enumerate() {
            arrange(output, set.expectations[index].as_ref()?, columns);
            for member in 0..columns.len() {
                let (terms, tally, fit) = loop {
                    let skips_overflow = matches!(set.origin, Origin::Further(_));
                    let terms = Terms { start: *start, probing: set.probing, skips_overflow };
                    let expected = &set.expectations[index].as_ref()?.members[member];
                    if expected.values.len() != columns[member].len() {
                        break (terms, Tally::default(), Fit::Fails);
                    }
                    let tally = compare(expected, &columns[member], terms);
                    match tally.fit(expected) {
                        Fit::Doubtful => self.nudge(set, host),
                        fit => break (terms, tally, fit),
                    }
                };
                if fit == Fit::Fails
                    && !self.lies_beside_threshold(set, (index, member), &columns[member], host)
                {
                    let all: Vec<_> = set.expectations.iter().flatten().collect();
                    let mismatch = Mismatch {
                        output,
                        expectation: all[index],
                        actual: columns,
                        member,
                        terms,
                        tally,
                    };
                    return Some(Difference {
                        output: index,
                        message: mismatch.message(),
                        contrast: mismatch.contrast(),
                        suggestion: mismatch.suggestion(&Design::of(&set.data, &all)),
                        images: mismatch.images(),
                    });
                }
            }
        }
        None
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
            if compare_part(expected, &column, terms, index..index + 1).wrong == 0 {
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
