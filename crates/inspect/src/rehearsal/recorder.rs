//! Notes what each step of a rehearsal computed and stored.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};
use shader_bench_shader::{Program, Stage};
use shader_bench_spirv::alu::{Alu, float};
use shader_bench_spirv::graph::{Cell, Class, Kind, NodeId, Port, SpaceId, Update};
use shader_bench_workload::{Number, Plan};
use spirv::BuiltIn;

use super::code::Code;
use super::lookups::Lookups;
use super::manner::{Manner, jitter};
use super::operations::{gives_integers, is_test, reads_floats};
use super::outputs::{Outputs, Place, Stored, Target};
use super::registers::{Register, registers};
use super::run::Flaw;
use super::seen::{Seen, Sides, active};
use crate::lanes::{LANES, Lanes, lanes_of};
use crate::machine::{Probe, Probed};
use crate::raster::{Vertices, pixel};
use crate::resources::binding_of;
use crate::section::{Action, Step};
use crate::surface::Surface;

/// Which outputs of a stage are results of the call.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Ports {
    All,
    /// A fragment shader follows, and the others show in what that draws.
    Position,
}

pub(super) struct Recorder<'a> {
    code: &'a Code,
    program: &'a Program,
    step: u32,
    ports: Ports,
    manner: &'a Manner,
    registers: Vec<Register>,
    lookups: Lookups<'a>,
    /// What each colour target of a draw holds.
    targets: Vec<Option<Number>>,
    pub is_observing: bool,
    /// These two have an entry for each register.
    pub seen: Vec<Seen>,
    pub sides: Vec<Sides>,
    pub flaws: BTreeSet<(Flaw, NodeId)>,
    /// For each space: the end of its farthest access, a store that replaced another value, and
    /// whether it was read.
    pub reach: Vec<u64>,
    pub overwrites: Vec<Option<NodeId>>,
    pub is_read: Vec<bool>,
    /// As [`super::run::Run`] has them.
    pub corners: Vec<[u64; 2]>,
    /// By a hash of a texel's place, one of the invocation that stored it.
    writers: FxHashMap<u64, u64>,
    pub outputs: Outputs,
    /// Counts the outputs that were new. Where atomics sum up what is read, so does reading farther.
    pub news: u64,
    has_atomics: bool,
}

/// Lets a recorder be read between the workgroups of a machine that holds it.
pub(super) struct Shared<'a, 'b>(pub &'a RefCell<Recorder<'b>>);

impl Probe for Shared<'_, '_> {
    fn after(&mut self, step: &Step, warp: Probed<'_>) -> u64 {
        self.0.borrow_mut().after(step, warp)
    }
}

/// An `f32` without what a texture of `format` cannot hold: what lies out of its range, or too near 0.
fn as_held(bits: u64, format: Number) -> u64 {
    let value = f32::from_bits(bits as u32);
    let held = match format {
        Number::F16 if value.abs() < 1e-4 => 0.0,
        Number::F16 if value.abs() >= 65520.0 => value * f32::INFINITY,
        Number::Unorm8 | Number::Unorm16 => {
            if value < 0.002 {
                0.0
            } else {
                value.min(1.0)
            }
        }
        Number::Snorm8 | Number::Snorm16 => value.clamp(-1.0, 1.0),
        _ => return bits,
    };
    held.to_bits().into()
}

/// The width and the height of the texture in a space.
fn sides(space: SpaceId, warp: &Probed<'_>) -> [u64; 2] {
    let [width, height, _] = warp.memories[space].image.map_or([0; 3], |image| image.size);
    [width.into(), height.into()]
}

