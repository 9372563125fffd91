//! A pipeline of one entry point, made so that the driver keeps what it knows of the code.

use std::collections::BTreeMap;
use std::ffi::CString;

use ash::vk;
use shader_bench_record::RuntimeChecks;
use shader_bench_shader::{Module, Program, Slot, Stage};

use crate::device::{CAPTURE, Compiler, Error};
use crate::lower::lower;
use crate::readout::{self, Compiled};

impl Compiler {
    /// `checks` are what wgpu would add to WGSL.
    pub fn compile(&self, program: &Program, checks: RuntimeChecks) -> Result<Compiled, Error> {
        let entry = &*program.artifact.entry;
        let module = self.module(&program.module, entry, checks)?;
        let entry = CString::new(entry).map_err(|cause| Error::Shader(cause.to_string()))?;
        let stage = match program.stage {
            Stage::Compute => vk::ShaderStageFlags::COMPUTE,
            Stage::Vertex => vk::ShaderStageFlags::VERTEX,
            Stage::Fragment => vk::ShaderStageFlags::FRAGMENT,
        };
        let own =
            vk::PipelineShaderStageCreateInfo::default().stage(stage).module(module).name(&entry);
        let layout = self.layout(program)?;
        let pipeline = match program.stage {
            Stage::Compute => self.compute(own, layout)?,
            Stage::Vertex | Stage::Fragment => self.draw(program, own, layout)?,
        };
        // SAFETY: the pipeline is this device's, was made with `CAPTURE`, and is not used again.
        unsafe {
            let compiled = readout::read(&self.executables, pipeline, stage, &program.artifact);
            self.device.destroy_pipeline(pipeline, None);
            compiled
        }
    }

    pub(crate) fn module(
        &self,
        module: &Module,
        entry: &str,
        checks: RuntimeChecks,
    ) -> Result<vk::ShaderModule, Error> {
        let words = match module {
            Module::Wgsl { source, overrides } => {
                &lower(source, entry, overrides, checks, self.abilities)?[..]
            }
            Module::Spirv(words) => words,
        };
        let info = vk::ShaderModuleCreateInfo::default().code(words);
        // SAFETY: this module has run already. If it crashes this driver, only this process ends.
        Ok(unsafe { self.device.create_shader_module(&info, None)? })
    }

    fn layout(&self, program: &Program) -> Result<vk::PipelineLayout, Error> {
        let used = || program.variables.iter().filter(|variable| variable.used);
        let group = |group| {
            // Several views of one buffer share a binding.
            let slots: BTreeMap<_, _> = used()
                .filter(|variable| variable.group == group)
                .map(|variable| (variable.binding, &variable.slot))
                .collect();
            let binding = |(binding, slot)| {
                vk::DescriptorSetLayoutBinding::default()
                    .binding(binding)
                    .descriptor_type(descriptor_type(slot))
                    .descriptor_count(1)
                    .stage_flags(vk::ShaderStageFlags::ALL)
            };
            let bindings: Vec<_> = slots.into_iter().map(binding).collect();
            let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
            // SAFETY: each binding is given once.
            unsafe { self.device.create_descriptor_set_layout(&info, None) }
        };
        let count = used().map(|variable| variable.group + 1).max().unwrap_or(0);
        let groups = (0..count).map(group).collect::<Result<Vec<_>, _>>()?;
        let immediates = Vec::from_iter(program.immediates.as_ref().map(|ty| {
            vk::PushConstantRange::default()
                .stage_flags(vk::ShaderStageFlags::ALL)
                .size(ty.size().next_multiple_of(4) as u32)
        }));
        let info = vk::PipelineLayoutCreateInfo::default()
            .set_layouts(&groups)
            .push_constant_ranges(&immediates);
        // SAFETY: the groups were just made on this device.
        Ok(unsafe { self.device.create_pipeline_layout(&info, None)? })
    }

    fn compute(
        &self,
        stage: vk::PipelineShaderStageCreateInfo<'_>,
        layout: vk::PipelineLayout,
    ) -> Result<vk::Pipeline, Error> {
        let flags = match self.abilities.is_vulkan_13 {
            true => vk::PipelineShaderStageCreateFlags::ALLOW_VARYING_SUBGROUP_SIZE,
            false => vk::PipelineShaderStageCreateFlags::empty(),
        };
        let stage = stage.flags(flags);
        let info =
            vk::ComputePipelineCreateInfo::default().flags(CAPTURE).stage(stage).layout(layout);
        // SAFETY: the layout comes from the module's own reflection.
        let made =
            unsafe { self.device.create_compute_pipelines(Default::default(), &[info], None) };
        Ok(made.map_err(|(_, cause)| cause)?[0])
    }
}

fn descriptor_type(slot: &Slot) -> vk::DescriptorType {
    match slot {
        Slot::Uniform(_) => vk::DescriptorType::UNIFORM_BUFFER,
        Slot::Storage { .. } => vk::DescriptorType::STORAGE_BUFFER,
        Slot::Texture { .. } => vk::DescriptorType::SAMPLED_IMAGE,
        Slot::StorageTexture { .. } => vk::DescriptorType::STORAGE_IMAGE,
        Slot::Sampler { .. } => vk::DescriptorType::SAMPLER,
    }
}
