//! Collects shader-bench records from many devices, and shows their aggregates.
//!
//! [`Server`] takes submissions and serves the page. [`Store`] is the database, which is the only
//! way to a raw submission. `docs/guides/collector.md` says what is kept and how to host it.

mod aggregate;
mod clock;
mod digest;
mod entry;
mod limiter;
mod lineage;
mod outcome;
mod page;
mod sender;
mod server;
mod store;

pub use clock::{Clock, DAY, HOUR, RETENTION_DAYS, date};
pub use server::{PublicUrl, Server, Settings};
pub use store::{Listed, Store, StoreError};

/// Unlike `eprintln!`, this does not panic when the log's reader has gone.
fn log(message: std::fmt::Arguments<'_>) {
    use std::io::Write;
    let _ = writeln!(std::io::stderr(), "{message}");
}
