//! The outputs that the order of the threads decides, such as the offsets that an atomic counter
//! hands out. No adapter gives the same twice, so only the interpreter can compare them.

use std::collections::{BTreeMap, BTreeSet};

use shader_bench_inspect::rehearsal::{Manner, Outputs};
use shader_bench_spirv::graph::Kind;
use shader_bench_workload::WorkloadFile;
use shader_bench_workload::format::DataSpec;

use super::dataflow::key;
use super::problem::Template;
use super::trial::Trial;
use super::trials::Trials;
use crate::items::Item;

/// Each by its item and its field.
#[derive(Default)]
pub(super) struct Unsteady(BTreeSet<(usize, usize)>);

/// For each field that was stored to, a hash of its values. Where the elements may come in any order,
/// their addresses have no part in it.
fn digests(outputs: &Outputs, item: &Item, spec: &DataSpec) -> BTreeMap<usize, u64> {
    let mut digests = BTreeMap::<usize, u64>::new();
    for (address, bits) in item.place.into_iter().flat_map(|place| outputs.stored(place)) {
        let Some(field) = item.layout.field_holding(address) else { continue };
        let digest = digests.entry(field).or_default();
        *digest = digest.wrapping_add(key(((!spec.unordered).then_some(address), bits)));
    }
    digests
}

fn draws_tickets(trial: &Trial) -> bool {
    trial.staged.stages.iter().any(|stage| {
        let mut nodes = stage.flow.graph().nodes.iter();
        nodes.any(|(id, node)| {
            matches!(node.kind, Kind::Atomic(..)) && !stage.flow.users[id].is_empty()
        })
    })
}

impl Unsteady {
    /// Rehearses each problem with its workgroups in the opposite order. It finds nothing if that
    /// would leave the adapter no output to compare.
    pub fn new<'t>(trials: &mut Trials<'_>, problems: impl Iterator<Item = &'t Trial>) -> Self {
        let template = trials.template;
        let mut stored = BTreeSet::new();
        let mut unsteady = BTreeSet::new();
        for trial in problems.filter(|trial| trial.is_usable && draws_tickets(trial)) {
            let effort = trial.effort_of_a_neighbour();
            let Some(backwards) = trials.rehearse(&trial.staged, None, &Manner::Backwards, effort)
            else {
                continue;
            };
            for (name, spec) in template.file.buffers.iter().filter(|(_, spec)| spec.output) {
                let Some(&index) = template.holders.get(name) else { continue };
                let item = &template.items[index];
                let others = digests(&backwards.outputs, item, spec);
                for (field, digest) in digests(&trial.rehearsal.outputs, item, spec) {
                    stored.insert((index, field));
                    // A sum of floats differs by its rounding alone.
                    let is_exact = item.layout.fields[field].number.is_integer() || spec.unordered;
                    if is_exact && others.get(&field) != Some(&digest) {
                        unsteady.insert((index, field));
                    }
                }
            }
        }
        if stored == unsteady { Self::default() } else { Self(unsteady) }
    }

    pub fn covers(&self, template: &Template, binding: (u32, u32), address: u64) -> bool {
        self.0.iter().any(|&(index, field)| {
            let item = &template.items[index];
            item.place == Some(binding) && item.layout.field_holding(address) == Some(field)
        })
    }

    /// Takes them out of the checks of a workload and of its variations.
    pub fn leave_out(&self, template: &Template, file: &mut WorkloadFile) {
        let varied = file.variations.values_mut().flat_map(|variation| &mut variation.buffers);
        for (name, spec) in file.buffers.iter_mut().chain(varied).filter(|(_, spec)| spec.output) {
            let Some(&index) = template.holders.get(name) else { continue };
            let item = &template.items[index];
            let fields = self.0.iter().filter(|(own, _)| *own == index).map(|&(_, field)| field);
            let fields: Vec<_> = fields.collect();
            if fields.len() < item.layout.fields.len() {
                spec.unchecked
                    .extend(fields.into_iter().filter_map(|field| item.member_key(field)));
            } else {
                spec.output = false;
                spec.check = Some(false);
                (spec.unordered, spec.sparse) = (false, false);
                (spec.tolerance, spec.count, spec.packed) = (None, None, None);
            }
        }
    }
}
