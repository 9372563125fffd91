//! Finding an adapter, and describing what was opened.

use shader_bench_os::DRIVER_ADVICE;
use shader_bench_record as record;
use wgpu::{Backends, DeviceType};

use crate::platform;

#[derive(Debug, thiserror::Error)]
pub enum OpenError {
    #[error(
        "no GPU adapter was found{}\n  {DRIVER_ADVICE}",
        .0.as_ref().map(|wanted| format!(" for WGPU_BACKEND={wanted}")).unwrap_or_default()
    )]
    NoAdapter(Option<String>),
    #[error("no adapter's name contains `{wanted}`\n  the adapters are: {}", found.join("; "))]
    NoMatch { wanted: String, found: Vec<String> },
    #[error("cannot open a device on {adapter}: {cause}")]
    Device { adapter: String, cause: String },
}

/// A line of `bench adapters`.
#[derive(Clone, Debug)]
pub struct Listed {
    pub adapter: record::Adapter,
    pub has_timestamps: bool,
}

fn enumerate(instance: &wgpu::Instance) -> Vec<wgpu::Adapter> {
    let mut all = pollster::block_on(instance.enumerate_adapters(Backends::all()));
    // With this set, Mesa's RADV offers a device that compiles shaders and runs nothing.
    if std::env::var_os("RADV_FORCE_FAMILY").is_some() {
        all.retain(|adapter| adapter.get_info().driver != "radv");
    }
    all
}

fn instances(wanted: Backends) -> Vec<wgpu::Instance> {
    let instance = |(backends, flags)| {
        let defaults = wgpu::InstanceDescriptor::new_without_display_handle();
        wgpu::Instance::new(wgpu::InstanceDescriptor { backends, flags, ..defaults })
    };
    let available = wanted & wgpu::Instance::enabled_backend_features();
    platform::instances(available).into_iter().map(instance).collect()
}

/// GL is slow to start, so it is a second try.
fn backend_tiers() -> Vec<Backends> {
    Backends::from_env().map_or(vec![Backends::PRIMARY, Backends::GL], |chosen| vec![chosen])
}

fn preference(adapter: &wgpu::Adapter) -> u8 {
    match adapter.get_info().device_type {
        DeviceType::DiscreteGpu => 0,
        DeviceType::IntegratedGpu => 1,
        DeviceType::VirtualGpu | DeviceType::Other => 2,
        DeviceType::Cpu => 3,
    }
}

fn no_adapter() -> OpenError {
    OpenError::NoAdapter(std::env::var("WGPU_BACKEND").ok())
}

/// Every adapter, the one that a run would pick first.
pub fn list_adapters() -> Result<Vec<Listed>, OpenError> {
    let mut all: Vec<_> = backend_tiers()
        .into_iter()
        .flat_map(instances)
        .flat_map(|instance| enumerate(&instance))
        .collect();
    all.sort_by_key(preference);
    let listed = |adapter: &wgpu::Adapter| Listed {
        adapter: describe(&adapter.get_info()),
        has_timestamps: adapter.features().contains(wgpu::Features::TIMESTAMP_QUERY),
    };
    if all.is_empty() { Err(no_adapter()) } else { Ok(all.iter().map(listed).collect()) }
}

/// The best adapter whose name contains `name`, from two requests.
pub(crate) fn choose(name: Option<&str>) -> Result<[wgpu::Adapter; 2], OpenError> {
    let wanted = name
        .map(str::to_owned)
        .or_else(|| std::env::var("WGPU_ADAPTER_NAME").ok())
        .unwrap_or_default();
    let mut found = Vec::new();
    let mut matches = Vec::new();
    for tier in backend_tiers() {
        for instance in instances(tier) {
            for (position, adapter) in enumerate(&instance).into_iter().enumerate() {
                let info = adapter.get_info();
                found.push(format!("{} ({})", info.name, info.backend));
                if info.name.to_lowercase().contains(&wanted.to_lowercase()) {
                    matches.push((adapter, instance.clone(), position));
                }
            }
        }
        if matches.iter().any(|(adapter, ..)| adapter.get_info().device_type != DeviceType::Cpu) {
            break;
        }
    }
    match matches.into_iter().min_by_key(|(adapter, ..)| preference(adapter)) {
        Some((first, own, position)) => {
            // The devices of one GL instance would share one context.
            let is_gl = first.get_info().backend == wgpu::Backend::Gl;
            let position = if is_gl { 0 } else { position };
            let second = enumerate(&if is_gl { instances(Backends::GL).remove(0) } else { own })
                .into_iter()
                .nth(position)
                .filter(|twin| twin.get_info() == first.get_info());
            Ok([first, second.ok_or_else(no_adapter)?])
        }
        None if found.is_empty() => Err(no_adapter()),
        None => Err(OpenError::NoMatch { wanted, found }),
    }
}

/// Whether it is Mesa's software renderer, which is called lavapipe under Vulkan.
pub(crate) fn is_llvmpipe(info: &wgpu::AdapterInfo) -> bool {
    const MESA: u32 = 0x10005;
    info.vendor == MESA && info.device_type == DeviceType::Cpu
}

fn describe(info: &wgpu::AdapterInfo) -> record::Adapter {
    let device_type = match info.device_type {
        DeviceType::DiscreteGpu => "discrete-gpu",
        DeviceType::IntegratedGpu => "integrated-gpu",
        DeviceType::VirtualGpu => "virtual-gpu",
        DeviceType::Cpu => "cpu",
        DeviceType::Other => "other",
    };
    record::Adapter {
        name: info.name.clone(),
        vendor: info.vendor,
        device: info.device,
        device_type: device_type.to_owned(),
        backend: info.backend.to_string(),
        driver: info.driver.clone(),
        driver_info: info.driver_info.clone(),
    }
}

pub(crate) fn snapshot(device: &wgpu::Device) -> record::Device {
    let limits = serde_json::to_value(device.limits()).unwrap_or_default();
    let limits = limits.as_object().into_iter().flatten();
    record::Device {
        adapter: describe(&device.adapter_info()),
        features: device.features().iter_names().map(|(name, _)| name.to_owned()).collect(),
        limits: limits.filter_map(|(name, value)| Some((name.clone(), value.as_u64()?))).collect(),
    }
}
