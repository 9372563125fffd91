//! What reflection finds in one entry point, whatever its language.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use shader_bench_record::Artifact;

use crate::feature::Feature;
use crate::pipeline::{Interpolation, PipelineMode};

pub(crate) const MAX_TYPE_DEPTH: u32 = 32;
pub(crate) const TOO_DEEP: &str = "its type is nested deeper than the limit of 32";
pub(crate) const UNBINDABLE: &str = "only single buffers, textures and samplers can be bound";

/// One entry point of one shader, with its overrides applied.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Program {
    /// The file as messages name it, such as `candidate/saxpy.wgsl`. Never an absolute path.
    pub label: String,
    /// The file's name, entry point, hash, instruction counts and workgroup size.
    pub artifact: Artifact,
    /// The size of the file.
    pub file_bytes: u64,
    pub stage: Stage,
    pub module: Module,
    /// Every bound variable that the file declares, by group and binding.
    pub variables: Vec<Variable>,
    /// The immediates (push constants) that the entry point uses.
    pub immediates: Option<Type>,
    /// The locations that a vertex or fragment shader reads, and those that it writes.
    pub inputs: Vec<Location>,
    pub outputs: Vec<Location>,
    /// Whether it reads any input of its stage, built-in ones included.
    pub reads_inputs: bool,
    pub writes_depth: bool,
    pub modes: Vec<PipelineMode>,
    /// The group and binding of each texture that is sampled, and those of its sampler.
    pub samplings: Vec<[(u32, u32); 2]>,
    /// Only planning reads them, and JSON cannot hold one that is infinite.
    #[serde(skip)]
    pub(crate) constants: BTreeMap<String, f64>,
    /// Overrides, or specialisation constants.
    pub overrides: Vec<Override>,
    pub features: Vec<Feature>,
    /// Whether the file has a loop anywhere.
    pub has_loops: bool,
    /// WGSL as the user wrote it, where `module` has another text.
    pub written: Option<Arc<str>>,
    /// Whether naga refused the WGSL, so that `module` has only its declarations.
    pub is_outline: bool,
}

impl Program {
    pub fn is_spirv(&self) -> bool {
        matches!(self.module, Module::Spirv(_))
    }

