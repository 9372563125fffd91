//! Gives a value to each extent, count, stride and offset, and dispatches each entry point.
//!
//! No two of them are equal unless the code needs them to be: equal values hide a swap.

use std::collections::BTreeMap;

use shader_bench_shader::flow::NodeId;

use crate::axes::{Axis, demand, is_batch, label};
use crate::bounds::{Bounds, Launch};
use crate::items::{Item, Source};
use crate::limits::{Limit, Pace};
use crate::names::{self, COUNTS, HEIGHTS, SHAPES, WIDTHS, may_be_extent, says};
use crate::poly::Sum;
use crate::reading::{Reading, Terms};
use crate::shape::Shape;

/// What arithmetic already knows by name.
const RESERVED: [&str; 12] = [
    "i", "n", "index", "bits", "min", "max", "log2", "sqrt", "floor", "ceil", "ceil_div", "random",
];

pub(crate) struct Sizes<'a> {
    pub items: &'a [Item],
    pub readings: &'a [Reading<'a>],
    pub limits: &'a [Vec<Limit>],
    pub shape: Shape,
    pub params: Vec<(String, Sum)>,
    pub values: BTreeMap<Source, Sum>,
    /// For each entry point, its three axes.
    pub launches: Vec<Vec<Launch>>,
    taken: Vec<String>,
    /// How many sides of the shape, and how many extents of loops, are given out.
    pub sides: usize,
    pub loops: usize,
}

