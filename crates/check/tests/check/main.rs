//! The checker on real plans, with kernels that are Rust closures.

mod blame;
mod leftovers;
mod strength;
mod support;
mod tolerance;
