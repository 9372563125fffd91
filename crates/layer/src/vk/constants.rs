//! Vulkan's numbers. A test holds each against the one that `ash` has.

/// What a command returns.
pub type Status = i32;

pub const SUCCESS: Status = 0;
pub const EVENT_SET: Status = 3;
pub const INITIALIZATION_FAILED: Status = -3;
pub const WHOLE_SIZE: u64 = u64::MAX;
pub const QUEUE_FAMILY_IGNORED: u32 = u32::MAX;

macro_rules! constants {
    ($($name:ident = $value:literal as $ty:ident::$twin:ident;)+) => {
        $(pub const $name: u32 = $value;)+

        #[test]
        fn every_constant_is_as_in_ash() {
            $(assert_eq!(i64::from($name), i64::from(ash::vk::$ty::$twin.as_raw()), stringify!($name));)+
        }
    };
}

constants! {
    BUFFER_TRANSFER_SRC = 0x1 as BufferUsageFlags::TRANSFER_SRC;
    BUFFER_TRANSFER_DST = 0x2 as BufferUsageFlags::TRANSFER_DST;
    BUFFER_UNIFORM = 0x10 as BufferUsageFlags::UNIFORM_BUFFER;
    BUFFER_STORAGE = 0x20 as BufferUsageFlags::STORAGE_BUFFER;
    BUFFER_INDIRECT = 0x100 as BufferUsageFlags::INDIRECT_BUFFER;
    BUFFER_PROTECTED = 0x8 as BufferCreateFlags::PROTECTED;
    IMAGE_TRANSFER_SRC = 0x1 as ImageUsageFlags::TRANSFER_SRC;
    IMAGE_SAMPLED = 0x4 as ImageUsageFlags::SAMPLED;
    IMAGE_STORAGE = 0x8 as ImageUsageFlags::STORAGE;
    IMAGE_PROTECTED = 0x800 as ImageCreateFlags::PROTECTED;
    IMAGE_3D = 2 as ImageType::TYPE_3D;
    VIEW_3D = 2 as ImageViewType::TYPE_3D;
    TILING_OPTIMAL = 0 as ImageTiling::OPTIMAL;
    LAST_PLAIN_COLOUR_FORMAT = 123 as Format::E5B9G9R9_UFLOAT_PACK32;
    ASPECT_COLOUR = 0x1 as ImageAspectFlags::COLOR;
    SWIZZLE_IDENTITY = 0 as ComponentSwizzle::IDENTITY;
    SWIZZLE_RED = 3 as ComponentSwizzle::R;
    LAYOUT_GENERAL = 1 as ImageLayout::GENERAL;
    LAYOUT_TRANSFER_SRC = 6 as ImageLayout::TRANSFER_SRC_OPTIMAL;
    IMAGE_FORMAT_LIST = 1_000_147_000 as StructureType::IMAGE_FORMAT_LIST_CREATE_INFO;
    LOADER_INSTANCE_INFO = 47 as StructureType::LOADER_INSTANCE_CREATE_INFO;
    LOADER_DEVICE_INFO = 48 as StructureType::LOADER_DEVICE_CREATE_INFO;
    SAMPLER = 0 as DescriptorType::SAMPLER;
    COMBINED_IMAGE_SAMPLER = 1 as DescriptorType::COMBINED_IMAGE_SAMPLER;
    STORAGE_IMAGE = 3 as DescriptorType::STORAGE_IMAGE;
    UNIFORM_BUFFER = 6 as DescriptorType::UNIFORM_BUFFER;
    UNIFORM_BUFFER_DYNAMIC = 8 as DescriptorType::UNIFORM_BUFFER_DYNAMIC;
    STORAGE_BUFFER_DYNAMIC = 9 as DescriptorType::STORAGE_BUFFER_DYNAMIC;
    UPDATE_AFTER_BIND_POOL = 0x2 as DescriptorSetLayoutCreateFlags::UPDATE_AFTER_BIND_POOL;
    PIPELINE_DESCRIPTOR_BUFFER = 0x2000_0000 as PipelineCreateFlags::DESCRIPTOR_BUFFER_EXT;
    BIND_POINT_COMPUTE = 1 as PipelineBindPoint::COMPUTE;
    SHADER_COMPUTE = 0x20 as ShaderStageFlags::COMPUTE;
    OBJECT_SHADER_MODULE = 15 as ObjectType::SHADER_MODULE;
    OBJECT_PIPELINE = 19 as ObjectType::PIPELINE;
    MEMORY_DEVICE_LOCAL = 0x1 as MemoryPropertyFlags::DEVICE_LOCAL;
    MEMORY_HOST_VISIBLE = 0x2 as MemoryPropertyFlags::HOST_VISIBLE;
    MEMORY_HOST_COHERENT = 0x4 as MemoryPropertyFlags::HOST_COHERENT;
    MEMORY_HOST_CACHED = 0x8 as MemoryPropertyFlags::HOST_CACHED;
    STAGE_HOST = 0x4000 as PipelineStageFlags::HOST;
    STAGE_ALL_COMMANDS = 0x1_0000 as PipelineStageFlags::ALL_COMMANDS;
    ACCESS_HOST_READ = 0x2000 as AccessFlags::HOST_READ;
    ACCESS_MEMORY_READ = 0x8000 as AccessFlags::MEMORY_READ;
    ACCESS_MEMORY_WRITE = 0x1_0000 as AccessFlags::MEMORY_WRITE;
}
