//! Calls, branches and loops.

use std::collections::BTreeSet;
use std::ops::Range;

use spirv::Op;

use super::slots::Slots;
use super::state::{Lowering, Value};
use crate::alu::{Alu, ones};
use crate::error::{Error, Result};
use crate::functions::Function;
use crate::graph::{BlockId, Edge, Kind, NodeId, Style, ZERO};
use crate::sources::Site;
use crate::words::{Id, Instruction};

/// A loop whose turns are known is unrolled up to this many turns and instructions.
const MAX_UNROLLED_TURNS: usize = 64;
const MAX_UNROLLED: usize = 24_000;
/// What a compact compiler lets a loop grow to, in nodes. NVIDIA's stops at about this.
const MAX_COMPACT_NODES: usize = 400;
const MAX_WALKED: usize = 1 << 20;
const MAX_NESTING: usize = 128;

/// An edge whose target has not been walked yet.
struct Arrival {
    from: BlockId,
    edge: usize,
    slots: Slots,
}

/// A block with a condition, and the ways from it for true and for false.
type Fork<'a> = (BlockId, [&'a Arrival; 2]);

/// One call of a function.
struct Frame<'a> {
    id: Id,
    function: &'a Function<'a>,
    /// For each block, and then for the return.
    arrivals: Vec<Vec<Arrival>>,
    /// The last of those that an edge has led to since the current loop began.
    farthest: usize,
    /// Of the call, for code that has none.
    site: Site,
}

impl Frame<'_> {
    fn arrive(&mut self, at: usize, arrival: Arrival) {
        self.farthest = self.farthest.max(at);
        self.arrivals[at].push(arrival);
    }
}

impl<'a> Lowering<'a> {
    /// Walks a function's body in place of a call. Says whether any way leads back out of it.
    pub(super) fn inline(&mut self, id: Id, arguments: &[Value]) -> Result<bool> {
        let function = self.functions.by_id.get(&id).ok_or(Error::UNDEFINED_ID)?;
        let end = function.blocks.len();
        self.spend(end + arguments.len())?;
        self.values.extend(function.parameters.iter().copied().zip(arguments.iter().cloned()));
        let arrivals = (0..=end).map(|_| Vec::new()).collect();
        let mut frame = Frame { id, function, arrivals, farthest: 0, site: self.graph.site };
        frame.arrive(0, self.leave());
        self.walk(&mut frame, 0..end)?;
        self.graph.site = frame.site;
        self.join(std::mem::take(&mut frame.arrivals[end]))
    }

    /// Adds an edge to the current block.
    fn leave(&mut self) -> Arrival {
        let from = self.graph.current;
        let edges = &mut self.graph.blocks[from].edges;
        edges.push(Edge::default());
        Arrival { from, edge: edges.len() - 1, slots: self.slots.clone() }
    }

    fn open_block(&mut self, arrivals: &[Arrival]) {
        let graph = &mut self.graph;
        let sources = arrivals.iter().map(|arrival| arrival.from);
        let dominator = sources.reduce(|a, b| graph.common_dominator(a, b)).unwrap_or(0);
        graph.open_block(dominator, self.depth);
        for arrival in arrivals {
            graph.blocks[arrival.from].edges[arrival.edge].to = graph.current;
        }
    }

    fn set_on_edge(&mut self, arrival: &Arrival, phi: NodeId, slot: usize) {
        let edge = &mut self.graph.blocks[arrival.from].edges[arrival.edge];
        edge.moves.push((phi, arrival.slots.get(slot)));
    }

