//! An entry point, ready for the interpreter.
//!
//! What a block adds to the counts is known beforehand, but for what depends on addresses. So only
//! the nodes that steer are run: those that decide an address or a branch. A trial needs every
//! value, and has a kernel of its own.

use std::collections::{BTreeSet, HashMap};

use shader_bench_shader::Stage;
use shader_bench_spirv::Site;
use shader_bench_spirv::alu::Alu;
use shader_bench_spirv::graph::{
    BlockId, Cell, Class, Graph, Kind, Node, NodeId, PerNode, Space, SpaceId, Style, ZERO,
};

use crate::cost::Demand;
use crate::joining::{Joining, WIDEST_ACCESS};
use crate::prices::Prices;
use crate::schedule::Schedule;
use crate::section::{Action, Edge, Mode, Section, Step};
use crate::slice::{Need, Slicer};
use crate::trust::Trust;
use crate::wait::Wait;
use crate::{pressure, stalls};

#[derive(Debug)]
pub(crate) struct Kernel {
    pub sections: Vec<Section>,
    /// The registers that are the same throughout a pass.
    pub constants: Vec<(usize, Kind)>,
    pub registers: usize,
    /// Those of a GPU, for one invocation.
    pub gpu_registers: u32,
    /// The node whose value each register holds.
    pub nodes: Vec<NodeId>,
    pub spaces: Vec<Space>,
    /// For each space, whether its contents steer.
    pub steers: Vec<bool>,
    /// For each space, whether its contents steer or decide a `select`. A driver may compile that
    /// to a branch around the value that is not picked.
    pub decides: Vec<bool>,
    pub is_written: Vec<bool>,
    /// The site of each access that is counted, and whether a compiler may join it to another.
    pub touches: Vec<(Site, bool)>,
    /// For each space whose uses are compared, the size of its smallest scalar.
    pub pieces: Vec<Option<u8>>,
    pub watches_storage: bool,
    pub has_barriers: bool,
    pub has_outputs: bool,
    /// Whether an effect needs an instruction whose operands may lie outside its domain.
    pub has_domains: bool,
    pub is_of_vertices: bool,
    /// The variables in registers whose first value may reach an effect, though nothing sets one.
    pub unset_variables: BTreeSet<usize>,
    pub trust: Trust,
}

/// Which values a kernel computes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    /// Those that steer, each where a compiler would put it. The outputs of a vertex stage steer,
    /// since they decide the fragments.
    Steering,
    /// All that an effect needs, each where the source has it. Nothing is counted.
    Everything,
}

/// Marks each space whose contents reach one of `roots`, or the condition of a `select`.
fn deciding_spaces(slicer: &Slicer<'_>, mut roots: Vec<NodeId>) -> Vec<bool> {
    let selects = slicer
        .nodes(|kind| matches!(kind, Kind::Compute(operation) if operation.alu == Alu::Select));
    roots.extend(selects.map(|(_, select)| select.operands[0]));
    let mut decides = vec![false; slicer.graph.spaces.len()];
    for value in slicer.slice(Need::Work, roots).values() {
        match slicer.graph.node(value).kind {
            Kind::Load(cell) | Kind::Atomic(cell, _) => decides[cell.space] = true,
            Kind::Texture { space, .. } | Kind::Texel { space, .. } => decides[space] = true,
            _ => {}
        }
    }
    decides
}

/// The widest access for which all multiples of `step` are aligned.
fn aligned_to(step: u64) -> u64 {
    1 << (step | WIDEST_ACCESS).trailing_zeros()
}

/// What one instruction can move: by its block, space, base and place after that, and whether it reads.
type Piece = (BlockId, SpaceId, NodeId, u64, bool);

struct Writer<'a> {
    graph: &'a Graph,
    schedule: &'a Schedule,
    stage: Stage,
    scope: Scope,
    kernel: Kernel,
    registers: HashMap<NodeId, usize>,
    /// The access that each piece of memory was last part of: its step, and the cells that it has.
    accesses: HashMap<Piece, (Option<usize>, Vec<u64>)>,
    joining: Joining,
}

