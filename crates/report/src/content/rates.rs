//! Throughput at a build's median time.

use shader_bench_record::{Case, Kind, Side};

use crate::units;

/// Only where the call is the kernel alone: an application's time is mostly transfers.
pub fn elements_per_second(case: &Case, side: Side) -> Option<f64> {
    let elements = case.elements.filter(|_| matches!(case.kind, Kind::Kernel | Kind::Chain));
    per_second(elements?, case, side)
}

pub fn bytes_per_second(case: &Case, side: Side) -> Option<f64> {
    per_second(case.bytes_moved?, case, side)
}

pub fn described(case: &Case, side: Side) -> Vec<String> {
    let unit = if case.counts_pixels { units::pixel_rate } else { units::element_rate };
    let elements = elements_per_second(case, side).map(unit);
    elements.into_iter().chain(bytes_per_second(case, side).map(units::bandwidth)).collect()
}

fn per_second(amount: u64, case: &Case, side: Side) -> Option<f64> {
    let rate = amount as f64 * 1e9 / case.times(side)?.median;
    (rate.is_finite() && rate > 0.0).then_some(rate)
}
