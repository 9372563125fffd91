//! Reads a [`Flow`] off the graph of an entry point as it is written.

use std::collections::HashMap;

use shader_bench_spirv::alu::{self, Alu};
use shader_bench_spirv::graph::{
    self, Access, Address, BlockId, Class, Graph, Kind, PerNode, Port, Purpose, SpaceId,
    TextureAccess, Update, Written,
};
use spirv::{BuiltIn, GlslStd450Op as Glsl};

use super::nodes::{Effect, Flow, LAYERS, Node, NodeId, Operation, Place, Touch};
use super::ways::{EdgeId, Ways, edges};
use crate::program::{Dimension, Program};

/// Guessing takes too long on a larger flow.
const MAX_NODES: usize = 20_000;
/// Each touch holds the conditions before it, so their number can grow with the square of the code.
const MAX_CONDITIONS: usize = 1 << 20;

/// For each phi, the edges that set it, and to what.
type PhiInputs = HashMap<graph::NodeId, Vec<(EdgeId, graph::NodeId)>>;

struct Reader<'a> {
    graph: &'a Graph,
    program: &'a Program,
    ways: Ways<'a>,
    flow: Flow,
    /// What each node of the graph has become so far.
    nodes: PerNode<Option<NodeId>>,
    /// For each workgroup variable, a merge of all that is ever stored in it.
    shared: HashMap<SpaceId, NodeId>,
    conditions: usize,
}

/// None if the flow would be too large.
pub(crate) fn read(graph: &Graph, program: &Program) -> Option<Flow> {
    let mut flow = Flow::default();
    // A shader that builds the global id from its parts need not declare it.
    (0..3).for_each(|axis| _ = flow.add(Node::Thread(axis)));
    let spaces = graph.spaces.iter().enumerate();
    let shared = spaces.filter(|(_, space)| space.class == Class::Workgroup);
    let shared = shared.map(|(id, _)| (id, flow.add_open(Node::Merge(Vec::new())))).collect();
    let nodes = graph.nodes.map(|_| None);
    let mut reader =
        Reader { graph, program, ways: Ways::new(graph), flow, nodes, shared, conditions: 0 };

    let inputs = used_phis(graph);
    let mut counters = Vec::new();
    for (id, node) in graph.nodes.iter() {
        reader.nodes[id] = match (node.kind, inputs.get(&id)) {
            (_, Some(inputs)) if inputs.iter().any(|(edge, _)| edge.from >= node.block) => {
                let start = reader.node(inputs[0].1);
                let counter = reader.flow.add_open(Node::Counter { start, next: start });
                counters.push((counter, start, inputs[inputs.len() - 1].1));
                Some(counter)
            }
            (_, Some(inputs)) => Some(reader.choice(inputs)),
            (Kind::Input(port), _) => Some(reader.input(port)),
            (Kind::Length { space, .. }, _) => {
                Some(reader.flow.add(Node::Length(reader.place(space))))
            }
            (Kind::Extent { space, axis }, _) => {
                Some(reader.flow.add(Node::Side(reader.place(space), axis.into())))
            }
            (Kind::Compute(operation), _) => reader.arithmetic(operation, node.operands),
            (Kind::Written(index), _) => reader.written(&graph.written[index], node),
            _ => None,
        };
        if reader.flow.nodes.len() > MAX_NODES || reader.conditions > MAX_CONDITIONS {
            return None;
        }
    }
    for (counter, start, next) in counters {
        let next = reader.node(next);
        let is_still = next == counter || next == start;
        reader.flow.nodes[counter] =
            if is_still { Node::Merge(vec![start]) } else { Node::Counter { start, next } };
    }
    for (edge, to) in edges(graph) {
        let is_exit = graph.blocks[to].follows_loop && edge.from < to;
        if let Some((condition, _)) = reader.ways.last(edge).filter(|_| is_exit) {
            let condition = reader.node(condition);
            reader.flow.exits.push(condition);
        }
    }
    Some(reader.flow)
}

