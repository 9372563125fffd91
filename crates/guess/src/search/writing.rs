//! Writes a problem that was found as a workload, or as a variation of one.

use std::collections::{BTreeMap, HashMap};
use std::num::NonZeroU32;

use shader_bench_inspect::rehearsal::{Manner, Share};
use shader_bench_spirv::graph::Kind;
use shader_bench_workload::WorkloadFile;
use shader_bench_workload::format::{Amount, DataSpec, VariationSpec};

use super::overrides;
use super::problem::{Fitting, Template};
use super::trial::{Trial, draws_a_mesh};
use super::trials::Trials;
use crate::items::Source;

/// Elements past the end, in which a missing guard shows, and where a read finds no harmless 0.
const SPARE: u64 = 17;
const SPARE_TEXELS: [u64; 2] = [3, 1];
/// For a buffer that the problem never touches.
const LEAST_LENGTH: u64 = 4;

/// What an output holds that a problem leaves alone. It is no value that a stray store is likely to have.
const UNTOUCHED: i64 = 3;

/// Says which outputs a problem is meant to leave alone, in part or wholly. Otherwise the run would
/// take them for a sign that its check proves nothing.
pub(super) fn mark_idle_outputs(template: &Template, file: &mut WorkloadFile, trial: &Trial) {
    let outputs = &trial.rehearsal.outputs;
    let specs = file.buffers.iter_mut().chain(&mut file.textures);
    for (name, spec) in specs.filter(|(_, spec)| spec.output && trial.is_usable) {
        let item = template.holders.get(name).map(|&item| &template.items[item]);
        let Some(place) = item.and_then(|item| item.place) else { continue };
        let mut counts = HashMap::<u64, usize>::new();
        outputs.stored(place).for_each(|(_, bits)| *counts.entry(bits).or_default() += 1);
        if counts.is_empty() && spec.fill.is_none() && spec.value.is_none() {
            spec.fill = Some(UNTOUCHED.into());
        }
        let alike: usize = counts.values().filter(|&&count| count > 1).max().copied().unwrap_or(0);
        let stored: usize = counts.values().sum();
        let texture = trial.staged.plan.find(name).and_then(|(_, own)| own.shape.texture());
        // In a problem with a shape of its own, the texture is cut to what is stored.
        let texels = texture
            .filter(|_| trial.problem.shape.is_none())
            .map_or(0, |own| own.size[0] * own.size[1]);
        spec.sparse |= texture.is_some() && (2 * alike > stored || stored < texels as usize / 2);
    }
    // A mesh that covers few of a target's pixels is still a check, if it covers enough to be usable.
    let is_sparse = trial.is_usable
        && draws_a_mesh(file)
        && (outputs.drawn() as u64) < trial.problem.size.pow(2) / 2;
    file.textures.values_mut().filter(|spec| spec.output).for_each(|spec| spec.sparse |= is_sparse);
}

/// Takes out the reading's parameters whose place a number has taken.
pub(super) fn drop_idle_parameters(file: &mut WorkloadFile) {
    let parameters = std::mem::take(&mut file.params);
    let mut texts = Vec::new();
    toml::Value::try_from(&*file).iter().for_each(|whole| collect_texts(whole, &mut texts));
    // A parameter may use only those before it.
    for (name, amount) in parameters.into_iter().rev() {
        let mut words = texts
            .iter()
            .flat_map(|text| text.split(|letter: char| !letter.is_alphanumeric() && letter != '_'));
        if words.any(|word| word == name) {
            texts.push(amount.to_string());
            file.params.shift_insert(0, name, amount);
        }
    }
}

fn collect_texts(value: &toml::Value, texts: &mut Vec<String>) {
    match value {
        toml::Value::String(text) => texts.push(text.clone()),
        toml::Value::Array(parts) => parts.iter().for_each(|part| collect_texts(part, texts)),
        toml::Value::Table(parts) => parts.values().for_each(|part| collect_texts(part, texts)),
        _ => {}
    }
}

