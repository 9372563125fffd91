//! Holds a plan's steps and textures against the adapter.

use shader_bench_shader::{Access, Dimension, Slot, Stage, Texel};
use shader_bench_workload::{
    Binding, Draw, DrawCount, Groups, Part, Plan, Shape, Step, Texture, TextureKind,
};
use wgpu::{
    DownlevelFlags, Features, ShaderStages, TextureFormatFeatureFlags as Ability, TextureUsages,
};

use crate::device::Gpu;
use crate::lack::{limit, needs};
use crate::recipe::visibility;

impl Gpu {
    fn has_feature(&self, feature: Features, what: &str) -> Result<(), String> {
        needs(self.device.features().contains(feature), what, format_args!("the feature {feature}"))
    }

    fn has_flag(&self, flag: DownlevelFlags, what: &str) -> Result<(), String> {
        let name = flag.iter_names().next().map_or("", |(flag_name, _)| flag_name);
        needs(self.adapter.get_downlevel_capabilities().flags.contains(flag), what, name)
    }

    fn has_ability(&self, texture: &Texture, ability: Ability, what: &str) -> Result<(), String> {
        let name = ability.iter_names().next().map_or("", |(flag_name, _)| flag_name);
        let has = self.abilities(texture).flags.contains(ability);
        needs(has, what, format_args!("{name} for {}", texture.format))
    }

    pub(crate) fn admit_texture(
        &self,
        name: &str,
        texture: &Texture,
        usage: TextureUsages,
    ) -> Result<(), String> {
        let (limits, [width, height, depth]) = (self.device.limits(), texture.size);
        let (format, what) = (texture.format, &format!("`{name}`"));
        match texture.kind {
            TextureKind::Line => {
                limit!(limits, max_texture_dimension_1d, width, "the size of {what}")?
            }
            TextureKind::Flat => {
                limit!(limits, max_texture_dimension_2d, width.max(height), "the size of {what}")?;
                limit!(limits, max_texture_array_layers, depth, "the count of layers of {what}")?;
            }
            TextureKind::Volume => {
                limit!(
                    limits,
                    max_texture_dimension_3d,
                    width.max(height).max(depth),
                    "the size of {what}"
                )?;
            }
        }
        limit!(limits, max_buffer_size, texture.bytes(), "the size of {what}")?;
        self.has_feature(format.id.required_features(), what)?;
        let abilities = self.abilities(texture);
        for (name, usage) in usage.iter_names() {
            needs(
                abilities.allowed_usages.contains(usage),
                what,
                format_args!("{name} for {format}"),
            )?;
        }
        let samples = texture.samples;
        needs(
            abilities.flags.sample_count_supported(samples),
            what,
            format_args!("MULTISAMPLE_X{samples} for {format}"),
        )
    }

