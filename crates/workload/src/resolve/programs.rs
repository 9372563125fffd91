//! A build's programs, and the overrides and constants that a compiler renamed or folded away.

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use shader_bench_builds::{Build, Unnumbered, Variant};
use shader_bench_shader::{Entry, Moves, Override, Program, ShaderError, Stage};

use super::linking::Unlinked;
use super::stems::stem;

/// A shader, an entry point, and the bits of the value of each override.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct ProgramKey {
    pub shader: String,
    pub variant: Variant,
    pub stage: Stage,
    pub entry: Option<String>,
    pub overrides: BTreeMap<String, u64>,
    pub moves: Moves,
}

type Reflection = Result<Arc<Program>, ShaderError>;

/// Reflects each entry point of a build once, however many cases use it.
pub(super) struct Reflector<'a> {
    pub build: &'a Build,
    done: RefCell<HashMap<ProgramKey, Reflection>>,
}

impl<'a> Reflector<'a> {
    pub fn new(build: &'a Build) -> Self {
        Self { build, done: RefCell::default() }
    }

    /// None if the build lacks the shader.
    pub fn reflect(&self, key: &ProgramKey) -> Option<Reflection> {
        if let Some(known) = self.done.borrow().get(key) {
            return Some(known.clone());
        }
        let values = key.overrides.iter();
        let overrides = &values.map(|(name, &bits)| (name.clone(), f64::from_bits(bits))).collect();
        let entry = Entry { stage: key.stage, name: key.entry.as_deref(), overrides };
        let module = self.build.module(&key.shader, &key.variant, entry)?;
        let reflected =
            module.and_then(|module| module.reflect_moved(entry, &key.moves)).map(Arc::new);
        self.done.borrow_mut().insert(key.clone(), reflected.clone());
        Some(reflected)
    }

    /// Empty unless the program was compiled here.
    pub fn unnumbered(&self, key: &ProgramKey) -> Unnumbered {
        let entry =
            Entry { stage: key.stage, name: key.entry.as_deref(), overrides: &BTreeMap::new() };
        let made = self.build.made.get(&key.shader);
        let part = made.and_then(|made| made.part(&key.variant, entry)?.ok());
        part.map(|part| part.unnumbered.clone()).unwrap_or_default()
    }

    /// None unless the stage was compiled here, and is sound.
    pub fn unlinked(
        &self,
        (shader, stage, name): (&str, Stage, Option<&str>),
        variant: &Variant,
    ) -> Option<Unlinked<'a>> {
        let entry = Entry { stage, name, overrides: &BTreeMap::new() };
        let part = self.build.made.get(shader)?.part(variant, entry)?.ok()?;
        let key = ProgramKey {
            shader: shader.to_owned(),
            variant: variant.clone(),
            stage,
            entry: name.map(str::to_owned),
            overrides: BTreeMap::new(),
            moves: Moves::default(),
        };
        Some(Unlinked { program: self.reflect(&key)?.ok()?, unnumbered: &part.unnumbered })
    }
}

pub(super) fn has_override(program: &Program, key: &str) -> bool {
    program.overridable().any(|own| own == key)
}

/// The key in `program` of the override that `guide` calls `key`: one with a decorated name, or
/// with no name and the same id.
pub(super) fn counterpart(key: &str, program: &Program, guide: &Program) -> Option<String> {
    let theirs = guide.overrides.iter().find(|constant| constant.keys().any(|own| own == key))?;
    let is_decorated = |own: &String| {
        !has_override(guide, own)
            && theirs.names.iter().any(|other| stem(own) == *other || stem(other) == *own)
    };
    let is_twin = |own: &&Override| match own.names.is_empty() {
        true => own.id == theirs.id,
        false => own.names.iter().any(is_decorated),
    };
    match Vec::from_iter(program.overrides.iter().filter(is_twin))[..] {
        [only] => only.keys().last(),
        _ => None,
    }
}

pub(super) fn workgroup_size(program: &Program) -> [u32; 3] {
    program.artifact.code.workgroup_size.unwrap_or([1; 3])
}

/// The value that a name has in this build's shader.
pub(super) fn own_value(name: &str, program: &Program, guide: Option<&Program>) -> Option<f64> {
    let axis = ["workgroup_x", "workgroup_y", "workgroup_z"].iter().position(|axis| *axis == name);
    axis.map(|axis| workgroup_size(program)[axis].into())
        .or_else(|| program.constant(name))
        .or_else(|| program.constant(&counterpart(name, program, guide?)?))
}

/// The guide's value of a constant that this build's compiler folded away. Another workgroup size
/// shows that the source's constants differ, and then nothing can stand in for them.
pub(super) fn borrowed_value(name: &str, program: &Program, guide: &Program) -> Option<f64> {
    guide.constant(name).filter(|_| workgroup_size(program) == workgroup_size(guide))
}