impl Trials<'_> {
    /// Each buffer is as long as the accesses that were seen need, unless those were only a sample.
    pub fn fitting(&self, trial: &Trial) -> Fitting {
        let template = self.template;
        let mut reaches = BTreeMap::new();
        for (stage, run) in trial.staged.stages.iter().zip(&trial.rehearsal.runs) {
            for (item, &reach) in stage.flow.items.iter().zip(&run.reach) {
                item.iter().for_each(|&item| {
                    _ = reaches
                        .entry(item)
                        .and_modify(|own| *own = reach.max(*own))
                        .or_insert(reach)
                });
            }
        }
        // Code that asks a buffer for its length may ask any of them.
        let is_measured =
            trial.problem.values.keys().any(|source| matches!(source, Source::Length(_)));
        // Other data may hold a greater index.
        let has_indexes = trial
            .staged
            .stages
            .iter()
            .flat_map(|stage| &stage.uses)
            .any(|(source, uses)| matches!(source, Source::Data(..)) && uses.is_index);
        let mut lengths = BTreeMap::new();
        for (index, item) in template.items.iter().enumerate() {
            if item.can_be_resized() && !trial.problem.values.contains_key(&Source::Length(index)) {
                let bytes = reaches
                    .get(&index)
                    .map_or(0, |reach| reach.saturating_sub(item.layout.rows.start));
                let room =
                    trial.staged.plan.find(&item.name).map_or(0, |(_, own)| own.layout.rows.count);
                let rows =
                    bytes.div_ceil(item.layout.rows.stride.max(1)).min(room).max(LEAST_LENGTH);
                let is_a_list =
                    template.file.buffers.get(&item.name).is_some_and(|spec| spec.unordered);
                let spare = match (is_measured, has_indexes) {
                    // Other data may add more to it.
                    _ if is_a_list => SPARE + rows,
                    (_, true)
                        if !template
                            .file
                            .buffers
                            .get(&item.name)
                            .is_some_and(|spec| spec.output) =>
                    {
                        SPARE + rows / 4
                    }
                    (true, _) => 0,
                    _ => SPARE.min(rows / 2),
                };
                let length = if self.share == Share::Whole { rows + spare } else { room };
                lengths.insert(index, length.next_multiple_of(item.grain));
            }
        }
        Fitting { lengths, sides: self.fitting_sides(trial), workgroups: trial.staged.workgroups() }
    }

    /// Lengthens each list that a counter fills, if a problem fills more than half of it.
    pub fn make_room_in_lists(&self, file: &mut WorkloadFile, trial: &Trial) {
        let lists = file.buffers.values().any(|spec| spec.unordered);
        let Some(plan) =
            lists.then(|| self.baseline_plan(file.clone(), trial.problem.size)).flatten()
        else {
            return;
        };
        let needs = self.fitting(trial).lengths;
        for (name, spec) in file.buffers.iter_mut().filter(|(_, spec)| spec.unordered) {
            if let Some(&needed) = self.template.holders.get(name).and_then(|item| needs.get(item))
                && let Some((_, own)) = plan.find(name)
                && let Some(length) = &mut spec.length
                && needed > own.layout.rows.count + SPARE
            {
                let factor = needed.div_ceil(own.layout.rows.count.max(1));
                *length = Amount::Text(format!("{factor} * ({length})"));
            }
        }
    }

    /// The same for the textures of a problem with a shape of its own.
    fn fitting_sides(&self, trial: &Trial) -> BTreeMap<usize, [u64; 2]> {
        let items = self.template.items.iter().enumerate();
        let textures = items.filter(|(_, item)| item.is_texture() && trial.problem.shape.is_some());
        let mut sides: BTreeMap<_, _> = textures.map(|(index, _)| (index, SPARE_TEXELS)).collect();
        for (stage, run) in trial.staged.stages.iter().zip(&trial.rehearsal.runs) {
            for (item, corner) in stage.flow.items.iter().zip(&run.corners) {
                if let Some(own) = item.and_then(|item| sides.get_mut(&item)) {
                    *own = [0, 1].map(|axis| own[axis].max(corner[axis] + SPARE_TEXELS[axis]));
                }
            }
        }
        sides
    }

    /// Whether each workgroup draws one ticket, as in a scan that takes a single pass. Its tile is
    /// then the same, whichever workgroup gets to it.
    fn draws_one_ticket_each(trial: &Trial) -> bool {
        let groups = trial.staged.groups();
        trial.staged.stages.iter().zip(&trial.rehearsal.runs).all(|(stage, run)| {
            let count = groups[run.step].iter().product::<u64>() as f64;
            let nodes = stage.flow.graph().nodes.iter();
            let mut tickets = nodes.filter(|(id, node)| {
                matches!(node.kind, Kind::Atomic(..)) && !stage.flow.users[*id].is_empty()
            });
            tickets.all(|(id, _)| {
                run.seen[id]
                    .range()
                    .is_none_or(|[low, high]| count > 1.0 && high - low + 1.0 == count)
            })
        })
    }

    /// The workload of a problem, with its outputs described as they were seen to be.
    pub fn file(&mut self, trial: &Trial) -> WorkloadFile {
        let mut file = self.template.file_of(&trial.problem, &self.fitting(trial));
        let outputs = &trial.rehearsal.outputs;
        let is_any_unordered = file.buffers.values().any(|spec| spec.unordered);
        let backwards = (is_any_unordered && Self::draws_one_ticket_each(trial))
            .then(|| {
                self.rehearse(
                    &trial.staged,
                    None,
                    &Manner::Backwards,
                    trial.effort_of_a_neighbour(),
                )
            })
            .flatten();
        let lengths = self.fitting(trial).lengths;
        for (name, spec) in file.buffers.iter_mut().filter(|(_, spec)| spec.output) {
            let Some(&index) = self.template.holders.get(name) else { continue };
            let item = &self.template.items[index];
            let Some(place) = item.place else { continue };
            let mut steps = 0..self.template.passes.len();
            let plan = &trial.staged.plan;
            let is_bound = |&step: &usize| {
                plan.steps[step]
                    .bindings()
                    .iter()
                    .any(|own| plan.resources[own.resource].name == *name)
            };
            let stored: usize =
                steps.clone().filter(is_bound).map(|step| outputs.count(step, place)).sum();
            let width: u64 = item.layout.fields.iter().map(|field| field.width()).sum();
            spec.sparse |=
                lengths.get(&index).is_some_and(|length| 4 * (stored as u64) < length * width);
            spec.unordered &= !backwards.as_ref().is_some_and(|own| {
                steps.all(|step| outputs.agrees_with(&own.outputs, step, place))
            });
        }
        mark_idle_outputs(self.template, &mut file, trial);
        file
    }

    /// Those of `timed`'s further sets of inputs that leave a problem's sizes, switches and fills alone.
    pub fn fitting_sets(&self, trial: &Trial, timed: &WorkloadFile) -> Vec<String> {
        // A list that a counter fills has room only for what the problem's own data puts in it.
        if timed.buffers.values().any(|spec| spec.unordered) {
            return Vec::new();
        }
        let mut file = timed.clone();
        let integers = trial
            .problem
            .values
            .keys()
            .filter(|&&source| self.template.number(source).is_integer());
        for &source in integers.chain(trial.problem.fills.keys()) {
            self.template.drop_from_sets(&mut file, source);
        }
        let whole = file
            .inputs
            .into_iter()
            .filter(|(name, set)| timed.inputs[name] == *set && !timed.risky_inputs.contains(name));
        whole.map(|(name, _)| name).collect()
    }

    /// A problem as its differences from the timed one.
    pub fn variation(&mut self, trial: &Trial, timed: &WorkloadFile) -> VariationSpec {
        let WorkloadFile { mut overrides, mut buffers, mut textures, passes, .. } =
            self.file(trial);
        let differs = |own: &DataSpec, known: Option<&DataSpec>| known != Some(own);
        // Where the timed problem changes an override, a default must be stated.
        for (name, default) in overrides::defaults(&trial.staged) {
            if timed.overrides.contains_key(&name) {
                overrides.entry(name).or_insert(Amount::Number(default));
            }
        }
        overrides.retain(|name, value| timed.overrides.get(name) != Some(value));
        buffers.retain(|name, spec| differs(spec, timed.buffers.get(name)));
        textures.retain(|name, spec| differs(spec, timed.textures.get(name)));
        let [own, known] =
            [&passes, &timed.passes].map(|passes| toml::Value::try_from(passes).ok());
        VariationSpec {
            size: u32::try_from(trial.problem.size).ok().and_then(NonZeroU32::new),
            inputs: self.fitting_sets(trial, timed),
            overrides,
            buffers,
            textures,
            passes: (own != known).then_some(passes),
        }
    }
}
