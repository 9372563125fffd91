//! Turns what reading gave into the search's starting point.

use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet};

use shader_bench_record::FIXED_SEED;
use shader_bench_shader::{Dimension, Slot};
use shader_bench_spirv::graph::Kind;
use shader_bench_workload::{BuildId, Plan, Planner, Step};

use super::dataflow::Dataflow;
use super::fills;
use super::problem::{Pass, Problem, Template};
use super::roles::Role;
use super::trials::{Staged, plan_of};
use crate::guess::Guess;
use crate::items::{Item, Source};
use crate::shape::Family;

fn passes(guess: &Guess<'_>, plan: &Plan) -> Vec<Pass> {
    let of_step = |step: &Step| {
        let programs: Vec<_> =
            step.programs().into_iter().rev().map(|at| &plan.programs[at]).collect();
        let block =
            programs.iter().find_map(|program| program.immediates.clone()).map(Slot::Uniform);
        let is_block = |item: &Item| item.place.is_none() && Some(&item.slot) == block.as_ref();
        let entry = programs.first().filter(|_| matches!(step, Step::Dispatch { .. }));
        Pass {
            immediates: guess.items.iter().position(is_block),
            by_group: entry
                .and_then(|program| guess.by_group.get(&program.artifact.entry))
                .copied(),
        }
    };
    plan.steps.iter().map(of_step).collect()
}

impl Template {
    /// `sizes` are the `n` to start from, and another one that shows which values follow from `n`.
    pub fn new(guess: &Guess<'_>, planner: &Planner<'_>, sizes: [u64; 2]) -> Option<Self> {
        let file = guess.draft.file.clone();
        let [plan, other] =
            sizes.map(|size| plan_of(planner, guess.name, file.clone(), size, BuildId::BASELINE));
        let plan = plan?;
        let mut items = guess.items.clone();
        let named = items.iter().enumerate().filter(|(_, item)| item.place.is_some());
        let mut holders: BTreeMap<_, _> =
            named.map(|(index, item)| (item.name.clone(), index)).collect();
        holders.extend(guess.kept.iter().map(|kept| (kept.name.clone(), kept.item)));
        for buffer in plan.steps.iter().filter_map(Step::draw).flat_map(|draw| &draw.vertex_buffers)
        {
            let resource = &plan.resources[buffer.resource];
            holders.insert(resource.name.clone(), items.len());
            items.push(Item::of_vertices(resource));
        }
        let mut template = Self {
            passes: passes(guess, &plan),
            file,
            items,
            holders,
            start: Problem { size: sizes[0], ..Problem::default() },
            sized: BTreeSet::new(),
            pinned: guess.picks.clone(),
            followers: Vec::new(),
            may_reshape: false,
            always_strays: Cell::new(false),
            needs_powers_of_two: guess.shape.family == Family::PowersOfTwo,
        };
        let values = template.values(&plan, &guess.measured);
        let others =
            other.map(|other| template.values(&other, &guess.measured)).unwrap_or_default();
        template.sized = values
            .keys()
            .copied()
            .filter(|source| others.get(source) != values.get(source))
            .collect();
        let is_twin = |a: &Source, b: &Source| {
            a != b && (values[a], others.get(a)) == (values[b], others.get(b))
        };
        let twins = template.sized.iter().flat_map(|a| {
            template.sized.iter().filter(move |b| is_twin(a, b)).map(move |b| (*a, *b))
        });
        template.followers = twins.collect();
        template.start.values = values;
        Some(template)
    }

