//! Asks `spirv-val` why a driver may have rejected a module.

use std::process::Command;
use std::time::Duration;

use shader_bench_builds::shell::{self, CommandError, Deadline, Ending, Scratch};
use shader_bench_shader::{Module, Program};
use shader_bench_workload::{NoVerdict, Plan};

use crate::progress::Cancellation;

/// None if it has none, or is not installed.
fn complaint(program: &Program, cancellation: &Cancellation) -> Option<String> {
    let Module::Spirv(words) = &program.module else { return None };
    let scratch = Scratch::new().ok()?;
    let file = scratch.path().join("module.spv");
    std::fs::write(&file, Vec::from_iter(words.iter().flat_map(|word| word.to_le_bytes()))).ok()?;
    let mut command = Command::new("spirv-val");
    command.args(["--target-env", "vulkan1.3", "--scalar-block-layout"]).arg(file);
    let deadline = Deadline { timeout: Duration::from_secs(30), cancelled: cancellation.flag() };
    match shell::run(&mut command, deadline) {
        Err(CommandError { ending: Ending::Failed(_), output }) => Some(output),
        _ => None,
    }
}

/// Adds what is wrong with the plan's SPIR-V. The lines that quote it stay out of the message.
pub fn explain(mut fault: NoVerdict, plan: &Plan, cancellation: &Cancellation) -> NoVerdict {
    let found = plan.programs.iter().find_map(|it| Some((it, complaint(it, cancellation)?)));
    if let Some((program, said)) = found {
        let first = said.lines().next().unwrap_or_default();
        fault.message += &format!("; spirv-val says of {}: {first}", program.label);
        fault.detail = Some(said);
    }
    fault
}
