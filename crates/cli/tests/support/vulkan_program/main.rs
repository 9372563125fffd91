//! A Vulkan program for the tests to capture: `vulkan_program SCENE...`. It runs each scene on
//! lavapipe, with the shaders of `tests/cases/program` in its folder, and prints a sum of its results.
//!
//! Each scene gives `scale` another `n`, by which a test knows its workload.

// Nearly every line calls Vulkan, and the tests run it under the validation layer.
#![allow(unsafe_op_in_unsafe_fn)]

mod gpu;

use ash::vk::{self, CommandBufferLevel as Level, DescriptorType as Type};

use crate::gpu::{Gpu, Heap, Kernel, WHOLE_IMAGE};

const COMPUTE: vk::PipelineBindPoint = vk::PipelineBindPoint::COMPUTE;
const PLAIN: vk::DescriptorSetLayoutCreateFlags = vk::DescriptorSetLayoutCreateFlags::empty();
const PUSHED: vk::DescriptorSetLayoutCreateFlags =
    vk::DescriptorSetLayoutCreateFlags::PUSH_DESCRIPTOR_KHR;
/// The bytes of each range of the heap. The first one holds the input.
const SLOT: u64 = 256;

type Ranges = [vk::DescriptorBufferInfo; 2];

struct Program {
    gpu: Gpu,
    heap: Heap,
    scale: Kernel,
}

fn write(ty: Type, ranges: &Ranges) -> vk::WriteDescriptorSet<'_> {
    // The second descriptor runs over into the next binding.
    vk::WriteDescriptorSet::default().descriptor_type(ty).buffer_info(ranges)
}

impl Program {
    fn slots(&self, slots: [u64; 2]) -> Ranges {
        slots.map(|slot| vk::DescriptorBufferInfo {
            buffer: self.heap.buffer,
            offset: slot * SLOT,
            range: SLOT,
        })
    }

    unsafe fn set(&self, kernel: Kernel, ty: Type, ranges: &Ranges) -> vk::DescriptorSet {
        let set = self.gpu.set(kernel);
        self.gpu.device.update_descriptor_sets(&[write(ty, ranges).dst_set(set)], &[]);
        set
    }

    unsafe fn template(
        &self,
        kernel: Kernel,
        ty: vk::DescriptorUpdateTemplateType,
    ) -> vk::DescriptorUpdateTemplate {
        let stride = size_of::<vk::DescriptorBufferInfo>();
        let entries = [0, 1].map(|binding| vk::DescriptorUpdateTemplateEntry {
            dst_binding: binding,
            dst_array_element: 0,
            descriptor_count: 1,
            descriptor_type: Type::STORAGE_BUFFER,
            offset: binding as usize * stride,
            stride,
        });
        let info = vk::DescriptorUpdateTemplateCreateInfo::default()
            .descriptor_update_entries(&entries)
            .template_type(ty)
            .descriptor_set_layout(kernel.set_layout)
            .pipeline_bind_point(COMPUTE)
            .pipeline_layout(kernel.layout);
        self.gpu.device.create_descriptor_update_template(&info, None).unwrap()
    }

    /// Binds all but the descriptors.
    unsafe fn begin(&self, commands: vk::CommandBuffer, kernel: Kernel, n: u32) {
        let device = &self.gpu.device;
        self.gpu.barrier(commands, &[]);
        device.cmd_bind_pipeline(commands, COMPUTE, kernel.pipeline);
        for (offset, bytes) in [(0, n.to_le_bytes()), (4, 0.1f32.to_le_bytes())] {
            device.cmd_push_constants(
                commands,
                kernel.layout,
                vk::ShaderStageFlags::COMPUTE,
                offset,
                &bytes,
            );
        }
    }

    unsafe fn prepare(&self, commands: vk::CommandBuffer, set: vk::DescriptorSet, n: u32) {
        self.begin(commands, self.scale, n);
        self.gpu.device.cmd_bind_descriptor_sets(
            commands,
            COMPUTE,
            self.scale.layout,
            0,
            &[set],
            &[],
        );
    }

