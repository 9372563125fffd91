//! The one way in which the runner reaches a runtime.
//!
//! Only ids and plain data cross it, so a backend may do its work in another process.

use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use shader_bench_record::{self as record, Cache, Counts, Kind, Series, Span, Timer};
use shader_bench_workload::{
    BuildId, Bytes, CheckSpec, Data, HostInputs, NoVerdict, PerResource, Plan, ResourceId,
};

use crate::host_memory;
use crate::ids::{ContestantId, DeviceId};
use crate::reset::Reset;

/// A runtime with two isolated devices on one adapter.
pub trait Backend {
    fn capabilities(&self) -> Capabilities;

    /// Holds a plan against the adapter before anything is allocated. The error names the limit or
    /// the feature that is lacking. A plan that can run may get a note for the record.
    fn admit(&self, plan: &Plan) -> Result<Option<String>, NoVerdict>;

    /// Compiles a plan for both devices. Later requests name it by `id`.
    fn compile(&self, id: ContestantId, spec: ContestantSpec) -> Result<(), NoVerdict>;

    /// Makes these contestants' pipelines on all cores, each on the device named with it. Whatever it
    /// leaves out or cannot make is made when it is first needed, and any fault shows then.
    fn make_pipelines(&self, _contestants: &[(ContestantId, DeviceId)]) {}

    /// Makes one call that is not timed.
    fn call(&self, id: ContestantId, call: &CheckedCall<'_>) -> Result<Returned, NoVerdict>;

    /// Frees the resources that a contestant's checked calls ran on.
    fn end_check(&self, id: ContestantId);

    /// Frees all that belongs to a contestant.
    fn release(&self, id: ContestantId);

    /// Allocates, on each device, the memory on which these contestants take turns. The counts are
    /// those of one call, where they are known.
    fn open_arena(&self, contestants: &[(ContestantId, Option<Counts>)]);

    fn close_arena(&self);

    /// The most calls that each of `batches` batches in one visit can hold.
    fn most_calls(&self, id: ContestantId, batches: usize) -> u32;

    /// Times batches in the arena. `announce` is told whose work comes next, so that a hang can be
    /// blamed on it; `None` stands for the work of several. It is not called inside a batch.
    fn visit(
        &self,
        visit: &Visit,
        announce: &mut dyn FnMut(Option<ContestantId>),
    ) -> Result<Visited, VisitFault>;

    /// What a contestant's steps would take in the arena if they did next to nothing.
    fn launch_ns(&self, _id: ContestantId) -> Option<f64> {
        None
    }

    /// Traces a warm call in the arena, prepared as a timed one is. It gives no spans where that
    /// would add nothing to the samples, or where the backend cannot.
    fn trace(&self, _id: ContestantId, _device: DeviceId) -> Result<Vec<Span>, NoVerdict> {
        Ok(Vec::new())
    }

    /// Makes a warm call in the arena, and gives the nanoseconds of each range of its steps where the
    /// GPU's clock has them. The ranges cover the steps in order.
    fn time_steps(
        &self,
        _id: ContestantId,
        _device: DeviceId,
        _ranges: &[Range<usize>],
    ) -> Result<Vec<Option<f64>>, NoVerdict> {
        Ok(Vec::new())
    }

    /// Times parts of a call on the host, where the contestant's last checked call ran in the arena.
    fn probes(&self, _id: ContestantId) -> Result<Vec<(String, Series)>, NoVerdict> {
        Ok(Vec::new())
    }

    /// The host memory that cases may still take.
    fn free_host_bytes(&self) -> u64 {
        host_memory::free_bytes()
    }
}

/// What the runner must know of an adapter.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Capabilities {
    /// Whether the device is the processor.
    pub is_software: bool,
    /// The cores that other work may take during a check. A software renderer needs them all.
    pub spare_cores: usize,
    /// The step of the GPU's clock, if it has one that can be used.
    pub timer_step_ns: Option<f64>,
    /// Whether a subgroup may have more than 32 lanes.
    pub has_wide_subgroups: bool,
    /// The turns after which the adapter ends all loops of an invocation, if it does.
    pub most_loop_turns: Option<u32>,
    /// Whether it is a browser's WebGPU or Dawn. Each batch then costs a round trip, and no loop gets
    /// wgpu's guard.
    pub is_remote: bool,
}

/// What a backend opened, for the record.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Machine {
    pub runtime: record::Runtime,
    pub devices: Vec<record::Device>,
    pub software_renderer: bool,
    pub instance_flags: Vec<String>,
    /// Or why timestamps are of no use here.
    pub timer: Result<Timer, String>,
    pub copy_bytes_per_second: Option<f64>,
    pub operations_per_second: Option<f64>,
}

