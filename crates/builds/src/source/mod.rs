//! Shaders that are compiled here: GLSL, HLSL, Slang and WESL.

mod compilers;
mod glsl;
mod hlsl;
mod job;
pub(crate) mod kind;
pub(crate) mod make;
pub(crate) mod text;
mod wesl;

pub(crate) use compilers::Compiler;
