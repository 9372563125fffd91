//! One timed batch, for each kind of work.

use std::time::{Duration, Instant};

use shader_bench_record::{Cache, Kind, Series};
use shader_bench_runner::{ContestantSpec, Work, uploads};
use shader_bench_workload::NoVerdict;

use crate::arena::{Arena, Load};
use crate::device::Gpu;
use crate::devices::DevicePair;
use crate::pipelines::Bound;
use crate::stopwatch::{Before, Opening};

const PROBE_SAMPLES: usize = 9;
/// One validation is shorter than a step of the host's clock.
const VALIDATIONS_IN_A_SAMPLE: u32 = 256;

/// What a batch took on the host, and how many of the stopwatch's laps are its own.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Taken {
    pub host: Duration,
    /// With the preparation of each call.
    pub spent: Duration,
    pub laps: usize,
}

/// Nanoseconds for one of `calls`, to two decimals.
pub(crate) fn per_call(total: Duration, calls: u32) -> f64 {
    (total.as_nanos() as f64 / f64::from(calls) * 100.0).round() / 100.0
}

/// Queue submissions in one call.
pub(crate) fn submissions(kind: Kind, steps: usize) -> u64 {
    match kind {
        Kind::Submissions => steps as u64,
        Kind::Application | Kind::FieldReads => 2,
        _ => 1,
    }
}

/// One contestant in the arena of one device.
pub(crate) struct Caller<'a> {
    pub gpu: &'a Gpu,
    pub arena: &'a mut Arena,
    pub spec: &'a ContestantSpec,
    pub bound: &'a Bound,
}

