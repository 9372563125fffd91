//! What follows from the indexes: moduli, strides, and how long each buffer must be.

use shader_bench_shader::Access;
use shader_bench_shader::flow::{Effect, LAYERS, Node, NodeId, Operation, Touch};

use crate::axes::label;
use crate::bounds::Bounds;
use crate::items::Source;
use crate::names::{COUNTS, may_be_extent, says};
use crate::poly::Sum;
use crate::reading::Terms;
use crate::shape::Family;
use crate::sizes::{Sizes, two_thirds};

/// Elements past the end, in which a missing guard shows, and where a read finds no harmless 0.
/// They are more than a row is padded by, and a short buffer has fewer.
const SPARE: f64 = 17.0;
const MAX_STRIDE: f64 = 1048576.0;
/// Unrolled code repeats itself, so further accesses to one item add little.
const MAX_TOUCHES: usize = 256;

impl Sizes<'_> {
    /// What is divided by on the way to an index, or holds one down.
    pub fn moduli(&mut self, entry: usize) {
        let reading = &self.readings[entry];
        let operations = [Operation::Remainder, Operation::Divide, Operation::Min];
        let divisions = operations.into_iter().flat_map(|operation| reading.applied(operation));
        for (_, sides) in divisions.filter(|division| {
            reading.indexing.contains(&division.0)
                || reading.paces(&reading.terms[division.1[0]]).len() == 1
        }) {
            let terms = &reading.terms[sides[0]];
            // An id and a distance, modulo a count, wraps around the whole dispatch.
            let pace = reading.paces(terms).pop().filter(|_| terms.0.len() > 1);
            for source in self.open_integers(entry, [sides[1]]) {
                let value = match &pace {
                    Some(pace) if may_be_extent(label(self.items, source)) => {
                        self.launches[entry][pace.axis].threads.clone()
                    }
                    _ => self.next_looped(),
                };
                self.set(source, value);
            }
        }
    }

    /// A stride clears all that is added to its multiples, so that no two elements collide.
    pub fn strides(&mut self, entry: usize) {
        let reading = &self.readings[entry];
        let mut touches: Vec<_> = reading.flow.touches.iter().take(4 * MAX_TOUCHES).collect();
        touches.sort_by_key(|touch| touch.effect == Effect::Read);
        for touch in touches {
            for &index in &touch.position {
                let varying = reading.split(&reading.terms[index]).0;
                while let Some((source, value)) = self.next_stride(entry, &varying, touch) {
                    match value {
                        Some(value) => self.set(source, value),
                        None => self.set_small(source, 2),
                    }
                }
            }
        }
    }

    fn next_stride(
        &self,
        entry: usize,
        varying: &Terms,
        touch: &Touch,
    ) -> Option<(Source, Option<Sum>)> {
        let reading = &self.readings[entry];
        let open = |node: &NodeId| {
            let source =
                reading.sources[*node].filter(|source| matches!(source, Source::Setting(..)));
            source.filter(|&source| self.is_open(source) && self.is_integer(source))
        };
        let rest =
            varying.keeping(|factors, _| !factors.iter().any(|factor| open(factor).is_some()));
        let lowest = |factors: &&Vec<NodeId>| {
            (factors.len(), factors.iter().filter_map(|&factor| reading.axis(factor)).max())
        };
        let factors = varying
            .0
            .keys()
            .filter(|factors| factors.iter().any(|factor| open(factor).is_some()))
            .min_by_key(lowest)?;
        let (stride, source) = factors.iter().find_map(|factor| Some((*factor, open(factor)?)))?;
        let beside: Vec<_> = factors
            .iter()
            .copied()
            .filter(|&factor| factor != stride && reading.is_fixed[factor])
            .collect();
        let value = || {
            let unit =
                self.evaluate(entry, &Terms::from_iter([(beside, varying.0[factors].abs())]), &[])?;
            let span = self
                .evaluate(entry, &rest, &touch.conditions)
                .filter(|bound| bound.value() > 0.0)?;
            let name = label(self.items, source);
            let padding = match self.shape.family {
                _ if may_be_extent(name) => 0.0,
                Family::Odd => 2.0 * (1 + self.params.len() % 7) as f64,
                _ => 4.0 * (1 + self.params.len() % 7) as f64,
            };
            span.shifted(1.0)
                .ceil_div(&unit)
                .shifted(padding)
                .as_count()
                .filter(|value| value.value() < MAX_STRIDE)
        };
        Some((source, value()))
    }

    /// Limits on something that is known by now, and that must cut through its range.
    pub fn thresholds(&mut self, entry: usize) {
        let reading = &self.readings[entry];
        for limit in &self.limits[entry] {
            let Some(source @ Source::Setting(..)) = self.only_open(limit) else { continue };
            let name = label(self.items, source);
            let guarded = reading.writes().next().map_or(&[][..], |touch| &touch.conditions);
            match self
                .evaluate(entry, &limit.varying, guarded)
                .and_then(|greatest| greatest.shifted(1.0).as_count())
            {
                Some(end)
                    if name.is_empty()
                        || says(name, COUNTS)
                        || limit.varying.atoms().any(|&node| {
                            matches!(reading.flow.nodes[node], Node::AtomicResult)
                        }) =>
                {
                    self.set(source, end)
                }
                Some(end) => self.set(source, two_thirds(&end)),
                None if limit.varying.atoms().any(|atom| reading.indexing.contains(atom))
                    && limit.is_equality =>
                {
                    self.set_small(source, 2)
                }
                None if limit.varying.atoms().any(|atom| reading.indexing.contains(atom)) => {
                    let value = self.next_looped();
                    self.set(source, value);
                }
                None => {}
            }
        }
    }

    /// For each access to an item along an axis, the length that it needs, if that can be told.
    fn needs(&self, item: usize, axis: usize, only_writes: bool) -> Vec<Option<Sum>> {
        let mut needs = Vec::new();
        for (reading, launch) in self.readings.iter().zip(&self.launches) {
            let is_own = |touch: &&Touch| {
                reading.uses.get(&touch.place).is_some_and(|used| used.0 == item)
                    && !(only_writes && touch.effect == Effect::Read)
            };
            let touches = reading.flow.touches.iter().filter(is_own).rev().take(MAX_TOUCHES);
            needs.extend(touches.filter_map(|touch| {
                let bounds = Bounds::new(reading, &self.values, launch, &touch.conditions);
                let greatest = bounds.greatest(*touch.position.get(axis)?);
                Some(greatest.and_then(|index| index.shifted(1.0).as_count()))
            }));
        }
        needs
    }

    /// How much of a buffer the entry points so far write.
    pub fn written_length(&self, item: usize) -> Option<Sum> {
        let needs: Vec<_> = self.needs(item, 0, true).into_iter().collect::<Option<_>>()?;
        needs.into_iter().max_by(|a, b| a.value().total_cmp(&b.value()))
    }

    /// Whether some index that this data reaches has no known bound.
    pub fn may_stray(&self, data: Source) -> bool {
        self.readings.iter().zip(&self.launches).any(|(reading, launch)| {
            let mut touches = reading.flow.touches.iter().take(4 * MAX_TOUCHES);
            touches.any(|touch| {
                touch.indexes.iter().any(|&index| {
                    reading.sources_of([index]).contains(&data)
                        && Bounds::new(reading, &self.values, launch, &touch.conditions)
                            .greatest(index)
                            .is_none()
                })
            })
        })
    }

    pub fn has_sampler(&self) -> bool {
        self.items.iter().any(|item| item.is_sampler())
    }

    pub fn length(&self, item: usize) -> Sum {
        let buffer = &self.items[item];
        if let Some(length) = self.values.get(&Source::Length(item)) {
            return length.clone();
        }
        if buffer.layout.rows.count > 0 {
            return Sum::number(buffer.layout.rows.count as f64);
        }
        let needs = self.needs(item, 0, false);
        let is_unknown = needs.is_empty() || needs.contains(&None);
        let length =
            greatest(needs.into_iter().flatten().chain(is_unknown.then(|| self.elements())));
        // Code that asks a buffer for its length may ask any of them.
        let asks = |source: &Option<Source>| matches!(source, Some(Source::Length(_)));
        let is_measured = self.readings.iter().any(|reading| reading.sources.iter().any(asks));
        let has_spare =
            (self.shape.family == Family::Odd || buffer.access == Access::Read) && !is_measured;
        length.shifted(if has_spare { SPARE.min((length.value() / 8.0).floor()) } else { 0.0 })
    }

    /// What a texture's coordinate is multiplied by, as in `uv * 256`. A value that has no other
    /// bound is taken to run from 0 to 1.
    fn span(&self, item: usize, axis: usize) -> Option<Sum> {
        let spans = self.readings.iter().enumerate().flat_map(|(entry, reading)| {
            let is_own = move |touch: &&Touch| {
                reading.uses.get(&touch.place).is_some_and(|used| used.0 == item)
            };
            let touches = reading.flow.touches.iter().filter(is_own).take(MAX_TOUCHES);
            touches.filter_map(move |touch| {
                let terms = &reading.terms[*touch.position.get(axis)?];
                let is_open = |&&atom: &&NodeId| {
                    !reading.is_fixed[atom]
                        && self.evaluate(entry, &Terms::atom(atom), &[]).is_none()
                };
                let scale = terms.cofactor(terms.atoms().find(is_open)?);
                self.evaluate(entry, &scale, &[])?.as_count()
            })
        });
        spans.filter(|span| span.value() <= 1024.0).max_by(|a, b| a.value().total_cmp(&b.value()))
    }

    /// The width, height and layers of a texture, or with no item those of the picture.
    pub fn sides(&self, item: Option<usize>) -> [Sum; 3] {
        let flat = self
            .launches
            .iter()
            .find(|launch| launch[1].groups.constant() != Some(1.0) || !launch[1].by_group);
        [0, 1, 2].map(|axis| {
            let threads = flat
                .map(|launch| launch[axis].threads.clone())
                .filter(|threads| axis < 2 || threads.value() > 1.0);
            let usual = threads.unwrap_or(Sum::number([67.0, 45.0, LAYERS as f64][axis]));
            let Some(item) = item else { return usual };
            let needs = self.needs(item, axis, false);
            match self.values.get(&Source::Side(item, axis)) {
                Some(side) => side.clone(),
                None if needs.is_empty() || needs.contains(&None) => {
                    let span = self.span(item, axis);
                    span.filter(|span| span.value() > usual.value()).unwrap_or(usual)
                }
                None => {
                    let needed = greatest(needs.into_iter().flatten());
                    let ratio = needed.value() / usual.value();
                    // With no texel beside those that are read, a wrong one would be the same.
                    let is_spot = ratio < 1.0
                        && needed.constant().is_some()
                        && self.items[item].access == Access::Read;
                    // A filter may reach past an edge, but nothing is meant to reach past the last layer.
                    let is_near = (0.7..if axis == 2 { 1.0 } else { 1.5 }).contains(&ratio);
                    if is_spot || is_near || needed.value() > 8192.0 { usual } else { needed }
                }
            }
        })
    }
}

/// A sum that is no less than any of these, at the guessed size and as far as possible at others.
fn greatest(sums: impl Iterator<Item = Sum>) -> Sum {
    let mut sums: Vec<_> = sums.collect();
    sums.sort_by(|a, b| b.value().total_cmp(&a.value()));
    let first = sums[0].clone();
    let grows = |sum: &&Sum| {
        !first.covers(sum) && sum.atoms().any(|atom| !first.atoms().any(|other| other == atom))
    };
    match sums.iter().find(grows) {
        Some(second) => first.call("max", second, first.value()),
        None => first,
    }
}
