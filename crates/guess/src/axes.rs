//! Which extent each axis of a dispatch covers.

use shader_bench_shader::flow::{Effect, Node, NodeId, Touch};

use crate::items::{Item, Source};
use crate::limits::{Limit, Pace};
use crate::names::{self, MARGINS, may_be_extent};
use crate::reading::{Reading, Terms};
use crate::shape::Demand;

pub(crate) enum Axis<'a> {
    /// One workgroup.
    Unused,
    /// The code tests its ids against this limit.
    Limited(Pace, &'a Limit),
    /// The code trusts the dispatch. The extent is a row's length, an array's, or open.
    Free(Pace, Option<Terms>),
}

pub(crate) fn label(items: &[Item], source: Source) -> &str {
    match source {
        Source::Setting(item, byte) => items[item].label(items[item].setting(byte).0),
        _ => "",
    }
}

/// Whether a setting moves the ids, or cuts off the first of them, and so is no extent.
pub(crate) fn is_margin(items: &[Item], limits: &[Limit], source: Source) -> bool {
    let own = || limits.iter().filter(|limit| limit.extents.contains(&source));
    let is_floor = own().any(|test| test.skipped > 0) && own().all(|test| test.guarded == 0);
    let name = label(items, source);
    matches!(source, Source::Setting(..))
        && (names::says(name, MARGINS) || (is_floor && (name.is_empty() || !may_be_extent(name))))
}

/// Whether further threads along an axis would store just where the first do, as when the whole id
/// only seeds a hash.
fn only_repeats_stores(reading: &Reading<'_>, axis: usize) -> bool {
    let may_part = |node: NodeId| match reading.flow.nodes[node] {
        Node::Thread(own) | Node::Group(own) => own == axis,
        Node::Load { .. } | Node::AtomicResult => !reading.is_fixed[node],
        _ => false,
    };
    let repeats = |touch: &Touch| {
        let conditions = touch.conditions.iter().map(|&(condition, _)| condition);
        let place = touch.indexes.iter().chain(&touch.position).copied().chain(conditions);
        touch.effect == Effect::Write && !reading.upstream(place).into_iter().any(may_part)
    };
    reading.is_compute
        && reading.size[axis] == 1
        && reading.writes().count() > 0
        && reading.writes().all(repeats)
}

impl<'a> Axis<'a> {
    pub fn all(reading: &Reading<'_>, limits: &'a [Limit], items: &[Item]) -> [Self; 3] {
        let driven: Vec<_> =
            limits.iter().filter_map(|limit| Some((limit, reading.driven(limit)?))).collect();
        let writes = reading.writes().count();
        let may_lead = |limit: &Limit| match limit.fixed.constant() {
            Some(end) => limit.guarded == writes && writes > 0 && end >= 1.0,
            None => {
                let is_extent = |&extent: &Source| {
                    !is_margin(items, limits, extent)
                        && (!limit.is_equality || may_be_extent(label(items, extent)))
                };
                limit.extents.iter().any(is_extent)
            }
        };
        let weight = |limit: &Limit| {
            let is_set = limit.extents.iter().any(|extent| matches!(extent, Source::Setting(..)));
            (reading.degree(&limit.fixed), limit.guarded, is_set, reading.counter(limit).is_none())
        };
        [0, 1, 2].map(|axis| {
            let own =
                driven.iter().filter(|(limit, (pace, _))| pace.axis == axis && may_lead(limit));
            match own.rev().max_by_key(|(limit, _)| weight(limit)).filter(|_| reading.is_compute) {
                Some((limit, (pace, _))) => Self::Limited(pace.clone(), limit),
                None if driven.iter().any(|(_, (_, folded))| folded.contains(&axis)) => {
                    Self::Unused
                }
                None if axis > 0 && only_repeats_stores(reading, axis) => Self::Unused,
                None if reading.uses_axis(axis) => Self::free(reading, axis),
                None => Self::Unused,
            }
        })
    }

