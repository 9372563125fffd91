//! WGSL as the SPIR-V that wgpu's Vulkan back end would make of it.

use naga::back::pipeline_constants::process_overrides;
use naga::back::spv::{self, ZeroInitializeWorkgroupMemoryMode as Zeroing};
use naga::proc::{BoundsCheckPolicies, BoundsCheckPolicy};
use naga::valid::{Capabilities, ValidationFlags, Validator};
use shader_bench_record::RuntimeChecks;

use crate::device::{Abilities, Error};

pub fn lower(
    source: &str,
    entry: &str,
    overrides: &[(String, f64)],
    checks: RuntimeChecks,
    abilities: Abilities,
) -> Result<Vec<u32>, Error> {
    fn failed(cause: impl ToString) -> Error {
        Error::Shader(cause.to_string())
    }
    let module = naga::front::wgsl::parse_str(source).map_err(failed)?;
    let mut validator = Validator::new(ValidationFlags::all(), Capabilities::all());
    let info = validator.validate(&module).map_err(failed)?;
    let point = module.entry_points.iter().find(|point| point.name == entry);
    let stage = point.ok_or_else(|| failed("the entry point is missing"))?.stage;
    let constants = overrides.iter().cloned().collect();
    let (module, info) =
        process_overrides(&module, &info, Some((stage, entry)), &constants).map_err(failed)?;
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
    let pipeline = spv::PipelineOptions { shader_stage: stage, entry_point: entry.to_owned() };
    spv::write_vec(&module, &info, &options, Some(&pipeline)).map_err(failed)
}
