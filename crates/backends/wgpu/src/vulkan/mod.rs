//! Opens a Vulkan device with all that SPIR-V may use, beyond what wgpu would enable.
//!
//! wgpu's `open_with_callback` cannot add to the core features, among which are images without a
//! format. So the device is made here, from wgpu's own request, and then handed over.

mod offers;
mod request;

use std::collections::HashSet;
use std::error::Error;

use ash::vk;
use shader_bench_shader::Feature;
use wgpu::hal::api::Vulkan;

use self::request::Request;

type Opened = ((wgpu::Device, wgpu::Queue), HashSet<Feature>);

/// With what a SPIR-V module may use on it. None on another back end.
pub(super) fn open(
    adapter: &wgpu::Adapter,
    descriptor: &wgpu::DeviceDescriptor<'_>,
) -> Result<Option<Opened>, Box<dyn Error>> {
    // SAFETY: the handle is not destroyed, and only used while `adapter` lives.
    let Some(hal) = (unsafe { adapter.as_hal::<Vulkan>() }) else { return Ok(None) };
    let wanted = descriptor.required_features;
    let extensions = hal.required_device_extensions(wanted);
    let mut own = hal.physical_device_features(&extensions, wanted);
    let core = own.get_core();
    let info = own.add_to_device_create(vk::DeviceCreateInfo::default());
    let mut request = Request::new(&hal, info, core, extensions);
    offers::enable_all(&mut request);

    let names: Vec<_> = request.extensions.iter().map(|name| name.as_ptr()).collect();
    let queues = [vk::DeviceQueueCreateInfo::default().queue_priorities(&[1.0])];
    let info = request.info.enabled_features(&request.core);
    let info = info.enabled_extension_names(&names).queue_create_infos(&queues);
    // SAFETY: this is the request that wgpu would make, with the first queue as there, and with
    // further features that the driver has reported. All that it points to is alive.
    let opened = unsafe {
        let instance = hal.shared_instance().raw_instance();
        let raw = instance.create_device(hal.raw_physical_device(), &info, None)?;
        let limits = &descriptor.required_limits;
        let hints = &descriptor.memory_hints;
        let device =
            hal.device_from_raw(raw, None, &request.extensions, wanted, limits, hints, 0, 0)?;
        adapter.create_device_from_hal(device, descriptor)?
    };
    Ok(Some((opened, request.offered)))
}
