//! Descriptors: their layouts, and each way to write and to bind them.

use std::sync::Arc;

use super::table::{Hook, hooks};
use crate::device::Device;
use crate::next::call;
use crate::tracking::descriptors::{Binding, Descriptor, Set, SetLayout, Template};
use crate::tracking::state::State;
use crate::vk::{self, Dispatchable, Handle, List, Opaque, Status};

pub const HOOKS: &[Hook] = hooks! {
    "vkCreateDescriptorSetLayout" => create_set_layout,
    "vkCreatePipelineLayout" => create_pipeline_layout,
    "vkCreateDescriptorUpdateTemplate" => create_template,
    "vkAllocateDescriptorSets" => allocate_sets,
    "vkUpdateDescriptorSets" => update_sets,
    "vkUpdateDescriptorSetWithTemplate" => update_with_template,
    "vkCmdBindDescriptorSets" => bind_sets,
    "vkCmdBindDescriptorSets2" => bind_sets_2,
    "vkCmdPushDescriptorSet" => push_set,
    "vkCmdPushDescriptorSet2" => push_set_2,
    "vkCmdPushDescriptorSetWithTemplate" => push_with_template,
    "vkCmdPushDescriptorSetWithTemplate2" => push_with_template_2,
};

/// Some descriptors of one type, and the address that the entry's `offset` counts from.
type Update = (vk::DescriptorUpdateTemplateEntry, Opaque);

fn is_buffer(descriptor_type: u32) -> bool {
    (vk::UNIFORM_BUFFER..=vk::STORAGE_BUFFER_DYNAMIC).contains(&descriptor_type)
}

fn update_of(write: &vk::WriteDescriptorSet) -> Update {
    let (data, stride) = match is_buffer(write.descriptor_type) {
        true => (write.p_buffer_info, size_of::<vk::DescriptorBufferInfo>()),
        false => (write.p_image_info, size_of::<vk::DescriptorImageInfo>()),
    };
    let entry = vk::DescriptorUpdateTemplateEntry {
        dst_binding: write.dst_binding,
        dst_array_element: write.dst_array_element,
        descriptor_count: write.descriptor_count,
        descriptor_type: write.descriptor_type,
        offset: 0,
        stride,
    };
    (entry, data)
}

fn updates_of(state: &State, template: Handle, data: Opaque) -> Vec<Update> {
    let entries = state.templates.get(&template).into_iter().flat_map(|own| &own.entries);
    entries.map(|entry| (*entry, data)).collect()
}

/// `address` must hold what Vulkan defines for the type. None for the types that are not followed.
unsafe fn read(state: &State, descriptor_type: u32, address: Opaque) -> Option<Descriptor> {
    if address.is_null() {
        None
    } else if is_buffer(descriptor_type) {
        // SAFETY: the caller vouches for the address, which a template need not align.
        let info = unsafe { address.cast::<vk::DescriptorBufferInfo>().read_unaligned() };
        let buffer = state.buffers.get(&info.buffer)?;
        let bytes = info.range.min(buffer.size.saturating_sub(info.offset));
        Some(Descriptor::Buffer { buffer: Arc::downgrade(buffer), offset: info.offset, bytes })
    } else if descriptor_type <= vk::STORAGE_IMAGE {
        // SAFETY: as above.
        let info = unsafe { address.cast::<vk::DescriptorImageInfo>().read_unaligned() };
        let has_sampler = descriptor_type <= vk::COMBINED_IMAGE_SAMPLER;
        Some(Descriptor::Image {
            view: state.views.get(&info.image_view).cloned().flatten(),
            layout: info.image_layout,
            sampler: state.samplers.get(&info.sampler).copied().filter(|_| has_sampler),
        })
    } else {
        None
    }
}

/// The updates must be the program's own.
unsafe fn apply(state: &State, set: &mut Set, updates: &[Update]) {
    let layout = set.layout.clone();
    for (entry, data) in updates {
        let places = layout.reached(entry.dst_binding, entry.dst_array_element);
        for (index, place) in (0..entry.descriptor_count as usize).zip(places) {
            let address = data.wrapping_byte_add(entry.offset + index * entry.stride);
            // SAFETY: the caller vouches for the update.
            set.write(place, unsafe { read(state, entry.descriptor_type, address) });
        }
    }
}

unsafe fn update(state: &mut State, handle: Handle, updates: &[Update]) {
    let Some(mut set) = state.sets.remove(&handle) else { return };
    // SAFETY: the caller vouches for the updates.
    unsafe { apply(state, Arc::make_mut(&mut set), updates) };
    state.sets.insert(handle, set);
}

fn copy(state: &mut State, copy: &vk::CopyDescriptorSet) -> Option<()> {
    let from = state.sets.get(&copy.src_set)?.clone();
    let to = Arc::make_mut(state.sets.get_mut(&copy.dst_set)?);
    let layout = to.layout.clone();
    let sources = from.layout.reached(copy.src_binding, copy.src_array_element);
    let places = sources.zip(layout.reached(copy.dst_binding, copy.dst_array_element));
    for ((binding, element), place) in places.take(copy.descriptor_count as usize) {
        to.write(place, from.descriptors.get(&binding).filter(|_| element == 0).cloned());
    }
    Some(())
}

