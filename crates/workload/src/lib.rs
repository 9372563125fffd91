//! Workload files, and what they become for each build: a plan, its data and its checks.
//!
//! A [`Workload`] expands to [`CaseSpec`]s. A [`Planner`] resolves each, for any number of builds,
//! to a [`CasePlan`], which is plain data. [`Data`] then makes the inputs. No GPU is involved.

mod adjust;
mod case;
mod case_plan;
mod checks;
mod column;
mod data;
pub mod files;
mod fill;
mod format;
mod formula;
mod guess;
mod host;
mod layout;
mod lint;
mod no_verdict;
mod number;
mod plan;
pub mod pooled;
mod resolve;
mod scope;
mod sweep;
mod workload;

pub use adjust::{Adjustments, Setting, parse_size};
pub use case::CaseSpec;
pub use case_plan::CasePlan;
pub use checks::{CheckSpec, OutputSpec};
pub use column::{CHUNK, Column};
pub use data::{Bytes, Data, FillError};
pub use files::MAX_DATA_BYTES;
pub use fill::Stream;
pub use format::{Filter, Packing, PlanSpec, ReferenceSpec, ToleranceSpec, WorkloadFile, Wrap};
pub use guess::starter;
pub use host::HostInputs;
pub use layout::{Field, Layout, Rows, join};
pub use no_verdict::{Cause, NoVerdict};
pub use number::Number;
pub use plan::{Binding, Draw, Groups, Plan, Resource, ResourceId, Role, Shape, Step};
pub use resolve::{MAX_STEPS, Planner};
pub use shader_bench_builds::document::{At, Document, InputError, choices};
pub use sweep::MAX_CASES;
pub use workload::{Source, Workload};
