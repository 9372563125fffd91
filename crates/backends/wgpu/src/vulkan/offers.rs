//! Which of Vulkan's features allows which of SPIR-V's, after the specification's appendix.

use ash::vk::{self, SubgroupFeatureFlags as Operations};
use ash::{amd, ext, google, khr, nv};
use shader_bench_shader::Feature;
use spirv::{Capability as C, ExecutionMode};

use super::request::{NEVER, Request};

/// Enables the named members of a struct of features where they are supported, and offers their
/// capabilities. Tells whether the first is supported.
macro_rules! enable {
    ($request:ident, $ty:ident, $name:expr, $since:expr; $($member:ident: $($capability:ident)*),+) => {{
        let supported = $request.enable::<vk::$ty<'static>>($name, $since, |own, supported| {
            $(own.$member = supported.$member;)+
        });
        $($request.offer(supported.$member != 0, &[$(C::$capability),*]);)+
        [$(supported.$member != 0),+][0]
    }};
}

pub(super) fn enable_all(request: &mut Request<'_>) {
    let newest = [0, 3, 5, 6][request.version as usize];
    request.offered.extend((0..=newest).map(Feature::Version));
    core(request);
    if request.version > 0 {
        numbers(request);
        float_modes(request);
        memory(request);
        subgroups(request);
        stages(request);
        bare_extensions(request);
    }
}

fn core(request: &mut Request<'_>) {
    request.offer(true, &[C::Matrix, C::Shader, C::ImageQuery, C::DerivativeControl]);
    request.offer(true, &[C::Sampled1D, C::Image1D, C::SampledBuffer, C::ImageBuffer]);
    let supported = request.supported_core();
    macro_rules! enable_core {
        ($($member:ident: $($capability:ident)+),+) => {$(
            request.core.$member = supported.$member;
            request.offer(supported.$member != 0, &[$(C::$capability),+]);
        )+};
    }
    enable_core! {
        shader_float64: Float64,
        shader_int64: Int64,
        shader_int16: Int16,
        geometry_shader: Geometry,
        shader_clip_distance: ClipDistance,
        shader_cull_distance: CullDistance,
        image_cube_array: ImageCubeArray SampledCubeArray,
        sample_rate_shading: SampleRateShading InterpolationFunction,
        shader_image_gather_extended: ImageGatherExtended,
        shader_resource_min_lod: MinLod,
        shader_resource_residency: SparseResidency,
        shader_storage_image_multisample: StorageImageMultisample ImageMSArray,
        shader_storage_image_extended_formats: StorageImageExtendedFormats,
        shader_storage_image_read_without_format: StorageImageReadWithoutFormat,
        shader_storage_image_write_without_format: StorageImageWriteWithoutFormat
    }
    // From 1.3 it depends on the format alone.
    let formatless = [C::StorageImageReadWithoutFormat, C::StorageImageWriteWithoutFormat];
    request.offer(request.version >= 3, &formatless);
}

fn numbers(request: &mut Request<'_>) {
    enable!(request, PhysicalDeviceShaderFloat16Int8Features, khr::shader_float16_int8::NAME, 2;
        shader_float16: Float16, shader_int8: Int8);
    enable!(request, PhysicalDevice16BitStorageFeatures, khr::_16bit_storage::NAME, 1;
        storage_buffer16_bit_access: StorageBuffer16BitAccess,
        uniform_and_storage_buffer16_bit_access: UniformAndStorageBuffer16BitAccess,
        storage_push_constant16: StoragePushConstant16,
        storage_input_output16: StorageInputOutput16);
    enable!(request, PhysicalDevice8BitStorageFeatures, khr::_8bit_storage::NAME, 2;
        storage_buffer8_bit_access: StorageBuffer8BitAccess,
        uniform_and_storage_buffer8_bit_access: UniformAndStorageBuffer8BitAccess,
        storage_push_constant8: StoragePushConstant8);
    enable!(request, PhysicalDeviceShaderIntegerDotProductFeatures,
        khr::shader_integer_dot_product::NAME, 3;
        shader_integer_dot_product:
            DotProduct DotProductInputAll DotProductInput4x8Bit DotProductInput4x8BitPacked);
    enable!(request, PhysicalDeviceShaderFloatControls2FeaturesKHR,
        khr::shader_float_controls2::NAME, NEVER; shader_float_controls2: FloatControls2);
    enable!(request, PhysicalDeviceShaderExpectAssumeFeaturesKHR,
        khr::shader_expect_assume::NAME, NEVER; shader_expect_assume: ExpectAssumeKHR);
    enable!(request, PhysicalDeviceCooperativeMatrixFeaturesKHR,
        khr::cooperative_matrix::NAME, NEVER; cooperative_matrix: CooperativeMatrixKHR);
    enable!(request, PhysicalDeviceCooperativeMatrixFeaturesNV,
        nv::cooperative_matrix::NAME, NEVER; cooperative_matrix: CooperativeMatrixNV);
}

