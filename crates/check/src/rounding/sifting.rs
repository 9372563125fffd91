//! Traces the suspects in growing batches, the worst first, until it is clear whether they are wrong.
//!
//! Effort is counted in steps of the interpreter, so no clock has a say in the result.

use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;
use shader_bench_inspect::{Location, Part, Rounding, Stores, Tracer};

use super::excuse::Excuse;
use super::spread::Spread;
use super::suspects::{Measure, State, Suspects};
use crate::host::Host;
use crate::places::{Places, ValueId};
use crate::scale::median;

/// Runs come in rounds, and a part gets no more of them once all its suspects are explained. A run
/// takes a value across the threshold beside it one time in three, and all of these runs miss that
/// about once in a million.
const RUNS_IN_A_ROUND: u64 = 8;
const ROUNDS: u64 = 4;

/// What one run of a batch should take.
const BATCH_EFFORT: u64 = 1 << 18;
const MAX_BATCHES: usize = 32;
const MAX_BATCH: usize = 4096;
/// Past this, a suspect that is within the usual allowance is not traced itself.
const USUAL_EFFORT: u64 = 1 << 22;
/// Past this no batch begins, and past four times as much no round does.
const MAX_EFFORT: u64 = 1 << 24;

/// A value that one run in 32 throws far stands for others that none of them does, but a GPU may.
/// So one suspect is not blamed for every this many such values around it.
const LEAPS_TO_A_DOUBT: usize = 4;
/// Where rounding makes noise of a value, a build's is one more draw, and may lie past all 32 others.
const LOOSE_TO_A_DOUBT: usize = 16;
/// With this many unexplained values more than chance could leave, an output is certainly wrong.
const CLEARLY_WRONG: usize = 16;

/// The values of this many batches are kept as examples, and up to this many of each.
const BATCHES_WITH_EXAMPLES: usize = 2;
const MAX_EXAMPLES: usize = 8192;

/// One value that a batch stores.
#[derive(Clone, Copy)]
pub(super) struct Traced {
    pub value: ValueId,
    pub address: u64,
    pub part: Part,
    spread: Spread,
}

/// The allowances of one component's traced values, as they are and as shares of the values.
#[derive(Clone, Default)]
struct Allowances {
    absolute: Vec<f64>,
    relative: Vec<f64>,
}

struct Sifting<'a, 'values> {
    tracer: &'a Tracer<'a>,
    places: &'a Places<'a>,
    suspects: &'a mut Suspects<'values>,
    /// How many values the workload lets be wrong.
    outliers: usize,
    /// The values that one run alone threw far, in the parts that have an unexplained suspect.
    leaps: usize,
    /// The traced values, suspect or not, that rounding could turn into nearly any other.
    loose: usize,
    /// By member and component.
    allowances: BTreeMap<(usize, usize), Allowances>,
    telling: Vec<Vec<f64>>,
    /// For each of the first batches, some of its values.
    examples: Vec<Vec<Traced>>,
}

/// The median allowances of each member and component.
struct Usual(BTreeMap<(usize, usize), [f64; 2]>);

/// How many suspects of a right build may stay unexplained, beside this many leaps and loose suspects.
fn left_by_chance(leaps: usize, loose: usize) -> usize {
    leaps.div_ceil(LEAPS_TO_A_DOUBT) + loose / LOOSE_TO_A_DOUBT
}

fn component(suspects: &Suspects<'_>, value: ValueId) -> (usize, usize) {
    (value.member, value.index % suspects.expected[value.member].lanes)
}

fn telling(telling: &[Vec<f64>], value: ValueId) -> f64 {
    let lanes = &telling[value.member];
    lanes[value.index % lanes.len()]
}

impl Usual {
    /// A value with no spread of its own is never excused by an allowance that checks nothing.
    fn explains(&self, suspects: &Suspects<'_>, value: ValueId, most: f64) -> bool {
        let (size, error) = suspects.size_and_error(value);
        self.0.get(&component(suspects, value)).is_some_and(|&[absolute, relative]| {
            error.is_finite() && absolute <= most && error <= absolute.max(relative * size)
        })
    }
}

impl Sifting<'_, '_> {
    fn usual(&self) -> Usual {
        let medians = |Allowances { absolute, relative }: &Allowances| {
            [absolute, relative].map(|all| median(all.clone()).unwrap_or(0.0))
        };
        Usual(self.allowances.iter().map(|(&key, all)| (key, medians(all))).collect())
    }

    fn explain_usual(&mut self) {
        let usual = self.usual();
        let all_telling = &self.telling;
        self.suspects.settle(&[State::Pending, State::Untraceable], |suspects, value| {
            usual.explains(suspects, value, telling(all_telling, value)).then_some(State::Explained)
        });
    }