    unsafe fn scale(&self, commands: vk::CommandBuffer, ranges: &Ranges, n: u32) {
        self.prepare(commands, self.set(self.scale, Type::STORAGE_BUFFER, ranges), n);
        self.gpu.device.cmd_dispatch(commands, 2, 1, 1);
    }

    unsafe fn descriptors(&self) {
        let Self { gpu, scale, .. } = self;
        let device = &gpu.device;
        let pushed = gpu.kernel("scale", &[Type::STORAGE_BUFFER; 2], PUSHED);
        let dynamic = gpu.kernel("scale", &[Type::STORAGE_BUFFER_DYNAMIC; 2], PLAIN);
        gpu.run(|commands| {
            let [first, copied] = [gpu.set(*scale), gpu.set(*scale)];
            let template = self.template(*scale, vk::DescriptorUpdateTemplateType::DESCRIPTOR_SET);
            device.update_descriptor_set_with_template(
                first,
                template,
                self.slots([0, 2]).as_ptr().cast(),
            );
            let copy = |binding| {
                vk::CopyDescriptorSet::default()
                    .src_set(first)
                    .src_binding(binding)
                    .dst_set(copied)
                    .dst_binding(binding)
                    .descriptor_count(1)
            };
            device.update_descriptor_sets(&[], &[copy(0), copy(1)]);
            self.prepare(commands, copied, 41);
            device.cmd_dispatch(commands, 2, 1, 1);

            self.begin(commands, pushed, 42);
            let ranges = self.slots([0, 3]);
            let each = [0, 1].map(|at| {
                write(Type::STORAGE_BUFFER, &ranges)
                    .buffer_info(&ranges[at..=at])
                    .dst_binding(at as u32)
            });
            each.iter().for_each(|one| {
                gpu.push.cmd_push_descriptor_set(commands, COMPUTE, pushed.layout, 0, &[*one])
            });
            device.cmd_dispatch(commands, 2, 1, 1);

            self.begin(commands, pushed, 43);
            let template =
                self.template(pushed, vk::DescriptorUpdateTemplateType::PUSH_DESCRIPTORS_KHR);
            gpu.push.cmd_push_descriptor_set_with_template(
                commands,
                template,
                pushed.layout,
                0,
                self.slots([3, 4]).as_ptr().cast(),
            );
            device.cmd_dispatch(commands, 2, 1, 1);

            self.begin(commands, dynamic, 44);
            let set = self.set(dynamic, Type::STORAGE_BUFFER_DYNAMIC, &self.slots([0, 1]));
            device.cmd_bind_descriptor_sets(
                commands,
                COMPUTE,
                dynamic.layout,
                0,
                &[set],
                &[4 * SLOT as u32; 2],
            );
            device.cmd_dispatch(commands, 2, 1, 1);

            // In place, through a second buffer on the same memory.
            let mut ranges = self.slots([5, 0]);
            ranges[1].buffer = gpu.buffer(self.heap.memory, 5 * SLOT, SLOT, Default::default());
            self.scale(commands, &ranges, 45);

            let counts = [2u32, 1, 1].map(u32::to_le_bytes).concat();
            device.cmd_update_buffer(commands, self.heap.buffer, 6 * SLOT + 16, &counts);
            self.prepare(commands, self.set(*scale, Type::STORAGE_BUFFER, &self.slots([0, 7])), 46);
            device.cmd_dispatch_indirect(commands, self.heap.buffer, 6 * SLOT + 16);
        });
    }

