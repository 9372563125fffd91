//! Runs each step of a call, and hands what one stored on to the next.

use std::cell::RefCell;
use std::collections::BTreeSet;

use shader_bench_spirv::alu::float;
use shader_bench_spirv::graph::{Class, Kind, Node, NodeId, Port, SpaceId};
use shader_bench_workload::{Bytes, Draw, Groups, Plan, ResourceId, Step};
use spirv::BuiltIn;

use super::code::Code;
use super::manner::Manner;
use super::outputs::Outputs;
use super::recorder::{Ports, Recorder, Shared};
use super::run::{Cover, Flaw, Run};
use super::sample::{Sample, Share};
use super::seen::Seen;
use crate::draws;
use crate::grid::{Dispatch, Grid};
use crate::lanes::LANES;
use crate::machine::{Limits, Machine, Subject};
use crate::obstacle::{Obstacle, Result};
use crate::passes::Purpose;
use crate::raster::Varyings;
use crate::resources::{NoDevice, Resources, binding_of};

/// A third of what lavapipe allows an invocation, so that other data stays within that too.
const MAX_TURNS: u32 = 20_000;
/// The registers of all warps together, at 256 bytes each.
const MAX_REGISTERS: usize = 1 << 18;
/// If this workgroup has something to do, the code has no guard along its axis.
const FAR: u64 = 509;

#[derive(Clone, Default)]
pub struct Rehearsal {
    /// One for each program of each step, if it was observed.
    pub runs: Vec<Run>,
    pub outputs: Outputs,
    /// In steps of the interpreter, without the workgroups that only measured a dispatch.
    pub effort: u64,
    /// Of the vertices of all draws, in clip space.
    pub positions: Vec<[f64; 4]>,
}

impl Rehearsal {
    pub fn has(&self, flaw: Flaw) -> bool {
        self.runs.iter().flat_map(|run| &run.flaws).any(|(own, _)| *own == flaw)
    }
}

struct Call<'a> {
    plan: &'a Plan,
    codes: std::slice::Iter<'a, &'a Code>,
    /// A later entry outranks an earlier one.
    contents: Vec<(ResourceId, Bytes)>,
    manner: &'a Manner,
    allowance: &'a mut u64,
    rehearsal: Rehearsal,
}

/// Rehearses a call whose resources start with `contents`, or else with zeros. `codes` has one for
/// each program of each step. The steps of the interpreter that it takes come off `allowance`, and
/// it fails when that is used up.
pub fn rehearse(
    plan: &Plan,
    codes: &[&Code],
    contents: Vec<(ResourceId, Bytes)>,
    (manner, share): (&Manner, Share),
    allowance: &mut u64,
) -> std::result::Result<Rehearsal, Obstacle> {
    let rehearsal = Rehearsal::default();
    let mut call = Call { plan, codes: codes.iter(), contents, manner, allowance, rehearsal };
    for (index, step) in plan.steps.iter().enumerate() {
        match *step {
            Step::Dispatch { program, groups: Groups::Direct(groups), .. } => {
                let size = plan.programs[program].artifact.code.workgroup_size;
                let dispatch = Dispatch::new(groups, size.ok_or(Obstacle::Malformed)?, LANES);
                let has_barriers =
                    call.codes.clone().next().is_some_and(|code| code.unwatched.has_barriers);
                let sample = Sample { dispatch: &dispatch, has_barriers };
                let grid: &dyn Grid = if share == Share::Whole { &dispatch } else { &sample };
                call.stage(index, program, grid, Ports::All)?;
            }
            Step::Dispatch { .. } => {
                return Err(Obstacle::Unknown("an indirect dispatch".to_owned()));
            }
            Step::Draw(ref draw) if draw.is_empty() => {}
            Step::Draw(ref draw) => call.draw(index, draw)?,
            // A guess copies only whole buffers.
            Step::Copy(copy) => {
                let source = call.contents.iter().rfind(|(id, _)| Some(*id) == copy.source());
                let bytes = source.map(|(_, bytes)| bytes.clone()).unwrap_or_default();
                call.contents.push((copy.to.resource, bytes));
            }
        }
    }
    Ok(call.rehearsal)
}

/// Runs a workgroup, and says whether it did something new.
fn is_busy(
    machine: &mut Machine<'_>,
    recorder: &RefCell<Recorder<'_>>,
    workgroup: [u64; 3],
) -> Result<bool> {
    let before = recorder.borrow().news;
    machine.run(workgroup)?;
    Ok(recorder.borrow().news > before)
}

