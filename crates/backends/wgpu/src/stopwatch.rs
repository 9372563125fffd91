//! Hands out pairs of timestamps, and reads a batch of them at once.

use std::time::Duration;

use shader_bench_timer::{Error, QuerySet, Referee, Span, Stamps};
use shader_bench_workload::Step;

use crate::barrier::TimestampBarrier;
use crate::kernels::is_software;

/// The most laps between two readings.
pub(crate) const MAX_LAPS: u32 = wgpu::QUERY_SET_MAX_QUERIES / 2;

/// Where a lap's start is stamped.
enum Start {
    /// As its first pass begins. That is the top of the pipe, so the queue must be empty.
    InPass,
    /// Inside its first pass, when all earlier work has ended. A stamp in an earlier pass would add
    /// a switch of command buffers to the lap.
    Inside,
    /// As a barrier ends, which is when all earlier work of the submission has.
    AfterBarrier,
    /// As a barrier begins. Once a device has drawn anything, llvmpipe queues timestamps for its
    /// rasteriser, which runs at the next barrier, while a dispatch or a copy runs at once. A start
    /// in the work's own pass would be stamped after the first dispatch.
    BeforeBarrier,
}

/// The two timestamps around some passes.
pub(crate) struct Lap {
    set: QuerySet,
    index: u32,
    start: Start,
    barrier: TimestampBarrier,
}

/// What its submission has just before a lap.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Before {
    Nothing,
    /// Other work, and then the opening of a compute pass that can hold a stamp.
    WorkAndPass,
    Work,
}

/// What a lap's first pass is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Opening {
    ComputePass,
    Other,
}

impl Opening {
    pub fn of(step: &Step) -> Self {
        if matches!(step, Step::Dispatch { .. }) { Self::ComputePass } else { Self::Other }
    }
}

impl Lap {
    /// The start, if it is stamped inside the first pass.
    pub fn inner_start(&self) -> Option<Stamps> {
        let start = matches!(self.start, Start::Inside).then_some(2 * self.index);
        self.set.stamps(start, None).ok()
    }

    /// What the next pass writes.
    pub fn stamps(&self, ends: Ends, encoder: &mut wgpu::CommandEncoder) -> Option<Stamps> {
        let Ends { is_first, is_last } = ends;
        let mut start = is_first.then_some(2 * self.index);
        let barrier = &self.barrier;
        match self.start {
            Start::AfterBarrier if is_first => {
                barrier.encode(self.set.stamps(None, start.take()).ok().as_ref(), encoder)
            }
            Start::BeforeBarrier if is_first => {
                barrier.encode(self.set.stamps(start.take(), None).ok().as_ref(), encoder)
            }
            Start::Inside => start = None,
            _ => {}
        }
        self.set.stamps(start, is_last.then_some(2 * self.index + 1)).ok()
    }

    /// Writes the same where there is no pass to do it.
    pub fn mark(&self, ends: Ends, encoder: &mut wgpu::CommandEncoder) {
        if let Some(stamps) = self.stamps(ends, encoder) {
            self.barrier.idle(&stamps, encoder);
        }
    }
}

/// Where a pass stands in its lap. The first writes the start, and the last the end.
#[derive(Clone, Copy)]
pub(crate) struct Ends {
    pub is_first: bool,
    pub is_last: bool,
}

impl Ends {
    pub const BOTH: Self = Self { is_first: true, is_last: true };
}

pub(crate) struct Stopwatch {
    /// One set for the device's whole life. None where the adapter has no timestamps.
    set: Option<QuerySet>,
    barrier: TimestampBarrier,
    is_software: bool,
    referee: Referee,
    /// The host's time around each lap that has not been read.
    laps: Vec<Option<Duration>>,
    /// Their timestamps, once those have come.
    times: Option<Result<Vec<u64>, Error>>,
}

impl Stopwatch {
    pub fn new(device: &wgpu::Device) -> Self {
        Self {
            set: QuerySet::new(device, 2 * MAX_LAPS).ok(),
            barrier: TimestampBarrier::new(device),
            is_software: is_software(device),
            referee: Referee::default(),
            laps: Vec::new(),
            times: None,
        }
    }

    pub fn allow_for_step(&mut self, step: Duration) {
        self.referee = Referee::with_step(step);
    }

    pub fn disable(&mut self) {
        self.set = None;
    }

    /// Makes later commands wait for all earlier ones.
    pub fn drain(&self, encoder: &mut wgpu::CommandEncoder) {
        self.barrier.encode(None, encoder);
    }

    pub fn start_lap(&mut self, before: Before) -> Option<Lap> {
        let set = self.set.clone().filter(|_| self.laps.len() < MAX_LAPS as usize)?;
        let start = match before {
            _ if self.is_software => Start::BeforeBarrier,
            Before::Nothing => Start::InPass,
            Before::WorkAndPass => Start::Inside,
            Before::Work => Start::AfterBarrier,
        };
        self.laps.push(None);
        Some(Lap { set, index: self.laps.len() as u32 - 1, start, barrier: self.barrier.clone() })
    }

    /// States the host's time around the last `count` laps, which no GPU time can far exceed.
    pub fn bound_last(&mut self, count: usize, host: Duration) {
        self.laps.iter_mut().rev().take(count).for_each(|lap| *lap = Some(host));
    }

    /// Waits for the timestamps of the laps so far. No further lap may start until they are read.
    pub fn fetch(&mut self) {
        let count = 2 * self.laps.len() as u32;
        if let Some(set) = self.set.as_ref().filter(|_| count > 0 && self.times.is_none()) {
            self.times = Some(set.resolve_first(count).and_then(|()| set.read_blocking()));
        }
    }

    /// Every lap since the last reading, in order. The queue must be empty by now.
    pub fn read(&mut self) -> Vec<Result<Span, Error>> {
        self.fetch();
        let laps = std::mem::take(&mut self.laps);
        let Some(times) = self.times.take() else { return Vec::new() };
        let span = |(index, host): (usize, Option<Duration>)| {
            let times = times.as_ref().map_err(Clone::clone)?;
            Ok(self.referee.judge(times[2 * index], times[2 * index + 1], host)?)
        };
        laps.into_iter().enumerate().map(span).collect()
    }
}
