//! A Vulkan device that only compiles.

use std::ffi::CStr;

use ash::{ext, khr, vk};

/// With a GPU's name in this variable, Mesa's RADV offers a device that compiles for that GPU.
pub const FORCE_FAMILY: &str = "RADV_FORCE_FAMILY";

/// Has the driver keep what it knows of a pipeline's code.
pub(crate) const CAPTURE: vk::PipelineCreateFlags = vk::PipelineCreateFlags::from_raw(
    vk::PipelineCreateFlags::CAPTURE_STATISTICS_KHR.as_raw()
        | vk::PipelineCreateFlags::CAPTURE_INTERNAL_REPRESENTATIONS_KHR.as_raw(),
);

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("there is no Vulkan driver")]
    NoDriver,
    #[error(
        "it takes Mesa's RADV driver with its null device, which was not found; on Debian or \
         Ubuntu, install mesa-vulkan-drivers. Current Mesa has dropped that device, so if it is \
         installed, run where Mesa is older, as on Debian 12"
    )]
    NoRadv,
    #[error("the driver lacks Vulkan 1.2 or VK_KHR_pipeline_executable_properties")]
    NoExtension,
    #[error("the driver gives no statistic that is known here")]
    NoStatistics,
    #[error("the driver refused it: {0}")]
    Refused(#[from] vk::Result),
    #[error("{0}")]
    Shader(String),
}

#[derive(Clone, Copy, Debug)]
pub enum Wanted<'a> {
    /// The best physical GPU whose name contains this.
    Adapter(&'a str),
    /// The GPU that [`FORCE_FAMILY`] names.
    Target(&'a str),
}

/// What wgpu leaves to the device, where it would otherwise add code to a shader.
#[derive(Clone, Copy)]
pub(crate) struct Abilities {
    pub is_vulkan_13: bool,
    pub guards_buffers: bool,
    pub guards_images: bool,
}

pub struct Compiler {
    /// The device's.
    pub name: String,
    pub(crate) device: ash::Device,
    pub(crate) executables: khr::pipeline_executable_properties::Device,
    pub(crate) abilities: Abilities,
    /// Keeps the loader in memory.
    _entry: ash::Entry,
}

fn name_of(properties: &vk::PhysicalDeviceProperties) -> String {
    properties.device_name_as_c_str().unwrap_or_default().to_string_lossy().into_owned()
}

impl Compiler {
    pub fn open(wanted: Wanted<'_>) -> Result<Self, Error> {
        let (part, missing) = match wanted {
            Wanted::Adapter(part) => (part.to_lowercase(), Error::NoDriver),
            Wanted::Target(family) => (format!("(radv {})", family.to_lowercase()), Error::NoRadv),
        };
        let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_3);
        let info = vk::InstanceCreateInfo::default().application_info(&application);
        // SAFETY: this is the system's own loader, and every handle below comes from its instance.
        unsafe {
            let Ok(entry) = ash::Entry::load() else { return Err(missing) };
            let Ok(instance) = entry.create_instance(&info, None) else { return Err(missing) };
            let all = instance.enumerate_physical_devices().unwrap_or_default().into_iter();
            let (physical, properties) = all
                .map(|physical| (physical, instance.get_physical_device_properties(physical)))
                .filter(|(_, properties)| properties.device_type != vk::PhysicalDeviceType::CPU)
                .filter(|(_, properties)| name_of(properties).to_lowercase().contains(&part))
                .min_by_key(|(_, properties)| {
                    properties.device_type != vk::PhysicalDeviceType::DISCRETE_GPU
                })
                .ok_or(missing)?;
            let (device, abilities) = create(&instance, physical, properties.api_version)?;
            let executables = khr::pipeline_executable_properties::Device::new(&instance, &device);
            Ok(Self { name: name_of(&properties), device, executables, abilities, _entry: entry })
        }
    }
}

/// With every feature that a shader could use, and robust access as wgpu has it.
///
/// # Safety
///
/// `physical` must be of `instance`.
unsafe fn create(
    instance: &ash::Instance,
    physical: vk::PhysicalDevice,
    version: u32,
) -> Result<(ash::Device, Abilities), Error> {
    // SAFETY: as the caller promises.
    let offered = unsafe { instance.enumerate_device_extension_properties(physical)? };
    let has = |name: &CStr| {
        offered.iter().any(|extension| extension.extension_name_as_c_str() == Ok(name))
    };
    if version < vk::API_VERSION_1_2 || !has(khr::pipeline_executable_properties::NAME) {
        return Err(Error::NoExtension);
    }
    let mut executables = vk::PhysicalDevicePipelineExecutablePropertiesFeaturesKHR::default();
    let mut core_11 = vk::PhysicalDeviceVulkan11Features::default();
    let mut core_12 = vk::PhysicalDeviceVulkan12Features::default();
    let mut core_13 = vk::PhysicalDeviceVulkan13Features::default();
    let mut robustness = vk::PhysicalDeviceRobustness2FeaturesEXT::default();
    let mut float_atomics = vk::PhysicalDeviceShaderAtomicFloatFeaturesEXT::default();
    let mut matrices = vk::PhysicalDeviceCooperativeMatrixFeaturesKHR::default();
    let mut features = vk::PhysicalDeviceFeatures2::default()
        .push_next(&mut executables)
        .push_next(&mut core_11)
        .push_next(&mut core_12);
    let is_vulkan_13 = version >= vk::API_VERSION_1_3;
    if is_vulkan_13 {
        features = features.push_next(&mut core_13);
    }
    let mut extensions = vec![khr::pipeline_executable_properties::NAME.as_ptr()];
    let optional: [(_, &mut dyn vk::ExtendsPhysicalDeviceFeatures2); 3] = [
        (ext::robustness2::NAME, &mut robustness),
        (ext::shader_atomic_float::NAME, &mut float_atomics),
        (khr::cooperative_matrix::NAME, &mut matrices),
    ];
    for (name, own) in optional.into_iter().filter(|(name, _)| has(name)) {
        extensions.push(name.as_ptr());
        features = features.push_next(own);
    }
    let queues = [vk::DeviceQueueCreateInfo::default().queue_priorities(&[1.0])];
    // SAFETY: the chain holds only what this device knows, and the driver itself fills it in.
    let device = unsafe {
        instance.get_physical_device_features2(physical, &mut features);
        let info = vk::DeviceCreateInfo::default()
            .queue_create_infos(&queues)
            .enabled_extension_names(&extensions)
            .push_next(&mut features);
        instance.create_device(physical, &info, None)?
    };
    let abilities = Abilities {
        is_vulkan_13,
        guards_buffers: robustness.robust_buffer_access2 == vk::TRUE,
        guards_images: (robustness.robust_image_access2 | core_13.robust_image_access) == vk::TRUE,
    };
    Ok((device, abilities))
}