/// Leaves out the phis of variables that are not read again.
fn used_phis(graph: &Graph) -> PhiInputs {
    let mut all = PhiInputs::new();
    for (edge, _) in edges(graph) {
        for &(phi, input) in &graph.blocks[edge.from].edges[edge.edge].moves {
            all.entry(phi).or_default().push((edge, input));
        }
    }
    let mut waiting: Vec<_> = graph.nodes.iter().flat_map(|(_, node)| node.operands).collect();
    waiting.extend(graph.written.iter().flat_map(Written::operands));
    waiting.extend(graph.blocks.iter().filter_map(|block| Some(block.condition?.0)));
    let mut used = PhiInputs::new();
    while let Some(node) = waiting.pop() {
        if let Some(inputs) = all.remove(&node) {
            waiting.extend(inputs.iter().map(|&(_, input)| input));
            used.insert(node, inputs);
        }
    }
    used
}

fn effect(purpose: Purpose) -> Effect {
    match purpose {
        Purpose::Read | Purpose::Sample => Effect::Read,
        Purpose::Write => Effect::Write,
        Purpose::Atomic(Update::With(Alu::UMin | Alu::SMin | Alu::And)) => Effect::AtomicLower,
        Purpose::Atomic(_) => Effect::Atomic,
    }
}

