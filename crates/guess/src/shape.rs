//! The size `n`, and the family of sides that follow from it.

use crate::items::Source;
use crate::limits::Limit;
use crate::poly::{Sum, gcd};
use crate::reading::Reading;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Family {
    /// For code that guards its bounds: no side is a multiple of a workgroup, a tile or a vector.
    Odd,
    /// For code that does not: multiples of this, which other workgroup sizes divide too.
    Multiples(u64),
    PowersOfTwo,
    /// `n` multiplies one extent of a problem that the search found.
    Found,
}

#[derive(Clone, Copy)]
pub(crate) struct Shape {
    pub family: Family,
    pub n: u64,
}

/// What one entry point asks of the shape.
pub(crate) struct Demand {
    /// How many sides multiply to its work.
    pub rank: usize,
    /// Whether each thread loops over all the others.
    pub is_quadratic: bool,
    /// What sides must be multiples of.
    pub multiples: Vec<u64>,
}

impl Shape {
    /// Small, since a software renderer may run it. The sides are odd wherever that is safe.
    pub fn new(readings: &[Reading<'_>], limits: &[Vec<Limit>], demands: &[Demand]) -> Self {
        let rank = demands.iter().map(|demand| demand.rank).max().unwrap_or(1);
        let is_quadratic = demands.iter().any(|demand| demand.is_quadratic);
        let (odd, unit, power) = match rank {
            0 | 1 if is_quadratic => (1031, 512, 1024),
            0 | 1 => (4099, 1024, 4096),
            2 => (67, 64, 128),
            3 => (19, 16, 32),
            _ => (11, 8, 16),
        };
        let extents = limits.iter().flatten().flat_map(|limit| limit.extents.clone());
        let mut extents: Vec<_> = extents.collect();
        extents.extend(
            readings
                .iter()
                .flat_map(|reading| reading.sources.iter().flatten())
                .filter(|source| matches!(source, Source::Length(_))),
        );
        let mut multiples: Vec<_> =
            demands.iter().flat_map(|demand| demand.multiples.clone()).collect();
        multiples.extend(extents.iter().map(|&extent| grain(extent, readings, limits)));
        let widest = readings.iter().map(|reading| u64::from(reading.size[0])).max().unwrap_or(1);
        if readings.iter().any(|reading| reading.needs_powers_of_two(&extents)) {
            return Self {
                family: Family::PowersOfTwo,
                n: power.max(widest.next_power_of_two() * 2),
            };
        }
        if multiples.iter().all(|&multiple| multiple <= 1) {
            return Self { family: Family::Odd, n: odd.max(widest + 3) | 1 };
        }
        let common = |a: u64, &b: &u64| {
            Some((a / gcd(a, b)).saturating_mul(b))
                .filter(|multiple| (1..=8192).contains(multiple))
                .unwrap_or(a)
        };
        let unit = common(multiples.iter().fold(1, common), &unit);
        Self {
            family: Family::Multiples(unit),
            n: if unit > 512 && !unit.is_power_of_two() { unit } else { 3 * unit },
        }
    }

    /// Another `n` of the same family.
    pub fn scaled(self, scale: f64) -> u64 {
        let steps =
            |whole: u64, step: u64| ((whole as f64 * scale / step as f64).round() as u64).max(1);
        match self.family {
            _ if scale == 1.0 => self.n,
            Family::Odd => 8 * steps(self.n - 3, 8) + 3,
            Family::Found => steps(self.n, 1),
            Family::Multiples(unit) => unit * steps(self.n, unit),
            Family::PowersOfTwo => 1 << steps(self.n, 1).ilog2().max(3),
        }
    }

    /// Side 0 is `n`. The others are smaller, and differ.
    pub fn side(self, position: usize) -> Sum {
        let n = Sum::named("n", self.n as f64);
        let position = position.min(4) as u64;
        let part = |by: u64| n.ceil_div(&Sum::number(by as f64));
        match self.family {
            _ if position == 0 => n,
            Family::Odd | Family::Found => part(2 * position + 1).scaled(2.0).shifted(-1.0),
            Family::Multiples(unit) => part(unit * (position + 1)).scaled(unit as f64),
            Family::PowersOfTwo => part(1 << position),
        }
    }

    /// An extent that a loop covers in steps of `step`, in more than two turns. `turn` counts
    /// those that came before, from which it differs.
    pub fn looped(self, step: u64, turn: usize) -> u64 {
        let least = step.clamp(16, 2048) * 2;
        let turn = turn as u64;
        match self.family {
            Family::Odd | Family::Found => least + 5 + 4 * turn,
            Family::Multiples(_) => {
                step.clamp(1, 2048) / gcd(step.clamp(1, 2048), 32) * 32 * (3 + 2 * turn)
            }
            Family::PowersOfTwo => least.next_power_of_two() << turn.min(3),
        }
    }
}

/// What an extent must be a multiple of, since the code never tests it more finely.
fn grain(extent: Source, readings: &[Reading<'_>], limits: &[Vec<Limit>]) -> u64 {
    let mut grains = Vec::new();
    for (reading, limits) in readings.iter().zip(limits) {
        for limit in limits.iter().filter(|limit| limit.extents.contains(&extent)) {
            let grain = reading.grain(&limit.varying).saturating_mul(reading.divisor(limit));
            let rest = limit.fixed.0.get(&vec![]).copied().unwrap_or(0.0);
            grains.push(gcd(grain, rest.abs() as u64));
        }
    }
    grains.into_iter().reduce(gcd).unwrap_or(1)
}