fn bind(state: &mut State, commands: Dispatchable, first: u32, sets: &[Handle], offsets: &[u32]) {
    let mut offsets = offsets.iter().copied();
    for (number, handle) in (first..).zip(sets) {
        let set = state.sets.get(handle).cloned().unwrap_or_default();
        state.recording(commands).sets.insert(number, set.with_offsets(&mut offsets));
    }
}

/// What was pushed before stays, unless the new set has another shape.
unsafe fn push(
    state: &mut State,
    commands: Dispatchable,
    (layout, number): (Handle, u32),
    updates: &[Update],
) {
    let layouts = state.pipeline_layouts.get(&layout);
    let layout = layouts.and_then(|all| all.get(number as usize)).cloned().unwrap_or_default();
    let earlier = state.recording(commands).sets.remove(&number).map(Arc::unwrap_or_clone);
    let earlier = earlier.filter(|set| set.layout == layout);
    let mut set = earlier.unwrap_or_else(|| Set::new(layout));
    // SAFETY: the caller vouches for the updates.
    unsafe { apply(state, &mut set, updates) };
    state.recording(commands).sets.insert(number, Arc::new(set));
}

unsafe fn push_template(
    state: &mut State,
    commands: Dispatchable,
    info: &vk::PushDescriptorSetWithTemplateInfoKHR,
) {
    let template = info.descriptor_update_template;
    if state.templates.get(&template).is_some_and(|own| own.bind_point == vk::BIND_POINT_COMPUTE) {
        let updates = updates_of(state, template, info.p_data);
        // SAFETY: the caller vouches for the data.
        unsafe { push(state, commands, (info.layout, info.set), &updates) };
    }
}

unsafe extern "system" fn create_set_layout(
    handle: Dispatchable,
    info: &vk::DescriptorSetLayoutCreateInfo,
    allocator: Opaque,
    made: *mut Handle,
) -> Status {
    // SAFETY: the arguments are the program's own. Only a binding for samplers has a list of them.
    unsafe {
        let device = Device::of(handle);
        let status =
            call!(device.next, "vkCreateDescriptorSetLayout", handle, info, allocator, made);
        if status == vk::SUCCESS {
            let mut state = device.state();
            let binding = |own: &vk::DescriptorSetLayoutBinding| {
                let vk::DescriptorSetLayoutBinding {
                    descriptor_type, descriptor_count: count, ..
                } = *own;
                let has_samplers = descriptor_type <= vk::COMBINED_IMAGE_SAMPLER;
                let samplers = own.p_immutable_samplers.items(if has_samplers { count } else { 0 });
                let immutable_sampler =
                    samplers.first().and_then(|first| state.samplers.get(first)).copied();
                (own.binding, Binding { descriptor_type, count, immutable_sampler })
            };
            let layout = SetLayout {
                bindings: info.p_bindings.items(info.binding_count).iter().map(binding).collect(),
                updates_after_bind: info.flags & vk::UPDATE_AFTER_BIND_POOL != 0,
            };
            state.set_layouts.insert(*made, Arc::new(layout));
        }
        status
    }
}

unsafe extern "system" fn create_pipeline_layout(
    handle: Dispatchable,
    info: &vk::PipelineLayoutCreateInfo,
    allocator: Opaque,
    made: *mut Handle,
) -> Status {
    // SAFETY: the arguments are the program's own.
    unsafe {
        let device = Device::of(handle);
        let status = call!(device.next, "vkCreatePipelineLayout", handle, info, allocator, made);
        if status == vk::SUCCESS {
            let mut state = device.state();
            let handles = info.p_set_layouts.items(info.set_layout_count).iter();
            let layouts = handles.map(|layout| state.set_layout(layout)).collect();
            state.pipeline_layouts.insert(*made, layouts);
        }
        status
    }
}

unsafe extern "system" fn create_template(
    handle: Dispatchable,
    info: &vk::DescriptorUpdateTemplateCreateInfo,
    allocator: Opaque,
    made: *mut Handle,
) -> Status {
    // SAFETY: the arguments are the program's own.
    unsafe {
        let device = Device::of(handle);
        let status =
            call!(device.next, "vkCreateDescriptorUpdateTemplate", handle, info, allocator, made);
        if status == vk::SUCCESS {
            let entries =
                info.p_descriptor_update_entries.items(info.descriptor_update_entry_count);
            let template =
                Template { entries: entries.to_vec(), bind_point: info.pipeline_bind_point };
            device.state().templates.insert(*made, template);
        }
        status
    }
}

unsafe extern "system" fn allocate_sets(
    handle: Dispatchable,
    info: &vk::DescriptorSetAllocateInfo,
    made: List<Handle>,
) -> Status {
    // SAFETY: the arguments are the program's own.
    unsafe {
        let device = Device::of(handle);
        let status = call!(device.next, "vkAllocateDescriptorSets", handle, info, made);
        if status == vk::SUCCESS {
            let mut state = device.state();
            let count = info.descriptor_set_count;
            for (made, layout) in made.items(count).iter().zip(info.p_set_layouts.items(count)) {
                let set = Set::new(state.set_layout(layout));
                state.sets.insert(*made, Arc::new(set));
            }
        }
        status
    }
}