impl Reader<'_> {
    fn place(&self, space: SpaceId) -> Place {
        self.graph.spaces[space].binding
    }

    fn unknown(&mut self) -> NodeId {
        self.flow.apply(Operation::Other, &[])
    }

    /// A constant that has no type in the source is read as an unsigned integer.
    fn node(&mut self, id: graph::NodeId) -> NodeId {
        match (self.nodes[id], self.graph.as_constant(id)) {
            (Some(node), _) => node,
            (_, Some(bits)) => self.flow.number(self.graph.as_number(id).unwrap_or(bits as f64)),
            _ => self.unknown(),
        }
    }

    fn all(&mut self, ids: &[graph::NodeId]) -> Vec<NodeId> {
        ids.iter().map(|&id| self.node(id)).collect()
    }

    fn input(&mut self, port: Port) -> NodeId {
        let Port::BuiltIn(built_in, axis) = port else { return self.unknown() };
        self.flow.reads_instance |= built_in == BuiltIn::InstanceIndex;
        let along: fn(usize) -> Node = match (built_in, axis) {
            (BuiltIn::GlobalInvocationId, 0..3) | (BuiltIn::FragCoord, 0..2) => Node::Thread,
            (BuiltIn::LocalInvocationId, 0..3) => Node::Local,
            (BuiltIn::WorkgroupId, 0..3) => Node::Group,
            (BuiltIn::NumWorkgroups, 0..3) => Node::Groups,
            (BuiltIn::LocalInvocationIndex, _) => return self.local_index(),
            _ => return self.unknown(),
        };
        self.flow.add(along(axis as usize))
    }

    fn local_index(&mut self) -> NodeId {
        let size = self.program.artifact.code.workgroup_size.unwrap_or([1; 3]);
        let mut sum = self.flow.add(Node::Local(0));
        let mut stride = 1.0;
        for axis in 1..3 {
            stride *= f64::from(size[axis - 1]);
            if size[axis] > 1 {
                let factors = [self.flow.add(Node::Local(axis)), self.flow.number(stride)];
                let term = self.flow.apply(Operation::Multiply, &factors);
                sum = self.flow.apply(Operation::Add, &[sum, term]);
            }
        }
        sum
    }

    /// The value where ways meet. It is a selection if they are the two ways of one branch.
    fn choice(&mut self, inputs: &[(EdgeId, graph::NodeId)]) -> NodeId {
        let nodes: Vec<_> = inputs.iter().map(|&(_, input)| self.node(input)).collect();
        if nodes.iter().all(|&node| node == nodes[0]) {
            return nodes[0];
        }
        if let [(one, _), (other, _)] = *inputs
            && let Some((condition, holds)) = self.ways.parting(one)
            && self.ways.parting(other) == Some((condition, !holds))
        {
            let [yes, no] = if holds { [nodes[0], nodes[1]] } else { [nodes[1], nodes[0]] };
            let condition = self.node(condition);
            return self.flow.apply(Operation::Select, &[condition, yes, no]);
        }
        self.flow.add(Node::Merge(nodes))
    }

    fn arithmetic(&mut self, operation: alu::Operation, ids: [graph::NodeId; 3]) -> Option<NodeId> {
        use Operation::*;
        let graph = self.graph;
        let is_float = matches!(operation.alu, Alu::FAdd | Alu::FMul);
        let [a, b, c] = ids.map(|id| match (graph.as_constant(id), graph.as_number(id)) {
            // This is a folded part of a longer instruction, so the operation tells its type.
            (Some(bits), None) if is_float => self.flow.number(alu::float(bits, operation.bits)),
            _ => self.node(id),
        });
        let (operation, operands): (_, &[_]) = match operation.alu {
            Alu::UResize | Alu::SResize | Alu::FResize | Alu::UToFloat | Alu::SToFloat => {
                return Some(a);
            }
            Alu::FAdd => match graph.as_result_of(Alu::FNeg, ids[1]) {
                Some([negated, ..]) => (Subtract, &[a, self.node(negated)]),
                None => (Add, &[a, b]),
            },
            Alu::FNeg => (Subtract, &[self.flow.number(0.0), a]),
            Alu::Add => (Add, &[a, b]),
            Alu::Sub => (Subtract, &[a, b]),
            Alu::Mul | Alu::FMul => (Multiply, &[a, b]),
            Alu::UDiv | Alu::SDiv => (Divide, &[a, b]),
            Alu::FDiv => (Ratio, &[a, b]),
            Alu::URem | Alu::SRem => (Remainder, &[a, b]),
            Alu::Shl => (ShiftLeft, &[a, b]),
            Alu::Shr | Alu::Sar => (ShiftRight, &[a, b]),
            Alu::And => (And, &[a, b]),
            Alu::Or => (Or, &[a, b]),
            Alu::Xor if operation.bits == 1 && graph.as_constant(ids[1]) == Some(1) => (Not, &[a]),
            Alu::Xor => (Xor, &[a, b]),
            Alu::Eq | Alu::FEq => (Equal, &[a, b]),
            Alu::ULess | Alu::SLess | Alu::FLess => (Less, &[a, b]),
            Alu::FLessEq => (Not, &[self.flow.apply(Less, &[b, a])]),
            Alu::FLessOrGreater => (Not, &[self.flow.apply(Equal, &[a, b])]),
            Alu::Select => (Select, &[a, b, c]),
            Alu::FloatToU | Alu::FloatToS => (Truncate, &[a]),
            Alu::Offset => return None,
            _ => (Other, &[a, b]),
        };
        Some(self.flow.apply(operation, operands))
    }

    fn function(&mut self, function: Glsl, operands: &[NodeId]) -> NodeId {
        use Operation::*;
        let flow = &mut self.flow;
        match (function, operands) {
            (Glsl::UMin | Glsl::SMin | Glsl::FMin | Glsl::NMin, [_, _]) => {
                flow.apply(Min, operands)
            }
            (Glsl::UMax | Glsl::SMax | Glsl::FMax | Glsl::NMax, [_, _]) => {
                flow.apply(Max, operands)
            }
            (Glsl::UClamp | Glsl::SClamp | Glsl::FClamp | Glsl::NClamp, &[value, low, high]) => {
                let raised = flow.apply(Max, &[value, low]);
                flow.apply(Min, &[raised, high])
            }
            (Glsl::Fma, &[a, b, c]) => {
                let product = flow.apply(Multiply, &[a, b]);
                flow.apply(Add, &[product, c])
            }
            (Glsl::Sqrt | Glsl::InverseSqrt | Glsl::Log | Glsl::Log2 | Glsl::Pow, _) => {
                flow.apply(Root, operands)
            }
            (Glsl::Exp | Glsl::Exp2, _) => flow.apply(Exponential, operands),
            (Glsl::Step, &[edge, value]) => {
                let is_below = flow.apply(Less, &[value, edge]);
                flow.apply(Not, &[is_below])
            }
            (Glsl::SmoothStep, &[low, high, value]) => {
                let clamped = self.function(Glsl::FClamp, &[value, low, high]);
                self.flow.apply(Other, &[clamped])
            }
            _ => flow.apply(Other, operands),
        }
    }

    fn written(&mut self, written: &Written, node: &graph::Node) -> Option<NodeId> {
        let operands = self.all(&written.operands());
        match written {
            Written::Function(function, _) => Some(self.function(*function, &operands)),
            Written::Unknown(_) => Some(self.flow.apply(Operation::Other, &operands)),
            Written::AnyOf(_) => Some(self.flow.add(Node::Merge(operands))),
            Written::Component(components) => {
                let index = self.node(node.operands[0]);
                self.flow.fixed_indexes.push((index, components.len() as u64));
                Some(self.flow.add(Node::Merge(operands)))
            }
            Written::Access(access) => self.access(access, node.block),
            Written::Loaded(Address { space, offset, subscripts }) => {
                let strides = subscripts.iter().map(|subscript| subscript.stride);
                let indexes = operands.into_iter().zip(strides).collect();
                let load = Node::Load { place: self.place(*space), offset: *offset, indexes };
                Some(self.shared.get(space).copied().unwrap_or_else(|| self.flow.add(load)))
            }
            Written::TextureAccess(access) => {
                self.texture_access(access, node.block);
                None
            }
            Written::Channel(channel) => {
                let Kind::Written(index) = self.graph.node(node.operands[0]).kind else {
                    return None;
                };
                let Written::TextureAccess(access) = &self.graph.written[index] else {
                    return None;
                };
                let indexes = self.texel(access).into_iter().map(|index| (index, 0)).collect();
                let place = self.place(access.space);
                Some(self.flow.add(Node::Load { place, offset: (*channel).into(), indexes }))
            }
        }
    }

    fn conditions(&mut self, block: BlockId) -> Vec<(NodeId, bool)> {
        let taken: Vec<_> = self.ways.to(block).collect();
        self.conditions += taken.len();
        taken.into_iter().rev().map(|(condition, holds)| (self.node(condition), holds)).collect()
    }

    /// Gives the result of an atomic operation.
    fn access(&mut self, access: &Access, block: BlockId) -> Option<NodeId> {
        let Address { space, offset, ref subscripts } = access.address;
        let mut indexes = Vec::new();
        let mut position = Vec::new();
        for subscript in subscripts {
            let index = self.node(subscript.index);
            indexes.push(index);
            match subscript.length {
                Some(length) => self.flow.fixed_indexes.push((index, length)),
                None => position.push(index),
            }
        }
        let values = self.all(&access.values);
        match self.graph.spaces[space].class {
            Class::Storage | Class::Constant => {
                let touch = Touch {
                    place: self.place(space),
                    offset,
                    position,
                    indexes,
                    effect: effect(access.purpose),
                    values,
                    conditions: self.conditions(block),
                };
                self.flow.touches.push(touch);
            }
            Class::Workgroup => {
                if let Node::Merge(stored) = &mut self.flow.nodes[self.shared[&space]] {
                    stored.extend(values);
                }
            }
            Class::Private | Class::Texture => {}
        }
        matches!(access.purpose, Purpose::Atomic(_)).then(|| self.flow.add(Node::AtomicResult))
    }

    /// The level of detail that an access picks, unless that is the first.
    fn level(&mut self, access: &TextureAccess) -> Option<NodeId> {
        let level = self.node(access.level?);
        (self.flow.constant(level) != Some(0.0)).then_some(level)
    }

    /// The coordinates of an access. Those in a smaller level say little of the texture's size.
    fn texel(&mut self, access: &TextureAccess) -> Vec<NodeId> {
        let coordinates = self.all(&access.coordinates);
        if self.level(access).is_none() {
            return coordinates;
        }
        coordinates.into_iter().map(|node| self.flow.apply(Operation::Other, &[node])).collect()
    }

    fn texture_access(&mut self, access: &TextureAccess, block: BlockId) {
        let place = self.place(access.space);
        let is_sampled = access.purpose == Purpose::Sample;
        let level = self.level(access);
        self.flow.picks_levels |= is_sampled && (level.is_some() || access.has_gradients);

        let mut variables = self.program.variables.iter();
        let variable = variables.find(|variable| Some((variable.group, variable.binding)) == place);
        let layer = match variable.and_then(|variable| variable.slot.texture()) {
            Some((_, Dimension::D2Array)) if is_sampled => access.coordinates.get(2),
            Some((_, Dimension::CubeArray)) => access.coordinates.get(3),
            _ => None,
        };
        let layer = layer.map(|&layer| self.node(layer));
        self.flow.fixed_indexes.extend(layer.into_iter().chain(level).map(|index| (index, LAYERS)));
        if !is_sampled {
            let position = self.texel(access);
            let touch = Touch {
                place,
                offset: 0,
                indexes: position.clone(),
                position,
                effect: effect(access.purpose),
                values: self.all(&access.values),
                conditions: self.conditions(block),
            };
            self.flow.touches.push(touch);
        }
    }
}