    /// Goes on where these edges meet. False if there are none.
    fn join(&mut self, mut arrivals: Vec<Arrival>) -> Result<bool> {
        let Some(first) = arrivals.first() else { return Ok(false) };
        let from = &self.graph.blocks[first.from];
        let is_last = first.from + 1 == self.graph.blocks.len();
        if arrivals.len() == 1 && is_last && from.condition.is_none() && from.depth == self.depth {
            self.graph.blocks[first.from].edges.clear();
            self.graph.current = first.from;
            self.slots = std::mem::take(&mut arrivals[0].slots);
            return Ok(true);
        }
        let fork = self.fork(&arrivals).filter(|_| !self.is_as_written());
        self.open_block(&arrivals);
        self.slots = first.slots.clone();
        let mut differing = BTreeSet::new();
        for pair in arrivals.windows(2) {
            pair[0].slots.add_differences(&pair[1].slots, &mut differing);
        }
        self.spend(differing.len().saturating_mul(arrivals.len()))?;
        for slot in differing {
            let node = fork.and_then(|fork| self.selected(fork, slot)).unwrap_or_else(|| {
                let phi = self.graph.push(Kind::Phi, [ZERO; 3]);
                arrivals.iter().for_each(|arrival| self.set_on_edge(arrival, phi, slot));
                phi
            });
            self.slots.set(slot, &[node]);
        }
        Ok(true)
    }

