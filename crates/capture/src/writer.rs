//! Writes a workload for each pass of a recording and one for its frame, and says what is left out.

use std::collections::BTreeSet;

use shader_bench_workload::{Draft, LeftOut, Manifest, Planner, Timed};

use crate::draft::{FRAME, Replay, Scope};
use crate::error::CaptureError;
use crate::event::{Event, Pass};
use crate::names::plain;
use crate::recording::Recording;
use crate::shaders::Shaders;
use crate::staging::{Fate, Staging};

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

pub(crate) struct Writer<'a> {
    recording: &'a Recording,
    shaders: &'a Shaders,
    planner: Planner<'a>,
    staging: Staging,
    summary: Summary,
    manifest: Manifest,
    /// The shaders that some workload has.
    used: BTreeSet<String>,
}

impl<'a> Writer<'a> {
    pub fn new(recording: &'a Recording, shaders: &'a Shaders, staging: Staging) -> Self {
        let Recording { frame, adapter, .. } = recording;
        Self {
            recording,
            shaders,
            planner: Planner::new(std::slice::from_ref(&shaders.build)),
            staging,
            summary: Summary { frame: *frame, adapter: adapter.clone(), ..Summary::default() },
            manifest: Manifest {
                frame: Some(*frame),
                adapter: adapter.clone(),
                ..Manifest::default()
            },
            used: BTreeSet::new(),
        }
    }

    fn leave_out(&mut self, name: &str, cause: &str) {
        let cause = cause.lines().next().unwrap_or_default().to_owned();
        self.summary.notes.push(format!("{name} is left out: {cause}"));
        self.manifest.left_out.push(LeftOut { label: name.to_owned(), count: 1, cause });
    }

    /// Whether a workload can hold it.
    fn add(
        &mut self,
        name: &str,
        about: &str,
        replay: Replay,
        fate: Fate,
    ) -> Result<bool, CaptureError> {
        let Recording { frame, adapter, .. } = self.recording;
        let mut file = Draft::from(replay.workload);
        file.introduction.push(format!("{about} of frame {frame}, as it ran on {adapter:?}."));
        match self.staging.add_workload(&self.planner, name, &file, &replay.files, fate)? {
            Ok(_) if fate == Fate::Dropped => return Ok(true),
            Ok(shaders) => self.used.extend(shaders),
            Err(cause) => {
                self.leave_out(name, &cause);
                return Ok(false);
            }
        }
        self.summary.notes.extend(replay.notes.iter().map(|note| format!("{name}: {note}")));
        self.summary.workloads.push((name.to_owned(), replay.dispatches, replay.draws));
        Ok(true)
    }

    /// By its label, or else by its first pipeline's, or by that one's last shader. The dispatches
    /// of one pass share its label, so their pipelines' come first.
    fn name_of(&self, pass: &Pass) -> String {
        let pipeline = pass.steps.first().map(|step| step.pipeline);
        let label = pipeline.map(|index| &*self.recording.pipelines[index].label);
        let stages = pipeline.and_then(|index| self.shaders.pipelines[index].as_ref().ok());
        let shader = stages.and_then(|stages| stages.last()).map(|(name, _)| &**name);
        let labels =
            [label.filter(|_| pass.is_part), Some(&*pass.label), label, shader, Some("pass")];
        plain(labels.into_iter().flatten())
    }

    /// Whether it can be a part of the frame. `number` counts the passes up to and with it.
    fn add_event(&mut self, event: &Event, number: usize) -> Result<bool, CaptureError> {
        let name = match event.pass() {
            Some(pass) => format!("{number:02}-{}", self.name_of(pass)),
            None => format!("copies-after-{number:02}"),
        };
        let replay = match Replay::new(self.recording, self.shaders, &[event], Scope::Pass) {
            Ok(replay) if replay.workload.passes.is_empty() => return Ok(true),
            Ok(replay) => replay,
            Err(cause) => {
                self.leave_out(&name, &cause);
                return Ok(false);
            }
        };
        let runs_shaders = replay.dispatches + replay.draws > 0;
        if runs_shaders && !replay.is_telling {
            let note =
                "is only in the frame: it changes nothing, so no check of its own could fail";
            self.summary.notes.push(format!("{name} {note}"));
        }
        let fate = if runs_shaders && replay.is_telling { Fate::Kept } else { Fate::Dropped };
        // A workload needs an output, and a pass may discard all that it draws.
        if !replay.has_output() {
            return Ok(true);
        }
        self.add(&name, &format!("Pass {number}"), replay, fate)
    }

    fn add_frame(&mut self, events: &[&Event]) -> Result<(), CaptureError> {
        let mut replay = match Replay::new(self.recording, self.shaders, events, Scope::Frame) {
            Ok(replay) if replay.dispatches + replay.draws > 0 => replay,
            other => {
                self.leave_out(FRAME, &other.err().unwrap_or("it runs no shader".to_owned()));
                return Ok(());
            }
        };
        let left_out = self.manifest.left_out.iter();
        replay.workload.left_out =
            left_out.map(|part| format!("{}: {}", part.label, part.cause)).collect();
        let labels = std::mem::take(&mut replay.labels);
        let results = std::mem::take(&mut replay.results);
        if self.add(FRAME, "The passes", replay, Fate::Kept)? {
            self.manifest.timed.push(Timed { workload: FRAME.to_owned(), count: 1, labels });
            self.manifest.results = results;
        }
        Ok(())
    }

    pub fn add_all(&mut self) -> Result<(), CaptureError> {
        let recording = self.recording;
        let mut events = Vec::new();
        let mut number = 0;
        for event in &recording.events {
            number += usize::from(event.pass().is_some());
            if self.add_event(event, number)? {
                events.push(event);
            }
        }
        if recording.is_cut {
            self.leave_out("the rest", "the frame goes on past the limit of 1,000 passes");
        }
        let decoded =
            recording.resources.iter().filter_map(|resource| resource.decoded_from.as_ref());
        self.summary.notes.extend(BTreeSet::from_iter(decoded).into_iter().map(|format| {
            format!(
                "textures in {format:?} are stored as plain texels, since most desktop GPUs lack it"
            )
        }));
        self.add_frame(&events)
    }

    /// Moves what was added into the capture's folder.
    pub fn publish(self) -> Result<Summary, CaptureError> {
        let Self { shaders, staging, summary, manifest, used, .. } = self;
        if summary.workloads.is_empty() {
            return Err(CaptureError::NothingReplays(summary.notes));
        }
        used.iter().try_for_each(|name| staging.add_shader(&shaders.build.shaders[name]))?;
        let data_bytes = staging.data_bytes;
        staging.publish(&manifest)?;
        Ok(Summary { shaders: used.len(), data_bytes, ..summary })
    }
}
