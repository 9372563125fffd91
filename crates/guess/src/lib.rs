//! Guesses a workload from a shader alone.
//!
//! The aim is inputs that a right kernel survives and a wrong one does not. Both depend on what
//! the code does with each value, so its data flow is read first, and names only settle what is
//! left. That gives a workload whose lengths all follow from `n`. `search` then interprets it at a
//! few sizes, to choose `n` and to mend what reading got wrong.

mod axes;
mod bounds;
mod contents;
mod draws;
mod guess;
mod indexes;
mod items;
mod limits;
mod loops;
mod names;
mod passes;
mod poly;
mod probe;
mod reading;
mod search;
mod shape;
mod sizes;
mod source;
mod tables;
mod textures;
mod usage;
mod values;
mod writer;

pub use crate::search::guess;
