//! Which captured shader an edited one stands for.
//!
//! A name decides. Without one, the interface does, which a compiler's settings do not change. Among
//! shaders with one interface, the code must be much more like one than like any other.

use std::cell::OnceCell;
use std::collections::{BTreeMap, HashSet};

use shader_bench_shader::{Access, Entry, Program, ShaderFile, Slot, Stage, Type, Variable};

use crate::build::Build;

/// The share of their features that two interfaces must have in common.
const LEAST_AGREEMENT: f64 = 0.6;
/// The code of every other shader must be this many times as far from the edit's.
const CLEAR_LEAD: f64 = 3.0;
/// An error lists this many shaders.
const MOST_LISTED: usize = 12;

/// One fact about an interface. None of them is a name.
#[derive(PartialEq, Eq, Hash)]
enum Feature {
    Binding { group: u32, binding: u32, is_written: bool },
    View { group: u32, binding: u32, ty: Type },
    Immediate { offset: u64, ty: Type },
    Override(u32),
}

/// One compute entry point.
struct Kernel {
    shader: String,
    program: Program,
    features: HashSet<Feature>,
}

pub(super) struct Captured<'a> {
    build: &'a Build,
    /// Most edits have a captured shader's name, and then nothing need be reflected.
    kernels: OnceCell<Vec<Kernel>>,
}

fn without_names(ty: &Type) -> Type {
    let mut ty = ty.clone();
    match &mut ty {
        Type::Array { element, .. } => **element = without_names(element),
        Type::Struct { members, .. } => members.iter_mut().for_each(|member| {
            member.name = None;
            member.ty = without_names(&member.ty);
        }),
        _ => {}
    }
    ty
}

fn features(program: &Program) -> HashSet<Feature> {
    let mut features = HashSet::new();
    for variable in program.variables.iter().filter(|variable| variable.used) {
        let Variable { group, binding, .. } = *variable;
        features.insert(Feature::Binding {
            group,
            binding,
            is_written: variable.access != Access::Read,
        });
        if let Slot::Uniform(ty) | Slot::Storage { ty, .. } = &variable.slot {
            features.insert(Feature::View { group, binding, ty: without_names(ty) });
        }
    }
    if let Some(Type::Struct { members, .. }) = program.immediates.as_ref().map(without_names) {
        features.extend(
            members.into_iter().map(|own| Feature::Immediate { offset: own.offset, ty: own.ty }),
        );
    }
    features.extend(program.overrides.iter().filter_map(|own| own.id).map(Feature::Override));
    features
}

/// Those of a module that can be reflected.
fn kernels(shader: &str, module: &ShaderFile) -> Vec<Kernel> {
    let points = module.entry_points().unwrap_or_default();
    let kernel = |(stage, name): (Stage, String)| {
        let entry = Entry { stage, name: Some(&name), overrides: &BTreeMap::new() };
        let program = module.reflect(entry).ok().filter(|_| stage == Stage::Compute)?;
        Some(Kernel { shader: shader.to_owned(), features: features(&program), program })
    };
    points.into_iter().filter_map(kernel).collect()
}

/// The Jaccard index of their features.
fn agreement(first: &Kernel, second: &Kernel) -> f64 {
    let common = first.features.intersection(&second.features).count();
    common as f64 / first.features.union(&second.features).count().max(1) as f64
}

/// Whether both use some buffer, and have no view of it in common. One source often gives a shader
/// for each type of data, and those differ in little else.
fn reads_other_data(first: &Kernel, second: &Kernel) -> bool {
    let place = |feature: &Feature| match feature {
        Feature::View { group, binding, .. } => Some((*group, *binding)),
        _ => None,
    };
    let [ours, theirs] =
        [first, second].map(|own| HashSet::<_>::from_iter(own.features.iter().filter_map(place)));
    let agreed =
        HashSet::from_iter(first.features.intersection(&second.features).filter_map(place));
    &ours & &theirs != agreed
}

