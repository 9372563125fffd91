//! Brings the parts of a problem into line with each other, as a host program would: extents are
//! whole vectors, strides clear their rows, and the dispatch covers the work.

use std::collections::BTreeMap;

use shader_bench_inspect::rehearsal::{Cover, Rehearsal};

use super::evaluation::Evaluation;
use super::problem::{Problem, Template};
use super::radices::Nesting;
use super::roles::{Role, Uses};
use super::strides::Addresses;
use super::trials::Staged;
use crate::items::Source;
use crate::poly::{gcd, lcm};

const MAX_STRIDE: f64 = 1_048_576.0;
/// A bound is a multiple of no higher power of two.
const MOST_ZEROS: u32 = 8;
/// The threads along an axis that has no guard are a multiple of one of these, so that other
/// workgroup sizes divide them too.
const WHOLE_ROW: u64 = 256;
const WHOLE_SIDE: u64 = 32;

pub(super) struct Settling<'a> {
    pub template: &'a Template,
    pub staged: &'a Staged,
    /// Of this problem, or of one that is like it.
    pub rehearsal: &'a Rehearsal,
}

fn rounded_up(value: f64, grain: u64) -> f64 {
    (value / grain as f64).ceil() * grain as f64
}

impl Settling<'_> {
    fn evaluations<'a>(&'a self, problem: &'a Problem) -> impl Iterator<Item = Evaluation<'a>> {
        self.staged.stages.iter().zip(&self.rehearsal.runs).map(|(stage, run)| Evaluation {
            template: self.template,
            flow: &stage.flow,
            run,
            values: &problem.values,
            changed: None,
        })
    }

    /// What a source must be a multiple of, since the code never looks at it more finely.
    fn grain(&self, source: Source) -> u64 {
        let mut bounds = Vec::new();
        for (stage, run) in self.staged.stages.iter().zip(&self.rehearsal.runs) {
            for bound in stage.uses.get(&source).iter().flat_map(|uses| &uses.bounds) {
                let zeros = stage.flow.zeros[bound.other].min(MOST_ZEROS);
                if run.sides.contains_key(&bound.test) {
                    bounds.push(bound.divisor.map_or(1, |divisor| divisor << zeros));
                }
            }
        }
        let greatest = |of: fn(&Uses) -> u64| self.staged.uses(source).map(of).fold(1, u64::max);
        if self.staged.uses(source).any(|uses| uses.has_remainder) {
            return 1;
        }
        let own = bounds.into_iter().reduce(gcd).unwrap_or(greatest(|uses| uses.own_divisor));
        // The side of a tile mostly follows the workgroup's, and is tuned with it.
        let is_side =
            |size: &[u32; 3]| size[1] > 1 && size[..2].iter().any(|&side| own == u64::from(side));
        let is_tiled = own > 1 && self.staged.workgroups().iter().any(is_side);
        let own = if is_tiled { lcm(own, WHOLE_SIDE) } else { own };
        // An extent may be part of a sum that is halved or shared out, and need not divide evenly for that.
        let is_offset = self.staged.role(source) == Role::Offset;
        let of_sums = if is_offset { greatest(|uses| uses.sum_divisor) } else { 1 };
        let of_indexes = greatest(|uses| uses.multiple_divisor).max(of_sums);
        lcm(own, of_indexes)
    }

    /// Whether an extent or a stride ends within something that the code takes whole. A right
    /// candidate may then do otherwise than the baseline.
    pub fn has_broken_vector(&self, problem: &Problem) -> bool {
        let is_broken = |source: Source| {
            let is_size = matches!(self.staged.role(source), Role::Extent | Role::Stride);
            is_size
                && problem
                    .values
                    .get(&source)
                    .is_some_and(|value| value % self.grain(source) as f64 != 0.0)
        };
        let is_uneven = |(outer, inner): &Nesting| {
            let values = problem.values.get(outer).zip(problem.values.get(inner));
            values.is_some_and(|(outer, inner)| outer % inner != 0.0)
        };
        let mut nestings = self.staged.stages.iter().flat_map(|stage| &stage.nestings);
        (self.template.file.textures.is_empty() || problem.shape.is_some())
            && (self.staged.integers().into_iter().any(is_broken) || nestings.any(is_uneven))
    }

    /// The least value of one source that keeps its multiples apart.
    pub fn least(&self, problem: &Problem, source: Source) -> Option<f64> {
        let alone = BTreeMap::from([(source, 0.0)]);
        let of_stage = |evaluation| Addresses::new(evaluation, &[source]).least(source, &alone);
        self.evaluations(problem).filter_map(of_stage).reduce(f64::max)
    }

    /// In the order in which they are declared, each clears those before it.
    fn strides(&self, problem: &Problem, alignment: u64) -> BTreeMap<Source, f64> {
        let mut open = self.staged.integers();
        open.retain(|&source| {
            matches!(source, Source::Setting(..)) && self.staged.role(source) == Role::Stride
        });
        let mut values: BTreeMap<_, _> = open.iter().map(|&source| (source, 0.0)).collect();
        let stages: Vec<_> =
            self.evaluations(problem).map(|own| Addresses::new(own, &open)).collect();
        while !open.is_empty() {
            let least = |&stride: &Source| {
                stages.iter().filter_map(|stage| stage.least(stride, &values)).reduce(f64::max)
            };
            let found = open.iter().enumerate().find_map(|(at, stride)| Some((at, least(stride)?)));
            let (position, least) = found.unwrap_or((0, 2.0));
            let stride = open.remove(position);
            let least = least.clamp(1.0, MAX_STRIDE);
            let own = self.grain(stride);
            let grain = if least > 1.0 { lcm(own, alignment) } else { own };
            let current = problem.values[&stride];
            let is_kept = current >= least
                && current <= rounded_up(1.5 * least + 8.0, grain)
                && current % own as f64 == 0.0;
            // Strides of different buffers get different padding, since equal values hide a swap.
            let padding = if least > 1.0 { 1 + open.len() % 5 } else { open.len() % 2 };
            values.insert(
                stride,
                if is_kept { current } else { rounded_up(least + padding as f64, grain) },
            );
        }
        values
    }

    /// The same problem with its extents and offsets rounded, and its reciprocals computed.
    pub fn rounded(&self, mut problem: Problem) -> Problem {
        let Some(alignment) = problem.shape.as_ref().map(|shape| shape.alignment) else {
            return problem;
        };
        for source in self.staged.integers() {
            let Some(value) = problem.values.get_mut(&source).filter(|value| **value > 0.0) else {
                continue;
            };
            *value = match self.staged.role(source) {
                Role::Extent if self.template.needs_powers_of_two => {
                    (*value as u64).next_power_of_two() as f64
                }
                Role::Extent | Role::Factor => rounded_up(*value, self.grain(source)),
                Role::Offset => rounded_up(*value, self.grain(source).max(alignment)),
                _ => *value,
            };
        }
        for (outer, inner) in self.staged.stages.iter().flat_map(|stage| &stage.nestings) {
            let grain = problem.values.get(inner).map_or(1, |&value| (value as u64).max(1));
            problem.values.entry(*outer).and_modify(|value| *value = rounded_up(*value, grain));
        }
        let mut derived = Vec::new();
        for (stage, evaluation) in self.staged.stages.iter().zip(self.evaluations(&problem)) {
            let values = stage
                .reciprocals
                .iter()
                .filter_map(|own| Some(own.values(own.divisor(evaluation)?)));
            derived.extend(values.flatten());
        }
        problem.values.extend(derived);
        for (follower, leader) in &self.template.followers {
            problem.values.insert(*follower, problem.values[leader]);
        }
        problem
    }

    /// The problem that was rehearsed, with all that follows from what was seen.
    pub fn settled(&self, problem: &Problem) -> Problem {
        let mut settled = self.rounded(problem.clone());
        let Some(shape) = &mut settled.shape else { return settled };
        let workgroups = self.staged.workgroups();
        for run in &self.rehearsal.runs {
            let Some((covers, by_group)) = run.covers.zip(self.template.passes[run.step].by_group)
            else {
                continue;
            };
            let size = workgroups[run.step].map(u64::from);
            let whole = if size[1] == 1 { [WHOLE_ROW, 1, 1] } else { [WHOLE_SIDE, WHOLE_SIDE, 1] };
            for (axis, groups) in shape.groups[run.step].iter_mut().enumerate() {
                *groups = match covers[axis] {
                    Cover::Needs(count) => count.max(1) + u64::from(shape.spare[axis]),
                    Cover::Open if by_group[axis] || !whole[axis].is_multiple_of(size[axis]) => {
                        *groups
                    }
                    Cover::Open => groups.next_multiple_of(whole[axis] / size[axis]),
                };
            }
        }
        let alignment = shape.alignment;
        let strides = self.strides(&settled, alignment);
        settled.values.extend(strides);
        settled
    }
}