    unsafe fn submissions(&self) {
        let Self { gpu, .. } = self;
        let scaling = |level, slot, n| {
            gpu.record(level, |commands| self.scale(commands, &self.slots([0, slot]), n))
        };
        // Neither is ever submitted, though the second is the first of its group.
        scaling(Level::PRIMARY, 8, 50);
        scaling(Level::PRIMARY, 8, 51);
        let thrice = [scaling(Level::PRIMARY, 8, 51)];
        let fences =
            [(); 3].map(|()| gpu.submit(vk::SubmitInfo::default().command_buffers(&thrice)));
        fences.into_iter().for_each(|fence| gpu.wait(fence));

        let secondary = scaling(Level::SECONDARY, 9, 52);
        gpu.run(|commands| gpu.device.cmd_execute_commands(commands, &[secondary; 2]));

        // A layer that waited for this submission would wait forever.
        let mut kind =
            vk::SemaphoreTypeCreateInfo::default().semaphore_type(vk::SemaphoreType::TIMELINE);
        let semaphores = [gpu
            .device
            .create_semaphore(&vk::SemaphoreCreateInfo::default().push_next(&mut kind), None)
            .unwrap()];
        let mut values = vk::TimelineSemaphoreSubmitInfo::default().wait_semaphore_values(&[1]);
        let held_back = [scaling(Level::PRIMARY, 10, 53)];
        let batch = vk::SubmitInfo::default()
            .wait_semaphores(&semaphores)
            .wait_dst_stage_mask(&[vk::PipelineStageFlags::ALL_COMMANDS]);
        let fence = gpu.submit(batch.command_buffers(&held_back).push_next(&mut values));
        std::thread::scope(|scope| {
            scope.spawn(|| gpu.wait(fence));
            for slot in 11..15 {
                scope.spawn(move || {
                    gpu.run(|commands| self.scale(commands, &self.slots([0, slot]), 54))
                });
            }
            gpu.device
                .signal_semaphore(
                    &vk::SemaphoreSignalInfo::default().semaphore(semaphores[0]).value(1),
                )
                .unwrap();
        });
    }

    unsafe fn images(&self) {
        use vk::{ImageLayout as Layout, ImageUsageFlags as Usage};
        let Self { gpu, .. } = self;
        let tint = gpu.kernel("tint", &[Type::COMBINED_IMAGE_SAMPLER, Type::STORAGE_IMAGE], PLAIN);
        let (source, source_view) =
            gpu.image(vk::Format::R8G8B8A8_UNORM, 2, Usage::SAMPLED | Usage::TRANSFER_DST);
        let (target, target_view) = gpu.image(vk::Format::R16G16B16A16_SFLOAT, 1, Usage::STORAGE);
        let linear = vk::SamplerCreateInfo::default()
            .mag_filter(vk::Filter::LINEAR)
            .min_filter(vk::Filter::LINEAR);
        let linear = linear.mipmap_mode(vk::SamplerMipmapMode::LINEAR).max_lod(vk::LOD_CLAMP_NONE);
        let sampler = gpu.device.create_sampler(&linear, None).unwrap();
        let set = gpu.set(tint);
        for (binding, ty, image_view, image_layout) in [
            (0, Type::COMBINED_IMAGE_SAMPLER, source_view, Layout::SHADER_READ_ONLY_OPTIMAL),
            (1, Type::STORAGE_IMAGE, target_view, Layout::GENERAL),
        ] {
            let images = [vk::DescriptorImageInfo { sampler, image_view, image_layout }];
            let write = vk::WriteDescriptorSet::default()
                .dst_set(set)
                .dst_binding(binding)
                .descriptor_type(ty);
            gpu.device.update_descriptor_sets(&[write.image_info(&images)], &[]);
        }
        let change = |image, from, to| {
            vk::ImageMemoryBarrier::default()
                .image(image)
                .old_layout(from)
                .new_layout(to)
                .subresource_range(WHOLE_IMAGE)
        };
        let level = |mip_level: u32| {
            let layers = vk::ImageSubresourceLayers::default()
                .aspect_mask(WHOLE_IMAGE.aspect_mask)
                .mip_level(mip_level)
                .layer_count(1);
            let extent = vk::Extent3D { width: 8 >> mip_level, height: 8 >> mip_level, depth: 1 };
            vk::BufferImageCopy::default()
                .buffer_offset(64 * u64::from(mip_level))
                .image_subresource(layers)
                .image_extent(extent)
        };
        let texels = gpu.buffer(self.heap.memory, 0, SLOT, vk::BufferUsageFlags::TRANSFER_SRC);
        gpu.run(|commands| {
            gpu.barrier(
                commands,
                &[source, target].map(|image| change(image, Layout::UNDEFINED, Layout::GENERAL)),
            );
            gpu.device.cmd_copy_buffer_to_image(
                commands,
                texels,
                source,
                Layout::GENERAL,
                &[level(0), level(1)],
            );
            gpu.barrier(
                commands,
                &[change(source, Layout::GENERAL, Layout::SHADER_READ_ONLY_OPTIMAL)],
            );
            self.begin(commands, tint, 0);
            gpu.device.cmd_bind_descriptor_sets(commands, COMPUTE, tint.layout, 0, &[set], &[]);
            gpu.device.cmd_dispatch(commands, 1, 1, 1);
        });
    }

