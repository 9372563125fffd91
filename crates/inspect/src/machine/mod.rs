//! Runs one workgroup at a time. Its warps take turns, each up to the next barrier.

mod memory;
mod races;
mod state;
mod steps;
mod traffic;

use std::collections::BTreeMap;

use shader_bench_record::Count;
use shader_bench_spirv::Site;
use shader_bench_spirv::graph::{Class, Kind, Space};

pub(crate) use self::memory::{Image, Memory};
pub(crate) use self::races::Race;
use self::races::Shadow;
pub(crate) use self::state::{Findings, Limits, Machine, Stray};
use self::state::{Meter, Warp};
use self::traffic::Traffic;
use crate::cost::{Occupation, Tally};
use crate::grid::{Grid, Seat};
use crate::kernel::{Action, Edge, Kernel};
use crate::lanes::{LANES, lanes_of};
use crate::obstacle::{Obstacle, Result};

const MAX_INVOCATIONS: u64 = 1024;

/// The work of some workgroups.
#[derive(Clone, Default)]
pub(crate) struct Reading {
    pub sites: BTreeMap<Site, Tally>,
    pub occupation: Occupation,
}

fn shadow(kernel: &Kernel, space: usize) -> Shadow {
    let sizes =
        kernel.sections.iter().flat_map(|it| &it.steps).filter_map(|step| match step.action {
            Action::Watch(cell, _) if cell.space == space => Some(cell.bytes.min(4)),
            _ => None,
        });
    sizes.min().map(|piece| Shadow::new(kernel.spaces[space].bytes, piece)).unwrap_or_default()
}

impl Warp {
    fn follow(&mut self, edge: &Edge, mask: u32) {
        if mask == 0 {
            return;
        }
        self.waiting[edge.to] |= mask;
        self.section = self.section.min(edge.to);
        let values: Vec<_> = edge.moves.iter().map(|&(_, from)| self.registers[from]).collect();
        for (&(phi, _), values) in edge.moves.iter().zip(values) {
            let register = &mut self.registers[phi];
            match mask {
                u32::MAX => *register = values,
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
        let sections = kernel.sections.len();
        Self {
            kernel,
            grid,
            memories: kernel.spaces.iter().zip(bound).map(memory).collect(),
            shadows: (0..kernel.spaces.len()).map(|space| shadow(kernel, space)).collect(),
            traffic: Traffic::new(),
            warps: Vec::new(),
            epoch: 0,
            meter: Meter {
                visits: vec![(0, 0); sections],
                touches: vec![Tally::default(); kernel.touches.len()],
                ..Meter::default()
            },
            limits,
            findings: Findings { is_reached: vec![false; sections], ..Findings::default() },
            effort: 0,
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
                _ => 0,
            });
        }
        let waiting = vec![0; self.kernel.sections.len()];
        Warp {
            seat: Seat::default(),
            registers,
            waiting,
            section: 0,
            step: 0,
            turns: [0; LANES],
            phase: 0,
        }
    }

    pub fn run(&mut self, workgroup: [u64; 3]) -> Result<()> {
        let seats = self.grid.seats(workgroup);
        for (space, memory) in self.kernel.spaces.iter().zip(&mut self.memories) {
            if space.class == Class::Workgroup && !memory.contents.is_empty() {
                memory.contents = Default::default();
            }
        }
        self.traffic.begin_workgroup();
        self.epoch += 1;
        self.effort += 4 * seats.len() as u64 + 4;
        self.meter.workgroups += 1;
        self.meter.invocations +=
            seats.iter().map(|seat| u64::from(seat.mask.count_ones())).sum::<u64>();

        // Without barriers each warp runs to its end, and so they can share their registers.
        let together = if self.kernel.has_barriers { seats.len().max(1) } else { 1 };
        let mut warps = std::mem::take(&mut self.warps);
        warps.resize_with(together, || self.new_warp());
        let mut longest = 0.0;
        for seats in seats.chunks(together) {
            for (warp, &seat) in warps.iter_mut().zip(seats) {
                (warp.seat, warp.section, warp.turns) = (seat, 0, [0; LANES]);
                warp.waiting[0] = seat.mask;
            }
            longest = self.run_together(&mut warps)?.max(longest);
        }
        self.meter.latency += longest;
        self.warps = warps;
        Ok(())
    }

