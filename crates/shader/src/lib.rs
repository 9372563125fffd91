//! One shader module, in WGSL or SPIR-V: reflects it and applies its overrides.
//!
//! Everything here is a pure function of the module's bytes.

mod entry;
mod error;
mod feature;
mod file;
pub mod flow;
mod likeness;
mod moves;
mod pipeline;
mod program;
mod reflect;
mod spirv;
mod stand_in;
mod wgsl;

pub use entry::Entry;
pub use error::{Blame, ShaderError};
pub use feature::Feature;
pub use file::{MAX_SHADER_BYTES, STACK_BYTES, ShaderFile, WgslRules, sha256};
pub use likeness::Likeness;
pub use moves::Moves;
pub use pipeline::{Interpolation, InterpolationKind, PipelineMode, Sampling};
pub use program::{
    Access, Dimension, Location, Module, Override, Program, Scalar, Slot, Stage, StructMember,
    Texel, Type, Variable,
};
pub use stand_in::{Screen, StandIn};
pub use wgsl::external::with_pictures_for_videos;
pub use wgsl::lower::wgsl_to_spirv;
