//! Workload files, and what they become for one build: a plan, its data and its checks.
//!
//! A [`Workload`] expands to [`Case`]s. A case and two builds resolve to a [`Plan`] each, which is
//! cheap. [`Data`] then makes the inputs, and a [`Judge`] checks what comes back. No GPU is involved.

mod case;
mod check;
mod column;
mod data;
mod files;
mod fill;
mod format;
mod formula;
mod host;
mod init;
mod layout;
mod lint;
mod number;
mod plan;
mod resolve;
mod scope;
mod workload;

pub use case::{Case, MAX_CASES};
pub use check::{Finding, Judge, Poison, Rejection};
pub use data::{Bytes, Data, Runnable};
pub use files::MAX_DATA_BYTES;
pub use format::{PlanSpec, WorkloadFile};
pub use host::HostInputs;
pub use init::starter;
pub use plan::{
    Binding, Draw, Filter, Groups, Plan, Resource, ResourceId, Role, Shape, Step, Wrap,
};
pub use resolve::{MAX_STEPS, Plans, Unbuilt};
pub use shader_bench_builds::document::{At, Document, InputError, choices};
pub use workload::{Source, Workload};
