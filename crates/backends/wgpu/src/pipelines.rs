//! Shader modules, explicit layouts and pipelines for one build on one device.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use rayon::prelude::*;
use shader_bench_record::RuntimeChecks;
use shader_bench_shader::{Module, Program, STACK_BYTES, Stage, StandIn};
use shader_bench_workload::{Binding, Image, NoVerdict, Part, PerResource, Plan, Step};

use crate::device::{Gpu, without_source};
use crate::place::{Place, attachment, view_of};
use crate::recipe::Recipe;

#[derive(Clone)]
pub(crate) enum Pipeline {
    Compute(wgpu::ComputePipeline),
    Render(wgpu::RenderPipeline),
}

/// What lasts for a whole case. Pipelines and bind groups are made from it.
pub(crate) struct Compiled {
    pub plan: Arc<Plan>,
    modules: Vec<wgpu::ShaderModule>,
    stand_ins: HashMap<StandIn, wgpu::ShaderModule>,
    recipes: Vec<(Recipe, Vec<wgpu::BindGroupLayout>, wgpu::PipelineLayout)>,
    /// For each step, an index into `recipes`; none if it runs no shader.
    recipe_of_step: Vec<Option<usize>>,
    /// Bound in the gaps between a SPIR-V module's bindings.
    filler: Option<wgpu::Buffer>,
    /// One for each recipe, or none until they are next needed.
    pipelines: Mutex<Vec<Pipeline>>,
}

/// One build, ready to be encoded on particular places.
pub(crate) struct Bound {
    pub plan: Arc<Plan>,
    pub places: PerResource<Place>,
    pub(crate) pipelines: Vec<Pipeline>,
    /// For each step that runs a shader: an index into `pipelines`, and its bind groups.
    pub(crate) steps: Vec<Option<(usize, Vec<wgpu::BindGroup>)>>,
    /// Of all that is drawn or resolved to.
    pub(crate) attachments: HashMap<Image, wgpu::TextureView>,
}

/// What a binding holds. A view must outlive the entry that borrows it.
enum Held<'a> {
    Borrowed(wgpu::BindingResource<'a>),
    View(wgpu::TextureView),
}

fn held<'a>(place: &'a Place, part: Part, ty: wgpu::BindingType) -> Held<'a> {
    use wgpu::{BindingType, TextureAspect, TextureSampleType};
    match (place, part) {
        (Place::Buffer { buffer, offset: start, bytes: all }, _) => {
            let (offset, bytes) =
                if let Part::Range { offset, bytes } = part { (offset, bytes) } else { (0, *all) };
            let range = wgpu::BufferBinding {
                buffer,
                offset: start + offset,
                size: wgpu::BufferSize::new(bytes),
            };
            Held::Borrowed(wgpu::BindingResource::Buffer(range))
        }
        (Place::Sampler(sampler), _) => Held::Borrowed(wgpu::BindingResource::Sampler(sampler)),
        (Place::Texture { texture, shape }, part) => {
            let (
                Part::View(view),
                BindingType::Texture { view_dimension, .. }
                | BindingType::StorageTexture { view_dimension, .. },
            ) = (part, ty)
            else {
                unreachable!("a plan binds a texture by a view")
            };
            let aspect = match ty {
                _ if shape.format.is_colour() => TextureAspect::All,
                BindingType::Texture { sample_type: TextureSampleType::Uint, .. } => {
                    TextureAspect::StencilOnly
                }
                _ => TextureAspect::DepthOnly,
            };
            Held::View(view_of(texture, view, view_dimension, aspect))
        }
    }
}

fn module(gpu: &Gpu, program: &Program, checks: RuntimeChecks) -> wgpu::ShaderModule {
    let label = Some(&*program.label);
    match &program.module {
        Module::Wgsl { source, .. } => {
            // The text that was made fit for naga is for naga alone, and an outline is never run.
            let is_written = gpu.remote.is_some() || program.is_outline;
            let source = program.written.as_ref().filter(|_| is_written).unwrap_or(source);
            let checks = wgpu::ShaderRuntimeChecks {
                bounds_checks: checks.bounds,
                force_loop_bounding: checks.loop_bounds,
                int_div_checks: checks.integer_division,
                ..wgpu::ShaderRuntimeChecks::checked()
            };
            let descriptor = wgpu::ShaderModuleDescriptor {
                label,
                source: wgpu::ShaderSource::Wgsl((**source).into()),
            };
            // SAFETY: the user asked for these checks to be off. What a faulty kernel then breaks
            // is this worker process, which is replaced, or buffers whose contents are checked.
            unsafe { gpu.device.create_shader_module_trusted(descriptor, checks) }
        }
        Module::Spirv(words) => {
            let workgroup_size = program.artifact.code.workgroup_size.unwrap_or_default().into();
            let entry = wgpu::PassthroughShaderEntryPoint {
                name: (&program.artifact.entry).into(),
                workgroup_size,
            };
            let descriptor = wgpu::ShaderModuleDescriptorPassthrough {
                label,
                entry_points: vec![entry].into(),
                spirv: Some((**words).into()),
                ..Default::default()
            };
            // SAFETY: the layouts are built from this module's own reflection. Code that crashes
            // the driver ends only this worker process.
            unsafe { gpu.device.create_shader_module_passthrough(descriptor) }
        }
    }
}

