//! Turns Ctrl-C and other requests to end into a cancellation, so that a run can stop in good order.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock};

use shader_bench_engine::Cancellation;

static NUMBER: LazyLock<Arc<AtomicUsize>> = LazyLock::new(Arc::default);

pub fn catch() -> std::io::Result<Cancellation> {
    let cancellation = Cancellation::default();
    shader_bench_builds::os::catch_termination(cancellation.flag(), &NUMBER)?;
    Ok(cancellation)
}

pub fn received() -> Option<u8> {
    Some(NUMBER.load(Ordering::SeqCst) as u8).filter(|&number| number != 0)
}