    /// The parts that store the targets. A target that has none is settled here.
    fn locate(&mut self, targets: Vec<ValueId>) -> BTreeMap<ValueId, (u64, Part)> {
        let address = |&target: &ValueId| self.places.address(target).unwrap_or(u64::MAX);
        let addresses: Vec<_> = targets.iter().map(address).collect();
        let locations = self.tracer.locate(&addresses);
        let mut located = BTreeMap::new();
        for ((target, address), location) in targets.into_iter().zip(addresses).zip(locations) {
            match location {
                Location::In(part) => drop(located.insert(target, (address, part))),
                Location::Nowhere => self.suspects.set(target, State::Unexplained),
                Location::Unknown => self.suspects.set(target, State::Untraceable),
            }
        }
        located
    }

    /// The targets, and every other value that the plain run of their parts stores.
    fn traced(&self, targets: &BTreeMap<ValueId, (u64, Part)>, plain: &Stores) -> Vec<Traced> {
        let mut values = Vec::from_iter(targets.iter().map(|(&value, &place)| (value, place)));
        for store in plain.iter() {
            let mut address = store.address;
            while address < store.address + u64::from(store.bytes) {
                let Some(value) = self.places.value_at(address) else { break };
                let column = &self.suspects.expected[value.member].values;
                if value.index < column.len() && !targets.contains_key(&value) {
                    values.push((value, (address, store.part)));
                }
                address += column.number.bytes() as u64;
            }
        }
        // A value that is stored in pieces is traced from its first.
        values.retain(|&(value, (address, _))| self.places.address(value) == Some(address));
        let traced = |(value, (address, part)): (ValueId, (u64, Part))| {
            let number = self.suspects.output.members[value.member].number;
            let mut spread = Spread::new(number);
            spread.add(plain.bits(address, number.bytes()));
            Traced { value, address, part, spread }
        };
        values.into_iter().map(traced).collect()
    }

    fn run_round(&self, round: u64, parts: &BTreeSet<Part>, all: &mut [Traced]) {
        let tracer = self.tracer;
        let members = &self.suspects.output.members;
        let seeds = round * RUNS_IN_A_ROUND..(round + 1) * RUNS_IN_A_ROUND;
        // Other rounding may keep a loop from ending, and such a run says nothing.
        let run = |seed| tracer.run(parts, Rounding::Random(seed)).ok();
        let runs: Vec<_> = seeds.into_par_iter().filter_map(run).collect();
        all.par_iter_mut().filter(|traced| parts.contains(&traced.part)).for_each(|traced| {
            let bytes = members[traced.value.member].number.bytes();
            runs.iter().for_each(|run| traced.spread.add(run.bits(traced.address, bytes)));
        });
    }

    fn is_pending(&self, traced: &Traced) -> bool {
        self.suspects.state(traced.value) == State::Pending
    }

    fn is_explained(&self, traced: &Traced) -> bool {
        let [wanted, found] = self.suspects.bits(traced.value);
        traced.spread.explains(wanted, found)
    }

    /// The same for a value that many parts add to. Independent errors add up as their squares do.
    fn is_explained_as_a_sum(&self, traced: &Traced) -> bool {
        let (_, error) = self.suspects.size_and_error(traced.value);
        let parts = self.tracer.contributors();
        let is_integer = self.suspects.output.members[traced.value.member].number.is_integer();
        let least = if is_integer { self.tracer.least_step() } else { 0.0 };
        let allowance = traced.spread.allowance().max(least) * (parts as f64).sqrt();
        parts > 1 && error <= allowance
    }

    /// Whether one run alone threw it past the default tolerance.
    fn has_leapt(&self, traced: &Traced) -> bool {
        let expected = &self.suspects.expected[traced.value.member];
        let number = expected.values.number;
        let wanted = number.value(expected.values.get(traced.value.index));
        let is_far =
            |leap: f64| !expected.accepts(traced.value.index, number.nearest(wanted + leap));
        traced.spread.lone_leap().is_some_and(is_far)
    }

    /// Runs rounds for as long as they may yet explain the suspects.
    fn spread(&mut self, mut parts: BTreeSet<Part>, all: &mut [Traced]) {
        let mut leaps = 0;
        for round in 0..ROUNDS {
            self.run_round(round, &parts, all);
            let pending = all.iter().filter(|traced| self.is_pending(traced));
            let (explained, open): (Vec<&Traced>, Vec<&Traced>) =
                pending.partition(|traced| self.is_explained(traced));
            parts = open.iter().map(|traced| traced.part).collect();
            let around = all.iter().filter(|traced| parts.contains(&traced.part));
            leaps = around.filter(|traced| self.has_leapt(traced)).count();
            let is_hopeless = open.len() > CLEARLY_WRONG + explained.len() + leaps + self.outliers;
            if open.is_empty() || is_hopeless || self.tracer.effort() > 4 * MAX_EFFORT {
                break;
            }
        }
        self.leaps += leaps;
    }

