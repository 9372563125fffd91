//! Runs one workgroup at a time. Its subgroups take turns, each up to the next barrier.

mod across;
mod experiment;
mod findings;
mod memory;
mod order;
mod probe;
mod race_log;
mod shadow;
mod state;
mod steps;
mod traffic;
mod watch;

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;
use shader_bench_record::Count;
use shader_bench_spirv::Site;
use shader_bench_spirv::alu::ones;
use shader_bench_spirv::graph::{BlockId, Class, Kind, Ordered, Space};

pub(crate) use self::experiment::{Disturbance, Experiment, Target};
pub(crate) use self::findings::{Detail, Evidence, Findings, MAX_STRAY_INDEXES, Subject, Suspect};
pub(crate) use self::memory::{Image, Memory};
use self::order::Order;
pub(crate) use self::probe::{Probe, Probed};
pub(crate) use self::race_log::{RaceLog, RacingPairs, RacingRead};
use self::shadow::Shadow;
pub(crate) use self::shadow::{Act, Race};
use self::state::{Allowance, MAX_INVOCATIONS, Meter, Warp};
pub(crate) use self::state::{Limits, Machine};
use self::traffic::{Reader, Traffic};
use crate::cost::{Demand, Occupation, Tally};
use crate::grid::{Grid, Seat};
use crate::kernel::Kernel;
use crate::lanes::{LANES, lanes_of};
use crate::obstacle::{Obstacle, Result};
use crate::section::{Action, Edge};
use crate::wait::{Wait, latency};

/// The work of some workgroups.
#[derive(Clone, Default)]
pub(crate) struct Reading {
    pub sites: BTreeMap<Site, Tally>,
    pub occupation: Occupation,
    /// How far a sample may be off, as a fraction.
    pub error: f64,
}

impl Warp {
    /// The first section at which any of its lanes wait.
    fn next_section(&mut self) -> Option<BlockId> {
        let ahead = self.waiting[self.section..].iter().position(|&mask| mask != 0);
        self.section = ahead.map_or(self.waiting.len(), |ahead| self.section + ahead);
        ahead.map(|_| self.section)
    }

    fn follow(&mut self, edge: &Edge, mask: u32) {
        if mask == 0 {
            return;
        }
        self.waiting[edge.to] |= mask;
        self.section = self.section.min(edge.to);
        self.moved.clear();
        self.moved.extend(edge.moves.iter().map(|&(_, from)| self.registers[from]));
        for (&(phi, _), values) in edge.moves.iter().zip(&self.moved) {
            let register = &mut self.registers[phi];
            match mask {
                u32::MAX => *register = *values,
                _ => lanes_of(mask).for_each(|lane| register[lane] = values[lane]),
            }
        }
    }
}

impl<'a> Machine<'a> {
    /// `bound` has the memory of each space that is bound to a resource.
    pub fn new(kernel: &'a Kernel, grid: &'a dyn Grid, bound: &[Memory], limits: Limits) -> Self {
        let memory = |(space, bound): (&Space, &Memory)| match space.class {
            Class::Workgroup => Memory::of(space.bytes),
            Class::Private => Memory::of(space.bytes * MAX_INVOCATIONS),
            _ => bound.clone(),
        };
        let shadow = |(space, piece): (&Space, &Option<u8>)| {
            piece.map(|piece| Shadow::new(space.class, space.bytes, piece))
        };
        let sections = kernel.sections.len();
        Self {
            kernel,
            grid,
            memories: kernel.spaces.iter().zip(bound).map(memory).collect(),
            shadows: kernel.spaces.iter().zip(&kernel.pieces).map(shadow).collect(),
            written_private: FxHashSet::default(),
            traffic: Traffic::new(),
            warps: Vec::new(),
            order: Order::default(),
            meter: Meter {
                visits: vec![(0, 0); sections],
                touches: vec![Tally::default(); kernel.touches.len()],
                ..Meter::default()
            },
            limits,
            watched: 0,
            allowance: Allowance::default(),
            focus: Vec::new(),
            experiment: None,
            probe: None,
            findings: Findings { is_reached: vec![false; sections], ..Findings::default() },
            effort: 0,
            cycles: 0.0,
            writes: 0,
        }
    }

    fn new_warp(&self) -> Warp {
        let mut registers = vec![[0; LANES]; self.kernel.registers];
        for &(register, kind) in &self.kernel.constants {
            registers[register].fill(match kind {
                Kind::Length { space, offset, stride } => {
                    self.memories[space].bytes.saturating_sub(offset) / stride
                }
                Kind::Extent { space, axis } => self.memories[space]
                    .image
                    .map_or(1, |image| image.size[usize::from(axis).min(2)].into()),
                Kind::Constant(bits) => bits,
                Kind::Unset { variable, bits } => match self.disturbance() {
                    Some(&Disturbance::Unset(only, garbage))
                        if only.is_none_or(|only| only == variable) =>
                    {
                        garbage & ones(bits)
                    }
                    _ => 0,
                },
                _ => 0,
            });
        }
        let waiting = vec![0; self.kernel.sections.len()];
        Warp {
            seat: Seat::default(),
            registers,
            moved: Vec::new(),
            waiting,
            section: 0,
            step: 0,
            turns: [0; LANES],
            phase: 0,
            helpers: 0,
            has_missed: false,
            reader: Reader::default(),
        }
    }

