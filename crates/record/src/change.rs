use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use statrs::distribution::{ContinuousCDF, StudentsT};

/// Candidate over baseline, minus one, with an interval.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Change {
    pub estimate: f64,
    pub low: f64,
    pub high: f64,
}

impl Change {
    pub fn contains(&self, value: f64) -> bool {
        (self.low..=self.high).contains(&value)
    }

    pub fn half_width(&self) -> f64 {
        (self.high - self.low) / 2.0
    }
}

/// A log ratio of times, with what is known of its error.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Estimate {
    mean: f64,
    standard_error: f64,
    degrees_of_freedom: f64,
}

impl Estimate {
    /// The mean of two or more independent log ratios.
    pub fn of(values: &[f64]) -> Option<Self> {
        let count = values.len() as f64;
        let mean = values.iter().sum::<f64>() / count;
        let squares: f64 = values.iter().map(|value| (value - mean).powi(2)).sum();
        (values.len() >= 2 && squares.is_finite()).then(|| Self {
            mean,
            standard_error: (squares / (count - 1.0) / count).sqrt(),
            degrees_of_freedom: count - 1.0,
        })
    }

    /// The weighted sum of independent estimates, with Satterthwaite's degrees of freedom.
    pub fn weighted_sum(terms: impl IntoIterator<Item = (f64, Self)>) -> Self {
        let mut mean = 0.0;
        let mut variance = 0.0;
        let mut spread = 0.0;
        for (weight, term) in terms {
            let share = (weight * term.standard_error).powi(2);
            mean += weight * term.mean;
            variance += share;
            spread += share * share / term.degrees_of_freedom;
        }
        let degrees_of_freedom = (variance * variance / spread).max(1.0);
        Self { mean, standard_error: variance.sqrt(), degrees_of_freedom }
    }

    /// The ratio of two sums of times. Each term is one time of the first sum, and its ratio.
    /// The error follows by the delta method: each term counts by its share of the second sum.
    pub fn of_sums(terms: &[(f64, Self)]) -> Self {
        let first: f64 = terms.iter().map(|(time, _)| time).sum();
        let second: f64 = terms.iter().map(|(time, term)| time * term.ratio()).sum();
        let shares = terms.iter().map(|(time, term)| (time * term.ratio() / second, *term));
        Self { mean: (second / first).ln(), ..Self::weighted_sum(shares) }
    }

    /// The time of the second over that of the first.
    pub fn ratio(&self) -> f64 {
        self.mean.exp()
    }

    /// The change, with a two-sided interval that misses the truth with probability `risk`.
    pub fn change(&self, risk: f64) -> Change {
        let student = StudentsT::new(0.0, 1.0, self.degrees_of_freedom.min(1e4))
            .expect("there is at least one degree of freedom");
        let margin = -student.inverse_cdf(risk / 2.0) * self.standard_error;
        // JSON has no infinity, and a few wild blocks can put a bound past every f64.
        let ratio = |log: f64| log.exp_m1().min(f64::MAX);
        Change {
            estimate: ratio(self.mean),
            low: ratio(self.mean - margin),
            high: ratio(self.mean + margin),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sum_of_times_changes_by_each_term_as_much_as_its_share() {
        let around = |ratio: f64, error: f64| {
            Estimate::of(&[ratio.ln() - error, ratio.ln() + error]).unwrap()
        };
        let total = Estimate::of_sums(&[(90.0, around(0.5, 0.03)), (10.0, around(1.5, 0.08))]);
        assert!((total.ratio() - 0.6).abs() < 1e-12);
        assert!((total.standard_error - (0.75f64 * 0.03).hypot(0.25 * 0.08)).abs() < 1e-12);
    }
}
