//! The cases of a shader that has no workload: one for each entry point.

use std::collections::{BTreeMap, BTreeSet};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use shader_bench_builds::document::Document;
use shader_bench_builds::validation::validate;
use shader_bench_builds::{Build, Corpus, Variant, without_paths};
use shader_bench_guess::guess_for_change;
use shader_bench_record::{Case, Comparison, Sources, Status, Unrunnable};
use shader_bench_runner::Finished;
use shader_bench_shader::{Access, Blame, Entry, Program, ShaderError, Slot, Stage};
use shader_bench_workload::{BuildId, Cause, NoVerdict, Planner, Source, Workload};

use super::choice::entry_ids;
use super::entry_points::reflect;
use super::planning::Planning;
use crate::spool::{Resolved, Settled};

type Point = (Stage, String);

#[derive(Default)]
pub struct Guessed {
    pub cases: Resolved,
    /// The name and the text of each workload.
    pub workloads: Vec<(String, String)>,
    pub sources: Sources,
    /// With the shader compiled, if a guess runs it.
    pub builds: Vec<Build>,
}

/// A shader in one build.
enum Held {
    Absent,
    /// Its compiler is not installed.
    Uncompiled(NoVerdict),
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
        points.extend(
            part.entry.clone().map_or_else(|| module.entry_points(), |named| Ok(vec![named]))?,
        );
    }
    Ok(points)
}

fn has_output(program: &Program) -> bool {
    let is_written = |variable: &shader_bench_shader::Variable| match variable.slot {
        Slot::Storage { writable, .. } => writable && variable.access != Access::Read,
        Slot::StorageTexture { access, .. } => access != Access::Read,
        _ => false,
    };
    program.stage == Stage::Vertex
        || program.writes_depth
        || !program.outputs.is_empty()
        || program.variables.iter().any(|variable| variable.used && is_written(variable))
}

struct Shader<'a> {
    planning: &'a Planning<'a>,
    corpus: &'a Corpus,
    name: &'a str,
    builds: Vec<Build>,
    held: Vec<Held>,
}

