//! The one reader of SPIR-V, under both reflection and the interpreter.
//!
//! Each step builds on the one before, and a user takes only those that it needs:
//!
//! 1. [`decode`] turns bytes into words, and an [`Index`] finds instructions, names and decorations.
//! 2. [`Declarations`] are the types and the values of the constants.
//! 3. [`Functions`] are the code as blocks, with the lines of source that they came from.
//! 4. [`lower()`] turns an entry point into one [`graph::Graph`] of scalars.
//!
//! The bytes are not trusted: any input gives a result or an [`Error`], in bounded time and memory.

pub mod alu;
mod computations;
pub mod domain;
mod error;
mod functions;
pub mod graph;
mod index;
mod lower;
mod simplify;
mod sources;
pub mod types;
mod words;

pub use computations::Computation;
pub use error::Error;
pub use functions::Functions;
pub use index::{EntryPoint, Index};
pub use lower::{Declarations, lower};
pub use sources::{Position, Site, SourceFile, Sources};
pub use words::{HEADER_WORDS, Id, Instruction, decode, instructions};
