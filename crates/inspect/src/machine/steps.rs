//! One step, for the lanes of a warp that are active.

use shader_bench_spirv::alu::{Operation, signed};
use shader_bench_spirv::graph::{Across, Cell, Class, Kind, SpaceId, Update};

use super::races::Use;
use super::state::{Machine, Stray, Warp};
use crate::kernel::{Action, Mode, Step};
use crate::lanes::{LANES, Lanes, lanes_of};
use crate::raster::Vertices;

fn across(across: Across, [a, b, c]: [&Lanes; 3], mask: u32) -> Lanes {
    match across {
        Across::Shuffle => b.map(|lane| a[lane as usize % LANES]),
        Across::First => [a[mask.trailing_zeros() as usize % LANES]; LANES],
        Across::Ballot => [lanes_of(mask).map(|lane| (a[lane] & 1) << lane).sum(); LANES],
        Across::Fold(operation) => std::array::from_fn(|lane| {
            let taken = lanes_of(mask & b[lane] as u32).map(|lane| a[lane]);
            taken.reduce(|x, y| operation.on_scalars([x, y, 0])).unwrap_or(c[lane])
        }),
    }
}

impl Machine<'_> {
    /// A private variable has a copy for each invocation. An address outside it stays outside.
    fn address(&self, cell: Cell, base: u64, warp: &Warp, lane: usize) -> u64 {
        let (space, address) = (&self.kernel.spaces[cell.space], base.wrapping_add(cell.offset));
        match space.class {
            Class::Private if address >= space.bytes => u64::MAX,
            Class::Private => (warp.seat.index * LANES + lane) as u64 * space.bytes + address,
            _ => address,
        }
    }

    pub(super) fn step(&mut self, step: &Step, warp: &mut Warp, mask: u32) {
        let [a, b, c] = step.operands.map(|register| &warp.registers[register]);
        let kind = match step.action {
            Action::Run(kind) => kind,
            Action::Touch(cell, mode, index) => return self.touch(cell, mode, index, [a, b], mask),
            Action::Watch(cell, mode) => return self.watch(cell, mode, step, warp, mask),
        };
        let mut result = match kind {
            // Lanes that are not active compute again what they have, since its operands are kept.
            Kind::Compute(operation) => {
                return warp.registers[step.result] = operation.on_lanes(a, b, c);
            }
            Kind::Input(port) => {
                let input = self.grid.input(&warp.seat, port);
                self.findings.has_guessed |= input.is_none();
                return warp.registers[step.result] = input.unwrap_or([0; LANES]);
            }
            Kind::Check { space, is_store, is_signed } => {
                return self.check((space, is_store), is_signed, step, warp, mask);
            }
            _ => warp.registers[step.result],
        };
        self.effort += 2;
        match kind {
            Kind::Load(cell)
                if step.operands[0] == 0
                    && self.kernel.spaces[cell.space].class == Class::Constant =>
            {
                result = [self.memories[cell.space].read(cell.offset, cell.bytes); LANES]
            }
            Kind::Load(cell) => lanes_of(mask).for_each(|lane| {
                result[lane] = self.memories[cell.space]
                    .read(self.address(cell, a[lane], warp, lane), cell.bytes)
            }),
            Kind::Store(cell) => lanes_of(mask).for_each(|lane| {
                let address = self.address(cell, a[lane], warp, lane);
                self.memories[cell.space].write(address, cell.bytes, b[lane])
            }),
            Kind::Atomic(cell, update) => lanes_of(mask).for_each(|lane| {
                let address = self.address(cell, a[lane], warp, lane);
                result[lane] = self.update(cell, address, update, b[lane], c[lane]);
            }),
            Kind::Across(kind) => {
                let all = across(kind, [a, b, c], mask);
                lanes_of(mask).for_each(|lane| result[lane] = all[lane]);
            }
            Kind::Texel { space, channel } => lanes_of(mask).for_each(|lane| {
                result[lane] = self.memories[space].texel(a[lane], b[lane], channel.into())
            }),
            Kind::Output(port) => {
                let values = self.findings.outputs.entry(port.unqualified()).or_default();
                values.resize(values.len().max(Vertices::position(&warp.seat, LANES)), 0);
                lanes_of(mask)
                    .for_each(|lane| values[Vertices::position(&warp.seat, lane)] = a[lane]);
            }
            _ => {}
        }
        warp.registers[step.result] = result;
    }

    fn update(
        &mut self,
        cell: Cell,
        address: u64,
        update: Update,
        value: u64,
        expected: u64,
    ) -> u64 {
        let memory = &mut self.memories[cell.space];
        let old = memory.read(address, cell.bytes);
        let new = match update {
            Update::Read => return old,
            Update::CompareExchange if old != expected => return old,
            Update::Exchange | Update::CompareExchange => value,
            Update::With(alu) => Operation::new(alu, cell.bytes * 8).on_scalars([old, value, 0]),
        };
        memory.write(address, cell.bytes, new);
        old
    }

    fn check(
        &mut self,
        key: (SpaceId, bool),
        is_signed: bool,
        step: &Step,
        warp: &Warp,
        mask: u32,
    ) {
        let (indexes, length) =
            (&warp.registers[step.operands[0]], warp.registers[step.operands[1]][0]);
        if indexes.iter().all(|&index| index < length) {
            return;
        }
        for lane in lanes_of(mask).filter(|&lane| indexes[lane] >= length) {
            let index = indexes[lane];
            let stray = self.findings.strays.entry(key).or_insert_with(|| Stray {
                index: if is_signed && index >> 32 == 0 {
                    signed(index, 32).into()
                } else {
                    index.into()
                },
                length,
                invocation: self.grid.name(&warp.seat, lane),
                workgroup: warp.seat.workgroup,
                site: step.site,
                reach: 0,
            });
            stray.reach = stray.reach.max(index - length);
        }
    }

    fn touch(&mut self, cell: Cell, mode: Mode, index: usize, [a, b]: [&Lanes; 2], mask: u32) {
        let (traffic, tally) = (&mut self.traffic, &mut self.meter.touches[index]);
        self.effort += 4;
        match (self.kernel.spaces[cell.space].class, self.memories[cell.space].image) {
            (Class::Storage, _) => traffic.storage(cell, mode, a, mask, tally),
            (Class::Workgroup, _) => traffic.workgroup(cell, mode, a, mask, tally),
            (_, Some(image)) => traffic.texture(cell, mode, image, [a, b], mask, tally),
            _ => traffic.constant(a, mask, tally),
        }
        self.writes += u64::from(
            mode != Mode::Read && self.kernel.spaces[cell.space].class != Class::Workgroup,
        );
    }

    fn watch(&mut self, cell: Cell, mode: Mode, step: &Step, warp: &Warp, mask: u32) {
        self.effort += 6;
        for lane in lanes_of(mask) {
            let invocation = (warp.seat.index * LANES + lane) as u32;
            let new = Use { invocation, epoch: self.epoch, phase: warp.phase, site: step.site };
            let offset = warp.registers[step.operands[0]][lane].wrapping_add(cell.offset);
            if let Some(race) = self.shadows[cell.space].record(offset, mode, new) {
                self.findings.races.entry(cell.space).or_insert((race, warp.seat.workgroup));
            }
        }
    }
}
