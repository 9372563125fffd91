//! Has drivers compile the shaders that run, and records what they say.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use shader_bench_machine::Compiled;
use shader_bench_record::{Case, MachineCode, Record, RuntimeChecks, Side, Status};
use shader_bench_shader::{Module, Program, sha256};
use shader_bench_workload::CasePlan;

use crate::compiler_session::Session;
use crate::options::Options;
use crate::progress::Cancellation;
use crate::worker::{CompileOrder, Worker};

/// The assembly that one record may hold.
const MAX_ASSEMBLY_BYTES: usize = 8 << 20;

/// A process for each GPU. They start early, so that their devices are open when they are needed.
pub struct Compilers {
    /// By their target. The adapter's has none, and comes first.
    processes: Vec<(Option<String>, Option<Worker>)>,
    /// The identities of the shaders that the adapter's process is at work on.
    ordered: Vec<String>,
    /// What it has said ahead of the end, by identity.
    known: HashMap<String, Compiled>,
}

/// What each build has of one case, the baseline first.
pub type Programs = Vec<Vec<(Arc<Program>, RuntimeChecks)>>;

pub fn programs_of(case: &CasePlan) -> Programs {
    let own = |plan: &Result<Arc<shader_bench_workload::Plan>, _>| {
        let all = plan.iter().flat_map(|plan| {
            plan.programs.iter().map(|program| (program.clone(), plan.runtime_checks))
        });
        all.collect()
    };
    case.builds.iter().map(own).collect()
}

/// The distinct shaders of a run.
#[derive(Default)]
struct Shaders {
    programs: Vec<(Arc<Program>, RuntimeChecks)>,
    /// In order: an entry of the record, one of its builds, and a program that it ran.
    uses: Vec<(usize, Side, usize)>,
}

/// Equal for programs of which a driver gets the same.
pub(crate) fn identity(program: &Program, checks: RuntimeChecks) -> String {
    let artifact = &program.artifact;
    let settings = match &program.module {
        Module::Wgsl { overrides, .. } => format!("{overrides:?} {checks:?}"),
        Module::Spirv(words) => sha256(words.iter().map(|word| word.to_le_bytes())),
    };
    format!("{} {} {settings}", artifact.sha256, artifact.entry)
}

fn identities(programs: &[(Arc<Program>, RuntimeChecks)]) -> Vec<String> {
    programs.iter().map(|(program, checks)| identity(program, *checks)).collect()
}

impl Shaders {
    /// Those of the cases whose builds differ, or else `all`.
    fn of(record: &Record, cases: &HashMap<String, Programs>, all: bool) -> Self {
        let mut shaders = Self::default();
        let mut known = HashMap::new();
        for (index, entry) in record.cases.iter().enumerate() {
            let is_wanted = matches!(entry.status, Status::Ok | Status::NotRunnable);
            let Some(programs) = cases.get(entry.shared_id()).filter(|_| is_wanted) else {
                continue;
            };
            let sides = sides(record, entry);
            let identities =
                Vec::from_iter(sides.iter().map(|&(_, build)| identities(&programs[build])));
            if !all && matches!(&identities[..], [first, second] if first == second) {
                continue;
            }
            for ((side, build), identities) in sides.into_iter().zip(identities) {
                for (program, identity) in programs[build].iter().zip(identities) {
                    let at = *known.entry(identity).or_insert_with(|| {
                        shaders.programs.push(program.clone());
                        shaders.programs.len() - 1
                    });
                    shaders.uses.push((index, side, at));
                }
            }
        }
        shaders
    }
}

/// The builds of an entry, by their indexes.
fn sides(record: &Record, entry: &Case) -> Vec<(Side, usize)> {
    let is_own = |name: &String| entry.candidate_name.as_ref().is_none_or(|own| own == name);
    match record.all_builds().iter().skip(1).position(|build| is_own(&build.name)) {
        Some(position) => vec![(Side::Baseline, 0), (Side::Candidate, position + 1)],
        None => vec![(Side::Candidate, 0)],
    }
}

impl Compilers {
    pub fn start(options: &Options) -> Self {
        let targets = [None].into_iter().chain(options.target_names().into_iter().map(Some));
        let start = |target: Option<String>| {
            let process = Worker::spawn_compiler(options, target.as_deref()).ok();
            (target, process)
        };
        Self { processes: targets.map(start).collect(), ordered: Vec::new(), known: HashMap::new() }
    }

