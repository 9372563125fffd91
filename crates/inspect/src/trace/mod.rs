//! Computes the values that a call stores in one resource, with plain or with random rounding.
//!
//! This is for outputs that differ. It shows how far rounding can move each value, and which
//! invocation and line stored it. Nothing here runs while the outputs agree.

mod code;
mod exact;
mod filter;
mod locator;
mod noise;
mod origin;
mod pass;
mod recorder;
mod run;
mod stores;
mod tracer;

pub use self::exact::interpret;
pub use self::noise::{Operations, Rounding};
pub use self::origin::{Origin, Parting};
pub use self::stores::{Part, Store, Stores};
pub use self::tracer::{Location, Tracer};