    fn settle(&mut self, all: &[Traced]) {
        for traced in all {
            let (size, _) = self.suspects.size_and_error(traced.value);
            let allowance = traced.spread.allowance();
            let known = self.allowances.entry(component(self.suspects, traced.value)).or_default();
            self.loose += usize::from(traced.spread.reach() > telling(&self.telling, traced.value));
            known.absolute.push(allowance);
            known.relative.push(if size > 0.0 { allowance / size } else { 0.0 });
        }
        let usual = self.usual();
        for traced in all {
            if !self.is_pending(traced) {
                continue;
            }
            let Traced { value, spread, .. } = *traced;
            let most = telling(&self.telling, value);
            let state = match self.is_explained(traced) || self.is_explained_as_a_sum(traced) {
                true if spread.reach() > most => State::Loose,
                true => State::Explained,
                false if spread.is_near(self.suspects.bits(value)[0]) => State::Unexplained,
                false if usual.explains(self.suspects, value, most) => State::Explained,
                false => State::Unexplained,
            };
            self.suspects.set(value, state);
        }
    }

    /// Settles the targets and the suspects beside them. Gives the effort of one run.
    fn trace(&mut self, targets: Vec<ValueId>) -> u64 {
        let targets = self.locate(targets);
        let parts: BTreeSet<_> = targets.values().map(|&(_, part)| part).collect();
        if parts.is_empty() {
            return 0;
        }
        let before = self.tracer.effort();
        let plain = self.tracer.run(&parts, Rounding::Nearest);
        let effort = self.tracer.effort() - before;
        if let Ok(plain) = plain {
            let mut all = self.traced(&targets, &plain);
            self.spread(parts, &mut all);
            self.settle(&all);
            if self.examples.len() < BATCHES_WITH_EXAMPLES {
                let step = all.len().div_ceil(MAX_EXAMPLES).max(1);
                self.examples.push(all.into_iter().step_by(step).collect());
            }
        }
        for &target in targets.keys() {
            if self.suspects.state(target) == State::Pending {
                self.suspects.set(target, State::Untraceable);
            }
        }
        effort
    }

    /// How many suspects may stay unexplained without making the output wrong.
    fn leeway(&self) -> usize {
        self.outliers + left_by_chance(self.leaps, self.suspects.count(State::Loose))
    }

    fn run(&mut self, host: &mut dyn Host) {
        let mut batch = 1;
        let measures = [Measure::AbsoluteError, Measure::RelativeError].into_iter().cycle();
        for measure in measures.take(MAX_BATCHES) {
            let targets = self.suspects.pick(batch, measure);
            if targets.is_empty() {
                break;
            }
            host.before_reference();
            let effort = self.trace(targets);
            let affordable = batch as u64 * BATCH_EFFORT / effort.max(1);
            batch = (affordable as usize).clamp(1, MAX_BATCH.min(8 * batch));

            let is_long = self.tracer.effort() > USUAL_EFFORT;
            let most = if is_long { self.leeway() } else { 2 * self.leeway() + CLEARLY_WRONG };
            if self.suspects.count(State::Unexplained) > most || self.tracer.effort() > MAX_EFFORT {
                break;
            }
            // The worst by each measure is always traced itself.
            if is_long && measure == Measure::RelativeError {
                self.explain_usual();
            }
        }
    }
}

/// Gives the excuse, and examples of the traced values. None if the output is wrong.
pub(super) fn sift(
    suspects: &mut Suspects<'_>,
    outliers: usize,
    tracer: &Tracer<'_>,
    places: &Places<'_>,
    host: &mut dyn Host,
) -> Option<(Excuse, Vec<Traced>)> {
    let differing = suspects.count(State::Pending);
    let telling = suspects.telling_allowances();
    let allowances = BTreeMap::new();
    let mut sifting = Sifting {
        tracer,
        places,
        suspects,
        outliers,
        leaps: 0,
        loose: 0,
        allowances,
        telling,
        examples: Vec::new(),
    };
    sifting.run(host);
    let count = |sifting: &Sifting<'_, '_>, state| sifting.suspects.count(state);
    if count(&sifting, State::Explained) + count(&sifting, State::Loose) == 0 {
        return None;
    }
    sifting.explain_usual();
    let unexplained = count(&sifting, State::Unexplained);
    let untraced = count(&sifting, State::Pending) + count(&sifting, State::Untraceable);
    let excuse = (unexplained <= sifting.leeway()).then(|| Excuse {
        output: sifting.suspects.output.spec.name.clone(),
        written: sifting.suspects.written(),
        differing,
        loose: if count(&sifting, State::Loose) > 0 { sifting.loose } else { 0 },
        leaping: unexplained.saturating_sub(outliers),
        untraced: if unexplained + untraced > outliers { untraced } else { 0 },
    })?;
    Some((excuse, sifting.examples.concat()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_of_many_values_that_are_all_noise_may_lie_outside_its_spread() {
        assert!(left_by_chance(0, 50) >= 1);
        assert_eq!(left_by_chance(0, 10), 0);
    }
}
