//! What the code holds its threads and its loops against, and so how it must be dispatched.

use std::collections::BTreeSet;

use shader_bench_shader::flow::{Effect, Node, NodeId, Operation};

use crate::items::Source;
use crate::poly::gcd;
use crate::reading::{Reading, Terms};

/// An id that is multiplied by this much only continues another axis.
const FOLDED: f64 = 4096.0;
const MAX_LIMITS: usize = 256;

/// A comparison, as `varying < fixed`.
pub(crate) struct Limit {
    pub varying: Terms,
    pub fixed: Terms,
    /// The settings, lengths and sides that raise `fixed`.
    pub extents: Vec<Source>,
    /// How many writes happen only below it, and how many only above.
    pub guarded: usize,
    pub skipped: usize,
    pub is_equality: bool,
}

/// How the threads of one axis cover an extent.
#[derive(Clone)]
pub(crate) struct Pace {
    pub axis: usize,
    /// Whether `step` is for each workgroup, and not for each thread.
    pub by_group: bool,
    pub step: Terms,
    /// Whether a loop strides on by the size of the dispatch.
    pub strides: bool,
}

impl Reading<'_> {
    pub fn limits(&self) -> Vec<Limit> {
        let facts: Vec<_> = self.writes().map(|touch| self.facts(&touch.conditions)).collect();
        let count = |below, above| {
            facts
                .iter()
                .filter(|facts| facts.iter().any(|fact| (fact.below, fact.above) == (below, above)))
                .count()
        };
        let limit = |operation, sides: &[NodeId]| {
            let sign = |terms: &Terms| {
                let (varying, fixed) = self.split(terms);
                let first = *varying.0.values().next()? > 0.0;
                let is_mixed = varying.0.values().any(|by| (*by > 0.0) != first);
                let setting = fixed.0.iter().find(|term| is_mixed && !term.0.is_empty());
                Some(setting.map_or(first, |term| *term.1 < 0.0))
            };
            let mut a = sides[0];
            let mut b = sides[1];
            if !sign(&self.terms[a].minus(&self.terms[b]))? {
                (a, b) = (b, a);
            }
            let (mut varying, fixed) = self.split(&self.terms[a].minus(&self.terms[b]));
            let mut fixed = fixed.scaled(-1.0);
            if operation == Operation::Less && a != sides[0] {
                fixed = fixed.shifted(1.0);
            }
            while let Some(&atom) = varying.only_atom()
                && let Node::Apply(Operation::Divide, from) = &self.flow.nodes[atom]
                && self.is_fixed[from[1]]
                && fixed.constant().is_none()
                && fixed.0.len() <= 4
            {
                (varying, fixed) =
                    (self.split(&self.terms[from[0]]).0, fixed.times(&self.terms[from[1]]));
            }
            let raising = fixed.keeping(|_, coefficient| coefficient > 0.0);
            Some(Limit {
                extents: self.sources_of(raising.atoms().copied()),
                guarded: count(a, b),
                // What follows a loop is past its limit, and is not skipped.
                skipped: if self.counter_in(&varying).is_some() { 0 } else { count(b, a) },
                is_equality: operation == Operation::Equal,
                varying,
                fixed,
            })
        };
        let operations = [Operation::Less, Operation::Min, Operation::Equal].into_iter();
        let pairs = operations.flat_map(|operation| {
            self.applied(operation).map(move |(_, sides)| (operation, sides))
        });
        pairs.filter_map(|(operation, sides)| limit(operation, sides)).take(MAX_LIMITS).collect()
    }

    fn follows_dispatch(&self, terms: &Terms) -> bool {
        let nodes = self.upstream(terms.atoms().copied());
        nodes.into_iter().any(|node| matches!(self.flow.nodes[node], Node::Groups(_)))
    }

    /// With the counter of a loop that strides by the dispatch put back to its start.
    fn unstrided(&self, varying: &Terms) -> Option<Terms> {
        varying.atoms().find_map(|&atom| {
            let Node::Counter { start, .. } = self.flow.nodes[atom] else { return None };
            self.follows_dispatch(&self.step(atom)?)
                .then(|| varying.cofactor(&atom).times(&self.terms[start]))
        })
    }

    fn is_fold(&self, step: &Terms) -> bool {
        step.constant().is_some_and(|step| step >= FOLDED) || self.follows_dispatch(step)
    }

    /// The pace of each id in a sum.
    pub fn paces(&self, varying: &Terms) -> Vec<Pace> {
        let start = self.unstrided(varying);
        let terms = start.as_ref().unwrap_or(varying);
        let pace = |&atom: &NodeId| {
            let by_group = matches!(self.flow.nodes[atom], Node::Group(_));
            let step = terms.cofactor(&atom);
            let is_even = step.atoms().all(|&atom| self.is_fixed[atom])
                && step.0.values().all(|coefficient| *coefficient > 0.0);
            is_even.then_some(Pace {
                axis: self.axis(atom)?,
                by_group,
                step,
                strides: start.is_some(),
            })
        };
        BTreeSet::from_iter(terms.atoms()).into_iter().filter_map(pace).collect()
    }

    /// The one axis that a limit cuts off, and the axes that are folded into it.
    pub fn driven(&self, limit: &Limit) -> Option<(Pace, Vec<usize>)> {
        let mut paces = self.paces(&limit.varying);
        paces.sort_by_key(|pace| self.is_fold(&pace.step));
        let (first, rest) = paces.split_first()?;
        let is_ahead = limit.varying.0.values().all(|coefficient| *coefficient > 0.0);
        (is_ahead && rest.iter().all(|pace| self.is_fold(&pace.step)))
            .then(|| (first.clone(), rest.iter().map(|pace| pace.axis).collect()))
    }

    pub fn counter(&self, limit: &Limit) -> Option<NodeId> {
        self.counter_in(&limit.varying)
    }

    fn counter_in(&self, terms: &Terms) -> Option<NodeId> {
        let mut atoms = terms.atoms().copied();
        atoms.find(|&atom| matches!(self.flow.nodes[atom], Node::Counter { .. }))
    }

    /// Whether a loop visits the elements that the threads own, as in an n-body sum.
    pub fn pairs_all(&self, limit: &Limit) -> bool {
        let places = |is_index: &dyn Fn(NodeId) -> bool| -> BTreeSet<_> {
            let touches = self.flow.touches.iter().filter(|touch| {
matches!(touch.position[..], [index] if self.terms[index].only_atom().is_some_and(|&atom| is_index(atom)))
});
            touches.map(|touch| touch.place).collect()
        };
        let visited = places(&|node| Some(node) == self.counter(limit));
        !visited.is_disjoint(&places(&|node| self.axis(node) == Some(0)))
    }

    /// How many extents are multiplied together.
    pub fn degree(&self, terms: &Terms) -> usize {
        let of_atom = |&atom: &NodeId| match &self.flow.nodes[atom] {
            Node::Apply(Operation::Divide, from) => {
                self.terms[from[0]].0.keys().map(Vec::len).max().unwrap_or(0)
            }
            _ => 1,
        };
        terms.0.keys().map(|factors| factors.iter().map(of_atom).sum()).max().unwrap_or(0)
    }

    /// What an extent is divided by before it is compared.
    pub fn divisor(&self, limit: &Limit) -> u64 {
        let divisor = |node| match &self.flow.nodes[node] {
            Node::Apply(Operation::Divide, from) => self.flow.constant(from[1]),
            _ => None,
        };
        let nodes = self.upstream(limit.fixed.atoms().copied());
        nodes.into_iter().filter_map(divisor).fold(1.0, f64::max) as u64
    }

    /// The least distance between two values that a sum takes, as far as it can be told.
    pub fn grain(&self, varying: &Terms) -> u64 {
        let of_atom = |&atom: &NodeId| match self.flow.nodes[atom] {
            Node::Counter { start, .. } => {
                let step = self.step(atom).and_then(|step| step.constant()).unwrap_or(0.0);
                let start =
                    self.terms[start].0.values().map(|coefficient| coefficient.abs() as u64);
                start.fold(step.abs() as u64, gcd).max(1)
            }
            _ => 1,
        };
        let of_term = |(factors, by): (&Vec<NodeId>, &f64)| {
            factors.iter().map(of_atom).fold(by.abs() as u64, u64::saturating_mul)
        };
        varying.0.iter().map(of_term).fold(0, gcd).max(1)
    }

    pub fn uses_axis(&self, axis: usize) -> bool {
        // The flow of code that could not be followed is empty.
        if self.flow.nodes.is_empty() || !self.is_compute {
            return axis == 0 || self.size[axis] > 1 || (axis == 1 && !self.is_compute);
        }
        let loads = self.flow.nodes.iter().flat_map(|node| match node {
            Node::Load { indexes, .. } => &indexes[..],
            _ => &[],
        });
        let sampled = self.upstream(loads.map(|load| load.0));
        self.live.union(&sampled).any(|&node| self.axis(node) == Some(axis))
    }

    /// Whether a thread past the end of an axis would write all the same.
    pub fn writes_unguarded(&self, axis: usize) -> bool {
        let follows = |nodes: Vec<NodeId>| {
            let mut nodes = self.upstream(nodes).into_iter();
            nodes.any(|node| {
                [Node::Thread(axis), Node::Group(axis)].contains(&self.flow.nodes[node])
            })
        };
        let is_own = |&index: &NodeId| {
            let atoms = self.terms[index].atoms().map(|&atom| &self.flow.nodes[atom]);
            atoms.into_iter().any(|atom| *atom == Node::Thread(axis))
        };
        self.writes().filter(|touch| touch.effect == Effect::Write).any(|touch| {
            let limited = self.facts(&touch.conditions).iter().map(|fact| fact.below).collect();
            touch.indexes.iter().any(is_own) && !follows(limited)
        })
    }

    /// Whether the code masks, flips or halves with an extent, as only a power of two allows.
    pub fn needs_powers_of_two(&self, extents: &[Source]) -> bool {
        let has_extent = |node: NodeId| {
            self.is_fixed[node]
                && self.sources_of([node]).iter().any(|source| extents.contains(source))
        };
        let in_index = |operation| {
            self.applied(operation).filter(|applied| self.indexing.contains(&applied.0))
        };
        let is_scaled = |(id, node): (NodeId, &Node)| match *node {
            Node::Counter { start, next } if self.indexing.contains(&id) => {
                has_extent(start)
                    && matches!(self.flow.nodes[next], Node::Apply(Operation::Divide, _))
            }
            _ => false,
        };
        let is_mask =
            |&node: &NodeId| has_extent(node) && self.terms[node].0.get(&vec![]) == Some(&-1.0);
        let is_id = |&node: &NodeId| {
            self.terms[node].only_atom().is_some_and(|&atom| self.axis(atom).is_some())
        };
        let flips = |sides: &[NodeId]| {
            sides.iter().any(is_id) && sides.iter().all(|&side| self.flow.constant(side).is_none())
        };
        in_index(Operation::And).any(|(_, sides)| sides.iter().any(is_mask))
            || in_index(Operation::Xor).any(|(_, sides)| flips(sides))
            || self.flow.nodes.iter().enumerate().any(is_scaled)
    }
}
