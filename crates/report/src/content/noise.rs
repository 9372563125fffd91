//! Why intervals stayed wide, and what would help.

use shader_bench_record::{Case, Metric, Record, Side};

use super::outcome::Outcome;
use crate::document::{Fact, Tone};
use crate::units;

/// An idle GPU's times vary too, with its clocks and with where buffers land, but by less than this.
const UNSTEADY: f64 = 0.25;
const MANY_CASES: f64 = 0.25;

/// A wide interval alone is no sign of a disturbance: a short run leaves some on any machine.
pub fn hint(record: &Record) -> Option<Fact> {
    let timed: Vec<_> = record.cases.iter().filter(|case| super::change(case).is_some()).collect();
    let is_many = |some: usize, all: usize| some > 0 && some as f64 >= MANY_CASES * all as f64;
    let longer = match &*record.profile.name {
        "extended" => "",
        "standard" => " --profile extended samples for longer.",
        _ => " --profile standard samples for longer.",
    };

    // The host's clock is unsteady around any GPU.
    let is_witness = |case: &&&Case| case.metric == Metric::GpuNs || record.software_renderer;
    let witnesses = timed.iter().filter(is_witness);
    let wide = witnesses.clone().filter(|case| stayed_wide(record, case));
    let swings: Vec<_> = wide.map(|case| swing(case)).filter(|&swung| swung > UNSTEADY).collect();
    if is_many(swings.len(), witnesses.count()) {
        let remedy = match record.software_renderer {
            true => "Leave the CPU's cores idle",
            false => "Close other programs that use the GPU, or lock the GPU's clocks",
        };
        let text = format!(
            "Within {}, slow samples took up to {} times as long as quick ones. {remedy}.{longer}",
            units::count(swings.len(), "case"),
            units::factor(1.0 + swings.iter().copied().fold(0.0, f64::max)),
        );
        return Some(Fact::new("noisy machine", text).toned(Tone::Warning));
    }
    let is_open = |case: &&&Case| Outcome::of(case) == Outcome::Unclear && !case.is_mostly_launch();
    let unclear = timed.iter().filter(is_open).count();
    is_many(unclear, timed.len()).then(|| {
        let cases = units::count(unclear, "case");
        Fact::new("unclear", format!("The samples of {cases} allow no verdict.{longer}"))
    })
}

/// Relative to the candidate's time, or every large slowdown would count as noise.
fn stayed_wide(record: &Record, case: &Case) -> bool {
    let threshold = record.rule(case.metric).threshold;
    case.change
        .is_some_and(|change| change.half_width() > threshold * (1.0 + change.estimate).max(1.0))
}

/// p90 over p10, minus one, of the steadier build: what disturbs a machine disturbs both.
fn swing(case: &Case) -> f64 {
    let times = Side::BOTH.into_iter().filter_map(|side| case.times(side));
    times.map(|series| series.p90 / series.p10 - 1.0).reduce(f64::min).unwrap_or(0.0)
}
