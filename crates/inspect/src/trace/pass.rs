//! One dispatch or draw, ready to be traced again and again.

use std::sync::Arc;

use shader_bench_workload::{
    self as workload, Binding, Bytes, Draw, Groups, Image, PerResource, Plan, ResourceId, Sampler,
    Shape, Step,
};

use super::code::Code;
use crate::draws;
use crate::grid::{Dispatch, Grid};
use crate::lanes::LANES;
use crate::machine::{Limits, Machine, Memory};
use crate::obstacle::{Obstacle, Result};
use crate::passes::Purpose;
use crate::raster::Fragments;
use crate::resources::{NoDevice, Resources, binding_of};
use crate::sample::place;
use crate::shader::Shader;
use crate::surface::Surface;

/// What each resource holds. Empty for zeros.
pub(super) type Contents = PerResource<Bytes>;

fn with_resources<T>(
    plan: &Plan,
    contents: &Contents,
    function: impl FnOnce(&Resources<'_>) -> T,
) -> T {
    let contents: Vec<_> = contents.with_ids().map(|(id, bytes)| (id, bytes.clone())).collect();
    function(&Resources::new(plan, &contents, &mut NoDevice::default()))
}

pub(super) fn limits(effort: u64) -> Limits {
    Limits { effort, turns: u32::MAX / 2, watched: 0 }
}

/// What a space of a kernel is bound to.
#[derive(Clone, Copy)]
pub(super) enum Bound {
    Buffer { resource: ResourceId, start: u64, bytes: u64 },
    Texture(Surface),
    Other,
}

pub(super) struct Pass {
    /// The index of its step.
    pub step: usize,
    /// The compute or the fragment shader.
    pub program: usize,
    pub grid: Box<dyn Grid + Send + Sync>,
    /// For each space.
    pub spaces: Vec<Bound>,
    /// By location.
    pub targets: Vec<Option<Surface>>,
    /// The targets that it clears first, each with the colour.
    pub clears: Vec<(Surface, [f64; 4])>,
    /// The graph does not say which sampler an access uses, so one stands for all.
    pub sampler: Sampler,
    immediates: Vec<u8>,
}

fn bound(plan: &Plan, binding: &Binding) -> Bound {
    let resource = binding.resource;
    match binding.part {
        workload::Part::Whole => {
            Bound::Buffer { resource, start: 0, bytes: plan.resources[resource].shape.bytes() }
        }
        workload::Part::Range { offset, bytes } => Bound::Buffer { resource, start: offset, bytes },
        workload::Part::View(view) => {
            let image = Image { resource, level: view.level, layer: view.layer };
            Surface::of(plan, image).map_or(Bound::Other, Bound::Texture)
        }
    }
}

fn workgroups(groups: Groups, resources: &Resources<'_>) -> [u64; 3] {
    match groups {
        Groups::Direct(workgroups) => workgroups,
        Groups::Indirect { resource, offset } => {
            let sides = [0, 4, 8].map(|at| resources.whole(resource).read(offset + at, 4));
            // wgpu runs nothing for a count past the limit.
            if sides.iter().all(|&side| side < 1 << 21) { sides } else { [0; 3] }
        }
    }
}

/// Runs the vertex stage, which always rounds plainly.
fn fragments(
    draw: &Draw,
    fragment: usize,
    shaders: &[Shader],
    resources: &Resources<'_>,
    effort: u64,
) -> Result<Fragments> {
    let vertices = draws::vertices(draw, resources, Purpose::WorkAndFaults.most_vertices())?;
    let mut drawn = None;
    if let Some(program) = draw.vertex {
        let kernel = &shaders[program].kernel;
        let memories = resources.bind(kernel, &draw.bindings, &draw.immediates);
        let mut machine = Machine::new(kernel, &vertices, &memories, limits(effort));
        let sides = vertices.workgroups();
        (0..sides[0]).try_for_each(|index| machine.run(place(index, sides)))?;
        drawn = Some((&vertices, machine.findings.outputs));
    }
    let plan = resources.plan;
    draws::fragments(draw, &plan.programs[fragment], drawn, plan.extent(&draw.pass))
}

impl Pass {
    /// `contents` are as the step finds them. Its vertex stage may take up to `effort`.
    pub fn new(
        plan: &Plan,
        step: usize,
        shaders: &[Shader],
        contents: &Contents,
        effort: u64,
    ) -> Result<Self> {
        let mut targets = Vec::new();
        let mut clears = Vec::new();
        let (program, immediates, grid): (_, _, Box<dyn Grid + Send + Sync>) = match &plan.steps
            [step]
        {
            Step::Dispatch { program, immediates, groups, .. } => {
                let size = plan.programs[*program].artifact.code.workgroup_size;
                let size = size.ok_or(Obstacle::Malformed)?;
                let sides = with_resources(plan, contents, |all| workgroups(*groups, all));
                (*program, immediates, Box::new(Dispatch::new(sides, size, LANES)))
            }
            Step::Draw(draw) => {
                let lack = || Obstacle::Unknown("a draw with no fragment shader".to_owned());
                let program = draw.fragment.ok_or_else(lack)?;
                targets.extend(draw.pass.colours.iter().map(|target| {
                    target.and_then(|own| Surface::of(plan, own.resolve.unwrap_or(own.image)))
                }));
                let colours = draw.pass.colours.iter().map(|target| target.as_ref()?.clear);
                let cleared = targets.iter().zip(colours).filter(|_| !draw.continues);
                clears
                    .extend(cleared.filter_map(|(&surface, colour)| Option::zip(surface, colour)));
                let fragments = with_resources(plan, contents, |resources| {
                    fragments(draw, program, shaders, resources, effort)
                })?;
                (program, &draw.immediates, Box::new(fragments))
            }
            Step::Copy { .. } => return Err(Obstacle::Unknown("a copy".to_owned())),
        };
        let bindings = plan.steps[step].bindings();
        let spaces = shaders[program].kernel.spaces.iter().map(|space| {
            binding_of(space, bindings).map_or(Bound::Other, |binding| bound(plan, binding))
        });
        let samplers =
            bindings.iter().filter_map(|binding| match plan.resources[binding.resource].shape {
                Shape::Sampler(sampler) => Some(sampler),
                _ => None,
            });
        Ok(Self {
            step,
            program,
            grid,
            spaces: spaces.collect(),
            targets,
            clears,
            sampler: samplers.max_by_key(Sampler::filters).unwrap_or_default(),
            immediates: immediates.clone(),
        })
    }

    pub fn workgroup_count(&self) -> u64 {
        self.grid.workgroups().iter().product()
    }

    /// One for each space, and the bytes that the machine will copy as it writes to them.
    pub fn memories(&self, plan: &Plan, code: &Code, contents: &Contents) -> (Vec<Memory>, u64) {
        let kernel = &code.kernel;
        let bindings = plan.steps[self.step].bindings();
        let mut memories = with_resources(plan, contents, |resources| {
            resources.bind(kernel, bindings, &self.immediates)
        });
        let mut copied = 0;
        for (space, memory) in memories.iter_mut().enumerate() {
            match self.spaces[space] {
                Bound::Buffer { .. } if !kernel.is_written[space] => {}
                Bound::Buffer { resource, .. } if kernel.steers[space] => {
                    copied += plan.resources[resource].shape.bytes();
                }
                // The pass never reads it. Contents that are too short take no writes.
                Bound::Buffer { .. } => memory.contents = Arc::new(vec![0]),
                _ => {}
            }
        }
        (memories, copied)
    }
}