impl Kernel {
    pub fn new(graph: &Graph, stage: Stage, scope: Scope) -> Self {
        let slicer = Slicer::new(graph);
        let mut schedule = Schedule::new(&slicer);
        let domains = slicer.nodes(|kind| matches!(kind, Kind::Operands(_)));
        let domains = domains.filter(|(_, marker)| schedule.kept.has(marker.operands[0]));
        let domains: Vec<_> = domains.map(|(marker, _)| marker).collect();
        let has_domains = !domains.is_empty();
        if scope == Scope::Everything {
            schedule.blocks = graph.nodes.map(|node| node.block);
            schedule.used =
                slicer.slice(Need::Work, schedule.used.values().chain(domains).collect());
        }
        let mut deciding = slicer.conditions();
        let mut addresses = Vec::new();
        for value in schedule.used.values() {
            let Node { kind, operands, .. } = graph.node(value);
            match kind {
                Kind::Check { .. } => deciding.extend(&operands[..2]),
                Kind::Output(_) if stage == Stage::Vertex => deciding.push(operands[0]),
                Kind::Texture { .. } => addresses.extend(&operands[..2]),
                Kind::Load(_) | Kind::Store(_) | Kind::Atomic(..) => addresses.push(operands[0]),
                _ => {}
            }
        }
        let steering = slicer.slice(Need::Values, [&deciding[..], &addresses].concat());
        let has = |is_wanted: fn(Kind) -> bool| slicer.nodes(is_wanted).next().is_some();
        let unset = schedule.kept.values().filter_map(|value| match graph.node(value).kind {
            Kind::Unset { variable, .. } => Some(variable),
            _ => None,
        });
        let kernel = Self {
            sections: graph.blocks.iter().map(|_| Section::default()).collect(),
            constants: Vec::new(),
            registers: 0,
            gpu_registers: 0,
            nodes: Vec::new(),
            spaces: graph.spaces.clone(),
            steers: vec![false; graph.spaces.len()],
            decides: deciding_spaces(&slicer, [&deciding[..], &addresses].concat()),
            is_written: slicer.writes.iter().map(|writes| !writes.is_empty()).collect(),
            touches: Vec::new(),
            pieces: vec![None; graph.spaces.len()],
            watches_storage: false,
            has_barriers: has(|kind| matches!(kind, Kind::Barrier { waits: true, .. })),
            has_outputs: has(|kind| matches!(kind, Kind::Output(_))),
            has_domains,
            is_of_vertices: stage == Stage::Vertex,
            unset_variables: unset.collect(),
            trust: Trust::new(
                &slicer,
                &slicer.slice(Need::Values, deciding),
                &steering,
                &schedule.kept,
            ),
        };
        let computed = if scope == Scope::Everything { &schedule.used } else { &steering };
        let computed = computed.values().filter(|&value| value != ZERO);
        let nodes: Vec<_> = [ZERO].into_iter().chain(computed).collect();
        let registers = nodes.iter().copied().zip(0..).collect();
        let accesses = HashMap::new();
        let mut writer = Writer {
            graph,
            schedule: &schedule,
            stage,
            scope,
            kernel,
            registers,
            accesses,
            joining: Joining::default(),
        };
        let prices = Prices::new(&slicer, &schedule);
        let mut ready = graph.nodes.map(|_| Wait::default());
        for value in schedule.used.values() {
            writer.node(value, &prices, &mut ready);
        }
        (0..graph.blocks.len()).for_each(|block| writer.exit(block, &prices));
        let sections = &mut writer.kernel.sections;
        stalls::add(graph, sections);
        if scope == Scope::Steering {
            writer.kernel.gpu_registers = pressure::add(&slicer, &schedule, sections);
        }
        Self { registers: writer.registers.len(), nodes, ..writer.kernel }
    }
}