impl Caller<'_> {
    pub fn load(&mut self, what: Load, encoder: &mut wgpu::CommandEncoder) {
        self.arena.load(self.gpu, self.spec, what, encoder);
    }

    /// Loads the contestant's contents, and makes some calls that are not timed.
    pub fn take_over(&mut self, untimed_calls: u32) {
        let mut encoder = self.gpu.encoder();
        self.load(Load::Everything, &mut encoder);
        self.bound.encode(self.gpu, &self.bound.calls(untimed_calls), None, &mut encoder);
        self.gpu.finish_before_later_work(encoder);
        if self.spec.mode.kind == Kind::Upload {
            self.spec.inputs.pack(&mut self.arena.host.staging);
        }
    }

    pub fn batch(&mut self, work: Work, calls: u32) -> Result<Taken, NoVerdict> {
        let start = Instant::now();
        let gpu = self.gpu;
        let mode = &self.spec.mode;
        let mut taken = Taken::default();
        match work {
            Work::UnstampedPasses if mode.prepares() => {
                for _ in 0..calls {
                    self.prepare_apart();
                    taken.host +=
                        gpu.host_time(|| gpu.finish(self.encoded(&self.bound.calls(1)))).1;
                }
            }
            Work::Passes | Work::UnstampedPasses => {
                (taken.laps, taken.host) = gpu.host_time(|| {
                    let mut encoder = gpu.encoder();
                    let laps = self.passes(work, calls, &mut encoder);
                    gpu.finish(encoder);
                    laps
                });
                self.gpu.stopwatch.borrow_mut().bound_last(taken.laps, taken.host);
            }
            Work::WholeCall => {
                for _ in 0..calls {
                    // An upload restores what the workload asks for.
                    if !uploads(mode.kind)
                        || mode.reset.has_leftovers()
                        || mode.cache == Cache::Cold
                    {
                        self.prepare_apart();
                    }
                    taken.host += timed(|| self.pack())?;
                    let (called, time) = gpu.host_time(|| self.whole_call());
                    taken.host += called.map(|()| time)?;
                }
            }
        }
        taken.spent = start.elapsed();
        self.gpu.validated().map(|()| taken)
    }

    /// Encodes the passes `calls` times, and returns how many laps that took: one for all, or one
    /// for each if something is restored or evicted between them.
    fn passes(&mut self, work: Work, calls: u32, encoder: &mut wgpu::CommandEncoder) -> usize {
        if self.spec.mode.prepares() {
            return self.passes_among_other_work(work, calls, encoder);
        }
        self.lap(work, calls, Before::Nothing, encoder)
    }

    /// The same, where work before and after them in the submission must stay out of the laps.
    pub fn passes_among_other_work(
        &mut self,
        work: Work,
        calls: u32,
        encoder: &mut wgpu::CommandEncoder,
    ) -> usize {
        let prepares = self.spec.mode.prepares();
        let calls_in_a_lap = if prepares { 1 } else { calls };
        let opening = Opening::of(&self.bound.plan.steps[0]);
        let mut laps = 0;
        for _ in 0..calls / calls_in_a_lap {
            if prepares {
                self.prepare(encoder);
            }
            let before = self.gpu.fence_before_lap(opening, encoder);
            laps += self.lap(work, calls_in_a_lap, before, encoder);
            self.gpu.fence_after_lap(encoder);
        }
        laps
    }

    /// Gives 1 if the calls were stamped, and otherwise 0.
    fn lap(
        &self,
        work: Work,
        calls: u32,
        before: Before,
        encoder: &mut wgpu::CommandEncoder,
    ) -> usize {
        let is_stamped = work == Work::Passes;
        let lap = is_stamped.then(|| self.gpu.stopwatch.borrow_mut().start_lap(before)).flatten();
        self.bound.encode(self.gpu, &self.bound.calls(calls), lap.as_ref(), encoder);
        usize::from(lap.is_some())
    }

    /// How many workgroups it takes for each core to run one.
    fn groups_for_every_core(&self) -> u32 {
        match self.arena.gpu.pair {
            DevicePair::Unthreaded => 1,
            // Enough work that each thread wakes before another one has done it all.
            DevicePair::Usual if self.gpu.is_software() => 64 * rayon::current_num_threads() as u32,
            // About as many as the largest GPUs hold at once.
            DevicePair::Usual => 4096,
        }
    }

    fn prepare(&mut self, encoder: &mut wgpu::CommandEncoder) {
        let mode = &self.spec.mode;
        self.load(Load::Reset, encoder);
        for &bytes in &mode.reset.workgroup_bytes {
            self.gpu.scrub(bytes, self.groups_for_every_core(), encoder);
        }
        if mode.cache == Cache::Cold {
            self.gpu.evict(encoder);
        }
    }

    /// For the host's clock, the preparation must have ended before the call.
    pub fn prepare_apart(&mut self) {
        if self.spec.mode.prepares() {
            let mut encoder = self.gpu.encoder();
            self.prepare(&mut encoder);
            self.gpu.finish_before_later_work(encoder);
        }
    }

    fn encoded(&self, steps: &[usize]) -> wgpu::CommandEncoder {
        let mut encoder = self.gpu.encoder();
        self.bound.encode(self.gpu, steps, None, &mut encoder);
        encoder
    }

    /// The part of a whole call that needs no device.
    fn pack(&mut self) -> Result<(), NoVerdict> {
        if matches!(self.spec.mode.kind, Kind::Application | Kind::FieldReads) {
            if !self.spec.inputs.validate() {
                return Err(NoVerdict::failed("the inputs do not fit its interface"));
            }
            self.spec.inputs.pack(&mut self.arena.host.staging);
        }
        Ok(())
    }

    /// The rest of it.
    fn whole_call(&mut self) -> Result<(), NoVerdict> {
        let steps = self.bound.calls(1);
        match self.spec.mode.kind {
            Kind::Kernel | Kind::Chain | Kind::OneSubmission => {
                self.gpu.finish(self.encoded(&steps))
            }
            Kind::Submissions => {
                steps.chunks(1).for_each(|step| self.gpu.submit(self.encoded(step)));
                self.gpu.wait();
            }
            Kind::Upload => self.upload(),
            Kind::Readback => self.read_back(self.gpu.encoder())?,
            Kind::Application | Kind::FieldReads => {
                self.upload();
                self.read_back(self.encoded(&steps))?;
            }
        }
        Ok(())
    }

    pub fn upload(&self) {
        for (id, bytes) in self.spec.inputs.packed(&self.arena.host.staging) {
            self.gpu.write(&self.bound.places[id], bytes);
        }
        self.gpu.flush();
    }

    /// Submits `encoder` with the outputs' copies behind it, and brings them into host memory.
    pub fn read_back(&mut self, mut encoder: wgpu::CommandEncoder) -> Result<(), NoVerdict> {
        let download = self
            .gpu
            .download(self.bound.places_where(|resource| resource.role.is_checked()), &mut encoder);
        // A remote device copies them into its own host's memory.
        if self.gpu.remote.is_some() {
            self.gpu.submit(encoder);
            download.discard();
            return Ok(());
        }
        self.gpu.finish(encoder);
        let outputs = &mut self.arena.host.outputs;
        download.read(self.gpu, |contents| {
            outputs.resize_with(contents.len(), Vec::new);
            outputs
                .iter_mut()
                .zip(contents)
                .for_each(|(output, bytes)| (*bytes).clone_into(output));
            std::hint::black_box(outputs);
        })
    }

    /// Host times that are measured apart from the call.
    pub fn probes(&mut self) -> Result<Vec<(String, Series)>, NoVerdict> {
        let inputs = &self.spec.inputs;
        let probes = match self.spec.mode.kind {
            Kind::FieldReads => vec![
                probe("validation", VALIDATIONS_IN_A_SAMPLE, || {
                    timed(|| {
                        for _ in 0..VALIDATIONS_IN_A_SAMPLE {
                            std::hint::black_box(std::hint::black_box(inputs).validate());
                        }
                        Ok(())
                    })
                })?,
                probe("packing", 1, || {
                    timed(|| {
                        inputs.pack(&mut self.arena.host.staging);
                        Ok(())
                    })
                })?,
            ],
            Kind::Chain => {
                let gpu = self.gpu;
                vec![probe("readback", 1, || {
                    let (read, time) = gpu.host_time(|| self.read_back(gpu.encoder()));
                    read.map(|()| time)
                })?]
            }
            _ => Vec::new(),
        };
        Ok(probes.into_iter().flatten().collect())
    }
}

fn timed(work: impl FnOnce() -> Result<(), NoVerdict>) -> Result<Duration, NoVerdict> {
    let start = Instant::now();
    work().map(|()| start.elapsed())
}

/// `time` does the work `repeats` times.
fn probe(
    name: &str,
    repeats: u32,
    mut time: impl FnMut() -> Result<Duration, NoVerdict>,
) -> Result<Option<(String, Series)>, NoVerdict> {
    let sample = |_| Ok(per_call(time()?, repeats));
    let samples = (0..PROBE_SAMPLES).map(sample).collect::<Result<_, _>>()?;
    Ok(Series::new(samples).map(|series| (name.to_owned(), series)))
}
