//! Asks `spirv-val` why a driver may have rejected a module.

use std::time::Duration;

use shader_bench_builds::shell::Deadline;
use shader_bench_builds::validation::{Validity, validity};
use shader_bench_shader::{Module, Program};
use shader_bench_workload::{Cause, NoVerdict, Plan};

use crate::progress::Cancellation;

/// None if it has none, or is not installed.
fn complaint(program: &Program, cancellation: &Cancellation) -> Option<String> {
    let Module::Spirv(words) = &program.module else { return None };
    let bytes = Vec::from_iter(words.iter().flat_map(|word| word.to_le_bytes()));
    let deadline = Deadline { timeout: Duration::from_secs(30), cancelled: cancellation.flag() };
    match validity(&bytes, deadline) {
        Validity::Invalid(said) => Some(said),
        _ => None,
    }
}

/// For a plan that ended a worker. Adds what is wrong with its SPIR-V, if anything is.
/// The lines that quote it stay out of the message.
pub fn explain(mut fault: NoVerdict, plan: &Plan, cancellation: &Cancellation) -> NoVerdict {
    let found =
        plan.programs.iter().find_map(|program| Some((program, complaint(program, cancellation)?)));
    if let Some((program, said)) = found {
        let first = said.lines().next().unwrap_or_default();
        fault.message += &format!("; spirv-val says of {}: {first}", program.label);
        fault.detail = Some(said);
    } else {
        fault.cause = Cause::Crashed;
    }
    fault
}
