//! Runs the whole of a small call on the CPU, for a search that wants to know how good a test it is.
//!
//! An inspection samples a call and gives verdicts. A rehearsal runs every invocation and gives
//! none: it tells the range of each value, which way each comparison went and what was stored, and
//! it can plant a fault in a line to see whether the outputs show it.

mod call;
mod code;
mod invocations;
mod lookups;
mod manner;
mod operations;
mod outputs;
mod recorder;
mod registers;
mod run;
mod sample;
mod seen;
mod texture;

pub use self::call::{Rehearsal, rehearse};
pub use self::code::{Change, Code};
pub use self::invocations::Invocations;
pub use self::manner::{Fault, Manner, Planted, When};
pub use self::operations::{gives_floats, is_comparison, is_test, reads_floats};
pub use self::outputs::{MOST_ALIKE, Outputs};
pub use self::run::{Cover, Flaw, Run};
pub use self::sample::Share;
pub use self::seen::{Seen, Sides};