fn float_modes(request: &mut Request<'_>) {
    if !request.extend(khr::shader_float_controls::NAME, 2) {
        return;
    }
    let has: vk::PhysicalDeviceFloatControlsProperties<'_> = request.properties();
    macro_rules! offer_modes {
        ($($mode:ident: $($member:ident)+),+) => {$(
            for (bits, _) in [16, 32, 64].into_iter().zip([$(has.$member),+]).filter(|(_, flag)| *flag != 0) {
                request.offer(true, &[C::$mode]);
                request.offered.insert(Feature::FloatMode(ExecutionMode::$mode as u32, bits));
            }
        )+};
    }
    offer_modes! {
        DenormPreserve: shader_denorm_preserve_float16 shader_denorm_preserve_float32
            shader_denorm_preserve_float64,
        DenormFlushToZero: shader_denorm_flush_to_zero_float16 shader_denorm_flush_to_zero_float32
            shader_denorm_flush_to_zero_float64,
        SignedZeroInfNanPreserve: shader_signed_zero_inf_nan_preserve_float16
            shader_signed_zero_inf_nan_preserve_float32 shader_signed_zero_inf_nan_preserve_float64,
        RoundingModeRTE: shader_rounding_mode_rte_float16 shader_rounding_mode_rte_float32
            shader_rounding_mode_rte_float64,
        RoundingModeRTZ: shader_rounding_mode_rtz_float16 shader_rounding_mode_rtz_float32
            shader_rounding_mode_rtz_float64
    }
}

fn memory(request: &mut Request<'_>) {
    enable!(request, PhysicalDeviceVulkanMemoryModelFeatures, khr::vulkan_memory_model::NAME, 2;
        vulkan_memory_model: VulkanMemoryModel,
        vulkan_memory_model_device_scope: VulkanMemoryModelDeviceScope);
    enable!(request, PhysicalDeviceScalarBlockLayoutFeatures, ext::scalar_block_layout::NAME, 2;
        scalar_block_layout:);
    enable!(request, PhysicalDeviceUniformBufferStandardLayoutFeatures,
        khr::uniform_buffer_standard_layout::NAME, 2; uniform_buffer_standard_layout:);
    enable!(request, PhysicalDeviceVariablePointersFeatures, khr::variable_pointers::NAME, 1;
        variable_pointers_storage_buffer: VariablePointersStorageBuffer,
        variable_pointers: VariablePointers);
    enable!(request, PhysicalDeviceShaderAtomicInt64Features, khr::shader_atomic_int64::NAME, 2;
        shader_buffer_int64_atomics: Int64Atomics, shader_shared_int64_atomics:);
    enable!(request, PhysicalDeviceShaderImageAtomicInt64FeaturesEXT,
        ext::shader_image_atomic_int64::NAME, NEVER; shader_image_int64_atomics: Int64ImageEXT);
    enable!(request, PhysicalDeviceShaderAtomicFloatFeaturesEXT,
        ext::shader_atomic_float::NAME, NEVER;
        shader_buffer_float32_atomics:, shader_buffer_float32_atomic_add: AtomicFloat32AddEXT,
        shader_buffer_float64_atomics:, shader_buffer_float64_atomic_add: AtomicFloat64AddEXT,
        shader_shared_float32_atomics:, shader_shared_float32_atomic_add:,
        shader_shared_float64_atomics:, shader_shared_float64_atomic_add:,
        shader_image_float32_atomics:, shader_image_float32_atomic_add:);
    enable!(request, PhysicalDeviceShaderAtomicFloat2FeaturesEXT,
        ext::shader_atomic_float2::NAME, NEVER;
        shader_buffer_float16_atomics:, shader_buffer_float16_atomic_add: AtomicFloat16AddEXT,
        shader_buffer_float32_atomic_min_max: AtomicFloat32MinMaxEXT,
        shader_shared_float32_atomic_min_max:);
    if request.version >= 2 {
        enable!(request, PhysicalDeviceWorkgroupMemoryExplicitLayoutFeaturesKHR,
            khr::workgroup_memory_explicit_layout::NAME, NEVER;
            workgroup_memory_explicit_layout: WorkgroupMemoryExplicitLayoutKHR,
            workgroup_memory_explicit_layout_scalar_block_layout:,
            workgroup_memory_explicit_layout8_bit_access: WorkgroupMemoryExplicitLayout8BitAccessKHR,
            workgroup_memory_explicit_layout16_bit_access:
                WorkgroupMemoryExplicitLayout16BitAccessKHR);
    }
    // `nonuniformEXT` is harmless on a single resource.
    request.offer(request.version >= 2, &[C::ShaderNonUniform]);
}

