//! Gives a candidate what the baseline's host program supplies: the same bytes at the same bindings.

use std::path::Path;

use shader_bench_builds::document::{At, InputError};
use shader_bench_record::Language;
use shader_bench_shader::{Program, Slot, Variable};

use super::positions::noun;
use super::unrolled::{Fitting, UnrolledPlan};
use super::variables::{Keys, shown};

/// Languages round the size of a struct differently, but none to more than a multiple of this.
pub(super) const STRUCT_ALIGNMENT: u64 = 16;
/// The most that a SPIR-V block may reach past the baseline's buffer.
const MAX_EXCESS_BYTES: u64 = 64 << 10;

/// The baseline, as the host of a candidate.
#[derive(Clone, Copy)]
pub(super) struct Host<'g, 'a> {
    pub baseline: &'g UnrolledPlan<'a>,
    pub matching: Matching,
}

/// How a candidate's variables find the baseline's resources.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Matching {
    ByBinding,
    /// By name in a shader whose binding numbers are unrelated to the baseline's, and by binding
    /// in any other.
    ByNameIfRenumbered,
}

#[derive(PartialEq)]
enum SourceLanguage {
    Wgsl,
    Spirv,
    Glsl,
    Hlsl,
    Slang,
}

fn source_language(program: &Program) -> SourceLanguage {
    let extension = Path::new(&program.artifact.file).extension().unwrap_or_default();
    match extension.to_ascii_lowercase().to_str() {
        _ if program.artifact.language == Language::Wgsl => SourceLanguage::Wgsl,
        Some("spv") => SourceLanguage::Spirv,
        Some("hlsl") => SourceLanguage::Hlsl,
        Some("slang") => SourceLanguage::Slang,
        _ => SourceLanguage::Glsl,
    }
}

/// Each language has its own way to number bindings, so only within one do the numbers compare.
pub(super) fn share_a_language(own: &Program, baseline: &Program) -> bool {
    source_language(own) == source_language(baseline)
}

/// Whether a variable's binding follows from the order of declarations, and so is none that a host
/// program states. `own` and `baseline` each hold a variable with its stage.
pub(super) fn is_numbered_by_compiler(
    (own, variable): (&Fitting, &Variable),
    (baseline, twin): (&Fitting, &Variable),
) -> bool {
    // OpenGL finds such a variable by its name. Direct3D goes by registers, whose bindings move up
    // when another variable is dropped.
    let has_only_dropped = || {
        let mut rest = baseline.keys.iter();
        own.keys.len() < baseline.keys.len()
            && own.keys.iter().flatten().all(|key| rest.any(|other| other.as_ref() == Some(key)))
    };
    own.unnumbered.has_resource(variable)
        && baseline.unnumbered.has_resource(twin)
        && (source_language(&own.program) == SourceLanguage::Glsl || has_only_dropped())
}

/// The group and the binding at which a host program binds a variable. The sampler of a combined
/// image sampler is bound with its texture.
pub(super) fn host_binding(variable: &Variable) -> [u32; 2] {
    match variable.slot {
        Slot::Sampler { combined: Some(binding), .. } => [variable.group, binding],
        _ => [variable.group, variable.binding],
    }
}

/// For each variable that `program` uses, the key of what the baseline has at its binding.
/// `models` are the baseline's stages in the same pass.
pub(super) fn keys(
    program: &Program,
    models: &[&Fitting],
    at: &At<'_>,
) -> Result<Keys, InputError> {
    let key = |variable: &Variable| {
        if !variable.used {
            return Ok(None);
        }
        let is_there = |other: &Variable| {
            host_binding(other) == host_binding(variable) && noun(other) == noun(variable)
        };
        let supplied = models.iter().flat_map(|model| model.supplied());
        let there = supplied.filter(|(other, _)| is_there(other));
        match there.max_by_key(|(other, _)| other.used) {
            Some((_, key)) => Ok(Some(key.to_owned())),
            None => Err(at.error(format!(
                "the baseline has nothing where {} binds `{}`",
                program.label,
                shown(variable)
            ))),
        }
    };
    program.variables.iter().map(key).collect()
}

/// How many bytes `program` must get beyond the baseline's `given`, where it declares `declared`.
/// None if a host program would have to enlarge the buffer. WebGPU wants room for the whole type,
/// and Vulkan only for what is accessed.
pub(super) fn excess(given: u64, declared: u64, program: &Program) -> Option<u64> {
    let most = match program.is_spirv() {
        true => given.saturating_add(MAX_EXCESS_BYTES),
        false => given.next_multiple_of(STRUCT_ALIGNMENT),
    };
    (declared <= most).then(|| declared.next_multiple_of(4).saturating_sub(given))
}
