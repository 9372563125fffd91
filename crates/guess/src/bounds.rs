//! The greatest value of an index, as arithmetic over the workload's sizes.

use std::collections::BTreeMap;

use shader_bench_shader::flow::{Node, NodeId, Operation};

use crate::items::Source;
use crate::poly::Sum;
use crate::reading::{Reading, Terms};

/// The nodes that one question may visit.
const FUEL: u32 = 400;

/// How much is dispatched along one axis.
#[derive(Clone)]
pub(crate) struct Launch {
    pub threads: Sum,
    pub groups: Sum,
    /// Whether a build with another workgroup size needs as many groups, not as many threads.
    pub by_group: bool,
}

pub(crate) struct Bounds<'a> {
    reading: &'a Reading<'a>,
    /// The value of each setting and extent, and the greatest value of integer data.
    values: &'a BTreeMap<Source, Sum>,
    launch: &'a [Launch],
    conditions: Vec<(NodeId, bool)>,
    visiting: Vec<NodeId>,
    fuel: u32,
}

fn extreme(sums: impl IntoIterator<Item = Sum>, is_upper: bool) -> Option<Sum> {
    sums.into_iter().reduce(|a, b| if (b.value() > a.value()) == is_upper { b } else { a })
}

impl<'a> Bounds<'a> {
    pub fn new(
        reading: &'a Reading<'a>,
        values: &'a BTreeMap<Source, Sum>,
        launch: &'a [Launch],
        conditions: &[(NodeId, bool)],
    ) -> Self {
        let conditions = conditions.to_vec();
        Self { reading, values, launch, conditions, visiting: Vec::new(), fuel: FUEL }
    }

    pub fn greatest(mut self, node: NodeId) -> Option<Sum> {
        self.bound(node, true)
    }

    pub fn greatest_of(mut self, terms: &Terms) -> Option<Sum> {
        self.of_terms(terms, true)
    }

    fn of_terms(&mut self, terms: &Terms, is_upper: bool) -> Option<Sum> {
        terms.terms().try_fold(Sum::number(0.0), |sum, (factors, by)| {
            let product = factors.iter().try_fold(Sum::number(by), |product, &factor| {
                Some(product.times(&self.bound(factor, is_upper == (by > 0.0))?))
            });
            Some(sum.plus(&product?))
        })
    }

    /// Where nothing else is known, a value is taken not to be negative.
    fn bound(&mut self, node: NodeId, is_upper: bool) -> Option<Sum> {
        let is_fixed = self.reading.is_fixed[node];
        let unknown = (!is_upper && !is_fixed).then(|| Sum::number(0.0));
        if self.fuel == 0 || self.visiting.contains(&node) {
            return unknown;
        }
        self.fuel -= 1;
        self.visiting.push(node);
        let mut found = Vec::from_iter(self.computed(node, is_upper));
        if is_upper && !is_fixed {
            for fact in self.reading.facts(&self.conditions) {
                let terms = &self.reading.terms;
                let (varying, gap) = self.reading.split(&terms[node].minus(&terms[fact.below]));
                if varying.0.is_empty()
                    && let Some(above) = self.bound(fact.above, true)
                    && let Some(gap) = self.of_terms(&gap, true)
                {
                    found.push(above.plus(&gap).shifted(-f64::from(fact.is_strict)));
                }
            }
        }
        self.visiting.pop();
        let is_short = |sum: &Sum| sum.0.len() <= 12 && sum.to_string().len() < 200;
        extreme(found.into_iter().filter(is_short), false).or(unknown)
    }