impl<'a> Recorder<'a> {
    /// `outputs` are those of the stages before.
    pub fn new(
        (code, program): (&'a Code, &'a Program),
        (plan, step): (&Plan, usize),
        ports: Ports,
        manner: &'a Manner,
        outputs: Outputs,
    ) -> Self {
        let graph = code.graph();
        let count = code.unwatched.registers;
        let mut kinds = graph.nodes.iter().map(|(_, node)| node.kind);
        let bindings = plan.steps[step].bindings();
        let layout = |space| Some(&plan.resources[binding_of(space, bindings)?.resource].layout);
        let layouts = Vec::from_iter(graph.spaces.iter().map(layout));
        let colours = plan.steps[step].draw().into_iter().flat_map(|draw| &draw.pass.colours);
        let targets =
            colours.map(|target| Some(Surface::of(plan, (*target)?.image)?.format.number));
        let outside = if matches!(manner, Manner::Jittered(_)) { 0.77 } else { 0.0 };
        Self {
            code,
            program,
            lookups: Lookups::new((code, program), (plan, bindings), outside),
            targets: targets.collect(),
            step: step as u32,
            ports,
            manner,
            registers: registers(code, step, &layouts, manner),
            is_observing: matches!(manner, Manner::Observed | Manner::Measured),
            seen: vec![Seen::NOTHING; count],
            sides: vec![Sides::NOTHING; count],
            flaws: BTreeSet::new(),
            reach: vec![0; graph.spaces.len()],
            overwrites: vec![None; graph.spaces.len()],
            is_read: vec![false; graph.spaces.len()],
            corners: vec![[0; 2]; graph.spaces.len()],
            writers: FxHashMap::default(),
            outputs,
            news: 0,
            has_atomics: kinds
                .any(|kind| matches!(kind, Kind::Atomic(_, update) if update != Update::Read)),
        }
    }

    fn flaw(&mut self, flaw: Flaw, step: &Step) {
        self.flaws.insert((flaw, self.code.unwatched.nodes[step.result]));
    }

    /// Gives the effort that it took.
    fn after(&mut self, step: &Step, mut warp: Probed<'_>) -> u64 {
        // The machine counts nothing for watching a buffer or a local array, or for an input.
        let Action::Run(kind) = step.action else { return 4 };
        let effort = match kind {
            Kind::Load(cell) | Kind::Store(cell) | Kind::Atomic(cell, _) => {
                self.accessed(kind, cell, step, &warp)
            }
            Kind::Check { is_store, .. } => {
                let [indexes, lengths, _] = step.operands.map(|register| &warp.registers[register]);
                if lanes_of(warp.mask).any(|lane| indexes[lane] >= lengths[0]) {
                    self.flaw(if is_store { Flaw::StrayStore } else { Flaw::StrayLoad }, step);
                }
                0
            }
            Kind::Texture { space, is_store } => {
                self.asked(space, step, &warp);
                match is_store {
                    true => self.stored_texel(space, step, &warp),
                    false => self.looked_up(space, step, &warp),
                }
            }
            Kind::Texel { space, channel } => {
                self.lookups.hand_over(space, channel, step, &mut warp);
                0
            }
            Kind::Input(_) if self.program.stage == Stage::Fragment => 16,
            Kind::Output(port) => self.drew(Some(port), step, &warp),
            Kind::Discard { .. } => self.drew(None, step, &warp),
            _ => 0,
        };
        let effort = effort + self.disturb(kind, step, warp.registers);
        effort + if self.is_observing { self.observe(kind, step, &warp) } else { 0 }
    }