unsafe extern "system" fn update_sets(
    handle: Dispatchable,
    write_count: u32,
    writes: List<vk::WriteDescriptorSet>,
    copy_count: u32,
    copies: List<vk::CopyDescriptorSet>,
) {
    // SAFETY: the arguments are the program's own.
    unsafe {
        let device = Device::of(handle);
        for write in writes.items(write_count) {
            update(&mut device.state(), write.dst_set, &[update_of(write)]);
        }
        for one in copies.items(copy_count) {
            copy(&mut device.state(), one);
        }
        call!(
            device.next,
            "vkUpdateDescriptorSets",
            handle,
            write_count,
            writes,
            copy_count,
            copies
        )
    }
}

unsafe extern "system" fn update_with_template(
    handle: Dispatchable,
    set: Handle,
    template: Handle,
    data: Opaque,
) {
    // SAFETY: the arguments are the program's own.
    unsafe {
        let device = Device::of(handle);
        let updates = updates_of(&device.state(), template, data);
        update(&mut device.state(), set, &updates);
        call!(device.next, "vkUpdateDescriptorSetWithTemplate", handle, set, template, data)
    }
}

unsafe extern "system" fn bind_sets(
    commands: Dispatchable,
    bind_point: u32,
    layout: Handle,
    first: u32,
    count: u32,
    sets: List<Handle>,
    offset_count: u32,
    offsets: List<u32>,
) {
    // SAFETY: the arguments are the program's own.
    unsafe {
        let device = Device::of(commands);
        if bind_point == vk::BIND_POINT_COMPUTE {
            bind(
                &mut device.state(),
                commands,
                first,
                sets.items(count),
                offsets.items(offset_count),
            );
        }
        call!(
            device.next,
            "vkCmdBindDescriptorSets",
            commands,
            bind_point,
            layout,
            first,
            count,
            sets,
            offset_count,
            offsets
        )
    }
}

unsafe extern "system" fn bind_sets_2(
    commands: Dispatchable,
    info: &vk::BindDescriptorSetsInfoKHR,
) {
    // SAFETY: the arguments are the program's own.
    unsafe {
        let device = Device::of(commands);
        if info.stage_flags & vk::SHADER_COMPUTE != 0 {
            let sets = info.p_descriptor_sets.items(info.descriptor_set_count);
            let offsets = info.p_dynamic_offsets.items(info.dynamic_offset_count);
            bind(&mut device.state(), commands, info.first_set, sets, offsets);
        }
        call!(device.next, "vkCmdBindDescriptorSets2", commands, info)
    }
}

unsafe extern "system" fn push_set(
    commands: Dispatchable,
    bind_point: u32,
    layout: Handle,
    set: u32,
    count: u32,
    writes: List<vk::WriteDescriptorSet>,
) {
    // SAFETY: the arguments are the program's own.
    unsafe {
        let device = Device::of(commands);
        if bind_point == vk::BIND_POINT_COMPUTE {
            let updates: Vec<_> = writes.items(count).iter().map(update_of).collect();
            push(&mut device.state(), commands, (layout, set), &updates);
        }
        call!(
            device.next,
            "vkCmdPushDescriptorSet",
            commands,
            bind_point,
            layout,
            set,
            count,
            writes
        )
    }
}

unsafe extern "system" fn push_set_2(commands: Dispatchable, info: &vk::PushDescriptorSetInfoKHR) {
    // SAFETY: the arguments are the program's own.
    unsafe {
        let device = Device::of(commands);
        if info.stage_flags & vk::SHADER_COMPUTE != 0 {
            let writes = info.p_descriptor_writes.items(info.descriptor_write_count);
            let updates: Vec<_> = writes.iter().map(update_of).collect();
            push(&mut device.state(), commands, (info.layout, info.set), &updates);
        }
        call!(device.next, "vkCmdPushDescriptorSet2", commands, info)
    }
}

unsafe extern "system" fn push_with_template(
    commands: Dispatchable,
    template: Handle,
    layout: Handle,
    set: u32,
    data: Opaque,
) {
    let info = vk::PushDescriptorSetWithTemplateInfoKHR {
        descriptor_update_template: template,
        layout,
        set,
        p_data: data,
        ..Default::default()
    };
    // SAFETY: the arguments are the program's own.
    unsafe {
        let device = Device::of(commands);
        push_template(&mut device.state(), commands, &info);
        call!(
            device.next,
            "vkCmdPushDescriptorSetWithTemplate",
            commands,
            template,
            layout,
            set,
            data
        )
    }
}

unsafe extern "system" fn push_with_template_2(
    commands: Dispatchable,
    info: &vk::PushDescriptorSetWithTemplateInfoKHR,
) {
    // SAFETY: the arguments are the program's own.
    unsafe {
        let device = Device::of(commands);
        push_template(&mut device.state(), commands, info);
        call!(device.next, "vkCmdPushDescriptorSetWithTemplate2", commands, info)
    }
}
