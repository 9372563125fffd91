//! Serialises a list of cases with each shader's code once, however many programs use it.
//!
//! For `#[serde(with = "shader_bench_workload::pooled")]` on a `Vec<CasePlan>`.

use std::sync::Arc;

use indexmap::IndexSet;
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use shader_bench_shader::Module;

use crate::application::Application;
use crate::case_plan::CasePlan;
use crate::plan::Plan;

#[derive(Default, Serialize, Deserialize)]
struct Pooled {
    /// Their programs have no code.
    cases: Vec<CasePlan>,
    /// For each program in turn, the index of its code in one of the two lists.
    indexes: Vec<usize>,
    sources: IndexSet<Arc<str>>,
    words: IndexSet<Arc<[u32]>>,
}

fn plans(case: &mut CasePlan) -> Vec<&mut Arc<Plan>> {
    let fallbacks = case.fallbacks.iter_mut().map(|fallback| &mut fallback.plan);
    let varied = case.variations.iter_mut().map(|(_, varied)| varied);
    let further = case.small.as_deref_mut().into_iter().chain(varied).flat_map(plans);
    let applications = case.applications.iter_mut().flat_map(|all| all.builds.iter_mut());
    let replays = applications.flat_map(Application::plans_mut);
    case.builds.iter_mut().flatten().chain(fallbacks).chain(further).chain(replays).collect()
}

fn modules(cases: &mut [CasePlan]) -> impl Iterator<Item = &mut Module> {
    let plans = cases.iter_mut().flat_map(plans);
    plans
        .flat_map(|plan| &mut Arc::make_mut(plan).programs)
        .map(|program| &mut Arc::make_mut(program).module)
}

pub fn serialize<S: Serializer>(cases: &[CasePlan], serializer: S) -> Result<S::Ok, S::Error> {
    let mut pooled = Pooled { cases: cases.to_vec(), ..Pooled::default() };
    for module in modules(&mut pooled.cases) {
        pooled.indexes.push(match module {
            Module::Wgsl { source, .. } => pooled.sources.insert_full(std::mem::take(source)).0,
            Module::Spirv(words) => pooled.words.insert_full(std::mem::take(words)).0,
        });
    }
    pooled.serialize(serializer)
}

pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<CasePlan>, D::Error> {
    let Pooled { mut cases, indexes, sources, words } = Pooled::deserialize(deserializer)?;
    let mut indexes = indexes.into_iter();
    let restored = modules(&mut cases).try_for_each(|module| {
        match module {
            Module::Wgsl { source, .. } => *source = sources.get_index(indexes.next()?)?.clone(),
            Module::Spirv(own) => *own = words.get_index(indexes.next()?)?.clone(),
        }
        Some(())
    });
    restored.map(|()| cases).ok_or_else(|| D::Error::custom("a program's code is missing"))
}