    unsafe fn pointer(&self) {
        let Self { gpu, .. } = self;
        let pointer = gpu.kernel("pointer", &[], PLAIN);
        gpu.set_name(pointer, c"pointer");
        let address = gpu.device.get_buffer_device_address(
            &vk::BufferDeviceAddressInfo::default().buffer(self.heap.buffer),
        );
        gpu.run(|commands| {
            self.begin(commands, pointer, 0);
            let cell = (address + 15 * SLOT).to_le_bytes();
            gpu.device.cmd_push_constants(
                commands,
                pointer.layout,
                vk::ShaderStageFlags::COMPUTE,
                0,
                &cell,
            );
            gpu.device.cmd_dispatch(commands, 1, 1, 1);
        });
    }

    /// Six shapes read all of one buffer of 1 MiB. It changes before the last.
    unsafe fn weights(&self) {
        let weights = self.gpu.heap(1 << 18);
        weights.values[..64].copy_from_slice(&self.heap.values[..64]);
        let whole =
            vk::DescriptorBufferInfo { buffer: weights.buffer, offset: 0, range: vk::WHOLE_SIZE };
        self.gpu.run(|commands| {
            for n in 20..26 {
                if n == 25 {
                    self.gpu.barrier(commands, &[]);
                    self.gpu.device.cmd_fill_buffer(
                        commands,
                        weights.buffer,
                        0,
                        16,
                        3f32.to_bits(),
                    );
                }
                self.scale(commands, &[whole, self.slots([0, n.into()])[1]], n);
            }
        });
    }

    unsafe fn play(&self, scene: &str) {
        match scene {
            "plain" => self.gpu.run(|commands| self.scale(commands, &self.slots([0, 1]), 40)),
            "descriptors" => self.descriptors(),
            "submissions" => self.submissions(),
            "images" => self.images(),
            "pointer" => self.pointer(),
            "weights" => self.weights(),
            "crash" => std::process::abort(),
            _ => panic!("there is no scene `{scene}`"),
        }
    }
}

fn main() {
    // SAFETY: the program keeps Vulkan's rules.
    unsafe {
        let gpu = Gpu::open();
        let heap = gpu.heap(8 * SLOT as usize);
        (0..64).for_each(|at| heap.values[at] = (at as f32).sin());
        let scale = gpu.kernel("scale", &[Type::STORAGE_BUFFER; 2], PLAIN);
        gpu.set_name(scale, c"scale");
        let program = Program { gpu, heap, scale };
        std::env::args().skip(1).for_each(|scene| program.play(&scene));
        let weighted =
            (1..).zip(&*program.heap.values).map(|(at, &value)| f64::from(at) * f64::from(value));
        println!("sum {}", weighted.sum::<f64>());
    }
}
