//! One build of one case, which the backend has compiled.

use std::rc::Rc;
use std::sync::Arc;

use shader_bench_workload::{BuildId, CasePlan, Data, NoVerdict, Plan};

use crate::backend::{Backend, CallMode, ContestantSpec};
use crate::context::Context;
use crate::ids::{ContestantId, DeviceId};
use crate::job::Phase;

/// The backend releases it when it is dropped.
pub(crate) struct Contestant {
    pub id: ContestantId,
    pub case: String,
    pub build: BuildId,
    pub plan: Arc<Plan>,
    /// The timed draw.
    pub data: Data,
    backend: Rc<dyn Backend>,
}

impl Contestant {
    pub fn new(
        case: &CasePlan,
        build: BuildId,
        data: &Data,
        mode: CallMode,
        context: &mut Context<'_>,
    ) -> Result<Self, NoVerdict> {
        let plan = case.builds[build].clone()?;
        let spec = ContestantSpec::new(plan, mode, &case.checks, data, build);
        Self::compile(&case.id, build, spec, data.clone(), context)
    }

    pub fn compile(
        case: &str,
        build: BuildId,
        spec: ContestantSpec,
        data: Data,
        context: &mut Context<'_>,
    ) -> Result<Self, NoVerdict> {
        let plan = spec.plan.clone();
        let id = context.new_contestant_id();
        let backend = context.backend.clone();
        backend.compile(id, spec)?;
        Ok(Self { id, case: case.to_owned(), build, plan, data, backend })
    }
}

/// Has the driver compile for all of them at once, which is otherwise done as each is first called.
pub(crate) fn make_pipelines<'a>(
    contestants: impl Iterator<Item = &'a Contestant>,
    context: &mut Context<'_>,
) {
    let contestants = Vec::from_iter(contestants);
    if let Some(first) = contestants.first().filter(|_| context.settings.compiles_together) {
        context.announce(&first.case, None, Phase::Pipelines);
        let homes = contestants.iter().map(|own| (own.id, DeviceId::home_of(own.build)));
        context.backend.make_pipelines(&Vec::from_iter(homes));
    }
}

impl Drop for Contestant {
    fn drop(&mut self) {
        self.backend.release(self.id);
    }
}
