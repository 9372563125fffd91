//! A vertex or fragment shader compiles only as part of a draw, so a stand-in takes the other stage.

use ash::vk::{self, ShaderStageFlags};
use shader_bench_record::RuntimeChecks;
use shader_bench_shader::{Location, Module, Program, Screen, Stage, StandIn, Texel};

use crate::device::{CAPTURE, Compiler, Error};

/// Four components of 32 bits, which hold whatever a shader reads or writes there.
fn format(location: Option<&Location>) -> vk::Format {
    match location.map(Location::texel) {
        Some(Texel::Sint) => vk::Format::R32G32B32A32_SINT,
        Some(Texel::Uint) => vk::Format::R32G32B32A32_UINT,
        _ => vk::Format::R32G32B32A32_SFLOAT,
    }
}

impl Compiler {
    pub(crate) fn draw(
        &self,
        program: &Program,
        own: vk::PipelineShaderStageCreateInfo<'_>,
        layout: vk::PipelineLayout,
    ) -> Result<vk::Pipeline, Error> {
        let (stand_in, stage, inputs, outputs) = match program.stage {
            Stage::Vertex => {
                (program.showing(1), ShaderStageFlags::FRAGMENT, &program.inputs[..], &[][..])
            }
            _ => {
                let vertex = StandIn::Wgsl(program.full_screen_wgsl(Screen::Flat));
                (vertex, ShaderStageFlags::VERTEX, &[][..], &program.outputs[..])
            }
        };
        let stand_in = match stand_in {
            StandIn::Wgsl(source) => Module::Wgsl { source: source.into(), overrides: Vec::new() },
            StandIn::Spirv(words) => Module::Spirv(words.into()),
        };
        let module = self.module(&stand_in, "main", RuntimeChecks::NONE)?;
        let other = vk::PipelineShaderStageCreateInfo::default();
        let stages = [own, other.stage(stage).module(module).name(c"main")];

        let attribute = |(input, place): (&Location, u32)| vk::VertexInputAttributeDescription {
            location: input.location,
            binding: 0,
            format: format(Some(input)),
            offset: 16 * place,
        };
        let attributes: Vec<_> = inputs.iter().zip(0..).map(attribute).collect();
        let buffers =
            [vk::VertexInputBindingDescription::default().stride(16 * inputs.len() as u32)];
        let vertices = vk::PipelineVertexInputStateCreateInfo::default()
            .vertex_binding_descriptions(&buffers)
            .vertex_attribute_descriptions(&attributes);

        let count = outputs.iter().map(|output| output.location + 1).max().unwrap_or(1);
        let colours =
            (0..count).map(|at| format(outputs.iter().find(|output| output.location == at)));
        let written = vk::PipelineColorBlendAttachmentState::default()
            .color_write_mask(vk::ColorComponentFlags::RGBA);
        let written = vec![written; count as usize];
        let blend = vk::PipelineColorBlendStateCreateInfo::default().attachments(&written);
        let depth = vk::PipelineDepthStencilStateCreateInfo::default()
            .depth_test_enable(true)
            .depth_write_enable(true)
            .depth_compare_op(vk::CompareOp::LESS);
        let assembly = vk::PipelineInputAssemblyStateCreateInfo::default()
            .topology(vk::PrimitiveTopology::TRIANGLE_LIST);
        let viewport =
            vk::PipelineViewportStateCreateInfo::default().viewport_count(1).scissor_count(1);
        let dynamic = vk::PipelineDynamicStateCreateInfo::default()
            .dynamic_states(&[vk::DynamicState::VIEWPORT, vk::DynamicState::SCISSOR]);
        let raster = vk::PipelineRasterizationStateCreateInfo::default().line_width(1.0);
        let samples = vk::PipelineMultisampleStateCreateInfo::default()
            .rasterization_samples(vk::SampleCountFlags::TYPE_1);
        let info = vk::GraphicsPipelineCreateInfo::default()
            .flags(CAPTURE)
            .stages(&stages)
            .vertex_input_state(&vertices)
            .input_assembly_state(&assembly)
            .viewport_state(&viewport)
            .rasterization_state(&raster)
            .multisample_state(&samples)
            .depth_stencil_state(&depth)
            .color_blend_state(&blend)
            .dynamic_state(&dynamic)
            .layout(layout)
            .render_pass(self.render_pass(colours.collect())?);
        // SAFETY: the layout, the inputs and the targets come from the module's own reflection.
        let made =
            unsafe { self.device.create_graphics_pipelines(Default::default(), &[info], None) };
        Ok(made.map_err(|(_, cause)| cause)?[0])
    }

    /// With a depth target after the colours.
    fn render_pass(&self, colours: Vec<vk::Format>) -> Result<vk::RenderPass, Error> {
        let layout = vk::ImageLayout::GENERAL;
        let reference = |attachment| vk::AttachmentReference { attachment, layout };
        let references: Vec<_> = (0..colours.len() as u32).map(reference).collect();
        let depth = reference(colours.len() as u32);
        let attachment = |format| {
            vk::AttachmentDescription::default()
                .format(format)
                .samples(vk::SampleCountFlags::TYPE_1)
                .initial_layout(layout)
                .final_layout(layout)
        };
        let attachments: Vec<_> =
            colours.into_iter().chain([vk::Format::D32_SFLOAT]).map(attachment).collect();
        let subpasses = [vk::SubpassDescription::default()
            .color_attachments(&references)
            .depth_stencil_attachment(&depth)];
        let info =
            vk::RenderPassCreateInfo::default().attachments(&attachments).subpasses(&subpasses);
        // SAFETY: every reference is to one of the attachments.
        Ok(unsafe { self.device.create_render_pass(&info, None)? })
    }
}
