//! The cases of a shader that has no workload: one for each entry point.

use std::collections::{BTreeMap, BTreeSet};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use shader_bench_builds::document::Document;
use shader_bench_builds::validation::validate;
use shader_bench_builds::{Build, Variant, without_paths};
use shader_bench_record::{Case, Comparison, Sources, Status, Unrunnable};
use shader_bench_runner::Finished;
use shader_bench_shader::{Access, Entry, Program, ShaderError, Slot, Stage};
use shader_bench_workload::{Cause, NoVerdict, Planner, Source, Workload};

use super::planning::Planning;
use super::spool::Resolved;
use crate::selection::entry_ids;

/// For an override without a default, where a shader is only reflected.
const STAND_IN_OVERRIDE: f64 = 4.0;

type Point = (Stage, String);

#[derive(Default)]
pub struct Guessed {
    pub cases: Vec<Resolved>,
    /// The name and the text of each workload.
    pub workloads: Vec<(String, String)>,
    pub sources: Sources,
}

/// A shader in one build.
enum Held {
    Absent,
    Broken(NoVerdict),
    Sound(Vec<Point>),
}

fn fault(error: &ShaderError) -> NoVerdict {
    NoVerdict { detail: error.detail.clone(), ..NoVerdict::failed(error) }
}

/// Golden files are made to find the bugs of parsers, ours among them.
fn guarded<T>(work: impl FnOnce() -> Result<T, NoVerdict>) -> Result<T, NoVerdict> {
    let panicked =
        |_| Err(NoVerdict::failed("shader-bench has a bug that keeps it from reading this"));
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(panicked)
}

fn entry_points(build: &Build, name: &str) -> Result<Vec<Point>, ShaderError> {
    let Some(made) = build.made.get(name) else { return build.shaders[name].entry_points() };
    let mut points = Vec::new();
    for part in made.parts(&Variant::default()) {
        let module = part.module.as_ref().map_err(Clone::clone)?;
        points.extend(part.entry.clone().map_or_else(|| module.entry_points(), |it| Ok(vec![it]))?);
    }
    Ok(points)
}

fn has_output(program: &Program) -> bool {
    let is_written = |it: &shader_bench_shader::Variable| match it.slot {
        Slot::Storage { writable, .. } => writable && it.access != Access::Read,
        Slot::StorageTexture { access, .. } => access != Access::Read,
        _ => false,
    };
    program.stage == Stage::Vertex
        || program.writes_depth
        || !program.outputs.is_empty()
        || program.variables.iter().any(|it| it.used && is_written(it))
}

struct Shader<'a> {
    planning: &'a Planning<'a>,
    name: &'a str,
    builds: Vec<Build>,
    held: Vec<Held>,
}

/// `covered` are the entry points that written workloads run, and `taken` those workloads' names.
pub fn plan(
    planning: &Planning<'_>,
    name: &str,
    covered: Option<&BTreeSet<String>>,
    taken: &BTreeSet<&str>,
) -> Guessed {
    let mut shader = Shader { planning, name, builds: planning.builds.to_vec(), held: Vec::new() };
    for (index, build) in shader.builds.iter_mut().enumerate() {
        let held = guarded(|| {
            let failed = |error: shader_bench_builds::BuildError| {
                let text = error.to_string();
                NoVerdict {
                    detail: Some(text.clone()),
                    ..NoVerdict::failed(without_paths(text.lines().next().unwrap_or_default()))
                }
            };
            *build = planning.corpus.with_shader(index, name).map_err(failed)?;
            planning.compile((index, build), None).map_err(failed)?;
            match build.shaders.is_empty() {
                true => Ok(Held::Absent),
                false => entry_points(build, name).map(Held::Sound).map_err(|it| fault(&it)),
            }
        });
        shader.held.push(held.unwrap_or_else(|fault| {
            build.shaders.clear();
            Held::Broken(fault.of_build(index))
        }));
    }
    validate(&mut shader.builds, planning.deadline);
    for (index, build) in shader.builds.iter().enumerate() {
        if let Some(rejection) = build.rejection() {
            shader.held[index] = Held::Broken(fault(rejection).of_build(index));
        }
    }
    let own = match &shader.held[0] {
        Held::Sound(points) => points.clone(),
        _ => Vec::new(),
    };
    // A compiler may rename a lone entry point.
    let mut added = Vec::new();
    for held in shader.held.iter().filter(|_| !own.is_empty()) {
        let Held::Sound(points) = held else { continue };
        for point in points.iter().filter(|_| points.len() > 1 || own.len() > 1) {
            added.extend((!own.contains(point) && !added.contains(point)).then(|| point.clone()));
        }
    }
    let mut guessed = Guessed { sources: crate::sources::of(&shader.builds), ..Guessed::default() };
    let stem = if taken.contains(name) { format!("{name}:guess") } else { name.to_owned() };
    if own.is_empty() && covered.is_none() {
        guessed.cases.push(shader.without_entry(&stem));
    }
    let all = [own, added].concat();
    let is_covered =
        |point: &Point| covered.is_some_and(|it| all.len() == 1 || it.contains(&point.1));
    for point in all.iter().filter(|point| !is_covered(point)) {
        let has_namesake = all.iter().any(|other| other.1 == point.1 && other.0 != point.0);
        let workload = match all.len() {
            1 => stem.clone(),
            _ if has_namesake => format!("{stem}:{}:{}", point.1, point.0),
            _ => format!("{stem}:{}", point.1),
        };
        // Entry points that share a name can only be guessed together.
        let entry = (all.len() > 1 && !has_namesake).then_some(&*point.1);
        shader.add(&mut guessed, workload, (point, all.len() == 1), entry);
    }
    guessed
}

