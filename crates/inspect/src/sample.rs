//! Which workgroups of a pass are run. That depends on the work alone, and never on a clock.

use std::collections::BTreeSet;

use crate::machine::{Findings, Machine, Reading};
use crate::obstacle::Result;

/// A sample has at least this many workgroups besides the corners, unless they are very long.
const LEAST_SAMPLE: u64 = 16;
/// How far past its budget a pass may go for that, or to be run whole.
const OVERDRAFT: u64 = 8;
const MOST_IN_A_SPOT: usize = 32;
/// Equal workgroups give no greater error.
const ROUNDING: f64 = 1e-6;

/// In steps of the interpreter.
#[derive(Clone, Copy)]
pub(crate) struct Efforts {
    pub usual: u64,
    /// For a pass whose workgroups may differ in their work: one with a loop, or whose sample is uneven.
    pub uneven: u64,
}

/// The cycles of each workgroup of a sample.
#[derive(Default)]
struct Spread {
    count: u64,
    sum: f64,
    squares: f64,
}

impl Spread {
    fn add(&mut self, cycles: f64) {
        self.count += 1;
        self.sum += cycles;
        self.squares += cycles * cycles;
    }

    /// Two standard errors of the mean, as a fraction of it, for a sample without replacement.
    fn error(&self, population: u64) -> f64 {
        if self.count < 2 || self.sum == 0.0 {
            return 0.0;
        }
        let count = self.count as f64;
        let relative_variance = (self.squares * count / (self.sum * self.sum) - 1.0).max(0.0);
        let unsampled = 1.0 - count / population as f64;
        let error = 2.0 * (relative_variance * unsampled / (count - 1.0)).sqrt();
        if error < ROUNDING { 0.0 } else { error }
    }
}

pub(crate) struct Sample {
    pub reading: Result<Reading>,
    pub findings: Findings,
    pub is_whole: bool,
    pub effort: u64,
}

/// A part of a pass: the one or two workgroups of a fault, and how many there are along each axis.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Spot {
    pub(crate) workgroups: [[u64; 3]; 2],
    pub(crate) sides: [u64; 3],
}

impl Spot {
    /// The workgroups that cover the same part of a pass with these sides.
    pub(crate) fn within(self, sides: [u64; 3]) -> Vec<[u64; 3]> {
        let covering = |workgroup: [u64; 3]| {
            let along = move |axis: usize| {
                let scaled = |place: u64| place * sides[axis];
                let first = scaled(workgroup[axis]) / self.sides[axis];
                first..scaled(workgroup[axis] + 1).div_ceil(self.sides[axis])
            };
            let rows = along(2).flat_map(move |z| along(1).map(move |y| (y, z)));
            rows.flat_map(move |(y, z)| along(0).map(move |x| [x, y, z])).take(MOST_IN_A_SPOT)
        };
        let [first, second] = self.workgroups;
        covering(first)
            .chain((second != first).then(|| covering(second)).into_iter().flatten())
            .collect()
    }
}

/// The workgroups next to the first along each axis. A race between workgroups is mostly one
/// between neighbours, which a sample lacks.
fn neighbours(sides: [u64; 3]) -> impl Iterator<Item = [u64; 3]> {
    let axes = (0..3).filter(move |&axis| sides[axis] > 1);
    axes.map(|axis| std::array::from_fn(|other| u64::from(other == axis)))
}

pub(crate) fn place(index: u64, [x, y, _]: [u64; 3]) -> [u64; 3] {
    [index % x, index / x % y, index / x / y]
}

fn common_divisor(a: u64, b: u64) -> u64 {
    if b == 0 { a } else { common_divisor(b, a % b) }
}

/// Every index once, in an order of which each beginning is spread evenly.
fn scattered(count: u64) -> impl Iterator<Item = u64> {
    let golden = (count as f64 * 0.618_033_988_749_895) as u64;
    let stride = (golden..).find(|&stride| common_divisor(stride, count) == 1).unwrap_or(1);
    (0..count).map(move |turn| (u128::from(turn) * u128::from(stride) % u128::from(count)) as u64)
}

/// Every workgroup once, in that order.
pub(crate) fn spread(sides: [u64; 3]) -> impl Iterator<Item = [u64; 3]> {
    scattered(sides.iter().product()).map(move |index| place(index, sides))
}

/// How far the workgroups of a pass could be run in order.
enum Progress {
    All,
    JustTheFirst,
    Some,
}

/// Runs every workgroup in order, if that fits the budget.
fn whole(machine: &mut Machine<'_>, budget: u64) -> Result<Progress> {
    let sides = machine.grid.workgroups();
    let count: u64 = sides.iter().product();
    for index in 0..count {
        let is_too_long = match index {
            1 => machine.effort.saturating_mul(count) > 2 * budget,
            _ => machine.effort > OVERDRAFT * budget,
        };
        if is_too_long {
            return Ok(if index == 1 { Progress::JustTheFirst } else { Progress::Some });
        }
        machine.run(place(index, sides))?;
    }
    Ok(Progress::All)
}

