//! Shader modules, compute pipelines, and their names.

use super::table::{Hook, hooks};
use crate::device::Device;
use crate::next::call;
use crate::protocol;
use crate::tracking::objects::{Module, Pipeline};
use crate::vk::{self, Dispatchable, Handle, List, Opaque, Status};

pub const HOOKS: &[Hook] = hooks! {
    "vkCreateShaderModule" => create_module,
    "vkDestroyShaderModule" => destroy_module,
    "vkCreateComputePipelines" => create_pipelines,
    "vkDestroyPipeline" => destroy_pipeline,
    "vkSetDebugUtilsObjectNameEXT" => set_name,
};

unsafe extern "system" fn create_module(
    handle: Dispatchable,
    info: &vk::ShaderModuleCreateInfo,
    allocator: Opaque,
    made: *mut Handle,
) -> Status {
    // SAFETY: the arguments are the program's own.
    unsafe {
        let device = Device::of(handle);
        let status = call!(device.next, "vkCreateShaderModule", handle, info, allocator, made);
        if status == vk::SUCCESS {
            let code = info.p_code.items(info.code_size).into();
            device.state().modules.insert(*made, Module { code, name: String::new() });
        }
        status
    }
}

unsafe extern "system" fn destroy_module(handle: Dispatchable, module: Handle, allocator: Opaque) {
    // SAFETY: the arguments are the program's own.
    unsafe {
        let device = Device::of(handle);
        device.state().modules.remove(&module);
        call!(device.next, "vkDestroyShaderModule", handle, module, allocator)
    }
}

unsafe fn constants(stage: &vk::PipelineShaderStageCreateInfo) -> Vec<(u32, Vec<u8>)> {
    // SAFETY: the stage is the program's own.
    unsafe {
        let Some(info) = stage.p_specialization_info.as_ref() else { return Vec::new() };
        let data = info.p_data.items(info.data_size);
        let value = |entry: &vk::SpecializationMapEntry| {
            let bytes = data.get(entry.offset as usize..)?.get(..entry.size)?;
            Some((entry.constant_id, bytes.to_vec()))
        };
        info.p_map_entries.items(info.map_entry_count).iter().filter_map(value).collect()
    }
}

/// None if the program gave no code, but only an identifier of it.
unsafe fn described(device: &Device, info: &vk::ComputePipelineCreateInfo) -> Option<Pipeline> {
    let stage = &info.stage;
    let (code, module_name) = match stage.p_next.find::<vk::ShaderModuleCreateInfo>() {
        Some(inline) => {
            let name = stage.p_next.find::<vk::DebugUtilsObjectNameInfoEXT>();
            let name = name.map(|name| name.p_object_name.read()).unwrap_or_default();
            // SAFETY: the struct is the program's own.
            (unsafe { inline.p_code.items(inline.code_size) }.into(), name)
        }
        None => {
            let state = device.state();
            let module = state.modules.get(&stage.module)?;
            (module.code.clone(), module.name.clone())
        }
    };
    let required = stage.p_next.find::<vk::PipelineShaderStageRequiredSubgroupSizeCreateInfo>();
    let description = protocol::Pipeline {
        adapter: device.next.adapter.clone(),
        name: String::new(),
        module_name,
        code: Vec::new(),
        entry: stage.p_name.read(),
        // SAFETY: the stage is the program's own.
        constants: unsafe { constants(stage) },
        subgroup_size: required.map(|required| required.required_subgroup_size),
    };
    let has_descriptor_buffers = info.flags & vk::PIPELINE_DESCRIPTOR_BUFFER != 0;
    Some(Pipeline { code, description, has_descriptor_buffers, interface: None })
}

unsafe extern "system" fn create_pipelines(
    handle: Dispatchable,
    cache: Handle,
    count: u32,
    infos: List<vk::ComputePipelineCreateInfo>,
    allocator: Opaque,
    made: List<Handle>,
) -> Status {
    // SAFETY: the arguments are the program's own. Each pipeline that fails gets a null handle.
    unsafe {
        let device = Device::of(handle);
        let status = call!(
            device.next,
            "vkCreateComputePipelines",
            handle,
            cache,
            count,
            infos,
            allocator,
            made
        );
        for (info, &made) in infos.items(count).iter().zip(made.items(count)) {
            if let Some(pipeline) = described(&device, info).filter(|_| made != 0) {
                device.state().pipelines.insert(made, pipeline);
            }
        }
        status
    }
}

unsafe extern "system" fn destroy_pipeline(
    handle: Dispatchable,
    pipeline: Handle,
    allocator: Opaque,
) {
    // SAFETY: the arguments are the program's own.
    unsafe {
        let device = Device::of(handle);
        device.state().pipelines.remove(&pipeline);
        call!(device.next, "vkDestroyPipeline", handle, pipeline, allocator)
    }
}

unsafe extern "system" fn set_name(
    handle: Dispatchable,
    info: &vk::DebugUtilsObjectNameInfoEXT,
) -> Status {
    // SAFETY: the device is the program's own.
    let device = unsafe { Device::of(handle) };
    let mut state = device.state();
    let object = &info.object_handle;
    let name = match info.object_type {
        vk::OBJECT_SHADER_MODULE => state.modules.get_mut(object).map(|module| &mut module.name),
        vk::OBJECT_PIPELINE => state.pipelines.get_mut(object).map(|own| &mut own.description.name),
        _ => None,
    };
    if let Some(name) = name {
        *name = info.p_object_name.read();
    }
    drop(state);
    // SAFETY: the arguments are the program's own.
    unsafe { call!(device.next, "vkSetDebugUtilsObjectNameEXT", handle, info) }
}
