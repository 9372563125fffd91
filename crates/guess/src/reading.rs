//! Questions about one entry point's flow: where a value comes from, and what it is held against.

use std::collections::{BTreeSet, HashMap};

use shader_bench_shader::flow::{Effect, Flow, Node, NodeId, Operation, Touch};
use shader_bench_shader::{Program, Stage};

use crate::items::{Item, Source, Uses};
use crate::poly::Poly;

/// Longer arithmetic is no index, and is not multiplied out.
const MAX_TERMS: usize = 16;
const MAX_FACTORS: usize = 6;

pub(crate) type Terms = Poly<NodeId>;

/// `below < above`, or `<=` if not `is_strict`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Fact {
    pub below: NodeId,
    pub above: NodeId,
    pub is_strict: bool,
}

pub(crate) struct Reading<'a> {
    pub flow: &'a Flow,
    pub uses: &'a Uses,
    pub is_compute: bool,
    pub is_vertex: bool,
    pub size: [u32; 3],
    /// The next three have an entry for each node.
    pub sources: Vec<Option<Source>>,
    pub terms: Vec<Terms>,
    /// Whether it is the same in every thread and at every turn of a loop.
    pub is_fixed: Vec<bool>,
    /// The nodes that reach a buffer, a texture or a branch.
    pub live: BTreeSet<NodeId>,
    /// Those that reach an index, and those that reach a loop's exit.
    pub indexing: BTreeSet<NodeId>,
    pub looping: BTreeSet<NodeId>,
}

impl<'a> Reading<'a> {
    pub fn new(program: &Program, flow: &'a Flow, uses: &'a Uses, items: &[Item]) -> Self {
        let (terms, is_fixed, live, indexing, looping) = Default::default();
        let mut reading = Self {
            is_compute: program.stage == Stage::Compute,
            is_vertex: program.stage == Stage::Vertex,
            size: program.artifact.code.workgroup_size.unwrap_or([1; 3]),
            sources: flow.nodes.iter().map(|node| source(node, flow, uses, items)).collect(),
            flow,
            uses,
            terms,
            is_fixed,
            live,
            indexing,
            looping,
        };
        for (id, node) in flow.nodes.iter().enumerate() {
            let is_fixed = match node {
                Node::Constant(_) | Node::Groups(_) => true,
                Node::Apply(_, from) | Node::Merge(from) => {
                    !from.is_empty()
                        && from.iter().all(|&operand| operand < id && reading.is_fixed[operand])
                }
                _ => !matches!(reading.sources[id], None | Some(Source::Data(..))),
            };
            reading.is_fixed.push(is_fixed);
            let is_short = |terms: &Terms| {
                terms.0.len() <= MAX_TERMS
                    && terms.0.keys().all(|factors| factors.len() <= MAX_FACTORS)
            };
            let terms = reading.multiplied_out(id).filter(is_short);
            reading.terms.push(terms.unwrap_or_else(|| Terms::atom(id)));
        }
        let all_of = |touch: &Touch| {
            let conditions = touch.conditions.iter().map(|condition| condition.0).collect();
            [conditions, touch.indexes.clone(), touch.values.clone()].concat()
        };
        let choices = reading.applied(Operation::Select).map(|applied| applied.1[0]);
        reading.live = reading.upstream(flow.touches.iter().flat_map(all_of).chain(choices));
        reading.indexing =
            reading.upstream(flow.touches.iter().flat_map(|touch| touch.position.clone()));
        reading.indexing.extend(reading.upstream(flow.fixed_indexes.iter().map(|index| index.0)));
        reading.looping = reading.upstream(flow.exits.iter().copied());
        reading
    }

    fn multiplied_out(&self, id: NodeId) -> Option<Terms> {
        let of = |node: &NodeId| self.terms.get(*node);
        Some(match &self.flow.nodes[id] {
            Node::Constant(_) => Terms::number(self.flow.constant(id)?),
            Node::Merge(from) if from.len() == 1 => of(&from[0])?.clone(),
            Node::Apply(operation, from) => match (operation, &from[..]) {
                (Operation::Add, [a, b]) => self.with_threads(of(a)?.plus(of(b)?)),
                (Operation::Subtract, [a, b]) => of(a)?.minus(of(b)?),
                (Operation::Multiply, [a, b]) => of(a)?.times(of(b)?),
                (Operation::Truncate, [a]) => of(a)?.clone(),
                (Operation::Max, [a, b]) if self.flow.constant(*b) == Some(0.0) => of(a)?.clone(),
                _ => return None,
            },
            _ => return None,
        })
    }

    /// A workgroup's id times its size, plus the local id, is the global id.
    fn with_threads(&self, mut terms: Terms) -> Terms {
        for axis in 0..3 {
            let ids = [Node::Group(axis), Node::Local(axis), Node::Thread(axis)];
            let [Some(group), Some(local), Some(thread)] = ids.map(|id| self.flow.find(&id)) else {
                continue;
            };
            let pace = terms.cofactor(&local);
            let size = self.size[axis].into();
            if terms.cofactor(&group) == pace.scaled(size) {
                let parts = Terms::atom(group).scaled(size).plus(&Terms::atom(local));
                terms = terms.plus(&pace.times(&Terms::atom(thread).minus(&parts)));
            }
        }
        terms
    }

    /// These nodes and all that they are computed from. A load's index is not part of its value.
    pub fn upstream(&self, roots: impl IntoIterator<Item = NodeId>) -> BTreeSet<NodeId> {
        let mut pending = Vec::from_iter(roots);
        let mut seen = BTreeSet::new();
        while let Some(node) = pending.pop() {
            match &self.flow.nodes[node] {
                _ if !seen.insert(node) => {}
                // The condition picks a value, and does not make it.
                Node::Apply(Operation::Select, from) if self.is_number(from) => {
                    pending.extend(&from[1..]);
                }
                Node::Apply(_, from) | Node::Merge(from) => pending.extend(from),
                Node::Counter { start, next } => pending.extend([start, next]),
                _ => {}
            }
        }
        seen
    }

