//! The search's random choices, which are the same in every run.

use shader_bench_workload::Stream;

pub(super) struct Dice {
    stream: Stream,
    thrown: usize,
}

impl Dice {
    pub fn new() -> Self {
        Self { stream: Stream::new(0, "search"), thrown: 0 }
    }

    /// From 0 up to, but without, 1.
    pub fn unit(&mut self) -> f64 {
        self.thrown += 1;
        self.stream.unit(self.thrown)
    }

    /// A whole number. Both ends are included.
    pub fn between(&mut self, least: u32, greatest: u32) -> f64 {
        f64::from(least) + (self.unit() * f64::from(greatest - least + 1)).floor()
    }

    pub fn chance(&mut self, probability: f64) -> bool {
        self.unit() < probability
    }

    pub fn pick<T: Clone>(&mut self, choices: &[T]) -> Option<T> {
        choices.get((self.unit() * choices.len() as f64) as usize).cloned()
    }

    pub fn one_of<T, const N: usize>(&mut self, choices: [T; N]) -> T {
        let position = (self.unit() * N as f64) as usize;
        choices.into_iter().nth(position).expect("there is a choice")
    }

    /// A position in `weights`, each with a chance in proportion to its weight.
    pub fn weighted(&mut self, weights: &[f64]) -> Option<usize> {
        let mut rest = self.unit() * weights.iter().sum::<f64>();
        weights.iter().position(|&weight| {
            rest -= weight;
            rest < 0.0
        })
    }
}
