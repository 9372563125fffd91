//! Computes all of a graph at once on random values, whether or not any input could give them.
//!
//! This is random interpretation, after Gulwani and Necula. What comes round a loop or out of a branch
//! is drawn anew, and so is each place in memory. Two builds draw the same values at the same places.

use std::collections::{HashMap, HashSet};

use shader_bench_inspect::rehearsal::{Invocations, gives_floats, reads_floats};
use shader_bench_spirv::alu::{Alu, float_bits};
use shader_bench_spirv::graph::{BlockId, Cell, Class, Graph, Kind, Node, NodeId, PerNode, Port};

use super::dataflow::key;
use super::fingerprints::label;

/// As many as a mask has bits.
pub(super) const DRAWS: usize = u128::BITS as usize;
pub(super) type Values = [u64; DRAWS];

/// A value that leaves the arithmetic.
pub(super) struct Sink {
    pub value: NodeId,
    pub block: BlockId,
    /// The variable that it is given to, where two ways meet.
    pub phi: Option<NodeId>,
    /// Whether it says which data an invocation works on, or in what order. Right builds differ in that.
    pub is_a_schedule: bool,
}

/// The widths of the drawn values that are read as floats, and those that are read as booleans, by
/// their names.
#[derive(Default)]
pub(super) struct Types {
    floats: HashMap<u64, u8>,
    booleans: HashSet<u64>,
}

/// A graph, cut where its values are drawn.
pub(super) struct Outline<'a> {
    graph: &'a Graph,
    /// For each value that is drawn, a name that the other build has for it too.
    names: PerNode<Option<u64>>,
    /// Equal in builds that differ only in their arithmetic.
    pub skeleton: Vec<u64>,
}

fn is_setting(graph: &Graph, node: &Node) -> bool {
    matches!(node.kind, Kind::Load(cell) if graph.spaces[cell.space].class == Class::Constant)
}

/// The operands that a node hands on as they are.
fn handed_on(node: &Node) -> &[NodeId] {
    match node.kind {
        Kind::Compute(operation) if operation.alu == Alu::Select => &node.operands[1..],
        Kind::Compute(operation) if matches!(operation.alu, Alu::Approximately | Alu::Guessed) => {
            &node.operands[..1]
        }
        _ => &[],
    }
}

impl<'a> Outline<'a> {
    pub fn new(graph: &'a Graph) -> Self {
        let mut names = graph.nodes.map(|_| None);
        let mut skeleton = Vec::new();
        let mut built_ins = Vec::new();
        for (id, node) in graph.nodes.iter() {
            let own = label(graph, node.kind);
            names[id] = match node.kind {
                Kind::Constant(_) | Kind::Compute(_) | Kind::Operands(_) => None,
                Kind::Check { .. } | Kind::Derivative | Kind::Nothing => None,
                Kind::Input(Port::BuiltIn(..)) => {
                    built_ins.push(own);
                    Some(own)
                }
                Kind::Input(_) | Kind::Length { .. } | Kind::Extent { .. } => Some(own),
                Kind::Unset { bits, .. } => Some(bits.into()),
                Kind::Texture { is_store: false, .. } => None,
                Kind::Load(_) | Kind::Texel { .. } => Some(own),
                _ => {
                    skeleton.push(own);
                    Some(skeleton.len() as u64)
                }
            };
        }
        built_ins.sort_unstable();
        skeleton.extend(built_ins);
        skeleton.extend(graph.blocks.iter().flat_map(|block| &block.edges).map(|edge| {
            key((edge.to, Vec::from_iter(edge.moves.iter().map(|&(phi, _)| names[phi]))))
        }));
        Self { graph, names, skeleton }
    }

