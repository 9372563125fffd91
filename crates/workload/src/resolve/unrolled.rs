//! One build's steps, before the layouts of its buffers are settled.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use indexmap::IndexMap;
use shader_bench_builds::Unnumbered;
use shader_bench_builds::document::{At, InputError};
use shader_bench_shader::{Program, ShaderError, Slot, Stage, Variable};

use super::merged::MergedSpec;
use super::variables::Keys;
use crate::format::PassSpec;
use crate::layout::Layout;
use crate::plan::{Plan, Step};
use crate::resource_id::ResourceId;
use crate::scope::Scope;

/// What stops one build at one case.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub(super) enum Obstacle {
    #[error("it has neither {0}.wgsl nor {0}.spv")]
    Missing(String),
    #[error(transparent)]
    Broken(ShaderError),
    /// The workload does not fit the shader, which may be the fault of either.
    #[error(transparent)]
    Unfit(#[from] InputError),
}

pub(super) struct UnrolledPlan<'a> {
    pub spec: &'a MergedSpec<'a>,
    pub programs: Vec<Arc<Program>>,
    /// With where each is written. The `bytes` of a copy are 0 unless they were stated.
    pub steps: Vec<(Step, At<'a>)>,
    /// By resource name: the item, and the variables that its contents are computed with.
    pub resources: IndexMap<String, (String, Scope)>,
    /// Each way in which an item is declared, with the declaring file.
    pub declarations: HashMap<String, Vec<(Slot, String)>>,
    /// How each pass that ran fits each of its programs. A pass is known by its address, which is
    /// the same for all builds that take their passes from the workload.
    pub fittings: IndexMap<(*const PassSpec, usize), Arc<Fitting>>,
    /// The names and ids under which an override got a value.
    pub overridden: BTreeSet<String>,
    /// The swept names that reach a compiler as defines.
    pub defined: BTreeSet<String>,
    pub notes: BTreeSet<String>,
    /// By name, the targets of outputs that the workload gives none.
    pub implied: HashMap<String, Implied>,
}

/// A build's plan, with the steps that it was made from.
#[derive(Clone, Copy)]
pub(super) struct Resolved<'r, 'a> {
    pub unrolled: &'r UnrolledPlan<'a>,
    pub plan: &'r Plan,
}

pub(super) struct Implied {
    /// The texture whose size it has.
    pub like: String,
    pub format: String,
    /// None for a depth.
    pub location: Option<usize>,
}

/// How one pass supplies one program.
pub(super) struct Fitting {
    pub program: Arc<Program>,
    pub keys: Keys,
    pub immediates: Option<Layout>,
    /// What the program's compiler numbered, since its source does not.
    pub unnumbered: Arc<Unnumbered>,
}

impl Fitting {
    /// Each variable that something supplies, with its key.
    pub fn supplied(&self) -> impl Iterator<Item = (&Variable, &str)> {
        let keyed = self.program.variables.iter().zip(&self.keys);
        keyed.filter_map(|(variable, key)| Some((variable, key.as_deref()?)))
    }
}

impl<'a> UnrolledPlan<'a> {
    pub fn new(spec: &'a MergedSpec<'a>) -> Self {
        let (programs, steps, resources, declarations, fittings, overridden, notes, implied) =
            Default::default();
        Self {
            spec,
            programs,
            steps,
            resources,
            declarations,
            fittings,
            overridden,
            defined: BTreeSet::new(),
            notes,
            implied,
        }
    }

    /// The workload's name for a resource.
    pub fn item_of(&self, resource: ResourceId) -> &str {
        &self.resources[resource.0].0
    }

    pub fn fittings_of(&self, pass: *const PassSpec) -> impl Iterator<Item = &Fitting> {
        self.fittings.iter().filter(move |(key, _)| key.0 == pass).map(|(_, fitting)| &**fitting)
    }

    /// One fitting for each stage of a pass, though a loop may give a stage several programs.
    pub fn stages_of(&self, pass: *const PassSpec) -> Vec<&Fitting> {
        let stages = [Stage::Compute, Stage::Vertex, Stage::Fragment].into_iter();
        stages.filter_map(|stage| self.fitting(pass, stage)).collect()
    }

    pub fn fitting(&self, pass: *const PassSpec, stage: Stage) -> Option<&Fitting> {
        self.fittings_of(pass).find(|fitting| fitting.program.stage == stage)
    }
}
