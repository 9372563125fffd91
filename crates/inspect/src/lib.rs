//! Looks inside a call by interpreting its shaders: counts its work, and finds stray accesses, races,
//! other undefined behaviour, and lines that no input reaches.
//!
//! A shader becomes SPIR-V, which `shader_bench_spirv` turns into a graph as a compiler would.
//! A `Kernel` holds the part of the graph that decides addresses and branches, and a `Machine` runs
//! that in groups of 32 lanes. No GPU and no clock has a say, so the results are the same everywhere.
//! What looks wrong in that run goes to `trials`, which find out whether it matters.

mod bare;
mod block_coverage;
mod cost;
mod counting;
mod coverage;
mod declarations;
mod draws;
mod faults;
mod footprint;
mod grid;
mod hearing;
mod inspection;
mod inspector;
mod joining;
mod kernel;
mod lanes;
mod machine;
mod obstacle;
mod passes;
mod pressure;
mod prices;
mod raster;
pub mod rehearsal;
mod resources;
mod sample;
mod schedule;
mod section;
mod shader;
mod slice;
mod stalls;
mod surface;
mod trace;
mod trials;
mod trust;
mod wait;

pub use bare::BareDispatch;
pub use cost::nanoseconds;
pub use counting::StepWork;
pub use inspection::{Inspection, Judgement, Loads};
pub use inspector::{DecidingMemory, Inspector};
pub use kernel::Scope;
pub use obstacle::Obstacle;
pub use passes::{Budget, Purpose, SubgroupSizes, Unrollings};
pub use resources::{Device, NoDevice};
pub use sample::Spot;
pub use trace::{
    Location, Operations, Origin, Part, Parting, Rounding, Store, Stores, Tracer, interpret,
};
