//! Records a frame of a WebGPU page, and writes it as workloads and a build.
//!
//! [`SCRIPT`] does the recording in the page. [`record`] runs it in a browser, a [`Recording`] is
//! what it saves, and a [`Folder`] turns that into files.

mod browser;
mod data;
mod devtools;
mod draft;
mod error;
mod folder;
mod item;
mod names;
mod page;
mod recording;
mod shaders;
mod state;
mod tables;
mod tolerance;

pub use error::CaptureError;
pub use folder::{Folder, Summary};
pub use page::{Request, SCRIPT, record};
pub use recording::{MAX_RECORDING_BYTES, Recording};
