//! A compute pipeline of the program, and what it does with its bindings.

use std::collections::BTreeMap;

use shader_bench_layer::protocol::Pipeline;
use shader_bench_shader::{Access, Entry, Program, ShaderFile, Slot, Stage, Type, Variable};
use shader_bench_workload::Layout;

/// A shader with its entry point and its specialisation constants.
pub(super) struct Kernel {
    /// An index into the ledger's shaders.
    pub shader: usize,
    /// The program's name for the pipeline, or else empty.
    pub name: String,
    pub subgroup_size: Option<u32>,
    /// Or else why it cannot be replayed.
    pub code: Result<Code, String>,
}

pub(super) struct Code {
    pub program: Program,
    /// By id.
    pub overrides: BTreeMap<String, f64>,
    /// In the order of a dispatch's `bound`.
    pub bindings: Vec<Binding>,
}

/// The variables in use at one set and binding. Several are views of one buffer.
pub(super) struct Binding(pub Vec<Variable>);

fn access_of(variable: &Variable) -> Access {
    match variable.slot {
        Slot::StorageTexture { access, .. } => access,
        Slot::Storage { .. } if variable.is_traced => variable.access,
        Slot::Storage { writable: true, .. } => Access::ReadWrite,
        _ => Access::Read,
    }
}

fn type_of(variable: &Variable) -> Option<&Type> {
    match &variable.slot {
        Slot::Uniform(ty) | Slot::Storage { ty, .. } => Some(ty),
        _ => None,
    }
}

impl Binding {
    pub fn place(&self) -> (u32, u32) {
        (self.0[0].group, self.0[0].binding)
    }

    pub fn is_written(&self) -> bool {
        self.0.iter().any(|variable| access_of(variable) != Access::Read)
    }

    pub fn is_read(&self) -> bool {
        self.0.iter().any(|variable| access_of(variable) != Access::Write)
    }

    pub fn is_storage_buffer(&self) -> bool {
        matches!(self.0[0].slot, Slot::Storage { .. })
    }

    pub fn types(&self) -> impl Iterator<Item = &Type> {
        self.0.iter().filter_map(type_of)
    }

    pub fn written_types(&self) -> impl Iterator<Item = &Type> {
        self.0.iter().filter(|variable| access_of(variable) != Access::Read).filter_map(type_of)
    }

    /// The bytes that the shader can reach, unless that depends on the range that is bound.
    pub fn reach(&self) -> Option<u64> {
        let fixed = |ty: &Type| (!Layout::of(ty).1).then(|| ty.size());
        self.types().try_fold(0, |most, ty| Some(fixed(ty)?.max(most)))
    }
}

impl Code {
    pub fn new(file: &ShaderFile, pipeline: &Pipeline) -> Result<Self, String> {
        let overrides = file.override_values(&pipeline.constants).map_err(|error| error.cause)?;
        let entry =
            Entry { stage: Stage::Compute, name: Some(&pipeline.entry), overrides: &overrides };
        let program = file.reflect(entry).map_err(|error| error.cause)?;
        let mut by_place = BTreeMap::<_, Vec<_>>::new();
        // The sampler of a combined image sampler is in its texture's descriptor.
        for variable in program.variables.iter().filter(|own| own.used && !own.slot.is_combined()) {
            by_place.entry((variable.group, variable.binding)).or_default().push(variable.clone());
        }
        Ok(Self { program, overrides, bindings: by_place.into_values().map(Binding).collect() })
    }

    /// The push constants that the shader declares, with zeros in their gaps.
    pub fn declared(&self, pushed: &[u8]) -> Vec<u8> {
        let Some(layout) = self.immediates() else { return Vec::new() };
        let mut pushed = pushed.to_vec();
        pushed.resize(layout.bytes as usize, 0);
        let columns = layout.fields.iter().map(|field| layout.unpack(field, &pushed));
        let mut declared = vec![0; pushed.len()];
        layout.pack(&Vec::from_iter(columns), &mut declared, false);
        declared
    }

    pub fn immediates(&self) -> Option<Layout> {
        /// No device has more.
        const MOST_BYTES: u64 = 1 << 16;
        let (mut layout, _) = Layout::of(self.program.immediates.as_ref()?);
        layout.close().ok().filter(|()| layout.bytes <= MOST_BYTES).map(|()| layout)
    }
}
