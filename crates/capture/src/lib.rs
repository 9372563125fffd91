//! Records a frame of a WebGPU page, and writes it as workloads and a build.
//!
//! [`script`] does the recording in the page. [`record`] runs it in a browser, a [`Recording`] is
//! what it saves, and a [`Folder`] turns that into files. It does the same for the dispatches
//! of a native program, which [`run_program`] takes.

mod bare_transfers;
mod data;
mod devtools;
mod draft;
mod error;
mod event;
mod folder;
mod item;
mod names;
mod page;
mod program;
mod recording;
mod script;
mod shaders;
mod staging;
mod state;
mod tables;
mod tolerance;
mod writer;

pub use error::CaptureError;
pub use folder::Folder;
pub use page::{Clock, Request, record};
pub use program::{ProgramRequest, ProgramRun, ProgramSummary, run_program};
pub use recording::{MAX_RECORDING_BYTES, Recording};
pub use script::script;
pub use writer::Summary;