    fn admit_binding(
        &self,
        plan: &Plan,
        at: &Binding,
        slot: &Slot,
        limits: &wgpu::Limits,
    ) -> Result<(), String> {
        let resource = &plan.resources[at.resource];
        let what = &format!("`{}`", resource.name);
        limit!(limits, max_bind_groups, u64::from(at.group) + 1, "the count of bind groups")?;
        limit!(
            limits,
            max_bindings_per_bind_group,
            u64::from(at.binding) + 1,
            "a binding's number"
        )?;
        let (offset, bytes) = match at.part {
            Part::Range { offset, bytes } => (offset, bytes),
            _ => (0, resource.shape.bytes()),
        };
        let aligned = |name: &str, alignment: u32| match offset % u64::from(alignment) {
            0 => Ok(()),
            _ => Err(format!(
                "a range of {what} begins at {offset}, which is no multiple of the adapter's {name} of {alignment}"
            )),
        };
        match (slot, &resource.shape) {
            (Slot::Uniform(_), _) => {
                aligned(
                    "min_uniform_buffer_offset_alignment",
                    limits.min_uniform_buffer_offset_alignment,
                )?;
                limit!(limits, max_uniform_buffer_binding_size, bytes, "the size of {what}")
            }
            (Slot::Storage { .. }, _) => {
                aligned(
                    "min_storage_buffer_offset_alignment",
                    limits.min_storage_buffer_offset_alignment,
                )?;
                limit!(limits, max_storage_buffer_binding_size, bytes, "the size of {what}")
            }
            (Slot::Texture { dimension: Dimension::CubeArray, .. }, _) => {
                self.has_flag(DownlevelFlags::CUBE_ARRAY_TEXTURES, what)
            }
            (Slot::StorageTexture { is_atomic: true, .. }, Shape::Texture(texture)) => {
                self.has_feature(Features::TEXTURE_ATOMIC, what)?;
                self.has_ability(texture, Ability::STORAGE_ATOMIC, what)
            }
            (Slot::StorageTexture { access, .. }, Shape::Texture(texture)) => {
                let ability = match access {
                    Access::Read => Ability::STORAGE_READ_ONLY,
                    Access::Write => Ability::STORAGE_WRITE_ONLY,
                    Access::ReadWrite => Ability::STORAGE_READ_WRITE,
                };
                self.has_ability(texture, ability, what)
            }
            (_, Shape::Sampler(sampler)) if sampler.anisotropy > Some(1) => {
                self.has_flag(DownlevelFlags::ANISOTROPIC_FILTERING, what)
            }
            _ => Ok(()),
        }
    }

    fn admit_samplings(&self, plan: &Plan, step: &Step) -> Result<(), String> {
        let find =
            |place| plan.slots(step).find(|(bound, _)| (bound.group, bound.binding) == place);
        for program in step.programs().into_iter().map(|index| &plan.programs[index]) {
            for pair in &program.samplings {
                let [Some((image, slot)), Some((sampler, _))] = pair.map(find) else { continue };
                let [image, sampler] =
                    [image, sampler].map(|bound| &plan.resources[bound.resource]);
                let (Shape::Texture(texture), Shape::Sampler(how)) = (&image.shape, &sampler.shape)
                else {
                    continue;
                };
                if !how.filters() || how.compare.is_some() || texture.samples > 1 {
                    continue;
                }
                let what = &format!("filtering `{}` with `{}`", image.name, sampler.name);
                self.has_ability(texture, Ability::FILTERABLE, what)?;
                let is_float = slot.texture().is_some_and(|(kind, _)| kind == Texel::Float);
                if is_float && !program.is_spirv() && !self.filters(texture) {
                    return Err(format!(
                        "{what} needs a `texture_depth_2d`: wgpu filters no depth that is bound as floats"
                    ));
                }
            }
        }
        Ok(())
    }

