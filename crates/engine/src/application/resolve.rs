//! From a capture's folder to the plans that replay it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use shader_bench_builds::document::InputError;
use shader_bench_builds::{Build, Wanted, read_limited};
use shader_bench_record::Finding;
use shader_bench_shader::sha256;
use shader_bench_workload::{
    Application, CaseSpec, LeftOut, Manifest, Outcome, Planner, Replay, Timed, TimedPart, Use,
    Workload,
};

pub const SHADERS: &str = "shaders";
pub const WORKLOADS: &str = "workloads";

/// The workload of a whole frame, and the words that a capture begins it with.
const FRAME: &str = "frame";
const FRAME_HEADING: &[u8] = b"# The passes of frame ";
const MAX_FRAME_BYTES: u64 = 64 << 20;

/// The first release wrote no manifest.
fn is_early_capture(folder: &Path) -> bool {
    let frame = read_limited(&folder.join(WORKLOADS).join("frame.toml"), MAX_FRAME_BYTES);
    frame.is_ok_and(|text| text.starts_with(FRAME_HEADING))
}

pub fn is_capture(folder: &Path) -> bool {
    [SHADERS, WORKLOADS].iter().all(|part| folder.join(part).is_dir())
        && (folder.join(Manifest::FILE).exists() || is_early_capture(folder))
}

pub struct Capture {
    folder: PathBuf,
    pub manifest: Manifest,
    has_own_manifest: bool,
    workloads: Vec<Arc<Workload>>,
}

/// Passes with one cause share a finding.
fn left_out_findings(left_out: &[LeftOut]) -> Vec<Finding> {
    let is_first = |&(index, own): &(usize, &LeftOut)| {
        left_out[..index].iter().all(|earlier| earlier.cause != own.cause)
    };
    let finding = |(_, first): (usize, &LeftOut)| {
        let alike = left_out.iter().filter(|other| other.cause == first.cause);
        let others = match alike.map(|other| other.count).fold(0, u64::saturating_add) {
            0 | 1 => String::new(),
            count => format!(", and {} more for that cause", count - 1),
        };
        let message = format!("{} is not timed or checked{others}: {}", first.label, first.cause);
        Finding::unchecked(message, "capture the application without it")
    };
    left_out.iter().enumerate().filter(is_first).map(finding).collect()
}

/// What the last step of a frame writes, which is the best guess at what its page shows or reads back.
fn last_written(replay: &Replay) -> Vec<Outcome> {
    let Some((plan, step)) = replay.plan.iter().find_map(|plan| Some((plan, plan.steps.last()?)))
    else {
        return Vec::new();
    };
    let colour = step.draw().and_then(|draw| *draw.pass.colours.first()?);
    let (kind, items) = match colour {
        Some(target) => (Use::Shown, vec![target.resolve.unwrap_or(target.image).resource]),
        None => (Use::ReadBack, step.resources()),
    };
    let outcome = |id| {
        let name = &plan.resources[id].name;
        let output = replay.checks.outputs.iter().find(|output| output.name == *name)?;
        let file = output.expect.clone();
        Some(Outcome { kind, workload: replay.workload.clone(), item: name.clone(), file })
    };
    items.into_iter().filter_map(outcome).collect()
}

impl Capture {
    pub fn read(folder: &Path) -> Result<Self, InputError> {
        let has_own_manifest = folder.join(Manifest::FILE).exists();
        let frame = Timed { workload: FRAME.to_owned(), count: 1, labels: Vec::new() };
        let manifest = match has_own_manifest {
            true => Manifest::read(folder)?,
            false => Manifest { timed: vec![frame], ..Manifest::default() },
        };
        let workloads = Workload::load(&folder.join(WORKLOADS))?;
        Ok(Self { folder: folder.to_owned(), manifest, has_own_manifest, workloads })
    }

    /// The folder of its shaders, and those that its workloads run.
    pub fn shaders(&self) -> (PathBuf, Wanted) {
        let wanted = self.workloads.iter().map(|own| (own.name().to_owned(), own.shaders()));
        (self.folder.join(SHADERS), wanted.collect())
    }

    fn error(&self, cause: impl std::fmt::Display) -> InputError {
        InputError(format!("{}: {cause}", self.folder.join(Manifest::FILE).display()))
    }

    fn workload(&self, name: &str) -> Result<&Arc<Workload>, InputError> {
        let found = self.workloads.iter().find(|workload| workload.name() == name);
        found.ok_or_else(|| self.error(format!("`{name}` is none of the capture's workloads")))
    }

    fn timed_part(&self, timed: &Timed, planner: &Planner<'_>) -> Result<TimedPart, InputError> {
        if timed.count == 0 {
            return Err(self.error(format!("the count of `{}` is 0", timed.workload)));
        }
        let replay = replay(self.workload(&timed.workload)?, planner)?;
        let mut results = self.manifest.results.clone();
        results.retain(|outcome| outcome.workload == timed.workload);
        if !self.has_own_manifest {
            results = last_written(&replay);
        }
        for (plan, outcome) in
            replay.plan.iter().flat_map(|plan| results.iter().map(move |own| (plan, own)))
        {
            let unknown =
                || self.error(format!("no pass of `{}` uses `{}`", timed.workload, outcome.item));
            let (_, resource) = plan.find(&outcome.item).ok_or_else(unknown)?;
            let own =
                outcome.file.as_ref().map(|file| resource.contents_in(&replay.checks.folder, file));
            own.transpose().map_err(|cause| self.error(cause))?;
        }
        Ok(TimedPart { replay, count: timed.count, labels: timed.labels.clone(), results })
    }

    pub fn resolve(&self, build: &Build) -> Result<Application, InputError> {
        let Manifest { source, adapter, frame, timed, results, left_out } = &self.manifest;
        let is_timed = |name: &str| timed.iter().any(|own| own.workload == name);
        if timed.is_empty() {
            let causes =
                left_out.iter().map(|own| format!("\n  {} is left out: {}", own.label, own.cause));
            return Err(self.error(format!("it has nothing to time{}", String::from_iter(causes))));
        }
        if let Some(stray) = results.iter().find(|outcome| !is_timed(&outcome.workload)) {
            return Err(self.error(format!("`{}` has a result, but is not timed", stray.workload)));
        }
        let planner = Planner::new(std::slice::from_ref(build));
        let parts = timed.iter().map(|own| self.timed_part(own, &planner));
        let single_passes = self.workloads.iter().filter(|workload| !is_timed(workload.name()));
        let hashes = timed.iter().map(|own| {
            Ok(format!("{} {}\n", self.workload(&own.workload)?.timed_sha256(), own.count))
        });
        let mut findings = left_out_findings(left_out);
        if !self.has_own_manifest {
            findings.push(Finding::unchecked(
                "an earlier release captured it, and did not say whether a pass was left out",
                "capture it again",
            ));
        }
        Ok(Application {
            source: *source,
            adapter: adapter.clone(),
            frame: *frame,
            timed: parts.collect::<Result<_, _>>()?,
            timed_sha256: sha256(hashes.collect::<Result<Vec<_>, InputError>>()?),
            single_passes: single_passes
                .map(|own| replay(own, &planner))
                .collect::<Result<_, _>>()?,
            findings,
        })
    }
}

fn replay(workload: &Arc<Workload>, planner: &Planner<'_>) -> Result<Replay, InputError> {
    let spec = CaseSpec::at_size(workload, 1);
    let case = planner.resolve(&spec)?;
    spec.validate_data(&case)?;
    Ok(Replay {
        workload: case.workload,
        plan: case.builds.baseline().clone(),
        checks: case.checks,
    })
}
