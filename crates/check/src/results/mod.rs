//! Compares what two versions of an application show or read back.

mod picture;
mod values;

pub use picture::{Picture, PictureDifference, Transparency};
pub use values::{ValueDifference, Values};
