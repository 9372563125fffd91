//! Workload files, and what they become for each build: a plan, its data and its checks.
//!
//! A [`Workload`] expands to [`CaseSpec`]s. A [`Planner`] resolves each, for any number of builds,
//! to a [`CasePlan`], which is plain data. [`Data`] then makes the inputs. No GPU is involved.

mod adjust;
mod amount;
mod application;
mod attributes;
mod binding;
mod build_id;
mod captured;
mod case;
mod case_plan;
mod checks;
mod codec;
mod column;
mod copy_format;
mod data;
mod defines;
mod draft;
mod draw;
mod draw_format;
pub mod files;
mod fill;
pub mod format;
mod formula;
mod host;
mod layout;
mod leftovers;
mod lint;
mod manifest;
mod no_verdict;
mod number;
mod plan;
pub mod pooled;
mod resolve;
mod resource_id;
mod scope;
mod state;
mod sweep;
mod texture;
mod texture_format;
mod transfer;
mod variants;
mod variation;
mod workload;

pub use crate::build_id::{BuildId, PerBuild};
pub use adjust::{Adjustments, Setting, parse_size};
pub use application::{Application, Applications, Replay, TimedPart};
pub use attributes::vertex_number;
pub use binding::{Binding, Part, View};
pub use captured::fingerprint;
pub use case::CaseSpec;
pub use case_plan::{CasePlan, Effort, Fallback};
pub use checks::{CheckSpec, OutputSpec};
pub use codec::Codec;
pub use column::{CHUNK, Column};
pub use data::{Bytes, Data, FillError};
pub use draft::{Draft, Heading};
pub use draw::{
    Attribute, Draw, DrawCount, DrawState, Image, Indices, RenderPass, Target, VertexBuffer,
};
pub use files::MAX_DATA_BYTES;
pub use fill::Stream;
pub use format::{Packing, PlanSpec, ReferenceSpec, ToleranceSpec, WorkloadFile};
pub use host::HostInputs;
pub use layout::{Field, Layout, Rows, join, variable_names};
pub use manifest::{Captured, LeftOut, Manifest, Outcome, Timed, Use};
pub use no_verdict::{Cause, NoVerdict};
pub use number::Number;
pub use plan::{Groups, Plan, Resource, Role, Shape, Step};
pub use resolve::{MAX_STEPS, Planner};
pub use resource_id::{PerResource, ResourceId};
pub use shader_bench_builds::document::{At, Document, InputError, choices};
pub use state::{
    Blend, BlendFactor, BlendOperation, Compare, Cull, DepthBias, Filter, Sampler, Stencil,
    StencilFace, StencilOperation, StepMode, Topology, Winding, Wrap,
};
pub use sweep::MAX_CASES;
pub use texture::{Texture, TextureKind};
pub use texture_format::Format;
pub use transfer::{Extent, Site, Transfer};
pub use variants::variants;
pub use wgpu_types::VertexFormat;
pub use workload::{Source, Workload};
