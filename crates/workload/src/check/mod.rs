//! Decides whether what a build left in its buffers is right, and whether that proves anything.

mod compare;
mod explain;
mod output;
mod poison;
mod reference;
mod strength;
mod tolerance;

use rayon::prelude::*;
use shader_bench_builds::shell::Deadline;
use shader_bench_record::{Check, Reference, Side, Status};

use self::compare::{Starts, compare};
use self::explain::Mismatch;
use self::output::Output;
pub use self::poison::Poison;
use self::tolerance::Tolerance;
use crate::column::Column;
use crate::data::Bytes;
use crate::fill::Stream;
use crate::{Case, Data, InputError, Resource, Role};

/// Why a case gets no verdict.
#[derive(Clone, Debug)]
pub struct Rejection {
    pub status: Status,
    /// For the record: no source and no absolute path.
    pub message: String,
    /// For the terminal only.
    pub detail: Option<String>,
    /// PNG files by name.
    pub images: Vec<(String, Vec<u8>)>,
}

impl Rejection {
    pub fn new(status: Status, message: impl ToString) -> Self {
        Self { status, message: message.to_string(), detail: None, images: Vec::new() }
    }

    pub fn failed(message: impl ToString) -> Self {
        Self::new(Status::Failed, message)
    }
}

/// The values that one output must have, arranged for comparison.
struct Expectation {
    columns: Vec<Column>,
    tolerances: Vec<Tolerance>,
    /// What they started as, if they are a build's output.
    start: Option<Poison>,
}

impl Expectation {
    fn new(output: &Output, columns: Vec<Column>, start: Option<Poison>) -> Self {
        let spec = output.spec.tolerance.unwrap_or_default();
        let tolerances = columns.par_iter().map(|column| Tolerance::new(spec, column)).collect();
        Self { columns, tolerances, start }
    }
}

/// The outcome of checking one call.
pub struct Finding {
    pub check: Check,
    pub rejection: Option<Rejection>,
}

pub struct Judge {
    outputs: Vec<Output>,
    references: Vec<Reference>,
    /// Where the baseline is the reference, this is empty until it has run.
    expectations: Vec<Option<Expectation>>,
    /// The build whose output is expected where nothing else says.
    standard: Side,
    /// What that build left unwritten under both poisons. Under one alone, a narrow value that
    /// was written can equal the pattern by chance.
    unwritten: u64,
    stream: Stream,
    pub notes: Vec<String>,
}

impl Case {
    /// Reads every data file that the case names, so that a bad one is found before measuring.
    pub fn check_data(&self, plans: crate::Plans) -> Result<(), InputError> {
        let plans = plans.map(|plan| plan.ok().map(std::sync::Arc::new));
        if plans.candidate.is_none() {
            return Ok(());
        }
        let data = Data::rehearse(self, &plans)?;
        for output in Output::all(self, &data)? {
            if let Some(file) = &output.spec.expect {
                let at = self.place_of(&output.name).key("expect");
                reference::from_files(self.workload.folder(), file, &output)
                    .map_err(|cause| at.error(cause))?;
            }
        }
        Ok(())
    }
}

impl Judge {
    /// Runs the workload's reference, if it has one.
    pub fn new(
        case: &Case,
        data: &Data,
        seed: u64,
        deadline: Deadline<'_>,
    ) -> Result<Self, Rejection> {
        let outputs = Output::all(case, data).map_err(Rejection::failed)?;
        let (references, expected): (Vec<_>, Vec<_>) =
            reference::compute(case, data, &outputs, deadline)?.into_iter().unzip();
        let expected_count = |(buffer, member): &(String, String)| {
            let index = outputs.iter().position(|output| output.name == *buffer);
            let stated = index.and_then(|index| {
                let position =
                    outputs[index].members.iter().position(|it| it.field.name == *member)?;
                Some(expected[index].as_ref()?[position].clone())
            });
            let given = Side::BOTH.into_iter().find_map(|side| {
                let (_, input) =
                    data.find(side, buffer).filter(|(_, it)| it.role == Role::Input)?;
                data.column(side, input, input.layout.field(member)?).cloned()
            });
            stated.or(given).filter(|column| column.len() == 1).map(|column| column.get(0))
        };
        let expectation = |(output, columns): (&Output, &Option<Vec<Column>>)| {
            let mut columns = columns.clone()?;
            output.arrange(&mut columns, output.counter.as_ref().and_then(expected_count));
            Some(Expectation::new(output, columns, None))
        };
        let expectations = outputs.iter().zip(&expected).map(expectation).collect();
        Ok(Self {
            outputs,
            references,
            expectations,
            standard: Side::Baseline,
            unwritten: 0,
            stream: Stream::new(seed, &case.id),
            notes: Vec::new(),
        })
    }

    /// Whether every output has a reference other than the baseline.
    pub fn is_independent(&self) -> bool {
        !self.references.contains(&Reference::Baseline)
    }

    /// For a candidate without a baseline: all but its values can still be checked.
    pub fn take_as_reference(&mut self, side: Side) {
        self.standard = side;
    }

    /// What an output without a fill must hold before the call that is checked with `poison`.
    pub fn poisoned(&self, resource: &Resource, poison: Poison) -> Option<Bytes> {
        resource.poisoned(
            self.outputs.iter().find(|output| output.name == resource.name)?.poison(poison),
        )
    }

