//! Compares builds of GPU shaders: checks every output, and says which is faster.
//!
//! This is the library behind the `bench` command. Fill in [`Options`] and call [`compare`], or use
//! a [`Run`] to show progress, cancel, or keep the record on the disk as it grows.
//!
//! All GPU work happens in a worker process, so that a crash or an endless kernel costs one case
//! and not your program. The worker is your own program started again, which is why `main` must
//! begin with [`serve_if_worker`].
//!
//! ```standalone_crate
//! use shader_bench_engine::record::Status;
//! use shader_bench_engine::{BuildSpec, InlineWorkload, Options, Workloads};
//!
//! const SHADER: &str = "
//!     @group(0) @binding(0) var<storage, read> x: array<u32>;
//!     @group(0) @binding(1) var<storage, read_write> y: array<u32>;
//!     @compute @workgroup_size(64)
//!     fn main(@builtin(global_invocation_id) id: vec3u) { y[id.x] = x[id.x] * 8u; }";
//!
//! const WORKLOAD: &str = r#"
//!     sizes = [4096]
//!     buffers.x = { length = "n", fill = { file = "x.npy" } }
//!     buffers.y = { length = "n", output = true }
//!     passes = [{ shader = "scale", threads = ["n"] }]"#;
//!
//! fn main() -> Result<(), shader_bench_engine::Error> {
//!     shader_bench_engine::serve_if_worker();
//!
//!     let x: Vec<u32> = (0..4096).map(|index| index * index).collect();
//!     let workload = InlineWorkload::new("scale", WORKLOAD).array("x.npy", &x);
//!     let record = shader_bench_engine::compare(&Options {
//!         builds: vec![
//!             BuildSpec::wgsl("multiply", SHADER),
//!             BuildSpec::wgsl("shift", SHADER.replace("* 8u", "<< 3u")),
//!         ],
//!         workloads: Workloads::Inline(vec![workload]),
//!         ..Options::default()
//!     })?;
//!     assert_eq!(record.cases[0].status, Status::Ok);
//!     println!("{:?}", record.cases[0].verdict);
//!     Ok(())
//! }
//! ```

mod agenda;
mod application;
mod baseline_copies;
mod compilation;
mod compile_time;
mod compiler_session;
mod edits;
mod error;
mod images;
mod inline;
mod inputs;
mod journal;
mod machine_code;
mod new_record;
mod options;
mod plans;
mod profile;
mod progress;
mod rounds;
mod run;
mod scripts;
mod selection;
pub mod selftest;
mod sources;
mod spool;
pub mod store;
mod supervisor;
mod timers;
mod validation;
mod watch;
mod worker;

pub use shader_bench_builds::{BuildSpec, Define, FlagSet, Origin};
pub use shader_bench_guess::guess;
pub use shader_bench_record as record;
pub use shader_bench_workload::{Setting, parse_size};

pub use crate::error::Error;
pub use crate::images::pictures_at_hand;
pub use crate::inline::InlineWorkload;
pub use crate::options::{Options, Shard, Workloads};
pub use crate::plans::OutsidePlan;
pub use crate::profile::ProfileFile;
pub use crate::progress::{Cancellation, Progress};
pub use crate::run::{Outcome, Run, compare};
pub use crate::sources::sources_at_hand;
pub use crate::watch::Watcher;
pub use crate::worker::serve_if_worker;

/// Runs the guide's examples as tests.
#[cfg(doctest)]
#[doc = include_str!("../../../docs/guides/library.md")]
struct Guide;