fn stand_in(gpu: &Gpu, stand_in: StandIn) -> wgpu::ShaderModule {
    let label = Some("stand-in");
    match stand_in {
        StandIn::Wgsl(source) => {
            let source = wgpu::ShaderSource::Wgsl(source.into());
            gpu.device.create_shader_module(wgpu::ShaderModuleDescriptor { label, source })
        }
        StandIn::Spirv(words) => {
            let entry = wgpu::PassthroughShaderEntryPoint {
                name: "main".into(),
                workgroup_size: (0, 0, 0),
            };
            let descriptor = wgpu::ShaderModuleDescriptorPassthrough {
                label,
                entry_points: vec![entry].into(),
                spirv: Some(words.into()),
                ..Default::default()
            };
            // SAFETY: naga wrote it from WGSL that it had validated, and it has no bindings.
            unsafe { gpu.device.create_shader_module_passthrough(descriptor) }
        }
    }
}

impl Compiled {
    pub fn new(gpu: &Gpu, plan: &Arc<Plan>) -> Result<Self, NoVerdict> {
        let mut known = HashMap::new();
        let mut recipes = Vec::new();
        let mut index_of = |recipe: Recipe| {
            *known.entry(recipe.clone()).or_insert_with(|| {
                let layout = |entries: &Vec<_>| {
                    gpu.device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor {
                        label: None,
                        entries,
                    })
                };
                let groups: Vec<_> = recipe.groups.iter().map(layout).collect();
                let layout = gpu.device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
                    label: None,
                    bind_group_layouts: &groups.iter().map(Some).collect::<Vec<_>>(),
                    immediate_size: recipe.immediate_size,
                });
                recipes.push((recipe, groups, layout));
                recipes.len() - 1
            })
        };
        let recipe_of_step =
            plan.steps.iter().map(|step| Recipe::new(gpu, plan, step).map(&mut index_of)).collect();
        let has_gaps = known
            .keys()
            .flat_map(|recipe| recipe.groups.iter().flatten())
            .any(|entry| entry.visibility.is_empty());
        let sources = known.into_keys().filter_map(|recipe| recipe.draw?.stand_in);
        let compiled = Self {
            plan: plan.clone(),
            modules: plan
                .programs
                .iter()
                .map(|program| module(gpu, program, plan.runtime_checks))
                .collect(),
            stand_ins: sources.map(|source| (source.clone(), stand_in(gpu, source))).collect(),
            filler: has_gaps
                .then(|| gpu.buffer("gap between bindings", 4, wgpu::BufferUsages::STORAGE)),
            recipes,
            recipe_of_step,
            pipelines: Mutex::default(),
        };
        gpu.validated().map_err(|rejection| compiled.explained(rejection)).map(|()| compiled)
    }

    /// wgpu's error for a shader leaves out the cause, which the module holds.
    fn explained(&self, rejection: NoVerdict) -> NoVerdict {
        let causes = self.modules.iter().zip(&self.plan.programs).flat_map(|(module, program)| {
            pollster::block_on(module.get_compilation_info())
                .messages
                .into_iter()
                .map(|message| (&program.label, message))
        });
        match causes
            .into_iter()
            .find(|(_, compiled)| compiled.message_type == wgpu::CompilationMessageType::Error)
        {
            Some((label, cause)) => {
                let line =
                    cause.location.map(|at| format!(":{}", at.line_number)).unwrap_or_default();
                let message = format!("{label}{line}: {}", without_source(&cause.message));
                NoVerdict { detail: Some(cause.message), ..NoVerdict::failed(message) }
            }
            None => rejection,
        }
    }

    fn made(&self) -> MutexGuard<'_, Vec<Pipeline>> {
        self.pipelines.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The next [`Self::bind`] then makes new ones, whose code the driver places anew.
    pub fn forget_pipelines(&self) {
        self.made().clear();
    }

    /// One for each recipe. They are made unless they are there.
    pub(crate) fn pipelines(&self, gpu: &Gpu) -> Vec<Pipeline> {
        let make = |(recipe, _, layout): &(_, _, _)| self.pipeline(&gpu.device, recipe, layout);
        let mut pipelines = self.made();
        if pipelines.is_empty() {
            pipelines.extend(self.recipes.iter().map(make));
        }
        pipelines.clone()
    }

    /// Makes them on all cores, and gives the sum of their times.
    pub fn make_pipelines(&self, device: &wgpu::Device) -> Duration {
        let make = |(recipe, _, layout): &(_, _, _)| {
            let start = Instant::now();
            let pipeline = stacker::grow(STACK_BYTES, || self.pipeline(device, recipe, layout));
            (pipeline, start.elapsed())
        };
        let (pipelines, times): (_, Vec<_>) = self.recipes.par_iter().map(make).unzip();
        *self.made() = pipelines;
        times.into_iter().sum()
    }

    /// Makes bind groups for `places`.
    pub fn bind(&self, gpu: &Gpu, places: PerResource<Place>) -> Result<Bound, NoVerdict> {
        let pipelines = self.pipelines(gpu);
        let mut known = HashMap::new();
        let steps = self.plan.steps.iter().zip(&self.recipe_of_step).map(|(step, &recipe)| {
            let make = || self.bind_groups(gpu, recipe.unwrap_or(0), step.bindings(), &places);
            Some((recipe?, known.entry((recipe, step.bindings())).or_insert_with(make).clone()))
        });
        let steps = steps.collect();
        let mut attachments = HashMap::new();
        for image in
            self.plan.steps.iter().filter_map(Step::draw).flat_map(|drawn| drawn.pass.images())
        {
            if let Place::Texture { texture, .. } = &places[image.resource] {
                attachments
                    .entry(image)
                    .or_insert_with(|| attachment(texture, image.level, image.layer));
            }
        }
        gpu.validated().map(|()| Bound {
            plan: self.plan.clone(),
            places,
            pipelines,
            steps,
            attachments,
        })
    }

    fn bind_groups(
        &self,
        gpu: &Gpu,
        recipe: usize,
        bindings: &[Binding],
        places: &PerResource<Place>,
    ) -> Vec<wgpu::BindGroup> {
        let (recipe, layouts, _) = &self.recipes[recipe];
        let group = |(group, (entries, layout)): (u32, (&Vec<wgpu::BindGroupLayoutEntry>, _))| {
            let hold = |&wgpu::BindGroupLayoutEntry { binding, ty, .. }| {
                let own =
                    bindings.iter().find(|bound| (bound.group, bound.binding) == (group, binding));
                let filler = || Some(Held::Borrowed(self.filler.as_ref()?.as_entire_binding()));
                Some((
                    binding,
                    own.map(|bound| held(&places[bound.resource], bound.part, ty))
                        .or_else(filler)?,
                ))
            };
            let all: Vec<_> = entries.iter().filter_map(hold).collect();
            let entries = all.iter().map(|(binding, held)| wgpu::BindGroupEntry {
                binding: *binding,
                resource: match held {
                    Held::Borrowed(resource) => resource.clone(),
                    Held::View(view) => wgpu::BindingResource::TextureView(view),
                },
            });
            gpu.device.create_bind_group(&wgpu::BindGroupDescriptor {
                label: None,
                layout,
                entries: &entries.collect::<Vec<_>>(),
            })
        };
        (0..).zip(recipe.groups.iter().zip(layouts)).map(group).collect()
    }

    fn pipeline(
        &self,
        device: &wgpu::Device,
        recipe: &Recipe,
        layout: &wgpu::PipelineLayout,
    ) -> Pipeline {
        let overrides = |&index: &usize| match &self.plan.programs[index].module {
            Module::Wgsl { overrides, .. } => {
                overrides.iter().map(|(key, value)| (&**key, *value)).collect()
            }
            Module::Spirv(_) => Vec::new(),
        };
        let overrides: Vec<_> = recipe.programs.iter().map(overrides).collect();
        let stage = |stage: Stage| {
            let mut programs = recipe.programs.iter().zip(&overrides);
            let Some((&index, constants)) =
                programs.find(|(candidate, _)| self.plan.programs[**candidate].stage == stage)
            else {
                let source = recipe.draw.as_ref()?.stand_in.as_ref()?;
                return Some((&self.stand_ins[source], Some("main"), Default::default()));
            };
            let options = wgpu::PipelineCompilationOptions {
                constants,
                zero_initialize_workgroup_memory: self.plan.runtime_checks.zero_workgroup_memory,
            };
            Some((&self.modules[index], Some(&*self.plan.programs[index].artifact.entry), options))
        };
        let layout = Some(layout);
        let label = recipe.programs.last().map(|&index| &*self.plan.programs[index].label);
        let Some(draw) = &recipe.draw else {
            let (module, entry_point, compilation_options) =
                stage(Stage::Compute).expect("a dispatch has a program");
            let descriptor = wgpu::ComputePipelineDescriptor {
                label,
                layout,
                module,
                entry_point,
                compilation_options,
                cache: None,
            };
            return Pipeline::Compute(device.create_compute_pipeline(&descriptor));
        };
        let fragment = stage(Stage::Fragment).map(|(module, entry_point, compilation_options)| {
            wgpu::FragmentState { module, entry_point, compilation_options, targets: &draw.targets }
        });
        let (module, entry_point, compilation_options) =
            stage(Stage::Vertex).expect("a draw without a vertex shader gets the triangle");
        let buffers = draw.buffers.iter().map(|&(array_stride, step_mode, ref attributes)| {
            Some(wgpu::VertexBufferLayout { array_stride, step_mode, attributes })
        });
        let buffers = &buffers.collect::<Vec<_>>();
        Pipeline::Render(device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
            label,
            layout,
            vertex: wgpu::VertexState { module, entry_point, compilation_options, buffers },
            fragment,
            primitive: draw.primitive,
            depth_stencil: draw.depth.clone(),
            multisample: draw.multisample,
            multiview_mask: None,
            cache: None,
        }))
    }
}
