//! Follows the machine through one pass: rounds its results anew, and notes what it stores.

use shader_bench_spirv::Site;
use shader_bench_spirv::alu::{Alu, float};
use shader_bench_spirv::graph::{Across, Cell, Class, Kind, Port, SpaceId, Update};
use shader_bench_workload::ResourceId;

use super::code::Code;
use super::filter;
use super::noise::{Noise, Operations, Rounding, is_irregular, is_rounded};
use super::pass::{Bound, Pass};
use super::stores::{Part, Store};
use crate::grid::Seat;
use crate::lanes::{LANES, lanes_of};
use crate::machine::{Probe, Probed};
use crate::raster::pixel;
use crate::section::{Action, Step};
use crate::surface::Surface;

/// What these count for, in steps of the interpreter. That also bounds the memory of the stores.
const STORE_EFFORT: u64 = 2;
const SAMPLE_EFFORT: u64 = 16;
const MAX_WATCHED_VALUES: usize = 1 << 19;

/// One value of data that an invocation has loaded or computed.
#[derive(Clone, Copy, Debug)]
pub(super) struct Computed {
    /// Its index in the workgroup.
    pub invocation: usize,
    pub bits: u64,
    pub site: Site,
    /// Whether it was loaded from workgroup memory or another lane, and so came from elsewhere.
    pub is_handed_over: bool,
}

/// What is noted of how one value comes about.
pub(super) struct Watch {
    pub resource: ResourceId,
    pub address: u64,
    /// The seat, the lane and the site of the last plain store there.
    pub store: Option<(Seat, usize, Site)>,
    /// In the order of the run. None once there are too many.
    pub values: Option<Vec<Computed>>,
}

pub(super) struct Recorder<'a> {
    pub pass: &'a Pass,
    pub code: &'a Code,
    pub rounding: Rounding<'a>,
    /// Gets each operation that may round.
    pub operations: Option<&'a mut Operations>,
    pub stores: &'a mut Vec<Store>,
    pub watch: Option<&'a mut Watch>,
    /// Whether plain rounding has met a float that GPUs treat in different ways.
    pub has_met_irregular: bool,
}