/// How all builds of a case are called when they are timed.
#[derive(Clone, Debug)]
pub struct CallMode {
    pub kind: Kind,
    pub cache: Cache,
    pub reset: Reset,
}

impl CallMode {
    /// Whether something is put back or evicted before each call of the passes.
    pub fn prepares(&self) -> bool {
        !self.reset.is_empty() || self.cache == Cache::Cold
    }
}

/// All that it takes to check and time one build of one case.
pub struct ContestantSpec {
    pub plan: Arc<Plan>,
    pub mode: CallMode,
    /// What each resource holds when a contestant's turn begins, and again after each reset that
    /// covers it. Scratch without contents holds zeros, and an output without them holds anything.
    pub contents: PerResource<Option<Bytes>>,
    /// The same inputs as an application holds them, for the kinds that time packing and uploading.
    pub inputs: HostInputs,
}

impl ContestantSpec {
    /// `data` is the timed draw, and has `plan` for `build`.
    pub fn new(
        plan: Arc<Plan>,
        mode: CallMode,
        checks: &CheckSpec,
        data: &Data,
        build: BuildId,
    ) -> Self {
        let contents = mode.reset.contents(checks, data, build);
        Self { plan, mode, contents, inputs: data.host_inputs(build) }
    }
}

/// Where a checked call runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Venue {
    /// On resources of the contestant's own, with scratch that holds zeros.
    Own(DeviceId),
    /// Where the contestant's last checked call ran, as that call left it.
    Kept,
    /// In the arena, on the timed contents, at places that `placement` seeds. The steps run `calls`
    /// times, and only what the workload asks to be restored is put back between them.
    Arena { device: DeviceId, placement: u64, calls: u32 },
}

/// One run of a contestant's steps, or of some of them.
#[derive(Clone, Debug)]
pub struct CheckedCall<'a> {
    pub venue: Venue,
    /// Whole contents, written first.
    pub writes: &'a [(ResourceId, Bytes)],
    /// Bytes of buffers that are zeroed next.
    pub wipes: &'a [(ResourceId, Range<u64>)],
    pub steps: Range<usize>,
    pub reads: &'a [ResourceId],
}

/// What a checked call gives.
#[derive(Debug, Default)]
pub struct Returned {
    /// Those of the call's `reads`, in their order.
    pub contents: Vec<Vec<u8>>,
    /// For a contestant's first call, if the backend measures it.
    pub first_call: Option<FirstCall>,
}

/// What is observed once, as [`record::Measured`] has it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct FirstCall {
    pub peak_buffer_bytes: u64,
    pub texture_bytes: u64,
    pub allocations: u64,
    pub submissions: u64,
    pub uploaded_bytes: u64,
    pub setup_ns: u64,
    pub pipeline_ns: u64,
    pub call_ns: u64,
    pub timeline: Vec<Span>,
}

/// What one call of a batch consists of, and which clock times it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Work {
    /// The passes, between timestamps.
    Passes,
    /// The passes, on the host's clock.
    UnstampedPasses,
    /// All that the case's kind includes, on the host's clock.
    WholeCall,
}

/// Calls of one contestant that are timed together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Batch {
    pub contestant: ContestantId,
    pub work: Work,
    pub calls: u32,
    /// Whether an untimed call goes first. The first pass after a switch of device or pipeline is
    /// off by up to 14%.
    pub warms_up: bool,
}

/// A stay on one device.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Visit {
    pub device: DeviceId,
    /// Seeds new places for the buffers and the commands. None leaves them where they are.
    pub placement: Option<u64>,
    /// The contestants whose pipelines are made anew, in this order.
    pub rebuilt: Vec<ContestantId>,
    pub batches: Vec<Batch>,
    /// Whether all batches may go with no wait between them, which leaves them no host time of their
    /// own. It is for [`Work::Passes`] on a remote device, or whose calls are prepared, and so stamped, one by one.
    /// Other batches are several times as precise if each has the queue to itself.
    pub is_joined: bool,
}

/// Nanoseconds for one call of a batch.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Timing {
    pub host_ns: Option<f64>,
    /// Or why there is none.
    pub gpu_ns: Result<f64, String>,
    /// On the host's clock, with whatever is restored or evicted before the call.
    pub spent_ns: f64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Visited {
    /// One for each batch.
    pub timings: Vec<Timing>,
    pub elapsed: Duration,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct VisitFault {
    /// None if it may be any contestant's.
    pub contestant: Option<ContestantId>,
    pub fault: NoVerdict,
}
