//! Copies of what one dispatch has bound, from before and after it, in memory that the host can read.

use std::ptr::null;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use crate::link;
use crate::next::{Next, call};
use crate::protocol::{self, Report, Taken};
use crate::vk::{self, Dispatchable, Handle, Opaque};

/// The commands that this file calls.
pub const COMMANDS: [&str; 16] = [
    "vkAllocateMemory",
    "vkBindBufferMemory",
    "vkCmdCopyBuffer",
    "vkCmdCopyImageToBuffer",
    "vkCmdPipelineBarrier",
    "vkCmdResetEvent",
    "vkCmdSetEvent",
    "vkCreateBuffer",
    "vkCreateEvent",
    "vkDestroyBuffer",
    "vkDestroyEvent",
    "vkFreeMemory",
    "vkGetBufferMemoryRequirements",
    "vkGetEventStatus",
    "vkMapMemory",
    "vkUnmapMemory",
];

/// A copy of an image must begin at a multiple of its texel's size.
const ALIGNMENT: u64 = 32;
const NO_ALLOCATOR: Opaque = null();
const NO_FLAGS: u32 = 0;

/// Where a copy is taken from. The object is alive, and may be copied.
#[derive(Clone, Copy)]
pub enum Source {
    Buffer { buffer: Handle, offset: u64, bytes: u64 },
    Image { view: protocol::View, layout: u32 },
}

struct Part {
    source: Source,
    offset: u64,
    bytes: u64,
}

/// It lives as long as a command buffer holds its commands.
pub struct Snapshot {
    pub id: u32,
    next: Arc<Next>,
    before: Vec<Part>,
    after: Vec<Part>,
    buffer: Handle,
    memory: Handle,
    /// The GPU resets it before the first copy, and sets it after the last.
    event: Handle,
    pub submissions: AtomicU64,
}

fn succeeded(status: vk::Status) -> Option<()> {
    (status == vk::SUCCESS).then_some(())
}

/// Memory that the host can read, and if there is a choice, that takes none of the GPU's own.
fn memory_type(types: &[vk::MemoryType], allowed: u32) -> Option<u32> {
    let needed = vk::MEMORY_HOST_VISIBLE | vk::MEMORY_HOST_COHERENT;
    let flags = (0..).zip(types).map(|(index, memory_type)| (index, memory_type.property_flags));
    let usable =
        flags.filter(|(index, flags)| allowed >> index & 1 == 1 && flags & needed == needed);
    let cost = |flags: u32| (flags & vk::MEMORY_DEVICE_LOCAL, !flags & vk::MEMORY_HOST_CACHED);
    usable.min_by_key(|&(_, flags)| cost(flags)).map(|(index, _)| index)
}

/// One region for each level of a view, which together fill `bytes` from `offset`.
fn regions(view: &protocol::View, mut offset: u64, bytes: u64) -> Vec<vk::BufferImageCopy> {
    let extent = |level: u32| view.extent.map(|side| side.unbounded_shr(level).max(1));
    let texels =
        |level| extent(level).into_iter().chain([view.layers]).map(u64::from).product::<u64>();
    let texel_bytes = bytes / (0..view.levels).map(texels).sum::<u64>().max(1);
    let region = |level| {
        let buffer_offset = offset;
        offset += texel_bytes * texels(level);
        let image_subresource = vk::ImageSubresourceLayers {
            aspect_mask: vk::ASPECT_COLOUR,
            mip_level: view.level + level,
            base_array_layer: view.layer,
            layer_count: view.layers,
        };
        let image_extent = extent(level);
        vk::BufferImageCopy { buffer_offset, image_subresource, image_extent, ..Default::default() }
    };
    (0..view.levels).map(region).collect()
}

fn transition(view: &protocol::View, old_layout: u32, new_layout: u32) -> vk::ImageMemoryBarrier {
    vk::ImageMemoryBarrier {
        src_access_mask: vk::ACCESS_MEMORY_WRITE,
        dst_access_mask: vk::ACCESS_MEMORY_READ | vk::ACCESS_MEMORY_WRITE,
        old_layout,
        new_layout,
        src_queue_family_index: vk::QUEUE_FAMILY_IGNORED,
        dst_queue_family_index: vk::QUEUE_FAMILY_IGNORED,
        image: view.image,
        subresource_range: vk::ImageSubresourceRange {
            aspect_mask: vk::ASPECT_COLOUR,
            base_mip_level: view.level,
            level_count: view.levels,
            base_array_layer: view.layer,
            layer_count: view.layers,
        },
        ..Default::default()
    }
}

