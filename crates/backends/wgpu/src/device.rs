//! One device.

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::{HashMap, HashSet};
use std::error::Error;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use shader_bench_shader::Feature;
use shader_bench_workload::NoVerdict;
use wgpu::{Features, MemoryHints};

use crate::adapter::OpenError;
use crate::kernels::{Kernel, Sweep, is_software, scrubber};
use crate::platform::{Isolation, Platform};
use crate::remote::Remote;
use crate::stopwatch::{Before, Opening, Stopwatch};

/// Requested where the adapter has them, so that both devices are alike whatever the shaders need.
const WANTED_FEATURES: Features = Features::TIMESTAMP_QUERY
    .union(Features::TIMESTAMP_QUERY_INSIDE_ENCODERS)
    .union(Features::TIMESTAMP_QUERY_INSIDE_PASSES)
    .union(Features::PASSTHROUGH_SHADERS)
    .union(Features::IMMEDIATES)
    .union(Features::SHADER_F16)
    .union(Features::SHADER_F64)
    .union(Features::SHADER_I16)
    .union(Features::SHADER_INT64)
    .union(Features::SHADER_INT64_ATOMIC_MIN_MAX)
    .union(Features::SHADER_INT64_ATOMIC_ALL_OPS)
    .union(Features::SHADER_FLOAT32_ATOMIC)
    .union(Features::SUBGROUP)
    .union(Features::SUBGROUP_BARRIER)
    .union(Features::SUBGROUP_VERTEX)
    .union(Features::MEMORY_DECORATION_COHERENT)
    .union(Features::MEMORY_DECORATION_VOLATILE)
    .union(Features::EXPERIMENTAL_COOPERATIVE_MATRIX)
    .union(Features::CLIP_DISTANCES)
    .union(Features::PRIMITIVE_INDEX)
    .union(Features::SHADER_EARLY_DEPTH_TEST)
    .union(Features::SHADER_BARYCENTRICS)
    .union(Features::SHADER_PER_VERTEX)
    .union(Features::SHADER_DRAW_INDEX)
    .union(Features::FLOAT32_FILTERABLE)
    .union(Features::FLOAT32_BLENDABLE)
    .union(Features::BGRA8UNORM_STORAGE)
    .union(Features::RG11B10UFLOAT_RENDERABLE)
    .union(Features::DEPTH32FLOAT_STENCIL8)
    .union(Features::TEXTURE_FORMAT_16BIT_NORM)
    .union(Features::TEXTURE_COMPRESSION_BC)
    .union(Features::TEXTURE_COMPRESSION_BC_SLICED_3D)
    .union(Features::TEXTURE_COMPRESSION_ETC2)
    .union(Features::TEXTURE_COMPRESSION_ASTC)
    .union(Features::TEXTURE_COMPRESSION_ASTC_SLICED_3D)
    .union(Features::TEXTURE_ATOMIC)
    .union(Features::TEXTURE_INT64_ATOMIC)
    .union(Features::DUAL_SOURCE_BLENDING)
    .union(Features::INDIRECT_FIRST_INSTANCE)
    .union(Features::VERTEX_WRITABLE_STORAGE)
    .union(Features::TEXTURE_ADAPTER_SPECIFIC_FORMAT_FEATURES);

/// A wait polls for this long before it sleeps. Waking up takes as long as a short batch does.
const SPINNING: Duration = Duration::from_millis(1);

/// The most bytes of a check's buffers that are on their way at once.
pub(crate) const PIECE_BYTES: u64 = 16 << 20;

/// How many pieces of memory for commands a device's visits draw from. Each takes 2 MiB with
/// NVIDIA's driver.
const COMMAND_POOLS: u64 = 64;

/// What the host did with the queue.
#[cfg(test)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Sent {
    /// With the passes of builds that it held.
    Submission {
        passes: u32,
    },
    Wait,
}

pub(crate) struct Gpu {
    pub adapter: wgpu::Adapter,
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
    pub platform: Platform,
    pub remote: Option<Arc<dyn Remote>>,
    unsubmitted_passes: Cell<u32>,
    #[cfg(test)]
    pub sent: RefCell<Vec<Sent>>,
    /// What a SPIR-V module may use here.
    pub(crate) spirv_features: HashSet<Feature>,
    pub(crate) stopwatch: RefCell<Stopwatch>,
    /// What checks have written since the last wait.
    pub(crate) staged_bytes: Cell<u64>,
    /// Mappable buffers, kept from one readback to the next.
    pub(crate) staging: RefCell<Vec<wgpu::Buffer>>,
    /// By fragment shader, and the format and samples of the target.
    pub(crate) proxy_pipelines:
        RefCell<HashMap<(String, wgpu::TextureFormat, u32), wgpu::RenderPipeline>>,
    /// What each kind of launch takes, by whether it draws and whether it is stamped by itself.
    pub(crate) launches: RefCell<HashMap<(bool, bool), Option<f64>>>,
    /// Each keeps its memory from wgpu, which would always hand out the one that it got back last.
    spare_encoders: RefCell<HashMap<u64, wgpu::CommandEncoder>>,
    /// Made at the first cold call.
    evictor: OnceCell<Sweep>,
    /// By the bytes of workgroup memory that each overwrites.
    scrubbers: RefCell<HashMap<u64, Kernel>>,
    /// The first validation error since [`Self::validated`] was last called.
    error: Arc<Mutex<Option<String>>>,
}

