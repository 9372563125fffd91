//! Calls, branches and loops.

use std::collections::BTreeSet;
use std::ops::Range;

use spirv::Op;

use super::state::{Item, Lowering, Slots};
use crate::alu::Alu;
use crate::graph::{Block, BlockId, Edge, Kind, Value, ZERO};
use crate::module::{Function, Id, Instruction, Site};
use crate::obstacle::{Obstacle, Result};

/// A loop whose turns are known is unrolled up to this many turns and instructions.
const MAX_UNROLLED_TURNS: usize = 64;
const MAX_UNROLLED: usize = 24_000;
const MAX_WALKED: usize = 1 << 20;
const MAX_NODES: usize = 1 << 18;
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
    /// Of the call, for code that has none.
    site: Site,
}

impl<'a> Lowering<'a> {
    /// Whether any way leads back out of the function.
    pub(super) fn inline(&mut self, id: Id, arguments: &[Item]) -> Result<bool> {
        let function = self.module.functions.get(&id).ok_or(Obstacle::Malformed)?;
        self.items.extend(function.parameters.iter().copied().zip(arguments.iter().cloned()));
        let end = function.blocks.len();
        let arrivals = (0..=end).map(|_| Vec::new()).collect();
        let mut frame = Frame { id, function, arrivals, site: self.graph.site };
        frame.arrivals[0].push(self.leave());
        self.walk(&mut frame, 0..end)?;
        self.graph.site = frame.site;
        Ok(self.join(std::mem::take(&mut frame.arrivals[end])))
    }

    /// Adds an edge to the current block.
    fn leave(&mut self) -> Arrival {
        let from = self.graph.current;
        let edges = &mut self.graph.blocks[from].edges;
        edges.push(Edge::default());
        Arrival { from, edge: edges.len() - 1, slots: self.slots.clone() }
    }

    fn open_block(&mut self, arrivals: &[Arrival]) {
        let (id, graph) = (self.graph.blocks.len(), &mut self.graph);
        let froms = arrivals.iter().map(|it| it.from);
        let dominator = froms.reduce(|a, b| graph.common_dominator(a, b)).unwrap_or(0);
        graph.blocks.push(Block { dominator, depth: self.depth, ..Block::default() });
        graph.current = id;
        arrivals.iter().for_each(|it| graph.blocks[it.from].edges[it.edge].to = id);
    }

    fn set_on_edge(&mut self, arrival: &Arrival, phi: Value, slot: usize) {
        let edge = &mut self.graph.blocks[arrival.from].edges[arrival.edge];
        edge.moves.push((phi, arrival.slots.get(slot)));
    }

    /// Goes on where these edges meet. False if there are none.
    fn join(&mut self, mut arrivals: Vec<Arrival>) -> bool {
        let Some(first) = arrivals.first() else { return false };
        let from = &self.graph.blocks[first.from];
        let is_last = first.from + 1 == self.graph.blocks.len();
        if arrivals.len() == 1 && is_last && from.condition.is_none() && from.depth == self.depth {
            self.graph.blocks[first.from].edges.clear();
            self.graph.current = first.from;
            self.slots = std::mem::take(&mut arrivals[0].slots);
            return true;
        }
        let fork = self.fork(&arrivals);
        self.open_block(&arrivals);
        self.slots = first.slots.clone();
        for slot in 0..arrivals.iter().map(|it| it.slots.0.len()).max().unwrap_or(0) {
            if arrivals[1..].iter().any(|it| it.slots.get(slot) != first.slots.get(slot)) {
                let value = fork.and_then(|fork| self.selected(fork, slot)).unwrap_or_else(|| {
                    let phi = self.graph.push(Kind::Phi, [ZERO; 3]);
                    arrivals.iter().for_each(|arrival| self.set_on_edge(arrival, phi, slot));
                    phi
                });
                self.slots.set(slot, &[value]);
            }
        }
        true
    }