impl Writer<'_> {
    fn step(&mut self, value: NodeId, action: Action) -> usize {
        let node = self.graph.node(value);
        let register = |node| self.registers.get(&node).copied().unwrap_or(0);
        let step = Step {
            action,
            result: register(value),
            operands: node.operands.map(register),
            site: node.site,
        };
        let is_counted = match action {
            Action::Watch(cell, _) => self.graph.spaces[cell.space].class == Class::Workgroup,
            Action::Derivative { .. }
            | Action::Run(Kind::Fence(_) | Kind::Discard { .. } | Kind::Operands(_)) => false,
            _ => true,
        };
        let section = &mut self.kernel.sections[self.schedule.blocks[value]];
        section.effort += u64::from(is_counted);
        section.steps.push(step);
        section.steps.len() - 1
    }

    /// Adds a step that watches an access, unless nothing can be wrong with it.
    fn watch(&mut self, value: NodeId, cell: Cell) {
        let node = self.graph.node(value);
        let space = &self.graph.spaces[cell.space];
        let mut mode = self.mode(node);
        match space.class {
            Class::Workgroup => {}
            Class::Storage
                if self.stage == Stage::Compute && self.kernel.is_written[cell.space] =>
            {
                self.kernel.watches_storage = true;
                // Only a constant is certainly the same in all workgroups.
                if let Mode::Write(stored) = &mut mode {
                    *stored = stored.filter(|&stored| self.graph.as_constant(stored).is_some());
                }
            }
            Class::Private if space.may_be_unwritten => {
                self.step(value, Action::Watch(cell, mode));
                return;
            }
            _ => return,
        }
        let piece = &mut self.kernel.pieces[cell.space];
        *piece = Some(piece.map_or(cell.bytes, |piece| piece.min(cell.bytes)));
        self.step(value, Action::Watch(cell, mode));
    }

    fn mode(&self, node: Node) -> Mode {
        let is_uniform = |operand: usize| self.schedule.is_uniform[node.operands[operand]];
        match node.kind {
            Kind::Store(_) => Mode::Write(is_uniform(1).then_some(node.operands[1])),
            Kind::Texture { is_store: true, .. } => Mode::Write(None),
            Kind::Atomic(..) => Mode::Atomic { is_uniform: is_uniform(0) },
            _ => Mode::Read,
        }
    }

    /// `ready` has how long after the start of its block each node's result is there.
    fn node(&mut self, value: NodeId, prices: &Prices<'_>, ready: &mut PerNode<Wait>) {
        let node = self.graph.node(value);
        let block = self.schedule.blocks[value];
        let register = self.registers.get(&value).copied();
        if let Kind::Load(cell) | Kind::Store(cell) | Kind::Atomic(cell, _) = node.kind {
            self.watch(value, cell);
        }
        match node.kind {
            Kind::Constant(_) | Kind::Unset { .. } | Kind::Length { .. } | Kind::Extent { .. } => {
                self.kernel.constants.extend(register.map(|register| (register, node.kind)))
            }
            Kind::Phi | Kind::Nothing => {}
            Kind::Derivative => {
                if let Kind::Compute(operation) = self.graph.node(node.operands[0]).kind
                    && self.stage == Stage::Fragment
                {
                    self.step(value, Action::Derivative { bits: operation.bits });
                }
            }
            Kind::Check { .. } | Kind::Barrier { .. } | Kind::Fence(_) | Kind::Discard { .. } => {
                _ = self.step(value, Action::Run(node.kind))
            }
            Kind::Output(_) if self.stage == Stage::Vertex => {
                _ = self.step(value, Action::Run(node.kind))
            }
            _ if register.is_some() => _ = self.step(value, Action::Run(node.kind)),
            _ => {}
        }
        match node.kind {
            Kind::Load(Cell { space, .. })
            | Kind::Atomic(Cell { space, .. }, _)
            | Kind::Texel { space, .. } => self.kernel.steers[space] |= register.is_some(),
            _ => {}
        }
        if self.scope == Scope::Steering && self.schedule.kept.has(value) {
            let is_first = self.touch(value, prices);
            let section = &mut self.kernel.sections[block];
            let latency =
                prices.charge(value, is_first, section.charges.entry(node.site).or_default());
            let beside =
                node.operands.iter().filter(|&&operand| self.schedule.blocks[operand] == block);
            let start = beside.map(|&operand| ready[operand]).fold(Wait::default(), Wait::max);
            section.latency = section.latency.max(start);
            ready[value] = start + latency;
            // Nothing waits for an atomic whose result is not used.
            if !matches!(node.kind, Kind::Atomic(..)) {
                section.latency = section.latency.max(start + latency);
            }
        }
    }

    /// The largest power of two that an address is certainly a multiple of.
    fn alignment(&self, base: NodeId) -> u64 {
        match (self.graph.as_result_of(Alu::Offset, base), self.graph.as_constant(base)) {
            (Some([inner, _, stride]), _) => self.alignment(inner).min(self.alignment(stride)),
            (_, Some(constant)) => aligned_to(constant),
            _ => 1,
        }
    }

    /// Scalars of one element that lie together are one access. Says whether this begins one.
    fn touch(&mut self, value: NodeId, prices: &Prices<'_>) -> bool {
        let node = self.graph.node(value);
        let block = self.schedule.blocks[value];
        let mode = self.mode(node);
        let base = node.operands[0];
        let cell = match node.kind {
            Kind::Load(cell) | Kind::Store(cell) | Kind::Atomic(cell, _) => cell,
            Kind::Texture { space, .. } => Cell { space, offset: 0, bytes: 1 },
            _ => return true,
        };
        // Elements at constant indexes are no more joined than others.
        let alignment = match self.graph.spaces[cell.space].array {
            Some((start, stride)) if base == ZERO && cell.offset >= start => aligned_to(stride),
            _ => self.alignment(base),
        };
        let key =
            (block, cell.space, base, cell.offset / alignment * alignment, mode == Mode::Read);
        if matches!(node.kind, Kind::Load(_) | Kind::Store(_))
            && let Some((step, offsets)) =
                self.accesses.get_mut(&key).filter(|(_, offsets)| !offsets.contains(&cell.offset))
        {
            offsets.push(cell.offset);
            let steps = &mut self.kernel.sections[block].steps;
            if let Some(Action::Touch(span, ..)) = step.map(|step| &mut steps[step].action) {
                let end = |cell: &Cell| cell.offset.saturating_add(cell.bytes.into());
                let start = span.offset.min(cell.offset);
                let end = end(span).max(end(&cell));
                (span.offset, span.bytes) = (start, (end - start) as u8);
            }
            return false;
        }
        let is_counted = match self.graph.spaces[cell.space].class {
            Class::Private => prices.is_in_memory(cell.space),
            Class::Constant => base != ZERO,
            _ => true,
        };
        let step = is_counted.then(|| {
            let may_be_joined = self.joining.follows(self.graph, value, block);
            self.kernel.touches.push((node.site, may_be_joined));
            self.step(value, Action::Touch(cell, mode, self.kernel.touches.len() - 1))
        });
        if matches!(node.kind, Kind::Load(_) | Kind::Store(_)) {
            self.accesses.insert(key, (step, vec![cell.offset]));
        }
        true
    }

    fn exit(&mut self, id: BlockId, prices: &Prices<'_>) {
        let block = &self.graph.blocks[id];
        let section = &mut self.kernel.sections[id];
        let register = |value| self.registers.get(&value).copied();
        let moves = |edge: &shader_bench_spirv::graph::Edge| {
            edge.moves
                .iter()
                .filter_map(|&(phi, value)| register(phi).zip(register(value)))
                .collect()
        };
        section.edges =
            block.edges.iter().map(|edge| Edge { to: edge.to, moves: moves(edge) }).collect();
        section.condition =
            block.condition.and_then(|(condition, _)| self.registers.get(&condition).copied());
        section.turns = block.turns;
        section.sites = block.sites.clone();
        section.effort += 1;
        if let Some((condition, site)) = block.condition.filter(|_| self.schedule.branches[id]) {
            let charge = section.charges.entry(site).or_default();
            charge[prices.instruction(condition)] += 1.0;
            let is_header = self.graph.is_loop_header(id);
            charge[Demand::Turns] +=
                f64::from(is_header && self.graph.style == Style::CompiledWithLoopGuards);
        }
    }
}
