//! WGSL as SPIR-V, so that one reader serves both languages.

use naga::back::pipeline_constants::process_overrides;
use naga::back::spv;
use naga::proc::BoundsCheckPolicies;
use naga::proc::BoundsCheckPolicy::Unchecked;
use naga::valid::Capabilities;

use crate::error::ShaderError;

/// One entry point of a WGSL module as naga writes it, with the overrides keyed as wgpu expects them.
pub fn wgsl_to_spirv(
    source: &str,
    entry: &str,
    overrides: &[(String, f64)],
    options: &spv::Options<'_>,
) -> Result<Vec<u32>, ShaderError> {
    fn failed(cause: impl ToString) -> ShaderError {
        ShaderError::new(cause.to_string())
    }
    let module = naga::front::wgsl::parse_str(source).map_err(failed)?;
    let info = super::needs::validator(Capabilities::all()).validate(&module).map_err(failed)?;
    let point = module.entry_points.iter().find(|point| point.name == entry);
    let stage = point.ok_or_else(|| failed("the entry point is missing"))?.stage;
    let constants = overrides.iter().cloned().collect();
    let (module, info) =
        process_overrides(&module, &info, Some((stage, entry)), &constants).map_err(failed)?;
    let pipeline = spv::PipelineOptions { shader_stage: stage, entry_point: entry.to_owned() };
    spv::write_vec(&module, &info, options, Some(&pipeline)).map_err(failed)
}

/// Leaves out the checks that naga would add, which are no part of what the author wrote.
pub(crate) fn unchecked(debug_info: Option<spv::DebugInfo<'_>>) -> spv::Options<'_> {
    spv::Options {
        lang_version: (1, 3),
        bounds_check_policies: BoundsCheckPolicies {
            index: Unchecked,
            buffer: Unchecked,
            image_load: Unchecked,
            binding_array: Unchecked,
        },
        zero_initialize_workgroup_memory: spv::ZeroInitializeWorkgroupMemoryMode::None,
        force_loop_bounding: false,
        fake_missing_bindings: true,
        emit_int_div_checks: false,
        flags: spv::WriterFlags::DEBUG,
        debug_info,
        ..spv::Options::default()
    }
}
