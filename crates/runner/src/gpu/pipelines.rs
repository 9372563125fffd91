//! Shader modules, explicit layouts and pipelines for one build on one device.

use std::cell::RefCell;
use std::collections::HashMap;
use std::sync::Arc;

use shader_bench_record::RuntimeChecks;
use shader_bench_shader::{Access, Module, Program, Slot, Stage, Texel};
use shader_bench_workload::{Binding, Filter, NoVerdict, Plan, Shape, Step};
use wgpu::ShaderStages;

use super::device::{Gpu, without_source};
use super::place::{Place, texture_format};

/// Each binding of a step, with what the shaders declare there and which stages use it.
pub(crate) fn slots<'a>(
    plan: &'a Plan,
    step: &'a Step,
) -> impl Iterator<Item = (&'a Binding, &'a Slot, ShaderStages)> {
    let programs = step.programs();
    step.bindings().iter().filter_map(move |binding| {
        let mut uses = programs.iter().map(|&index| &plan.programs[index]).filter_map(|program| {
            let used = program.variables.iter().filter(|it| it.used);
            let views =
                used.filter(|it| (it.group, it.binding) == (binding.group, binding.binding));
            // Of several views of one buffer, any that writes makes it writable.
            let variable =
                views.max_by_key(|it| matches!(it.slot, Slot::Storage { writable: true, .. }))?;
            Some((
                &variable.slot,
                match program.stage {
                    Stage::Compute => ShaderStages::COMPUTE,
                    Stage::Vertex => ShaderStages::VERTEX,
                    Stage::Fragment => ShaderStages::FRAGMENT,
                },
            ))
        });
        let (slot, first) = uses.next()?;
        Some((binding, slot, uses.fold(first, |stages, (_, stage)| stages | stage)))
    })
}

/// What one pipeline is made from. Steps that agree in all of it share the pipeline.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Recipe {
    programs: Vec<usize>,
    groups: Vec<Vec<wgpu::BindGroupLayoutEntry>>,
    immediate_size: u32,
    target: Option<wgpu::TextureFormat>,
}

#[derive(Clone)]
pub(crate) enum Pipeline {
    Compute(wgpu::ComputePipeline),
    Render(wgpu::RenderPipeline),
}

/// What lasts for a whole case. Pipelines and bind groups are made from it.
pub(crate) struct Compiled {
    pub plan: Arc<Plan>,
    modules: Vec<wgpu::ShaderModule>,
    full_screen: Option<wgpu::ShaderModule>,
    recipes: Vec<(Recipe, Vec<wgpu::BindGroupLayout>, wgpu::PipelineLayout)>,
    /// For each step, an index into `recipes`; none for a copy.
    recipe_of_step: Vec<Option<usize>>,
    /// Bound in the gaps between a SPIR-V module's bindings.
    filler: Option<wgpu::Buffer>,
    /// One for each recipe, or none until they are next needed.
    pipelines: RefCell<Vec<Pipeline>>,
}

/// One build, ready to be encoded on particular places.
pub(crate) struct Bound {
    pub plan: Arc<Plan>,
    pub places: Vec<Place>,
    pub(super) pipelines: Vec<Pipeline>,
    /// For each step but a copy: an index into `pipelines`, and its bind groups.
    pub(super) steps: Vec<Option<(usize, Vec<wgpu::BindGroup>)>>,
}

fn binding_type(gpu: &Gpu, slot: &Slot, shape: &Shape) -> wgpu::BindingType {
    let buffer =
        |ty| wgpu::BindingType::Buffer { ty, has_dynamic_offset: false, min_binding_size: None };
    let view_dimension = wgpu::TextureViewDimension::D2;
    match slot {
        Slot::Uniform(_) => buffer(wgpu::BufferBindingType::Uniform),
        Slot::Storage { writable, .. } => {
            buffer(wgpu::BufferBindingType::Storage { read_only: !writable })
        }
        Slot::Texture(texel) => {
            let is_filterable = |format: &str| {
                !format.contains("32")
                    || gpu.device.features().contains(wgpu::Features::FLOAT32_FILTERABLE)
            };
            let sample_type = match texel {
                Texel::Sint => wgpu::TextureSampleType::Sint,
                Texel::Uint => wgpu::TextureSampleType::Uint,
                Texel::Float => wgpu::TextureSampleType::Float {
                    filterable: matches!(shape, Shape::Texture { format, .. } if is_filterable(format)),
                },
            };
            wgpu::BindingType::Texture { sample_type, view_dimension, multisampled: false }
        }
        Slot::StorageTexture { format, access } => {
            let access = match access {
                Access::Read => wgpu::StorageTextureAccess::ReadOnly,
                Access::Write => wgpu::StorageTextureAccess::WriteOnly,
                Access::ReadWrite => wgpu::StorageTextureAccess::ReadWrite,
            };
            wgpu::BindingType::StorageTexture {
                access,
                format: texture_format(format),
                view_dimension,
            }
        }
        Slot::Sampler => wgpu::BindingType::Sampler(match shape {
            Shape::Sampler { filter: Filter::Linear, .. } => wgpu::SamplerBindingType::Filtering,
            _ => wgpu::SamplerBindingType::NonFiltering,
        }),
    }
}