impl Gpu {
    pub fn open(adapter: &wgpu::Adapter) -> Result<Self, OpenError> {
        // wgpu's blocks of host memory are half this size, and the first holds two pieces.
        let suballocated_device_memory_block_size = 4 * PIECE_BYTES..16 * PIECE_BYTES;
        Self::open_with(adapter, MemoryHints::Manual { suballocated_device_memory_block_size })
    }

    pub fn open_with(
        adapter: &wgpu::Adapter,
        memory_hints: MemoryHints,
    ) -> Result<Self, OpenError> {
        let descriptor = wgpu::DeviceDescriptor {
            required_features: adapter.features() & WANTED_FEATURES,
            required_limits: adapter.limits(),
            // SAFETY: only a shader that enables cooperative matrices meets that code, and what it
            // may break is this worker process, which is replaced.
            experimental_features: unsafe { wgpu::ExperimentalFeatures::enabled() },
            memory_hints,
            ..Default::default()
        };
        let request = || -> Result<_, Box<dyn Error>> {
            #[cfg(not(target_vendor = "apple"))]
            if let Some(opened) = crate::vulkan::open(adapter, &descriptor)? {
                return Ok(opened);
            }
            Ok((pollster::block_on(adapter.request_device(&descriptor))?, HashSet::new()))
        };
        let (opened, spirv_features) = request().map_err(|error| {
            let wgpu::AdapterInfo { name, backend, driver_info, .. } = adapter.get_info();
            // NVIDIA gives wgpu the 3.3 that it asks for, and wgpu then reports a lost device.
            let cause = match backend {
                wgpu::Backend::Gl => format!("{error}\n  compute shaders need OpenGL 4.3 or ES 3.1, and this is {driver_info}; use Vulkan"),
                _ => error.to_string(),
            };
            OpenError::Device { adapter: name, cause }
        })?;
        Ok(Self::new(adapter.clone(), opened, spirv_features))
    }

    fn new(
        adapter: wgpu::Adapter,
        (device, queue): (wgpu::Device, wgpu::Queue),
        spirv_features: HashSet<Feature>,
    ) -> Self {
        let error = Arc::new(Mutex::new(None));
        let slot = error.clone();
        // Only a validation error leaves the device fit for more cases. The rest end the process,
        // as wgpu's own panics on a lost device do.
        device.on_uncaptured_error(Arc::new(move |error| match error {
            wgpu::Error::Validation { description, .. } => {
                slot.lock().unwrap_or_else(PoisonError::into_inner).get_or_insert(description);
            }
            wgpu::Error::OutOfMemory { .. } => panic!("the device is out of memory"),
            wgpu::Error::Internal { description, .. } => panic!("{description}"),
        }));
        device.set_device_lost_callback(|reason, message| {
            assert!(reason == wgpu::DeviceLostReason::Destroyed, "the device was lost: {message}");
        });
        let stopwatch = RefCell::new(Stopwatch::new(&device));
        Self {
            platform: Platform::of(adapter.get_info().backend),
            remote: None,
            unsubmitted_passes: Cell::new(0),
            #[cfg(test)]
            sent: RefCell::default(),
            adapter,
            queue,
            device,
            spirv_features,
            stopwatch,
            staged_bytes: Cell::new(0),
            staging: RefCell::default(),
            proxy_pipelines: RefCell::default(),
            launches: RefCell::default(),
            spare_encoders: RefCell::default(),
            evictor: OnceCell::new(),
            scrubbers: RefCell::default(),
            error,
        }
    }

    /// For an adapter whose devices are `remote`'s.
    pub fn open_remote(
        adapter: &wgpu::Adapter,
        remote: Arc<dyn Remote>,
    ) -> Result<Self, OpenError> {
        let platform = Platform::of_remote(remote.isolation());
        Ok(Self { platform, remote: Some(remote), ..Self::open(adapter)? })
    }

    pub fn is_software(&self) -> bool {
        is_software(&self.device)
    }

    /// Keeps what `encoder` holds so far out of the lap that comes next, and says how to stamp it.
    pub fn fence_before_lap(&self, opening: Opening, encoder: &mut wgpu::CommandEncoder) -> Before {
        let stamps_inside_passes = !self.is_software()
            && self.device.features().contains(Features::TIMESTAMP_QUERY_INSIDE_PASSES);
        match (self.platform.isolation, opening) {
            (Isolation::ByWaiting, _) => {
                self.finish_before_later_work(std::mem::replace(encoder, self.encoder()));
                Before::Nothing
            }
            (Isolation::ByBarrier, Opening::ComputePass) if stamps_inside_passes => {
                Before::WorkAndPass
            }
            (Isolation::ByBarrier, _) => Before::Work,
        }
    }