impl<'a> Sizes<'a> {
    /// `taken` are the names of the shader's overrides, which no parameter may have.
    pub fn new(
        items: &'a [Item],
        readings: &'a [Reading<'a>],
        limits: &'a [Vec<Limit>],
        taken: Vec<String>,
    ) -> Self {
        let entries = || readings.iter().zip(limits);
        let axes: Vec<_> =
            entries().map(|(reading, limits)| Axis::all(reading, limits, items)).collect();
        let demands =
            entries().zip(&axes).map(|((reading, limits), axes)| demand(reading, axes, limits));
        let shape = Shape::new(readings, limits, &demands.collect::<Vec<_>>());
        let (params, values, launches) = Default::default();
        let mut sizes = Self {
            items,
            readings,
            limits,
            shape,
            params,
            values,
            launches,
            taken,
            sides: 0,
            loops: 0,
        };
        for (entry, axes) in axes.iter().enumerate() {
            sizes.margins(entry);
            let extents = sizes.extents(entry, axes);
            sizes.loops(entry, axes);
            let launch = (0..3).map(|at| sizes.launch(entry, at, &axes[at], extents[at].clone()));
            let launch = launch.collect();
            sizes.launches.push(launch);
            sizes.followers(entry, axes);
            sizes.moduli(entry);
            sizes.strides(entry);
            sizes.thresholds(entry);
        }
        sizes.by_name();
        sizes
    }

    pub fn is_open(&self, source: Source) -> bool {
        !self.values.contains_key(&source)
    }

    pub fn is_integer(&self, source: Source) -> bool {
        match source {
            Source::Setting(item, byte) => self.items[item].setting(byte).0.number.is_integer(),
            Source::Data(item, field) => self.items[item]
                .layout
                .fields
                .get(field)
                .is_some_and(|field| field.number.is_integer()),
            _ => true,
        }
    }

    /// The one extent of a limit that has no value yet.
    pub fn only_open(&self, limit: &Limit) -> Option<Source> {
        let mut open =
            limit.extents.iter().filter(|&&extent| self.is_open(extent) && self.is_integer(extent));
        open.next().copied().filter(|_| open.next().is_none())
    }

    pub fn open_integers(
        &self,
        entry: usize,
        nodes: impl IntoIterator<Item = NodeId>,
    ) -> Vec<Source> {
        let mut sources = self.readings[entry].sources_of(nodes);
        sources.retain(|&source| {
            matches!(source, Source::Setting(..)) && self.is_open(source) && self.is_integer(source)
        });
        sources
    }

    /// A setting becomes a parameter, so that the lengths that follow from it can name it.
    pub fn set(&mut self, source: Source, mut value: Sum) {
        if !self.is_open(source) {
            return;
        }
        if let Source::Setting(item, byte) = source
            && !value.is_name()
        {
            let (field, position) = self.items[item].setting(byte);
            let name = label(self.items, source).rsplit('.').next().unwrap_or_default();
            let is_plain = name.starts_with(|c: char| c.is_ascii_alphabetic())
                && name.len() <= 24
                && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
            let mut name = if is_plain { name } else { "p" }.to_owned();
            if field.width() > 1 || field.in_rows {
                name += &format!("_{position}");
            }
            let name = names::fresh(&name, |name| {
                RESERVED.contains(&name)
                    || name.starts_with("workgroup_") && name.len() == 11
                    || self.taken.iter().any(|taken| taken == name)
            });
            self.taken.push(name.clone());
            let named = Sum::named(&name, value.value());
            self.params.push((name, std::mem::replace(&mut value, named)));
        }
        self.values.insert(source, value);
    }

    /// The least number from `least` on that no other setting has.
    pub fn set_small(&mut self, source: Source, least: u64) {
        if self.is_open(source) {
            let is_used =
                |value: &u64| self.values.values().any(|known| known.value() == *value as f64);
            let value = (least..least + 12).find(|value| !is_used(value)).unwrap_or(least);
            self.set(source, Sum::number(value as f64));
        }
    }

    pub fn evaluate(
        &self,
        entry: usize,
        terms: &Terms,
        conditions: &[(NodeId, bool)],
    ) -> Option<Sum> {
        let launch = self.launches.get(entry).map_or(&[][..], Vec::as_slice);
        Bounds::new(&self.readings[entry], &self.values, launch, conditions).greatest_of(terms)
    }

    /// The threads of the entry point that has the most, with a workgroup as one where it shares an element.
    pub fn elements(&self) -> Sum {
        let of_axis =
            |axis: &Launch| if axis.by_group { axis.groups.clone() } else { axis.threads.clone() };
        let product = |launch: &Vec<Launch>| {
            launch.iter().fold(Sum::number(1.0), |all, axis| all.times(&of_axis(axis)))
        };
        let most = self.launches.iter().map(product).max_by(|a, b| a.value().total_cmp(&b.value()));
        most.filter(|count| count.value() > 1.0).unwrap_or(self.shape.side(0))
    }

    /// What each axis covers. That of a limited axis is evaluated later.
    fn extents(&mut self, entry: usize, axes: &[Axis<'_>; 3]) -> [Option<Sum>; 3] {
        let reading = &self.readings[entry];
        let mut position = 0;
        [0, 1, 2].map(|at| {
            let sources = match &axes[at] {
                Axis::Unused => return None,
                _ if is_batch(reading, axes, at) => {
                    return Some(Sum::number(if at == 1 { 12.0 } else { 8.0 }));
                }
                Axis::Limited(_, limit) => limit.extents.clone(),
                Axis::Free(_, row) => {
                    reading.sources_of(row.iter().flat_map(Terms::atoms).copied())
                }
            };
            let own = self.shape.side(position);
            position += 1;
            for source in
                sources.into_iter().filter(|&source| self.is_open(source)).collect::<Vec<_>>()
            {
                let value = match source {
                    Source::Setting(..) => {
                        self.sides = self.sides.max(position - 1) + 1;
                        self.shape.side(self.sides - 1)
                    }
                    Source::Length(item) => self.written_length(item).unwrap_or(own.clone()),
                    _ => own.clone(),
                };
                self.set(source, value);
            }
            Some(own)
        })
    }

    fn step(&mut self, entry: usize, pace: &Pace) -> Sum {
        self.open_integers(entry, pace.step.atoms().copied())
            .into_iter()
            .for_each(|source| self.set_small(source, 2));
        self.evaluate(entry, &pace.step, &[])
            .and_then(|step| step.as_count())
            .unwrap_or(Sum::number(1.0))
    }

    fn launch(&mut self, entry: usize, at: usize, axis: &Axis<'_>, side: Option<Sum>) -> Launch {
        let reading = &self.readings[entry];
        let size = Sum::number(reading.size[at].into());
        let one = Sum::number(1.0);
        let (pace, end, is_guard) = match axis {
            Axis::Unused => return Launch { threads: size, groups: one, by_group: true },
            Axis::Limited(pace, limit) => (
                pace,
                Some(limit.fixed.keeping(|_, by| by > 0.0)),
                limit.guarded == reading.writes().count(),
            ),
            Axis::Free(pace, row) => (pace, row.clone(), false),
        };
        let end = end.and_then(|end| self.evaluate(entry, &end, &[])?.as_count()).or(side);
        let end = end.expect("an axis in use has a side");
        let mut step = self.step(entry, pace);
        if pace.strides {
            // Each thread then takes three turns.
            step = step.scaled(3.0);
        } else if is_guard && !pace.by_group && step.constant().is_some_and(|step| step <= 4.0) {
            // Spare threads leave at once, and a build that takes one element for each needs them.
            step = one;
        }
        let count = end.ceil_div(&step);
        let by_group = axis.is_by_group(reading);
        match pace.by_group {
            true => Launch { threads: count.times(&size), groups: count, by_group },
            false => Launch { groups: count.ceil_div(&size), threads: count, by_group },
        }
    }

    /// The further extents that an axis is held against.
    fn followers(&mut self, entry: usize, axes: &[Axis<'_>]) {
        let reading = &self.readings[entry];
        for limit in &self.limits[entry] {
            let Some((pace, _)) = reading.driven(limit) else { continue };
            let Some(source) = self.only_open(limit) else { continue };
            let launch = self.launches[entry][pace.axis].clone();
            let mut covered = if pace.by_group { launch.groups } else { launch.threads }
                .times(&self.step(entry, &pace));
            let mut is_rival = false;
            if let Axis::Limited(leading, lead) = &axes[pace.axis]
                && (leading.by_group, &leading.step) == (pace.by_group, &pace.step)
            {
                let end = self.evaluate(entry, &lead.fixed.keeping(|_, by| by > 0.0), &[]);
                covered = end.and_then(|end| end.as_count()).unwrap_or(covered);
                is_rival = matches!(lead.extents[..], [Source::Setting(..)]);
            }
            let is_apart = matches!(source, Source::Setting(..))
                && (is_rival
                    || reading.counter(limit).is_some()
                    || !may_be_extent(label(self.items, source)));
            let value = if is_apart {
                two_thirds(&covered)
            } else {
                covered.scaled(reading.divisor(limit) as f64)
            };
            self.set(source, value);
        }
    }

    /// Settings that nothing in the code ties down.
    fn by_name(&mut self) {
        let first = self.launches[0].clone();
        let is_flat = first[1].groups.constant() == Some(1.0);
        for (item, holder) in self.items.iter().enumerate() {
            for (field, bytes) in holder.layout.fields.iter().zip(&holder.settings) {
                for (position, &byte) in bytes.iter().enumerate() {
                    let source = Source::Setting(item, byte);
                    let name = holder.label(field);
                    let is_used =
                        self.readings.iter().any(|reading| reading.sources.contains(&Some(source)));
                    let is_integer = field.number.is_integer();
                    let axis = match bytes.len() {
                        // Most likely a side that the code leaves to the dispatch.
                        1 if is_integer
                            && !is_used
                            && !is_flat
                            && name.eq_ignore_ascii_case("n") =>
                        {
                            Some(0)
                        }
                        1 if is_integer && !is_used && (name.is_empty() || says(name, &["m"])) => {
                            Some(1)
                        }
                        1 if is_integer || name.len() > 1 => {
                            [WIDTHS, HEIGHTS].iter().position(|words| says(name, words))
                        }
                        2 | 3 if position < 2 && says(name, SHAPES) => Some(position),
                        _ => None,
                    };
                    match axis {
                        Some(axis) if !is_flat => self.set(source, first[axis].threads.clone()),
                        _ if is_integer
                            && (says(name, COUNTS) || (!is_used && may_be_extent(name))) =>
                        {
                            self.set(source, self.elements());
                        }
                        _ => {}
                    }
                }
            }
        }
        for entry in 0..self.readings.len() {
            for source in self.open_integers(entry, self.readings[entry].indexing.clone()) {
                self.set_small(source, 2);
            }
        }
    }
}

pub(crate) fn two_thirds(whole: &Sum) -> Sum {
    whole.ceil_div(&Sum::number(3.0)).scaled(2.0).shifted(-1.0)
}
