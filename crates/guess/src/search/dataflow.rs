//! The graph that the interpreter runs, with where its values come from and where they go.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use shader_bench_inspect::rehearsal::Code;
use shader_bench_shader::Access;
use shader_bench_spirv::Site;
use shader_bench_spirv::alu::Alu;
use shader_bench_spirv::graph::{Class, Graph, Kind, Node, NodeId, PerNode, Port, Space, Update};
use shader_bench_workload::{Plan, Step};
use spirv::BuiltIn;

use super::problem::Template;
use crate::items::Source;

/// Of the nodes of one kind on one line, so many are told apart. Unrolled copies add nothing new.
const DISTINCT_IN_A_LINE: u32 = 8;
/// A load of a variable has the values of so many stores.
const MAX_STORES: usize = 16;
const VECTOR_BYTES: u64 = 16;
/// A slice ends after so many nodes.
const MAX_SLICE: usize = 4096;
/// One for each loop that may lie within another, and one more.
const ROUNDS_OF_ZEROS: usize = 5;

pub(super) struct Dataflow {
    pub code: Arc<Code>,
    /// For each space, the item that is bound to it.
    pub items: Vec<Option<usize>>,
    pub sources: PerNode<Option<Source>>,
    /// For the inputs of a fragment shader, what the vertex shader computes them from.
    handed_in: BTreeMap<NodeId, Vec<Source>>,
    /// What decides each node's value. A load of a variable has what is stored in that member.
    pub operands: PerNode<Vec<NodeId>>,
    pub users: PerNode<Vec<NodeId>>,
    /// Whether a node is the same in every invocation and at every turn of a loop.
    pub is_fixed: PerNode<bool>,
    /// Whether anything that the search varies has a part in a node.
    pub is_open: PerNode<bool>,
    /// Tells a node from others, and stays the same under other overrides.
    pub keys: PerNode<u64>,
    /// How many of an integer's lowest bits are 0, whatever the inputs.
    pub zeros: PerNode<u32>,
}

/// The sources and the axes of the dispatch that some nodes are computed from.
#[derive(Default)]
pub(super) struct Slice {
    pub sources: Vec<Source>,
    pub axes: Vec<usize>,
    pub constants: Vec<u64>,
}

pub(super) fn key(parts: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    parts.hash(&mut hasher);
    hasher.finish()
}

fn bound_items(graph: &Graph, template: &Template, plan: &Plan, step: usize) -> Vec<Option<usize>> {
    let item = |place: Option<(u32, u32)>| {
        let mut bindings = plan.steps[step].bindings().iter();
        let binding = bindings.find(|binding| Some((binding.group, binding.binding)) == place)?;
        template.holders.get(&plan.resources[binding.resource].name).copied()
    };
    let spaces = graph.spaces.iter();
    spaces
        .map(|space| match (space.class, space.binding) {
            (Class::Constant, None) => template.passes[step].immediates,
            (_, place) => item(place),
        })
        .collect()
}

/// The field of a vertex buffer that a location reads.
fn attribute(template: &Template, plan: &Plan, step: &Step, location: u32) -> Option<Source> {
    step.draw()?.vertex_buffers.iter().find_map(|buffer| {
        let attribute = buffer.attributes.iter().find(|own| own.location == location)?;
        let item = *template.holders.get(&plan.resources[buffer.resource].name)?;
        Some(Source::Data(item, template.items[item].layout.field_holding(attribute.offset)?))
    })
}

/// The width or the height of a texture that is only read.
fn side(node: Node, items: &[Option<usize>], template: &Template) -> Option<Source> {
    let Kind::Extent { space, axis: axis @ 0..2 } = node.kind else { return None };
    let item = items[space].filter(|&item| template.items[item].access == Access::Read)?;
    Some(Source::Side(item, axis.into()))
}

