//! One point of the search, and the workload that it stands for.

use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet};

use shader_bench_shader::Texel;
use shader_bench_workload::format::{Amount, DataSpec, PassSpec};
use shader_bench_workload::{Number, WorkloadFile};
use toml::Value;

use crate::bounds::Launch;
use crate::items::{Item, Source};
use crate::passes;
use crate::poly::Sum;

pub(super) type Overrides = BTreeMap<String, f64>;

/// All that the search may vary.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Problem {
    /// `n`, from which the sides of textures follow.
    pub size: u64,
    /// Of each setting, and of each length that the code asks for.
    pub values: BTreeMap<Source, f64>,
    /// These and the fills are listed only where they differ from the reading's.
    pub overrides: Overrides,
    pub fills: BTreeMap<Source, Value>,
    /// The sides of textures that have one texel more than the reading gave them.
    pub longer: BTreeSet<Source>,
    /// None while the dispatches, and the values that follow from `n`, are the reading's.
    pub shape: Option<OwnShape>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct OwnShape {
    /// For each step.
    pub groups: Vec<[u64; 3]>,
    /// Along these axes one workgroup more is dispatched than has work to do.
    pub spare: [bool; 3],
    /// Strides and offsets are multiples of this.
    pub alignment: u64,
}

/// What the search must know of one of the reading's passes.
#[derive(Clone, Default)]
pub(super) struct Pass {
    /// The item of its immediates.
    pub immediates: Option<usize>,
    /// For each axis, whether its workgroups are counted, and not its threads. None unless it dispatches.
    pub by_group: Option<[bool; 3]>,
}

/// The workload that reading gave, of which each problem changes some parts.
pub(super) struct Template {
    pub file: WorkloadFile,
    pub items: Vec<Item>,
    /// The item of each buffer and texture. Those that keep a result have the item that it is of.
    pub holders: BTreeMap<String, usize>,
    pub passes: Vec<Pass>,
    /// The problem that the file states.
    pub start: Problem,
    /// The values that follow from `n`.
    pub sized: BTreeSet<Source>,
    /// Integers that pick a vector's component, or a texture's layer or level. A rehearsal would
    /// not see them go out of bounds, so they stay as they were read.
    pub pinned: BTreeSet<Source>,
    /// Sources that are equal at every `n`, each with the one that it is kept equal to.
    pub followers: Vec<(Source, Source)>,
    pub needs_powers_of_two: bool,
    /// Whether the search may lay the problem out anew. It may not where the code depends on the
    /// sides of a texture, since the reading has tied those to much else.
    pub may_reshape: bool,
    /// Whether the shader seems to store out of bounds on any input.
    pub always_strays: Cell<bool>,
}

/// What a problem's workload needs besides the problem.
#[derive(Clone, Default)]
pub(super) struct Fitting {
    /// By item. A buffer that is not listed keeps the reading's length.
    pub lengths: BTreeMap<usize, u64>,
    /// The same for the width and height of textures.
    pub sides: BTreeMap<usize, [u64; 2]>,
    /// The workgroup size of each step.
    pub workgroups: Vec<[u32; 3]>,
}

fn contents(spec: &mut DataSpec) -> Option<&mut Value> {
    spec.value.as_mut().or(spec.fill.as_mut())
}

impl Template {
    pub fn number(&self, source: Source) -> Number {
        match source {
            Source::Setting(item, byte) => self.items[item].setting(byte).0.number,
            Source::Data(item, field) => match self.items[item].slot.texture() {
                Some((Texel::Uint, _)) => Number::U32,
                Some((Texel::Sint, _)) => Number::I32,
                _ => self.items[item]
                    .layout
                    .fields
                    .get(field)
                    .map_or(Number::F32, |field| field.number),
            },
            Source::Length(_) | Source::Side(..) => Number::U32,
        }
    }

    /// Whether the search may give a source of this problem another value.
    pub fn is_free(&self, problem: &Problem, source: Source) -> bool {
        match source {
            _ if self.pinned.contains(&source) => false,
            Source::Data(..) => true,
            Source::Side(..) => problem.shape.is_none(),
            _ if !problem.values.contains_key(&source) => false,
            Source::Length(_) => problem.shape.is_some(),
            // Only its name ties a float to a size.
            Source::Setting(..) if self.number(source).is_float() => true,
            _ => problem.shape.is_some() || !self.sized.contains(&source),
        }
    }

    /// Whether the floats that follow from `n` still do, in a problem whose sizes are the reading's.
    pub fn keeps_float_sizes(&self, problem: &Problem) -> bool {
        let mut floats = self.sized.iter().filter(|&&source| self.number(source).is_float());
        problem.shape.is_some()
            || floats.all(|source| problem.values.get(source) == self.start.values.get(source))
    }

