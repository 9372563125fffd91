//! From a case and two builds to a plan for each build. No data is made here.
//!
//! `outline` merges the workload with a build's own plan; `unroll` walks the passes, with
//! `variables` matching each shader variable to a buffer; `layouts` then needs both builds, since
//! one may lend the other its member names; and `assemble` makes the plan.

mod agreement;
mod assemble;
mod dispatch;
mod layouts;
mod outline;
mod textures;
mod unroll;
mod variables;

use shader_bench_builds::Build;
use shader_bench_record::{Pair, Side};
use shader_bench_shader::ShaderError;

use self::outline::Outline;
use crate::{Case, InputError, Plan};

pub use self::unroll::MAX_STEPS;
pub(crate) use self::variables::names as variable_names;

/// Why one build has no plan for a case. It affects that case only.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Unbuilt {
    #[error("it has neither {0}.wgsl nor {0}.spv")]
    Missing(String),
    #[error(transparent)]
    Broken(ShaderError),
    /// A shader's interface does not fit a built-in workload.
    #[error(transparent)]
    Unfit(InputError),
}

pub type Plans = Pair<Result<Plan, Unbuilt>>;

impl From<InputError> for Unbuilt {
    fn from(error: InputError) -> Self {
        Self::Unfit(error)
    }
}

impl Case {
    /// A user's workload that does not fit its shaders is an error. A built-in one cannot be
    /// misspelt, so there the fault is the build's, and the case's alone.
    pub fn resolve(&self, builds: &Pair<Build>) -> Result<Plans, InputError> {
        let documents = builds.as_ref().map(|build| build.plans.get(self.workload.name()));
        let outlines = Pair::try_from_fn(|side| Outline::new(self, documents[side]))?;
        let drafts = Pair::from_fn(|side| unroll::unroll(self, &outlines[side], &builds[side]));
        let mut plans = Pair::from_fn(|side| {
            let draft = drafts[side].as_ref().map_err(Clone::clone)?;
            Ok(assemble::assemble(self, draft, drafts[side.other()].as_ref().ok())?)
        });

        let is_builtin = self.workload.source.folder.is_none();
        if !is_builtin && let Some(both) = drafts.as_ref().map(|draft| draft.as_ref().ok()).both() {
            agreement::names_are_used(self, both)?;
        }
        for (_, plan) in plans.iter().filter(|_| !is_builtin) {
            if let Err(Unbuilt::Unfit(error)) = plan {
                return Err(error.clone());
            }
        }
        if let Some(both) = plans.as_ref().map(|plan| plan.as_ref().ok()).both() {
            match agreement::types_match(self, both) {
                Err(error) if is_builtin => plans[Side::Candidate] = Err(error.into()),
                other => other?,
            }
        }
        Ok(plans)
    }

    /// Whether the two builds differ in anything that this case uses.
    pub fn is_changed(&self, builds: &Pair<Build>, plans: &Plans) -> bool {
        let Some(plans) = plans.as_ref().map(|plan| plan.as_ref().ok()).both() else { return true };
        let essence = Pair::from_fn(|side| {
            let hashes: Vec<_> =
                plans[side].programs.iter().map(|it| &it.artifact.sha256).collect();
            let plan = builds[side].plans.get(self.workload.name()).map(|plan| &plan.text);
            (hashes, plan, builds[side].info.checks)
        });
        essence.baseline != essence.candidate
    }
}
