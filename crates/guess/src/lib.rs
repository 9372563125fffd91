//! Guesses a workload from a shader alone.
//!
//! The aim is inputs that a right kernel survives and a wrong one does not. Both depend on what
//! the code does with each value, so its data flow is read first. That gives a workload whose
//! lengths all follow from `n`. `search` starts from there, and has the interpreter judge further
//! problems. `sizing` chooses the `n` that is timed.

mod axes;
mod bounds;
mod contents;
mod draws;
mod guess;
mod indexes;
mod items;
mod limits;
mod loops;
mod names;
mod order;
mod passes;
mod poly;
mod probe;
mod reading;
mod search;
mod shape;
mod sizes;
mod sizing;
mod source;
mod tables;
mod textures;
mod usage;
mod values;
mod views;
mod writer;

use shader_bench_builds::Build;
use shader_bench_builds::document::InputError;
use shader_bench_workload::{Draft, Planner};

pub use crate::search::Guessed;

/// A workload for the shader `name`: for one entry point, or for all that one module holds.
pub fn guess(baseline: &Build, name: &str, entry: Option<&str>) -> Result<Draft, InputError> {
    Ok(guess_for_change(std::slice::from_ref(baseline), name, entry)?.draft)
}

/// The same, with further variations that test what each candidate changed. The baseline is the
/// first of `builds`, and it alone decides what is timed.
pub fn guess_for_change(
    builds: &[Build],
    name: &str,
    entry: Option<&str>,
) -> Result<Guessed, InputError> {
    let planner = Planner::new(&builds[..1]);
    let read = sizing::ending(guess::Guess::new(&builds[0], name, entry)?, &planner);
    let read = sizing::within_memory(read, &planner);
    Ok(search::search(&read, &planner, builds).unwrap_or_else(|| {
        let sized = sizing::sized(read.draft.clone(), read.shape, name, &planner);
        Guessed { runs_too_long: sized.runs_too_long(), draft: sized.draft, findings: Vec::new() }
    }))
}
