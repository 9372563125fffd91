//! One draw of a plan.

use serde::{Deserialize, Serialize};
use shader_bench_shader::Screen;
use wgpu_types::VertexFormat;

use crate::binding::Binding;
use crate::resource_id::ResourceId;
use crate::state::{Blend, Compare, Cull, DepthBias, Stencil, StepMode, Topology, Winding};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Draw {
    /// Null for a full-screen triangle, which supplies whatever the fragment shader reads.
    pub vertex: Option<usize>,
    /// Null where the colour targets, if there are any, show what the vertex shader writes.
    pub fragment: Option<usize>,
    pub bindings: Vec<Binding>,
    pub immediates: Vec<u8>,
    pub pass: RenderPass,
    /// Whether it is in the render pass of the step before it, and so clears nothing.
    pub continues: bool,
    pub state: DrawState,
    pub vertex_buffers: Vec<VertexBuffer>,
    pub indices: Option<Indices>,
    pub count: DrawCount,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct RenderPass {
    /// By location.
    pub colours: Vec<Option<Target>>,
    pub depth: Option<Target>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Target {
    pub image: Image,
    /// The channels, or a depth and a stencil value. Null keeps the contents.
    pub clear: Option<[f64; 4]>,
    pub resolve: Option<Image>,
}

/// One layer, or one slice of a volume, at one level.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Image {
    pub resource: ResourceId,
    pub level: u32,
    pub layer: u32,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct DrawState {
    pub topology: Topology,
    pub cull: Cull,
    pub front: Winding,
    /// By location. Targets past its end are not blended.
    pub blends: Vec<Option<Blend>>,
    pub depth_compare: Compare,
    pub depth_write: bool,
    pub depth_bias: DepthBias,
    pub stencil: Option<Stencil>,
    pub blend_constant: [f32; 4],
    /// By location, a bit for each channel that is left as it is, from red up.
    pub masked: Vec<u32>,
    pub sample_mask: Option<u32>,
    pub alpha_to_coverage: bool,
    /// Null for the whole target.
    pub viewport: Option<[f32; 6]>,
    pub scissor: Option<[u32; 4]>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_slanted: bool,
}

impl DrawState {
    /// For a draw without a vertex shader.
    pub fn screen(&self) -> Screen {
        if self.is_slanted { Screen::Slanted } else { Screen::Flat }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct VertexBuffer {
    pub resource: ResourceId,
    /// The buffer whose `attributes` these are. After a swap, the resource is another.
    pub(crate) item: String,
    /// Whether the draw states the rest, and not that buffer.
    pub(crate) is_stated: bool,
    /// Where the first element lies.
    pub offset: u64,
    pub stride: u64,
    /// From an element's start to the end of its last attribute.
    pub(crate) element_bytes: u64,
    pub step: StepMode,
    pub attributes: Vec<Attribute>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Attribute {
    pub location: u32,
    pub format: VertexFormat,
    pub offset: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Indices {
    pub resource: ResourceId,
    /// Whether they have 16 bits, and not 32.
    pub are_short: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum DrawCount {
    /// With indices, `first` and `vertices` count those.
    Direct {
        first: u32,
        vertices: u32,
        base_vertex: u32,
        first_instance: u32,
        instances: u32,
    },
    Indirect {
        resource: ResourceId,
        offset: u64,
    },
}

impl RenderPass {
    /// The colour targets, and then the depth.
    pub fn targets(&self) -> impl Iterator<Item = &Target> {
        self.colours.iter().flatten().chain(&self.depth)
    }

    /// The targets, and what they are resolved to.
    pub fn images(&self) -> impl Iterator<Item = Image> {
        self.targets().flat_map(|target| [Some(target.image), target.resolve]).flatten()
    }
}

impl Draw {
    /// The one step of a render pass that only clears and resolves its targets.
    pub(crate) fn empty() -> Self {
        Self {
            vertex: None,
            fragment: None,
            bindings: Vec::new(),
            immediates: Vec::new(),
            pass: RenderPass::default(),
            continues: false,
            state: DrawState::default(),
            vertex_buffers: Vec::new(),
            indices: None,
            count: DrawCount::Direct {
                first: 0,
                vertices: 0,
                base_vertex: 0,
                first_instance: 0,
                instances: 0,
            },
        }
    }

    /// Whether it runs no shader, so that its render pass only clears and resolves.
    pub fn is_empty(&self) -> bool {
        self.vertex.is_none() && self.fragment.is_none()
    }

    /// The buffers that it reads other than through a binding.
    pub fn buffers(&self) -> impl Iterator<Item = ResourceId> {
        let indirect = match self.count {
            DrawCount::Indirect { resource, .. } => Some(resource),
            DrawCount::Direct { .. } => None,
        };
        let vertices = self.vertex_buffers.iter().map(|buffer| buffer.resource);
        vertices.chain(self.indices.map(|indices| indices.resource)).chain(indirect)
    }
}
