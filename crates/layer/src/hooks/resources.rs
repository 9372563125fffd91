//! Buffers, images and samplers. The only change to what the program asks for is here: whatever a
//! shader can be given may also be copied from.

use std::sync::{Arc, OnceLock};

use super::table::{Hook, hooks};
use crate::device::Device;
use crate::next::call;
use crate::protocol::Sampler;
use crate::tracking::objects::{Buffer, Image, View};
use crate::tracking::state::State;
use crate::vk::{self, Dispatchable, Handle, List, Opaque, Status};

pub const HOOKS: &[Hook] = hooks! {
    "vkCreateBuffer" => create_buffer,
    "vkDestroyBuffer" => destroy_buffer,
    "vkBindBufferMemory" => bind_memory,
    "vkBindBufferMemory2" => bind_memory_2,
    "vkGetDeviceBufferMemoryRequirements" => buffer_requirements,
    "vkCreateImage" => create_image,
    "vkDestroyImage" => destroy_image,
    "vkGetDeviceImageMemoryRequirements" => image_requirements,
    "vkCreateImageView" => create_view,
    "vkCreateSampler" => create_sampler,
};

fn copyable_buffer(info: &vk::BufferCreateInfo) -> vk::BufferCreateInfo {
    let is_bindable =
        info.usage & (vk::BUFFER_UNIFORM | vk::BUFFER_STORAGE | vk::BUFFER_INDIRECT) != 0;
    let added = if is_bindable { vk::BUFFER_TRANSFER_SRC } else { 0 };
    vk::BufferCreateInfo { usage: info.usage | added, ..*info }
}

fn is_plain(info: &vk::ImageCreateInfo) -> bool {
    (1..=vk::LAST_PLAIN_COLOUR_FORMAT).contains(&info.format)
        && info.samples == 1
        && info.flags & vk::IMAGE_PROTECTED == 0
}

/// An image that is shared with something else, or linear, might not be allowed another usage.
fn copyable_image(info: &vk::ImageCreateInfo) -> vk::ImageCreateInfo {
    let may_change = is_plain(info)
        && info.usage & (vk::IMAGE_SAMPLED | vk::IMAGE_STORAGE) != 0
        && info.tiling == vk::TILING_OPTIMAL
        && info.p_next.links().all(|(tag, _)| tag == vk::IMAGE_FORMAT_LIST);
    let added = if may_change { vk::IMAGE_TRANSFER_SRC } else { 0 };
    vk::ImageCreateInfo { usage: info.usage | added, ..*info }
}

unsafe extern "system" fn create_buffer(
    handle: Dispatchable,
    info: &vk::BufferCreateInfo,
    allocator: Opaque,
    made: *mut Handle,
) -> Status {
    let info = copyable_buffer(info);
    let wider_usage = info.p_next.find::<vk::BufferUsageFlags2CreateInfoKHR>();
    let usage = wider_usage.map_or(info.usage, |wider| wider.usage as u32);
    let is_copyable =
        usage & vk::BUFFER_TRANSFER_SRC != 0 && info.flags & vk::BUFFER_PROTECTED == 0;
    // SAFETY: the arguments are the program's own, but for a usage that any buffer may have.
    unsafe {
        let device = Device::of(handle);
        let status = call!(device.next, "vkCreateBuffer", handle, &info, allocator, made);
        if status == vk::SUCCESS {
            let buffer =
                Buffer { handle: *made, size: info.size, is_copyable, memory: OnceLock::new() };
            device.state().buffers.insert(*made, Arc::new(buffer));
        }
        status
    }
}

unsafe extern "system" fn destroy_buffer(handle: Dispatchable, buffer: Handle, allocator: Opaque) {
    // SAFETY: the arguments are the program's own.
    unsafe {
        let device = Device::of(handle);
        device.state().buffers.remove(&buffer);
        call!(device.next, "vkDestroyBuffer", handle, buffer, allocator)
    }
}

fn place(state: &State, buffer: Handle, memory: Handle, offset: u64) {
    if let Some(buffer) = state.buffers.get(&buffer) {
        buffer.memory.get_or_init(|| (memory, offset));
    }
}

unsafe extern "system" fn bind_memory(
    handle: Dispatchable,
    buffer: Handle,
    memory: Handle,
    offset: u64,
) -> Status {
    // SAFETY: the arguments are the program's own.
    unsafe {
        let device = Device::of(handle);
        place(&device.state(), buffer, memory, offset);
        call!(device.next, "vkBindBufferMemory", handle, buffer, memory, offset)
    }
}

