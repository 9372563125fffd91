//! Stands in for `launch` on a system that the layer does not support.

use std::sync::atomic::AtomicBool;

use super::request::{ProgramRequest, ProgramRun};
use crate::error::CaptureError;

pub fn run_program(_: &ProgramRequest, _: &AtomicBool) -> Result<ProgramRun, CaptureError> {
    Err(CaptureError::NoLayer)
}
