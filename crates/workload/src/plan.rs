//! What one build does in one call of one case, as plain data for the runner.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use shader_bench_record::RuntimeChecks;
use shader_bench_shader::{Program, Slot};

use crate::binding::Binding;
use crate::draw::{Draw, RenderPass};
use crate::fill::Fill;
use crate::layout::Layout;
use crate::resource_id::{PerResource, ResourceId};
use crate::state::Sampler;
use crate::texture::Texture;
use crate::transfer::{Extent, Transfer};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Plan {
    /// Only what this build needs: what its steps use, and every output.
    pub resources: PerResource<Resource>,
    /// Each distinct entry point, once.
    pub programs: Vec<Arc<Program>>,
    /// Loops and repeats are written out.
    pub steps: Vec<Step>,
    /// Facts for the record, such as a name that was taken for another.
    pub notes: Vec<String>,
    /// What wgpu injects into this build's WGSL.
    pub runtime_checks: RuntimeChecks,
    /// Of the build's own `WORKLOAD.plan.toml`, if it has one.
    pub plan_sha256: Option<String>,
}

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
    Texture(Texture),
    Sampler(Sampler),
}

impl Shape {
    /// The size of the contents on the host.
    pub fn bytes(&self) -> u64 {
        match self {
            Self::Buffer { bytes } => *bytes,
            Self::Texture(texture) => texture.bytes(),
            Self::Sampler(_) => 0,
        }
    }

    pub fn texture(&self) -> Option<&Texture> {
        if let Self::Texture(texture) = self { Some(texture) } else { None }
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
    /// Starts as zeros, and is never checked. A sampler counts as scratch.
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

    /// Whether each timed call is meant to start from what the last one left.
    pub fn is_carried(self) -> bool {
        matches!(self, Self::InPlace { restore: false } | Self::State { restore: false })
    }

    /// Whether the workload asks for the contents to be put back before each call.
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
    Draw(Box<Draw>),
    /// A copy or a clear.
    Copy(Transfer),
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
        self.resources.with_ids().find(|(_, resource)| resource.name == name)
    }

    /// The first resource of one of the workload's buffers or textures.
    pub(crate) fn first_of(&self, item: &str) -> Option<&Resource> {
        self.resources
            .iter()
            .filter(|resource| resource.name.starts_with(item))
            .find(|resource| resource.item() == item)
    }

    /// Of a resource that a draw has as a target.
    pub fn texture(&self, target: ResourceId) -> &Texture {
        self.resources[target].shape.texture().expect("a target is a texture")
    }

    /// The width and height of a render pass's targets.
    pub fn extent(&self, pass: &RenderPass) -> [u32; 2] {
        let size =
            pass.images().next().map(|image| self.texture(image.resource).size_at(image.level));
        size.map_or([0; 2], |[width, height, _]| [width, height])
    }

    /// The pixels of all render passes, if the call ends in one.
    pub(crate) fn pixels(&self) -> Option<u64> {
        let pixels = |step: &Step| {
            let [width, height] = self.extent(&step.draw().filter(|draw| !draw.continues)?.pass);
            Some(u64::from(width) * u64::from(height))
        };
        self.steps.last()?.draw()?;
        Some(self.steps.iter().filter_map(pixels).fold(0, u64::saturating_add))
    }

    /// Each binding of a step, with what its shaders declare there. Of several views of one buffer,
    /// any that writes makes it writable.
    pub fn slots<'a>(&'a self, step: &'a Step) -> impl Iterator<Item = (&'a Binding, &'a Slot)> {
        let programs = step.programs();
        step.bindings().iter().filter_map(move |at| {
            let variables = programs.iter().flat_map(|&index| &self.programs[index].variables);
            let own = variables.filter(|variable| {
                variable.used && (variable.group, variable.binding) == (at.group, at.binding)
            });
            let slots = own.map(|variable| &variable.slot);
            Some((
                at,
                slots.max_by_key(|slot| matches!(slot, Slot::Storage { writable: true, .. }))?,
            ))
        })
    }
}

impl Transfer {
    /// How many bytes it writes.
    pub fn bytes(&self, plan: &Plan) -> u64 {
        match self.extent {
            Extent::Bytes(bytes) => bytes,
            Extent::Texels(size) => {
                let mut shapes = self.resources().map(|id| &plan.resources[id].shape);
                shapes.find_map(|shape| Some(shape.texture()?.bytes_of(size))).unwrap_or(0)
            }
        }
    }
}

impl Resource {
    /// The workload's name for it, which several resources share when a loop varies its value.
    pub fn item(&self) -> &str {
        self.name.split('#').next().unwrap_or(&self.name)
    }
}

impl Step {
    pub fn draw(&self) -> Option<&Draw> {
        if let Self::Draw(draw) = self { Some(draw) } else { None }
    }

    pub(crate) fn bindings_mut(&mut self) -> &mut [Binding] {
        match self {
            Self::Dispatch { bindings, .. } => bindings,
            Self::Draw(draw) => &mut draw.bindings,
            Self::Copy { .. } => &mut [],
        }
    }

    pub fn bindings(&self) -> &[Binding] {
        match self {
            Self::Dispatch { bindings, .. } => bindings,
            Self::Draw(draw) => &draw.bindings,
            Self::Copy { .. } => &[],
        }
    }

    /// Indexes into [`Plan::programs`]; a vertex shader comes first.
    pub fn programs(&self) -> Vec<usize> {
        match self {
            Self::Dispatch { program, .. } => vec![*program],
            Self::Draw(draw) => draw.vertex.into_iter().chain(draw.fragment).collect(),
            Self::Copy { .. } => Vec::new(),
        }
    }

    /// Everything that the step touches.
    pub fn resources(&self) -> Vec<ResourceId> {
        let unbound = match *self {
            Self::Dispatch { groups: Groups::Indirect { resource, .. }, .. } => vec![resource],
            Self::Dispatch { .. } => Vec::new(),
            Self::Draw(ref draw) => {
                draw.pass.images().map(|image| image.resource).chain(draw.buffers()).collect()
            }
            Self::Copy(transfer) => transfer.resources().collect(),
        };
        self.bindings().iter().map(|binding| binding.resource).chain(unbound).collect()
    }
}