/// Runs every workgroup, and gives how many along each axis were busy. The last axis moves fastest,
/// so that where `y` picks a row of `x`, further workgroups along `x` are seen to repeat those rows.
fn run_all(
    machine: &mut Machine<'_>,
    recorder: &RefCell<Recorder<'_>>,
    manner: &Manner,
) -> Result<[u64; 3]> {
    let [across, down, deep] = machine.grid.workgroups();
    let count = across.saturating_mul(down).saturating_mul(deep);
    let mut busy = [0; 3];
    for turn in 0..count {
        let at = if *manner == Manner::Backwards { count - 1 - turn } else { turn };
        let workgroup = [at / deep / down, at / deep % down, at % deep];
        if is_busy(machine, recorder, workgroup)? {
            busy = [0, 1, 2].map(|axis| busy[axis].max(workgroup[axis] + 1));
        }
    }
    Ok(busy)
}

/// Goes on past the end of an axis, for as long as workgroups find something new to do.
fn cover(
    machine: &mut Machine<'_>,
    recorder: &RefCell<Recorder<'_>>,
    axis: usize,
    busy: u64,
) -> Result<Cover> {
    let end = machine.grid.workgroups()[axis];
    let mut is_busy_at = |position: u64| {
        is_busy(machine, recorder, [0, 1, 2].map(|own| if own == axis { position } else { 0 }))
    };
    if busy < end || !is_busy_at(end)? {
        return Ok(Cover::Needs(busy));
    }
    if is_busy_at(end + FAR).unwrap_or(true) {
        return Ok(Cover::Open);
    }
    let mut count = end + 1;
    while is_busy_at(count)? {
        count += 1;
    }
    Ok(Cover::Needs(count))
}

fn first_access(code: &Code, space: SpaceId) -> Option<NodeId> {
    let mut nodes = code.graph().nodes.iter();
    let found = nodes.find(|(_, node)| {
        matches!(node.kind, Kind::Load(cell) | Kind::Store(cell) | Kind::Atomic(cell, _) if cell.space == space)
    });
    found.map(|(id, _)| id)
}

fn flaws(code: &Code, machine: &Machine<'_>, recorder: &Recorder<'_>) -> BTreeSet<(Flaw, NodeId)> {
    let of_subject = |subject: &Subject| match *subject {
        Subject::Race(space) if code.graph().spaces[space].class == Class::Storage => {
            // Stores of one value do no harm in any order.
            let read = first_access(code, space).filter(|_| recorder.is_read[space]);
            Some((Flaw::Conflict, recorder.overwrites[space].or(read)?))
        }
        Subject::Race(space) => Some((Flaw::Race, first_access(code, space)?)),
        Subject::Unwritten(space) => Some((Flaw::Unwritten, first_access(code, space)?)),
        Subject::Operands(_, site) => {
            let mut nodes = code.graph().nodes.iter();
            let found =
                nodes.find(|(_, node)| node.site == site && matches!(node.kind, Kind::Operands(_)));
            Some((Flaw::Undefined, found?.0))
        }
        _ => None,
    };
    machine
        .findings
        .suspects
        .keys()
        .filter_map(of_subject)
        .chain(recorder.flaws.iter().copied())
        .collect()
}

fn observed(
    code: &Code,
    machine: &Machine<'_>,
    recorder: &Recorder<'_>,
    step: usize,
    busy: [u64; 3],
) -> Run {
    let mut seen = code.graph().nodes.map(|_| Seen::NOTHING);
    let nodes = code.unwatched.nodes.iter().copied();
    nodes.clone().zip(&recorder.seen).for_each(|(node, &own)| seen[node] = own);
    let sides = nodes.zip(recorder.sides.iter().copied());
    Run {
        step,
        seen,
        sides: sides
            .filter(|(_, sides)| sides.was_below || sides.was_equal || sides.was_above)
            .collect(),
        visits: machine.visits().collect(),
        flaws: flaws(code, machine, recorder),
        reach: recorder.reach.clone(),
        corners: recorder.corners.clone(),
        busy,
        covers: None,
    }
}

