//! The axis that every case's change is plotted on.

use shader_bench_record::{Case, Change, Metric, Record, Verdict};

use crate::document::Tone;
use crate::{content, units};

/// The axis is linear in log time up to about this change, and compressed beyond it, so that
/// 0.5% and 50% can both be read.
const KNEE: f64 = 0.01;
/// A bound past ten times either way is drawn at the edge.
const MAX_LOG_RATIO: f64 = std::f64::consts::LN_10;
const TICKS: [f64; 11] = [0.0, -0.1, 0.1, -0.5, 1.0, -0.3, 0.5, -0.02, 0.02, -0.01, 0.01];
/// Labels closer than this share of the axis would touch at 360 px.
const MIN_TICK_GAP: f64 = 13.0;

pub struct Axis {
    extent: f64,
    /// Each label with its place.
    pub ticks: Vec<(String, f64)>,
    pub limit: Option<f64>,
}

/// Places along the axis, in percent of its length.
pub struct Mark {
    pub low: f64,
    pub estimate: f64,
    pub high: f64,
    pub threshold: (f64, f64),
    pub tone: Tone,
}

impl Axis {
    pub fn new(record: &Record) -> Self {
        let bounds =
            record.cases.iter().flat_map(content::judged_changes).flat_map(|c| [c.low, c.high]);
        let shown =
            bounds.chain(record.fail_if_slower).chain([record.profile.host_threshold, KNEE]);
        let extent = shown.map(|change| stretch(change).abs()).fold(0.0, f64::max) * 1.1;
        let mut axis = Self { extent, ticks: Vec::new(), limit: None };
        axis.limit = record.fail_if_slower.map(|limit| axis.place(limit));
        for change in TICKS {
            let place = axis.place(change);
            let clear = axis.ticks.iter().all(|(_, other)| (place - other).abs() >= MIN_TICK_GAP);
            if clear && (4.0..=96.0).contains(&place) {
                let sign = if change > 0.0 { "+" } else { "" };
                axis.ticks.push((format!("{sign}{}", units::setting(change)), place));
            }
        }
        axis
    }

    /// One for each clock that is judged.
    pub fn marks(&self, record: &Record, case: &Case) -> Vec<Mark> {
        let clocks = [(case.metric, case.verdict), (Metric::GpuNs, case.gpu_verdict)];
        let mark = |(change, (metric, verdict)): (Change, (_, Option<Verdict>))| {
            let threshold = record.rule(metric).threshold;
            Mark {
                low: self.place(change.low),
                estimate: self.place(change.estimate),
                high: self.place(change.high),
                threshold: (self.place(-threshold), self.place(threshold)),
                tone: verdict.map(Tone::from).unwrap_or_default(),
            }
        };
        content::judged_changes(case).zip(clocks).map(mark).collect()
    }

    fn place(&self, change: f64) -> f64 {
        let place = 50.0 + 50.0 * stretch(change) / self.extent;
        (place.clamp(0.0, 100.0) * 100.0).round() / 100.0
    }
}

fn stretch(change: f64) -> f64 {
    (change.max(-1.0).ln_1p().clamp(-MAX_LOG_RATIO, MAX_LOG_RATIO) / KNEE).asinh()
}
