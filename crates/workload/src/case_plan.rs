//! A case, resolved for every build. It is all that a worker needs to know of the case.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use shader_bench_builds::Build;
use shader_bench_record::{self as record, Finding, FindingKind, Kind, Section, Standing};
use shader_bench_shader::sha256;

use crate::application::Applications;
use crate::build_id::{BuildId, PerBuild};
use crate::checks::CheckSpec;
use crate::manifest::Captured;
use crate::no_verdict::NoVerdict;
use crate::plan::Plan;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CasePlan {
    pub id: String,
    pub workload: String,
    /// The shader of a corpus that the workload was guessed for. Its baseline may then fail.
    pub shader: Option<String>,
    pub section: Section,
    pub kind: Kind,
    pub size: u64,
    /// The swept parameters and overrides, with their values here.
    pub point: BTreeMap<String, f64>,
    /// What this case shares with its alternatives, if it has any.
    pub family: Option<String>,
    /// Covers the workload's settings and data files.
    pub workload_sha256: String,
    /// The same, less what cannot change the time of a call.
    pub(crate) timed_sha256: String,
    pub elements: u64,
    pub counts_pixels: bool,
    pub bytes_moved: Option<u64>,
    /// Each build's plan, or why it has none.
    pub builds: PerBuild<Result<Arc<Plan>, NoVerdict>>,
    /// What planning left open, each with the build that it concerns.
    pub findings: Vec<(BuildId, Finding)>,
    /// The plans to try, in order, for a build that is wrong on the one that it has.
    pub fallbacks: Vec<Fallback>,
    /// The builds whose change to a corpus's shader needs no check.
    pub need_no_check: Vec<BuildId>,
    pub standing: Option<Standing>,
    /// What it took to make each build's modules.
    pub efforts: PerBuild<Effort>,
    /// The same case at its workload's `small_size`, if that is less. It is checked and not timed,
    /// and has the further sets of inputs in this one's place.
    pub small: Option<Box<CasePlan>>,
    /// The case in each variation of its workload, by name. Those are checked and not timed.
    pub variations: Vec<(String, CasePlan)>,
    /// With the parameters, and the folder in which files and commands start.
    pub checks: CheckSpec,
    /// Where each build is an application, these are run in place of `builds` and `checks`.
    pub applications: Option<Box<Applications>>,
}

/// Another way to pack and bind a candidate's data.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Fallback {
    pub build: BuildId,
    pub plan: Arc<Plan>,
    /// What a host program must change to run the candidate so.
    pub finding: Option<Finding>,
}

/// As the record has them.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Effort {
    pub compiler_ns: Option<u64>,
    pub command_ns: Option<u64>,
    pub module_bytes: Option<u64>,
}

impl Effort {
    pub(crate) fn new(build: &Build, plan: &Plan) -> Self {
        let modules =
            plan.programs.iter().map(|program| (&program.artifact.sha256, program.file_bytes));
        let modules: BTreeMap<_, _> = modules.collect();
        let times = modules.keys().filter_map(|&hash| build.compiler_ns.get(hash).copied());
        Self {
            compiler_ns: times.reduce(u64::saturating_add),
            command_ns: build.command_ns,
            module_bytes: modules.into_values().reduce(u64::saturating_add),
        }
    }
}

impl CasePlan {
    /// The one case of a comparison of applications. Its `builds` only say which of them can run.
    pub fn of_applications(applications: Applications) -> Self {
        let baseline = applications.builds.baseline();
        let name = match baseline.source {
            Captured::Page => "frame",
            Captured::Program => "program",
        };
        let builds = applications.builds.with_ids();
        let builds =
            builds.map(|(build, own)| own.first_plan().map_err(|fault| fault.of_build(build)));
        Self {
            id: name.to_owned(),
            workload: name.to_owned(),
            shader: None,
            section: Section::Application,
            kind: Kind::Kernel,
            size: 1,
            point: BTreeMap::new(),
            family: None,
            workload_sha256: baseline.timed_sha256.clone(),
            timed_sha256: baseline.timed_sha256.clone(),
            elements: 1,
            counts_pixels: false,
            bytes_moved: None,
            builds: builds.collect(),
            findings: Vec::new(),
            fallbacks: Vec::new(),
            need_no_check: Vec::new(),
            standing: None,
            efforts: applications.builds.map(|_| Effort::default()),
            small: None,
            variations: Vec::new(),
            checks: baseline.timed[0].replay.checks.clone(),
            applications: Some(Box::new(applications)),
        }
    }

    /// The case's entry in a record with this [`record::Record::stated_seed`], before anything is
    /// measured.
    pub fn entry(&self, stated_seed: u64) -> record::Case {
        let hash = |workload: &str, seed: u64| sha256([format!("{workload} {} {seed}", self.id)]);
        record::Case {
            id: self.id.clone(),
            workload: self.workload.clone(),
            shader: self.shader.clone(),
            standing: self.standing,
            section: self.section,
            kind: self.kind,
            size: self.size,
            point: self.point.clone(),
            family: self.family.clone(),
            workload_sha256: hash(&self.workload_sha256, stated_seed),
            timed_work_sha256: Some(hash(&self.timed_sha256, record::FIXED_SEED)),
            metric: self.kind.metric(),
            elements: self.applications.is_none().then_some(self.elements),
            counts_pixels: self.counts_pixels,
            bytes_moved: self.bytes_moved,
            ..record::Case::default()
        }
    }

    /// The plan that a build would be tried on next.
    pub fn fallback(&self, build: BuildId) -> Option<&Fallback> {
        self.fallbacks.iter().find(|fallback| fallback.build == build)
    }

    /// Gives a build its next plan, with the finding that goes with that. Says whether it had one.
    pub fn fall_back(&mut self, build: BuildId) -> bool {
        let Some(next) = self.fallbacks.iter().position(|fallback| fallback.build == build) else {
            return false;
        };
        let Fallback { plan, finding, .. } = self.fallbacks.remove(next);
        self.builds[build] = Ok(plan);
        self.findings.retain(|(own, old)| (*own, old.kind) != (build, FindingKind::Interface));
        self.findings.extend(finding.map(|finding| (build, finding)));
        self.further_mut().for_each(|further| _ = further.fall_back(build));
        true
    }

    /// The same case at the small size and in each variation.
    fn further_mut(&mut self) -> impl Iterator<Item = &mut Self> {
        let varied = self.variations.iter_mut().map(|(_, varied)| varied);
        self.small.as_deref_mut().into_iter().chain(varied)
    }

    pub fn is_sweep(&self) -> bool {
        !self.point.is_empty()
    }

    /// Whether any build differs from the baseline in anything that this case uses.
    /// One without a plan counts as different.
    pub fn is_changed(&self) -> bool {
        let essences = self.builds.iter().map(|plan| {
            let plan = plan.as_ref().ok()?;
            let hashes: Vec<_> =
                plan.programs.iter().map(|program| &program.artifact.sha256).collect();
            Some((hashes, &plan.plan_sha256, plan.runtime_checks))
        });
        let essences: Vec<_> = essences.collect();
        essences.iter().any(|essence| essence.is_none() || *essence != essences[0])
    }
}