/// `covered` are the entry points that written workloads run, and `taken` those workloads' names.
pub fn plan(
    planning: &Planning<'_>,
    corpus: &Corpus,
    name: &str,
    covered: Option<&BTreeSet<String>>,
    taken: &BTreeSet<&str>,
) -> Guessed {
    let mut shader =
        Shader { planning, corpus, name, builds: planning.builds.to_vec(), held: Vec::new() };
    for (index, build) in shader.builds.iter_mut().enumerate() {
        let held = guarded(|| {
            let failed = |error: shader_bench_builds::BuildError| {
                let text = error.to_string();
                NoVerdict {
                    detail: Some(text.clone()),
                    ..NoVerdict::failed(without_paths(text.lines().next().unwrap_or_default()))
                }
            };
            *build = corpus.with_shader(index, name).map_err(failed)?;
            planning.compile(corpus, (index, build), None).map_err(failed)?;
            if build.shaders.is_empty() {
                return Ok(Held::Absent);
            }
            match entry_points(build, name) {
                Ok(points) => Ok(Held::Sound(points)),
                Err(error) if error.blame == Blame::Machine => Ok(Held::Uncompiled(fault(&error))),
                Err(error) => Err(fault(&error)),
            }
        });
        shader.held.push(held.unwrap_or_else(|fault| {
            build.shaders.clear();
            Held::Broken(fault.of_build(BuildId::at(index)))
        }));
    }
    validate(&mut shader.builds, planning.deadline);
    for (index, build) in shader.builds.iter().enumerate() {
        if let Some(rejection) = build.rejection() {
            shader.held[index] = Held::Broken(fault(rejection).of_build(BuildId::at(index)));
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
        guessed.cases.settled.push(shader.without_entry(&stem));
    }
    let all = [own, added].concat();
    let is_covered =
        |point: &Point| covered.is_some_and(|entries| all.len() == 1 || entries.contains(&point.1));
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
    if !guessed.workloads.is_empty() {
        guessed.builds = shader.builds;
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
        let reflected = || {
            let (stage, name) = (point.0, (!is_lone).then_some(&*point.1));
            let entry = Entry { stage, name, overrides: &BTreeMap::new() };
            let module = build.module(self.name, &Variant::default(), entry);
            let module = module.unwrap_or(Ok(&build.shaders[self.name]))?;
            reflect(module, stage, name).map(Arc::new)
        };
        match &self.held[index] {
            Held::Absent => None,
            Held::Broken(fault) | Held::Uncompiled(fault) => Some(Err(fault.clone())),
            Held::Sound(_) => Some(guarded(|| reflected().map_err(|error| fault(&error)))),
        }
    }

    /// Why a shader that the baseline lacks does not compile in this build, if it does not.
    fn fault_of_added(&self, index: usize) -> Option<NoVerdict> {
        match &self.held[index] {
            Held::Broken(_) if self.corpus.may_be_header(index, self.name) => None,
            Held::Broken(fault) => Some(fault.clone()),
            Held::Sound(points) => {
                let programs =
                    points.iter().filter_map(|point| self.program(index, (point, false)));
                // A fault without a compiler's message is ours: something that we cannot bind.
                programs.filter_map(Result::err).find(|fault| fault.detail.is_some())
            }
            Held::Absent | Held::Uncompiled(_) => None,
        }
    }

    /// Whether an entry point is equal in the baseline and this build, or was deleted on purpose.
    fn needs_no_check(&self, index: usize, programs: &[Option<Arc<Program>>]) -> bool {
        let code = |index: usize| programs[index].as_ref().map(|program| program.code_sha256());
        self.corpus.shaders[self.name].needs_no_check(index)
            || code(index).is_some_and(|own| Some(own) == code(0))
    }

    fn without_entry(&self, workload: &str) -> Settled {
        let outcome = |index: usize| match (&self.held[0], &self.held[index]) {
            (Held::Absent, Held::Absent) => Outcome::Neither,
            (Held::Absent, _) => self.fault_of_added(index).map_or(Outcome::Added, Outcome::Broken),
            (_, Held::Absent) => Outcome::Removed,
            (Held::Uncompiled(fault), _) | (_, Held::Uncompiled(fault)) => {
                Outcome::NotRunnable(Unrunnable::NoCompiler, fault.message.clone())
            }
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
        let sound: Vec<_> = programs.iter().map(|program| program.clone()?.ok()).collect();
        let uncompiled = self.held.iter().find_map(|held| match held {
            Held::Uncompiled(fault) => Some(fault.message.clone()),
            _ => None,
        });
        let obstacle = match &programs[0] {
            _ if !has(0) => None,
            _ if uncompiled.is_some() => {
                uncompiled.map(|cause| Outcome::NotRunnable(Unrunnable::NoCompiler, cause))
            }
            Some(Ok(program)) if !has_output(program) => {
                Some(Outcome::NotRunnable(Unrunnable::NoOutput, "it writes no output".into()))
            }
            Some(Err(fault)) => {
                Some(Outcome::NotRunnable(Unrunnable::DoesNotCompile, fault.message.clone()))
            }
            _ => match self.guess(&workload, entry) {
                Ok((text, mut cases)) => {
                    let mut exempt = Vec::from_iter(1..self.builds.len());
                    exempt.retain(|&index| self.needs_no_check(index, &sound));
                    cases.planned.iter_mut().for_each(|case| {
                        case.need_no_check = exempt.iter().copied().map(BuildId::at).collect()
                    });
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
            (Some(obstacle), ..) if matches!(self.held[index], Held::Uncompiled(_)) => {
                obstacle.clone()
            }
            (_, Some(Ok(_)), Some(Err(fault))) => Outcome::Broken(fault.clone()),
            (_, _, Some(Err(fault))) if matches!(self.held[index], Held::Broken(_)) => {
                Outcome::Broken(fault.clone())
            }
            (Some(obstacle), ..) => obstacle.clone(),
        };
        guessed.cases.settled.push(self.settle(&workload, &sound, outcome));
    }

    /// The workload's text, and its cases.
    fn guess(&self, name: &str, entry: Option<&str>) -> Result<(String, Resolved), Outcome> {
        let resolve = |builds: &[Build]| {
            guarded(|| {
                let cases = || {
                    let guessed = guess_for_change(builds, self.name, entry)?;
                    let text = guessed.draft.text();
                    let document =
                        Document { label: "the guessed workload".to_owned(), text: text.clone() };
                    let source =
                        Source { name: name.to_owned(), document, folder: Some(".".into()) };
                    let workload =
                        Workload::new(source)?.guessed(guessed.findings, guessed.runs_too_long);
                    let specs = self.planning.specs(&Arc::new(workload), builds)?;
                    let resolved = self.planning.resolve(&specs, &Planner::new(builds));
                    resolved.map(|resolved| (text, resolved))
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
        for case in &mut cases.planned {
            if let Err(fault) = case.builds.baseline()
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
    ) -> Settled {
        let (count, artifacts) = (self.builds.len(), |index: usize| {
            Vec::from_iter(programs[index].iter().map(|program| program.artifact.clone()))
        });
        let entry = |(index, id): (usize, String)| {
            let mut case = Case {
                id,
                candidate_name: (count > 2).then(|| self.builds[index].label.clone()),
                workload: workload.to_owned(),
                shader: Some(self.name.to_owned()),
                needs_no_check: index > 0 && self.needs_no_check(index, programs),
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
        let programs = programs.map(|(own, build)| {
            Vec::from_iter(own.clone().map(|program| (program, build.info.checks)))
        });
        Settled { entries: entries.collect(), programs: programs.collect() }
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
