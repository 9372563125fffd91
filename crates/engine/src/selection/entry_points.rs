//! The entry points that workloads run, and the changed ones that none does.

use std::collections::{BTreeMap, BTreeSet};

use shader_bench_builds::Build;
use shader_bench_record::{FileFinding, Finding};
use shader_bench_shader::{Entry, Program, ShaderError, ShaderFile, Stage};
use shader_bench_workload::{BuildId, CasePlan, Workload};

/// For an override without a default, where a shader is only reflected.
const STAND_IN_OVERRIDE: f64 = 4.0;

/// An entry point that a build runs in some case.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Run {
    pub build: usize,
    pub file: String,
    /// None if the build has no plan for the case. That case then answers for the whole file.
    pub entry: Option<String>,
}

#[derive(Default)]
pub struct Runs(BTreeSet<Run>);

impl Runs {
    pub fn of(cases: &[CasePlan], builds: &[Build], workload: &Workload) -> Self {
        let mut runs = BTreeSet::new();
        for (build, own) in builds.iter().enumerate() {
            let mut plans =
                cases.iter().flat_map(|case| &case.builds[BuildId::at(build)]).peekable();
            if plans.peek().is_none() {
                let names = workload.shaders();
                let modules = names.iter().flat_map(|name| own.modules(name));
                let files = modules.chain(names.iter().filter_map(|name| own.shaders.get(name)));
                runs.extend(files.map(|shader| Run {
                    build,
                    file: shader.file.clone(),
                    entry: None,
                }));
            }
            for program in plans.flat_map(|plan| &plan.programs) {
                let artifact = &program.artifact;
                runs.insert(Run {
                    build,
                    file: artifact.file.clone(),
                    entry: Some(artifact.entry.clone()),
                });
            }
        }
        Self(runs)
    }

    pub fn extend(&mut self, other: Self) {
        self.0.extend(other.0);
    }

    pub fn retain(&mut self, is_kept: impl FnMut(&Run) -> bool) {
        self.0.retain(is_kept);
    }

    pub fn iter(&self) -> impl Iterator<Item = &Run> {
        self.0.iter()
    }

    fn has(&self, build: usize, file: &str, entry: &str) -> bool {
        let run = |entry| Run { build, file: file.to_owned(), entry };
        self.0.contains(&run(None)) || self.0.contains(&run(Some(entry.to_owned())))
    }
}

/// An entry point as it is without any workload's overrides.
pub fn reflect(
    module: &ShaderFile,
    stage: Stage,
    name: Option<&str>,
) -> Result<Program, ShaderError> {
    let required = module.required_overrides()?.into_iter();
    let overrides: BTreeMap<_, _> = required.map(|name| (name, STAND_IN_OVERRIDE)).collect();
    module.reflect(Entry { stage, name, overrides: &overrides })
}

/// A workload may run one entry point or stage of a shader, and leave out another that changed.
pub fn never_run(builds: &[Build], runs: &Runs) -> Vec<FileFinding> {
    let mut findings = Vec::new();
    for (index, build) in builds.iter().enumerate().skip(1) {
        for name in build.shaders.keys() {
            let earlier = builds[0].modules(name);
            for module in build.modules(name) {
                let is_run = |entry: &str| runs.has(index, &module.file, entry);
                for entry in changed_entry_points(module, &earlier, is_run) {
                    let found = FileFinding {
                        file: module.file.clone(),
                        candidate_name: (builds.len() > 2).then(|| build.label.clone()),
                        finding: Finding::unchecked(
                            format!("its entry point `{entry}` changed, and no workload runs it"),
                            format!(
                                "write a workload for it: `bench init --entry {entry}` writes a first one"
                            ),
                        ),
                    };
                    findings.extend((!findings.contains(&found)).then_some(found));
                }
            }
        }
    }
    findings
}

/// The entry points of `module` that are not run, and that none of the `earlier` modules has too.
fn changed_entry_points(
    module: &ShaderFile,
    earlier: &[&ShaderFile],
    is_run: impl Fn(&str) -> bool,
) -> Vec<String> {
    if earlier.iter().any(|old| old.bytes == module.bytes) {
        return Vec::new();
    }
    let mut points = module.entry_points().unwrap_or_default();
    points.retain(|(stage, name)| {
        let code = |file: &ShaderFile| Some(reflect(file, *stage, Some(name)).ok()?.code_sha256());
        !is_run(name)
            && code(module)
                .is_none_or(|own| earlier.iter().all(|old| code(old).as_ref() != Some(&own)))
    });
    points.into_iter().map(|(_, name)| name).collect()
}