    /// Of each setting, and of the length of each item in `measured`.
    fn values(&self, plan: &Plan, measured: &BTreeSet<usize>) -> BTreeMap<Source, f64> {
        let mut values = BTreeMap::new();
        for (index, item) in self.items.iter().enumerate() {
            let resource = plan.find(&item.name).map(|(_, resource)| resource);
            if let Some(resource) = resource.filter(|_| measured.contains(&index) && item.is_open) {
                values.insert(Source::Length(index), resource.layout.rows.count as f64);
            }
            if item.settings.iter().all(Vec::is_empty) {
                continue;
            }
            let step = self.passes.iter().position(|pass| pass.immediates == Some(index));
            let bytes = match step.map(|step| &plan.steps[step]) {
                Some(Step::Dispatch { immediates, .. }) => Some(immediates.clone()),
                Some(step) => step.draw().map(|draw| draw.immediates.clone()),
                None => resource
                    .and_then(|own| own.contents(FIXED_SEED, None).ok()?)
                    .map(|bytes| bytes.to_vec()),
            };
            let Some(bytes) = bytes else { continue };
            for (field, own) in item.layout.fields.iter().zip(&item.settings) {
                for &byte in own {
                    let Some(found) =
                        bytes.get(byte as usize..byte as usize + field.number.bytes())
                    else {
                        continue;
                    };
                    let value = field.number.value(
                        found.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte)),
                    );
                    let value = if field.number.is_float() {
                        crate::values::to_four_decimals(value)
                    } else {
                        value
                    };
                    values.insert(Source::Setting(index, byte), value);
                }
            }
        }
        values
    }

    /// Whether all textures are flat, and used as arrays are: by whole coordinates, and with no regard
    /// for where they end.
    fn has_only_open_textures(&self, staged: &Staged) -> bool {
        let mut textures = self.items.iter().filter_map(|item| item.slot.texture());
        let asks_for_sides = |flow: &Dataflow| {
            let mut nodes = flow.graph().nodes.iter();
            nodes.any(|(id, node)| {
                matches!(node.kind, Kind::Extent { .. }) && !flow.users[id].is_empty()
            })
        };
        textures.all(|(_, dimension)| dimension == Dimension::D2)
            && staged.plan.steps.iter().all(|step| step.draw().is_none())
            && !staged.stages.iter().any(|stage| asks_for_sides(&stage.flow))
    }

    /// Takes in what the code that runs says of its integers. Words that it takes for floats get
    /// the bits of floats. A size that it does not read, and a length, stay equal to a size that
    /// it reads, since a candidate may read either.
    pub fn learn(&mut self, staged: &Staged) {
        self.may_reshape = self.has_only_open_textures(staged);
        let used = staged.integers();
        for (position, &source) in used.iter().enumerate() {
            let Some(uses) = staged.uses(source).find(|uses| uses.float_bits.is_some()) else {
                continue;
            };
            let value = match source {
                Source::Data(..) => fills::as_floats(uses, self.number(source)),
                _ if uses.float_bits == Some(32) && !uses.is_index => {
                    let bits = (0.7 - 0.03 * (position % 16) as f32).to_bits();
                    self.start.values.insert(source, bits.into());
                    Some(i64::from(bits).into())
                }
                _ => None,
            };
            if let Some(value) = value {
                self.restate(source, &value);
            }
        }
        // A high level has too few texels for the threads, and the first would hide that it is asked for.
        for flow in staged.stages.iter().map(|stage| &stage.flow) {
            for lookup in flow.graph().lookups.values() {
                if let Some(source @ Source::Setting(..)) = flow.sources[lookup.level]
                    && self.number(source).is_integer()
                {
                    self.start.values.insert(source, 1.0);
                    self.restate(source, &1.into());
                }
            }
        }
        // What is only tested against constants is no size, whatever it is called.
        self.sized.retain(|&source| staged.role(source) != Role::Flag);
        let is_length = |source: Source| matches!(source, Source::Length(_));
        self.followers.retain(|&(source, leader)| {
            used.contains(&leader)
                && (!used.contains(&source) || is_length(source) && leader < source)
        });
        self.followers.dedup_by_key(|(source, _)| *source);
        self.pinned.retain(|source| {
            used.contains(source)
                && !staged.stages.iter().any(|stage| stage.flow.is_held_to_bounds(*source))
        });
    }
}