    fn is_number(&self, selection: &[NodeId]) -> bool {
        use Operation::{Equal, Less, Not};
        let is_test =
            |&node: &NodeId| matches!(self.flow.nodes[node], Node::Apply(Less | Equal | Not, _));
        !selection[1..].iter().any(is_test)
    }

    pub fn sources_of(&self, roots: impl IntoIterator<Item = NodeId>) -> Vec<Source> {
        let sources = self.upstream(roots).into_iter().filter_map(|node| self.sources[node]);
        BTreeSet::from_iter(sources).into_iter().collect()
    }

    /// The source of a node that is no more than that.
    pub fn plain(&self, node: NodeId) -> Option<Source> {
        self.sources[*self.terms[node].only_atom()?]
    }

    pub fn applied(&self, wanted: Operation) -> impl Iterator<Item = (NodeId, &'a [NodeId])> {
        self.flow.nodes.iter().enumerate().filter_map(move |(id, node)| match node {
            Node::Apply(operation, from) if *operation == wanted => Some((id, &from[..])),
            _ => None,
        })
    }

    /// The terms that differ between threads or turns, and the others.
    pub fn split(&self, terms: &Terms) -> (Terms, Terms) {
        let fixed = terms.keeping(|factors, _| factors.iter().all(|&factor| self.is_fixed[factor]));
        (terms.minus(&fixed), fixed)
    }

    /// What a loop adds to a counter at each turn, if it only adds.
    pub fn step(&self, counter: NodeId) -> Option<Terms> {
        let Node::Counter { next, .. } = self.flow.nodes[counter] else { return None };
        let (varying, step) = self.split(&self.terms[next].minus(&Terms::atom(counter)));
        varying.0.is_empty().then_some(step)
    }

    /// The axis of a global id or a workgroup's id.
    pub fn axis(&self, node: NodeId) -> Option<usize> {
        match self.flow.nodes[node] {
            Node::Thread(axis) | Node::Group(axis) => Some(axis),
            _ => None,
        }
    }

    pub fn writes(&self) -> impl Iterator<Item = &'a Touch> {
        self.flow.touches.iter().filter(|touch| touch.effect != Effect::Read)
    }

    /// The comparisons that hold where these conditions do.
    pub fn facts(&self, conditions: &[(NodeId, bool)]) -> Vec<Fact> {
        let mut known = HashMap::new();
        for &(node, holds) in conditions {
            self.assume(node, holds, &mut known, &mut 256);
        }
        let fact = |(node, holds): (NodeId, bool)| match &self.flow.nodes[node] {
            Node::Apply(Operation::Less, sides) => {
                let [below, above] = [!holds, holds].map(|is_second| sides[usize::from(is_second)]);
                Some(Fact { below, above, is_strict: holds })
            }
            _ => None,
        };
        BTreeSet::from_iter(known.into_iter().filter_map(fact)).into_iter().collect()
    }

    /// Adds what follows from a condition's value. False if it cannot have that value.
    fn assume(
        &self,
        node: NodeId,
        holds: bool,
        known: &mut HashMap<NodeId, bool>,
        fuel: &mut u32,
    ) -> bool {
        if let Some(value) = self.flow.constant(node) {
            return (value != 0.0) == holds;
        }
        if let Some(&before) = known.get(&node) {
            return before == holds;
        }
        known.insert(node, holds);
        *fuel = fuel.saturating_sub(1);
        let (operation, from) = match &self.flow.nodes[node] {
            Node::Apply(operation, from) if *fuel > 0 => (*operation, &from[..]),
            _ => return true,
        };
        match (operation, from, holds) {
            (Operation::Not, &[inner], _) => self.assume(inner, !holds, known, fuel),
            (Operation::And, _, true) | (Operation::Or, _, false) => {
                from.iter().all(|&operand| self.assume(operand, holds, known, fuel))
            }
            // This is how `&&` and `||` are compiled.
            (Operation::Select, &[condition, yes, no], _) => {
                let ways = [(true, yes), (false, no)].map(|(taken, arm)| {
                    let mut known = known.clone();
                    let is_possible = self.assume(condition, taken, &mut known, fuel)
                        && self.assume(arm, holds, &mut known, fuel);
                    is_possible.then_some(known)
                });
                match ways {
                    [Some(only), None] | [None, Some(only)] => *known = only,
                    [None, None] => return false,
                    _ => {}
                }
                true
            }
            _ => true,
        }
    }
}

fn source(node: &Node, flow: &Flow, uses: &Uses, items: &[Item]) -> Option<Source> {
    let item = |place| Some(uses.get(place)?.0);
    Some(match node {
        Node::Length(place) => Source::Length(item(place)?),
        Node::Side(place, axis) => Source::Side(item(place)?, *axis),
        Node::Load { place, offset, indexes } => {
            let item = item(place)?;
            let field = items[item].field_at(*offset);
            let byte = indexes.iter().try_fold(*offset, |byte, &(index, stride)| {
                byte.checked_add(stride.checked_mul(flow.constant(index)? as u64)?)
            });
            match byte
                .filter(|byte| items[item].settings.get(field).is_some_and(|b| b.contains(byte)))
            {
                Some(byte) => Source::Setting(item, byte),
                None => Source::Data(item, field),
            }
        }
        _ => return None,
    })
}