    fn observe(&mut self, kind: Kind, step: &Step, warp: &Probed<'_>) -> u64 {
        let is_followed = match kind {
            Kind::Compute(operation) => {
                gives_integers(operation.alu) && operation.bits > 1
                    || matches!(operation.alu, Alu::Offset | Alu::Select)
            }
            Kind::Input(_) | Kind::Atomic(..) => true,
            Kind::Load(_) => false,
            _ => return 0,
        };
        let mut effort = 0;
        let own = &mut self.seen[step.result];
        let is_new = own.least >= own.greatest;
        // A load may give an index, and so its range is wanted, but a sample of it is enough.
        if is_followed || is_new || matches!(kind, Kind::Load(_)) && warp.seat.first == 0 {
            own.add(&warp.registers[step.result], warp.mask);
            effort += 1;
        }
        let Kind::Compute(operation) = kind else { return effort };
        let is_integer_test = is_test(operation.alu) && !reads_floats(operation.alu);
        for &operand in step.operands.iter().filter(|_| is_followed || is_integer_test) {
            let is_constant =
                self.code.graph().as_constant(self.code.unwatched.nodes[operand]).is_some();
            if !self.registers[operand].has_step && !is_constant {
                self.seen[operand].add(&warp.registers[operand], warp.mask);
            }
        }
        let [a, b, _] = step.operands.map(|register| &warp.registers[register]);
        let sides = &mut self.sides[step.result];
        if is_test(operation.alu) && !is_integer_test && operation.bits == 32 {
            sides.count([a, b], warp.mask);
            effort += 1;
        }
        if is_test(operation.alu)
            && (is_integer_test
                || !(sides.was_below && sides.was_above)
                || matches!(operation.alu, Alu::FEq | Alu::FLessOrGreater))
        {
            sides.add(operation, [a, b], warp.mask);
            effort += 2;
        }
        let is_nan =
            |lane: usize| float(warp.registers[step.result][lane], operation.bits).is_nan();
        let is_partial = matches!(
            operation.alu,
            Alu::FDiv | Alu::Sqrt | Alu::InverseSqrt | Alu::Log2 | Alu::Asin
        );
        if is_partial && lanes_of(warp.mask).any(is_nan) {
            self.flaw(Flaw::Undefined, step);
        }
        effort
    }

    /// Changes a step's result as the manner says, and gives the effort.
    fn disturb(&self, kind: Kind, step: &Step, registers: &mut [Lanes]) -> u64 {
        match (self.manner, kind, &self.registers[step.result].fault) {
            (Manner::Jittered(seed), Kind::Compute(operation), _) => {
                jitter(operation, *seed, &mut registers[step.result]);
            }
            (Manner::Planted(planted), _, Some(when)) => {
                planted.fault.apply((kind, step), (when, &self.code.registers), registers);
            }
            _ => return 0,
        }
        1
    }

    /// Says whether it replaced another value.
    fn output(&mut self, target: Target, position: u64, stored: Stored) -> bool {
        let before =
            self.outputs.values.insert(Place { step: self.step, target, position }, stored);
        self.news += u64::from(before.is_none());
        let has_replaced = before.is_some_and(|before| before != stored);
        self.outputs.replaced += usize::from(has_replaced);
        has_replaced
    }

    fn accessed(&mut self, kind: Kind, cell: Cell, step: &Step, warp: &Probed<'_>) -> u64 {
        let space = &self.code.graph().spaces[cell.space];
        if space.class != Class::Storage {
            return 0;
        }
        let addresses = active(&warp.registers[step.operands[0]], warp.mask)
            .map(|base| base.wrapping_add(cell.offset));
        let end = addresses.into_iter().max().unwrap_or(0).saturating_add(cell.bytes.into());
        self.news += u64::from(self.has_atomics && end > self.reach[cell.space]);
        self.reach[cell.space] = self.reach[cell.space].max(end);
        if matches!(kind, Kind::Load(_) | Kind::Atomic(_, Update::Read)) {
            self.is_read[cell.space] = true;
            return 1;
        }
        let number = self.registers[step.result].number.unwrap_or(Number::U64);
        for lane in lanes_of(warp.mask) {
            let bits = match kind {
                Kind::Store(_) => warp.registers[step.operands[1]][lane],
                _ => warp.memories[cell.space].read(addresses[lane], cell.bytes),
            };
            // Any greater value is an ordinary float, to which a tolerance does justice.
            let is_disguised = self.registers[step.result].is_disguised && bits < 1 << 23;
            let target = Target::Bound(space.binding.unwrap_or_default());
            if self.output(
                target,
                addresses[lane],
                Stored { bits, number, channel: 0, is_disguised },
            ) {
                self.overwrites[cell.space] = Some(self.code.unwatched.nodes[step.result]);
            }
        }
        u64::from(warp.mask.count_ones()) / 2
    }

    fn looked_up(&mut self, space: SpaceId, step: &Step, warp: &Probed<'_>) -> u64 {
        let looked = self.lookups.look_up(space, step, warp);
        if looked.ignored != 0 {
            self.outputs.requests = FxBuildHasher.hash_one((self.outputs.requests, looked.ignored));
        }
        if looked.has_strayed {
            self.flaw(Flaw::StrayTexel, step);
        }
        looked.effort
    }