impl Snapshot {
    /// `sources` are those of the dispatch's `bound`. None if there is no memory for it.
    pub fn new(
        next: &Arc<Next>,
        order: &protocol::Snapshot,
        sources: &[Option<Source>],
    ) -> Option<Self> {
        // From here on, dropping it frees what was made and tells `bench`.
        let mut snapshot = Self {
            id: order.id,
            next: next.clone(),
            before: Vec::new(),
            after: Vec::new(),
            buffer: 0,
            memory: 0,
            event: 0,
            submissions: AtomicU64::new(0),
        };
        let mut size = 0;
        let mut place = |&(index, wanted): &(u32, u64)| {
            let source = (*sources.get(index as usize)?)?;
            let bytes = match source {
                Source::Buffer { bytes, .. } => wanted.min(bytes),
                Source::Image { .. } => wanted,
            };
            let offset = size;
            size += bytes.next_multiple_of(ALIGNMENT);
            (bytes > 0).then_some(Part { source, offset, bytes })
        };
        snapshot.before = order.before.iter().map(&mut place).collect::<Option<_>>()?;
        snapshot.after = order.after.iter().map(&mut place).collect::<Option<_>>()?;
        snapshot.allocate(size.max(ALIGNMENT)).map(|()| snapshot)
    }

    fn allocate(&mut self, size: u64) -> Option<()> {
        let next = &self.next;
        let device = next.device;
        let buffer_info =
            vk::BufferCreateInfo { size, usage: vk::BUFFER_TRANSFER_DST, ..Default::default() };
        let event_info = vk::EventCreateInfo::default();
        let mut needs = vk::MemoryRequirements::default();
        // A command that fails may leave anything in its handle, so only the others' are kept.
        let mut made: Handle = 0;
        // SAFETY: each call has Vulkan's types, and gets only objects that were just made.
        unsafe {
            succeeded(call!(next, "vkCreateEvent", device, &event_info, NO_ALLOCATOR, &mut made))?;
            self.event = made;
            succeeded(call!(
                next,
                "vkCreateBuffer",
                device,
                &buffer_info,
                NO_ALLOCATOR,
                &mut made
            ))?;
            self.buffer = made;
            let () = call!(next, "vkGetBufferMemoryRequirements", device, self.buffer, &mut needs);
            let info = vk::MemoryAllocateInfo {
                allocation_size: needs.size,
                memory_type_index: memory_type(&next.memory_types, needs.memory_type_bits)?,
                ..Default::default()
            };
            succeeded(call!(next, "vkAllocateMemory", device, &info, NO_ALLOCATOR, &mut made))?;
            self.memory = made;
            succeeded(call!(next, "vkBindBufferMemory", device, self.buffer, self.memory, 0u64))
        }
    }

    /// Records the copies around a dispatch. They change no state that a later command relies on.
    ///
    /// # Safety
    ///
    /// `commands` must be recording, outside a render pass, as it is for any dispatch.
    pub unsafe fn surround(&self, commands: Dispatchable, dispatch: impl FnOnce()) {
        let next = &self.next;
        // SAFETY: the caller vouches for the command buffer, and each call has Vulkan's types.
        unsafe {
            self.barrier(commands, &[]);
            let () = call!(next, "vkCmdResetEvent", commands, self.event, vk::STAGE_ALL_COMMANDS);
            self.copy(commands, &self.before);
            dispatch();
            self.copy(commands, &self.after);
            let () = call!(next, "vkCmdSetEvent", commands, self.event, vk::STAGE_ALL_COMMANDS);
        }
    }

