//! Vulkan's structs, with the names that `ash` gives them. A test holds each layout against `ash`'s.

use super::pointers::{Chain, Dispatchable, Handle, List, Opaque, Tagged, Text};

/// A number after a name is the struct's `s_type`.
macro_rules! structs {
    ($($name:ident $(= $tag:literal)? { $($field:ident: $ty:ty),+ })+) => {
        $(
            #[repr(C)]
            #[derive(Clone, Copy)]
            pub struct $name { $(pub $field: $ty),+ }

            impl Default for $name {
                fn default() -> Self {
                    // SAFETY: it holds only numbers and raw pointers.
                    let zeros: Self = unsafe { std::mem::zeroed() };
                    Self { $(s_type: $tag,)? ..zeros }
                }
            }

            $(impl Tagged for $name { const TAG: u32 = $tag; })?
        )+

        #[test]
        fn every_struct_is_laid_out_as_in_ash() {
            use std::mem::offset_of;
            $(
                assert_eq!(size_of::<$name>(), size_of::<ash::vk::$name>(), stringify!($name));
                $(assert_eq!(offset_of!($name, $field), offset_of!(ash::vk::$name, $field));)+
                $(assert_eq!(ash::vk::$name::default().s_type.as_raw(), $tag);)?
            )+
        }
    };
}

