//! Holds a plan against the adapter, before anything is allocated.

use shader_bench_shader::{Module, Program};
use shader_bench_workload::{Plan, Shape};

use crate::device::Gpu;
use crate::lack::within;
use crate::memory::Usage;

impl Gpu {
    /// The error names the limit or the feature.
    pub fn admit(&self, plan: &Plan) -> Result<(), String> {
        let limits = self.device.limits();
        plan.programs.iter().try_for_each(|program| self.admit_program(program, &limits))?;
        for (resource, usage) in plan.resources.iter().zip(&Usage::of(plan)) {
            let size = || format!("the size of `{}`", resource.name);
            match &resource.shape {
                Shape::Buffer { bytes } => {
                    within(size, *bytes, "max_buffer_size", limits.max_buffer_size)?
                }
                Shape::Texture(texture) => {
                    self.admit_texture(&resource.name, texture, usage.of_texture(texture))?
                }
                Shape::Sampler(_) => {}
            }
        }
        for step in &plan.steps {
            self.admit_step(plan, step, &limits)?;
        }
        Ok(())
    }

    fn admit_program(&self, program: &Program, limits: &wgpu::Limits) -> Result<(), String> {
        let file = &program.artifact.file;
        let backend = self.device.adapter_info().backend;
        if matches!(program.module, Module::Spirv(_)) && backend != wgpu::Backend::Vulkan {
            return Err(format!(
                "{file} is SPIR-V, which needs the Vulkan back end, not {backend}"
            ));
        }
        self.admit_features(program)?;
        let Some([x, y, z]) = program.artifact.code.workgroup_size.map(|size| size.map(u64::from))
        else {
            return Ok(());
        };
        let size = || format!("the workgroup size of {file}");
        within(size, x, "max_compute_workgroup_size_x", limits.max_compute_workgroup_size_x)?;
        within(size, y, "max_compute_workgroup_size_y", limits.max_compute_workgroup_size_y)?;
        within(size, z, "max_compute_workgroup_size_z", limits.max_compute_workgroup_size_z)?;
        within(
            size,
            x * y * z,
            "max_compute_invocations_per_workgroup",
            limits.max_compute_invocations_per_workgroup,
        )?;
        let memory = || format!("the workgroup memory of {file}");
        within(
            memory,
            program.artifact.code.workgroup_bytes,
            "max_compute_workgroup_storage_size",
            limits.max_compute_workgroup_storage_size,
        )
    }
}
