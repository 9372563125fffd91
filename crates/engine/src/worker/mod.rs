//! The process that does all GPU work. It and its supervisor exchange lines of JSON.

mod compile;
mod handle;
mod pipe;
mod pipelines;
mod protocol;
mod serve;

pub use self::handle::{WaitError, Worker};
pub use self::protocol::{CompileOrder, Event, Order, Request, Timing, Turn};
pub use self::serve::serve_if_worker;
