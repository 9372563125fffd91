//! A capture's files, while nobody sees them yet.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use shader_bench_shader::ShaderFile;
use shader_bench_workload::{CaseSpec, Document, Draft, Manifest, Planner, Source, Workload};
use tempfile::TempDir;

use crate::data::DataFiles;
use crate::error::CaptureError;

const WORKLOADS: &str = "workloads";
const SHADERS: &str = "shaders";
/// All that a capture adds to its folder.
pub(crate) const PARTS: [&str; 3] = [WORKLOADS, SHADERS, Manifest::FILE];

pub(crate) struct Staging {
    target: PathBuf,
    hidden: TempDir,
    /// The data files that some workload has.
    files: BTreeSet<String>,
    pub data_bytes: u64,
}

/// What becomes of a workload that can be replayed.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Fate {
    Kept,
    /// It is only tried, so that a fault in it does not cost the whole frame.
    Dropped,
}

/// The names of a workload's shaders, or else why `bench` would refuse it.
pub(crate) type Planned = Result<BTreeSet<String>, String>;

fn write(path: &Path, bytes: &[u8]) -> Result<(), CaptureError> {
    let folder = path.parent().unwrap_or(path);
    fs::create_dir_all(folder)
        .and_then(|()| fs::write(path, bytes))
        .map_err(CaptureError::unwritable(path))
}

impl Staging {
    pub fn new(target: &Path) -> Result<Self, CaptureError> {
        let hidden = fs::create_dir_all(target).and_then(|()| tempfile::tempdir_in(target));
        let hidden = hidden.map_err(CaptureError::unwritable(target))?;
        Ok(Self { target: target.to_owned(), hidden, files: BTreeSet::new(), data_bytes: 0 })
    }

    fn workloads(&self) -> PathBuf {
        self.hidden.path().join(WORKLOADS)
    }

    /// Holds a workload against the shaders, as `bench` will.
    fn plan(&self, planner: &Planner<'_>, name: &str, text: &str) -> Planned {
        let document = Document { label: format!("{name}.toml"), text: text.to_owned() };
        let source = Source { name: name.to_owned(), document, folder: Some(self.workloads()) };
        let case = CaseSpec::at_size(&Arc::new(Workload::new(source).map_err(|error| error.0)?), 1);
        let plan = planner.resolve(&case).map_err(|error| error.0)?;
        plan.builds.baseline().as_ref().map_err(|fault| fault.message.clone())?;
        case.validate_data(&plan).map_err(|error| error.0)?;
        Ok(case.workload.shaders())
    }

    /// A workload that `bench` would refuse is not written.
    pub fn add_workload(
        &mut self,
        planner: &Planner<'_>,
        name: &str,
        draft: &Draft,
        files: &DataFiles,
        fate: Fate,
    ) -> Result<Planned, CaptureError> {
        let folder = self.workloads();
        let text = draft.text();
        let new = Vec::from_iter(files.0.iter().filter(|(path, _)| !self.files.contains(*path)));
        new.iter().try_for_each(|(path, bytes)| write(&folder.join(path), bytes))?;
        let planned = self.plan(planner, name, &text).map_err(|cause| {
            format!("a workload cannot hold it ({})", cause.lines().next().unwrap_or_default())
        });
        if planned.is_err() || fate == Fate::Dropped {
            for path in new.iter().map(|(path, _)| folder.join(path)) {
                fs::remove_file(&path).map_err(CaptureError::unwritable(&path))?;
            }
            return Ok(planned);
        }
        write(&folder.join(format!("{name}.toml")), text.as_bytes())?;
        self.data_bytes += new.iter().map(|(_, bytes)| bytes.len() as u64).sum::<u64>();
        self.files.extend(new.iter().map(|(path, _)| (*path).clone()));
        Ok(planned)
    }

    pub fn add_shader(&self, shader: &ShaderFile) -> Result<(), CaptureError> {
        write(&self.hidden.path().join(SHADERS).join(&shader.file), &shader.bytes)
    }

    /// Moves all into the capture's folder.
    pub fn publish(self, manifest: &Manifest) -> Result<(), CaptureError> {
        write(&self.hidden.path().join(Manifest::FILE), manifest.to_json().as_bytes())?;
        PARTS.iter().try_for_each(|part| {
            let path = self.target.join(part);
            fs::rename(self.hidden.path().join(part), &path)
                .map_err(CaptureError::unwritable(&path))
        })
    }
}