    /// For each node, its width if something shows that it is a float.
    pub fn float_widths(&self) -> PerNode<Option<u8>> {
        let graph = self.graph;
        let mut widths = graph.nodes.map(|_| None);
        let mut alike = Vec::new();
        for (id, node) in graph.nodes.iter() {
            let Kind::Compute(operation) = node.kind else { continue };
            widths[id] = gives_floats(operation.alu).then_some(operation.to);
            let read = if operation.alu == Alu::Nearest { 1 } else { 2 };
            for &operand in node.operands[..read].iter().filter(|_| reads_floats(operation.alu)) {
                widths[operand] = Some(operation.bits);
            }
            alike.extend(handed_on(node).iter().map(|&operand| (id, operand)));
        }
        alike.extend(graph.blocks.iter().flat_map(|own| &own.edges).flat_map(|edge| &edge.moves));
        // These may be shared between types.
        alike.retain(|&(_, own)| {
            !matches!(graph.node(own).kind, Kind::Constant(_) | Kind::Unset { .. })
        });
        for &(a, b) in alike.iter().chain(alike.iter().rev()) {
            let width = widths[a].or(widths[b]);
            (widths[a], widths[b]) = (width, width);
        }
        widths
    }

    pub fn add_types(&self, types: &mut Types) {
        let widths = self.float_widths();
        let floats = self.names.iter().filter_map(|(id, name)| name.zip(widths[id]));
        types.floats.extend(floats);
        let conditions = self.graph.blocks.iter().filter_map(|block| Some(block.condition?.0));
        let tested = self.graph.nodes.iter().flat_map(|(_, node)| match node.kind {
            Kind::Compute(operation) if operation.alu == Alu::Select => &node.operands[..1],
            Kind::Compute(operation) if operation.bits == 1 => &node.operands[..2],
            _ => &[],
        });
        types.booleans.extend(conditions.chain(tested.copied()).filter_map(|id| self.names[id]));
    }

    /// Stands for the place in memory that a node reads. Stores have no part in it, since right builds
    /// order them otherwise among loads of other places.
    fn place(&self, node: &Node, value: impl Fn(NodeId) -> u64) -> Option<u64> {
        let [address, _, access] = node.operands;
        match node.kind {
            Kind::Load(cell) => {
                let variable = label(self.graph, Kind::Load(Cell { offset: 0, ..cell }));
                let address = value(address).wrapping_add(cell.offset);
                Some(key((variable, address)))
            }
            Kind::Texel { .. } => {
                let lookup = self.graph.lookups.get(&access)?;
                let rest = [lookup.level, lookup.reference.unwrap_or_default()];
                let operands = lookup.coordinates.iter().chain(&lookup.offset).chain(&rest);
                let operands = Vec::from_iter(operands.map(|&own| coarse(value(own))));
                Some(key((label(self.graph, node.kind), operands)))
            }
            _ => None,
        }
    }

    /// `invocations` are those of a compute shader. Each round has other draws.
    pub fn run(
        &self,
        types: &Types,
        invocations: Option<&Invocations>,
        round: usize,
    ) -> PerNode<Values> {
        let mut values = self.graph.nodes.map(|_| [0; DRAWS]);
        for (id, node) in self.graph.nodes.iter() {
            let [a, b, c] = node.operands.map(|operand| &values[operand]);
            values[id] = match (node.kind, self.names[id]) {
                (Kind::Constant(bits), _) => [bits; DRAWS],
                (Kind::Compute(operation), _) => operation.on_lanes(a, b, c),
                (_, Some(name)) => std::array::from_fn(|draw| {
                    if let (Kind::Input(port), Some(invocations)) = (node.kind, invocations)
                        && let Some(bits) = invocations.input(port, key(round * DRAWS + draw))
                    {
                        return bits;
                    }
                    let place = self.place(node, |operand| values[operand][draw]);
                    let bits = key((place.unwrap_or(name), round * DRAWS + draw));
                    // Right code may count on the sign of a setting, a position or what it has computed.
                    let is_datum = !is_setting(self.graph, node)
                        && matches!(
                            node.kind,
                            Kind::Load(_) | Kind::Texel { .. } | Kind::Input(Port::Location { .. })
                        );
                    match node.kind {
                        // A byte is seldom an index, and its sign is easily got wrong.
                        Kind::Load(Cell { bytes: 1, .. }) if is_datum && draw % 2 == 1 => {
                            bits & 0xff
                        }
                        _ => drawn(types, name, bits, draw, is_datum),
                    }
                }),
                _ => continue,
            };
        }
        values
    }