/// The first and last workgroups along each axis count once, and a sample stands for the others.
/// Also says whether that came to all of them.
fn sampled(machine: &mut Machine<'_>, efforts: Efforts) -> Result<(Reading, bool)> {
    let budget = efforts.usual;
    let sides = machine.grid.workgroups();
    let mut reading = Reading::default();
    let (count, [x, y, z]) = (sides.iter().product::<u64>(), sides);
    let corner =
        |at: u64| (at & 1) * (x - 1) + (at >> 1 & 1) * (y - 1) * x + (at >> 2) * (z - 1) * x * y;
    let corners: BTreeSet<_> = (0..8).map(corner).collect();
    let has_written = |machine: &mut Machine<'_>, index| {
        let before = machine.writes;
        machine.run(place(index, sides)).map(|()| machine.writes > before)
    };
    let written =
        corners.iter().map(|&index| has_written(machine, index)).collect::<Result<Vec<_>>>()?;
    machine.read_into(&mut reading, 1.0);

    let start = machine.effort;
    let others = count - corners.len() as u64;
    let mut spread = Spread::default();
    for index in scattered(count).filter(|index| !corners.contains(index)) {
        if spread.count > 1 && spread.count.is_power_of_two() {
            let may_differ = machine.has_loops() || spread.error(others) > 0.0;
            let least = if spread.count < LEAST_SAMPLE { OVERDRAFT * budget } else { budget };
            let allowed = if may_differ { least.max(efforts.uneven) } else { least };
            if 2 * (machine.effort - start) > allowed {
                break;
            }
        }
        let before = machine.cycles;
        machine.run(place(index, sides))?;
        spread.add(machine.cycles - before);
    }
    let taken = spread.count;
    reading.error = spread.error(others);
    machine.read_into(&mut reading, others as f64 / taken.max(1) as f64);

    for workgroup in neighbours(sides) {
        if machine.watches_storage() && !machine.has_run(workgroup) {
            machine.run(workgroup)?;
        }
    }

    // Where the last workgroups have nothing to do, a wrong guard shows in the last one that has.
    let mut busy = 0;
    let mut idle = count - 1;
    let is_short = written.first() > written.last() && taken < others;
    let limit = machine.effort + OVERDRAFT * budget;
    while is_short && idle - busy > 1 && machine.effort < limit {
        let middle = busy.midpoint(idle);
        // Work that has been done once may find nothing to write, which only ends the search early.
        *(if has_written(machine, middle)? { &mut busy } else { &mut idle }) = middle;
    }
    Ok((reading, taken == others))
}

/// Whether a sample of workgroups like the first, which alone has run, would pass the interpreter's limit.
fn is_too_long_for_a_sample(machine: &Machine<'_>) -> bool {
    let sides = machine.grid.workgroups();
    let axes = sides.iter().filter(|&&side| side > 1).count() as u32;
    // The corners, two others, and the neighbours of the first.
    let least = (1 << axes) + 2 + u64::from(axes);
    machine.effort.saturating_mul(least) > machine.most_effort()
}

/// For workgroups so long that the interpreter's limit allows only `room` more after the first, which
/// has run. The last counts once, and one from the middle or else the first stands for the others.
fn few(machine: &mut Machine<'_>, room: u64) -> Result<Reading> {
    let sides = machine.grid.workgroups();
    let count: u64 = sides.iter().product();
    let mut reading = Reading::default();
    let middle = scattered(count).find(|index| ![0, count - 1].contains(index));
    let others =
        Vec::from_iter([Some(count - 1), middle].into_iter().flatten().take(room as usize));
    let rest = (count - others.len() as u64) as f64;
    let has_middle = others.len() == 2;
    let mut cycles = vec![machine.cycles];
    machine.read_into(&mut reading, if has_middle { 1.0 } else { rest });
    for (index, scale) in others.into_iter().zip([1.0, rest]) {
        let before = machine.cycles;
        machine.run(place(index, sides))?;
        machine.read_into(&mut reading, scale);
        cycles.push(machine.cycles - before);
    }
    let usual = cycles[if has_middle { 2 } else { 0 }];
    reading.error = cycles.iter().map(|own| (own / usual - 1.0).abs()).fold(0.0, f64::max);
    Ok(reading)
}

/// `start` gives a machine on which nothing has run.
pub(crate) fn run<'a>(
    start: impl Fn() -> Machine<'a>,
    efforts: Efforts,
    spot: Option<Spot>,
) -> Sample {
    let mut machine = start();
    let sides = machine.grid.workgroups();
    let suspects = spot.map(|spot| spot.within(sides)).unwrap_or_default();
    let ends = [[0; 3], sides.map(|side| side.saturating_sub(1))];
    let focus: Vec<_> = ends.into_iter().chain(neighbours(sides)).chain(suspects.clone()).collect();
    machine.focus = focus.clone();
    let result = match whole(&mut machine, efforts.usual) {
        Err(obstacle) => Err(obstacle),
        Ok(Progress::All) => {
            let mut reading = Reading::default();
            machine.read_into(&mut reading, 1.0);
            Ok((reading, true))
        }
        Ok(Progress::JustTheFirst) if is_too_long_for_a_sample(&machine) && suspects.is_empty() => {
            let room = (machine.most_effort() * 3 / 4 / machine.effort).saturating_sub(1);
            few(&mut machine, room).map(|reading| (reading, false))
        }
        Ok(_) => {
            machine = start();
            machine.focus = focus;
            let searched = suspects.into_iter().try_for_each(|workgroup| machine.run(workgroup));
            searched.and_then(|()| sampled(&mut machine, efforts))
        }
    };
    let is_whole = result.as_ref().is_ok_and(|(_, is_whole)| *is_whole);
    Sample {
        reading: result.map(|(reading, _)| reading),
        findings: machine.findings,
        is_whole,
        effort: machine.effort,
    }
}
