//! Where an entry point's values come from, and what they index and decide.
//!
//! It is read off the graph that `shader_bench_spirv` makes of the code as it is written, in which
//! calls are inlined and each node is one scalar. It guides guesses: it is approximate, and no
//! verdict rests on it.

mod nodes;
mod reader;
mod ways;

pub use self::nodes::{Effect, Flow, LAYERS, Node, NodeId, Operation, Place, Touch};
pub(crate) use self::reader::read;
