//! From workload files and shaders to plans, with no GPU.

mod adjustments;
mod builds;
mod constants;
mod draws;
mod files;
mod layouts;
mod members;
mod mistakes;
mod passes;
mod support;
mod sweeps;
mod variables;
