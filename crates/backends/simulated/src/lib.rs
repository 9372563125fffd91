//! A [`shader_bench_runner::Backend`] whose times are made up, with known truth and known noise.
//!
//! It runs a plan's copies on the host, so the runner checks its builds as it does any others.

mod backend;
mod case;
mod clock;

pub use crate::backend::Simulated;
pub use crate::case::{Outcome, copying_case, copying_case_of_size, run};
pub use crate::clock::{Clock, KINDS_OF_NOISE, Noise, QUIET};
