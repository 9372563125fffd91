//! Turns Ctrl-C and other requests to end into a cancellation, so that a run can stop in good order.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock, mpsc};
use std::time::Duration;

use shader_bench_builds::os;
use shader_bench_engine::{Cancellation, Progress};

/// How long planning may take to stop by itself.
const PLANNING_GRACE: Duration = Duration::from_millis(400);

const POLL: Duration = Duration::from_millis(50);

static NUMBER: LazyLock<Arc<AtomicUsize>> = LazyLock::new(Arc::default);

pub fn catch() -> std::io::Result<Cancellation> {
    let cancellation = Cancellation::default();
    os::catch_termination(cancellation.flag(), &NUMBER)?;
    Ok(cancellation)
}

pub fn received() -> Option<u8> {
    Some(NUMBER.load(Ordering::SeqCst) as u8).filter(|&number| number != 0)
}

/// Wraps a run's observer. Until measuring starts there is nothing to keep, so a signal then ends
/// the process even in the middle of a long step of planning. Guards remove its temporary files.
pub fn ending_planning(mut observer: impl FnMut(Progress<'_>)) -> impl FnMut(Progress<'_>) {
    let (sender, planning) = mpsc::channel::<()>();
    std::thread::spawn(move || {
        let goes_on = |time| planning.recv_timeout(time) == Err(mpsc::RecvTimeoutError::Timeout);
        while goes_on(POLL) {
            if let Some(number) = received().filter(|_| goes_on(PLANNING_GRACE)) {
                os::exit_at_once(128 + i32::from(number));
            }
        }
    });
    let mut sender = Some(sender);
    move |progress| {
        sender.take_if(|_| matches!(progress, Progress::Started(_)));
        observer(progress);
    }
}
