//! Makes the next case's data and built-in reference on spare cores, while a case is checked.

use std::panic::resume_unwind;
use std::thread::Builder;
use std::time::Duration;

use shader_bench_shader::STACK_BYTES;
use shader_bench_workload::CasePlan;

use crate::checker_ahead::CheckerAhead;
use crate::context::Context;
use crate::job::Phase;

/// With fewer, it would slow the first call of the case that is being checked, which is measured.
const LEAST_SPARE_CORES: usize = 2;
/// It may take this share of the host's free memory.
const MEMORY_SHARE: u64 = 8;

/// The points of a sweep share their data already.
fn is_worthwhile(case: &CasePlan, context: &Context<'_>) -> bool {
    let backend = &context.backend;
    !case.is_sweep()
        && context.capabilities.spare_cores >= LEAST_SPARE_CORES
        && case.builds.iter().all(|plan| plan.as_ref().is_ok_and(|own| backend.admit(own).is_ok()))
        && context.host_bytes(case.builds.iter().flatten())
            < backend.free_host_bytes() / MEMORY_SHARE
}

/// Does `work`, which must take no samples, and leaves the checker of `next` in the context.
pub(crate) fn prepare_beside<T>(
    next: Option<&CasePlan>,
    context: &mut Context<'_>,
    work: impl FnOnce(&mut Context<'_>) -> T,
) -> T {
    let seed = context.settings.seed;
    let timeout = Duration::from_nanos(context.settings.profile.timeout_ns);
    std::thread::scope(|scope| {
        let thread = next.filter(|next| is_worthwhile(next, context)).and_then(|next| {
            let make = move || CheckerAhead::new(next, seed, timeout);
            Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, make).ok()
        });
        let result = work(context);
        if let Some((next, thread)) = next.zip(thread) {
            if !thread.is_finished() {
                // The wait counts against that case's time limit, and not against the last build's.
                context.announce(&next.id, None, Phase::Data);
            }
            context.checker_ahead = thread.join().unwrap_or_else(|panic| resume_unwind(panic));
        }
        result
    })
}
