//! Finds an adapter, and puts what the executor says of it into wgpu's terms.

use std::collections::BTreeMap;
use std::pin::Pin;
use std::sync::Arc;

use serde::Deserialize;
use serde_json::{Value, json};
use wgpu::custom::*;
use wgpu::{DeviceType, Features};

use super::device::Device;
use super::object::{Fate, Object};
use crate::session::{Number, Session};

/// A name or a version is cut to this length.
const MAX_NAME_CHARACTERS: usize = 120;
const SOFTWARE_RENDERERS: [&str; 4] =
    ["swiftshader", "llvmpipe", "lavapipe", "microsoft basic render"];
/// PCI's numbers for the vendors, by WebGPU's names.
const VENDORS: [(&str, u32); 6] = [
    ("amd", 0x1002),
    ("apple", 0x106b),
    ("arm", 0x13b5),
    ("intel", 0x8086),
    ("nvidia", 0x10de),
    ("qualcomm", 0x5143),
];

/// WebGPU's `GPUAdapterInfo`. A browser leaves most of it empty.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Info {
    vendor: String,
    architecture: String,
    device: String,
    description: String,
    /// Chromium gives it with its developer features.
    backend: String,
    is_fallback_adapter: bool,
    subgroup_min_size: Option<u32>,
    subgroup_max_size: Option<u32>,
}

#[derive(Clone, Debug, Deserialize)]
struct Description {
    version: String,
    info: Info,
    features: Vec<String>,
    limits: BTreeMap<String, Value>,
}

#[derive(Clone, Debug)]
pub struct Adapter {
    session: Arc<Session>,
    /// For `requestAdapter`. An adapter opens only one device, so each device has its own request.
    options: Value,
    description: Description,
}

/// A page's text, fit to be recorded.
fn tidy(text: &str) -> String {
    text.trim().chars().filter(|letter| !letter.is_control()).take(MAX_NAME_CHARACTERS).collect()
}

impl Adapter {
    /// The best adapter whose name or description contains `wanted`.
    pub fn find(session: &Arc<Session>, wanted: Option<&str>) -> Result<Self, String> {
        let wanted = wanted.unwrap_or_default();
        let mut names = Vec::new();
        for options in [
            json!({ "powerPreference": "high-performance" }),
            json!({ "powerPreference": "low-power" }),
            json!({ "forceFallbackAdapter": true }),
        ] {
            let mut state = session.lock();
            state.command("describe", std::slice::from_ref(&options));
            let answer = state.try_send(0)?;
            state.refusal = None;
            let Ok(description) = serde_json::from_value(answer.value) else { continue };
            let adapter = Self { session: session.clone(), options, description };
            let wgpu::AdapterInfo { name, driver_info, .. } = adapter.get_info();
            if format!("{name} {driver_info}").to_lowercase().contains(&wanted.to_lowercase()) {
                return Ok(adapter);
            }
            names.push(name);
        }
        names.dedup();
        Err(match names.is_empty() {
            true => "it has no WebGPU adapter\n  install the GPU's driver, or try another runtime"
                .to_owned(),
            false => format!(
                "no adapter's name contains `{wanted}`\n  the adapters are: {}",
                names.join("; ")
            ),
        })
    }

    /// The browser or the package, with its version.
    pub fn version(&self) -> String {
        tidy(&self.description.version)
    }

    /// The graphics API under it, where the runtime tells.
    pub fn api(&self) -> &str {
        &self.description.info.backend
    }
}

impl AdapterInterface for Adapter {
    /// The device gets every standard feature and the highest limits, whatever is asked for.
    fn request_device(&self, _: &wgpu::DeviceDescriptor<'_>) -> Pin<Box<dyn RequestDeviceFuture>> {
        let Description { features, limits, .. } = &self.description;
        let is_standard =
            |name: &&String| !name.starts_with("chromium-") && !name.starts_with("dawn-");
        let descriptor = json!({
            "requiredFeatures": Vec::from_iter(features.iter().filter(is_standard)),
            "requiredLimits": BTreeMap::from_iter(limits.iter().filter(|(_, limit)| limit.is_u64())),
        });
        let arguments = [self.options.clone(), descriptor];
        let object = Object::new(&self.session, Number::NONE, "open", &arguments, Fate::Destroyed);
        let device = Device::new(object, self.features(), self.limits(), self.get_info());
        let queue = device.queue();
        let mut state = self.session.lock();
        state.send();
        let refusal = state.refusal.take();
        drop(state);
        Box::pin(std::future::ready(match refusal {
            Some(cause) => Err(wgpu::RequestDeviceError::from_message(cause)),
            None => Ok((DispatchDevice::custom(device), queue)),
        }))
    }

    fn features(&self) -> Features {
        let named = self.description.features.iter().filter(|name| !name.starts_with("wgpu-"));
        let mut features =
            named.filter_map(|name| name.parse().ok()).fold(Features::empty(), Features::union);
        features.set(Features::IMMEDIATES, self.limits().max_immediate_size > 0);
        features
    }

    /// A limit that the runtime does not state has WebGPU's default.
    fn limits(&self) -> wgpu::Limits {
        let mut limits = json!(wgpu::Limits::default());
        for (name, limit) in limits.as_object_mut().into_iter().flatten() {
            let stated = self.description.limits.get(name).and_then(Value::as_u64);
            // A frame holds no more than this, and most of wgpu's limits have 32 bits.
            *limit =
                stated.map_or(limit.take(), |stated| stated.min(i32::MAX as u64 & !0xffff).into());
        }
        serde_json::from_value(limits).unwrap_or_default()
    }

    fn downlevel_capabilities(&self) -> wgpu::DownlevelCapabilities {
        wgpu::DownlevelCapabilities::default()
    }

    fn get_info(&self) -> wgpu::AdapterInfo {
        let info = &self.description.info;
        let words =
            format!("{} {} {}", info.architecture, info.device, info.description).to_lowercase();
        let is_software =
            info.is_fallback_adapter || SOFTWARE_RENDERERS.iter().any(|name| words.contains(name));
        let device_type = if is_software { DeviceType::Cpu } else { DeviceType::Other };
        let has_device_name = !info.device.is_empty() && !info.device.starts_with("0x");
        let name = match has_device_name {
            true => tidy(info.device.trim_end_matches('-')),
            false => tidy(&format!("{} {}", info.vendor, info.architecture)),
        };
        let defaults = wgpu::AdapterInfo::new(device_type, wgpu::Backend::BrowserWebGpu);
        let vendor = VENDORS.iter().find(|(name, _)| *name == info.vendor);
        wgpu::AdapterInfo {
            name: if name.is_empty() { "an adapter without a name".to_owned() } else { name },
            vendor: vendor.map_or(0, |(_, number)| *number),
            driver_info: tidy(&info.description),
            subgroup_min_size: info.subgroup_min_size.unwrap_or(defaults.subgroup_min_size),
            subgroup_max_size: info.subgroup_max_size.unwrap_or(defaults.subgroup_max_size),
            ..defaults
        }
    }

    never_called! {
        fn is_surface_supported(&Self, &DispatchSurface) -> bool;
        fn get_texture_format_features(&Self, wgpu::TextureFormat) -> wgpu::TextureFormatFeatures;
        fn get_presentation_timestamp(&Self) -> wgpu::PresentationTimestamp;
        fn cooperative_matrix_properties(&Self) -> Vec<wgpu::wgt::CooperativeMatrixProperties>;
        fn ray_tracing_invocation_reorder_mode(&Self) -> wgpu::wgt::RayTracingInvocationReorderMode;
    }
}