    /// Keeps later work out of the lap that `encoder` ends with.
    pub fn fence_after_lap(&self, encoder: &mut wgpu::CommandEncoder) {
        if self.platform.isolation == Isolation::ByWaiting {
            self.finish_before_later_work(std::mem::replace(encoder, self.encoder()));
        }
    }

    /// To be called before each pass of a build. It submits what `encoder` holds if it must.
    pub fn make_room_for_a_pass(&self, encoder: &mut wgpu::CommandEncoder) {
        if self.unsubmitted_passes.get() >= self.platform.most_unsubmitted_passes {
            self.submit(std::mem::replace(encoder, self.encoder()));
        }
        self.unsubmitted_passes.update(|passes| passes + 1);
    }

    /// Fills the caches with other data.
    pub fn evict(&self, encoder: &mut wgpu::CommandEncoder) {
        let Sweep { kernel, groups, .. } =
            self.evictor.get_or_init(|| Sweep::evicting(&self.device));
        kernel.dispatch_alone(*groups, encoder);
    }

    /// Overwrites what kernels with this much workgroup memory have left in it, on as many cores as
    /// `groups` workgroups reach.
    pub fn scrub(&self, bytes: u64, groups: u32, encoder: &mut wgpu::CommandEncoder) {
        let mut scrubbers = self.scrubbers.borrow_mut();
        let kernel = scrubbers.entry(bytes).or_insert_with(|| scrubber(&self.device, bytes));
        kernel.dispatch_alone([groups, 1], encoder);
    }

    /// Fails if the runtime has refused anything since the last call.
    pub fn validated(&self) -> Result<(), NoVerdict> {
        if self.remote.is_some() {
            let _ = self.device.poll(wgpu::PollType::Poll);
        }
        let Some(description) = self.error.lock().unwrap_or_else(PoisonError::into_inner).take()
        else {
            return Ok(());
        };
        let message = match &self.remote {
            // Dawn's further lines may quote the shader.
            Some(remote) => format!(
                "{} refused it: {}",
                remote.runtime().name,
                description.lines().next().unwrap_or_default()
            ),
            None => format!("wgpu refused it: {}", without_source(&description)),
        };
        Err(NoVerdict { detail: Some(description), ..NoVerdict::failed(message) })
    }

    pub fn buffer(&self, label: &str, size: u64, usage: wgpu::BufferUsages) -> wgpu::Buffer {
        self.device.create_buffer(&wgpu::BufferDescriptor {
            label: Some(label),
            size,
            usage,
            mapped_at_creation: false,
        })
    }

    pub fn encoder(&self) -> wgpu::CommandEncoder {
        self.device.create_command_encoder(&Default::default())
    }

    /// Has the next commands recorded in other memory. Where they lie changes what a launch costs
    /// by some 0.1 µs on NVIDIA's GPUs, and not by the same for every shader.
    pub fn move_commands(&self, seed: u64) {
        drop(self.spare_encoders.borrow_mut().insert(seed % COMMAND_POOLS, self.encoder()));
    }

    pub fn submit(&self, encoder: wgpu::CommandEncoder) {
        self.submit_commands(encoder.finish());
    }

    pub fn submit_commands(&self, commands: wgpu::CommandBuffer) {
        #[cfg(test)]
        self.sent.borrow_mut().push(Sent::Submission { passes: self.unsubmitted_passes.get() });
        self.unsubmitted_passes.set(0);
        self.queue.submit([commands]);
    }

    /// Returns when the queue is empty. If a kernel never ends, the supervising process acts.
    pub fn wait(&self) {
        #[cfg(test)]
        self.sent.borrow_mut().push(Sent::Wait);
        self.staged_bytes.set(0);
        // A software device needs the core more than this thread does.
        let spins = !self.is_software() && self.remote.is_none();
        let start = Instant::now();
        while spins && start.elapsed() < SPINNING {
            if self.device.poll(wgpu::PollType::Poll).is_ok_and(|status| status.is_queue_empty()) {
                return;
            }
        }
        if let Err(error) = self.device.poll(wgpu::PollType::wait_indefinitely()) {
            panic!("waiting for the device failed: {error}");
        }
    }

    pub fn finish(&self, encoder: wgpu::CommandEncoder) {
        self.submit(encoder);
        self.wait();
    }
}

/// wgpu's message on one line, up to where it begins to quote a shader.
pub fn without_source(description: &str) -> String {
    let lines = description.lines().map(str::trim).take_while(|line| !line.contains(['┌', '│']));
    let causes = lines.filter(|line| !["", "Validation Error", "Caused by:"].contains(line));
    causes.collect::<Vec<_>>().join(": ")
}
