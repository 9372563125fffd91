//! Pairs of timestamps, and the ways in which real drivers get them wrong.

use std::time::Duration;

/// The start and the end of a pass on the GPU's clock, whose zero is arbitrary.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Span {
    pub start_ns: u64,
    pub end_ns: u64,
}

impl Span {
    pub fn duration(&self) -> Duration {
        Duration::from_nanos(self.end_ns.saturating_sub(self.start_ns))
    }
}

/// Why a pair of timestamps cannot be believed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Invalid {
    #[error("a timestamp is 0 or was never written")]
    Unwritten,
    #[error("the end precedes the start")]
    Reversed,
    #[error("the timestamps are those of an earlier pass")]
    Stale,
    #[error("the GPU's time is far above the host's time around it")]
    LongerThanHost,
}

/// Judges the pairs of one device, in the order in which their passes ran.
#[derive(Clone, Debug, Default)]
pub struct Referee {
    recent: std::collections::VecDeque<Span>,
    step: Duration,
}

impl Referee {
    /// A stale pair is whatever its slots last held, and a set has this many pairs of slots.
    const REMEMBERED: usize = wgpu::QUERY_SET_MAX_QUERIES as usize / 2;

    /// For a clock that moves in steps of this length. Browsers round theirs, so that several short
    /// passes may rightly have the same timestamps.
    pub fn with_step(step: Duration) -> Self {
        Self { step, ..Self::default() }
    }

    /// `host` is the time from before the submission to after the wait, where that is known.
    pub fn judge(
        &mut self,
        start_ns: u64,
        end_ns: u64,
        host: Option<Duration>,
    ) -> Result<Span, Invalid> {
        let span = Span { start_ns, end_ns };
        if start_ns == 0 || end_ns == 0 {
            return Err(Invalid::Unwritten);
        }
        if end_ns < start_ns {
            return Err(Invalid::Reversed);
        }
        let is_newest = self.recent.back().is_none_or(|last| start_ns > last.start_ns);
        let is_within_a_step = span.duration() < self.step && self.recent.back() == Some(&span);
        if !is_newest && !is_within_a_step && self.recent.contains(&span) {
            return Err(Invalid::Stale);
        }
        if self.recent.len() == Self::REMEMBERED {
            self.recent.pop_front();
        }
        self.recent.push_back(span);
        let slack = Duration::from_micros(100) + self.step;
        if host.is_some_and(|host| span.duration() > host.mul_f64(1.5) + slack) {
            return Err(Invalid::LongerThanHost);
        }
        Ok(span)
    }
}

/// Ticks as nanoseconds. Some clocks count from 1970, where an `f64` is 256 ns coarse, so this
/// multiplies in fixed point.
pub fn nanoseconds(ticks: u64, period_ns: f32) -> u64 {
    let period = (f64::from(period_ns) * 2f64.powi(32)) as u128;
    (u128::from(ticks).wrapping_mul(period) >> 32) as u64
}

/// The smallest step that a clock is seen to take, from the spans of many short passes.
pub fn step_ns(spans: &[Span], period_ns: f32) -> f64 {
    fn divisor(a: u64, b: u64) -> u64 {
        if b == 0 { a } else { divisor(b, a % b) }
    }
    let mut times: Vec<_> = spans.iter().flat_map(|span| [span.start_ns, span.end_ns]).collect();
    times.sort_unstable();
    let gaps = times.windows(2).map(|pair| pair[1] - pair[0]).filter(|&gap| gap > 0);
    // If a pass took no time, the clock is coarser than a pass, and its step need not be whole.
    let is_coarse = spans.iter().any(|span| span.start_ns == span.end_ns);
    let step = if is_coarse { gaps.min().unwrap_or(0) } else { gaps.fold(0, divisor) };
    (step as f64).max(period_ns.into())
}
