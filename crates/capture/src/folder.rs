//! The folder that a capture goes to: `workloads`, the build `shaders`, and the manifest.

use std::path::{Path, PathBuf};

use crate::error::CaptureError;
use crate::recording::Recording;
use crate::shaders::Shaders;
use crate::staging::{PARTS, Staging};
use crate::writer::{Summary, Writer};

pub struct Folder(PathBuf);

impl Folder {
    /// Fails if a capture would replace anything.
    pub fn new(path: &Path) -> Result<Self, CaptureError> {
        let is_there = |file: &PathBuf| file.symlink_metadata().is_ok();
        let file = Some(path.to_owned()).filter(|file| is_there(file) && !file.is_dir());
        match file.or(PARTS.map(|part| path.join(part)).into_iter().find(is_there)) {
            Some(taken) => Err(CaptureError::Occupied(taken)),
            None => Ok(Self(path.to_owned())),
        }
    }

    pub(crate) fn path(&self) -> &Path {
        &self.0
    }

    /// Needs a stack of [`shader_bench_shader::STACK_BYTES`].
    pub fn write(self, recording: &Recording) -> Result<Summary, CaptureError> {
        let shaders = Shaders::new(recording);
        let mut writer = Writer::new(recording, &shaders, Staging::new(&self.0)?);
        writer.add_all()?;
        writer.publish()
    }
}