    fn computed(&mut self, node: NodeId, is_upper: bool) -> Option<Sum> {
        let reading = self.reading;
        let last = |count: Sum| is_upper.then(|| count.shifted(-1.0));
        if let Some(source) = reading.sources[node] {
            let is_known = is_upper || !matches!(source, Source::Data(..));
            return self.values.get(&source).filter(|_| is_known).cloned();
        }
        match reading.flow.nodes[node] {
            Node::Constant(_) => {
                reading.flow.constant(node).filter(|value| value.is_finite()).map(Sum::number)
            }
            Node::Thread(axis) => {
                let (Launch { threads, groups, .. }, size) =
                    (self.launch.get(axis)?, reading.size[axis]);
                let is_whole = threads.value() % f64::from(size) == 0.0;
                last(if is_whole { threads.clone() } else { groups.scaled(size.into()) })
            }
            Node::Local(axis) => last(Sum::number(reading.size[axis].into())),
            Node::Group(axis) => last(self.launch.get(axis)?.groups.clone()),
            Node::Groups(axis) => Some(self.launch.get(axis)?.groups.clone()),
            Node::AtomicResult => last(
                self.launch.iter().fold(Sum::number(1.0), |all, axis| all.times(&axis.threads)),
            ),
            Node::Merge(ref from) => self.widest(from, is_upper),
            Node::Counter { start, next } => {
                let falls = match reading.step(node) {
                    Some(step) => step.0.values().all(|by| *by < 0.0),
                    None => matches!(reading.flow.nodes[next], Node::Apply(Operation::Divide, _)),
                };
                if falls == is_upper { self.bound(start, is_upper) } else { None }
            }
            Node::Apply(operation, ref from) => self.applied(operation, from, is_upper),
            _ => None,
        }
    }

    fn widest(&mut self, nodes: &[NodeId], is_upper: bool) -> Option<Sum> {
        let all: Option<Vec<_>> = nodes.iter().map(|&node| self.bound(node, is_upper)).collect();
        extreme(all?, is_upper)
    }

    fn narrowest(&mut self, nodes: &[NodeId], is_upper: bool) -> Option<Sum> {
        extreme(nodes.iter().filter_map(|&node| self.bound(node, is_upper)), !is_upper)
    }

    fn power_of_two(&mut self, bits: NodeId, is_upper: bool) -> Option<Sum> {
        let bits = self.bound(bits, is_upper)?;
        let value = bits.value().exp2();
        Some(
            bits.constant()
                .map_or(Sum::arithmetic(format!("2 ^ ({bits})"), value), |_| Sum::number(value)),
        )
    }

    fn applied(&mut self, operation: Operation, from: &[NodeId], is_upper: bool) -> Option<Sum> {
        use Operation::*;
        let is_negative = |node| self.reading.flow.constant(node).is_some_and(|value| value < 0.0);
        match (operation, from) {
            (Add, &[a, b]) => Some(self.bound(a, is_upper)?.plus(&self.bound(b, is_upper)?)),
            (Or | Xor, &[a, b]) if is_upper => {
                Some(self.bound(a, true)?.plus(&self.bound(b, true)?))
            }
            (Subtract, &[a, b]) => Some(self.bound(a, is_upper)?.minus(&self.bound(b, !is_upper)?)),
            (Multiply, &[a, b]) => {
                let is_upper = is_upper != (is_negative(a) || is_negative(b));
                Some(self.bound(a, is_upper)?.times(&self.bound(b, is_upper)?))
            }
            (ShiftLeft, &[a, bits]) => {
                Some(self.bound(a, is_upper)?.times(&self.power_of_two(bits, is_upper)?))
            }
            (ShiftRight, &[a, bits]) => {
                Some(self.bound(a, is_upper)?.floor_div(&self.power_of_two(bits, !is_upper)?))
            }
            (Divide, &[a, b]) => {
                let divisor = self.bound(b, !is_upper).filter(|bound| bound.value() >= 1.0);
                Some(self.bound(a, is_upper)?.floor_div(&divisor.unwrap_or(Sum::number(1.0))))
            }
            (Remainder, &[a, b]) if is_upper => {
                let modulus = self.bound(b, true)?.shifted(-1.0);
                extreme([Some(modulus), self.bound(a, true)].into_iter().flatten(), false)
            }
            (And, _) if is_upper => {
                let sides: Vec<_> =
                    from.iter().copied().filter(|&node| !is_negative(node)).collect();
                self.narrowest(&sides, true)
            }
            (Min | Max, _) if (operation == Min) == is_upper => self.narrowest(from, is_upper),
            (Min | Max, _) => self.widest(from, is_upper),
            (Truncate, &[a]) => self.bound(a, is_upper),
            (Select, &[condition, yes, no]) => {
                let arms = [(true, yes), (false, no)].map(|(holds, arm)| {
                    self.conditions.push((condition, holds));
                    let bound = self.bound(arm, is_upper);
                    self.conditions.pop();
                    bound
                });
                extreme(arms.into_iter().collect::<Option<Vec<_>>>()?, is_upper)
            }
            _ => None,
        }
    }
}