/// The sides of textures that the search may vary. Code that asks whether a side is odd is meant for
/// either. Code that asks for the sides of several textures does not take them to be equal.
fn open_sides(
    graph: &Graph,
    (items, users): (&[Option<usize>], &PerNode<Vec<NodeId>>),
    template: &Template,
    earlier: Option<&Dataflow>,
) -> Vec<(NodeId, Source)> {
    let is_asked_for =
        |id: NodeId| users[id].iter().any(|&user| graph.as_result_of(Alu::Nearest, user).is_none());
    let asked = graph.nodes.iter().filter_map(|(id, &node)| match side(node, items, template) {
        Some(Source::Side(item, _)) if is_asked_for(id) => Some(item),
        _ => None,
    });
    let are_apart = BTreeSet::from_iter(asked).len() > 1;
    let takes_remainder = |user: &NodeId| {
        [Alu::And, Alu::URem, Alu::SRem].into_iter().any(|alu| {
            let operands = graph.as_result_of(alu, *user);
            operands.is_some_and(|[_, by, _]| graph.as_constant(by).is_some())
        })
    };
    let open = |(id, node): (NodeId, &Node)| {
        let side = match (node.kind, earlier) {
            (Kind::Input(port), Some(earlier)) => {
                side(earlier.graph().node(earlier.output(port)?), &earlier.items, template)?
            }
            _ => side(*node, items, template)?,
        };
        let is_open = users[id].iter().any(takes_remainder) || are_apart && is_asked_for(id);
        is_open.then_some((id, side))
    };
    graph.nodes.iter().filter_map(open).collect()
}

/// Whether two offsets in a variable may be those of one member of its structs.
fn is_one_member(space: &Space, [a, b]: [u64; 2]) -> bool {
    match space.array {
        Some((start, _)) if a < start || b < start => a == b,
        Some((_, stride)) if stride > VECTOR_BYTES => a.abs_diff(b).is_multiple_of(stride),
        _ => true,
    }
}

fn operands(graph: &Graph) -> PerNode<Vec<NodeId>> {
    let mut stored = vec![Vec::new(); graph.spaces.len()];
    let mut all = graph.nodes.map(|node| match node.kind {
        Kind::Compute(operation) => node.operands[..operation.alu.operands()].to_vec(),
        Kind::Load(_) | Kind::Output(_) => node.operands[..1].to_vec(),
        Kind::Derivative | Kind::Phi | Kind::Constant(_) | Kind::Input(_) => Vec::new(),
        _ => node.operands[..2].to_vec(),
    });
    for &(phi, value) in
        graph.blocks.iter().flat_map(|block| &block.edges).flat_map(|edge| &edge.moves)
    {
        all[phi].push(value);
    }
    for (_, node) in graph.nodes.iter() {
        if let Kind::Store(cell) = node.kind
            && matches!(graph.spaces[cell.space].class, Class::Workgroup | Class::Private)
        {
            stored[cell.space].push((cell.offset, node.operands[1]));
        }
    }
    for (id, node) in graph.nodes.iter() {
        if let Kind::Load(cell) = node.kind {
            let space = &graph.spaces[cell.space];
            let own = stored[cell.space]
                .iter()
                .filter(|(at, _)| is_one_member(space, [*at, cell.offset]));
            all[id].extend(own.take(MAX_STORES).map(|&(_, value)| value));
        }
    }
    all
}

impl Dataflow {
    /// Of one of a step's programs. `earlier` is that of the vertex shader before a fragment shader.
    pub fn new(
        code: Arc<Code>,
        template: &Template,
        (plan, step): (&Plan, usize),
        earlier: Option<&Self>,
    ) -> Self {
        let graph = code.graph();
        let items = bound_items(graph, template, plan, step);
        let mut sources = graph.nodes.map(|node| match node.kind {
            Kind::Load(cell) | Kind::Atomic(cell, Update::Read) => {
                let index = items[cell.space]?;
                let item = &template.items[index];
                let base = graph.as_constant(node.operands[0]);
                let byte = cell.offset.wrapping_add(base.unwrap_or(0));
                if base.is_some() && item.settings.iter().any(|bytes| bytes.contains(&byte)) {
                    return Some(Source::Setting(index, byte));
                }
                let field = item.layout.field_holding(byte)?;
                let is_data = item.settings.get(field).is_none_or(Vec::is_empty);
                is_data.then_some(Source::Data(index, field))
            }
            Kind::Length { space, .. } => items[space].map(Source::Length),
            Kind::Texel { space, .. } => items[space].map(|item| Source::Data(item, 0)),
            Kind::Input(Port::Location { location, .. }) if code.is_of_vertices() => {
                attribute(template, plan, &plan.steps[step], location)
            }
            Kind::Input(port) => earlier?.sources[earlier?.output(port)?],
            _ => None,
        });
        let operands = operands(graph);
        let mut users = graph.nodes.map(|_| Vec::new());
        for (id, own) in operands.iter() {
            own.iter().for_each(|&operand| users[operand].push(id));
        }
        for (id, side) in open_sides(graph, (&items, &users), template, earlier) {
            sources[id] = Some(side);
        }
        let handed_in = graph.nodes.iter().filter_map(|(id, node)| match node.kind {
            Kind::Input(port) => Some((id, earlier?.slice(earlier?.output(port)?).sources)),
            _ => None,
        });
        let mut flow = Self {
            handed_in: handed_in.filter(|(_, sources)| !sources.is_empty()).collect(),
            items,
            sources,
            operands,
            users,
            is_fixed: graph.nodes.map(|_| false),
            is_open: graph.nodes.map(|_| false),
            keys: graph.nodes.map(|_| 0),
            zeros: graph.nodes.map(|_| u64::BITS),
            code: code.clone(),
        };
        flow.mark_nodes(step);
        flow.count_zeros();
        flow
    }

