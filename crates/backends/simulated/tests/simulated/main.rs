//! The real checks, sampler, stopping rule and race, against a backend with known times and noise.

mod applications;
mod checks;
mod races;
mod support;
mod verdicts;
