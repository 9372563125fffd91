//! The life of command buffers: when they are submitted, have run, and are gone.

use super::table::{Hook, followed_by, hooks};
use crate::device::Device;
use crate::next::call;
use crate::tracking::state::State;
use crate::vk::{self, Dispatchable, Handle, List, Opaque, Status};

pub const HOOKS: &[Hook] = hooks! {
    "vkAllocateCommandBuffers" => allocate,
    "vkFreeCommandBuffers" => free,
    "vkResetCommandPool" => reset_pool,
    "vkDestroyCommandPool" => destroy_pool,
    "vkQueueSubmit" => submit,
    "vkQueueSubmit2" => submit_2,
    "vkDestroyDevice" => destroy_device,
};

pub const RESETS: &[Hook] = followed_by! { forget:
    "vkBeginCommandBuffer"(info: Opaque) -> Status;
    "vkResetCommandBuffer"(flags: u32) -> Status;
};

/// Each way in which a program learns that its work is done. All that it can have seen is then
/// delivered before it goes on, and perhaps crashes.
pub const WAITS: &[Hook] = followed_by! { deliver:
    "vkWaitForFences"(count: u32, fences: Opaque, waits_for_all: u32, timeout: u64) -> Status;
    "vkGetFenceStatus"(fence: Handle) -> Status;
    "vkWaitSemaphores"(info: Opaque, timeout: u64) -> Status;
    "vkGetSemaphoreCounterValue"(semaphore: Handle, value: Opaque) -> Status;
    "vkGetEventStatus"(event: Handle) -> Status;
    "vkQueueWaitIdle"() -> Status;
    "vkDeviceWaitIdle"() -> Status;
};

fn forget(state: &mut State, commands: Dispatchable) {
    state.forget(&[commands]);
}

fn deliver(state: &mut State, _: Dispatchable) {
    state.deliver();
}

fn forget_pool(state: &mut State, pool: Handle) {
    let all = state.in_pool(pool);
    state.forget(&all);
}

unsafe extern "system" fn allocate(
    handle: Dispatchable,
    info: &vk::CommandBufferAllocateInfo,
    made: List<Dispatchable>,
) -> Status {
    // SAFETY: the arguments are the program's own.
    unsafe {
        let device = Device::of(handle);
        let status = call!(device.next, "vkAllocateCommandBuffers", handle, info, made);
        if status == vk::SUCCESS {
            let made = made.items(info.command_buffer_count).iter();
            device.state().pools.extend(made.map(|commands| (*commands, info.command_pool)));
        }
        status
    }
}

unsafe extern "system" fn free(
    handle: Dispatchable,
    pool: Handle,
    count: u32,
    all: List<Dispatchable>,
) {
    // SAFETY: the arguments are the program's own.
    unsafe {
        let device = Device::of(handle);
        device.state().forget(all.items(count));
        for commands in all.items(count) {
            device.state().pools.remove(commands);
        }
        call!(device.next, "vkFreeCommandBuffers", handle, pool, count, all)
    }
}

unsafe extern "system" fn reset_pool(handle: Dispatchable, pool: Handle, flags: u32) -> Status {
    // SAFETY: the arguments are the program's own.
    unsafe {
        let device = Device::of(handle);
        forget_pool(&mut device.state(), pool);
        call!(device.next, "vkResetCommandPool", handle, pool, flags)
    }
}

unsafe extern "system" fn destroy_pool(handle: Dispatchable, pool: Handle, allocator: Opaque) {
    // SAFETY: the arguments are the program's own.
    unsafe {
        let device = Device::of(handle);
        forget_pool(&mut device.state(), pool);
        device.state().pools.retain(|_, own| *own != pool);
        call!(device.next, "vkDestroyCommandPool", handle, pool, allocator)
    }
}

unsafe extern "system" fn submit(
    queue: Dispatchable,
    count: u32,
    batches: List<vk::SubmitInfo>,
    fence: Handle,
) -> Status {
    // SAFETY: the arguments are the program's own.
    unsafe {
        let device = Device::of(queue);
        let all = batches.items(count).iter();
        let all = all.flat_map(|batch| batch.p_command_buffers.items(batch.command_buffer_count));
        device.state().submit(all.copied());
        call!(device.next, "vkQueueSubmit", queue, count, batches, fence)
    }
}

unsafe extern "system" fn submit_2(
    queue: Dispatchable,
    count: u32,
    batches: List<vk::SubmitInfo2>,
    fence: Handle,
) -> Status {
    // SAFETY: the arguments are the program's own.
    unsafe {
        let device = Device::of(queue);
        let all = batches.items(count).iter();
        let all = all
            .flat_map(|batch| batch.p_command_buffer_infos.items(batch.command_buffer_info_count));
        device.state().submit(all.map(|info| info.command_buffer));
        call!(device.next, "vkQueueSubmit2", queue, count, batches, fence)
    }
}

unsafe extern "system" fn destroy_device(handle: Dispatchable, allocator: Opaque) {
    if handle == Dispatchable::NULL {
        return;
    }
    // SAFETY: the arguments are the program's own. The layer's objects go before their device does.
    unsafe {
        let device = Device::of(handle);
        let mut state = std::mem::take(&mut *device.state());
        state.deliver();
        drop(state);
        Device::remove(handle.owner());
        call!(device.next, "vkDestroyDevice", handle, allocator)
    }
}