/// How many pairs of neighbouring opcodes only one of the two has.
fn distance(first: &Program, second: &Program) -> f64 {
    let mut excess = BTreeMap::<_, f64>::new();
    for (sign, program) in [(1.0, first), (-1.0, second)] {
        for (pair, count) in program.likeness().opcode_pairs {
            *excess.entry(pair).or_default() += sign * f64::from(count);
        }
    }
    excess.values().map(|count| count.abs()).sum()
}

fn listed<'a>(names: impl ExactSizeIterator<Item = &'a String>) -> String {
    let more = names.len().saturating_sub(MOST_LISTED);
    let shown = Vec::from_iter(names.take(MOST_LISTED).cloned()).join(", ");
    if more > 0 { format!("{shown} and {more} more") } else { shown }
}

impl<'a> Captured<'a> {
    pub fn new(build: &'a Build) -> Self {
        Self { build, kernels: OnceCell::new() }
    }

    fn kernels(&self) -> &[Kernel] {
        let of_shader = |(name, module): (&String, &ShaderFile)| kernels(name, module);
        self.kernels.get_or_init(|| self.build.shaders.iter().flat_map(of_shader).collect())
    }

    /// The captured kernels that an edited one may be, by all but their code.
    fn contenders(&self, edited: &Kernel, stem: &str) -> Vec<&Kernel> {
        let entry = &edited.program.artifact.entry;
        let mut all = Vec::from_iter(
            self.kernels().iter().filter(|own| own.program.artifact.entry == *entry),
        );
        if all.iter().any(|own| own.shader == stem) {
            all.retain(|own| own.shader == stem);
        } else if entry == "main" || all.len() > 1 {
            all.retain(|own| !reads_other_data(own, edited));
            let best = all.iter().map(|own| agreement(own, edited)).fold(LEAST_AGREEMENT, f64::max);
            all.retain(|own| agreement(own, edited) == best);
        }
        // A program often names a pipeline after its source and its types.
        if all.iter().any(|own| own.shader.starts_with(stem)) {
            all.retain(|own| own.shader.starts_with(stem));
        }
        all
    }

    /// None if no captured kernel is like it.
    fn counterpart(&self, edited: &Kernel, stem: &str) -> Result<Option<String>, String> {
        let measured =
            |own: &'_ Kernel| (distance(&own.program, &edited.program), own.shader.clone());
        let mut all = Vec::from_iter(self.contenders(edited, stem).into_iter().map(measured));
        all.sort_by(|first, second| first.0.total_cmp(&second.0));
        match &all[..] {
            [(nearest, _), (next, _), ..] if nearest * CLEAR_LEAD >= *next => Err(format!(
                "it could be any of several captured shaders\n  \
                 give it the name of one; the likeliest come first: {}",
                listed(all.iter().map(|(_, name)| name))
            )),
            _ => Ok(all.into_iter().next().map(|(_, name)| name)),
        }
    }

    /// The captured shaders that the shader `name` of an edited build stands for. There are several
    /// where it has several entry points, of which the program made a module each.
    pub fn counterparts(&self, edited: &Build, name: &str) -> Result<Vec<String>, String> {
        let stem = name.rsplit('/').next().unwrap_or(name);
        let modules = edited.modules(name);
        let entry_points = modules.iter().flat_map(|module| module.entry_points()).flatten();
        let is_named = self.build.shaders.contains_key(stem);
        if is_named && entry_points.count() <= 1 {
            return Ok(vec![stem.to_owned()]);
        }
        let mut found = Vec::new();
        for kernel in modules.iter().flat_map(|module| kernels(name, module)) {
            found.extend(self.counterpart(&kernel, stem)?);
        }
        found.extend(is_named.then(|| stem.to_owned()));
        found.sort();
        found.dedup();
        if !found.is_empty() {
            return Ok(found);
        }
        Err(match edited.fault_of(name) {
            Some(error) => error.cause,
            None => format!(
                "it is like none of the captured shaders\n  \
                 check its defines, or give it the name of one: {}",
                listed(self.build.shaders.keys())
            ),
        })
    }
}
