//! From one workload to its resolved cases.

use std::collections::HashSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use shader_bench_builds::document::InputError;
use shader_bench_builds::shell::Deadline;
use shader_bench_builds::{Build, BuildError, Corpus, Variants};
use shader_bench_record::Profile;
use shader_bench_workload::{Adjustments, CasePlan, CaseSpec, Planner, Workload, variants};

use crate::error::Error;
use crate::options::Options;
use crate::spool::Resolved;

pub struct Planning<'a> {
    /// Those of a corpus hold no shaders.
    pub builds: &'a [Build],
    options: &'a Options,
    profile: &'a Profile,
    is_software: bool,
    pub deadline: Deadline<'a>,
    /// For each `--set`, whether any workload has its name.
    is_set: Vec<AtomicBool>,
}

impl<'a> Planning<'a> {
    pub fn new(
        builds: &'a [Build],
        options: &'a Options,
        (profile, is_software): (&'a Profile, bool),
        deadline: Deadline<'a>,
    ) -> Self {
        let is_set = options.settings.iter().map(|_| false.into()).collect();
        Self { builds, options, profile, is_software, deadline, is_set }
    }

    /// Compiles the sources of one build for a workload, or else with no defines of a workload's.
    pub fn compile(
        &self,
        corpus: &Corpus,
        build: (usize, &mut Build),
        workload: Option<&Arc<Workload>>,
    ) -> Result<(), BuildError> {
        corpus.compile(build, &self.variants(workload), self.deadline)
    }

    /// Whether sources that are equal by themselves also include the same under a workload's defines.
    pub fn include_the_same(
        &self,
        corpus: &Corpus,
        builds: &[Build],
        workload: &Arc<Workload>,
    ) -> Result<bool, BuildError> {
        corpus.include_the_same(builds, &self.variants(Some(workload)), self.deadline)
    }

    fn variants(&self, workload: Option<&Arc<Workload>>) -> Variants {
        match workload {
            Some(workload) => variants(
                &self.options.adjustments().before_builds(std::slice::from_ref(workload)),
                &[self.profile],
            ),
            None => [(String::new(), [Default::default()].into())].into(),
        }
    }

    /// The workload's cases, under `--size` and those `--set` whose names it has.
    pub fn specs(
        &self,
        workload: &Arc<Workload>,
        builds: &[Build],
    ) -> Result<Vec<CaseSpec>, InputError> {
        let mut workloads = [workload.clone()];
        let mut settings = Vec::new();
        for (setting, is_set) in self.options.settings.iter().zip(&self.is_set) {
            let alone = Adjustments { sizes: Vec::new(), settings: vec![setting.clone()] };
            if alone.apply(&mut workloads.clone(), builds).is_ok() {
                is_set.store(true, Ordering::Relaxed);
                settings.push(setting.clone());
            }
        }
        Adjustments { settings, ..self.options.adjustments() }.apply(&mut workloads, builds)?;
        workloads[0].fit_to(self.is_software);
        CaseSpec::all(&workloads, self.profile)
    }

    /// Most workloads lack a name that `--set` gives. It is misspelt only if all do.
    pub fn refuse_unknown_settings(&self) -> Result<(), Error> {
        let mut settings = self.options.settings.iter().zip(&self.is_set);
        let Some((setting, _)) = settings.find(|(_, is_set)| !is_set.load(Ordering::Relaxed))
        else {
            return Ok(());
        };
        let name = setting.name();
        Err(Error::Options(format!(
            "--set {setting}: no workload that runs has a parameter, and no shader an override, `{name}`"
        )))
    }

    /// Stops early if the run is cancelled.
    pub fn resolve(
        &self,
        specs: &[CaseSpec],
        planner: &Planner<'_>,
    ) -> Result<Resolved, InputError> {
        let mut resolved = Resolved::default();
        let mut swept_sizes = HashSet::new();
        for spec in specs.iter().take_while(|_| !self.deadline.cancelled.load(Ordering::Relaxed)) {
            let case = planner.resolve(spec)?;
            // The built-in workloads are known to be sound.
            if spec.workload.source.folder.is_some() {
                spec.validate_data(&case)?;
            }
            if case.is_sweep() && swept_sizes.insert(case.size) {
                resolved.defaults.extend(defaults(planner, spec, &case));
            }
            resolved.planned.push(case);
        }
        Ok(resolved)
    }
}

/// The witness of a point's sweep: the same case at the shader's own defaults.
fn defaults(planner: &Planner<'_>, spec: &CaseSpec, point: &CasePlan) -> Option<CasePlan> {
    let mut defaults = planner.at_defaults(spec)?;
    defaults.id += "/defaults";
    defaults.family.clone_from(&point.family);
    Some(defaults)
}
