//! One shader module, in WGSL or SPIR-V: reflects it and applies its overrides.
//!
//! Everything here is a pure function of the module's bytes.

mod error;
mod file;
mod program;
mod spirv;
mod wgsl;

pub use error::{Blame, ShaderError};
pub use file::{Entry, MAX_SHADER_BYTES, STACK_BYTES, ShaderFile, sha256};
pub use program::{
    Access, Feature, Member, Module, Program, Scalar, Slot, Stage, Texel, Type, Variable,
};