fn subgroups(request: &mut Request<'_>) {
    let has: vk::PhysicalDeviceSubgroupProperties<'_> = request.properties();
    for (operation, capability) in [
        (Operations::BASIC, C::GroupNonUniform),
        (Operations::VOTE, C::GroupNonUniformVote),
        (Operations::ARITHMETIC, C::GroupNonUniformArithmetic),
        (Operations::BALLOT, C::GroupNonUniformBallot),
        (Operations::SHUFFLE, C::GroupNonUniformShuffle),
        (Operations::SHUFFLE_RELATIVE, C::GroupNonUniformShuffleRelative),
        (Operations::CLUSTERED, C::GroupNonUniformClustered),
        (Operations::QUAD, C::GroupNonUniformQuad),
    ] {
        request.offer(has.supported_operations.contains(operation), &[capability]);
    }
    for (name, capability) in [
        (ext::shader_subgroup_ballot::NAME, C::SubgroupBallotKHR),
        (ext::shader_subgroup_vote::NAME, C::SubgroupVoteKHR),
        (amd::shader_ballot::NAME, C::Groups),
    ] {
        let is_there = request.extend(name, NEVER);
        request.offer(is_there, &[capability]);
    }
    enable!(request, PhysicalDeviceShaderSubgroupExtendedTypesFeatures,
        khr::shader_subgroup_extended_types::NAME, 2; shader_subgroup_extended_types:);
    enable!(request, PhysicalDeviceShaderSubgroupRotateFeaturesKHR,
        khr::shader_subgroup_rotate::NAME, NEVER;
        shader_subgroup_rotate: GroupNonUniformRotateKHR, shader_subgroup_rotate_clustered:);
}

fn stages(request: &mut Request<'_>) {
    let has_ids = enable!(request, PhysicalDeviceMaintenance4Features, khr::maintenance4::NAME, 3;
        maintenance4:);
    request.offered.extend(has_ids.then_some(Feature::LocalSizeId));
    enable!(request, PhysicalDeviceShaderDrawParametersFeatures, khr::shader_draw_parameters::NAME, 1;
        shader_draw_parameters: DrawParameters);
    enable!(request, PhysicalDeviceMultiviewFeatures, khr::multiview::NAME, 1; multiview: MultiView);
    enable!(request, PhysicalDeviceShaderDemoteToHelperInvocationFeatures,
        ext::shader_demote_to_helper_invocation::NAME, 3;
        shader_demote_to_helper_invocation: DemoteToHelperInvocation);
    enable!(request, PhysicalDeviceFragmentShaderBarycentricFeaturesKHR,
        khr::fragment_shader_barycentric::NAME, NEVER;
        fragment_shader_barycentric: FragmentBarycentricKHR);
    enable!(request, PhysicalDeviceShaderClockFeaturesKHR, khr::shader_clock::NAME, NEVER;
        shader_subgroup_clock: ShaderClockKHR, shader_device_clock:);
}

fn bare_extensions(request: &mut Request<'_>) {
    let terminate = enable!(request, PhysicalDeviceShaderTerminateInvocationFeatures,
        khr::shader_terminate_invocation::NAME, 3; shader_terminate_invocation:);
    let uniform = enable!(request, PhysicalDeviceShaderSubgroupUniformControlFlowFeaturesKHR,
        khr::shader_subgroup_uniform_control_flow::NAME, NEVER;
        shader_subgroup_uniform_control_flow:);
    let maximal = enable!(request, PhysicalDeviceShaderMaximalReconvergenceFeaturesKHR,
        khr::shader_maximal_reconvergence::NAME, NEVER; shader_maximal_reconvergence:);
    let mut has = |name| request.extend(name, NEVER);
    let extensions = [
        ("KHR_terminate_invocation", terminate),
        ("KHR_subgroup_uniform_control_flow", uniform),
        ("KHR_maximal_reconvergence", maximal),
        ("GOOGLE_decorate_string", has(google::decorate_string::NAME)),
        ("GOOGLE_hlsl_functionality1", has(google::hlsl_functionality1::NAME)),
        ("GOOGLE_user_type", has(google::user_type::NAME)),
        ("AMD_shader_ballot", has(amd::shader_ballot::NAME)),
        ("AMD_shader_trinary_minmax", has(amd::shader_trinary_minmax::NAME)),
        ("AMD_gcn_shader", has(amd::gcn_shader::NAME)),
        ("KHR_non_semantic_info", request.extend(khr::shader_non_semantic_info::NAME, 3)),
    ];
    let names = extensions
        .into_iter()
        .filter(|(_, is_offered)| *is_offered)
        .map(|(extension, _)| format!("SPV_{}", extension));
    request.offered.extend(names.map(Feature::Extension));
}