    /// The names, and the ids in decimal, that an override may be given by.
    pub fn overridable(&self) -> impl Iterator<Item = String> {
        self.overrides.iter().flat_map(Override::keys)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Override {
    pub id: Option<u32>,
    /// None where the compiler dropped names; several where SPIR-V constants share the id.
    pub names: Vec<String>,
}

impl Override {
    /// The id in decimal, if there is one, and then the names.
    pub fn keys(&self) -> impl Iterator<Item = String> + use<> {
        self.id.map(|id| id.to_string()).into_iter().chain(self.names.clone())
    }
}

/// One scalar or vector of a stage's inputs or outputs.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Location {
    pub location: u32,
    pub name: Option<String>,
    pub scalar: Scalar,
    pub components: u32,
    pub interpolation: Interpolation,
    /// The location whose values it carries. Planning changes it where a build has moved a location.
    pub stands_for: u32,
    /// False for what a SPIR-V entry point only declares.
    pub used: bool,
    /// Whether it is the second colour of dual-source blending.
    pub is_second_source: bool,
}

/// What goes to wgpu.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Module {
    /// With the pipeline constants, keyed as wgpu expects them.
    Wgsl { source: Arc<str>, overrides: Vec<(String, f64)> },
    /// The file's words, with the values of specialisation constants. Combined image samplers are
    /// split, and a vertex shader negates y, which undoes wgpu's flip of the viewport.
    Spirv(Arc<[u32]>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Stage {
    Compute,
    Vertex,
    Fragment,
}

impl std::fmt::Display for Stage {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Variable {
    /// Null where the compiler dropped it, or a block has no instance name.
    pub name: Option<String>,
    pub group: u32,
    pub binding: u32,
    /// Whether the entry point or a function that it calls refers to the variable.
    pub used: bool,
    /// What the code is seen to do with a buffer, whatever it is declared to allow.
    pub access: Access,
    /// False where a pointer to it is passed on, so that the code may do more than was seen.
    pub is_traced: bool,
    pub slot: Slot,
}

/// What a variable is bound to.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Slot {
    Uniform(Type),
    Storage {
        ty: Type,
        writable: bool,
    },
    Texture {
        texel: Texel,
        dimension: Dimension,
        multisampled: bool,
    },
    StorageTexture {
        /// Its WGSL name, such as `rgba8unorm`. SPIR-V may leave it open.
        format: Option<String>,
        texel: Texel,
        dimension: Dimension,
        access: Access,
        is_atomic: bool,
    },
    Sampler {
        compares: bool,
        /// For the half of a combined image sampler, the binding of its texture.
        combined: Option<u32>,
    },
}

impl Slot {
    /// What a texture holds, and how it is seen.
    pub fn texture(&self) -> Option<(Texel, Dimension)> {
        match *self {
            Self::Texture { texel, dimension, .. }
            | Self::StorageTexture { texel, dimension, .. } => Some((texel, dimension)),
            _ => None,
        }
    }

    /// Whether it is the sampler of what the file declares as a combined image sampler.
    pub fn is_combined(&self) -> bool {
        matches!(self, Self::Sampler { combined: Some(_), .. })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Texel {
    Float,
    Sint,
    Uint,
    /// A float that WGSL declares as a depth, or that SPIR-V compares as one.
    Depth,
}

/// How a shader sees a texture.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Dimension {
    D1,
    D2,
    D2Array,
    Cube,
    CubeArray,
    D3,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Access {
    Read,
    Write,
    ReadWrite,
}

impl Access {
    pub(crate) fn new(reads: bool, writes: bool) -> Self {
        match (reads, writes) {
            (true, true) => Self::ReadWrite,
            (_, false) => Self::Read,
            (false, true) => Self::Write,
        }
    }
}

/// A host-shareable type with its layout in bytes. An atomic is its scalar.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Type {
    Scalar(Scalar),
    Vector {
        scalar: Scalar,
        length: u32,
    },
    /// Element `[column][row]` lies at `column * column_stride + row * row_stride`.
    Matrix {
        scalar: Scalar,
        columns: u32,
        rows: u32,
        column_stride: u64,
        row_stride: u64,
    },
    /// A runtime-sized array has no length.
    Array {
        element: Box<Type>,
        length: Option<u64>,
        stride: u64,
    },
    /// `size` includes trailing padding, and counts one element of a runtime-sized array.
    Struct {
        members: Vec<StructMember>,
        size: u64,
    },
}

impl Type {
    /// Structs that each hold the one before twice would otherwise double without end.
    pub(crate) fn structure(members: Vec<StructMember>, size: u64) -> Result<Self, &'static str> {
        let ty = Self::Struct { members, size };
        if ty.leaves() > 16_384 {
            return Err("its type has more members than the limit of 16,384");
        }
        Ok(ty)
    }

    fn leaves(&self) -> usize {
        match self {
            Self::Array { element, .. } => element.leaves(),
            Self::Struct { members, .. } => members.iter().map(|member| member.ty.leaves()).sum(),
            _ => 1,
        }
    }

    /// Bytes from the start to the end, counting one element of a runtime-sized array.
    pub fn size(&self) -> u64 {
        match *self {
            Self::Scalar(scalar) => scalar.bytes(),
            Self::Vector { scalar, length } => scalar.bytes() * u64::from(length),
            Self::Matrix { columns, rows, column_stride, row_stride, .. } => {
                (u64::from(columns) * column_stride).max(u64::from(rows) * row_stride)
            }
            Self::Array { length, stride, .. } => stride.saturating_mul(length.unwrap_or(1)),
            Self::Struct { size, .. } => size,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct StructMember {
    pub name: Option<String>,
    pub offset: u64,
    pub ty: Type,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Scalar {
    U8,
    I8,
    U16,
    I16,
    U32,
    I32,
    U64,
    I64,
    F16,
    F32,
    F64,
}

impl Scalar {
    pub fn bytes(self) -> u64 {
        match self {
            Self::U8 | Self::I8 => 1,
            Self::U16 | Self::I16 | Self::F16 => 2,
            Self::U32 | Self::I32 | Self::F32 => 4,
            Self::U64 | Self::I64 | Self::F64 => 8,
        }
    }
}