    fn begin_workgroup(&mut self, workgroup: [u64; 3], seats: &[Seat]) {
        for (space, memory) in self.kernel.spaces.iter().zip(&mut self.memories) {
            if space.class == Class::Workgroup && !memory.contents.is_empty() {
                memory.contents = Default::default();
            }
        }
        if let Some(&Disturbance::Unwritten(space, garbage)) = self.disturbance() {
            let invocations = seats.last().map_or(0, |seat| seat.first + LANES) as u64;
            let Space { class, bytes, .. } = self.kernel.spaces[space];
            let copies = if class == Class::Private { invocations.min(MAX_INVOCATIONS) } else { 1 };
            self.memories[space].fill(bytes * copies, garbage);
        }
        let is_watched = self.watched < self.limits.watched || self.focus.contains(&workgroup);
        let accesses = if is_watched { self.limits.watched.saturating_mul(8) } else { 0 };
        self.allowance = Allowance { storage: accesses, private: accesses };
        self.written_private.clear();
        self.traffic.begin_workgroup();
        self.order.begin_workgroup(workgroup);
        self.effort += 4 * seats.len() as u64 + 4;
        self.meter.workgroups += 1;
        self.meter.invocations +=
            seats.iter().map(|seat| u64::from(seat.mask.count_ones())).sum::<u64>();
    }

    pub fn run(&mut self, workgroup: [u64; 3]) -> Result<()> {
        let seats = self.grid.seats(workgroup);
        // A GPU starts nothing for a tile that no triangle covers.
        if seats.is_empty() {
            return Ok(());
        }
        self.begin_workgroup(workgroup, &seats);
        let writes_before = self.writes;

        // Without barriers each subgroup runs to its end, and so they can share their registers.
        let together =
            if self.kernel.has_barriers { seats.len().max(1) } else { self.warps_in_a_subgroup() };
        let mut warps = std::mem::take(&mut self.warps);
        warps.resize_with(together, || self.new_warp());
        let mut longest = Wait::default();
        for seats in seats.chunks(together) {
            for (warp, &seat) in warps.iter_mut().zip(seats) {
                warp.seat = seat;
                warp.reader = Reader { warp: seat.first, ..Reader::default() };
                warp.section = 0;
                warp.turns = [0; LANES];
                warp.phase = 0;
                warp.helpers = 0;
                warp.waiting[0] = seat.mask;
            }
            longest = self.run_together(&mut warps[..seats.len()])?.max(longest);
        }
        self.meter.latency += longest;
        self.meter.longest = self.meter.longest.max(longest);
        self.warps = warps;
        if self.writes > writes_before || (self.kernel.has_outputs && !seats.is_empty()) {
            let first = self.findings.busy.map_or(workgroup, |[first, _]| first);
            self.findings.busy = Some([first, workgroup]);
        }
        Ok(())
    }

    pub fn has_loops(&self) -> bool {
        self.kernel.sections.iter().any(|section| section.turns > 0)
    }

    fn warps_in_a_subgroup(&self) -> usize {
        self.grid.subgroup_size().div_ceil(LANES)
    }

    /// Gives how long they would take on a core by themselves.
    fn run_together(&mut self, warps: &mut [Warp]) -> Result<Wait> {
        let mut latency = Wait::default();
        loop {
            let mut longest = Wait::default();
            let mut barrier = None;
            for subgroup in warps.chunks_mut(self.warps_in_a_subgroup()) {
                let mut own = Wait::default();
                if let Some(orders) = self.run_subgroup(subgroup, &mut own)? {
                    barrier = Some(barrier.unwrap_or_default() | orders);
                }
                longest = own.max(longest);
            }
            latency += longest;
            match barrier {
                Some(orders) => self.order.barrier(orders),
                None => return Ok(latency),
            }
        }
    }

