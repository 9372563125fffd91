//! A Vulkan device, and short ways to make things on it. Nothing is ever destroyed.

use std::sync::Mutex;

use ash::{ext, khr, vk};

pub struct Gpu {
    _entry: ash::Entry,
    pub device: ash::Device,
    pub push: khr::push_descriptor::Device,
    names: ext::debug_utils::Device,
    queue: Mutex<vk::Queue>,
    memory_type: u32,
}

#[derive(Clone, Copy)]
pub struct Kernel {
    pub pipeline: vk::Pipeline,
    pub layout: vk::PipelineLayout,
    pub set_layout: vk::DescriptorSetLayout,
}

/// A buffer at the start of an allocation of its own, which stays mapped.
pub struct Heap {
    pub buffer: vk::Buffer,
    pub memory: vk::DeviceMemory,
    pub values: &'static mut [f32],
}

impl Gpu {
    pub unsafe fn open() -> Self {
        let entry = ash::Entry::load().unwrap();
        let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_2);
        let extensions = [ext::debug_utils::NAME.as_ptr()];
        let info = vk::InstanceCreateInfo::default()
            .application_info(&application)
            .enabled_extension_names(&extensions);
        let instance = entry.create_instance(&info, None).unwrap();
        let is_software = |adapter: &vk::PhysicalDevice| {
            instance.get_physical_device_properties(*adapter).device_type
                == vk::PhysicalDeviceType::CPU
        };
        let adapter =
            instance.enumerate_physical_devices().unwrap().into_iter().find(is_software).unwrap();
        let queues = [vk::DeviceQueueCreateInfo::default().queue_priorities(&[1.0])];
        let extensions = [khr::push_descriptor::NAME.as_ptr()];
        let mut features = vk::PhysicalDeviceVulkan12Features::default()
            .timeline_semaphore(true)
            .buffer_device_address(true);
        let info = vk::DeviceCreateInfo::default()
            .queue_create_infos(&queues)
            .enabled_extension_names(&extensions)
            .push_next(&mut features);
        let device = instance.create_device(adapter, &info, None).unwrap();
        let types = instance.get_physical_device_memory_properties(adapter).memory_types;
        let is_coherent = |own: &vk::MemoryType| {
            own.property_flags.contains(vk::MemoryPropertyFlags::HOST_COHERENT)
        };
        Self {
            _entry: entry,
            push: khr::push_descriptor::Device::new(&instance, &device),
            names: ext::debug_utils::Device::new(&instance, &device),
            queue: Mutex::new(device.get_device_queue(0, 0)),
            memory_type: types.iter().position(is_coherent).unwrap() as u32,
            device,
        }
    }

    unsafe fn allocate(&self, bytes: u64) -> vk::DeviceMemory {
        let mut flags =
            vk::MemoryAllocateFlagsInfo::default().flags(vk::MemoryAllocateFlags::DEVICE_ADDRESS);
        let info = vk::MemoryAllocateInfo::default()
            .allocation_size(bytes)
            .memory_type_index(self.memory_type)
            .push_next(&mut flags);
        self.device.allocate_memory(&info, None).unwrap()
    }

    /// The layer must add the usage that lets it be copied from.
    pub unsafe fn buffer(
        &self,
        memory: vk::DeviceMemory,
        offset: u64,
        bytes: u64,
        further_usage: vk::BufferUsageFlags,
    ) -> vk::Buffer {
        use vk::BufferUsageFlags as Usage;
        let usage = Usage::STORAGE_BUFFER
            | Usage::INDIRECT_BUFFER
            | Usage::TRANSFER_DST
            | Usage::SHADER_DEVICE_ADDRESS;
        let buffer = self
            .device
            .create_buffer(
                &vk::BufferCreateInfo::default().size(bytes).usage(usage | further_usage),
                None,
            )
            .unwrap();
        self.device.bind_buffer_memory(buffer, memory, offset).unwrap();
        buffer
    }

    /// It holds zeros.
    pub unsafe fn heap(&self, length: usize) -> Heap {
        let bytes = 4 * length as u64;
        let memory = self.allocate(bytes);
        let start = self.device.map_memory(memory, 0, bytes, vk::MemoryMapFlags::empty()).unwrap();
        start.write_bytes(0, bytes as usize);
        let values = std::slice::from_raw_parts_mut(start.cast(), length);
        Heap {
            buffer: self.buffer(memory, 0, bytes, vk::BufferUsageFlags::empty()),
            memory,
            values,
        }
    }

    /// It has 8 by 8 texels.
    pub unsafe fn image(
        &self,
        format: vk::Format,
        levels: u32,
        usage: vk::ImageUsageFlags,
    ) -> (vk::Image, vk::ImageView) {
        let info = vk::ImageCreateInfo::default()
            .image_type(vk::ImageType::TYPE_2D)
            .format(format)
            .extent(vk::Extent3D { width: 8, height: 8, depth: 1 })
            .mip_levels(levels)
            .array_layers(1)
            .samples(vk::SampleCountFlags::TYPE_1)
            .usage(usage);
        let image = self.device.create_image(&info, None).unwrap();
        let memory = self.allocate(self.device.get_image_memory_requirements(image).size);
        self.device.bind_image_memory(image, memory, 0).unwrap();
        let info = vk::ImageViewCreateInfo::default()
            .image(image)
            .view_type(vk::ImageViewType::TYPE_2D)
            .format(format)
            .subresource_range(WHOLE_IMAGE);
        (image, self.device.create_image_view(&info, None).unwrap())
    }

    /// The shader is `NAME.spv`. Its constant 0 is 2.5, its constant 1 is 32, and it has 8 bytes of push constants.
    pub unsafe fn kernel(
        &self,
        name: &str,
        types: &[vk::DescriptorType],
        flags: vk::DescriptorSetLayoutCreateFlags,
    ) -> Kernel {
        const COMPUTE: vk::ShaderStageFlags = vk::ShaderStageFlags::COMPUTE;
        let binding = |(number, &ty)| {
            vk::DescriptorSetLayoutBinding::default()
                .binding(number)
                .descriptor_type(ty)
                .descriptor_count(1)
                .stage_flags(COMPUTE)
        };
        let bindings = Vec::from_iter((0..).zip(types).map(binding));
        let info = vk::DescriptorSetLayoutCreateInfo::default().flags(flags).bindings(&bindings);
        let set_layouts = [self.device.create_descriptor_set_layout(&info, None).unwrap()];
        let ranges = [vk::PushConstantRange::default().stage_flags(COMPUTE).size(8)];
        let info = vk::PipelineLayoutCreateInfo::default()
            .set_layouts(&set_layouts)
            .push_constant_ranges(&ranges);
        let layout = self.device.create_pipeline_layout(&info, None).unwrap();

        let code =
            ash::util::read_spv(&mut std::fs::File::open(format!("{name}.spv")).unwrap()).unwrap();
        let module = self
            .device
            .create_shader_module(&vk::ShaderModuleCreateInfo::default().code(&code), None)
            .unwrap();
        let entries = [0, 1].map(|id| vk::SpecializationMapEntry {
            constant_id: id,
            offset: 4 * id,
            size: 4,
        });
        let data = [2.5f32.to_le_bytes(), 32u32.to_le_bytes()].concat();
        let constants = vk::SpecializationInfo::default().map_entries(&entries).data(&data);
        let stage = vk::PipelineShaderStageCreateInfo::default()
            .stage(COMPUTE)
            .module(module)
            .name(c"main")
            .specialization_info(&constants);
        let infos = [vk::ComputePipelineCreateInfo::default().stage(stage).layout(layout)];
        let pipeline =
            self.device.create_compute_pipelines(vk::PipelineCache::null(), &infos, None).unwrap()
                [0];
        self.device.destroy_shader_module(module, None);
        Kernel { pipeline, layout, set_layout: set_layouts[0] }
    }

    pub unsafe fn set_name(&self, kernel: Kernel, name: &std::ffi::CStr) {
        let info = vk::DebugUtilsObjectNameInfoEXT::default()
            .object_handle(kernel.pipeline)
            .object_name(name);
        self.names.set_debug_utils_object_name(&info).unwrap();
    }

    pub unsafe fn set(&self, kernel: Kernel) -> vk::DescriptorSet {
        use vk::DescriptorType as Type;
        let types = [
            Type::STORAGE_BUFFER,
            Type::STORAGE_BUFFER_DYNAMIC,
            Type::COMBINED_IMAGE_SAMPLER,
            Type::STORAGE_IMAGE,
        ];
        let sizes = types.map(|ty| vk::DescriptorPoolSize { ty, descriptor_count: 2 });
        let info = vk::DescriptorPoolCreateInfo::default().max_sets(1).pool_sizes(&sizes);
        let pool = self.device.create_descriptor_pool(&info, None).unwrap();
        let layouts = [kernel.set_layout];
        let info =
            vk::DescriptorSetAllocateInfo::default().descriptor_pool(pool).set_layouts(&layouts);
        self.device.allocate_descriptor_sets(&info).unwrap()[0]
    }

    /// It may be pending several times at once.
    pub unsafe fn record(
        &self,
        level: vk::CommandBufferLevel,
        record: impl FnOnce(vk::CommandBuffer),
    ) -> vk::CommandBuffer {
        let pool = self.device.create_command_pool(&Default::default(), None).unwrap();
        let info = vk::CommandBufferAllocateInfo::default()
            .command_pool(pool)
            .level(level)
            .command_buffer_count(1);
        let commands = self.device.allocate_command_buffers(&info).unwrap()[0];
        let inherited = vk::CommandBufferInheritanceInfo::default();
        let info = vk::CommandBufferBeginInfo::default()
            .flags(vk::CommandBufferUsageFlags::SIMULTANEOUS_USE)
            .inheritance_info(&inherited);
        self.device.begin_command_buffer(commands, &info).unwrap();
        record(commands);
        self.barrier(commands, &[]);
        self.device.end_command_buffer(commands).unwrap();
        commands
    }

    pub unsafe fn barrier(
        &self,
        commands: vk::CommandBuffer,
        images: &[vk::ImageMemoryBarrier<'_>],
    ) {
        let all = vk::PipelineStageFlags::ALL_COMMANDS;
        let writes = vk::AccessFlags::MEMORY_WRITE;
        let memory = [vk::MemoryBarrier::default()
            .src_access_mask(writes)
            .dst_access_mask(writes | vk::AccessFlags::MEMORY_READ)];
        self.device.cmd_pipeline_barrier(
            commands,
            all,
            all | vk::PipelineStageFlags::HOST,
            Default::default(),
            &memory,
            &[],
            images,
        );
    }

    pub unsafe fn submit(&self, batch: vk::SubmitInfo<'_>) -> vk::Fence {
        let fence = self.device.create_fence(&Default::default(), None).unwrap();
        let queue = self.queue.lock().unwrap();
        self.device.queue_submit(*queue, &[batch], fence).unwrap();
        fence
    }

    pub unsafe fn wait(&self, fence: vk::Fence) {
        self.device.wait_for_fences(&[fence], true, u64::MAX).unwrap();
    }

    /// Records commands, runs them and waits.
    pub unsafe fn run(&self, record: impl FnOnce(vk::CommandBuffer)) {
        let commands = [self.record(vk::CommandBufferLevel::PRIMARY, record)];
        self.wait(self.submit(vk::SubmitInfo::default().command_buffers(&commands)));
    }
}

pub const WHOLE_IMAGE: vk::ImageSubresourceRange = vk::ImageSubresourceRange {
    aspect_mask: vk::ImageAspectFlags::COLOR,
    base_mip_level: 0,
    level_count: vk::REMAINING_MIP_LEVELS,
    base_array_layer: 0,
    layer_count: vk::REMAINING_ARRAY_LAYERS,
};
