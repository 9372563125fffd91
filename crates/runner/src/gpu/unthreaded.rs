//! lavapipe without its pool of threads.
//!
//! Handing a short dispatch to the pool takes longer, and varies far more, than running it. Without
//! the pool no race between workgroups can show, so only timing is done there.

use shader_bench_record::{Count, Work};

use super::adapter;

const VARIABLE: &str = "LP_NUM_THREADS";
/// For the record.
pub(super) const SETTING: &str = "LP_NUM_THREADS=0";
/// The operations and bytes that one core gets through in some tens of milliseconds.
const LIGHT_WORK: u64 = 1 << 27;

/// The same adapter twice more, if it is lavapipe and the user has not set its threads.
pub(super) fn adapters(threaded: &wgpu::Adapter) -> Option<[wgpu::Adapter; 2]> {
    let info = threaded.get_info();
    if info.driver != "llvmpipe" || std::env::var_os(VARIABLE).is_some() {
        return None;
    }
    // SAFETY: a worker that is opening its devices has no other thread that reads the environment.
    unsafe { std::env::set_var(VARIABLE, "0") };
    let found = adapter::choose(Some(&info.name));
    // SAFETY: as above.
    unsafe { std::env::remove_var(VARIABLE) };
    found.ok().filter(|[first, _]| first.get_info() == info)
}

/// Whether a call is short enough to do without the other cores. No clock decides that, so a case
/// is timed alike in every run.
pub(crate) fn is_light(work: &Work) -> bool {
    Count::ALL.iter().all(|&count| work.counts[count] <= LIGHT_WORK)
}
