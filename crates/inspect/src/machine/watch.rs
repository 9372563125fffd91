//! The steps that look for what may be wrong, and compute nothing.

use shader_bench_spirv::alu::{float_bits, ones, signed};
use shader_bench_spirv::domain::Domain;
use shader_bench_spirv::graph::{Cell, Class, SpaceId};

use super::experiment::Disturbance;
use super::findings::{Detail, Evidence, MAX_STRAY_INDEXES, Mark, Subject, Suspect};
use super::order::Use;
use super::shadow::Act;
use super::state::{Machine, Warp};
use crate::lanes::lanes_of;
use crate::section::{Mode, Step};

/// The first lane of each quad.
const QUADS: u32 = 0x1111_1111;

impl Machine<'_> {
    /// Notes that a lane has a part in a subject, with an access at `position`.
    fn alarm(
        &mut self,
        subject: Subject,
        detail: Detail,
        step: &Step,
        (warp, lane): (&Warp, usize),
        position: u64,
    ) -> &mut Suspect {
        let workgroup = warp.seat.workgroup;
        if self.experiment.is_some() {
            let invocation = warp.seat.first + lane;
            self.findings.marks.insert(Mark { subject, workgroup, invocation, position });
        }
        let workgroups = match detail {
            Detail::Race(race) => race.parties.map(|party| party.workgroup),
            _ => [workgroup; 2],
        };
        self.findings.suspect(subject, step.site, workgroups, || Evidence {
            invocation: self.grid.name(&warp.seat, lane),
            site: step.site,
            detail,
        })
    }

    /// Holds an index against a length.
    pub(super) fn check(
        &mut self,
        (space, act): (SpaceId, Act),
        is_signed: bool,
        step: &Step,
        warp: &Warp,
        mask: u32,
    ) {
        let indexes = &warp.registers[step.operands[0]];
        let length = warp.registers[step.operands[1]][0];
        if indexes.iter().all(|&index| index < length) {
            return;
        }
        for lane in lanes_of(mask).filter(|&lane| indexes[lane] >= length) {
            let index = indexes[lane];
            let shown =
                if is_signed && index >> 32 == 0 { signed(index, 32).into() } else { index.into() };
            let subject = Subject::Stray(space, act, step.site);
            let detail = Detail::Stray { act, index: shown, length };
            let suspect = self.alarm(subject, detail, step, (warp, lane), 0);
            suspect.reach = suspect.reach.max(index - length);
            if suspect.indexes.len() < MAX_STRAY_INDEXES {
                suspect.indexes.insert(index);
            }
        }
    }

    /// Holds an instruction's operands against its domain.
    pub(super) fn check_operands(
        &mut self,
        domain: Domain,
        step: &Step,
        warp: &mut Warp,
        mask: u32,
    ) {
        for lane in lanes_of(mask) {
            let [_, a, b] = step.operands.map(|register| warp.registers[register][lane]);
            let Some(breach) = domain.breach(a, b) else { continue };
            let detail = Detail::Operands(breach, domain, [a, b]);
            self.alarm(Subject::Operands(breach, step.site), detail, step, (warp, lane), 0);
            if let Some(&Disturbance::Operands { breach: wanted, site, result }) =
                self.disturbance()
                && breach == wanted
                && site.is_none_or(|site| site == step.site)
            {
                warp.registers[step.operands[0]][lane] = result & ones(domain.result_bits());
            }
        }
    }

    /// Looks for a race, and for a read of what nothing wrote.
    pub(super) fn watch(&mut self, cell: Cell, mode: Mode, step: &Step, warp: &Warp, mask: u32) {
        let space = &self.kernel.spaces[cell.space];
        let allowance = match space.class {
            Class::Storage => &mut self.allowance.storage,
            Class::Private => &mut self.allowance.private,
            _ => {
                self.effort += 6;
                return self.watch_shared(cell, mode, step, warp, mask);
            }
        };
        let is_allowed = *allowance > 0;
        *allowance = allowance.saturating_sub(mask.count_ones().into());
        self.watched += if is_allowed { u64::from(mask.count_ones()) } else { 0 };
        if space.class == Class::Storage && matches!(mode, Mode::Atomic { .. }) {
            self.order.atomic_on_storage();
        }
        match space.class {
            _ if !is_allowed => {}
            Class::Storage => self.watch_shared(cell, mode, step, warp, mask),
            _ => self.watch_private(cell, mode, step, warp, mask),
        }
    }

    fn watch_shared(&mut self, cell: Cell, mode: Mode, step: &Step, warp: &Warp, mask: u32) {
        let space = &self.kernel.spaces[cell.space];
        let now = self.order.now(space.class, warp.phase, step.site);
        for lane in lanes_of(mask) {
            let offset = warp.registers[step.operands[0]][lane].wrapping_add(cell.offset);
            let Some(shadow) = &mut self.shadows[cell.space] else { return };
            if offset >= self.memories[cell.space].bytes {
                continue;
            }
            let new = Use { invocation: (warp.seat.first + lane) as u32, ..now };
            let alarm = shadow.record(&self.order, offset, cell.bytes, mode, new);
            if let Some(race) = alarm.race {
                self.alarm(
                    Subject::Race(cell.space),
                    Detail::Race(race),
                    step,
                    (warp, lane),
                    offset,
                );
            }
            if alarm.is_unwritten && space.may_be_unwritten {
                let detail = Detail::Unwritten { offset };
                self.alarm(Subject::Unwritten(cell.space), detail, step, (warp, lane), offset);
            }
        }
    }

    fn watch_private(&mut self, cell: Cell, mode: Mode, step: &Step, warp: &Warp, mask: u32) {
        for lane in lanes_of(mask) {
            let offset = warp.registers[step.operands[0]][lane].wrapping_add(cell.offset);
            let scalar = (cell.space, warp.seat.first + lane, offset);
            if mode != Mode::Read {
                self.written_private.insert(scalar);
            } else if offset < self.kernel.spaces[cell.space].bytes
                && !self.written_private.contains(&scalar)
            {
                let detail = Detail::Unwritten { offset };
                self.alarm(Subject::Unwritten(cell.space), detail, step, (warp, lane), offset);
            }
        }
    }

    /// A derivative is undefined where a fragment of the quad has gone another way, or has ended.
    pub(super) fn derivative(&mut self, bits: u8, step: &Step, warp: &mut Warp, mask: u32) {
        let missing = warp.seat.mask & !warp.helpers & !mask;
        let broken_quads = (missing | missing >> 1 | missing >> 2 | missing >> 3) & QUADS;
        for lane in lanes_of(mask & (broken_quads * 0b1111)) {
            self.alarm(Subject::Derivative, Detail::Derivative, step, (warp, lane), 0);
            if let Some(Disturbance::Derivatives(value)) = self.disturbance()
                && step.operands[0] != 0
            {
                warp.registers[step.operands[0]][lane] = float_bits(*value, bits);
            }
        }
    }
}
