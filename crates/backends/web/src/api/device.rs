//! A device.

use std::pin::Pin;
use std::sync::{Arc, OnceLock};

use serde_json::{Value, json};
use wgpu::BindingResource;
use wgpu::custom::*;

use super::descriptors;
use super::encoder::Encoder;
use super::memory::{Buffer, QuerySet, Texture};
use super::object::{Fate, Object, object};
use super::queue::Queue;

pub struct Device {
    object: Object,
    queue: Object,
    features: wgpu::Features,
    limits: wgpu::Limits,
    info: wgpu::AdapterInfo,
    on_error: OnceLock<Arc<dyn wgpu::UncapturedErrorHandler>>,
}

impl std::fmt::Debug for Device {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.object.fmt(formatter)
    }
}

impl Device {
    pub fn new(
        object: Object,
        features: wgpu::Features,
        limits: wgpu::Limits,
        info: wgpu::AdapterInfo,
    ) -> Self {
        let queue = object.make_by_command("queue", &[]);
        Self { object, queue, features, limits, info, on_error: OnceLock::new() }
    }

    fn make(&self, method: &str, descriptor: Value) -> Object {
        self.object.make(method, &[descriptor], Fate::Forgotten)
    }
}

/// What an entry binds, and that as a member of the entry's dictionary.
fn bound<'a>(resource: &BindingResource<'a>) -> (&'a Object, Value) {
    let whole = |own: &'a Object| (own, own.reference());
    match *resource {
        BindingResource::Buffer(wgpu::BufferBinding { buffer, offset, size }) => {
            let buffer = Buffer::of(buffer);
            (buffer, json!({ "buffer": buffer, "offset": offset, "size": size }))
        }
        BindingResource::Sampler(sampler) => whole(object(sampler.as_custom())),
        BindingResource::TextureView(view) => whole(object(view.as_custom())),
        _ => unreachable!("a plan binds only buffers, samplers and textures"),
    }
}

impl DeviceInterface for Device {
    fn features(&self) -> wgpu::Features {
        self.features
    }

    fn limits(&self) -> wgpu::Limits {
        self.limits.clone()
    }

    fn adapter_info(&self) -> wgpu::AdapterInfo {
        self.info.clone()
    }

    fn queue(&self) -> DispatchQueue {
        DispatchQueue::custom(Queue(self.queue.clone()))
    }

    fn create_shader_module(
        &self,
        module: wgpu::ShaderModuleDescriptor<'_>,
        _: wgpu::ShaderRuntimeChecks,
    ) -> DispatchShaderModule {
        let wgpu::ShaderSource::Wgsl(code) = module.source else {
            unreachable!("only WGSL is admitted")
        };
        DispatchShaderModule::custom(
            self.make("createShaderModule", json!({ "label": module.label, "code": code })),
        )
    }

    fn create_bind_group_layout(
        &self,
        layout: &wgpu::BindGroupLayoutDescriptor<'_>,
    ) -> DispatchBindGroupLayout {
        let entries = Value::from_iter(layout.entries.iter().map(descriptors::layout_entry));
        DispatchBindGroupLayout::custom(
            self.make("createBindGroupLayout", json!({ "entries": entries })),
        )
    }

    fn create_bind_group(&self, group: &wgpu::BindGroupDescriptor<'_>) -> DispatchBindGroup {
        let entry = |entry: &wgpu::BindGroupEntry<'_>| json!({ "binding": entry.binding, "resource": bound(&entry.resource).1 });
        let entries = Value::from_iter(group.entries.iter().map(entry));
        let descriptor = json!({ "layout": object(group.layout.as_custom()), "entries": entries });
        let made = self.make("createBindGroup", descriptor);
        for entry in group.entries {
            made.using(bound(&entry.resource).0);
        }
        DispatchBindGroup::custom(made)
    }

    fn create_pipeline_layout(
        &self,
        layout: &wgpu::PipelineLayoutDescriptor<'_>,
    ) -> DispatchPipelineLayout {
        let groups = layout
            .bind_group_layouts
            .iter()
            .map(|slot| slot.map(|group| object(group.as_custom())));
        let descriptor = json!({ "bindGroupLayouts": Vec::from_iter(groups), "immediateSize": layout.immediate_size });
        DispatchPipelineLayout::custom(self.make("createPipelineLayout", descriptor))
    }

    fn create_render_pipeline(
        &self,
        pipeline: &wgpu::RenderPipelineDescriptor<'_>,
    ) -> DispatchRenderPipeline {
        DispatchRenderPipeline::custom(
            self.make("createRenderPipeline", descriptors::render_pipeline(pipeline)),
        )
    }