    fn free(reading: &Reading<'_>, axis: usize) -> Self {
        let one = Terms::number(1.0);
        let mut touches: Vec<_> =
            reading.flow.touches.iter().filter(|_| reading.is_compute).collect();
        touches.sort_by_key(|touch| touch.effect == Effect::Read);
        let indexes = touches.iter().flat_map(|touch| &touch.indexes).map(|&index| (index, None));
        let fixed = reading.flow.fixed_indexes.iter().map(|&(index, length)| (index, Some(length)));
        let mut found = Vec::new();
        for (index, length) in indexes.chain(fixed.filter(|_| reading.is_compute)) {
            let varying = reading.split(&reading.terms[index]).0;
            let own = reading.paces(&varying).into_iter().find(|pace| pace.axis == axis);
            let Some((step, pace)) = own.and_then(|pace| Some((pace.step.constant()?, pace)))
            else {
                continue;
            };
            let others = || {
                varying
                    .atoms()
                    .filter(|&&node| !reading.is_fixed[node] && reading.axis(node) != Some(axis))
            };
            let is_row = |row: &Terms| match row.constant() {
                Some(length) => length >= step * f64::from(reading.size[axis]) && length > step,
                None => row.only_atom().is_some_and(|&node| reading.sources[node].is_some()),
            };
            let rows = others().map(|atom| varying.cofactor(atom)).filter(is_row);
            let row = rows.min_by_key(|row| row.constant().map(|length| length as u64));
            let whole =
                length.filter(|_| others().count() == 0).map(|length| Terms::number(length as f64));
            found.push((pace, row.or(whole)));
        }
        let follows_threads = reading.flow.nodes.is_empty()
            || !reading.is_compute
            || reading.live.iter().any(|&node| {
                reading.terms[node]
                    .atoms()
                    .any(|&atom| reading.flow.nodes[atom] == Node::Thread(axis))
            });
        let fitting = found.iter().filter(|(pace, _)| pace.by_group != follows_threads);
        match fitting.rev().max_by_key(|(_, row)| row.is_some()) {
            Some((pace, row)) if row.is_some() || pace.by_group => {
                Self::Free(pace.clone(), row.clone())
            }
            _ => Self::Free(
                Pace { axis, by_group: !follows_threads, step: one, strides: false },
                None,
            ),
        }
    }

    /// Whether a workgroup shares one element, such as a row, among its threads.
    pub fn is_by_group(&self, reading: &Reading<'_>) -> bool {
        match self {
            Self::Limited(pace, _) | Self::Free(pace, _) => {
                let size = f64::from(reading.size[pace.axis]);
                pace.by_group && pace.step.constant().is_none_or(|step| step < size || step == 1.0)
            }
            Self::Unused => false,
        }
    }
}

/// Whether an axis only picks one of a few slices, such as channels, beside an axis with a guard.
pub(crate) fn is_batch(reading: &Reading<'_>, axes: &[Axis<'_>], at: usize) -> bool {
    matches!((&axes[0], &axes[at]), (Axis::Limited(..), Axis::Free(_, None)))
        && reading.size[at] == 1
}

pub(crate) fn demand(reading: &Reading<'_>, axes: &[Axis<'_>], limits: &[Limit]) -> Demand {
    let mut demand = Demand { rank: 0, is_quadratic: false, multiples: Vec::new() };
    for (at, axis) in axes.iter().enumerate() {
        let (pace, limit) = match axis {
            Axis::Unused => continue,
            Axis::Limited(pace, limit) => (pace, Some(limit)),
            Axis::Free(pace, _) => (pace, None),
        };
        demand.rank += limit.map_or(1, |limit| reading.degree(&limit.fixed).max(1));
        let is_exposed = match limit {
            Some(_) => reading.writes_unguarded(pace.axis),
            None => !is_batch(reading, axes, at),
        };
        if is_exposed && reading.is_compute && !axis.is_by_group(reading) {
            let threads = if pace.by_group { 1 } else { u64::from(reading.size[pace.axis]) };
            demand.multiples.push((threads * pace.step.constant().unwrap_or(1.0) as u64).max(2));
        }
        let loops = limits
            .iter()
            .filter(|limit| reading.counter(limit).is_some() && reading.driven(limit).is_none());
        let is_own = |extent| limit.is_some_and(|limit| limit.extents.contains(extent));
        demand.is_quadratic |= loops
            .into_iter()
            .any(|limit| reading.pairs_all(limit) || limit.extents.iter().any(is_own));
    }
    if axes.iter().any(|axis| axis.is_by_group(reading)) && reading.size != [1; 3] {
        demand.rank = demand.rank.max(2);
    }
    demand
}