    /// The branch that these edges come from, if they are its two ways and neither branches again.
    fn fork<'b>(&self, arrivals: &'b [Arrival]) -> Option<Fork<'b>> {
        let [a, b] = arrivals else { return None };
        let blocks = &self.graph.blocks;
        let branch = self.graph.common_dominator(a.from, b.from);
        let way = |arrival: &Arrival| match arrival.from == branch {
            true => Some(arrival.edge),
            false if blocks[arrival.from].condition.is_some() => None,
            false => blocks[branch].edges.iter().position(|edge| edge.to == arrival.from),
        };
        let is_level =
            [branch, a.from, b.from].iter().all(|&block| blocks[block].depth == self.depth);
        match (way(a)?, way(b)?) {
            (0, 1) if is_level => Some((branch, [a, b])),
            (1, 0) if is_level => Some((branch, [b, a])),
            _ => None,
        }
    }

    /// Where a branch only picks one of two values that are computed anyway, a compiler selects.
    fn selected(&mut self, (block, ways): Fork<'_>, slot: usize) -> Option<NodeId> {
        let graph = &mut self.graph;
        let [yes, no] = ways.map(|arrival| arrival.slots.get(slot));
        let (condition, site) = graph.blocks[block].condition?;
        let tested = graph.node(graph.negated(condition).unwrap_or(condition)).operands;
        let is_there = |&id: &NodeId| {
            let node = graph.node(id);
            let is_free = matches!(
                node.kind,
                Kind::Constant(_) | Kind::Unset { .. } | Kind::Input(_) | Kind::Phi
            );
            graph.dominates(node.block, block) && (is_free || tested.contains(&id))
        };
        [yes, no].iter().all(is_there).then(|| {
            graph.site = site;
            graph.select(condition, yes, no)
        })
    }

    fn walk(&mut self, frame: &mut Frame<'a>, mut blocks: Range<usize>) -> Result<()> {
        self.nesting += 1;
        if self.nesting > MAX_NESTING {
            return Err(Error::TooLarge);
        }
        let mut after_loop = None;
        while let Some(at) = blocks.next() {
            self.spend(1)?;
            if !self.join(std::mem::take(&mut frame.arrivals[at]))? {
                continue;
            }
            self.graph.blocks[self.graph.current].follows_loop |= after_loop == Some(at);
            let block = &frame.function.blocks[at];
            let Some(merge) = block.merge.filter(|_| block.continues.is_some()) else {
                self.block(frame, at)?;
                continue;
            };
            let end = frame.function.positions.get(&merge).filter(|&&end| end > at);
            blocks.start = *end.ok_or(Error::UNSTRUCTURED)?;
            after_loop = Some(blocks.start);
            let farthest = std::mem::take(&mut frame.farthest);
            if self.assumptions.rolled.contains_key(&block.label) {
                self.rolled(frame, at..blocks.start)?;
            } else {
                self.unrolled(frame, at..blocks.start)?;
            }
            frame.farthest = frame.farthest.max(farthest);
        }
        self.nesting -= 1;
        Ok(())
    }

    /// Walks a loop's blocks once, and gives the edges back to its header.
    fn turn(&mut self, frame: &mut Frame<'a>, blocks: &Range<usize>) -> Result<Vec<Arrival>> {
        self.block(frame, blocks.start)?;
        self.walk(frame, blocks.start + 1..blocks.end)?;
        let back = std::mem::take(&mut frame.arrivals[blocks.start]);
        back.iter().for_each(|arrival| self.graph.blocks[arrival.from].turns += 1);
        Ok(back)
    }

    /// Notes that a loop stays one, and which slots a turn changes.
    fn keep_rolled(&mut self, header: Id, before: &Slots, back: &[Arrival]) {
        let known = self.assumptions.rolled.get(&header).map(BTreeSet::len);
        let varying = self.assumptions.rolled.entry(header).or_default();
        back.iter().for_each(|arrival| arrival.slots.add_differences(before, varying));
        self.assumptions.have_changed |= known != Some(varying.len());
    }

    fn unrolled(&mut self, frame: &mut Frame<'a>, blocks: Range<usize>) -> Result<()> {
        let walked_before = self.walked;
        let nodes_before = self.graph.nodes.count();
        let before = self.slots.clone();
        let style = self.graph.style;
        let most_turns = match style {
            Style::AsWritten => 0,
            Style::CompiledWithLoopGuards => 1,
            _ => MAX_UNROLLED_TURNS,
        };
        for turns in 1.. {
            let back = self.turn(frame, &blocks)?;
            let has_grown =
                turns > 1 && self.graph.nodes.count() - nodes_before > MAX_COMPACT_NODES;
            let is_long = turns > most_turns
                || self.walked - walked_before > MAX_UNROLLED
                || (has_grown && style == Style::CompiledCompactly);
            let has_exited = frame.farthest >= blocks.end;
            let stays_a_loop = !back.is_empty() && (is_long || has_exited);
            if stays_a_loop {
                self.keep_rolled(frame.function.blocks[blocks.start].label, &before, &back);
            }
            self.graph.has_long_unrolled_loop |= has_grown && !back.is_empty() && !stays_a_loop;
            if (stays_a_loop && has_exited) || !self.join(back)? {
                break;
            }
            if stays_a_loop {
                // This walk's graph is of no use now. It goes on to the code after the loop all the
                // same, so that a shader with many loops does not take a walk for each.
                self.walked = walked_before;
                return self.rolled(frame, blocks);
            }
        }
        Ok(())
    }

    fn rolled(&mut self, frame: &mut Frame<'a>, blocks: Range<usize>) -> Result<()> {
        let label = frame.function.blocks[blocks.start].label;
        let varying = self.assumptions.rolled[&label].clone();
        let entry = self.leave();
        self.depth += 1;
        self.open_block(std::slice::from_ref(&entry));
        let header = self.graph.current;
        for &slot in &varying {
            let phi = self.graph.push(Kind::Phi, [ZERO; 3]);
            self.set_on_edge(&entry, phi, slot);
            self.slots.set(slot, &[phi]);
        }
        let before = self.slots.clone();
        let back = self.turn(frame, &blocks)?;
        self.spend(varying.len().saturating_mul(back.len()))?;
        self.keep_rolled(label, &before, &back);
        for arrival in &back {
            self.graph.blocks[arrival.from].edges[arrival.edge].to = header;
            varying.iter().for_each(|&slot| self.set_on_edge(arrival, before.get(slot), slot));
        }
        self.depth -= 1;
        Ok(())
    }

    fn block(&mut self, frame: &mut Frame<'a>, at: usize) -> Result<()> {
        let block = &frame.function.blocks[at];
        self.walked += block.instructions.len();
        if self.walked > MAX_WALKED {
            return Err(Error::TooLarge);
        }
        self.spend(block.sites.len())?;
        self.graph.blocks[self.graph.current].sites.extend(&block.sites);
        for &(item, site) in &block.instructions {
            self.spend(item.operands.len())?;
            self.graph.site = if site == Site::NONE { frame.site } else { site };
            match item.op {
                Some(Op::Phi) => self.take_slots(item, item.operand(1)?)?,
                Some(Op::FunctionCall) => {
                    let arguments = item.operands_from(3).iter().map(|&id| self.value(id));
                    let arguments: Vec<_> = arguments.collect::<Result<_>>()?;
                    if !self.inline(item.operand(2)?, &arguments)? {
                        return Ok(());
                    }
                    self.take_slots(item, item.operand(2)?)?;
                }
                Some(Op::Branch) => return self.jump(frame, at, item.operand(0)?),
                Some(Op::BranchConditional) => {
                    if self.branch(frame, at, self.scalar(item, 0)?, item.operand(1)?)? {
                        self.jump(frame, at, item.operand(2)?)?;
                    }
                    return Ok(());
                }
                Some(Op::Switch) => return self.switch(frame, at, item),
                Some(op @ (Op::Return | Op::ReturnValue)) => {
                    if op == Op::ReturnValue {
                        self.give_slots(frame.id, item.operand(0)?)?;
                    }
                    frame.arrive(frame.function.blocks.len(), self.leave());
                    return Ok(());
                }
                Some(op @ (Op::Kill | Op::TerminateInvocation | Op::DemoteToHelperInvocation)) => {
                    let stays_as_helper = op == Op::DemoteToHelperInvocation;
                    self.graph.push(Kind::Discard { stays_as_helper }, [ZERO; 3]);
                    return Ok(());
                }
                Some(Op::Unreachable) => return Ok(()),
                _ => self.instruction(item).or_else(|why| self.pass_over(item, why))?,
            }
        }
        Ok(())
    }

    /// Hands a value to the phi or the call that `receiver` names.
    fn give_slots(&mut self, receiver: Id, value: Id) -> Result<()> {
        let (_, row) = self.typed(value)?;
        self.spend(row.len())?;
        self.slots.set(self.assumptions.slot(receiver, row.len())?, &row);
        Ok(())
    }

    fn take_slots(&mut self, item: Instruction<'_>, receiver: Id) -> Result<()> {
        let width = self.result_type(item)?.width()?;
        let start = self.assumptions.slot(receiver, width)?;
        self.define(item, (start..start + width).map(|slot| self.slots.get(slot)).collect())
    }

    fn jump(&mut self, frame: &mut Frame<'a>, from: usize, target: Id) -> Result<()> {
        let Function { blocks, positions, .. } = frame.function;
        let to = *positions.get(&target).ok_or(Error::UNDEFINED_ID)?;
        if to <= from && blocks[to].continues.is_none() {
            return Err(Error::UNSTRUCTURED);
        }
        let instructions = blocks[to].instructions.iter().map(|(item, _)| item);
        for phi in instructions.take_while(|item| item.op == Some(Op::Phi)) {
            let pairs = phi.operands_from(2).as_chunks().0.iter();
            for &[value, _] in pairs.filter(|[_, parent]| *parent == blocks[from].label) {
                self.give_slots(phi.operand(1)?, value)?;
            }
        }
        frame.arrive(to, self.leave());
        Ok(())
    }

    /// Jumps if `condition` holds. Says whether there is another way, which the next edge takes.
    fn branch(
        &mut self,
        frame: &mut Frame<'a>,
        from: usize,
        condition: NodeId,
        target: Id,
    ) -> Result<bool> {
        let known = self.graph.as_constant(condition).filter(|_| !self.is_as_written());
        if known.is_none() {
            self.graph.blocks[self.graph.current].condition = Some((condition, self.graph.site));
        }
        if known != Some(0) {
            self.jump(frame, from, target)?;
        }
        Ok(known.is_none_or(|known| known == 0))
    }

    /// A switch becomes a chain of tests.
    fn switch(&mut self, frame: &mut Frame<'a>, from: usize, item: Instruction<'_>) -> Result<()> {
        let (ty, selector) = self.typed(item.operand(0)?)?;
        for &(value, target) in &frame.function.blocks[from].cases {
            let is_equal =
                self.graph.with_integer(Alu::Eq, ty.bits, selector[0], value & ones(ty.bits));
            if !self.branch(frame, from, is_equal, target)? {
                return Ok(());
            }
            let rest = self.leave();
            self.join(vec![rest])?;
        }
        self.jump(frame, from, item.operand(1)?)
    }
}