    fn output(&self, port: Port) -> Option<NodeId> {
        let is_own =
            |kind| matches!(kind, Kind::Output(own) if own.unqualified() == port.unqualified());
        self.graph()
            .nodes
            .iter()
            .find(|(_, node)| is_own(node.kind))
            .map(|(_, node)| node.operands[0])
    }

    fn mark_nodes(&mut self, step: usize) {
        let code = self.code.clone();
        let graph = code.graph();
        let mut counts = HashMap::<_, u32>::new();
        let mut open = Vec::from_iter(self.handed_in.keys().copied());
        for (id, node) in graph.nodes.iter() {
            let are_fixed = self.operands[id].iter().all(|&operand| self.is_fixed[operand]);
            let block = &graph.blocks[node.block];
            let fork = graph.blocks[block.dominator].condition;
            self.is_fixed[id] = match node.kind {
                Kind::Constant(_) | Kind::Length { .. } | Kind::Extent { .. } => true,
                Kind::Input(Port::BuiltIn(BuiltIn::NumWorkgroups | BuiltIn::WorkgroupSize, _)) => {
                    true
                }
                Kind::Compute(operation) => are_fixed && operation.alu != Alu::Keep,
                Kind::Phi => {
                    let is_chosen = fork.is_some_and(|(condition, _)| self.is_fixed[condition]);
                    are_fixed && is_chosen && !block.follows_loop
                }
                _ => matches!(self.sources[id], Some(Source::Setting(..))),
            };
            let is_ticket = matches!(node.kind, Kind::Atomic(..));
            open.extend(
                (self.sources[id].is_some() || self.axis(id).is_some() || is_ticket).then_some(id),
            );
            let alu = self.alu(id);
            let count = counts.entry((node.site, alu)).or_default();
            let ordinal =
                if node.site == Site::NONE { *count } else { *count % DISTINCT_IN_A_LINE };
            self.keys[id] = key((self.site_key(step, node.site), alu, ordinal));
            *count += 1;
        }
        for id in self.downstream(open) {
            self.is_open[id] = true;
        }
    }

    /// A loop's variable is first taken to have the zeros of its start, and loses them as its
    /// later values come round.
    fn count_zeros(&mut self) {
        let graph = self.code.graph();
        for _ in 0..ROUNDS_OF_ZEROS {
            for (id, node) in graph.nodes.iter() {
                let [a, b, c] = node.operands.map(|operand| self.zeros[operand]);
                let shift =
                    graph.as_constant(node.operands[1]).map_or(0, |bits| bits.min(64) as u32);
                let zeros = match node.kind {
                    Kind::Constant(bits) => bits.trailing_zeros(),
                    Kind::Phi => {
                        self.operands[id].iter().map(|&input| self.zeros[input]).min().unwrap_or(0)
                    }
                    Kind::Compute(operation) => match operation.alu {
                        Alu::Add
                        | Alu::Sub
                        | Alu::Or
                        | Alu::UMin
                        | Alu::UMax
                        | Alu::SMin
                        | Alu::SMax => a.min(b),
                        Alu::Mul => a + b,
                        Alu::Shl => a + shift,
                        Alu::And => a.max(b),
                        Alu::Select => b.min(c),
                        Alu::UResize | Alu::SResize => a,
                        _ => 0,
                    },
                    _ => 0,
                };
                self.zeros[id] = zeros.min(u64::BITS);
            }
        }
    }

    pub fn graph(&self) -> &Graph {
        self.code.graph()
    }

