//! A request for a Vulkan device, as it grows.

use std::any::Any;
use std::collections::HashSet;
use std::ffi::CStr;

use ash::vk;
use shader_bench_shader::Feature;
use spirv::Capability;
use wgpu::hal::vulkan::Adapter;

/// Stands for the version in which an extension became core, if it never did.
pub(super) const NEVER: u32 = u32::MAX;

pub(super) struct Request<'a> {
    adapter: &'a Adapter,
    /// Its chain holds structs of wgpu's, to which it alone has access, and those in `added`.
    pub info: vk::DeviceCreateInfo<'a>,
    pub core: vk::PhysicalDeviceFeatures,
    pub extensions: Vec<&'static CStr>,
    /// What SPIR-V may use, given all of the above.
    pub offered: HashSet<Feature>,
    /// The minor number of the Vulkan version in use.
    pub version: u32,
    added: Vec<Box<dyn Any>>,
}

impl<'a> Request<'a> {
    pub fn new(
        adapter: &'a Adapter,
        info: vk::DeviceCreateInfo<'a>,
        core: vk::PhysicalDeviceFeatures,
        extensions: Vec<&'static CStr>,
    ) -> Self {
        let device = adapter.physical_device_capabilities().properties().api_version;
        // wgpu asks for 1.3 at most, and for 1.0 from a loader of 1.0.
        let is_old = adapter.shared_instance().instance_api_version() < vk::API_VERSION_1_1;
        let version = vk::api_version_minor(device).min(if is_old { 0 } else { 3 });
        let (offered, added) = Default::default();
        Self { adapter, info, core, extensions, offered, version, added }
    }

    pub fn offer(&mut self, is_there: bool, capabilities: &[Capability]) {
        self.offered.extend(
            capabilities.iter().filter(|_| is_there).map(|&capability| Feature::of(capability)),
        );
    }

    /// Whether the device has the extension, which is core from Vulkan 1.`since`. It is enabled.
    pub fn extend(&mut self, name: &'static CStr, since: u32) -> bool {
        if self.version >= since || self.extensions.contains(&name) {
            return true;
        }
        let supports = self.adapter.physical_device_capabilities().supports_extension(name);
        let is_there = supports && self.version > 0;
        self.extensions.extend(is_there.then_some(name));
        is_there
    }

    fn handles(&self) -> (&ash::Instance, vk::PhysicalDevice) {
        (self.adapter.shared_instance().raw_instance(), self.adapter.raw_physical_device())
    }

    pub fn supported_core(&self) -> vk::PhysicalDeviceFeatures {
        self.adapter.get_physical_device_features().get_core()
    }

    /// The device must have what `T` belongs to, and Vulkan 1.1.
    pub fn properties<T: Default + vk::ExtendsPhysicalDeviceProperties2>(&self) -> T {
        let ((instance, device), mut found) = (self.handles(), T::default());
        let mut all = vk::PhysicalDeviceProperties2::default().push_next(&mut found);
        // SAFETY: the handles are wgpu's, and the chain is one valid struct.
        unsafe { instance.get_physical_device_properties2(device, &mut all) };
        found
    }

    /// If the device has the extension, enables it and returns its features. `take` copies those
    /// that are wanted from the supported ones into the request's.
    pub fn enable<T>(&mut self, name: &'static CStr, since: u32, take: impl Fn(&mut T, &T)) -> T
    where
        T: Default + vk::ExtendsPhysicalDeviceFeatures2 + vk::TaggedStructure + 'static,
    {
        let mut supported = T::default();
        if !self.extend(name, since) {
            return supported;
        }
        let (instance, device) = self.handles();
        let mut all = vk::PhysicalDeviceFeatures2::default().push_next(&mut supported);
        // SAFETY: as in `properties`.
        unsafe { instance.get_physical_device_features2(device, &mut all) };

        let mut link = self.info.p_next.cast_mut().cast::<vk::BaseOutStructure<'_>>();
        // SAFETY: each link is a live struct that begins as `BaseOutStructure` does, and that
        // nothing else uses. Its tag says whether it is a `T`.
        unsafe {
            while !link.is_null() && (*link).s_type != T::STRUCTURE_TYPE {
                link = (*link).p_next;
            }
            if link.is_null() {
                self.added.push(Box::new(T::default()));
                let added =
                    self.added.last_mut().and_then(|structure| structure.downcast_mut::<T>());
                link = std::ptr::from_mut(added.expect("it was just added")).cast();
                (*link).p_next = self.info.p_next.cast_mut().cast();
                self.info.p_next = link.cast();
            }
            take(&mut *link.cast::<T>(), &supported);
        }
        supported
    }
}