fn recipe(gpu: &Gpu, plan: &Plan, step: &Step) -> Option<Recipe> {
    let (immediates, target) = match step {
        Step::Dispatch { immediates, .. } => (immediates, None),
        Step::Draw(draw) => (&draw.immediates, Some(&plan.resources[draw.target].shape)),
        Step::Copy { .. } => return None,
    };
    let mut groups =
        vec![Vec::new(); step.bindings().iter().map(|it| it.group as usize + 1).max().unwrap_or(0)];
    for (at, slot, visibility) in slots(plan, step) {
        let ty = binding_type(gpu, slot, &plan.resources[at.resource].shape);
        groups[at.group as usize].push(wgpu::BindGroupLayoutEntry {
            binding: at.binding,
            visibility,
            ty,
            count: None,
        });
    }
    // The Vulkan back end numbers a group's entries 0, 1, 2… and does not patch passthrough code.
    // An entry that no stage sees counts towards no limit.
    let programs = step.programs();
    if programs.iter().any(|&index| matches!(plan.programs[index].module, Module::Spirv(_))) {
        let ty = wgpu::BufferBindingType::Storage { read_only: true };
        let ty =
            wgpu::BindingType::Buffer { ty, has_dynamic_offset: false, min_binding_size: None };
        for entries in &mut groups {
            let entry = |binding| {
                let own = entries.iter().find(|entry| entry.binding == binding).copied();
                own.unwrap_or(wgpu::BindGroupLayoutEntry {
                    binding,
                    visibility: ShaderStages::NONE,
                    ty,
                    count: None,
                })
            };
            *entries = (0..entries.iter().map(|it| it.binding + 1).max().unwrap_or(0))
                .map(entry)
                .collect();
        }
    }
    let target = target.and_then(|shape| match shape {
        Shape::Texture { format, .. } => Some(texture_format(format)),
        _ => None,
    });
    Some(Recipe { programs, groups, immediate_size: immediates.len() as u32, target })
}

