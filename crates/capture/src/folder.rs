//! The folder that a capture goes to: `workloads` and the build `shaders`.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use shader_bench_workload::{CaseSpec, Document, Draft, Planner, Source, Workload};

use crate::draft::Replay;
use crate::error::CaptureError;
use crate::names::plain;
use crate::recording::{Event, Pass, Recording};
use crate::shaders::Shaders;

const PARTS: [&str; 2] = ["workloads", "shaders"];

pub struct Folder(PathBuf);

/// What was written.
#[derive(Debug, Default)]
pub struct Summary {
    pub frame: u32,
    /// The page's, as the browser describes it.
    pub adapter: String,
    /// Each one's name, and its counts of dispatches and draws.
    pub workloads: Vec<(String, usize, usize)>,
    pub shaders: usize,
    pub data_bytes: u64,
    /// What was left out, and why.
    pub notes: Vec<String>,
}

/// Writes workloads where nobody sees them yet.
struct Writer<'a> {
    recording: &'a Recording,
    shaders: &'a Shaders,
    planner: Planner<'a>,
    folder: PathBuf,
    summary: Summary,
    /// The files and the shaders that some workload has.
    files: BTreeSet<String>,
    used: BTreeSet<String>,
}

fn write(path: &Path, bytes: &[u8]) -> Result<(), CaptureError> {
    let folder = path.parent().unwrap_or(path);
    fs::create_dir_all(folder)
        .and_then(|()| fs::write(path, bytes))
        .map_err(CaptureError::unwritable(path))
}

impl Writer<'_> {
    /// Holds a workload against the shaders as `bench` will, and gives the names of those that it runs.
    fn planned(&self, name: &str, text: &str) -> Result<BTreeSet<String>, String> {
        let document = Document { label: format!("{name}.toml"), text: text.to_owned() };
        let source = Source { name: name.to_owned(), document, folder: Some(self.folder.clone()) };
        let case = CaseSpec::at_size(&Arc::new(Workload::new(source).map_err(|error| error.0)?), 1);
        let plan = self.planner.resolve(&case).map_err(|error| error.0)?;
        plan.builds.baseline().as_ref().map_err(|fault| fault.message.clone())?;
        case.validate_data(&plan).map_err(|error| error.0)?;
        Ok(case.workload.shaders())
    }

    /// Whether the events can be replayed, even if they are not worth a workload.
    fn add(&mut self, name: &str, about: &str, events: &[&Event]) -> Result<bool, CaptureError> {
        let mut left_out = |cause: &str| {
            let cause = cause.lines().next().unwrap_or_default();
            self.summary.notes.push(format!("{name} is left out: {cause}"));
        };
        let replay = match Replay::new(self.recording, self.shaders, events) {
            Ok(replay) if replay.is_telling => replay,
            Ok(_) => {
                left_out("it changes nothing in this frame, so no check could fail");
                return Ok(true);
            }
            Err(cause) => {
                left_out(&cause);
                return Ok(false);
            }
        };
        let Recording { frame, adapter, .. } = self.recording;
        let mut file = Draft::from(replay.workload);
        file.introduction.push(format!("{about} of frame {frame}, as it ran on {adapter:?}."));
        let text = file.text();
        let new: Vec<_> =
            replay.files.0.iter().filter(|(path, _)| !self.files.contains(*path)).collect();
        new.iter().try_for_each(|(path, bytes)| write(&self.folder.join(path), bytes))?;
        match self.planned(name, &text) {
            Ok(shaders) => self.used.extend(shaders),
            Err(cause) => {
                for path in new.iter().map(|(path, _)| self.folder.join(path)) {
                    fs::remove_file(&path).map_err(CaptureError::unwritable(&path))?;
                }
                let cause = cause.lines().next().unwrap_or_default();
                self.summary
                    .notes
                    .push(format!("{name} is left out: a workload cannot hold it ({cause})"));
                return Ok(false);
            }
        }
        write(&self.folder.join(format!("{name}.toml")), text.as_bytes())?;
        self.summary.data_bytes += new.iter().map(|(_, bytes)| bytes.len() as u64).sum::<u64>();
        self.files.extend(new.iter().map(|(path, _)| (*path).clone()));
        self.summary.notes.extend(replay.notes.iter().map(|note| format!("{name}: {note}")));
        self.summary.workloads.push((name.to_owned(), replay.dispatches, replay.draws));
        Ok(true)
    }

    /// By its label, or else by its first pipeline's, or by that one's last shader.
    fn name_of(&self, pass: &Pass) -> String {
        let pipeline = pass.steps.first().map(|step| step.pipeline);
        let label = pipeline.map(|index| &*self.recording.pipelines[index].label);
        let stages = pipeline.and_then(|index| self.shaders.pipelines[index].as_ref().ok());
        let shader = stages.and_then(|stages| stages.last()).map(|(name, _)| &**name);
        plain([Some(&*pass.label), label, shader, Some("pass")].into_iter().flatten())
    }

    fn add_all(&mut self) -> Result<(), CaptureError> {
        let recording = self.recording;
        let mut events: Vec<_> = recording.events.iter().map(Some).collect();
        for (number, (at, pass)) in (1..).zip(recording.passes()) {
            let name = format!("{number:02}-{}", self.name_of(pass));
            if !self.add(&name, &format!("Pass {number}"), &[&recording.events[at]])? {
                events[at] = None;
            }
        }
        let events: Vec<_> = events.into_iter().flatten().collect();
        if events.iter().any(|event| event.pass().is_some()) {
            self.add("frame", "The passes", &events)?;
        }
        let cut = "the frame goes on past the limit of 1,000 passes, and only those are taken";
        self.summary.notes.extend(recording.is_cut.then(|| cut.to_owned()));
        Ok(())
    }
}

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
        let [workloads, build] = PARTS.map(|part| staging.path().join(part));
        let shaders = Shaders::new(recording);
        let mut writer = Writer {
            recording,
            shaders: &shaders,
            planner: Planner::new(std::slice::from_ref(&shaders.build)),
            folder: workloads,
            summary: Summary {
                frame: recording.frame,
                adapter: recording.adapter.clone(),
                ..Summary::default()
            },
            files: BTreeSet::new(),
            used: BTreeSet::new(),
        };
        writer.add_all()?;
        if writer.summary.workloads.is_empty() {
            return Err(CaptureError::NothingReplays(writer.summary.notes));
        }
        for shader in writer.used.iter().map(|name| &shaders.build.shaders[name]) {
            write(&build.join(&shader.file), &shader.bytes)?;
        }
        for part in PARTS {
            let path = self.0.join(part);
            fs::rename(staging.path().join(part), &path)
                .map_err(CaptureError::unwritable(&path))?;
        }
        Ok(Summary { shaders: writer.used.len(), ..writer.summary })
    }
}
