//! Decides whether what a build computes is right, and whether that proves anything.
//!
//! A [`Checker`] asks a [`Host`] for calls on chosen inputs and poisons, and holds what comes back
//! against a reference or the baseline. It knows no GPU.

mod checker;
mod compare;
mod draws;
mod expected;
mod explain;
mod host;
mod input_set;
mod judge;
mod output;
mod peers;
mod poison;
mod reference;
mod scale;
mod strength;
mod tolerance;
mod unordered;

pub use checker::Checker;
pub use draws::{Draws, timed_data};
pub use host::{Call, Host, Memory};
pub use output::first_poison;
pub use peers::Answer;