    fn admit_draw(&self, plan: &Plan, draw: &Draw, limits: &wgpu::Limits) -> Result<(), String> {
        limit!(limits, max_immediate_size, draw.immediates.len(), "the size of the immediates")?;
        limit!(
            limits,
            max_vertex_buffers,
            draw.vertex_buffers.len(),
            "the count of vertex buffers"
        )?;
        for buffer in &draw.vertex_buffers {
            limit!(
                limits,
                max_vertex_buffer_array_stride,
                buffer.stride,
                "the stride of a vertex buffer"
            )?;
            for attribute in &buffer.attributes {
                limit!(
                    limits,
                    max_vertex_attributes,
                    attribute.location + 1,
                    "the count of vertex attributes"
                )?;
            }
        }
        for program in
            draw.vertex.into_iter().chain(draw.fragment).map(|index| &plan.programs[index])
        {
            let varyings =
                if program.stage == Stage::Vertex { &program.outputs } else { &program.inputs };
            let count =
                varyings.iter().map(|varying| u64::from(varying.location) + 1).max().unwrap_or(0);
            let file = &program.artifact.file;
            limit!(
                limits,
                max_inter_stage_shader_variables,
                count,
                "the count of varyings in {file}"
            )?;
        }
        if let [Some(vertex), Some(fragment)] =
            [draw.vertex, draw.fragment].map(|program| Some(&plan.programs[program?]))
            && vertex.is_spirv()
            && !fragment.is_spirv()
            && !fragment.inputs.is_empty()
        {
            return Err(format!(
                "wgpu cannot hand the outputs of {}, which is SPIR-V, to WGSL: compile {} too",
                vertex.artifact.file, fragment.artifact.file
            ));
        }
        if let DrawCount::Indirect { .. } = draw.count {
            self.has_flag(DownlevelFlags::INDIRECT_EXECUTION, "an indirect draw")?;
        }
        limit!(limits, max_color_attachments, draw.pass.colours.len(), "the count of targets")?;
        let mut bytes = 0u32;
        for (location, target) in draw.pass.colours.iter().enumerate() {
            let Some(target) = target else { continue };
            let texture = plan.texture(target.image.resource);
            let what = &format!("`{}`", plan.resources[target.image.resource].name);
            let format = texture.format.id;
            bytes = bytes.next_multiple_of(format.target_component_alignment().unwrap_or(1))
                + format.target_pixel_byte_cost().unwrap_or(0);
            if target.resolve.is_some() {
                self.has_ability(texture, Ability::MULTISAMPLE_RESOLVE, what)?;
            }
            let Some(blend) = draw.state.blends.get(location).copied().flatten() else { continue };
            self.has_ability(texture, Ability::BLENDABLE, what)?;
            if blend.is_dual_source() {
                self.has_feature(Features::DUAL_SOURCE_BLENDING, what)?;
            }
        }
        limit!(
            limits,
            max_color_attachment_bytes_per_sample,
            bytes,
            "the size of a pixel in all targets"
        )
    }

    pub(crate) fn admit_step(
        &self,
        plan: &Plan,
        step: &Step,
        limits: &wgpu::Limits,
    ) -> Result<(), String> {
        plan.slots(step).try_for_each(|(at, slot)| self.admit_binding(plan, at, slot, limits))?;
        self.admit_samplings(plan, step)?;
        let slots: Vec<_> =
            plan.slots(step).map(|(at, slot)| (slot, visibility(plan, step, at))).collect();
        for stage in [ShaderStages::COMPUTE, ShaderStages::VERTEX, ShaderStages::FRAGMENT] {
            let own =
                || slots.iter().filter(|(_, stages)| stages.contains(stage)).map(|&(slot, _)| slot);
            macro_rules! count {
                ($limit:ident, $slot:pat, $what:literal) => {
                    let count = own().filter(|declared| matches!(declared, $slot)).count();
                    limit!(limits, $limit, count, "the count of {} in one pass", $what)?
                };
            }
            count!(max_uniform_buffers_per_shader_stage, Slot::Uniform(_), "buffers");
            count!(max_storage_buffers_per_shader_stage, Slot::Storage { .. }, "buffers");
            count!(max_sampled_textures_per_shader_stage, Slot::Texture { .. }, "textures");
            count!(max_storage_textures_per_shader_stage, Slot::StorageTexture { .. }, "textures");
            count!(max_samplers_per_shader_stage, Slot::Sampler { .. }, "samplers");
            let writes = |slot: &Slot| {
                matches!(slot, Slot::Storage { writable: true, .. } | Slot::StorageTexture { .. })
            };
            if stage == ShaderStages::VERTEX && own().any(writes) {
                self.has_feature(Features::VERTEX_WRITABLE_STORAGE, "a vertex shader's storage")?;
            }
        }
        match step {
            Step::Draw(draw) => self.admit_draw(plan, draw, limits),
            Step::Dispatch { groups, immediates, .. } => {
                limit!(limits, max_immediate_size, immediates.len(), "the size of the immediates")?;
                let Groups::Direct([x, y, z]) = *groups else { return Ok(()) };
                limit!(
                    limits,
                    max_compute_workgroups_per_dimension,
                    x.max(y).max(z),
                    "the count of groups in one dimension"
                )
            }
            Step::Copy { .. } => Ok(()),
        }
    }
}