    fn create_compute_pipeline(
        &self,
        pipeline: &wgpu::ComputePipelineDescriptor<'_>,
    ) -> DispatchComputePipeline {
        DispatchComputePipeline::custom(
            self.make("createComputePipeline", descriptors::compute_pipeline(pipeline)),
        )
    }

    fn create_buffer(&self, buffer: &wgpu::BufferDescriptor<'_>) -> DispatchBuffer {
        DispatchBuffer::custom(Buffer::new(&self.object, buffer))
    }

    fn create_texture(&self, texture: &wgpu::TextureDescriptor<'_>) -> DispatchTexture {
        DispatchTexture::custom(Texture::new(&self.object, texture))
    }

    fn create_sampler(&self, sampler: &wgpu::SamplerDescriptor<'_>) -> DispatchSampler {
        DispatchSampler::custom(self.make("createSampler", descriptors::sampler(sampler)))
    }

    fn create_query_set(&self, set: &wgpu::QuerySetDescriptor<'_>) -> DispatchQuerySet {
        DispatchQuerySet::custom(QuerySet::new(&self.object, set.count))
    }

    fn create_command_encoder(
        &self,
        _: &wgpu::CommandEncoderDescriptor<'_>,
    ) -> DispatchCommandEncoder {
        DispatchCommandEncoder::custom(Encoder(self.make("createCommandEncoder", json!({}))))
    }

    /// A lost device ends the session, whoever listens.
    fn set_device_lost_callback(&self, _: BoxDeviceLostCallback) {}

    fn on_uncaptured_error(&self, handler: Arc<dyn wgpu::UncapturedErrorHandler>) {
        self.on_error.get_or_init(|| handler);
    }

    /// Has the calls so far made, and hands on the first that was refused.
    fn poll(&self, poll: wgpu::wgt::PollType<u64>) -> Result<wgpu::PollStatus, wgpu::PollError> {
        let waits = matches!(poll, wgpu::wgt::PollType::Wait { .. });
        let mut session = self.object.session().lock();
        if waits {
            session.command("wait", &[self.queue.reference()]);
        }
        // A wait for a mapping goes out with its reading, which saves a round trip.
        if !(waits && session.is_mapping) {
            session.send();
        }
        if let Some((description, on_error)) = session.refusal.take().zip(self.on_error.get()) {
            on_error(wgpu::Error::Validation { source: description.clone().into(), description });
        }
        Ok(if waits { wgpu::PollStatus::QueueEmpty } else { wgpu::PollStatus::Poll })
    }

    never_called! {
        fn is_surface_supported(&Self, &DispatchSurface) -> bool;
        unsafe fn create_shader_module_passthrough(&Self, &wgpu::ShaderModuleDescriptorPassthrough<'_>)
            -> DispatchShaderModule;
        fn create_mesh_pipeline(&Self, &wgpu::MeshPipelineDescriptor<'_>) -> DispatchRenderPipeline;
        fn create_ray_tracing_pipeline(&Self, &wgpu::RayTracingPipelineDescriptor<'_>)
            -> DispatchRayTracingPipeline;
        unsafe fn create_pipeline_cache(&Self, &wgpu::PipelineCacheDescriptor<'_>) -> DispatchPipelineCache;
        fn create_external_texture(&Self, &wgpu::ExternalTextureDescriptor<'_>, &[&wgpu::TextureView])
            -> DispatchExternalTexture;
        fn create_blas(&Self, &wgpu::CreateBlasDescriptor<'_>, wgpu::BlasGeometrySizeDescriptors)
            -> (Option<u64>, DispatchBlas);
        fn create_tlas(&Self, &wgpu::CreateTlasDescriptor<'_>) -> DispatchTlas;
        fn create_render_bundle_encoder(&Self, &wgpu::RenderBundleEncoderDescriptor<'_>)
            -> DispatchRenderBundleEncoder;
        fn push_error_scope(&Self, wgpu::ErrorFilter) -> u32;
        fn pop_error_scope(&Self, u32) -> Pin<Box<dyn PopErrorScopeFuture>>;
        unsafe fn start_graphics_debugger_capture(&Self);
        unsafe fn stop_graphics_debugger_capture(&Self);
        fn get_internal_counters(&Self) -> wgpu::InternalCounters;
        fn generate_allocator_report(&Self) -> Option<wgpu::AllocatorReport>;
        fn destroy(&Self);
    }
}
