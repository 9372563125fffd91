//! Decides whether what a build computes is right, and whether that proves anything.
//!
//! A [`Checker`] asks a [`Host`] for calls on chosen inputs and poisons, and holds what comes back
//! against a reference or the baseline. It knows no GPU. Where outputs differ, it asks the
//! interpreter whether rounding explains that, and where the wrong values come from.

mod checker;
mod compare;
mod dispute;
mod draws;
mod expected;
mod explain;
mod host;
mod input_set;
mod judge;
mod origin;
mod output;
mod pattern;
mod peers;
mod places;
mod poison;
mod reference;
mod results;
mod rounding;
mod scale;
mod strength;
mod tolerance;
mod unordered;

pub use checker::Checker;
pub use dispute::Dispute;
pub use draws::{Draws, timed_data};
pub use host::{Call, EarlierPasses, Host, Memory};
pub use output::first_poison;
pub use peers::Answer;
pub use results::{Picture, PictureDifference, Transparency, ValueDifference, Values};
