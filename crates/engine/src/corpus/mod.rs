//! A corpus: folders whose shaders are paired by path, and guessed where they have no workload.
//!
//! Every changed shader is planned first, in parallel, and its plans go to a file. They are read
//! back a few at a time, so memory does not grow with their number.

mod guessed;
mod planning;
mod rounds;
mod selection;
mod spool;

pub use rounds::run;
pub use selection::select;
pub use spool::Spool;
