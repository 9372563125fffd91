//! What one build does in one call of one case, as plain data for the runner.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use shader_bench_record::RuntimeChecks;
use shader_bench_shader::Program;

use crate::fill::Fill;
use crate::format::{Filter, Wrap};
use crate::layout::Layout;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Plan {
    /// Only what this build needs: what its steps use, and every output.
    pub resources: Vec<Resource>,
    /// Each distinct entry point, once.
    pub programs: Vec<Arc<Program>>,
    /// Loops and repeats are written out.
    pub steps: Vec<Step>,
    /// Facts for the record, such as a thread count that was rounded up.
    pub notes: Vec<String>,
    /// What wgpu injects into this build's WGSL.
    pub runtime_checks: RuntimeChecks,
    /// Of the build's own `WORKLOAD.plan.toml`, if it has one.
    pub plan_sha256: Option<String>,
}

/// An index into [`Plan::resources`].
pub type ResourceId = usize;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Resource {
    /// Unique in its plan, and the same in all builds' plans for the same workload buffer.
    pub name: String,
    pub shape: Shape,
    pub role: Role,
    /// Empty for scratch.
    pub layout: Layout,
    /// One for each field of the layout; none for an output that starts as poison.
    pub(crate) fills: Vec<Fill>,
    /// The same for each set under `[inputs]` that changes this resource.
    pub(crate) further_fills: BTreeMap<String, Vec<Fill>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Shape {
    /// `bytes` is the size to bind: above zero, and a multiple of four.
    Buffer {
        bytes: u64,
    },
    /// The format has its WGSL name. On the host, rows follow each other without padding.
    Texture {
        width: u32,
        height: u32,
        format: String,
        texel_bytes: u32,
    },
    Sampler {
        filter: Filter,
        wrap: Wrap,
    },
}

impl Shape {
    /// The size of the contents on the host.
    pub fn bytes(&self) -> u64 {
        match *self {
            Self::Buffer { bytes } => bytes,
            Self::Texture { width, height, texel_bytes, .. } => {
                (u64::from(width) * u64::from(height)).saturating_mul(texel_bytes.into())
            }
            Self::Sampler { .. } => 0,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Role {
    /// Filled, and must come back unchanged.
    Input,
    /// Starts as poison, and is checked.
    Output,
    /// Filled, changed by a call, and checked. With `restore`, filled again before each call.
    InPlace { restore: bool },
    /// Like `InPlace`, but never checked.
    State { restore: bool },
    /// Starts as zeros and keeps what earlier calls left. A sampler counts as scratch.
    Scratch,
}

impl Role {
    /// Whether the host supplies the contents.
    pub fn is_filled(self) -> bool {
        matches!(self, Self::Input | Self::InPlace { .. } | Self::State { .. })
    }

    pub fn is_checked(self) -> bool {
        matches!(self, Self::Output | Self::InPlace { .. })
    }

    /// Whether the contents are put back before each timed call.
    pub fn is_restored(self) -> bool {
        matches!(self, Self::InPlace { restore: true } | Self::State { restore: true })
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Step {
    Dispatch {
        program: usize,
        bindings: Vec<Binding>,
        immediates: Vec<u8>,
        groups: Groups,
    },
    Draw(Draw),
    /// Copies the first `bytes` of one buffer to the start of another.
    Copy {
        from: ResourceId,
        to: ResourceId,
        bytes: u64,
    },
}

/// A triangle list, drawn to a target that is cleared to transparent black first.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Draw {
    /// Null for a full-screen triangle, which gives `@location(0) uv: vec2f`, from the top left.
    pub vertex: Option<usize>,
    pub fragment: usize,
    pub bindings: Vec<Binding>,
    pub immediates: Vec<u8>,
    pub target: ResourceId,
    pub vertices: u32,
    pub instances: u32,
}

/// One used variable of a step's programs, and what it is bound to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Binding {
    pub group: u32,
    pub binding: u32,
    pub resource: ResourceId,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Groups {
    /// Not yet held against the adapter's limits.
    Direct([u64; 3]),
    Indirect {
        resource: ResourceId,
        offset: u64,
    },
}

impl Plan {
    pub fn find(&self, name: &str) -> Option<(ResourceId, &Resource)> {
        self.resources.iter().enumerate().find(|(_, resource)| resource.name == name)
    }
}

impl Resource {
    /// The workload's name for it, which several resources share when a loop varies its value.
    pub fn item(&self) -> &str {
        self.name.split('#').next().unwrap_or(&self.name)
    }
}

impl Step {
    pub fn bindings(&self) -> &[Binding] {
        match self {
            Self::Dispatch { bindings, .. } | Self::Draw(Draw { bindings, .. }) => bindings,
            Self::Copy { .. } => &[],
        }
    }

    /// Indexes into [`Plan::programs`]; a vertex shader comes first.
    pub fn programs(&self) -> Vec<usize> {
        match self {
            Self::Dispatch { program, .. } => vec![*program],
            Self::Draw(draw) => draw.vertex.into_iter().chain([draw.fragment]).collect(),
            Self::Copy { .. } => Vec::new(),
        }
    }

    /// Everything that the step touches.
    pub fn resources(&self) -> Vec<ResourceId> {
        let unbound = match *self {
            Self::Dispatch { groups: Groups::Indirect { resource, .. }, .. } => vec![resource],
            Self::Dispatch { .. } => Vec::new(),
            Self::Draw(ref draw) => vec![draw.target],
            Self::Copy { from, to, .. } => vec![from, to],
        };
        self.bindings().iter().map(|binding| binding.resource).chain(unbound).collect()
    }
}
