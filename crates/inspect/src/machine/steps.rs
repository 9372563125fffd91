//! One step, for the lanes of a warp that are active.

use shader_bench_spirv::alu::{Operation, ones};
use shader_bench_spirv::graph::{Cell, Class, Kind, Port, Space, SpaceId, Update};
use spirv::BuiltIn;

use super::experiment::{Disturbance, Effect, Target, mixed};
use super::order::Use;
use super::race_log::Access;
use super::shadow::Act;
use super::state::{MAX_INVOCATIONS, Machine, Warp};
use super::traffic::Reader;
use crate::cost::Demand;
use crate::lanes::{LANES, Lanes, lanes_of};
use crate::raster::Vertices;
use crate::section::{Action, Mode, Step};

impl Machine<'_> {
    /// A private variable has a copy for each invocation. An address outside it stays outside.
    fn address(&self, cell: Cell, base: u64, warp: &Warp, lane: usize) -> u64 {
        let space = &self.kernel.spaces[cell.space];
        let address = base.wrapping_add(cell.offset);
        match space.class {
            Class::Private if address >= space.bytes => u64::MAX,
            Class::Private => {
                (warp.seat.first + lane) as u64 % MAX_INVOCATIONS * space.bytes + address
            }
            _ => address,
        }
    }

    pub(super) fn step(&mut self, step: &Step, warp: &mut Warp, mask: u32) {
        let [a, b, c] = step.operands.map(|register| &warp.registers[register]);
        let kind = match step.action {
            Action::Run(kind) => kind,
            Action::Touch(cell, mode, index) => {
                return warp.has_missed |=
                    self.touch((cell, mode), index, [a, b], mask, &mut warp.reader);
            }
            Action::Watch(cell, mode) => return self.watch(cell, mode, step, warp, mask),
            Action::Derivative { bits } => return self.derivative(bits, step, warp, mask),
        };
        let mut result = match kind {
            // Lanes that are not active compute again what they have, since its operands are kept.
            Kind::Compute(operation) => {
                warp.registers[step.result] = operation.on_lanes(a, b, c);
                if let Some(disturbance) = self.disturbance() {
                    disturbance.apply(
                        operation,
                        step.result as u64,
                        &mut warp.registers[step.result],
                    );
                }
                return;
            }
            Kind::Input(port) => {
                let input = self.grid.input(&warp.seat, port);
                self.findings.has_guessed |= input.is_none() || self.grid.is_guessed(port);
                return warp.registers[step.result] = input.unwrap_or([0; LANES]);
            }
            Kind::Check { space, is_store, is_signed } => {
                let act = if is_store { Act::Writes } else { Act::Reads };
                return self.check((space, act), is_signed, step, warp, mask);
            }
            Kind::Operands(domain) => return self.check_operands(domain, step, warp, mask),
            Kind::Discard { stays_as_helper } => {
                return warp.helpers |= if stays_as_helper { mask } else { 0 };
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
            Kind::Load(cell) | Kind::Store(cell) | Kind::Atomic(cell, _)
                if self.experiment.is_some() =>
            {
                for lane in lanes_of(mask) {
                    result[lane] = self.access_on_trial(kind, cell, step, warp, lane);
                }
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
                let memory = &mut self.memories[cell.space];
                result[lane] = memory.read(address, cell.bytes);
                if let Some(new) = updated(cell, update, result[lane], b[lane], c[lane]) {
                    memory.write(address, cell.bytes, new);
                }
            }),
            Kind::Texel { space, channel } => lanes_of(mask)
                .for_each(|lane| result[lane] = self.texel(space, a[lane], b[lane], channel)),
            Kind::Texture { space, is_store: true } => lanes_of(mask).for_each(|lane| {
                self.note_effect(Target::Memory(space, mixed(a[lane]) ^ b[lane]), c[lane]);
            }),
            Kind::Output(port) => self.output(port, warp, a, mask),
            _ => {}
        }
        warp.registers[step.result] = result;
    }

    fn texel(&self, space: SpaceId, x: u64, y: u64, channel: u8) -> u64 {
        let memory = &self.memories[space];
        match self.disturbance() {
            Some(Disturbance::Approximations { guess, .. })
                if self.kernel.is_written[space] || !memory.is_plain_image() =>
            {
                guess & ones(32)
            }
            _ => memory.texel(x, y, channel.into()),
        }
    }

    fn note_effect(&mut self, target: Target, value: u64) {
        if let Some(experiment) = &mut self.experiment {
            experiment.effects.insert(target, Effect { value, is_atomic: false });
        }
    }

    fn output(&mut self, port: Port, warp: &Warp, values: &Lanes, mask: u32) {
        if self.experiment.is_none() {
            let all = self.findings.outputs.entry(port.unqualified()).or_default();
            all.resize(all.len().max(Vertices::position(&warp.seat, LANES)), 0);
            lanes_of(mask)
                .for_each(|lane| all[Vertices::position(&warp.seat, lane)] = values[lane]);
        // The next stage may not read a vertex's other outputs.
        } else if !self.kernel.is_of_vertices || matches!(port, Port::BuiltIn(BuiltIn::Position, _))
        {
            for lane in lanes_of(mask) {
                let target = Target::Port(port, warp.seat.workgroup, warp.seat.first + lane);
                self.note_effect(target, values[lane]);
            }
        }
    }

    /// One lane's load, store or atomic operation, which a trial notes and may disturb. Gives what
    /// it finds.
    fn access_on_trial(
        &mut self,
        kind: Kind,
        cell: Cell,
        step: &Step,
        warp: &Warp,
        lane: usize,
    ) -> u64 {
        let [base, value, expected] = step.operands.map(|register| warp.registers[register][lane]);
        let address = self.address(cell, base, warp, lane);
        let class = self.kernel.spaces[cell.space].class;
        let memory = &mut self.memories[cell.space];
        let old = memory.read(address, cell.bytes);
        let Some(experiment) = self.experiment.as_mut().filter(|_| address < memory.bytes) else {
            return old;
        };
        let new = match kind {
            Kind::Store(_) => Some(value),
            Kind::Atomic(_, update) => {
                let mut operand = [value; LANES];
                if let Update::With(alu) = update {
                    let operation = Operation::new(alu, cell.bytes * 8);
                    experiment.disturbance.apply(operation, step.result as u64, &mut operand);
                }
                updated(cell, update, old, operand[0], expected)
            }
            _ => None,
        };
        let is_atomic = matches!(kind, Kind::Atomic(..));
        if let Some(new) = new {
            memory.write(address, cell.bytes, new);
        }
        match new.filter(|_| class == Class::Storage) {
            Some(value) => {
                experiment
                    .effects
                    .insert(Target::Memory(cell.space, address), Effect { value, is_atomic });
            }
            None if class == Class::Storage => {
                let buffer = self.kernel.spaces[cell.space].binding.unwrap_or_default();
                let parts =
                    [buffer.0.into(), buffer.1.into()].into_iter().chain(warp.seat.workgroup);
                let hash = parts.fold(address, |hash, part| mixed(hash) ^ part);
                experiment.loads = experiment.loads.wrapping_add(mixed(hash));
            }
            None => {}
        }
        let invocation = (warp.seat.first + lane) as u32;
        let made = Use { invocation, ..self.order.now(class, warp.phase, step.site) };
        let access = Access { made, address, is_atomic, old, new };
        if let Some(log) = experiment.race_log.as_mut().filter(|log| log.space == cell.space) {
            log.record(&self.order, access);
        }
        match &experiment.disturbance {
            Disturbance::Reads(space, values) if *space == cell.space => {
                values.get(&access.read_id()).map_or(old, |value| value & ones(8 * cell.bytes))
            }
            _ => old,
        }
    }

    /// Says whether it missed the first-level cache.
    fn touch(
        &mut self,
        (cell, mode): (Cell, Mode),
        index: usize,
        [a, b]: [&Lanes; 2],
        mask: u32,
        reader: &mut Reader,
    ) -> bool {
        let traffic = &mut self.traffic;
        let tally = &mut self.meter.touches[index];
        let Space { class, bytes, .. } = self.kernel.spaces[cell.space];
        let read_before = tally[Demand::SectorsRead];
        self.effort += 4;
        let memory = &self.memories[cell.space];
        match (class, memory.image) {
            (Class::Storage, _) if memory.stays_near && mode == Mode::Read => {
                traffic.near_storage(cell, a, mask, tally)
            }
            (Class::Storage, _) => traffic.storage((cell, mode), a, mask, reader, tally),
            (Class::Workgroup, _) => traffic.workgroup(cell, mode, a, mask, tally),
            (Class::Private, _) => traffic.local((cell, mode), bytes, a, mask, reader, tally),
            (_, Some(image)) => traffic.texture(cell, mode, image, [a, b], mask, tally),
            _ => traffic.constant(a, mask, tally),
        }
        self.writes +=
            u64::from(mode != Mode::Read && !matches!(class, Class::Workgroup | Class::Private));
        tally[Demand::SectorsRead] > read_before && class != Class::Private
    }
}

/// What an atomic operation stores in place of `old`, if anything.
fn updated(cell: Cell, update: Update, old: u64, value: u64, expected: u64) -> Option<u64> {
    match update {
        Update::Read => None,
        Update::CompareExchange if old != expected => None,
        Update::Exchange | Update::CompareExchange => Some(value),
        Update::With(alu) => Some(Operation::new(alu, cell.bytes * 8).on_scalars([old, value, 0])),
    }
}
