//! Takes an excuse back where the rounding that it rests on is the same in both builds.
//!
//! A hash of `sin` makes every later value uncertain. But if the candidate computes that hash with
//! the very same operations, then it is not why the outputs differ. So both builds are interpreted,
//! and the baseline is run again with errors only in the operations that the candidate lacks. A
//! candidate can shrink its allowance in this way, and can never widen it.

use std::collections::BTreeSet;

use rayon::prelude::*;
use shader_bench_inspect::{Location, Rounding, Stores, Tracer};

use super::sifting::Traced;
use super::spread::Spread;
use super::suspects::{State, Suspects};
use crate::places::Places;
use crate::scale::median;

const RUNS: u64 = 8;
/// A candidate may repeat an operation for one use and avoid its rounding in another. So an error
/// counts only if it is this many times the narrow allowance.
const FAR: f64 = 4.0;
/// It takes this many such errors, and some more for each value that the narrow runs move as far.
const LEAST_ERRORS: usize = 8;
const ERRORS_TO_A_MOVE: usize = 4;
/// Where the interpreter only approximates a build, it must find the device's error to this share.
const MOST_MISMATCH: f64 = 0.25;

/// The build under test.
pub(super) struct Candidate<'a> {
    pub tracer: &'a Tracer<'a>,
    pub places: &'a Places<'a>,
}

/// Whether the builds differ by more than rounding in the operations that they do not have in
/// common. `examples` are the values of some parts that have suspects. None if that cannot be told.
pub(super) fn is_refuted(
    examples: &[Traced],
    suspects: &Suspects<'_>,
    baseline: &Tracer<'_>,
    candidate: &Candidate<'_>,
) -> Option<bool> {
    let addresses = examples.iter().map(|example| candidate.places.address(example.value));
    let addresses: Vec<_> = addresses.collect::<Option<_>>()?;
    let mut own_parts = BTreeSet::new();
    for location in candidate.tracer.locate(&addresses) {
        match location {
            Location::In(part) => drop(own_parts.insert(part)),
            Location::Nowhere => {}
            Location::Unknown => return None,
        }
    }
    let (own, common) = candidate.tracer.operations(&own_parts).ok()?;
    let parts: BTreeSet<_> = examples.iter().map(|example| example.part).collect();
    let plain = baseline.run(&parts, Rounding::Nearest).ok()?;
    let is_exact = baseline.is_exact() && candidate.tracer.is_exact();

    // The error that the interpreter finds, if it is past the default tolerance and can be believed.
    let error = |example: &Traced, address: u64| {
        let expected = &suspects.expected[example.value.member];
        let number = expected.values.number;
        let finite = |stores: &Stores, address| {
            let value = number.value(stores.bits(address, number.bytes())?);
            value.is_finite().then_some(value)
        };
        let error = match (finite(&own, address), finite(&plain, example.address)) {
            (Some(own), Some(plain)) => own - plain,
            (None, None) => return None,
            _ => return is_exact.then_some(f64::INFINITY),
        };
        let [wanted, found] = suspects.bits(example.value).map(|bits| number.value(bits));
        let is_as_on_device = (error - (found - wanted)).abs() <= MOST_MISMATCH * error.abs();
        let is_off = !expected.accepts(example.value.index, number.nearest(wanted + error));
        (is_off && (is_exact || is_as_on_device)).then_some(error.abs())
    };
    let errors: Vec<_> =
        examples.iter().zip(addresses).map(|(example, address)| error(example, address)).collect();
    let is_suspect = |example: &&Traced| suspects.state(example.value) != State::Right;
    let enough = LEAST_ERRORS.max(examples.iter().filter(is_suspect).count() / 2);
    if errors.iter().flatten().count() < enough {
        return Some(false);
    }

    let run = |seed| baseline.run(&parts, Rounding::RandomExcept(seed, &common)).ok();
    let runs: Vec<_> = (0..RUNS).into_par_iter().map(run).collect::<Option<_>>()?;
    let reach = |example: &Traced| {
        let number = suspects.expected[example.value.member].values.number;
        let mut spread = Spread::new(number);
        let all = runs.iter().chain([&plain]);
        all.for_each(|run| spread.add(run.bits(example.address, number.bytes())));
        spread.reach()
    };
    let reaches: Vec<_> = examples.iter().map(reach).collect();
    let far = errors
        .iter()
        .zip(&reaches)
        .filter_map(|(error, reach)| error.filter(|&error| error > FAR * reach));
    let far: Vec<_> = far.collect();
    let count = far.len();
    let usual_error = median(far)?;
    let moves = reaches.iter().filter(|&&reach| 2.0 * reach >= usual_error).count();
    Some(count >= enough.max(LEAST_ERRORS + ERRORS_TO_A_MOVE * moves))
}