    /// Gives the cycles that they would take on a core by themselves.
    fn run_together(&mut self, warps: &mut [Warp]) -> Result<f64> {
        let mut latency = 0.0;
        loop {
            let (mut longest, mut barrier) = (0.0, None);
            for warp in warps.iter_mut() {
                let mut own = 0.0;
                barrier = barrier.max(self.run_warp(warp, &mut own)?);
                longest = own.max(longest);
            }
            latency += longest;
            match barrier {
                Some(orders) => self.epoch += u32::from(orders),
                None => return Ok(latency),
            }
        }
    }

    /// If the warp stops at a barrier, says whether that orders workgroup memory.
    fn run_warp(&mut self, warp: &mut Warp, latency: &mut f64) -> Result<Option<bool>> {
        let kernel = self.kernel;
        while let Some(ahead) = warp.waiting[warp.section..].iter().position(|&mask| mask != 0) {
            warp.section += ahead;
            let (section, mask) = (&kernel.sections[warp.section], warp.waiting[warp.section]);
            if warp.step == 0 {
                *latency += f64::from(section.latency);
                self.enter(warp, mask)?;
            }
            while let Some(step) = section.steps.get(warp.step) {
                warp.step += 1;
                match step.action {
                    Action::Run(Kind::Barrier { waits: true, orders }) => return Ok(Some(orders)),
                    Action::Run(Kind::Barrier { orders, .. }) => warp.phase += u32::from(orders),
                    _ => self.step(step, warp, mask),
                }
            }
            (warp.waiting[warp.section], warp.step) = (0, 0);
            let taken = section.condition.map_or(mask, |condition| {
                let lanes = warp.registers[condition].iter().enumerate();
                mask & lanes.fold(0, |taken, (lane, &holds)| taken | (holds as u32 & 1) << lane)
            });
            section
                .edges
                .iter()
                .zip([taken, mask ^ taken])
                .for_each(|(edge, mask)| warp.follow(edge, mask));
        }
        warp.section = warp.waiting.len();
        Ok(None)
    }

    fn enter(&mut self, warp: &mut Warp, mask: u32) -> Result<()> {
        let (section, visits) =
            (&self.kernel.sections[warp.section], &mut self.meter.visits[warp.section]);
        *visits = (visits.0 + 1, visits.1 + u64::from(mask.count_ones()));
        self.findings.is_reached[warp.section] = true;
        self.effort += section.steps.len() as u64 + 1;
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
        let (meter, sites) = (&mut self.meter, &mut reading.sites);
        for (section, visits) in self.kernel.sections.iter().zip(&mut meter.visits) {
            let (warps, lanes) = std::mem::take(visits);
            for (&site, charge) in section.charges.iter().filter(|_| warps > 0) {
                let (tally, idle) = (sites.entry(site).or_default(), warps * LANES as u64 - lanes);
                tally.add(charge, lanes as f64 * scale, warps as f64 * scale);
                tally[Count::IdleLanes] += charge[Count::Arithmetic] * idle as f64 * scale;
            }
        }
        for (&site, touch) in self.kernel.touches.iter().zip(&mut meter.touches) {
            sites.entry(site).or_default().add(&std::mem::take(touch), scale, scale);
        }
        sites.entry(Site::NONE).or_default()[Count::Invocations] +=
            std::mem::take(&mut meter.invocations) as f64 * scale;
        reading.occupation.workgroups += std::mem::take(&mut meter.workgroups) as f64 * scale;
        reading.occupation.latency += std::mem::take(&mut meter.latency) * scale;
        reading.occupation.contention += self.traffic.take_contention() as f64 * scale;
    }
}