    /// Sets the adapter's process to work on the cases whose builds differ, unless it is busy.
    pub fn begin(&mut self, cases: &[CasePlan]) {
        let is_busy = self.is_busy();
        let Some((None, Some(process))) = self.processes.first_mut().filter(|_| !is_busy) else {
            return;
        };
        let mut shaders = BTreeMap::new();
        for builds in cases.iter().map(programs_of) {
            let names = Vec::from_iter(builds.iter().map(|own| identities(own)));
            if names.iter().any(|own| *own != names[0]) {
                shaders.extend(names.into_iter().flatten().zip(builds.into_iter().flatten()));
            }
        }
        shaders.retain(|identity, _| !self.known.contains_key(identity));
        let numbered = shaders.values().cloned().enumerate();
        if process.start(&CompileOrder { shaders: numbered.collect(), one_by_one: false }).is_ok() {
            self.ordered = shaders.into_keys().collect();
        }
    }

    pub fn is_busy(&self) -> bool {
        !self.ordered.is_empty()
    }

    /// Collects what [`Self::begin`] asked for. A process that fails is ended.
    pub fn wait(&mut self, record: &Record, options: &Options, cancellation: &Cancellation) {
        let ordered = std::mem::take(&mut self.ordered);
        let Some((_, process)) = self.processes.first_mut().filter(|_| !ordered.is_empty()) else {
            return;
        };
        let mut session = Session { options, target: None, record, cancellation, process };
        let mut results = vec![None; ordered.len()];
        if session.collect(&mut results) != Ok(None) {
            *process = None;
        }
        for (identity, result) in ordered.into_iter().zip(results) {
            // No record holds the adapter's assembly.
            let lean = result.and_then(Result::ok).map(|own| Compiled { assembly: None, ..own });
            self.known.extend(lean.map(|compiled| (identity, compiled)));
        }
    }

    /// Whatever goes wrong here is a note.
    pub fn add_to(
        &mut self,
        record: &mut Record,
        cases: &HashMap<String, Programs>,
        options: &Options,
        cancellation: &Cancellation,
    ) {
        let Some(adapter) = record.devices.first().map(|device| device.adapter.clone()) else {
            return;
        };
        self.wait(record, options, cancellation);
        // A GPU that fails as a whole is not tried again with later cases.
        self.processes.retain_mut(|(target, process)| {
            let shaders = match target {
                None if record.software_renderer => return false,
                _ => Shaders::of(record, cases, target.is_some()),
            };
            let known = identities(&shaders.programs).into_iter().map(|identity| {
                self.known.get(&identity).filter(|_| target.is_none()).cloned().map(Ok)
            });
            let mut session =
                Session { options, target: target.as_deref(), record, cancellation, process };
            let results = match target {
                _ if shaders.programs.is_empty() => return true,
                None if adapter.backend != "vulkan" => Err("only Vulkan drivers show it".into()),
                _ => session.compile(&shaders.programs, known.collect()),
            };
            let is_working = results.is_ok();
            let causes = match results {
                Ok(results) => store(record, target, &shaders, results),
                Err(cause) => BTreeSet::from([cause]),
            };
            let gpu = target.as_ref().unwrap_or(&adapter.name);
            let note = |cause| format!("there is no machine code for {gpu}: {cause}");
            record.notes.extend(causes.into_iter().map(note));
            is_working
        });
    }
}

/// Returns why shaders were left out.
fn store(
    record: &mut Record,
    target: &Option<String>,
    shaders: &Shaders,
    results: Vec<Result<Compiled, String>>,
) -> BTreeSet<String> {
    let mut causes = BTreeSet::new();
    let mut used: usize = record.assembly.values().map(String::len).sum();
    for &(entry, side, _) in &shaders.uses {
        record.cases[entry].side_mut(side).machine_code.retain(|code| code.target != *target);
    }
    for &(entry, side, shader) in &shaders.uses {
        let Program { label, artifact, .. } = &*shaders.programs[shader].0;
        let Compiled { statistics, sha256, assembly } = match &results[shader] {
            Ok(compiled) => compiled,
            Err(cause) => {
                causes.insert(format!("{label}: {cause}"));
                // For a shader that cannot run, this is all that shows the candidate to be broken.
                let case = &mut record.cases[entry];
                let baseline =
                    case.baseline.machine_code.iter().filter(|code| code.target == *target).count();
                if (case.status, side) == (Status::NotRunnable, Side::Candidate)
                    && baseline >= case.baseline.artifacts.len().max(1)
                {
                    (case.status, case.not_runnable) = (Status::Failed, None);
                    case.message = Some(format!("{label}: only the baseline compiles: {cause}"));
                }
                continue;
            }
        };
        // Assembly gives away as much as source, so a record holds it only when it was asked for.
        if let (Some(_), Some(hash), Some(text)) = (target, sha256, assembly)
            && !record.assembly.contains_key(hash)
            && used + text.len() <= MAX_ASSEMBLY_BYTES
        {
            used += text.len();
            record.assembly.insert(hash.clone(), text.clone());
        }
        record.cases[entry].side_mut(side).machine_code.push(MachineCode {
            target: target.clone(),
            file: artifact.file.clone(),
            entry: artifact.entry.clone(),
            statistics: statistics.clone(),
            sha256: sha256.clone(),
        });
    }
    causes
}
