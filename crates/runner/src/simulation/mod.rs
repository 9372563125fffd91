//! The real sampler, stopping rule and race, against a simulated device with known noise.

mod device;
mod races;
mod support;
mod verdicts;
