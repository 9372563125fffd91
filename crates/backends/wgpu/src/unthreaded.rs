//! lavapipe without its pool of threads.
//!
//! Handing a short dispatch to the pool takes longer, and varies far more, than running it. Without
//! the pool no race between workgroups can show, so only timing is done there.

use shader_bench_os::DigitVariable;
use shader_bench_record::{Count, Counts};

use crate::adapter;

const VARIABLE: &str = "LP_NUM_THREADS";
/// For the record.
pub(crate) const SETTING: &str = "LP_NUM_THREADS=0";
/// The operations and bytes that one core gets through in some tens of milliseconds.
const LIGHT_WORK: u64 = 1 << 27;

/// The variable from which lavapipe reads its number of threads, each time that it makes an adapter.
/// It takes an empty one as not set.
pub struct ThreadSetting(DigitVariable);

impl ThreadSetting {
    /// None if the user has set the threads.
    ///
    /// # Safety
    ///
    /// No other thread may be reading or writing the environment. That holds first thing in `main`.
    pub unsafe fn reserve() -> Option<Self> {
        // SAFETY: the caller promises the same.
        unsafe { DigitVariable::reserve(VARIABLE) }.map(Self)
    }

    /// The same adapter twice more and without threads, if it is lavapipe.
    pub(crate) fn unthreaded_adapters(&self, usual: &wgpu::Adapter) -> Option<[wgpu::Adapter; 2]> {
        let info = usual.get_info();
        if !adapter::is_llvmpipe(&info) || info.backend != wgpu::Backend::Vulkan {
            return None;
        }
        let found = self.0.while_set_to(b'0', || adapter::choose(Some(&info.name)));
        found.ok().filter(|[first, _]| first.get_info() == info)
    }
}

/// Whether a call is short enough to do without the other cores. No clock decides that, so a case
/// is timed alike in every run.
pub(crate) fn is_light(counts: &Counts) -> bool {
    Count::ALL.iter().all(|&count| counts[count] <= LIGHT_WORK)
}