fn module(gpu: &Gpu, program: &Program, checks: RuntimeChecks) -> wgpu::ShaderModule {
    let label = Some(&*program.label);
    match &program.module {
        Module::Wgsl { source, .. } => {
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
            plan.steps.iter().map(|step| recipe(gpu, plan, step).map(&mut index_of)).collect();
        let has_gaps = known
            .keys()
            .flat_map(|recipe| recipe.groups.iter().flatten())
            .any(|entry| entry.visibility.is_empty());
        let lacks_vertex =
            plan.steps.iter().any(|step| matches!(step, Step::Draw(draw) if draw.vertex.is_none()));
        let compiled = Self {
            plan: plan.clone(),
            modules: plan
                .programs
                .iter()
                .map(|program| module(gpu, program, plan.runtime_checks))
                .collect(),
            full_screen: lacks_vertex
                .then(|| gpu.device.create_shader_module(wgpu::include_wgsl!("full_screen.wgsl"))),
            filler: has_gaps
                .then(|| gpu.buffer("gap between bindings", 4, wgpu::BufferUsages::STORAGE)),
            recipes,
            recipe_of_step,
            pipelines: RefCell::default(),
        };
        gpu.validated().map_err(|rejection| compiled.explained(rejection)).map(|()| compiled)
    }

    /// wgpu's error for a shader leaves out the cause, which the module holds.
    fn explained(&self, rejection: NoVerdict) -> NoVerdict {
        let causes = self.modules.iter().zip(&self.plan.programs).flat_map(|(module, program)| {
            pollster::block_on(module.get_compilation_info())
                .messages
                .into_iter()
                .map(|it| (&program.label, it))
        });
        match causes
            .into_iter()
            .find(|(_, it)| it.message_type == wgpu::CompilationMessageType::Error)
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

    /// The next [`Self::bind`] then makes new ones, whose code the driver places anew.
    pub fn forget_pipelines(&self) {
        self.pipelines.take();
    }

    /// Makes bind groups for `places`.
    pub fn bind(&self, gpu: &Gpu, places: Vec<Place>) -> Result<Bound, NoVerdict> {
        let mut pipelines = self.pipelines.take();
        if pipelines.is_empty() {
            pipelines.extend(
                self.recipes.iter().map(|(recipe, _, layout)| self.pipeline(gpu, recipe, layout)),
            );
        }
        self.pipelines.replace(pipelines.clone());
        let mut known = HashMap::new();
        let steps = self.plan.steps.iter().zip(&self.recipe_of_step).map(|(step, &recipe)| {
            let make = || self.bind_groups(gpu, recipe.unwrap_or(0), step.bindings(), &places);
            Some((recipe?, known.entry((recipe, step.bindings())).or_insert_with(make).clone()))
        });
        let steps = steps.collect();
        gpu.validated().map(|()| Bound { plan: self.plan.clone(), places, pipelines, steps })
    }

    fn bind_groups(
        &self,
        gpu: &Gpu,
        recipe: usize,
        bindings: &[Binding],
        places: &[Place],
    ) -> Vec<wgpu::BindGroup> {
        let (recipe, layouts, _) = &self.recipes[recipe];
        let group = |(group, (entries, layout)): (u32, (&Vec<wgpu::BindGroupLayoutEntry>, _))| {
            let entries =
                entries.iter().filter_map(|&wgpu::BindGroupLayoutEntry { binding, .. }| {
                    let own = bindings.iter().find(|it| (it.group, it.binding) == (group, binding));
                    let resource = own
                        .map(|it| places[it.resource].binding())
                        .or(self.filler.as_ref().map(wgpu::Buffer::as_entire_binding))?;
                    Some(wgpu::BindGroupEntry { binding, resource })
                });
            gpu.device.create_bind_group(&wgpu::BindGroupDescriptor {
                label: None,
                layout,
                entries: &entries.collect::<Vec<_>>(),
            })
        };
        (0..).zip(recipe.groups.iter().zip(layouts)).map(group).collect()
    }

    fn pipeline(&self, gpu: &Gpu, recipe: &Recipe, layout: &wgpu::PipelineLayout) -> Pipeline {
        let overrides = |&index: &usize| match &self.plan.programs[index].module {
            Module::Wgsl { overrides, .. } => {
                overrides.iter().map(|(key, value)| (&**key, *value)).collect()
            }
            Module::Spirv(_) => Vec::new(),
        };
        let overrides: Vec<_> = recipe.programs.iter().map(overrides).collect();
        let mut stages = recipe.programs.iter().zip(&overrides).map(|(&index, constants)| {
            let options = wgpu::PipelineCompilationOptions {
                constants,
                zero_initialize_workgroup_memory: self.plan.runtime_checks.zero_workgroup_memory,
            };
            (&self.modules[index], Some(&*self.plan.programs[index].artifact.entry), options)
        });
        let (module, entry_point, compilation_options) =
            stages.next_back().expect("a recipe has a program");
        let layout = Some(layout);
        let label = recipe.programs.last().map(|&index| &*self.plan.programs[index].label);
        let Some(format) = recipe.target else {
            let descriptor = wgpu::ComputePipelineDescriptor {
                label,
                layout,
                module,
                entry_point,
                compilation_options,
                cache: None,
            };
            return Pipeline::Compute(gpu.device.create_compute_pipeline(&descriptor));
        };
        let fragment = wgpu::FragmentState {
            module,
            entry_point,
            compilation_options,
            targets: &[Some(format.into())],
        };
        let vertex = stages
            .next()
            .or(self.full_screen.as_ref().map(|module| (module, None, Default::default())));
        let (module, entry_point, compilation_options) =
            vertex.expect("a draw without a vertex shader gets the triangle");
        Pipeline::Render(gpu.device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
            label,
            layout,
            vertex: wgpu::VertexState { module, entry_point, compilation_options, buffers: &[] },
            fragment: Some(fragment),
            primitive: Default::default(),
            depth_stencil: None,
            multisample: Default::default(),
            multiview_mask: None,
            cache: None,
        }))
    }
}