    /// For each block, the draws that pass the tests which lead straight to it, of those that `counts`.
    pub fn masks(&self, values: &PerNode<Values>, counts: impl Fn(NodeId) -> bool) -> Vec<u128> {
        let blocks = &self.graph.blocks;
        let mut ways_in = vec![0; blocks.len()];
        blocks.iter().flat_map(|block| &block.edges).for_each(|edge| ways_in[edge.to] += 1);
        let mut masks = vec![u128::MAX; blocks.len()];
        for (id, block) in blocks.iter().enumerate().skip(1) {
            let above = &blocks[block.dominator];
            let way = above.edges.iter().position(|edge| edge.to == id);
            let is_tested = ways_in[id] == 1 && !block.follows_loop;
            masks[id] = masks[block.dominator];
            if let Some(((condition, _), way)) = above.condition.zip(way).filter(|_| is_tested)
                && counts(condition)
            {
                masks[id] &= mask_of(|draw| (values[condition][draw] != 0) == (way == 0));
            }
        }
        // Nor does a draw count in which an index lies outside an array of a fixed length.
        let mut strays = 0;
        for (_, &Node { kind, operands: [index, length, _], block, .. }) in self.graph.nodes.iter()
        {
            if let (Kind::Check { .. }, Some(length)) = (kind, self.graph.as_constant(length)) {
                strays |= masks[block] & mask_of(|draw| values[index][draw] >= length);
            }
        }
        masks.into_iter().map(|mask| mask & !strays).collect()
    }

    /// In an order that builds with one skeleton share.
    pub fn sinks(&self) -> Vec<Sink> {
        let graph = self.graph;
        let mut sinks = Vec::new();
        for (_, node) in graph.nodes.iter() {
            let [a, b, _] = node.operands;
            let (places, data) = match node.kind {
                Kind::Texture { is_store: true, .. } => (vec![a, b], stored_channels(graph, node)),
                Kind::Store(_) | Kind::Atomic(..) => (vec![a], vec![b]),
                Kind::Across(_) => (vec![b], vec![a]),
                Kind::Output(_) => (Vec::new(), vec![a]),
                _ => continue,
            };
            let block = node.block;
            let sink = |is_a_schedule| move |value| Sink { value, block, phi: None, is_a_schedule };
            sinks.extend(places.into_iter().map(sink(true)));
            sinks.extend(data.into_iter().map(sink(false)));
        }
        let widths = self.float_widths();
        for (block, own) in graph.blocks.iter().enumerate() {
            let branch = |(value, _)| Sink { value, block, phi: None, is_a_schedule: false };
            sinks.extend(own.condition.map(branch));
            for edge in &own.edges {
                sinks.extend(edge.moves.iter().map(|&(phi, value)| Sink {
                    value,
                    block,
                    phi: Some(phi),
                    is_a_schedule: graph.is_loop_header(edge.to) && widths[phi].is_none(),
                }));
            }
        }
        sinks
    }
}

fn mask_of(holds: impl Fn(usize) -> bool) -> u128 {
    (0..DRAWS).filter(|&draw| holds(draw)).map(|draw| 1 << draw).sum()
}

/// A float without the digits that rounding may change. A small integer stays as it is.
fn coarse(bits: u64) -> u64 {
    if bits < 1 << 23 { bits } else { (bits + (1 << 15)) & !0xffff }
}

/// Those that a store to a texture keeps in its third operand.
fn stored_channels(graph: &Graph, store: &Node) -> Vec<NodeId> {
    let kept = |&node: &NodeId| graph.as_result_of(Alu::Keep, node);
    let links = std::iter::successors(kept(&store.operands[2]), |[earlier, ..]| kept(earlier));
    links.map(|[_, channel, _]| channel).collect()
}

/// Integers in data are small enough to pick a vector's component, and so are half of the others. Half
/// of the floats in data may be negative.
fn drawn(types: &Types, name: u64, bits: u64, draw: usize, is_datum: bool) -> u64 {
    let unit = (bits >> 11) as f64 / (1_u64 << 53) as f64;
    match types.floats.get(&name) {
        Some(&width) if is_datum && draw % 2 == 1 => float_bits(4.0 * unit - 2.0, width),
        Some(&width) => {
            float_bits((0.05 + unit) * if draw.is_multiple_of(4) { 8.0 } else { 1.0 }, width)
        }
        None if types.booleans.contains(&name) => bits & 1,
        None => bits % if is_datum || draw % 8 < 4 { 4 } else { 200 },
    }
}