    /// `contents` runs parallel to the plan's resources, and may be empty for scratch.
    /// Unless the judge is independent, the baseline must go first with each poison.
    pub fn check(
        &mut self,
        data: &Data,
        side: Side,
        poison: Poison,
        contents: &[&[u8]],
    ) -> Finding {
        let mut actual: Vec<_> =
            self.outputs.iter().map(|output| read(output, data, side, poison, contents)).collect();
        let is_adopted =
            |index: usize| side == self.standard && self.references[index] == Reference::Baseline;
        let adopted = |index: usize, columns: &[Column]| {
            let output = &self.outputs[index];
            Some(Expectation::new(
                output,
                columns.to_vec(),
                output.starts_as_poison.then_some(output.poison(poison)),
            ))
        };
        for index in (0..actual.len()).filter(|&index| is_adopted(index) && poison == Poison::First)
        {
            self.expectations[index] = adopted(index, &actual[index]);
        }

        let reference =
            if self.is_independent() { self.references[0] } else { Reference::Baseline };
        let mut check =
            Check { passed: false, reference, values: 0, unwritten: 0, corruption_detected: false };
        let mut result = self
            .compare_all(&actual, poison, &mut check)
            .and_then(|()| inputs_unchanged(data, side, contents));
        if let Err(rejection) = &mut result {
            rejection
                .message
                .extend(explain::likely_renaming(data).map(|hint| format!("\n  {hint}")));
        }
        for index in
            (0..actual.len()).filter(|&index| is_adopted(index) && poison == Poison::Second)
        {
            self.expectations[index] = adopted(index, &actual[index]);
        }
        if poison == Poison::Second && result.is_ok() {
            if side == self.standard {
                self.unwritten = check.unwritten;
            }
            check.unwritten = self.unwritten;
        }
        // A baseline that is its own reference proves nothing until the candidate agrees with it.
        if side == Side::Candidate || self.is_independent() {
            result = result.and_then(|()| self.is_telling(poison));
        }
        result = result.and_then(|()| self.rejects_corruption(&mut actual, poison));
        (check.passed, check.corruption_detected) = (result.is_ok(), result.is_ok());
        Finding { check, rejection: result.err() }
    }

    fn compare_all(
        &self,
        actual: &[Vec<Column>],
        poison: Poison,
        check: &mut Check,
    ) -> Result<(), Rejection> {
        let mut first = None;
        for ((output, expectation), actual) in
            self.outputs.iter().zip(&self.expectations).zip(actual)
        {
            let expectation = expectation
                .as_ref()
                .ok_or_else(|| Rejection::failed("there is nothing to check it against"))?;
            let (starts, whole) =
                (starts(output, expectation, poison), (&expectation.columns[..], &actual[..]));
            for (member, (expected, actual)) in expectation.columns.iter().zip(actual).enumerate() {
                if expected.len() != actual.len() {
                    let [wanted, found] = [expected, actual]
                        .map(|it| it.len() as u64 / output.members[member].field.width());
                    let message = format!(
                        "`{}` has {found} elements by its count, expected {wanted}",
                        output.name
                    );
                    first.get_or_insert(Rejection::new(Status::WrongOutput, message));
                    continue;
                }
                let tolerance = expectation.tolerances[member];
                let tally = compare(expected, actual, tolerance, starts);
                check.values += expected.len() as u64;
                check.unwritten += tally.unwritten;
                if tally.wrong > 0 && first.is_none() {
                    let mismatch = Mismatch {
                        output,
                        member,
                        expected,
                        actual,
                        whole,
                        tolerance,
                        starts,
                        tally,
                    };
                    first = Some(Rejection {
                        images: mismatch.images(),
                        ..Rejection::new(Status::WrongOutput, mismatch.message())
                    });
                }
            }
        }
        first.map_or(Ok(()), Err)
    }
}

fn starts(output: &Output, expectation: &Expectation, poison: Poison) -> Starts {
    Starts {
        expected: expectation.start,
        actual: output.starts_as_poison.then_some(output.poison(poison)),
    }
}

/// A member that this build does not declare is one that it did not write.
fn read(
    output: &Output,
    data: &Data,
    side: Side,
    poison: Poison,
    contents: &[&[u8]],
) -> Vec<Column> {
    let column = |buffer: &str, member: &str| {
        let (id, resource) = data.find(side, buffer)?;
        Some(resource.layout.unpack(resource.layout.field(member)?, contents[id]))
    };
    let members = output.members.iter();
    let mut columns: Vec<_> = members
        .map(|it| {
            column(&output.name, &it.field.name).unwrap_or_else(|| it.start(output.poison(poison)))
        })
        .collect();
    let count = output.counter.as_ref().and_then(|(buffer, member)| column(buffer, member));
    output.arrange(&mut columns, count.map(|count| count.get(0)));
    columns
}

fn inputs_unchanged(data: &Data, side: Side, contents: &[&[u8]]) -> Result<(), Rejection> {
    const CHUNK_BYTES: usize = 1 << 18;
    let resources = data.plan(side).into_iter().flat_map(|plan| plan.resources.iter().enumerate());
    for (id, resource) in resources.filter(|(_, resource)| resource.role == Role::Input) {
        let given = data.contents(side, id).map_or(&[][..], |bytes| bytes);
        let is_same = given
            .par_chunks(CHUNK_BYTES)
            .zip_eq(contents[id].par_chunks(CHUNK_BYTES))
            .all(|(a, b)| a == b);
        if !is_same
            && let Some(message) = explain::changed_input(data, side, resource, contents[id])
        {
            return Err(Rejection::new(Status::WrongOutput, message));
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests;
