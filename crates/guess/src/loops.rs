//! Values for the settings that bound loops, and for the small ones that move an index.

use shader_bench_shader::flow::{Node, NodeId, Operation};

use crate::axes::{Axis, is_margin, label};
use crate::items::Source;
use crate::limits::Limit;
use crate::names::{TAPS, may_be_extent, says};
use crate::poly::Sum;
use crate::shape::Family;
use crate::sizes::Sizes;

impl Sizes<'_> {
    /// Offsets, radii, shifts and distances.
    pub fn margins(&mut self, entry: usize) {
        let reading = &self.readings[entry];
        let limits = &self.limits[entry];
        let is_extent = |source| limits.iter().any(|limit| limit.extents.contains(&source));
        let in_index = |operation| {
            reading.applied(operation).filter(|applied| reading.indexing.contains(&applied.0))
        };
        // A sorting network's distance is a power of two, and less than its block.
        let flips =
            in_index(Operation::Xor).flat_map(|applied| applied.1).map(|operand| (operand, 4.0));
        let flips: Vec<_> = flips
            .filter(|(operand, _)| {
                reading.plain(**operand).is_some_and(|source| matches!(source, Source::Setting(..)))
            })
            .collect();
        let masks = reading
            .applied(Operation::And)
            .flat_map(|applied| applied.1)
            .map(|operand| (operand, 16.0));
        for (&node, value) in flips.iter().copied().chain(masks.filter(|_| !flips.is_empty())) {
            if let Some(source @ Source::Setting(..)) =
                reading.plain(node).filter(|&source| !is_extent(source))
            {
                self.set(source, Sum::number(value));
            }
        }
        for (_, sides) in
            reading.applied(Operation::ShiftLeft).chain(reading.applied(Operation::ShiftRight))
        {
            self.open_integers(entry, [sides[1]])
                .into_iter()
                .for_each(|source| self.set_small(source, 4));
        }
        let lowering = limits.iter().map(|limit| limit.fixed.keeping(|_, by| by < 0.0));
        let lowering: Vec<_> =
            lowering.flat_map(|terms| self.open_integers(entry, terms.atoms().copied())).collect();
        let starts = reading.flow.nodes.iter().filter_map(|node| match *node {
            Node::Counter { start, .. } => Some(reading.terms[start].keeping(|_, by| by < 0.0)),
            _ => None,
        });
        let radii: Vec<_> =
            starts.flat_map(|terms| self.open_integers(entry, terms.atoms().copied())).collect();
        for source in self.open_integers(
            entry,
            reading.indexing.union(&reading.live).copied().chain(reading.looping.clone()),
        ) {
            let is_moved = lowering.contains(&source) && !is_extent(source);
            if is_moved || radii.contains(&source) || is_margin(self.items, limits, source) {
                self.set_small(source, 2);
            }
        }
    }

    /// The least length of the arrays of fixed length that a node's value indexes.
    pub fn room(&self, entry: usize, node: NodeId) -> Option<u64> {
        let reading = &self.readings[entry];
        let room = |&(index, length): &(NodeId, u64)| {
            Some(
                length
                    / reading.terms[index].cofactor(&node).constant().filter(|&by| by >= 1.0)?
                        as u64,
            )
        };
        reading.flow.fixed_indexes.iter().filter_map(room).min()
    }

    pub fn loops(&mut self, entry: usize, axes: &[Axis<'_>]) {
        let reading = &self.readings[entry];
        let limits = &self.limits[entry];
        let is_serial = axes.iter().all(|axis| matches!(axis, Axis::Unused));
        let is_local = |limit: &Limit| {
            limit.varying.atoms().all(|&atom| matches!(reading.flow.nodes[atom], Node::Local(_)))
        };
        let mut loops: Vec<_> = limits
            .iter()
            .filter(|limit| reading.driven(limit).is_none() && !limit.is_equality)
            .filter_map(|limit| Some((limit, reading.counter(limit)?)))
            .collect();
        let step = |&(limit, counter): &(&Limit, NodeId)| {
            let by =
                reading.step(counter).map(|step| step.times(&limit.varying.cofactor(&counter)));
            (by.and_then(|by| by.constant()).unwrap_or(1.0).abs() as u64)
                .saturating_mul(reading.divisor(limit))
        };
        loops.sort_by_key(|found| std::cmp::Reverse(step(found)));
        for found @ &(limit, counter) in &loops {
            let is_beside_id = |index: &NodeId| {
                let terms = &reading.terms[*index];
                reading.paces(terms).iter().any(|pace| pace.step == terms.cofactor(&counter))
            };
            let slides = reading.indexing.iter().any(is_beside_id);
            // A sum is a counter too, and so is a value that is squared until it escapes.
            let counts = reading.step(counter).is_some() || reading.indexing.contains(&counter);
            for &source in limit.extents.iter().filter(|_| counts) {
                if !self.is_open(source) || !self.is_integer(source) {
                    continue;
                }
                let known = match source {
                    Source::Length(item) => self.written_length(item),
                    _ => None,
                };
                let is_shared =
                    matches!(source, Source::Length(item) if self.is_indexed_by_id(entry, item));
                let looped = self.shape.looped(step(found), self.loops);
                let room = self.room(entry, counter).filter(|&room| room <= looped);
                match (known, room) {
                    (Some(length), _) => self.set(source, length),
                    _ if reading.pairs_all(limit) && may_be_extent(label(self.items, source)) => {
                        self.set(source, self.shape.side(0))
                    }
                    _ if is_shared || matches!(source, Source::Side(..)) => {}
                    (_, Some(room)) => self
                        .set(source, Sum::number(room.saturating_sub(1).max(room.min(2)) as f64)),
                    _ if slides || says(label(self.items, source), TAPS) => {
                        self.set_small(source, 5)
                    }
                    _ if !reading.indexing.contains(&counter) && step(found) == 1 => {
                        self.set_small(source, 5)
                    }
                    _ if is_serial
                        && self.sides == 0
                        && self.loops == 0
                        && loops.iter().all(|other| {
                            other.0.extents.iter().all(|&extent| extent == source)
                        }) =>
                    {
                        self.sides = 1;
                        self.set(source, self.shape.side(0));
                    }
                    _ => {
                        self.loops += 1;
                        self.set(source, Sum::number(looped as f64));
                    }
                }
            }
        }
        for limit in limits.iter().filter(|limit| is_local(limit) && !limit.is_equality) {
            let threads =
                self.evaluate(entry, &limit.varying, &[]).map_or(1.0, |bound| bound.value() + 1.0);
            let spare = if self.shape.family == Family::Odd && threads > 8.0 { 3.0 } else { 0.0 };
            let open: Vec<_> =
                limit.extents.iter().filter(|&&extent| self.is_integer(extent)).collect();
            for &source in open {
                let known = if let Source::Length(item) = source {
                    self.written_length(item)
                } else {
                    None
                };
                self.set(source, known.unwrap_or(Sum::number(threads - spare)));
            }
        }
    }

    fn is_indexed_by_id(&self, entry: usize, item: usize) -> bool {
        let reading = &self.readings[entry];
        let own = reading
            .flow
            .touches
            .iter()
            .filter(|touch| reading.uses.get(&touch.place).is_some_and(|used| used.0 == item));
        reading
            .upstream(own.flat_map(|touch| touch.position.clone()))
            .into_iter()
            .any(|node| reading.axis(node).is_some())
    }

    pub fn next_looped(&mut self) -> Sum {
        self.loops += 1;
        Sum::number(self.shape.looped(1, self.loops - 1) as f64)
    }
}