unsafe extern "system" fn bind_memory_2(
    handle: Dispatchable,
    count: u32,
    infos: List<vk::BindBufferMemoryInfo>,
) -> Status {
    // SAFETY: the arguments are the program's own.
    unsafe {
        let device = Device::of(handle);
        for info in infos.items(count) {
            place(&device.state(), info.buffer, info.memory, info.memory_offset);
        }
        call!(device.next, "vkBindBufferMemory2", handle, count, infos)
    }
}

unsafe extern "system" fn buffer_requirements(
    handle: Dispatchable,
    query: &vk::DeviceBufferMemoryRequirements,
    answer: Opaque,
) {
    // SAFETY: as in `create_buffer`.
    unsafe {
        let info = copyable_buffer(&*query.p_create_info);
        let query = vk::DeviceBufferMemoryRequirements { p_create_info: &info, ..*query };
        call!(
            Device::of(handle).next,
            "vkGetDeviceBufferMemoryRequirements",
            handle,
            &query,
            answer
        )
    }
}

unsafe extern "system" fn create_image(
    handle: Dispatchable,
    info: &vk::ImageCreateInfo,
    allocator: Opaque,
    made: *mut Handle,
) -> Status {
    let info = copyable_image(info);
    let vk::ImageCreateInfo { image_type, format, extent, mip_levels, array_layers, .. } = info;
    let image = Image { image_type, format, extent, levels: mip_levels, layers: array_layers };
    // SAFETY: the arguments are the program's own, but for a usage that such an image may have.
    unsafe {
        let device = Device::of(handle);
        let status = call!(device.next, "vkCreateImage", handle, &info, allocator, made);
        if status == vk::SUCCESS && is_plain(&info) && info.usage & vk::IMAGE_TRANSFER_SRC != 0 {
            device.state().images.insert(*made, Arc::new(image));
        }
        status
    }
}

unsafe extern "system" fn destroy_image(handle: Dispatchable, image: Handle, allocator: Opaque) {
    // SAFETY: the arguments are the program's own.
    unsafe {
        let device = Device::of(handle);
        device.state().images.remove(&image);
        call!(device.next, "vkDestroyImage", handle, image, allocator)
    }
}

unsafe extern "system" fn image_requirements(
    handle: Dispatchable,
    query: &vk::DeviceImageMemoryRequirements,
    answer: Opaque,
) {
    // SAFETY: as in `create_image`.
    unsafe {
        let info = copyable_image(&*query.p_create_info);
        let query = vk::DeviceImageMemoryRequirements { p_create_info: &info, ..*query };
        call!(Device::of(handle).next, "vkGetDeviceImageMemoryRequirements", handle, &query, answer)
    }
}

unsafe extern "system" fn create_view(
    handle: Dispatchable,
    info: &vk::ImageViewCreateInfo,
    allocator: Opaque,
    made: *mut Handle,
) -> Status {
    // SAFETY: the arguments are the program's own.
    unsafe {
        let device = Device::of(handle);
        let status = call!(device.next, "vkCreateImageView", handle, info, allocator, made);
        if status == vk::SUCCESS {
            let mut state = device.state();
            let view = state.images.get(&info.image).and_then(|image| View::new(info, image));
            state.views.insert(*made, view);
        }
        status
    }
}

unsafe extern "system" fn create_sampler(
    handle: Dispatchable,
    info: &vk::SamplerCreateInfo,
    allocator: Opaque,
    made: *mut Handle,
) -> Status {
    let sampler = Sampler {
        filters: [info.mag_filter, info.min_filter, info.mipmap_mode],
        address_modes: [info.address_mode_u, info.address_mode_v, info.address_mode_w],
        lod: (info.min_lod, info.max_lod),
        lod_bias: info.mip_lod_bias,
        anisotropy: (info.anisotropy_enable != 0).then_some(info.max_anisotropy),
        compare_op: (info.compare_enable != 0).then_some(info.compare_op),
        unnormalised: info.unnormalized_coordinates,
    };
    // SAFETY: the arguments are the program's own.
    unsafe {
        let device = Device::of(handle);
        let status = call!(device.next, "vkCreateSampler", handle, info, allocator, made);
        if status == vk::SUCCESS {
            device.state().samplers.insert(*made, sampler);
        }
        status
    }
}
