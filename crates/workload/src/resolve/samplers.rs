//! Samplers that the workload does not name: those that a compiler adds, and those that were split
//! off a combined image sampler.

use std::collections::BTreeSet;
use std::sync::Arc;

use shader_bench_shader::Slot;

use super::merged::{Class, MergedSpec};
use crate::plan::Plan;
use crate::state::{Compare, Sampler};

/// These stand in the place of an item's name, which they cannot be.
const PLAIN: &str = "default sampler";
const COMPARING: &str = "default comparison sampler";

const SPLIT: &str =
    "each combined image sampler was split into a texture and a sampler, since wgpu binds none";

/// The sampler that a key stands for, if it is no item's.
pub(super) fn default(key: &str) -> Option<Sampler> {
    let compare = (key == COMPARING).then_some(Compare::LessEqual);
    [PLAIN, COMPARING].contains(&key).then(|| Sampler { compare, ..Sampler::default() })
}

/// The key of a sampler that nothing matched. A combined one takes the workload's own, if those
/// leave no choice. `is_added` says that the guide has no sampler that this could be.
pub(super) fn fallback(slot: &Slot, spec: &MergedSpec<'_>, is_added: bool) -> Option<String> {
    let &Slot::Sampler { compares, .. } = slot else { return None };
    let own = spec.items.iter().filter_map(|(name, item)| match item.class {
        Class::Sampler(spec) if spec.compare.is_some() == compares => Some((name, spec.sampler())),
        _ => None,
    });
    let own: Vec<_> = own.collect();
    match own.first().filter(|_| slot.is_combined()) {
        Some(&(name, first)) if own.iter().all(|(_, other)| *other == first) => Some(name.clone()),
        None if slot.is_combined() || is_added => {
            Some(if compares { COMPARING } else { PLAIN }.to_owned())
        }
        _ => None,
    }
}

/// Moves each sampler that was split off to the first binding that no program of the plan has.
pub(super) fn place_split(plan: &mut Plan) {
    let variables = plan.programs.iter().flat_map(|program| &program.variables);
    let places = |is_combined| {
        let own = variables.clone().filter(|variable| variable.slot.is_combined() == is_combined);
        own.map(|variable| (variable.group, variable.binding)).collect::<BTreeSet<_>>()
    };
    let split = places(true);
    let mut taken = places(false);
    plan.notes.extend(split.first().map(|_| SPLIT.to_owned()));
    for from @ (group, _) in split {
        let free =
            (0..).find(|&binding| taken.insert((group, binding))).expect("few bindings are taken");
        for program in &mut plan.programs {
            Arc::make_mut(program).move_sampler(from, free);
        }
        let bindings = plan.steps.iter_mut().flat_map(|step| step.bindings_mut());
        bindings
            .filter(|bound| (bound.group, bound.binding) == from)
            .for_each(|bound| bound.binding = free);
    }
}