impl Recorder<'_> {
    fn noise(&self, step: &Step) -> Option<Noise> {
        match self.rounding {
            Rounding::Nearest => None,
            Rounding::Random(seed) | Rounding::RandomExcept(seed, _) => {
                Some(Noise::new(seed, step.result))
            }
        }
    }

    fn part(&self, seat: &Seat) -> Part {
        let [columns, rows, _] = self.pass.grid.workgroups();
        let [x, y, z] = seat.workgroup;
        Part((z * rows + y) * columns + x)
    }

    fn round(&self, kind: Kind, step: &Step, warp: &mut Probed<'_>) {
        let Some(noise) = self.noise(step) else { return };
        let [a, b, _] = step.operands;
        let registers = &mut *warp.registers;
        match kind {
            Kind::Compute(operation) if is_rounded(operation) => {
                let mut results = registers[step.result];
                noise.apply(operation, &registers[a], &registers[b], &mut results);
                if let Rounding::RandomExcept(_, plain) = self.rounding {
                    let is_plain = |&lane: &usize| {
                        plain.has(operation, registers[a][lane], registers[b][lane])
                    };
                    for lane in (0..LANES).filter(is_plain) {
                        results[lane] = registers[step.result][lane];
                    }
                }
                registers[step.result] = results;
            }
            Kind::Input(_) if matches!(self.rounding, Rounding::RandomExcept(..)) => {}
            Kind::Input(Port::Location { is_flat: false, .. }) if !self.pass.targets.is_empty() => {
                noise.interpolated(&mut registers[step.result]);
            }
            Kind::Across(Across::Fold(operation, _)) if is_rounded(operation) => {
                let terms =
                    lanes_of(warp.mask).map(|lane| float(registers[a][lane], operation.bits));
                let (scale, depth) = match operation.alu {
                    Alu::FAdd => {
                        let squares: f64 = terms.map(|term| term * term).sum();
                        (squares.sqrt(), warp.mask.count_ones().ilog2())
                    }
                    _ => (0.0, warp.mask.count_ones()),
                };
                for lane in lanes_of(warp.mask) {
                    let result = &mut registers[step.result][lane];
                    *result = noise.sum(*result, scale, depth, operation.bits);
                }
            }
            Kind::Atomic(cell, Update::With(Alu::FAdd)) => {
                let memory = &mut warp.memories[cell.space];
                for lane in lanes_of(warp.mask) {
                    let address = registers[a][lane].wrapping_add(cell.offset);
                    let term = float(registers[b][lane], 8 * cell.bytes).abs();
                    let sum = noise.sum(memory.read(address, cell.bytes), term, 1, 8 * cell.bytes);
                    memory.write(address, cell.bytes, sum);
                }
            }
            _ => {}
        }
    }

    /// The machine reads the nearest texel, which would not show how a sample follows its
    /// coordinates. Says whether the step is a sample.
    fn filter(&self, space: SpaceId, channel: u8, step: &Step, warp: &mut Probed<'_>) -> bool {
        let nearest = |axis: usize| self.code.operands_of(Alu::Nearest, step.operands[axis]);
        let (Bound::Texture(surface), Some([u, _, right]), Some([v, _, down])) =
            (self.pass.spaces[space], nearest(0), nearest(1))
        else {
            return false;
        };
        // All channels of a sample have the same weights.
        let noise = self.noise(&Step { result: u, ..*step });
        for lane in lanes_of(warp.mask) {
            let at = [u, v].map(|register| warp.registers[register][lane]);
            let offset = [right, down].map(|register| warp.registers[register][lane] as i32);
            let memory = &warp.memories[space];
            if let Some(bits) = filter::sample(
                (&surface, memory),
                &self.pass.sampler,
                at,
                offset,
                channel.into(),
                noise,
            ) {
                warp.registers[step.result][lane] = bits;
            }
        }
        true
    }

    /// `site` is None for an atomic update, which no one invocation answers for.
    fn note(&mut self, store: Store, seat: &Seat, lane: usize, site: Option<Site>) {
        self.stores.push(store);
        if let Some(watch) = &mut self.watch
            && watch.resource == store.resource
            && (store.address..store.address + u64::from(store.bytes)).contains(&watch.address)
        {
            watch.store = site.map(|site| (*seat, lane, site));
        }
    }

    fn note_buffer(&mut self, kind: Kind, cell: Cell, step: &Step, warp: &Probed<'_>) {
        let Bound::Buffer { resource, start, bytes } = self.pass.spaces[cell.space] else { return };
        let part = self.part(warp.seat);
        for lane in lanes_of(warp.mask) {
            let offset = warp.registers[step.operands[0]][lane].wrapping_add(cell.offset);
            if offset.saturating_add(cell.bytes.into()) > bytes {
                continue;
            }
            let (bits, site) = match kind {
                Kind::Store(_) => (warp.registers[step.operands[1]][lane], Some(step.site)),
                _ => (warp.memories[cell.space].read(offset, cell.bytes), None),
            };
            let store = Store { resource, address: start + offset, bytes: cell.bytes, bits, part };
            self.note(store, warp.seat, lane, site);
        }
    }

    /// `texel` gives the place at which a lane stores the channel that `register` holds.
    fn note_channel(
        &mut self,
        (surface, channel): (Surface, u64),
        (register, site): (usize, Site),
        warp: &Probed<'_>,
        texel: impl Fn(usize) -> [u64; 3],
    ) {
        let part = self.part(warp.seat);
        let bytes = surface.format.number.bytes() as u8;
        for lane in lanes_of(warp.mask) {
            let Some(address) = surface.address(texel(lane), channel) else { continue };
            let bits = surface.stored(warp.registers[register][lane]);
            let store = Store { resource: surface.resource, address, bytes, bits, part };
            self.note(store, warp.seat, lane, Some(site));
        }
    }

    fn note_stores(&mut self, kind: Kind, step: &Step, warp: &Probed<'_>) {
        let [a, b, _] = step.operands;
        match kind {
            Kind::Atomic(_, Update::Read) => {}
            Kind::Store(cell) | Kind::Atomic(cell, _) => self.note_buffer(kind, cell, step, warp),
            Kind::Texture { space, is_store: true } => {
                let (Bound::Texture(surface), Some((layer, channels))) =
                    (self.pass.spaces[space], self.code.stored_texel(step))
                else {
                    return;
                };
                let texel = |lane: usize| [a, b, layer].map(|axis| warp.registers[axis][lane]);
                for (channel, register) in (0..).zip(channels) {
                    self.note_channel((surface, channel), (register, step.site), warp, texel);
                }
            }
            Kind::Output(Port::Location { location, component, .. }) => {
                let Some(&Some(surface)) = self.pass.targets.get(location as usize) else { return };
                // Outputs are handed over where the shader ends, which is no line of interest.
                let site = self.code.producer(a).map_or(step.site, |producer| producer.site);
                let texel = |lane: usize| {
                    let [x, y] = pixel(warp.seat, lane);
                    [x, y, 0]
                };
                self.note_channel((surface, component.into()), (a, site), warp, texel);
            }
            _ => {}
        }
    }

    fn note_operation(&mut self, kind: Kind, step: &Step, warp: &Probed<'_>) {
        let (Kind::Compute(operation), Rounding::Nearest) = (kind, self.rounding) else { return };
        let [a, b, _] = step.operands.map(|register| &warp.registers[register]);
        for lane in lanes_of(if is_rounded(operation) { warp.mask } else { 0 }) {
            self.has_met_irregular |= is_irregular(a[lane], operation.bits)
                || is_irregular(b[lane], operation.bits)
                || is_irregular(warp.registers[step.result][lane], operation.to);
            if let Some(operations) = &mut self.operations {
                operations.add(operation, a[lane], b[lane]);
            }
        }
    }

    fn note_values(&mut self, kind: Kind, step: &Step, warp: &Probed<'_>) {
        let Some(watch) = &mut self.watch else { return };
        let is_handed_over = match kind {
            _ if !self.code.is_data[step.result] => return,
            Kind::Load(cell) => self.code.kernel.spaces[cell.space].class == Class::Workgroup,
            Kind::Across(_) => true,
            // These stand for parts of an instruction, and have no value in the source.
            Kind::Compute(operation)
                if matches!(operation.alu, Alu::Keep | Alu::FNeg | Alu::Log2 | Alu::Floor) =>
            {
                return;
            }
            Kind::Compute(_) | Kind::Texel { .. } => false,
            _ => return,
        };
        watch.values.take_if(|values| values.len() > MAX_WATCHED_VALUES);
        let Some(values) = &mut watch.values else { return };
        values.extend(lanes_of(warp.mask).map(|lane| Computed {
            invocation: warp.seat.first + lane,
            bits: warp.registers[step.result][lane],
            site: step.site,
            is_handed_over,
        }));
    }
}

impl Probe for Recorder<'_> {
    fn after(&mut self, step: &Step, mut warp: Probed<'_>) -> u64 {
        let Action::Run(kind) = step.action else { return 0 };
        let is_sample = match kind {
            Kind::Texel { space, channel } => self.filter(space, channel, step, &mut warp),
            _ => false,
        };
        let stores_before = self.stores.len();
        self.round(kind, step, &mut warp);
        self.note_stores(kind, step, &warp);
        self.note_operation(kind, step, &warp);
        self.note_values(kind, step, &warp);
        STORE_EFFORT * (self.stores.len() - stores_before) as u64
            + SAMPLE_EFFORT * u64::from(is_sample)
    }
}
