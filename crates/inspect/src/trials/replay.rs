//! Runs the same few workgroups again and again, each time from the memory that the pass began with.

use crate::grid::Grid;
use crate::kernel::Kernel;
use crate::machine::{Disturbance, Experiment, Findings, Limits, Machine, Memory};

/// The most that one run of a trial may take, in steps of the interpreter.
pub(super) const MAX_EFFORT: u64 = 1 << 19;
/// Further workgroups join a trial until its first run has taken this much.
const USUAL_EFFORT: u64 = 1 << 13;
/// The registers of all warps together, at 256 bytes each.
const MAX_REGISTERS: usize = 1 << 18;

/// What memory may hold that nothing has written. As floats of any width these are a NaN, a large
/// number of each sign and about 1, and as integers they are odd, even, negative and positive.
pub(super) const GARBAGE: [u64; 4] =
    [u64::MAX, 0x7bfe_7bfe_7bfe_7bfe, 0xfbff_fbff_fbff_fbff, 0x3f81_3f81_3f81_3f81];

pub(crate) enum Outcome<T> {
    Harmless,
    Harmful(T),
    /// The trial would take too long, or the workgroups did not do again what they had done.
    Untold,
}

/// What a trial runs.
#[derive(Clone, Copy)]
pub(crate) struct Setting<'a> {
    pub kernel: &'a Kernel,
    pub grid: &'a dyn Grid,
    /// For each space that is bound.
    pub memories: &'a [Memory],
    /// The first two are always run, the next two unless they are very long, and the others as far
    /// as they are cheap. A workgroup that is listed again is run once.
    pub workgroups: &'a [[u64; 3]],
}

pub(super) struct Run {
    pub findings: Findings,
    pub experiment: Experiment,
    pub effort: u64,
}

/// A setting with just the workgroups that its first run got to.
pub(super) struct Trial<'a> {
    pub setting: Setting<'a>,
    pub first: Run,
}

impl<'a> Setting<'a> {
    /// Gives the run, and how many workgroups it got to before it had taken `enough`. None if it
    /// needs more than `most`.
    fn run(&self, experiment: Experiment, enough: u64, most: u64) -> Option<(Run, usize)> {
        let seats =
            self.workgroups.first().map_or(0, |&workgroup| self.grid.seats(workgroup).len());
        let warps = if self.kernel.has_barriers { seats } else { 1 };
        if self.kernel.registers * warps > MAX_REGISTERS {
            return None;
        }
        let limits = Limits { effort: most, turns: u32::MAX / 2, watched: 1 << 16 };
        let mut machine = Machine::new(self.kernel, self.grid, self.memories, limits);
        machine.experiment = Some(experiment);
        machine.focus = self.workgroups.to_vec();
        let mut count = 0;
        for &workgroup in self.workgroups {
            let enough = if count < 4 { enough.max(most / 4) } else { enough };
            if count >= 2 && machine.effort > enough {
                break;
            }
            if !machine.has_run(workgroup) {
                machine.run(workgroup).ok()?;
            }
            count += 1;
        }
        let experiment = machine.experiment?;
        Some((Run { findings: machine.findings, experiment, effort: machine.effort }, count))
    }

    /// Runs all its workgroups.
    pub(super) fn run_all(&self, disturbance: Disturbance, most: u64) -> Option<Run> {
        let experiment = Experiment { disturbance, ..Experiment::default() };
        Some(self.run(experiment, u64::MAX, most)?.0)
    }

    pub(super) fn begin(self, experiment: Experiment, most: u64) -> Option<Trial<'a>> {
        let (first, count) = self.run(experiment, USUAL_EFFORT, most)?;
        Some(Trial { setting: Self { workgroups: &self.workgroups[..count], ..self }, first })
    }
}

impl Trial<'_> {
    /// None if the disturbance makes the run far longer, as when it gives a loop its bound.
    pub fn disturbed(&self, disturbance: Disturbance) -> Option<Run> {
        self.setting.run_all(disturbance, 8 * self.first.effort + USUAL_EFFORT)
    }

    pub fn is_changed_by(&self, disturbance: Disturbance) -> bool {
        let first = &self.first.experiment.effects;
        self.disturbed(disturbance).is_none_or(|run| run.experiment.effects != *first)
    }
}
