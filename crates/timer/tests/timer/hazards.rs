//! Ways in which real drivers get timestamps wrong.

use std::time::Duration;

use pollster::block_on;
use shader_bench_timer::{Error, Invalid, Referee, Span, nanoseconds, step_ns};

use crate::support::{Gpu, one_group, timestamps};

#[test]
fn timestamps_that_were_never_written_give_a_reason_and_no_time() {
    let (device, queue) = wgpu::Device::noop(&timestamps());
    let gpu = Gpu { device, queue };
    let result = block_on(gpu.compute().dispatch(one_group).unwrap());
    assert_eq!(result, Err(Error::Invalid(Invalid::Unwritten)));
    assert_eq!(Referee::default().judge(0, 500, None), Err(Invalid::Unwritten));
}

#[test]
fn an_end_before_the_start_is_no_duration() {
    assert_eq!(
        Referee::default().judge(156_289_737_042, 156_289_735_586, None),
        Err(Invalid::Reversed)
    );
}

#[test]
fn an_earlier_passs_pair_is_stale() {
    let mut referee = Referee::default();
    assert!(referee.judge(100, 200, None).is_ok() && referee.judge(300, 400, None).is_ok());
    assert_eq!(referee.judge(300, 400, None), Err(Invalid::Stale));
    assert_eq!(referee.judge(100, 200, None), Err(Invalid::Stale));
}

#[test]
fn ticks_are_scaled_by_the_period_without_losing_a_large_count() {
    assert_eq!(nanoseconds(12_000, 83.333), 999_996);
    assert_eq!(nanoseconds(1_700_000_000_000_000_001, 1.0), 1_700_000_000_000_000_001);
}

#[test]
fn a_gpu_time_far_above_the_host_time_around_it_is_invalid() {
    let host = Some(Duration::from_millis(1));
    assert!(Referee::default().judge(1, 1_000_000, host).is_ok());
    assert_eq!(Referee::default().judge(1, 83_333_000, host), Err(Invalid::LongerThanHost));
}

#[test]
fn more_passes_than_metal_has_query_sets_run_one_after_another() {
    let gpu = Gpu::real();
    let mut timed = gpu.compute();
    let spans: Vec<_> =
        (0..100).map(|_| block_on(timed.dispatch(one_group).unwrap()).unwrap()).collect();
    assert!(spans.windows(2).all(|pair| pair[0].end_ns <= pair[1].start_ns));
}

#[test]
fn a_coarse_timers_step_is_found() {
    let spans = |pairs: &[(u64, u64)]| {
        Vec::from_iter(pairs.iter().map(|&(start_ns, end_ns)| Span { start_ns, end_ns }))
    };
    assert_eq!(step_ns(&spans(&[(64, 224), (1024, 1248)]), 1.0), 32.0);
    assert_eq!(step_ns(&spans(&[(1000, 1000), (2041, 3083)]), 1.0), 1041.0);
}

#[test]
fn on_a_rounded_clock_short_passes_may_share_their_timestamps() {
    let mut referee = Referee::with_step(Duration::from_micros(100));
    let mut judge =
        |start_us: u64, end_us: u64| referee.judge(start_us * 1000, end_us * 1000, None).map(drop);
    assert_eq!([judge(100, 100), judge(100, 100), judge(100, 300), judge(300, 300)], [Ok(()); 4]);
    assert_eq!(judge(100, 100), Err(Invalid::Stale));
}