impl Shader<'_> {
    /// None if the build lacks the shader.
    fn program(
        &self,
        index: usize,
        (point, is_lone): (&Point, bool),
    ) -> Option<Result<Arc<Program>, NoVerdict>> {
        let build = &self.builds[index];
        let reflect = || {
            let (stage, name) = (point.0, (!is_lone).then_some(&*point.1));
            let entry = Entry { stage, name, overrides: &BTreeMap::new() };
            let module = build.module(self.name, &Variant::default(), entry);
            let module = module.unwrap_or(Ok(&build.shaders[self.name]))?;
            let required = module.required_overrides()?.into_iter();
            let overrides = &required.map(|name| (name, STAND_IN_OVERRIDE)).collect();
            module.reflect(Entry { overrides, ..entry }).map(Arc::new)
        };
        match &self.held[index] {
            Held::Absent => None,
            Held::Broken(fault) => Some(Err(fault.clone())),
            Held::Sound(_) => Some(guarded(|| reflect().map_err(|it| fault(&it)))),
        }
    }

    fn without_entry(&self, workload: &str) -> Resolved {
        let outcome = |index: usize| match (&self.held[0], &self.held[index]) {
            (Held::Absent, Held::Absent) => Outcome::Neither,
            (Held::Absent, _) => Outcome::Added,
            (_, Held::Absent) => Outcome::Removed,
            (Held::Broken(fault), _) => {
                Outcome::NotRunnable(Unrunnable::DoesNotCompile, fault.message.clone())
            }
            (Held::Sound(_), Held::Broken(fault)) => Outcome::Broken(fault.clone()),
            (Held::Sound(_), Held::Sound(_)) => Outcome::NotRunnable(
                Unrunnable::NoEntryPoint,
                "it has no compute, vertex or fragment entry point".into(),
            ),
        };
        self.settle(workload, &vec![None; self.builds.len()], outcome)
    }

    fn add(
        &self,
        guessed: &mut Guessed,
        workload: String,
        point: (&Point, bool),
        entry: Option<&str>,
    ) {
        let programs: Vec<_> =
            (0..self.builds.len()).map(|index| self.program(index, point)).collect();
        let has =
            |index: usize| matches!(&self.held[index], Held::Sound(all) if all.contains(point.0));
        let obstacle = match &programs[0] {
            _ if !has(0) => None,
            Some(Ok(program)) if !has_output(program) => {
                Some(Outcome::NotRunnable(Unrunnable::NoOutput, "it writes no output".into()))
            }
            Some(Err(fault)) => {
                Some(Outcome::NotRunnable(Unrunnable::DoesNotCompile, fault.message.clone()))
            }
            _ => match self.guess(&workload, entry) {
                Ok((text, cases)) => {
                    guessed.workloads.push((workload, text));
                    return guessed.cases.extend(cases);
                }
                Err(outcome) => Some(outcome),
            },
        };
        let outcome = |index: usize| match (&obstacle, &programs[0], &programs[index]) {
            (None, ..) if has(index) => Outcome::Added,
            (None, ..) => Outcome::Neither,
            (_, _, None) => Outcome::Removed,
            (_, Some(Ok(_)), Some(Err(fault))) => Outcome::Broken(fault.clone()),
            (_, _, Some(Err(fault))) if matches!(self.held[index], Held::Broken(_)) => {
                Outcome::Broken(fault.clone())
            }
            (Some(obstacle), ..) => obstacle.clone(),
        };
        let sound: Vec<_> = programs.iter().map(|it| it.clone()?.ok()).collect();
        guessed.cases.push(self.settle(&workload, &sound, outcome));
    }

    /// The workload's text, and its cases.
    fn guess(&self, name: &str, entry: Option<&str>) -> Result<(String, Vec<Resolved>), Outcome> {
        let resolve = |builds: &[Build]| {
            guarded(|| {
                let cases = || {
                    let text = crate::sizing::guess(&builds[0], self.name, entry)?;
                    let document =
                        Document { label: "the guessed workload".to_owned(), text: text.clone() };
                    let source =
                        Source { name: name.to_owned(), document, folder: Some(".".into()) };
                    self.planning
                        .cases(Arc::new(Workload::new(source)?), builds, &Planner::new(builds))
                        .map(|it| (text, it))
                };
                // The other lines of a compiler's message quote the source.
                cases()
                    .map_err(|error| NoVerdict::failed(error.0.lines().next().unwrap_or_default()))
            })
        };
        let no_guess =
            |fault: &NoVerdict| Outcome::NotRunnable(Unrunnable::NoGuess, fault.message.clone());
        let (text, mut cases) =
            resolve(&self.builds).map_err(|fault| match resolve(&self.builds[..1]) {
                Ok(_) => Outcome::Broken(fault),
                Err(own) => no_guess(&own),
            })?;
        for case in &mut cases {
            let Resolved::Planned(case, _) = case else { continue };
            if let Err(fault) = &case.builds[0]
                && fault.cause != Cause::Skipped
            {
                return Err(no_guess(fault));
            }
            case.shader = Some(self.name.to_owned());
            for (plan, held) in case.builds.iter_mut().zip(&self.held) {
                if let Held::Broken(fault) = held {
                    *plan = Err(fault.clone());
                }
            }
        }
        Ok((text, cases))
    }

    fn settle(
        &self,
        workload: &str,
        programs: &[Option<Arc<Program>>],
        outcome: impl Fn(usize) -> Outcome,
    ) -> Resolved {
        let (count, artifacts) = (self.builds.len(), |index: usize| {
            Vec::from_iter(programs[index].iter().map(|program| program.artifact.clone()))
        });
        let entry = |(index, id): (usize, String)| {
            let mut case = Case {
                id,
                candidate_name: (count > 2).then(|| self.builds[index].label.clone()),
                workload: workload.to_owned(),
                shader: Some(self.name.to_owned()),
                comparison: if count == 1 { Comparison::Alone } else { Comparison::OneClock },
                ..Case::default()
            };
            case.baseline.artifacts = if count == 1 { Vec::new() } else { artifacts(0) };
            case.candidate.artifacts = artifacts(index);
            let mut details = Vec::new();
            let (status, message) = match outcome(index) {
                Outcome::Added => {
                    (Status::New, "the baseline lacks it, so nothing was checked".into())
                }
                Outcome::Removed => (Status::Removed, "only the baseline has it".into()),
                Outcome::Neither => (Status::Skipped, "only another candidate has it".into()),
                Outcome::Broken(fault) => {
                    details.extend(fault.detail);
                    (Status::Failed, fault.message)
                }
                Outcome::NotRunnable(kind, message) => {
                    case.not_runnable = Some(kind);
                    (Status::NotRunnable, message)
                }
            };
            (case.status, case.message) = (status, Some(message));
            Finished { case, details, images: Vec::new() }
        };
        let entries = (usize::from(count > 1)..).zip(entry_ids(&self.builds, workload)).map(entry);
        let programs = programs.iter().zip(&self.builds);
        let programs = programs
            .map(|(own, build)| Vec::from_iter(own.clone().map(|it| (it, build.info.checks))));
        Resolved::Settled(entries.collect(), programs.collect())
    }
}

/// What becomes of a candidate's entry when nothing runs.
#[derive(Clone)]
enum Outcome {
    Added,
    Removed,
    Neither,
    Broken(NoVerdict),
    NotRunnable(Unrunnable, String),
}
