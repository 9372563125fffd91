//! What a module declares that it needs.

use shader_bench_spirv::Index;
use spirv::{Capability, ExecutionMode, Op};

use crate::error::ShaderError;
use crate::feature::Feature;

/// These bring no capability with them. Any other extension is judged by its capabilities.
const BARE_EXTENSIONS: [&str; 7] = [
    "SPV_KHR_non_semantic_info",
    "SPV_KHR_terminate_invocation",
    "SPV_KHR_subgroup_uniform_control_flow",
    "SPV_KHR_maximal_reconvergence",
    "SPV_GOOGLE_decorate_string",
    "SPV_GOOGLE_hlsl_functionality1",
    "SPV_GOOGLE_user_type",
];

/// `version` is the header's word.
pub(super) fn features(index: &Index<'_>, version: u32) -> Result<Vec<Feature>, ShaderError> {
    let mut features = vec![Feature::Version(version >> 8 & 0xff)];
    for item in index.all(Op::Capability) {
        features.push(Feature::Capability(item.operand(0)?));
    }
    if features.contains(&Feature::of(Capability::PhysicalStorageBufferAddresses)) {
        return Err(ShaderError::new("it uses buffer device addresses, which wgpu cannot bind"));
    }
    let extensions = index.all(Op::Extension).map(|item| item.string(0));
    let is_bare = |name: &String| BARE_EXTENSIONS.contains(&&**name) || name.starts_with("SPV_AMD");
    features.extend(extensions.filter(is_bare).map(Feature::Extension));
    for item in index.all(Op::ExecutionMode).chain(index.all(Op::ExecutionModeId)) {
        features.push(match ExecutionMode::from_u32(item.operand(1)?) {
            Some(ExecutionMode::LocalSizeId) => Feature::LocalSizeId,
            Some(
                mode @ (ExecutionMode::DenormPreserve
                | ExecutionMode::DenormFlushToZero
                | ExecutionMode::SignedZeroInfNanPreserve
                | ExecutionMode::RoundingModeRTE
                | ExecutionMode::RoundingModeRTZ),
            ) => Feature::FloatMode(mode as u32, item.operand(2)?),
            _ => continue,
        });
    }
    Ok(features)
}
