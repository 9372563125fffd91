//! A whole call, where the interpreter can stand in for a GPU.

use shader_bench_spirv::alu::Alu;
use shader_bench_spirv::graph::Kind;
use shader_bench_workload::{Bytes, Draw, Plan, ResourceId, Step};

use super::run::{Interpreter, contents_of};
use crate::obstacle::{Obstacle, Result};

/// Whether a GPU may give something else: it filters, and has its own subgroups and order of threads.
fn is_open(kind: Kind) -> bool {
    match kind {
        Kind::Compute(operation) => operation.alu == Alu::Guessed,
        _ => matches!(kind, Kind::Texel { .. } | Kind::Across(_) | Kind::Atomic(..)),
    }
}

/// Whether its targets get just what the last fragment gives.
fn is_plain(draw: &Draw) -> bool {
    draw.pass.depth.is_none()
        && draw.pass.targets().all(|target| target.resolve.is_none())
        && draw.state.blends.iter().all(Option::is_none)
        && draw.state.masked.iter().all(|&mask| mask == 0)
}

/// Whether a GPU differs from the runs so far in nothing but rounding.
pub(super) fn is_exact(interpreter: &Interpreter<'_>) -> bool {
    !interpreter.has_guessed()
        && !interpreter.codes.iter().any(|code| code.has(is_open))
        && interpreter.plan.steps.iter().filter_map(Step::draw).all(is_plain)
}

/// What `reads` hold after a call that begins with `writes`. Fails if the call is long, or if it
/// uses anything that the interpreter only approximates, other than rounding.
pub fn interpret(
    plan: &Plan,
    writes: &[(ResourceId, Bytes)],
    reads: &[ResourceId],
) -> Result<Vec<Vec<u8>>> {
    let inexact = || Obstacle::Unknown("a result that a GPU decides".to_owned());
    let interpreter = Interpreter::new(plan)?;
    if !is_exact(&interpreter) {
        return Err(inexact());
    }
    let mut contents = contents_of(plan, writes);
    interpreter.whole(&Vec::from_iter(0..plan.steps.len()), &mut contents)?;
    if !is_exact(&interpreter) {
        return Err(inexact());
    }
    let read = |&id: &ResourceId| {
        let mut bytes = contents[id].to_vec();
        bytes.resize(plan.resources[id].shape.bytes() as usize, 0);
        bytes
    };
    Ok(reads.iter().map(read).collect())
}