structs! {
    BufferCreateInfo = 12 {
        s_type: u32, p_next: Chain, flags: u32, size: u64, usage: u32, sharing_mode: u32,
        queue_family_index_count: u32, p_queue_family_indices: List<u32>
    }
    BufferUsageFlags2CreateInfoKHR = 1_000_470_006 { s_type: u32, p_next: Chain, usage: u64 }
    BindBufferMemoryInfo {
        s_type: u32, p_next: Chain, buffer: Handle, memory: Handle, memory_offset: u64
    }
    ImageCreateInfo {
        s_type: u32, p_next: Chain, flags: u32, image_type: u32, format: u32, extent: [u32; 3],
        mip_levels: u32, array_layers: u32, samples: u32, tiling: u32, usage: u32,
        sharing_mode: u32, queue_family_index_count: u32, p_queue_family_indices: List<u32>,
        initial_layout: u32
    }
    DeviceBufferMemoryRequirements {
        s_type: u32, p_next: Chain, p_create_info: *const BufferCreateInfo
    }
    DeviceImageMemoryRequirements {
        s_type: u32, p_next: Chain, p_create_info: *const ImageCreateInfo, plane_aspect: u32
    }
    ImageSubresourceRange {
        aspect_mask: u32, base_mip_level: u32, level_count: u32, base_array_layer: u32,
        layer_count: u32
    }
    ImageViewCreateInfo {
        s_type: u32, p_next: Chain, flags: u32, image: Handle, view_type: u32, format: u32,
        components: [u32; 4], subresource_range: ImageSubresourceRange
    }
    SamplerCreateInfo {
        s_type: u32, p_next: Chain, flags: u32, mag_filter: u32, min_filter: u32, mipmap_mode: u32,
        address_mode_u: u32, address_mode_v: u32, address_mode_w: u32, mip_lod_bias: f32,
        anisotropy_enable: u32, max_anisotropy: f32, compare_enable: u32, compare_op: u32,
        min_lod: f32, max_lod: f32, border_color: u32, unnormalized_coordinates: u32
    }
    ShaderModuleCreateInfo = 16 {
        s_type: u32, p_next: Chain, flags: u32, code_size: usize, p_code: List<u8>
    }
    SpecializationMapEntry { constant_id: u32, offset: u32, size: usize }
    SpecializationInfo {
        map_entry_count: u32, p_map_entries: List<SpecializationMapEntry>, data_size: usize,
        p_data: List<u8>
    }
    PipelineShaderStageCreateInfo {
        s_type: u32, p_next: Chain, flags: u32, stage: u32, module: Handle, p_name: Text,
        p_specialization_info: *const SpecializationInfo
    }
    PipelineShaderStageRequiredSubgroupSizeCreateInfo = 1_000_225_001 {
        s_type: u32, p_next: Chain, required_subgroup_size: u32
    }
    ComputePipelineCreateInfo {
        s_type: u32, p_next: Chain, flags: u32, stage: PipelineShaderStageCreateInfo,
        layout: Handle, base_pipeline_handle: Handle, base_pipeline_index: i32
    }
    DebugUtilsObjectNameInfoEXT = 1_000_128_000 {
        s_type: u32, p_next: Chain, object_type: u32, object_handle: Handle, p_object_name: Text
    }
    DescriptorSetLayoutBinding {
        binding: u32, descriptor_type: u32, descriptor_count: u32, stage_flags: u32,
        p_immutable_samplers: List<Handle>
    }
    DescriptorSetLayoutCreateInfo {
        s_type: u32, p_next: Chain, flags: u32, binding_count: u32,
        p_bindings: List<DescriptorSetLayoutBinding>
    }
    PipelineLayoutCreateInfo {
        s_type: u32, p_next: Chain, flags: u32, set_layout_count: u32, p_set_layouts: List<Handle>,
        push_constant_range_count: u32, p_push_constant_ranges: Opaque
    }
    DescriptorSetAllocateInfo {
        s_type: u32, p_next: Chain, descriptor_pool: Handle, descriptor_set_count: u32,
        p_set_layouts: List<Handle>
    }
    DescriptorBufferInfo { buffer: Handle, offset: u64, range: u64 }
    DescriptorImageInfo { sampler: Handle, image_view: Handle, image_layout: u32 }
    WriteDescriptorSet {
        s_type: u32, p_next: Chain, dst_set: Handle, dst_binding: u32, dst_array_element: u32,
        descriptor_count: u32, descriptor_type: u32, p_image_info: Opaque, p_buffer_info: Opaque,
        p_texel_buffer_view: Opaque
    }
    CopyDescriptorSet {
        s_type: u32, p_next: Chain, src_set: Handle, src_binding: u32, src_array_element: u32,
        dst_set: Handle, dst_binding: u32, dst_array_element: u32, descriptor_count: u32
    }
    DescriptorUpdateTemplateEntry {
        dst_binding: u32, dst_array_element: u32, descriptor_count: u32, descriptor_type: u32,
        offset: usize, stride: usize
    }
    DescriptorUpdateTemplateCreateInfo {
        s_type: u32, p_next: Chain, flags: u32, descriptor_update_entry_count: u32,
        p_descriptor_update_entries: List<DescriptorUpdateTemplateEntry>, template_type: u32,
        descriptor_set_layout: Handle, pipeline_bind_point: u32, pipeline_layout: Handle, set: u32
    }
    BindDescriptorSetsInfoKHR {
        s_type: u32, p_next: Chain, stage_flags: u32, layout: Handle, first_set: u32,
        descriptor_set_count: u32, p_descriptor_sets: List<Handle>, dynamic_offset_count: u32,
        p_dynamic_offsets: List<u32>
    }
    PushConstantsInfoKHR {
        s_type: u32, p_next: Chain, layout: Handle, stage_flags: u32, offset: u32, size: u32,
        p_values: List<u8>
    }
    PushDescriptorSetInfoKHR {
        s_type: u32, p_next: Chain, stage_flags: u32, layout: Handle, set: u32,
        descriptor_write_count: u32, p_descriptor_writes: List<WriteDescriptorSet>
    }
    PushDescriptorSetWithTemplateInfoKHR {
        s_type: u32, p_next: Chain, descriptor_update_template: Handle, layout: Handle, set: u32,
        p_data: Opaque
    }
    CommandBufferAllocateInfo {
        s_type: u32, p_next: Chain, command_pool: Handle, level: u32, command_buffer_count: u32
    }
    SubmitInfo {
        s_type: u32, p_next: Chain, wait_semaphore_count: u32, p_wait_semaphores: Opaque,
        p_wait_dst_stage_mask: Opaque, command_buffer_count: u32,
        p_command_buffers: List<Dispatchable>, signal_semaphore_count: u32,
        p_signal_semaphores: Opaque
    }
    CommandBufferSubmitInfo {
        s_type: u32, p_next: Chain, command_buffer: Dispatchable, device_mask: u32
    }
    SubmitInfo2 {
        s_type: u32, p_next: Chain, flags: u32, wait_semaphore_info_count: u32,
        p_wait_semaphore_infos: Opaque, command_buffer_info_count: u32,
        p_command_buffer_infos: List<CommandBufferSubmitInfo>, signal_semaphore_info_count: u32,
        p_signal_semaphore_infos: Opaque
    }
    MemoryType { property_flags: u32, heap_index: u32 }
    PhysicalDeviceMemoryProperties {
        memory_type_count: u32, memory_types: [MemoryType; 32], memory_heap_count: u32,
        memory_heaps: [[u64; 2]; 16]
    }
    PhysicalDeviceProperties {
        api_version: u32, driver_version: u32, vendor_id: u32, device_id: u32, device_type: u32,
        device_name: [u8; 256], pipeline_cache_uuid: [u8; 16], limits: [u64; 63],
        sparse_properties: [u32; 5]
    }
    MemoryRequirements { size: u64, alignment: u64, memory_type_bits: u32 }
    MemoryAllocateInfo = 5 {
        s_type: u32, p_next: Chain, allocation_size: u64, memory_type_index: u32
    }
    EventCreateInfo = 10 { s_type: u32, p_next: Chain, flags: u32 }
    MemoryBarrier = 46 { s_type: u32, p_next: Chain, src_access_mask: u32, dst_access_mask: u32 }
    ImageMemoryBarrier = 45 {
        s_type: u32, p_next: Chain, src_access_mask: u32, dst_access_mask: u32, old_layout: u32,
        new_layout: u32, src_queue_family_index: u32, dst_queue_family_index: u32, image: Handle,
        subresource_range: ImageSubresourceRange
    }
    BufferCopy { src_offset: u64, dst_offset: u64, size: u64 }
    ImageSubresourceLayers {
        aspect_mask: u32, mip_level: u32, base_array_layer: u32, layer_count: u32
    }
    BufferImageCopy {
        buffer_offset: u64, buffer_row_length: u32, buffer_image_height: u32,
        image_subresource: ImageSubresourceLayers, image_offset: [i32; 3], image_extent: [u32; 3]
    }
}
