//! The folder that a capture goes to: `workloads`, the build `shaders`, and the manifest.

use std::fs;
use std::path::{Path, PathBuf};

use shader_bench_workload::Manifest;

use crate::error::CaptureError;
use crate::recording::Recording;
use crate::shaders::Shaders;
use crate::writer::{Summary, Writer, write};

const PARTS: [&str; 3] = ["workloads", "shaders", Manifest::FILE];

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

    /// Needs a stack of [`shader_bench_shader::STACK_BYTES`].
    pub fn write(self, recording: &Recording) -> Result<Summary, CaptureError> {
        let staging = fs::create_dir_all(&self.0).and_then(|()| tempfile::tempdir_in(&self.0));
        let staging = staging.map_err(CaptureError::unwritable(&self.0))?;
        let [workloads, build, manifest] = PARTS.map(|part| staging.path().join(part));
        let shaders = Shaders::new(recording);
        let mut writer = Writer::new(recording, &shaders, workloads);
        writer.add_all()?;
        if writer.summary.workloads.is_empty() {
            return Err(CaptureError::NothingReplays(writer.summary.notes));
        }
        for shader in writer.used.iter().map(|name| &shaders.build.shaders[name]) {
            write(&build.join(&shader.file), &shader.bytes)?;
        }
        write(&manifest, writer.manifest.to_json().as_bytes())?;
        for part in PARTS {
            let path = self.0.join(part);
            fs::rename(staging.path().join(part), &path)
                .map_err(CaptureError::unwritable(&path))?;
        }
        Ok(Summary { shaders: writer.used.len(), ..writer.summary })
    }
}
