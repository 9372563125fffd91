//! Shaders that are compiled here: GLSL, HLSL, Slang and WESL.
//!
//! The compiler preprocesses every source. What must be known before compiling, such as entry
//! points and included files, is read off its output.

mod branches;
mod command;
mod comments;
pub(crate) mod compilers;
pub(crate) mod dropped;
mod glsl;
mod hlsl;
pub(crate) mod interface;
pub(crate) mod kind;
mod liveness;
pub(crate) mod make;
mod paths;
pub(crate) mod reading;
pub(crate) mod text;
mod tokens;
pub(crate) mod unit;
mod wesl;
mod wesl_conditions;
