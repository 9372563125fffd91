//! Has drivers compile the shaders that ran, once all timing is over, and records what they say.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;
use std::time::Duration;

use shader_bench_machine::Compiled;
use shader_bench_record::{Case, MachineCode, Record, RuntimeChecks, Side, Status};
use shader_bench_shader::{Module, Program, sha256};
use shader_bench_workload::CasePlan;

use crate::options::Options;
use crate::progress::Cancellation;
use crate::worker::{CompileOrder, Event, WaitError, Worker};

/// The assembly that one record may hold.
const MAX_ASSEMBLY_BYTES: usize = 8 << 20;

/// The names of these GPUs in Mesa 22.3, and in 24.0.
const RENAMED_TARGETS: [[&str; 2]; 3] =
    [["gfx1100", "navi31"], ["gfx1101", "navi32"], ["gfx1102", "navi33"]];

const UNKNOWN_TARGET: &str =
    "RADV does not know that GPU; it takes names such as navi21, vangogh and polaris10";

/// A process for each GPU. They start early, so that their devices are open when they are needed.
#[derive(Debug)]
pub struct Compilers(Vec<(Option<String>, Option<Worker>)>);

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
            let identities = |&(_, build): &(Side, usize)| -> Vec<_> {
                programs[build].iter().map(|(program, checks)| identity(program, *checks)).collect()
            };
            let identities: Vec<_> = sides.iter().map(identities).collect();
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
        Self(targets.map(start).collect())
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
        // A GPU that fails as a whole is not tried again with later cases.
        self.0.retain_mut(|(target, process)| {
            let shaders = match target {
                None if record.software_renderer => return false,
                _ => Shaders::of(record, cases, target.is_some()),
            };
            let mut session = Session {
                options,
                target: target.as_deref(),
                adapter: &adapter.name,
                timeout: Duration::from_nanos(record.profile.timeout_ns),
                cancellation,
                process,
            };
            let results = match target {
                _ if shaders.programs.is_empty() => return true,
                None if adapter.backend != "vulkan" => Err("only Vulkan drivers show it".into()),
                _ => session.compile(&shaders.programs),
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

fn other_name(target: &str) -> Option<&'static str> {
    let mut both_ways = RENAMED_TARGETS.into_iter().flat_map(|[old, new]| [(old, new), (new, old)]);
    both_ways.find(|(own, _)| *own == target).map(|(_, other)| other)
}

fn cause(error: WaitError) -> String {
    match error {
        WaitError::Panicked(cause) => cause,
        other => other.cause_in_driver(),
    }
}

struct Session<'a> {
    options: &'a Options,
    target: Option<&'a str>,
    adapter: &'a str,
    timeout: Duration,
    cancellation: &'a Cancellation,
    process: &'a mut Option<Worker>,
}

impl Session<'_> {
    /// After a crash the rest are compiled one by one, so that the next crash names its shader.
    fn compile(
        &mut self,
        programs: &[(Arc<Program>, RuntimeChecks)],
    ) -> Result<Vec<Result<Compiled, String>>, String> {
        let mut results = vec![None; programs.len()];
        let mut one_by_one = false;
        while results.contains(&None) {
            let left =
                programs.iter().cloned().enumerate().filter(|(index, _)| results[*index].is_none());
            let order = CompileOrder { shaders: left.collect(), one_by_one };
            if let Some(cause) = self.attempt(&order, &mut results)? {
                *self.process = None;
                let blamed =
                    results.iter_mut().find(|result| result.is_none()).filter(|_| one_by_one);
                blamed.into_iter().for_each(|result| *result = Some(Err(cause.clone())));
                one_by_one = true;
            }
        }
        Ok(results.into_iter().flatten().collect())
    }

    fn spawn(&self, target: Option<&str>) -> Result<Worker, String> {
        Worker::spawn_compiler(self.options, target).map_err(|error| error.to_string())
    }

    /// RADV aborts on a name that it does not know, and then the GPU's other name is tried.
    fn opened(&self, mut process: Worker) -> Result<Worker, String> {
        let mut name = process.compiler_opened(self.timeout, self.cancellation);
        if let (Err(WaitError::Ended(_)), Some(other)) = (&name, self.target.and_then(other_name)) {
            process = self.spawn(Some(other))?;
            name = process.compiler_opened(self.timeout, self.cancellation);
        }
        let name = name.map_err(|error| match error {
            WaitError::Ended(_) if self.target.is_some() => UNKNOWN_TARGET.to_owned(),
            other => cause(other),
        })??;
        if name != self.adapter && self.target.is_none() {
            return Err("Vulkan offered another GPU first".into());
        }
        process.is_open = true;
        Ok(process)
    }

    /// Fails if the device does not open. Otherwise returns what ended the process early.
    fn attempt(
        &mut self,
        order: &CompileOrder,
        results: &mut [Option<Result<Compiled, String>>],
    ) -> Result<Option<String>, String> {
        let mut process = match self.process.take() {
            Some(process) => process,
            None => self.spawn(self.target)?,
        };
        if !process.is_open {
            process = self.opened(process)?;
        }
        let process = self.process.insert(process);
        process.start(order).map_err(|error| error.to_string())?;
        while results.contains(&None) {
            let compiled = process.wait_for(self.timeout, self.cancellation, |event| match event {
                Event::Compiled(index, result) => Some((index, result)),
                _ => None,
            });
            match compiled {
                Ok((index, result)) => results[index] = Some(result),
                Err(error @ WaitError::Cancelled) => return Err(cause(error)),
                Err(error) => return Ok(Some(cause(error))),
            }
        }
        Ok(None)
    }
}
