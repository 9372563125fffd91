//! WGSL as the SPIR-V that wgpu's Vulkan back end would make of it.

use naga::back::spv::{self, ZeroInitializeWorkgroupMemoryMode as Zeroing};
use naga::proc::{BoundsCheckPolicies, BoundsCheckPolicy};
use shader_bench_record::RuntimeChecks;
use shader_bench_shader::wgsl_to_spirv;

use crate::device::{Abilities, Error};

pub fn lower(
    source: &str,
    entry: &str,
    overrides: &[(String, f64)],
    checks: RuntimeChecks,
    abilities: Abilities,
) -> Result<Vec<u32>, Error> {
    let policy = |is_left_to_device: bool| match checks.bounds && !is_left_to_device {
        true => BoundsCheckPolicy::Restrict,
        false => BoundsCheckPolicy::Unchecked,
    };
    let options = spv::Options {
        lang_version: if abilities.is_vulkan_13 { (1, 6) } else { (1, 5) },
        flags: spv::WriterFlags::FORCE_POINT_SIZE,
        bounds_check_policies: BoundsCheckPolicies {
            index: policy(false),
            buffer: policy(abilities.guards_buffers),
            image_load: policy(abilities.guards_images),
            binding_array: BoundsCheckPolicy::Unchecked,
        },
        zero_initialize_workgroup_memory: match checks.zero_workgroup_memory {
            false => Zeroing::None,
            true if abilities.is_vulkan_13 => Zeroing::Native,
            true => Zeroing::Polyfill,
        },
        force_loop_bounding: checks.loop_bounds,
        emit_int_div_checks: checks.integer_division,
        fake_missing_bindings: true,
        ..spv::Options::default()
    };
    wgsl_to_spirv(source, entry, overrides, &options).map_err(|error| Error::Shader(error.cause))
}
