//! Commands that are recorded, other than those on descriptors.

use super::table::{Hook, followed_by, hooks};
use crate::device::Device;
use crate::next::call;
use crate::tracking::state::{Launch, State};
use crate::vk::{self, Dispatchable, Handle, List, Opaque};

pub const HOOKS: &[Hook] = hooks! {
    "vkCmdBindPipeline" => bind_pipeline,
    "vkCmdBindShadersEXT" => bind_shaders,
    "vkCmdPushConstants" => push_constants,
    "vkCmdPushConstants2" => push_constants_2,
    "vkCmdDispatch" => dispatch,
    "vkCmdDispatchBase" => dispatch_base,
    "vkCmdDispatchIndirect" => dispatch_indirect,
    "vkCmdExecuteCommands" => execute_commands,
};

pub const TRANSFERS: &[Hook] = followed_by! { note_transfer:
    "vkCmdCopyBuffer"(from: Handle, to: Handle, count: u32, regions: Opaque) -> ();
    "vkCmdCopyBuffer2"(info: Opaque) -> ();
    "vkCmdCopyImageToBuffer"(from: Handle, layout: u32, to: Handle, count: u32, regions: Opaque) -> ();
    "vkCmdCopyImageToBuffer2"(info: Opaque) -> ();
    "vkCmdFillBuffer"(to: Handle, offset: u64, size: u64, word: u32) -> ();
    "vkCmdUpdateBuffer"(to: Handle, offset: u64, size: u64, data: Opaque) -> ();
};

pub const DRAWS: &[Hook] = followed_by! { note_draw:
    "vkCmdDraw"(vertices: u32, instances: u32, first: u32, first_instance: u32) -> ();
    "vkCmdDrawIndexed"(indices: u32, instances: u32, first: u32, base: i32, first_instance: u32) -> ();
    "vkCmdDrawIndirect"(buffer: Handle, offset: u64, count: u32, stride: u32) -> ();
    "vkCmdDrawIndexedIndirect"(buffer: Handle, offset: u64, count: u32, stride: u32) -> ();
    "vkCmdDrawIndirectCount"(buffer: Handle, offset: u64, counter: Handle, at: u64, most: u32, stride: u32) -> ();
    "vkCmdDrawIndexedIndirectCount"(buffer: Handle, offset: u64, counter: Handle, at: u64, most: u32, stride: u32) -> ();
    "vkCmdDrawMeshTasksEXT"(x: u32, y: u32, z: u32) -> ();
};

fn note_transfer(state: &mut State, commands: Dispatchable) {
    state.recording(commands).stretch += 1;
}

fn note_draw(state: &mut State, commands: Dispatchable) {
    let recording = state.recording(commands);
    recording.stretch += 1;
    recording.work.draws += 1;
}

unsafe extern "system" fn bind_pipeline(commands: Dispatchable, bind_point: u32, pipeline: Handle) {
    // SAFETY: the arguments are the program's own.
    unsafe {
        let device = Device::of(commands);
        if bind_point == vk::BIND_POINT_COMPUTE {
            device.state().recording(commands).pipeline = pipeline;
        }
        call!(device.next, "vkCmdBindPipeline", commands, bind_point, pipeline)
    }
}

unsafe extern "system" fn bind_shaders(
    commands: Dispatchable,
    count: u32,
    stages: List<u32>,
    shaders: Opaque,
) {
    // SAFETY: the arguments are the program's own.
    unsafe {
        let device = Device::of(commands);
        if stages.items(count).contains(&vk::SHADER_COMPUTE) {
            device.state().recording(commands).pipeline = 0;
        }
        call!(device.next, "vkCmdBindShadersEXT", commands, count, stages, shaders)
    }
}

unsafe extern "system" fn push_constants(
    commands: Dispatchable,
    layout: Handle,
    stages: u32,
    offset: u32,
    size: u32,
    values: List<u8>,
) {
    // SAFETY: the arguments are the program's own.
    unsafe {
        let device = Device::of(commands);
        if stages & vk::SHADER_COMPUTE != 0 {
            device.state().recording(commands).push(offset, values.items(size));
        }
        call!(device.next, "vkCmdPushConstants", commands, layout, stages, offset, size, values)
    }
}

unsafe extern "system" fn push_constants_2(
    commands: Dispatchable,
    info: &vk::PushConstantsInfoKHR,
) {
    // SAFETY: the arguments are the program's own.
    unsafe {
        let device = Device::of(commands);
        if info.stage_flags & vk::SHADER_COMPUTE != 0 {
            device.state().recording(commands).push(info.offset, info.p_values.items(info.size));
        }
        call!(device.next, "vkCmdPushConstants2", commands, info)
    }
}

/// `record` passes the dispatch on. `commands` must be the command buffer that it is recorded in.
unsafe fn launch(device: &Device, commands: Dispatchable, launch: &Launch, record: impl FnOnce()) {
    let snapshot = device.state().dispatch(&device.next, commands, launch);
    match snapshot {
        // SAFETY: the caller vouches for the command buffer.
        Some(snapshot) => unsafe { snapshot.surround(commands, record) },
        None => record(),
    }
}

unsafe extern "system" fn dispatch(commands: Dispatchable, x: u32, y: u32, z: u32) {
    // SAFETY: the arguments are the program's own.
    unsafe {
        let device = Device::of(commands);
        let record = || call!(device.next, "vkCmdDispatch", commands, x, y, z);
        launch(&device, commands, &Launch::Direct { base: [0; 3], groups: [x, y, z] }, record);
    }
}

unsafe extern "system" fn dispatch_base(
    commands: Dispatchable,
    base_x: u32,
    base_y: u32,
    base_z: u32,
    x: u32,
    y: u32,
    z: u32,
) {
    let direct = Launch::Direct { base: [base_x, base_y, base_z], groups: [x, y, z] };
    // SAFETY: the arguments are the program's own.
    unsafe {
        let device = Device::of(commands);
        let record =
            || call!(device.next, "vkCmdDispatchBase", commands, base_x, base_y, base_z, x, y, z);
        launch(&device, commands, &direct, record);
    }
}

unsafe extern "system" fn dispatch_indirect(commands: Dispatchable, buffer: Handle, offset: u64) {
    // SAFETY: the arguments are the program's own.
    unsafe {
        let device = Device::of(commands);
        let record = || call!(device.next, "vkCmdDispatchIndirect", commands, buffer, offset);
        launch(&device, commands, &Launch::Indirect { buffer, offset }, record);
    }
}

unsafe extern "system" fn execute_commands(
    commands: Dispatchable,
    count: u32,
    secondaries: List<Dispatchable>,
) {
    // SAFETY: the arguments are the program's own.
    unsafe {
        let device = Device::of(commands);
        let work = device.state().work_of(secondaries.items(count).iter().copied());
        device.state().recording(commands).work.add(&work);
        note_transfer(&mut device.state(), commands);
        call!(device.next, "vkCmdExecuteCommands", commands, count, secondaries)
    }
}
