//! Holds the work that was counted on the fixed draw against that on the timed draw.
//!
//! A record gives the counts of the fixed draw, since those are the same in every run. But a kernel
//! can know that draw and skip its work there, so its counts stand only if the timed draw agrees.

use shader_bench_record::Pair;

/// How much more the candidate may cost on the timed draw by chance, in log cost. A report does not
/// name a smaller change of work.
const LEAST_MARGIN: f64 = 0.05;
/// A large change may move by this share of itself, in log cost, and still be the same finding.
const SHARE_OF_CHANGE: f64 = 0.25;

/// Whether the candidate's cost beside the baseline's is clearly lower on the fixed draw than on
/// the timed one. How far the baseline's own cost moves shows what chance can do.
pub(crate) fn is_flattering(fixed: Pair<f64>, timed: Pair<f64>) -> bool {
    let fixed_change = (fixed.candidate / fixed.baseline).ln();
    let timed_change = (timed.candidate / timed.baseline).ln();
    let chance = 2.0 * (timed.baseline / fixed.baseline).ln().abs();
    let margin = LEAST_MARGIN.max(SHARE_OF_CHANGE * fixed_change.abs()) + chance;
    timed_change - fixed_change > margin
}

#[cfg(test)]
mod tests {
    use super::*;

    fn costs(baseline: f64, candidate: f64) -> Pair<f64> {
        Pair { baseline, candidate }
    }

    #[test]
    fn a_saving_that_only_the_fixed_draw_shows_is_flattering() {
        assert!(is_flattering(costs(100.0, 2.0), costs(100.0, 100.0)));
        assert!(is_flattering(costs(100.0, 94.0), costs(100.0, 100.0)));
        assert!(is_flattering(costs(100.0, 100.0), costs(100.0, 150.0)));
    }

    #[test]
    fn work_that_follows_the_data_is_not() {
        assert!(!is_flattering(costs(100.0, 50.0), costs(100.0, 55.0)));
        assert!(!is_flattering(costs(100.0, 100.0), costs(120.0, 140.0)));
        assert!(!is_flattering(costs(100.0, 100.0), costs(100.0, 50.0)));
    }
}
