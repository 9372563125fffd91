//! The built-in suites: workload files, WGSL kernels and CPU references, one folder a suite.

#[path = "arithmetic/reference.rs"]
mod arithmetic;
#[path = "atomics/reference.rs"]
mod atomics;
#[path = "collection/reference.rs"]
mod collection;
mod columns;
#[path = "draw/reference.rs"]
mod draw;
#[path = "image/reference.rs"]
mod image;
#[path = "memory/reference.rs"]
mod memory;
#[path = "particle/reference.rs"]
mod particle;
#[path = "reduction/reference.rs"]
mod reduction;
#[path = "submission/reference.rs"]
mod submission;
#[path = "workgroup/reference.rs"]
mod workgroup;

use include_dir::{Dir, include_dir};

use crate::columns::outputs;
pub use crate::columns::{Column, Columns, Inputs, Reference};

static SUITES: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR");

fn files(extension: &str) -> impl Iterator<Item = (&'static str, &'static str)> {
    SUITES.dirs().flat_map(Dir::files).filter_map(move |file| {
        Some((file.path().to_str()?.strip_suffix(extension)?, file.contents_utf8()?))
    })
}

/// The name (`memory/stride-17`) and the text of each workload file.
pub fn workloads() -> impl Iterator<Item = (&'static str, &'static str)> {
    files(".toml")
}

/// The name (`stride`) and the WGSL of each kernel.
pub fn kernels() -> impl Iterator<Item = (&'static str, &'static str)> {
    files(".wgsl").filter_map(|(path, text)| Some((path.rsplit('/').next()?, text)))
}

/// Every CPU reference, by the name that `reference = { builtin = "…" }` gives.
pub fn references() -> impl Iterator<Item = (&'static str, Reference)> {
    [
        arithmetic::ALL,
        atomics::ALL,
        collection::ALL,
        draw::ALL,
        image::ALL,
        memory::ALL,
        particle::ALL,
        reduction::ALL,
        submission::ALL,
        workgroup::ALL,
    ]
    .into_iter()
    .flatten()
    .copied()
}
