//! From workload files and shaders to plans, with no GPU.

mod constants;
mod layouts;
mod members;
mod support;
mod variables;