    /// Tells a statement or a block from others, and stays the same under other overrides.
    pub fn site_key(&self, step: usize, site: Site) -> u64 {
        let sources = self.code.sources();
        let label = sources.block(site).map(|(label, _)| label);
        key((step, self.code.is_of_vertices(), sources.position(site), label))
    }

    pub fn alu(&self, node: NodeId) -> Option<Alu> {
        match self.graph().node(node).kind {
            Kind::Compute(operation) => Some(operation.alu),
            _ => None,
        }
    }

    /// The axis of a global id or of a workgroup's id.
    pub fn axis(&self, node: NodeId) -> Option<usize> {
        match self.graph().node(node).kind {
            Kind::Input(Port::BuiltIn(
                BuiltIn::GlobalInvocationId | BuiltIn::WorkgroupId,
                axis,
            )) => Some(axis as usize),
            _ => None,
        }
    }

    /// The axes along which workgroups can differ. Those that draw tickets do along the first.
    pub fn axes(&self) -> BTreeSet<usize> {
        let of_node = |(id, node): (NodeId, &Node)| match node.kind {
            _ if self.users[id].is_empty() => None,
            Kind::Atomic(..) => Some(0),
            _ => self.axis(id),
        };
        self.graph().nodes.iter().filter_map(of_node).collect()
    }

    /// The nodes that read each source.
    pub fn readers(&self) -> BTreeMap<Source, Vec<NodeId>> {
        let mut readers = BTreeMap::<_, Vec<_>>::new();
        for (id, source) in self.sources.iter() {
            source.iter().for_each(|&source| readers.entry(source).or_default().push(id));
        }
        readers
    }

    /// Whether a source has a part in an index that the interpreter holds against a length.
    pub fn is_held_to_bounds(&self, source: Source) -> bool {
        let mut computed =
            self.downstream(self.readers().remove(&source).unwrap_or_default()).into_iter();
        computed.any(|node| matches!(self.graph().node(node).kind, Kind::Check { .. }))
    }

    /// Whether a test is a branch's condition, or is joined with others into one.
    pub fn decides_a_branch(&self, test: NodeId) -> bool {
        let graph = self.graph();
        let is_joint = |&user: &NodeId| match graph.node(user).kind {
            Kind::Compute(operation) => operation.bits == 1,
            kind => kind == Kind::Phi,
        };
        let mut seen = BTreeSet::from([test]);
        let mut pending = vec![test];
        while let Some(node) = pending.pop() {
            pending.extend(
                self.users[node].iter().copied().filter(is_joint).filter(|&user| seen.insert(user)),
            );
        }
        graph.blocks.iter().any(|block| block.condition.is_some_and(|(own, _)| seen.contains(&own)))
    }

    /// These nodes, and all that are computed from them.
    pub fn downstream(&self, mut pending: Vec<NodeId>) -> BTreeSet<NodeId> {
        let mut is_found = self.graph().nodes.map(|_| false);
        while let Some(node) = pending.pop() {
            if !std::mem::replace(&mut is_found[node], true) {
                pending.extend(&self.users[node]);
            }
        }
        is_found.iter().filter(|(_, is_found)| **is_found).map(|(node, _)| node).collect()
    }

    /// The operations whose results these values may be, by whichever way they come.
    pub fn assignments(&self, mut pending: Vec<NodeId>) -> BTreeSet<NodeId> {
        let mut seen = BTreeSet::new();
        while let Some(node) = pending.pop() {
            if seen.insert(node) && self.graph().node(node).kind == Kind::Phi {
                pending.extend(&self.operands[node]);
            }
        }
        seen.retain(|&node| self.alu(node).is_some());
        seen
    }

    /// What a node is computed from, the nearest first. The place of a datum is no part of its value.
    pub fn slice(&self, root: NodeId) -> Slice {
        let mut slice = Slice::default();
        let mut order = vec![root];
        let mut seen = BTreeSet::from([root]);
        for position in 0..MAX_SLICE {
            let Some(&node) = order.get(position) else { break };
            slice.axes.extend(self.axis(node).filter(|axis| !slice.axes.contains(axis)));
            slice.constants.extend(self.graph().as_constant(node));
            for source in
                self.sources[node].iter().chain(self.handed_in.get(&node).into_iter().flatten())
            {
                slice.sources.extend((!slice.sources.contains(source)).then_some(source));
            }
            if self.sources[node].is_none() {
                order.extend(self.operands[node].iter().filter(|&&next| seen.insert(next)));
            }
        }
        slice
    }
}
