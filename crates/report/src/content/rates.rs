//! Throughput at a build's median time, and its share of what the device can do.

use shader_bench_record::{Case, Kind, Metric, Pair, Record, Side};

use crate::units;

/// Only where the call is the kernel alone: an application's time is mostly transfers.
pub fn elements_per_second(case: &Case, side: Side) -> Option<f64> {
    let elements = case.elements.filter(|_| matches!(case.kind, Kind::Kernel | Kind::Chain));
    per_second(elements?, case, side)
}

pub fn bytes_per_second(case: &Case, side: Side) -> Option<f64> {
    per_second(case.bytes_moved?, case, side)
}

/// The shares of the device's bandwidth and of its arithmetic that a build's passes reach. Bytes that
/// are accessed again are taken to come from a cache.
fn shares(record: &Record, case: &Case, side: Side) -> Option<[f64; 2]> {
    let measured = case.sides()[side];
    let counts = measured.work.as_ref()?.counts;
    let seconds = case.times_on(Metric::GpuNs, side)?.median / 1e9;
    let in_buffers = (counts.bytes_loaded + counts.bytes_stored).min(measured.peak_buffer_bytes?);
    let bytes = case.bytes_moved.unwrap_or(in_buffers + measured.texture_bytes.unwrap_or(0));
    let bandwidth = bytes as f64 / seconds / record.copy_bytes_per_second?;
    let arithmetic = counts.arithmetic as f64 / seconds / record.operations_per_second?;
    (bandwidth + arithmetic).is_finite().then_some([bandwidth, arithmetic])
}

/// The limit that the candidate comes nearer to, and each build's share of it.
pub fn shares_of_limit(
    record: &Record,
    case: &Case,
) -> Option<(&'static str, Pair<Option<String>>)> {
    let [bandwidth, arithmetic] = shares(record, case, Side::Candidate)?;
    let limit = usize::from(arithmetic > bandwidth);
    let share = |side| Some(format!("{:.0}%", 100.0 * shares(record, case, side)?[limit]));
    Some((["of peak bandwidth", "of peak arithmetic"][limit], Pair::from_fn(share)))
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