    /// Puts `value` in the place of a setting or a field, wherever the file gives that one.
    pub fn put(&self, file: &mut WorkloadFile, source: Source, value: &Value) {
        let (Source::Setting(index, _) | Source::Data(index, _)) = source else { return };
        let item = &self.items[index];
        let specs = file.buffers.iter_mut().chain(&mut file.textures);
        let specs = specs.filter(|(name, _)| self.holders.get(*name) == Some(&index));
        let passes = file.passes.iter_mut().zip(&self.passes);
        let passes = passes.filter(|(_, pass)| pass.immediates == Some(index));
        let wholes = specs
            .filter_map(|(_, spec)| contents(spec))
            .chain(passes.filter_map(|(spec, _)| spec.immediates.as_mut()));
        for place in wholes.filter_map(|whole| item.part_of(whole, source)) {
            place.clone_from(value);
        }
    }

    /// Gives a setting or a field this value in the reading's own workload.
    pub fn restate(&mut self, source: Source, value: &Value) {
        let mut file = self.file.clone();
        self.put(&mut file, source, value);
        self.drop_from_sets(&mut file, source);
        self.file = file;
    }

    /// Takes a field out of the further sets of inputs, whose fills for it no longer suit.
    pub fn drop_from_sets(&self, file: &mut WorkloadFile, source: Source) {
        let (Source::Setting(item, _) | Source::Data(item, _)) = source else { return };
        let item = &self.items[item];
        for set in file.inputs.values_mut() {
            set.retain(|name, whole| *name != item.name || item.part_of(whole, source).is_none());
        }
        file.inputs.retain(|_, set| !set.is_empty());
        file.risky_inputs.retain(|set| file.inputs.contains_key(set));
    }

    /// Gives an item, and the outputs that keep its results, a length.
    pub fn put_length(&self, file: &mut WorkloadFile, item: usize, length: &Amount) {
        let specs = file.buffers.iter_mut();
        for (_, spec) in specs.filter(|(name, _)| self.holders.get(*name) == Some(&item)) {
            spec.length = Some(length.clone());
        }
    }

    /// The same for the width and the height of a texture.
    pub fn put_sides(&self, file: &mut WorkloadFile, item: usize, sides: &[Amount; 2]) {
        let specs = file.textures.iter_mut();
        for (_, spec) in specs.filter(|(name, _)| self.holders.get(*name) == Some(&item)) {
            spec.size = Some(sides.to_vec());
        }
    }

    /// Gives a pass the workgroups along each axis, whose size is `workgroup`.
    pub fn put_groups(
        &self,
        file: &mut WorkloadFile,
        step: usize,
        groups: [Sum; 3],
        workgroup: [u32; 3],
    ) {
        let Some(by_group) = self.passes[step].by_group else { return };
        let launch = [0, 1, 2].map(|axis| Launch {
            threads: groups[axis].scaled(workgroup[axis].into()),
            groups: groups[axis].clone(),
            by_group: by_group[axis],
        });
        let PassSpec { threads, groups, .. } = passes::dispatch(&launch, workgroup);
        file.passes[step].threads = threads;
        file.passes[step].groups = groups;
    }

    /// The workload of a problem.
    pub fn file_of(&self, problem: &Problem, fitting: &Fitting) -> WorkloadFile {
        let mut file = self.file.clone();
        for (&source, &value) in &problem.values {
            if problem.shape.is_none() && self.start.values.get(&source) == Some(&value) {
                continue;
            }
            match source {
                Source::Length(item) => self.put_length(&mut file, item, &Amount::Number(value)),
                _ if self.number(source).is_float() => self.put(&mut file, source, &value.into()),
                _ => self.put(&mut file, source, &(value as i64).into()),
            }
        }
        for (&source, fill) in &problem.fills {
            self.put(&mut file, source, fill);
        }
        for (&item, &length) in &fitting.lengths {
            self.put_length(&mut file, item, &Amount::Number(length as f64));
        }
        for (&item, sides) in &fitting.sides {
            self.put_sides(&mut file, item, &sides.map(|side| Amount::Number(side as f64)));
        }
        for &source in &problem.longer {
            let Source::Side(item, axis) = source else { continue };
            let size =
                file.textures.get_mut(&self.items[item].name).and_then(|own| own.size.as_mut());
            if let Some(side) = size.and_then(|size| size.get_mut(axis)) {
                *side = Amount::Text(format!("{side} + 1"));
            }
        }
        for (name, &value) in &problem.overrides {
            file.overrides.insert(name.clone(), Amount::Number(value));
        }
        let groups = problem.shape.iter().flat_map(|shape| &shape.groups);
        for (step, (groups, &workgroup)) in groups.zip(&fitting.workgroups).enumerate() {
            let groups = groups.map(|count| Sum::number(count as f64));
            self.put_groups(&mut file, step, groups, workgroup);
        }
        file
    }
}