    fn asked(&mut self, space: SpaceId, step: &Step, warp: &Probed<'_>) {
        let [x, y, _] = step.operands.map(|register| &warp.registers[register]);
        let [width, height] = sides(space, warp);
        let mut has_strayed = false;
        for lane in lanes_of(warp.mask) {
            let [right, bottom] = &mut self.corners[space];
            if x[lane] < width && y[lane] < height {
                *right = (x[lane] + 1).max(*right);
                *bottom = (y[lane] + 1).max(*bottom);
            } else {
                has_strayed = true;
            }
        }
        if has_strayed {
            self.flaw(Flaw::StrayTexel, step);
        }
    }

    fn stored_texel(&mut self, space: SpaceId, step: &Step, warp: &Probed<'_>) -> u64 {
        let Some(image) = warp.memories[space].image else { return 0 };
        let number = if image.number.is_integer() { Number::U32 } else { Number::F32 };
        let binding = self.code.graph().spaces[space].binding.unwrap_or_default();
        let texel = self.registers[step.result].texel.clone();
        for lane in lanes_of(warp.mask) {
            let [x, y, layer] = [step.operands[0], step.operands[1], texel[0]]
                .map(|register| warp.registers[register][lane]);
            if [x, y, layer].into_iter().zip(image.size).any(|(at, side)| at >= side.into()) {
                self.flaw(Flaw::StrayTexel, step);
                continue;
            }
            let mut has_replaced = false;
            for (channel, &register) in texel[1..].iter().enumerate().take(image.channels as usize)
            {
                let bits = as_held(warp.registers[register][lane], image.number);
                let stored = Stored { bits, number, channel: channel as u8, is_disguised: false };
                let position = FxBuildHasher.hash_one((x, y, layer, channel));
                has_replaced |= self.output(Target::Bound(binding), position, stored);
            }
            if self.is_observing && !self.has_atomics {
                let writer = FxBuildHasher.hash_one((warp.seat.workgroup, warp.seat.first + lane));
                let before =
                    self.writers.insert(FxBuildHasher.hash_one((space, x, y, layer)), writer);
                if has_replaced && before != Some(writer) && self.program.stage == Stage::Compute {
                    self.flaw(Flaw::Conflict, step);
                }
            }
        }
        LANES as u64
    }

    /// `port` is None for a fragment that is discarded.
    fn drew(&mut self, port: Option<Port>, step: &Step, warp: &Probed<'_>) -> u64 {
        let is_geometry =
            matches!(port, Some(Port::BuiltIn(BuiltIn::Position | BuiltIn::PointSize, _)));
        let number = match port {
            _ if is_geometry => Number::F32,
            Some(Port::BuiltIn(BuiltIn::FragDepth, _)) => Number::F32,
            Some(_) if self.ports == Ports::Position => return 0,
            Some(Port::Location { location, .. }) => {
                let declared =
                    self.program.outputs.iter().find(|output| output.location == location);
                declared.map_or(Number::F32, |output| output.scalar.into())
            }
            _ => Number::U32,
        };
        let channel = match port {
            Some(Port::Location { component, .. }) => component as u8,
            _ => 0,
        };
        let format = match port {
            Some(Port::Location { location, .. }) => self.targets.get(location as usize).copied(),
            _ => None,
        };
        let is_fragment = self.program.stage == Stage::Fragment;
        let shown = if port.is_some() { warp.mask & !warp.helpers } else { warp.mask };
        for lane in lanes_of(shown) {
            // A guess has no depth test, so the last fragment at a pixel is the one that stays.
            let position = match is_fragment {
                true => FxBuildHasher.hash_one((port, pixel(warp.seat, lane))),
                false => FxBuildHasher.hash_one((port, Vertices::position(warp.seat, lane))),
            };
            let bits = warp.registers[step.operands[0]][lane];
            let bits = format.flatten().map_or(bits, |format| as_held(bits, format));
            let target = if is_geometry { Target::Geometry } else { Target::Port };
            self.output(target, position, Stored { bits, number, channel, is_disguised: false });
        }
        u64::from(warp.mask.count_ones()) / 2
    }
}