impl Call<'_> {
    fn draw(&mut self, step: usize, draw: &Draw) -> Result<()> {
        let most = Purpose::WorkAndFaults.most_vertices();
        let vertices = draws::vertices(
            draw,
            &Resources::new(self.plan, &self.contents, &mut NoDevice::default()),
            most,
        )?;
        let mut drawn = None;
        if let Some(program) = draw.vertex {
            let ports = if draw.fragment.is_some() { Ports::Position } else { Ports::All };
            let varyings = self.stage(step, program, &vertices, ports)?;
            let position = |vertex: usize| {
                [0, 1, 2, 3].map(|axis| {
                    let all = varyings.get(&Port::BuiltIn(BuiltIn::Position, axis));
                    all.and_then(|all| all.get(vertex)).map_or(0.0, |&bits| float(bits, 32))
                })
            };
            self.rehearsal.positions.extend((0..vertices.count() as usize).map(position));
            drawn = Some((&vertices, varyings));
        }
        let Some(program) = draw.fragment else { return Ok(()) };
        let size = self.plan.extent(&draw.pass);
        let fragments = draws::fragments(draw, &self.plan.programs[program], drawn, size)?;
        self.stage(step, program, &fragments, Ports::All).map(drop)
    }

    /// Gives the outputs of a vertex shader.
    fn stage(
        &mut self,
        index: usize,
        program: usize,
        grid: &dyn Grid,
        ports: Ports,
    ) -> Result<Varyings> {
        let plan = self.plan;
        let step = &plan.steps[index];
        let code = *self.codes.next().ok_or(Obstacle::Malformed)?;
        let is_observed = matches!(self.manner, Manner::Observed | Manner::Measured);
        let kernel = if is_observed { code.shader.complete() } else { &code.unwatched };
        let warps = if kernel.has_barriers { grid.seats([0; 3]).len() } else { 1 };
        if kernel.registers * warps > MAX_REGISTERS {
            return Err(Obstacle::TooLarge);
        }
        let immediates = match step {
            Step::Dispatch { immediates, .. } => immediates,
            _ => step.draw().map_or(&[][..], |draw| &draw.immediates),
        };
        let bound = Resources::new(plan, &self.contents, &mut NoDevice::default()).bind(
            kernel,
            step.bindings(),
            immediates,
        );
        let resource = |space| Some(binding_of(space, step.bindings())?.resource);
        let resources: Vec<_> = kernel.spaces.iter().map(resource).collect();
        let outputs = std::mem::take(&mut self.rehearsal.outputs);
        let recorder = Recorder::new(
            (code, &plan.programs[program]),
            (plan, index),
            ports,
            self.manner,
            outputs,
        );
        let recorder = RefCell::new(recorder);
        let mut shared = Shared(&recorder);
        let limits = Limits { effort: *self.allowance, turns: MAX_TURNS, watched: 1 << 18 };
        let mut machine = Machine::new(kernel, grid, &bound, limits);
        machine.probe = Some(&mut shared);

        let mut run = || {
            let busy = run_all(&mut machine, &recorder, self.manner)?;
            self.rehearsal.effort += machine.effort;
            for (id, (space, before)) in kernel.spaces.iter().zip(&bound).enumerate() {
                if let Some(binding) = space.binding.filter(|_| space.class == Class::Storage) {
                    let is_updated = |node: &Node| matches!(node.kind, Kind::Atomic(cell, _) if cell.space == id);
                    let is_read = recorder.borrow().is_read[id]
                        || code.graph().nodes.iter().any(|(_, node)| is_updated(node));
                    recorder.borrow_mut().outputs.note_unchanged(index, binding, before, is_read);
                }
            }
            self.rehearsal.outputs = recorder.borrow().outputs.clone();
            for (space, id) in
                resources.iter().enumerate().filter(|(space, _)| kernel.is_written[*space])
            {
                self.contents.extend(id.map(|id| (id, machine.memories()[space].contents.clone())));
            }
            if !is_observed {
                return Ok(());
            }
            let mut run = observed(code, &machine, &recorder.borrow(), index, busy);
            if *self.manner == Manner::Measured && step.draw().is_none() {
                recorder.borrow_mut().is_observing = false;
                let mut covers = [Cover::Open; 3];
                for axis in (0..3).rev() {
                    covers[axis] = cover(&mut machine, &recorder, axis, busy[axis])?;
                }
                run.covers = Some(covers);
            }
            self.rehearsal.runs.push(run);
            Ok(())
        };
        let result = run();
        *self.allowance = self.allowance.saturating_sub(machine.effort);
        result.map(|()| machine.findings.outputs)
    }
}
