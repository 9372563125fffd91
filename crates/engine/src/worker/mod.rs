//! The process that does all GPU work. It and its supervisor exchange lines of JSON.

mod handle;
mod protocol;
mod serve;

pub use self::handle::{Heard, Worker};
pub use self::protocol::{Event, Order};
pub use self::serve::serve_if_worker;
