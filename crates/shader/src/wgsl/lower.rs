//! WGSL as SPIR-V, so that one reader follows the flow of both languages.

use naga::back::pipeline_constants::process_overrides;
use naga::back::spv;
use naga::proc::{BoundsCheckPolicies, BoundsCheckPolicy::Unchecked};
use naga::valid::Capabilities;

use crate::Program;

/// Without the checks that naga would add, which are no part of what the author wrote.
pub(crate) fn lowered(
    source: &str,
    overrides: &[(String, f64)],
    program: &Program,
    has_lines: bool,
) -> Option<Vec<u32>> {
    let module = naga::front::wgsl::parse_str(source).ok()?;
    let info = super::needs::validator(Capabilities::all()).validate(&module).ok()?;
    let point = module.entry_points.iter().find(|point| point.name == program.artifact.entry)?;
    let constants = overrides.iter().cloned().collect();
    let (module, info) =
        process_overrides(&module, &info, Some((point.stage, &point.name)), &constants).ok()?;
    let options = spv::Options {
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
        emit_int_div_checks: !has_lines,
        flags: spv::WriterFlags::DEBUG,
        debug_info: has_lines.then_some(spv::DebugInfo {
            source_code: source,
            file_name: &program.artifact.file,
            language: spv::SourceLanguage::WGSL,
        }),
        ..spv::Options::default()
    };
    let pipeline =
        spv::PipelineOptions { shader_stage: point.stage, entry_point: point.name.clone() };
    spv::write_vec(&module, &info, &options, Some(&pipeline)).ok()
}

/// A module without bindings or overrides, as naga writes it by default.
pub(crate) fn whole(source: &str) -> Option<Vec<u32>> {
    let module = naga::front::wgsl::parse_str(source).ok()?;
    let info = super::needs::validator(Capabilities::all()).validate(&module).ok()?;
    spv::write_vec(&module, &info, &spv::Options::default(), None).ok()
}