    /// Has all later commands, and the host, see all that the earlier ones wrote.
    unsafe fn barrier(&self, commands: Dispatchable, images: &[vk::ImageMemoryBarrier]) {
        let all = vk::MemoryBarrier {
            src_access_mask: vk::ACCESS_MEMORY_WRITE,
            dst_access_mask: vk::ACCESS_MEMORY_READ
                | vk::ACCESS_MEMORY_WRITE
                | vk::ACCESS_HOST_READ,
            ..Default::default()
        };
        // SAFETY: as in `surround`.
        unsafe {
            call!(
                self.next,
                "vkCmdPipelineBarrier",
                commands,
                vk::STAGE_ALL_COMMANDS,
                vk::STAGE_ALL_COMMANDS | vk::STAGE_HOST,
                NO_FLAGS,
                1u32,
                &all,
                0u32,
                null::<Opaque>(),
                images.len() as u32,
                images.as_ptr()
            )
        }
    }

    unsafe fn copy(&self, commands: Dispatchable, parts: &[Part]) {
        let next = &self.next;
        let target = self.buffer;
        // SAFETY: as in `surround`. Each source is alive while the dispatch that has it bound can
        // run, and an image then has the layout that its descriptor states.
        unsafe {
            self.barrier(commands, &[]);
            for &Part { source, offset: dst_offset, bytes: size } in parts {
                match source {
                    Source::Buffer { buffer, offset: src_offset, .. } => {
                        let region = vk::BufferCopy { src_offset, dst_offset, size };
                        let () =
                            call!(next, "vkCmdCopyBuffer", commands, buffer, target, 1u32, &region);
                    }
                    Source::Image { view, layout } => {
                        let is_general = layout == vk::LAYOUT_GENERAL;
                        let copied = if is_general { layout } else { vk::LAYOUT_TRANSFER_SRC };
                        let regions = regions(&view, dst_offset, size);
                        self.barrier(commands, &[transition(&view, layout, copied)]);
                        let () = call!(
                            next,
                            "vkCmdCopyImageToBuffer",
                            commands,
                            view.image,
                            copied,
                            target,
                            regions.len() as u32,
                            regions.as_ptr()
                        );
                        self.barrier(commands, &[transition(&view, copied, layout)]);
                    }
                }
            }
            self.barrier(commands, &[]);
        }
    }

    fn is_finished(&self) -> bool {
        // SAFETY: the event is ours, and the call has Vulkan's types.
        let status: vk::Status =
            unsafe { call!(self.next, "vkGetEventStatus", self.next.device, self.event) };
        status == vk::EVENT_SET
    }

    /// None unless the event is set, both before and after reading.
    fn contents(&self) -> Option<Vec<Vec<u8>>> {
        self.is_finished().then_some(())?;
        let Next { device, .. } = *self.next;
        let mut start = null::<u8>();
        // SAFETY: the memory is ours, and only the thread with the device's state maps it. Each
        // part lies within it.
        let contents = unsafe {
            let whole = vk::WHOLE_SIZE;
            succeeded(call!(
                self.next,
                "vkMapMemory",
                device,
                self.memory,
                0u64,
                whole,
                NO_FLAGS,
                &mut start
            ))?;
            let read = |part: &Part| {
                std::slice::from_raw_parts(start.add(part.offset as usize), part.bytes as usize)
                    .to_vec()
            };
            let contents = self.before.iter().chain(&self.after).map(read).collect();
            let () = call!(self.next, "vkUnmapMemory", device, self.memory);
            contents
        };
        self.is_finished().then_some(contents)
    }

    /// Sends the copies if the GPU has made them, and says whether it has.
    pub fn deliver(&self) -> bool {
        let Some(contents) = self.contents() else { return false };
        // A further submission may have run from start to end while this one was read.
        let may_be_torn = self.submissions.load(Ordering::Relaxed) > 1;
        if may_be_torn && self.contents().as_ref() != Some(&contents) {
            return false;
        }
        link::tell(&Report::Taken(Taken { snapshot: self.id, contents }));
        true
    }
}

impl Drop for Snapshot {
    fn drop(&mut self) {
        let next = &self.next;
        // SAFETY: no command buffer holds its commands any more. A null handle is allowed.
        unsafe {
            let () = call!(next, "vkDestroyBuffer", next.device, self.buffer, NO_ALLOCATOR);
            let () = call!(next, "vkFreeMemory", next.device, self.memory, NO_ALLOCATOR);
            let () = call!(next, "vkDestroyEvent", next.device, self.event, NO_ALLOCATOR);
        }
        link::tell(&Report::Released(self.id));
    }
}