    /// If the subgroup stops at a barrier, gives the memory that the barrier orders.
    fn run_subgroup(&mut self, warps: &mut [Warp], latency: &mut Wait) -> Result<Option<Ordered>> {
        let kernel = self.kernel;
        while let Some(at) = warps.iter_mut().filter_map(Warp::next_section).min() {
            let section = &kernel.sections[at];
            let mut next = std::mem::take(&mut warps[0].step);
            if next == 0 {
                latency.cycles += section.latency.cycles;
                for warp in warps.iter_mut().filter(|warp| warp.section == at) {
                    self.enter(warp, warp.waiting[at])?;
                }
            }
            while let Some(step) = section.steps.get(next) {
                next += 1;
                match step.action {
                    Action::Run(Kind::Barrier { waits: true, orders }) => {
                        warps[0].step = next;
                        return Ok(Some(orders));
                    }
                    Action::Run(Kind::Barrier { orders, .. }) => {
                        let passed = u32::from(self.order.orders_any(orders));
                        warps.iter_mut().for_each(|warp| warp.phase += passed);
                    }
                    Action::Run(Kind::Fence(orders)) => self.order.fence(orders),
                    Action::Run(Kind::Across(across)) => self.across(across, step, warps, at),
                    _ => {
                        for warp in warps.iter_mut() {
                            let mask = warp.waiting[at];
                            if mask != 0 {
                                self.step(step, warp, mask);
                            }
                        }
                    }
                }
                if let Some(probe) = &mut self.probe {
                    for warp in warps.iter_mut().filter(|warp| warp.waiting[at] != 0) {
                        let probed = Probed {
                            seat: &warp.seat,
                            mask: warp.waiting[at],
                            helpers: warp.helpers,
                            registers: &mut warp.registers,
                            memories: &mut self.memories,
                        };
                        self.effort += probe.after(step, probed);
                    }
                }
            }
            if warps.iter().any(|warp| warp.has_missed) {
                latency.loads += section.latency.loads;
            }
            for warp in warps.iter_mut() {
                warp.has_missed = false;
                let mask = std::mem::take(&mut warp.waiting[at]);
                let taken = section.condition.map_or(mask, |condition| {
                    let lanes = warp.registers[condition].iter().enumerate();
                    mask & lanes.fold(0, |taken, (lane, &holds)| taken | (holds as u32 & 1) << lane)
                });
                for (edge, mask) in section.edges.iter().zip([taken, mask ^ taken]) {
                    warp.follow(edge, mask);
                }
            }
        }
        Ok(None)
    }

    fn enter(&mut self, warp: &mut Warp, mask: u32) -> Result<()> {
        let section = &self.kernel.sections[warp.section];
        let visits = &mut self.meter.visits[warp.section];
        *visits = (visits.0 + 1, visits.1 + u64::from(mask.count_ones()));
        self.findings.is_reached[warp.section] = true;
        warp.reader.visits += 1;
        self.effort += section.effort;
        self.cycles += section.latency.with_loads_of(latency::FAR);
        if section.turns > 0 {
            for (lane, turns) in warp.turns.iter_mut().enumerate() {
                *turns += section.turns * (mask >> lane & 1);
                self.findings.turns = self.findings.turns.max(*turns);
            }
        }
        match self.limits {
            Limits { turns, .. } if self.findings.turns > turns => {
                Err(Obstacle::TooManyTurns(turns))
            }
            Limits { effort, .. } if self.effort > effort => Err(Obstacle::TooLong),
            _ => Ok(()),
        }
    }

    /// Adds what has run since the last call, `scale` times.
    pub fn read_into(&mut self, reading: &mut Reading, scale: f64) {
        let meter = &mut self.meter;
        let sites = &mut reading.sites;
        for (section, visits) in self.kernel.sections.iter().zip(&mut meter.visits) {
            let (warps, lanes) = std::mem::take(visits);
            for (&site, charge) in section.charges.iter().filter(|_| warps > 0) {
                let tally = sites.entry(site).or_default();
                let idle = warps * LANES as u64 - lanes;
                tally.add(charge, lanes as f64 * scale, warps as f64 * scale);
                tally[Count::IdleLanes] += charge[Count::Arithmetic] * idle as f64 * scale;
            }
        }
        for (&(site, may_be_joined), touch) in self.kernel.touches.iter().zip(&mut meter.touches) {
            touch[Demand::JoinableWavefronts] =
                touch[Demand::Wavefronts] * f64::from(may_be_joined);
            sites.entry(site).or_default().add(&std::mem::take(touch), scale, scale);
        }
        sites.entry(Site::NONE).or_default()[Count::Invocations] +=
            std::mem::take(&mut meter.invocations) as f64 * scale;
        reading.occupation.workgroups += std::mem::take(&mut meter.workgroups) as f64 * scale;
        reading.occupation.latency += std::mem::take(&mut meter.latency) * scale;
        reading.occupation.longest = reading.occupation.longest.max(meter.longest);
        let rereads = reading.occupation.rereads.iter_mut().zip(self.traffic.take_rereads());
        rereads.for_each(|(sum, own)| *sum += own * scale);
        reading.occupation.contention += self.traffic.take_contention() as f64 * scale;
    }
}