    /// The branch that these edges come from, if they are its two ways and neither branches again.
    fn fork<'b>(&self, arrivals: &'b [Arrival]) -> Option<Fork<'b>> {
        let ([a, b], blocks) = (<&[_; 2]>::try_from(arrivals).ok()?, &self.graph.blocks);
        let block = self.graph.common_dominator(a.from, b.from);
        let way = |it: &Arrival| match it.from == block {
            true => Some(it.edge),
            false if blocks[it.from].condition.is_some() => None,
            false => blocks[block].edges.iter().position(|edge| edge.to == it.from),
        };
        let is_level = [block, a.from, b.from].iter().all(|&it| blocks[it].depth == self.depth);
        match (way(a)?, way(b)?) {
            (0, 1) if is_level => Some((block, [a, b])),
            (1, 0) if is_level => Some((block, [b, a])),
            _ => None,
        }
    }

    /// Where a branch only picks one of two values that are computed anyway, a compiler selects.
    fn selected(&mut self, (block, ways): Fork<'_>, slot: usize) -> Option<Value> {
        let (graph, [yes, no]) = (&mut self.graph, ways.map(|it| it.slots.get(slot)));
        let (condition, site) = graph.blocks[block].condition?;
        let tested = graph.node(graph.negated(condition).unwrap_or(condition)).operands;
        let is_there = |&value: &Value| {
            let node = graph.node(value);
            let is_free = matches!(node.kind, Kind::Constant(_) | Kind::Input(_) | Kind::Phi);
            graph.dominates(node.block, block) && (is_free || tested.contains(&value))
        };
        [yes, no].iter().all(is_there).then(|| {
            graph.site = site;
            graph.select(condition, yes, no)
        })
    }

    fn walk(&mut self, frame: &mut Frame<'a>, mut blocks: Range<usize>) -> Result<()> {
        self.calls += 1;
        if self.calls > MAX_NESTING {
            return Err(Obstacle::TooLarge);
        }
        while let Some(at) = blocks.next() {
            if !self.join(std::mem::take(&mut frame.arrivals[at])) {
                continue;
            }
            let block = &frame.function.blocks[at];
            let Some(merge) = block.merge.filter(|_| block.continues.is_some()) else {
                self.block(frame, at)?;
                continue;
            };
            let end = frame.function.positions.get(&merge).filter(|&&end| end > at);
            blocks.start = *end.ok_or(Obstacle::Malformed)?;
            match self.lessons.rolled.get(&block.label).cloned() {
                Some(varying) => self.rolled(frame, at..blocks.start, &varying)?,
                None => self.unrolled(frame, at..blocks.start)?,
            }
        }
        self.calls -= 1;
        Ok(())
    }

    /// Walks a loop's blocks once, and gives the edges back to its header.
    fn turn(&mut self, frame: &mut Frame<'a>, blocks: &Range<usize>) -> Result<Vec<Arrival>> {
        self.block(frame, blocks.start)?;
        self.walk(frame, blocks.start + 1..blocks.end)?;
        let back = std::mem::take(&mut frame.arrivals[blocks.start]);
        back.iter().for_each(|it| self.graph.blocks[it.from].turns += 1);
        Ok(back)
    }

    /// Notes that a loop stays one, and which slots a turn changes.
    fn learn(&mut self, header: Id, before: &Slots, back: &[Arrival]) {
        self.lessons.is_new |= !self.lessons.rolled.contains_key(&header);
        let varying = self.lessons.rolled.entry(header).or_default();
        for Arrival { slots, .. } in back {
            for slot in (0..slots.0.len()).filter(|&slot| slots.get(slot) != before.get(slot)) {
                self.lessons.is_new |= varying.insert(slot);
            }
        }
    }

    fn unrolled(&mut self, frame: &mut Frame<'a>, blocks: Range<usize>) -> Result<()> {
        let exits = |frame: &Frame<'_>| frame.arrivals[blocks.end..].iter().flatten().count();
        let (start, exits_before, before) = (self.walked, exits(frame), self.slots.clone());
        let most = if self.graph.has_guarded_loops { 1 } else { MAX_UNROLLED_TURNS };
        for turns in 1.. {
            let back = self.turn(frame, &blocks)?;
            let is_long = turns > most || self.walked - start > MAX_UNROLLED;
            if !back.is_empty() && (is_long || exits(frame) > exits_before) {
                self.learn(frame.function.blocks[blocks.start].label, &before, &back);
                break;
            }
            if !self.join(back) {
                break;
            }
        }
        Ok(())
    }

    fn rolled(
        &mut self,
        frame: &mut Frame<'a>,
        blocks: Range<usize>,
        varying: &BTreeSet<usize>,
    ) -> Result<()> {
        let entry = self.leave();
        self.depth += 1;
        self.open_block(std::slice::from_ref(&entry));
        let header = self.graph.current;
        for &slot in varying {
            let phi = self.graph.push(Kind::Phi, [ZERO; 3]);
            self.set_on_edge(&entry, phi, slot);
            self.slots.set(slot, &[phi]);
        }
        let before = self.slots.clone();
        let back = self.turn(frame, &blocks)?;
        self.learn(frame.function.blocks[blocks.start].label, &before, &back);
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
        if self.walked > MAX_WALKED || self.graph.nodes.len() > MAX_NODES {
            return Err(Obstacle::TooLarge);
        }
        self.graph.blocks[self.graph.current].sites.extend(&block.sites);
        for &item in &block.instructions {
            self.graph.site = if item.site == 0 { frame.site } else { item.site };
            match item.op {
                Op::Phi => self.take_slots(item, item.word(1)?)?,
                Op::FunctionCall => {
                    let arguments = item.from(3).iter().map(|&id| self.item(id));
                    if !self.inline(item.word(2)?, &arguments.collect::<Result<Vec<_>>>()?)? {
                        return Ok(());
                    }
                    self.take_slots(item, item.word(2)?)?;
                }
                Op::Branch => return self.jump(frame, at, item.word(0)?),
                Op::BranchConditional => {
                    if self.branch(frame, at, self.scalar(item, 0)?, item.word(1)?)? {
                        self.jump(frame, at, item.word(2)?)?;
                    }
                    return Ok(());
                }
                Op::Switch => return self.switch(frame, at, item),
                Op::Return | Op::ReturnValue => {
                    if item.op == Op::ReturnValue {
                        self.give_slots(frame.id, item.word(0)?)?;
                    }
                    let arrival = self.leave();
                    frame.arrivals[frame.function.blocks.len()].push(arrival);
                    return Ok(());
                }
                Op::Kill | Op::TerminateInvocation | Op::DemoteToHelperInvocation => {
                    self.graph.push(Kind::Discard, [ZERO; 3]);
                    return Ok(());
                }
                Op::Unreachable => return Ok(()),
                _ => self.instruction(item)?,
            }
        }
        Ok(())
    }

    /// Hands a value to the phi or the call that `receiver` names.
    fn give_slots(&mut self, receiver: Id, value: Id) -> Result<()> {
        let (_, row) = self.typed(value)?;
        self.slots.set(self.lessons.slot(receiver, row.len()), &row);
        Ok(())
    }

    fn take_slots(&mut self, item: Instruction<'_>, receiver: Id) -> Result<()> {
        let width = self.result_type(item)?.width()?;
        let start = self.lessons.slot(receiver, width);
        self.define(item, (start..start + width).map(|slot| self.slots.get(slot)).collect())
    }

    fn jump(&mut self, frame: &mut Frame<'a>, from: usize, target: Id) -> Result<()> {
        let Function { blocks, positions, .. } = frame.function;
        let to = *positions.get(&target).ok_or(Obstacle::Malformed)?;
        if to <= from && blocks[to].continues.is_none() {
            return Err(Obstacle::Malformed);
        }
        for phi in blocks[to].instructions.iter().take_while(|it| it.op == Op::Phi) {
            let pairs = phi.from(2).as_chunks().0.iter();
            for &[value, _] in pairs.filter(|[_, parent]| *parent == blocks[from].label) {
                self.give_slots(phi.word(1)?, value)?;
            }
        }
        frame.arrivals[to].push(self.leave());
        Ok(())
    }

    /// Jumps if `condition` holds. Says whether there is another way, which the next edge takes.
    fn branch(
        &mut self,
        frame: &mut Frame<'a>,
        from: usize,
        condition: Value,
        target: Id,
    ) -> Result<bool> {
        let known = self.graph.as_constant(condition);
        if known.is_none() {
            self.graph.blocks[self.graph.current].condition = Some((condition, self.graph.site));
        }
        if known != Some(0) {
            self.jump(frame, from, target)?;
        }
        Ok(known.is_none_or(|known| known == 0))
    }

    fn switch(&mut self, frame: &mut Frame<'a>, from: usize, item: Instruction<'_>) -> Result<()> {
        let (ty, selector) = self.typed(item.word(0)?)?;
        if ty.bits > 32 {
            return Err(Obstacle::Unknown("a switch on 64 bits".to_owned()));
        }
        for &[literal, target] in item.from(2).as_chunks().0 {
            let literal = u64::from(literal) & crate::alu::ones(ty.bits);
            let is_equal = self.graph.with_integer(Alu::Eq, ty.bits, selector[0], literal);
            if !self.branch(frame, from, is_equal, target)? {
                return Ok(());
            }
            let rest = self.leave();
            self.join(vec![rest]);
        }
        self.jump(frame, from, item.word(1)?)
    }
}
