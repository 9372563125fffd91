//! WGSL as SPIR-V, so that one reader serves both languages.

use naga::back::pipeline_constants::process_overrides;
use naga::back::spv;
use naga::proc::BoundsCheckPolicies;
use naga::proc::BoundsCheckPolicy::Unchecked;
use naga::valid::Capabilities;

use super::lines::Columns;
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
    let module = super::parsing::parsed(source).map_err(failed)?;
    let info = super::needs::validator(Capabilities::all()).validate(&module).map_err(failed)?;
    let point = module.entry_points.iter().find(|point| point.name == entry);
    let stage = point.ok_or_else(|| failed("the entry point is missing"))?.stage;
    let constants = overrides.iter().cloned().collect();
    let (module, info) =
        process_overrides(&module, &info, Some((stage, entry)), &constants).map_err(failed)?;
    let pipeline = spv::PipelineOptions { shader_stage: stage, entry_point: entry.to_owned() };
    let Some(debug_info) = &options.debug_info else {
        return spv::write_vec(&module, &info, options, Some(&pipeline)).map_err(failed);
    };
    let mut module = module.into_owned();
    let columns = Columns::assign(&mut module);
    let line = columns.line();
    let debug_info = Some(spv::DebugInfo { source_code: &line, ..debug_info.clone() });
    let options = spv::Options { debug_info, ..options.clone() };
    let words = spv::write_vec(&module, &info, &options, Some(&pipeline)).map_err(failed)?;
    columns.translate(&words, source)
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

#[cfg(test)]
mod tests {
    use shader_bench_spirv::instructions;
    use spirv::Op;

    use super::*;

    #[test]
    fn the_lines_are_those_that_naga_gives() {
        let source = "@group(0) @binding(0) var<storage, read_write> y: array<u32>; // é
            fn twice(x: u32) -> u32 { return 2 * x; }
            @compute @workgroup_size(1) fn main() {
                for (var i = 0u; i < 4; i++) {
                    if y[i] > 1 { y[i] = twice(i); } else { { y[0] = 1; } }
                    switch i { case 1: { y[1] = 3; } default: { y[2] += 1; } }
                }
            }";
        let language = spv::SourceLanguage::WGSL;
        let options =
            unchecked(Some(spv::DebugInfo { source_code: source, file_name: "k", language }));
        let module = naga::front::wgsl::parse_str(source).unwrap();
        let info = super::super::needs::validator(Capabilities::all()).validate(&module).unwrap();
        let lines = |words: &[u32]| {
            let lines = instructions(words).filter(|item| item.op == Some(Op::Line));
            Vec::from_iter(lines.map(|item| item.operands[1..].to_vec()))
        };
        let expected = lines(&spv::write_vec(&module, &info, &options, None).unwrap());
        let words = wgsl_to_spirv(source, "main", &[], &options).unwrap();
        assert!(expected.len() > 10);
        assert_eq!(lines(&words), expected);
        assert!(
            instructions(&words)
                .any(|item| item.op == Some(Op::Source) && item.string(3) == source)
        );
    }
}
